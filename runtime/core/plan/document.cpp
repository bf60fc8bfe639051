#include "runtime/core/plan/document.hpp"

#include <algorithm>
#include <unordered_map>

#include <fmt/format.h>

#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/plan/limits.hpp"

namespace tgrun {
namespace {

template <class T>
const T* keep(std::pmr::memory_resource& arena, std::span<const T> items) {
  auto* copy = static_cast<T*>(arena.allocate(std::max<std::size_t>(items.size_bytes(), 1), alignof(T)));
  std::uninitialized_copy(items.begin(), items.end(), copy);
  return copy;
}

}  // namespace

bool Document::refuse(SourceLocation location, std::string message) {
  diagnostics_->error(location, std::move(message));
  return false;
}

bool Document::add_text(std::string_view text, SourceLocation location, bool is_bare) {
  // Both parsers check their input, but RapidJSON takes a lone \udc00. Any surrogate starts with this byte.
  if (text.contains('\xED') && !is_utf8(text))
    return refuse(location, "this text holds an escape that is not a whole character");
  Node node(Node::Kind::text, location);
  node.is_bare_ = is_bare;
  node.size_ = static_cast<std::uint32_t>(text.size());
  node.data_ = keep<char>(arena_, text);
  return add(node);
}

bool Document::add(const Node& node) {
  if (++values_ > limits::values) return refuse(node.location(), "more than the limit of 32,000,000 values");
  pending_.push_back(node);
  if (open_.empty()) return true;
  const Open& parent = open_.back();
  const std::size_t nodes_per_item = parent.node.is(Node::Kind::map) ? 2 : 1;
  if (pending_.size() - parent.first_child <= limits::tasks * nodes_per_item) return true;
  return refuse(parent.node.location(), "more than the limit of 1,000,000 tasks or other items in one place");
}

bool Document::open(Node::Kind kind, SourceLocation location) {
  if (open_.size() == limits::levels) return refuse(location, "nested deeper than the limit of 64 levels");
  open_.push_back({Node(kind, location), pending_.size()});
  return true;
}

bool Document::close() {
  auto [node, first] = open_.back();
  open_.pop_back();
  if (node.is(Node::Kind::map)) merge_keys(first);
  node.size_ = static_cast<std::uint32_t>(pending_.size() - first);
  node.data_ = keep<Node>(arena_, std::span(pending_).subspan(first));
  pending_.resize(first);
  return add(node);
}

/// Leaves each key of the map that starts at `first` once, its own before those it inherits.
void Document::merge_keys(std::size_t first) {
  std::vector<Node> entries;
  std::vector<Node> inherited;
  for (std::size_t i = first; i < pending_.size(); i += 2) {
    const Node& key = pending_[i];
    if (!key.is(Node::Kind::text)) {
      diagnostics_->error(key.location(), "a key must be text. A value that starts with { needs quotes.");
    } else if (key.text() == "<<") {
      inherit(pending_[i + 1], inherited);
    } else {
      entries.insert(entries.end(), {key, pending_[i + 1]});
    }
  }
  entries.insert(entries.end(), inherited.begin(), inherited.end());

  pending_.resize(first);
  std::unordered_map<std::string_view, SourceLocation> seen;
  for (std::size_t i = 0; i < entries.size(); i += 2) {
    const Node& key = entries[i];
    if (const auto [earlier, is_new] = seen.try_emplace(key.text(), key.location()); is_new) {
      pending_.insert(pending_.end(), {key, entries[i + 1]});
    } else if (!key.inherited()) {
      diagnostics_->error(key.location(), fmt::format("duplicate key {}; the first is on line {}",
                                                      in_quotes(key.text()), earlier->second.line));
    }
  }
}

void Document::inherit(const Node& source, std::vector<Node>& entries) {
  for (const Node& map : source.is(Node::Kind::list) ? source.children() : std::span(&source, 1)) {
    if (!map.is(Node::Kind::map)) {
      diagnostics_->error(source.location(), "<< merges a map or a list of maps");
      continue;
    }
    map.for_each_entry([&](Node key, const Node& value) {
      key.inherited_ = true;
      entries.insert(entries.end(), {key, value});
    });
  }
}

}  // namespace tgrun
