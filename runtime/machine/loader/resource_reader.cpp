#include "runtime/machine/loader/resource_reader.hpp"

#include <cmath>

#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/loader/keys.hpp"

namespace tgrun {
namespace {

/// As for Slurm, a bare number is MiB, and each unit is 1,024 of the one before.
std::optional<std::uint32_t> read_mebibytes(const Field& field) {
  constexpr double most = 1 << 30;
  if (!field) return std::nullopt;
  const std::string text = to_lower(trim(field.text()));
  const std::string_view digits = std::string_view(text).substr(0, text.find_first_not_of("0123456789."));
  const std::string_view unit = trim(std::string_view(text).substr(digits.size()));
  const auto power = unit.empty() ? 0 : std::string_view("mgt").find(unit.front());
  const bool is_unit = power != std::string_view::npos &&
                       (unit.size() <= 1 || unit.substr(1) == "b" || unit.substr(1) == "ib");
  const double amount =
      is_unit ? std::ceil(parse_number<double>(digits).value_or(0) * std::pow(1024, power)) : 0;
  if (amount >= 1 && amount <= most) return static_cast<std::uint32_t>(amount);
  field.reject("must be an amount such as 512M or 4G");
  return std::nullopt;
}

}  // namespace

std::optional<Resources> read_resources(const Field& field) {
  if (!field) return std::nullopt;
  const Fields fields(field.node(), keys::resources, "the resources", field.diagnostics());
  return Resources{fields["cpus"].number(1, 1'000'000), read_mebibytes(fields["memory"]),
                   fields["gpus"].number(0, 1000), fields["partition"].command()};
}

}  // namespace tgrun
