#include "runtime/machine/process/keeper/node_job.hpp"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <mutex>
#include <thread>

#include <fcntl.h>
#include <unistd.h>

#include "runtime/machine/process/keeper/supervisor.hpp"
#include "runtime/machine/process/keeper_protocol.hpp"

namespace tgrun::keeper {
namespace {

using namespace std::chrono_literals;

bool is_of_the_job(std::string_view entry) {
  if (entry.starts_with("SLURM_JWT=")) return false;  // It is the user's login.
  return std::ranges::any_of(
      std::array{"SLURM", "CUDA_VISIBLE_DEVICES=", "ROCR_VISIBLE_DEVICES=", "GPU_DEVICE_ORDINAL="},
      [&](const char* start) { return entry.starts_with(start); });
}

void add_job_variables(std::vector<std::string>& environment) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!is_of_the_job(text)) continue;
    std::erase_if(environment, [&](const std::string& old) {
      return old.starts_with(text.substr(0, text.find('=') + 1));
    });
    environment.emplace_back(text);
  }
  // The keeper holds all of the job, so a step's own srun would otherwise wait for ever.
  environment.emplace_back("SLURM_OVERLAP=1");
}

std::string job_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "unknown" : value;
}

/// Slurm signals all processes of a job that it ends, in no order. So the step may die, or even exit cleanly,
/// just before the keeper hears of it, and that is not the step's own end.
bool is_being_ended(const Supervisor& supervisor, const Exit& exit) {
  sigset_t term;
  sigemptyset(&term);
  sigaddset(&term, SIGTERM);
  // Longer for a step that has had the signal, as a busy node may be slow to send the next.
  const timespec patience =
      exit.code == 128 + SIGTERM ? timespec{.tv_sec = 2} : timespec{.tv_nsec = 100'000'000};
  return supervisor.was_signalled() || ::sigtimedwait(&term, nullptr, &patience) == SIGTERM;
}

ProcessResult run_while_file_exists(const ProcessSpec& spec, const std::string& file,
                                    const Descriptor& signals) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0)
    return {.end = ProcessResult::End::mishap, .cause = errno_message("start", "the job")};
  const Descriptor engine(ends[0]);
  // To the supervisor, the end of this pipe is the end of the engine.
  const std::jthread lease([&file, fd = ends[1]](const std::stop_token& stop) {
    const Descriptor held(fd);
    std::mutex mutex;
    std::unique_lock lock(mutex);
    while (!stop.stop_requested() &&
           (::access(file.c_str(), F_OK) == 0 || (errno != ENOENT && errno != ESTALE)))
      std::condition_variable_any().wait_for(lock, stop, 1s, [] { return false; });
  });
  Supervisor supervisor(spec, engine, signals);
  supervisor.discount_suspensions();
  ProcessResult result = supervisor.run();
  if (result.end == ProcessResult::End::ran && !result.exit.timed_out &&
      is_being_ended(supervisor, result.exit))
    result.end = ProcessResult::End::stopped;
  return result;
}

}  // namespace

int run_node_job(const std::string& file, const Descriptor& signals) {
  std::ifstream stream(file, std::ios::binary);
  auto spec = unpack<ProcessSpec>(std::string(std::istreambuf_iterator<char>(stream), {}));
  if (spec.argv.empty()) return 1;
  add_job_variables(spec.environment);

  const Descriptor output(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  if (!output.write_all("started " + job_variable("SLURMD_NODENAME") + ' ' + job_variable("SLURM_JOB_ID") +
                        '\n'))
    return 1;
  const std::string packed = pack(run_while_file_exists(spec, file, signals));
  return output.write_all("ended " + std::to_string(packed.size()) + '\n' + packed) ? 0 : 1;
}

}  // namespace tgrun::keeper
