#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/base/json/json_reader.hpp"
#include "runtime/core/graph/task_graph.hpp"
#include "runtime/machine/loader/plan_loader.hpp"

namespace tgrun {

/// A plan that a model builds call by call. The loader checks each change, and a refused one changes nothing.
/// Only what concerns several tasks, such as a cycle, may be wrong for a while.
class Draft {
 public:
  /// JSON texts by key.
  using Keys = std::map<std::string, std::string>;

  struct Task {
    std::string id;
    Keys keys;

    [[nodiscard]] std::vector<std::string> deps() const;
    /// Its title, or else its prompt or command.
    [[nodiscard]] std::string label() const;
  };

  /// The entries of an object, each under the one spelling that the plan has for it. A null is an empty text.
  [[nodiscard]] static Keys keys_of(JsonValue object);
  [[nodiscard]] static std::string json_of(const Keys& keys);

  /// A tool's schema has no unions, so `for_each` comes as a list. If that holds only one of the task's
  /// dependencies, its report is meant. May add keys with empty values.
  static void settle_for_each(Keys& task);

  [[nodiscard]] static Result<Draft> open(Keys settings, LoadOptions options);
  /// From what `json` gave.
  [[nodiscard]] static Result<Draft> read(std::string_view json, LoadOptions options);

  /// Gives the task's id, which is made up if it has none.
  [[nodiscard]] Result<std::string> create(Keys keys);
  /// An empty value takes its key out. A new id is refused.
  [[nodiscard]] Result<> update(const std::string& id, const Keys& changes);
  [[nodiscard]] Result<> remove(const std::string& id);
  void set_unless_given(const std::string& key, const std::string& json) { settings_.try_emplace(key, json); }

  /// Where its tasks get checkouts of their own: gives it the user's `--setup`, or if it has none the
  /// project's usual.
  void settle_setup(const std::string& given);

  [[nodiscard]] const std::vector<Task>& tasks() const { return tasks_; }
  [[nodiscard]] TaskGraph graph() const;
  /// Why it cannot run as it is, a line each; empty if it can.
  [[nodiscard]] std::string faults() const;
  /// As a plan, with a line for each task.
  [[nodiscard]] std::string json() const { return json_with(tasks_); }

 private:
  [[nodiscard]] std::string json_with(const std::vector<Task>& tasks) const;
  [[nodiscard]] std::string faults_of(const std::vector<Task>& tasks) const;
  [[nodiscard]] Result<> check_alone(std::optional<Task> task) const;
  [[nodiscard]] Result<std::vector<Task>::iterator> find(const std::string& id);

  LoadOptions options_;
  Keys settings_;
  std::vector<Task> tasks_;
};

/// A JSON string or number as text; empty for anything else.
[[nodiscard]] std::string scalar_text(JsonValue value);
/// The same for each item of a list, or for a single value.
[[nodiscard]] std::vector<std::string> scalar_texts(JsonValue value);

}  // namespace tgrun
