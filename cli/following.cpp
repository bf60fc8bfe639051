#include "cli/following.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "cli/addition.hpp"
#include "cli/interrupts.hpp"
#include "cli/requests.hpp"
#include "cli/steering.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/pull_request_view.hpp"
#include "cli/terminal/summary.hpp"
#include "cli/user_engine.hpp"
#include "runtime/assist/forge/progress.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/duration.hpp"
#include "runtime/base/text/plural.hpp"

namespace tgrun::cli {

namespace {

Result<Duration> read_duration_option(std::string_view option, const std::string& value, Duration otherwise) {
  const auto duration = value.empty() ? otherwise : parse_duration(value);
  if (duration) return *duration;
  return bad_input(fmt::format("{} must be a time, such as 30s or 8h; not \"{}\"", option, value));
}

/// Says why following ends here, and gives the exit status.
int conclude(const PullRequestFeedback& feedback, const RunId& run) {
  if (feedback.state != PullRequestState::open) {
    print_note(fmt::format("The pull request is {}.\n", name_of(feedback.state)));
    return feedback.state == PullRequestState::merged ? exit_status::ok : exit_status::not_done;
  }
  std::string_view trouble;
  if (!feedback.stopped.empty()) trouble = "CI was cancelled, or waits for a person";
  if (!feedback.failed.empty()) trouble = "CI is red, and the task for that has brought no change";
  if (!feedback.pending.empty()) trouble = "CI has not ended in time";
  const std::string_view fine = feedback.passed.empty() ? "No CI has started, and there is no new comment"
                                                        : "CI is green, and there is no new comment";
  print_note(fmt::format("{}. To follow it again: {}\n", trouble.empty() ? fine : trouble,
                         command_for("pr --follow", {}, run)));
  return trouble.empty() ? exit_status::ok : exit_status::not_done;
}

}  // namespace

Arguments Following::arguments() {
  Arguments of_session = session_.arguments();
  std::erase_if(of_session, [](const Argument& one) { return !is_one_of(one.names, "-j,--jobs --budget"); });
  return Arguments{
             {"--rounds", &rounds_option_, "With --follow: how often to add tasks and push (default: 5)",
              "N"},
             {"--wait", &wait_option_,
              "With --follow: how long to wait for a comment, such as 8h (default: only for CI)", "TIME"},
             {"--interval", &interval_option_, "With --follow: how often to ask the forge (default: 20s)",
              "TIME"}} +
         of_session + input_.pick_arguments();
}

Result<> Following::check() {
  max_rounds_ = TGRUN_TRY(read_count("--rounds", rounds_option_)).value_or(max_rounds_);
  wait_ = TGRUN_TRY(read_duration_option("--wait", wait_option_, wait_));
  interval_ = TGRUN_TRY(read_duration_option("--interval", interval_option_, interval_));
  return session_.check();
}

Result<int> Following::follow(const RunChoice& run, const Push& push) {
  for (std::uint32_t round = 0;; ++round) {
    const int status = TGRUN_TRY(finish_tasks(run));
    // Whoever has interrupted it wants nothing more to happen.
    if (status > exit_status::signal_base) return status;
    PullRequest request = TGRUN_TRY(push());
    if (request.state == PullRequestState::open && TGRUN_TRY(run.read()).state.status == RunStatus::running) {
      TGRUN_TRY(await_stop(run));
      request = TGRUN_TRY(push());
    }
    if (request.state != PullRequestState::open)
      return request.state == PullRequestState::merged && request.had_commit ? exit_status::ok
                                                                             : exit_status::not_done;

    const RunId id = TGRUN_TRY(run.folder()).id();
    if (!request.why_draft.empty()) {
      print_note(
          fmt::format("Following ends here. To see what the run needs: {}\n", command_for("status", {}, id)));
      return std::max(status, exit_status::not_done);
    }
    if (round > 0 && request.had_commit)
      print_note(fmt::format("That round has changed nothing. For its workers' reasons: {}\n",
                             command_for("result", {}, id)));
    const PullRequestFeedback feedback = TGRUN_TRY(await_feedback(id, !request.had_commit));
    if (feedback.tasks.empty()) return conclude(feedback, id);
    if (round == max_rounds_) {
      print_note(fmt::format("After {} there is still more to do. To go on: {}\n", counted(round, "round"),
                             command_for("pr --follow", {}, id)));
      return exit_status::not_done;
    }
    TGRUN_TRY(add_tasks(run, feedback));
  }
}

Result<> Following::await_stop(const RunChoice& run) const {
  print_note("Waiting for the run to end.\n");
  while (TGRUN_TRY(run.read()).state.status == RunStatus::running)
    std::this_thread::sleep_for(std::min<Duration>(interval_, std::chrono::seconds(1)));
  return {};
}

Result<int> Following::finish_tasks(const RunChoice& run) const {
  if (!has_follow_up_to_finish(TGRUN_TRY(run.read()).state)) return exit_status::ok;
  auto status = session_.drive(TGRUN_TRY(request_to_resume(run, {})));
  Interrupts::unblock();
  return status;
}

Result<PullRequestFeedback> Following::await_feedback(const RunId& run, bool has_just_pushed) {
  constexpr Duration longest_ci = std::chrono::hours(6);
  constexpr int max_failures = 5;
  // CI needs a moment to notice a push, and one service may be through before another has begun.
  constexpr int looks_for_first_check = 6;
  constexpr int looks_for_more_checks = 3;
  const auto start = std::chrono::steady_clock::now();
  for (int looks = 0, failures = 0;; std::this_thread::sleep_for(interval_)) {
    auto feedback = TGRUN_TRY(open_engine())->pull_request_feedback(run);
    if (!feedback) {
      if (feedback.error().kind == Error::Kind::bad_input || ++failures == max_failures) return feedback;
      if (failures == 1) print_note(fmt::format("Trying again: {}\n", feedback.error().message));
      continue;
    }
    failures = 0;
    if (feedback->state != PullRequestState::open) return feedback;
    tell(*feedback);
    if (!feedback->tasks.empty()) return feedback;

    const bool has_checks =
        !feedback->passed.empty() || !feedback->failed.empty() || !feedback->stopped.empty();
    const int looks_with_checks = has_just_pushed ? looks_for_more_checks : 0;
    const int looks_needed = has_checks ? looks_with_checks : looks_for_first_check;
    const Duration patience = feedback->pending.empty() ? wait_ : std::max(wait_, longest_ci);
    if (looks++ >= looks_needed && std::chrono::steady_clock::now() - start >= patience) return feedback;
  }
}

void Following::tell(const PullRequestFeedback& feedback) {
  const std::string checks = describe_checks(feedback);
  if (std::exchange(told_checks_, checks) != checks) print_note(checks + '\n');
  for (const std::string& author : feedback.passed_over) {
    if (told_authors_.insert(author).second)
      print_note(
          fmt::format("The comments of {} are passed over: the forge does not say that they may write to the "
                      "repository.\n",
                      author));
  }
}

Result<> Following::add_tasks(const RunChoice& run, const PullRequestFeedback& feedback) const {
  const auto [folder, state] = TGRUN_TRY(run.read());
  const auto addition = TGRUN_TRY(load_addition(state, input_, feedback.tasks));
  TGRUN_TRY(steer_silently(folder, {.verb = Steering::Verb::add, .addition = addition}));
  for (const TaskSpec& task : addition->tasks)
    print_note(fmt::format("Added the task {}: {}\n", task.id, task.options->title));
  return {};
}

}  // namespace tgrun::cli
