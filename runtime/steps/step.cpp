#include "runtime/steps/step.hpp"

#include "runtime/steps/checkpoint_step.hpp"
#include "runtime/steps/executor_step.hpp"
#include "runtime/steps/gate_step.hpp"
#include "runtime/steps/review_step.hpp"
#include "runtime/steps/step_environment.hpp"
#include "runtime/store/reports.hpp"
#include "runtime/text/excerpt.hpp"

namespace tgrun {

Step::Step(StepOrder order, const StepSetting& setting)
    : order_(std::move(order)),
      setting_(&setting),
      files_(setting.folder.step_files(order_.spec().id, order_.step.dispatch, order_.step.role)) {}

std::unique_ptr<Step> Step::of(StepOrder order, const StepSetting& setting) {
  switch (order.step.role) {
    case Role::checkpoint: return std::make_unique<CheckpointStep>(std::move(order), setting);
    case Role::gate: return std::make_unique<GateStep>(std::move(order), setting);
    case Role::reviewer: return std::make_unique<ReviewStep>(std::move(order), setting);
    case Role::executor: break;
  }
  return std::make_unique<ExecutorStep>(std::move(order), setting);
}

StepEnd Step::lost(std::string_view cause, std::optional<Usage> usage) const {
  constexpr std::size_t max_bytes = 500;
  return StepLost{order_.step.role, order_.step.dispatch, headline(cause, max_bytes), usage};
}

StepEnd Step::finished(StepResult result) const {
  return StepFinished{order_.step.role, order_.step.dispatch, std::move(result)};
}

Result<ProcessSpec> Step::process(std::vector<std::string> argv, std::span<const Variable> worker_env) const {
  TGRUN_TRY(provide_reports(setting_->folder, order_.spec().deps));
  if (!order_.feedback.empty()) {
    TGRUN_TRY(write_log(setting_->folder.feedback(order_.spec().id, order_.attempt), order_.feedback));
  }
  return ProcessSpec{
      .argv = std::move(argv),
      .environment = TGRUN_TRY(step_environment(order_, setting_->folder, worker_env)).entries(),
      .directory = order_.plan->workdir,
      .output_file = files_.output,
      .error_file = files_.errors,
      .lock_file = setting_->folder.process_lock(),
      .timeout = order_.timeout};
}

Result<StepResult> Step::read_result(const ProcessResult& process) const {
  StepResult result{.exit = process.exit};
  if (process.output_bytes > 0) result.output = TGRUN_TRY(read_excerpt(files_.output, event_excerpt_bytes));
  if (process.error_bytes > 0) result.errors = TGRUN_TRY(read_excerpt(files_.errors, event_excerpt_bytes));
  return result;
}

Result<> Step::write_log(const Path& file, std::string_view text) const {
  TGRUN_TRY(make_private_folder(setting_->folder.logs()));
  return write_file(file, text);
}

}  // namespace tgrun
