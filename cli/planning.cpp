#include "cli/planning.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include "cli/interrupts.hpp"
#include "cli/program.hpp"
#include "cli/terminal/asking.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/planner_view.hpp"
#include "cli/terminal/status_view.hpp"
#include "cli/terminal/summary.hpp"
#include "runtime/assist/planner/planner_plan.hpp"
#include "runtime/assist/planner/project_commands.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/process/shell_words.hpp"

namespace tgrun::cli {
namespace {

/// What becomes of a plan is up to the `plan` or `do` that asked for it, and no log says that. So a planning
/// which stops short keeps the words of that call in its run's folder.
Path call_file(const Path& run_folder) {
  return run_folder / "planning.call";
}

Result<Planned> run_planner(PlanningRequest request, bool is_quiet) {
  Interrupts interrupts;
  const auto engine = TGRUN_TRY(open_engine(config_file()));
  const std::uint64_t seen = request.resume ? TGRUN_TRY(engine->report(*request.resume)).state().seq : 0;
  request.on_start = [&](const Run& run) {
    interrupts.forward_to(run);
    if (!is_quiet) show_planner(RunFolder(run.folder()), seen);
  };
  return engine->plan(request);
}

/// At a terminal, the planner's question is put to the user there and then.
Result<Planned> converse_with_planner(PlanningRequest request, bool is_quiet) {
  while (true) {
    auto planned = run_planner(request, is_quiet);
    Interrupts::unblock();
    if (!planned || planned->question.empty()) return planned;
    request.answer =
        ask_person(fmt::format("\nThe planner asks:\n{}Your answer, or nothing to leave it for later: ",
                               indented(planned->question, "  | ")));
    if (request.answer.empty()) return planned;
    request.resume = planned->run.id();
  }
}

}  // namespace

Argument setup_argument(std::string& setup) {
  return {"--setup", &setup, "What prepares each attempt's checkout, or none (default: as init finds it)",
          "CMD"};
}

Arguments Planning::arguments() {
  return Arguments{
             {"GOAL", &goal, "What you want, in your own words; - for standard input"},
             {"--issue", &issue, "Take the goal from this issue on GitHub or GitLab; a GOAL adds to it", "N"},
             {"--planner", &planner, "Who plans (default: the worker)", "NAME"},
             {"-o,--output", &output, "The file to write the plan to, which must be new", "FILE"},
             {"--gate", &gate, "A command that has to pass once all the work is done", "CMD"},
             setup_argument(setup),
             {"--run", &run, "Go on with this planning, as `answer` and `resume` do", "ID"},
             user.tools_argument()} +
         user.pick_arguments();
}

Result<> Planning::check() {
  if (goal == "-") goal = TGRUN_TRY(read_file("-", max_goal_bytes + 1));
  if (const auto number = TGRUN_TRY(read_count("--issue", trim_start(issue, "#")))) {
    issue.clear();  // A planning that stops short keeps its call, whose goal has the issue by then.
    const Issue found = TGRUN_TRY(TGRUN_TRY(open_engine())->issue(std::filesystem::current_path(), *number));
    issue_title = found.title;
    goal = fmt::format("{}\n\n{}", found.goal, goal);
  } else if (goal.empty()) {
    return bad_input("a GOAL is required, or --issue N");
  }
  goal = TGRUN_TRY(read_goal(goal));
  if (std::error_code error; output != "-" && exists(std::filesystem::symlink_status(output, error)))
    return bad_input(fmt::format("{} exists, and is left as it is. Name another file.", output));
  if (const Path folder = Path(output).parent_path(); !folder.empty() && !path_exists(folder))
    return bad_input(fmt::format("there is no folder {}", folder.native()));

  const Roster config = TGRUN_TRY(user.load_options(std::filesystem::current_path())).config;
  TGRUN_TRY(check_setup(setup, std::filesystem::current_path()));
  return check_choices(gate, user.picked, planner, config);
}

Result<std::variant<Planned, int>> Planning::make_plan(const std::string& verb, const Arguments& given,
                                                       std::optional<double> budget_usd,
                                                       bool is_quiet) const {
  PlanningRequest request{.goal = goal,
                          .picked = user.picked,
                          .planner = planner,
                          .tools = user.tools,
                          .gate = gate,
                          .budget_usd = budget_usd,
                          .setup = setup,
                          .tries_gate = tries_gate};
  if (!run.empty()) request.resume = run;
  Planned planned = TGRUN_TRY(converse_with_planner(std::move(request), is_quiet));
  const RunState& state = planned.run.state();
  const std::string cost = state.spend().reported() ? describe_spend(state.spend()) : "cost unknown";
  if (planned.plan) {
    std::ignore = remove_tree(call_file(planned.run.folder()));
    if (!is_quiet) print_note(fmt::format("Planned: {}.\n", cost));
    return planned;
  }
  const auto call = std::vector{verb} + to_words(given);
  TGRUN_TRY(write_file(call_file(planned.run.folder()),
                       fmt::to_string(fmt::join(call, std::string_view("\0", 1)))));
  print_note(state.waits_for_answer({})
                 ? fmt::format("There is no plan yet ({}).\n{}", cost, describe_question(state, {}))
                 : fmt::format("There is no plan ({}): {}\n  All that the planner did: {}\n", cost,
                               describe_lack_of_plan(state), command_for("logs", planner_task, state.id)));
  return exit_status_of(state);
}

Result<Path> Planning::save(const Planned& planned) const {
  if (output == "-") return output;
  for (int number = 1;; ++number) {
    const std::string usual = number == 1 ? "plan.yaml" : fmt::format("plan-{}.yaml", number);
    std::string name = output.empty() ? usual : output;
    const Descriptor file(::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE));
    if (file && file.write_all(planned.yaml)) return name;
    if (errno == EEXIST && output.empty()) continue;
    const std::string cause = errno_message("write", name);
    const Path kept = planned.run.folder() / "plan.yaml";
    TGRUN_TRY(write_file(kept, planned.yaml));
    return cannot_go_on(fmt::format("{}. The plan is kept in {}", cause, kept.native()));
  }
}

std::string Planning::command_to_run(const Path& file) const {
  std::string command = "tgrun run " + shell_word(file.native());
  for (const std::string& option : model_options(user.tools) + pick_options(user.picked))
    command += ' ' + shell_word(option);
  return command;
}

Result<int> go_on_with_planning(const ChosenRun& run, const Arguments& options) {
  const RunState& state = run.state;
  const auto kept = read_file(call_file(run.folder.root()));
  if (!kept) {
    return bad_input(fmt::format(
        "run {} only made a plan, and cannot go on. Give `tgrun plan` or `tgrun do` the goal again.",
        state.id));
  }
  if (state.waits_for_answer({})) {
    print_note(describe_question(state, {}));
    return exit_status::not_done;
  }
  const auto words = split(*kept, '\0');
  std::vector<std::string> call(words.begin(), words.end());
  auto more = to_words(options);
  more.insert(more.end(), {"--run=" + state.id, "-C", state.origin.directory});
  call.insert(std::ranges::find(call, "--"), more.begin(), more.end());
  return run_program(std::move(call));
}

}  // namespace tgrun::cli
