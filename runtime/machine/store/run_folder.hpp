#pragma once

#include <string_view>

#include "messages/ids.hpp"
#include "messages/step_result.hpp"
#include "runtime/base/io/file.hpp"

namespace tgrun {

/// The files of one dispatch. Each exists only if there is something in it.
struct StepFiles {
  // Not as Path, which takes an allocation for each of its parts, though most steps have none of these files.
  std::string prompt;
  std::string output;
  std::string errors;
  std::string setup;
  std::string diff;
  std::string activity;
  std::string services;
};

/// Where things are in `runs/<run>/`.
class RunFolder {
 public:
  explicit RunFolder(Path root) : root_(std::move(root)) {}

  [[nodiscard]] RunId id() const { return root_.filename(); }
  [[nodiscard]] const Path& root() const { return root_; }
  [[nodiscard]] Path events() const { return root_ / "events.ndjson"; }
  [[nodiscard]] Path snapshot() const { return root_ / "state.json"; }
  [[nodiscard]] Path engine_lock() const { return root_ / "engine.lock"; }
  [[nodiscard]] Path control_socket() const { return root_ / "control.sock"; }
  [[nodiscard]] Path engine_output() const { return root_ / "engine.out"; }  ///< Of a detached engine.
  [[nodiscard]] Path checkpoints() const { return root_ / "checkpoints.git"; }
  [[nodiscard]] Path objects() const { return root_ / "objects"; }  ///< The git objects that it has made.
  [[nodiscard]] Path scratch() const { return root_ / "scratch"; }
  [[nodiscard]] Path repository_note() const { return root_ / "repository"; }  ///< Where the run has refs.
  [[nodiscard]] Path checkout_note() const { return root_ / "checkout"; }      ///< Which worktree, and where.
  [[nodiscard]] Path origin_note() const { return root_ / "origin"; }          ///< Its latest `run_moved`.
  [[nodiscard]] Path signed_commits() const { return root_ / "signed"; }
  [[nodiscard]] Path unfinished_note() const { return root_ / "unfinished"; }  ///< Why it is not pruned.
  [[nodiscard]] Path artifacts(std::string_view task) const { return root_ / "artifacts" / task; }
  [[nodiscard]] Path left_behind() const { return root_ / "left-behind"; }
  [[nodiscard]] Path setup_note() const { return root_ / "setup-edits"; }  ///< Which files it may edit.
  [[nodiscard]] Path replaced() const { return root_ / "replaced"; }
  [[nodiscard]] Path store() const { return root_.parent_path().parent_path(); }
  [[nodiscard]] Path slot_pools() const { return store() / "slots"; }
  [[nodiscard]] Path logs() const { return root_ / "logs"; }
  [[nodiscard]] Path feedback(std::string_view task, std::uint32_t attempt) const;

  // Each step asks for these, so they are text, as in StepFiles.
  [[nodiscard]] std::string process_lock() const { return root_.native() + "/processes.lock"; }
  [[nodiscard]] std::string outputs() const { return root_.native() + "/outputs"; }
  [[nodiscard]] std::string report(std::string_view task) const { return (outputs() + '/').append(task); }
  [[nodiscard]] StepFiles step_files(std::string_view task, DispatchId dispatch, Role role) const;

 private:
  Path root_;
};

}  // namespace tgrun
