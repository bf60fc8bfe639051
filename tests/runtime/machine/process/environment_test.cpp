#include "runtime/machine/process/environment.hpp"

#include <gmock/gmock.h>

#include "tests/support/scratch.hpp"

namespace tgrun::testing {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::Not;
using ::testing::StartsWith;

TEST(Environment, ExpandsBracedNamesInTurnAndNothingElse) {
  Environment environment;
  must(environment.apply(
      std::vector<Variable>{{"A", "1"}, {"A", "${A}2"}, {"B", "${A} $A $${A} ${} ${A:-x} ${A"}}));
  EXPECT_EQ(environment.find("B"), "12 $A ${A} ${} ${A:-x} ${A");
  EXPECT_THAT(environment.entries(), Contains("A=12"));
}

TEST(Environment, AnUnsetNameIsAnErrorAndNotAnEmptyText) {
  Environment environment;
  environment.unset("PATH");
  EXPECT_EQ(error_of(environment.apply(std::vector<Variable>{{"A", "${PATH}"}})),
            "env A uses ${PATH}, which is not set");
  EXPECT_THAT(environment.entries(), Each(Not(StartsWith("PATH="))));
}

}  // namespace
}  // namespace tgrun::testing
