#include "runtime/attempt/workers/provider_fault.hpp"

#include <ctime>
#include <iomanip>
#include <sstream>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/duration.hpp"
#include "runtime/base/text/local_time.hpp"

namespace tgrun {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view no_money =
    "insufficient_quota|enforced_spend_limit_reached|billing_error|credit balance|quota exceeded. check your "
    "plan|exhausted your daily quota|specified api usage limits|out of credits|spend cap|to use codex with "
    "your chatgpt plan";
constexpr std::string_view bad_key =
    "authentication_|authentication required|incorrect api key|invalid x-api-key|invalid_api_key|invalid api "
    "key|api key not valid|api key is missing|missing "
    "environment variable|not logged in|providerautherror|sign in again|log in again|run /login|login "
    "expired|token expired|token has expired|token is expired|token_expired|token revoked|credentials "
    "expired|could not be refreshed|token refresh failed: 40|invalid_grant|no longer supported for gemini "
    "code assist";
constexpr std::string_view login_in_use = "process is refreshing it";
constexpr std::string_view busy =
    "rate limit|rate_limit|usage limit|overloaded|high demand|at capacity|server_error|api_error|connection|"
    "cannot connect|fetch failed|timed out|stream disconnected|error sending request|too many requests|"
    "service unavailable|resource_exhausted";

bool mentions(std::string_view text, std::string_view phrases) {
  return std::ranges::any_of(split(phrases, '|'),
                             [&](std::string_view phrase) { return text.contains(phrase); });
}

std::optional<std::tm> read_time(const std::string& text, const char* format, std::tm time) {
  std::istringstream stream(text);
  stream.imbue(std::locale::classic());
  return stream >> std::get_time(&time, format) ? std::optional(time) : std::nullopt;
}

Timestamp at(std::time_t seconds) {
  return Timestamp(std::chrono::seconds(seconds));
}

/// "2 days 17 hours", "31.5s", "1m30s".
std::optional<Duration> read_length(std::string_view text) {
  std::string compact;
  while (!text.empty() && is_digit(text.front())) {
    const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
    text = trim_start(text.substr(number.size()));
    compact.append(number).append(text.starts_with("ms") ? "ms" : text.substr(0, 1));
    text = trim_start(trim_start(text, "abcdefghijklmnopqrstuvwxyz"), " ,");
  }
  return parse_duration(compact);
}

/// "7:58 pm" or "dec 27th, 2026 8:50 pm", in local time and to the minute.
std::optional<Duration> read_moment(std::string text, Timestamp now) {
  std::tm today = local_time(now);
  today.tm_sec = 0;
  today.tm_isdst = -1;
  const auto comma = text.find(',');
  const bool has_date = !text.empty() && !is_digit(text.front()) && comma >= 2 && comma != std::string::npos;
  if (has_date) text.erase(comma - 2, 2);
  auto time = read_time(text, has_date ? "%b %d, %Y %H:%M" : "%H:%M", today);
  if (!time) return std::nullopt;
  if (mentions(text, " am| pm")) time->tm_hour = time->tm_hour % 12 + (text.contains(" pm") ? 12 : 0);
  return std::max<Duration>(at(std::mktime(&*time)) + 1min - now, 0s);
}

}  // namespace

Fault classify_error(int status, std::string_view message, std::optional<Duration> retry_after) {
  using enum Fault::Kind;
  const std::string text = to_lower(message);
  const auto fault = [&](Fault::Kind kind, std::string_view what) {
    const std::string code =
        status == 0 || text.contains(std::to_string(status)) ? "" : " (" + std::to_string(status) + ")";
    return Fault{kind, std::string(what).append(code).append(": ").append(trim(message))};
  };
  if (status == 402 || mentions(text, no_money)) return fault(access, "has no quota left");
  if (text.contains(login_in_use)) return fault(provider, "has to wait for its login");
  if (status == 401 || status == 403 || mentions(text, bad_key))
    return fault(access, "has no valid key or login");
  if (status != 408 && status != 429 && status < 500 && (status >= 400 || !mentions(text, busy)))
    return fault(mishap, "reported an error");
  Fault wait = fault(provider, "was turned away");
  wait.retry_after = retry_after ? retry_after : wait_named_in(text, wall_clock());
  return wait;
}

std::optional<Duration> read_retry_after(std::string_view header, Timestamp now) {
  auto date = read_time(std::string(trim(header)), "%a, %d %b %Y %H:%M:%S", {});
  return date && !trim(header).empty() ? std::max<Duration>(at(::timegm(&*date)) - now, 0s)
                                       : parse_duration(trim(header));
}

std::optional<Duration> wait_named_in(std::string_view message, Timestamp now) {
  const std::string text = to_lower(message);
  for (const std::string_view lead :
       {"retry in ", "retry after ", "try again in ", "reset after ", "try again at "}) {
    const auto position = text.find(lead);
    if (position == std::string::npos) continue;
    const std::string rest = text.substr(position + lead.size());
    return lead.ends_with("at ") ? read_moment(rest, now) : read_length(rest);
  }
  return std::nullopt;
}

}  // namespace tgrun
