#include "runtime/machine/workspace/worktrees.hpp"

#include <cstdint>
#include <future>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/history/landing_message.hpp"
#include "runtime/machine/workspace/artifacts.hpp"
#include "runtime/machine/workspace/claimed_changes.hpp"
#include "runtime/machine/workspace/leaks.hpp"
#include "runtime/machine/workspace/left_out.hpp"
#include "runtime/machine/workspace/lfs.hpp"
#include "runtime/machine/workspace/overlay_mount.hpp"
#include "runtime/machine/workspace/red_tests.hpp"
#include "runtime/machine/workspace/replay.hpp"
#include "runtime/machine/workspace/run_branch.hpp"
#include "runtime/machine/workspace/setup_caches.hpp"
#include "runtime/machine/workspace/work_inspection.hpp"
#include "runtime/machine/yardstick/old_tests_tree.hpp"
#include "runtime/machine/yardstick/survey.hpp"

namespace tgrun {
namespace {

/// For work that changes nothing. Its checks may have been green all along, and a weak reviewer believes a
/// report.
std::string describe_false_claim(const Slot& slot, const std::string& prefix, const ExecutorOrder& order,
                                 std::string_view report) {
  // Research tells of other people's changes, and a task that is done again of its own that have landed.
  if (order.dispatch.spec().prompt.empty() || !order.dispatch.abilities().write ||
      !order.history.landed_commits.empty())
    return {};
  for (const std::string& path : paths_claimed_as_changed(report)) {
    if (slot.tracks(prefix + path))
      return fmt::format("its report says that it changed {}, but no file was changed", path);
  }
  return {};
}

}  // namespace

class Worktrees::SlotLease final : public Lease {
 public:
  SlotLease(StepPaths paths, const Worktrees& owner, Slot slot, std::string commit)
      : Lease(std::move(paths)), owner_(&owner), slot_(std::move(slot)), commit_(std::move(commit)) {}

  Result<> await_git() override { return slot_.await_git(); }

  [[nodiscard]] Result<bool> began_as(const std::string& commit) const override {
    const std::string own = TGRUN_TRY(owner_->repository_.tree_of(commit_));
    return own == TGRUN_TRY(owner_->repository_.tree_of(commit));
  }

  Result<> take_work(const ExecutorOrder& order, ExecutorResult& result) override {
    const Repository& repository = owner_->repository_;
    const TaskSpec& task = order.dispatch.spec();
    const Slot::Work work =
        TGRUN_TRY(slot_.read_work(order.base, owner_->secrets_->all(), task.prompt + task.run));
    Protection protection = owner_->protection_of(order.dispatch);
    protection.add(TGRUN_TRY(protected_red_tests(repository, order)));
    Inspection inspection = TGRUN_TRY(inspect_work(repository, order, work, protection));

    result.tree = inspection.tree;
    inspection.fault = without_secrets(inspection.fault, owner_->secrets_->all());
    result.changed = for_an_event(inspection.changed);
    const std::string message = TGRUN_TRY(work_message(
        repository, owner_->refs_, owner_->style_, order,
        {result.completed.output, work.messages, result.tree, slot_.tree(), owner_->secrets_->all()}));
    result.commit = TGRUN_TRY(repository.commit(result.tree, {order.base}, message));

    const std::string in_doubt =
        TGRUN_TRY(slot_.keep_service_files(owner_->folder_.left_behind() / task.id / "project"));
    std::string& left_behind = result.completed.left_behind;
    if (!left_behind.empty() && !in_doubt.empty()) left_behind += ". Also, ";
    left_behind += without_secrets(in_doubt, owner_->secrets_->all());

    const bool is_handed_in = result.completed.succeeded() && result.question.empty();
    if (is_handed_in && inspection.fault.empty() && result.tree == TGRUN_TRY(repository.tree_of(order.base)))
      inspection.fault = describe_false_claim(slot_, repository.prefix(), order, result.completed.output);
    if (is_handed_in && inspection.fault.empty()) {
      const auto is_forbidden = [&](const std::string& path) {
        return !slot_.tracks(path) && protection.covers(path);
      };
      inspection.fault = TGRUN_TRY(keep_artifacts(slot_.tree(), repository.prefix(), task,
                                                  owner_->folder_.artifacts(task.id), is_forbidden));
    }
    result.is_unfit = result.completed.succeeded() && !inspection.fault.empty();
    if (result.completed.failure.empty()) result.completed.failure = inspection.fault;
    return {};
  }

