#include "runtime/attempt/steps/step.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/attempt/steps/leftovers.hpp"
#include "runtime/attempt/steps/refusals.hpp"
#include "runtime/attempt/steps/sandbox_need.hpp"
#include "runtime/attempt/steps/setup_secrets.hpp"
#include "runtime/attempt/steps/step_environment.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/redactor.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/machine/process/strict_shell.hpp"
#include "runtime/machine/reach/listeners.hpp"

namespace tgrun {
namespace {

Step::Starter shell_starter(const std::string& script) {
  return [&script](Environment& /*environment*/, Sandbox* sandbox) -> Result<CommandLine> {
    StrictCommand command = TGRUN_TRY(strict_command(script));
    if (sandbox != nullptr && !command.helper.empty()) sandbox->allow_reading(command.helper);
    return std::move(command.argv);
  };
}

}  // namespace

Step::Step(Dispatch dispatch, std::shared_ptr<const StepContext> context, std::shared_ptr<Lease> lease)
    : context_(std::move(context)),
      dispatch_(std::move(dispatch)),
      files_(folder().step_files(dispatch_.spec().id, dispatch_.id, dispatch_.role)),
      is_sandboxed_(dispatch_.has_sandbox && wants_sandbox(dispatch_)),
      lease_(std::move(lease)) {
  // Nobody reads a check's output as a report, so both streams go to one log.
  if (is_check(dispatch_.role)) files_.errors.clear();
}

Result<> Step::take_lease(const StopTokens& stop, const ExecutorOrder* work) {
  const Callbacks* callbacks = context_->callbacks;
  const bool has_callbacks =
      callbacks != nullptr && !(callbacks->executors.empty() && callbacks->gates.empty() &&
                                callbacks->reviewers.empty() && callbacks->tools.empty());
  const Workspace::RunSetup setup{
      .run = [&](const StepPaths& paths) { return run_setup(paths, stop); },
      .stop = stop,
      .may_mount = is_sandboxed_ && !context_->cluster_credentials && !has_callbacks};
  setup_failure_.reset();
  lease_ = TGRUN_TRY(context_->workspace->lease(dispatch_, work, setup));
  return has_callbacks ? lease_->await_git() : Result<>();
}

Result<bool> Step::run_setup(const StepPaths& paths, const StopTokens& stop) {
  const std::string& script = dispatch_.plan->setup.run;
  ProcessSpec spec = TGRUN_TRY(build(paths, shell_starter(script), {.command = script, .is_setup = true}));
  spec.output_file = files_.setup;
  spec.error_file.clear();
  spec.timeout = default_step_timeout;
  const ProcessResult process = context_->launcher->run(spec, stop);
  const auto secrets = secrets_of_setup(*dispatch_.plan);
  for (const Path& folder : {paths.root, paths.caches}) TGRUN_TRY(erase_secrets(folder, secrets));
  if (process.end == ProcessResult::End::output_lost) return cannot_go_on(process.cause);
  if (process.end != ProcessResult::End::ran) return bad_input("the setup came to no end. " + process.cause);
  if (process.exit.clean()) return true;

  Completed failed{process.exit, read_excerpt(files_.setup, event_excerpt_bytes).value_or("")};
  failed.failure = describe_failed_setup(script, failed.for_the_log());
  explain(failed);
  setup_failure_ = std::move(failed);
  return false;
}

std::unexpected<Error> Step::lose_to_setup() const {
  // Its own last line, and those that then name the part that failed.
  const auto lines = split(trim(setup_failure_->output), '\n');
  auto first = lines.end();
  for (bool is_own = false; !is_own && first != lines.begin();)
    is_own = !(--first)->starts_with("tgrun: line ");
  const std::string cause = fmt::format("{}{}{}", setup_failure_->failure, lines.empty() ? "" : ": ",
                                        fmt::join(first, lines.end(), "; "));
  return bad_input(with_advice(cause, setup_failure_->advice));
}

Result<ProcessSpec> Step::process(const std::string& script) const {
  return build(paths(), among_services(shell_starter(script), nullptr), {.command = script});
}

Result<ProcessSpec> Step::process(const WorkerSpec& worker, const Starter& start) const {
  return build(paths(), among_services(start, &worker), {.worker = &worker});
}

Step::Starter Step::among_services(Starter start, const WorkerSpec* worker) const {
  if (service_need_ == ServiceNeed::none || services_for(dispatch_).empty()) return start;
  return [this, worker, start = std::move(start)](Environment& environment,
                                                  Sandbox* sandbox) -> Result<CommandLine> {
    CommandLine command = TGRUN_TRY(start(environment, sandbox));
    services_.reset();  // Its folder has the same name.
    services_ = std::make_unique<StepServices>(
        folder().scratch() / fmt::format("services-{}", std::to_underlying(dispatch_.id)), paths(),
        service_need_ == ServiceNeed::those_that_start);
    return services_->wrap(std::move(command), dispatch_, worker, sandbox);
  };
}

Result<> Step::collect_services() const {
  if (!services_) return {};
  service_report_ = std::exchange(services_, nullptr)->report(std::bind_front(&Step::redact, this));
  if (service_report_.log.empty()) return {};
  return write_log(files_.services, service_report_.log);
}

std::unexpected<Error> Step::lose_to_service() const {
  Completed failed{.exit = {.code = 1}, .output = service_report_.last_lines};
  explain(failed);
  const std::string cause = with_advice(service_report_.failure->cause, failed.advice);
  return bad_input(failed.output.empty() ? cause : fmt::format("{}\n{}", cause, trim(failed.output)));
}

Result<ProcessSpec> Step::build(const StepPaths& paths, const Starter& start, Occupant occupant) const {
  const bool is_setup = occupant.is_setup;
  const TaskSpec& owner = dispatch_.owner_spec();
  reports_ = TGRUN_TRY(context_->reports->provide(owner.deps));
  if (follows_executor(dispatch_.role)) TGRUN_TRY(context_->reports->restore(owner.id));
  if (!dispatch_.feedback.empty())
    TGRUN_TRY(write_log(folder().feedback(dispatch_.spec().id, dispatch_.attempt), dispatch_.feedback));

  Environment environment =
      TGRUN_TRY(step_environment(dispatch_, folder(), paths, context_->secrets, occupant.worker, is_setup));
  ProcessSpec spec{.directory = paths.directory,
                   .output_file = files_.output,
                   .error_file = files_.errors,
                   .lock_file = folder().process_lock(),
                   .timeout = dispatch_.timeout,
                   .secrets = context_->redactions->all()};
  if (context_->cluster_credentials) spec.job = cluster_job(is_setup);
  confinement_.reset();
  if (is_setup ? dispatch_.has_sandbox && wants_sandbox_for_setup(dispatch_) : is_sandboxed_) {
    occupant.refusals_file = (is_setup ? files_.setup : files_.output) + ".refused";
    TGRUN_TRY(make_private_folder(folder().logs()));
    TGRUN_TRY(remove_tree(occupant.refusals_file));
    confinement_ =
        std::make_unique<Confinement>(TGRUN_TRY(confine(dispatch_, folder(), paths, occupant, environment)));
    Sandbox& sandbox = confinement_->sandbox;
    // A node has other sockets than this machine.
    spec.job ? sandbox.conceal(*context_->cluster_credentials)
             : sandbox.close_sockets(listening_socket_files());
    if (spec.job && spec.job->resources.gpus > 0U) sandbox.show_gpus();
    spec.argv = TGRUN_TRY(start(environment, &sandbox));
    TGRUN_TRY(sandbox.wrap(spec, environment));
  } else {
    spec.argv = TGRUN_TRY(start(environment, nullptr));
  }
  spec.argv.insert(spec.argv.begin(), paths.mount.begin(), paths.mount.end());
  spec.environment = environment.entries();
  if (lease_) TGRUN_TRY(lease_->await_git());
  return spec;
}

ClusterJob Step::cluster_job(bool is_setup) const {
  Resources resources = dispatch_.owner_spec().options->resources.value_or(Resources());
  if (dispatch_.role == Role::reviewer && !is_setup) resources = {.partition = resources.partition};
  return {
      fmt::format("{}-{}", std::to_underlying(dispatch_.id), is_setup ? "setup" : name_of(dispatch_.role)),
      std::move(resources)};
}

void Step::explain(Completed& completed) const {
  if (!confinement_) return;
  explain_refusals(*confinement_, completed);
  // A step can put anything into the name of a host.
  for (std::string& host : completed.refused) host = redact(host);
  completed.advice = redact(completed.advice);
}

bool Step::is_stopped_by_sandbox(const Completed& completed) const {
  return confinement_ && is_failure_from_refusal(*confinement_, completed);
}

Result<> Step::keep_leftovers(Completed& completed) const {
  if (!confinement_ || confinement_->is_setup || !completed.succeeded()) return {};
  const LeftBehind left = TGRUN_TRY(save_leftovers(*confinement_, dispatch_));
  (left.fails_task ? completed.failure : completed.left_behind) = redact(left.account);
  return {};
}

std::string Step::redact(std::string_view text) const {
  return Redactor(context_->redactions->all()).whole(text);
}

Result<> Step::write_log(const Path& file, std::string_view text) const {
  TGRUN_TRY(make_private_folder(folder().logs()));
  return write_file(file, redact(text));
}

}  // namespace tgrun
