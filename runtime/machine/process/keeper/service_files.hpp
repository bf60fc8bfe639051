#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>

#include <sys/types.h>

#include "runtime/machine/process/service_orders.hpp"

namespace tgrun::keeper {

/// Lists the files and folders that services make in an executor's tree for their own running. The kernel
/// does not say who wrote a file, so this goes by signs, and a file without one counts as work.
class ServiceFiles {
 public:
  /// Before the services start. It keeps their `list_file` up to date from the command's start.
  explicit ServiceFiles(const ServiceOrders& orders);

  void note_command_start();
  /// In a step that was told to stop, the services have had the same signal and may be gone.
  void note_command_end(bool was_told_to_stop);
  void note_services_end();

 private:
  using Paths = std::set<std::string>;
  using Stamp = std::tuple<time_t, long, off_t>;

  [[nodiscard]] Paths all_files() const;
  [[nodiscard]] Paths new_files() const;
  [[nodiscard]] Stamp stamp_of(const std::string& path) const;
  [[nodiscard]] Paths those_in_use(Paths files) const;
  [[nodiscard]] std::string new_folder_around(const std::string& path) const;
  [[nodiscard]] bool may_be_asked_for(const std::string& path) const;
  void add_data_folders();
  void add_files_of_redis();
  void save() const;

  std::string tree_;
  std::string list_file_;
  Paths names_in_prompt_;
  bool has_command_started_ = false;
  Paths last_seen_;
  std::map<std::string, Stamp> made_at_start_;
  Paths data_folders_;  ///< The new ones that have a file in use, each with its slash.
  Paths in_use_;
  Paths beside_;   ///< What else was made in those folders, while nobody has changed it.
  Paths settled_;  ///< Theirs whatever the command does.
  Paths written_;  ///< By anybody, while the command ran.
};

}  // namespace tgrun::keeper
