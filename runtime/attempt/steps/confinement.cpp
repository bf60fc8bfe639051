#include "runtime/attempt/steps/confinement.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "runtime/attempt/steps/assignment.hpp"
#include "runtime/attempt/steps/cli_state.hpp"
#include "runtime/attempt/steps/step_services.hpp"
#include "runtime/attempt/workers/provider_access.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/process/shell_words.hpp"
#include "runtime/machine/reach/tool_settings.hpp"
#include "runtime/machine/reach/toolchains.hpp"
#include "runtime/machine/reach/variables.hpp"

namespace tgrun {
namespace {

/// In the home folder. They stay out where a plan shows all of that, or works in it.
constexpr std::string_view usual_credentials =
    ".ssh .gnupg .aws .azure .kube .docker/config.json .netrc .git-credentials .pypirc .pgpass "
    ".password-store "
    ".config/gh .config/glab-cli .config/gcloud .config/git/credentials .cargo/credentials.toml "
    ".cargo/credentials";

/// Where else `gh` and `glab` may keep their logins.
std::vector<Path> forge_settings(const Path& root) {
  std::vector<Path> folders{root / ".git/glab-cli"};
  for (const char* name : {"GH_CONFIG_DIR", "GLAB_CONFIG_DIR"}) {
    if (const auto folder = own_variable(name)) folders.emplace_back(*folder);
  }
  if (const auto config = own_variable("XDG_CONFIG_HOME"))
    folders.insert(folders.end(), {Path(*config) / "gh", Path(*config) / "glab-cli"});
  return folders;
}

void show_reports(const Dispatch& dispatch, const RunFolder& folder, Sandbox& sandbox) {
  constexpr std::size_t max_mounts = 500;
  const TaskSpec& task = dispatch.owner_spec();
  if (task.deps.size() > max_mounts) {
    sandbox.allow_reading(folder.outputs());
  } else {
    for (const std::string& dependency : task.deps) sandbox.allow_reading(folder.report(dependency));
    if (dispatch.role != Role::executor && path_exists(folder.report(task.id)))
      sandbox.allow_reading(folder.report(task.id));
  }
  if (!dispatch.feedback.empty())
    sandbox.allow_reading(folder.feedback(dispatch.spec().id, dispatch.attempt));
}

/// A folder that the step works in may be part of a repository, or a further worktree of one.
Result<> show_repository_around(const Path& root, const Environment& environment, Sandbox& sandbox) {
  for (Path folder = root; folder.has_relative_path() && !is_within(sandbox.home(), folder);
       folder = folder.parent_path()) {
    if (folder != root && path_exists(folder / ".git")) sandbox.offer(folder);
    std::error_code error;
    Path git = folder / ".git";
    if (is_regular_file(git, error)) {
      const std::string text = read_file(git).value_or("");
      const Path own = folder / trim(std::string_view(text).substr(text.find(' ') + 1));
      // Only git's own note proves it, since a worker could have written the file.
      if (Path(trim(read_file(own / "gitdir").value_or(""))) != git) continue;
      sandbox.offer(git = own.parent_path().parent_path());
    }
    if (const Path config = git / "config"; canonical(config, error) == config) {
      const std::string text = read_file(config).value_or("");
      const std::string shown = without_credentials(text, environment);
      TGRUN_TRY(sandbox.offer_as(config, shown, is_harmless(text, shown, environment)));
    }
  }
  return {};
}

/// Gathers what one process is given.
class Confiner {
 public:
  Confiner(const Dispatch& dispatch, const RunFolder& folder, const StepPaths& paths,
           const Occupant& occupant, Environment& environment)
      : dispatch_(&dispatch),
        plan_(dispatch.plan.get()),
        folder_(&folder),
        paths_(&paths),
        occupant_(&occupant),
        environment_(&environment),
        spec_(occupant.is_setup ? &plan_->sandbox : &plan_->sandbox_of(dispatch.owner_spec())),
        access_(occupant.worker == nullptr ? ProviderAccess()
                                           : provider_access(*occupant.worker, environment)),
        sandbox_(environment, folder.scratch() / "sandbox"),
        toolchains_(sandbox_, environment, paths.is_own_copy() ? paths.checkout : paths.root) {}

