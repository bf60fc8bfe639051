#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands/commands.hpp"
#include "cli/engine_session.hpp"
#include "cli/plan_input.hpp"
#include "cli/planning.hpp"
#include "cli/requests.hpp"
#include "cli/steering.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/core/plan/planning.hpp"
#include "runtime/core/state/steer.hpp"

namespace tgrun::cli {
namespace {

class AnswerCommand final : public Command {
 public:
  Arguments arguments() override {
    return Arguments{required("TASK", &task_, "A task that has asked a question"),
                     required("TEXT", &words_,
                              "Your answer, for its executor and its reviewer; - for standard input"),
                     run_.argument()} +
           options();
  }

  Result<int> run() override {
    const ChosenRun run = TGRUN_TRY(run_.read());
    const std::string text = TGRUN_TRY(read_answer());
    const Steering answer{
        .verb = Steering::Verb::answer, .task = task_, .text = text, .is_from_model = plan_.is_from_model};
    TGRUN_TRY(check_steering(run.state, answer));
    if (plan_.is_from_model) TGRUN_TRY(check_is_confined(run.state, task_, "answer"));
    if (is_planning(*run.state.plan)) {
      TGRUN_TRY(steer_silently(run.folder, answer));
      return go_on_with_planning(TGRUN_TRY(run_.read()), options());
    }
    if (run.state.status == RunStatus::running) {
      TGRUN_TRY(session_.check_nothing_is_set(plan_.picked));
      TGRUN_TRY(check_is_unedited(run.state, task_));
      if (TGRUN_TRY(steer_if_live(run.folder, answer, session_.prints_json()))) return exit_status::ok;
    }
    RunRequest request = TGRUN_TRY(request_to_resume(run_, plan_));
    request.answer = {task_, text};
    return session_.drive(std::move(request));
  }

 private:
  [[nodiscard]] Arguments options() { return session_.arguments() + plan_.caller_arguments(); }

  [[nodiscard]] Result<std::string> read_answer() const {
    constexpr std::size_t max_bytes = 1 << 20;
    const std::string typed = words_ == std::vector<std::string>{"-"}
                                  ? TGRUN_TRY(read_file("-", max_bytes))
                                  : fmt::to_string(fmt::join(words_, " "));
    std::string_view text = typed;
    consume(text, byte_order_mark);
    return std::string(trim(text));
  }

  std::string task_;
  std::vector<std::string> words_;
  RunChoice run_;
  PlanInput plan_;
  EngineSession session_;
};

}  // namespace

const Verb answer_verb{"answer", "Answer the question that a task has asked, and go on with it",
                       make_command<AnswerCommand>};

}  // namespace tgrun::cli
