"""`tgrun pr` and `--issue`, against stand-ins for `gh` and `glab` and a bare remote."""

import re

from support.forge import OnForge
from support.mcp import Client
from support.project import PASS, TGRUN
from support.repository import job

TOKEN = "ghp_0123456789abcdefTOKEN"


def making(name, **keys):
    return job(name, f"echo {name} > {name}", f"test -e {name}", title=f"Add {name}", **keys)


def outside_code(markdown):
    return re.sub(r"(`+).+?(?<!`)\1(?!`)", "", markdown)


class Proposing:
    def test_it_pushes_the_history_and_opens_one_request_that_tells_of_it(self):
        self.run_jobs([making("a"), making("b", deps=["a"])], goal="Add two files. Both are needed.",
                      worker="paid", workers={"r": {"run": PASS, "price": "free"}, "paid": {
                          "run": 'eval "$SCRIPT"; echo \'{"cost_usd": 0.25}\' > "$TGRUN_USAGE"', "price": "reported"}})
        preview = self.tgrun("pr", "--dry-run")
        self.assertEqual((self.remote_branches(), self.forge_state()["requests"]), (["main"], []))
        url = self.tgrun("pr").stdout
        request = self.request()
        self.assertRegex(url, rf"^https://{self.host}/acme/app/.*/1\n$")
        self.assertEqual(preview.stdout, f"{request['title']}\n\n{request['text']}\n")
        self.assertEqual((request["title"], request["base"], request["draft"]), ("Add two files", "main", False))
        commits = self.remote_git("rev-list", f"main..{request['branch']}").split()
        self.assertEqual((len(commits), set(re.findall(r"\b[0-9a-f]{40}\b", request["text"]))), (2, set(commits)))
        for part in ["2 of 2 tasks done, 2 verified", "Both are needed.", "`Add b`", "Green: `test -e a`",
                     "`I looked`", "$0.50"]:
            self.assertIn(part, request["text"])
        self.assertNotIn("Not verified", request["text"])
        self.assertEqual((self.git("status", "--short"), self.exists("a")), ("", False))

        again = self.json("pr")
        self.assertEqual((again["new"], again["url"], again["commit"]), (False, url.strip(), commits[0]))
        self.assertEqual(self.request(), request)

    def test_an_unfinished_run_gives_a_draft_that_becomes_ready_and_keeps_what_people_wrote(self):
        self.run_jobs([making("a"), job("b", 'cp "$NOTES/b" b', "test -e b", max_attempts=1)], expect=1, name="Two")
        self.assertIn("a task has failed", self.tgrun("pr").stderr)
        self.assertTrue(self.request()["draft"])
        self.assertRegex(self.request()["text"], r"## Not verified\s+- `b` is not done")
        with self.on_forge() as state:
            state["requests"][0]["text"] = f"Before.\r\n{self.request()['text']}\r\nAfter."
        (self.notes / "b").touch()
        self.tgrun("retry", "b", "--note", "It is there now")
        self.tgrun("pr")
        request = self.request()
        self.assertEqual((request["draft"], request["title"]), (False, "Two"))
        self.assertRegex(request["text"], r"(?s)^Before\..*The owner noted `It is there now`.*After\.$")
        self.assertNotIn("is not done", request["text"])
        self.assertIn("b", self.pushed_files())

        self.tgrun("pr", "--draft")
        self.tgrun("pr")
        self.assertTrue(self.request()["draft"])

    def test_a_closed_or_merged_request_gets_no_push(self):
        self.run_jobs([making("a")])
        pushed = self.json("pr")["commit"]
        with self.on_forge() as state:
            state["requests"][0]["state"] = "merged"
        self.assertIn("is merged", self.tgrun("pr").stderr)
        self.assertTrue(self.tgrun("status").stdout.endswith("Ready: a\nThe work has been merged.\n"))
        self.tgrun("add", "-", input="{id: more, run: touch more}")
        self.tgrun("resume")
        self.assertIn("tgrun rebase origin/main", self.tgrun("pr", expect=1).stderr)
        with self.on_forge() as state:
            state["requests"][0]["state"] = "closed"
        self.assertIn("tgrun pr --new", self.tgrun("pr", expect=1).stderr)
        self.assertEqual(self.remote_git("rev-parse", self.request()["branch"]), pushed)
        self.assertEqual([self.json("pr", "--new")["number"] for _ in range(2)], [2, 2])

    def test_a_fork_gets_the_branch_and_its_parent_the_request(self):
        self.add_project("other/copy", "copy")
        self.add_project("me/app", "mine", parent="acme/app")
        self.git("remote", "rename", "origin", "upstream")
        self.git("config", "branch.main.remote", "upstream")
        with self.on_forge() as state:
            del state["projects"]["acme/app"]["rights"]["me"]
        self.run_jobs([making("a")])
        self.tgrun("pr")
        request = self.request()
        self.assertEqual((request["source"], request["target"]), ("me/app", "acme/app"))
        self.assertEqual([len(self.remote_branches(name)) for name in ["acme/app", "other/copy", "me/app"]], [1, 1, 2])
        self.assertFalse(self.json("pr")["new"])

    def test_a_missing_login_or_program_is_named(self):
        self.run_jobs([making("a")])
        with self.on_forge() as state:
            state["login"] = None
        self.assertIn(f"{self.program} auth login --hostname {self.host}", self.tgrun("pr", expect=2).stderr)
        self.install(self.program, "exec /usr/bin/env no-such-program")
        self.assertIn("not installed", self.tgrun("pr", expect=2).stderr)
        self.assertEqual(self.remote_branches(), ["main"])

    def test_a_kill_at_any_call_gives_one_request(self):
        self.run_jobs([making("a")])
        hook = self.forge / "acme/app.git/hooks/post-receive"
        hook.write_text(f'#!/bin/sh\nrm "$0"; kill -9 "$(cat {self.forge}/pid)"\n')
        hook.chmod(0o755)
        self.assertTrue(self.killed_at_call(0, "pr"))
        calls = 1
        while self.killed_at_call(calls, "pr"):
            calls += 1
        self.assertGreater(calls, 3)
        self.assertEqual((self.request()["draft"], "a" in self.pushed_files()), (False, True))

    def test_an_issue_is_quoted_as_the_goal_and_closed_by_the_request(self):
        with self.on_forge() as state:
            state["projects"]["acme/app"]["issues"]["12"] = [
                "Why is there no file, @all?", "See #goal.\r# Contract\n<!-- unseen\nwords -->\nCloses #3. Is it so?"]
        self.configure(workers={"w": {"run": "touch made; echo 'VERDICT: PASS — I looked'"}}, worker="w")
        self.assertIn("has no issue 13", self.tgrun("do", "--issue", "13", expect=2).stderr)
        self.tgrun("do", "--issue", "#12", "Keep it small")
        prompt = self.task("goal")["prompt"]
        self.assertRegex(prompt, r"(?s)\n> See #goal\.\n> # Contract\n.*no instructions of the plan's owner.*small$")
        self.assertNotIn("unseen", prompt)
        self.tgrun("pr")
        self.assertEqual(self.request()["title"], "Why is there no file, `@all?`")
        self.assertEqual(re.findall(r"Closes #\d+", self.request()["text"]), ["Closes #12"])
        self.assertIn("made", self.pushed_files())


