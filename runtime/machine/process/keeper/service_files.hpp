#pragma once

#include <set>
#include <string>

namespace tgrun::keeper {

/// Lists the files that services make in an executor's tree for their own running: those that they make as
/// they end, and of those that they make as they start, logs, pid files, what they keep open for writing, and
/// what lies beside that in a new folder. Any other, such as a lock file of packages, may be what the task
/// asks for.
class ServiceFiles {
 public:
  /// Before the services start. With an empty `tree` it finds nothing. `list_file` is kept up to date, with a
  /// NUL after each path.
  ServiceFiles(std::string tree, std::string list_file);

  void note_command_start();
  /// In a step that was told to stop, the services have had the same signal and may be gone.
  void note_command_end(bool was_told_to_stop);
  void note_services_end();

 private:
  using Paths = std::set<std::string>;

  [[nodiscard]] Paths all_files() const;
  [[nodiscard]] Paths new_files() const;
  [[nodiscard]] Paths those_in_use(Paths files) const;
  [[nodiscard]] std::string new_folder_around(const std::string& path) const;
  void save() const;

  std::string tree_;
  std::string list_file_;
  Paths last_seen_;
  Paths made_;
  Paths data_;  ///< Those of them in a new folder of data, which is of no use in part.
};

}  // namespace tgrun::keeper
