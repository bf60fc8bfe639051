#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>

#include <seccomp.h>

#include "runtime/base/io/descriptor.hpp"

namespace tgrun::keeper {

/// A seccomp filter. A system call goes through unless a rule fits it. One of another architecture does not.
class CallFilter {
 public:
  using Conditions = std::initializer_list<scmp_arg_cmp>;

  CallFilter();

  /// The caller waits for the keeper's answer; see TrappedCall.
  void trap(int call, Conditions conditions = {}) { add(SCMP_ACT_NOTIFY, call, conditions); }
  /// With 0 for an error, the call seems to work.
  void refuse(int call, int error, Conditions conditions = {}) {
    add(SCMP_ACT_ERRNO(static_cast<std::uint32_t>(error)), call, conditions);
  }

  /// Binds this process and all that it starts. Gives the descriptor on which their trapped calls arrive.
  [[nodiscard]] Descriptor enforce() const;

 private:
  void add(std::uint32_t action, int call, Conditions conditions);

  std::unique_ptr<void, decltype(&::seccomp_release)> rules_;
  int error_ = 0;
};

/// By default it takes the lower half, since the kernel ignores the rest of an `int`.
[[nodiscard]] constexpr scmp_arg_cmp argument_is(unsigned index, std::int64_t value,
                                                 std::uint32_t mask = ~0U) {
  return {index, SCMP_CMP_MASKED_EQ, mask, static_cast<std::uint64_t>(value) & mask};
}

[[nodiscard]] constexpr scmp_arg_cmp argument_is_set(unsigned index) {
  return {index, SCMP_CMP_NE, 0, 0};
}

}  // namespace tgrun::keeper
