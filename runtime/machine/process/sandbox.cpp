#include "runtime/machine/process/sandbox.hpp"

#include <array>
#include <atomic>

#include <fcntl.h>
#include <unistd.h>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun {
namespace {

namespace fs = std::filesystem;

/// Where a tool keeps downloads and build results. Settings beside them stay read-only, or one gate could
/// leave a test runner of its own for the next.
struct Cache {
  const char* variable;
  std::string_view usual;  ///< In the home folder.
  std::string_view parts;  ///< A name that does not end in / is a lock file.
};

constexpr auto caches = std::to_array<Cache>({
    {"XDG_CACHE_HOME", ".cache", "go-build/ pip/ uv/ yarn/ pnpm/ node-gyp/ ccache/"},
    {"CARGO_HOME", ".cargo", "registry/ git/ .package-cache .package-cache-mutate .global-cache"},
    {"GOPATH", "go", "pkg/"},
    {"GOCACHE", "", "./"},
    {"GOMODCACHE", "", "./"},
    {"CCACHE_DIR", "", "./"},
    {"npm_config_cache", ".npm", "./"},
    {"GRADLE_USER_HOME", ".gradle", "caches/ wrapper/ daemon/ native/"},
    {"", ".m2", "repository/"},
    {"XDG_DATA_HOME", ".local/share", "pnpm/store/"},
});

/// A container masks parts of /proc, and the kernel then refuses to mount a new one. The probe finds that
/// out.
std::atomic<bool> is_proc_masked = false;

Path resolved(const Path& path) {
  std::error_code error;
  const Path real = fs::weakly_canonical(path, error);
  return real.has_filename() ? real : real.parent_path();
}

std::vector<std::string> mirror_of(const Path& entry) {
  std::error_code error;
  const Path target = fs::read_symlink(entry, error);
  return error ? std::vector<std::string>{"--ro-bind-try", entry}
               : std::vector<std::string>{"--symlink", target};
}

/// The entries of /tmp that a text names, such as the folder of a worker's script.
void add_named_in_tmp(std::string_view text, std::set<Path>& named) {
  constexpr std::string_view tmp = "/tmp/";
  for (auto at = text.find(tmp); at != std::string_view::npos; at = text.find(tmp, at + 1)) {
    const auto end = std::min(text.find_first_of("/ \t\n:;'\"&|)", at + tmp.size()), text.size());
    const Path entry = text.substr(at, end - at);
    if (entry.has_filename() && !entry.filename().native().starts_with('.') && path_exists(entry))
      named.insert(entry);
  }
}

}  // namespace

Sandbox::Sandbox(Environment& environment) : environment_(&environment) {
  environment.set("TMPDIR", "/tmp");
  mounts_["/tmp"] = {"--tmpfs"};
  const Path home = resolved(environment.find("HOME").value_or(""));
  if (std::error_code error; home.has_relative_path() && fs::is_directory(home, error)) open_up(home_ = home);
  // Its sockets lead to services that would run anything outside.
  if (const auto runtime = environment.find("XDG_RUNTIME_DIR"); runtime && path_exists(*runtime)) {
    // A node on which the user is not logged in has only the folder above theirs.
    const Path folder = resolved(*runtime);
    mounts_[folder.parent_path() == "/run/user" ? folder.parent_path() : folder] = {"--tmpfs"};
  }
  // Whoever reaches this socket can start a job of Slurm, outside the sandbox.
  if (path_exists("/run/munge")) mounts_["/run/munge"] = {"--tmpfs"};
}

void Sandbox::show_gpus() {
  constexpr int max_gpus = 16;
  std::vector<std::string> devices{"/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools", "/dev/kfd",
                                   "/dev/dri"};
  for (int number = 0; number < max_gpus; ++number) devices.push_back("/dev/nvidia" + std::to_string(number));
  for (const std::string& device : devices) mounts_[device] = {"--dev-bind-try", device};
}

Result<> Sandbox::probe(Launcher& launcher, const Path& scratch_file) {
  constexpr std::size_t max_bytes = 300;
  Environment environment;
  if (!environment.has_program("bwrap", "/")) return bad_input("bubblewrap is not installed");
  const TemporaryFile output(scratch_file);
  const Sandbox sandbox(environment);
  const auto try_it = [&] {
    return launcher.run({.argv = sandbox.wrap({"/bin/true"}, "/"),
                         .environment = environment.entries(),
                         .directory = "/",
                         .output_file = scratch_file,
                         .timeout = std::chrono::minutes(1)},
                        {});
  };
  ProcessResult result = try_it();
  if (!result.exit.clean() && read_file(scratch_file, max_bytes).value_or("").contains("mount proc on")) {
    is_proc_masked = true;
    TGRUN_TRY(remove_tree(scratch_file));
    result = try_it();
  }
  if (result.end == ProcessResult::End::ran && result.exit.clean()) return {};
  return bad_input("bubblewrap does not work here: " +
                   headline(read_file(scratch_file, max_bytes).value_or(result.cause), max_bytes));
}

