#include "runtime/steps/cli_state.hpp"

#include "runtime/text/ascii.hpp"

namespace tgrun {
namespace {

Path users_home(const Environment& environment) {
  return environment.find("HOME").value_or("/nonexistent");
}

Path real_folder(const CliHome& home, const Environment& environment) {
  const std::string named = environment.find(home.variable).value_or("");
  return named.empty() ? users_home(environment) / home.folder : Path(named);
}

}  // namespace

CliState::CliState(CliHome home, const Environment& environment, Path folder)
    : home_(home),
      real_(real_folder(home, environment)),
      users_home_(users_home(environment)),
      folder_(std::move(folder)) {}

Result<> CliState::install(Sandbox& sandbox, Environment& environment) const {
  const Path& folder = folder_.path();
  TGRUN_TRY(make_private_folder(folder));
  sandbox.show_as(folder, folder, true);
  environment.set(home_.variable, folder);
  std::error_code error;
  for (const std::string_view name : split(home_.settings, ' ')) {
    const Path source =
        path_exists(real_ / name) || !name.starts_with('.') ? real_ / name : users_home_ / name;
    if (is_directory(source, error)) {
      sandbox.allow_reading(source);
      create_directory_symlink(canonical(source, error), folder / name, error);
    } else {
      copy_file(source, folder / name, error);
    }
  }
  const Path login = canonical(real_ / home_.login, error);
  if (error) return {};
  sandbox.show_as(login, login, true);
  create_symlink(login, folder / home_.login, error);
  return {};
}

CliState::~CliState() {
  constexpr std::size_t max_bytes = 1 << 20;
  const Path replaced = folder_.path() / home_.login;
  std::error_code error;
  if (!is_regular_file(symlink_status(replaced, error)) || !path_exists(real_ / home_.login)) return;
  // In place, so that the workers which are running see it too.
  if (const auto login = read_file(replaced, max_bytes);
      login && trim(*login).starts_with('{') && trim(*login).ends_with('}')) {
    std::ignore = write_file(real_ / home_.login, *login);
  }
}

void hide_login(const CliHome& home, const Environment& environment, Sandbox& sandbox) {
  const Path real = real_folder(home, environment);
  sandbox.hide(real);
  for (const std::string_view name : split(home.settings, ' ')) {
    if (name.starts_with('.')) sandbox.hide(users_home(environment) / name);
  }
}

}  // namespace tgrun