  Result<Confinement> confine() && {
    auto withheld = withhold_variables();
    sandbox_.distrust(paths_->root);
    for (const std::string& path : spec_->writable) sandbox_.distrust(path);
    toolchains_.show_installed();
    show_scripts();
    const ToolSettings settings = TGRUN_TRY(show_tool_settings(sandbox_, *environment_, !spec_->is_online));
    show_what_is_named();
    TGRUN_TRY(show_work());
    hide_credentials();
    hide_the_rest();
    if (!spec_->is_online)
      TGRUN_TRY(sandbox_.limit_network(network_rules(settings), occupant_->refusals_file, *environment_));
    auto own_files = place_own_files();
    return Confinement{
        .sandbox = std::move(sandbox_),
        .withheld_variables = std::move(withheld),
        .command = occupant_->worker == nullptr ? std::string(occupant_->command) : occupant_->worker->run,
        .refusals_file = occupant_->refusals_file,
        .own_files = std::move(own_files),
        .left_behind = folder_->left_behind(),
        .is_setup = occupant_->is_setup,
        .is_offline = spec_->offline,
        .is_from_model = dispatch_->owner_spec().is_from_model};
  }

 private:
  [[nodiscard]] bool is_reviewer() const { return !occupant_->is_setup && dispatch_->role == Role::reviewer; }

  [[nodiscard]] bool only_reads() const {
    // Landlock could not keep such a task's checks from writing .git alone.
    if (sandbox_.way() == SandboxWay::landlock && !paths_->is_own_copy() &&
        plan_->role_of(dispatch_->owner_spec()).can.read_only())
      return true;
    return !occupant_->is_setup && dispatch_->abilities().read_only();
  }

  /// Gives what has to be removed afterwards.
  std::unique_ptr<TemporaryFile> place_own_files() {
    const bool has_landlock = sandbox_.way() == SandboxWay::landlock;
    if (has_landlock && paths_->is_own_copy()) {
      // It shows in HOME, and what a setup has built may remember that. The slot's next step empties it.
      sandbox_.keep_own_files_in(paths_->root.parent_path() / "own");
      return nullptr;
    }
    if (!has_landlock && (occupant_->is_setup || dispatch_->role != Role::executor)) return nullptr;
    const Path own = folder_->scratch() / fmt::format("own-{}", std::to_underlying(dispatch_->id));
    sandbox_.keep_own_files_in(own);
    return std::make_unique<TemporaryFile>(own);
  }

  [[nodiscard]] std::vector<const McpServer*> granted_servers() const {
    std::vector<const McpServer*> servers;
    if (occupant_->worker == nullptr || is_reviewer()) return servers;
    for (const std::string& grant : dispatch_->spec().options->tools) {
      const McpServer* server = plan_->find_server(grant);
      if (server != nullptr && !is_own_search(*plan_, *occupant_->worker, grant)) servers.push_back(server);
    }
    return servers;
  }

  /// A server's arguments, and the values of its variables.
  [[nodiscard]] std::vector<std::string> words_for(const McpServer& server) const {
    std::vector<std::string> words = server.argv;
    Environment own = *environment_;
    std::ignore = own.apply(server.env);
    for (const Variable& variable : server.env) words.push_back(own.find(variable.name).value_or(""));
    return words;
  }

  std::vector<std::string> withhold_variables() {
    std::vector<std::string> names;
    const std::string listed = fmt::to_string(fmt::join(spec_->variables, " "));
    for (Variable& variable : environment_->inherited()) {
      if (fits_one_of(variable.name, listed)) {
        named_values_.push_back(variable.value);
      } else if (fits_one_of(variable.name, access_.variables)) {
        continue;
      } else if (!is_for_any_step(variable)) {
        names.push_back(variable.name);
        environment_->withhold(std::move(variable));
      } else if (!fits_one_of(to_lower(variable.name), "http_proxy https_proxy all_proxy")) {
        environment_->set(variable.name, without_logins(variable.value));
      }
    }
    return names;
  }

