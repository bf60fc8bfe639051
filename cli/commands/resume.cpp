#include "cli/commands/commands.hpp"
#include "cli/engine_session.hpp"
#include "cli/plan_input.hpp"
#include "cli/planning.hpp"
#include "cli/requests.hpp"
#include "cli/steering.hpp"
#include "runtime/core/plan/planning.hpp"

namespace tgrun::cli {
namespace {

class ResumeCommand final : public Command {
 public:
  Arguments arguments() override { return Arguments{run_.argument()} + options(); }

  Result<int> run() override {
    const auto [folder, state] = TGRUN_TRY(run_.read());
    if (state.status == RunStatus::running) TGRUN_TRY(session_.check_nothing_is_set(plan_.picked));
    if (state.is_paused && plan_.is_from_model)
      return bad_input("a person has paused the run, and only they can resume it");
    if (TGRUN_TRY(steer_if_live(folder, {Steering::Verb::resume}, session_.prints_json())))
      return exit_status::ok;
    if (is_planning(*state.plan)) return go_on_with_planning({folder, state}, options());
    RunRequest request = TGRUN_TRY(request_to_resume(run_, plan_));
    request.lifts_pause = true;
    return session_.drive(std::move(request));
  }

 private:
  [[nodiscard]] Arguments options() { return session_.arguments() + plan_.caller_arguments(); }

  RunChoice run_;
  PlanInput plan_;
  EngineSession session_;
};

}  // namespace

const Verb resume_verb{"resume", "Go on with a paused or stopped run; failed tasks get fresh attempts",
                       make_command<ResumeCommand>};

}  // namespace tgrun::cli
