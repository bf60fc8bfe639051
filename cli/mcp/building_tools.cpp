#include <algorithm>

#include <fmt/format.h>

#include "cli/mcp/launch.hpp"
#include "cli/mcp/toolsets.hpp"
#include "cli/steering.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun::cli::serving {
namespace {

using enum Parameter::Type;

Parameters task_parameters() {
  return {
      {"title", text, "A short label."},
      {"prompt", text,
       "The work, for a worker that knows nothing else: the goal, the files, what must stay as it is. "
       "#id stands for that dependency's report."},
      {"run", text, "A shell command, in place of a prompt."},
      {"deps", texts, "The ids of the tasks whose results it needs."},
      {"for_each", texts,
       "Do the task once for each of these items, each time with its own checks, review and commit. Or give "
       "only "
       "the id of one of its deps, whose report has an item a line. The prompt says ${item}, and a command "
       "reads \"$TGRUN_ITEM\"."},
      {"validation", checks,
       "How the work is checked. The engine runs each \"run\", which has to exit with 0; a reviewer "
       "judges each \"expect\"."},
      {"agent", text,
       "The worker's role: coder (the default), tester, or researcher, which only reads and whose report "
       "is its work."},
      {"tools", texts, "Servers for its worker, among those that the user allows."},
      {"locks", texts, "Names, such as a port or a database, that no two tasks hold at once."},
      {"protect", texts, "In a git repository, patterns of paths that it may not change."},
      {"may_change", texts,
       "Patterns of the existing tests or test scripts that its work has to change, as a rename does."},
      {"red_until", text, "It only writes tests, which are red until the task of this id makes them pass."},
      {"priority", count, "1 to 10; higher starts first."},
      {"approve", flag, "Wait for a person before it is done."}};
}

/// The arguments that are keys of a plan, without those that are only for the tool.
Draft::Keys keys_among(JsonValue arguments, std::initializer_list<const char*> own) {
  Draft::Keys keys = Draft::keys_of(arguments);
  for (const char* name : own) keys.erase(name);
  return keys;
}

Result<Reply> after_change(const Session& session, std::string done) {
  if (!session.draft_file.empty())
    TGRUN_TRY(write_file(session.draft_file, session.draft->tasks().empty() ? "" : session.draft->json()));
  const std::string faults = session.draft->tasks().empty() ? "" : session.draft->faults();
  return faults.empty()
             ? done
             : done.append(" The draft cannot run until this is mended, with create_task or update_task:\n")
                   .append(faults);
}

Result<Reply> open_draft(Session& session, JsonValue arguments) {
  constexpr std::size_t max_name_bytes = 60;
  const std::string intent = scalar_text(arguments["intent"]);
  Draft::Keys settings = keys_among(arguments, {"intent"});
  settings["goal"] = to_json(intent);
  if (settings["name"].empty()) settings["name"] = to_json(headline(trim(intent), max_name_bytes));
  const bool drops_tasks = session.draft && !session.draft->tasks().empty();
  session.draft =
      TGRUN_TRY(Draft::open(settings, TGRUN_TRY(session.user.load_options(std::filesystem::current_path()))));
  session.run.clear();
  return after_change(session, fmt::format("An empty draft is open{}. Add its tasks with create_task.",
                                           drops_tasks ? ", in place of the one before" : ""));
}

Result<Reply> create_task(Session& session, JsonValue arguments) {
  Draft::Keys keys = keys_among(arguments, {"run_id"});
  keys.erase("status");
  keys.erase("result");
  if (const std::string status = scalar_text(arguments["status"]);
      (!status.empty() && status != "pending") || !scalar_text(arguments["result"]).empty())
    return bad_input("a new task has no \"status\" or \"result\": none arrives done");
  if (session.means_draft(arguments))
    return after_change(session,
                        fmt::format("Task {} is in the draft.", TGRUN_TRY(session.draft->create(keys))));
  if (session.run.empty() && scalar_text(arguments["run_id"]).empty())
    return bad_input("no draft is open. Call plan first, or give a \"run_id\" to add to.");

  const ChosenRun run = TGRUN_TRY(ChosenRun::read(TGRUN_TRY(session.folder_for(arguments))));
  TGRUN_TRY(session.check_budget_of(run.state));
  Draft::settle_for_each(keys);
  for (std::size_t number = run.state.tasks.size() + 1; keys["id"].empty(); ++number) {
    if (const std::string id = fmt::format("t{}", number); !run.state.graph.find(id))
      keys["id"] = to_json(id);
  }
  const std::string added =
      TGRUN_TRY(call_tgrun(Words{"add", "-", "--run=" + run.state.id} + model_options(session.user.tools) +
                               pick_options(session.user.picked),
                           Draft::json_of(keys)));
  return fmt::format("{}Its id is {}. Call run to see it done.", added, keys["id"]);
}

Result<TaskEdit> edit_of(const Draft::Keys& changes, const TaskSpec& task) {
  constexpr int top_priority = 10;
  TaskEdit edit;
  JsonParser parser;
  for (const auto& [key, json] : changes) {
    const JsonValue value = parser.parse(json);
    if (json.empty() && key != "deps")
      return bad_input(fmt::format("once the run has started, \"{}\" cannot be taken out", key));
    if (key == "title") {
      edit.title = scalar_text(value);
    } else if (key == "prompt" || key == "run") {
      (key == "run" ? edit.run : edit.prompt) = scalar_text(value);
    } else if (key == "priority") {
      edit.priority = parse_number<int>(scalar_text(value)).value_or(0);
      if (edit.priority < 1 || edit.priority > top_priority)
        return bad_input("\"priority\" must be a whole number from 1 to 10");
    } else if (key == "deps") {
      edit.more_deps = scalar_texts(value);
      for (const std::string& dependency : task.deps) {
        if (std::ranges::count(edit.more_deps, dependency) == 0)
          return bad_input(
              fmt::format("once the run has started, \"deps\" can only grow; keep \"{}\" in it", dependency));
      }
    } else {
      return bad_input(
          fmt::format("the run has started, so \"{}\" cannot be changed: a task's checks, reviewer and "
                      "approval stay as they are. You can change its title, prompt, run, priority and deps, "
                      "or add a task with create_task.",
                      key));
    }
  }
  return edit;
}

Result<Reply> change_task(Session& session, const std::string& id, const Draft::Keys& changes,
                          JsonValue arguments) {
  const bool removes = json_flag_of(arguments["remove"]);
  if (session.means_draft(arguments)) {
    TGRUN_TRY(removes ? session.draft->remove(id) : session.draft->update(id, changes));
    return after_change(session, fmt::format("Task {} is {}.", id, removes ? "removed" : "changed"));
  }
  if (removes) return bad_input("the run has started, so no task can be removed. Call cancel with its id.");
  const auto [folder, state] = TGRUN_TRY(ChosenRun::read(TGRUN_TRY(session.folder_for(arguments))));
  const TaskEdit edit = TGRUN_TRY(edit_of(changes, state.spec(TGRUN_TRY(state.find_task(id)))));
  TGRUN_TRY(steer_silently(folder, {.verb = Steering::Verb::edit, .task = id, .edit = edit}));
  return fmt::format("Task {} is changed. If it has failed, call retry.", id);
}

Result<Reply> submit_task(Session& session, const std::string& id, JsonValue arguments) {
  const std::string report = scalar_text(arguments["result"]);
  if (trim(report).empty())
    return bad_input("\"result\" is missing: say what you did, for the task's reviewer and its dependants");
  Launch what{.words = {"submit", "--report=" + report}, .task = id, .is_submission = true};
  if (session.means_draft(arguments)) {
    what.words.emplace_back("--plan=-");
    return launch_draft(session, what, arguments);
  }
  what.run = TGRUN_TRY(session.folder_for(arguments));
  return launch(session, what, arguments);
}

Result<Reply> update_task(Session& session, JsonValue arguments) {
  const std::string id = scalar_text(arguments["id"]);
  const std::string status = normalized(scalar_text(arguments["status"]));
  const Draft::Keys changes = keys_among(arguments, {"id", "run_id", "status", "result", "remove"});
  const bool changes_task = !changes.empty() || json_flag_of(arguments["remove"]);
  if (status.empty())
    return changes_task ? change_task(session, id, changes, arguments)
                        : bad_input("nothing is changed: give the keys to change, or a \"status\"");
  if (!session.draft_file.empty()) return bad_input("you only plan, so a task has no \"status\" here");
  if (changes_task) return bad_input("change a task and its \"status\" in two calls");
  if (status == "completed" || status == "done") return submit_task(session, id, arguments);
  if (status != "in_progress" && status != "pending")
    return bad_input("\"status\" can only be completed. To give a task up, call cancel.");
  TGRUN_TRY(session.means_draft(arguments) ? session.draft->update(id, {}) : Result<>());
  return fmt::format(
      "Nothing is recorded until you have done task {}. Then call update_task with the status completed, and "
      "a result.",
      id);
}

}  // namespace

