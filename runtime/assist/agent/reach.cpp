#include "runtime/assist/agent/reach.hpp"

namespace tgrun::agent {

namespace fs = std::filesystem;

Result<Path> Reach::locate(std::string_view name) const {
  std::error_code error;
  Path path = fs::weakly_canonical(directory / name, error);
  // A link whose target is missing is left unresolved, and a write would follow it.
  bool is_inside = !error && !name.contains('\0') && is_within(path, root);
  for (Path part = path; is_inside && is_within(part, root) && part != root; part = part.parent_path())
    is_inside = !fs::is_symlink(part, error);
  if (!is_inside)
    return bad_input(
        "that path leads out of the workspace, or through a broken link. Give a path from your folder, as "
        "the tool tree lists them.");
  return path;
}

}  // namespace tgrun::agent
