#include "runtime/attempt/steps/missing_tools.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runtime/base/io/file.hpp"
#include "runtime/base/json/json_reader.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/words.hpp"

namespace tgrun {
namespace {

/// No task is asked to write one of these.
constexpr std::string_view well_known_tools =
    "biome black bun bundle cargo clang cmake coverage deno django docker dotenv dotnet eslint fastapi "
    "flake8 flask g++ "
    "gcc go golangci-lint gradle httpx hypothesis java jest make meson mocha mvn mypy ninja node nox npm npx "
    "numpy pandas "
    "php pip playwright pnpm poetry prettier psycopg psycopg2 pydantic pylint pyright pytest python python3 "
    "requests rspec "
    "ruby ruff rustc scipy shellcheck sklearn sqlalchemy torch tox tsc uv vitest yaml yarn";

struct Absence {
  enum class Kind : std::uint8_t {
    program,
    package,   ///< A module that is run by its name, or that can only have been installed.
    imported,  ///< A module that may as well be the project's own.
    sourced    ///< A script that is read with `.`, and that git usually ignores.
  };

  Kind kind;
  std::string name;
};

/// What follows `marker`, up to the end of that word or quotation.
std::string_view word_after(std::string_view line, std::string_view marker) {
  const auto at = line.find(marker);
  if (at == std::string_view::npos) return {};
  line = trim_start(line.substr(at + marker.size()), "'\"`");
  return line.substr(0, line.find_first_of("'\"`; "));
}

/// As dash, bash, env, make, pnpm and uv say it.
std::string_view absent_program_in(std::string_view line) {
  for (const std::string_view ending :
       {": not found", ": command not found", ": No such file or directory"}) {
    if (!line.ends_with(ending)) continue;
    line.remove_suffix(ending.size());
    return trim(line.substr(line.rfind(' ') + 1), "'\"‘’");
  }
  if (line.ends_with("\" not found")) return word_after(line, "Command ");
  return word_after(line, "Failed to spawn: ");
}

std::optional<Absence> absence_in(std::string_view line, bool says_not_found) {
  using enum Absence::Kind;
  if (const auto name = word_after(line, "No module named "); !name.empty()) {
    // Python quotes the name for an import, and not for -m.
    const bool is_run =
        line.ends_with(fmt::format("named {}", name)) && !name.contains('.') && !name.starts_with("test");
    return Absence{is_run ? package : imported, std::string(name)};
  }
  for (const std::string_view marker : {"Cannot find module ", "Cannot find package "}) {
    std::string_view name = word_after(line, marker);
    if (const auto at = name.rfind("/node_modules/"); at != std::string_view::npos)
      name.remove_prefix(name.find('/', at + 1) + 1);
    if (name.empty() || name.starts_with('/') || name.starts_with('.')) continue;
    // Anything longer may be an alias for a folder of the project.
    const bool is_plain = !name.contains('/') && !name.contains('.') && is_alnum(name.front());
    return Absence{is_plain ? package : imported, std::string(name)};
  }
  if (const auto name = word_after(line, "cannot load such file -- "); !name.empty())
    return Absence{imported, std::string(name)};

  if (line.contains("No such file")) {
    for (const std::string_view word : path_words_of(line)) {
      if (word.ends_with("/bin/activate") ||
          (line.contains(".: ") && ('/' + std::string(word)).ends_with("/.env")))
        return Absence{sourced, std::string(word)};
    }
  }
  const std::string_view name = absent_program_in(line);
  if (name.empty() || !says_not_found) return std::nullopt;
  const bool is_installed = contains_any(name, {"venv/bin/", "node_modules/", "vendor/bin/"});
  if (name.contains('/') && !is_installed) return std::nullopt;
  return Absence{program, std::string(name)};
}

std::string_view node_package_of(std::string_view specifier) {
  return specifier.substr(0, specifier.find('/', specifier.starts_with('@') ? specifier.find('/') + 1 : 0));
}

/// Such as one of a workspace, which a task may be meant to write.
bool is_file_of_installed_package(const Absence& absent, const Path& directory) {
  const std::string_view package = node_package_of(absent.name);
  return absent.kind == Absence::Kind::imported && package != absent.name &&
         path_exists(directory / "node_modules" / package);
}

/// Some Python packages are imported under another name.
std::string_view distribution_of(std::string_view module) {
  constexpr std::string_view pairs =
      "bs4=beautifulsoup4 yaml=pyyaml PIL=pillow sklearn=scikit-learn cv2=opencv-python "
      "dateutil=python-dateutil "
      "dotenv=python-dotenv jwt=pyjwt attr=attrs OpenSSL=pyopenssl serial=pyserial git=gitpython "
      "rest_framework=djangorestframework";
  for (std::string_view pair : split(pairs, ' ')) {
    if (take_until(pair, '=') == module) return pair;
  }
  return module;
}

/// The file in which the project says that it depends on this; empty if there is none.
std::string manifest_with(std::string_view name, const Path& directory) {
  constexpr std::size_t max_bytes = 1 << 20;
  const auto text_of = [&](const Path& file) {
    std::error_code error;
    return is_regular_file(file, error) ? read_file(file, max_bytes).value_or("") : "";
  };
  JsonParser parser;
  const JsonValue manifest = parser.parse(text_of(directory / "package.json"));
  const std::string package(node_package_of(name));
  if (is_there(manifest["dependencies"][package]) || is_there(manifest["devDependencies"][package]))
    return "package.json";

  auto files = find_paths(directory, "*requirements*.txt");
  files.insert(files.end(), {directory / "pyproject.toml", directory / "Gemfile"});
  const std::string wanted = replace_all(to_lower(distribution_of(name)), "_", "-");
  for (const Path& file : files) {
    const std::string text = replace_all(to_lower(text_of(file)), "_", "-");
    for (const std::string_view line : split(text, '\n')) {
      // Other lines name the project's own modules.
      const bool lists_several = line.starts_with("dependencies") || line.starts_with("gem ");
      const bool is_entry = file.extension() == ".txt" || trim(line).starts_with('"');
      for (std::string_view piece : split(line, lists_several ? '"' : '\n')) {
        piece = trim(piece, " \t\r\"',");
        const bool has_version = piece.find_first_of("<>=~!") != std::string_view::npos;
        if ((lists_several || (is_entry && (has_version || file.extension() == ".txt"))) &&
            piece.substr(0, piece.find_first_of("<>=~![; ")) == wanted)
          return file.filename();
      }
    }
  }
  return {};
}

bool has_word(std::string_view text, std::string_view word) {
  for (auto at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    if (at == 0 || !is_alnum(text[at - 1])) return true;
  }
  return false;
}

/// Whether a task's words may mean that it writes or installs this.
bool may_come_with_a_task(std::string_view name, const Plan& plan) {
  const auto normal = [](std::string_view text) {
    return replace_all(replace_all(to_lower(text), "_", " "), "-", " ");
  };
  const std::string word = normal(name);
  const bool is_well_known = is_one_of(name, well_known_tools);
  const auto names_it = [&](const TaskSpec& task) {
    // What a task installs in a slot is gone with that, unless the setup installs it again.
    const bool can_install = !plan.setup.run.empty() || !plan.uses_worktrees() ||
                             plan.sandbox_of(task).mode == SandboxSpec::Mode::off;
    const std::string text =
        normal(fmt::format("{}\n{}\n{}{}", plan.goal, task.options->title, task.prompt, task.run));
    if (!is_well_known) return has_word(text, word) || normal(task.id) == word;
    if (has_word(text, word + ".py")) return true;
    return can_install && std::ranges::any_of(split(text, '\n'), [&](std::string_view line) {
             return has_word(line, word) &&
                    contains_any(line, {"install", "add ", "set up", "setup", "introduce", "adopt", "migrat",
                                        "switch", "use "});
           });
  };
  return std::ranges::any_of(plan.tasks, names_it);
}

/// The remedy, if it is installed where the check does not look.
std::string find_in_project(const Absence& absent, const Path& directory) {
  if (absent.kind != Absence::Kind::program) {
    const bool is_installed = !find_paths(directory / ".venv/lib", "*/site-packages/" + absent.name).empty();
    return is_installed ? "The project has it in .venv. Run the check with .venv/bin/python." : "";
  }
  for (const std::string_view folder : {".venv/bin/", "node_modules/.bin/"}) {
    if (path_exists(directory / folder / absent.name))
      return fmt::format("The project has it as {}{}, which is not on PATH. Write that in the check.", folder,
                         absent.name);
  }
  return {};
}

std::string remedy_for(const Absence& absent, const std::string& manifest, const Plan& plan,
                       const Path& directory) {
  if (std::string elsewhere = find_in_project(absent, directory);
      !elsewhere.empty() && (!plan.setup.run.empty() || !plan.uses_worktrees()))
    return elsewhere;
  if (!plan.uses_worktrees()) return "Install it. If a task is to make it, name it in that task's prompt.";
  const std::string listed = manifest.empty() ? "" : fmt::format("{} lists it, but ", manifest);
  if (!plan.setup.run.empty()) {
    return manifest.empty() ? "The `setup` does not install it. Add it there, or install it on this machine."
                            : listed + "the `setup` does not install it. Add it there.";
  }
  return fmt::format("{}{} checkout of its own has none of your ignored files. Install it with `setup`{}.",
                     listed, manifest.empty() ? "A" : "a", manifest.empty() ? ", or on this machine" : "");
}

}  // namespace

std::optional<MissingTool> find_missing_tool(const Exit& exit, std::string_view output, const Plan& plan,
                                             const Path& directory) {
  constexpr int not_found = 127;
  constexpr std::size_t max_name_bytes = 100;
  if (exit.clean() || exit.timed_out) return std::nullopt;
  // A script may do without a program, and be red for another reason.
  const bool says_not_found =
      exit.code == not_found ||
      contains_any(output, {"Error 127", "code 127", "ELIFECYCLE", "ERR_PNPM", "Failed to spawn"});
  for (const std::string_view line : split(output, '\n')) {
    const auto absent = absence_in(trim(line), says_not_found);
    if (!absent || absent->name.size() > max_name_bytes || is_file_of_installed_package(*absent, directory))
      continue;
    if (absent->kind == Absence::Kind::sourced) {
      if (!plan.uses_worktrees() || may_come_with_a_task(absent->name, plan)) continue;
      return MissingTool{
          fmt::format("the file {} is not found", repair_utf8(absent->name)),
          "A checkout of its own has none of your ignored files. Make it with `setup`, or name it "
          "in .worktreeinclude."};
    }
    const std::string name =
        absent->kind == Absence::Kind::program ? Path(absent->name).filename().native() : absent->name;
    const std::string manifest = manifest_with(name, directory);
    if (manifest.empty()) {
      if (absent->kind == Absence::Kind::imported && !is_one_of(name, well_known_tools)) continue;
      if (may_come_with_a_task(name, plan)) continue;
    }
    std::string remedy = remedy_for(*absent, manifest, plan, directory);
    const bool is_dependency = !manifest.empty() || is_one_of(name, well_known_tools);
    if (!is_dependency && plan.uses_worktrees())
      remedy += " If a task is to make it, name it in that task's prompt.";
    return MissingTool{
        fmt::format("the {} {} is not found", absent->kind == Absence::Kind::program ? "program" : "module",
                    repair_utf8(absent->name)),
        repair_utf8(remedy), is_dependency};
  }
  return std::nullopt;
}

}  // namespace tgrun
