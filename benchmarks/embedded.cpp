// The sides of those comparisons in scripts/bench that no command line can make. It is timed from outside.

#include <iostream>

#include <simdjson.h>
#include <sys/wait.h>

#include "actors/engine/tgrun.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/process/environment.hpp"
#include "runtime/machine/process/spawn.hpp"

namespace tgrun {
namespace {

/// Each task depends on one of the layer before, and a layer has 1,000.
std::string layered_plan(std::size_t count, bool is_checked) {
  std::string json = R"({"memory": "off", "isolation": "shared", "worker": "own", )";
  json += is_checked ? R"("validation": {"call": "own"}, )" : R"("require_review": false, )";
  json += R"("tasks": [)";
  for (std::size_t task = 0; task < count; ++task) {
    json += (task == 0 ? R"({"id": "t)" : R"(,{"id": "t)") + std::to_string(task) + R"(", "prompt": "x")";
    json += task < 1000 ? "}" : R"(, "deps": "t)" + std::to_string(task - 1000) + R"("})";
  }
  return json + "]}";
}

Result<> run_callbacks(std::size_t count, bool is_checked) {
  Callbacks own;
  own.executors["own"] = own.gates["own"] = [](const Job& /*job*/) { return std::string(); };
  own.reviewers["own"] = [](const Job& /*job*/) { return Verdict{Outcome::pass, "seen"}; };
  const auto engine =
      TGRUN_TRY(Engine::create({.store = Storage("store"), .max_workers = 64, .callbacks = own}));
  const auto plan = TGRUN_TRY(engine->parse_plan(layered_plan(count, is_checked)));
  const RunReport end = TGRUN_TRY(TGRUN_TRY(engine->start({.plan = plan})).wait());
  return end.status() == RunStatus::done ? Result<>() : cannot_go_on("the run is not done");
}

Result<> launch_processes(std::size_t count) {
  const auto environment = Environment().entries();
  for (; count > 0; --count) {
    const pid_t pid = Spawn(0).start("/bin/true", {"true"}, environment);
    if (pid == 0 || ::waitpid(pid, nullptr, 0) != pid) return cannot_go_on("/bin/true does not start");
  }
  return {};
}

Result<> merely_parse(const std::string& log) {
  const simdjson::padded_string bytes = simdjson::padded_string::load(log).value();
  simdjson::dom::parser parser;
  for (std::string_view rest = bytes; !rest.empty();) {
    const std::string_view line = take_until(rest, '\n');
    if (parser.parse(line.data(), line.size(), false).error() != simdjson::SUCCESS)
      return bad_input("a line is not JSON");
  }
  return {};
}

Result<> run_side(std::string_view side, const std::string& argument) {
  const std::size_t count = parse_number<std::size_t>(argument).value_or(0);
  if (side == "checked" || side == "unchecked") return run_callbacks(count, side == "checked");
  if (side == "launch") return launch_processes(count);
  if (side == "parse") return merely_parse(argument);
  if (side != "replay")
    return bad_input("usage: bench_embedded checked|unchecked|launch COUNT, or replay|parse LOG");
  TGRUN_TRY(replay(argument));
  return {};
}

}  // namespace
}  // namespace tgrun

int main(int argc, char** argv) try {
  const auto done = argc == 3 ? tgrun::run_side(argv[1], argv[2]) : tgrun::run_side("", "");
  if (!done) std::cerr << done.error().message << '\n';
  return done ? 0 : 1;
} catch (const std::exception& exception) {
  std::cerr << exception.what() << '\n';
  return 1;
}
