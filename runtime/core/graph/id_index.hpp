#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "messages/ids.hpp"

namespace tgrun {

/// Finds a task by its id, and keeps no copy of the ids. An `unordered_map` takes four times the room, and a
/// replay of a large run would spend a sixth of its time in it.
class IdIndex {
 public:
  /// `id_of` gives the id of a task that was added.
  [[nodiscard]] std::optional<TaskIndex> find(std::string_view id, const auto& id_of) const {
    if (slots_.empty()) return std::nullopt;
    const std::uint32_t hash = hash_of(id);
    for (std::size_t at = wrapped(hash); slots_[at].hash != vacant; at = wrapped(at + 1)) {
      if (slots_[at].hash == hash && id_of(slots_[at].task) == id) return slots_[at].task;
    }
    return std::nullopt;
  }

  /// The id must be new.
  void add(std::string_view id, TaskIndex task) {
    reserve(++size_);
    place({hash_of(id), task});
  }

  void reserve(std::size_t count) {
    if (2 * count <= slots_.size()) return;
    for (const Slot slot : std::exchange(slots_, std::vector<Slot>(std::bit_ceil(2 * count)))) {
      if (slot.hash != vacant) place(slot);
    }
  }

 private:
  static constexpr std::uint32_t vacant = 0;

  struct Slot {
    std::uint32_t hash = vacant;
    TaskIndex task{};
  };

  static std::uint32_t hash_of(std::string_view id) {
    return std::max(static_cast<std::uint32_t>(std::hash<std::string_view>()(id)), vacant + 1);
  }

  [[nodiscard]] std::size_t wrapped(std::size_t position) const { return position & (slots_.size() - 1); }

  void place(Slot slot) {
    std::size_t at = wrapped(slot.hash);
    while (slots_[at].hash != vacant) at = wrapped(at + 1);
    slots_[at] = slot;
  }

  std::vector<Slot> slots_;  ///< A power of two of them, and at most half are taken.
  std::size_t size_ = 0;
};

}  // namespace tgrun
