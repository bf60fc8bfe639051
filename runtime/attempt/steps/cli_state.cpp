#include "runtime/attempt/steps/cli_state.hpp"

#include "runtime/attempt/workers/worker.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun {
namespace {

/// Its files may have no password.
void hide_keyring(const Environment& environment, Sandbox& sandbox) {
  const Path data = own_variable("XDG_DATA_HOME").value_or(users_home(environment) / ".local/share");
  for (const char* folder : {"keyrings", "kwalletd"}) sandbox.conceal(data / folder);
}

}  // namespace

Result<> CliState::install(const Path& store, Launcher& launcher, Sandbox* sandbox,
                           Environment& environment) {
  TGRUN_TRY(make_private_folder(folder_));
  copy_settings(sandbox, environment);
  TGRUN_TRY(share_login(store, launcher, sandbox, environment));
  environment.set(home_.variable, parent_);
  return {};
}

void CliState::copy_settings(Sandbox* sandbox, const Environment& environment) const {
  const Path users = state_folder_of(home_, environment);
  std::vector<Path> sources;
  for (const std::string_view pattern : split(home_.settings, ' '))
    std::ranges::move(find_paths(users, pattern), std::back_inserter(sources));
  if (!home_.beside.empty())
    sources.insert(sources.end(), {users / home_.beside, users_home(environment) / home_.beside});
  std::error_code error;
  for (const Path& source : sources) {
    const bool is_folder = is_directory(source, error);
    // The settings name a script by its usual path.
    if (sandbox != nullptr && (is_folder || source.extension() == ".sh")) sandbox->allow_reading(source);
    if (is_folder) {
      create_directory_symlink(canonical(source, error), folder_ / source.filename(), error);
    } else {
      copy_file(source, folder_ / source.filename(), error);
    }
  }
}

Result<> CliState::share_login(const Path& store, Launcher& launcher, Sandbox* sandbox,
                               Environment& environment) {
  if (home_.refresh_token.empty()) {
    std::error_code error;
    const Path users = canonical(login_file_of(home_, environment), error);
    if (error) return {};
    const Path copy = login_copy_.emplace(users, parent_.parent_path().native() + ".login").path();
    if (sandbox != nullptr) sandbox->lend(copy);
    create_symlink(copy, folder_ / home_.login, error);
    return {};
  }
  login_.emplace(home_, environment, launcher, store, folder_ / home_.login);
  if (home_.login_variable != nullptr) environment.unset(home_.login_variable);
  if (!TGRUN_TRY(login_->join())) return {};
  const Path shared = login_->folder();
  if (home_.login_variable != nullptr) environment.set(home_.login_variable, shared);
  if (sandbox == nullptr) return {};
  // As a mount of its own, the inner folder cannot be swapped for a link.
  for (const Path& folder : {shared.parent_path(), shared}) sandbox->lend(folder);
  return {};
}

void CliState::look() {
  if (login_) login_->look();
  if (login_copy_) login_copy_->exchange();
}

void hide_logins(const Environment& environment, Sandbox& sandbox) {
  for (const char* kind : names_of(WorkerKind{})) {
    const auto home = Worker::home_of(*from_name<WorkerKind>(kind));
    if (!home) continue;
    const Path state = state_folder_of(*home, environment);
    sandbox.conceal(state);
    if (const Path login = login_file_of(*home, environment); login != state / home->login)
      sandbox.conceal(login);
    if (!home->beside.empty()) sandbox.conceal(users_home(environment) / home->beside);
  }
  hide_keyring(environment, sandbox);
}

}  // namespace tgrun
