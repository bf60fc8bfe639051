#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands/commands.hpp"
#include "cli/run_choice.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/summary.hpp"
#include "cli/user_engine.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun::cli {
namespace {

class RestoreCommand final : public Command {
 public:
  Arguments arguments() override {
    return {{"TASK", &task_, "A task's id"},
            {"--attempt", &attempt_, "Go back to before this attempt (default: the first)", "N"},
            {"--undo", &undo_, "Go back to before the latest restore"},
            {"--saved", &saved_, "Go back to the files that an earlier restore saved", "ID"},
            run_.argument(),
            json_flag()};
  }

  Result<int> run() override {
    undo_ |= !saved_.empty();
    if (undo_ != task_.empty() || (undo_ && !attempt_.empty())) {
      return bad_input("restore takes either a TASK or --undo");
    }
    const auto attempt = TGRUN_TRY(read_count("--attempt", attempt_));
    const RestoreTarget target{task_, attempt, saved_};
    const RunId run = TGRUN_TRY(run_.folder()).id();
    const Restored restored = TGRUN_TRY(TGRUN_TRY(open_engine())->restore(run, target));
    wants_json() ? print_as_json(restored) : print_result(describe(restored, run));
    return exit_status::ok;
  }

 private:
  static void print_as_json(const Restored& restored) {
    print_json([&](JsonWriter& json) {
      json.field("checkpoint", restored.checkpoint);
      json.field("saved", restored.saved);
      json.field("removed", restored.removed | std::views::transform(repair_utf8));
      json.field("reopened", restored.reopened);
    });
  }

  [[nodiscard]] std::string describe(const Restored& restored, const RunId& run) const {
    const std::string moment = attempt_.empty() ? task_ : fmt::format("attempt {} of {}", attempt_, task_);
    std::string text = fmt::format(
        "The files are as they were before {}, apart from ignored ones, nested repositories and the plan.\n",
        undo_ ? "that restore" : moment);
    if (const auto& removed = restored.removed; !removed.empty()) {
      constexpr std::size_t max_named = 20;
      text += fmt::format("Removed: {}{}\n", fmt::join(removed | std::views::take(max_named), ", "),
                          removed.size() > max_named ? ", …" : "");
    }
    if (!restored.reopened.empty()) {
      text +=
          fmt::format("Reopened, as their work came after that: {}\n", fmt::join(restored.reopened, ", "));
    }
    return text + fmt::format("To take this back: {}\n",
                              command_for("restore --saved " + restored.saved.substr(0, 12), {}, run));
  }

  std::string task_;
  std::string attempt_;
  std::string saved_;
  RunChoice run_;
  bool undo_ = false;
};

}  // namespace

const Verb restore_verb{"restore", "Put the working directory back to how it was before a task",
                        make_command<RestoreCommand>};

}  // namespace tgrun::cli
