#include <fmt/format.h>
#include <unistd.h>

#include "cli/commands/commands.hpp"
#include "cli/plan_input.hpp"
#include "cli/terminal/console.hpp"
#include "runtime/assist/doctor/machine.hpp"
#include "runtime/assist/doctor/rehearsal.hpp"
#include "runtime/attempt/steps/preflight.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/process/keeper_pool.hpp"
#include "runtime/machine/store/store.hpp"

namespace tgrun::cli {
namespace {

std::string describe(const Symptom& symptom) {
  constexpr std::size_t max_lines = 8;
  constexpr std::string_view margin = "         ";
  return fmt::format("{:<8} {}: {}\n{}{}", name_of(symptom.state), symptom.subject, symptom.detail,
                     indented(last_lines(symptom.output, max_lines), fmt::format("{}| ", margin)),
                     indented(symptom.remedy, margin));
}

class DoctorCommand final : public Command {
 public:
  Arguments arguments() override {
    return Arguments{{"PLAN", &plan_.file, "Also run this plan's setup and gates"}, json_flag(json_)} +
           plan_.pick_arguments();
  }

  Result<int> run() override {
    const Plan plan = plan_.file.empty() ? Plan{.workers = TGRUN_TRY(load_config(config_file())).workers}
                                         : TGRUN_TRY(plan_.load_or_complain(std::filesystem::current_path()));
    const auto launcher = TGRUN_TRY(KeeperPool::create());
    const Path store = TGRUN_TRY(Store::of_user()).home();
    const TemporaryFile scratch(store / "doctor" / fmt::format("tgrun-doctor-{}", ::getpid()));

    for (Symptom& symptom : examine_machine(*launcher, store, scratch.path())) tell(std::move(symptom));
    for (const WorkerSpec& worker : plan.workers)
      tell(examine_worker(plan, worker, !plan_.file.empty(), *launcher, scratch.path()));
    if (!plan_.file.empty()) examine_plan(std::make_shared<Plan>(plan), *launcher, RunFolder(scratch.path()));
    if (json_) print_data(to_json());
    return std::ranges::count(symptoms_, Symptom::State::problem, &Symptom::state) == 0
               ? exit_status::ok
               : exit_status::not_done;
  }

 private:
  void examine_plan(const std::shared_ptr<const Plan>& plan, Launcher& launcher, const RunFolder& folder) {
    const auto complain = [&](const Result<>& result) {
      if (!result) tell({"plan", Symptom::State::problem, result.error().message});
    };
    complain(preflight(plan));
    complain(check_prices(*plan, plan->budget_usd.has_value()));
    complain(rehearse(plan, launcher, folder, [&](Symptom symptom) { tell(std::move(symptom)); }));
  }

  void tell(Symptom symptom) {
    if (!json_) print_result(describe(symptom));
    symptoms_.push_back(std::move(symptom));
  }

  [[nodiscard]] std::string to_json() const {
    std::string text;
    JsonWriter json(text);
    json.objects(symptoms_, [&](const Symptom& symptom) {
      json.field("subject", symptom.subject);
      json.field("state", symptom.state);
      json.field("detail", repair_utf8(symptom.detail));
      json.field("remedy", or_null(symptom.remedy));
      json.field("output", or_null(symptom.output));
    });
    return text + '\n';
  }

  PlanInput plan_;
  bool json_ = false;
  std::vector<Symptom> symptoms_;
};

}  // namespace

std::unique_ptr<Command> doctor_command() {
  return std::make_unique<DoctorCommand>();
}

}  // namespace tgrun::cli
