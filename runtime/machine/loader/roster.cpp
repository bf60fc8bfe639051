#include "runtime/machine/loader/roster.hpp"

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/suggestion.hpp"
#include "runtime/core/plan/grants.hpp"
#include "runtime/core/plan/keys.hpp"
#include "runtime/core/plan/roles.hpp"
#include "runtime/core/plan/source_parser.hpp"
#include "runtime/core/plan/worker_reader.hpp"
#include "runtime/machine/loader/guard_reader.hpp"
#include "runtime/machine/loader/source.hpp"
#include "runtime/machine/process/environment.hpp"

namespace tgrun {
namespace {

/// A worker's own name is taken as it is spelled; a built-in one in any letter case.
const WorkerSpec* find(const Roster& roster, std::string_view name) {
  auto found = std::ranges::find(roster.workers, name, &WorkerSpec::name);
  if (found == roster.workers.end() && from_name<WorkerKind>(to_lower(name))) {
    found = std::ranges::find(roster.workers, to_lower(name), &WorkerSpec::name);
  }
  return found == roster.workers.end() ? nullptr : &*found;
}

/// Each entry of the map replaces any item of its name.
template <class T>
void read_definitions(std::vector<T>& items, const Field& map, const auto& read) {
  constexpr std::size_t max_entries = 1000;
  auto entries = map.entries();
  if (entries.size() > max_entries) {
    map.reject("is over the limit of 1,000 entries");
    entries.resize(max_entries);
  }
  for (const Field& entry : entries) replace_named(items, read(entry));
}

std::string read_name(const Field& field, const Roster& roster) {
  std::string name = field.filled_text();
  if (const WorkerSpec* worker = find(roster, name)) return worker->name;
  if (!name.empty()) field.diagnostics().error(field.location(), roster.objection_to(name));
  return name;
}

void read_fallback(const Field& field, WorkerSpec& worker, const Roster& roster) {
  worker.fallback = read_name(field, roster);
  if (worker.fallback == worker.name) field.reject("must name another worker");
  const WorkerSpec* other = find(roster, worker.fallback);
  if (worker.kind == WorkerKind::callback || (other != nullptr && other->kind == WorkerKind::callback))
    field.reject("can neither be given to a callback nor name one");
}

/// Once all the workers are read, since one may name another that follows it.
void read_fallbacks(const Field& workers, Roster& roster) {
  for (const Field& entry : workers.entries()) {
    const auto worker = std::ranges::find(roster.workers, entry.key().text(), &WorkerSpec::name);
    const Field fallback = member(entry.node(), "fallback", entry.diagnostics());
    if (worker != roster.workers.end() && fallback) read_fallback(fallback, *worker, roster);
  }
}

}  // namespace

Roster Roster::built_in() {
  using enum WorkerKind;
  Roster roster{.roles = built_in_roles(), .servers = built_in_servers()};
  for (const WorkerKind kind : {claude, codex, gemini, opencode})
    roster.workers.push_back({.name = std::string(name_of(kind)), .kind = kind});
  return roster;
}

std::string Roster::objection_to(std::string_view name) const {
  if (std::ranges::find(workers, name, &WorkerSpec::name) != workers.end()) return {};
  const std::string hint = did_you_mean(name, workers | std::views::transform(&WorkerSpec::name));
  return fmt::format(
      "there is no worker {}.{}", in_quotes(name),
      hint.empty() ? " Define it under \"workers\", or use claude, codex, gemini or opencode." : hint);
}

Roster read_roster(const Fields& fields, Roster wider) {
  Roster roster = std::move(wider);
  read_definitions(roster.workers, fields["workers"], read_worker);
  read_fallbacks(fields["workers"], roster);
  read_definitions(roster.servers, fields["mcp_servers"], read_server);
  read_definitions(roster.roles, fields["roles"], [&](const Field& entry) {
    return read_role(entry, find_named(roster.roles, normalized(entry.key().text())));
  });
  std::vector<ModelPrice> prices;
  for (const Field& entry : fields["prices"].entries())
    prices.push_back({std::string(entry.key().text()), read_price(entry)});
  roster.prices.insert(roster.prices.begin(), prices.begin(), prices.end());
  roster.is_memory_off |= fields["memory"].flag() == false;
  Staffing own = read_staffing(fields, roster);
  if (!own.workers.empty()) roster.staffing.workers = std::move(own.workers);
  if (!own.all_reviewers().empty()) {
    roster.staffing.reviewer = std::move(own.reviewer);
    roster.staffing.reviewers = std::move(own.reviewers);
  }
  return roster;
}

Staffing read_staffing(const Fields& fields, const Roster& roster) {
  Staffing staffing;
  for (const Field& item : fields["worker"].items()) staffing.workers.push_back(read_name(item, roster));
  if (fields["reviewer"] && fields["reviewer"].node().is(Node::Kind::list)) {
    fields["reviewer"].reject(R"(takes one name. For several, write "reviewers".)");
    return staffing;
  }
  if (fields["reviewer"]) staffing.reviewer = read_name(fields["reviewer"], roster);
  for (const Field& item : fields["reviewers"].items()) {
    std::string name = read_name(item, roster);
    if (std::ranges::count(staffing.reviewers, name) > 0) item.reject("names " + in_quotes(name) + " twice");
    staffing.reviewers.push_back(std::move(name));
  }
  if (fields["reviewer"] && !staffing.reviewers.empty())
    fields["reviewers"].reject(R"(stands beside "reviewer"; keep one)");
  return staffing;
}

Path config_file() {
  if (const auto config = own_variable("XDG_CONFIG_HOME")) return Path(*config) / "tgrun/config.yaml";
  const auto home = own_variable("HOME");
  return home ? Path(*home) / ".config/tgrun/config.yaml" : Path();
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
    roster.ask = read_ask(fields["ask"]);
    roster.budget_usd = fields["budget_usd"].budget();
    roster.sandbox = read_sandbox(fields["sandbox"], {}, file.parent_path());
    if (fields["policy"]) {
      const Fields policy(fields["policy"].node(), keys::policy, "the policy", diagnostics);
      roster.policy = {.deny = policy["deny"].names(), .allow = policy["allow"].names()};
    }
  }
  if (diagnostics.has_errors()) return bad_input(std::string(trim(diagnostics.text())));
  return roster;
}

}  // namespace tgrun
