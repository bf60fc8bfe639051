#include "cli/commands/commands.hpp"
#include "cli/run_repository.hpp"
#include "cli/stored_output.hpp"
#include "cli/terminal/console.hpp"

namespace tgrun::cli {
namespace {

struct Range {
  std::string from;
  std::string to;
};

/// The task's commit if it has landed, else the work of its latest attempt.
Result<Range> range_of(const RunState& state, const std::string& id) {
  const TaskIndex task = TGRUN_TRY(state.find_task(id));
  for (const Attempt& attempt : std::views::reverse(state.tasks[task].attempts)) {
    if (!attempt.landed().empty()) return Range{attempt.landed() + '^', attempt.landed()};
    if (!attempt.work().empty()) return Range{attempt.base(), attempt.work()};
  }
  return bad_input("task \"" + id + "\" has no work yet");
}

class DiffCommand final : public Command {
 public:
  Arguments arguments() override {
    return {{"TASK", &task_, "A task's id (default: all that has landed)"},
            {"--stat", &stat_, "Only the files and their counts of lines"},
            run_.argument(),
            json_flag(json_)};
  }

  Result<int> run() override {
    const ChosenRun run = TGRUN_TRY(run_.read());
    const RunRepository opened = TGRUN_TRY(RunRepository::of(run));
    const Range range = task_.empty() ? Range{run.state.branch.base.commit, run.state.branch.tip()}
                                      : TGRUN_TRY(range_of(run.state, task_));
    const Path patch = opened.scratch->path() / "patch";
    TGRUN_TRY(opened.repository.engine().run_into(
        patch, {"diff-tree", "-r", "-M", stat_ ? "--stat" : "--binary", range.from, range.to}));
    if (!json_)
      return print_stored_output(patch, Ending::as_stored) ? exit_status::ok : exit_status::cannot_go_on;
    std::string text;
    JsonWriter json(text);
    const std::string content = TGRUN_TRY(read_excerpt(patch, max_json_text_bytes));
    json.object([&] {
      json.field("from", range.from);
      json.field("to", range.to);
      json.field("diff", content);
    });
    print_data(text + '\n');
    return exit_status::ok;
  }

 private:
  std::string task_;
  RunChoice run_;
  bool stat_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> diff_command() {
  return std::make_unique<DiffCommand>();
}

}  // namespace tgrun::cli
