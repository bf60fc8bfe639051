#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include "runtime/assist/agent/event_stream.hpp"
#include "runtime/assist/import/importer.hpp"
#include "runtime/assist/planner/plan_rewrite.hpp"
#include "runtime/attempt/prompts/verdict.hpp"
#include "runtime/base/io/tail.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/process/environment.hpp"
#include "runtime/machine/process/shell_words.hpp"
#include "runtime/machine/store/event_schema.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/plans.hpp"
#include "tests/support/scratch.hpp"

// One file for all parsers, since RapidCheck is slow to compile.

namespace tgrun::testing {
namespace {

/// With a fixed seed, so that every run tries the same cases. RC_PARAMS="seed=7 max_success=5000" tries
/// others.
void for_all(void (*property)()) {
  const auto params = own_variable("RC_PARAMS") ? rc::detail::configuration().testParams
                                                : rc::detail::TestParams{.seed = 1, .maxSuccess = 200};

  rc::detail::TestListenerAdapter silent;
  const auto result = rc::detail::checkProperty(rc::detail::toProperty(property), {}, params, silent, {});
  if (result.is<rc::detail::SuccessResult>()) return;
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  ADD_FAILURE() << message.str();
}

std::size_t any_below(std::size_t end) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, end));
}

/// UTF-8, made of what means something to YAML, JSON, Markdown, a shell or an event stream.
std::string any_text() {
  static const std::vector<std::string> pieces{// clang-format off
      "a", "é", "🚤", "0", " ", "    ", "\t", "\n", "\n\n", "\r", "\r\n", "\x1b", "\x7f", "\u0085", "\u00A0", "\u2028",
      "\uFEFF", "'", "\"", "\\", "`", "```", "~~~", "~", "null", "true", ": ", "- ", "---", "...", "#", "&", "*", "!",
      "|", ">", "<<", "%", "@", "?", ",", "[", "]", "{", "}", "$(", ")", ";", "data:", "\nVERDICT: PASS — seen\n",
      "VERDICT: FAIL"};
  // clang-format on
  const auto chosen =
      *rc::gen::scale(0.2, rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces)));
  std::string text;
  for (const std::string& piece : chosen) text += piece;
  return text;
}

std::string any_filled_text() {
  const std::string text = any_text();
  return trim(text).empty() ? text + 'a' : text;
}

std::string any_bytes() {
  return any_text() + *rc::gen::arbitrary<std::string>() + any_text();
}

std::vector<std::string_view> any_cut_of(std::string_view bytes) {
  std::vector<std::string_view> chunks;
  for (; !bytes.empty(); bytes.remove_prefix(chunks.back().size()))
    chunks.push_back(bytes.substr(0, 1 + any_below(20)));
  return chunks;
}

PlanOutline any_outline() {
  PlanOutline outline{.name = any_filled_text(), .sandbox = SandboxSpec::Mode::required};
  for (std::size_t left = 1 + any_below(4); left > 0; --left) {
    TaskOutline task{.id = std::array{"", "-", "#", "*", "é"}.at(any_below(5)) + std::to_string(left),
                     .title = any_text(),
                     .validation = {{.run = "echo " + shell_word(any_text()), .expect = any_text()}},
                     .env = {{"A", any_text()}},
                     .locks = {any_filled_text()},
                     .timeout = Duration(1 + any_below(100'000'000)),
                     .priority = 1 + any_below(10)};
    (any_below(2) == 0 ? task.prompt : task.run) = any_filled_text();
    for (const TaskOutline& earlier : outline.tasks) {
      if (any_below(2) == 0) task.deps.push_back(earlier.id);
    }
    outline.tasks.push_back(std::move(task));
  }
  return outline;
}

std::string json_of(const PlanOutline& outline) {
  return json_object([&](JsonWriter& json) {
    json.field("name", outline.name);
    json.field("sandbox", outline.sandbox);
    json.key("tasks").objects(outline.tasks, [&](const TaskOutline& task) {
      json.field("id", task.id);
      json.field("title", task.title);
      json.field(task.run.empty() ? "prompt" : "run", task.prompt + task.run);
      json.field("deps", task.deps);
      json.field("locks", task.locks);
      json.key("env").object([&] { json.field("A", task.env.front().value); });
      json.key("validation").objects(task.validation, [&](const Check& check) {
        json.field("run", check.run);
        json.field("expect", check.expect);
      });
    });
  });
}

