#include <fmt/core.h>

#include "cli/commands/commands.hpp"
#include "cli/run_repository.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/status_view.hpp"
#include "runtime/attempt/steps/confinement.hpp"
#include "runtime/attempt/steps/step_environment.hpp"
#include "runtime/attempt/steps/verification.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/plural.hpp"
#include "runtime/machine/workspace/worktrees.hpp"

namespace tgrun::cli {
namespace {

std::string to_json(const std::vector<Finding>& findings) {
  std::string text;
  JsonWriter json(text);
  json.objects(findings, [&](const Finding& finding) {
    json.field("id", finding.task);
    json.field("commit", finding.commit);
    json.field("holds", finding.problem.empty());
    json.field("checks", finding.checks);
    json.field("problem", or_null(finding.problem));
    json.field("output", or_null(finding.output));
    json.field("broken_by", or_null(finding.broken_by));
  });
  return text + '\n';
}

std::string describe(const Finding& finding) {
  constexpr std::size_t max_lines = 10;
  if (finding.problem.empty()) {
    return fmt::format("ok    {}: {}\n", finding.task,
                       finding.checks == 0 ? "its commit is in place; it has no checks"
                                           : counted(finding.checks, "check") + " green");
  }
  const std::string breaker =
      finding.broken_by.empty() ? "" : "; broken by the landing of " + finding.broken_by;
  return fmt::format("FAIL  {}: {}{}\n{}", finding.task, finding.problem, breaker,
                     indented(last_lines(finding.output, max_lines), "      | "));
}

Result<std::vector<Finding>> verify(const ChosenRun& run, bool at_tip) {
  const RunRepository opened = TGRUN_TRY(RunRepository::of(run));
  const Path& scratch = opened.scratch->path();
  const bool has_sandbox = TGRUN_TRY(settle_sandbox(
      *run.state.plan, [&] { return Sandbox::probe(*opened.launcher, scratch / "probe"); },
      [](const std::string& warning) { print_note("tgrun: warning: " + warning + '\n'); }));
  auto worktrees = TGRUN_TRY(Worktrees::open(opened.repository, run.folder, scratch / "slots", {}));
  const StepSetting setting{run.folder,
                            std::move(worktrees),
                            opened.launcher.get(),
                            {},
                            std::make_shared<Precautions>(has_sandbox, secret_values(*run.state.plan))};
  return verify_run(run.state, opened.repository, setting, at_tip);
}

class VerifyCommand final : public Command {
 public:
  Arguments arguments() override {
    return {{"--at-tip", &at_tip_, "Run every gate on the final tree, and name the landing that broke one"},
            run_.argument(),
            json_flag(json_)};
  }

  Result<int> run() override {
    const ChosenRun run = TGRUN_TRY(run_.read());
    const auto findings = TGRUN_TRY(verify(run, at_tip_));
    if (json_) {
      print_data(to_json(findings));
    } else {
      for (const Finding& finding : findings) print_result(describe(finding));
    }
    if (!run.state.all_done())
      print_note(fmt::format("Only done tasks are verified: {}\n", describe_progress(run.state)));
    const bool all_hold = std::ranges::all_of(findings, &std::string::empty, &Finding::problem);
    return all_hold && !findings.empty() ? exit_status::ok : exit_status::not_done;
  }

 private:
  RunChoice run_;
  bool at_tip_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> verify_command() {
  return std::make_unique<VerifyCommand>();
}

}  // namespace tgrun::cli
