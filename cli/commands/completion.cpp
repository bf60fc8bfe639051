#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands/commands.hpp"
#include "cli/run_choice.hpp"
#include "cli/terminal/console.hpp"
#include "runtime/assist/planner/plan_templates.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun::cli {
namespace {

// Both scripts only hand the words so far to tgrun, so neither knows a verb or goes out of date. They get
// back a candidate a line, or `/files` first if file names fit too. No candidate is ever evaluated.

constexpr std::string_view bash_script = R"!(_tgrun() {
  local candidate typed=${COMP_WORDS[COMP_CWORD]}
  COMPREPLY=()
  while IFS= read -r candidate; do
    if [[ $candidate == /files ]]; then
      compopt -o filenames 2>/dev/null
      mapfile -t COMPREPLY < <(compgen -f -- "$typed")
    elif [[ $candidate == "$typed"* ]]; then
      COMPREPLY+=("$(printf %q "$candidate")")
    fi
  done < <(printf '%s\n' "${COMP_WORDS[@]:1:COMP_CWORD}" | "${COMP_WORDS[0]}" completion words 2>/dev/null)
}
complete -F _tgrun tgrun
)!";

constexpr std::string_view zsh_script = R"!(#compdef tgrun
_tgrun() {
  local -a candidates
  candidates=(${(f)"$(print -rl -- "${(@Q)words[2,CURRENT]}" | "${words[1]}" completion words 2>/dev/null)"})
  if [[ $candidates[1] == /files ]]; then
    shift candidates
    _files
  fi
  compadd -a candidates
}
if [[ $funcstack[1] == _tgrun ]]; then _tgrun "$@"; else compdef _tgrun tgrun; fi
)!";

using Words = std::vector<std::string>;

/// No task, run or option can be named so.
constexpr const char* files = "/files";

std::string value_after(const Words& words, std::string_view option) {
  const auto found = std::ranges::find(words, option);
  return words.end() - found > 2 ? found[1] : "";
}

Result<Words> values_for(std::string_view kind, const Words& words) {
  if (kind == "PLAN" || kind == "FILE" || kind == "DIR" || kind == "LOG") return Words{files};
  if (kind == "FORMAT") return Words{"mermaid", "dot", "order"};
  if (kind == "LEVEL") return Words{"trace", "debug", "info", "warn", "error", "off"};
  if (kind == "VENUE") return Words{"local", "slurm"};
  if (kind == "SHELL") return Words{"bash", "zsh"};
  if (kind == "TEMPLATE") return template_names();
  if (kind == "NAME") return Words{"claude", "codex", "gemini", "opencode"};
  const Store store = TGRUN_TRY(Store::of_user());
  Words values;
  if (kind == "ID") std::ranges::transform(store.folders(), std::back_inserter(values), &RunFolder::id);
  if (kind != "TASK") return values;
  const std::string run = value_after(words, "--run");
  std::error_code error;
  const Path directory = canonical(std::filesystem::current_path() / value_after(words, "-C"), error);
  const RunState state =
      TGRUN_TRY(read_run(TGRUN_TRY(run.empty() ? store.latest_of(directory) : store.find(run))));
  std::ranges::transform(state.plan->tasks, std::back_inserter(values), &TaskSpec::id);
  return values;
}

/// For the last of the words, which is the one being typed.
Result<Words> candidates_for(const Words& words) {
  const std::size_t first = words.size() > 2 && words.front() == "-C" ? 2 : 0;
  if (words.size() <= first + 1 && (words.empty() || !words.back().starts_with('-'))) {
    Words names{files};
    std::ranges::transform(verbs, std::back_inserter(names), &Verb::name);
    return names;
  }
  const Arguments arguments = verb_named(words[first]).arguments();
  const std::string_view before = words.size() > 1 ? words[words.size() - 2] : std::string_view();
  Words options{"--help"};
  std::string positional;
  for (const Argument& argument : arguments + Arguments{{.names = "-C", .value_name = "DIR"}}) {
    if (!argument.names.starts_with('-')) positional = argument.names;
    for (const std::string_view name : split(argument.names, ',')) {
      if (name == before && !argument.value_name.empty()) return values_for(argument.value_name, words);
      if (name.starts_with('-')) options.emplace_back(name);
    }
  }
  return words.back().starts_with('-') || positional.empty() ? options : values_for(positional, words);
}

}  // namespace

Result<int> completion_command(Invocation& call) {
  std::string shell_text;
  TGRUN_TRY(call.parse({required("SHELL", &shell_text, "bash or zsh"), call.json_flag()}));

  const std::string shell = to_lower(shell_text);
  if (shell == "words") {
    const std::string typed = TGRUN_TRY(read_file("-"));
    const auto words = split(typed, '\n');
    print_data(fmt::format("{}\n", fmt::join(TGRUN_TRY(candidates_for({words.begin(), words.end()})), "\n")));
    return exit_status::ok;
  }
  if (shell != "bash" && shell != "zsh")
    return bad_input(fmt::format("the shell must be bash or zsh, not \"{}\"", shell_text));
  const std::string_view script = shell == "bash" ? bash_script : zsh_script;
  call.wants_json() ? print_json({{"script", script}}) : print_data(script);
  return exit_status::ok;
}

}  // namespace tgrun::cli
