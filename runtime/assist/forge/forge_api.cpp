#include "runtime/assist/forge/forge_api.hpp"

#include <cstddef>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun {

Result<std::string> ForgeApi::command(std::vector<std::string> words, std::string_view input) {
  constexpr int needs_login = 4;
  constexpr std::size_t max_answer_bytes = 600;
  words.insert(words.begin(), program_);
  complaint_.clear();
  UserPrograms::Ran ran = TGRUN_TRY(programs_->run(words, input));
  if (ran.status == 0) return std::move(ran.output);
  complaint_ = ran.complaint();
  if (ran.is_missing())
    return bad_input(
        fmt::format("tgrun reaches {1} through `{0}`, which is not installed. Install it, and log in: "
                    "{0} auth login --hostname {1}",
                    program_, host_));
  if (ran.status == needs_login || failed_with(401))
    return bad_input(fmt::format("`{0}` has no login that {1} takes. Log in: {0} auth login --hostname {1}",
                                 program_, host_));
  // Only the answer says which field was refused.
  const std::string answer = failed_with(422) ? '\n' + headline(ran.output, max_answer_bytes) : "";
  return cannot_go_on(
      fmt::format("{} {} {} failed: {}{}", program_, words.at(1), words.at(2), complaint_, answer));
}

bool ForgeApi::failed_with(int status) const {
  return complaint_.contains(fmt::format("HTTP {}", status));
}

Result<JsonValue> ForgeApi::parse(const std::string& path, std::string_view answer) {
  JsonValue json = parser_.parse(answer);
  if (!is_there(json)) return cannot_go_on(fmt::format("{} api {} gave no JSON", program_, path));
  return json;
}

Result<std::string> ForgeApi::get_text(const std::string& path) {
  return command({"api", path, "--hostname", host_});
}

Result<JsonValue> ForgeApi::get(const std::string& path) {
  return parse(path, TGRUN_TRY(get_text(path)));
}

Result<JsonValue> ForgeApi::send(const std::string& method, const std::string& path, std::string_view json) {
  const std::string answer = TGRUN_TRY(command({"api", path, "--hostname", host_, "--method", method,
                                                "--header", "Content-Type: application/json", "--input", "-"},
                                               json));
  return parse(path, answer);
}

Result<> ForgeApi::each(const std::string& path, const std::function<void(JsonValue)>& take,
                        std::string_view key) {
  constexpr std::size_t page_size = 100;
  constexpr int max_pages = 100;
  for (int page = 1; page <= max_pages; ++page) {
    JsonValue answer = TGRUN_TRY(
        get(fmt::format("{}{}per_page={}&page={}", path, path.contains('?') ? '&' : '?', page_size, page)));
    const auto items = json_items(key.empty() ? answer : answer[key]);
    for (const JsonValue& item : items) take(item);
    if (items.size() < page_size) break;
  }
  return {};
}

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    encoded += is_alnum(c) || std::string_view("-._~").contains(c)
                   ? std::string(1, c)
                   : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return encoded;
}

}  // namespace tgrun
