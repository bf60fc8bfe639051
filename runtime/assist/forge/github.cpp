#include <functional>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "runtime/assist/forge/forge.hpp"
#include "runtime/assist/forge/forge_api.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun {

namespace {

class GitHub final : public Forge {
 public:
  GitHub(const std::string& host, const UserPrograms& programs) : api_("gh", host, programs) {}

  Result<Project> project(const std::string& path) override {
    JsonValue json = TGRUN_TRY(api_.get("repos/" + path));
    return Project{json_string(json["full_name"]),
                   json_count(json["id"]),
                   json_string(json["default_branch"]),
                   json_string(json["parent"]["full_name"]),
                   json_flag_of(json["permissions"]["push"]),
                   json_string(json["html_url"])};
  }

  Result<Ticket> issue(const Project& project, std::uint64_t number) override {
    auto json = api_.get(fmt::format("repos/{}/issues/{}", project.path, number));
    if (api_.failed_with(404)) return bad_input(fmt::format("{} has no issue {}", project.path, number));
    if (!json) return std::unexpected(json.error());
    if (is_there((*json)["pull_request"]))
      return bad_input(fmt::format("{} of {} is a pull request, not an issue", number, project.path));
    return Ticket{json_string((*json)["html_url"]), json_string((*json)["title"]),
                  json_string((*json)["body"])};
  }

  Result<std::vector<Request>> requests_for(const Head& head) override {
    std::vector<Request> requests;
    TGRUN_TRY(api_.each(
        fmt::format("repos/{}/pulls?state=all&head={}", head.target.path, percent_encoded(label_of(head))),
        [&](JsonValue json) { requests.push_back(read_request(json)); }));
    return requests;
  }

  Result<Request> open(const Head& head, const Request& wanted) override {
    const std::string fields = json_object([&](JsonWriter& json) {
      json.field("title", wanted.title);
      json.field("body", wanted.text);
      json.field("head", label_of(head));
      json.field("base", wanted.base);
      json.field("draft", wanted.is_draft);
      // The label does not tell a fork from its parent if one owner has both.
      if (head.source.id != head.target.id && owner_of(head.source) == owner_of(head.target))
        json.field("head_repo", head.source.path);
    });
    return read_request(
        TGRUN_TRY(api_.send("POST", fmt::format("repos/{}/pulls", head.target.path), fields)));
  }

  Result<> edit(const Head& head, const Request& request, const std::string& text,
                const std::string& base) override {
    const std::string fields = json_object([&](JsonWriter& json) {
      json.field("body", text);
      if (base != request.base) json.field("base", base);
    });
    TGRUN_TRY(api_.send("PATCH", fmt::format("repos/{}/pulls/{}", head.target.path, request.number), fields));
    return {};
  }

  Result<> set_draft(const Head& head, const Request& request, bool is_draft) override {
    std::vector<std::string> words{"pr", "ready", std::to_string(request.number), "--repo",
                                   name_for_gh(head.target)};
    if (is_draft) words.emplace_back("--undo");
    TGRUN_TRY(api_.command(std::move(words)));
    return {};
  }

  Result<std::vector<CiCheck>> checks(const Head& head, const Request& /*request*/,
                                      const std::string& commit) override {
    const std::string path = fmt::format("repos/{}/commits/{}/", head.target.path, commit);
    std::vector<CiCheck> checks;
    TGRUN_TRY(api_.each(
        path + "check-runs", [&](JsonValue run) { checks.push_back(read_check_run(run)); }, "check_runs"));
    // The older way, which CI outside GitHub often takes.
    const auto take_status = [&](JsonValue status) {
      checks.push_back({json_string(status["context"]), state_of(json_text(status["state"])),
                        json_string(status["description"])});
    };
    TGRUN_TRY(api_.each(path + "status", take_status, "statuses"));
    return checks;
  }

  Result<std::string> log_of(const Head& head, const CiCheck& check) override {
    const std::string log = TGRUN_TRY(api_.command(
        {"run", "view", "--job", check.job, "--log-failed", "--repo", name_for_gh(head.target)}));
    std::string text;
    for (std::string_view line : split(log, '\n')) {
      // Each begins with its job, its step and the time.
      for (const char separator : {'\t', '\t', ' '}) take_until(line, separator);
      text.append(line).push_back('\n');
    }
    // Where gh cannot tell the steps apart it gives them all, and the runner's cleaning up says nothing.
    return text.substr(0, text.find("Post job cleanup."));
  }