std::vector<Tool> building_tools(Session& session) {
  const bool only_plans = !session.draft_file.empty();
  Parameters creating = Parameters{{"id", text, "A short unique name without spaces."}} + task_parameters();
  Parameters updating =
      Parameters{{"id", text, "The task's id.", true}, {"remove", flag, "Take it out of the draft."}} +
      task_parameters();
  Parameters planning{{"intent", text, "What the whole plan is to achieve.", true},
                      {"name", text, "A short name."},
                      {"validation", checks, "Checks for every task. They have to pass before any work too."},
                      {"setup", text,
                       "In a git repository, a command that installs what the checks need into a fresh "
                       "checkout. Default: the usual one for the project's toolchain."}};
  if (!only_plans) {
    creating.push_back(run_parameter);
    updating.insert(updating.end(),
                    {{"status", text, "completed: you have done it yourself, in the working directory."},
                     {"result", text, "With that status, your report of the work."},
                     run_parameter});
    planning.insert(
        planning.end(),
        {{"worker", text, "Who executes prompts, such as claude, unless the user has picked one."},
         {"reviewer", text, "Who reviews. Default: the worker, in a fresh dispatch."},
         {"isolation", text, "worktree, or shared to work in the folder itself."}});
  }
  return {make_tool("plan", "Declare what a plan is for, and open an empty draft of it.", planning,
                    std::bind_front(open_draft, std::ref(session)), Others::passed_on),
          make_tool("create_task",
                    fmt::format("Add a task to the draft{}. It needs a prompt or a run. Tasks that do not "
                                "depend on each other run side by side. One that needs a server also takes "
                                "\"services\", as in {{\"db\": {{\"run\": COMMAND, \"ready\": COMMAND}}}}.",
                                only_plans ? "" : ", or to the run once that has started"),
                    creating, std::bind_front(create_task, std::ref(session)), Others::passed_on),
          make_tool(
              "update_task",
              fmt::format("Change the given keys of a task; null takes one out.{}",
                          only_plans ? ""
                                     : " Once the run has started, its checks, reviewer and approval stay as "
                                       "they are. The status completed submits your own work "
                                       "to the task's checks and reviewer, and only they can make it done."),
              updating, std::bind_front(update_task, std::ref(session)), Others::passed_on)};
}

}  // namespace tgrun::cli::serving
