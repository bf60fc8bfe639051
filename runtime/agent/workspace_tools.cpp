#include "runtime/agent/workspace_tools.hpp"

#include <fstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/agent/child.hpp"
#include "runtime/text/ascii.hpp"

namespace tgrun::agent {
namespace {

namespace fs = std::filesystem;
using Text = Result<std::string>;

constexpr std::size_t max_file_bytes = std::size_t{16} << 20;
constexpr Duration max_exec_time = std::chrono::minutes(10);

Result<Path> file_argument(const Reach& reach, JsonValue arguments) {
  return reach.locate(TGRUN_TRY(text_argument(arguments, "path")));
}

Text read_text(const Path& file) {
  std::error_code error;
  if (!fs::is_regular_file(file, error)) return bad_input("there is no such file");
  if (fs::file_size(file, error) > max_file_bytes)
    return bad_input("the file is over 16 MiB; search it instead");
  return read_file(file);
}

Result<> write_text(const Reach& reach, const Path& file, std::string_view text) {
  // A hook or a setting there would run commands for a role that has none.
  if (std::ranges::count(file.lexically_relative(reach.root), ".git") > 0)
    return bad_input("files of git itself cannot be written");
  std::error_code error;
  if (fs::exists(file, error) && !fs::is_regular_file(file, error))
    return bad_input("that is not a plain file");
  fs::create_directories(file.parent_path(), error);
  std::ofstream stream(file, std::ios::binary);
  if (!(stream << text).flush())
    return bad_input("the file cannot be written: " + std::generic_category().message(errno));
  return {};
}

Text read(const Reach& reach, JsonValue arguments) {
  const std::string content = TGRUN_TRY(read_text(TGRUN_TRY(file_argument(reach, arguments))));
  if (content.contains('\0'))
    return bad_input(fmt::format("it is a binary file of {} bytes", content.size()));
  std::string_view rest = content;
  for (auto line = json_count(arguments["from_line"]); line > 1 && !rest.empty(); --line)
    take_until(rest, '\n');
  const std::string_view start = rest;
  for (auto count = json_count(arguments["lines"]); count > 0 && !rest.empty(); --count)
    take_until(rest, '\n');
  return std::string(rest.size() == start.size() ? start : start.substr(0, start.size() - rest.size()));
}

Text write(const Reach& reach, JsonValue arguments) {
  const std::string content = TGRUN_TRY(text_argument(arguments, "content"));
  TGRUN_TRY(write_text(reach, TGRUN_TRY(file_argument(reach, arguments)), content));
  return fmt::format("Wrote {} bytes.", content.size());
}

std::string with_crlf(std::string_view text) {
  std::string converted;
  for (const char c : text)
    converted.append(c == '\n' && !converted.ends_with('\r') ? "\r" : "").push_back(c);
  return converted;
}

Text patch(const Reach& reach, JsonValue arguments) {
  const Path file = TGRUN_TRY(file_argument(reach, arguments));
  std::string content = TGRUN_TRY(read_text(file));
  std::string old_text = TGRUN_TRY(text_argument(arguments, "old"));
  std::string new_text = TGRUN_TRY(text_argument(arguments, "new"));
  if (content.contains("\r\n") && content.contains(with_crlf(old_text))) {
    old_text = with_crlf(old_text);
    new_text = with_crlf(new_text);
  }
  const auto place = content.find(old_text);
  if (old_text.empty() || place == std::string::npos)
    return bad_input("the file does not hold the text \"old\"; read it again");
  if (content.rfind(old_text) != place)
    return bad_input("the file holds the text \"old\" more than once; give more of the lines around it");
  TGRUN_TRY(write_text(reach, file, content.replace(place, old_text.size(), new_text)));
  return "Patched.";
}

/// The folder or file to look in, as the model would name it.
Result<std::string> scope_of(const Reach& reach, JsonValue arguments) {
  return (Path(".") /
          TGRUN_TRY(reach.locate(json_text(arguments["path"]))).lexically_relative(reach.directory))
      .native();
}

/// Neither grep nor find follows a link that it comes across.
Text look(const Reach& reach, const std::vector<std::string>& argv) {
  const ChildEnd end = TGRUN_TRY(run_child(argv, reach.directory, std::chrono::minutes(1)));
  if (end.status > 1 && end.output.empty()) return bad_input("it failed. " + end.was_ended);
  std::string text;
  for (std::string_view line : split(end.output, '\n')) {
    while (line.starts_with("./")) line.remove_prefix(2);
    text.append(line).push_back('\n');
  }
  return text + end.was_ended;
}

Text search(const Reach& reach, JsonValue arguments) {
  const auto pattern = TGRUN_TRY(text_argument(arguments, "pattern"));
  const auto scope = TGRUN_TRY(scope_of(reach, arguments));
  return look(reach, {"/usr/bin/env", "grep", "-rnHIE", "--devices=skip", "--exclude-dir=.git",
                      "--exclude-dir=node_modules", "--exclude-dir=.venv", "-e", pattern, scope});
}

Text tree(const Reach& reach, JsonValue arguments) {
  const auto depth = json_count(arguments["depth"]);
  const auto scope = TGRUN_TRY(scope_of(reach, arguments));
  std::vector<std::string> argv{"/usr/bin/env",
                                "find",
                                scope,
                                "-mindepth",
                                "1",
                                "-maxdepth",
                                std::to_string(depth == 0 ? 3 : std::min<std::uint64_t>(depth, 100))};
  for (
      const auto word : split(
          R"(-name .git -prune -o -type d -printf %p/\n ( -name node_modules -o -name .venv ) -prune -o ! -type d -print)",
          ' '))
    argv.emplace_back(word);
  const std::string listing = TGRUN_TRY(look(reach, argv));
  auto lines = split(listing, '\n');
  std::ranges::sort(lines);
  return fmt::to_string(fmt::join(lines, "\n"));
}

Text exec(const Reach& reach, const CommandPolicy& policy, JsonValue arguments) {
  const std::string command = TGRUN_TRY(text_argument(arguments, "command"));
  if (const std::string objection = policy.objection_to(command); !objection.empty())
    return bad_input("the command policy refuses this: " + objection);
  if (command.contains('\0')) return bad_input("a command cannot hold a NUL character");
  const Duration asked = std::chrono::seconds(json_count(arguments["timeout_seconds"]));
  const ChildEnd end =
      TGRUN_TRY(run_child({"/bin/sh", "-c", command}, reach.directory,
                          asked == Duration() ? max_exec_time : std::min(asked, max_exec_time)));
  return fmt::format(
      "{}\n{}",
      end.was_ended.empty() ? fmt::format("Exit status {}.", end.status) : "Killed: " + end.was_ended,
      end.output);
}

/// `fields` is as in "path:string lines:integer?", where ? marks what is optional.
ToolSpec spec_of(const char* name, const char* description, std::string_view fields) {
  std::vector<std::string> properties;
  std::vector<std::string> required;
  for (std::string_view field : split(fields, ' ')) {
    const std::string_view key = take_until(field, ':');
    properties.push_back(fmt::format(R"("{}":{{"type":"{}"}})", key, trim(field, "?")));
    if (!field.ends_with('?')) required.push_back(fmt::format("\"{}\"", key));
  }
  return {name, description,
          fmt::format(R"({{"type":"object","properties":{{{}}},"required":[{}]}})",
                      fmt::join(properties, ","), fmt::join(required, ","))};
}

}  // namespace

Result<Path> Reach::locate(std::string_view name) const {
  std::error_code error;
  Path path = fs::weakly_canonical(directory / name, error);
  // A link whose target is missing is left unresolved, and a write would follow it.
  bool is_inside = !error && !name.contains('\0') && is_within(path, root);
  for (Path part = path; is_inside && is_within(part, root) && part != root; part = part.parent_path())
    is_inside = !fs::is_symlink(part, error);
  if (!is_inside) return bad_input("that path leads out of the workspace, or through a broken link");
  return path;
}

std::vector<Tool> workspace_tools(const Reach& reach, Abilities can, const CommandPolicy& policy) {
  std::vector<Tool> tools{
      {spec_of("read", "Read a text file, or some of its lines. Lines count from 1.",
               "path:string from_line:integer? lines:integer?"),
       std::bind_front(read, reach)},
      {spec_of("search", "Find the lines that match an extended regular expression, in a folder or a file.",
               "pattern:string path:string?"),
       std::bind_front(search, reach)},
      {spec_of("tree", "List the files below a folder, 3 levels deep by default.",
               "path:string? depth:integer?"),
       std::bind_front(tree, reach)}};
  if (can.write) {
    tools.push_back({spec_of("write", "Create or replace a file.", "path:string content:string"),
                     std::bind_front(write, reach)});
    tools.push_back({spec_of("patch", "In a file, replace the exact text old, which must occur once, by new.",
                             "path:string old:string new:string"),
                     std::bind_front(patch, reach)});
  }
  if (can.exec) {
    tools.push_back(
        {spec_of(
             "exec",
             "Run a command with /bin/sh in the working directory, for up to 600 seconds. It gets no input.",
             "command:string timeout_seconds:integer?"),
         std::bind_front(exec, reach, policy)});
  }
  return tools;
}

}  // namespace tgrun::agent
