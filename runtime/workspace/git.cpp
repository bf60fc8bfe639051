#include "runtime/workspace/git.hpp"

#include <future>

#include <fmt/core.h>

#include "runtime/process/environment.hpp"
#include "runtime/text/excerpt.hpp"

namespace tgrun {
namespace {

constexpr Duration git_timeout = std::chrono::minutes(2);

std::vector<std::string> git_environment() {
  auto entries = Environment().entries();
  std::erase_if(entries, [](const std::string& entry) { return entry.starts_with("GIT_"); });
  entries.insert(entries.end(), {"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"});
  return entries;
}

}  // namespace

Git::Git(Launcher& launcher, Path git_dir, Path work_tree, Path lock_file)
    : launcher_(&launcher),
      git_dir_(std::move(git_dir)),
      work_tree_(std::move(work_tree)),
      lock_file_(std::move(lock_file)) {}

Result<Path> Git::run(const Call& call, const StopTokens& stop) const {
  ProcessSpec spec{.argv = {"/usr/bin/env", "git", "--git-dir", git_dir_, "--work-tree", work_tree_, "-c",
                            "core.quotePath=false"},
                   .environment = git_environment(),
                   .directory = work_tree_,
                   .input_file = git_dir_ / "call.in",
                   .output_file = git_dir_ / "call.out",
                   .error_file = git_dir_ / "call.err",
                   .lock_file = lock_file_,
                   .timeout = git_timeout};
  spec.argv.insert(spec.argv.end(), call.args.begin(), call.args.end());
  TGRUN_TRY(write_file(spec.input_file, call.input));
  TGRUN_TRY(write_file(spec.output_file, ""));

  const auto promise = std::make_shared<std::promise<ProcessResult>>();
  launcher_->launch(spec, stop, [promise](ProcessResult result) { promise->set_value(std::move(result)); });
  const ProcessResult result = promise->get_future().get();

  const bool ran = result.end == ProcessResult::End::ran;
  if (ran && result.exit.code <= call.highest_good_status) return spec.output_file;
  std::string cause = result.exit.timed_out ? "it took over two minutes" : result.cause;
  if (cause.empty() && result.error_bytes > 0) {
    constexpr std::size_t max_bytes = 1000;
    cause = last_lines(read_excerpt(spec.error_file, max_bytes).value_or(""), 1);
  }
  return cannot_go_on(
      fmt::format("git {} failed: {}", call.args.front(), cause.empty() ? "it was stopped" : cause));
}

}  // namespace tgrun
