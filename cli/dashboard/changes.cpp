#include "cli/dashboard/changes.hpp"

#include <ranges>

#include "actors/engine/engine.hpp"
#include "cli/dashboard/tokens.hpp"
#include "cli/user_engine.hpp"
#include "runtime/base/io/lines.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun::cli {

namespace {

Result<FilePatches> read_patches(const Path& diff) {
  constexpr std::size_t max_line_bytes = std::size_t{1} << 30;
  FilePatches patches;
  bool is_text = false;
  TGRUN_TRY(read_lines(diff, max_line_bytes, [&](const Line& line) {
    // A line of a file's own has a sign before it, so it cannot pass for one of these.
    if (line.text.starts_with("diff --git ")) {
      patches.emplace_back();
      is_text = true;
    } else if (is_text && line.text == "GIT binary patch") {
      patches.back() += "Binary files differ\n";
      is_text = false;
    }
    if (is_text) patches.back() += repair_utf8(line.text) + '\n';
    return true;
  }));
  return patches;
}

}  // namespace

std::optional<ChangeSource> ChangeSource::of_step(const RunFolder& folder, const std::string& task,
                                                  const StepRecord& step) {
  if (step.role != Role::executor || !step.finished()) return std::nullopt;
  const Path diff = folder.step_files(task, step.dispatch, step.role).diff;
  return path_exists(diff) ? std::optional(ChangeSource{folder, task, diff}) : std::nullopt;
}

std::optional<ChangeSource> ChangeSource::of_task(const RunFolder& folder, const RunState& state,
                                                  TaskIndex task) {
  const std::string& id = state.graph.id(task);
  for (const Attempt& attempt : std::views::reverse(state.tasks[task].attempts)) {
    if (state.has_branch() && !attempt.work().empty()) return ChangeSource{folder, id};
    for (const StepRecord& step : std::views::reverse(attempt.steps)) {
      if (auto source = of_step(folder, id, step)) return source;
    }
  }
  return std::nullopt;
}

Result<FilePatches> ChangeSource::read() const {
  if (!stored.empty()) return read_patches(stored);
  const TemporaryFile patch(folder.root() / ("patch-" + random_token()));
  TGRUN_TRY(TGRUN_TRY(open_engine())->diff(folder.id(), patch.path(), task));
  return read_patches(patch.path());
}

}  // namespace tgrun::cli
