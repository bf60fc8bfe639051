#include <fstream>

#include "host.hpp"

namespace tgrun::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// The workers are the host's own: "planner" gives `replies` in turn, and "w" makes a file.
class Plannings : public Host {
 protected:
  Plannings() {
    options.callbacks.executors["planner"] = [this](const Job& job) {
      prompts.push_back(job.prompt);
      return replies.at(prompts.size() - 1);
    };
    options.callbacks.executors["w"] = [](const Job& job) {
      return std::ofstream(job.directory / "made") << '\n', "Made it.";
    };
    options.callbacks.reviewers["w"] = [](const Job&) { return Verdict{Outcome::pass, "it is there"}; };
  }

  const std::string good = "tasks: [{id: make, prompt: Make it., validation: {run: test -f made}}]";
  std::vector<std::string> replies;
  std::vector<std::string> prompts;
  PlanningRequest request{
      .goal = "Make a file.", .directory = work, .picked = {{"w"}, "w"}, .planner = "planner"};
};

TEST_F(Plannings, AGoalBecomesAPlanThatRunsOnlyWhenItIsStarted) {
  replies = {"tasks: [{id: make, prompt: Make it., deps: lost}]", good};
  const Planned planned = must(engine().plan(request));
  ASSERT_NE(planned.plan, nullptr) << planned.run.json();
  EXPECT_THAT(prompts.at(1), HasSubstr("\"lost\", which does not exist"));
  EXPECT_THAT(planned.yaml, HasSubstr("Make a file."));
  EXPECT_FALSE(exists(work / "made"));

  const tgrun::Run run = must(engine().start({.plan = planned.plan, .planning = planned.cost}));
  EXPECT_TRUE(must(must(run.wait()).task("make")).verified);
}

TEST_F(Plannings, ThePlannersQuestionIsAnsweredInTheSameRun) {
  replies = {"BLOCKED: Which name?", good};
  const Planned asked = must(engine().plan(request));
  EXPECT_EQ(asked.plan, nullptr);
  EXPECT_EQ(asked.question, "Which name?");

  request.resume = asked.run.id();
  request.answer = "Call it made.";
  const Planned planned = must(engine().plan(request));
  ASSERT_NE(planned.plan, nullptr) << planned.run.json();
  EXPECT_EQ(planned.run.id(), asked.run.id());
  EXPECT_THAT(prompts.at(1), HasSubstr("Call it made."));
  EXPECT_THAT(planned.plan->goal, HasSubstr("Call it made."));
}

TEST_F(Plannings, ItsRunCanBeCancelled) {
  options.callbacks.executors["planner"] = [](const Job& job) { return await_stop(job), ""; };
  request.on_start = [](const tgrun::Run& run) { run.cancel(); };
  const Planned planned = must(engine().plan(request));
  EXPECT_EQ(planned.plan, nullptr);
  EXPECT_EQ(planned.question, "");
  EXPECT_EQ(planned.run.status(), RunStatus::cancelled);
}

TEST_F(Plannings, ABadRequestStartsNothing) {
  EXPECT_THAT(error_of(engine().plan({.goal = " "})), HasSubstr("empty"));
  EXPECT_THAT(error_of(engine().plan({.goal = "Do.", .planner = "nobody"})), HasSubstr("nobody"));
  EXPECT_THAT(error_of(engine().plan({.goal = "Do.", .directory = work / "none"})), HasSubstr("no folder"));
  EXPECT_THAT(engine().runs(), IsEmpty());

  request.resume = run("tasks: {a: {run: 'true'}}").id();
  EXPECT_THAT(error_of(engine().plan(request)), HasSubstr("is no planning"));
}

}  // namespace
}  // namespace tgrun::testing
