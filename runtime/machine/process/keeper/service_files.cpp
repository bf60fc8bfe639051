#include "runtime/machine/process/keeper/service_files.hpp"

#include <filesystem>
#include <fstream>
#include <tuple>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/process/process_table.hpp"
#include "runtime/machine/process/service_file_list.hpp"
#include "runtime/machine/store/database_files.hpp"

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

bool ends_in(const std::string& path, std::string_view extensions) {
  return is_one_of(std::filesystem::path(path).extension().native(), extensions);
}

bool is_about_a_process(const std::string& path) {
  return ends_in(path, ".log .pid");
}

/// Whether whoever made the folder has shut other users out on purpose, as database servers do.
bool is_private(const std::string& folder) {
  const mode_t mask = ::umask(0);
  ::umask(mask);
  struct stat facts{};
  return ::lstat(folder.c_str(), &facts) == 0 && (~facts.st_mode & ~mask & (S_IRGRP | S_IROTH)) != 0;
}

}  // namespace

ServiceFiles::ServiceFiles(const ServiceOrders& orders)
    : tree_(orders.tree),
      list_file_(orders.list_file),
      names_in_prompt_(orders.names_in_prompt.begin(), orders.names_in_prompt.end()),
      last_seen_(all_files()) {}

ServiceFiles::Paths ServiceFiles::all_files() const {
  Paths files;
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

ServiceFiles::Paths ServiceFiles::new_files() const {
  Paths files = all_files();
  std::erase_if(files, [&](const std::string& path) { return last_seen_.contains(path); });
  return files;
}

ServiceFiles::Stamp ServiceFiles::stamp_of(const std::string& path) const {
  struct stat facts{};
  ::lstat((tree_ + '/' + path).c_str(), &facts);
  return {facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec, facts.st_size};
}

ServiceFiles::Paths ServiceFiles::those_in_use(Paths files) const {
  const std::set<Inode> written = written_by_children();
  std::erase_if(files, [&](const std::string& path) {
    if (made_at_start_.contains(path) && ends_in(path, ".log .pid .db .sqlite .sqlite3")) return false;
    struct stat facts{};
    return ::lstat((tree_ + '/' + path).c_str(), &facts) != 0 || !written.contains(inode_of(facts));
  });
  return files;
}

/// The outermost that had no file when last seen, with its slash. Empty if there is none.
std::string ServiceFiles::new_folder_around(const std::string& path) const {
  for (auto slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    std::string folder = path.substr(0, slash + 1);
    const auto next = last_seen_.lower_bound(folder);
    if (next == last_seen_.end() || !next->starts_with(folder)) return folder;
  }
  return {};
}

/// A database's folders are of no use in part. The rest of the new folder may be shared with the work, as in
/// db/ or site/.
void ServiceFiles::add_data_folders() {
  for (const std::string& path : in_use_) data_folders_.insert(new_folder_around(path));
  data_folders_.erase("");
  for (const auto& [path, stamp] : made_at_start_) {
    const std::string folder = new_folder_around(path);
    if (!data_folders_.contains(folder)) continue;
    const auto slash = path.find('/', folder.size());
    if (slash != std::string::npos && is_private(tree_ + '/' + path.substr(0, slash))) {
      settled_.insert(path.substr(0, slash));
    } else {
      beside_.insert(path);
    }
  }
}

/// It writes these at any time, and closes them at once.
void ServiceFiles::add_files_of_redis() {
  for (const pid_t process : descendants_of(::getpid())) {
    const std::string about = "/proc/" + std::to_string(process);
    std::string program;
    std::ifstream(about + "/comm") >> program;
    if (!is_one_of(program, "redis-server valkey-server")) continue;
    std::error_code error;
    const auto folder = std::filesystem::relative(about + "/cwd", tree_, error);
    if (error || folder.native().starts_with("..")) continue;
    for (const char* name : {"dump.rdb", "appendonlydir"})
      settled_.insert((folder / name).lexically_normal());
  }
}

/// A prompt names a log for the executor to read it.
bool ServiceFiles::may_be_asked_for(const std::string& path) const {
  return names_in_prompt_.contains(std::filesystem::path(database_of(path)).filename()) &&
         !is_about_a_process(path);
}

void ServiceFiles::save() const {
  Paths all = settled_;
  for (const Paths* more : {&in_use_, &beside_}) all.insert(more->begin(), more->end());
  ServiceFileList list;
  for (const std::string& path : all) {
    if (may_be_asked_for(path)) continue;
    list.made.push_back(path);
    // SQLite makes its -shm anew, and writes it even to read.
    if (written_.contains(path) && !is_about_a_process(path) && !path.ends_with(write_ahead_index_suffix))
      list.in_doubt.push_back(path);
  }
  std::ignore = Descriptor::open(list_file_, O_WRONLY | O_TRUNC).write_all(list.text());
}

void ServiceFiles::note_command_start() {
  if (tree_.empty()) return;
  has_command_started_ = true;
  const Paths made = new_files();
  for (const std::string& path : made) made_at_start_[path] = stamp_of(path);
  in_use_ = those_in_use(made);
  add_data_folders();
  add_files_of_redis();
  save();  // For the case of a kill.
}

void ServiceFiles::note_command_end(bool was_told_to_stop) {
  const Paths made = new_files();
  if (!was_told_to_stop) {
    Paths likely = made;
    std::erase_if(likely, [&](const std::string& path) {
      return !in_use_.contains(path) && !ends_in(path, ".log") &&
             !data_folders_.contains(new_folder_around(path));
    });
    in_use_ = those_in_use(std::move(likely));
  }
  for (const std::string& path : made) {
    const auto old = made_at_start_.find(path);
    if (old == made_at_start_.end() || old->second != stamp_of(path))
      written_.insert({path, database_of(path)});
  }
  for (auto& [path, stamp] : made_at_start_) {
    if (const Stamp now = stamp_of(path); std::exchange(stamp, now) != now) beside_.erase(path);
  }
  last_seen_ = all_files();
}

void ServiceFiles::note_services_end() {
  if (!has_command_started_) return;
  settled_.merge(new_files());
  for (const auto& [path, stamp] : made_at_start_) {
    if (stamp_of(path) != stamp) settled_.insert(path);
  }
  std::erase_if(settled_, [&](const std::string& path) { return stamp_of(path) == Stamp(); });
  save();
}

}  // namespace tgrun::keeper
