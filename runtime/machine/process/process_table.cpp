#include "runtime/machine/process/process_table.hpp"

#include <array>
#include <filesystem>
#include <fstream>
#include <map>

#include <fcntl.h>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun {
namespace {

struct Entry {
  pid_t pid = 0;
  pid_t session = 0;
};

using ByParent = std::multimap<pid_t, Entry>;

ByParent read_table() {
  ByParent table;
  std::error_code error;
  for (std::filesystem::directory_iterator folder("/proc", error), end; folder != end;
       folder.increment(error)) {
    const auto pid = parse_number<pid_t>(folder->path().filename().native());
    if (!pid) continue;
    std::array<char, 512> buffer{};
    const auto count = Descriptor::open(folder->path() / "stat", O_RDONLY).read_some(buffer);
    if (count <= 0) continue;
    // "pid (name) state parent group session ...", where the name may hold anything.
    const std::string_view line(buffer.data(), static_cast<std::size_t>(count));
    const auto fields = split(trim_start(line.substr(line.rfind(')') + 1)), ' ');
    constexpr std::size_t thread_count = 17;
    // A process whose first thread has ended shows as a zombie while its other threads work on.
    if (fields.size() <= thread_count || (fields[0] == "Z" && fields[thread_count] == "1")) continue;
    table.emplace(parse_number<pid_t>(fields[1]).value_or(0),
                  Entry{*pid, parse_number<pid_t>(fields[3]).value_or(0)});
  }
  return table;
}

std::vector<pid_t> with_descendants(ByParent table, std::vector<pid_t> found) {
  for (std::size_t visited = 0; visited < found.size(); ++visited) {
    while (const auto child = table.extract(found[visited])) found.push_back(child.mapped().pid);
  }
  return found;
}

/// Reads only of these processes, so that a thousand keepers can do so at once.
std::vector<pid_t> with_listed_descendants(std::vector<pid_t> found) {
  for (std::size_t visited = 0; visited < found.size(); ++visited) {
    std::error_code error;
    for (std::filesystem::directory_iterator
             thread("/proc/" + std::to_string(found[visited]) + "/task", error),
         end;
         thread != end; thread.increment(error)) {
      std::ifstream children(thread->path() / "children");
      for (pid_t child = 0; children >> child;) found.push_back(child);
    }
  }
  return found;
}

}  // namespace

std::vector<pid_t> descendants_of(pid_t ancestor) {
  const bool kernel_lists_children = std::ifstream("/proc/thread-self/children").is_open();
  auto found = kernel_lists_children ? with_listed_descendants({ancestor})
                                     : with_descendants(read_table(), {ancestor});
  found.erase(found.begin());
  return found;
}

std::string name_of_process(pid_t pid) {
  std::string name;
  std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/comm"), name);
  return name;
}

std::vector<pid_t> remains_of_session(pid_t session) {
  ByParent table = read_table();
  std::vector<pid_t> members;
  for (const auto& [parent, entry] : table) {
    if (entry.session == session) members.push_back(entry.pid);
  }
  return with_descendants(std::move(table), std::move(members));
}

}  // namespace tgrun
