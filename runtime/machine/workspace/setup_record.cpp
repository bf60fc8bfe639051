#include "runtime/machine/workspace/setup_record.hpp"

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/path_pattern.hpp"
#include "runtime/machine/process/shell_words.hpp"

namespace tgrun {
namespace {

bool is_usual_input(std::string_view path) {
  static const auto names = split(
      "package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock pyproject.toml "
      "setup.py setup.cfg "
      "Pipfile Pipfile.lock poetry.lock uv.lock go.mod go.sum Cargo.toml Cargo.lock Gemfile Gemfile.lock "
      "composer.json "
      "composer.lock pom.xml build.gradle build.gradle.kts vcpkg.json conanfile.txt",
      ' ');
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return std::ranges::count(names, name) > 0 || (path.contains("requirements") && name.ends_with(".txt"));
}

/// Such as its script, or a folder that it installs from.
std::set<std::string> paths_named_in(const std::string& script, std::string_view prefix) {
  std::set<std::string> paths;
  const auto add = [&](const std::string& word) {
    paths.emplace(trim((Path(prefix) / word).lexically_normal().native(), "/"));
  };
  for (const SimpleCommand& command : split_commands(script)) {
    if (command.words.empty() || command.words.front() == "cd") continue;
    for (const std::string& word : command.words) {
      if (word != "." && word != "./") add(word);
    }
    if (command.words.front() == "make")
      std::ranges::for_each(std::array{"Makefile", "makefile", "GNUmakefile"}, add);
  }
  return paths;
}

/// The change time, which no process can set back.
std::string stamp_of(const Path& path) {
  struct stat facts{};
  if (::lstat(path.c_str(), &facts) != 0) return {};
  return S_ISDIR(facts.st_mode)
             ? "folder"
             : fmt::format("{}.{}:{}", facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec, facts.st_size);
}

}  // namespace

std::string SetupRecord::key_for(const Setup& setup, const TreeListing& listing, std::string_view prefix) {
  std::string key = fmt::format("{}\n{}\n{}\n", prefix, setup.run, fmt::join(setup.keep, "\n"));
  if (setup.run.empty()) return key;
  const auto named = paths_named_in(setup.run, prefix);
  for (const TreeListing::Entry& entry : listing.entries()) {
    std::string_view path = entry.path;
    const bool counts = setup.inputs.empty() ? is_usual_input(path) || named.contains(std::string(path))
                                             : consume(path, prefix) && matches_any(setup.inputs, path);
    if (counts) key += fmt::format("{} {}\n", entry.id, entry.path);
  }
  return key;
}

SetupRecord SetupRecord::load(const Path& file, const std::string& key) {
  const std::string text = read_file(file).value_or("");
  std::string_view rest = text;
  SetupRecord record;
  record.is_current_ = take_until(rest, '\0') == key;
  while (record.is_current_ && !rest.empty()) {
    const std::string_view stamp = take_until(rest, ' ');
    record.stamps_.emplace_hint(record.stamps_.end(), take_until(rest, '\0'), stamp);
  }
  return record;
}

Result<> SetupRecord::save(const Path& file, const std::string& key) const {
  std::string text = key + '\0';
  for (const auto& [path, stamp] : stamps_) text.append(stamp).append(" ").append(path).push_back('\0');
  return replace_file(file, text);
}

void SetupRecord::add(const Path& tree, const std::string& path) {
  stamps_[path] = stamp_of(tree / path);
}

bool SetupRecord::is_untouched(const Path& tree, const std::string& path) const {
  const auto found = stamps_.find(path);
  return found != stamps_.end() && found->second == stamp_of(tree / path);
}

std::vector<std::string> SetupRecord::roots() const {
  std::vector<std::string> tops;
  for (const auto& [path, stamp] : stamps_) {
    if (!path.contains('/') || !knows(path.substr(0, path.rfind('/')))) tops.push_back(path);
  }
  return tops;
}

}  // namespace tgrun
