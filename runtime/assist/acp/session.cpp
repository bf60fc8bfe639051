#include "runtime/assist/acp/session.hpp"

#include <algorithm>
#include <expected>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "runtime/assist/acp/choices.hpp"
#include "runtime/assist/acp/connection.hpp"
#include "runtime/assist/acp/errors.hpp"
#include "runtime/attempt/prompts/question.hpp"
#include "runtime/base/mcp/protocol.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/duration.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun::acp {
namespace {

constexpr int protocol_version = 1;
constexpr Duration setup_timeout = std::chrono::minutes(3);   // npx may have to download it first.
constexpr Duration cancel_timeout = std::chrono::seconds(2);  // Within a keeper's grace.

/// For what would go the same way each time, so that the run stops.
std::unexpected<Fault> unfit(std::string cause) {
  return std::unexpected(Fault{Fault::Kind::access, std::move(cause)});
}

/// Any other way to log in would wait for a person.
std::string login_by_key(JsonValue methods) {
  for (const JsonValue& method : json_items(methods)) {
    const std::string_view id = json_text(method["id"]);
    const std::string name = to_lower(fmt::format("{} {}", id, json_text(method["name"])));
    const bool takes_key =
        json_text(method["type"]) == "env_var" ||
        (contains_any(name, {"key", "token"}) && !contains_any(name, {"passkey", "browser", "oauth"}));
    if (takes_key && json_text(method["type"]) != "terminal") return std::string(id);
  }
  return {};
}

std::string failure_of(std::string_view stop_reason) {
  if (stop_reason == "refusal") return "its model refused the task";
  if (stop_reason == "max_tokens") return "it reached its limit of tokens";
  if (stop_reason == "max_turn_requests") return "it reached its limit of turns";
  if (stop_reason == "refused_calls") return "it kept stopping at calls that were refused";
  return fmt::format("it stopped short, for the reason \"{}\"", headline(stop_reason, 100));
}

class Session {
 public:
  Session(const AcpJob& job, Connection agent, const Print& print)
      : job_(&job), agent_(std::move(agent)), progress_(print) {}

  bool hold(std::string_view prompt) {
    const auto stop_reason = converse(prompt);
    if (is_cancelled_ || !stop_reason) progress_.end_message();  // It may hold a FAIL.
    if (is_cancelled_) {
      progress_.print("note", "its turn was cancelled");
    } else if (!stop_reason) {
      const Fault& fault = stop_reason.error();
      progress_.print("fault", fault.cause, {{"kind", fault.kind}, {"retry_after_ms", fault.retry_after}});
    } else {
      progress_.print("report", trim(progress_.report()));
      if (*stop_reason != "end_turn") progress_.print("failure", failure_of(*stop_reason));
    }
    agent_.close();
    return !is_cancelled_ && stop_reason == "end_turn";
  }

 private:
  /// Gives the reason for which its last turn stopped.
  OrFault<std::string> converse(std::string_view prompt) {
    constexpr int max_reminders = 5;
    TGRUN_TRY(configure(TGRUN_TRY(open_session(TGRUN_TRY(initialize())))));
    std::string stop_reason = TGRUN_TRY(take_turn(job_->preamble + repair_utf8(prompt)));
    // Some agents take a refusal for a user who wants to speak, and end their turn.
    for (int reminders = 0; waits_after_refusal(stop_reason); ++reminders) {
      if (reminders == max_reminders) return "refused_calls";
      stop_reason = TGRUN_TRY(take_turn(
          fmt::format("That call was refused: {}. Go on without it.", std::exchange(refusal_, {}))));
    }
    if (stop_reason == "cancelled") return std::unexpected(Fault{.cause = "cancelled its own turn"});
    if (stop_reason == "end_turn" && progress_.acts() == 0)
      return std::unexpected(Fault{.cause = "ended its turn without a word or a call of a tool"});
    return stop_reason;
  }

  [[nodiscard]] bool waits_after_refusal(std::string_view stop_reason) const {
    if (is_cancelled_ || refusal_.empty()) return false;
    return stop_reason == "cancelled" || (stop_reason == "end_turn" && progress_.acts() == acts_at_refusal_ &&
                                          parse_question(progress_.last_message()).empty());
  }

