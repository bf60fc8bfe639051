#include "runtime/attempt/steps/process_step.hpp"

#include <fmt/core.h>

#include "runtime/attempt/prompts/diff_warnings.hpp"
#include "runtime/attempt/steps/confinement.hpp"
#include "runtime/attempt/steps/step_environment.hpp"
#include "runtime/attempt/workers/worker.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/redactor.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/machine/store/reports.hpp"

namespace tgrun {

ProcessStep::ProcessStep(StepOrder step_order, const StepSetting& setting)
    : Step(std::move(step_order), setting),
      files_(setting.folder.step_files(order().spec().id, order().step.dispatch, order().step.role)),
      is_sandboxed_(setting.precautions->has_sandbox() && wants_sandbox(order())) {}

bool ProcessStep::is_quick() const {
  constexpr std::size_t max_reports = 8;
  const bool calls_git = order().plan->uses_worktrees() || !order().first_checkpoint.empty();
  return !calls_git && !is_sandboxed_ && !setting().cluster && order().step.worker.empty() &&
         !order().is_callback() && order().spec().deps.size() <= max_reports;
}

Result<> ProcessStep::enter(const StopTokens& stop) {
  site_ = TGRUN_TRY(setting().workspace->enter(order(), stop, [&](const Site& site) {
    site_ = site;
    return run_setup(stop);
  }));
  holds_site_ = true;
  return {};
}

Result<bool> ProcessStep::run_setup(const StopTokens& stop) {
  const auto line = [&](Environment&, Sandbox*) { return shell_command(order().plan->setup.run); };
  ProcessSpec spec = TGRUN_TRY(build(line, nullptr, Purpose::setup));
  spec.output_file = files_.setup;
  spec.error_file.clear();
  spec.timeout = default_step_timeout;
  const ProcessResult process = setting().launcher->run(spec, stop);
  if (process.end == ProcessResult::End::output_lost) return cannot_go_on(process.cause);
  if (process.end != ProcessResult::End::ran) return bad_input("the setup came to no end. " + process.cause);
  if (process.exit.clean()) return true;
  StepResult failure{.exit = process.exit,
                     .output = read_excerpt(files_.setup, event_excerpt_bytes).value_or("")};
  failure.failure =
      fmt::format("the setup `{}` {}", headline(order().plan->setup.run, 100), describe_end(failure));
  setup_failure_ = std::move(failure);
  return false;
}

std::string ProcessStep::describe_setup_failure() const {
  return fmt::format("{}: {}", setup_failure_->failure, last_lines(setup_failure_->output, 1));
}

Result<ProcessSpec> ProcessStep::process(const CommandLine& line) {
  return build([&](Environment&, Sandbox*) { return line; }, nullptr, Purpose::step);
}

Result<ProcessSpec> ProcessStep::process(const WorkerSpec& worker, const Starter& start) {
  return build(start, &worker, Purpose::step);
}

Result<ProcessSpec> ProcessStep::build(const Starter& start, const WorkerSpec* worker, Purpose purpose) {
  const RunFolder& folder = setting().folder;
  const bool is_setup = purpose == Purpose::setup;
  TGRUN_TRY(provide_reports(folder, order().owner_spec().deps));
  if (!order().feedback.empty())
    TGRUN_TRY(write_log(folder.feedback(order().spec().id, order().attempt), order().feedback));

  Environment environment =
      TGRUN_TRY(step_environment(order(), folder, site_, setting().secrets, worker, is_setup));
  ProcessSpec spec{.directory = site_.directory,
                   .output_file = files_.output,
                   .error_file = files_.errors,
                   .lock_file = folder.process_lock(),
                   .timeout = order().timeout,
                   .secrets = setting().precautions->redacted()};
  if (setting().cluster) spec.job = cluster_job(is_setup);
  const bool confines_setup =
      setting().precautions->has_sandbox() &&
      (order().plan->sandbox.mode != SandboxSpec::Mode::off || order().spec().is_from_model);
  if (is_setup ? confines_setup : is_sandboxed_) {
    Sandbox sandbox = TGRUN_TRY(confine(order(), folder, site_, environment, is_setup));
    if (spec.job) sandbox.hide(setting().cluster->credentials);
    if (spec.job && spec.job->resources.gpus > 0U) sandbox.show_gpus();
    spec.argv = sandbox.wrap(TGRUN_TRY(start(environment, &sandbox)), site_.directory);
  } else {
    spec.argv = TGRUN_TRY(start(environment, nullptr));
  }
  spec.environment = environment.entries();
  return spec;
}

ClusterJob ProcessStep::cluster_job(bool is_setup) const {
  Resources resources = order().owner_spec().options->resources.value_or(Resources());
  if (order().step.role == Role::reviewer && !is_setup) resources = {.partition = resources.partition};
  return {
      fmt::format("{}-{}", std::to_underlying(dispatch()), is_setup ? "setup" : name_of(order().step.role)),
      std::move(resources)};
}

Result<StepResult> ProcessStep::read_result(const ProcessResult& process) const {
  StepResult result{.exit = process.exit};
  if (process.output_bytes > 0) result.output = TGRUN_TRY(read_excerpt(files_.output, event_excerpt_bytes));
  if (process.error_bytes > 0) result.errors = TGRUN_TRY(read_excerpt(files_.errors, event_excerpt_bytes));
  const std::string& complaint = is_check(order().step.role) ? result.output : result.errors;
  if (is_sandboxed_ && order().check.holdout.empty() && Sandbox::failed_to_start(result.exit, complaint))
    return bad_input(complaint);
  return result;
}

Result<StepEnd> ProcessStep::leave(StepResult result) {
  holds_site_ = false;
  TGRUN_TRY(setting().workspace->leave(order(), result, is_sandboxed_));
  return finished(std::move(result));
}

void ProcessStep::clean_up() {
  if (std::exchange(holds_site_, false)) setting().workspace->abandon(order());
}

Result<> ProcessStep::write_log(const Path& file, std::string_view text) const {
  TGRUN_TRY(make_private_folder(setting().folder.logs()));
  return write_file(file, Redactor(setting().precautions->redacted()).whole(text));
}

Result<> ProcessStep::log_changes(const StepOrder& order, const StopTokens& stop,
                                  const std::function<Result<>(const Path& patch)>& read) const {
  const TemporaryFile unredacted(setting().folder.scratch() / Path(files_.diff).filename());
  TGRUN_TRY(setting().workspace->write_changes(order, unredacted.path(), stop));
  if (read) TGRUN_TRY(read(unredacted.path()));
  return write_log(files_.diff, TGRUN_TRY(read_excerpt(unredacted.path(), max_diff_bytes)));
}

void ProcessStep::add_changes(Briefing& briefing, const StopTokens& stop) const {
  const auto added = log_changes(order(), stop, [&](const Path& patch) -> Result<> {
    briefing.diff = TGRUN_TRY(read_excerpt(patch, max_diff_bytes));
    briefing.warnings = TGRUN_TRY(diff_warnings(patch));
    return {};
  });
  if (!added) briefing.diff = "No diff is to be had (" + added.error().message + "). Read the files.";
}

void ProcessStep::log_own_changes(const StepEnd& end, const StopTokens& stop) const {
  const auto* done = std::get_if<StepFinished>(&end);
  if (done == nullptr || order().first_checkpoint.empty()) return;
  StepOrder with_work = order();
  with_work.step.commit = done->result.commit;
  std::ignore = log_changes(with_work, stop);
}

}  // namespace tgrun
