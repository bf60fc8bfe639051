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

class DoctorCommand final : public Command {
 public:
  Arguments arguments() override {
    return Arguments{{"PLAN", &plan_.file, "Also run this plan's setup and gates"}, json_flag()} +
           plan_.pick_arguments();
  }

  Result<int> run() override {
    std::shared_ptr<const Plan> plan;
    if (!plan_.file.empty())
      plan = std::make_shared<Plan>(TGRUN_TRY(plan_.load_or_complain(std::filesystem::current_path())));
    std::vector<Symptom> symptoms;
    const auto engine = TGRUN_TRY(open_engine(config_file()));
    engine->examine(plan, [&](Symptom symptom) {
      if (!wants_json()) print_result(describe(symptom));
      symptoms.push_back(std::move(symptom));
    });
    if (wants_json()) print_json(symptoms, write_symptom);
    const bool is_sound = std::ranges::count(symptoms, Symptom::State::problem, &Symptom::state) == 0;
    return is_sound ? exit_status::ok : exit_status::not_done;
  }

 private:
  PlanInput plan_;
};

}  // namespace

const Verb doctor_verb{"doctor", "Check this machine, and with a plan its setup and gates, spending nothing",
                       make_command<DoctorCommand>};

}  // namespace tgrun::cli
