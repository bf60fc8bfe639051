#include "runtime/attempt/workers/acp.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/attempt/workers/acp_command.hpp"
#include "runtime/attempt/workers/adapters.hpp"
#include "runtime/attempt/workers/built_in.hpp"
#include "runtime/attempt/workers/provider_access.hpp"
#include "runtime/attempt/workers/provider_fault.hpp"
#include "runtime/base/io/file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/words.hpp"
#include "runtime/machine/process/own_programs.hpp"
#include "runtime/machine/process/shell_words.hpp"

namespace tgrun {
namespace {

/// An agent takes instructions and settings from the folder that it starts in, where the executor could have
/// written them.
Result<> keep_out_of_tree(const Assignment& assignment, AcpJob& job) {
  const Path note = TGRUN_TRY(make_start_folder(assignment));
  job.folder = note.parent_path();
  job.preamble = TGRUN_TRY(read_file(note)) + '\n';
  // A script that is named from the tree has to be found from here too.
  for (const Path script : files_run_by(job.command)) {
    if (script.empty() || script.is_absolute()) continue;
    const Path first = *script.lexically_normal().begin();
    if (std::error_code error; path_exists(assignment.directory / first))
      create_symlink(assignment.directory / first, job.folder / first, error);
  }
  job.command.insert(0, fmt::format("cd {} || exit\n", shell_word(job.folder)));
  return {};
}

/// A crash ends with a trace of the stack, so the line that says why comes before the last.
std::string_view telling_line(std::string_view errors) {
  constexpr std::size_t lines_to_search = 40;
  std::string_view found = last_lines(errors, 1);
  for (const std::string_view line : split(last_lines(errors, lines_to_search), '\n')) {
    if (to_lower(line).contains("error") && !line.starts_with(' ')) found = line;
  }
  return trim(found);
}

}  // namespace

void add_arguments(AcpJob& job, const std::vector<std::string>& words) {
  for (const std::string& word : words) job.command += ' ' + shell_word(word);
}

Result<CommandLine> AcpWorker::start(const Assignment& assignment, Environment& environment) {
  const Path program = TGRUN_TRY(tgrun_program());
  state_ = assignment.state;
  is_sandboxed_ = assignment.sandbox != nullptr;
  if (is_sandboxed_) assignment.sandbox->allow_reading(program);
  has_no_host_ =
      is_sandboxed_ && plan().sandbox.allow.empty() && provider_access(spec(), environment).hosts.empty();

  // The modes are those in which agents ask before they act. To some, "ask" means that they only answer.
  AcpJob job{.command = std::string(trim(spec().run, " \t\r\n;")),
             .folder = assignment.directory,
             .can = assignment.can,
             .searches_web = assignment.searches_web,
             .policy = {plan().denied_commands, plan().allowed_commands},
             .servers = assignment.servers,
             .modes = assignment.can.read_only() ? "read-only ask default approve" : "default approve",
             .model = spec().model,
             .effort = spec().effort,
             .has_key = !spec().api_key_env.empty() && kind_behind(spec()) == WorkerKind::acp};
  add_arguments(job, spec().args);
  // gemini can be told to ignore the tree, and reads nothing outside its folder.
  if (assignment.is_review && kind_behind(spec()) != WorkerKind::gemini)
    TGRUN_TRY(keep_out_of_tree(assignment, job));
  TGRUN_TRY(fit(assignment, environment, job));

  const Path file = assignment.folder / "acp.json";
  TGRUN_TRY(write_file(file, job.json()));
  return CommandLine{program, "tools", "acp", "--job=" + file.native()};
}

void AcpWorker::pass_provider(Environment& environment, const char* url_variable,
                              const char* key_variable) const {
  if (url_variable != nullptr && !spec().base_url.empty()) environment.set(url_variable, spec().base_url);
  if (const auto key = environment.find(spec().api_key_env)) environment.set(key_variable, *key);
}

void AcpWorker::on_output(JsonValue line) {
  const std::string_view type = json_text(line["type"]);
  Transcript& said = transcript();
  has_used_tools_ |= type == "tool";
  if (type == "message" || type == "report") said.drop_report();
  if (type == "session") {
    session_ = json_text(line["id"]);
    if (said.model.empty()) said.model = json_text(line["model"]);
  } else if (type == "usage") {
    on_usage_line(line);
  } else if (type == "message") {
    said.report = json_text(line["text"]);
  } else {
    hear_own_line(line, said, calls_);
  }
}

void AcpWorker::on_usage_line(JsonValue line) {
  ModelCall sum{"",
                json_count(line["input_tokens"]),
                json_count(line["cached_tokens"]),
                json_count(line["cache_write_tokens"]),
                json_count(line["output_tokens"]),
                json_dollars(line["cost_usd"]),
                is_there(line["input_tokens"])};
  // An agent gives 0, or a guess, for a model that it has no price for.
  if (!spec().reports_cost && (sum.cost_usd == 0.0 || (spec().price && sum.is_counted))) sum.cost_usd.reset();
  if (!sum.is_counted && !sum.cost_usd) return;
  has_usage_ = true;
  on_usage(std::move(sum));
}

void AcpWorker::on_usage(ModelCall sum) {
  transcript().update_call("session", std::move(sum));
}

void AcpWorker::on_exit(const Ending& ending) {
  Transcript& said = transcript();
  if (!said.fault) return;
  // Being turned away in the end does not make the calls before that free.
  if (has_used_tools_ && !has_usage_) on_usage({.is_counted = false});
  const std::string words = headline(telling_line(ending.errors), 300);
  if (!said.fault->cause.starts_with("ended ") || words.empty()) return;
  const Fault named = classify_error(0, words);
  if (session_.empty() && named.kind == Fault::Kind::access) {
    said.fault = named;
  } else {
    said.fault->cause += "; " + words;
  }
}

void AcpWorker::explain(Fault& fault, const std::vector<std::string>& refused_hosts) const {
  if (!is_sandboxed_ || kind_behind(spec()) != WorkerKind::acp) return;
  if (!refused_hosts.empty() && spec().base_url.empty() && !has_used_tools_) {
    if (has_no_host_) fault.kind = Fault::Kind::access;  // No wait would help.
    fault.cause +=
        fmt::format(". It could not reach {}. Give the worker its provider's address as `base_url`.",
                    fmt::join(refused_hosts, ", "));
  }
  if (fault.cause.starts_with("has no valid key") && spec().api_key_env.empty()) {
    fault.cause +=
        ". The sandbox hides your keys and your home folder from it. Give the worker the name of its key's "
        "variable as `api_key_env`, or the path of its settings in `env` or `args`.";
  }
}

std::unique_ptr<Worker> acp_worker(const Plan& plan, const WorkerSpec& spec) {
  switch (kind_behind(spec)) {
    case WorkerKind::claude: return claude_over_acp(plan, spec);
    case WorkerKind::codex: return codex_over_acp(plan, spec);
    case WorkerKind::gemini: return gemini_over_acp(plan, spec);
    case WorkerKind::opencode: return opencode_over_acp(plan, spec);
    default: return std::make_unique<AcpWorker>(plan, spec);
  }
}

}  // namespace tgrun
