#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/plan_input.hpp"
#include "cli/terminal/console.hpp"
#include "cli/user_engine.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun::cli {
namespace {

std::string describe(const Symptom& symptom) {
  constexpr std::size_t max_lines = 8;
  constexpr std::string_view margin = "         ";
  return fmt::format("{:<8} {}: {}\n{}{}", name_of(symptom.state), symptom.subject, symptom.detail,
                     indented(last_lines(symptom.output, max_lines), fmt::format("{}| ", margin)),
                     indented(symptom.remedy, margin));
}

void write_symptom(JsonWriter& json, const Symptom& symptom) {
  json.field("subject", symptom.subject);
  json.field("state", symptom.state);
  json.field("detail", repair_utf8(symptom.detail));
  json.field("remedy", or_null(symptom.remedy));
  json.field("output", or_null(symptom.output));
}

}  // namespace

Result<int> doctor_command(Invocation& call) {
  PlanInput input;
  TGRUN_TRY(call.parse(Arguments{{"PLAN", &input.file, "Also run this plan's setup and gates"},
                                 input.set_argument(),
                                 call.json_flag()} +
                       input.pick_arguments()));

  std::shared_ptr<const Plan> plan;
  if (!input.file.empty())
    plan = std::make_shared<Plan>(TGRUN_TRY(input.load_or_complain(std::filesystem::current_path())));
  std::vector<Symptom> symptoms;
  const auto engine = TGRUN_TRY(open_engine(config_file()));
  engine->examine(plan, [&](Symptom symptom) {
    if (!call.wants_json()) print_result(describe(symptom));
    symptoms.push_back(std::move(symptom));
  });
  if (call.wants_json()) print_json(symptoms, write_symptom);
  const bool is_sound = std::ranges::count(symptoms, Symptom::State::problem, &Symptom::state) == 0;
  return is_sound ? exit_status::ok : exit_status::not_done;
}

}  // namespace tgrun::cli
