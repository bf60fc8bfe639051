#include "runtime/machine/workspace/leaks.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>
#include <unistd.h>

#include "runtime/base/io/copy_tree.hpp"
#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/text/redactor.hpp"
#include "runtime/machine/workspace/credentials.hpp"

namespace tgrun {
namespace {

class LeakFinder {
 public:
  LeakFinder(const Git& git, const std::string& start, std::vector<std::string> secrets)
      : git_(git), start_(start), secrets_(std::move(secrets)) {
    std::erase_if(secrets_, is_guessable);
  }

  /// Piece by piece, since a file may be larger than memory.
  Result<std::vector<std::string>> leaks_in_file(const Path& file) {
    constexpr std::size_t piece_bytes = 4 << 20;
    constexpr std::size_t overlap_bytes = 64'000;  // More than any key.
    std::set<std::string> leaks;
    Result<> outcome;
    std::string piece;
    const auto look = [&]() -> Result<> {
      for (std::string& leak : TGRUN_TRY(leaks_in(piece))) leaks.insert(std::move(leak));
      piece.erase(0, piece.size() - std::min(piece.size(), overlap_bytes));
      return {};
    };
    // git cannot add one that is unreadable either.
    std::ignore = read_chunks(file, [&](std::string_view chunk) {
      if (piece.append(chunk).size() >= piece_bytes) outcome = look();
      return outcome.has_value();
    });
    TGRUN_TRY(outcome ? look() : outcome);
    return std::vector(leaks.begin(), leaks.end());
  }

  Result<std::vector<std::string>> leaks_in(std::string_view text) {
    std::vector<std::string> leaks;
    for (const std::string& secret : secrets_) {
      if (text.contains(secret) && TGRUN_TRY(is_new(secret))) leaks.push_back(secret);
    }
    for (const PrivateKey& key : private_keys_in(text)) {
      if (TGRUN_TRY(is_new(std::string(key.line)))) leaks.emplace_back(key.body);
    }
    return leaks;
  }

 private:
  /// On standard input, since anybody can read a command line. git would take each line for a pattern.
  Result<bool> is_new(const std::string& secret) {
    if (secret.contains('\n')) return true;
    if (!are_new_.contains(secret))
      are_new_[secret] = !TGRUN_TRY(git_.ask({"grep", "-q", "-F", "-f", "-", start_, "--"}, secret)).yes;
    return are_new_[secret];
  }

  const Git& git_;
  const std::string& start_;
  std::vector<std::string> secrets_;
  std::map<std::string, bool> are_new_;
};

/// As a new file, since the old one may be a hard link to another.
Result<> rewrite(const Path& file, std::string_view text) {
  std::error_code error;
  const auto mode = status(file, error).permissions();
  TGRUN_TRY(remove_tree(file));
  TGRUN_TRY(write_file(file, text));
  permissions(file, mode, error);
  return {};
}

Result<> relink(const Path& link, const std::string& target) {
  TGRUN_TRY(remove_tree(link));
  if (::symlink(target.c_str(), link.c_str()) != 0)
    return cannot_go_on(errno_message("write", link.native()));
  return {};
}

/// Gives the path that it took, which is another if something is in the way.
Result<std::string> move_within(const Path& tree, const std::string& from, std::string to) {
  std::error_code error;
  Path folder;
  for (const Path& part : Path(to).parent_path()) {
    create_directory(tree / (folder /= part), error);
    if (is_directory(symlink_status(tree / folder, error))) continue;
    to = replace_all(to, "/", "-");
    break;
  }
  while (exists(symlink_status(tree / to, error))) to += '_';
  rename(tree / from, tree / to, error);
  if (error) return cannot_go_on(fmt::format("cannot write {}: {}", (tree / to).native(), error.message()));
  return to;
}

}  // namespace

Result<std::vector<std::string>> redact_names(const Git& git, const Path& tree,
                                              std::vector<std::string>& files, const std::string& start,
                                              const TreeListing& listing, std::vector<std::string> secrets) {
  LeakFinder finder(git, start, std::move(secrets));
  const auto is_in_an_old_name = [&](const std::string& secret) {
    return std::ranges::any_of(listing.entries(),
                               [&](const auto& entry) { return entry.path.contains(secret); });
  };
  std::vector<std::string> redacted;
  for (std::string& path : files) {
    auto leaks = TGRUN_TRY(finder.leaks_in(path));
    std::erase_if(leaks, is_in_an_old_name);
    if (leaks.empty() || !exists_below(tree, path)) continue;
    path = TGRUN_TRY(move_within(tree, path, Redactor(std::move(leaks)).whole(path)));
    redacted.push_back(path);
  }
  return redacted;
}

std::string without_secrets(std::string_view text, std::vector<std::string> secrets) {
  std::erase_if(secrets, is_guessable);
  return Redactor(std::move(secrets)).whole(text);
}

Result<std::vector<std::string>> redact_leaks(const Git& git, const Path& tree,
                                              const std::vector<std::string>& files, const std::string& start,
                                              std::vector<std::string> secrets) {
  LeakFinder finder(git, start, std::move(secrets));
  std::vector<std::string> redacted;
  for (const std::string& path : files) {
    std::error_code error;
    if (!exists_below(tree, path)) continue;
    const Path file = tree / path;
    const std::string target = read_symlink(file, error);
    if (target.empty() && !is_regular_file(file, error)) continue;
    auto leaks = TGRUN_TRY(target.empty() ? finder.leaks_in_file(file) : finder.leaks_in(target));
    if (leaks.empty()) continue;
    Redactor redactor(std::move(leaks));
    if (target.empty()) {
      const std::string text = TGRUN_TRY(read_file(file));
      TGRUN_TRY(rewrite(file, redactor.whole(text)));
    } else {
      TGRUN_TRY(relink(file, redactor.whole(target)));
    }
    redacted.push_back(path);
  }
  return redacted;
}

}  // namespace tgrun
