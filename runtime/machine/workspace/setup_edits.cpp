#include "runtime/machine/workspace/setup_edits.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string_view>
#include <system_error>

#include "runtime/base/io/copy_tree.hpp"
#include "runtime/base/io/file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/workspace/clone_file.hpp"
#include "runtime/machine/workspace/database_logs.hpp"
#include "runtime/machine/yardstick/file_kinds.hpp"

namespace tgrun {
namespace {

bool is_a_lock_file(std::string_view path) {
  const std::string_view name = file_name_of(path);
  return name.ends_with(".lock") || name.contains("-lock.") || is_one_of(name, "go.sum npm-shrinkwrap.json");
}

std::filesystem::file_status status_of(const Path& file) {
  std::error_code error;
  return symlink_status(file, error);
}

bool may_be_run(const Path& file) {
  return (status_of(file).permissions() & std::filesystem::perms::owner_exec) != std::filesystem::perms::none;
}

/// As git would see them. Two that are missing are alike.
bool are_alike(const Path& left, const Path& right) {
  std::error_code error;
  const auto status = status_of(left);
  if (status.type() != status_of(right).type()) return false;
  if (is_symlink(status)) return read_symlink(left, error) == read_symlink(right, error);
  if (!is_regular_file(status)) return !exists(status);
  if (may_be_run(left) != may_be_run(right) || file_size(left, error) != file_size(right, error))
    return false;
  std::ifstream one(left, std::ios::binary);
  std::ifstream other(right, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return std::equal(Bytes(one), Bytes(), Bytes(other), Bytes());
}

/// Also if `from` is missing.
Result<> make_like(const Path& from, const Path& to) {
  TGRUN_TRY(remove_tree(to));
  if (!exists(status_of(from))) return {};
  TGRUN_TRY(make_private_folder(to.parent_path()));
  return clone_file(from, to);
}

/// A step may have put a link in the place of a folder.
bool has_its_folder(const Path& tree, const std::string& path) {
  return exists_below(tree, Path(path).parent_path() / ".");
}

}  // namespace

SetupEdits SetupEdits::load(Path folder) {
  SetupEdits edits(std::move(folder));
  const std::string list = read_file(edits.folder_ / "list").value_or("");
  for (std::string_view entry : split(list, '\0')) {
    const std::string_view id = take_until(entry, ' ');
    edits.edits_.push_back({std::string(entry), std::string(id)});
  }
  return edits;
}

Result<> SetupEdits::save() const {
  std::string list;
  for (const Edit& edit : edits_) list.append(edit.id).append(" ").append(edit.path).push_back('\0');
  TGRUN_TRY(make_private_folder(folder_));
  return write_file(folder_ / "list", list);
}

Result<SetupEdits> SetupEdits::set_aside(std::span<Checkout> checkouts, Path folder) {
  TGRUN_TRY(remove_tree(folder));
  SetupEdits edits(std::move(folder));
  const Path& tree = checkouts.front().tree();
  for (Checkout& checkout : checkouts) {
    const Differences differences = TGRUN_TRY(compare_with_logs_folded(checkout));
    for (const TreeListing::Entry* entry : differences.files) {
      const Edit edit{checkout.prefix() + std::string(entry->path), std::string(entry->id)};
      if (entry->kind != TreeListing::Kind::file || is_a_lock_file(edit.path)) continue;
      if (exists_below(tree, edit.path)) {
        const Path file = tree / edit.path;
        if (!is_regular_file(status_of(file)) && !is_symlink(status_of(file))) continue;
        TGRUN_TRY(make_like(file, edits.after(edit)));
      }
      edits.edits_.push_back(edit);
    }
  }
  return edits;
}

Result<> SetupEdits::compare_with(const Path& tree) {
  for (const Edit& edit : std::exchange(edits_, {})) {
    if (are_alike(tree / edit.path, after(edit))) {
      TGRUN_TRY(remove_tree(after(edit)));
      continue;
    }
    TGRUN_TRY(make_like(tree / edit.path, before(edit)));
    edits_.push_back(edit);
  }
  return save();
}

Result<SetupEdits> SetupEdits::select(const PathSet& paths, Path folder,
                                      const std::function<Result<>(const Path&, const Path&)>& copy) const {
  SetupEdits chosen(std::move(folder));
  for (const Edit& edit : edits_) {
    if (!paths.contains(edit.path)) continue;
    chosen.edits_.push_back(edit);
    TGRUN_TRY(make_like(before(edit), chosen.before(edit)));
    if (!exists(status_of(after(edit)))) continue;
    TGRUN_TRY(make_private_folder(chosen.after(edit).parent_path()));
    TGRUN_TRY(copy(after(edit), chosen.after(edit)));
  }
  if (!chosen.edits_.empty()) TGRUN_TRY(chosen.save());
  return chosen;
}

Result<> SetupEdits::put_into(const Path& tree) const {
  for (const Edit& edit : edits_) {
    if (has_its_folder(tree, edit.path)) TGRUN_TRY(make_like(after(edit), tree / edit.path));
  }
  return {};
}

Result<> SetupEdits::take_out_of(const Path& tree, const Git& git) const {
  for (const Edit& edit : edits_) {
    const Path file = tree / edit.path;
    if (!has_its_folder(tree, edit.path)) continue;
    if (are_alike(file, after(edit))) {
      TGRUN_TRY(make_like(before(edit), file));
      continue;
    }
    const auto is_plain = [](const Path& path) { return is_regular_file(status_of(path)); };
    if (!is_plain(file) || !is_plain(before(edit)) || !is_plain(after(edit))) continue;
    const auto merged = git.run({"merge-file", "-p", "-q", file, after(edit), before(edit)});
    if (!merged) continue;
    const auto mode =
        status_of(may_be_run(file) == may_be_run(after(edit)) ? before(edit) : file).permissions();
    TGRUN_TRY(remove_tree(file));
    TGRUN_TRY(write_file(file, *merged));
    std::error_code error;
    permissions(file, mode, error);
  }
  return {};
}

}  // namespace tgrun
