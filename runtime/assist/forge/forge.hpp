#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "messages/error.hpp"
#include "messages/forge.hpp"
#include "runtime/assist/forge/user_programs.hpp"

namespace tgrun {

/// What tgrun needs of GitHub or GitLab. It goes through the user's `gh` or `glab`, so it never holds a
/// token.
class Forge {
 public:
  struct Project {
    std::string path;  ///< As it is called by now.
    std::uint64_t id = 0;
    std::string default_branch;
    std::string parent;  ///< The path of what it is a fork of.
    bool may_push = false;
    std::string url;
  };

  /// A branch of `source`, for `target`. They differ for a fork.
  struct Head {
    Project source;
    Project target;
    std::string branch;
  };

  struct Request {
    std::uint64_t number = 0;
    std::string url;
    PullRequestState state = PullRequestState::open;
    bool is_draft = false;
    std::string title;
    std::string text;
    std::string base;
    std::string commit;
  };

  struct CiCheck {
    enum class State : std::uint8_t { pending, passed, failed, stopped };

    std::string name;
    State state = State::pending;
    std::string summary;
    std::string job;  ///< For `log_of`. Empty unless the forge's own CI ran it.
  };

  struct Comment {
    std::string id;
    std::string author;
    std::string account;  ///< For `may_write`. Empty for a bot, or somebody who has left.
    std::string text;
  };

  /// Comments that belong together, and that nobody has marked as resolved.
  struct Thread {
    std::string place;  ///< `path:line`; empty for the request as a whole.
    std::string code;   ///< The lines that it is about.
    std::vector<Comment> comments;
  };

  struct Ticket {
    std::string url;
    std::string title;
    std::string text;
  };

  /// The forge at `host`; null if neither program knows it. `programs` has to outlive it.
  [[nodiscard]] static Result<std::unique_ptr<Forge>> at(const std::string& host,
                                                         const UserPrograms& programs);
  virtual ~Forge() = default;

  [[nodiscard]] virtual Result<Project> project(const std::string& path) = 0;
  [[nodiscard]] virtual Result<Ticket> issue(const Project& project, std::uint64_t number) = 0;

  /// All that were ever opened for it, the newest first.
  [[nodiscard]] virtual Result<std::vector<Request>> requests_for(const Head& head) = 0;
  [[nodiscard]] virtual Result<Request> open(const Head& head, const Request& wanted) = 0;
  [[nodiscard]] virtual Result<> edit(const Head& head, const Request& request, const std::string& text,
                                      const std::string& base) = 0;
  [[nodiscard]] virtual Result<> set_draft(const Head& head, const Request& request, bool is_draft) = 0;

  /// Those of this commit, never of an earlier one.
  [[nodiscard]] virtual Result<std::vector<CiCheck>> checks(const Head& head, const Request& request,
                                                            const std::string& commit) = 0;
  [[nodiscard]] virtual Result<std::string> log_of(const Head& head, const CiCheck& check) = 0;
  [[nodiscard]] virtual Result<std::vector<Thread>> threads(const Head& head, const Request& request) = 0;
  /// For an account that `threads` has given. False where the forge does not tell.
  [[nodiscard]] virtual Result<bool> may_write(const Project& project, const std::string& account) = 0;
};

[[nodiscard]] std::unique_ptr<Forge> make_github(const std::string& host, const UserPrograms& programs);
[[nodiscard]] std::unique_ptr<Forge> make_gitlab(const std::string& host, const UserPrograms& programs);

}  // namespace tgrun
