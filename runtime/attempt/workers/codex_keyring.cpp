#include "runtime/attempt/workers/codex_keyring.hpp"

#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/json/json_reader.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/process/environment.hpp"

namespace tgrun {

bool CodexKeyring::is_used(const Path& state) {
  for (const Path& folder : {state, Path("/etc/codex")}) {
    const std::string config = read_file(folder / "config.toml").value_or("");
    for (std::string_view line : split(config, '\n')) {
      if (trim(take_until(line, '='), " \t\"'") != "cli_auth_credentials_store") continue;
      const std::string_view store = take_until(line, '#');
      return store.contains("keyring") || store.contains("auto");
    }
  }
  return false;
}

Result<std::optional<std::string>> CodexKeyring::read() const {
  // `lookup` would open a dialog if the keyring is locked, and then answer as it does after a logout.
  const std::string entry = TGRUN_TRY(ask({"search"}, ""));
  if (entry.empty()) return std::nullopt;
  for (std::string_view line : split(entry, '\n')) {
    if (consume(line, "secret = ")) return std::string(line);
  }
  return bad_input("the keyring is locked");
}

Result<> CodexKeyring::write(std::string_view login) const {
  constexpr std::size_t cut_at_bytes = 8192;  // secret-tool would store that much, and succeed.
  JsonParser parser;
  const std::string line = json_source(parser.parse(login));
  if (line.size() >= cut_at_bytes) return bad_input("the login is too long for the keyring");
  TGRUN_TRY(ask({"store", "--label=Codex Auth"}, line));
  return {};
}

/// All of codex's attributes, since with others a write could make a second entry, and codex refuses two.
Result<std::string> CodexKeyring::ask(std::vector<std::string> words, std::string_view input) const {
  constexpr std::size_t digits = 16;
  if (!Environment().has_program("secret-tool", "/"))
    return bad_input("the keyring cannot be read without secret-tool");
  std::error_code error;
  const std::string hash = TGRUN_TRY(run({"sha256sum"}, canonical(state_, error).native()));
  words.insert(words.begin(), "secret-tool");
  words.insert(words.end(), {"service", "Codex Auth", "username", "cli|" + hash.substr(0, digits), "target",
                             "default", "application", "rust-keyring"});
  return run(std::move(words), input);
}

/// With the engine's own variables: a step's PATH may lead to what a worker wrote.
Result<std::string> CodexKeyring::run(std::vector<std::string> words, std::string_view input) const {
  const TemporaryFile folder(scratch_ / "keyring");
  words.insert(words.begin(), "/usr/bin/env");
  const ProcessSpec spec{.argv = std::move(words),
                         .environment = Environment().entries(),
                         .directory = "/",
                         .input_file = folder.path() / "input",
                         .output_file = folder.path() / "output",
                         .error_file = folder.path() / "errors",
                         .timeout = std::chrono::seconds(5)};
  TGRUN_TRY(make_private_folder(folder.path()));
  TGRUN_TRY(write_file(spec.input_file, input));
  const ProcessResult result = launcher_->run(spec, {});
  if (result.exit.timed_out) return bad_input("the keyring does not answer");
  if (result.end == ProcessResult::End::ran && result.exit.clean())
    return result.output_bytes > 0 ? read_file(spec.output_file) : "";
  const std::string errors = read_file(spec.error_file).value_or(result.cause);
  return bad_input("the keyring cannot be reached: " + std::string(last_lines(errors, 1)));
}

}  // namespace tgrun
