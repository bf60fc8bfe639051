// What the engine is given in place of threads, a disk, processes and git.

#include <set>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/core/state/status_json.hpp"
#include "runtime/machine/store/event_decoder.hpp"
#include "runtime/machine/store/event_encoder.hpp"
#include "tests/actors/simulator.hpp"

namespace tgrun::testing {
namespace {

std::string variable(const ProcessSpec& spec, const std::string& name) {
  const auto entry =
      std::ranges::find_if(spec.environment, [&](const auto& text) { return text.starts_with(name + '='); });
  return entry->substr(name.size() + 1);
}

}  // namespace

class Simulator::Queue final : public Background {
 public:
  explicit Queue(std::deque<std::function<void()>>& jobs) : jobs_(&jobs) {}
  void post(std::function<void()> job) override { jobs_->push_back(std::move(job)); }

 private:
  std::deque<std::function<void()>>* jobs_;
};

class Simulator::Disk final : public EventLog {
 public:
  explicit Disk(Simulator& world) : world_(&world) {}

  Result<RunState> recover() override {
    RunState state;
    for (const Event& event : world_->log_) TGRUN_TRY(evolve(state, event));
    return state;
  }

  Result<> append(std::span<const Event> events) override {
    for (const Event& event : events) {
      if (world_->is_dark()) return cannot_go_on("there is no power");
      if (event.seq > 1 && world_->strikes_one_in(400)) {
        ++world_->tally_["full disk"];
        return cannot_go_on("the disk is full");
      }
      world_->log_.push_back(event);
      world_->referee_.logged(event);
      ++world_->tally_[std::string(event.type())];
      if (world_->strikes_one_in(300)) world_->doom();
    }
    return {};
  }

  Result<> sync() override {
    if (world_->doom_) {
      world_->black_out();
      return cannot_go_on("there is no power");
    }
    if (world_->strikes_one_in(300)) {
      ++world_->tally_["failed sync"];
      return cannot_go_on("the disk is full");
    }
    world_->referee_.synced();
    return {};
  }

 private:
  Simulator* world_;
};

class Simulator::Machine final : public Launcher {
 public:
  explicit Machine(Simulator& world) : world_(&world) {}

  void launch(const ProcessSpec& spec, const StopTokens& stop, Done done) override {
    const std::string slot = variable(spec, "TGRUN_SLOT");
    Referee::Launch launch = world_->roles_.at(static_cast<std::uint32_t>(std::stoul(slot)));
    launch.slot = slot;
    launch.command = spec.argv.back();
    launch.dispatch =
        DispatchId{std::stoull(Path(spec.output_file).stem().stem().extension().native().substr(1))};
    if (launch.command == "spare") ++world_->tally_["fallback"];
    launch.owner = variable(spec, "TGRUN_TASK");
    world_->referee_.launched(launch);
    world_->processes_.push_back({spec, launch, stop, std::move(done)});
  }

 private:
  Simulator* world_;
};

/// Commits are named after the dispatch that made them. Each task changes one of three files, and a merge may
/// conflict where another has changed the same.
class Simulator::Folder final : public Workspace {
 public:
  explicit Folder(Simulator& world) : world_(&world) {}

  Result<CommitResult> checkpoint(const CheckpointOrder& order, const StopTokens& /*stop*/) override {
    const std::string made = commit_of(order.dispatch);
    if (order.red_tests.empty()) return CommitResult{made, made, made};
    world_->referee_.started_from(order.dispatch.spec().id, order.red_tests);
    return CommitResult{
        .checkpoint = made, .commit = made, .tree = made, .base = order.dispatch.commit + '+' + made};
  }

  Result<CommitResult> survey(const SurveyOrder& order, const StopTokens& /*stop*/) override {
    Survey survey{.is_empty = world_->one_in(20)};
    if (world_->one_in(3))
      survey = {
          .change = Survey::Change::new_lines, .files = {"test"}, .as_found = commit_of(order.dispatch)};
    if (world_->one_in(3)) survey.test_checks = {"check 1"};
    if (!survey.as_found.empty()) survey.other_tasks = {fmt::format("t{}", world_->below(4))};
    return CommitResult{.survey = survey};
  }

