#include "runtime/machine/control/notice.hpp"

#include <fmt/format.h>

#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/core/state/overview.hpp"
#include "runtime/machine/process/environment.hpp"
#include "runtime/machine/store/event_encoder.hpp"
#include "runtime/machine/store/store.hpp"

namespace tgrun {
namespace {

std::string describe(const Event& event) {
  if (const auto* end = event.as<RunEnded>())
    return fmt::format("the run ended as {}{}{}", name_of(end->status), end->cause.empty() ? "" : ": ",
                       end->cause);
  if (const auto* failure = event.as<TaskFailed>())
    return fmt::format("task {} failed: {}", event.task, failure->cause);
  if (const auto* asked = event.as<QuestionAsked>())
    return fmt::format("task {} asks: {}", event.task, asked->question);
  if (const auto* call = event.as<CallHeld>())
    return fmt::format("task {} waits for approval to call {} of {}", event.task, call->tool, call->server);
  return fmt::format("task {} waits for approval", event.task);
}

std::string notice_of(const Event& event, std::string_view fan_out, const Plan& plan,
                      const RunFolder& folder) {
  // The end is told even if the log has failed, and then without the overview.
  const auto ended = event.as<RunEnded>() != nullptr && event.seq > 0 ? read_run(folder) : bad_input("");
  std::string text = fmt::format("{} ({}): {}", plan.name, folder.id(), describe(event));
  if (!fan_out.empty())
    text += fmt::format("\nThis stands for all items of {} that do the same, until you act on one: {}",
                        fan_out, command_for("show", fan_out, folder.id()));
  if (ended) text += '\n' + describe_overview(*ended);
  return json_object([&](JsonWriter& json) {
           write_event_fields(json, event);
           json.field("run", folder.id());
           json.field("name", plan.name);
           if (!fan_out.empty()) json.field("item_of", fan_out);
           json.field("text", trim(text));
           if (ended) write_overview(json.key("overview"), *ended);
         }) +
         '\n';
}

}  // namespace

bool is_notable(const Event& event) {
  const auto* end = event.as<RunEnded>();
  return (end != nullptr && !end->is_late) || event.as<TaskFailed>() != nullptr ||
         event.as<ApprovalAsked>() != nullptr || event.as<QuestionAsked>() != nullptr ||
         event.as<CallHeld>() != nullptr;
}

Result<> give_notice(const Event& event, std::string_view fan_out, const Plan& plan, const RunFolder& folder,
                     Launcher& launcher, const StopTokens& stop) {
  constexpr std::size_t max_quote_bytes = 2000;
  const TemporaryFile input(folder.root() / fmt::format("notice-{}.json", event.seq));
  const TemporaryFile output(folder.root() / fmt::format("notice-{}.out", event.seq));
  TGRUN_TRY(write_file(input.path(), notice_of(event, fan_out, plan, folder)));

  Environment environment;
  environment.set("PWD", plan.workdir);
  environment.set("TGRUN_RUN", folder.id());
  environment.set("TGRUN_TASK", event.task);
  environment.set("TGRUN_ROLE", "notify");
  const ProcessResult process = launcher.run({.argv = shell_command(plan.notify),
                                              .environment = environment.entries(),
                                              .directory = plan.workdir,
                                              .input_file = input.path(),
                                              .output_file = output.path(),
                                              .timeout = std::chrono::minutes(1)},
                                             stop);
  if (process.end != ProcessResult::End::ran)
    return cannot_go_on("the notify command came to no end: " +
                        (process.cause.empty() ? "it was stopped" : process.cause));
  if (process.exit.clean()) return {};
  const std::string printed = read_excerpt(output.path(), max_quote_bytes).value_or("");
  return cannot_go_on(fmt::format("the notify command {}{}{}", describe_end({.exit = process.exit}),
                                  printed.empty() ? "" : ": ", last_lines(printed, 1)));
}

}  // namespace tgrun
