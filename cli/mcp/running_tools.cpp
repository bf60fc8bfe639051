#include <fmt/format.h>

#include "cli/mcp/launch.hpp"
#include "cli/mcp/toolsets.hpp"
#include "cli/steering.hpp"
#include "cli/terminal/status_view.hpp"

namespace tgrun::cli::serving {
namespace {

/// The words that give a plan the call's `inputs`.
Result<Words> input_options(JsonValue arguments) {
  Words words;
  const auto inputs = json_as<simdjson::dom::object>(arguments["inputs"]);
  if (!inputs) {
    if (json_text(arguments["inputs"]).empty()) return words;
    return bad_input(R"("inputs" must be an object, as in {"name": "value"})");
  }
  for (const auto field : *inputs) {
    const JsonValue value{simdjson::dom::element(field.value)};
    words.push_back(
        fmt::format("--set={}={}", field.key, value.is_bool() ? json_source(value) : scalar_text(value)));
    if (!(value.is_string() || value.is_number() || value.is_bool()) || words.back().contains('\0'))
      return bad_input(fmt::format("the value of the input \"{}\" must be text", field.key));
  }
  return words;
}

Result<Reply> run_plan(Session& session, JsonValue arguments) {
  const std::string file = scalar_text(arguments["file"]);
  const JsonValue graph = arguments["graph"];
  const bool has_graph = is_there(graph) && json_source(graph) != "{}" && json_source(graph) != R"("")";
  const std::array given{!file.empty(), has_graph, !scalar_text(arguments["run_id"]).empty()};
  if (std::ranges::count(given, true) > 1)
    return bad_input(R"(give only one of "file", "graph" and "run_id")");

  const Words inputs = TGRUN_TRY(input_options(arguments));
  if (has_graph)
    return launch(session,
                  {.words = Words{"run", "-"} + inputs,
                   .input = graph.is_string() ? std::string(json_text(graph)) : json_source(graph)},
                  arguments);
  if (!file.empty()) {
    Words words{"run", (file.starts_with('-') ? "./" : "") + file};
    if (json_flag_of(arguments["fresh"])) words.emplace_back("--fresh");
    return launch(session, {words + inputs}, arguments);
  }
  if (session.means_draft(arguments)) return launch_draft(session, {Words{"run", "-"} + inputs}, arguments);
  if (!inputs.empty())
    return bad_input(
        R"(a run keeps its inputs, and other values are another run. Give them with a "file" or a "graph".)");
  if (session.run.empty() && !given.back())
    return bad_input(
        R"(there is nothing to run. Give a "file", a "graph" or a "run_id", or call plan first.)");
  const RunFolder run = TGRUN_TRY(session.folder_for(arguments));
  return launch(session, {.words = {"resume"}, .run = run}, arguments);
}

Result<Reply> retry_task(Session& session, JsonValue arguments) {
  const RunFolder run = TGRUN_TRY(session.folder_for(arguments));
  Launch what{.words = {"retry"}, .run = run, .task = scalar_text(arguments["task"])};
  if (const std::string note = scalar_text(arguments["note"]); !note.empty())
    what.words.push_back("--note=" + note);
  return launch(session, what, arguments);
}

Result<Reply> answer_task(Session& session, JsonValue arguments) {
  const std::string text = scalar_text(arguments["text"]);
  if (text.empty()) return bad_input("\"text\" is missing: give the answer");
  const RunFolder run = TGRUN_TRY(session.folder_for(arguments));
  return launch(session,
                {.words = {"answer"}, .run = run, .task = scalar_text(arguments["task"]), .answer = text},
                arguments);
}

/// A verb with its one positional argument, which is the tool's `operand`.
Result<Reply> call_verb(Words words, const char* operand, JsonValue arguments) {
  if (json_flag_of(arguments["json"])) words.emplace_back("--json");
  if (const std::string value = scalar_text(arguments[operand]); !value.empty())
    words = words + Words{"--", value};
  return TGRUN_TRY(call_tgrun(words));
}

Result<Reply> call_verb_on_run(const Session& session, const char* verb, JsonValue arguments) {
  const RunFolder run = TGRUN_TRY(session.folder_for(arguments));
  return call_verb({verb, "--run=" + run.id()}, "task", arguments);
}

Result<Reply> show_status(const Session& session, JsonValue arguments) {
  if (!json_flag_of(arguments["wait"])) return call_verb_on_run(session, "status", arguments);
  return await_run(TGRUN_TRY(session.folder_for(arguments)), json_flag_of(arguments["json"]));
}

Result<Reply> serve_dashboard(Session& session, JsonValue arguments) {
  const auto folder = session.folder_for(arguments);
  if (!folder && is_there(arguments["run_id"])) return std::unexpected(folder.error());
  // The model is given the address, so the page has no buttons.
  if (!session.dashboard)
    session.dashboard = TGRUN_TRY(DashboardServer::start(TGRUN_TRY(Store::of_user()), {}, Access::read));
  return fmt::format("The user can open this for as long as this server lives: {}{}",
                     session.dashboard->url(), folder ? "#run=" + folder->id() : "");
}

Result<Reply> final_answer(const Session& session, JsonValue arguments) {
  if (session.means_draft(arguments))
    return bad_input("the draft has not run, so all its tasks are open. Call run first.");
  const RunFolder folder = TGRUN_TRY(session.folder_for(arguments));
  TGRUN_TRY(
      steer_silently(folder, {.verb = Steering::Verb::summarize, .text = scalar_text(arguments["summary"])}));
  const RunState state = TGRUN_TRY(read_run(folder));
  return fmt::format("The summary is recorded. {}.{}", run_headline(state),
                     state.all_done() ? "" : " Tell the user what is not done.");
}

}  // namespace

std::vector<Tool> running_tools(Session& session) {
  using Type = Parameter::Type;
  const Parameter detach{"detach", Type::flag,
                         "Return at once with the run's id, and leave it running. For a long run."};
  const Parameter task{"task", Type::text, "The task's id.", true};
  const auto on_run = [&](const char* verb) {
    return std::bind_front(call_verb_on_run, std::cref(session), verb);
  };
  return {
      make_tool(
          "run",
          "Run a whole graph, and answer when it has ended or needs a person. With no file, graph or "
          "run_id, that is your draft, or your run so far.",
          {{"file", Type::text, "A plan in YAML or JSON. Its unfinished run goes on."},
           {"graph", Type::object,
            R"(A plan: {"tasks": [{"id", "prompt" or "run", "deps", "validation": [{"run"}]}]}.)"},
           {"run_id", Type::text, "A run to go on with. Its failed tasks get fresh attempts."},
           {"inputs", Type::object, "Values for the plan's inputs, by name. Other values are another run."},
           {"fresh", Type::flag, "With a file, start a new run."},
           detach,
           json_parameter},
          std::bind_front(run_plan, std::ref(session))),
      reading(make_tool("status", "Show a run and its tasks.",
                        {run_parameter,
                         {"wait", Type::flag, "Answer when it has ended, or needs a person."},
                         json_parameter},
                        std::bind_front(show_status, std::cref(session)))),
      reading(make_tool("show",
                        "Show a task, with the report, the checks and the verdict of each attempt. For a "
                        "task with for_each, its items.",
                        {task, run_parameter, json_parameter}, on_run("show"))),
      make_tool("retry", "Have a worker do a failed or done task again, and then all that depends on it.",
                {task, {"note", Type::text, "A hint for its worker."}, run_parameter, detach, json_parameter},
                std::bind_front(retry_task, std::ref(session))),
      make_tool("answer",
                "Answer a waiting task's question, and go on with it. Yours can settle what the task leaves "
                "open. To waive what it asks, the user has to run `tgrun answer`.",
                {task,
                 {"text", Type::text, "The answer. Ask the user unless you know it.", true},
                 run_parameter,
                 detach,
                 json_parameter},
                std::bind_front(answer_task, std::ref(session))),
      make_tool("cancel", "Stop a live run, which can be resumed, or give one task up.",
                {{"task", Type::text, "A task's id. Default: the whole run."}, run_parameter, json_parameter},
                on_run("cancel")),
      reading(make_tool("list", "List the runs, newest first.", {json_parameter},
                        std::bind_front(call_verb, Words{"list"}, ""))),
      reading(make_tool("dash", "Serve the dashboard on this machine, and give its address.", {run_parameter},
                        std::bind_front(serve_dashboard, std::ref(session)))),
      make_tool("prune",
                "Remove old runs for good, of all the user's projects. Only when the user asks for it. Live "
                "runs and branches stay.",
                {{"age", Type::text, "Unwritten for this long, such as 72h or 30d (the default); or all."},
                 json_parameter},
                std::bind_front(call_verb, Words{"prune"}, "age")),
      make_tool("final_answer",
                "Record your summary of the run. It is refused while a task is open, and makes none done.",
                {{"summary", Type::text, "What came of it.", true}, run_parameter},
                std::bind_front(final_answer, std::cref(session)))};
}

}  // namespace tgrun::cli::serving