  Result<CommitResult> merge(const MergeOrder& order) override {
    const std::string made = commit_of(order.dispatch);
    const std::string& id = order.dispatch.spec().id;
    const auto others =
        world_->referee_.tasks_between(order.base.substr(0, order.base.find('+')), order.dispatch.commit);
    world_->referee_.merged(id, made, order.dispatch.commit);
    if (others.empty()) {
      world_->referee_.merged_unchanged(made, order.work);
      return CommitResult{.commit = made, .tree = order.work};
    }
    if (std::ranges::count(others, file_of(id), file_of) == 0 || world_->one_in(4))
      return CommitResult{.commit = made, .tree = made};
    ++world_->tally_["conflict"];
    return CommitResult{.failure = "a conflict", .conflicts = {file_of(id)}};
  }

  Result<CommitResult> land(const LandOrder& order) override {
    world_->referee_.tip_moved(order.dispatch.spec().id, order.dispatch.commit);
    return CommitResult();
  }

  Result<BranchRebuilt> rebuild(const RebuildOrder& order) override {
    BranchRebuilt rebuilt;
    std::string tip = order.base;
    std::string parent = order.old_base;
    std::set<std::string> lost;
    for (const auto& [task, commit, is_wanted, work] : order.landings) {
      const bool follows_lost = std::ranges::any_of(
          lost, [&](const auto& other) { return world_->referee_.builds_on(task, other); });
      if (!is_wanted || follows_lost || (tip != parent && world_->one_in(4))) {
        if (lost.insert(task).second && !world_->one_in(8))
          rebuilt.taken_off.push_back({task, "moved " + commit});
      } else if (tip == parent) {
        tip = commit;
        ++rebuilt.kept;
      } else {
        const std::string made = fmt::format("r{}", ++world_->replays_);
        world_->referee_.merged(task, made, std::exchange(tip, made));
        rebuilt.replayed.push_back({commit, made, made});
      }
      parent = commit;
    }
    if (!rebuilt.replayed.empty()) ++world_->tally_["replayed landing"];
    world_->referee_.rebuilt(tip, lost);
    return rebuilt;
  }

  Result<CommitRange> whole_work(const std::vector<std::string>& commits) override {
    return CommitRange{commits.front(), commits.back()};
  }

  Result<std::unique_ptr<Lease>> lease(const Dispatch& dispatch, const ExecutorOrder* /*work*/,
                                       const RunSetup& /*run_setup*/) override {
    world_->roles_[dispatch.slot] = {
        .task = dispatch.spec().id, .role = dispatch.role, .commit = dispatch.commit};
    return std::make_unique<Files>(StepPaths{"/"});
  }

  Result<> write_changes(const std::string& /*base*/, const std::string& /*commit*/, const Path& /*patch*/,
                         const StopTokens& /*stop*/) override {
    return bad_input("simulated");
  }

 private:
  struct Files final : Lease {
    using Lease::Lease;
    Result<> take_work(const ExecutorOrder& order, ExecutorResult& result) override {
      result.commit = result.tree = commit_of(order.dispatch);
      result.changed = {file_of(order.dispatch.spec().id)};
      return {};
    }
  };

  static std::string file_of(const std::string& task) { return fmt::format("file {}", task.back() % 3); }

  static std::string commit_of(const Dispatch& dispatch) {
    return dispatch.plan->isolation == Isolation::worktree
               ? fmt::format("c{}", std::to_underlying(dispatch.id))
               : "";
  }

  Simulator* world_;
};

Services Simulator::services() {
  return {.actors = {std::shared_ptr<void>(), &system_},
          .brief = std::make_shared<Queue>(step_jobs_),
          .disk = std::make_shared<Queue>(disk_jobs_),
          .launcher = std::make_shared<Machine>(*this),
          .lasting = std::make_shared<Queue>(step_jobs_),
          .clock = [this] { return now_; },
          .run_clock = [this] { return now_; },
          .new_run_id = [] { return "simulated"; },
          .open_log = [this](const RunFolder&) { return std::make_unique<Disk>(*this); },
          .open_workspace = [this](const WorkspaceRequest& request,
                                   Opening& opening) -> Result<std::unique_ptr<Workspace>> {
            if (plan_->uses_worktrees() && !request.state->work_has_started) opening.base = BaseSet{"base"};
            if (request.rebase && !opening.base) opening.rebase = BaseSet{*request.rebase};
            return std::make_unique<Folder>(*this);
          },
          .probe_sandbox = [](const Path&) { return bad_input("simulated"); },
          .open_control = [](const RunFolder&, const auto&) { return nullptr; }};
}

}  // namespace tgrun::testing
