#include "runtime/machine/store/reports.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/io/descriptor.hpp"

namespace tgrun {
namespace {

/// Empty reports are all links to one file, since making a file costs several times as much. Root can write
/// to it in spite of its mode, and such a stray write must not become the report of every silent task.
std::string blank_made_empty(const RunFolder& folder) {
  std::string blank = folder.blank_report();
  if (struct stat facts{}; ::stat(blank.c_str(), &facts) == 0 && facts.st_size > 0) {
    ::chmod(blank.c_str(), S_IRUSR | S_IWUSR);
    std::ignore = ::truncate(blank.c_str(), 0);
    ::chmod(blank.c_str(), S_IRUSR);
  }
  return blank;
}

}  // namespace

Result<> link_report(const RunFolder& folder, std::string_view task, const Path& output) {
  const std::string report = folder.report(task);
  ::mkdir(folder.outputs().c_str(), S_IRWXU);
  ::unlink(report.c_str());
  ::chmod(output.c_str(), S_IRUSR);  // A dependant's stray `>` would change the log too.
  if (::link(output.c_str(), report.c_str()) != 0) return cannot_go_on(errno_message("write", report));
  return {};
}

Result<> write_report(const RunFolder& folder, std::string_view task, std::string_view report) {
  // The old one may be a link to an earlier step's log, which must stay as it is.
  ::unlink(folder.report(task).c_str());
  if (report.empty()) return {};
  ::mkdir(folder.outputs().c_str(), S_IRWXU);
  return write_file(folder.report(task), report);
}

Result<std::string> read_report(const RunFolder& folder, std::string_view task, std::size_t max_bytes) {
  const std::string report = folder.report(task);
  if (struct stat facts{}; ::stat(report.c_str(), &facts) != 0 || facts.st_size == 0) return "";
  std::ignore = blank_made_empty(folder);
  return read_excerpt(report, max_bytes);
}

Result<> provide_reports(const RunFolder& folder, std::span<const std::string> tasks) {
  if (tasks.empty()) return {};
  const std::string blank = blank_made_empty(folder);
  for (const std::string& task : tasks) {
    const std::string report = folder.report(task);
    if (::access(report.c_str(), F_OK) == 0 || ::link(blank.c_str(), report.c_str()) == 0) continue;
    // There is no blank yet, or it has all the names that a file can have.
    ::mkdir(folder.outputs().c_str(), S_IRWXU);
    if (::mknod(report.c_str(), S_IFREG | S_IRUSR, 0) == 0) {
      ::unlink(blank.c_str());
      ::link(report.c_str(), blank.c_str());
    } else if (errno != EEXIST) {
      return cannot_go_on(errno_message("write", report));
    }
  }
  return {};
}

void remove_empty_reports(const RunFolder& folder) {
  ::unlink(blank_made_empty(folder).c_str());
  for (const Path& report : list_folder(folder.outputs())) {
    if (std::error_code error; std::filesystem::is_empty(report, error)) ::unlink(report.c_str());
  }
  ::rmdir(folder.outputs().c_str());
}

}  // namespace tgrun
