#include "runtime/machine/process/keeper/services.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <ranges>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/machine/process/keeper/service_files.hpp"
#include "runtime/machine/process/process_table.hpp"
#include "runtime/machine/process/service_orders.hpp"
#include "runtime/machine/process/spawn.hpp"

namespace tgrun::keeper {
namespace {

using namespace std::chrono_literals;

constexpr Duration time_to_stop = 3s;

std::string describe_wait_status(int status) {
  return WIFSIGNALED(status) ? "was killed by signal " + std::to_string(WTERMSIG(status))
                             : "exited with status " + std::to_string(WEXITSTATUS(status));
}

std::vector<std::string> own_environment() {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

/// The children of this process, and the signals that concern them.
class Children {
 public:
  using Time = std::chrono::steady_clock::time_point;

  Children() {
    sigemptyset(&signals_);
    for (const int signal : {SIGCHLD, SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals_, signal);
    sigprocmask(SIG_BLOCK, &signals_, nullptr);
    // An orphan that nobody collects would keep its process group alive.
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  }

  [[nodiscard]] static Time in(Duration time) { return std::chrono::steady_clock::now() + time; }

  /// The step's keeper has sent the same signal to all the others.
  [[nodiscard]] bool is_told_to_stop() const { return is_told_to_stop_; }

  pid_t watch(pid_t child) {
    statuses_[child] = child == 0 ? std::optional(W_EXITCODE(127, 0)) : std::nullopt;
    return child;
  }

  [[nodiscard]] std::optional<int> status_of(pid_t child) const { return statuses_.at(child); }

  /// False if the deadline came first.
  bool wait_until(Time deadline, const auto& holds) {
    constexpr timespec interval{.tv_nsec = 10'000'000};
    for (collect(); !holds(); collect()) {
      if (in({}) >= deadline) return false;
      const int signal = ::sigtimedwait(&signals_, nullptr, deadline == Time::max() ? nullptr : &interval);
      is_told_to_stop_ |= signal > 0 && signal != SIGCHLD;
    }
    return true;
  }

 private:
  void collect() {
    int status = 0;
    for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      if (const auto watched = statuses_.find(child); watched != statuses_.end() && !watched->second)
        watched->second = status;
    }
  }

  sigset_t signals_{};
  std::map<pid_t, std::optional<int>> statuses_;
  bool is_told_to_stop_ = false;
};

class Server {
 public:
  Server(const ServiceOrders::Service& order, std::vector<std::string> environment, Children& children)
      : order_(&order),
        environment_(std::move(environment)),
        children_(&children),
        log_(Descriptor::open(order.log_file, O_WRONLY | O_APPEND)) {}

  [[nodiscard]] const std::string& name() const { return order_->name; }

  /// Gives the cause if it does not get ready.
  [[nodiscard]] std::string start(bool shares_network) {
    constexpr Duration time_to_bind = 1s;
    has_rival_ = shares_network && is_ready(Children::in(time_to_bind), false);
    const auto deadline = Children::in(order_->timeout);
    group_ = spawn(order_->run, true);
    const auto is_lost = [&] { return !death().empty() || children_->is_told_to_stop(); };
    if (has_rival_) children_->wait_until(Children::in(time_to_bind), is_lost);

    for (Duration pause = 10ms; !is_ready(deadline, false); pause = std::min(pause * 3 / 2, Duration(250))) {
      if (children_->wait_until(std::min(deadline, Children::in(pause)), is_lost)) break;
      if (Children::in({}) < deadline) continue;
      // Once more, for its words in the log.
      return is_ready(Children::in(time_to_bind), true) ? ""
                                                        : "its `ready` did not succeed within its `timeout`";
    }
    return children_->is_told_to_stop() ? "the step ended first" : describe_death();
  }

  /// The cause, if what answered during the step cannot have been this one.
  [[nodiscard]] std::string second_thoughts() const { return has_rival_ ? describe_death() : ""; }

  void stop() {
    if (group_ == 0) return;
    if (!death().empty()) note("it " + death());
    ::kill(-group_, SIGTERM);
    if (!children_->wait_until(Children::in(time_to_stop), [&] { return ::kill(-group_, 0) != 0; }))
      ::kill(-group_, SIGKILL);
  }

  void note(const std::string& text) const { std::ignore = log_.write_all("tgrun: " + text + '\n'); }

 private:
  /// A command that puts its server into the background exits cleanly, and that is no death.
  [[nodiscard]] std::string death() const {
    const int status = children_->status_of(group_).value_or(0);
    return status == 0 ? "" : describe_wait_status(status);
  }

  [[nodiscard]] std::string describe_death() const {
    if (death().empty()) return {};
    return "it " + death() +
           (has_rival_ ? ", and its `ready` succeeds without it, as when its port is taken" : "");
  }

  pid_t spawn(const std::vector<std::string>& argv, bool is_logged) {
    Spawn spawn(POSIX_SPAWN_SETPGROUP);
    spawn.open("/dev/null", O_RDWR, STDIN_FILENO);
    for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) spawn.pass(is_logged ? log_.get() : STDIN_FILENO, fd);
    return children_->watch(spawn.start(argv.front(), argv, environment_));
  }

  bool is_ready(Children::Time deadline, bool is_logged) {
    const pid_t probe = spawn(order_->ready, is_logged);
    children_->wait_until(deadline, [&] {
      return children_->status_of(probe) || children_->is_told_to_stop() || (group_ != 0 && !death().empty());
    });
    if (!children_->status_of(probe)) ::kill(-probe, SIGKILL);
    return children_->status_of(probe) == 0;
  }

  const ServiceOrders::Service* order_;
  std::vector<std::string> environment_;
  Children* children_;
  Descriptor log_;
  pid_t group_ = 0;
  bool has_rival_ = false;  ///< Its `ready` succeeded before it was started.
};

class Servers {
 public:
  Servers(ServiceOrders orders, Children& children)
      : orders_(std::move(orders)),
        children_(&children),
        failure_(Descriptor::open(orders_.failure_file, O_WRONLY | O_APPEND)) {}
  Servers(const Servers&) = delete;
  Servers& operator=(const Servers&) = delete;

