#include "runtime/machine/process/keeper/service_files.hpp"

#include <filesystem>
#include <tuple>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/io/descriptor.hpp"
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

}  // namespace

ServiceFiles::ServiceFiles(std::string tree, std::string list_file)
    : tree_(std::move(tree)), list_file_(std::move(list_file)), last_seen_(all_files()) {}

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

ServiceFiles::Paths ServiceFiles::those_in_use(Paths files) const {
  const std::set<Inode> written = written_by_children();
  std::erase_if(files, [&](const std::string& path) {
    if (path.ends_with(".log") || path.ends_with(".pid")) return false;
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

void ServiceFiles::save() const {
  std::string list;
  for (const std::string& path : made_) list += path + '\0';
  std::ignore = Descriptor::open(list_file_, O_WRONLY | O_TRUNC).write_all(list);
}

void ServiceFiles::note_command_start() {
  const Paths all = new_files();
  made_ = those_in_use(all);
  Paths folders;
  for (const std::string& path : made_) folders.insert(new_folder_around(path));
  folders.erase("");
  for (const std::string& path : all) {
    if (folders.contains(new_folder_around(path))) data_.insert(path);
  }
  made_.insert(data_.begin(), data_.end());
  save();  // For the case of a kill.
}

void ServiceFiles::note_command_end(bool was_told_to_stop) {
  if (!was_told_to_stop) made_ = those_in_use(std::move(made_));
  made_.merge(data_);
  // Redis also saves when a test flushes it.
  for (const std::string& path : new_files()) {
    if (std::filesystem::path(path).filename() == "dump.rdb") made_.insert(path);
  }
  last_seen_ = all_files();
}

void ServiceFiles::note_services_end() {
  made_.merge(new_files());
  save();
}

}  // namespace tgrun::keeper