  /// A model could name any file as its script.
  [[nodiscard]] bool is_users_command() const {
    if (!occupant_->is_setup && std::ranges::count(plan_->validation, occupant_->command, &Check::run) == 0)
      return !dispatch_->owner_spec().is_from_model;
    return is_users_plan();
  }

  [[nodiscard]] bool is_users_plan() const {
    return std::ranges::none_of(plan_->tasks,
                                [](const TaskSpec& task) { return task.is_from_model && !task.is_added; });
  }

  void show_scripts() {
    const auto show = [&](std::string_view command) {
      toolchains_.show_scripts_of(command, paths_->directory);
    };
    if (is_users_command()) show(occupant_->command);
    if (occupant_->worker != nullptr) show(occupant_->worker->run);
    show(access_.helper);
    for (const ServiceSpec& service : is_users_plan() ? services_for(*dispatch_) : std::vector<ServiceSpec>())
      show(service.run + '\n' + service.ready);
    for (const McpServer* server : granted_servers()) {
      for (const std::string& word : server->argv) show(word);
    }
  }

  Result<> show_work() {
    const auto is_as_named = [&](const Path& path) {
      std::error_code error;
      return !is_within(path, paths_->root) || canonical(path, error) == path;
    };
    for (const std::string& path : spec_->readable | std::views::filter(is_as_named))
      sandbox_.allow_reading(path);
    // For root, yarn 1 would otherwise keep its cache under /usr/local.
    if (::geteuid() == 0 && !sandbox_.home().empty() && !environment_->find("XDG_CACHE_HOME"))
      environment_->set("XDG_CACHE_HOME", sandbox_.home() / ".cache");
    if (!is_reviewer()) TGRUN_TRY(toolchains_.keep_caches_in(paths_->caches));
    for (const std::string& path : spec_->writable | std::views::filter(is_as_named))
      sandbox_.allow_writing(path);
    only_reads() ? sandbox_.allow_reading(paths_->root) : sandbox_.allow_writing(paths_->root);
    if (paths_->is_own_copy()) return {};
    if (is_as_named(paths_->root / ".git")) sandbox_.allow_reading(paths_->root / ".git");
    return show_repository_around(paths_->root, *environment_, sandbox_);
  }

  void hide_credentials() {
    std::vector<Path> paths = forge_settings(paths_->root);
    for (const std::string_view name : split(sandbox_.home().empty() ? "" : usual_credentials, ' '))
      paths.push_back(sandbox_.home() / name);
    for (const Path& path : paths) {
      std::error_code error;
      const auto names_it = [&](const Path& named) { return equivalent(path, named, error); };
      const auto has_it = [&](const auto& named) { return std::ranges::any_of(named, names_it); };
      if (path_exists(path) && sandbox_.shows(path) && !has_it(spec_->readable) && !has_it(spec_->writable) &&
          !has_it(named_values_) && !has_it(access_.paths))
        sandbox_.conceal(path);
    }
  }

  void show_what_is_named() {
    auto variables = occupant_->is_setup ? plan_->env_of_setup() : plan_->env_of(dispatch_->owner_spec());
    if (const WorkerSpec* worker = occupant_->worker) {
      std::ranges::copy(worker->env, std::back_inserter(variables));
      std::ranges::copy(worker->args, std::back_inserter(named_values_));
    }
    for (const Variable& variable : variables)
      named_values_.push_back(environment_->find(variable.name).value_or(""));
    for (const McpServer* server : granted_servers())
      std::ranges::copy(words_for(*server), std::back_inserter(named_values_));
    for (const std::string& value : named_values_) toolchains_.show_named(value);
    for (const Path& path : access_.paths) sandbox_.offer(path);
  }

