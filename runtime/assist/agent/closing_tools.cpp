#include "runtime/assist/agent/closing_tools.hpp"

#include "runtime/attempt/prompts/question.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun::agent {
namespace {

constexpr const char* verdict_name = "verdict";
constexpr const char* ask_name = "ask";

/// A FAIL needs no evidence: to send it back would give it a second chance to become a PASS.
Result<Verdict> verdict_in(JsonValue arguments) {
  const std::string outcome = to_lower(trim(json_text(arguments["outcome"])));
  const std::string evidence(trim(json_text(arguments["evidence"])));
  if (outcome.starts_with("fail")) return Verdict{Outcome::fail, evidence};
  if (outcome != "pass") return bad_input(R"("outcome" must be "PASS" or "FAIL". Call verdict again.)");
  if (evidence.find_first_not_of(" .,-_*") == std::string::npos)
    return bad_input(R"(a PASS needs "evidence": what you checked, and what you saw. Call verdict again.)");
  return Verdict{Outcome::pass, evidence};
}

Result<std::string> question_in(JsonValue arguments) {
  std::string question = tidy_question(json_text(arguments["question"]));
  if (question.empty()) return bad_input("there is no \"question\". If you have none, go on with the task.");
  return question;
}

Tool closing_tool(ToolSpec spec, auto read_arguments) {
  return {std::move(spec), [read_arguments](JsonValue arguments) -> Result<std::string> {
            TGRUN_TRY(read_arguments(arguments));
            return "Noted.";
          }};
}

}  // namespace

Tool verdict_tool() {
  return closing_tool(
      {verdict_name, "End the review with your decision. Call it alone, after you have looked.",
       R"({"type":"object","properties":{"outcome":{"type":"string","enum":["PASS","FAIL"]},)"
       R"("evidence":{"type":"string","description":"What you checked and saw, or what is wrong"}},)"
       R"("required":["outcome","evidence"]})"},
      verdict_in);
}

Tool ask_tool() {
  return closing_tool(
      spec_of(
          ask_name,
          "Stop, and ask the task's owner. Only for a task that is unclear, contradicts its checks or cannot "
          "be done. Never for what the files can tell you.",
          "question:string"),
      question_in);
}

void send_back_hasty_question(ToolCall& of_first_turn) {
  if (of_first_turn.name != ask_name || of_first_turn.result.is_error) return;
  of_first_turn.result = {
      "Error: nobody was asked, since you have not seen any file yet. Read the files that the task names, "
      "and do the task. Ask again only if it then cannot be done.",
      true};
}

std::optional<Report> close_with(Turn& turn, bool was_cut) {
  JsonParser parser;
  Report report{.text = turn.text()};
  std::vector<ToolCall*> passes;
  for (ToolCall& call : turn.calls) {
    if (call.result.is_error) continue;
    if (call.name == ask_name) {
      if (!report.question.empty()) report.question += '\n';
      report.question += question_in(parser.parse(call.arguments)).value_or("");
    } else if (call.name == verdict_name) {
      report.verdict = verdict_in(parser.parse(call.arguments)).value_or(Verdict());
      if (report.verdict->outcome == Outcome::fail) return report;
      passes.push_back(&call);
    }
  }
  if (!report.question.empty() || (!was_cut && passes.size() == turn.calls.size())) return report;
  for (ToolCall* pass : passes) {
    pass->result = {was_cut
                        ? "Error: your reply reached its token limit, so this PASS does not count. Call "
                          "verdict again, by itself."
                        : "Error: this PASS does not count, since you had not seen the results of your other "
                          "calls. Read them, and then call verdict again, by itself.",
                    true};
  }
  return std::nullopt;
}

}  // namespace tgrun::agent