  /// Gives the way to log in with a key, if there is one.
  OrFault<std::string> initialize() {
    const JsonValue greeting = TGRUN_TRY(request(
        "initialize",
        json_object({{"protocolVersion", protocol_version},
                     {"clientCapabilities",
                      {{"fs", {{"readTextFile", false}, {"writeTextFile", false}}}, {"terminal", false}}},
                     {"clientInfo", RawJson{mcp::identity}}})));
    if (const std::string version = json_source(greeting["protocolVersion"]);
        version != std::to_string(protocol_version)) {
      return unfit(fmt::format("speaks version {} of the Agent Client Protocol, and tgrun only version {}",
                               version.empty() ? "none" : headline(version, 40), protocol_version));
    }
    return login_by_key(greeting["authMethods"]);
  }

  OrFault<JsonValue> open_session(const std::string& login) {
    const std::string parameters = json_object([&](JsonWriter& json) {
      json.field("cwd", job_->folder);
      json.key("mcpServers").objects(job_->servers, [&](const GrantedServer& server) {
        json.field("name", server.name);
        json.field("command", "/bin/sh");
        json.field("args", std::array{server.script.native()});
        json.key("env").raw("[]");
      });
      json.key("_meta").raw(job_->meta);
    });
    const JsonValue answer = TGRUN_TRY(exchange("session/new", parameters));
    const bool wants_login = json_as<std::int64_t>(answer["error"]["code"]) == auth_required;
    if (!wants_login || !job_->has_key || login.empty()) return result_of(answer);
    TGRUN_TRY(request("authenticate", json_object({{"methodId", login}})));
    return request("session/new", parameters);
  }

  OrFault<> configure(JsonValue session) {
    session_ = json_text(session["sessionId"]);
    if (session_.empty()) return unfit("answered session/new without a sessionId");
    const Choice mode = Choice::of("mode", session);
    const Choice model = Choice::of("model", session);
    Choice effort = Choice::of("thought_level", session);
    progress_.print("session", {}, {{"id", session_}, {"model", model.current}});

    // The levels of effort depend on the model.
    const JsonValue changed = TGRUN_TRY(choose(model, job_->model, "model"));
    if (is_there(changed["configOptions"])) effort = Choice::of("thought_level", changed);
    TGRUN_TRY(choose(effort, job_->effort, "effort"));
    const auto wanted = split(job_->modes, ' ');
    const auto offered = std::ranges::find_if(wanted, std::bind_front(&Choice::offers, &mode));
    if (offered != wanted.end()) TGRUN_TRY(choose(mode, *offered, "mode"));
    return {};
  }

  /// A value that is not in the list is tried too, since an agent may know more than it lists.
  OrFault<JsonValue> choose(const Choice& choice, std::string_view value, std::string_view key) {
    const bool is_in_command = choice.method.empty() && job_->command.contains(value);
    if (value.empty() || value == choice.current || is_in_command)
      return OrFault<JsonValue>(std::in_place, parser_.parse("{}"));
    if (choice.method.empty()) {
      return unfit(
          fmt::format(R"(offers no choice of {}. Give "{}" to the agent in its own way, in `run` or `args`)",
                      key, value));
    }
    const JsonValue answer = TGRUN_TRY(exchange(choice.method, choice.parameters(session_, value)));
    if (is_there(answer["error"]) && !choice.offers(value))
      return unfit(fmt::format(R"(has no {} "{}". It offers {})", key, value, list_paths(choice.values)));
    return result_of(answer);
  }

  OrFault<std::string> take_turn(std::string_view text) {
    progress_.end_message();
    const std::string block = json_object({{"type", "text"}, {"text", text}});
    is_in_turn_ = true;
    const JsonValue result = TGRUN_TRY(request(
        "session/prompt", json_object({{"sessionId", session_}, {"prompt", std::array{RawJson{block}}}})));
    progress_.end_turn(result["usage"]);
    if (progress_.has_failed()) return std::unexpected(fault_in(progress_.last_message()));
    return std::string(json_text(result["stopReason"]));
  }

  /// A value lasts until the next request.
  OrFault<JsonValue> request(std::string_view method, std::string_view parameters) {
    return result_of(TGRUN_TRY(exchange(method, parameters)));
  }

  static OrFault<JsonValue> result_of(JsonValue answer) {
    if (is_there(answer["error"])) return std::unexpected(fault_of_error(answer["error"]));
    return OrFault<JsonValue>(std::in_place, answer["result"]);
  }