  Result<std::vector<Thread>> threads(const Head& head, const Request& request) override {
    constexpr std::size_t max_code_lines = 8;
    const std::string comment = "id author { __typename login } body isMinimized";
    std::vector<Thread> threads;
    const auto take_alone = [&](JsonValue json) {
      if (!json_flag_of(json["isMinimized"])) threads.push_back({.comments = {read_comment(json)}});
    };
    const auto take_review = [&](JsonValue review) {
      if (json_flag_of(review["authorCanPushToRepository"])) pushers_.insert(read_comment(review).account);
      // The words of an approval ask for nothing.
      if (is_one_of(json_text(review["state"]), "COMMENTED CHANGES_REQUESTED")) take_alone(review);
    };
    const auto take_thread = [&](JsonValue json) {
      if (json_flag_of(json["isResolved"])) return;
      Thread& thread = threads.emplace_back(json_string(json["path"]));
      if (is_there(json["line"])) thread.place += fmt::format(":{}", json_count(json["line"]));
      for (JsonValue one : json_items(json["comments"]["nodes"])) {
        if (json_text(one["state"]) == "PENDING" || json_flag_of(one["isMinimized"])) continue;
        thread.code = last_lines(json_text(one["diffHunk"]), max_code_lines);
        thread.comments.push_back(read_comment(one));
      }
    };
    TGRUN_TRY(each_node(head, request, "reviews", comment + " state authorCanPushToRepository", take_review));
    TGRUN_TRY(
        each_node(head, request, "reviewThreads",
                  "isResolved path line comments(first: 100) { nodes { " + comment + " state diffHunk } }",
                  take_thread));
    TGRUN_TRY(each_node(head, request, "comments", comment, take_alone));
    return threads;
  }

  Result<bool> may_write(const Project& project, const std::string& account) override {
    auto json =
        api_.get(fmt::format("repos/{}/collaborators/{}/permission", project.path, percent_encoded(account)));
    // GitHub answers that only to those who may push themselves. Of a review's author it tells anyone.
    if (api_.failed_with(403) || api_.failed_with(404)) return pushers_.contains(account);
    if (!json) return std::unexpected(json.error());
    return is_one_of(json_text((*json)["permission"]), "admin write");
  }

 private:
  static std::string owner_of(const Project& project) {
    return project.path.substr(0, project.path.find('/'));
  }
  static std::string label_of(const Head& head) { return owner_of(head.source) + ':' + head.branch; }
  [[nodiscard]] std::string name_for_gh(const Project& project) const {
    return api_.host() + '/' + project.path;
  }

  static Request read_request(JsonValue json) {
    using enum PullRequestState;
    const PullRequestState ended = is_there(json["merged_at"]) ? merged : closed;
    return {.number = json_count(json["number"]),
            .url = json_string(json["html_url"]),
            .state = json_text(json["state"]) == "open" ? PullRequestState::open : ended,
            .is_draft = json_flag_of(json["draft"]),
            .title = json_string(json["title"]),
            .text = json_string(json["body"]),
            .base = json_string(json["base"]["ref"]),
            .commit = json_string(json["head"]["sha"])};
  }

  static CiCheck::State state_of(std::string_view outcome) {
    if (outcome.empty() || outcome == "pending") return CiCheck::State::pending;
    if (is_one_of(outcome, "success neutral skipped")) return CiCheck::State::passed;
    return is_one_of(outcome, "failure error timed_out startup_failure") ? CiCheck::State::failed
                                                                         : CiCheck::State::stopped;
  }

  static CiCheck read_check_run(JsonValue run) {
    const bool is_job = json_text(run["app"]["slug"]) == "github-actions";
    return {json_string(run["name"]), state_of(json_text(run["conclusion"])),
            fmt::format("{}\n{}", json_text(run["output"]["title"]), json_text(run["output"]["summary"])),
            is_job ? std::to_string(json_count(run["id"])) : ""};
  }

  /// A bot may have the name of a person.
  static Comment read_comment(JsonValue json) {
    const std::string login = json_string(json["author"]["login"]);
    return {json_string(json["id"]), login, json_text(json["author"]["__typename"]) == "User" ? login : "",
            json_string(json["body"])};
  }

  /// Only GraphQL says whether a thread is resolved.
  Result<> each_node(const Head& head, const Request& request, std::string_view list,
                     const std::string& fields, const std::function<void(JsonValue)>& take) {
    constexpr int max_pages = 100;
    const std::string query = fmt::format(
        "query($owner: String!, $name: String!, $number: Int!, $after: String) {{ repository(owner: $owner, "
        "name: $name) "
        "{{ pullRequest(number: $number) {{ {}(first: 100, after: $after) {{ pageInfo {{ hasNextPage "
        "endCursor }} "
        "nodes {{ {} }} }} }} }} }}",
        list, fields);
    const std::string owner = owner_of(head.target);
    const std::string name = head.target.path.substr(owner.size() + 1);
    std::string after;
    for (int page = 0; page < max_pages; ++page) {
      const std::string body = json_object(
          {{"query", query},
           {"variables",
            {{"owner", owner}, {"name", name}, {"number", request.number}, {"after", or_null(after)}}}});
      JsonValue found =
          TGRUN_TRY(api_.send("POST", "graphql", body))["data"]["repository"]["pullRequest"][list];
      for (const JsonValue& node : json_items(found["nodes"])) take(node);
      if (!json_flag_of(found["pageInfo"]["hasNextPage"])) break;
      after = json_text(found["pageInfo"]["endCursor"]);
    }
    return {};
  }

  ForgeApi api_;
  std::set<std::string> pushers_;
};

}  // namespace

std::unique_ptr<Forge> make_github(const std::string& host, const UserPrograms& programs) {
  return std::make_unique<GitHub>(host, programs);
}

}  // namespace tgrun
