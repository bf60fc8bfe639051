#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/terminal/console.hpp"
#include "cli/user_engine.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/duration.hpp"
#include "runtime/base/text/plural.hpp"
#include "runtime/machine/process/wall_clock.hpp"

namespace tgrun::cli {
namespace {

Result<Timestamp> cutoff_for(const std::string& age) {
  if (to_lower(age) == "all") return Timestamp::max();
  const auto duration = age.empty() ? default_retention : parse_duration(age);
  // In a plan a bare number is seconds; here `prune 30` would remove far more than was meant.
  if (!duration || parse_number<double>(age)) {
    return bad_input(
        fmt::format(R"(the age must have a unit, as in 72h or 30d, or be "all"; not "{}")", age));
  }
  return wall_clock() - *duration;
}

}  // namespace

Result<int> prune_command(Invocation& call) {
  std::string age;
  TGRUN_TRY(call.parse(
      {{"AGE", &age, "Remove runs unwritten for this long, such as 72h or 30d (the default); or all"},
       call.json_flag()}));

  const Timestamp cutoff = TGRUN_TRY(cutoff_for(age));
  const Pruned pruned = TGRUN_TRY(open_engine())->prune(cutoff);
  for (const Error& failure : pruned.failures) print_note(fmt::format("tgrun: {}\n", failure.message));
  if (call.wants_json()) {
    print_json({{"removed", pruned.removed}, {"live", pruned.live}, {"slot_pools", pruned.slot_pools}});
  } else {
    const std::string kept = pruned.live.empty() ? "" : "; kept " + counted(pruned.live.size(), "live run");
    print_result(fmt::format("Removed {} and the slots of {}{}\n", counted(pruned.removed.size(), "run"),
                             counted(pruned.slot_pools, "project"), kept));
  }
  return pruned.failures.empty() ? exit_status::ok : exit_status::cannot_go_on;
}

}  // namespace tgrun::cli
