#include "cli/dashboard/caller.hpp"

#include <algorithm>
#include <fstream>
#include <optional>
#include <set>
#include <sstream>

#include <fmt/format.h>
#include <netinet/in.h>
#include <unistd.h>

#include "runtime/base/io/file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/process/keeper_protocol.hpp"
#include "runtime/machine/process/process_table.hpp"

namespace tgrun::cli {

namespace {

struct CallersSocket {
  uid_t user = 0;
  std::string link;  ///< As a descriptor of it reads in /proc.
};

std::optional<CallersSocket> find_socket(int from_port, int to_port) {
  const auto is_at = [](std::string_view end, int port) {
    return end.ends_with(fmt::format("{:08X}:{:04X}", htonl(INADDR_LOOPBACK), port));
  };
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream lines(table);
    for (std::string line; std::getline(lines, line);) {
      std::string local;
      std::string remote;
      std::string unused;
      uid_t user = 0;
      std::uint64_t inode = 0;  // None, once it is closed.
      std::istringstream(line) >> unused >> local >> remote >> unused >> unused >> unused >> unused >> user >>
          unused >> inode;
      if (inode != 0 && is_at(local, from_port) && is_at(remote, to_port))
        return CallersSocket{user, fmt::format("socket:[{}]", inode)};
    }
  }
  return std::nullopt;
}

std::vector<pid_t> all_processes() {
  std::vector<pid_t> all;
  for (const Path& entry : list_folder("/proc")) {
    if (const auto pid = parse_number<pid_t>(entry.filename().native())) all.push_back(*pid);
  }
  return all;
}

/// If this dashboard is itself below a keeper, then so is its user.
std::set<pid_t> processes_of_steps(const std::vector<pid_t>& all) {
  std::set<pid_t> found;
  for (const pid_t pid : all) {
    if (trim(read_file(fmt::format("/proc/{}/comm", pid)).value_or("")) != keeper::process_name) continue;
    const auto below = descendants_of(pid);
    if (std::ranges::count(below, ::getpid()) == 0) found.insert(below.begin(), below.end());
  }
  return found;
}

enum class Holds : std::uint8_t { no, yes, unknown };

Holds holds(pid_t pid, const CallersSocket& socket) {
  std::error_code error;
  for (std::filesystem::directory_iterator open(fmt::format("/proc/{}/fd", pid), error), end; open != end;
       open.increment(error)) {
    if (read_symlink(open->path(), error) == socket.link) return Holds::yes;
    if (error == std::errc::permission_denied) break;
  }
  return error == std::errc::permission_denied ? Holds::unknown : Holds::no;
}

}  // namespace

bool may_be_the_owner(int callers_port, int own_port) {
  const auto socket = find_socket(callers_port, own_port);
  if (!socket) return false;
  // Steps are this user's. Root relays for containers and virtual machines.
  if (socket->user != ::geteuid()) return socket->user == 0 || ::geteuid() == 0;

  const std::vector<pid_t> all = all_processes();
  const std::set<pid_t> steps = processes_of_steps(all);
  std::set<Holds> of_steps;
  std::set<Holds> of_others;
  for (const pid_t pid : steps) of_steps.insert(holds(pid, *socket));
  for (const pid_t pid : all) {
    if (!steps.contains(pid)) of_others.insert(holds(pid, *socket));
  }
  if (of_steps.contains(Holds::yes)) return false;
  // The sshd behind `ssh -L` hides its descriptors, but so could a step.
  return of_others.contains(Holds::yes) ||
         (of_others.contains(Holds::unknown) && !of_steps.contains(Holds::unknown));
}

}  // namespace tgrun::cli
