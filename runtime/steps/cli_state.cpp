#include "runtime/steps/cli_state.hpp"

#include "runtime/text/ascii.hpp"

namespace tgrun {
namespace {

Path users_home(const Environment& environment) {
  return environment.find("HOME").value_or("/nonexistent");
}

}  // namespace

Path state_folder_of(const CliHome& home, const Environment& environment) {
  const std::string named = environment.find(home.variable).value_or("");
  return (named.empty() ? users_home(environment) / home.usual : Path(named)) / home.inner;
}

CliState::CliState(const CliHome& home, const Environment& environment, const Path& parent)
    : home_(home), real_(state_folder_of(home, environment)), parent_(parent), folder_(parent / home.inner) {}

Result<> CliState::install(Sandbox* sandbox, Environment& environment) const {
  TGRUN_TRY(make_private_folder(folder_));
  environment.set(home_.variable, parent_);
  std::vector<Path> sources;
  for (const std::string_view name : split(home_.settings, ' ')) sources.push_back(real_ / name);
  if (!home_.beside.empty())
    sources.insert(sources.end(), {real_ / home_.beside, users_home(environment) / home_.beside});
  std::error_code error;
  for (const Path& source : sources) {
    if (is_directory(source, error)) {
      if (sandbox != nullptr) sandbox->allow_reading(source);
      create_directory_symlink(canonical(source, error), folder_ / source.filename(), error);
    } else {
      copy_file(source, folder_ / source.filename(), error);
    }
  }
  const Path login = canonical(real_ / home_.login, error);
  if (error) return {};
  if (sandbox != nullptr) sandbox->show_as(login, login, true);
  create_symlink(login, folder_ / home_.login, error);
  return {};
}

CliState::~CliState() {
  constexpr std::size_t max_bytes = 1 << 20;
  const Path replaced = folder_ / home_.login;
  std::error_code error;
  const bool is_own_file = is_regular_file(replaced, error) && is_within(canonical(replaced, error), parent_);
  if (!is_own_file || !path_exists(real_ / home_.login)) return;
  // In place, so that the workers which are running see it too.
  if (const auto login = read_file(replaced, max_bytes);
      login && trim(*login).starts_with('{') && trim(*login).ends_with('}')) {
    std::ignore = write_file(real_ / home_.login, *login);
  }
}

void hide_logins(const Environment& environment, Sandbox& sandbox) {
  for (const char* kind : names_of(WorkerKind{})) {
    const auto home = Worker::home_of(*from_name<WorkerKind>(kind));
    if (home) sandbox.hide(state_folder_of(*home, environment));
    if (home && !home->beside.empty()) sandbox.hide(users_home(environment) / home->beside);
  }
}

}  // namespace tgrun
