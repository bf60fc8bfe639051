#pragma once

#include <memory>
#include <utility>

namespace tgrun {

/// A value that is mostly the default, and then takes only the room of a pointer. It is never null, and is
/// copied and compared as a `T`. For what a run keeps of each of a million tasks.
template <class T>
class Rare {
 public:
  Rare() = default;
  Rare(T value) : value_(value == usual() ? nullptr : std::make_unique<T>(std::move(value))) {}
  Rare(const Rare& other) : value_(other.value_ ? std::make_unique<T>(*other.value_) : nullptr) {}
  Rare(Rare&&) noexcept = default;
  ~Rare() = default;

  Rare& operator=(Rare other) noexcept {
    value_ = std::move(other.value_);
    return *this;
  }

  [[nodiscard]] const T& operator*() const { return value_ ? *value_ : usual(); }
  [[nodiscard]] const T* operator->() const { return &**this; }

  /// From here on it takes its whole room, until it is assigned to.
  [[nodiscard]] T& edit() {
    if (!value_) value_ = std::make_unique<T>();
    return *value_;
  }

  bool operator==(const Rare& other) const { return **this == *other; }

 private:
  static const T& usual() {
    static const T value{};
    return value;
  }

  std::unique_ptr<T> value_;
};

}  // namespace tgrun
