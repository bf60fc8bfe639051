#include "runtime/attempt/workers/json_reply.hpp"

#include "runtime/attempt/prompts/question.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun {
namespace {

// A model writes the fields in this order, so the review comes before its outcome.
constexpr std::string_view review_schema =
    R"({"type":"object","additionalProperties":false,"required":["review","outcome","evidence"],)"
    R"("properties":{"review":{"type":"string","description":"Your whole review, as plain text."},)"
    R"("outcome":{"type":"string","enum":["PASS","FAIL"]},)"
    R"("evidence":{"type":"string","description":"What you saw that decides it. For FAIL, what to mend."}}})";

constexpr std::string_view report_schema =
    R"({"type":"object","additionalProperties":false,"required":["report","question"],)"
    R"("properties":{"report":{"type":"string","description":"Your whole report, as plain text."},)"
    R"("question":{"type":"string","description":"Empty, unless you cannot go on without an answer."}}})";

std::optional<Verdict> verdict_in(JsonValue object) {
  constexpr std::size_t max_evidence_bytes = 2000;
  const std::string outcome = to_lower(trim(json_text(object["outcome"])));
  std::string_view evidence = trim(json_text(object["evidence"]));
  if (evidence.empty()) evidence = trim(json_text(object["review"]));
  if (outcome != "fail" && (outcome != "pass" || evidence.empty())) return std::nullopt;
  return Verdict{outcome == "pass" ? Outcome::pass : Outcome::fail, excerpt(evidence, max_evidence_bytes)};
}

std::string_view without_fence(std::string_view text) {
  text = trim(text);
  if (text.starts_with("```")) take_until(text, '\n');
  return trim(text, "` \t\r\n");
}

void add_paragraph(std::string& text, std::string_view paragraph) {
  if (text.contains(paragraph)) return;
  text.append(text.empty() ? "" : "\n\n").append(paragraph);
}

}  // namespace

std::string_view JsonReply::schema() const {
  return is_review_ ? review_schema : report_schema;
}

void JsonReply::on_object(JsonValue object) {
  if (is_review_) {
    fields_ = {.text = std::string(json_text(object["review"])), .verdict = verdict_in(object)};
  } else {
    fields_ = {.text = std::string(json_text(object["report"])),
               .question = tidy_question(json_text(object["question"]))};
  }
}

bool JsonReply::read_if_object(std::string_view text) {
  JsonParser parser;
  const JsonValue object = parser.parse(without_fence(text));
  const auto entries = json_as<simdjson::dom::object>(object);
  if (!entries || entries->size() == 0) return false;
  // Any other JSON is a report that the task asked for.
  const auto names = split(is_review_ ? "review outcome evidence" : "report question", ' ');
  for (const auto entry : *entries) {
    const bool is_text = entry.value.is_string() || entry.value.is_null();
    if (!is_text || std::ranges::count(names, entry.key) == 0) return false;
  }
  on_object(object);
  return true;
}

void JsonReply::on_text(std::string_view text) {
  if (trim(text).empty() || read_if_object(text)) return;
  fields_.reset();
  text_ = text;
  if (const std::string lower = to_lower(text);
      is_review_ && lower.contains("verdict") && lower.contains("fail"))
    objections_.emplace_back(text);
}

void JsonReply::on_text_after_reminder(std::string_view text) {
  if (read_if_object(text)) return;
  std::string both = text_;
  if (both.empty() || to_lower(text).contains(is_review_ ? "verdict" : "blocked:")) add_paragraph(both, text);
  if (both != text_) on_text(both);
}

void JsonReply::on_tool_call() {
  fields_.reset();
  text_.clear();
}

std::string JsonReply::report() const {
  // A model that has just written it all out tends to put a mere "see above" into the field.
  std::string last = !fields_ || text_.size() > fields_->text.size() ? text_ : "";
  if (fields_) add_paragraph(last, fields_->text);
  std::string whole;
  for (const std::string& objection : objections_) {
    if (!last.contains(objection)) add_paragraph(whole, objection);
  }
  add_paragraph(whole, last);
  return whole;
}

void JsonReply::write_to(Transcript& transcript) const {
  transcript.report = report();
  transcript.verdict = fields_ ? fields_->verdict : std::nullopt;
  transcript.question = fields_ ? fields_->question : "";
}

}  // namespace tgrun
