#include "runtime/attempt/test_counts/test_log.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "runtime/base/io/file.hpp"
#include "runtime/base/io/lines.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/plural.hpp"

namespace tgrun {
namespace {

/// As a terminal would leave it: without colours, and without what a carriage return has written over.
std::string_view as_shown(std::string_view line, std::string& buffer) {
  if (line.contains('\x1b')) {
    buffer = take_until(line, '\x1b');
    while (!line.empty()) {
      std::string_view piece = take_until(line, '\x1b');
      if (consume(piece, "[")) piece = trim_start(piece, "0123456789;:?");
      buffer += piece.substr(std::min<std::size_t>(piece.size(), 1));
    }
    line = buffer;
  }
  line = line.substr(0, line.find_last_not_of("\r ") + 1);
  return line.substr(line.rfind('\r') + 1);
}

Result<std::vector<TestRun>> runs_in(const Path& log, TestSetting& setting) {
  constexpr std::size_t max_line_bytes = 4096;
  RunReaders readers;
  add_python_readers(readers, setting);
  add_go_readers(readers, setting);
  add_javascript_readers(readers, setting);
  add_native_readers(readers);
  std::string buffer;
  TGRUN_TRY(read_lines(log, max_line_bytes, [&](const Line& line) {
    const std::string_view shown = as_shown(line.text, buffer);
    for (const auto& reader : readers) reader->read(shown);
    setting.ends_within_line = !line.terminated;
    return true;
  }));
  std::vector<TestRun> runs;
  for (const auto& reader : readers) std::ranges::copy(reader->finish(), std::back_inserter(runs));
  return runs;
}

/// A run within another is what one of its tests printed.
void drop_nested(std::vector<TestRun>& runs) {
  std::ranges::stable_sort(runs, [](const TestRun& one, const TestRun& other) {
    return std::pair(one.first_line, other.last_line) < std::pair(other.first_line, one.last_line);
  });
  std::size_t covered = 0;
  std::vector<TestRun> outer;
  for (const TestRun& run : runs) {
    if (run.last_line >= covered) outer.push_back(run);
    covered = std::max(covered, run.last_line);
  }
  runs = std::move(outer);
}

bool has_one_summary(TestRunner runner) {
  return runner != TestRunner::go && runner != TestRunner::cargo;
}

/// Where there is no banner, a nested run shows no other way than by being one too many.
void keep_own_run(std::vector<TestRun>& runs, const TestSetting& setting) {
  const TestRunner runner = setting.command.promised.front();
  std::erase_if(runs, [&](const TestRun& run) { return run.runner != runner; });
  if (!has_one_summary(runner)) return;
  const auto agrees_with_exit = [&](const TestRun& run) {
    return !run.counts.is_cut_off &&
           (setting.exited_cleanly ? fault_in(run.counts, "").empty() : run.counts.has_failure());
  };
  const auto backwards = std::views::reverse(runs);
  const auto own = std::ranges::find_if(backwards, agrees_with_exit);
  if (own == backwards.end()) return;
  const TestRun kept = *own;
  std::erase_if(runs, [&](const TestRun& run) {
    return run.last_line < kept.last_line || (run.last_line > kept.last_line && !run.counts.is_cut_off);
  });
}

/// A retry may run all tests or only those that failed, so it says only how many still fail.
void fold_retries(std::vector<TestRun>& runs) {
  std::vector<TestRun> folded;
  for (const TestRun& run : runs) {
    if (!folded.empty() && folded.back().counts.is_cut_off) folded.pop_back();
    if (folded.empty() || folded.back().runner != run.runner || !folded.back().counts.has_failure()) {
      folded.push_back(run);
      continue;
    }
    TestCounts& first = folded.back().counts;
    const std::uint32_t passed =
        std::min(first.passed + run.counts.passed, less_by(first.passed + first.failed, run.counts.failed));
    first = {std::max(passed, run.counts.passed), run.counts.failed, first.skipped, run.counts.errors,
             run.counts.is_cut_off};
  }
  runs = std::move(folded);
}

void add_missing_runs(std::vector<TestRun>& runs, const std::vector<TestRunner>& promised) {
  for (const TestRunner runner : promised) {
    if (std::ranges::count(runs, runner, &TestRun::runner) < std::ranges::count(promised, runner))
      runs.push_back({.runner = runner, .counts = {.is_cut_off = true}});
  }
}

}  // namespace

Result<TestEvidence> read_test_log(const Path& log, TestSetting setting) {
  const TestCommand& command = setting.command;
  if (!command.shows_tests) return {};
  auto runs = path_exists(log) ? TGRUN_TRY(runs_in(log, setting)) : std::vector<TestRun>();
  drop_nested(runs);
  if (command.runs_nothing_else) keep_own_run(runs, setting);
  if (setting.exited_cleanly && (runs.empty() || !command.retries)) add_missing_runs(runs, command.promised);
  // A part of Go's or cargo's many summaries says nothing of the whole, and a retry's cannot be told apart.
  if (command.is_filtered || command.retries)
    std::erase_if(runs, [](const TestRun& run) { return !has_one_summary(run.runner); });
  if (command.is_filtered) std::erase_if(runs, [](const TestRun& run) { return run.counts.is_cut_off; });
  if (command.retries) fold_retries(runs);
  if (runs.empty()) return {};

  TestCounts sum;
  for (const TestRun& run : runs) add_counts(sum, run.counts);
  if (command.may_run_nothing && sum == TestCounts()) return {};
  const auto at_fault = std::ranges::find_if(runs, [&](const TestRun& run) {
    return sum.has_failure() ? run.counts.has_failure() : run.counts.is_cut_off == sum.is_cut_off;
  });
  return TestEvidence{sum, fault_in(sum, name_of(at_fault->runner))};
}

std::string fault_in(const TestCounts& counts, std::string_view source) {
  if (counts.has_failure()) {
    return fmt::format(
        "it exited with 0, but {} reported {}", source,
        counts.failed > 0 ? counted(counts.failed, "failed test") : counted(counts.errors, "error"));
  }
  if (counts.is_cut_off) {
    return fmt::format(
        "it exited with 0 before {} had reported on all its tests. Remove what ends the process early, or, "
        "if the "
        "runner reports in another form, name its JUnit XML with `report:`",
        source);
  }
  if (counts.passed > 0) return {};
  return counts.skipped > 0 ? fmt::format("{} reported only skipped tests, which prove nothing", source)
                            : fmt::format("{} reported that no test ran, which proves nothing", source);
}

}  // namespace tgrun
