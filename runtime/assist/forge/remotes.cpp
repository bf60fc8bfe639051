#include "runtime/assist/forge/remotes.hpp"

#include <algorithm>
#include <utility>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {

namespace {

/// People with several keys give a host a name of their own in ssh's config. `ssh -G` only reads that.
std::string host_behind(const std::string& name, const UserPrograms& programs) {
  std::string host = name;
  if (!is_one_of(name, "github.com gitlab.com")) {
    const std::string settings = programs.run({"ssh", "-G", name}).value_or(UserPrograms::Ran()).output;
    for (std::string_view line : split(settings, '\n')) {
      if (consume(line, "hostname ")) host = to_lower(line);
    }
  }
  // Each serves ssh on port 443 under another name.
  return is_one_of(host, "ssh.github.com altssh.gitlab.com") ? host.substr(host.find('.') + 1) : host;
}

/// `insteadOf` may lead from a short form to the forge, or from the forge to a copy on this machine.
Result<std::optional<RepositoryAddress>> address_of(const Git& git, const UserPrograms& programs,
                                                    const std::string& remote, bool to_push) {
  auto address = parse_repository_address(
      TGRUN_TRY(git.line({"remote", "get-url", to_push ? "--push" : "--no-push", "--", remote})));
  if (!address && to_push)
    address = parse_repository_address(TGRUN_TRY(git_setting(git, "remote." + remote + ".pushurl")));
  if (!address) address = parse_repository_address(TGRUN_TRY(git_setting(git, "remote." + remote + ".url")));
  if (address && address->is_ssh) address->host = host_behind(address->host, programs);
  return address;
}

}  // namespace

bool RepositoryAddress::is(std::string_view other_host, std::string_view other_path) const {
  return host == other_host && to_lower(path) == to_lower(other_path);
}

std::optional<RepositoryAddress> parse_repository_address(std::string_view url) {
  const bool is_web = consume(url, "https://") || consume(url, "http://");
  const bool has_scheme =
      is_web || consume(url, "ssh://") || consume(url, "git+ssh://") || consume(url, "git://");
  if (!has_scheme && url.contains("://")) return std::nullopt;
  std::string_view host = take_until(url, has_scheme ? '/' : ':');
  host.remove_prefix(host.rfind('@') + 1);
  if (!is_web) host = host.substr(0, host.find(':'));
  std::string_view path = trim(url, "/");
  if (path.ends_with(".git")) path.remove_suffix(4);

  const auto is_name = [](std::string_view name, std::string_view marks) {
    return !name.empty() && !name.starts_with('-') &&
           std::ranges::all_of(name, [&](char c) { return is_alnum(c) || marks.contains(c); });
  };
  if (!is_name(host, "-._:") || !is_name(path, "-._/") || !path.contains('/')) return std::nullopt;
  if (host == "www.github.com") host = "github.com";
  return RepositoryAddress{to_lower(host), std::string(path), !is_web};
}

Result<std::string> git_setting(const Git& git, const std::string& key) {
  return std::string(trim(TGRUN_TRY(git.ask({"config", "--get", key})).text));
}

Result<std::vector<Remote>> list_remotes(const Git& git, const UserPrograms& programs,
                                         const std::string& branch) {
  std::vector<std::string> preferred;
  for (const std::string& key : {"branch." + branch + ".pushRemote", std::string("remote.pushDefault"),
                                 "branch." + branch + ".remote"})
    preferred.push_back(TGRUN_TRY(git_setting(git, key)));
  preferred.emplace_back("origin");

  std::vector<Remote> remotes;
  const std::string names = TGRUN_TRY(git.run({"remote"}));
  for (const std::string_view name : split(names, '\n')) {
    Remote remote{std::string(name)};
    remote.fetches_from = TGRUN_TRY(address_of(git, programs, remote.name, false));
    remote.pushes_to = TGRUN_TRY(address_of(git, programs, remote.name, true));
    remotes.push_back(std::move(remote));
  }
  std::ranges::stable_sort(remotes, {},
                           [&](const Remote& remote) { return std::ranges::find(preferred, remote.name); });
  return remotes;
}

}  // namespace tgrun
