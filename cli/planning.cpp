#include "cli/planning.hpp"

#include <cstdlib>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "actors/engine/engine.hpp"
#include "cli/engine_log.hpp"
#include "cli/interrupts.hpp"
#include "cli/terminal/asking.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/planner_view.hpp"
#include "cli/terminal/status_view.hpp"
#include "cli/terminal/summary.hpp"
#include "cli/unfinished_planning.hpp"
#include "runtime/assist/planner/plan_rewrite.hpp"
#include "runtime/assist/planner/planner_plan.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/history.hpp"
#include "runtime/machine/loader/guard_reader.hpp"
#include "runtime/machine/loader/source.hpp"
#include "runtime/machine/process/shell_words.hpp"

namespace tgrun::cli {
namespace {

Result<ChosenRun> run_planner(RunRequest request, bool is_quiet) {
  Interrupts interrupts;
  const auto store = TGRUN_TRY(Store::of_user());
  const auto logger = TGRUN_TRY(make_engine_log({}, {}));
  const auto engine = TGRUN_TRY(Engine::create({.store = store, .logger = logger}));
  request.is_remembered = false;
  const std::uint64_t seen = request.resume ? TGRUN_TRY(engine->report(*request.resume)).state().seq : 0;
  const Run run = TGRUN_TRY(engine->start(request));
  interrupts.direct_to(run);
  if (!is_quiet) show_planner(RunFolder(run.folder()), seen);
  const auto report = TGRUN_TRY(run.wait());
  return ChosenRun{RunFolder(run.folder()), report.state()};
}

/// At a terminal, the planner's question is put to the user there and then.
Result<ChosenRun> converse_with_planner(RunRequest request, bool is_quiet) {
  while (true) {
    auto ended = run_planner(request, is_quiet);
    Interrupts::let_through();
    if (!ended || !ended->state.waits_for_answer({})) return ended;
    const std::string answer =
        ask_person(fmt::format("\nThe planner asks:\n{}Your answer, or nothing to leave it for later: ",
                               indented(ended->state.tasks.front().open_question(), "  | ")));
    if (answer.empty()) return ended;
    request.resume = ended->state.id;
    request.answer = {planner_task, answer};
  }
}

std::string describe_planning_cost(const Spend& spend) {
  return spend.reported() ? describe_spend(spend) : "cost unknown";
}

}  // namespace

PlanningCounted Planned::cost() const {
  auto usage = spend.reported();
  if (usage) {
    usage->is_partial = !spend.cost_usd();
    usage->is_notional = spend.notional_usd() > 0 && spend.notional_usd() >= usage->cost_usd;
  }
  return {folder.id(), usage};
}

Arguments Planning::arguments() {
  return Arguments{{.names = "GOAL",
                    .target = &goal_,
                    .help = "What you want, in your own words; - for standard input",
                    .required = true},
                   {"--planner", &planner_, "Who plans (default: the worker)", "NAME"},
                   {"-o,--output", &output_, "The file to write the plan to, which must be new", "FILE"},
                   {"--gate", &gate_, "A command that has to pass once all the work is done", "CMD"},
                   {"--run", &run_, "Go on with this planning, as `answer` and `resume` do", "ID"},
                   user_.tools_argument()} +
         user_.pick_arguments();
}

Result<> Planning::check() {
  constexpr std::size_t max_bytes = 100'000;
  const std::string typed = goal_ == "-" ? TGRUN_TRY(read_file("-", max_bytes + 1)) : goal_;
  std::string_view text = typed;
  consume(text, byte_order_mark);
  if (typed.size() > max_bytes)
    return bad_input(
        "the goal is over the limit of 100,000 bytes. Put the details in a file, and name that.");
  if (trim(text).empty() || !is_utf8(text))
    return bad_input(trim(text).empty() ? "the goal is empty" : "the goal is not UTF-8");
  goal_ = trim(text);
  if (std::error_code error; output_ != "-" && exists(std::filesystem::symlink_status(output_, error)))
    return bad_input(fmt::format("{} exists, and is left as it is. Name another file.", output_));
  if (const Path folder = Path(output_).parent_path(); !folder.empty() && !path_exists(folder))
    return bad_input(fmt::format("there is no folder {}", folder.native()));

  const Roster config = TGRUN_TRY(user_.load_options(std::filesystem::current_path())).config;
  if (const std::string objection = config.policy.objection_to(gate_); !objection.empty() || !is_utf8(gate_))
    return bad_input(objection.empty() ? "--gate is not UTF-8"
                                       : "--gate is refused by the command policy: " + objection);
  auto names = user_.picked.workers;
  names.insert(names.end(), {user_.picked.reviewer, planner_});
  for (const std::string& name : names) {
    if (!name.empty() && !config.objection_to(name).empty()) return bad_input(config.objection_to(name));
  }
  return {};
}

Result<std::variant<Planned, int>> Planning::make_plan(const Caller& caller) const {
  const Path directory = std::filesystem::current_path();
  std::string folder = std::filesystem::temp_directory_path() / "tgrun-draft-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) return cannot_go_on(errno_message("create", folder));
  const TemporaryFile scratch(folder);
  auto options = TGRUN_TRY(user_.load_options(directory));
  PlannerBrief brief{goal_,
                     planner_.empty() ? user_.picked.workers : std::vector{planner_},
                     std::move(options),
                     user_.model_options(),
                     scratch.path() / "draft.json",
                     gate_};
  std::ranges::copy(user_.pick_options(), std::back_inserter(brief.flags));
  RunRequest request{.plan = std::make_shared<Plan>(TGRUN_TRY(planner_plan(brief))),
                     .directory = directory,
                     .budget_usd = caller.budget_usd};
  if (goes_on()) {
    const RunFolder earlier = TGRUN_TRY(TGRUN_TRY(Store::of_user()).find(run_));
    if (!is_planning(*TGRUN_TRY(read_run(earlier)).plan))
      return bad_input(fmt::format("run {} is no planning", earlier.id()));
    TGRUN_TRY(restore_draft(earlier, brief.draft));
    request.resume = earlier.id();
  }

  const ChosenRun run = TGRUN_TRY(converse_with_planner(std::move(request), caller.is_quiet));
  const RunState& state = run.state;
  if (state.all_done()) {
    forget_planning(run.folder);
    if (!caller.is_quiet) print_note(fmt::format("Planned: {}.\n", describe_planning_cost(state.spend())));
    return TGRUN_TRY(take_plan(run, brief));
  }
  auto call = spell(caller.arguments);
  call.insert(call.begin(), caller.verb);
  TGRUN_TRY(keep_planning(run.folder, call, brief.draft));
  print_note(state.waits_for_answer({})
                 ? fmt::format("There is no plan yet ({}).\n{}", describe_planning_cost(state.spend()),
                               describe_question(state, {}))
                 : fmt::format("There is no plan ({}): {}\n  All that the planner did: {}\n",
                               describe_planning_cost(state.spend()), describe_lack_of_plan(state),
                               command_for("logs", planner_task, state.id)));
  return exit_status_of(state);
}

Result<Planned> Planning::take_plan(const ChosenRun& run, const PlannerBrief& brief) const {
  std::string goal = goal_;
  for (const Decision& decision : *run.state.tasks.front().decisions)
    goal += "\n\n" + describe_decision(decision);
  const std::string drafted = read_source(brief.draft).value_or("");
  const std::string yaml = TGRUN_TRY(
      rewrite_plan(drafted.empty() ? TGRUN_TRY(read_source(run.folder.report(planner_task))) : drafted,
                   repository_around(brief.options.directory).has_value(), gate_, goal));
  // The gate ran where the planner could write, so its word is not taken for it.
  LoadedPlan loaded = parse_plan(yaml, "plan.yaml", brief.options);
  if (!loaded.plan)
    return bad_input(fmt::format("the planner's plan does not load:\n{}{}", loaded.diagnostics.text(), yaml));
  return Planned{yaml, std::move(*loaded.plan), run.folder, run.state.spend()};
}

Result<Path> Planning::save(const Planned& planned) const {
  if (output_ == "-") return output_;
  for (int number = 1;; ++number) {
    const std::string usual = number == 1 ? "plan.yaml" : fmt::format("plan-{}.yaml", number);
    std::string name = output_.empty() ? usual : output_;
    const Descriptor file(::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE));
    if (file && file.write_all(planned.yaml)) return name;
    if (errno == EEXIST && output_.empty()) continue;
    const std::string cause = errno_message("write", name);
    const Path kept = planned.folder.root() / "plan.yaml";
    TGRUN_TRY(write_file(kept, planned.yaml));
    return cannot_go_on(fmt::format("{}. The plan is kept in {}", cause, kept.native()));
  }
}

std::string Planning::command_to_run(const Path& file) const {
  std::string command = "tgrun run " + shell_word(file.native());
  for (const auto& options : {user_.model_options(), user_.pick_options()}) {
    for (const std::string& option : options) command += ' ' + shell_word(option);
  }
  return command;
}

}  // namespace tgrun::cli
