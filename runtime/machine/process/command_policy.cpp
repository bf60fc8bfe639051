#include "runtime/machine/process/command_policy.hpp"

#include <filesystem>
#include <span>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/words.hpp"
#include "runtime/machine/process/environment.hpp"
#include "runtime/machine/process/shell_words.hpp"

namespace tgrun {
namespace {

using Words = std::span<const std::string>;

std::string_view program_of(Words words) {
  return words.empty() ? "" : std::string_view(words.front()).substr(words.front().rfind('/') + 1);
}

/// Without the keywords, assignments and wrappers that stand before the program.
Words unwrapped(Words words) {
  for (bool in_wrapper = false; !words.empty(); words = words.subspan(1)) {
    const std::string& word = words.front();
    if (word == "-v" || word == "-V") return {};  // `command -v` only looks a name up.
    const bool wraps =
        is_one_of(program_of(words), "env command exec nice nohup time timeout xargs setsid stdbuf busybox");
    const bool is_option = in_wrapper && (word.starts_with('-') || (!word.empty() && is_digit(word.front())));
    const bool assigns = word.contains('=') && is_variable_name(word.substr(0, word.find('=')));
    if (!wraps && !is_option && !assigns && !is_one_of(word, "! { if then elif else while until do")) break;
    in_wrapper |= wraps;
  }
  return words;
}

bool starts_with_any(Words words, const std::vector<std::string>& entries) {
  return std::ranges::any_of(entries, [&](const std::string& entry) {
    const auto commands = split_commands(entry);
    const Words wanted = commands.empty() ? Words() : commands.front().words;
    return !wanted.empty() && wanted.size() <= words.size() && program_of(wanted) == program_of(words) &&
           std::ranges::equal(wanted.subspan(1), words.subspan(1, wanted.size() - 1));
  });
}

bool is_vital_folder(std::string_view word) {
  const std::string normal = std::filesystem::path(word).lexically_normal();
  const std::string_view path = trim(normal, "/*");
  if (normal.starts_with('/'))
    return path.empty() || is_one_of(path, "bin boot dev etc home lib lib64 opt root sbin srv usr var");
  return is_one_of(path, "~ $HOME ${HOME}");
}

bool is_device(std::string_view path) {
  return consume(path, "/dev/") &&
         !is_one_of(take_until(path, '/'), "null zero full stdout stderr fd tty pts shm tcp udp");
}

bool is_shell(Words words) {
  return is_one_of(program_of(words), "sh bash dash zsh ksh");
}

bool downloads(const SimpleCommand& command) {
  return is_one_of(program_of(unwrapped(command.words)), "curl wget");
}

std::string_view harm_of(Words words) {
  const std::string_view program = program_of(words);
  const auto any = [&](const auto& holds) { return std::ranges::any_of(words.subspan(1), holds); };
  if (is_one_of(program, "sudo doas su pkexec")) return "it asks for another user's rights";
  if (is_one_of(program, "shutdown reboot halt poweroff") ||
      (program == "systemctl" &&
       any([](const auto& word) { return is_one_of(word, "reboot halt poweroff"); }))) {
    return "it stops the machine";
  }
  if (program.starts_with("mkfs.") || is_one_of(program, "mkfs mke2fs wipefs"))
    return "it formats a file system";
  if (program == "dd" && any([](std::string_view word) { return consume(word, "of=") && is_device(word); }))
    return "it writes to a device";
  const auto recurses = [](const std::string& word) {
    return word == "--recursive" ||
           (word.starts_with('-') && !word.starts_with("--") && to_lower(word).contains('r'));
  };
  const bool finds_all = program == "find" && words.size() == 3 && words.back() == "-delete";
  if (((program == "rm" && any(recurses)) || finds_all) && any(is_vital_folder))
    return "it removes the root, a system folder or the home folder";
  return {};
}

/// The scripts that the command holds as text, and will run.
std::vector<std::string> scripts_in(const SimpleCommand& command, Words words) {
  std::vector<std::string> scripts = command.substitutions;
  for (std::size_t i = 1; i < words.size(); ++i) {
    const bool follows_dash_c = words[i - 1].starts_with('-') && words[i - 1].ends_with('c');
    if (is_shell(words) && follows_dash_c) scripts.push_back(words[i]);
    if (program_of(words) == "eval") (i == 1 ? scripts.emplace_back() : scripts.back()) += words[i] + ' ';
  }
  return scripts;
}

bool runs_a_download(const SimpleCommand& command, Words words, bool download_is_piped) {
  const bool takes_text = is_one_of(program_of(words), "eval source .");
  if (words.empty() || (!takes_text && !is_interpreter(words.front()))) return false;
  // With a script of its own, an interpreter reads the pipe as data.
  const auto first = std::ranges::find_if(words.subspan(1), [](const std::string& word) {
    return !word.starts_with('-') || is_one_of(word, "- -s");
  });
  if (download_is_piped && (first == words.end() || is_one_of(*first, "- -s /dev/stdin"))) return true;
  return (takes_text || is_shell(words)) &&
         std::ranges::any_of(command.substitutions, [](const std::string& inner) {
           return std::ranges::any_of(split_commands(inner), downloads);
         });
}

std::string objection(const CommandPolicy& policy, std::string_view script, int depth) {
  constexpr int max_depth = 16;
  if (depth > max_depth) return "it nests too deeply to be read";
  bool download_is_piped = false;
  std::string function;
  std::string last_program;
  for (const SimpleCommand& command : split_commands(script)) {
    const Words words = unwrapped(command.words);
    const std::string program(program_of(words));
    download_is_piped = (download_is_piped && command.reads_pipe) || downloads(command);
    if (command.defines_function) function = program;
    const bool pipes_into_itself = command.reads_pipe && program == std::exchange(last_program, program);
    if (!command.reads_pipe) last_program = program;
    if (starts_with_any(words, policy.allow)) continue;
    if (starts_with_any(words, policy.deny)) return "your config denies " + program;
    if (pipes_into_itself && !function.empty() && program == function) return "it is a fork bomb";
    if (std::ranges::any_of(command.written_files, is_device)) return "it writes to a device";
    if (runs_a_download(command, words, download_is_piped)) return "it hands a download to a shell";
    if (const auto harm = words.empty() ? "" : harm_of(words); !harm.empty()) return std::string(harm);
    for (const std::string& inner : scripts_in(command, words)) {
      if (std::string found = objection(policy, inner, depth + 1); !found.empty()) return found;
    }
  }
  return {};
}

}  // namespace

std::string CommandPolicy::objection_to(std::string_view script) const {
  return objection(*this, script, 0);
}

}  // namespace tgrun
