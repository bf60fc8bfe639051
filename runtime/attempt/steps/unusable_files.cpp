#include "runtime/attempt/steps/unusable_files.hpp"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <set>
#include <string>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "runtime/base/io/copy_tree.hpp"
#include "runtime/base/io/file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/words.hpp"
#include "runtime/machine/workspace/lfs.hpp"
#include "runtime/machine/yardstick/file_kinds.hpp"

namespace tgrun {
namespace {

/// The plain file below `directory` that a word stands for in `folder`, counted from `directory`; or empty.
Path file_called(std::string_view word, const Path& directory, const Path& folder = {}) {
  const Path path = (directory / folder / word).lexically_normal().lexically_relative(directory);
  std::error_code error;
  const bool is_file = !path.empty() && *path.begin() != ".." && exists_below(directory, path) &&
                       is_regular_file(symlink_status(directory / path, error));
  return is_file ? path : Path();
}

bool may_be_made_runnable(const Path& script, const Plan& plan) {
  const bool is_a_check = is_named_as_check(script.native()) || is_test_file(script.native());
  return std::ranges::any_of(plan.tasks, [&](const TaskSpec& task) {
    const std::string text = task.prompt + '\n' + task.run;
    return contains_any(to_lower(text), {"chmod", "executable", "execute bit"}) ||
           (!is_a_check && text.contains(script.filename().native()));
  });
}

}  // namespace

std::optional<MissingTool> find_unrunnable_script(const Completed& check, const Plan& plan,
                                                  const Path& directory) {
  constexpr int cannot_execute = 126;
  if (check.exit.code != cannot_execute &&
      !contains_any(check.output, {"Error 126", "Error 127", "code 126"}))
    return std::nullopt;
  for (std::string_view line : split(check.output, '\n')) {
    if (!trim(line).ends_with(": Permission denied")) continue;
    line = line.substr(0, line.rfind(':'));
    const Path script = file_called(trim(line.substr(line.rfind(' ') + 1), "'\"‘’"), directory);
    using enum std::filesystem::perms;
    std::error_code error;
    if (script.empty() || (status(directory / script, error).permissions() & owner_exec) != none ||
        may_be_made_runnable(script, plan))
      continue;
    const std::string name = repair_utf8(script.native());
    return MissingTool{
        fmt::format("the script {} is not executable", name),
        fmt::format(
            "Run `chmod +x {0}` and `git add --chmod=+x {0}`, and commit that. Or have the check start it "
            "through its interpreter.",
            shell_word(name))};
  }
  return std::nullopt;
}

std::optional<MissingTool> find_lfs_pointer(std::string_view text, const Path& directory) {
  constexpr std::size_t max_bytes = 100'000;
  constexpr std::size_t max_files = 50;
  std::set<Path> named;
  for (const std::string_view word : path_words_of(text)) {
    if (Path file = file_called(word, directory); !file.empty() && named.size() < max_files)
      named.insert(std::move(file));
  }
  std::set<Path> files = named;
  for (const Path& file : named) {
    const std::string code =
        is_code(file.native()) ? read_file(directory / file, max_bytes).value_or("") : "";
    for (const std::string_view word : path_words_of(code)) {
      if (word.contains('.'))
        files.insert({file_called(word, directory), file_called(word, directory, file.parent_path())});
    }
  }
  for (const Path& file : files) {
    if (file.empty() ||
        read_file(directory / file, lfs_pointer_start.size()).value_or("") != lfs_pointer_start)
      continue;
    return MissingTool{fmt::format("Git LFS has no content for {}", repair_utf8(file.native())),
                       "Get it with `git lfs install` and `git lfs pull`."};
  }
  return std::nullopt;
}

}  // namespace tgrun
