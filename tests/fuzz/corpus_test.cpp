#include <gmock/gmock.h>

#include "runtime/machine/store/log_file.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/scratch.hpp"

namespace tgrun::fuzz {
namespace {

Path corpus_of(std::string_view target) {
  return Path(TGRUN_SOURCE_DIR) / "tests/fuzz/corpus" / target;
}

class Corpus : public ::testing::TestWithParam<std::size_t> {};

TEST_P(Corpus, BreaksNoPromise) {
  const Target& target = targets.at(GetParam());
  EXPECT_NO_THROW(target.feed(""));
  for (const auto& file : std::filesystem::directory_iterator(corpus_of(target.name)))
    EXPECT_NO_THROW(target.feed(testing::must(read_file(file.path())))) << file.path();
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Corpus, ::testing::Range(std::size_t{0}, targets.size()),
                         [](const auto& test) { return std::string(targets.at(test.param).name); });

// Were they refused, the fuzzer would reach no further than that line, and nothing would say so.
TEST(FuzzSeeds, TheWholeLogsReplay) {
  for (const char* name : {"shared", "worktree", "steered"}) {
    EXPECT_EQ(testing::error_of(replay_log(corpus_of("event_log") / (std::string(name) + ".ndjson"))),
              "(no error)");
  }
}

}  // namespace
}  // namespace tgrun::fuzz
