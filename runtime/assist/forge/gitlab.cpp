#include <algorithm>
#include <memory>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "messages/enum_names.hpp"
#include "runtime/assist/forge/forge.hpp"
#include "runtime/assist/forge/forge_api.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun {

namespace {

class GitLab final : public Forge {
 public:
  GitLab(const std::string& host, const UserPrograms& programs) : api_("glab", host, programs) {}

  Result<Project> project(const std::string& path) override {
    // Without a login, a public project would still answer, and a private one would seem not to exist.
    TGRUN_TRY(api_.get("user"));
    JsonValue json = TGRUN_TRY(api_.get("projects/" + percent_encoded(path)));
    const auto level = std::max(json_count(json["permissions"]["project_access"]["access_level"]),
                                json_count(json["permissions"]["group_access"]["access_level"]));
    return Project{json_string(json["path_with_namespace"]),
                   json_count(json["id"]),
                   json_string(json["default_branch"]),
                   json_string(json["forked_from_project"]["path_with_namespace"]),
                   level >= developer,
                   json_string(json["web_url"])};
  }

  Result<Ticket> issue(const Project& project, std::uint64_t number) override {
    auto json = api_.get(fmt::format("projects/{}/issues/{}", project.id, number));
    if (api_.failed_with(404)) return bad_input(fmt::format("{} has no issue {}", project.path, number));
    if (!json) return std::unexpected(json.error());
    return Ticket{json_string((*json)["web_url"]), json_string((*json)["title"]),
                  json_string((*json)["description"])};
  }

  Result<std::vector<Request>> requests_for(const Head& head) override {
    std::vector<Request> requests;
    const auto take = [&](JsonValue json) {
      // Anybody's fork may have a branch of this name.
      if (json_count(json["source_project_id"]) == head.source.id) requests.push_back(read_request(json));
    };
    TGRUN_TRY(api_.each(fmt::format("projects/{}/merge_requests?state=all&source_branch={}", head.target.id,
                                    percent_encoded(head.branch)),
                        take));
    return requests;
  }

  Result<Request> open(const Head& head, const Request& wanted) override {
    const std::string fields = json_object({{"title", title_of(wanted, wanted.is_draft)},
                                            {"description", wanted.text},
                                            {"source_branch", head.branch},
                                            {"target_branch", wanted.base},
                                            {"target_project_id", head.target.id}});
    return read_request(
        TGRUN_TRY(api_.send("POST", fmt::format("projects/{}/merge_requests", head.source.id), fields)));
  }

  Result<> edit(const Head& head, const Request& request, const std::string& text,
                const std::string& base) override {
    TGRUN_TRY(api_.send("PUT", path_of(head, request),
                        json_object({{"description", text}, {"target_branch", base}})));
    return {};
  }

  Result<> set_draft(const Head& head, const Request& request, bool is_draft) override {
    TGRUN_TRY(
        api_.send("PUT", path_of(head, request), json_object({{"title", title_of(request, is_draft)}})));
    return {};
  }

  Result<std::vector<CiCheck>> checks(const Head& head, const Request& request,
                                      const std::string& commit) override {
    JsonValue pipeline = TGRUN_TRY(api_.get(path_of(head, request)))["head_pipeline"];
    if (!is_there(pipeline)) return {};
    const std::string project = fmt::format("projects/{}", json_count(pipeline["project_id"]));
    const std::uint64_t id = json_count(pipeline["id"]);
    const std::string tested = json_string(pipeline["sha"]);
    const CiCheck whole{"pipeline", state_of(json_text(pipeline["status"])),
                        json_string(pipeline["yaml_errors"])};
    if (tested != commit && !TGRUN_TRY(is_merge_of(project, tested, json_string(pipeline["ref"]), commit)))
      return {};
    if (whole.state != CiCheck::State::failed) return std::vector{whole};

    std::vector<CiCheck> failed;
    const auto take = [&](JsonValue job) {
      if (json_text(job["status"]) != "failed" || json_flag_of(job["allow_failure"])) return;
      failed.push_back({json_string(job["name"]), CiCheck::State::failed, json_string(job["failure_reason"]),
                        fmt::format("{}/jobs/{}", project, json_count(job["id"]))});
    };
    TGRUN_TRY(api_.each(fmt::format("{}/pipelines/{}/jobs", project, id), take));
    return failed.empty() ? std::vector{whole} : failed;
  }

