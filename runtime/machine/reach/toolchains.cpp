#include "runtime/machine/reach/toolchains.hpp"

#include <array>
#include <set>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/process/shell_words.hpp"
#include "runtime/machine/reach/variables.hpp"

namespace tgrun {
namespace {

namespace fs = std::filesystem;

/// Some entries of a folder that also holds other things.
struct Place {
  const char* variable;
  std::string_view usual;  ///< In the home folder.
  std::string_view parts;
};

/// What tools find without PATH: interpreters, libraries, browsers and models that they have installed.
constexpr auto installed = std::to_array<Place>({
    {"", ".",
     ".local/bin .local/lib .local/lib64 .local/libexec .local/include .local/pipx .pyenv .rustup .nvm "
     ".volta "
     ".asdf .rbenv .rvm .sdkman .ghcup .opam .jdks .gem/ruby .conda/envs .virtualenvs .tool-versions "
     ".python-version .nvmrc .terminfo .fonts .m2/wrapper .agents/skills sdk/go* R/*-library texmf"},
    {"XDG_DATA_HOME", ".local/share",
     "uv/python uv/tools pipx mise fnm pnpm pypoetry/venv virtualenvs gem/ruby mamba cmake* pkgconfig "
     "aclocal "
     "fonts"},
    {"XDG_CONFIG_HOME", ".config", "nvm tgrun/skills"},
    {"XDG_CACHE_HOME", ".cache",
     "ms-playwright puppeteer Cypress node/corepack pypoetry/virtualenvs huggingface/hub torch"},
    {"CARGO_HOME", ".cargo", "bin"},
    {"GOPATH", "go", "bin"},
    {"GRADLE_USER_HOME", ".gradle", "jdks"},
});

/// Where a tool keeps downloads and build results. Its settings beside them stay private, or one gate could
/// leave a test runner of its own for the next. A name that does not end in / is a lock file.
constexpr auto caches = std::to_array<Place>({
    {"XDG_CACHE_HOME", ".cache", "go-build/ pip/ uv/ yarn/ pnpm/ node-gyp/ ccache/"},
    {"CARGO_HOME", ".cargo", "registry/ git/ .package-cache .package-cache-mutate .global-cache"},
    {"GOPATH", "go", "pkg/"},
    {"GOCACHE", "", "./"},
    {"GOMODCACHE", "", "./"},
    {"CCACHE_DIR", "", "./"},
    {"PIP_CACHE_DIR", "", "./"},
    {"UV_CACHE_DIR", "", "./"},
    {"npm_config_cache", ".npm", "./"},
    {"GRADLE_USER_HOME", ".gradle", "caches/ wrapper/ daemon/ native/"},
    {"", ".m2", "repository/"},
    {"XDG_DATA_HOME", ".local/share", "pnpm/store/"},
});

bool is_folder_of_programs(const Path& folder) {
  return is_one_of(folder.filename().native(), "bin sbin shims condabin libexec");
}

bool has_any_of(const Path& folder, std::string_view names) {
  return std::ranges::any_of(split(names, ' '),
                             [&](std::string_view name) { return path_exists(folder / name); });
}

/// The outermost, since a package finds those that it needs in any above it. Empty if there is none.
Path node_modules_around(const Path& path) {
  Path folder;
  for (const Path& part : path) {
    folder /= part;
    if (part == "node_modules") return folder;
  }
  return {};
}

/// As in `/a:/b` or `-I/a --sysroot=/b`.
std::vector<Path> paths_in_value(const std::string& value) {
  std::vector<Path> paths;
  for (std::string_view list : split(value, ':')) {
    if (list.starts_with('/') && !list.starts_with("//")) paths.emplace_back(list);
    for (std::string_view word : split(list.contains('-') ? list : "", ' ')) {
      if (word.starts_with('-') && word.contains('/')) word.remove_prefix(word.find('/'));
      if (word.starts_with('/') && !word.starts_with("//"))
        paths.emplace_back(word.substr(0, word.find(',')));
    }
  }
  return paths;
}

/// Makes each part of `name` that a slash follows. A step may put a file or a link in its place at any time,
/// so that is removed and never followed. If this fails, the tool that lacks the folder will say so.
void make_folders_in(const Path& store, std::string_view name) {
  Descriptor folder = Descriptor::open(store, O_PATH | O_DIRECTORY);
  while (name.contains('/')) {
    const std::string part(take_until(name, '/'));
    ::unlinkat(folder.get(), part.c_str(), 0);
    ::mkdirat(folder.get(), part.c_str(), S_IRWXU);
    folder = Descriptor(::openat(folder.get(), part.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  }
}

}  // namespace

Path expand_path(std::string_view word, const Environment& environment) {
  if (!word.starts_with('$') && !word.starts_with("~/")) return word;
  const std::string_view first = word.substr(0, word.find('/'));
  const auto value = environment.find(first == "~" ? "HOME" : std::string(trim(first, "${}")));
  return value ? Path(*value + std::string(word.substr(first.size()))) : Path();
}

Path folder_named_by(const char* variable, std::string_view usual, const Environment& environment) {
  const std::string named = environment.find(variable).value_or("");
  if (named.starts_with('/')) return named.substr(0, named.find(':'));
  const Path home = environment.find("HOME").value_or("");
  return usual.empty() || !home.is_absolute() ? Path() : home / usual;
}

/// Whether it holds all kinds of things, and not one program's.
bool Toolchains::is_general(const Path& folder) const {
  const Path real = sandbox_->locate(folder);
  const Path& home = sandbox_->home();
  const auto is_named_by = [&](const char* variable) {
    return environment_->find(variable) == folder.native();
  };
  return real.empty() || is_named_by("XDG_CONFIG_HOME") || is_named_by("XDG_DATA_HOME") ||
         is_within(home, real) || is_within(project_, real) ||
         is_one_of(real.native(), "/ /home /tmp /var /var/tmp /var/lib /run /mnt /media /srv") ||
         is_one_of(real.lexically_relative(home).native(),
                   ".local .local/share .local/state .config .cache go Desktop Documents Downloads");
}

/// A project has a bin/ and a lib/ too. Some toolchains are checkouts as well, but they lie in a dot-folder.
bool Toolchains::is_installation(const Path& folder) const {
  const bool is_project = path_exists(folder / ".git") && !folder.filename().native().starts_with('.') &&
                          folder.filename() != "flutter";
  return !is_project && !is_general(folder) &&
         has_any_of(folder, "lib lib64 libexec share include versions installs packages conda-meta");
}

void Toolchains::show_folder(const Path& folder) {
  if (is_general(folder)) return;
  const bool is_new = !sandbox_->shows(folder);
  sandbox_->offer(folder);
  const bool is_users_own = folder == sandbox_->home() / "bin" || folder == sandbox_->home() / ".local/bin";
  if (!is_new || (is_folder_of_programs(folder) && !is_users_own)) return;
  for (const Path& entry : list_folder(folder)) {
    // Not auth.py or tokenizer/, which a program may import.
    if (fits_one_of(
            entry.filename(),
            ".env .env.* .netrc .npmrc .pypirc .git-credentials credentials credentials.json "
            "credentials.toml credentials.y*ml auth.json secrets secrets.* token *.key id_rsa id_ed25519") ||
        (is_users_own && entry.extension() == ".pem"))
      sandbox_->conceal(entry);
  }
}

void Toolchains::show_programs_in(const Path& folder) {
  const Path real = sandbox_->locate(folder);
  if (real.empty()) return;
  if (const Path modules = node_modules_around(real); !modules.empty()) sandbox_->offer(modules);
  // TeX Live keeps its programs one folder further down.
  const Path programs = is_folder_of_programs(real.parent_path()) ? real.parent_path() : real;
  if (const Path prefix = programs.parent_path();
      is_folder_of_programs(programs) && !sandbox_->shows(prefix)) {
    if (is_installation(prefix) || path_exists(prefix / "texmf-dist")) {
      show_folder(prefix);
    } else if (prefix != sandbox_->home()) {
      for (const char* name : {"lib", "lib64", "libexec", "include"}) show_folder(prefix / name);
    }
  }
  show_folder(folder);
  if (!is_general(real)) return;
  for (const Path& file : list_folder(real)) {
    if (std::error_code error; is_regular_file(file, error) && ::access(file.c_str(), X_OK) == 0)
      sandbox_->offer(file);
  }
}

void Toolchains::show_program(const Path& file) {
  const Path real = sandbox_->locate(file);
  if (std::error_code error; !is_regular_file(real, error)) return;
  if (const Path folder = real.parent_path(); !sandbox_->shows(real)) {
    if (is_folder_of_programs(folder) || !node_modules_around(folder).empty()) show_programs_in(folder);
    if (is_installation(folder)) show_folder(folder);
  }
  sandbox_->offer(file);
}

void Toolchains::follow_links_in(const Path& folder) {
  const bool has_installation = sandbox_->shows(folder / "..");
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string target = entry->is_symlink(error) ? read_symlink(entry->path(), error) : "";
    // Homebrew and Nix have thousands that lead to what is shown already.
    const bool stays_near = has_installation && !target.starts_with('/') && !target.starts_with("../../");
    if (target.contains('/') && !stays_near && !target.starts_with("/nix/store/"))
      show_program(entry->path());
  }
}

void Toolchains::show_installed() {
  for (const Place& place : installed) {
    const Path root = folder_named_by(place.variable, place.usual, *environment_);
    for (const std::string_view part : split(path_exists(root) ? place.parts : "", ' ')) {
      for (const Path& found : part.contains('*') ? find_paths(root, part) : std::vector{root / part}) {
        if (path_exists(found)) show_folder(found);
      }
    }
  }
  std::set<Path> named;
  for (const std::string& entry : environment_->entries()) {
    std::string_view value = entry;
    const Variable variable{std::string(take_until(value, '=')), std::string(value)};
    const auto is_its = [&](const Place& cache) { return variable.name == cache.variable; };
    if (!value.contains('/') || !is_for_a_toolchain(variable) || std::ranges::any_of(caches, is_its))
      continue;
    for (const Path& path : paths_in_value(variable.value)) {
      if (named.insert(path).second) show_folder(path);
    }
  }
  const std::string folders = environment_->find("PATH").value_or("");
  for (const Path folder : split(folders, ':')) {
    if (sandbox_->locate(folder).empty()) continue;
    show_programs_in(folder);
    // The system's own links stay within it, and are thousands.
    if (!is_one_of(folder.native(), "/usr/bin /usr/sbin /bin /sbin")) follow_links_in(folder);
  }
}

void Toolchains::show_scripts_of(std::string_view command, const Path& directory) {
  for (const std::string& word : files_run_by(command)) {
    const Path file = directory / expand_path(word, *environment_);
    const Path real = sandbox_->locate(file);
    if (std::error_code error; !is_regular_file(real, error)) continue;
    // A virtualenv's python is a link, and what it needs lies around the link.
    if (is_folder_of_programs(file.parent_path())) show_programs_in(file.parent_path());
    show_program(file);
    if (!is_general(real.parent_path())) sandbox_->offer(real.parent_path());
  }
}

void Toolchains::show_named(std::string_view value) {
  if (value.starts_with('-')) take_until(value, '=');
  if (value.starts_with('/') && !is_general(value)) sandbox_->offer(value);
}

Result<> Toolchains::keep_caches_in(const Path& store) {
  TGRUN_TRY(make_private_folder(store));
  const Path real = resolved(store);
  for (const Place& cache : caches) {
    const Path root = folder_named_by(cache.variable, cache.usual, *environment_);
    if (root.empty() || sandbox_->replaces(root)) continue;
    if (cache.parts != "./") sandbox_->make_private(root);
    for (const std::string_view part : split(cache.parts, ' ')) {
      const Path name = (Path(cache.usual.empty() ? cache.variable : cache.usual) / part).lexically_normal();
      make_folders_in(real, name.native());
      if (const std::string_view inner = trim(part, "/"); inner.contains('/'))
        sandbox_->make_private((root / inner).parent_path());
      sandbox_->show_cache(real, trim(name.native(), "/"), root / part);
    }
  }
  return {};
}

}  // namespace tgrun
