#include "runtime/base/text/redactor.hpp"

#include <gmock/gmock.h>

namespace tgrun {
namespace {

TEST(Redactor, FindsASecretWhereverTheTextIsCut) {
  const std::string_view text = "sk-sk-12345678 and sk-12345678-long, short, sk-123";
  for (std::size_t size = 1; size <= text.size(); ++size) {
    Redactor redactor({"sk-12345678", "short", "another-secret"});
    std::string clean;
    for (std::size_t at = 0; at < text.size(); at += size) clean += redactor.pass(text.substr(at, size));
    EXPECT_EQ(clean + redactor.finish(), "sk-[redacted] and [redacted]-long, short, sk-123") << size;
  }
}

}  // namespace

}  // namespace tgrun
