#include "runtime/machine/history/signer.hpp"

#include <utility>

#include <fmt/format.h>

#include "runtime/base/io/file.hpp"

namespace tgrun {

Result<Signer> Signer::open(const Repository& repository, Path record) {
  Signer signer;
  signer.signs_ =
      TGRUN_TRY(repository.user().ask({"config", "--type=bool", "commit.gpgSign"})).text == "true\n";
  signer.known_ = read_file(record).value_or("");
  signer.record_ = std::move(record);
  return signer;
}

Result<std::string> Signer::commit(const Git& user, Git::Args tree_and_parent,
                                   const std::string& message) const {
  const Git git = user.with_setting("i18n.commitEncoding", "UTF-8");
  Git::Args args = std::move(tree_and_parent);
  args.insert(args.begin(), {"commit-tree", "--no-gpg-sign"});
  std::string plain = TGRUN_TRY(git.line(args, message));
  if (!signs_) return plain;
  if (const auto at = known_.rfind(plain + ' '); at != std::string::npos) {
    std::string id = known_.substr(at + plain.size() + 1, plain.size());
    if (id.size() == plain.size() && git.run({"cat-file", "-e", id})) return id;
  }
  args[1] = "--gpg-sign";
  const auto id = git.line(args, message);
  if (!id) {
    return cannot_go_on(
        fmt::format("your git signs its commits (commit.gpgSign), and cannot sign these: {}\nUnlock your key "
                    "in its agent, and try again.",
                    id.error().message));
  }
  TGRUN_TRY(append_file(record_, fmt::format("{} {}\n", plain, *id)));
  return *id;
}

}  // namespace tgrun
