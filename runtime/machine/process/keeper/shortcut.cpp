#include "runtime/machine/process/keeper/shortcut.hpp"

#include <algorithm>

#include <unistd.h>

#include "runtime/base/text/ascii.hpp"

namespace tgrun::keeper {
namespace {

/// What dash or bash, as /bin/sh, carry out themselves.
constexpr std::string_view shells_own_words =
    " . : alias bg bind break builtin caller case cd chdir command compgen complete compopt continue coproc "
    "declare dirs disown do done echo elif else enable esac eval exec exit export false fc fg fi for "
    "function "
    "getopts hash help history if in jobs kill let local logout mapfile popd printf pushd pwd read readarray "
    "readonly return select set shift shopt source suspend test then time times trap true type typeset "
    "ulimit "
    "umask unalias unset until wait while ";

/// A shell drops a variable with an odd name, and some with these names it sets anew.
bool passes_through_a_shell(std::string_view entry) {
  const std::string_view name = entry.substr(0, entry.find('='));
  return !name.empty() && !is_digit(name.front()) && name != "IFS" && name != "OPTIND" && name != "PPID" &&
         std::ranges::all_of(name, [](char c) { return is_alnum(c) || c == '_'; });
}

std::vector<std::string> words_of_plain(std::string_view script) {
  script = trim(script, " \n");
  const auto is_plain = [](char c) { return is_alnum(c) || std::string_view(" _-./:@%+,=").contains(c); };
  if (!std::ranges::all_of(script, is_plain)) return {};
  std::vector<std::string> words;
  for (; !script.empty(); script = trim_start(script, " ")) words.emplace_back(take_until(script, ' '));
  if (words.empty() || shells_own_words.contains(' ' + words.front() + ' ')) return {};
  return words;
}

std::optional<std::string_view> value_in(const ProcessSpec& spec, std::string_view prefix) {
  for (std::string_view entry : spec.environment) {
    if (consume(entry, prefix)) return entry;
  }
  return std::nullopt;
}

std::optional<std::string> look_up(const std::string& name, const ProcessSpec& spec) {
  if (name.contains('/')) return name;
  for (std::string_view path = value_in(spec, "PATH=").value_or(""); path.starts_with('/');) {
    std::string file = std::string(take_until(path, ':')) + '/' + name;
    if (file.contains('%')) break;  // An option of dash's.
    if (::access(file.c_str(), F_OK) == 0) return file;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Shortcut> shortcut_for(const ProcessSpec& spec) {
  const auto& argv = spec.argv;
  std::vector<std::string> words;
  if (argv.front() == "/usr/bin/env") {
    words.assign(argv.begin() + 1, argv.end());
  } else if (argv.size() == 3 && argv[0] == "/bin/sh" && argv[1] == "-c" &&
             value_in(spec, "PWD=") == spec.directory &&
             std::ranges::all_of(spec.environment, passes_through_a_shell)) {
    words = words_of_plain(argv[2]);
  }
  if (words.empty() || words.front().starts_with('-') || words.front().starts_with('+') ||
      words.front().contains('='))
    return std::nullopt;
  auto program = look_up(words.front(), spec);
  if (!program) return std::nullopt;
  return Shortcut{std::move(*program), std::move(words)};
}

}  // namespace tgrun::keeper
