#include "runtime/store/reports.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/io/descriptor.hpp"

namespace tgrun {

Result<> link_report(const RunFolder& folder, std::string_view task, const Path& output) {
  const Path report = folder.report(task);
  ::mkdir(folder.outputs().c_str(), S_IRWXU);
  ::unlink(report.c_str());
  ::chmod(output.c_str(), S_IRUSR);  // A dependant's stray `>` would change the log too.
  if (::link(output.c_str(), report.c_str()) != 0)
    return cannot_go_on(errno_message("write", report.native()));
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
  if (!path_exists(folder.report(task))) return "";
  return read_excerpt(folder.report(task), max_bytes);
}

Result<> provide_reports(const RunFolder& folder, std::span<const std::string> tasks) {
  if (!tasks.empty()) ::mkdir(folder.outputs().c_str(), S_IRWXU);
  for (const std::string& task : tasks) {
    const Path report = folder.report(task);
    if (!Descriptor::open(report, O_RDONLY | O_CREAT))
      return cannot_go_on(errno_message("write", report.native()));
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
