#include "runtime/attempt/workers/worker.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "runtime/attempt/workers/built_in.hpp"
#include "runtime/base/text/ascii.hpp"
#include "tests/support/scratch.hpp"

namespace tgrun::testing {
namespace {

using ::testing::HasSubstr;
using enum WorkerKind;

constexpr std::array clis{claude, codex, gemini, opencode};

std::string recorded(WorkerKind kind, std::string_view name) {
  return must(read_file(fmt::format("{}/tests/runtime/attempt/workers/recorded/{}_{}.jsonl", TGRUN_SOURCE_DIR,
                                    name_of(kind), name)));
}

class Heard {
 public:
  Heard(WorkerKind kind, std::string_view output, int exit_code = 0, std::string_view errors = {})
      : spec_{.kind = kind, .model = "gpt-5"} {
    JsonParser parser;
    for (const std::string_view line : split(output, '\n')) worker_->on_output(parser.parse(line));
    worker_->on_exit({.exit = {.code = exit_code}, .errors = errors});
  }

  Transcript* operator->() const { return &worker_->transcript(); }

 private:
  Plan plan_;
  WorkerSpec spec_;
  std::unique_ptr<Worker> worker_ = Worker::of(plan_, spec_);
};

TEST(Worker, AllClisReportTheSameTokensAndToolForTheSameTwoCalls) {
  for (const WorkerKind kind : clis) {
    const Heard said(kind, "warning \xFF\n[1]\n" + recorded(kind, "success") + "bye");
    EXPECT_EQ(std::tuple(said->report, said->is_complete, said->fault.has_value()),
              std::tuple("I wrote a.txt.", true, false));
    const Usage usage = said->usage().value();
    EXPECT_EQ(std::tuple(usage.input_tokens, usage.cached_tokens, usage.output_tokens),
              std::tuple(1400U, 600U, 80U));
    EXPECT_DOUBLE_EQ(usage.cost_usd.value(), kind == claude ? 0.00732 : 0.002625);
    EXPECT_THAT(said->take_activity().front().text, HasSubstr("echo a > a.txt"));
  }
}

TEST(Worker, AFailThatIsSaidOnTheWayIsNotLostWithTheReport) {
  const std::map<WorkerKind, std::string> fails{
      {codex, R"({"type":"item.completed","item":{"type":"agent_message","text":"VERDICT: FAIL — red"}})"},
      {gemini, R"({"type":"message","role":"assistant","content":"VERDICT: FAIL — red"})"},
      {opencode, R"({"type":"text","part":{"text":"VERDICT: FAIL — red"}})"}};
  for (const auto& [kind, fail] : fails) {
    const Heard said(kind, fail + '\n' + recorded(kind, "success"));
    EXPECT_EQ(std::tuple(said->report, said->verdict),
              std::tuple("I wrote a.txt.", Verdict(Outcome::fail, "red")));
  }
}

TEST(Worker, OutputCutShortIsNotComplete) {
  for (const WorkerKind kind : clis) {
    const std::string whole = recorded(kind, "success");
    EXPECT_FALSE(Heard(kind, whole.substr(0, whole.size() - 9))->is_complete) << name_of(kind);
    EXPECT_EQ(Heard(kind, "")->usage(), std::nullopt);
  }
}

TEST(Worker, ItsFinalErrorSaysWhatKindOfFaultItIs) {
  for (const WorkerKind kind : clis)
    EXPECT_EQ(Heard(kind, recorded(kind, "401"), 401 % 256)->fault.value().kind, Fault::Kind::access);
  for (const WorkerKind kind : {gemini, opencode})
    EXPECT_EQ(Heard(kind, recorded(kind, "429"), 429 % 256)->fault.value().kind, Fault::Kind::provider);
  for (const WorkerKind kind : {claude, codex})
    EXPECT_EQ(Heard(kind, recorded(kind, "api_error"))->fault.value().kind, Fault::Kind::mishap);
  EXPECT_EQ(Heard(opencode, recorded(opencode, "429"))->fault.value().retry_after, std::chrono::seconds(1));
}

TEST(Worker, ClaudesMadeUpCostIsUnknownAndItsOwnLimitIsAFailure) {
  EXPECT_EQ(Heard(claude, recorded(claude, "unpriced_model"))->usage().value().cost_usd, std::nullopt);
  const Heard limited(claude, recorded(claude, "max_turns"));
  EXPECT_THAT(limited->failure, HasSubstr("error_max_turns"));
  EXPECT_FALSE(limited->fault.has_value());
}

TEST(Worker, ALoginThatGoogleRefusesBeforeGeminiBeginsIsAFaultOfAccess) {
  const Heard said(gemini, "", 1,
                   "IneligibleTierError: This client is no longer supported for Gemini Code Assist for "
                   "individuals.\n    at setupUser (chunk.js:1:1)\n");
  EXPECT_EQ(said->fault.value().kind, Fault::Kind::access);
}

TEST(Worker, ClaudesWorkCountsThoughItsReplyNeverFitsTheSchema) {
  const Heard said(claude,
                   R"({"type":"assistant","message":{"content":[)"
                   R"({"type":"tool_use","name":"StructuredOutput","input":{"report":"Done."}}]}})"
                   "\n"
                   R"({"type":"result","is_error":true,"subtype":"error_max_structured_output_retries"})");
  EXPECT_EQ(std::tuple(said->report, said->failure, said->fault.has_value()), std::tuple("Done.", "", false));
}

TEST(Worker, ACostPastBeliefIsUnknown) {
  for (const char* cost : {"1e308", "-1"}) {
    const Heard said(openai, fmt::format(R"({{"type":"model","cost_usd":{}}})", cost));
    EXPECT_EQ(said->usage().value().cost_usd, std::nullopt);
    EXPECT_TRUE(said->usage().value().is_partial);
  }
}

TEST(Worker, AProvidersUsualKeyGoesToNoOtherHost) {
  const auto key_for = [](const char* url) { return key_variable_of({.kind = openai, .base_url = url}); };
  for (const char* url : {"", "https://API.openai.com/v1", "http://127.0.0.1:8080/v1", "http://[::1]:80"})
    EXPECT_EQ(key_for(url), "OPENAI_API_KEY") << url;
  for (const char* url :
       {"https://models.invalid/v1", "https://api.openai.com.invalid/v1", "http://localhost.invalid"})
    EXPECT_EQ(key_for(url), "") << url;
}

}  // namespace

}  // namespace tgrun::testing