  void hide_the_rest() {
    hide_logins(*environment_, sandbox_);
    for (const Path& checkout : paths_->all_checkouts) sandbox_.keep_out(checkout);
    sandbox_.hide(folder_->store());
    for (const std::string& holdout : plan_->holdouts) sandbox_.hide(holdout);
    if (paths_->is_own_copy()) {
      sandbox_.hide(paths_->checkout);
      for (const Path script : files_run_by(occupant_->worker == nullptr ? "" : occupant_->worker->run)) {
        if (script.is_absolute() && is_within(script, paths_->checkout)) sandbox_.allow_reading(script);
      }
      for (const Path& objects : paths_->objects) {
        sandbox_.allow_reading(objects);
        const std::string lenders = read_file(objects / "info/alternates").value_or("");
        for (const std::string_view lender : split(lenders, '\n')) sandbox_.offer(objects / lender);
      }
    }
    if (!paths_->shown.empty()) sandbox_.allow_reading(paths_->shown);
    show_reports(*dispatch_, *folder_, sandbox_);
  }

  void add_hosts_of_grants(std::vector<Address>& hosts) const {
    if (occupant_->worker == nullptr || is_reviewer()) return;
    for (const std::string& grant : dispatch_->spec().options->tools) {
      if (grant == websearch_grant || grant == browser_grant) hosts.push_back({"*"});
    }
    for (const McpServer* server : granted_servers()) {
      for (const std::string& word : words_for(*server)) {
        for (const Url& url : urls_in(word)) hosts.push_back(url.address);
      }
    }
  }

  [[nodiscard]] NetworkRules network_rules(const ToolSettings& settings) const {
    const auto first_of = [&](std::initializer_list<const char*> names, const std::string& otherwise) {
      for (const char* name : names) {
        if (std::string value = environment_->find(name).value_or(""); !value.empty()) return value;
      }
      return otherwise;
    };
    const std::string& named = access_.proxy.empty() ? settings.proxy : access_.proxy;
    NetworkRules rules{
        .allowed = access_.hosts,
        .http_proxy = first_of({"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"}, named),
        .https_proxy = first_of({"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}, named),
        .no_proxy = first_of({"no_proxy", "NO_PROXY"}, "")};
    auto& hosts = rules.allowed;
    if (!spec_->offline) {
      for (const std::string& rule : spec_->allow) {
        if (const auto address = parse_address(rule)) hosts.push_back(*address);
      }
      add_hosts_of_grants(hosts);
    }
    if (!spec_->offline && !is_reviewer()) {
      std::ranges::copy(settings.registries, std::back_inserter(hosts));
      std::ranges::copy(package_registries(*environment_, project_of_user()), std::back_inserter(hosts));
    }
    // The user's proxy leads anywhere, and settings name it beside their registries.
    for (const std::string& proxy : {rules.http_proxy, rules.https_proxy}) {
      if (const auto url = parse_url(proxy)) std::erase(hosts, url->address);
    }
    std::ranges::sort(hosts);
    hosts.erase(std::ranges::unique(hosts).begin(), hosts.end());
    return rules;
  }

  /// In a shared folder there is none that an agent could not have changed.
  [[nodiscard]] Path project_of_user() const { return paths_->is_own_copy() ? Path(plan_->workdir) : Path(); }

  const Dispatch* dispatch_;
  const Plan* plan_;
  const RunFolder* folder_;
  const StepPaths* paths_;
  const Occupant* occupant_;
  Environment* environment_;
  const SandboxSpec* spec_;
  ProviderAccess access_;
  Sandbox sandbox_;
  Toolchains toolchains_;
  std::vector<std::string> named_values_;  ///< The user's own words, any of which may be a path.
};

}  // namespace

Result<Confinement> confine(const Dispatch& dispatch, const RunFolder& folder, const StepPaths& paths,
                            const Occupant& occupant, Environment& environment) {
  return Confiner(dispatch, folder, paths, occupant, environment).confine();
}

}  // namespace tgrun
