#include "runtime/machine/process/env_file.hpp"

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/words.hpp"
#include "runtime/machine/process/environment.hpp"

namespace tgrun {

std::vector<Variable> read_env_file(const Path& file) {
  const std::string text = read_file(file).value_or("");
  std::vector<Variable> variables;
  for (std::string_view line : split(text, '\n')) {
    line = trim(line);
    consume(line, "export ");
    const std::string_view name = trim(take_until(line, '='));
    line = trim(line);
    char end = '#';
    if (line.starts_with('"') || line.starts_with('\'')) {
      end = line.front();
      line.remove_prefix(1);
    }
    const std::string_view value = take_until(line, end);
    if (is_variable_name(name))
      variables.push_back({std::string(name), std::string(end == '#' ? trim(value) : value)});
  }
  return variables;
}

}  // namespace tgrun