  Result<> save_work(const ExecutorOrder& order, ExecutorResult& result) override {
    const Repository& repository = owner_->repository_;
    const Dispatch& dispatch = order.dispatch;
    auto reads_task_name = std::async([&] {
      return owner_->task_name_.look(repository, dispatch,
                                     order.has_red_tests ? order.base + '^' : order.base, result.tree,
                                     owner_->protection_of(dispatch));
    });
    TGRUN_TRY(repository.set_ref(owner_->refs_.attempt(dispatch.spec().id, dispatch.attempt), result.commit));
    TGRUN_TRY(remove_tree(slot_.file(SlotPool::unsaved_work)));
    result.reads_task_name = TGRUN_TRY(reads_task_name.get());
    return slot_.settle();
  }

  void save_unfinished_work() override {
    std::ignore = owner_->salvage(slot_);  // If this fails, the slot's next user tries again.
  }

  Result<> show_holdout(const Path& folder, const Setup& setup) override {
    TGRUN_TRY(slot_.lift_overlay());
    use_caches(folder.empty() ? owner_->pool_.caches(SlotPool::Kind::check) : owner_->pool_.holdout_caches());
    return folder.empty() ? Result<>() : slot_.overlay(folder, setup);
  }

  Result<Path> show_file(const Path& file) override {
    TGRUN_TRY(slot_.take_in(file));
    return file.filename();
  }

  [[nodiscard]] Result<std::vector<std::string>> redacted_since(const std::string& base) const override {
    const std::string names = TGRUN_TRY(owner_->repository_.engine().run(
        {"diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", "-S[redacted]", base, commit_}));
    const auto files = split(names, '\0');
    PathSet redacted(files.begin(), files.end());
    for (const Repository::Change& change : TGRUN_TRY(owner_->repository_.changes(base, commit_))) {
      if (change.adds() && change.path.contains("[redacted]")) redacted.insert(change.path);
    }
    return std::vector(redacted.begin(), redacted.end());
  }

  Result<bool> is_unchanged(bool was_sandboxed) override {
    if (was_sandboxed) {
      TGRUN_TRY(slot_.settle());
      return true;
    }
    const auto contents = slot_.read_contents(owner_->secrets_->all());
    return contents && contents->tree == TGRUN_TRY(owner_->repository_.tree_of(commit_)) &&
           contents->uncommittable.empty();
  }

