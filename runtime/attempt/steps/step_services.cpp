#include "runtime/attempt/steps/step_services.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/plan/secrets.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/machine/process/own_programs.hpp"
#include "runtime/machine/process/service_file_list.hpp"
#include "runtime/machine/process/strict_shell.hpp"
#include "runtime/machine/reach/variables.hpp"

namespace tgrun {
namespace {

/// Those that a check would not be given either.
std::vector<std::string> keys_of_worker(const Dispatch& dispatch, const WorkerSpec& worker) {
  auto names = key_variables(*dispatch.plan);
  for (const Variable& variable : worker.env) {
    if (names_a_credential(variable.name)) names.push_back(variable.name);
  }
  for (const Variable& asked_for : dispatch.plan->env_of(dispatch.spec())) std::erase(names, asked_for.name);
  return names;
}

/// Its words that have an extension, without their folders.
std::vector<std::string> file_names_in(std::string prompt) {
  const auto ends_a_name = [](char c) {
    return static_cast<unsigned char>(c) < 0x80 && !is_alnum(c) && !std::string_view("._-").contains(c);
  };
  std::ranges::replace_if(prompt, ends_a_name, ' ');
  std::vector<std::string> names;
  for (std::string_view word : split(prompt, ' ')) {
    word = word.substr(0, word.find_last_not_of('.') + 1);
    if (word.contains('.')) names.emplace_back(word);
  }
  return names;
}

std::string behind_name(std::string_view name, std::string_view log, std::size_t max_line_bytes) {
  std::string text;
  for (const std::string_view line : split(log, '\n'))
    text += fmt::format("{} | {}\n", name, headline(line, max_line_bytes));
  return text;
}

}  // namespace

std::vector<ServiceSpec> services_for(const Dispatch& dispatch) {
  auto services = dispatch.plan->services_of(dispatch.owner_spec());
  if (!services.empty() && !dispatch.abilities().exec) services.clear();
  return services;
}

Result<CommandLine> StepServices::wrap(CommandLine command, const Dispatch& dispatch,
                                       const WorkerSpec* worker, Sandbox* sandbox) {
  TGRUN_TRY(make_private_folder(folder_.path()));
  // File by file, so that the step cannot put a link in the place of one that the engine reads.
  const auto share = [&](const Path& file, std::string_view content = {}) -> Result<std::string> {
    TGRUN_TRY(write_file(file, content));
    if (sandbox != nullptr) sandbox->allow_writing(file);
    return file.native();
  };

  orders_.failure_file = TGRUN_TRY(share(folder_.path() / "failure"));
  if (!orders_.list_file.empty()) TGRUN_TRY(share(orders_.list_file, ServiceFileList::before_command));
  orders_.shares_network = sandbox == nullptr || !sandbox->network();
  if (worker != nullptr) orders_.withheld_variables = keys_of_worker(dispatch, *worker);
  if (!orders_.tree.empty())
    orders_.names_in_prompt = file_names_in(dispatch.spec().prompt + dispatch.spec().run);
  for (const ServiceSpec& spec : services_for(dispatch)) {
    ServiceOrders::Service& service = orders_.services.emplace_back(spec.name);
    service.run = TGRUN_TRY(strict_command(spec.run)).argv;
    service.ready = TGRUN_TRY(strict_command(spec.ready)).argv;
    service.log_file = TGRUN_TRY(share(folder_.path() / (spec.name + ".log")));
    service.timeout = spec.timeout.value_or(default_service_timeout);
  }

  const Path keeper = TGRUN_TRY(keeper_program());
  const Path orders = folder_.path() / "orders";
  TGRUN_TRY(write_file(orders, orders_.text()));
  if (sandbox != nullptr) {
    sandbox->allow_reading(keeper);
    sandbox->allow_reading(orders);
  }
  command.insert(command.begin(), {keeper, "services", orders});
  return command;
}

ServiceReport StepServices::report(const std::function<std::string(std::string_view)>& redact) const {
  constexpr std::size_t max_log_bytes = 1 << 20;
  constexpr std::size_t max_quote_bytes = 300;
  constexpr std::size_t lines_to_quote = 10;
  const std::string failure = redact(read_excerpt(orders_.failure_file, max_log_bytes).value_or(""));
  std::string_view cause = failure;
  const std::string_view failed = take_until(cause, ' ');

  ServiceReport report;
  for (const ServiceOrders::Service& service : orders_.services) {
    const std::string log = redact(read_excerpt(service.log_file, max_log_bytes).value_or(""));
    report.log += behind_name(service.name, log, max_log_bytes);
    if (failed.empty() || service.name == failed)
      report.last_lines += behind_name(service.name, last_lines(log, lines_to_quote), max_quote_bytes);
    if (std::string_view end = trim(last_lines(log, 1)); report.death.empty() && consume(end, "tgrun: it "))
      report.death = fmt::format("the service {} {}", service.name, headline(end, max_quote_bytes));
    if (service.name == failed) report.failure = {service.name, describe_failed_service(service.name, cause)};
  }
  const auto files = ServiceFileList::parse(read_file(orders_.list_file, max_log_bytes).value_or("")).made;
  if (!files.empty())
    report.log += redact("tgrun: no commit takes what the services made: " + list_paths(files)) + '\n';
  return report;
}

}  // namespace tgrun
