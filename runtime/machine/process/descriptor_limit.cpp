#include "runtime/machine/process/descriptor_limit.hpp"

#include <optional>

#include <sys/resource.h>

namespace tgrun {
namespace {

std::optional<rlimit>& limit_before() {
  static std::optional<rlimit> limit;
  return limit;
}

}  // namespace

void raise_descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur == limit.rlim_max) return;
  limit_before() = limit;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

void restore_descriptor_limit(pid_t child) {
  if (const auto& limit = limit_before()) ::prlimit(child, RLIMIT_NOFILE, &*limit, nullptr);
}

}  // namespace tgrun
