"""Stands in for `gh` and `glab`, and for the forge behind them: forge_cli.py FOLDER PROGRAM ARGUMENT...

It has the commands and endpoints that tgrun uses, after the programs' help and the forges' API references. Like those,
it refuses an unknown flag, field or path. FOLDER holds a bare repository for each project, and `state.json`.
"""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qsl, unquote

USER = "me"
LEVELS = {"admin": 50, "write": 30, "read": 20}
GRAPHQL_FIELDS = {
    "comments": "id author body isMinimized",
    "reviews": "id author body isMinimized state authorCanPushToRepository",
    "reviewThreads": "isResolved path line comments nodes id author body isMinimized state diffHunk"}


class Refused(Exception):
    """An HTTP status and its message."""


def read_flags(words, valued, plain=()):
    flags, operands, words = {}, [], list(words)
    while words:
        word = words.pop(0)
        if word in valued:
            flags[word] = words.pop(0)
        elif word in plain:
            flags[word] = True
        elif word.startswith("-"):
            sys.exit(f"unknown flag: {word}")
        else:
            operands.append(word)
    return flags, operands


def take(fields, required="", optional=""):
    if set(required.split()) - set(fields) or set(fields) - set(f"{required} {optional}".split()):
        raise Refused(422, f"Validation Failed: {sorted(fields)}")


class Forge:
    def __init__(self, folder, state):
        self.folder, self.state, self.query, self.fields = folder, state, {}, {}

    def git(self, project, *args):
        done = subprocess.run(["git", "-C", self.folder / f"{project}.git", *args], capture_output=True, text=True)
        return done.stdout.strip() if done.returncode == 0 else None

    def project(self, name):
        for path, project in self.state["projects"].items():
            if unquote(name) in [path, str(project["id"])]:
                return {"path": path, "url": f"https://{self.state['host']}/{path}", **project}
        raise Refused(404, "Not Found")

    def right(self, project, user):
        return self.project(project)["rights"].get(user)

    def request(self, project, number):
        for request in self.state["requests"]:
            if (request["target"], request["number"]) == (self.project(project)["path"], int(number)):
                return request
        raise Refused(404, "Not Found")

    def head_of(self, request):
        if request["state"] == "open":
            request["commit"] = self.git(request["source"], "rev-parse", f"refs/heads/{request['branch']}")
        return request["commit"]

    def open(self, limit, **request):
        same = [one for one in self.state["requests"] if one["state"] == "open"
                and all(one[key] == request[key] for key in ["source", "target", "branch"])]
        ends = [self.git(request[project], "rev-parse", "--verify", f"refs/heads/{request[branch]}")
                for project, branch in [("source", "branch"), ("target", "base")]]
        if same or None in ends or ends[0] == ends[1] or len(request["text"]) > limit or len(request["title"]) > 255:
            raise Refused(422, "Validation Failed")
        self.state["requests"].append({**request, "state": "open", "number": len(self.state["requests"]) + 1})
        return self.state["requests"][-1]

    def page(self, items):
        size, number = min(int(self.query.get("per_page", 20)), 100), int(self.query.get("page", 1))
        return items[(number - 1) * size:number * size]

    def ci(self, request, commit):
        """CI is pending for some looks at each commit, and then green if that has a certain file."""
        ci = self.state.get("ci")
        if ci is None:
            return None
        looks = self.state.setdefault("looks", {})
        looks[commit] = looks.get(commit, 0) + 1
        if looks[commit] <= ci.get("pending", 0):
            return "pending"
        return "passed" if self.git(request["source"], "ls-tree", commit, ci["needs"]) else "failed"

    def issue(self, project, number):
        if number not in self.project(project)["issues"]:
            raise Refused(404, "Not Found")
        return self.project(project)["issues"][number]

    def api(self, words):
        flags, (path,) = read_flags(words, ["--hostname", "--method", "--header", "--input"])
        self.require_login(flags.get("--hostname"))
        path, _, query = path.partition("?")
        self.query = dict(parse_qsl(query))
        if "--input" in flags:
            if flags.get("--header") != "Content-Type: application/json":
                raise Refused(415, "Unsupported Media Type")
            self.fields = json.load(sys.stdin)
        if self.state.get("outages", 0) > 0 and "graphql" in path:
            self.state["outages"] -= 1
            raise Refused(502, "Bad Gateway")
        for pattern, (handler, parameters) in self.routes().items():
            if found := re.fullmatch(pattern, f"{flags.get('--method', 'GET')} {path}"):
                take(self.query, optional=f"{parameters} per_page page")
                return handler(*found.groups())
        raise Refused(404, "Not Found")

    def run(self, words):
        if words[:2] == ["auth", "status"]:
            flags, () = read_flags(words[2:], ["--hostname"])
            sys.exit(0 if self.has_login(flags["--hostname"]) else "not logged in")
        if words[0] != "api":
            sys.exit(f"unknown command {words[0]}")
        return self.api(words[1:])

    def has_login(self, host):
        return self.state["login"] == self.program and host == self.state["host"]


