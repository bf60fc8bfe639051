#include "runtime/machine/loader/folder_digest.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include "runtime/base/io/file.hpp"

namespace tgrun {

std::string digest_of_folder(const Path& folder) {
  using std::filesystem::perms;
  std::string listing;
  for (const Path& entry : list_folder(folder)) {
    std::error_code error;
    const auto status = symlink_status(entry, error);
    std::string content;
    if (is_directory(status)) content = "folder " + digest_of_folder(entry);
    if (is_symlink(status)) content = "link " + read_symlink(entry, error).native();
    if (is_regular_file(status)) {
      std::uint64_t hash = 0;
      std::ignore = read_chunks(entry, [&](std::string_view chunk) {
        hash = XXH3_64bits_withSeed(chunk.data(), chunk.size(), hash);
        return true;
      });
      content = fmt::format("file {} {}", (status.permissions() & perms::owner_exec) != perms::none, hash);
    }
    listing += entry.filename().native() + '\0' + content + '\0';
  }
  return fmt::format("{:016x}", XXH3_64bits(listing.data(), listing.size()));
}

}  // namespace tgrun
