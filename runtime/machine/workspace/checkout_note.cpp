#include "runtime/machine/workspace/checkout_note.hpp"

#include <algorithm>
#include <string_view>

#include "runtime/base/io/file.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun {

CheckoutNote CheckoutNote::of(const Repository& repository) {
  return {repository.git_dir().lexically_relative(repository.common_dir()), repository.prefix()};
}

std::optional<CheckoutNote> CheckoutNote::read(const RunFolder& folder) {
  const auto text = read_file(folder.checkout_note());
  if (!text) return std::nullopt;
  std::string_view rest = *text;
  const std::string_view worktree = take_until(rest, '\n');
  return CheckoutNote{std::string(worktree), std::string(rest)};
}

Result<> CheckoutNote::write(const RunFolder& folder) const {
  return replace_file(folder.checkout_note(), worktree + '\n' + prefix);
}

Path CheckoutNote::root_above(Path workdir) const {
  for (auto depth = std::ranges::count(prefix, '/'); depth > 0; --depth) workdir = workdir.parent_path();
  return workdir;
}

}  // namespace tgrun
