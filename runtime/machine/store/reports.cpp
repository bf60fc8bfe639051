#include "runtime/machine/store/reports.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/io/descriptor.hpp"

namespace tgrun {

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
  return read_excerpt(report, max_bytes);
}

Result<> provide_reports(const RunFolder& folder, std::span<const std::string> tasks) {
  for (const std::string& task : tasks) {
    const std::string report = folder.report(task);
    if (::access(report.c_str(), F_OK) == 0) continue;
    ::mkdir(folder.outputs().c_str(), S_IRWXU);
    if (::mknod(report.c_str(), S_IFREG | S_IRUSR, 0) != 0 && errno != EEXIST)
      return cannot_go_on(errno_message("write", report));
  }
  return {};
}

void remove_empty_reports(const RunFolder& folder) {
  for (const Path& report : list_folder(folder.outputs())) {
    if (std::error_code error; std::filesystem::is_empty(report, error)) ::unlink(report.c_str());
  }
  ::rmdir(folder.outputs().c_str());
}

}  // namespace tgrun
