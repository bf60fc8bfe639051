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

void ServiceFiles::keep_those_in_use() {
  const std::set<Inode> written = written_by_children();
  std::erase_if(made_, [&](const std::string& path) {
    if (path.ends_with(".log") || path.ends_with(".pid")) return false;
    struct stat facts{};
    return ::lstat((tree_ + '/' + path).c_str(), &facts) != 0 || !written.contains(inode_of(facts));
  });
}

void ServiceFiles::save() const {
  std::string list;
  for (const std::string& path : made_) list += path + '\0';
  std::ignore = Descriptor::open(list_file_, O_WRONLY | O_TRUNC).write_all(list);
}

void ServiceFiles::note_command_start() {
  made_ = new_files();
  keep_those_in_use();
  save();  // For the case of a kill.
}

void ServiceFiles::note_command_end() {
  keep_those_in_use();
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
