#include "runtime/attempt/workers/provider_fault.hpp"

#include <cstdlib>
#include <ctime>

#include <gmock/gmock.h>

namespace tgrun {
namespace {

using namespace std::chrono_literals;
using enum Fault::Kind;

constexpr Timestamp noon = std::chrono::sys_days(std::chrono::December / 25 / 2026) + 12h;

TEST(ProviderFault, IsToldFromTheStatusAndTheWordsOfRealErrors) {
  const std::vector<std::tuple<int, const char*, Fault::Kind>> cases{
      {429, "slow down", provider},
      {529, "Overloaded", provider},
      {429,
       "You exceeded your current quota, please check your plan and billing details. Please retry in 31.5s.",
       provider},
      {0, "We’re currently experiencing high demand, which may cause temporary errors.", provider},
      {0, "Connection failed: error sending request", provider},
      {0, "[API Error: exception TypeError: fetch failed sending request]", provider},
      {0, "You’ve hit your usage limit.", provider},
      {429, "No money [insufficient_quota]", access},
      {0, "Quota exceeded. Check your plan and billing details.", access},
      {400, "Credit balance is too low", access},
      {400, "API key not valid. Please pass a valid API key.", access},
      {0, "Not logged in · Please run /login", access},
      {0, "Your workspace is out of credits. Add credits to continue.", access},
      {0, "You hit your spend cap set in your workspace. Increase your spend cap to continue.", access},
      {0, "To use Codex with your ChatGPT plan, upgrade to Plus: https://chatgpt.com/explore/plus.", access},
      {0, "Login expired · Please run /login", access},
      {0, "Failed to authenticate: OAuth token revoked.", access},
      {0, "UnknownError: Token refresh failed: 401", access},
      {0, "[API Error: invalid_grant]", access},
      {0,
       "Could not refresh your login because another Claude Code process is refreshing it "
       "[authentication_failed]",
       provider},
      {404, "no such model", mishap},
      {400, "the field \"rate limit\" is unknown", mishap}};
  for (const auto& [status, message, kind] : cases)
    EXPECT_EQ(classify_error(status, message).kind, kind) << message;
}

TEST(ProviderFault, RetryAfterIsSecondsOrADate) {
  EXPECT_EQ(read_retry_after(" 7 ", noon), 7s);
  EXPECT_EQ(read_retry_after("Fri, 25 Dec 2026 12:02:00 GMT", noon), 2min);
  EXPECT_EQ(read_retry_after("Fri, 25 Dec 2026 11:00:00 GMT", noon), 0s);
  for (const char* junk : {"", "soon", "-5"}) EXPECT_EQ(read_retry_after(junk, noon), std::nullopt) << junk;
}

TEST(ProviderFault, AWaitIsReadFromItsWords) {
  ::setenv("TZ", "UTC", 1);
  ::tzset();
  EXPECT_EQ(wait_named_in("Please retry in 31.5s.", noon), 31500ms);
  EXPECT_EQ(wait_named_in("Please try again in 20ms. Visit", noon), 20ms);
  EXPECT_EQ(wait_named_in("or try again in 2 days 17 hours 14 minutes.", noon), 65h + 14min);
  EXPECT_EQ(wait_named_in("or try again at 7:58 PM.", noon), 7h + 59min);
  EXPECT_EQ(wait_named_in("or try again at Dec 27th, 2026 12:05 AM.", noon), 36h + 6min);
  EXPECT_EQ(wait_named_in("try again in a while", noon), std::nullopt);
}

}  // namespace

}  // namespace tgrun
