#include "runtime/assist/forge/route.hpp"

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/assist/forge/remotes.hpp"

namespace tgrun {

namespace {

using Remotes = std::vector<Remote>;

Result<const Remote*> remote_named(const Remotes& remotes, const std::string& name) {
  if (remotes.empty())
    return bad_input(
        "the repository has no remote. Add the one on GitHub or GitLab: git remote add origin URL");
  const auto found = name.empty() ? remotes.begin() : std::ranges::find(remotes, name, &Remote::name);
  if (found != remotes.end()) return &*found;
  return bad_input(fmt::format("there is no remote \"{}\". Name one of these with --remote: {}", name,
                               fmt::join(remotes | std::views::transform(&Remote::name), ", ")));
}

Result<std::unique_ptr<Forge>> forge_of(const Remote& remote, const UserPrograms& programs) {
  if (!remote.pushes_to)
    return bad_input(fmt::format("the remote \"{}\" is neither on GitHub nor on GitLab", remote.name));
  auto forge = TGRUN_TRY(Forge::at(remote.pushes_to->host, programs));
  if (forge) return forge;
  return bad_input(
      fmt::format("the remote \"{0}\" is on {1}, for which neither `gh` nor `glab` has a login. If it is a "
                  "GitHub or a GitLab, log "
                  "in: gh auth login --hostname {1}, or glab auth login --hostname {1}",
                  remote.name, remote.pushes_to->host));
}

/// Any other remote might be a public copy of a private repository.
void prefer_own_fork(Route& route, const Remotes& remotes, const std::string& host) {
  for (const Remote& remote : remotes) {
    if (!remote.pushes_to || remote.pushes_to->host != host || remote.name == route.push_remote) continue;
    const auto fork = route.forge->project(remote.pushes_to->path);
    if (!fork || !fork->may_push || fork->parent != route.head.source.path) continue;
    route.target_remote = std::exchange(route.push_remote, remote.name);
    route.head.source = *fork;
    return;
  }
}

Result<const Remote*> target_for(const Route& route, const Git& git, const Remotes& remotes,
                                 const std::string& host) {
  if (const auto wished = std::ranges::find(remotes, route.target_remote, &Remote::name);
      wished != remotes.end())
    return &*wished;
  const auto parent = std::ranges::find_if(remotes, [&](const Remote& remote) {
    return remote.fetches_from && remote.fetches_from->is(host, route.head.source.parent);
  });
  // As `gh repo set-default` notes it.
  const bool is_own_default =
      TGRUN_TRY(git_setting(git, "remote." + route.push_remote + ".gh-resolved")) == "base";
  return parent == remotes.end() || is_own_default ? remote_named(remotes, route.push_remote) : &*parent;
}

}  // namespace

Result<Route> Route::find(const Git& git, const UserPrograms& programs, const Wish& wish) {
  const Remotes remotes = TGRUN_TRY(list_remotes(git, programs, wish.users_branch));
  const Remote& first = *TGRUN_TRY(remote_named(remotes, wish.push_remote));
  Route route{.push_remote = first.name, .target_remote = wish.target_remote};
  route.forge = TGRUN_TRY(forge_of(first, programs));
  const auto& [host, path, is_ssh] = first.pushes_to.value();
  route.head.source = TGRUN_TRY(route.forge->project(path));
  if (wish.push_remote.empty() && !route.head.source.may_push) prefer_own_fork(route, remotes, host);

  const Remote& target = *TGRUN_TRY(target_for(route, git, remotes, host));
  route.target_remote = target.name;
  route.head.target = route.head.source;
  if (const auto& address = target.fetches_from;
      address && address->host == host && !address->is(host, route.head.source.path))
    route.head.target = TGRUN_TRY(route.forge->project(address->path));
  return route;
}

Result<std::optional<Forge::Request>> Route::request() const {
  const auto all = TGRUN_TRY(forge->requests_for(head));
  if (all.empty()) return std::nullopt;
  const auto open = std::ranges::find(all, PullRequestState::open, &Forge::Request::state);
  return open == all.end() ? all.front() : *open;
}

}  // namespace tgrun
