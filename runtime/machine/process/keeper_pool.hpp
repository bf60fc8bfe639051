#pragma once

#include <memory>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <vector>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/io/file.hpp"
#include "runtime/machine/process/launcher.hpp"

namespace tgrun {

/// Launches processes on this machine, each through a keeper (see keeper_protocol.hpp).
/// One thread waits for all keepers, and calls `done`.
class KeeperPool final : public Launcher {
 public:
  [[nodiscard]] static Result<std::unique_ptr<KeeperPool>> create();

  /// Kills what still runs, without a call of its `done`.
  ~KeeperPool() override;

  void launch(const ProcessSpec& spec, const StopTokens& stop, Done done) override;

 private:
  class Keeper;

  KeeperPool(Path program, Descriptor epoll, Descriptor closing);

  [[nodiscard]] Result<Keeper*> take_keeper();
  [[nodiscard]] Result<Keeper*> new_keeper();
  void listen();
  void receive_from(Keeper& keeper);

  Path program_;
  Descriptor epoll_;
  Descriptor closing_;
  std::mutex mutex_;
  std::unordered_map<Keeper*, std::unique_ptr<Keeper>> keepers_;
  std::vector<Keeper*> idle_;
  std::jthread listener_;
};

}  // namespace tgrun
