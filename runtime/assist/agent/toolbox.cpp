#include "runtime/assist/agent/toolbox.hpp"

#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/assist/agent/lookups.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/redactor.hpp"

namespace tgrun::agent {
namespace {

constexpr const char* expand_name = "expand";
constexpr std::size_t max_name_bytes = 64;

}  // namespace

Toolbox::Toolbox(std::vector<Tool> tools, Path folder, std::size_t max_bytes,
                 std::vector<std::string> secrets, Path reports)
    : tools_(std::move(tools)),
      folder_(std::move(folder)),
      max_bytes_(max_bytes),
      secrets_(std::move(secrets)),
      reports_(std::move(reports)),
      kept_(list_folder(folder_).size()) {}

std::vector<ToolSpec> Toolbox::specs() const {
  std::vector<ToolSpec> all;
  std::ranges::transform(tools_, std::back_inserter(all), &Tool::spec);
  all.push_back(
      {expand_name,
       "Read on from a byte offset: in a result that was cut or dropped, by its handle, or in the report of "
       "a task that yours depends on.",
       R"({"type":"object","properties":{"handle":{"type":"string"},"task":{"type":"string"},"offset":{"type":"integer"}}})"});
  return all;
}

void Toolbox::run(ToolCall& call, bool may_be_cut) {
  const auto result = attempt(call, may_be_cut);
  const std::string whole =
      repair_utf8(Redactor(secrets_).whole(result ? *result : "Error: " + result.error().message));
  call.handle = fmt::format("r{}", ++kept_);
  call.fingerprint = fmt::format("{:x}", std::hash<std::string>()(call.name + call.arguments + whole));
  call.result = {trim(whole).empty() ? "(nothing)" : whole, !result};
  const bool is_kept = make_private_folder(folder_) && write_file(folder_ / call.handle, whole);
  if (whole.size() <= max_bytes_ || call.name == expand_name) return;
  call.result.text = excerpt(whole, max_bytes_);
  if (is_kept) {
    call.result.text +=
        fmt::format("\n[Cut from {} bytes. The tool expand reads the rest: handle {}, offset {}.]",
                    whole.size(), call.handle, excerpt_ends(whole.size(), max_bytes_).head_bytes);
  }
}

Result<std::string> Toolbox::attempt(ToolCall& call, bool may_be_cut) {
  const bool is_blank = trim(call.arguments).empty();
  const JsonValue arguments = parser_.parse(is_blank && !may_be_cut ? "{}" : call.arguments);
  const std::string typed =
      std::exchange(call.arguments, arguments.is_object() ? json_source(arguments) : "{}");
  if (!arguments.is_object()) {
    return bad_input(
        may_be_cut
            ? "your reply reached its token limit in this call, so it was not run. Do it in smaller parts."
            : "the arguments are not a JSON object, so nothing was run: " + headline(typed, 200));
  }
  if (call.name == expand_name) return expand(arguments);
  const auto tool = std::ranges::find(tools_, call.name, [](const Tool& any) { return any.spec.name; });
  if (tool != tools_.end()) return tool->run(arguments);
  const auto all = specs();
  const std::string asked = call.name;
  // An API would refuse the whole conversation over a name that no tool could have.
  if (asked.empty() || asked.size() > max_name_bytes ||
      !std::ranges::all_of(asked, [](char c) { return is_alnum(c) || c == '_' || c == '-'; }))
    call.name = "unknown";
  return bad_input(fmt::format("there is no tool \"{}\". You have: {}", asked,
                               fmt::join(all | std::views::transform(&ToolSpec::name), ", ")));
}

Result<std::string> Toolbox::expand(JsonValue arguments) const {
  if (!json_text(arguments["task"]).empty()) return expand_tool(reports_, max_bytes_).run(arguments);
  const std::string handle = TGRUN_TRY(text_argument(arguments, "handle"));
  if (handle.empty() || !std::ranges::all_of(handle, is_alnum) || !path_exists(folder_ / handle))
    return bad_input("no result has that handle");
  return read_part(folder_ / handle, json_count(arguments["offset"]), max_bytes_);
}

}  // namespace tgrun::agent
