#include "cli/commands/commands.hpp"
#include "cli/engine_session.hpp"
#include "cli/plan_input.hpp"

namespace tgrun::cli {
namespace {

class RetryCommand final : public Command {
 public:
  Arguments arguments() override {
    return Arguments{{.names = "TASK", .target = &task_, .help = "A failed or done task", .required = true},
                     {"--note", &note_, "Add this hint to the task's feedback", "TEXT"},
                     {"--from", &from_,
                      "Take this commit of yours as the attempt; it is still gated and reviewed", "REF"},
                     run_.argument()} +
           session_.arguments() + plan_.pick_arguments();
  }

  Result<int> run() override {
    RunRequest request = TGRUN_TRY(request_to_resume(run_, plan_.picked));
    request.retry = {task_};
    request.note = note_;
    request.from = from_;
    return session_.drive(std::move(request));
  }

 private:
  std::string task_;
  std::string note_;
  std::string from_;
  RunChoice run_;
  PlanInput plan_;
  EngineSession session_;
};

}  // namespace

std::unique_ptr<Command> retry_command() {
  return std::make_unique<RetryCommand>();
}

}  // namespace tgrun::cli
