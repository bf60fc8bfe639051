#include "runtime/attempt/prompts/diff_warnings.hpp"

#include <fmt/format.h>

#include "runtime/base/io/lines.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/yardstick/file_kinds.hpp"

namespace tgrun {
namespace {

constexpr std::string_view skip_markers =
    "mark.skip mark.xfail pytest.skip unittest.skip skipTest( @skip .skip( .only( .todo( t.Skip #[ignore "
    "@Disabled @Ignore DISABLED_ GTEST_SKIP";

std::string_view kind_of(std::string_view path) {
  const bool runs_ci = path.starts_with(".github/") || path == ".gitlab-ci.yml";
  if (is_build_file(path) || is_manifest(path) || is_runner_settings(path) || runs_ci) return "build file";
  return is_test_file(path) ? "test" : "";
}

bool skips_a_test(std::string_view line) {
  static const auto markers = split(skip_markers, ' ');
  const auto code = trim_start(line);
  return code.starts_with("xit(") || code.starts_with("xdescribe(") ||
         std::ranges::any_of(markers, [&](std::string_view marker) { return line.contains(marker); });
}

}  // namespace

Result<std::string> diff_warnings(const Path& patch) {
  constexpr std::size_t max_line_bytes = 10'000;
  constexpr std::size_t max_bytes = 20'000;
  constexpr std::size_t max_quote_bytes = 200;
  std::string warnings;
  std::string file;
  bool follows_header = false;
  TGRUN_TRY(read_lines(patch, max_line_bytes, [&](const Line& line) {
    std::string_view text = line.text;
    if (consume(text, "diff --git ")) {
      text = trim_start(text, "\"").substr(2);
      file = trim(text.substr(0, std::min(text.find(" b/"), text.find(" \"b/"))), "\"");
      follows_header = true;
    } else if (std::exchange(follows_header, false)) {
      const std::string_view kind = kind_of(file);
      const std::string_view change = text.starts_with("deleted") ? "deleted" : "edited or moved";
      const bool is_new = text.starts_with("new file");
      // A new test weakens nothing, while a new build file may take an old one's place.
      if (!kind.empty() && (!is_new || kind != "test"))
        warnings += fmt::format("A {} is {}: {}\n", kind, is_new ? "added" : change, file);
    } else if (consume(text, "+") && skips_a_test(text)) {
      warnings += fmt::format("A skip marker is added in {}: {}\n", file, headline(text, max_quote_bytes));
    }
    return warnings.size() < max_bytes;
  }));
  return repair_utf8(warnings);
}

}  // namespace tgrun