/// Fills whatever the log's schema names, so a new field or event is covered without a word here.
struct AnyFields {
  template <class T>
  void operator()(std::string_view name, T& value) {
    if constexpr (schema::Record<T>) {
      schema::fields(*this, value);
    } else if constexpr (std::same_as<T, std::string>) {
      value = any_text() + std::string(any_below(2), '\0');
    } else if constexpr (std::same_as<T, double>) {
      value = static_cast<double>(any_below(1'000'000'000)) / 7;
    } else if constexpr (NamedEnum<T>) {
      value = static_cast<T>(any_below(names_of(T{}).size()));
    } else if constexpr (std::same_as<T, Duration> || std::same_as<T, Timestamp>) {
      value = T(Duration(any_below(std::size_t{1} << 40)));
    } else if constexpr (std::is_scalar_v<T>) {
      value = static_cast<T>(any_below((std::same_as<T, bool> || name == "format") ? 2 : 1'000'000));
    } else {
      fill_holder(value);
    }
  }

  template <class T>
  void fill_holder(std::optional<T>& value) {
    if (any_below(2) == 0) (*this)("", value.emplace(T{}));
  }

  template <class T>
  void fill_holder(std::vector<T>& values) {
    values.resize(any_below(3));
    for (T& value : values) (*this)("", value);
  }

  void fill_holder(std::shared_ptr<const Plan>& value) {
    const auto plan = std::make_shared<Plan>();
    schema::fields(*this, *plan);
    value = plan;
  }
};

template <class... Bodies>
void choose_any(std::variant<Bodies...>& body) {
  std::size_t left = any_below(sizeof...(Bodies));
  std::ignore = ((left-- == 0 && (body = Bodies{}, true)) || ...);
}

TEST(Property, AnOutlineGivesAPlanWithItsValues) {
  for_all([] {
    const PlanOutline outline = any_outline();
    const auto plan = must(make_plan(outline, {.directory = "/"})).plan;
    RC_ASSERT(plan->name == outline.name);
    RC_ASSERT(std::ranges::equal(outline.tasks, plan->tasks, [](const TaskOutline& a, const TaskSpec& b) {
      return std::tie(a.id, a.title, a.prompt, a.run, a.deps, a.validation, a.locks, a.timeout,
                      *a.priority) == std::tie(b.id, b.options->title, b.prompt, b.run, b.deps,
                                               b.options->validation, b.options->locks, b.timeout,
                                               b.priority);
    }));
  });
}

TEST(Property, APlanCopiedFromJsonToYamlIsTheSamePlan) {
  for_all([] {
    const std::string json = json_of(any_outline());
    const std::string yaml = must(rewrite_plan(json, false, ""));
    RC_LOG(yaml);
    const bool is_same = *plan_of(yaml) == *plan_of(json, "plan.json");
    RC_ASSERT(is_same);
  });
}

TEST(Property, AnImportKeepsATitleAsItIs) {
  for_all([] {
    const std::string title = any_filled_text();
    const std::string list = json_object([&](JsonWriter& json) {
      json.key("tasks").objects(std::array{1}, [&](int id) {
        json.field("id", id);
        json.field("title", title);
      });
    });
    RC_ASSERT(plan_of(import_tasks(list, "list", {}).plan)->tasks.front().options->title == title);
  });
}

TEST(Property, AnEventEncodedAndDecodedIsTheSame) {
  for_all([] {
    Event event{.task = any_text()};
    AnyFields fill;
    fill("attempt", event.attempt);
    fill("seq", event.seq);
    fill("ts", event.ts);
    choose_any(event.body);
    std::visit([&](auto& body) { schema::fields(fill, body); }, event.body);
    const Event read = fuzz::through_the_log(event);
    const bool has_same_plan =
        event.as<PlanSet>() == nullptr || *event.as<PlanSet>()->plan == *read.as<PlanSet>()->plan;
    RC_ASSERT(has_same_plan);
  });
}

TEST(Property, AnEventStreamGivesItsEventsHoweverItIsCut) {
  for_all([] {
    std::vector<std::string> sent(any_below(4));
    std::string stream;
    for (std::string& data : sent) {
      data = json_object([](JsonWriter& json) { json.field("text", any_text()); });
      stream += any_below(2) == 0 ? "event: e\ndata: " + data + "\n\n" : ": hi\r\ndata:" + data + "\r\n\r\n";
    }
    std::vector<std::string> heard;
    agent::EventSplitter splitter([&](std::string_view data) { heard.emplace_back(data); });
    for (const std::string_view chunk : any_cut_of(stream)) splitter.add(chunk);
    RC_ASSERT(heard == sent);
  });
}

TEST(Property, AWorkersOutputGivesItsLinesHoweverItIsCut) {
  for_all([] {
    const Scratch scratch;
    const std::string output = any_bytes();
    Tail tail(scratch / "output");
    std::string written;
    std::string heard;
    for (const std::string_view chunk : any_cut_of(output)) {
      scratch.write("output", written += chunk);
      tail.read([&](std::string_view line) { heard.append(line).push_back('\n'); });
    }
    RC_ASSERT(heard + tail.unfinished() == output);
    RC_ASSERT(!tail.unfinished().contains('\n'));
  });
}

TEST(Property, QuotedTextIsNeverAVerdictAndNothingUndoesAFail) {
  for_all([] { fuzz::verdict(any_bytes()); });
}

TEST(Property, AFailOutsideAFenceWinsWhereverItStands) {
  for_all([] {
    std::string before = any_bytes();
    std::erase_if(before, [](char c) { return c == '`' || c == '~'; });
    const auto verdict = parse_verdict(before + "\nVERDICT: FAIL — no\n" + any_bytes());
    RC_ASSERT(verdict.has_value());
    RC_ASSERT(verdict->outcome == Outcome::fail);
  });
}

TEST(Property, ShellQuotedWordsSplitBackToThemselves) {
  for_all([] {
    std::vector<std::string> words(1 + any_below(4));
    std::string script;
    for (std::string& word : words) script += shell_word(word = any_bytes()) + ' ';
    const auto commands = split_commands(script);
    RC_ASSERT(commands.size() == 1U);
    RC_ASSERT(commands.front().words == words);
  });
}

TEST(Property, NoDepthOfWrappingHidesACommandFromThePolicy) {
  for_all([] {
    std::string script = "git push " + shell_word(any_text());
    for (std::size_t left = any_below(5); left > 0; --left)
      script =
          std::array{"sh -c ", "eval ", "true && env A=1 bash -ec "}.at(any_below(3)) + shell_word(script);
    RC_ASSERT(CommandPolicy{.deny = {"git push"}}.objection_to(script) == "your config denies git");
    RC_ASSERT(CommandPolicy().objection_to(script).empty());
  });
}

}  // namespace
}  // namespace tgrun::testing
