#include "runtime/machine/store/reports.hpp"

#include <cstdio>
#include <ranges>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/process/shell_words.hpp"

namespace tgrun {
namespace {

std::optional<std::size_t> size_of_file(const std::string& file) {
  struct stat facts{};
  return ::stat(file.c_str(), &facts) == 0 ? std::optional(static_cast<std::size_t>(facts.st_size))
                                           : std::nullopt;
}

/// The size of the report that an event holds `logged` of, unless bytes that were not UTF-8 hide it.
std::optional<std::size_t> size_of_report(std::string_view logged) {
  if (logged.contains("\uFFFD")) return std::nullopt;
  if (logged.size() <= event_excerpt_bytes) return logged.size();
  std::string_view gap = logged.substr(excerpt_ends(logged.size(), event_excerpt_bytes).head_bytes);
  const auto left_out =
      consume(gap, "\n[... ") ? parse_number<std::size_t>(take_until(gap, ' ')) : std::nullopt;
  return left_out ? std::optional(event_excerpt_bytes + *left_out) : std::nullopt;
}

}  // namespace

Reports::Reports(RunFolder folder, const RunState& state)
    : folder_(std::move(folder)), has_older_files_(path_exists(folder_.outputs())) {
  for (const TaskIndex task : state.graph.tasks()) {
    const Attempt* attempt = state.tasks[task].current();
    const StepRecord* step = attempt == nullptr ? nullptr : attempt->last(Role::executor);
    if (step == nullptr || step->result->output.empty()) continue;
    const std::string& id = state.graph.id(task);
    spoken_[id] = {step->result->output, folder_.step_files(id, step->dispatch, Role::executor).output};
  }
}

/// The old file may be a link to an earlier step's log, which must stay as it is.
void Reports::forget(const std::string& task) {
  if (spoken_.erase(task) + empty_.erase(task) > 0 || has_older_files_)
    ::unlink(folder_.report(task).c_str());
}

Result<> Reports::link(const std::string& task, const std::string& output, std::string logged) {
  const std::scoped_lock lock(mutex_);
  forget(task);
  spoken_[task] = {std::move(logged), output};
  return link_file(task, output);
}

Result<> Reports::write(const std::string& task, std::string_view report, std::string logged) {
  const std::scoped_lock lock(mutex_);
  forget(task);
  if (report.empty()) return {};
  spoken_[task] = {std::move(logged)};
  return write_text(task, report);
}

Result<> Reports::link_file(const std::string& task, const std::string& output) const {
  const std::string report = folder_.report(task);
  ::mkdir(folder_.outputs().c_str(), S_IRWXU);
  ::unlink(report.c_str());
  ::chmod(output.c_str(), S_IRUSR);  // A dependant's stray `>` would change the log too.
  if (::link(output.c_str(), report.c_str()) != 0) return cannot_go_on(errno_message("write", report));
  return {};
}

Result<> Reports::write_text(const std::string& task, std::string_view report) const {
  ::mkdir(folder_.outputs().c_str(), S_IRWXU);
  ::unlink(folder_.report(task).c_str());
  return write_file(folder_.report(task), report);
}

Result<> Reports::restore(const std::string& task) {
  const std::scoped_lock lock(mutex_);
  const auto found = spoken_.find(task);
  return found == spoken_.end() ? Result<>() : restore(task, found->second);
}

Result<> Reports::restore(const std::string& task, const Copies& copies) const {
  const auto size = size_of_report(copies.logged);
  if (size_of_file(folder_.report(task)) >= size.value_or(1)) return {};
  if (size == copies.logged.size()) return write_text(task, copies.logged);
  if (!copies.output.empty() &&
      read_excerpt(copies.output, event_excerpt_bytes).value_or("") == copies.logged)
    return link_file(task, copies.output);
  return cannot_go_on(fmt::format(
      "the report of task \"{0}\" is lost: {1} is gone or cut short, and the log has only a part of "
      "it. `tgrun retry {2} --run {3}` makes it again.",
      task, folder_.report(task), shell_word(task), folder_.id()));
}

Result<std::string> Reports::read(const std::string& task, std::size_t max_bytes) {
  TGRUN_TRY(restore(task));
  return read_report(folder_, task, max_bytes);
}

Result<std::string> Reports::read_as_stored(const std::string& task, std::size_t max_bytes) {
  TGRUN_TRY(restore(task));
  const std::size_t size = size_of_file(folder_.report(task)).value_or(0);
  if (size > max_bytes)
    return bad_input(fmt::format("the report is over the limit of {} MiB", max_bytes >> 20U));
  return size == 0 ? "" : read_file(folder_.report(task));
}

Result<Reports::Hold> Reports::provide(std::span<const std::string> tasks) {
  Hold hold;
  for (const std::string& task : tasks) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = spoken_.find(task); found != spoken_.end()) {
      TGRUN_TRY(restore(task, found->second));
      continue;
    }
    if (!empty_.contains(task)) TGRUN_TRY(make_empty(task));
    hold.push_back(empty_[task]);
  }
  return hold;
}

Result<> Reports::make_empty(const std::string& task) {
  const std::string report = folder_.report(task);
  const auto make = [&] { return ::mknod(report.c_str(), S_IFREG | S_IRUSR, 0) == 0 || errno == EEXIST; };
  if (!move_spare_to(report) && !make()) {
    ::mkdir(folder_.outputs().c_str(), S_IRWXU);
    if (!make()) return cannot_go_on(errno_message("write", report));
  }
  empty_[task] = std::make_shared<char>();
  empty_by_age_.push_back(task);
  return {};
}

/// A new name for a file that nobody holds costs far less than a new file and its removal.
bool Reports::move_spare_to(const std::string& report) {
  constexpr std::size_t enough_files = 128;
  if (empty_by_age_.size() < enough_files) return false;
  std::string oldest = std::move(empty_by_age_.front());
  empty_by_age_.pop_front();
  const auto found = empty_.find(oldest);
  if (found == empty_.end()) return false;
  if (found->second.use_count() > 1) {
    empty_by_age_.push_back(std::move(oldest));
    return false;
  }
  const std::string spare = folder_.report(oldest);
  if (size_of_file(spare) != 0U ||
      ::renameat2(AT_FDCWD, spare.c_str(), AT_FDCWD, report.c_str(), RENAME_NOREPLACE) != 0)
    return false;
  empty_.erase(found);
  return true;
}

Result<std::string> read_report(const RunFolder& folder, std::string_view task, std::size_t max_bytes) {
  const std::string report = folder.report(task);
  if (size_of_file(report).value_or(0) == 0) return "";
  return read_excerpt(report, max_bytes);
}

void remove_empty_reports(const RunFolder& folder) {
  for (const Path& report : list_folder(folder.outputs())) {
    if (size_of_file(report) == 0U) ::unlink(report.c_str());
  }
  ::rmdir(folder.outputs().c_str());
}

}  // namespace tgrun
