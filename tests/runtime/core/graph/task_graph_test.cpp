#include "runtime/core/graph/task_graph.hpp"

#include <gmock/gmock.h>

#include "runtime/core/graph/cycles.hpp"
#include "runtime/core/graph/diagram.hpp"
#include "tests/support/scratch.hpp"

namespace tgrun::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

using enum TaskStatus;

TaskGraph graph_of(const std::vector<std::pair<std::string, std::vector<std::string>>>& tasks) {
  TaskGraph graph;
  for (const auto& [id, deps] : tasks) must(graph.add(id, deps));
  return graph;
}

std::vector<std::string> ids(const TaskGraph& graph, const std::vector<TaskIndex>& tasks) {
  std::vector<std::string> names;
  std::ranges::transform(tasks, std::back_inserter(names), [&](TaskIndex task) { return graph.id(task); });
  return names;
}

TaskGraph diamond() {
  return graph_of({{"top", {"left", "right"}}, {"left", {"base"}}, {"right", {"base"}}, {"base", {}}});
}

TEST(TaskGraph, DependenciesMayBeAddedAfterTheirDependants) {
  const TaskGraph graph = diamond();
  EXPECT_THAT(ids(graph, graph.order().value()), ElementsAre("base", "left", "right", "top"));
  EXPECT_THAT(graph.missing(), IsEmpty());
}

TEST(TaskGraph, ACopyChangesAlone) {
  const TaskGraph original = diamond();
  TaskGraph copy = original;
  copy.set_status(copy.find("base").value(), done);
  must(copy.add("more", {"base"}));
  EXPECT_THAT(ids(copy, copy.ready()), ElementsAre("left", "right", "more"));
  EXPECT_THAT(ids(original, original.ready()), ElementsAre("base"));
  EXPECT_EQ(original.find("more"), std::nullopt);
  EXPECT_EQ(original.dependants(original.find("base").value()).size(), 2);
}

TEST(TaskGraph, FindsEveryIdAndNoOtherAsItGrows) {
  TaskGraph graph;
  EXPECT_THAT(graph.missing(), IsEmpty());
  constexpr std::uint32_t count = 200'000;  // Enough for some ids to have the same hash.
  for (std::uint32_t task = 0; task < count; ++task) {
    ASSERT_EQ(graph.find(std::to_string(task)), std::nullopt);
    must(graph.add(std::to_string(task)));
  }
  for (std::uint32_t task = 0; task < count; ++task)
    ASSERT_EQ(graph.find(std::to_string(task)), TaskIndex{task});
}

TEST(TaskGraph, RefusesAnIdThatIsTaken) {
  TaskGraph graph = diamond();
  EXPECT_THAT(error_of(graph.add("left")), HasSubstr("\"left\""));
  EXPECT_EQ(graph.size(), 4);
}

TEST(TaskGraph, ATaskIsReadyOnceAllItsDependenciesAreDone) {
  TaskGraph graph = diamond();
  const auto set = [&](const char* id, TaskStatus status) {
    graph.set_status(graph.find(id).value(), status);
  };
  EXPECT_THAT(ids(graph, graph.ready()), ElementsAre("base"));
  set("base", done);
  EXPECT_THAT(ids(graph, graph.ready()), ElementsAre("left", "right"));
  set("left", done);
  set("right", failed);
  EXPECT_EQ(graph.next(), std::nullopt);
  set("right", done);
  EXPECT_THAT(ids(graph, graph.ready()), ElementsAre("top"));
  set("left", pending);
  EXPECT_THAT(ids(graph, graph.ready()), ElementsAre("left"));
  EXPECT_EQ(graph.progress().of(done), 2);
  EXPECT_EQ(graph.progress().total, 4);
}

TEST(TaskGraph, AMissingDependencyIsNeverMetAndARepeatedOneCountsOnce) {
  TaskGraph graph =
      graph_of({{"early", {"a", "a"}}, {"a", {}}, {"late", {"a", "a"}}, {"orphan", {"a", "nobody"}}});
  graph.set_status(graph.find("a").value(), done);
  EXPECT_THAT(ids(graph, graph.ready()), ElementsAre("early", "late"));
  EXPECT_EQ(graph.dependants(graph.find("a").value()).size(), 3);
  EXPECT_EQ(graph.missing().at(0).dependency, "nobody");
}

TEST(TaskGraph, RanksByPriorityThenRemainingPathThenOrderOfAdding) {
  TaskGraph graph = graph_of({{"first", {}}, {"second", {}}, {"long", {}}, {"tail", {"long"}}});
  EXPECT_EQ(graph.next(), graph.find("long"));
  must(graph.add("urgent", {}, 6));
  EXPECT_THAT(ids(graph, graph.ready()), ElementsAre("urgent", "long", "first", "second"));
}

TEST(TaskGraph, TheCriticalPathIsTheHeaviestChain) {
  const TaskGraph graph = diamond();
  EXPECT_THAT(ids(graph, graph.critical_path()), ElementsAre("base", "left", "top"));
  const auto weight = [&](TaskIndex task) { return graph.id(task) == "right" ? 9 : 0; };
  EXPECT_THAT(ids(graph, graph.critical_path(weight)), ElementsAre("base", "right", "top"));
}

TEST(TaskGraph, ListsEachCycleInFullAndNothingThatOnlyHangsOnOne) {
  const TaskGraph graph = graph_of({{"after", {"a"}},
                                    {"a", {"b"}},
                                    {"b", {"c"}},
                                    {"c", {"a", "x"}},
                                    {"self", {"self"}},
                                    {"x", {"y"}},
                                    {"y", {"x"}}});
  std::vector<std::string> cycles;
  for (const Cycle& cycle : find_cycles(graph)) cycles.push_back(describe_cycle(graph, cycle));
  EXPECT_THAT(cycles, ElementsAre("a -> b -> c -> a", "self -> self", "x -> y -> x"));
  EXPECT_EQ(graph.order(), std::nullopt);
  EXPECT_THAT(find_cycles(diamond()), IsEmpty());
}

TEST(TaskGraph, AChainOfAMillionWorksAndSoDoesARingOfThem) {
  constexpr std::size_t length = 1'000'000;
  TaskGraph graph;
  for (std::size_t i = 0; i < length; ++i) must(graph.add(std::to_string(i), {std::to_string(i + 1)}));
  TaskGraph ring = graph;
  must(ring.add(std::to_string(length), {"0"}));
  EXPECT_EQ(find_cycles(ring).at(0).size(), length + 1);

  must(graph.add(std::to_string(length)));
  EXPECT_EQ(graph.critical_path().size(), length + 1);
  while (const auto task = graph.next()) graph.set_status(*task, done);
  EXPECT_EQ(graph.progress().of(done), length + 1);
}

TEST(Diagram, ArrowsRunFromADependencyAndLabelsStayText) {
  const TaskGraph graph = graph_of({{"end", {}}, {"q\"\\", {"end"}}});
  EXPECT_EQ(to_mermaid(graph), "flowchart TD\n  n0[\"end\"]\n  n1[\"q#34;#92;\"]\n  n0 --> n1\n");
  EXPECT_THAT(to_dot(graph), HasSubstr(R"("end" -> "q\"\\";)"));
  const Label hostile = [](TaskIndex) { return "<b>\"]\n&x"; };
  EXPECT_THAT(to_mermaid(graph, hostile), HasSubstr("n0[\"#60;b#62;#34;#93; #38;x\"]"));
  EXPECT_THAT(to_dot(graph, hostile), HasSubstr(R"([label="<b>\"] &amp;x"];)"));
}

}  // namespace
}  // namespace tgrun::testing
