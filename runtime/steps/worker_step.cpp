#include "runtime/steps/worker_step.hpp"

#include <fmt/core.h>

#include "runtime/store/reports.hpp"
#include "runtime/text/excerpt.hpp"

namespace tgrun {
namespace {

/// Each of `count` texts gets an equal share of what a prompt has room for.
std::size_t share_of_prompt(std::size_t count, std::size_t most_for_one) {
  constexpr std::size_t most_for_all = 256'000;
  return std::min(most_for_one, most_for_all / count);
}

/// In a slot a worker may have made the file a link to one that only the engine can read.
Path context_file(const Site& site, const Path& name) {
  std::error_code error;
  const Path file = site.directory / name;
  const bool leads_out =
      is_within(file.lexically_normal(), site.root) && !is_within(weakly_canonical(file, error), site.root);
  return leads_out && !site.checkout.empty() ? file / "(a link out of the repository)" : file;
}

}  // namespace

Result<Briefing> WorkerStep::gather_briefing() const {
  constexpr std::size_t max_report_bytes = 32'000;
  constexpr std::size_t max_file_bytes = 128'000;
  const TaskSpec& task = order().spec();
  Briefing briefing;
  for (const std::string& dependency : task.deps) {
    briefing.reports[dependency] = TGRUN_TRY(
        read_report(setting().folder, dependency, share_of_prompt(task.deps.size(), max_report_bytes)));
  }
  const auto names = order().plan->context_of(task);
  for (const std::string& name : names) {
    const auto content =
        read_excerpt(context_file(site(), name), share_of_prompt(names.size(), max_file_bytes));
    // A reviewer is told that the file is gone: the executor may have been asked to remove it.
    if (!content && order().step.role != Role::reviewer)
      return bad_input(fmt::format(
          "context: {}{}", content.error().message,
          site().checkout.empty() ? "" : ". A slot has an ignored file only if .worktreeinclude names it."));
    briefing.files.emplace_back(name, content ? *content : content.error().message);
  }
  return briefing;
}

Result<Step::Start> WorkerStep::start_worker(std::string_view prompt) {
  const WorkerSpec* spec = order().plan->find_worker(order().step.worker);
  if (spec == nullptr) return bad_input(fmt::format("there is no worker \"{}\"", order().step.worker));
  worker_ = Worker::of(*spec);
  // A file and not a pipe: it takes any size, and nothing waits for a worker that never reads it.
  TGRUN_TRY(write_log(files().prompt, prompt));
  ProcessSpec started = TGRUN_TRY(process(worker_->command_line(order().step.role), spec));
  started.input_file = files().prompt;
  started.writes_output_itself = spec->kind != WorkerKind::command;
  return started;
}

Result<StepEnd> WorkerStep::conclude(const ProcessResult& process) {
  StepResult result = TGRUN_TRY(read_result(process));
  const Reply reply = worker_ ? TGRUN_TRY(worker_->read(files().output)) : Reply{};
  if (!reply.transport_fault.empty() && !process.exit.timed_out) {
    const std::string_view last_words =
        reply.transport_fault == ended_without_result ? last_lines(result.errors, 1) : "";
    return lost(fmt::format("{} {}{}{}", order().step.worker, reply.transport_fault,
                            last_words.empty() ? "" : "; ", last_words),
                reply.usage);
  }
  if (reply.report) result.output = excerpt(*reply.report, event_excerpt_bytes);
  result.usage = reply.usage;
  result.failure = reply.failure;
  TGRUN_TRY(take_reply(reply.report || process.output_bytes > 0 ? reply.report : "", result));
  return leave(std::move(result));
}

}  // namespace tgrun
