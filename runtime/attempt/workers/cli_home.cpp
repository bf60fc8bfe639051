#include "runtime/attempt/workers/cli_home.hpp"

namespace tgrun {
namespace {

Path named_or_usual(const CliHome& home, const std::string& named, const Environment& environment) {
  return (named.empty() ? users_home(environment) / home.usual : Path(named)) / home.inner;
}

}  // namespace

Path users_home(const Environment& environment) {
  return environment.find("HOME").value_or("/nonexistent");
}

Path state_folder_of(const CliHome& home, const Environment& environment) {
  return named_or_usual(home, environment.find(home.variable).value_or(""), environment);
}

Path login_file_of(const CliHome& home, const Environment& environment) {
  const auto apart = home.login_variable == nullptr ? std::nullopt : environment.find(home.login_variable);
  return (apart ? named_or_usual(home, *apart, environment) : state_folder_of(home, environment)) /
         home.login;
}

}  // namespace tgrun