  Result<std::string> log_of(const Head& /*head*/, const CiCheck& check) override {
    return api_.get_text(check.job + "/trace");
  }

  Result<std::vector<Thread>> threads(const Head& head, const Request& request) override {
    std::vector<Thread> threads;
    const auto take = [&](JsonValue discussion) {
      Thread& thread = threads.emplace_back();
      for (JsonValue note : json_items(discussion["notes"])) {
        // What an internal note says must not come out in a commit.
        if (json_flag_of(note["system"]) || json_flag_of(note["resolved"]) || json_flag_of(note["internal"]))
          continue;
        thread.place = json_text(note["position"]["new_path"]);
        if (is_there(note["position"]["new_line"]))
          thread.place += fmt::format(":{}", json_count(note["position"]["new_line"]));
        thread.comments.push_back(read_comment(note));
      }
    };
    TGRUN_TRY(api_.each(path_of(head, request) + "/discussions", take));
    return threads;
  }

  Result<bool> may_write(const Project& project, const std::string& account) override {
    auto member = api_.get(fmt::format("projects/{}/members/all/{}", project.id, account));
    if (api_.failed_with(403) || api_.failed_with(404)) return false;
    if (!member) return std::unexpected(member.error());
    return json_count((*member)["access_level"]) >= developer;
  }

 private:
  static constexpr std::uint64_t developer = 30;  // The lowest role that may push.

  static std::string path_of(const Head& head, const Request& request) {
    return fmt::format("projects/{}/merge_requests/{}", head.target.id, request.number);
  }

  /// The start of its title is all that makes a draft.
  static std::string title_of(const Request& request, bool is_draft) {
    std::string_view title = request.title;
    for (std::size_t before = 0; before != title.size();) {
      before = title.size();
      for (const std::string_view mark : {"draft:", "[draft]", "(draft)"}) {
        if (to_lower(title).starts_with(mark)) title = trim(title.substr(mark.size()));
      }
    }
    return fmt::format("{}{}", is_draft ? "Draft: " : "", title);
  }

  static Request read_request(JsonValue json) {
    return {.number = json_count(json["iid"]),
            .url = json_string(json["web_url"]),
            .state = from_name<PullRequestState>(json_text(json["state"])).value_or(PullRequestState::open),
            .is_draft = json_flag_of(json["draft"]),
            .title = json_string(json["title"]),
            .text = json_string(json["description"]),
            .base = json_string(json["target_branch"]),
            .commit = json_string(json["sha"])};
  }

  static CiCheck::State state_of(std::string_view status) {
    if (is_one_of(status, "success skipped")) return CiCheck::State::passed;
    if (is_one_of(status, "canceled manual")) return CiCheck::State::stopped;
    return status == "failed" ? CiCheck::State::failed : CiCheck::State::pending;
  }

  /// The user of an access token is a member like any other, and only its name tells.
  static Comment read_comment(JsonValue note) {
    const std::string name = json_string(note["author"]["username"]);
    const bool is_bot = (name.starts_with("project_") || name.starts_with("group_")) && name.contains("_bot");
    return {std::to_string(json_count(note["id"])), name,
            is_bot ? "" : std::to_string(json_count(note["author"]["id"])), json_string(note["body"])};
  }

  /// A pipeline may run on the result of merging the request. Just after a push, it is still the last one's.
  Result<bool> is_merge_of(const std::string& project, const std::string& tested, const std::string& ref,
                           const std::string& commit) {
    if (!ref.starts_with("refs/merge-requests/")) return false;
    JsonValue merge = TGRUN_TRY(api_.get(fmt::format("{}/repository/commits/{}", project, tested)));
    return std::ranges::count(json_items(merge["parent_ids"]), commit, json_string) > 0;
  }

  ForgeApi api_;
};

}  // namespace

std::unique_ptr<Forge> make_gitlab(const std::string& host, const UserPrograms& programs) {
  return std::make_unique<GitLab>(host, programs);
}

}  // namespace tgrun
