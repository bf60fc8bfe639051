#include "runtime/machine/workspace/index_splice.hpp"

#include <algorithm>
#include <cstdint>
#include <future>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/io/file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/workspace/object_id.hpp"

namespace tgrun {
namespace {

constexpr std::string_view index_signature("DIRC\0\0\0\2", 8);
constexpr std::size_t number_bytes = 4;
// An entry has ten numbers of a stat, the id, two bytes of flags, the path, and zeros up to a multiple of
// eight.
constexpr std::size_t mode_offset = 6 * number_bytes;
constexpr std::size_t id_offset = 10 * number_bytes;

std::uint32_t take_number(std::string_view& bytes) {
  std::uint32_t number = 0;
  const std::size_t size = bytes.copy(reinterpret_cast<char*>(&number), number_bytes);
  bytes.remove_prefix(size);
  return ntohl(number);
}

std::string as_index_number(std::size_t value) {
  const std::uint32_t number = htonl(static_cast<std::uint32_t>(value));
  return {reinterpret_cast<const char*>(&number), number_bytes};
}

/// Goes through the entries of an index, which are sorted by path.
class IndexReader {
 public:
  IndexReader(std::string_view bytes, std::size_t id_bytes) : rest_(bytes), id_bytes_(id_bytes) {
    is_sound_ = bytes.empty() || consume(rest_, index_signature);
    left_ = is_sound_ ? take_number(rest_) : 0;
    read_entry();
  }

  [[nodiscard]] bool is_sound() const { return is_sound_; }
  [[nodiscard]] bool is_at_end() const { return left_ == 0; }
  [[nodiscard]] std::string_view path() const { return path_; }

  [[nodiscard]] Leaf leaf() const {
    std::string_view from_mode = rest_.substr(mode_offset);
    return {fmt::format("{:06o}", take_number(from_mode)), id_in_hex(rest_.substr(id_offset, id_bytes_))};
  }

  std::string_view take() {
    const std::string_view entry = rest_.substr(0, size_);
    rest_.remove_prefix(size_);
    --left_;
    read_entry();
    return entry;
  }

  /// At the end. Empty if there is none.
  [[nodiscard]] std::string_view extension(std::string_view name) const {
    for (std::string_view rest = rest_; rest.size() > id_bytes_ + (2 * number_bytes);) {
      const bool is_it = rest.starts_with(name);
      rest.remove_prefix(name.size());
      const std::uint32_t size = take_number(rest);
      if (is_it) return rest.substr(0, size);
      rest.remove_prefix(std::min<std::size_t>(size, rest.size()));
    }
    return {};
  }

 private:
  void read_entry() {
    constexpr std::size_t alignment = 8;
    if (left_ == 0) return;
    const std::size_t start = id_offset + id_bytes_ + 2;
    const std::size_t end = rest_.find('\0', start);
    size_ = ((end / alignment) + 1) * alignment;
    if (end != std::string_view::npos && size_ <= rest_.size()) {
      path_ = rest_.substr(start, end - start);
    } else {
      is_sound_ = false;
      left_ = 0;
    }
  }

  std::string_view rest_;
  std::size_t id_bytes_;
  bool is_sound_;
  std::uint32_t left_;
  std::string_view path_;
  std::size_t size_ = 0;
};

/// The cache of each folder's tree, without those of the folders above the paths. A folder has its name, its
/// numbers of entries and of folders, its id unless the first is -1, and then those folders.
std::string without_stale_trees(std::string_view cache, const PathSet& paths, std::size_t id_bytes) {
  std::string kept;
  std::vector<std::pair<std::string, std::size_t>> above;  // With how many of its folders are still to come.
  while (!cache.empty()) {
    while (!above.empty() && above.back().second == 0) above.pop_back();
    const std::string_view name = take_until(cache, '\0');
    const std::string_view entries = take_until(cache, ' ');
    const std::string_view folders = take_until(cache, '\n');
    const std::string_view id = cache.substr(0, entries.starts_with('-') ? 0 : id_bytes);
    cache.remove_prefix(id.size());

    std::string prefix = above.empty() ? "" : fmt::format("{}{}/", above.back().first, name);
    if (!above.empty()) --above.back().second;
    const auto first = paths.lower_bound(prefix);
    const bool is_stale = first != paths.end() && first->starts_with(prefix);
    kept += fmt::format("{}{}{} {}\n{}", name, '\0', is_stale ? "-1" : entries, folders, is_stale ? "" : id);
    above.emplace_back(std::move(prefix), parse_number<std::size_t>(folders).value_or(0));
  }
  return kept;
}

/// The pieces, and their checksum.
Result<> write_index(const Path& index, const std::vector<std::string_view>& pieces, std::size_t id_bytes) {
  // In a large repository it takes as long as the writing.
  auto checksum = std::async([&] { return hash_like_git(pieces, id_bytes); });
  TGRUN_TRY(remove_tree(index));
  for (const std::string_view piece : pieces) TGRUN_TRY(append_file(index, piece));
  return append_file(index, TGRUN_TRY(checksum.get()));
}

}  // namespace

Result<Leaves> leaves_in_index(const Path& index, std::size_t id_bytes) {
  const std::string bytes = path_exists(index) ? TGRUN_TRY(read_file(index)) : "";
  IndexReader reader(bytes, id_bytes);
  Leaves leaves;
  for (; !reader.is_at_end(); reader.take()) leaves.emplace(reader.path(), reader.leaf());
  if (!reader.is_sound()) return cannot_go_on(index.native() + " is not as git has written it");
  return leaves;
}

Result<> splice_index(const Path& index, const PathSet& paths, const Path& news, std::size_t id_bytes) {
  const Descriptor file = Descriptor::open(index, O_RDONLY);
  const auto size = static_cast<std::size_t>(::lseek(file.get(), 0, SEEK_END));
  void* const memory = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file.get(), 0);
  if (memory == MAP_FAILED) return cannot_go_on(errno_message("read", index.native()));
  const auto unmap = [size](char* start) { ::munmap(start, size); };
  const std::unique_ptr<char, decltype(unmap)> mapping(static_cast<char*>(memory), unmap);
  const std::string new_bytes = path_exists(news) ? TGRUN_TRY(read_file(news)) : "";
  IndexReader old({mapping.get(), size}, id_bytes);
  IndexReader fresh(new_bytes, id_bytes);

  std::vector<std::string_view> pieces{""};  // The first is for the header.
  std::size_t count = 0;
  const auto add = [&](std::string_view entry) {
    ++count;
    if (std::string_view& last = pieces.back(); last.end() == entry.begin()) {
      last = {last.begin(), entry.end()};
    } else {
      pieces.push_back(entry);
    }
  };
  for (const std::string& path : paths) {
    while (!old.is_at_end() && old.path() < path) add(old.take());
    if (!old.is_at_end() && old.path() == path) old.take();
    if (!fresh.is_at_end() && fresh.path() == path) add(fresh.take());
  }
  while (!old.is_at_end()) add(old.take());
  if (!old.is_sound() || !fresh.is_sound() || !fresh.is_at_end())
    return cannot_go_on(index.native() + " is not as git has written it");

  const std::string header = std::string(index_signature) + as_index_number(count);
  std::string trees = without_stale_trees(old.extension("TREE"), paths, id_bytes);
  if (!trees.empty()) trees.insert(0, "TREE" + as_index_number(trees.size()));
  pieces.front() = header;
  pieces.emplace_back(trees);
  return write_index(index, pieces, id_bytes);
}

}  // namespace tgrun
