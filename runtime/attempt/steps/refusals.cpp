#include "runtime/attempt/steps/refusals.hpp"

#include <set>
#include <system_error>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/reach/listeners.hpp"
#include "runtime/machine/reach/variables.hpp"

namespace tgrun {
namespace {

/// Agent CLIs ask for these by themselves, and do without.
constexpr std::string_view needless_hosts =
    "statsig.anthropic.com *.statsig.com *.sentry.io *.datadoghq.com ab.chatgpt.com play.googleapis.com "
    "downloads.claude.ai";

std::vector<std::string_view> pieces_of(std::string_view text, const auto& belongs) {
  std::vector<std::string_view> pieces;
  for (const auto* at = text.begin(); (at = std::find_if(at, text.end(), belongs)) != text.end();) {
    const auto end = std::find_if_not(at, text.end(), belongs);
    pieces.emplace_back(at, end);
    at = end;
  }
  return pieces;
}

bool is_in_a_name(char c) {
  return is_alnum(c) || c == '_';
}

bool is_in_a_path(char c) {
  return !std::string_view(" \t\r\n\"'`:;,=()[]<>|&\\").contains(c);
}

/// Gathers what a step has missed.
class Advice {
 public:
  explicit Advice(const Confinement& confinement) : confinement_(&confinement) {}

  void add_host(const Address& address) {
    constexpr std::array<std::uint16_t, 2> usual_ports{80, 443};
    const bool is_usual = !address.is_loopback() && std::ranges::count(usual_ports, address.port) > 0;
    if (!fits_one_of(address.host, needless_hosts))
      add(hosts_, Address{address.host, is_usual ? std::uint16_t{} : address.port}.text());
  }

  void add_urls_in(std::string_view command) {
    for (const Url& url : urls_in(command)) {
      if (!url.address.is_loopback() && !allows(url.address)) add_host(url.address);
    }
  }

  /// A client tells little more than that it was refused, so this goes by the ports that the machine serves.
  void add_services_in(std::string_view text) {
    const std::set<std::uint16_t> served = listening_ports();
    for (const std::string_view word : pieces_of(text, is_in_a_name)) {
      const Address service{"localhost", parse_number<std::uint16_t>(word).value_or(0)};
      if (service.port >= first_unprivileged_port && served.contains(service.port) && !allows(service))
        add_host(service);
    }
  }

  void add_variables_in(std::string_view text, bool is_command) {
    for (const std::string_view word : pieces_of(text, is_in_a_name)) {
      const std::string_view before(text.begin(), word.begin());
      const bool is_named = before.ends_with('$') || before.ends_with("${") ||
                            ((word.contains('_') || !is_command) && word.size() > 3);
      if (is_named && !is_one_of(word, "_ OLDPWD SHLVL") &&
          std::ranges::count(confinement_->withheld_variables, word) > 0)
        add(variables_, std::string(word));
    }
  }

  void add_paths_in(std::string_view text) {
    const Sandbox& sandbox = confinement_->sandbox;
    for (std::string_view word : pieces_of(text, is_in_a_path)) {
      if (word.ends_with('.')) word.remove_suffix(1);
      const bool is_at_home = consume(word, "~/") || consume(word, "$HOME/") || consume(word, "${HOME}/");
      const Path path = (is_at_home ? sandbox.home() / word : Path(word)).lexically_normal();
      // The sandbox has a folder of its own at each of these.
      const bool is_own =
          is_within(sandbox.home(), path) || fits_one_of(path, "/ /tmp /tmp/ /var/tmp /proc* /dev*");
      if (path.is_absolute() && !word.starts_with("//") && !is_own && path_exists(path) &&
          !sandbox.shows(path) && !sandbox.withholds(path) && !sandbox.replaces(path))
        add(paths_, path);
      const auto has_left_it = [&](const Path& task) { return path_exists(task / path.relative_path()); };
      if (path.is_absolute() && !is_own &&
          std::ranges::any_of(list_folder(confinement_->left_behind), has_left_it))
        handed_on_ = path;
    }
  }

