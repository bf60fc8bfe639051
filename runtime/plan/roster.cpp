#include "runtime/plan/roster.hpp"

#include <fmt/core.h>

#include "runtime/plan/keys.hpp"
#include "runtime/plan/source.hpp"
#include "runtime/text/ascii.hpp"
#include "runtime/text/suggestion.hpp"

namespace tgrun {
namespace {

bool is_reserved_kind(std::string_view word) {
  return word == "gemini" || word == "opencode" || word == "openai" || word == "anthropic";
}

/// A worker's own name is taken as it is spelled; a built-in one in any letter case.
const WorkerSpec* find(const Roster& roster, std::string_view name) {
  auto found = std::ranges::find(roster.workers, name, &WorkerSpec::name);
  if (found == roster.workers.end() && from_name<WorkerKind>(to_lower(name))) {
    found = std::ranges::find(roster.workers, to_lower(name), &WorkerSpec::name);
  }
  return found == roster.workers.end() ? nullptr : &*found;
}

WorkerKind read_kind(const Field& entry, const Fields& fields) {
  const Field kind = fields["kind"];
  if (!kind && fields["run"].mentioned()) return WorkerKind::command;
  const std::string word = normalized(kind ? kind.text() : entry.key().text());
  if (const auto known = from_name<WorkerKind>(word)) return *known;
  if (is_reserved_kind(word)) {
    entry.diagnostics().error((kind ? kind : entry).place(),
                              fmt::format("the worker kind {} {}", in_quotes(word), not_built_yet));
  } else if (kind) {
    kind.reject("must be command, claude or codex." + did_you_mean(word, names_of(WorkerKind{})));
  } else if (entry.node().is(Node::Kind::map)) {
    entry.reject("needs a \"kind\": command, claude or codex");
  }
  return WorkerKind::claude;
}

WorkerSpec read_worker(const Field& entry) {
  const Fields fields(entry.node(), keys::worker, "a worker", entry.diagnostics());
  WorkerSpec worker{.name = std::string(entry.key().text()),
                    .kind = read_kind(entry, fields),
                    .run = fields["run"].command(),
                    .model = fields["model"].command(),
                    .env = fields["env"].variables()};
  for (const Field& arg : fields["args"].items()) worker.args.push_back(arg.argument());
  if (worker.kind == WorkerKind::command) {
    if (!fields["run"].mentioned()) entry.reject("is a command worker, so it needs \"run\"");
    for (const Field& field : {fields["model"], fields["args"]}) {
      if (field) field.reject("means nothing to a command worker; put it in \"run\"");
    }
  } else if (fields["run"] && from_name<WorkerKind>(normalized(fields["kind"].text()))) {
    fields["run"].reject("is only for a worker of kind command");
  }
  return worker;
}

std::string read_name(const Field& field, const Roster& roster) {
  std::string name = field.filled_text();
  if (const WorkerSpec* worker = find(roster, name)) return worker->name;
  if (!name.empty()) field.diagnostics().error(field.place(), roster.objection_to(name));
  return name;
}

}  // namespace

Roster Roster::built_in() {
  return {.workers = {{.name = "claude", .kind = WorkerKind::claude},
                      {.name = "codex", .kind = WorkerKind::codex}}};
}

std::string Roster::objection_to(std::string_view name) const {
  if (std::ranges::find(workers, name, &WorkerSpec::name) != workers.end()) return {};
  if (is_reserved_kind(to_lower(name)))
    return fmt::format("the worker {} {}", in_quotes(name), not_built_yet);
  const std::string hint = did_you_mean(name, workers | std::views::transform(&WorkerSpec::name));
  return fmt::format("there is no worker {}.{}", in_quotes(name),
                     hint.empty() ? " Define it under \"workers\", or use claude or codex." : hint);
}

Roster read_roster(const Fields& fields, Roster wider) {
  constexpr std::size_t max_workers = 1000;
  Roster roster = std::move(wider);
  auto entries = fields["workers"].entries();
  if (entries.size() > max_workers) {
    fields["workers"].reject("is over the limit of 1,000 workers");
    entries.resize(max_workers);
  }
  for (const Field& entry : entries) {
    std::erase_if(roster.workers, [&](const WorkerSpec& old) { return old.name == entry.key().text(); });
    roster.workers.push_back(read_worker(entry));
  }
  Staffing own = read_staffing(fields, roster);
  if (!own.workers.empty()) roster.staffing.workers = std::move(own.workers);
  if (!own.reviewer.empty()) roster.staffing.reviewer = std::move(own.reviewer);
  return roster;
}

Staffing read_staffing(const Fields& fields, const Roster& roster) {
  Staffing staffing;
  for (const Field& item : fields["worker"].items()) staffing.workers.push_back(read_name(item, roster));
  if (fields["reviewer"]) staffing.reviewer = read_name(fields["reviewer"], roster);
  return staffing;
}

Result<Roster> load_config(const Path& file) {
  Roster roster = Roster::built_in();
  if (!path_exists(file)) return roster;
  const std::string text = TGRUN_TRY(read_source(file));
  Diagnostics diagnostics(file);
  Document document(diagnostics);
  if (parse_source(text, document, diagnostics) && !document.last().is(Node::Kind::null)) {
    const Node root = document.last();
    const Fields fields(root, keys::config, "the config", diagnostics);
    roster = read_roster(fields, std::move(roster));
    if (fields["policy"]) {
      const Fields policy(fields["policy"].node(), keys::policy, "the policy", diagnostics);
      roster.policy = {.deny = policy["deny"].names(), .allow = policy["allow"].names()};
    }
  }
  if (diagnostics.has_errors()) return bad_input(std::string(trim(diagnostics.text())));
  return roster;
}

}  // namespace tgrun
