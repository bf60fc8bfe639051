#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "messages/error.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/machine/process/environment.hpp"
#include "runtime/machine/process/launcher.hpp"
#include "runtime/machine/process/mounts.hpp"
#include "runtime/machine/process/network_rules.hpp"
#include "runtime/machine/process/sandbox_way.hpp"

namespace tgrun {

/// What a step can reach. It starts with the system's folders, read-only, and with a /tmp and a home folder
/// that are empty and its own. Nothing else of the machine is there until a call puts it there, and a later
/// call outranks an earlier one for the same path.
class Sandbox {
 public:
  /// The environment says where the home folder is, and gets a TMPDIR that is writable. `scratch` is a folder
  /// for the files that are made for it, which any number of sandboxes can share.
  Sandbox(Environment& environment, Path scratch, SandboxWay way = sandbox_way());

  [[nodiscard]] SandboxWay way() const { return way_; }

  /// The variables by which `limit_network` leads programs to the proxy.
  static constexpr std::string_view proxy_variables =
      "http_proxy https_proxy HTTP_PROXY HTTPS_PROXY no_proxy NO_PROXY NODE_USE_ENV_PROXY";

  /// Empty if there is none.
  [[nodiscard]] const Path& home() const { return home_; }

  /// For a folder that agents write. A link there could lead anywhere, so nothing is offered by way of it.
  void distrust(const Path& folder);
  /// The real path; empty if there is nothing, or the way leads through such a folder.
  [[nodiscard]] Path locate(const Path& path) const;

  /// Shows what tgrun has found by itself, read-only. It gives way to a later call for a folder above it.
  void offer(const Path& path);
  /// The same for a file with other content than it has outside. One that `is_harmless` may also be read as
  /// it is.
  [[nodiscard]] Result<> offer_as(const Path& file, std::string_view content, bool is_harmless);

  void allow_reading(const Path& path);
  void allow_writing(const Path& path);
  /// A folder or a file of the engine's that the step writes, and cannot replace.
  void lend(const Path& path);
  /// Has `path` lead to `name` in `store`, all of which the step may write.
  void show_cache(const Path& store, const Path& name, const Path& path);
  /// Makes a folder private and writable. What is shown in it stays.
  void make_private(const Path& folder);

  /// Takes a path out of a folder that is shown.
  void conceal(const Path& path);
  /// The same for a folder that a write must not seem to reach, with all that was offered in it.
  void hide(const Path& folder);
  /// The same for one that a step has no reason to write. It takes a mount only if it would show otherwise.
  void keep_out(const Path& folder);

  /// Conceals those of the machine's sockets that lie in a folder which is shown. To mount one read-only does
  /// not keep a step from it, and only a new kernel lets the keeper see to that.
  void close_sockets(const std::vector<Path>& sockets);

  /// The devices, as far as the machine that runs the step has them.
  void show_gpus();

  /// Gives it a loopback of its own with a proxy on it, and points the environment there. Without this call
  /// it has the machine's network.
  [[nodiscard]] Result<> limit_network(NetworkRules rules, Path refusals_file, Environment& environment);
  [[nodiscard]] const std::optional<NetworkRules>& network() const { return network_; }

  /// Whether it has the machine's own file or folder at this path.
  [[nodiscard]] bool shows(const Path& path) const;
  /// Whether the path lies in one that was concealed or hidden.
  [[nodiscard]] bool withholds(const Path& path) const;
  /// Whether it has another file or folder there, as for a cache.
  [[nodiscard]] bool replaces(const Path& path) const;
  /// What it shows beside the system.
  [[nodiscard]] std::vector<Path> shown_paths() const;

  /// Has its home folder and its /tmp lie in `folder`, which is emptied first, and not in memory. Landlock
  /// needs that.
  void keep_own_files_in(Path folder) { own_folder_ = std::move(folder); }

  /// A file or a folder that the step has made in one of those.
  struct Leftover {
    Path path;  ///< As the step knew it.
    Path stored;
  };
  /// All but those in its TMPDIR.
  [[nodiscard]] std::vector<Leftover> leftovers() const;

  /// Makes the process run inside. The sandbox has to outlive it.
  [[nodiscard]] Result<> wrap(ProcessSpec& spec, Environment& environment);

  /// Whether this is the sandbox's own failure, and says nothing of the command.
  [[nodiscard]] static bool failed_to_start(const Exit& exit, std::string_view errors);

 private:
  void show_system();
  /// The real path. The links on the way there are made inside too.
  Path follow(const Path& path);
  void open_up(const Path& folder);
  void mount(const Path& real, Mount how);
  [[nodiscard]] Result<Path> store(std::string_view content) const;
  [[nodiscard]] std::vector<Leftover> own_places() const;
  void lead_to_unlinked_caches(Environment& environment) const;
  [[nodiscard]] Result<Mounts> copy_settings_home();
  [[nodiscard]] Result<std::vector<std::string>> proxy_arguments() const;
  [[nodiscard]] Result<std::vector<std::string>> bubblewrap_line(const Path& keeper, const Path& directory,
                                                                 Environment& environment);
  [[nodiscard]] Result<std::vector<std::string>> landlock_line(const Path& keeper, Environment& environment);

  SandboxWay way_;
  Path scratch_;
  Path home_;
  Mounts mounts_;
  std::vector<Path> distrusted_;
  std::optional<NetworkRules> network_;
  Path refusals_file_;
  Path own_folder_;
  std::unique_ptr<TemporaryFile> temporary_;  ///< Its TMPDIR under Landlock, or else a home folder.
};

}  // namespace tgrun