  /// Serves the agent until it answers. The engine bounds a turn, by the time-out and by `idle_timeout`.
  OrFault<JsonValue> exchange(std::string_view method, std::string_view parameters) {
    agent_.send(json_object(
        {{"jsonrpc", "2.0"}, {"id", ++last_id_}, {"method", method}, {"params", RawJson{parameters}}}));
    Deadline deadline = is_in_turn_ ? Deadline::max() : std::chrono::steady_clock::now() + setup_timeout;
    for (;;) {
      const auto line = agent_.next_line(deadline);
      if (line) {
        const JsonValue message = parser_.parse(*line);
        if (is_answer(message)) return OrFault<JsonValue>(std::in_place, message);
        serve(message, *line);
      } else if (line.error() == Silence::told_to_stop && is_in_turn_) {
        deadline = std::min(deadline, std::chrono::steady_clock::now() + cancel_timeout);
        cancel();
      } else {
        return std::unexpected(fault_of(line.error(), method));
      }
    }
  }

  [[nodiscard]] bool is_answer(JsonValue message) const {
    return !is_there(message["method"]) && json_source(message["id"]) == std::to_string(last_id_);
  }

  void cancel() {
    if (std::exchange(is_cancelled_, true)) return;
    agent_.send(json_object(
        {{"jsonrpc", "2.0"}, {"method", "session/cancel"}, {"params", {{"sessionId", session_}}}}));
  }

  Fault fault_of(Silence silence, std::string_view method) {
    is_cancelled_ |= silence == Silence::told_to_stop;
    if (silence == Silence::too_long) return {.cause = "printed a line of over 64 MiB"};
    agent_.close();
    std::string cause =
        silence == Silence::ended
            ? fmt::format("ended {} before it answered {}", agent_.how_it_ended(), method)
            : fmt::format("gave no answer to {} in {}", method, format_duration(setup_timeout));
    if (!first_junk_.empty()) cause += fmt::format(", and printed \"{}\"", first_junk_);
    if (method == "initialize") cause += " (does `run` start it as an ACP agent?)";
    return {.cause = std::move(cause)};
  }

  void serve(JsonValue message, std::string_view line) {
    const std::string_view method = json_text(message["method"]);
    if (method.empty()) {
      on_junk(line);
      return;
    }
    progress_.on_sign_of_life();
    const JsonValue parameters = message["params"];
    const std::string id = json_source(message["id"]);
    if (method == "session/update") {
      // A helper of the agent's has a session of its own.
      const std::string_view session = json_text(parameters["sessionId"]);
      if (session == session_ || session.empty()) progress_.on_update(parameters["update"]);
    } else if (method == "session/request_permission" && !id.empty()) {
      agent_.send(mcp::result_message(id, decide(parameters)));
    } else if (!id.empty()) {
      agent_.send(mcp::error_message(id, mcp::no_such_method, "Method not found"));
    }
  }

  std::string decide(JsonValue request) {
    if (is_cancelled_) return std::string(permission_cancelled);
    refusal_ = objection_to(progress_.on_request(request["toolCall"]), *job_);
    acts_at_refusal_ = progress_.acts();
    if (!refusal_.empty()) progress_.print("note", "refused: " + refusal_);
    return permission_result(request["options"], refusal_.empty());
  }

  /// Such as a banner. It is no sign of life, so only the first is told.
  void on_junk(std::string_view line) {
    if (!first_junk_.empty() || trim(line).empty()) return;
    first_junk_ = headline(repair_utf8(trim(line)), 200);
    progress_.print("note", fmt::format("it printed what is not of the protocol: {}", line));
  }

  const AcpJob* job_;
  Connection agent_;
  Progress progress_;
  JsonParser parser_;
  std::uint64_t last_id_ = 0;
  std::string session_;
  std::string refusal_;  ///< Of the last call that it asked about.
  std::size_t acts_at_refusal_ = 0;
  std::string first_junk_;
  bool is_in_turn_ = false;
  bool is_cancelled_ = false;
};

}  // namespace

Result<bool> hold_session(const AcpJob& job, std::string_view prompt, const Print& print) {
  return Session(job, TGRUN_TRY(Connection::start(job.command)), print).hold(prompt);
}

}  // namespace tgrun::acp
