#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <sys/stat.h>

namespace tgrun::keeper {

/// Finds the files that services make in an executor's tree, such as a log or a dump, by looking before and
/// after their start and their end. A file that may be the executor's work is never among them.
class ServiceFiles {
 public:
  /// Before the services start. With an empty `tree` it finds nothing.
  explicit ServiceFiles(std::string tree);

  void note_command_start();
  void note_command_end();

  /// Once the services have ended. The paths count from the tree.
  [[nodiscard]] std::vector<std::string> list() const;

 private:
  struct Made {
    struct stat facts{};
    bool is_held_open = false;  ///< For writing, so that any change is taken for the service's.
  };

  [[nodiscard]] std::set<std::string> all_files() const;
  [[nodiscard]] struct stat facts_of(const std::string& path) const;

  std::string tree_;
  std::set<std::string> last_seen_;
  std::map<std::string, Made> made_at_start_;
};

}  // namespace tgrun::keeper
