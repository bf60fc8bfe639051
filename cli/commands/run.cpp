#include "cli/commands/commands.hpp"
#include "cli/engine_session.hpp"
#include "cli/plan_input.hpp"

namespace tgrun::cli {
namespace {

class RunCommand final : public Command {
 public:
  Arguments arguments() override {
    return Arguments{
               plan_.file_argument(),
               {"--fresh", &fresh_, "Start a new run even if the last is unfinished"},
               {"--dry-run", &dry_run_, "Print the order and the prompts, and start nothing"},
               {"--base", &base_, "Start from this commit, and not from your files as they are", "REF"}} +
           session_.arguments() + plan_.pick_arguments();
  }

  Result<int> run() override {
    const Path directory = std::filesystem::current_path();
    RunRequest request{.plan = std::make_shared<Plan>(TGRUN_TRY(plan_.load_or_complain(directory))),
                       .directory = directory,
                       .fresh = fresh_,
                       .base = base_};
    // A pipe has no name that would lead to the same plan again.
    if (std::error_code error; plan_.file != "-" && std::filesystem::is_regular_file(plan_.file, error)) {
      request.plan_file = std::filesystem::canonical(plan_.file, error);
    }
    return dry_run_ ? session_.rehearse(std::move(request)) : session_.drive(std::move(request));
  }

 private:
  PlanInput plan_;
  EngineSession session_;
  std::string base_;
  bool fresh_ = false;
  bool dry_run_ = false;
};

}  // namespace

std::unique_ptr<Command> run_command() {
  return std::make_unique<RunCommand>();
}

}  // namespace tgrun::cli
