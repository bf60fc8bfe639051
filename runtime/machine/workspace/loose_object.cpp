#include "runtime/machine/workspace/loose_object.hpp"

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <new>

#include <fcntl.h>
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <libdeflate.h>
#include <unistd.h>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/local_time.hpp"
#include "runtime/machine/workspace/object_id.hpp"

namespace tgrun {
namespace {

/// In zlib's format, which git wants, and at the level that only copies: a tree is mostly hashes.
std::string deflated(std::string_view bytes) {
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
      libdeflate_alloc_compressor(0), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  std::string packed(libdeflate_zlib_compress_bound(compressor.get(), bytes.size()), '\0');
  packed.resize(
      libdeflate_zlib_compress(compressor.get(), bytes.data(), bytes.size(), packed.data(), packed.size()));
  return packed;
}

enum class Syncing : std::uint8_t { no, yes };

Result<std::string> write_object(const Git& git, std::string_view type, std::string_view body,
                                 std::size_t id_bytes, Syncing syncing) {
  const std::string object = fmt::format("{} {}{}{}", type, body.size(), '\0', body);
  std::string id = id_in_hex(TGRUN_TRY(hash_like_git({object}, id_bytes)));
  const Path folder = git.object_folder() / id.substr(0, 2);
  TGRUN_TRY(make_private_folder(folder));
  const TemporaryFile draft(git.object_folder() / git.scratch_file().filename());
  const Descriptor file = Descriptor::open(draft.path(), O_WRONLY | O_CREAT | O_TRUNC);
  if (!file || !file.write_all(deflated(object)) || (syncing == Syncing::yes && ::fsync(file.get()) != 0) ||
      ::rename(draft.path().c_str(), (folder / id.substr(2)).c_str()) != 0)
    return cannot_go_on(errno_message("write to", folder.native()));
  return id;
}

/// A commit holds UTF-8 without zeros.
std::string as_commit_text(std::string_view text) {
  std::string repaired = repair_utf8(text);
  std::erase(repaired, '\0');
  return repaired;
}

/// git would take these characters for the end of a name or an address.
std::string as_field(std::string_view text) {
  std::string field = as_commit_text(text);
  std::erase_if(field, [](char one) { return one == '<' || one == '>' || one == '\n'; });
  return std::string(trim(field));
}

/// As in `A Name <name@example.org> 1700000000 +0100`.
std::string signed_now(const NewCommit& commit) {
  const auto now = std::chrono::system_clock::now();
  return fmt::format("{} <{}> {} {:%z}", as_field(commit.name), as_field(commit.email),
                     std::chrono::system_clock::to_time_t(now), local_time(now));
}

}  // namespace

Result<std::string> write_tree_object(const Git& git, std::string_view entries, std::size_t id_bytes) {
  return write_object(git, "tree", entries, id_bytes, Syncing::no);
}

Result<std::string> write_commit_object(const Git& git, const NewCommit& commit, std::size_t id_bytes) {
  std::string body = fmt::format("tree {}\n", commit.tree);
  for (const std::string& parent : commit.parents) body += fmt::format("parent {}\n", parent);
  body +=
      fmt::format("author {0}\ncommitter {0}\n\n{1}\n", signed_now(commit), as_commit_text(commit.message));
  return write_object(git, "commit", body, id_bytes, Syncing::yes);
}

}  // namespace tgrun