  void add_output(std::string_view output) {
    add_variables_in(output, false);
    for (const std::string_view line : split(output, '\n')) {
      const std::string lower = to_lower(line);
      if (contains_any(lower, {"no such", "not found", "enoent", "not exist", "nonexistent", "cannot",
                               "can't", "could not", "unable"}))
        add_paths_in(line);
      if (is_about_a_user_namespace(lower)) {
        makes_namespace_ = true;
        continue;
      }
      if (lower.contains("read-only file system") || makes_file_in_hidden_folder(line)) add_write(line);
      if (confinement_->sandbox.way() == SandboxWay::landlock &&
          contains_any(lower, {"permission denied", "eacces"}))
        add_denial(line);
      mounts_ |= lower.contains("not permitted") && contains_any(lower, {"bwrap:", "unshare:", "mount:"});
      ignores_proxy_ |= confinement_->sandbox.network() &&
                        contains_any(lower, {"failure in name resolution", "could not resolve host",
                                             "eai_again", "network is unreachable", "unknownhostexception"});
    }
  }

  void add_failure(const std::string& output) {
    const std::string& command = confinement_->command;
    add_output(output);
    add_variables_in(command, true);
    add_paths_in(command);
    add_services_in(to_lower(output).contains("connect") ? output + command : command);
  }

  [[nodiscard]] bool explains(const std::string& output) const {
    const std::string& command = confinement_->command;
    const bool blames_proxy = contains_any(to_lower(output), {"tunnel", "proxy", "403"});
    const auto is_missed_host = [&](std::string_view host) {
      // A client names a local server in many ways, but always by its port.
      const std::string_view name = consume(host, "localhost:") ? host : take_until(host, ':');
      return blames_proxy || output.contains(name) || command.contains(name);
    };
    const auto is_missed_variable = [&](const std::string& name) {
      const bool has_default = command.contains(name + ":-") || command.contains(name + '-');
      return !has_default && (name.contains('_') || command.contains(name));
    };
    return std::ranges::any_of(hosts_, is_missed_host) ||
           std::ranges::any_of(variables_, is_missed_variable) || !paths_.empty() || !unwritable_.empty() ||
           names_tmp_ || mounts_ || makes_namespace_;
  }

  [[nodiscard]] std::string text() const {
    std::vector<std::string> parts;
    const auto tell = [&](std::string_view what, const std::string& line) {
      parts.push_back(fmt::format("The sandbox {}. To allow that: `{}`{}", what, line,
                                  confinement_->is_from_model ? " in your config" : ""));
    };
    const auto list = [](const std::vector<std::string>& items) {
      return fmt::to_string(fmt::join(items, ", "));
    };
    if (!hosts_.empty()) {
      tell("refused " + list(hosts_),
           fmt::format(R"(sandbox: {{allow: ["{}"]}})", fmt::join(hosts_, R"(", ")")));
      if (confinement_->is_offline) parts.back() += ", in place of `network: false`";
    }
    if (!variables_.empty()) tell("hides the variable " + list(variables_), line_for_variables());
    if (!paths_.empty())
      tell("hides " + list(paths_), fmt::format("sandbox: {{readable: [{}]}}", list(paths_)));
    if (!handed_on_.empty()) {
      tell("gives each step its own home folder and /tmp, so another's " + handed_on_.native() +
               " is not there",
           fmt::format("sandbox: {{writable: [{}]}}", handed_on_.parent_path().native()));
    }
    if (mounts_ && !confinement_->is_from_model) tell("lets a step mount nothing", "sandbox: off");
    if (names_tmp_) tell("has only $TMPDIR for temporary files", "sandbox: {writable: [/tmp]}");
    if (makes_namespace_) {
      parts.emplace_back(
          "A step can make no user namespace on this machine. If it wants one to stop being root, as for "
          "PostgreSQL, run tgrun as another user");
    }
    if (!unwritable_.empty() && !names_tmp_) {
      tell("lets a step write only its own folder",
           fmt::format("sandbox: {{writable: [{}]}}", list(unwritable_)));
    } else if (writes_outside_ && !names_tmp_) {
      parts.emplace_back(
          "The sandbox lets a step write only its own folder. To allow another, name it under "
          "`sandbox.writable`");
    }
    if (ignores_proxy_ && hosts_.empty())
      tell("has no network but through its HTTP proxy", "sandbox: {network: true}");
    return fmt::to_string(fmt::join(parts, ". "));
  }

 private:
  static void add(std::vector<std::string>& items, std::string item) {
    constexpr std::size_t max_items = 4;
    if (items.size() < max_items && std::ranges::count(items, item) == 0) items.push_back(std::move(item));
  }

