#include "cli/commands/commands.hpp"
#include "cli/engine_session.hpp"
#include "cli/plan_input.hpp"

namespace tgrun::cli {
namespace {

class ResumeCommand final : public Command {
 public:
  Arguments arguments() override {
    return Arguments{run_.argument()} + session_.arguments() + plan_.pick_arguments();
  }

  Result<int> run() override { return session_.drive(TGRUN_TRY(request_to_resume(run_, plan_.picked))); }

 private:
  RunChoice run_;
  PlanInput plan_;
  EngineSession session_;
};

}  // namespace

std::unique_ptr<Command> resume_command() {
  return std::make_unique<ResumeCommand>();
}

}  // namespace tgrun::cli
