#include "cli/terminal/agent_lines.hpp"

#include <string>

#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/terminal/console.hpp"
#include "runtime/attempt/prompts/question.hpp"
#include "runtime/base/text/redactor.hpp"

namespace tgrun::cli {
namespace {

class AgentLines {
 public:
  AgentLines(bool json, std::string key) : json_(json), key_(std::move(key)) {}

  /// It refers to this object.
  [[nodiscard]] agent::Listener listener() const {
    const auto called = [this](const ModelCall& call) {
      print_line("model", {}, [&](JsonWriter& json) {
        if (!call.is_counted) return;
        json.field("input_tokens", call.input_tokens);
        json.field("cached_tokens", call.cached_tokens);
        json.field("cache_write_tokens", call.cache_write_tokens);
        json.field("output_tokens", call.output_tokens);
        json.field("cost_usd", call.cost_usd);
      });
    };
    const auto acted = [this](const Activity& activity) {
      print_line(name_of(activity.kind),
                 json_ || activity.name.empty() ? activity.text : activity.name + ' ' + activity.text,
                 [&](JsonWriter& json) { json.field("name", activity.name); });
    };
    // A slow model must not be taken for a silent one.
    const auto is_streaming = [this, last = std::chrono::steady_clock::now()]() mutable {
      if (const auto now = std::chrono::steady_clock::now(); now - last > std::chrono::seconds(1)) {
        last = now;
        print_line("streaming", {});
      }
    };
    return {called, acted, [this] { print_line("asking", {}); }, is_streaming};
  }

  /// Gives the exit status.
  [[nodiscard]] int print_end(const agent::End& end) const {
    if (const auto* report = std::get_if<agent::Report>(&end)) return print_report(*report);
    if (const auto* failure = std::get_if<agent::Failure>(&end)) {
      print_line("failure", failure->cause);
      return exit_status::not_done;
    }
    const auto& fault = std::get<Fault>(end);
    print_line("fault", fault.cause, [&](JsonWriter& json) {
      json.field("kind", fault.kind);
      json.field("retry_after_ms", fault.retry_after);
    });
    return exit_status::cannot_go_on;
  }

 private:
  [[nodiscard]] std::string cleaned(std::string_view text) const {
    return repair_utf8(Redactor({key_}).whole(text));
  }

  [[nodiscard]] int print_report(const agent::Report& report) const {
    if (json_) {
      print_line("report", report.text, [&](JsonWriter& json) {
        if (!report.question.empty()) json.field("question", cleaned(report.question));
        if (!report.verdict) return;
        json.key("verdict").object([&] {
          json.field("outcome", report.verdict->outcome);
          json.field("evidence", cleaned(report.verdict->evidence));
        });
      });
      return exit_status::ok;
    }
    std::string text = report.text.empty() ? "" : report.text + '\n';
    if (report.verdict)
      text += fmt::format("VERDICT: {} — {}\n", name_of(report.verdict->outcome), report.verdict->evidence);
    if (!report.question.empty()) text += fmt::format("BLOCKED: {}\n", report.question);
    print_result(cleaned(text));
    return !report.question.empty() || !parse_question(text).empty() ? exit_status::not_done
                                                                     : exit_status::ok;
  }

  void print_line(std::string_view type, std::string_view text,
                  const std::function<void(JsonWriter&)>& write_more = {}) const {
    const std::string clean = cleaned(text);
    if (json_) {
      print_json([&](JsonWriter& json) {
        json.field("type", type);
        if (!clean.empty()) json.field("text", clean);
        if (write_more) write_more(json);
      });
    } else if (!clean.empty()) {
      print_note(fmt::format("{}: {}\n", type, headline(clean, 300)));
    }
  }

  bool json_;
  std::string key_;
};

}  // namespace

int run_and_print_agent(const agent::Job& job, bool json) {
  const AgentLines lines(json, job.endpoint.key);
  return lines.print_end(agent::work_on(job, lines.listener()));
}

}  // namespace tgrun::cli
