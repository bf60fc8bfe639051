#include "runtime/assist/forge/remotes.hpp"

#include <string>
#include <string_view>

#include <gtest/gtest.h>

namespace tgrun {
namespace {

std::string read_address(std::string_view url) {
  const auto address = parse_repository_address(url);
  return address ? address->host + ' ' + address->path : "none";
}

TEST(Remotes, EachFormOfAnAddressGivesTheHostAndThePath) {
  for (const char* url :
       {"https://github.com/a/b.git", "https://me:p@ss@GitHub.com/a/b/", "git@github.com:a/b.git",
        "github.com:/a/b", "ssh://git@github.com:22/a/b", "https://www.github.com/a/b"})
    EXPECT_EQ(read_address(url), "github.com a/b") << url;
  EXPECT_EQ(read_address("https://lab.test:8443/a/b/c.d.git"), "lab.test:8443 a/b/c.d");
}

TEST(Remotes, AFolderOrAnOptionIsNoAddress) {
  for (const char* url : {"", "/srv/a/b.git", "../a/b", "./x:a/b", "file:///a/b", "host:b",
                          "-oProxyCommand=x:a/b", "https://github.com/a/b?x=1"})
    EXPECT_EQ(read_address(url), "none") << url;
}

}  // namespace
}  // namespace tgrun
