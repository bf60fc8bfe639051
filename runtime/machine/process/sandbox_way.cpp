#include "runtime/machine/process/sandbox_way.hpp"

#include <atomic>

#include <fmt/format.h>

#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/process/own_programs.hpp"
#include "runtime/machine/process/sandbox.hpp"

namespace tgrun {
namespace {

std::atomic<SandboxWay> way_that_works = SandboxWay::bubblewrap;

/// What went wrong in a sandbox that is made this way. Empty if nothing did.
Result<std::string> trouble_with(SandboxWay way, Launcher& launcher, const Path& scratch_file) {
  constexpr std::size_t max_bytes = 300;
  Environment environment;
  const TemporaryFile output(scratch_file);
  const TemporaryFile scratch(scratch_file.native() + ".files");
  Sandbox sandbox(environment, scratch.path(), way);
  if (way == SandboxWay::landlock) sandbox.keep_own_files_in(scratch.path() / "own");
  TGRUN_TRY(sandbox.limit_network({}, {}, environment));
  // Under Landlock the keeper does a chmod for the step, for which it has to be let into its memory.
  ProcessSpec spec{
      .argv = shell_command(way == SandboxWay::landlock ? R"(command -p chmod 700 "$TMPDIR")" : ":"),
      .directory = "/",
      .output_file = scratch_file,
      .timeout = std::chrono::minutes(1)};
  if (const auto wrapped = sandbox.wrap(spec, environment); !wrapped) {
    if (wrapped.error().kind == Error::Kind::cannot_go_on) return std::unexpected(wrapped.error());
    return wrapped.error().message;
  }
  spec.environment = environment.entries();
  const ProcessResult result = launcher.run(spec, {});
  if (result.end == ProcessResult::End::ran && result.exit.clean()) return "";
  const std::string said = headline(read_file(scratch_file, max_bytes).value_or(result.cause), max_bytes);
  return said.empty() ? "it failed without a word" : said;
}

}  // namespace

Result<> probe_sandbox(Launcher& launcher, const Path& scratch_file) {
  SandboxWay way = SandboxWay::bubblewrap;
  std::string trouble = TGRUN_TRY(trouble_with(way, launcher, scratch_file));
  if (trouble.contains("mount proc on")) {
    way = SandboxWay::bubblewrap_with_shared_proc;
    trouble = TGRUN_TRY(trouble_with(way, launcher, scratch_file));
  }
  if (!trouble.empty()) {
    way = SandboxWay::landlock;
    const auto more = trouble_with(way, launcher, scratch_file);
    if (!more || !more->empty()) {
      return bad_input(fmt::format("bubblewrap does not work here ({}), nor does Landlock ({}).\n{}", trouble,
                                   more ? *more : more.error().message, bubblewrap_remedy()));
    }
  }
  way_that_works = way;
  return {};
}

SandboxWay sandbox_way() {
  return way_that_works;
}

std::string bubblewrap_remedy() {
  std::string install = "Install bubblewrap, as with `sudo apt install bubblewrap`.";
  const bool is_installed = Environment().has_program("bwrap", "/");
  if (!is_installed && !bundle_folder()) return install;
  return (is_installed ? "" : install + '\n') +
         "bubblewrap has to be allowed to make user namespaces.\n"
         "On Ubuntu 24.04 and later, give it an AppArmor profile:\n"
         "  echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' |\n"
         "    sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap\n"
         "In a container, start it with `--security-opt seccomp=unconfined --security-opt "
         "apparmor=unconfined`.";
}

std::unexpected<Error> needs_bubblewrap(std::string_view what) {
  return bad_input(
      fmt::format("bubblewrap does not work here, and Landlock cannot {}.\n{}", what, bubblewrap_remedy()));
}

}  // namespace tgrun
