#include "runtime/attempt/test_counts/junit_report.hpp"

#include <array>
#include <memory>
#include <vector>

#include <expat.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/io/file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun {
namespace {

/// A date in 1980 that no tool gives to the files that it writes.
constexpr std::time_t date_of_old_reports = 333'333'333;

/// Counts the test cases. The totals of a suite differ from one tool to the next, and serve only where it
/// lists none.
class JunitCounter {
 public:
  void open(std::string_view element, const char** attributes) {
    const auto attribute = [&](std::string_view name) -> std::string_view {
      for (const char** pair = attributes; *pair != nullptr; pair += 2) {
        if (name == pair[0]) return pair[1];
      }
      return {};
    };
    const auto number = [&](std::string_view name) {
      return parse_number<std::uint32_t>(attribute(name)).value_or(0);
    };
    if (element == "testsuite" || element == "testsuites") {
      is_junit = true;
      totals_ = {0, number("failures"), number("skipped") + number("disabled"), number("errors")};
      totals_.passed = less_by(number("tests"), totals_.failed + totals_.skipped + totals_.errors);
    } else if (element == "testcase") {
      totals_ = {};
      test_ = is_one_of(attribute("status"), "notrun disabled skipped") ? TestCounts{.skipped = 1}
                                                                        : TestCounts{.passed = 1};
    } else if (element == "skipped" && test_ && !test_->has_failure()) {
      test_ = {.skipped = 1};
      is_to_do_ = attribute("type") == "todo";  // Of which node:test also gives the failure.
    } else if (element == "failure" && test_ && !is_to_do_) {
      test_ = {.failed = 1};
    } else if (element == "error" || element == "failure") {
      if (!test_) ++counts.errors;
      if (test_ && test_->failed == 0 && !is_to_do_) test_ = {.errors = 1};
    }
  }

  void close(std::string_view element) {
    if (element == "testsuite" || element == "testsuites") add_counts(counts, std::exchange(totals_, {}));
    if (element != "testcase") return;
    add_counts(counts, std::exchange(test_, std::nullopt).value_or(TestCounts()));
    is_to_do_ = false;
  }

  TestCounts counts;
  bool is_junit = false;

 private:
  TestCounts totals_;
  std::optional<TestCounts> test_;
  bool is_to_do_ = false;
};

Result<TestCounts> count_junit(const Path& file) {
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(XML_ParserCreate(nullptr),
                                                                            XML_ParserFree);
  JunitCounter counter;
  XML_SetUserData(parser.get(), &counter);
  XML_SetElementHandler(
      parser.get(),
      [](void* self, const char* element, const char** attributes) {
        static_cast<JunitCounter*>(self)->open(element, attributes);
      },
      [](void* self, const char* element) { static_cast<JunitCounter*>(self)->close(element); });
  const auto parse = [&](std::string_view chunk) {
    return XML_Parse(parser.get(), chunk.data(), static_cast<int>(chunk.size()), chunk.empty() ? 1 : 0) ==
           XML_STATUS_OK;
  };
  if (!read_chunks(file, parse)) return bad_input("cannot be read");
  if (XML_GetErrorCode(parser.get()) != XML_ERROR_NONE || !parse("")) {
    return bad_input(fmt::format("is broken in line {}: {}", XML_GetCurrentLineNumber(parser.get()),
                                 XML_ErrorString(XML_GetErrorCode(parser.get()))));
  }
  if (!counter.is_junit) return bad_input("is not JUnit XML: it has no <testsuite>");
  return counter.counts;
}

struct ReportFile {
  Path path;  ///< With no link in it.
  bool is_old = false;
  std::string_view fault;
};

std::vector<ReportFile> files_of(const JunitReport& report) {
  std::error_code error;
  const Path root = canonical(report.root, error);
  std::vector<ReportFile> files;
  for (const Path& named : report.name.contains('*') ? find_paths(report.directory, report.name)
                                                     : std::vector{report.directory / report.name}) {
    const Path path = canonical(named, error);
    struct stat facts{};
    if (error || ::stat(path.c_str(), &facts) != 0) continue;
    ReportFile& file = files.emplace_back(ReportFile{path, facts.st_mtime == date_of_old_reports});
    if (!S_ISREG(facts.st_mode)) file.fault = "is not a plain file. Name the XML file, or several with `*`";
    if (root.empty() || !is_within(path, root))
      file.fault = "leads out of the tree. Have the runner write it inside";
  }
  return files;
}

Result<TestCounts> count_new_files(const JunitReport& report) {
  const auto files = files_of(report);
  std::optional<TestCounts> sum;
  for (const ReportFile& file : files) {
    if (!file.fault.empty()) return bad_input(std::string(file.fault));
    if (!file.is_old) add_counts(sum ? *sum : sum.emplace(), TGRUN_TRY(count_junit(file.path)));
  }
  if (sum) return *sum;
  return bad_input(files.empty() ? "was not written. Have the runner write its JUnit XML there"
                                 : "is from before the check, which did not write it again");
}

}  // namespace

Result<> JunitReport::mark_as_old() const {
  constexpr std::array<timespec, 2> times{{{0, UTIME_OMIT}, {date_of_old_reports, 0}}};
  for (const ReportFile& file : files_of(*this)) {
    if (file.fault.empty() &&
        ::utimensat(AT_FDCWD, file.path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW) != 0)
      return bad_input(errno_message("date back the old report", file.path.native()));
  }
  return {};
}

TestEvidence JunitReport::read() const {
  const std::string source = "its report " + repair_utf8(name);
  const auto counts = count_new_files(*this);
  if (!counts) return {.failure = source + ' ' + counts.error().message};
  return {*counts, fault_in(*counts, source)};
}

}  // namespace tgrun
