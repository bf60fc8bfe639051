#include <cctype>

#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/terminal/console.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun::cli {
namespace {

std::string roff(std::string_view text) {
  return "\\&" + replace_all(replace_all(text, "\\", "\\\\"), "-", "\\-");
}

std::string in_capitals(std::string text) {
  for (char& c : text) c = static_cast<char>(std::toupper(c));
  return text;
}

std::string section_of(const Verb& verb) {
  std::string operands;
  std::string entries;
  for (const Argument& argument : verb.arguments()) {
    if (!argument.names.starts_with('-'))
      operands += argument.required ? ' ' + argument.names : " [" + argument.names + ']';
    entries += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(argument.names),
                           roff(argument.value_name), roff(argument.help));
  }
  return fmt::format(".SS tgrun {}{}\n{}.\n{}", verb.name, operands, roff(verb.help), entries);
}

/// From the verbs' own arguments, so it cannot go out of date.
std::string man_page() {
  std::string page = R"(.TH TGRUN 1 "" "tgrun )" TGRUN_VERSION R"("
.SH NAME
tgrun \- run a graph of tasks with coding agents and commands, and prove each one done
.SH SYNOPSIS
.B tgrun
.I PLAN
.br
.B tgrun
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
A plan is a YAML or JSON file of tasks.
A task is done when the engine has run its checks and a reviewer has passed it, never on the word of its executor.
A run that fails or is stopped goes on when the same command is given again.
\fBtgrun quickstart\fR shows all this in a few seconds, with no agent and no key.
Every command takes \fB\-C\fR \fIDIR\fR, to work as if it were started there.
)";
  std::string_view heading;
  for (const Verb& verb : verbs) {
    if (heading != verb.purpose) page += fmt::format(".SH {}\n", in_capitals(verb.purpose));
    heading = verb.purpose;
    page += section_of(verb);
  }
  return page + R"(.SH EXIT STATUS
0 if all is done; 1 if a task is not; 2 for a bad plan or call; 3 if the run could not go on; 128 and the signal if it was cancelled.
.SH ENVIRONMENT
.TP
.B TGRUN_HOME
Where runs are kept. Default: $XDG_STATE_HOME/tgrun, or ~/.local/state/tgrun.
.TP
.B TGRUN_MAX_WORKERS
The default of \-j.
.SH FILES
.TP
.I ~/.config/tgrun/config.yaml
Workers, servers, prices and the command policy.
.TP
.I /usr/share/doc/tgrun/
The whole manual. Start with docs/first\-night.md.
)";
}

}  // namespace

Result<int> manual_command(Invocation& call) {
  TGRUN_TRY(call.parse({call.json_flag()}));
  call.wants_json() ? print_json({{"page", man_page()}}) : print_data(man_page());
  return exit_status::ok;
}

}  // namespace tgrun::cli
