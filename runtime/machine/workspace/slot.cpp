#include "runtime/machine/workspace/slot.hpp"

#include <cstdio>
#include <ranges>
#include <span>

#include <fmt/format.h>

#include "runtime/base/io/copy_tree.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/path_pattern.hpp"
#include "runtime/machine/process/service_file_list.hpp"
#include "runtime/machine/workspace/files_in_doubt.hpp"
#include "runtime/machine/workspace/overlay_mount.hpp"
#include "runtime/machine/workspace/setup_edits.hpp"
#include "runtime/machine/yardstick/file_kinds.hpp"

namespace tgrun {
namespace {

/// Whether the setup's work is of no use to another slot, because it lies outside the tree under that slot's
/// name or number. One that leaves nothing in the tree may have done that.
bool is_for_one_slot(const Setup& setup, const TreeListing& listing,
                     const std::vector<SetupProducts::Product>& made) {
  if (made.empty() || setup.run.contains("TGRUN_SLOT")) return true;
  const bool keeps_environments_outside = contains_any(setup.run, {"poetry", "pipenv", "hatch"}) ||
                                          !listing.files_named("poetry.lock").empty() ||
                                          !listing.files_named("Pipfile").empty();
  return keeps_environments_outside && std::ranges::none_of(made, [](const auto& product) {
           return product.path.ends_with("/pyvenv.cfg");
         });
}

bool is_a_tools_folder(std::string_view path) {
  const std::string_view name = file_name_of(path);
  return is_installed(path) || name.starts_with('.') || name.ends_with(".egg-info") ||
         is_one_of(name, "vendor deps build _build target dist out");
}

std::string folder_above(const std::string& path) {
  return path.contains('/') ? path.substr(0, path.rfind('/')) : "";
}

ServiceFileList read_list(const Path& file) {
  return ServiceFileList::parse(read_file(file, ServiceFileList::max_bytes).value_or(""));
}

}  // namespace

TreeListing::Kind Slot::kind_of(std::string_view path) const {
  for (const Checkout& checkout : std::views::reverse(checkouts_)) {
    if (consume(path, checkout.prefix())) return checkout.listing().kind_of(path);
  }
  return TreeListing::Kind::absent;
}

/// Empty if the commit has nothing there.
std::string_view Slot::id_of(std::string_view path) const {
  for (const Checkout& checkout : std::views::reverse(checkouts_)) {
    if (!consume(path, checkout.prefix())) continue;
    const TreeListing::Entry* entry = checkout.listing().find(path);
    return entry == nullptr ? "" : entry->id;
  }
  return {};
}

/// A file that a setup edits is one of its inputs, though only its run shows that.
Result<> Slot::claim_products(const Path& store, std::string key, const StopTokens& stop) {
  for (;;) {
    products_ = {};
    products_ = TGRUN_TRY(SetupProducts::claim(store, key, stop));
    if (!products_.are_made()) return {};
    const SetupEdits edits = SetupEdits::load(products_.edits());
    const auto fits = [&](const SetupEdits::Edit& edit) { return id_of(edit.path) == edit.id; };
    if (std::ranges::all_of(edits.all(), fits)) return {};
    for (const SetupEdits::Edit& edit : edits.all())
      key += fmt::format("{} {}\n", id_of(edit.path), edit.path);
  }
}

bool Slot::is_kept(const Setup& setup, std::string_view path) const {
  return consume(path, repository().prefix()) && matches_any(setup.keep, path);
}

Result<> Slot::take_over(const std::string& commit) {
  TGRUN_TRY(await_git());
  checkouts_ = TGRUN_TRY(Checkout::open_all(*source_, lease_.folder, commit));
  return {};
}

/// Puts every tracked file right, and asks what becomes of all else. No worker's .git is there when git runs.
Result<> Slot::restore(const Decide& decide) {
  TGRUN_TRY(await_git());
  // The old .git is deleted while the files are written. If it cannot be moved, the sweep takes it.
  std::ignore = std::rename((tree() / ".git").c_str(), file("old-git").c_str());
  auto deleting = std::async([this] { return remove_tree(file("old-git")); });
  std::vector<Differences> differences;
  for (Checkout& checkout : checkouts_) {
    TGRUN_TRY(make_private_folder(checkout.tree()));
    Differences& found = differences.emplace_back(checkout.compare());
    TGRUN_TRY(sweep(checkout.tree(), std::move(found.unlisted), [&](const std::string& path, bool is_folder) {
      return path == ".git" ? Sweep::remove : decide(checkout.prefix() + path, is_folder);
    }));
  }
  for (std::size_t index = 0; index < checkouts_.size(); ++index)
    TGRUN_TRY(checkouts_[index].write(differences[index]));
  TGRUN_TRY(deleting.get());
  renewing_git_ = std::async([checkouts = std::span(checkouts_), folder = lease_.folder]() -> Result<> {
    for (const Checkout& checkout : checkouts) TGRUN_TRY(checkout.renew_git());
    await_next_tick(folder);  // So that the index's time tells whether a step has written it.
    return {};
  });
  await_next_tick(lease_.folder);
  return {};
}

/// Leaves in the tree, and in the record, only the untouched copies of the setup's products.
Result<> Slot::clear(const Setup& setup, SetupRecord& record) {
  if (products_.are_made() && !record.is_current())
    checkouts_.front().outdate_changes_since(products_.commit());
  const SetupRecord earlier = std::exchange(record, SetupRecord(products_.id()));
  const Path root = tree();
  return restore([&](const std::string& path, bool is_folder) {
    if (record.carry_over(earlier, root, path, is_folder))
      return is_folder ? Sweep::look_inside : Sweep::keep;
    // A `keep` that the setup did not make, such as a build folder, is the user's to trust.
    const bool is_in_setups = earlier.knows(path) || earlier.knows(folder_above(path));
    return earlier.is_current() && !is_in_setups && is_kept(setup, path) ? Sweep::keep : Sweep::remove;
  });
}

Result<> Slot::reset(const std::string& commit, const Furnishing& furnishing) {
  const Setup& setup = furnishing.setup;
  TGRUN_TRY(take_over(commit));
  std::string key;
  bool is_for_all = true;
  if (!setup.run.empty()) {
    key = key_of_setup(setup, checkouts_.front().listing(), repository().prefix()) + furnishing.surroundings;
    TGRUN_TRY(claim_products(furnishing.shared_setups, key, furnishing.stop));
    is_for_all = !products_.are_made() || !products_.all().empty();
    if (!is_for_all) TGRUN_TRY(claim_products(file("setups"), key, furnishing.stop));
  }

  SetupRecord record = SetupRecord::load(file("setup"), products_.id());
  TGRUN_TRY(remove_tree(file("setup")));
  TGRUN_TRY(remove_tree(file("edits")));
  TGRUN_TRY(remove_tree(service_files()));
  if (!remove_tree(file("mounts")) || !clear(setup, record)) {
    // The last step may have left anything, such as a folder that cannot be entered.
    for (const Path& entry : list_folder(lease_.folder)) {
      if (entry != file("setups")) TGRUN_TRY(remove_tree(entry));
    }
    record = SetupRecord();
    TGRUN_TRY(take_over(commit));
    TGRUN_TRY(clear(setup, record));
  }
  TGRUN_TRY(make_private_folder(tree() / repository().prefix()));

  if (!setup.run.empty() && !products_.are_made()) {
    TGRUN_TRY(run_setup(furnishing, key, is_for_all));
    record = SetupRecord(products_.id());
  }
  if (products_.are_made()) {
    TGRUN_TRY(add_setups_edits(furnishing));
    TGRUN_TRY(add_setups_products(furnishing, record));
  }
  TGRUN_TRY(add_included(furnishing));
  return save_exclusions();
}

Result<> Slot::add_included(const Furnishing& furnishing) {
  for (const std::string& path : furnishing.included)
    TGRUN_TRY(copy_tree(repository().root(), tree(), path, IfThere::keep, never_committed_));
  return {};
}

/// What a failed setup has made stays for this step, which may be there to mend it.
Result<> Slot::run_setup(const Furnishing& furnishing, const std::string& key, bool is_for_all) {
  constexpr std::size_t other_setups_kept = 3;
  const Setup& setup = furnishing.setup;
  TGRUN_TRY(add_included(furnishing));
  const auto copied = std::exchange(never_committed_, {});
  const PathSet included(copied.begin(), copied.end());
  TGRUN_TRY(await_git());
  TGRUN_TRY(remove_tree(tree() / ".git/hooks/post-checkout"));  // `git lfs install` fails if it finds one.
  const bool succeeded = TGRUN_TRY(furnishing.run_setup(is_for_all));

  SetupEdits edits = TGRUN_TRY(SetupEdits::set_aside(checkouts_, file("new-edits")));
  // It may also have rewritten a lock file, or installed hooks of its own.
  std::vector<SetupProducts::Product> made;
  TGRUN_TRY(restore([&](const std::string& path, bool is_folder) {
    const bool leads_to_kept = is_folder && std::ranges::any_of(setup.keep, [&](const std::string& pattern) {
                                 return (repository().prefix() + pattern).starts_with(path + '/');
                               });
    std::error_code error;
    if (included.contains(path) || is_other(symlink_status(tree() / path, error)) ||
        (!setup.keep.empty() && !is_kept(setup, path) && !leads_to_kept))
      return Sweep::remove;
    made.push_back({path, is_folder});
    return is_folder ? Sweep::look_inside : Sweep::keep;
  }));
  if (!succeeded) {
    exclude(made);
    products_ = {};
    return {};
  }

  TGRUN_TRY(edits.compare_with(tree()));
  const Checkout& whole = checkouts_.front();
  if (is_for_all && is_for_one_slot(setup, whole.listing(), made)) {
    // By having none, the shared products send each slot to its own.
    TGRUN_TRY(products_.take(tree(), {}, whole.commit(), other_setups_kept));
    products_ = {};
    TGRUN_TRY(remove_tree(file("setups")));
    products_ = TGRUN_TRY(SetupProducts::claim(file("setups"), key, furnishing.stop));
    is_for_all = false;
  }
  TGRUN_TRY(products_.take(tree(), std::move(made), whole.commit(), is_for_all ? other_setups_kept : 0,
                           file("new-edits")));
  return make_private_folder(tree() / repository().prefix());
}

Result<> Slot::add_setups_edits(const Furnishing& furnishing) {
  const SetupEdits all = SetupEdits::load(products_.edits());
  PathSet paths;
  for (const SetupEdits::Edit& edit : all.all()) paths.insert(edit.path);
  paths = TGRUN_TRY(furnishing.edits_to_keep(std::move(paths)));
  const auto copy = [&](const Path& from, const Path& to) { return products_.copy_edited(from, to, tree()); };
  return TGRUN_TRY(all.select(paths, file("edits"), copy)).put_into(tree());
}

Result<> Slot::add_setups_products(const Furnishing& furnishing, SetupRecord& record) {
  using Kind = TreeListing::Kind;
  std::vector<std::string> large;
  for (const SetupProducts::Product& product : products_.all()) {
    if (product.is_large && (large.empty() || !product.path.starts_with(large.back())))
      large.push_back(product.path + '/');
  }
  const auto is_tracked = [&](const std::string& folder) { return tracks(trim(folder, "/")); };
  const bool mounts =
      !large.empty() && std::ranges::none_of(large, is_tracked) && furnishing.may_mount(large);
  if (mounts) mount_command_ = TGRUN_TRY(overlay_command(products_.large_files(), tree(), file("mounts")));

  exclude(products_.all());
  const Path root = tree();
  for (const SetupProducts::Product& product : products_.all()) {
    if (mounts && product.can_be_mounted) continue;
    const std::string above = folder_above(product.path);
    if (!record.knows(above)) {
      // This commit may track more, or less, than the one that the setup ran on.
      const bool has_place =
          above.empty() || kind_of(above) == Kind::folder || kind_of(above) == Kind::submodule;
      if (!has_place || tracks(product.path)) continue;
    }
    if (record.knows(product.path)) continue;
    TGRUN_TRY(products_.copy(product, root));
    record.add(root, product.path);
  }
  await_next_tick(lease_.folder);
  return record.save(file("setup"));
}

/// A tool goes on writing into a folder of its own. In any other, a new file is the executor's work.
void Slot::exclude(const std::vector<SetupProducts::Product>& products) {
  PathSet environments;
  for (const SetupProducts::Product& product : products) {
    if (product.path.ends_with("/pyvenv.cfg")) environments.insert(folder_above(product.path));
  }
  std::string whole_folder;
  for (const SetupProducts::Product& product : products) {
    const std::string& path = product.path;
    if ((!whole_folder.empty() && path.starts_with(whole_folder)) || tracks(path)) continue;
    if (product.is_folder && !is_a_tools_folder(path) && !environments.contains(path)) continue;
    if (product.is_folder) whole_folder = path + '/';
    never_committed_.push_back(path);
  }
}

bool Slot::has_only_served() const {
  constexpr std::string_view mark = ServiceFileList::before_command;
  return read_file(service_files(), mark.size() + 1).value_or("") == mark;
}

Result<std::string> Slot::keep_service_files(const Path& folder) const {
  return keep_files_in_doubt(checkouts_.front(), read_list(service_files()).in_doubt, folder);
}

Result<> Slot::save_exclusions() const {
  TGRUN_TRY(remove_tree(file("never-committed")));
  return write_file(file("never-committed"), each_with_a_zero(never_committed_));
}

Result<> Slot::add_products(const Path& folder) {
  for (const Path& entry : list_folder(folder)) {
    TGRUN_TRY(copy_tree(folder, tree(), entry.filename(), IfThere::keep, never_committed_));
  }
  return save_exclusions();
}

Result<> Slot::take_in(const Path& source) {
  std::vector<std::string> written;
  if (!exists_below(tree(), repository().prefix() + "."))
    return bad_input("the working directory is no folder in this commit");
  TGRUN_TRY(copy_tree(source.parent_path(), tree() / repository().prefix(), source.filename(),
                      IfThere::replace, written));
  never_committed_.push_back(repository().prefix() + source.filename().native());
  return save_exclusions();
}

Result<> Slot::overlay(const Path& folder, const Setup& setup) {
  TGRUN_TRY(await_git());  // The folder may have a .git too.
  // A kept build folder would carry what is made of these files to the next gate.
  if (!setup.keep.empty()) TGRUN_TRY(remove_tree(file("setup")));
  // The working directory itself may have been made a link.
  if (!exists_below(tree(), repository().prefix() + "."))
    return bad_input("the working directory is no folder in this commit");
  for (const Path& entry : list_folder(folder)) {
    TGRUN_TRY(
        copy_tree(folder, tree() / repository().prefix(), entry.filename(), IfThere::replace, overlaid_));
  }
  return {};
}

Result<> Slot::lift_overlay() {
  if (overlaid_.empty()) return {};
  for (const std::string& name : std::exchange(overlaid_, {})) {
    const Path path = repository().prefix() + name;
    if (exists_below(tree(), path)) TGRUN_TRY(remove_tree(tree() / path));
  }
  TGRUN_TRY(restore([](const std::string& /*path*/, bool /*is_folder*/) { return Sweep::keep; }));
  TGRUN_TRY(await_git());
  return SetupEdits::load(file("edits")).put_into(tree());
}

Result<> Slot::settle() {
  TGRUN_TRY(await_git());
  for (const Checkout& checkout : checkouts_) TGRUN_TRY(checkout.settle());
  return {};
}

Result<SlotContents> Slot::read_contents(const std::vector<std::string>& secrets, std::string_view task) {
  TGRUN_TRY(await_git());
  TGRUN_TRY(SetupEdits::load(file("edits")).take_out_of(tree(), repository().engine()));
  const std::string paths = read_file(file("never-committed")).value_or("");
  const auto listed = split(paths, '\0');
  PathSet never(listed.begin(), listed.end());
  for (const std::string& path : read_list(service_files()).made) {
    if (!tracks(path)) never.insert(path);
  }
  return stage_slot(checkouts_, never, secrets, task);
}

Result<Slot::Work> Slot::read_work(const std::string& tip, const std::vector<std::string>& secrets,
                                   std::string_view task) {
  Work work{TGRUN_TRY(read_contents(secrets, task))};
  const std::string& commit = checkouts_.front().commit();
  const GitUse use = read_git_use(repository(), tree(), commit);
  if (!use.stashes.empty() || !use.side_tips.empty()) {
    const TemporaryFile objects(file("objects"));
    TGRUN_TRY(link_workers_objects(tree(), objects.path()));
    const std::string before = work.contents.tree;
    work.parked = restore_parked_changes(TGRUN_TRY(repository().with_objects(objects.path())), use, commit,
                                         before, tree());
    const auto leaks = work.contents.leaks;
    work.contents = TGRUN_TRY(read_contents(secrets, task));
    work.contents.leaks.insert(work.contents.leaks.end(), leaks.begin(), leaks.end());
    const PathSet committable = TGRUN_TRY(repository().changed_paths(before, work.contents.tree));
    std::erase_if(work.parked.restored, [&](const std::string& path) { return !committable.contains(path); });
  }
  work.messages =
      read_commit_messages(repository(), tree(), use, commit).value_or(std::vector<std::string>());
  work.own = TGRUN_TRY(find_own_changes(repository(), use, tip, commit, work.contents.tree));
  return work;
}

}  // namespace tgrun
