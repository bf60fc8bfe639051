#include "runtime/machine/process/environment.hpp"

#include <cstdlib>

#include <fmt/format.h>
#include <unistd.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/words.hpp"

namespace tgrun {

std::optional<std::string> own_variable(const char* name) {
  auto value = Environment().find(name);
  return value == "" ? std::nullopt : value;
}

Result<> Environment::apply(std::span<const Variable> variables) {
  for (const Variable& variable : variables) set(variable.name, TGRUN_TRY(expand(variable)));
  return {};
}

Result<std::string> Environment::expand(const Variable& variable) const {
  std::string value;
  for (std::string_view rest = variable.value; !rest.empty();) {
    const auto end = rest.starts_with("${") ? rest.find('}') : std::string_view::npos;
    if (consume(rest, "$${")) {
      value += "${";
    } else if (end != std::string_view::npos && is_variable_name(rest.substr(2, end - 2))) {
      const std::string name(rest.substr(2, end - 2));
      const Variable* known = find_named(known_, name);
      const auto found = known == nullptr ? find(name) : known->value;
      if (!found) return bad_input(fmt::format("env {} uses ${{{}}}, which is not set", variable.name, name));
      value += *found;
      rest.remove_prefix(end + 1);
    } else {
      value += rest.front();
      rest.remove_prefix(1);
    }
  }
  return value;
}

std::vector<Variable> Environment::inherited() const {
  std::vector<Variable> all;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    std::string_view value = *entry;
    const std::string_view name = take_until(value, '=');
    if (!changes_.contains(name)) all.push_back({std::string(name), std::string(value)});
  }
  return all;
}

void Environment::withhold(Variable variable) {
  unset(variable.name);
  known_.push_back(std::move(variable));
}

std::optional<std::string> Environment::find(const std::string& name) const {
  if (const auto changed = changes_.find(name); changed != changes_.end()) return changed->second;
  const char* own = std::getenv(name.c_str());
  return own == nullptr ? std::nullopt : std::optional<std::string>(own);
}

bool Environment::has_program(std::string_view name, const Path& directory) const {
  const std::string path = find("PATH").value_or("/bin:/usr/bin");
  return std::ranges::any_of(split(path, ':'), [&](std::string_view folder) {
    return ::access((directory / folder / name).c_str(), X_OK) == 0;
  });
}

std::vector<std::string> Environment::entries() const {
  std::size_t inherited = 0;
  while (environ[inherited] != nullptr) ++inherited;
  std::vector<std::string> all;
  all.reserve(inherited + changes_.size());
  for (const std::string_view text : std::span(environ, inherited)) {
    if (!changes_.contains(text.substr(0, text.find('=')))) all.emplace_back(text);
  }
  for (const auto& [name, value] : changes_) {
    if (value) all.push_back(name + '=' + *value);
  }
  return all;
}

}  // namespace tgrun
