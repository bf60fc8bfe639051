#include <atomic>
#include <fstream>
#include <map>

#include <unistd.h>

#include "host.hpp"

namespace tgrun::testing {
namespace {

using ::testing::HasSubstr;

class OwnCode : public Host {
 protected:
  OwnCode() {
    own.executors["w"] = [](const Job& job) { return "attempt " + std::to_string(job.attempt); };
    own.reviewers["w"] = [](const Job&) { return Verdict{Outcome::pass, "seen"}; };
  }

  TaskReport task(const std::string& keys) {
    return must(run("tasks: {a: {prompt: Do it, worker: w, " + keys + "}}").task("a"));
  }

  Callbacks& own = options.callbacks;
};

TEST_F(OwnCode, AnAttemptIsGatedReviewedAndRetriedWithFeedback) {
  std::vector<std::string> told;
  own.executors["w"] = [&](const Job& job) {
    told.push_back(job.prompt);
    if (job.attempt == 1) throw std::runtime_error("out of ink");
    return "attempt " + std::to_string(job.attempt);
  };
  own.gates["g"] = [](const Job& job) {
    return job.claim == "attempt 2" ? bad_input("too soon") : Result<std::string>("fine");
  };
  own.reviewers["w"] = [](const Job& job) {
    return Verdict{job.attempt == 3 ? Outcome::fail : Outcome::pass, "of " + job.claim};
  };
  const TaskReport end = task("validation: {call: g}, max_attempts: 4");
  EXPECT_TRUE(end.verified);
  EXPECT_EQ(end.attempts.back().verdict->evidence, "of attempt 4");
  EXPECT_THAT(told, ::testing::ElementsAre(HasSubstr("Do it"), HasSubstr("it threw: out of ink"),
                                           HasSubstr("too soon"), HasSubstr("said FAIL: of attempt 3")));
}

TEST_F(OwnCode, EachItemOfAFanOutIsACallOfItsOwn) {
  own.executors["w"] = [](const Job& job) {
    return job.task->prompt + " " + job.task->options->item.value().text;
  };
  const auto plan = must(engine().make_plan(
      {.workdir = work,
       .worker = "w",
       .tasks = {{.id = "a", .prompt = "${verb} ${item}:", .for_each = ForEach{.items = {"x", "y"}}}},
       .inputs = {{"verb", "Port"}}}));
  const RunReport end = must(must(engine().start({.plan = plan})).wait());
  EXPECT_EQ(must(end.result("a")), "## x\n\nPort x: x\n\n## y\n\nPort y: y\n");
}

TEST_F(OwnCode, ACallbackCanAskAndItsHostAnswers) {
  own.executors["w"] = [](const Job& job) {
    return job.feedback.contains("blue") ? "painted" : "BLOCKED: which colour?";
  };
  const RunReport asked = run("tasks: {a: {prompt: Paint it, worker: w, max_attempts: 1}}");
  EXPECT_EQ(asked.status(), RunStatus::waiting);
  EXPECT_EQ(must(asked.task("a")).question, "which colour?");
  EXPECT_FALSE(must(engine().steer(asked.id(), {Steering::Verb::answer, "a", "blue"})));
  EXPECT_EQ(must(engine().report(asked.id())).status(), RunStatus::interrupted);
  EXPECT_EQ(must(must(must(engine().start({.resume = asked.id()})).wait()).result("a")), "painted");
}

TEST_F(OwnCode, OnlyAnAnswerThatItsEventCannotHoldGetsAFile) {
  const std::string long_output(100'000, 'x');
  own.gates["g"] = [&](const Job&) { return Result<std::string>(long_output); };
  const tgrun::Run live = start("tasks: {a: {prompt: Do it, worker: w, validation: {call: g}}}");
  EXPECT_EQ(must(must(live.wait()).task("a")).attempts.back().verdict->evidence, "seen");
  std::map<std::string, std::uintmax_t> sizes;
  for (const auto& file : std::filesystem::directory_iterator(live.folder() / "logs"))
    sizes[file.path().stem().extension()] = file.file_size();
  EXPECT_THAT(sizes,
              ::testing::ElementsAre(::testing::Pair(".executor", 9), ::testing::Pair(".gate", 100'000)));
}

TEST_F(OwnCode, WhatItDoesToItsThreadReachesNoCommand) {
  own.executors["w"] = [](const Job&) { return std::to_string(::nice(1)); };
  const RunReport end = run("tasks: {a: {prompt: Do it, worker: w}, b: {deps: a, run: nice}}");
  EXPECT_EQ(must(end.result("b")), std::to_string(::nice(0)) + "\n");
}

TEST_F(OwnCode, ItsErrorIsTheCauseThatTheHostReads) {
  own.executors["w"] = [](const Job&) { return bad_input("the database is down"); };
  EXPECT_EQ(task("").cause, "the worker w failed: the database is down");
}

TEST_F(OwnCode, AReviewerThatThrowsOrGivesNoEvidencePassesNothing) {
  int asked = 0;
  own.reviewers["w"] = [&](const Job&) {
    return ++asked == 1 ? throw std::runtime_error("no") : Verdict{Outcome::pass, " "};
  };
  EXPECT_THAT(task("").cause, HasSubstr("no verdict in 3 reviews"));
}

TEST_F(OwnCode, ATimeOutAsksItToStopAndWhatItThenSaysIsNoPass) {
  own.gates["g"] = [](const Job& job) { return await_stop(job), "green"; };
  EXPECT_THAT(task("validation: {call: g, timeout: 50ms}, max_attempts: 1").cause, HasSubstr("timed out"));
}

TEST_F(OwnCode, ItsCostIsCountedAndABudgetStopsIt) {
  own.executors["w"] = [](const Job& job) {
    job.report_usage({.cost_usd = 2});
    return await_stop(job), "";
  };
  const RunReport end = run("budget_usd: 1\ntasks: {a: {prompt: x, worker: w}}");
  EXPECT_THAT(end.cause(), HasSubstr("budget"));
  EXPECT_EQ(end.cost_usd(), 2.0);
}

TEST_F(OwnCode, ItStopsAtTheDefaultBudgetUnlessThatIsLifted) {
  own.executors["w"] = [](const Job& job) { return job.report_usage({.cost_usd = 60}), ""; };
  PlanOutline outline{.workdir = work,
                      .worker = "w",
                      .tasks = {{.id = "a", .prompt = "x", .require_review = false},
                                {.id = "b", .prompt = "x", .deps = {"a"}, .require_review = false}}};
  const auto cause = [&] {
    return must(must(engine().start({.plan = must(engine().make_plan(outline))})).wait()).cause();
  };
  EXPECT_THAT(cause(), HasSubstr("default budget of $50.00"));
  outline.budget_usd = no_budget;
  EXPECT_EQ(cause(), "");
}

TEST_F(OwnCode, ANameThatIsNotRegisteredIsRefusedBeforeAnyWork) {
  own.executors["only"] = own.executors["w"];
  EXPECT_THAT(error_of(engine().start({.plan = plan_of("tasks: {a: {run: x, validation: {call: g}}}")})),
              HasSubstr("the gate \"g\""));
  EXPECT_THAT(error_of(engine().start({.plan = plan_of("tasks: {a: {prompt: x, worker: only}}")})),
              HasSubstr("the reviewer \"only\""));
  EXPECT_TRUE(engine().runs().empty());
}

TEST_F(OwnCode, MoreOfThemBlockAtOnceThanTheEngineHasThreadsOfItsOwn) {
  constexpr int count = 40;
  std::atomic<int> inside = 0;
  options.max_workers = count;
  own.executors["w"] = [&](const Job&) { return ++inside, await([&] { return inside == count; }), ""; };
  PlanOutline outline{.workdir = work, .worker = "w"};
  for (int i = 0; i < count; ++i) outline.tasks.push_back({.id = std::to_string(i), .prompt = "Meet."});
  EXPECT_EQ(must(must(engine().start({.plan = must(engine().make_plan(outline))})).wait()).status(),
            RunStatus::done);
}

TEST_F(OwnCode, InWorktreeIsolationItsWorkIsCommittedAndReviewedThere) {
  ASSERT_EQ(run("tasks: {a: {run: git init -q}}").status(), RunStatus::done);
  options.store = Storage(work / ".git/store");
  destroy_engine();
  own.executors["w"] = [](const Job& job) {
    return std::ofstream(job.directory / "made") << "by the host\n", "";
  };
  own.reviewers["w"] = [](const Job& job) {
    return Verdict{job.prompt.contains("+by the host") ? Outcome::pass : Outcome::fail, "the diff"};
  };
  own.gates["g"] = [](const Job& job) {
    return exists(job.directory / "made") ? Result<std::string>() : bad_input("none");
  };
  const TaskReport end = task("validation: {call: g, must_fail_first: true}");
  EXPECT_EQ(end.cause, "");
  EXPECT_NE(end.commit, "");
  EXPECT_FALSE(exists(work / "made"));
}

TEST_F(OwnCode, AWorkerInTheSandboxCallsAGrantedTool) {
  own.tools["stock"] = {.description = "What is in stock",
                        .call = [](const Job& job, std::string_view arguments) {
                          return job.task->id + " asks " + std::string(arguments);
                        }};
  std::ofstream(work / "worker.py") << R"(import json, os, subprocess
server = json.load(open(os.environ["TGRUN_MCP_CONFIG"]))["mcpServers"]["stock"]
for method, params in [("tools/list", {}), ("tools/call", {"name": "stock", "arguments": {"n": 1}})]:
    with subprocess.Popen([server["command"], *server["args"]], stdin=-1, stdout=-1, text=True) as tool:
        print(json.dumps({"id": 1, "method": method, "params": params}), file=tool.stdin, flush=True)
        print(json.loads(tool.stdout.readline())["result"]))";
  const RunReport end =
      run("sandbox: required\nworkers: {py: {run: python3 worker.py}}\ntasks: {a: {prompt: x, worker: py, "
          "reviewer: w, tools: stock}}");
  EXPECT_THAT(must(end.result("a")), ::testing::ContainsRegex(R"(What is in stock.*a asks \{"n":1\})"));
}

}  // namespace
}  // namespace tgrun::testing
