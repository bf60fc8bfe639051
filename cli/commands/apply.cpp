#include "cli/commands/commands.hpp"
#include "cli/run_repository.hpp"

namespace tgrun::cli {
namespace {

class ApplyCommand final : public Command {
 public:
  Arguments arguments() override {
    return {
        {"--branch", &branch_, "Leave the files alone, and make this branch of the tasks' commits", "NAME"},
        run_.argument(),
        json_flag(json_)};
  }

  Result<int> run() override { return apply_run(TGRUN_TRY(run_.read()), branch_, json_); }

 private:
  std::string branch_;
  RunChoice run_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> apply_command() {
  return std::make_unique<ApplyCommand>();
}

}  // namespace tgrun::cli
