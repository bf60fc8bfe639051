#include "runtime/assist/forge/user_programs.hpp"

#include <chrono>

#include <fmt/format.h>

#include "runtime/base/io/file.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/process/environment.hpp"
#include "runtime/machine/reach/variables.hpp"

namespace tgrun {

std::string UserPrograms::Ran::complaint() const {
  constexpr std::size_t max_lines = 12;
  return repair_utf8(without_logins(trim(last_lines(errors, max_lines))));
}

Result<UserPrograms::Ran> UserPrograms::run(const std::vector<std::string>& words,
                                            std::string_view input) const {
  constexpr std::size_t max_bytes = std::size_t{64} << 20;
  Environment environment;
  // The first say where a repository is, and the others would put more than the answer on standard output.
  for (const char* name :
       {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GH_FORCE_TTY", "CLICOLOR_FORCE"})
    environment.unset(name);
  for (const char* name : {"NO_COLOR", "GH_PROMPT_DISABLED", "GH_NO_UPDATE_NOTIFIER"})
    environment.set(name, "1");
  environment.set("GLAB_CHECK_UPDATE", "false");
  environment.set("GIT_TERMINAL_PROMPT", "0");

  const TemporaryFile files(scratch_ / "call");
  ProcessSpec spec{.argv = {"/usr/bin/env"},
                   .environment = environment.entries(),
                   .directory = checkout_,
                   .input_file = files.path() / "input",
                   .output_file = files.path() / "output",
                   .error_file = files.path() / "errors",
                   // A push may upload much, and its hook may run tests.
                   .timeout = std::chrono::minutes(words.front() == "git" ? 30 : 3)};
  spec.argv.insert(spec.argv.end(), words.begin(), words.end());
  TGRUN_TRY(make_private_folder(files.path()));
  TGRUN_TRY(write_file(spec.input_file, input));
  const ProcessResult result = launcher_->run(spec, {});
  if (result.exit.timed_out) return cannot_go_on(fmt::format("{} gave no answer in time", words.front()));
  if (result.end != ProcessResult::End::ran)
    return cannot_go_on(fmt::format("{} came to no end. {}", words.front(), result.cause));
  return Ran{result.exit.code, read_excerpt(spec.output_file, max_bytes).value_or(""),
             read_excerpt(spec.error_file, event_excerpt_bytes).value_or("")};
}

}  // namespace tgrun
