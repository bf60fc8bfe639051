#include "runtime/machine/process/keeper_pool.hpp"

#include <array>

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/machine/process/descriptor_limit.hpp"
#include "runtime/machine/process/environment.hpp"
#include "runtime/machine/process/keeper_protocol.hpp"
#include "runtime/machine/process/own_programs.hpp"
#include "runtime/machine/process/process_table.hpp"
#include "runtime/machine/process/spawn.hpp"

namespace tgrun {

class KeeperPool::Keeper {
 public:
  Keeper(pid_t pid, Descriptor socket) : pid_(pid), socket_(std::move(socket)) {}

  /// A closed socket tells the keeper to kill what it holds and exit.
  ~Keeper() {
    std::ignore = release();
    ::shutdown(socket_.get(), SHUT_RDWR);
    TEMP_FAILURE_RETRY(::waitpid(pid_, nullptr, 0));
  }

  [[nodiscard]] const Descriptor& socket() const { return socket_; }

  /// A keeper that is gone by now is noticed by the listener, which then calls `done`.
  void assign(const ProcessSpec& spec, const StopTokens& stop, Done done) {
    done_ = std::move(done);
    keeper::send(socket_, spec);
    on_terminate_.emplace(stop.terminate, SendOrder{&socket_, keeper::Order::terminate});
    on_kill_.emplace(stop.kill, SendOrder{&socket_, keeper::Order::kill});
  }

  /// After this no order of the last step can reach the next.
  [[nodiscard]] Done release() {
    on_terminate_.reset();
    on_kill_.reset();
    return std::exchange(done_, nullptr);
  }

  /// For a keeper that was killed itself. What it started is still in its session, unless it left that too.
  void kill_remains() const {
    constexpr int max_rounds = 200;
    for (int round = 0; round < max_rounds; ++round) {
      const auto remains = remains_of_session(pid_);
      if (remains.empty()) return;
      for (const pid_t pid : remains) ::kill(pid, SIGKILL);
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }

 private:
  struct SendOrder {
    const Descriptor* socket;
    keeper::Order order;
    void operator()() const { keeper::send(*socket, order); }
  };

  pid_t pid_;
  Descriptor socket_;
  Done done_;
  std::optional<std::stop_callback<SendOrder>> on_terminate_;
  std::optional<std::stop_callback<SendOrder>> on_kill_;
};

Result<std::unique_ptr<KeeperPool>> KeeperPool::create() {
  const Path program = TGRUN_TRY(keeper_program());
  Descriptor epoll(::epoll_create1(EPOLL_CLOEXEC));
  Descriptor closing(::eventfd(0, EFD_CLOEXEC));
  epoll_event interest{.events = EPOLLIN, .data = {.ptr = nullptr}};
  if (::epoll_ctl(epoll.get(), EPOLL_CTL_ADD, closing.get(), &interest) != 0) {
    return cannot_go_on(errno_message("set up", "the launcher"));
  }
  return std::unique_ptr<KeeperPool>(new KeeperPool(program, std::move(epoll), std::move(closing)));
}

KeeperPool::KeeperPool(Path program, Descriptor epoll, Descriptor closing)
    : program_(std::move(program)),
      epoll_(std::move(epoll)),
      closing_(std::move(closing)),
      listener_([this] { listen(); }) {}

KeeperPool::~KeeperPool() {
  ::eventfd_write(closing_.get(), 1);
}

void KeeperPool::launch(const ProcessSpec& spec, const StopTokens& stop, Done done) {
  if (stop.terminate.stop_requested() || stop.kill.stop_requested()) {
    done({.end = ProcessResult::End::stopped});
    return;
  }
  // Held until the step is assigned, since its result may come back before that.
  std::unique_lock lock(mutex_);
  if (const auto keeper = take_keeper()) {
    (*keeper)->assign(spec, stop, std::move(done));
  } else {
    lock.unlock();
    done({.end = ProcessResult::End::mishap, .cause = keeper.error().message});
  }
}

Result<KeeperPool::Keeper*> KeeperPool::take_keeper() {
  if (idle_.empty()) return new_keeper();
  Keeper* keeper = idle_.back();
  idle_.pop_back();
  return keeper;
}

Result<KeeperPool::Keeper*> KeeperPool::new_keeper() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return cannot_go_on(errno_message("start", program_.native()));
  }
  Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);

  // A session of its own keeps the terminal's Ctrl-C, and a kill of our process group, away from it.
  Spawn spawn(POSIX_SPAWN_SETSID);
  spawn.pass(theirs.get(), keeper::socket_fd);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) spawn.open("/dev/null", O_RDWR, fd);
  spawn.close_from(keeper::socket_fd + 1);
  const pid_t pid = spawn.start(program_, {keeper::process_name}, Environment().entries());
  if (pid == 0) return cannot_go_on(errno_message("start", program_.native()));

  restore_descriptor_limit(pid);
  auto keeper = std::make_unique<Keeper>(pid, std::move(ours));
  Keeper* handle = keeper.get();
  epoll_event interest{.events = EPOLLIN, .data = {.ptr = handle}};
  if (::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, handle->socket().get(), &interest) != 0) {
    return cannot_go_on(errno_message("watch", program_.native()));
  }
  keepers_.emplace(handle, std::move(keeper));
  return handle;
}

void KeeperPool::listen() {
  for (;;) {
    epoll_event event{};
    if (::epoll_wait(epoll_.get(), &event, 1, -1) != 1) continue;
    if (event.data.ptr == nullptr) return;
    receive_from(*static_cast<Keeper*>(event.data.ptr));
  }
}

void KeeperPool::receive_from(Keeper& keeper) {
  const auto frame = keeper::receive_frame(keeper.socket());
  std::unique_lock lock(mutex_);
  const Done done = keeper.release();
  if (frame) {
    idle_.push_back(&keeper);
    lock.unlock();
  } else {
    std::erase(idle_, &keeper);
    const auto dead = keepers_.extract(&keeper);
    lock.unlock();
    // Before the close: a child that another thread is spawning may hold the socket open for a moment.
    ::epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, keeper.socket().get(), nullptr);
    keeper.kill_remains();
  }
  if (!done) return;
  done(frame ? keeper::unpack<ProcessResult>(*frame)
             : ProcessResult{.end = ProcessResult::End::mishap, .cause = "its keeper process was killed"});
}

}  // namespace tgrun
