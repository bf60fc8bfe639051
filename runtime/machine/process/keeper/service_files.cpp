#include "runtime/machine/process/keeper/service_files.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <unistd.h>

#include "runtime/machine/process/process_table.hpp"

namespace tgrun::keeper {
namespace {

using Inode = std::pair<dev_t, ino_t>;

Inode inode_of(const struct stat& facts) {
  return {facts.st_dev, facts.st_ino};
}

std::vector<std::filesystem::directory_entry> entries_in(const std::string& folder) {
  std::vector<std::filesystem::directory_entry> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error))
    entries.push_back(*entry);
  return entries;
}

/// What the processes below this one have open for writing.
std::set<Inode> written_by_children() {
  std::set<Inode> inodes;
  for (const pid_t process : descendants_of(::getpid())) {
    for (const auto& link : entries_in("/proc/" + std::to_string(process) + "/fd")) {
      struct stat facts{};
      // The link's own mode says how the file was opened.
      const bool writes = ::lstat(link.path().c_str(), &facts) == 0 && (facts.st_mode & S_IWUSR) != 0;
      if (writes && ::stat(link.path().c_str(), &facts) == 0) inodes.insert(inode_of(facts));
    }
  }
  return inodes;
}

bool is_unchanged(const struct stat& before, const struct stat& now) {
  return before.st_size == now.st_size && before.st_ctim.tv_sec == now.st_ctim.tv_sec &&
         before.st_ctim.tv_nsec == now.st_ctim.tv_nsec;
}

}  // namespace

ServiceFiles::ServiceFiles(std::string tree) : tree_(std::move(tree)), last_seen_(all_files()) {}

std::set<std::string> ServiceFiles::all_files() const {
  std::set<std::string> files;
  if (tree_.empty()) return files;
  for (std::vector<std::string> folders{""}; !folders.empty();) {
    const std::string folder = std::move(folders.back());
    folders.pop_back();
    for (const auto& entry : entries_in(tree_ + '/' + folder)) {
      const std::string name = entry.path().filename();
      if (name == ".git" || name == "node_modules") continue;
      if (std::error_code error; !entry.is_symlink(error) && entry.is_directory(error)) {
        folders.push_back(folder + name + '/');
      } else {
        files.insert(folder + name);
      }
    }
  }
  return files;
}

struct stat ServiceFiles::facts_of(const std::string& path) const {
  struct stat facts{};
  ::lstat((tree_ + '/' + path).c_str(), &facts);
  return facts;
}

void ServiceFiles::note_command_start() {
  const std::set<Inode> written = written_by_children();
  for (const std::string& path : all_files()) {
    if (last_seen_.contains(path)) continue;
    const struct stat facts = facts_of(path);
    made_at_start_[path] = {facts, written.contains(inode_of(facts))};
  }
}

void ServiceFiles::note_command_end() {
  last_seen_ = all_files();
  std::erase_if(made_at_start_, [&](const auto& file) {
    const auto& [path, made] = file;
    const struct stat now = facts_of(path);
    return inode_of(now) != inode_of(made.facts) || (!made.is_held_open && !is_unchanged(made.facts, now));
  });
}

std::vector<std::string> ServiceFiles::list() const {
  std::vector<std::string> paths;
  std::ranges::copy_if(all_files(), std::back_inserter(paths), [&](const std::string& path) {
    return made_at_start_.contains(path) || !last_seen_.contains(path);
  });
  return paths;
}

}  // namespace tgrun::keeper