class GitHub(Forge):
    program = "gh"

    def require_login(self, host):
        if not self.has_login(host):
            print("To get started with GitHub CLI, please run:  gh auth login", file=sys.stderr)
            sys.exit(4)

    def run(self, words):
        if words[:2] == ["pr", "ready"]:
            flags, (number,) = read_flags(words[2:], ["--repo"], ["--undo"])
            self.request(flags["--repo"].removeprefix(self.state["host"] + "/"), number)["draft"] = "--undo" in flags
            return ""
        if words[:2] == ["run", "view"]:
            flags, () = read_flags(words[2:], ["--repo", "--job"], ["--log-failed"])
            lines = self.state["ci"]["log"].splitlines() if flags["--job"] == "77" else sys.exit("failed to get job")
            return "".join(f"tests\tRun the tests\t2026-01-01T00:00:00.0000000Z {line}\n" for line in lines)
        return super().run(words)

    def routes(self):
        repo = "repos/([^/]+/[^/]+)"
        return {f"GET {repo}": (self.get_project, ""), f"GET {repo}/issues/(\\d+)": (self.get_issue, ""),
                f"GET {repo}/pulls": (self.list, "state head"), f"POST {repo}/pulls": (self.create, ""),
                f"PATCH {repo}/pulls/(\\d+)": (self.edit, ""), "POST graphql": (self.graphql, ""),
                f"GET {repo}/commits/(\\w+)/check-runs": (self.check_runs, ""),
                f"GET {repo}/commits/(\\w+)/status": (self.statuses, ""),
                f"GET {repo}/collaborators/([^/]+)/permission": (self.permission, "")}

    def get_project(self, name):
        project = self.project(name)
        return {"id": project["id"], "full_name": name, "html_url": project["url"], "default_branch": "main",
                "permissions": {"pull": True, "push": self.right(name, USER) in ["write", "admin"]},
                **({"parent": {"full_name": project["parent"]}} if project["parent"] else {})}

    def get_issue(self, name, number):
        if any(str(request["number"]) == number for request in self.state["requests"]):
            return {"title": "A pull request", "pull_request": {"url": ""}}
        title, text = self.issue(name, number)
        return {"title": title, "body": text, "html_url": f"{self.project(name)['url']}/issues/{number}"}

    def shown(self, request):
        return {"number": request["number"], "title": request["title"], "body": request["text"],
                "html_url": f"{self.project(request['target'])['url']}/pull/{request['number']}",
                "state": "open" if request["state"] == "open" else "closed", "draft": request["draft"],
                "merged_at": "2026-01-01T00:00:00Z" if request["state"] == "merged" else None,
                "base": {"ref": request["base"]}, "head": {"sha": self.head_of(request)}}

    def list(self, name):
        return self.page([self.shown(one) for one in reversed(self.state["requests"]) if one["target"] == name
                          and self.query["head"] == f"{one['source'].split('/')[0]}:{one['branch']}"
                          and self.query.get("state", "open") in ["all", one["state"]]])

    def create(self, name):
        take(self.fields, "title head base", "body draft head_repo")
        owner, branch = self.fields["head"].split(":")
        source = self.fields.get("head_repo", f"{owner}/{name.split('/')[1]}")
        return self.shown(self.open(65536, source=source, target=name, branch=branch, base=self.fields["base"],
                                    title=self.fields["title"], text=self.fields["body"], draft=self.fields["draft"]))

    def edit(self, name, number):
        take(self.fields, optional="title body base state")
        if len(self.fields["body"]) > 65536:
            raise Refused(422, "Validation Failed")
        request = self.request(name, number)
        request.update(text=self.fields["body"], base=self.fields.get("base", request["base"]))
        return self.shown(request)

    def check_runs(self, name, commit):
        outcome = self.ci(self.state["requests"][-1], commit)
        run = {"id": 77, "name": "tests", "status": "in_progress" if outcome == "pending" else "completed",
               "conclusion": {"passed": "success", "failed": "failure"}.get(outcome), "app": {"slug": "github-actions"},
               "output": {"title": None, "summary": None}}
        return {"check_runs": self.page([run] if outcome else [])}

    def statuses(self, name, commit):
        statuses = self.state.get("statuses", [])
        return {"state": "pending", "statuses": self.page(statuses)}

    def permission(self, name, user):
        if self.right(name, USER) not in ["write", "admin"]:
            raise Refused(403, "Must have push access to view collaborator permission.")
        return {"permission": self.right(name, user) or "read"}

    def graphql(self):
        take(self.fields, "query variables")
        query, variables = self.fields["query"], self.fields["variables"]
        kind, selection = re.search(r"\(number: \$number\) \{ (\w+)\(first: 100, after: \$after\) \{ pageInfo "
                                    r"\{ hasNextPage endCursor \} nodes \{(.*)", query).groups()
        asked = set(re.findall(r"\w+", re.sub(r"\(.*?\)", "", selection))) - {"__typename", "login"}
        if query.count("{") != query.count("}") or asked - set(GRAPHQL_FIELDS[kind].split()):
            sys.exit(f"gh: a field does not exist: {asked}")
        name = f"{variables['owner']}/{variables['name']}"
        self.request(name, variables["number"])

        def node(note):
            return {"id": f"C_{note['id']}", "body": note["text"], "isMinimized": False, "diffHunk": "@@\n+the line",
                    "author": {"__typename": "Bot" if note.get("bot") else "User", "login": note["by"]},
                    "state": note.get("review", "SUBMITTED"),
                    "authorCanPushToRepository": self.right(name, note["by"]) in ["write", "admin"]}
        threads = self.state["threads"]
        notes = [note for thread in threads if not thread["path"] for note in thread["notes"]]
        # Each comment on a line belongs to a review.
        on_lines = [{**note, "id": f"r{note['id']}", "text": "", "review": "COMMENTED"}
                    for thread in threads if thread["path"] for note in thread["notes"]]
        nodes = {"comments": [node(note) for note in notes if "review" not in note],
                 "reviews": [node(note) for note in notes + on_lines if "review" in note],
                 "reviewThreads": [{"isResolved": thread["resolved"], "path": thread["path"], "line": 1,
                                    "comments": {"nodes": list(map(node, thread["notes"]))}}
                                   for thread in threads if thread["path"]]}[kind]
        start = int(variables["after"] or 0)
        page = {"pageInfo": {"hasNextPage": len(nodes) > start + 100, "endCursor": str(start + 100)},
                "nodes": nodes[start:start + 100]}
        return {"data": {"repository": {"pullRequest": {kind: page}}}}


