#include "tests/actors/simulator.hpp"

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/core/state/status_json.hpp"
#include "runtime/machine/store/event_decoder.hpp"
#include "runtime/machine/store/event_encoder.hpp"

namespace tgrun::testing {
namespace {

template <class Items>
auto take(Items& items, std::size_t position) {
  const auto place = items.begin() + static_cast<std::ptrdiff_t>(position);
  auto item = std::move(*place);
  items.erase(place);
  return item;
}

}  // namespace

Simulator::Simulator(std::uint64_t seed)
    : random_(seed),
      workers_(static_cast<std::uint32_t>(1 + below(4))),
      is_steered_(one_in(2)),
      has_hopeless_items_(seed % 5 == 0),
      plan_(random_plan()),
      referee_(plan_, workers_),
      scheduler_(&dynamic_cast<caf::scheduler::test_coordinator&>(system_.scheduler())) {}

std::shared_ptr<const Plan> Simulator::random_plan() {
  auto plan = std::make_shared<Plan>();
  plan->workdir = "/";
  plan->sandbox.mode = SandboxSpec::Mode::off;
  plan->isolation = one_in(2) ? Isolation::worktree : Isolation::shared;
  plan->staffing.workers = {"agent"};
  plan->workers = {
      {.name = "agent", .run = "agent", .max_parallel = static_cast<std::uint32_t>(1 + below(4))}};
  if (one_in(2)) {
    plan->workers.front().fallback = "spare";
    plan->workers.push_back(
        {.name = "spare", .run = "spare", .max_parallel = 1, .fallback = one_in(2) ? "agent" : ""});
  }
  if (one_in(3)) {
    plan->workers.push_back({.name = "second", .run = "second", .max_parallel = 2});
    plan->staffing.reviewers = {"agent", "second"};
  }
  for (std::size_t count = 1 + below(12), i = 0; i < count; ++i) {
    TaskSpec task{.id = fmt::format("t{}", i),
                  .max_attempts = static_cast<std::uint32_t>(1 + below(3)),
                  .priority = static_cast<int>(1 + below(10)),
                  .require_review = one_in(2),
                  .approve = is_steered_ && one_in(4)};
    (one_in(2) ? task.prompt : task.run) = "work";
    for (std::size_t earlier = 0; earlier < i; ++earlier) {
      const std::string& until = plan->tasks.at(earlier).options->red_until;
      if (until.empty() ? one_in(4) : until == task.id) task.deps.push_back(fmt::format("t{}", earlier));
    }
    for (std::size_t checks = below(3); checks > 0; --checks)
      task.options.edit().validation.push_back({.run = fmt::format("check {}", checks)});
    for (const char* lock : {"db", "port"}) {
      if (one_in(4)) task.options.edit().locks.emplace_back(lock);
    }
    const bool follows_red_tests = i > 0 && !plan->tasks.back().options->red_until.empty();
    if (plan->uses_worktrees() && !task.options->validation.empty() && i + 1 < count && !follows_red_tests &&
        one_in(5))
      task.options.edit().red_until = fmt::format("t{}", i + 1);
    if (!task.prompt.empty() && !task.deps.empty() && task.options->red_until.empty() && !follows_red_tests &&
        one_in(3))
      task.options.edit().for_each = ForEach{.source = task.deps.front()};
    plan->tasks.push_back(std::move(task));
  }
  std::ranges::shuffle(plan->tasks, random_);
  return plan;
}

void Simulator::run() {
  constexpr int max_engines = 100;
  std::optional<TaskAnswer> answer;
  bool wants_rebase = false;
  for (int engines = 0; engines < max_engines; ++engines) {
    is_calm_ = engines >= max_engines / 2;
    Engine engine({.store = Store(store_.root()), .max_workers = workers_}, services());
    const bool rebases = std::exchange(wants_rebase, false);
    const auto run =
        engine.start({.plan = plan_,
                      .resume = log_.empty() ? std::nullopt : std::optional<RunId>("simulated"),
                      .answer = std::exchange(answer, std::nullopt),
                      .rebase = rebases ? std::optional(fmt::format("base {}", engines)) : std::nullopt});
    if (run) play_out(*run);
    const RunOutcome outcome = run ? run->wait() : std::unexpected(run.error());
    if (doom_) {
      reboot();
      continue;
    }
    if (outcome) check_replay(*outcome);
    wants_rebase = outcome && is_steered_ && plan_->uses_worktrees() && strikes_one_in(3);
    // A rebase leaves the tasks that have not landed to the next engine.
    if (wants_rebase || (outcome && rebases && outcome->status() == RunStatus::interrupted)) continue;
    if (outcome && outcome->status() == RunStatus::waiting) {
      ++tally_["ended waiting"];
      answer = {referee_.task_with_a_question(), "that one"};
      continue;
    }
    if (outcome && outcome->status() != RunStatus::cancelled) return;
    const std::string cause = outcome ? "cancelled" : outcome.error().message;
    referee_.expect(cause == "cancelled" || cause == "the disk is full" || cause.ends_with("crashed"), cause);
  }
  referee_.expect(false, "the run never came to an end");
}

// An exception would unwind into the engine, which then waits for its run without end.
void Simulator::play_out(const Run& run) noexcept {  // NOLINT(bugprone-exception-escape)
  while (!run.finished()) {
    now_ += Duration(below(5));
    if (strikes_one_in(120)) crash_an_actor();
    if (is_steered_ && one_in(100)) steer_at_random(run);
    if (strikes_one_in(1500)) doom();
    if (doom_ && one_in(20)) black_out();
    if (is_dark()) run.kill();
    if (strikes_one_in(1500)) {
      ++tally_["cancel"];
      run.cancel();
    }
    // An engine waits for its runs, so a hang cannot be reported by an exception.
    if (!take_a_turn() && !run.finished() && !attend(run)) {
      fmt::print(stderr, "the run hangs:\n{}", log_text());
      for (const caf::actor& handle : actors_) {
        const auto* actor = caf::actor_cast<caf::local_actor*>(handle);
        if (!actor->getf(caf::abstract_actor::is_cleaned_up_flag))
          fmt::print(stderr, "alive: {}\n", actor->name());
      }
      std::abort();
    }
  }
  referee_.expect(processes_.empty(), "a process outlives its run");
  while (take_a_turn()) now_ += Duration(1);
  actors_.clear();
}

/// Lets one thing happen. False if nothing is left that could.
bool Simulator::take_a_turn() {
  std::vector<std::function<void()>> choices;
  if (scheduler_->has_job()) choices.insert(choices.end(), 3, [this] { run_an_actor(); });
  if (!step_jobs_.empty()) choices.emplace_back([this] { take(step_jobs_, below(step_jobs_.size()))(); });
  if (!disk_jobs_.empty()) choices.emplace_back([this] { take(disk_jobs_, 0)(); });
  const auto is_told_to_stop = [](const Process& process) { return process.stop.terminate.stop_requested(); };
  if (choices.empty() && !processes_.empty() && std::ranges::none_of(processes_, is_told_to_stop))
    referee_.came_to_rest();
  const auto gates_a_landing = [](const Process& process) {
    return process.launch.role == Role::landing_gate;
  };
  if (std::ranges::count_if(processes_, gates_a_landing) > 1) ++tally_["landings side by side"];
  for (const Process& process : processes_) {
    const auto is_its_peer = [&](const Process& other) {
      return &other != &process && other.launch.task == process.launch.task;
    };
    if (std::ranges::any_of(processes_, is_its_peer)) ++tally_["reviews side by side"];
    ++tally_[std::string(name_of(process.launch.role))];
  }
  // A landing's gate is slow, so that others catch up with it.
  const bool holds_back = !choices.empty() && std::ranges::any_of(processes_, gates_a_landing) && !one_in(10);
  if (!processes_.empty() && !holds_back) choices.emplace_back([this] { end_a_process(); });
  if (scheduler_->has_pending_timeout() && (choices.empty() || one_in(20))) {
    choices.emplace_back([this, is_idle = choices.empty()] {
      if (is_idle) now_ += std::chrono::seconds(1);
      scheduler_->trigger_timeout();
    });
  }
  if (choices.empty()) return false;
  choices[below(choices.size())]();
  return true;
}

void Simulator::doom() {
  if (!doom_) doom_ = {referee_, log_.size()};
}

void Simulator::black_out() {
  if (doom_ && !doom_->at_blackout) doom_->at_blackout = referee_;
}

void Simulator::reboot() {
  if (!doom_) return;
  ++tally_[log_.size() > doom_->events ? "lost tail" : "killed engine"];
  log_.resize(doom_->events);
  referee_ = doom_->at_blackout.value_or(referee_);
  referee_.lost_power(std::move(doom_->referee));
  doom_.reset();
}

void Simulator::check_replay(const RunReport& end) {
  const std::string text = log_text();
  EventDecoder decoder;
  RunState state;
  for (const std::string_view line : split(text, '\n')) must(evolve(state, must(decoder.decode(line))));
  if (state.cause.contains("not started")) ++tally_["items held back"];
  for (const TaskSpec& task : state.plan->tasks) {
    if (task.options->item && task.options->item->is_unlisted) ++tally_["unlisted item"];
  }
  if (!state.flaky_checks.empty()) ++tally_["flaky check"];
  for (const TaskState& task : state.tasks) {
    if (task.cause.starts_with("it could not land: ")) ++tally_["red on its own work"];
    for (const Attempt& attempt : task.attempts) {
      if (state.branch.former_tips.empty() && attempt.landed() != attempt.details->gated_on)
        ++tally_["batch of several"];
      if (!attempt.details->moved_work.empty() && !attempt.landed().empty())
        ++tally_["returned to the branch"];
      if (attempt.status == Attempt::Status::failed && attempt.details->red_at_landing)
        ++tally_["red at a landing"];
    }
  }
  referee_.expect(status_json(state) == end.json(), "the log replays to another state than the engine had");
}

void Simulator::run_an_actor() {
  auto& jobs = scheduler_->jobs;
  std::swap(jobs.front(), jobs[below(jobs.size())]);
  if (auto* actor = dynamic_cast<caf::scheduled_actor*>(jobs.front())) {
    const auto handle = caf::actor_cast<caf::actor>(actor->ctrl());
    const bool is_ours = !actor->getf(caf::abstract_actor::is_hidden_flag);
    if (is_ours && std::ranges::find(actors_, handle) == actors_.end()) actors_.push_back(handle);
  }
  scheduler_->run_once();
}

void Simulator::crash_an_actor() {
  const auto local = [](const caf::actor& handle) { return caf::actor_cast<caf::local_actor*>(handle); };
  std::erase_if(actors_, [&](const caf::actor& handle) {
    return local(handle)->getf(caf::abstract_actor::is_cleaned_up_flag);
  });
  if (actors_.empty()) return;
  const caf::actor victim = actors_[below(actors_.size())];
  const std::string name = local(victim)->name();
  if (name == "job queue") return;  // It stands for the host's threads.
  // These end the engine's hold on the run, so they are kept rare enough for runs to end.
  const bool is_fatal = one_in(8);
  if ((name == "orchestrator" || name == "journal" || name == "lander") && !is_fatal) return;
  ++tally_[(is_fatal ? "kill of " : "exit of ") + name];
  caf::anon_send_exit(victim, is_fatal ? caf::exit_reason::kill : caf::exit_reason::unknown);
}

void Simulator::end_a_process() {
  std::size_t position = below(processes_.size());
  if (processes_[position].launch.role == Role::landing_gate) position = below(processes_.size());
  const Process process = take(processes_, position);
  const Role role = process.launch.role;
  const bool is_repeated_red =
      (role == Role::landing_gate || role == Role::closing_gate) && referee_.was_red(process.launch);
  // A slow check is repeated less often, and a search has to fit between two mishaps.
  if (is_repeated_red) now_ += std::chrono::seconds(20);
  ProcessResult result;
  std::string output;
  if (process.stop.terminate.stop_requested() && !one_in(4)) {
    result.end = ProcessResult::End::stopped;
  } else if (one_in(25)) {
    result = {.end = ProcessResult::End::mishap, .cause = "no more processes"};
  } else if (process.launch.is_paid() && one_in(10)) {
    result.exit = {.code = 75};
  } else if (has_hopeless_items_ && role == Role::executor && process.launch.task.contains('.')) {
    result.exit = {.code = 2};
  } else if (is_repeated_red ? !one_in(40) : one_in(8)) {
    result.exit = one_in(2) ? Exit{.code = 1} : Exit{.timed_out = true};
  }
  bool is_good = result.end == ProcessResult::End::ran && result.exit.clean();
  if (referee_.has_to_be_red(process.launch) && !result.exit.timed_out) {
    result.exit = {.code = is_good ? 1 : 0};
    ++tally_["red test"];
  }
  if (process.launch.role == Role::reviewer) {
    const bool approves = !one_in(4);
    const char* otherwise = one_in(2) ? "VERDICT: FAIL — it does not pass" : "Hard to say.";
    output = approves ? "VERDICT: PASS — seen" : otherwise;
    is_good &= approves;
  } else if (process.launch.is_paid() && one_in(8)) {
    output = "BLOCKED: which one?";
    is_good = false;
  } else if (role == Role::executor &&
             std::ranges::count(plan_->tasks, process.launch.task, &TaskSpec::list_source) > 0) {
    for (const char* item : {"a\n", "b\n", "c\n", "d\n", "e\n"}) output += one_in(3) ? "" : item;
  }
  if (!output.empty()) {
    must(make_private_folder(Path(process.spec.output_file).parent_path()));  // As a keeper does.
    must(write_file(process.spec.output_file, output));
    result.output_bytes = output.size();
  }
  referee_.ended(process.launch, is_good);
  process.done(result);
}

void Simulator::steer_at_random(const Run& run) {
  using enum Steering::Verb;
  constexpr std::array verbs{cancel, pause, resume, retry, retry, skip, add, approve, reject, answer, drop};
  Steering steering{verbs.at(below(verbs.size())), fmt::format("t{}", below(plan_->tasks.size() + added_)),
                    "why"};
  if (steering.verb != add && one_in(6)) steering.task += ".a";
  if (steering.verb == add) {
    const TaskSpec task{.id = fmt::format("t{}", plan_->tasks.size() + added_++),
                        .run = "work",
                        .deps = {steering.task},
                        .is_added = true};
    steering.addition = std::make_shared<Plan>(Plan{.tasks = {task}});
  }
  if (const std::string task = referee_.task_with_a_question(); steering.verb == answer && !task.empty())
    steering.task = task;
  if (steering.verb == add || steering.verb == pause || steering.verb == resume) steering.task.clear();
  steer(run, std::move(steering));
}

void Simulator::steer(const Run& run, Steering steering) {
  const std::string verb(name_of(steering.verb));
  run.steer(std::move(steering), [this, verb](const Result<>& answer) {
    ++tally_[(answer ? "took " : "refused ") + verb];
    if (answer && verb != "pause") referee_.answered();
  });
}

/// What the owner does when nothing moves. False if the log gives them no reason to.
bool Simulator::attend(const Run& run) {
  using enum Steering::Verb;
  const std::string task = referee_.task_that_asks();
  if (referee_.is_paused()) steer(run, {resume});
  if (!task.empty()) steer(run, {one_in(4) ? reject : approve, task, "why"});
  return referee_.is_paused() || !task.empty();
}

std::string Simulator::log_text() const {
  std::string text;
  for (const Event& event : log_) encode_event(event, text);
  return text;
}

}  // namespace tgrun::testing
