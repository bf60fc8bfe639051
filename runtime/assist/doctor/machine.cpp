#include <fmt/format.h>

#include "runtime/assist/doctor/doctor.hpp"
#include "runtime/attempt/steps/preflight.hpp"
#include "runtime/attempt/steps/users_login.hpp"
#include "runtime/attempt/workers/acp_command.hpp"
#include "runtime/attempt/workers/adapters.hpp"
#include "runtime/attempt/workers/built_in.hpp"
#include "runtime/attempt/workers/price_table.hpp"
#include "runtime/attempt/workers/provider_access.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/process/sandbox_way.hpp"
#include "runtime/machine/workspace/git.hpp"

namespace tgrun {
namespace {

using enum Symptom::State;

Symptom examine_store(const Path& store, const Path& scratch) {
  constexpr std::uintmax_t little_bytes = std::uintmax_t{1} << 30;
  auto works = make_private_folder(scratch);
  if (works) works = write_file(scratch / "probe", "x");
  if (!works)
    return {"store", problem, works.error().message, "Set TGRUN_HOME to a folder that you can write."};
  std::error_code error;
  const std::uintmax_t free = space(store, error).available;
  const std::string detail = fmt::format("{}, with {} MiB free", store.native(), free >> 20);
  return free < little_bytes ? Symptom{"store", note, detail, "Make room, for example with `tgrun prune 7d`."}
                             : Symptom{"store", ok, detail};
}

Symptom examine_git(Launcher& launcher, const Path& scratch) {
  const char* remedy = "Install git 2.38 or newer.";
  if (!Environment().has_program("git", "/")) return {"git", problem, "it is not on PATH", remedy};
  const auto version = Git(launcher, scratch, {}).version();
  if (version) return {"git", ok, *version};
  const std::string& cause = version.error().message;
  return {"git", problem, cause.substr(0, cause.find(". Install")), remedy};
}

Symptom examine_sandbox(Launcher& launcher, const Path& scratch) {
  if (const auto works = probe_sandbox(launcher, scratch / "sandbox"); !works) {
    std::string_view cause = works.error().message;
    return {"sandbox", problem, std::string(take_until(cause, '\n')),
            bubblewrap_remedy() + "\nUntil then, a plan with agents starts only with `sandbox: off`."};
  }
  if (sandbox_way() != SandboxWay::landlock) return {"sandbox", ok, "bubblewrap works"};
  return {"sandbox", note, "bubblewrap does not work here, so steps are confined with Landlock and seccomp",
          "There a step has only its $TMPDIR for /tmp, and no UDP. For those:\n" + bubblewrap_remedy()};
}

/// For a caller that gives it its subject.
Symptom unnamed(Symptom::State state, std::string detail, std::string remedy = {}) {
  return {{}, state, std::move(detail), std::move(remedy)};
}

/// Google has ended gemini's login for personal accounts. That of a company names a project.
bool has_personal_google_login(const Environment& environment) {
  const auto is_set = [&](const char* name) { return !environment.find(name).value_or("").empty(); };
  if (is_set("GOOGLE_CLOUD_PROJECT") || is_set("GOOGLE_CLOUD_PROJECT_ID")) return false;
  const Path state = state_folder_of(gemini_home, environment);
  // Its settings outrank a key.
  if (read_file(state / "settings.json").value_or("").contains("\"oauth-personal\"")) return true;
  return path_exists(state / gemini_home.login) && !is_set("GEMINI_API_KEY") && !is_set("GOOGLE_API_KEY");
}

Symptom examine_cli(const WorkerSpec& worker, Environment environment, Symptom::State if_missing,
                    Launcher& launcher, const Path& scratch) {
  const WorkerKind kind = kind_behind(worker);
  const CliHome home = *Worker::home_of(kind);
  const Path state = state_folder_of(home, environment);
  if (kind == WorkerKind::gemini) load_gemini_env_file(state, environment);
  if (kind == WorkerKind::gemini && has_personal_google_login(environment)) {
    return unnamed(if_missing, "installed, but with a personal Google login, which Google no longer serves",
                   "Set GEMINI_API_KEY and choose it with /auth in `gemini`. With a company's account, set "
                   "GOOGLE_CLOUD_PROJECT.");
  }
  const auto keys = split(home.keys, ' ');
  for (const std::string_view key : keys) {
    const bool is_used = !worker.is_subscription || key.contains("OAUTH");
    if (is_used && !environment.find(std::string(key)).value_or("").empty())
      return unnamed(ok, fmt::format("installed, with {} set", key));
  }
  const auto found = UsersLogin(home, environment, launcher, scratch).read();
  if (found && *found) return unnamed(ok, "installed, with a login");
  if (!found) {
    return unnamed(
        note, "installed, but " + found.error().message,
        path_exists(login_file_of(home, environment))
            ? fmt::format("Log in with `{}`.", home.login_command)
            : "Install secret-tool (Debian's libsecret-tools), and run tgrun in a session whose keyring "
              "is unlocked.");
  }
  // Its own settings may name another way in.
  return unnamed(note, "installed, but no login or key was found",
                 fmt::format("Log in with `{}`{}.", home.login_command,
                             worker.is_subscription ? "" : fmt::format(", or set {}", keys.front())));
}

/// One that tgrun does not know, or whose key the plan names.
Symptom examine_acp_agent(const WorkerSpec& worker, const Environment& environment,
                          Symptom::State if_missing) {
  const std::string& key = worker.api_key_env;
  if (!key.empty() && environment.find(key).value_or("").empty())
    return unnamed(if_missing, key + " is not set", "Set it to your key.");
  if (kind_behind(worker) == WorkerKind::acp && provider_access(worker, environment).hosts.empty()) {
    return unnamed(
        note, "an ACP agent whose provider is not known, so the sandbox keeps it from any",
        "Give the worker its provider's address as `base_url`, and its key's variable as `api_key_env`.");
  }
  return unnamed(ok, "an ACP agent, " + (key.empty() ? "without a key" : "with the key in " + key));
}

Symptom examine_agent(const WorkerSpec& worker, const Environment& environment, Symptom::State if_missing) {
  const std::string key = key_variable_of(worker);
  const bool has_key = !environment.find(key).value_or("").empty();
  if (needs_key(worker) && !has_key) return unnamed(if_missing, key + " is not set", "Set it to your key.");
  return unnamed(ok, fmt::format("{} at {}, {}", worker.model,
                                 worker.base_url.empty() ? name_of(worker.kind) : worker.base_url,
                                 has_key ? "with the key in " + key : "without a key"));
}

}  // namespace

std::vector<Symptom> examine_machine(Launcher& launcher, const Path& store, const Path& scratch) {
  const Symptom of_store = examine_store(store, scratch);
  const TemporaryFile spare((of_store.state == problem ? std::filesystem::temp_directory_path() : scratch) /
                            scratch.filename());
  std::ignore = make_private_folder(spare.path());
  return {examine_git(launcher, spare.path()),
          examine_sandbox(launcher, spare.path()),
          of_store,
          {"prices", ok, fmt::format("the table is of {}", price_table_date)}};
}

Symptom examine_worker(const Plan& plan, const WorkerSpec& worker, bool is_needed, Launcher& launcher,
                       const Path& scratch) {
  const Symptom::State if_missing = is_needed ? problem : note;
  Environment environment;
  environment.know(plan.secrets.values);
  Symptom symptom = unnamed(ok, "a command");
  auto applied = environment.apply(plan.env);
  if (applied) applied = environment.apply(worker.env);
  if (!applied) {
    symptom = unnamed(if_missing, applied.error().message, "Set that variable.");
  } else if (const std::string program = program_of(worker);
             !program.empty() && !environment.has_program(program, ".")) {
    const auto home = Worker::home_of(worker.kind);
    symptom = unnamed(if_missing, program + " is not on PATH",
                      home ? fmt::format("To use it: npm install -g {}", home->package)
                           : "Install it, or give its path in `run`.");
  } else if (worker.kind == WorkerKind::acp &&
             (kind_behind(worker) == WorkerKind::acp || needs_key(worker))) {
    symptom = examine_acp_agent(worker, environment, if_missing);
  } else if (worker.kind != WorkerKind::command) {
    symptom = is_built_in_agent(worker.kind)
                  ? examine_agent(worker, environment, if_missing)
                  : examine_cli(worker, environment, if_missing, launcher, scratch);
  }
  if (symptom.state == ok && !worker.is_subscription && !has_known_cost(plan, worker))
    symptom.detail += "; a budget would need its price";
  symptom.subject = "worker " + worker.name;
  return symptom;
}

}  // namespace tgrun
