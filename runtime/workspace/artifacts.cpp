#include "runtime/workspace/artifacts.hpp"

#include <glob.h>

#include "runtime/io/copy_tree.hpp"

namespace tgrun {
namespace {

std::vector<Path> expand(const Path& tree, const std::string& pattern) {
  if (exists_below(tree, pattern)) return {pattern};
  std::string escaped;
  for (const char c : tree.native()) escaped.append(c == '/' ? "" : "\\").push_back(c);
  std::vector<Path> found;
  glob_t matches{};
  if (::glob((escaped + '/' + pattern).c_str(), 0, nullptr, &matches) == 0) {
    for (const char* match : std::span(matches.gl_pathv, matches.gl_pathc)) {
      found.push_back(Path(match).lexically_normal().lexically_relative(tree));
    }
  }
  ::globfree(&matches);
  std::erase_if(found, [&](const Path& path) {
    return path == "." || *path.begin() == ".." || !exists_below(tree, path);
  });
  return found;
}

}  // namespace

Result<std::string> keep_artifacts(const Path& tree, const std::string& prefix, const TaskSpec& task,
                                   const Path& store) {
  TGRUN_TRY(remove_tree(store));
  std::vector<std::string> written;
  for (const std::string& pattern : task.artifacts) {
    const auto paths = expand(tree, prefix + pattern);
    if (paths.empty()) return "it did not make its artifact " + pattern;
    TGRUN_TRY(make_private_folder(store));
    for (const Path& path : paths) TGRUN_TRY(copy_tree(tree, store, path, IfThere::replace, written));
  }
  return "";
}

}  // namespace tgrun
