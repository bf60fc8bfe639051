#include "runtime/machine/workspace/worktrees.hpp"

#include <fmt/core.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/workspace/artifacts.hpp"
#include "runtime/machine/workspace/claimed_changes.hpp"
#include "runtime/machine/workspace/run_branch.hpp"
#include "runtime/machine/workspace/work_inspection.hpp"

namespace tgrun {
namespace {

/// In a slot while an executor's work there is not yet under its ref: the ref, and the commit that it had.
constexpr std::string_view unsaved_work = "unsaved-work";

std::string attempt_message(const StepOrder& order) {
  return fmt::format("{}: attempt {}", order.spec().id, order.attempt);
}

/// For work that changes nothing. Its checks may have been green all along, and a weak reviewer believes a
/// report.
std::string describe_false_claim(const Slot& slot, const std::string& prefix, const StepOrder& order,
                                 std::string_view report) {
  // Research tells of other people's changes, and a task that is done again of its own that have landed.
  if (order.spec().prompt.empty() || !order.abilities().write ||
      order.history.changes == EarlierChanges::uncertain)
    return {};
  for (const std::string& path : paths_claimed_as_changed(report)) {
    if (slot.tracks(prefix + path))
      return fmt::format("its report says that it changed {}, but no file was changed", path);
  }
  return {};
}

}  // namespace

Worktrees::Worktrees(Repository repository, RunFolder folder, SlotPool pool, Path plan_file)
    : repository_(std::move(repository)),
      folder_(std::move(folder)),
      refs_(folder_.id()),
      pool_(std::move(pool)),
      plan_file_(std::move(plan_file)) {}

Result<std::unique_ptr<Worktrees>> Worktrees::open(Repository repository, RunFolder folder, const Path& pools,
                                                   const Path& plan_file) {
  SlotPool pool = TGRUN_TRY(SlotPool::open(pools, repository.root()));
  TGRUN_TRY(repository.note_refs_to_lend());
  std::unique_ptr<Worktrees> worktrees(
      new Worktrees(std::move(repository), std::move(folder), std::move(pool), plan_file));
  TGRUN_TRY(worktrees->list_included_files());
  worktrees->checkouts_ = TGRUN_TRY(worktrees->repository_.checkouts());
  for (SlotPool::Lease& lease : worktrees->pool_.lease_free_work_slots()) {
    TGRUN_TRY(worktrees->salvage(Slot(worktrees->repository_, std::move(lease))));
  }
  return worktrees;
}

/// Read from the user's checkout, so that no worker can add to the list.
Result<> Worktrees::list_included_files() {
  const Path list = repository_.root() / ".worktreeinclude";
  if (!path_exists(list)) return {};
  const std::string named =
      TGRUN_TRY(repository_.user().run({"ls-files", "-z", "-o", "-i", "--exclude-from", list}));
  const std::string ignored =
      TGRUN_TRY(repository_.user().ask({"check-ignore", "-z", "--stdin"}, named)).text;
  for (const std::string_view path : split(ignored, '\0')) {
    if (!is_within(repository_.root() / path, folder_.store())) included_.emplace_back(path);
  }
  return {};
}

Result<StepResult> Worktrees::perform(const StepOrder& order, const StopTokens& /*stop*/) {
  if (order.step.role == Role::checkpoint) return start_attempt(repository_, refs_, order);
  if (order.step.role == Role::merge)
    return make_candidate(repository_, folder_.id(), order,
                          Protection(repository_, *order.plan, order.spec(), plan_file_));
  TGRUN_TRY(move_tip(repository_, refs_, order.step.commit));
  return StepResult{};
}

Result<Site> Worktrees::enter(const StepOrder& order, const StopTokens& /*stop*/, const RunSetup& run_setup) {
  const SlotPool::Kind kind = SlotPool::kind_for(order.step.role);
  std::unique_ptr<Slot> slot = take_slot_of(order.task);
  const bool goes_on = slot && is_check(order.step.role) && !order.is_first_check;
  if (!goes_on) {
    slot.reset();
    slot = std::make_unique<Slot>(repository_, TGRUN_TRY(pool_.lease(kind)));
  }
  const Path directory = slot->tree() / repository_.prefix();
  Site site{repository_.prefix().empty() ? slot->tree() : directory.parent_path(),
            slot->tree(),
            pool_.caches(kind),
            repository_.root(),
            repository_.objects(),
            checkouts_};
  if (!goes_on) TGRUN_TRY(ready(*slot, order, [&] { return run_setup(site); }));
  TGRUN_TRY(slot->lift_overlay());
  if (!order.check.holdout.empty()) {
    TGRUN_TRY(slot->overlay(order.check.holdout, order.plan->setup));
    site.caches = pool_.holdout_caches();
  }
  hold_slot_for(order.task, std::move(slot));
  return site;
}

Result<> Worktrees::ready(Slot& slot, const StepOrder& order,
                          const std::function<Result<bool>()>& run_setup) {
  TGRUN_TRY(salvage(slot));
  const bool is_executor = order.step.role == Role::executor;
  const std::string ref = refs_.attempt(order.spec().id, order.attempt);
  std::string commit = order.step.commit;
  // An agent goes on from what it had done when it was cut short. A command starts again.
  const std::string saved = is_executor ? TGRUN_TRY(repository_.resolve(ref)) : "";
  if (order.is_repeat && !saved.empty() && !order.spec().prompt.empty()) commit = saved;

  auto listing = TGRUN_TRY(listings_.of(repository_.engine(), TGRUN_TRY(repository_.tree_of(commit))));
  TGRUN_TRY(slot.reset(commit, std::move(listing), order.plan->setup, included_, run_setup));
  for (const std::string& task : order.artifact_tasks) TGRUN_TRY(slot.add_products(folder_.artifacts(task)));
  if (!is_executor) return {};
  return write_file(slot.file(unsaved_work), fmt::format("{} {} {} {}", ref, saved, commit, order.base));
}

Result<> Worktrees::salvage(const Slot& slot) const {
  const auto note = read_file(slot.file(unsaved_work));
  if (!note) return {};
  const auto words = split(*note, ' ');
  const std::vector<std::string> facts(words.begin(), words.end());
  // The ref may have moved on, or gone with its run.
  if (facts.size() == 4 && TGRUN_TRY(repository_.resolve(facts[0])) == facts[1]) {
    if (const auto contents = slot.read_contents(facts[2])) {
      TGRUN_TRY(repository_.set_ref(
          facts[0], TGRUN_TRY(repository_.commit(contents->tree, {facts[3]}, "Work that was cut short"))));
    }
  }
  return remove_tree(slot.file(unsaved_work));
}

Result<> Worktrees::leave(const StepOrder& order, StepResult& result, bool was_sandboxed) {
  std::unique_ptr<Slot> slot = take_slot_of(order.task);
  if (order.step.role == Role::executor) return take_work(*slot, order, result);
  if (order.step.role == Role::reviewer && was_sandboxed) slot->mark_unchanged();
  if (order.step.role == Role::reviewer && !was_sandboxed) {
    const auto contents = slot->read_contents(order.step.commit);
    if (!contents || contents->tree != TGRUN_TRY(repository_.tree_of(order.step.commit)) ||
        !contents->uncommittable.empty()) {
      result.failure = "it changed the files under review, which voids its verdict";
      result.verdict.reset();
    }
  }
  TGRUN_TRY(slot->lift_overlay());
  if (is_check(order.step.role) && result.succeeded() && !order.is_last_check)
    hold_slot_for(order.task, std::move(slot));
  return {};
}

Result<> Worktrees::take_work(const Slot& slot, const StepOrder& order, StepResult& result) const {
  const std::string note = TGRUN_TRY(read_file(slot.file(unsaved_work)));
  const Slot::Contents contents = TGRUN_TRY(slot.read_contents(std::string(split(note, ' ').at(2))));
  if (contents.uncommittable.empty()) slot.mark_unchanged();
  const Protection protection(repository_, *order.plan, order.spec(), plan_file_);
  Inspection inspection = TGRUN_TRY(inspect_work(repository_, order, contents, protection));
  result.tree = inspection.tree;
  result.commit = TGRUN_TRY(repository_.commit(result.tree, {order.base}, attempt_message(order)));
  TGRUN_TRY(repository_.set_ref(refs_.attempt(order.spec().id, order.attempt), result.commit));
  TGRUN_TRY(remove_tree(slot.file(unsaved_work)));

  if (result.succeeded() && result.question.empty() && inspection.fault.empty() &&
      result.tree == TGRUN_TRY(repository_.tree_of(order.base))) {
    inspection.fault = describe_false_claim(slot, repository_.prefix(), order, result.output);
  }
  if (result.succeeded() && result.question.empty() && inspection.fault.empty()) {
    const auto is_forbidden = [&](const std::string& path) {
      return !slot.tracks(path) && protection.covers(path);
    };
    inspection.fault = TGRUN_TRY(keep_artifacts(slot.tree(), repository_.prefix(), order.spec(),
                                                folder_.artifacts(order.spec().id), is_forbidden));
  }
  if (result.failure.empty()) result.failure = inspection.fault;
  return {};
}

void Worktrees::abandon(const StepOrder& order) {
  std::unique_ptr<Slot> slot = take_slot_of(order.task);
  if (slot && is_check(order.step.role)) {
    hold_slot_for(order.task, std::move(slot));  // The check is repeated on what those before it built.
  } else if (slot) {
    std::ignore = salvage(*slot);  // If this fails, the slot's next user tries again.
  }
}

Result<> Worktrees::write_changes(const StepOrder& order, const Path& patch, const StopTokens& stop) {
  return repository_.engine().until(stop).run_into(
      patch, {"diff-tree", "-r", "-M", "--patch-with-stat", order.base, order.step.commit});
}

std::unique_ptr<Slot> Worktrees::take_slot_of(TaskIndex task) {
  const std::scoped_lock lock(mutex_);
  auto held = held_.extract(task);
  return held ? std::move(held.mapped()) : nullptr;
}

void Worktrees::hold_slot_for(TaskIndex task, std::unique_ptr<Slot> slot) {
  const std::scoped_lock lock(mutex_);
  held_[task] = std::move(slot);
}

}  // namespace tgrun