class GitLab(Forge):
    program = "glab"

    def require_login(self, host):
        if not self.has_login(host):
            raise Refused(401, "401 Unauthorized")

    def routes(self):
        project = "projects/([^/]+)"
        request = f"{project}/merge_requests/(\\d+)"
        return {"GET user": (lambda: {"username": USER}, ""), f"GET {project}": (self.get_project, ""),
                f"GET {project}/issues/(\\d+)": (self.get_issue, ""),
                f"GET {project}/merge_requests": (self.list, "state source_branch"),
                f"POST {project}/merge_requests": (self.create, ""), f"PUT {request}": (self.edit, ""),
                f"GET {request}": (self.get_request, ""), f"GET {request}/discussions": (self.discussions, ""),
                f"GET {project}/pipelines/5/jobs": (self.jobs, ""),
                f"GET {project}/jobs/77/trace": (lambda name: self.state["ci"]["log"], ""),
                f"GET {project}/members/all/(\\d+)": (self.member, "")}

    def get_project(self, name):
        project, right = self.project(name), self.right(name, USER)
        return {"id": project["id"], "path_with_namespace": project["path"], "web_url": project["url"],
                "default_branch": "main",
                "permissions": {"project_access": right and {"access_level": LEVELS[right]}, "group_access": None},
                **({"forked_from_project": {"path_with_namespace": project["parent"]}} if project["parent"] else {})}

    def get_issue(self, name, number):
        title, text = self.issue(name, number)
        return {"title": title, "description": text, "web_url": f"{self.project(name)['url']}/-/issues/{number}"}

    def shown(self, request):
        request["draft"] = request["title"].lower().startswith(("draft:", "[draft]", "(draft)"))
        return {"iid": request["number"], "title": request["title"], "description": request["text"],
                "web_url": f"{self.project(request['target'])['url']}/-/merge_requests/{request['number']}",
                "state": request["state"].replace("open", "opened"), "draft": request["draft"],
                "target_branch": request["base"], "sha": self.head_of(request),
                "source_project_id": self.project(request["source"])["id"]}

    def list(self, name):
        return self.page([self.shown(one) for one in reversed(self.state["requests"]) if
                          (one["target"], one["branch"]) == (self.project(name)["path"], self.query["source_branch"])])

    def create(self, name):
        take(self.fields, "source_branch target_branch title", "description target_project_id")
        target = self.project(str(self.fields.get("target_project_id", name)))["path"]
        return self.shown(self.open(1048576, source=self.project(name)["path"], target=target,
                                    branch=self.fields["source_branch"], base=self.fields["target_branch"],
                                    title=self.fields["title"], text=self.fields["description"]))

    def edit(self, name, number):
        keys = {"title": "title", "description": "text", "target_branch": "base"}
        take(self.fields, optional=" ".join(keys))
        request = self.request(name, number)
        request.update({keys[key]: value for key, value in self.fields.items()})
        return self.shown(request)

    def get_request(self, name, number):
        """At the first look after a push, the pipeline is still that of the commit before."""
        request = self.request(name, number)
        pipeline, commit = request.get("pipeline"), self.head_of(request)
        status = {"passed": "success", "pending": "running", "failed": "failed"}.get(self.ci(request, commit))
        request["pipeline"] = status and {"id": 5, "project_id": self.project(request["source"])["id"], "sha": commit,
                                          "ref": request["branch"], "status": status, "yaml_errors": None}
        return {**self.shown(request), "head_pipeline": pipeline}

    def jobs(self, name):
        return self.page([{"id": 76, "name": "optional", "status": "failed", "allow_failure": True},
                          {"id": 77, "name": "tests", "status": "failed", "allow_failure": False,
                           "failure_reason": "script_failure"}])

    def discussions(self, name, number):
        def shown(thread, note):
            return {"id": note["id"], "body": note["text"], "system": note.get("review") == "APPROVED",
                    "author": {"id": int.from_bytes(note["by"][:4].encode(), "big"),
                               "username": "project_1_bot_ab" if note.get("bot") else note["by"]},
                    **({"resolved": thread["resolved"], "position": {"new_path": thread["path"], "new_line": 1}}
                       if thread["path"] else {})}
        self.request(name, number)
        return self.page([{"notes": [shown(thread, note) for note in thread["notes"]]}
                          for thread in self.state["threads"]])

    def member(self, name, user_id):
        for user, right in self.project(name)["rights"].items():
            if int.from_bytes(user[:4].encode(), "big") == int(user_id):
                return {"access_level": LEVELS[right]}
        raise Refused(404, "404 Not found")


def main(folder, program, *words):
    file = Path(folder) / "state.json"
    state = json.loads(file.read_text())
    try:
        answer = {"gh": GitHub, "glab": GitLab}[program](Path(folder), state).run(list(words))
    except Refused as refusal:
        status, message = refusal.args
        print(json.dumps({"message": message}))
        sys.exit(f"{program}: {message} (HTTP {status})")
    finally:
        state["calls"] += 1
        if state["calls"] == state.get("merge_at"):
            state["requests"][-1]["state"] = "merged"
        file.with_suffix(".new").write_text(json.dumps(state))
        file.with_suffix(".new").replace(file)
    # The forge has done what was asked, and the test's tgrun never hears of it.
    if state["calls"] == state.get("kill_at"):
        os.kill(int((Path(folder) / "pid").read_text()), signal.SIGKILL)
    print(answer if isinstance(answer, str) else json.dumps(answer), end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