 private:
  const Worktrees* owner_;
  Slot slot_;
  std::string commit_;
};

Worktrees::Worktrees(Source source, RunFolder folder, SlotPool pool, Path plan_file,
                     std::shared_ptr<Redactions> secrets)
    : source_(std::move(source)),
      folder_(std::move(folder)),
      refs_(folder_.id()),
      pool_(std::move(pool)),
      plan_file_(std::move(plan_file)),
      secrets_(std::move(secrets)),
      task_name_(pool_.task_name_note()) {}

Result<std::unique_ptr<Worktrees>> Worktrees::open(Repository repository, const std::string& base,
                                                   RunFolder folder, const Path& pools, const Path& plan_file,
                                                   std::shared_ptr<Redactions> secrets, const Warn& warn,
                                                   Uncommitted uncommitted) {
  SlotPool pool = TGRUN_TRY(SlotPool::open(pools, repository.root()));
  Source source = TGRUN_TRY(gather_sources(std::move(repository), base, pool.submodules(), warn));
  if (uncommitted == Uncommitted::taken) TGRUN_TRY(take_uncommitted_in_submodules(source, base, warn));
  std::unique_ptr<Worktrees> worktrees(
      new Worktrees(std::move(source), std::move(folder), std::move(pool), plan_file, std::move(secrets)));
  worktrees->base_ = base;
  PathSet untracked = TGRUN_TRY(find_left_out(worktrees->repository_));
  TGRUN_TRY(worktrees->list_included_files(untracked));
  untracked.insert(worktrees->included_.begin(), worktrees->included_.end());
  worktrees->secrets_->add(secrets_of_files(worktrees->repository_, untracked));
  worktrees->style_ = TGRUN_TRY(CommitStyle::read(worktrees->repository_, base));
  worktrees->checkouts_ = TGRUN_TRY(worktrees->repository_.checkouts());
  for (SlotPool::Lease& lease : worktrees->pool_.lease_all_free(SlotPool::Kind::work)) {
    Slot slot(worktrees->source_, std::move(lease));
    TGRUN_TRY(worktrees->salvage(slot));
  }
  return worktrees;
}

/// Read from the user's checkout, so that no worker can add to the list.
Result<> Worktrees::list_included_files(const PathSet& left_out) {
  const Path list = repository_.root() / ".worktreeinclude";
  if (!path_exists(list)) return {};
  const std::string named =
      TGRUN_TRY(repository_.user().run({"ls-files", "-z", "-o", "-i", "--exclude-from", list}));
  const std::string ignored =
      TGRUN_TRY(repository_.user().ask({"check-ignore", "-z", "--stdin"}, named)).text;
  for (const std::string_view path : split(ignored, '\0')) {
    if (!is_within(repository_.root() / path, folder_.store())) included_.emplace_back(path);
  }
  for (const std::string_view path : split(named, '\0')) {
    if (is_in(left_out, path)) included_.emplace_back(path);
  }
  return {};
}

Protection Worktrees::protection_of(const Dispatch& dispatch) const {
  return {repository_, *dispatch.plan, dispatch.spec(), plan_file_};
}

Result<CommitResult> Worktrees::checkpoint(const CheckpointOrder& order, const StopTokens& /*stop*/) {
  return start_attempt(repository_, refs_, order);
}

Result<CommitResult> Worktrees::survey(const SurveyOrder& order, const StopTokens& /*stop*/) {
  Survey found = TGRUN_TRY(survey_work(repository_, order, order.dispatch.commit));
  return CommitResult{.survey = std::move(found)};
}

Result<CommitResult> Worktrees::merge(const MergeOrder& order) {
  return make_candidate(repository_, folder_.id(), order, protection_of(order.dispatch), secrets_->all());
}

Result<CommitResult> Worktrees::land(const LandOrder& order) {
  TGRUN_TRY(move_tip(repository_, refs_, order.dispatch.commit));
  return CommitResult();
}

Result<BranchRebuilt> Worktrees::rebuild(const RebuildOrder& order) {
  return rebuild_branch(repository_, refs_, order);
}

Result<CommitRange> Worktrees::whole_work(const std::vector<std::string>& commits) {
  return TGRUN_TRY(join_commits(repository_, commits)).range;
}

Result<std::unique_ptr<Lease>> Worktrees::lease(const Dispatch& dispatch, const ExecutorOrder* work,
                                                const RunSetup& run_setup) {
  const SlotPool::Kind kind = SlotPool::kind_for(dispatch.role);
  Slot slot(source_, TGRUN_TRY(pool_.lease(kind)));
  const Path directory = slot.tree() / repository_.prefix();
  StepPaths paths{repository_.prefix().empty() ? slot.tree() : directory.parent_path(),
                  slot.tree(),
                  pool_.caches(kind),
                  repository_.root(),
                  source_.lent_folders(),
                  checkouts_};
  TGRUN_TRY(salvage(slot));
  if (!dispatch.plan->setup.run.empty()) std::call_once(has_refilled_caches_, [&] { refill_caches(pool_); });

  // An agent goes on from what it had done when it was cut short. A command starts again.
  const std::string ref = refs_.attempt(dispatch.spec().id, dispatch.attempt);
  const std::string saved =
      work != nullptr && work->worker.is_repeat ? TGRUN_TRY(repository_.resolve(ref)) : "";
  std::string commit = saved.empty() || dispatch.spec().prompt.empty() ? dispatch.commit : saved;
  if (dispatch.old_tests) commit = TGRUN_TRY(commit_with_old_tests(repository_, commit, *dispatch.old_tests));
  std::future<Result<>> setting_ref;
  if (work != nullptr && saved.empty() && !repository_.is_seen_at(ref, commit))
    setting_ref = std::async([&] { return repository_.set_ref(ref, commit); });

  const Slot::Furnishing furnishing{
      .setup = dispatch.plan->setup,
      .included = included_,
      .surroundings =
          surroundings_of_setup(*dispatch.plan, repository_.root(), included_) + source_.uncommitted_trees(),
      .shared_setups = pool_.setups(),
      .run_setup =
          [&](bool is_for_all) {
            // Until it has ended, its credentials may lie in the caches.
            const bool keeps_apart = is_for_all || !dispatch.plan->setup.env.empty();
            return keeps_apart ? run_shared_setup(run_setup, paths) : run_setup.run(paths);
          },
      .may_mount =
          [&](const auto& folders) { return run_setup.may_mount && may_mount(dispatch, slot, folders); },
      .edits_to_keep = [&](PathSet edited) { return edits_to_keep(dispatch, std::move(edited)); },
      .stop = run_setup.stop};
  TGRUN_TRY(slot.reset(commit, furnishing));
  paths.mount = slot.mount_command();
  if (work != nullptr) paths.service_files = slot.service_files();
  for (const std::string& task : dispatch.artifact_tasks)
    TGRUN_TRY(slot.add_products(folder_.artifacts(task)));
  if (setting_ref.valid()) TGRUN_TRY(setting_ref.get());
  if (work != nullptr)
    TGRUN_TRY(
        write_file(slot.file(SlotPool::unsaved_work),
                   fmt::format("{} {} {} {}", ref, saved.empty() ? commit : saved, commit, work->base)));
  return std::make_unique<SlotLease>(std::move(paths), *this, std::move(slot), commit);
}

Result<bool> Worktrees::run_shared_setup(const RunSetup& run_setup, StepPaths paths) const {
  const SlotPool::Lease caches = TGRUN_TRY(pool_.lease(SlotPool::Kind::setup));
  paths.caches = caches.folder;
  TGRUN_TRY(withhold_caches(caches));
  if (!TGRUN_TRY(run_setup.run(paths))) return false;
  TGRUN_TRY(hand_on_caches(caches, pool_));
  return true;
}

/// A setup runs code that agents may have changed, and could then rewrite a test behind the survey's back. So
/// it may edit only the files that it edited before any work. The note has its command, and then those.
Result<PathSet> Worktrees::edits_to_keep(const Dispatch& dispatch, PathSet edited) {
  const std::string start = dispatch.plan->setup.run + '\0';
  const std::scoped_lock lock(setup_note_mutex_);
  const std::string note = read_file(folder_.setup_note()).value_or("");
  std::string_view listed = note;
  const bool is_noted = consume(listed, start);
  if (dispatch.commit == base_ || (!is_noted && !follows_executor(dispatch.role))) {
    const std::string now = start + each_with_a_zero({edited.begin(), edited.end()});
    if (now != note) TGRUN_TRY(replace_file(folder_.setup_note(), now));
    return edited;
  }
  const auto paths = split(is_noted ? listed : "", '\0');
  return PathSet(paths.begin(), paths.end());
}

/// The engine reads a task's context and artifacts itself, and sees no mount.
bool Worktrees::may_mount(const Dispatch& dispatch, const Slot& slot,
                          const std::vector<std::string>& folders) {
  std::vector<std::string> read = dispatch.plan->context_of(dispatch.spec());
  std::ranges::copy(dispatch.spec().options->artifacts, std::back_inserter(read));
  for (const std::string& name : read) {
    const std::string start =
        (Path(repository_.prefix()) / name.substr(0, name.find_first_of("*?["))).lexically_normal();
    const auto overlaps = [&](const std::string& folder) {
      return start.starts_with(folder) || folder.starts_with(start);
    };
    if (std::ranges::any_of(folders, overlaps)) return false;
  }
  std::call_once(has_tried_mounting_,
                 [&] { can_mount_ = can_mount_overlays(repository_.launcher(), slot.file("mounts")); });
  return can_mount_;
}

/// The note names the ref, the commit that it had, the slot's commit and the attempt's base.
Result<> Worktrees::salvage(Slot& slot) const {
  const auto note = read_file(slot.file(SlotPool::unsaved_work));
  if (!note) return {};
  const auto words = split(*note, ' ');
  const std::vector<std::string> facts(words.begin(), words.end());
  // The ref may have moved on, or gone with its run.
  if (facts.size() == 4 && !slot.has_only_served() && TGRUN_TRY(repository_.resolve(facts[0])) == facts[1] &&
      slot.take_over(facts[2])) {
    if (const auto work = slot.read_work(facts[3], secrets_->all())) {
      TGRUN_TRY(repository_.set_ref(
          facts[0], TGRUN_TRY(repository_.commit(work->own.tree, {facts[3]}, "Work that was cut short"))));
    }
  }
  return remove_tree(slot.file(SlotPool::unsaved_work));
}

Result<> Worktrees::write_changes(const std::string& base, const std::string& commit, const Path& patch,
                                  const StopTokens& stop) {
  constexpr std::uintmax_t max_kept_bytes = 1 << 20;
  const std::string name = base + ' ' + commit;
  if (const auto known = patches_.find(name)) return write_file(patch, *known);
  const auto [from, to] = TGRUN_TRY(with_lfs_text(repository_, base, commit));
  TGRUN_TRY(repository_.engine().until(stop).run_into(
      patch, {"diff-tree", "-r", "-M", "--patch-with-stat", from, to}));
  if (std::error_code error; file_size(patch, error) <= max_kept_bytes)
    patches_.put(name, TGRUN_TRY(read_file(patch)));
  return {};
}

}  // namespace tgrun