  /// Landlock gives the same error for a read and a write.
  void add_denial(std::string_view line) {
    add_paths_in(line);
    for (const std::string_view word : pieces_of(line, is_in_a_path)) {
      if (!word.starts_with('/') || !paths_.empty()) continue;
      const Path folder = Path(word).parent_path();
      names_tmp_ |= folder == "/tmp" || folder == "/var/tmp";
    }
    if (paths_.empty() && contains_any(line, {" /", "'/", "\"/", "‘/"})) add_write(line);
  }

  [[nodiscard]] bool makes_file_in_hidden_folder(std::string_view line) const {
    const Sandbox& sandbox = confinement_->sandbox;
    if (!contains_any(line, {"cannot touch", "cannot create"})) return false;
    return std::ranges::any_of(pieces_of(line, is_in_a_path), [&](std::string_view piece) {
      const Path folder = Path(trim(piece, "‘’")).parent_path();
      return folder.is_absolute() && !is_within(sandbox.home(), folder) && folder != "/tmp" &&
             path_exists(folder) && !sandbox.shows(folder) && !sandbox.withholds(folder) &&
             !sandbox.replaces(folder);
    });
  }

  /// The program's own path may come first in the line. What is allowed has to exist.
  void add_write(std::string_view line) {
    writes_outside_ = true;
    Path path;
    for (const std::string_view piece : pieces_of(line, is_in_a_path)) {
      const std::string_view word = trim(piece, "‘’");
      if (word.starts_with('/') && !line.starts_with(word)) path = word;
    }
    if (path.empty()) return;
    std::error_code error;
    while (!is_directory(path, error) && path.parent_path().has_relative_path()) path = path.parent_path();
    add(unwritable_, path);
  }

  /// Where bubblewrap has all its rights a step can make one, though not mount anything in it.
  [[nodiscard]] bool is_about_a_user_namespace(std::string_view line) const {
    return confinement_->sandbox.way() != SandboxWay::bubblewrap &&
           contains_any(line, {"unshare failed", "uid_map", "/proc/self/setgroups", "new namespace"});
  }

  [[nodiscard]] bool allows(const Address& address) const {
    const auto& rules = confinement_->sandbox.network();
    return !rules ||
           std::ranges::any_of(rules->allowed, [&](const Address& rule) { return rule.covers(address); });
  }

  [[nodiscard]] std::string line_for_variables() const {
    if (confinement_->is_from_model)
      return fmt::format("sandbox: {{variables: [{}]}}", fmt::join(variables_, ", "));
    const auto entry = [](const std::string& name) { return fmt::format(R"({0}: "${{{0}}}")", name); };
    const std::string line =
        fmt::format("env: {{{}}}", fmt::join(variables_ | std::views::transform(entry), ", "));
    return confinement_->is_setup ? fmt::format("setup: {{run: …, {}}}", line) : line;
  }

  const Confinement* confinement_;
  std::vector<std::string> hosts_;
  std::vector<std::string> variables_;
  std::vector<std::string> paths_;
  std::vector<std::string> unwritable_;
  Path handed_on_;
  bool makes_namespace_ = false;
  bool mounts_ = false;
  bool names_tmp_ = false;
  bool writes_outside_ = false;
  bool ignores_proxy_ = false;
};

}  // namespace

void explain_refusals(const Confinement& confinement, Completed& completed) {
  Advice advice(confinement);
  const std::string refused =
      path_exists(confinement.refusals_file) ? read_file(confinement.refusals_file).value_or("") : "";
  for (const std::string_view line : split(refused, '\n')) {
    const auto address = parse_address(line);
    if (!address) continue;
    completed.refused.push_back(address->text());
    advice.add_host(*address);
  }
  if (!completed.exit.clean()) advice.add_failure(completed.output + '\n' + completed.errors);
  completed.advice = repair_utf8(advice.text());
}

bool is_failure_from_refusal(const Confinement& confinement, const Completed& completed) {
  if (completed.advice.empty()) return false;
  Advice advice(confinement);
  for (const std::string& host : completed.refused) {
    if (const auto address = parse_address(host)) advice.add_host(*address);
  }
  advice.add_failure(completed.output);
  return advice.explains(completed.output);
}

std::string foresee_refusals(const Confinement& confinement) {
  const std::string& command = confinement.command;
  Advice advice(confinement);
  if (contains_any(command, {"curl", "wget", "git ", "pip "})) advice.add_urls_in(command);
  advice.add_services_in(command);
  advice.add_variables_in(command, true);
  advice.add_paths_in(command);
  return repair_utf8(advice.text());
}

}  // namespace tgrun
