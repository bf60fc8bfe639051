#include "runtime/core/plan/fields.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "messages/plan.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/dollars.hpp"
#include "runtime/base/text/duration.hpp"
#include "runtime/base/text/suggestion.hpp"
#include "runtime/base/text/words.hpp"
#include "runtime/core/plan/limits.hpp"

namespace tgrun {

std::string normalized(std::string_view word) {
  std::string form = to_lower(word);
  std::ranges::replace(form, '-', '_');
  return form;
}

void Field::reject(std::string_view complaint) const {
  diagnostics_->error(location(), fmt::format("{} {}", in_quotes(key_->text()), complaint));
}

std::vector<Field> Field::items() const {
  if (!*this) return {};
  if (!value_->is(Node::Kind::list)) return {*this};
  std::vector<Field> all;
  for (const Node& item : value_->children()) all.emplace_back(*key_, item, *diagnostics_);
  return all;
}

std::vector<Field> Field::entries() const {
  std::vector<Field> all;
  if (!*this) return all;
  if (!value_->is(Node::Kind::map)) {
    reject("must be a map");
    return all;
  }
  value_->for_each_entry(
      [&](const Node& key, const Node& value) { all.emplace_back(key, value, *diagnostics_); });
  return all;
}

std::string Field::text() const {
  if (!*this) return {};
  if (!value_->is(Node::Kind::text)) {
    reject("must be text. Text that starts with [ or {, or holds \": \", needs quotes.");
  }
  return std::string(value_->text());
}

std::string Field::filled_text() const {
  const bool is_scalar = mentioned() && (value_->is(Node::Kind::text) || value_->is(Node::Kind::null));
  if (is_scalar && trim(value_->text()).empty()) reject("is empty");
  return text();
}

std::string Field::argument() const {
  std::string content = text();
  if (content.contains('\0')) reject("holds a NUL character, which no process can be given");
  if (content.size() > limits::argument_bytes) {
    reject("is over the limit of 130,000 bytes for one argument. Put it in a file.");
  }
  return content;
}

std::string Field::command() const {
  return filled_text().empty() ? std::string() : argument();
}

std::vector<std::string> Field::names() const {
  std::vector<std::string> all;
  for (const Field& item : items()) {
    if (std::string name = item.command(); !name.empty()) all.push_back(std::move(name));
  }
  return all;
}

std::vector<std::string> Field::arguments() const {
  std::vector<std::string> all;
  for (const Field& item : items()) all.push_back(item.argument());
  return all;
}

std::optional<bool> Field::flag() const {
  if (!*this) return std::nullopt;
  const std::string word = to_lower(value_->text());
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  reject("must be true or false");
  return std::nullopt;
}

std::optional<std::uint32_t> Field::number(std::uint32_t least, std::uint32_t most) const {
  if (!*this) return std::nullopt;
  const auto parsed = parse_number<std::uint32_t>(trim(value_->text()));
  if (parsed && *parsed >= least && *parsed <= most) return parsed;
  reject(fmt::format("must be a whole number from {} to {}", least, most));
  return std::nullopt;
}

/// As for Slurm, a bare number is MiB, and each unit is 1,024 of the one before.
std::optional<std::uint32_t> Field::mebibytes() const {
  if (!*this) return std::nullopt;
  const std::string typed = to_lower(trim(text()));
  const std::string_view digits = std::string_view(typed).substr(0, typed.find_first_not_of("0123456789."));
  const std::string_view unit = trim(std::string_view(typed).substr(digits.size()));
  const auto power = unit.empty() ? 0 : std::string_view("mgt").find(unit.front());
  const bool is_unit = power != std::string_view::npos &&
                       (unit.size() <= 1 || unit.substr(1) == "b" || unit.substr(1) == "ib");
  const double amount =
      is_unit ? std::ceil(parse_number<double>(digits).value_or(0) * std::pow(1024, power)) : 0;
  if (amount >= 1 && amount <= limits::memory_mib) return static_cast<std::uint32_t>(amount);
  reject("must be an amount such as 512M or 4G");
  return std::nullopt;
}

std::optional<Duration> Field::duration() const {
  if (!*this) return std::nullopt;
  const auto parsed = parse_duration(value_->text());
  if (parsed > Duration::zero()) return parsed;
  reject("must be a length of time above zero, such as 90s, 1h30m or 2d");
  return std::nullopt;
}

std::optional<double> Field::dollars() const {
  if (!mentioned()) return std::nullopt;
  const auto amount = parse_dollars(value_->text());
  if (!amount) reject("must be an amount in dollars, such as 20 or 0.5");
  return amount;
}

std::optional<double> Field::budget() const {
  // An empty limit is more likely a slip than a wish for none.
  if (!mentioned()) return std::nullopt;
  if (normalized(value_->text()) == "none") return no_budget;
  const auto amount = parse_dollars(value_->text());
  if (!amount) reject("must be an amount in dollars, such as 20 or 0.5, or none");
  return amount;
}

std::vector<Variable> Field::variables() const {
  std::vector<Variable> all;
  for (const Field& entry : entries()) {
    const std::string_view name = entry.key().text();
    if (!is_variable_name(name)) {
      diagnostics_->error(entry.key().location(), in_quotes(name) + " cannot be the name of a variable");
    }
    all.push_back({std::string(name), entry.argument()});
  }
  return all;
}

Field member(const Node& map, std::string_view key, Diagnostics& diagnostics) {
  Field found;
  if (!map.is(Node::Kind::map)) return found;
  map.for_each_entry([&](const Node& name, const Node& value) {
    if (normalized(name.text()) == normalized(key)) found = Field(name, value, diagnostics);
  });
  return found;
}

Fields::Fields(const Node& map, std::span<const Key> keys, std::string_view what, Diagnostics& diagnostics) {
  if (!map.is(Node::Kind::map)) {
    diagnostics.error(map.location(), fmt::format("{} must be a map of keys and values", what));
    return;
  }
  map.for_each_entry([&](const Node& key, const Node& value) {
    const std::string spelling = normalized(key.text());
    if (const auto known = std::ranges::find(keys, spelling, &Key::spelling); known != keys.end()) {
      take(Field(key, value, diagnostics), *known);
    } else if (!spelling.starts_with("x_")) {
      const auto candidates = keys | std::views::transform(&Key::spelling);
      diagnostics.error(key.location(), fmt::format("unknown key {} in {}.{}", in_quotes(key.text()), what,
                                                    did_you_mean(spelling, candidates)));
    }
  });
}

void Fields::take(const Field& field, const Key& key) {
  const std::string_view name = key.name();
  const SourceLocation location = field.key().location();
  const auto typed = [&] { return in_quotes(field.key().text()); };
  if (key.is_ignored) {
    field.diagnostics().warn(location, typed() + " is ignored: a plan says what to do, not what was done");
  } else if (const Field earlier = (*this)[name]; !earlier.mentioned()) {
    found_.emplace_back(name, field);
  } else if (!field.key().inherited()) {
    field.diagnostics().error(location,
                              fmt::format("duplicate key: {} means the same as {} on line {}", typed(),
                                          in_quotes(earlier.key().text()), earlier.key().location().line));
  }
}

const Field& Fields::operator[](std::string_view name) const {
  static const Field absent;
  const auto found = std::ranges::find(found_, name, [](const auto& entry) { return entry.first; });
  return found == found_.end() ? absent : found->second;
}

}  // namespace tgrun
