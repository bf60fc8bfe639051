#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "messages/error.hpp"
#include "runtime/machine/process/environment.hpp"
#include "runtime/machine/process/launcher.hpp"

namespace tgrun {

/// A bubblewrap sandbox. The machine is there read-only; /tmp is private; and the home folder is a private
/// one that holds the user's entries read-only, so that a tool can make its own dot-folder and lose it
/// afterwards. A later call outranks an earlier one for the same path.
class Sandbox {
 public:
  /// The environment says where the home folder and the caches are. It gets a TMPDIR that is writable.
  explicit Sandbox(Environment& environment);

  /// Whether a sandbox can be made on this machine; if not, why.
  [[nodiscard]] static Result<> probe(Launcher& launcher, const Path& scratch_file);

  /// Replaces the caches of the usual build tools by folders under `store`, which last from step to step.
  [[nodiscard]] Result<> keep_caches_in(const Path& store);

  void allow_writing(const Path& path);
  void allow_reading(const Path& path) { show_as(path, path, false); }
  void show_as(const Path& source, const Path& path, bool writable);
  void hide(const Path& path);

  /// Makes a folder private and writable, with the entries that it has as read-only ones.
  void make_private(const Path& folder);
  /// For a command that is started inside, as `wrap` does it for its own: entries of /tmp are there to read.
  void show_what_is_named_in(std::string text) { naming_texts_.push_back(std::move(text)); }

  void cut_network() { offline_ = true; }
  /// The devices, as far as the machine that runs the step has them.
  void show_gpus();

  [[nodiscard]] std::vector<std::string> wrap(const std::vector<std::string>& argv,
                                              const Path& directory) const;

  /// Whether this is bubblewrap's own failure, and says nothing of the command.
  [[nodiscard]] static bool failed_to_start(const Exit& exit, std::string_view errors);

 private:
  void open_up(const Path& folder);
  [[nodiscard]] bool make_room_for(const Path& path);

  const Environment* environment_;
  Path home_;
  std::map<Path, std::vector<std::string>> mounts_;  ///< In this order, a folder comes before what it holds.
  std::set<Path> opened_;
  std::set<Path> hidden_;
  std::vector<std::string> naming_texts_;
  bool offline_ = false;
};

}  // namespace tgrun
