#include "runtime/machine/store/run_folder.hpp"

#include <fmt/format.h>

namespace tgrun {

Path RunFolder::feedback(std::string_view task, std::uint32_t attempt) const {
  return logs() / fmt::format("{}.attempt-{}.feedback", task, attempt);
}

StepFiles RunFolder::step_files(std::string_view task, DispatchId dispatch, Role role) const {
  const std::string stem =
      fmt::format("{}/logs/{}.{}.{}", root_.native(), task, std::to_underlying(dispatch), name_of(role));
  return {.prompt = stem + ".prompt",
          .output = stem + ".out",
          .errors = stem + ".err",
          .setup = stem + ".setup",
          .diff = stem + ".diff",
          .activity = stem + ".activity",
          .services = stem + ".services"};
}

}  // namespace tgrun
