#include "cli/commands/commands.hpp"
#include "cli/landed_work.hpp"
#include "cli/run_choice.hpp"

namespace tgrun::cli {
namespace {

class ApplyCommand final : public Command {
 public:
  Arguments arguments() override {
    return {
        {"--branch", &branch_, "Leave the files alone, and make this branch of the tasks' commits", "NAME"},
        run_.argument(),
        json_flag()};
  }

  Result<int> run() override { return apply_run(TGRUN_TRY(run_.read()).state, branch_, wants_json()); }

 private:
  std::string branch_;
  RunChoice run_;
};

}  // namespace

const Verb apply_verb{"apply", "Bring a run's work into your checkout, or onto a new branch",
                      make_command<ApplyCommand>};

}  // namespace tgrun::cli
