#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/attempt/workers/transcript.hpp"
#include "runtime/base/json/json_reader.hpp"

namespace tgrun {

/// The reply of a model that was asked for ReplyForm::json. A model or its gateway may ignore the schema, so
/// plain text is a reply too, and whichever came last counts.
class JsonReply {
 public:
  explicit JsonReply(bool is_review = false) : is_review_(is_review) {}

  [[nodiscard]] std::string_view schema() const;

  void on_object(JsonValue object);
  /// A message, which may be the object as text.
  void on_text(std::string_view text);
  /// A message after the CLI has reminded the model of the schema. An excuse does not replace the reply.
  void on_text_after_reminder(std::string_view text);
  /// The model works on, so what it has said was not its reply.
  void on_tool_call();

  [[nodiscard]] std::string report() const;
  /// Sets the report, and the verdict or the question.
  void write_to(Transcript& transcript) const;

 private:
  struct Fields {
    std::string text;
    std::optional<Verdict> verdict;
    std::string question;
  };

  [[nodiscard]] bool read_if_object(std::string_view text);

  bool is_review_;
  std::optional<Fields> fields_;
  std::string text_;
  std::vector<std::string> objections_;  ///< Each text that may hold a FAIL, which nothing later may hide.
};

}  // namespace tgrun
