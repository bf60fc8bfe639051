#include <fmt/format.h>
#include <unistd.h>

#include "cli/commands/commands.hpp"
#include "cli/engine_session.hpp"
#include "cli/final_reports.hpp"
#include "cli/planning.hpp"
#include "cli/steering.hpp"
#include "cli/terminal/asking.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/planner_view.hpp"
#include "runtime/assist/planner/assessment.hpp"
#include "runtime/assist/planner/project_commands.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/process/shell_words.hpp"

namespace tgrun::cli {
namespace {

bool person_agrees() {
  const std::string word = to_lower(ask_person("\nRun this plan? [y/N] "));
  return word == "y" || word == "yes";
}

class DoCommand {
 public:
  Result<int> run(const Invocation& call) {
    const Arguments own{{"--graph", &graph_, "Plan a graph, however simple the goal"},
                        {"-y,--yes", &yes_, "Run the plan without asking"}};
    const Arguments arguments = planning_.arguments() + own + session_.arguments();
    TGRUN_TRY(call.parse(arguments));

    TGRUN_TRY(planning_.check());
    TGRUN_TRY(session_.check());
    const Assessment assessment = Assessment::of(is_issue() ? planning_.issue_title : planning_.goal);
    const bool plans = graph_ || assessment.advises_graph();
    if (!graph_ && planning_.run.empty() && !session_.is_quiet())
      print_note(
          fmt::format("The goal scores {} of 10, so {}.\n", assessment.score(),
                      plans ? "it is planned as a graph" : "it is one task; --graph would plan several"));
    if (planning_.output == "-")
      return bad_input("`do` prints its answer on standard output; to print a plan, use `tgrun plan -o -`");
    if (!plans && !planning_.output.empty())
      return bad_input("one task has no plan for -o to write; add --graph, or leave -o out");
    if (!plans) return drive({.plan = std::make_shared<Plan>(TGRUN_TRY(single_task()))});

    graph_ = true;  // For the call that is kept.
    const auto budget = TGRUN_TRY(session_.budget_usd());
    planning_.tries_gate = !session_.allows_red_base();
    const auto made = TGRUN_TRY(planning_.make_plan("do", arguments, budget, session_.is_quiet()));
    if (const int* status = std::get_if<int>(&made)) return *status;
    return carry_out(std::get<Planned>(made));
  }

 private:
  [[nodiscard]] bool is_issue() const { return !planning_.issue_title.empty(); }

  /// The user's own words, so no model's bounds apply.
  [[nodiscard]] Result<Plan> single_task() const {
    LoadOptions options = TGRUN_TRY(planning_.user.load_options(std::filesystem::current_path()));
    const auto tools = std::exchange(options.bounds, std::nullopt)->tools;
    const bool is_research = !is_issue() && is_question(planning_.goal);
    const std::string& goal = planning_.goal;
    TaskOutline task{.id = "goal",
                     .title = planning_.issue_title,
                     .prompt = goal,
                     .agent = is_research ? "researcher" : "",
                     .tools = tools};
    if (!planning_.gate.empty()) task.validation = {{.run = planning_.gate}};
    const bool only_reads = is_research && planning_.gate.empty() && planning_.setup.empty();
    const std::string setup =
        only_reads ? "" : choose_setup(planning_.setup, options.directory, planning_.gate);
    LoadedPlan loaded = TGRUN_TRY(make_plan({.name = headline(is_issue() ? planning_.issue_title : goal, 60),
                                             .goal = goal,
                                             .setup = setup,
                                             .tasks = {task}},
                                            options));
    if (!loaded.plan) return bad_input(loaded.diagnostics.all().begin()->message);
    if (!session_.is_quiet())
      print_note(
          is_research
              ? "It is a question, so its worker only reads. For a change, end the goal with an order.\n"
              : advice_on_gate());
    if (!session_.is_quiet() && !setup.empty() && planning_.setup.empty())
      print_note(fmt::format(
          "Its checkout is prepared with: {}\n  To change that: --setup CMD, or --setup none\n", setup));
    return std::move(*loaded.plan);
  }

  [[nodiscard]] std::string advice_on_gate() const {
    const std::string usual = find_project_commands(std::filesystem::current_path()).check;
    if (!planning_.gate.empty() || usual.empty()) return {};
    return fmt::format("Only a reviewer checks it. To have the engine run the tests too: --gate {}\n",
                       shell_word(usual));
  }

  [[nodiscard]] Result<int> carry_out(const Planned& planned) const {
    if (!yes_ || !session_.is_quiet()) print_note('\n' + plan_preview(*planned.plan));
    if (!yes_ && !person_agrees()) {
      const Path file = TGRUN_TRY(planning_.save(planned));
      print_note(
          fmt::format("\nNothing has run{}. The plan is in {}; to run it: {}\n",
                      ::isatty(STDIN_FILENO) == 1 ? "" : ", as there is no terminal to ask and no --yes",
                      file.native(), planning_.command_to_run(file)));
      return exit_status::not_done;
    }
    // In the store, since a file in the user's checkout would become part of the run's base.
    const Path file =
        planning_.output.empty() ? planned.run.folder() / "plan.yaml" : TGRUN_TRY(planning_.save(planned));
    if (planning_.output.empty()) TGRUN_TRY(write_file(file, planned.yaml));
    if (!session_.is_quiet()) print_note(fmt::format("\nThe plan is in {}\n", file.native()));
    return drive(
        {.plan = planned.plan, .plan_file = canonical(file), .fresh = true, .planning = planned.cost});
  }

  [[nodiscard]] Result<int> drive(RunRequest request) const {
    request.directory = std::filesystem::current_path();
    return session_.drive(std::move(request), [this](const ChosenRun& run) { return answer(run); });
  }

  /// No model words it anew, so it holds nothing that a check or a reviewer has not seen.
  [[nodiscard]] Result<> answer(const ChosenRun& run) const {
    constexpr std::size_t max_bytes = 80'000;
    const std::string text = TGRUN_TRY(final_reports(run, max_bytes));
    if (session_.prints_json()) {
      print_json({{"type", "answer"}, {"run", run.state.id}, {"answer", or_null(text)}});
    } else if (!text.empty()) {
      if (!session_.is_quiet()) print_note("\n");
      print_data(text);
    } else if (run.state.all_done()) {
      print_note("The final tasks have reported nothing, so there is no answer to print.\n");
    }
    if (run.state.all_done() && !text.empty())
      TGRUN_TRY(steer_silently(run.folder, {.verb = Steering::Verb::summarize, .text = text}));
    return {};
  }

  Planning planning_;
  EngineSession session_;
  bool graph_ = false;
  bool yes_ = false;
};

}  // namespace

Result<int> do_command(Invocation& call) {
  return DoCommand().run(call);
}

}  // namespace tgrun::cli