  ~Servers() {
    for (Server& server : std::views::reverse(servers_)) server.stop();
    stop_daemons();
    std::error_code error;
    if (!temporary_folder_.empty()) std::filesystem::remove_all(temporary_folder_, error);
  }

  /// Whether the command may run.
  [[nodiscard]] bool start() {
    const auto variables = environment();
    for (const ServiceOrders::Service& order : orders_.services) {
      Server& server = servers_.emplace_back(order, variables, *children_);
      set_failure(server, "the step ended first");
      const std::string cause = server.start(orders_.shares_network);
      if (!cause.empty() && (!orders_.are_optional || children_->is_told_to_stop())) {
        set_failure(server, cause);
        return false;
      }
      if (!cause.empty()) server.note("the step goes on without it");
      set_failure(server, {});
    }
    started_ = descendants_of(::getpid());
    return true;
  }

  void look_back() {
    for (const Server& server : servers_) {
      if (const std::string cause = server.second_thoughts(); !cause.empty() && !orders_.are_optional)
        set_failure(server, cause);
    }
  }

 private:
  /// They have left their service's process group. One that outlasts this is ended with the rest of the step.
  void stop_daemons() {
    const auto are_gone = [&] {
      const std::vector<pid_t> alive = descendants_of(::getpid());
      std::erase_if(started_, [&](pid_t process) { return std::ranges::count(alive, process) == 0; });
      return started_.empty();
    };
    if (are_gone()) return;
    for (const pid_t process : started_) ::kill(process, SIGTERM);
    children_->wait_until(Children::in(time_to_stop), are_gone);
  }

  /// With a TMPDIR for their data, which also goes where no sandbox takes it along.
  std::vector<std::string> environment() {
    std::error_code error;
    std::string folder = std::filesystem::temp_directory_path(error) / "tgrun-XXXXXX";
    if (!error && ::mkdtemp(folder.data()) != nullptr) temporary_folder_ = folder;
    auto entries = own_environment();
    std::erase_if(entries, [&](const std::string& entry) {
      const std::string name = entry.substr(0, entry.find('='));
      return std::ranges::count(orders_.withheld_variables, name) > 0 || name == "TMPDIR";
    });
    if (!temporary_folder_.empty()) entries.push_back("TMPDIR=" + temporary_folder_);
    return entries;
  }

  void set_failure(const Server& server, const std::string& cause) const {
    if (::ftruncate(failure_.get(), 0) == 0 && !cause.empty())
      std::ignore = failure_.write_all(server.name() + ' ' + cause);
  }

  ServiceOrders orders_;
  Children* children_;
  Descriptor failure_;
  std::string temporary_folder_;
  std::vector<Server> servers_;
  std::vector<pid_t> started_;  ///< The services' processes, as they were before the command.
};

/// As `waitpid` gives it.
int status_among_services(ServiceOrders orders, const std::vector<std::string>& argv, ServiceFiles& files) {
  Children children;
  Servers servers(std::move(orders), children);
  if (!servers.start()) return W_EXITCODE(1, 0);
  files.note_command_start();
  const pid_t command = children.watch(Spawn(0).start(argv.front(), argv, own_environment()));
  if (command == 0)
    std::ignore =
        std::fputs(("tgrun-keeper: " + errno_message("start", argv.front()) + '\n').c_str(), stderr);
  children.wait_until(Children::Time::max(), [&] { return children.status_of(command).has_value(); });
  files.note_command_end(children.is_told_to_stop());
  if (!children.is_told_to_stop()) servers.look_back();
  return *children.status_of(command);
}

}  // namespace

int run_with_services(std::span<const std::string_view> arguments) {
  ::prctl(PR_SET_NAME, "tg-services");
  ::prctl(PR_SET_DUMPABLE, 0);  // Its variables hold the worker's key.
  std::ifstream file{std::string(arguments[0])};
  const std::string text(std::istreambuf_iterator<char>(file), {});
  if (text.empty()) {
    std::ignore = std::fputs(("tgrun-keeper: " + errno_message("read", arguments[0]) + '\n').c_str(), stderr);
    return 127;
  }
  file.close();  // Or the step would inherit it.

  const ServiceOrders orders = ServiceOrders::parse(text);
  ServiceFiles files(orders);
  const int status = status_among_services(orders, {arguments.begin() + 1, arguments.end()}, files);
  files.note_services_end();
  if (!WIFSIGNALED(status)) return WEXITSTATUS(status);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::ignore = std::signal(WTERMSIG(status), SIG_DFL);  // A sanitizer would take it for our own fault.
  std::ignore = std::raise(WTERMSIG(status));
  return 1;
}

}  // namespace tgrun::keeper