void Sandbox::open_up(const Path& folder) {
  const bool is_writable = mounts_.contains(folder) && mounts_.at(folder).front() == "--bind";
  if (is_writable || hidden_.contains(folder) || !opened_.insert(folder).second) return;
  mounts_[folder] = {"--tmpfs"};
  for (const Path& entry : list_folder(folder)) mounts_.try_emplace(entry, mirror_of(entry));
}

/// Nothing can be mounted at a new name inside a read-only folder.
bool Sandbox::make_room_for(const Path& path) {
  if (path_exists(path)) return true;
  const bool is_at_home = !home_.empty() && is_within(path, home_);
  if (!is_at_home && !path_exists(path.parent_path())) return false;
  std::vector folders{path.parent_path()};
  while (is_at_home && folders.back() != home_) folders.push_back(folders.back().parent_path());
  for (const Path& folder : std::views::reverse(folders)) {
    if (!folder.has_relative_path() || folder == "/tmp") return folder == "/tmp";
    open_up(folder);
  }
  return true;
}

Result<> Sandbox::keep_caches_in(const Path& store) {
  for (const Cache& cache : caches) {
    const std::string named = environment_->find(cache.variable).value_or("");
    if (!named.starts_with('/') && (cache.usual.empty() || home_.empty())) continue;
    const Path root =
        resolved(named.starts_with('/') ? Path(named.substr(0, named.find(':'))) : home_ / cache.usual);
    if (cache.parts != "./") make_private(root);
    for (const std::string_view part : split(cache.parts, ' ')) {
      const Path kept =
          (store / (cache.usual.empty() ? cache.variable : cache.usual) / part).lexically_normal();
      TGRUN_TRY(make_private_folder(kept.parent_path()));
      if (kept.has_filename()) std::ignore = Descriptor::open(kept, O_RDONLY | O_CREAT);
      show_as(kept, root / part, true);
    }
  }
  return {};
}

void Sandbox::allow_writing(const Path& path) {
  const Path real = resolved(path);
  std::erase_if(mounts_, [&](const auto& mount) { return is_within(mount.first, real); });
  show_as(real, real, true);
}

void Sandbox::show_as(const Path& source, const Path& path, bool writable) {
  const Path real = resolved(path);
  if (!make_room_for(real)) return;
  mounts_[real] = {writable ? "--bind" : "--ro-bind-try", source};
  hidden_.erase(real);
}

void Sandbox::make_private(const Path& folder) {
  if (const Path real = resolved(folder); make_room_for(real)) open_up(real);
}

void Sandbox::hide(const Path& path) {
  const Path real = resolved(path);
  std::error_code error;
  if (fs::is_directory(real, error)) {
    mounts_[real] = {"--tmpfs"};
    hidden_.insert(real);
  } else if (path_exists(real)) {
    mounts_[real] = {"--ro-bind", "/dev/null"};
  }
}

std::vector<std::string> Sandbox::wrap(const std::vector<std::string>& argv, const Path& directory) const {
  // Root would keep the power to remount.
  std::vector<std::string> line{
      "/usr/bin/env", "bwrap", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--ro-bind", "/", "/",
      "--dev",        "/dev"};
  // The machine's /proc would lead to the engine's files and variables. Where it has to stay, the kernel
  // keeps those from a process in another user namespace.
  if (is_proc_masked) {
    line.emplace_back("--unshare-user");
  } else {
    line.insert(line.end(), {"--proc", "/proc"});
  }
  // Root needs this one to make a sandbox inside this one, as a project's tests may.
  if (::geteuid() == 0) line.insert(line.end(), {"--cap-add", "CAP_SETFCAP"});
  if (offline_) line.emplace_back("--unshare-net");

  std::set<Path> named;
  for (const auto& texts : {argv, environment_->entries(), naming_texts_}) {
    for (const std::string& text : texts) add_named_in_tmp(text, named);
  }
  auto mounts = mounts_;
  if (mounts.contains("/tmp") && mounts.at("/tmp").front() == "--tmpfs") {
    for (const Path& entry : named) mounts.try_emplace(entry, mirror_of(entry));
  }
  for (const auto& [path, how] : mounts) {
    line.insert(line.end(), how.begin(), how.end());
    line.push_back(path);
  }
  // A write into a hidden folder fails, and does not seem to work.
  for (const Path& path : hidden_) line.insert(line.end(), {"--remount-ro", path});
  line.insert(line.end(), {"--chdir", directory, "--"});
  line.insert(line.end(), argv.begin(), argv.end());
  return line;
}

bool Sandbox::failed_to_start(const Exit& exit, std::string_view errors) {
  constexpr int not_found = 127;
  const bool is_missing = exit.code == not_found && errors.starts_with("/usr/bin/env: ") &&
                          errors.substr(0, errors.find('\n')).contains("bwrap");
  return is_missing || (exit.code == 1 && errors.starts_with("bwrap: "));
}

}  // namespace tgrun