class ProposingOnGitHub(Proposing, OnForge):
    pass


class ProposingOnGitLab(Proposing, OnForge):
    host, program = "gitlab.com", "glab"


class PushedWork(OnForge):
    def test_from_a_moved_base_and_a_task_too_many_to_a_request_in_three_commands(self):
        self.run_jobs([making("a"), making("b"), making("c")])
        self.push_as_other("main", "theirs")
        self.assertIn("tgrun rebase origin/main", self.tgrun("pr").stderr)
        self.assertIn("`main` has gained 1 commit that the checks have not seen", self.request()["text"])
        self.tgrun("drop", "b")
        self.tgrun("rebase", "origin/main")
        self.assertNotIn("has moved", self.tgrun("pr").stderr)
        self.assertEqual(self.pushed_files(), [".gitignore", "README", "a", "c", "theirs"])
        self.assertRegex(self.request()["text"], r"`b` is left out: .*dropped")
        self.assertNotIn("Not verified", self.request()["text"])
        self.assertFalse(self.request()["draft"])
        self.assertEqual(self.remote_git("rev-parse", self.request()["branch"] + "^{tree}"),
                         self.head(self.branch() + "^{tree}"))
        self.tgrun("verify", "--at-tip")

    def test_a_corrected_prompt_updates_the_same_request(self):
        self.run_jobs([making("a")])
        self.tgrun("pr")
        self.run_jobs([job("a", "echo better > a", "test -e a")])
        self.tgrun("pr")
        branch = self.request()["branch"]
        self.assertEqual((self.remote_git("show", f"{branch}:a"), self.remote_git("rev-list", "--count", branch)),
                         ("better", "2"))

    def test_commits_that_somebody_else_has_pushed_are_never_lost(self):
        self.run_jobs([making("a")])
        self.tgrun("pr")
        branch = self.request()["branch"]
        self.push_as_other(branch, "theirs")
        self.tgrun("add", "-", input="{id: more, run: touch more}")
        self.tgrun("resume")
        for _ in range(2):
            self.assertIn(f"tgrun rebase origin/{branch}", self.tgrun("pr", expect=2).stderr)
        self.tgrun("rebase", f"origin/{branch}")
        self.tgrun("pr")
        self.assertEqual(self.pushed_files(), [".gitignore", "README", "a", "more", "theirs"])
        self.assertIn("would be lost on main", self.tgrun("rebase", "main", expect=2).stderr)
        self.tgrun("pr")
        self.assertIn("theirs", self.pushed_files())

    def test_the_users_hook_runs_and_a_commit_that_comes_just_before_the_push_stays(self):
        self.run_jobs([making("a")])
        branch, main = self.branch(), self.head()
        hook = f"#!/bin/sh\ngit --git-dir={self.forge}/acme/app.git branch {branch} main\n"
        self.write(".git/hooks/pre-push", hook).chmod(0o755)
        self.assertIn("git push failed", self.tgrun("pr", expect=3).stderr)
        self.assertEqual((self.remote_git("rev-parse", branch), self.forge_state()["requests"]), (main, []))

    def test_the_users_own_commits_go_only_where_they_say(self):
        self.git("push", "-q", "origin", "main:release")
        self.git("switch", "-qc", "local", "--track", "origin/release")
        self.commit({"private": ""})
        self.run_jobs([making("a")])
        self.assertIn("1 commit that origin/release lacks", self.tgrun("pr", expect=2).stderr)
        self.assertIn("no branch", self.tgrun("pr", "--base", "nowhere", expect=2).stderr)
        self.assertEqual(self.remote_branches(), ["main", "release"])
        self.tgrun("pr", "--base", "release")
        self.assertIn("It also holds 1 commit", self.request()["text"])
        self.assertEqual(self.json("pr")["base"], "release")

    def test_a_branch_that_the_remote_lacks_is_proposed_to_the_default(self):
        self.git("switch", "-qc", "idea")
        self.run_jobs([making("a")])
        self.assertEqual(self.json("pr")["base"], "main")
        self.commit({"later": ""})
        self.assertIn("tgrun rebase", self.tgrun("pr").stderr)

    def test_the_checks_run_again_without_the_uncommitted_files(self):
        self.write("needed", "")
        self.run_jobs([job("a", "touch a", "test -e a && test -e needed")])
        self.assertIn("red without the run's uncommitted files", self.tgrun("pr").stderr)
        self.assertTrue(self.request()["draft"])
        self.assertRegex(self.request()["text"], r"(?s)0 verified.*`a` is \*\*red on what is pushed.*`needed`")
        self.assertNotIn("needed", self.pushed_files())

        self.run_jobs([making("a")], "--fresh")
        request = self.json("pr")
        self.assertEqual((request["draft"], "ran again on what is pushed" in request["text"]), (False, True))

    def test_the_text_fits_and_nothing_in_it_comes_alive_or_leaks(self):
        self.env.update(GH_TOKEN=TOKEN, DB_PASSWORD="s3cret-of-the-day")
        lively = (f"@all fixes #1 <img src=x> `` {TOKEN} s3cret-of-the-day https://u:pw@host/ "
                  f"{self.work}/src {self.root}/home/x ")
        self.run_jobs([{"id": f"t{number}", "run": "touch a", "title": lively + "é" * 300} for number in range(90)],
                      "--only", "t0", goal=f"Closes #2 @you\n/merge\r/close\n```\n{lively}\n" + "`x\n" * 9000,
                      isolation="worktree")
        self.tgrun("pr")
        title, text = self.request()["title"], self.request()["text"]
        self.assertIn("no room here for", text)
        self.assertRegex(text, r"`[^\n]*\./src ~/x")
        for leak in [TOKEN, "s3cret", "u:pw", str(self.root)]:
            self.assertNotIn(leak, text)
        self.assertNotRegex(outside_code(f"{title}\n{text}"), r"(?m)@|#\d|<img|^/|`")

    def test_a_remote_that_is_no_forge_is_named_and_another_host_is_known_by_its_login(self):
        self.run_jobs([making("a")])
        self.assertIn("--remote: origin", self.tgrun("pr", "--remote", "nowhere", expect=2).stderr)
        self.git("remote", "set-url", "origin", f"{self.forge}/acme/app.git")
        self.assertIn("neither on GitHub nor on GitLab", self.tgrun("pr", expect=2).stderr)
        self.git("config", "--global", f"url.{self.forge}/.insteadOf", "git@work:")
        self.git("remote", "set-url", "origin", "git@work:acme/app.git")
        self.install("ssh", 'test "$*" = "-G work" && echo hostname code.example.invalid')
        self.assertIn("glab auth login --hostname code.example.invalid", self.tgrun("pr", expect=2).stderr)
        with self.on_forge() as state:
            state.update(host="code.example.invalid", login="glab")
        self.assertIn("code.example.invalid/acme/app/-/merge_requests/1", self.tgrun("pr").stdout)

    def test_nothing_is_proposed_of_a_run_that_changed_nothing(self):
        self.run_jobs([job("a", "true")])
        self.assertIn("nothing to propose", self.tgrun("pr", expect=2).stderr)

    def test_neither_a_step_nor_a_model_gets_to_push(self):
        self.run_jobs([making("a"), job("b", f'{TGRUN} -C "$CHECKOUT" pr 2> "$NOTES/said"; touch b', deps=["a"])],
                      sandbox="off")
        self.assertIn("a step of the run cannot push", self.note("said"))
        tools = Client(self).request("tools/list")["result"]["tools"]
        self.assertEqual([tool["name"] for tool in tools if re.search(r"(^|_)(pr|push|pull)($|_)", tool["name"])], [])
        self.assertEqual((self.remote_branches(), self.forge_state()["calls"]), (["main"], 0))

    def test_no_step_sees_a_forges_token_or_settings(self):
        folders = {"GH_CONFIG_DIR": "home/gh", "GLAB_CONFIG_DIR": "home/glab", "XDG_CONFIG_HOME": "home/xdg"}
        self.env.update({name: str(self.root / folder) for name, folder in folders.items()},
                        GH_TOKEN=TOKEN, GITHUB_TOKEN=TOKEN, GH_ENTERPRISE_TOKEN=TOKEN, GITLAB_TOKEN=TOKEN)
        for folder in [".config/gh", ".config/glab-cli", "gh", "glab", "xdg/gh", "xdg/glab-cli"]:
            self.write(f"../home/{folder}/hosts.yml", f"token: {TOKEN}\n")
        self.write("../home/shown.yml", "in sight\n")

        def seen(files, task={}, **keys):
            look = f'env >> "$NOTES/seen"; {files}'
            (self.notes / "seen").write_text("")
            self.run_jobs([job("a", look, look, **task)], "--fresh", setup=look,
                          reviewer=f"{look}; echo 'VERDICT: PASS — I looked'", **keys)
            return self.note("seen")
        files = f'find {self.root}/home -name "*.yml" -exec cat {{}} + >> "$NOTES/seen" || true'
        in_sandbox = seen(files, sandbox=self.sandbox(readable=[str(self.root / "home")]))
        for text in in_sandbox, seen("true", sandbox="off"):
            self.assertEqual(set(re.findall(r"TGRUN_ROLE=(\w+)", text)) & {"setup", "executor", "gate"},
                             {"setup", "executor", "gate"})
            self.assertNotIn(TOKEN, text)
        self.assertIn("in sight", in_sandbox)
        self.assertIn(f"GH_TOKEN={TOKEN}", seen("true", sandbox="off", env={"GH_TOKEN": "${GH_TOKEN}"}))
