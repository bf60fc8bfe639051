#include "runtime/core/plan/keys.hpp"

namespace tgrun::keys {
namespace {

struct Anything {
  template <class T>
  operator T() const {
    std::unreachable();
  }
};

/// An aggregate has as many members as it takes initialisers.
template <class T, class... Initialisers>
constexpr std::size_t member_count() {
  if constexpr (requires { T{Initialisers()..., Anything()}; }) {
    return member_count<T, Initialisers..., Anything>();
  } else {
    return sizeof...(Initialisers);
  }
}

template <class Cell>
constexpr bool is_same_member(Cell cell, auto other) {
  if constexpr (std::same_as<Cell, decltype(other)>) return cell == other;
  return false;
}

/// How many different members of `Owner` are among the cells.
template <class Owner>
constexpr std::size_t members_among(auto... cells) {
  const auto first_index = [&]<class Cell>(Cell cell) -> std::size_t {
    if constexpr (std::is_member_pointer_v<Cell> && std::invocable<Cell, Owner&>) {
      const std::array matches{is_same_member(cell, cells)...};
      return static_cast<std::size_t>(std::ranges::find(matches, true) - matches.begin());
    }
    return sizeof...(cells);
  };
  std::size_t index = 0;
  std::size_t count = 0;
  ((count += first_index(cells) == index++ ? 1U : 0U), ...);
  return count;
}

/// Whether the table of `T` names every member of `Owner`, but for those that are `exempt`.
template <class T, class Owner = T>
constexpr bool covers(auto... exempt) {
  const auto count = [&](const auto&... rows) {
    return members_among<Owner>(rows.stored.member..., rows.stored.inner..., rows.outline..., exempt...);
  };
  return std::apply(count, of<T>.rows) == member_count<Owner>();
}

template <class... Rows>
constexpr bool says_what_is_hashed(const Table<Rows...>& /*table*/) {
  return ((Rows::has_hash || !Rows::is_stored) && ...);
}

static_assert(covers<TaskSpec>(&TaskSpec::options) && covers<TaskSpec, TaskOptions>() &&
                  covers<TaskSpec, Staffing>(),
              "a member of a task has no row in keys.hpp");
static_assert(covers<Plan>(&Plan::secrets) && covers<Plan, TaskSettings>() && covers<Plan, Setup>(),
              "a member of Plan has no row in keys.hpp");
static_assert(covers<TaskSpec, TaskOutline>() &&
                  covers<Plan, PlanOutline>(&PlanOutline::sandbox, &PlanOutline::sandbox_readable,
                                            &PlanOutline::sandbox_allow, &PlanOutline::sandbox_variables,
                                            &PlanOutline::setup, &PlanOutline::setup_env,
                                            &PlanOutline::inputs),
              "a member of an outline is in no row of keys.hpp");
static_assert(covers<Check>() && covers<Resources>() && covers<SandboxSpec>() && covers<Setup>() &&
                  covers<Phase>() && covers<ServiceSpec>() && covers<Variable>() && covers<ForEach>() &&
                  covers<Item>() && covers<Input>(),
              "a member of a part of a plan has no row in keys.hpp");
static_assert(covers<WorkerSpec>() && covers<Price>() && covers<ModelPrice>() && covers<McpServer>() &&
                  covers<AgentRole>() && covers<AgentRole, Abilities>(),
              "a member of a worker, price, server or role has no row in keys.hpp");
static_assert(says_what_is_hashed(of<TaskSpec>) && says_what_is_hashed(of<Check>),
              "a row of a task or a check in keys.hpp must end with work(...), checks(...) or unhashed");

}  // namespace
}  // namespace tgrun::keys
