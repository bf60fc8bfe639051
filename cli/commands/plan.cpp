#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/planning.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/planner_view.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun::cli {
namespace {

class PlanCommand final : public Command {
 public:
  Arguments arguments() override {
    return planning_.arguments() +
           Arguments{{"--budget", &budget_, "Stop planning at this many dollars", "USD"},
                     {"-q,--quiet", &quiet_, "Do not show the planner's steps"},
                     json_flag()};
  }

  Result<int> run() override {
    TGRUN_TRY(planning_.check());
    const auto budget = TGRUN_TRY(read_dollars("--budget", budget_));
    const auto made = TGRUN_TRY(planning_.make_plan({"plan", arguments(), budget, quiet_}));
    if (const int* status = std::get_if<int>(&made)) return *status;
    const auto& planned = std::get<Planned>(made);
    const Path file = TGRUN_TRY(planning_.save(planned));
    if (wants_json()) {
      print_json([&](JsonWriter& json) {
        json.field("file", or_null(file == "-" ? "" : repair_utf8(file.native())));
        json.field("plan", planned.yaml);
        json.field("run", planned.run.id());
        json.field("cost_usd", planned.run.cost_usd());
      });
    } else if (file == "-") {
      print_note('\n' + plan_preview(*planned.plan));
      print_data(planned.yaml);
    } else {
      print_result('\n' + plan_preview(*planned.plan));
      print_note(
          fmt::format("\nWrote {}. Read it, and then: {}\n", file.native(), planning_.command_to_run(file)));
    }
    return exit_status::ok;
  }

 private:
  Planning planning_;
  std::string budget_;
  bool quiet_ = false;
};

}  // namespace

const Verb plan_verb{"plan", "Have a worker write the plan for a goal", make_command<PlanCommand>};

}  // namespace tgrun::cli
