#include "cli/dashboard/tokens.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include "runtime/base/io/file.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun::cli {

namespace {

std::string digest_of(std::string_view token) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace

std::string random_token() {
  std::random_device random("/dev/urandom");
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

Tokens::Tokens(const Store& store, Access access)
    : folder_(store.home() / "dashboard" / (access == Access::act ? "act" : "read")) {}

std::vector<int> Tokens::earlier_ports() const {
  std::multimap<std::filesystem::file_time_type, int, std::greater<>> by_age;
  for (const Path& file : list_folder(folder_)) {
    std::error_code error;
    if (const auto port = parse_number<std::uint16_t>(file.filename().native()); port > 0)
      by_age.emplace(last_write_time(file, error), *port);
  }
  const auto ports = by_age | std::views::values;
  return {ports.begin(), ports.end()};
}

void Tokens::take_over(int port) {
  constexpr std::size_t max_tokens = 8;
  const Path file = folder_ / std::to_string(port);
  const std::string earlier = read_file(file).value_or("");
  digests_ = {digest_of(newest_)};
  for (const std::string_view digest : split(earlier, '\n')) {
    if (digests_.size() < max_tokens) digests_.emplace_back(digest);
  }
  // A store that cannot be written can still be watched.
  if (make_private_folder(folder_))
    std::ignore = replace_file(file, fmt::format("{}\n", fmt::join(digests_, "\n")));
}

bool Tokens::admit(std::string_view token) const {
  return std::ranges::count(digests_, digest_of(token)) > 0;
}

}  // namespace tgrun::cli
