#include "runtime/machine/loader/guard_reader.hpp"

#include <fmt/format.h>

#include "runtime/base/text/address.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/words.hpp"
#include "runtime/core/plan/keys.hpp"
#include "runtime/machine/loader/folder_digest.hpp"
#include "runtime/machine/process/environment.hpp"

namespace tgrun {
namespace {

std::string with_home_expanded(std::string name) {
  if (name == "~" || name.starts_with("~/")) name.replace(0, 1, own_variable("HOME").value_or("~"));
  return name;
}

/// An existing path outside the plan, which may start with `~/`. Empty if there is none.
Path locate(const Field& field, const Path& relative_to) {
  const std::string name = with_home_expanded(field.command());
  std::error_code error;
  Path found = std::filesystem::canonical(relative_to / name, error);
  if (error)
    field.reject(
        fmt::format("names {}, which does not exist", (relative_to / name).lexically_normal().native()));
  return found;
}

SandboxSpec::Mode read_mode(const Field& field, SandboxSpec::Mode otherwise) {
  if (!field) return otherwise;
  const std::string word = normalized(field.node().text());
  const auto mode = from_name<SandboxSpec::Mode>(word == "false" || word == "no" ? "off" : word);
  if (!mode) field.reject("must be auto, required or off");
  return mode.value_or(otherwise);
}

}  // namespace

/// A step has to find it under the user's name for it, which may lead through a link. A link in the working
/// directory is followed now, before an agent can change it.
std::string read_shown_path(const Field& field, const Path& workdir) {
  const Path real = locate(field, workdir);
  const Path named = (workdir / with_home_expanded(field.text()) / "").lexically_normal().parent_path();
  return real.empty() || is_within(named, workdir) ? real : named;
}

std::string read_host(const Field& field) {
  const auto address = parse_address(field.text());
  if (!address) {
    field.reject(
        fmt::format(R"(names {}; write a host, as in example.com, "*.example.com" or localhost:5432)",
                    in_quotes(field.text())));
  } else if (address->is_loopback() && address->port < first_unprivileged_port) {
    field.reject(
        "needs a port from 1024 on for this machine, as in localhost:5432. For others, use `network: true`");
  }
  return field.text();
}

std::optional<Path> repository_around(Path folder) {
  for (; folder.has_relative_path(); folder = folder.parent_path()) {
    if (path_exists(folder / ".git")) return folder;
  }
  return std::nullopt;
}

SandboxSpec read_sandbox(const Field& field, SandboxSpec wider, const Path& relative_to) {
  SandboxSpec spec = std::move(wider);
  if (!field || !field.node().is(Node::Kind::map)) {
    spec.mode = read_mode(field, spec.mode);
    return spec;
  }
  const Fields fields(field.node(), keys::of<SandboxSpec>, "the sandbox", field.diagnostics());
  spec.mode = read_mode(fields["mode"], spec.mode);
  if (const auto is_on = fields["network"].flag()) {
    spec.is_online = *is_on;
    spec.offline = !*is_on;
  }
  for (const Field& item : fields["writable"].items())
    spec.writable.push_back(read_shown_path(item, relative_to));
  for (const Field& item : fields["readable"].items())
    spec.readable.push_back(read_shown_path(item, relative_to));
  for (const Field& item : fields["allow"].items()) spec.allow.push_back(read_host(item));
  for (const Field& item : fields["variables"].items()) {
    if (!is_variable_name(replace_all(item.text(), "*", "_")))
      item.reject(fmt::format("names {}, which is no variable's name", in_quotes(item.text())));
    spec.variables.push_back(item.text());
  }
  return spec;
}

GuardReader::GuardReader(const Path& plan_file, Path workdir)
    : plan_folder_(absolute(plan_file).parent_path()),
      workdir_(std::move(workdir)),
      repository_(repository_around(workdir_)) {}

std::vector<std::string> GuardReader::patterns(const Field& field) {
  std::vector<std::string> all;
  for (const Field& item : field.items()) {
    const std::string typed = item.command();
    if (typed.empty()) continue;
    const std::string path = Path(typed).lexically_normal();
    const std::string_view inner = trim(path, "/");
    if (path.starts_with('/') || inner == "." || inner == ".." || path.starts_with("../") ||
        inner == ".git" || path.starts_with(".git/")) {
      item.reject(fmt::format("names {}, which is not a path below the working directory", in_quotes(typed)));
    } else if (path.starts_with('!')) {
      item.reject("takes no negated pattern");
    } else if (path.find('{') < path.rfind(',') && path.contains(',') && path.contains('}')) {
      item.reject("takes no braces; list the patterns one by one");
    }
    all.emplace_back(inner);
  }
  return all;
}

std::vector<std::string> GuardReader::paths(const Field& field) {
  auto all = patterns(field);
  if (!all.empty()) need_worktrees(field);
  return all;
}

std::optional<SandboxSpec> GuardReader::sandbox(const Field& field, const SandboxSpec& wider) {
  if (!field) return std::nullopt;
  SandboxSpec spec = read_sandbox(field, wider, workdir_);
  const bool names_mode =
      !field.node().is(Node::Kind::map) || member(field.node(), "mode", field.diagnostics());
  if (spec.mode == SandboxSpec::Mode::off && names_mode) sandbox_turned_off_.push_back(field);
  return spec;
}

Setup GuardReader::setup(const Field& field) {
  if (!field) return {};
  need_worktrees_.push_back(field);
  if (!field.node().is(Node::Kind::map)) return {.run = field.command()};
  const Fields fields(field.node(), keys::of<Setup>, "the setup", field.diagnostics());
  if (!fields["run"].mentioned()) field.reject("needs a \"run\"");
  const auto known = need_worktrees_.size();
  Setup setup = keys::read(fields, Setup(), *this);
  need_worktrees_.resize(known);
  return setup;
}

Check GuardReader::holdout(const Field& field) {
  if (!field.mentioned()) return {};
  need_worktrees_.push_back(field);
  const Path folder = locate(field, plan_folder_);
  if (folder.empty()) return {};
  std::string& digest = holdouts_[folder];
  if (std::error_code error; !is_directory(folder, error)) {
    field.reject("must name a folder");
  } else if (repository_ && (is_within(folder, *repository_) || is_within(*repository_, folder))) {
    field.reject("must name a folder outside the repository, or workers could read it");
  } else if (digest.empty()) {
    digest = digest_of_folder(folder);
  }
  return {.holdout = folder, .holdout_digest = digest};
}

Isolation GuardReader::choose_isolation(const Field& field, const Plan& plan) const {
  if (!field) {
    const bool has_prompt =
        std::ranges::any_of(plan.tasks, [](const TaskSpec& task) { return !task.prompt.empty(); });
    return has_prompt && repository_ ? Isolation::worktree : Isolation::shared;
  }
  const auto named = from_name<Isolation>(normalized(field.node().text()));
  if (!named) field.reject("must be shared or worktree");
  if (named == Isolation::worktree && !repository_) {
    field.reject(fmt::format("is worktree, but {} is in no git repository", workdir_.native()));
  }
  return named.value_or(Isolation::worktree);
}

void GuardReader::finish(const Field& isolation, Plan& plan) const {
  plan.isolation = choose_isolation(isolation, plan);
  const auto folders = std::views::keys(holdouts_);
  plan.holdouts.assign(folders.begin(), folders.end());
  refuse_unavailable(plan);
}

void GuardReader::check_against_run(const Plan& plan, Diagnostics& diagnostics) const {
  for (const std::string& folder : std::views::keys(holdouts_)) {
    if (std::ranges::count(plan.holdouts, folder) > 0) continue;
    diagnostics.error({}, fmt::format("the hold-out {} is new to the run, so its steps could read it. Stop "
                                      "the run, put the task into its plan, and resume.",
                                      folder));
  }
  refuse_unavailable(plan);
}

void GuardReader::refuse_unavailable(const Plan& plan) const {
  if (!plan.uses_worktrees()) {
    for (const Field& field : need_worktrees_) {
      field.reject(repository_ ? "needs `isolation: worktree`"
                               : "needs worktree isolation, and so a git repository");
    }
  }
  if (plan.holdouts.empty()) return;
  for (const Field& field : sandbox_turned_off_)
    field.reject("cannot be off: the sandbox is what hides the plan's holdout");
}

}  // namespace tgrun
