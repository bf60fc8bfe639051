#include "runtime/machine/workspace/publication.hpp"

#include <array>
#include <cstdint>
#include <mutex>

#include <arpa/inet.h>
#include <fcntl.h>
#include <unistd.h>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/workspace/object_id.hpp"

namespace tgrun {
namespace {

constexpr std::string_view pack_prefix = "tgrun";

Path sibling_of(Path pack, const char* extension) {
  return pack.replace_extension(extension);
}

/// No reader sees a part of it.
Result<> install(const Path& file, const Path& target) {
  if (::link(file.c_str(), target.c_str()) == 0 || errno == EEXIST) return {};
  const TemporaryFile copy(target.parent_path() / ("tmp_" + file.parent_path().filename().native()));
  std::error_code error;
  copy_file(file, copy.path(), std::filesystem::copy_options::overwrite_existing, error);
  if (error || ::fsync(Descriptor::open(copy.path(), O_RDONLY).get()) != 0 ||
      ::rename(copy.path().c_str(), target.c_str()) != 0)
    return cannot_go_on(errno_message("write", target.native()));
  return {};
}

/// Writes a pack into `packs`, calls `before` with its path ahead of that, and gives the path.
Result<Path> add_pack(const Git& git, Git::Args options, const std::string& input, const Path& own_objects,
                      const Path& packs, const std::function<Result<>(const Path&)>& before) {
  const TemporaryFile folder(own_objects / git.scratch_file().filename());
  TGRUN_TRY(make_private_folder(folder.path()));
  options.insert(options.begin(), {"pack-objects", "-q", "--window=0", folder.path() / pack_prefix});
  const std::string id = TGRUN_TRY(git.line(options, input));
  const std::string name = std::string(pack_prefix) + '-' + id + ".pack";
  std::error_code error;
  create_directories(packs, error);
  TGRUN_TRY(before(packs / name));
  for (const char* extension : {".pack", ".idx"})
    TGRUN_TRY(install(sibling_of(folder.path() / name, extension), sibling_of(packs / name, extension)));
  return packs / name;
}

/// The ids of a pack's objects, one to a line. `pack-objects --stdin-packs` would find them too, but it then
/// walks through the whole tree of each commit among them.
Result<std::string> objects_in(const Path& pack) {
  // An index has its signature, 256 counts of which the last is that of all objects, and then their ids.
  constexpr std::string_view signature("\377tOc\0\0\0\2", 8);
  std::array<std::uint32_t, 256> counts{};
  const std::size_t id_bytes = (pack.stem().native().size() - pack_prefix.size() - 1) / 2;
  const std::string index = TGRUN_TRY(read_file(sibling_of(pack, ".idx")));
  std::string_view rest = index;
  if (!consume(rest, signature)) return cannot_go_on(pack.native() + " has an unknown index");
  rest.remove_prefix(rest.copy(reinterpret_cast<char*>(counts.data()), sizeof counts));
  const std::size_t count = ntohl(counts.back());
  if (rest.size() <= count * id_bytes) return cannot_go_on(pack.native() + " has a broken index");
  std::string ids;
  for (std::size_t at = 0; at < count; ++at) ids += id_in_hex(rest.substr(at * id_bytes, id_bytes)) + '\n';
  return ids;
}

/// Each call of git opens every pack, so the small ones that runs have left are made one from time to time.
Result<> join_small_packs(const Git& git, const Path& own_objects, const Path& packs) {
  constexpr std::size_t max_packs = 16;
  constexpr std::uintmax_t max_bytes = 4 << 20;
  static std::mutex mutex;
  const std::unique_lock lock(mutex, std::try_to_lock);
  // These count on the packs that they have seen.
  if (!lock || path_exists(packs / "../../gc.pid") || path_exists(packs / "multi-pack-index")) return {};
  std::vector<Path> small = find_paths(packs, std::string(pack_prefix) + "-*.pack");
  std::erase_if(small, [](const Path& pack) {
    std::error_code error;
    return file_size(pack, error) > max_bytes || path_exists(sibling_of(pack, ".keep")) ||
           !path_exists(sibling_of(pack, ".idx"));
  });
  if (small.size() < max_packs) return {};
  std::string ids;
  for (const Path& pack : small) ids += TGRUN_TRY(objects_in(pack));
  std::erase(small, TGRUN_TRY(add_pack(git, {}, ids, own_objects, packs,
                                       [](const Path& /*pack*/) { return Result<>(); })));
  if (::fsync(Descriptor::open(packs, O_RDONLY).get()) != 0) return {};
  for (const Path& pack : small) {
    for (const char* extension : {".idx", ".pack"}) ::unlink(sibling_of(pack, extension).c_str());
  }
  return {};
}

}  // namespace

Result<Publication> Publication::of(const Git& git, const std::string& revisions, const Path& own_objects,
                                    const Path& users_objects) {
  const Path packs = users_objects / "pack";
  std::ignore = join_small_packs(git, own_objects, packs);  // It only saves time.
  Publication publication;
  TGRUN_TRY(add_pack(git, {"--revs"}, revisions, own_objects, packs, [&](const Path& pack) {
    publication.keep_file_ = sibling_of(pack, ".keep");
    return write_file(publication.keep_file_, "tgrun\n");
  }));
  return publication;
}

Publication::~Publication() {
  if (!keep_file_.empty()) ::unlink(keep_file_.c_str());
}

}  // namespace tgrun
