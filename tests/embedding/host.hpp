#pragma once

#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <stdexcept>
#include <thread>

#include <gmock/gmock.h>
#include <tgrun/tgrun.hpp>

namespace tgrun::testing {

template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return value_of(std::move(result));
}

template <class T>
std::string error_of(const Result<T>& result) {
  return result ? "(no error)" : result.error().message;
}

inline void await(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("gave up waiting");
    std::this_thread::sleep_for(Duration(1));
  }
}

inline void await_stop(const Job& job) {
  await([&] { return job.stop.stop_requested(); });
}

/// A program that embeds tgrun, with a working directory of its own.
class Host : public ::testing::Test {
 protected:
  ~Host() override {
    engine_.reset();
    std::filesystem::remove_all(work);
  }

  Engine& engine() {
    if (!engine_) engine_ = must(Engine::create(options));
    return *engine_;
  }
  void destroy_engine() { engine_.reset(); }

  std::shared_ptr<const Plan> plan_of(const std::string& yaml) {
    return must(engine().parse_plan("workdir: " + work.native() + "\n" + yaml));
  }
  tgrun::Run start(const std::string& yaml, Subscriber subscriber = {}) {
    return must(engine().start({.plan = plan_of(yaml), .subscriber = std::move(subscriber)}));
  }
  RunReport run(const std::string& yaml) { return must(start(yaml).wait()); }

  static TaskStatus status_of(const tgrun::Run& run, std::string_view task) {
    return must(must(run.report()).task(task)).status;
  }

  Path work = [] {
    std::string name = std::filesystem::temp_directory_path() / "tgrun-host-XXXXXX";
    return Path(::mkdtemp(name.data()));
  }();
  EngineOptions options{.store = must(Storage::in_memory())};

 private:
  std::unique_ptr<Engine> engine_;
};

}  // namespace tgrun::testing
