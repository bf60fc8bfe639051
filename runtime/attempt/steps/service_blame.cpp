#include "runtime/attempt/steps/service_blame.hpp"

#include <algorithm>

#include "runtime/core/state/failure_text.hpp"

namespace tgrun {
namespace {

/// Nothing if that cannot be told.
std::optional<bool> services_start(const Step& step, const StopTokens& stop) {
  const std::string nothing = ":";
  auto spec = step.process(nothing);
  if (!spec) return std::nullopt;
  spec->output_file = "/dev/null";
  const ProcessResult process = step.context()->launcher->run(*spec, stop);
  if (process.end != ProcessResult::End::ran || !step.collect_services()) return std::nullopt;
  return !step.services().failure;
}

bool services_start_on(const std::string& commit, const Step& beside, const StopTokens& stop) {
  Dispatch dispatch = beside.dispatch();
  dispatch.role = Role::probe;
  dispatch.commit = commit;
  Step probe(std::move(dispatch), beside.context());
  return probe.take_lease(stop) && !probe.setup_failure() && services_start(probe, stop) == true;
}

}  // namespace

Result<CheckResult> judge_failed_service(const GateOrder& order, Step& step, const StopTokens& stop) {
  const Dispatch& dispatch = step.dispatch();
  const ServiceReport first = step.services();
  // A hold-out's files were there for the service to print.
  const bool hides_log = !order.check().holdout.empty();
  const auto lost =
      hides_log ? bad_input("a service of a hold-out check did not start") : step.lose_to_service();
  if (hides_log) TGRUN_TRY(step.lease()->show_holdout({}, {}));

  const auto& own = dispatch.owner_spec().options->services;
  const bool stops_run = dispatch.role == Role::base_check &&
                         std::ranges::count(own, first.failure->service, &ServiceSpec::name) == 0;
  const std::string& start = dispatch.starting_tree;
  const bool may_be_the_work = follows_executor(dispatch.role) && !start.empty() && start != dispatch.commit;
  if ((!stops_run && !may_be_the_work) || services_start(step, stop) != false) return lost;

  const ServiceReport& second = step.services();
  Completed red{.exit = {.code = 1}, .output = second.last_lines, .failure = second.failure->cause};
  step.explain(red);
  if (stops_run) return CheckResult{std::move(red)};
  step.drop_lease();
  if (!services_start_on(start, step, stop)) return lost;
  // At the closing gate, the task's starting tree may lie on a base that the run has left.
  if (dispatch.role != Role::closing_gate) red.failure += ", though it starts without the work";
  return CheckResult{std::move(red)};
}

}  // namespace tgrun
