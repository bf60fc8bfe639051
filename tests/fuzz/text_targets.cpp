#include "runtime/attempt/prompts/prompts.hpp"
#include "runtime/attempt/prompts/verdict.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/process/command_policy.hpp"
#include "runtime/machine/process/shell_words.hpp"
#include "tests/fuzz/targets.hpp"

namespace tgrun::fuzz {
namespace {

std::string spelled_out(const std::optional<Verdict>& verdict) {
  return verdict ? std::string(name_of(verdict->outcome)) + ' ' + verdict->evidence : "none";
}

/// With the text in every place that a plan, a worker or a check can fill.
std::string reviewer_prompt_around(const std::string& text) {
  const Check check{.run = text, .expect = text};
  const Plan plan{.tasks = {{.id = "a",
                             .prompt = text + "#b",
                             .deps = {"b", "c"},
                             .options = TaskOptions{.validation = {check}}}},
                  .protect = {text}};
  return reviewer_prompt({.dispatch = {std::make_shared<Plan>(plan)}, .gate = {{check, text}}},
                         {.reports = {{"b", text}, {"c", text}},
                          .files = {{text, text}},
                          .claim = text,
                          .diff = text,
                          .warnings = text});
}

}  // namespace

void verdict(std::string_view input) {
  const std::string reply(input);
  const auto read = parse_verdict(reply);
  if (read) {
    promise(is_utf8(read->evidence), "evidence is UTF-8");
    promise(read->evidence.size() < 6100, "evidence is bounded");  // A repair makes three bytes of one.
  }
  if (read && read->outcome == Outcome::pass) {
    promise(!trim(read->evidence).empty(), "a PASS has evidence");
    promise(to_lower(reply).contains("verdict") && to_lower(reply).contains("pass"), "a PASS is spelled out");
  }
  promise(spelled_out(parse_verdict("VERDICT: FAIL — no\n" + reply)) == "FAIL no", "nothing undoes a FAIL");

  std::string from_windows;
  for (const char c : reply) c == '\n' ? from_windows.append("\r\n") : from_windows.append(1, c);
  promise(spelled_out(parse_verdict(from_windows)) == spelled_out(read), "line ends make no difference");

  const std::string prompt = reviewer_prompt_around(reply);
  promise(!parse_verdict(prompt), "an echo of the prompt is no verdict", prompt);
  promise(spelled_out(parse_verdict(prompt + "VERDICT: PASS — seen")) == "PASS seen",
          "an echo of the prompt hides no verdict", prompt);
}

/// The commands are only ever read.
void command_policy(std::string_view input) {
  const std::string script(input);
  const std::string word = shell_word(script);
  const auto commands = split_commands("echo " + word);
  promise(commands.size() == 1 && commands.front().words == std::vector<std::string>{"echo", script} &&
              commands.front().substitutions.empty() && commands.front().written_files.empty(),
          "a quoted word splits back to itself", word);

  const CommandPolicy usual;
  const CommandPolicy strict{.deny = {"git push", "make"}};
  const std::string objection = usual.objection_to(script);
  promise(usual.objection_to("echo " + word).empty(), "quoted text is no command");
  promise(!strict.objection_to("git push\n" + script).empty(), "nothing that follows excuses a command");
  if (objection.empty()) return;
  promise(!strict.objection_to(script).empty(), "to deny more allows nothing", objection);
  promise(!usual.objection_to("true\n" + script).empty(), "a harmless line hides nothing", objection);
  promise(!usual.objection_to("sh -c " + word).empty(), "sh -c hides nothing", objection);
  promise(!usual.objection_to("eval " + word).empty() || script.ends_with('\\'), "eval hides nothing",
          objection);
}

}  // namespace tgrun::fuzz
