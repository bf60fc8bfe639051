#include "runtime/machine/store/store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "runtime/base/io/lines.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/store/event_decoder.hpp"
#include "runtime/machine/store/log_file.hpp"
#include "runtime/machine/store/run_follower.hpp"

namespace tgrun {
namespace {

std::optional<RunEntry> read_entry(const RunFolder& folder, EventDecoder& decoder) {
  constexpr std::size_t max_line_bytes = 65536;
  std::optional<RunEntry> entry;
  std::ignore = read_lines(folder.events(), max_line_bytes, [&](const Line& line) {
    const std::string_view text = json_of(line);
    if (text.empty() || !line.terminated) return true;
    entry = RunEntry{.folder = folder};
    auto event = decoder.decode(text);
    if (!event) {
      entry->damage = event.error();
      entry->damage->message.insert(0, fmt::format("{}:{}: ", folder.events().native(), line.number));
      event = decoder.peek(text);
    }
    if (event && event->as<RunCreated>() != nullptr) {
      entry->origin = event->as<RunCreated>()->origin;
      entry->inputs = event->as<RunCreated>()->inputs;
      entry->created = event->ts;
    }
    return false;
  });
  if (const auto note = read_file(folder.origin_note()); note && entry) {
    std::string_view rest = *note;
    for (std::string* path : {&entry->origin.plan_file, &entry->origin.directory, &entry->origin.workdir})
      *path = take_until(rest, '\0');
  }
  return entry;
}

}  // namespace

Result<Store> Store::of_user() {
  return Store(TGRUN_TRY(Storage::of_user()));
}

std::vector<RunFolder> Store::folders() const {
  std::vector<RunFolder> found;
  for (Path& path : list_folder(runs())) {
    std::error_code error;
    if (is_directory(symlink_status(path, error))) found.emplace_back(std::move(path));
  }
  return found;
}

std::vector<RunEntry> Store::list() const {
  std::vector<RunEntry> entries;
  EventDecoder decoder;
  for (const RunFolder& folder : folders()) {
    if (auto entry = read_entry(folder, decoder)) entries.push_back(std::move(*entry));
  }
  std::ranges::sort(entries, std::ranges::greater{},
                    [](const RunEntry& entry) { return std::tie(entry.created, entry.folder.root()); });
  return entries;
}

Result<RunFolder> Store::find(std::string_view prefix) const {
  if (prefix.empty()) return bad_input("a run's id cannot be empty");
  if (std::error_code error;
      std::ranges::all_of(prefix, is_alnum) && is_directory(symlink_status(runs() / prefix, error)))
    return RunFolder(runs() / prefix);
  std::vector<RunId> matches;
  for (const RunFolder& folder : folders()) {
    if (folder.id() == prefix) return folder;
    if (folder.id().starts_with(to_lower(prefix))) matches.push_back(folder.id());
  }
  if (matches.size() == 1) return RunFolder(runs() / matches.front());
  if (matches.empty())
    return bad_input(fmt::format("there is no run \"{}\"; `tgrun list` shows the runs", prefix));
  return bad_input(fmt::format("\"{}\" fits several runs: {}", prefix, fmt::join(matches, ", ")));
}

Result<RunFolder> Store::latest_of(const Path& directory) const {
  std::optional<Error> damage;
  for (const RunEntry& entry : list()) {
    if (entry.origin.directory == directory || entry.origin.workdir == directory) return entry.folder;
    if (entry.damage) damage = entry.damage;
  }
  if (damage)
    return cannot_go_on("no readable run belongs to this directory, and one is unreadable: " +
                        damage->message);
  return bad_input(
      fmt::format("no run belongs to {}. Start one with `tgrun PLAN`, or pick one of `tgrun list` "
                  "with --run.",
                  directory.native()));
}

Result<Descriptor> Store::lock_catalog() const {
  TGRUN_TRY(make_private_folder(runs()));
  if (!path_exists(home() / ".gitignore"))
    TGRUN_TRY(write_file(home() / ".gitignore", "/.gitignore\n/catalog.lock\n"));
  auto file = Descriptor::open_locked(home() / "catalog.lock", O_RDWR | O_CREAT, LOCK_EX);
  if (!file) return cannot_go_on(errno_message("lock", home().native()));
  return file;
}

Result<RunFolder> Store::create(const RunId& id) const {
  RunFolder folder(runs() / id);
  if (::mkdir(folder.root().c_str(), S_IRWXU) != 0)
    return cannot_go_on(errno_message("create", folder.root().native()));
  // A store inside the working directory stays out of the user's commits, and out of its own checkpoints.
  TGRUN_TRY(write_file(folder.root() / ".gitignore", "*\n"));
  return folder;
}

Result<> note_move(const RunFolder& folder, const Origin& origin) {
  TGRUN_TRY(replace_file(folder.repository_note(), origin.workdir));
  return replace_file(folder.origin_note(),
                      origin.plan_file + '\0' + origin.directory + '\0' + origin.workdir);
}

Result<RunState> read_run(const RunFolder& folder) {
  RunFollower run(folder);
  TGRUN_TRY(run.catch_up());
  return run.take_state();
}

RunStatus true_status(const RunState& state, bool engine_lives) {
  return state.status == RunStatus::running && !engine_lives ? RunStatus::interrupted : state.status;
}

}  // namespace tgrun
