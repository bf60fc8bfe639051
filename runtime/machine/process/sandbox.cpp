#include "runtime/machine/process/sandbox.hpp"

#include <functional>
#include <mutex>
#include <ranges>

#include <fmt/format.h>
#include <unistd.h>
#include <xxhash.h>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/process/account.hpp"
#include "runtime/machine/process/bubblewrap.hpp"
#include "runtime/machine/process/landlock_layout.hpp"
#include "runtime/machine/process/own_programs.hpp"

namespace tgrun {
namespace {

namespace fs = std::filesystem;

/// Apart from /tmp itself, so that the files of tools can be told from those that a step puts there by name.
constexpr const char* temporary_folder = "/tmp/tmp";

/// A step that root starts would own them.
constexpr std::string_view secrets_of_root =
    "/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/krb5.keytab /etc/ssh /etc/ssl/private "
    "/etc/pki/tls/private /etc/munge /etc/apt/auth.conf /etc/apt/auth.conf.d /etc/kubernetes /etc/rancher";

bool is_real_folder(const Path& path) {
  std::error_code error;
  return is_directory(symlink_status(path, error));
}

void point_to_proxy(Environment& environment) {
  const std::string url = fmt::format("http://127.0.0.1:{}", proxy_port);
  for (const char* name : {"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY", "npm_config_proxy",
                           "npm_config_https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"})
    environment.set(name, url);
  for (const char* name : {"all_proxy", "ALL_PROXY"}) environment.unset(name);
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  for (const char* name : {"no_proxy", "NO_PROXY"})
    environment.set(name, fmt::format("localhost,127.0.0.1,::1,0.0.0.0,.localhost,{}", host.data()));
  environment.set("NODE_USE_ENV_PROXY", "1");
  // Java reads no variable for this but one that makes it print a line.
  for (const char* name : {"MAVEN_OPTS", "GRADLE_OPTS", "SBT_OPTS"}) {
    environment.set(name, fmt::format("{0} -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort={1} "
                                      "-Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort={1} "
                                      "-Daether.connector.http.useSystemProperties=true",
                                      environment.find(name).value_or(""), proxy_port));
  }
}

}  // namespace

Sandbox::Sandbox(Environment& environment, Path scratch, SandboxWay way)
    : way_(way), scratch_(std::move(scratch)) {
  environment.set("TMPDIR", "/tmp");
  show_system();
  const Path home = environment.find("HOME").value_or("");
  if (home.is_absolute() && resolved(home).has_relative_path()) {
    home_ = follow(home);
    mount(home_, {Mount::Kind::empty});
    if (const auto accounts = passwd_with_home(home)) std::ignore = offer_as("/etc/passwd", *accounts, true);
  }
}

void Sandbox::show_system() {
  for (const std::string_view path : split(system_paths, ' ')) {
    if (!path_exists(path)) continue;
    if (const Path real = follow(path); !shows_real(mounts_, real)) mounts_[real] = {Mount::Kind::read, real};
  }
  for (const char* folder : {"/tmp", "/var/tmp"}) mounts_[follow(folder)] = {Mount::Kind::empty};
  mounts_["/dev"] = {Mount::Kind::dev};
  mounts_["/proc"] = {Mount::Kind::proc};
  for (const std::string_view path : split(::geteuid() == 0 ? secrets_of_root : "", ' ')) conceal(path);
}

void Sandbox::show_gpus() {
  constexpr int max_gpus = 16;
  std::vector<std::string> devices{"/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools", "/dev/kfd",
                                   "/dev/dri"};
  for (int number = 0; number < max_gpus; ++number) devices.push_back("/dev/nvidia" + std::to_string(number));
  for (const std::string& device : devices) mounts_[device] = {Mount::Kind::device, device};
}

Path Sandbox::follow(const Path& path) {
  return walk_to(path, [&](const Path& link, const Path& target) {
    mounts_.try_emplace(link, Mount{Mount::Kind::link, target});
  });
}

void Sandbox::distrust(const Path& folder) {
  distrusted_.push_back(resolved(folder));
}

Path Sandbox::locate(const Path& path) const {
  if (!path.is_absolute() || !path_exists(path)) return {};
  bool is_trusted = true;
  const auto check = [&](const Path& place, const Path& /*target*/ = {}) {
    is_trusted &= std::ranges::none_of(distrusted_, std::bind_front(is_within, std::cref(place)));
  };
  const Path real = walk_to(path, check);
  check(real);
  return is_trusted ? real : Path();
}

bool Sandbox::shows(const Path& path) const {
  return shows_real(mounts_, resolved(path));
}

bool Sandbox::withholds(const Path& path) const {
  const auto over = mount_over(mounts_, resolved(path));
  return over != mounts_.end() &&
         (over->second.kind == Mount::Kind::hidden || over->second.kind == Mount::Kind::blank_file);
}

bool Sandbox::replaces(const Path& path) const {
  const auto over = mount_over(mounts_, resolved(path));
  return over != mounts_.end() && is_replacement(*over);
}

std::vector<Path> Sandbox::shown_paths() const {
  std::vector<Path> paths;
  for (const auto& [path, how] : mounts_) {
    if (how.is_bound() && !is_one_of(path.native(), system_paths) && !shows_real(mounts_, path.parent_path()))
      paths.push_back(path);
  }
  return paths;
}

/// Puts a folder of its own in the place of one that it shows, with the same entries.
void Sandbox::open_up(const Path& folder) {
  const bool is_offered = mount_over(mounts_, folder)->second.is_offered;
  mounts_[folder] = {Mount::Kind::empty, {}, is_offered};
  for (const Path& entry : list_folder(folder)) {
    std::error_code error;
    if (fs::is_socket(entry, error)) continue;
    const Path target = fs::read_symlink(entry, error);
    mounts_.try_emplace(
        entry, error ? Mount{Mount::Kind::read, entry, is_offered} : Mount{Mount::Kind::link, target});
  }
}

/// Nothing can be mounted at a new name inside a read-only folder.
void Sandbox::mount(const Path& real, Mount how) {
  if (shows_real(mounts_, real) && mount_over(mounts_, real)->second.kind == Mount::Kind::read &&
      !path_exists(real)) {
    Path folder = real.parent_path();
    while (!path_exists(folder)) folder = folder.parent_path();
    open_up(folder);
  }
  mounts_[real] = std::move(how);
}

void Sandbox::offer(const Path& path) {
  if (locate(path).empty()) return;
  const Path real = follow(path);
  const auto own = mounts_.find(real);
  const bool is_written = own != mounts_.end() && own->second.kind == Mount::Kind::write;
  if (!shows_real(mounts_, real) && !is_written) mounts_[real] = {Mount::Kind::read, real, true};
}

/// Named by its content, so that all steps of a run share one file and none has to remove it.
Result<Path> Sandbox::store(std::string_view content) const {
  static std::mutex mutex;
  Path file = scratch_ / fmt::format("{:016x}", XXH3_64bits(content.data(), content.size()));
  const std::scoped_lock lock(mutex);
  if (path_exists(file)) return file;
  TGRUN_TRY(make_private_folder(scratch_));
  TGRUN_TRY(replace_file(file, content));
  return file;
}

Result<> Sandbox::offer_as(const Path& file, std::string_view content, bool is_harmless) {
  const Path copy = TGRUN_TRY(store(content));
  mount(follow(file),
        {.kind = Mount::Kind::read, .source = copy, .is_offered = true, .is_original_harmless = is_harmless});
  return {};
}

void Sandbox::allow_reading(const Path& path) {
  const Path real = follow(path);
  if (!path_exists(real)) return;
  std::erase_if(mounts_,
                [&](const auto& mount) { return mount.second.is_offered && is_within(mount.first, real); });
  mounts_[real] = {Mount::Kind::read, real};
  // These two have to stay writable.
  if (real == "/tmp") open_up(real);
  if (home_.empty() || !is_within(home_, real)) return;
  mounts_[home_] = {Mount::Kind::read, home_};
  open_up(home_);
}

void Sandbox::allow_writing(const Path& path) {
  using enum Mount::Kind;
  const Path real = follow(path);
  std::erase_if(mounts_, [&](const auto& mount) {
    const Mount::Kind kind = mount.second.kind;
    return (kind == read || kind == write || kind == empty) && is_within(mount.first, real);
  });
  mounts_[real] = {write, real};
}

void Sandbox::lend(const Path& path) {
  const Path real = follow(path);
  mount(real, {.kind = Mount::Kind::write, .source = real, .is_pinned = true});
}

void Sandbox::show_cache(const Path& store, const Path& name, const Path& path) {
  const Path real = follow(path);
  if (is_within(store, real)) {  // The link would lead through itself.
    make_private(real);
    return;
  }
  // What lies in a cache is kept with it.
  if (const auto over = mount_over(mounts_, real); over != mounts_.end() && over->second.is_cache()) return;
  std::erase_if(mounts_, [&](const auto& mount) {
    return (mount.second.is_cache() || mount.second.kind == Mount::Kind::empty) &&
           is_within(mount.first, real);
  });
  mounts_[real] = {.kind = Mount::Kind::write, .source = store / name, .store = store};
}

/// A variable may put a cache in a folder of the machine's, where no link can be made.
void Sandbox::lead_to_unlinked_caches(Environment& environment) const {
  for (const auto& [path, how] : mounts_) {
    if (!how.is_cache() || has_room_for_link(mounts_, path)) continue;
    for (const std::string& entry : environment.entries()) {
      std::string_view value = entry;
      const std::string name(take_until(value, '='));
      if (!value.starts_with('/') || value.contains(':')) continue;
      if (const Path real = resolved(value); is_within(real, path))
        environment.set(name, how.place_of_cache().native() + real.native().substr(path.native().size()));
    }
  }
}

void Sandbox::make_private(const Path& folder) {
  const Path real = follow(folder);
  const auto over = mount_over(mounts_, real);
  if (over != mounts_.end() && !shows_real(mounts_, real) && over->second.kind == Mount::Kind::empty) return;
  if (!shows_real(mounts_, real) || !path_exists(real)) {
    mount(real, {Mount::Kind::empty});
  } else if (over->second.kind == Mount::Kind::read) {
    open_up(real);
  }
}

void Sandbox::conceal(const Path& path) {
  if (!path_exists(path)) return;
  const Path real = resolved(path);
  std::error_code error;
  if (shows_real(mounts_, real))
    mounts_[real] = {fs::is_directory(real, error) ? Mount::Kind::hidden : Mount::Kind::blank_file};
}

void Sandbox::hide(const Path& folder) {
  if (!path_exists(folder)) return;
  const Path real = follow(folder);
  std::erase_if(mounts_,
                [&](const auto& mount) { return mount.second.is_offered && is_within(mount.first, real); });
  mounts_[real] = {.kind = Mount::Kind::hidden, .hides_names = true};
}

void Sandbox::keep_out(const Path& folder) {
  if (!path_exists(folder)) return;
  const Path real = resolved(folder);
  const bool had_mount = mounts_.contains(real);
  hide(folder);
  mounts_.at(real).is_precaution = !had_mount;
}

void Sandbox::close_sockets(const std::vector<Path>& sockets) {
  if (way_ == SandboxWay::landlock) return;  // There each connection is looked at.
  for (const Path& socket : sockets) {
    if (!mounts_.contains(resolved(socket))) conceal(socket);
  }
}

Result<> Sandbox::limit_network(NetworkRules rules, Path refusals_file, Environment& environment) {
  std::string names;
  for (const auto& [inside, outside] : rules.forwards()) {
    if (!outside.is_loopback()) names += fmt::format("{} {}\n", inside.host, outside.host);
  }
  if (!names.empty()) TGRUN_TRY(offer_as("/etc/hosts", names + read_file("/etc/hosts").value_or(""), true));
  point_to_proxy(environment);
  network_ = std::move(rules);
  refusals_file_ = std::move(refusals_file);
  return {};
}

/// The folders that a step expects to write, and that are its own, each with its place in `own_folder_`.
std::vector<Sandbox::Leftover> Sandbox::own_places() const {
  std::vector<Leftover> places{{home_, own_folder_ / "home"},
                               {resolved("/tmp"), own_folder_ / "tmp"},
                               {resolved("/var/tmp"), own_folder_ / "var-tmp"}};
  std::erase_if(places, [&](const Leftover& place) {
    const auto own = mounts_.find(place.path);
    return own_folder_.empty() || own == mounts_.end() || own->second.kind != Mount::Kind::empty;
  });
  return places;
}

std::vector<Sandbox::Leftover> Sandbox::leftovers() const {
  std::vector<Leftover> found;
  for (std::vector<Leftover> folders = own_places(); !folders.empty();) {
    const Leftover folder = std::move(folders.back());
    folders.pop_back();
    if (!is_real_folder(folder.stored)) continue;
    for (const Path& stored : list_folder(folder.stored)) {
      const Path path = folder.path / stored.filename();
      const auto own = mounts_.find(path);
      if ((own != mounts_.end() && !is_needless(mounts_, *own)) || path == resolved(temporary_folder))
        continue;
      (is_real_folder(stored) && !mounts_below(mounts_, path).empty() ? folders : found)
          .push_back({path, stored});
    }
  }
  return found;
}

/// A file that is mounted cannot be replaced, as `git config --global` does it. So the settings become files
/// of the step's home folder, which then has to lie on the disk. Gives the mounts that are still needed.
Result<Mounts> Sandbox::copy_settings_home() {
  Mounts needed = mounts_;
  const auto home = needed.find(home_);
  if (home == needed.end() || home->second.kind != Mount::Kind::empty) return needed;
  Path& stored = home->second.source;
  for (const auto& mount : mounts_below(mounts_, home_)) {
    if (!is_copy_of_settings(mount) || mount_over(mounts_, mount.first.parent_path())->first != home_)
      continue;
    if (stored.empty()) {
      std::string folder = scratch_ / "home-XXXXXX";
      if (::mkdtemp(folder.data()) == nullptr)
        return cannot_go_on(errno_message("make a folder in", scratch_.native()));
      temporary_ = std::make_unique<TemporaryFile>(stored = folder);
    }
    const Path copy = stored / mount.first.lexically_relative(home_);
    TGRUN_TRY(make_private_folder(copy.parent_path()));
    TGRUN_TRY(write_file(copy, TGRUN_TRY(read_file(mount.second.source))));
    needed.erase(mount.first);
  }
  return needed;
}

/// The words by which the keeper finds what its proxy lets through.
Result<std::vector<std::string>> Sandbox::proxy_arguments() const {
  if (!network_) return std::vector<std::string>{"", ""};
  // The probe has none, and has to work on a full disk too.
  const std::string text = network_->text();
  const Path rules = trim(text).empty() ? Path("/dev/null") : TGRUN_TRY(store(text));
  return std::vector<std::string>{rules, refusals_file_};
}

Result<std::vector<std::string>> Sandbox::bubblewrap_line(const Path& keeper, const Path& directory,
                                                          Environment& environment) {
  for (const Leftover& place : own_places()) {
    TGRUN_TRY(make_private_folder(place.stored));
    mounts_[place.path].source = place.stored;
    if (place.path != resolved("/tmp")) continue;
    TGRUN_TRY(make_private_folder(place.stored / Path(temporary_folder).filename()));
    environment.set("TMPDIR", temporary_folder);
  }
  std::vector<std::string> line;
  std::string listeners;
  if (network_) {
    line = {keeper, "proxy"};
    std::ranges::move(TGRUN_TRY(proxy_arguments()), std::back_inserter(line));
    listeners = fmt::format("localhost:{}", proxy_port);
    for (const NetworkRules::Forward& forward : network_->forwards())
      listeners += ',' + forward.inside.text();
  }
  lead_to_unlinked_caches(environment);
  const Mounts mounts = with_caches_as_links(TGRUN_TRY(copy_settings_home()));
  const Path program = TGRUN_TRY(find_bubblewrap(distrusted_));
  std::ranges::move(bubblewrap_command(program, mounts, directory, way_, network_.has_value()),
                    std::back_inserter(line));
  line.insert(line.end(), {keeper, "enter", listeners});
  return line;
}

Result<std::vector<std::string>> Sandbox::landlock_line(const Path& keeper, Environment& environment) {
  // Not in the store, since the path of a socket in there would be too long.
  std::string temporary = resolved("/tmp") / "tgrun-XXXXXX";
  if (::mkdtemp(temporary.data()) == nullptr) return bad_input(errno_message("make a folder in", "/tmp"));
  temporary_ = std::make_unique<TemporaryFile>(temporary);
  std::vector<std::string> line{keeper, "confine"};
  std::ranges::move(TGRUN_TRY(proxy_arguments()), std::back_inserter(line));
  line.push_back(own_folder_ / "shm");
  for (const Grant& grant :
       TGRUN_TRY(lay_out_for_landlock(mounts_, {home_, own_folder_, temporary}, environment)))
    line.push_back(grant.word());
  return line;
}

Result<> Sandbox::wrap(ProcessSpec& spec, Environment& environment) {
  const Path keeper = TGRUN_TRY(keeper_program());
  const Path directory = follow(spec.directory);
  if (const auto& bundle = bundle_folder(); bundle && !shows(*bundle)) allow_reading(*bundle);
  offer(keeper);
  if (!own_folder_.empty()) TGRUN_TRY(remove_tree(own_folder_));
  auto line = TGRUN_TRY(way_ == SandboxWay::landlock ? landlock_line(keeper, environment)
                                                     : bubblewrap_line(keeper, directory, environment));
  for (const auto& [path, how] : mounts_) {
    if (std::error_code error; how.is_bound() && !how.is_cache() && fs::is_socket(how.source, error))
      line.push_back(Grant{Grant::Access::connect, path}.word());
  }
  line.emplace_back("--");
  spec.argv.insert(spec.argv.begin(), line.begin(), line.end());
  if (way_ == SandboxWay::landlock) spec.cleanup_command = {"/bin/rm", "-rf", temporary_->path()};
  return {};
}

bool Sandbox::failed_to_start(const Exit& exit, std::string_view errors) {
  constexpr int not_found = 127;
  return (exit.code == not_found && errors.starts_with("tgrun-keeper: ")) ||
         (exit.code == 1 && errors.starts_with("bwrap: "));
}

}  // namespace tgrun
