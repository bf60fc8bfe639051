#include "runtime/machine/process/launcher.hpp"

#include <future>

namespace tgrun {

ProcessResult Launcher::run(const ProcessSpec& spec, const StopTokens& stop) {
  const auto promise = std::make_shared<std::promise<ProcessResult>>();
  auto result = promise->get_future();
  launch(spec, stop, [promise](ProcessResult ended) { promise->set_value(std::move(ended)); });
  return result.get();
}

}  // namespace tgrun
