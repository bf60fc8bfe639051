#include "runtime/core/plan/outline.hpp"

#include <fmt/format.h>

#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/plan/keys.hpp"
#include "runtime/core/plan/plan_check.hpp"

namespace tgrun {
namespace {

class OutlineWriter {
 public:
  explicit OutlineWriter(Document& document) : document_(&document) {}

  Result<> write(const PlanOutline& plan) {
    map([&] {
      nested_entries(plan);
      outline_entries<Plan>(plan);
    });
    if (not_utf8_.empty()) return {};
    return bad_input(not_utf8_ + " holds text that is not UTF-8");
  }

 private:
  template <class T>
  void outline_entries(const auto& outline) {
    keys::of<T>.for_each_row([&]<class Row>(const Row& row) {
      if constexpr (Row::has_outline) this->entry(row.name, outline.*row.outline);
    });
  }

  /// The keys that are maps in a plan, and flat in an outline.
  void nested_entries(const PlanOutline& plan) {
    text("sandbox");
    map([&] {
      entry("mode", plan.sandbox);
      entry("readable", plan.sandbox_readable);
      entry("allow", plan.sandbox_allow);
      entry("variables", plan.sandbox_variables);
    });
    if (!plan.inputs.empty()) {
      text("inputs");
      map([&] {
        for (const Variable& input : plan.inputs) {
          text(input.name);
          value(std::vector<Variable>{{"default", input.value}});
        }
      });
    }
    if (plan.setup.empty() && plan.setup_env.empty()) return;
    text("setup");
    map([&] {
      entry("run", plan.setup);
      entry("env", plan.setup_env);
    });
  }

  void member_entries(const auto& part) {
    keys::for_each_member(part, [&](const auto& row, const auto& member) { this->entry(row.name, member); });
  }

  template <class T>
  void entry(std::string_view key, const T& given) {
    if constexpr (std::ranges::range<T>) {
      if (given.empty() && key != "tasks") return;
    } else if (!given) {
      return;
    }
    text(key);
    value(given);
  }

  template <class T>
  void value(const T& given) {
    if constexpr (std::same_as<T, std::string>) {
      text(given);
    } else if constexpr (NamedEnum<T>) {
      text(name_of(given));
    } else if constexpr (std::same_as<T, Duration>) {
      text(fmt::format("{}ms", given.count()));
    } else if constexpr (std::same_as<T, double>) {
      text(given == no_budget ? "none" : fmt::to_string(given));
    } else if constexpr (keys::HasTable<T>) {
      map([&] { member_entries(given); });
    } else if constexpr (std::ranges::range<T>) {
      collection(Node::Kind::list, [&] {
        for (const auto& item : given) value(item);
      });
    } else if constexpr (requires { *given; }) {
      value(*given);
    } else {
      text(fmt::to_string(given));
    }
  }

  void value(const TaskOutline& task) {
    task_ = &task;
    location_.line = ++last_line_;
    map([&] { outline_entries<TaskSpec>(task); });
    task_ = nullptr;
    location_.line = 1;
  }

  void value(const ForEach& for_each) {
    for_each.source.empty() ? value(for_each.items) : text(for_each.source);
  }

  void value(Check check) {
    map([&] {
      if (std::exchange(check.is_callback, false)) entry("call", std::exchange(check.run, {}));
      member_entries(check);
    });
  }

  void value(std::vector<ServiceSpec> services) {
    map([&] {
      for (ServiceSpec& service : services) {
        text(std::exchange(service.name, {}));
        value(service);
      }
    });
  }

  void value(const std::vector<Variable>& variables) {
    map([&] {
      for (const auto& [name, content] : variables) {
        text(name);
        text(content);
      }
    });
  }

  void text(std::string_view text) {
    if (not_utf8_.empty() && !is_utf8(text))
      not_utf8_ = task_ == nullptr ? "the plan" : "the task " + in_quotes(task_->id);
    is_within_limits_ = is_within_limits_ && document_->add_text(text, location_, false);
  }

  void map(const auto& write_entries) { collection(Node::Kind::map, write_entries); }

  void collection(Node::Kind kind, const auto& write_children) {
    is_within_limits_ = is_within_limits_ && document_->open(kind, location_);
    write_children();
    is_within_limits_ = is_within_limits_ && document_->close();
  }

  Document* document_;
  SourceLocation location_{1, 1};
  std::uint32_t last_line_ = 1;
  const TaskOutline* task_ = nullptr;
  std::string not_utf8_;
  bool is_within_limits_ = true;
};

}  // namespace

Result<> build_document(const PlanOutline& outline, Document& document) {
  TGRUN_TRY(check_budget(outline.budget_usd));
  for (const TaskOutline& task : outline.tasks) TGRUN_TRY(check_budget(task.budget_usd));
  return OutlineWriter(document).write(outline);
}

}  // namespace tgrun
