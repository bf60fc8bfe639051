#include "cli/program.hpp"

#include <memory>
#include <ranges>
#include <sstream>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include "cli/commands/commands.hpp"
#include "cli/interrupts.hpp"
#include "cli/terminal/console.hpp"
#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/io/file.hpp"
#include "runtime/base/text/suggestion.hpp"

namespace tgrun::cli {
namespace {

constexpr std::size_t verb_column = 14;

constexpr const char* help_footer =
    "`tgrun COMMAND --help` lists a command's options. If you are new here, try `tgrun quickstart`.\n";

constexpr const char* footer =
    "Exit status: 0 all done; 1 a task is not; 2 a bad plan or call; 3 the run could not go on;\n"
    "128 + the signal when cancelled.";

void declare(CLI::App& app, const Argument& argument) {
  if (bool* const* flag = std::get_if<bool*>(&argument.target)) {
    app.add_flag(argument.names, **flag, argument.help);
    return;
  }
  CLI::Option* option = nullptr;
  if (std::string* const* text = std::get_if<std::string*>(&argument.target)) {
    option = app.add_option(argument.names, **text, argument.help)->take_last();
  } else {
    option =
        app.add_option(argument.names, *std::get<std::vector<std::string>*>(argument.target), argument.help);
    option->allow_extra_args(!argument.names.starts_with('-'));
  }
  // An unset shell variable must not fall back on a default, such as the latest run.
  option->check([](const std::string& value) { return value.empty() ? "the value is empty" : ""; });
  option->type_name(argument.value_name)->required(argument.required);
}

/// Puts the verb first. It may follow `-C DIR`, and `run` may be left out.
Result<> place_verb(std::vector<std::string>& args) {
  const auto word = args.begin() + (args.size() > 2 && args.front() == "-C" ? 2 : 0);
  const auto names = verbs | std::views::transform(&Verb::name);
  if (std::ranges::find(names, *word) != names.end()) {
    std::rotate(args.begin(), word, word + 1);
  } else if (*word == "help") {
    args.erase(word);
    args.emplace_back("--help");
    return place_verb(args);
  } else if (*word != "-h" && *word != "--help" && *word != "--version") {
    const bool may_be_plan = word->starts_with('-') || word->contains('.') || word->contains('/') ||
                             word != args.begin() || path_exists(*word);
    if (!may_be_plan) {
      return bad_input(
          fmt::format("\"{}\" is neither a command nor a plan file.{} `tgrun --help` lists the commands.",
                      *word, did_you_mean(*word, names)));
    }
    args.insert(args.begin(), "run");
  }
  return {};
}

Result<int> dispatch(std::vector<std::string> args) {
  CLI::App app("tgrun runs a graph of tasks with coding agents and commands, and proves each one done.",
               "tgrun");
  app.set_version_flag("--version", "tgrun " TGRUN_VERSION);
  app.footer(footer)->require_subcommand(1);
  for (const Verb& verb : verbs) app.add_subcommand(verb.name, verb.help)->group(verb.purpose);
  // A list of verbs needs no column as wide as an option's.
  app.formatter(std::make_shared<CLI::Formatter>())->get_formatter()->column_width(verb_column);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.footer(std::string(help_footer) + footer);
  if (args.empty()) {
    print_note(app.help());
    return exit_status::bad_input;
  }

  TGRUN_TRY(place_verb(args));
  // It comes first, unless `--help` does.
  const auto word = std::ranges::find_first_of(args, verbs, {}, {}, &Verb::name);
  const Verb& verb = verb_named(word == args.end() ? "" : *word);
  bool has_printed_help = false;
  Invocation call([&](const Arguments& arguments) -> Result<> {
    std::string directory;
    const Arguments common{{"-C", &directory, "Work as if started in this directory", "DIR"}};
    for (const Argument& argument : arguments + common) declare(*app.get_subcommand(verb.name), argument);
    try {
      app.parse(std::vector(args.rbegin(), args.rend()));  // As CLI11 takes them.
    } catch (const CLI::Success& request) {
      has_printed_help = true;
      std::ostringstream help;
      app.exit(request, help);
      print_data(help.str());
      return bad_input("");
    } catch (const CLI::ParseError& error) {
      return bad_input(fmt::format("{}. See `tgrun {} --help`.", error.what(), args.front()));
    }
    if (!directory.empty() && ::chdir(directory.c_str()) != 0)
      return bad_input(errno_message("enter", directory));
    return {};
  });
  auto status = verb.run(call);
  if (has_printed_help) status = exit_status::ok;
  if (status == exit_status::ok) TGRUN_TRY(check_output());
  return status;
}

}  // namespace

int run_program(std::vector<std::string> args) {
  const auto status = dispatch(std::move(args));
  if (status) return *status;
  Interrupts::unblock();  // Or a reader that has stalled would keep us from ending.
  // An error with no message has been printed already, in a form of its own.
  if (!status.error().message.empty()) print_note(fmt::format("tgrun: {}\n", status.error().message));
  return status.error().kind == Error::Kind::bad_input ? exit_status::bad_input : exit_status::cannot_go_on;
}

}  // namespace tgrun::cli
