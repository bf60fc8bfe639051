#include "runtime/assist/agent/provider.hpp"

#include <gmock/gmock.h>

namespace tgrun::agent {
namespace {

std::string url_for(const Endpoint& endpoint) {
  return Provider::of(endpoint)->request(endpoint, {}).url;
}

TEST(Provider, OpenaiItselfIsAskedByResponses) {
  EXPECT_EQ(url_for({}), "https://api.openai.com/v1/responses");
  EXPECT_EQ(url_for({.base_url = "https://eu.api.openai.com/v1"}), "https://eu.api.openai.com/v1/responses");
  EXPECT_EQ(url_for({.api = OpenAiApi::chat}), "https://api.openai.com/v1/chat/completions");
}

TEST(Provider, AnyOtherServerIsAskedByChat) {
  EXPECT_EQ(url_for({.base_url = "http://localhost/api.openai.com"}),
            "http://localhost/api.openai.com/chat/completions");
  EXPECT_EQ(url_for({.base_url = "http://localhost", .api = OpenAiApi::responses}),
            "http://localhost/responses");
}

}  // namespace
}  // namespace tgrun::agent
