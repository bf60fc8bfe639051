#include "cli/dashboard/actions.hpp"

#include <algorithm>
#include <string>

#include "cli/own_program.hpp"
#include "cli/steering.hpp"
#include "cli/terminal/console.hpp"
#include "runtime/base/json/json_reader.hpp"
#include "runtime/core/state/fan_out.hpp"
#include "runtime/core/state/item_steering.hpp"
#include "runtime/core/state/standing.hpp"
#include "runtime/core/state/steer.hpp"
#include "runtime/core/state/subject.hpp"

namespace tgrun::cli {

namespace {

/// The verbs that go on with a stopped run are the program's own, which knows how to take one up.
Result<> call_verb(const RunFolder& folder, const Steering& steering) {
  const bool is_answer = steering.verb == Steering::Verb::answer;
  std::vector<std::string> words{std::string(name_of(steering.verb)), "--run=" + folder.id(), "--detach",
                                 "--json"};
  if (steering.verb == Steering::Verb::retry && !steering.text.empty())
    words.push_back("--note=" + steering.text);
  if (!steering.task.empty()) words.insert(words.end(), {"--", steering.task});
  if (is_answer) words.emplace_back("-");
  TGRUN_TRY(call_tgrun(words, is_answer ? steering.text : ""));
  return {};
}

/// An approval is of one item's work, which only that item's panel shows.
std::vector<Steering::Verb> actions_for_items(const RunState& state, TaskIndex fan_out) {
  using enum Steering::Verb;
  const TaskStatus status = state.graph.status(fan_out);
  const Progress items = progress_of_items(state, fan_out);
  std::vector<Steering::Verb> verbs;
  const auto offer = [&](Steering::Verb verb) {
    if (check_steering(state, {verb, state.graph.id(fan_out)})) verbs.push_back(verb);
  };
  if (!question_of(state, fan_out).empty()) verbs.push_back(answer);
  if (has_ended(status) || items_concerned(state, fan_out, retry) > 0) offer(retry);
  if (state.status == RunStatus::running && items.unended() > 0) offer(cancel);
  if (status != TaskStatus::skipped) offer(skip);
  if (items.of(TaskStatus::done) > 0) offer(drop);
  return verbs;
}

}  // namespace

std::size_t items_concerned(const RunState& state, TaskIndex fan_out, Steering::Verb verb) {
  const std::string& id = state.graph.id(fan_out);
  return static_cast<std::size_t>(std::ranges::count_if(spread_over_items(state, {verb, id}),
                                                        [&](const Steering& one) { return one.task != id; }));
}

std::string question_of(const RunState& state, TaskIndex task) {
  std::string_view question = state.tasks[task].open_question();
  for (const TaskIndex item : items_of(state, task)) {
    if (!state.waits_for_answer(item)) continue;
    if (!question.empty() && question != state.tasks[item].open_question()) return {};
    question = state.tasks[item].open_question();
  }
  return printable(question);
}

std::vector<Steering::Verb> actions_for(const RunState& state, TaskIndex task) {
  using enum Steering::Verb;
  if (state.spec(task).is_fan_out()) return actions_for_items(state, task);
  const TaskStatus status = state.graph.status(task);
  const auto is_allowed = [&](Steering::Verb verb) {
    return check_steering(state, {verb, state.graph.id(task)}).has_value();
  };
  std::vector<Steering::Verb> verbs;
  if (state.waits_for_answer(task)) verbs = {answer};
  if (is_allowed(approve)) verbs = {approve, reject};
  if (has_ended(status) && is_allowed(retry)) verbs.push_back(retry);
  if (status != TaskStatus::skipped && is_allowed(skip)) verbs.push_back(skip);
  const bool has_work =
      status == TaskStatus::done || (state.tasks[task].has_ever_landed() && !state.is_dropped(task));
  if (has_work && is_allowed(drop)) verbs.push_back(drop);
  return verbs;
}

Result<> act(const Store& store, std::string_view request) {
  using enum Steering::Verb;
  JsonParser parser;
  const JsonValue json = parser.parse(request);
  const auto text_of = [&](const char* key) { return std::string(json_text(json[key])); };
  const auto verb = from_name<Steering::Verb>(text_of("verb"));
  if (!verb || text_of("run").empty()) return bad_input("the request needs a run and a verb");
  const RunFolder folder = TGRUN_TRY(store.find(text_of("run")));
  const Steering steering{
      .verb = *verb, .task = text_of("task"), .text = text_of("text"), .subject = text_of("subject")};
  if (steering.subject.empty() && (verb == approve || verb == reject))
    return bad_input("the request does not say which work it decides on");

  if (verb == approve || verb == reject || verb == skip || verb == pause ||
      (verb == cancel && !steering.task.empty())) {
    TGRUN_TRY(steer_silently(folder, steering));
    return {};
  }
  if (verb == answer || verb == retry || verb == drop) {
    const RunState state = TGRUN_TRY(read_run(folder));
    const TaskIndex task = TGRUN_TRY(state.find_task(steering.task));
    TGRUN_TRY(check_subject(state, task, steering.subject));
    if (verb == answer && state.spec(task).is_fan_out() &&
        (text_of("question").empty() || text_of("question") != question_of(state, task)))
      return bad_input("its items no longer all ask that. Open each one, and answer it there.");
  } else if (verb != resume) {
    return bad_input("the dashboard has no such button");
  }
  return call_verb(folder, steering);
}

}  // namespace tgrun::cli
