"""tgrun doctor, and roles and grants as a command worker meets them."""

import json
import re

from support.container import enter_container
from support.project import PASS
from support.repository import Repository, job


class Doctor(Repository):
    def symptoms(self, *args, expect=0):
        return {found["subject"]: found for found in self.json("doctor", *args, expect=expect)}

    def install(self, name, script):
        self.write(f"../bin/{name}", f"#!/bin/sh\n{script}").chmod(0o755)
        self.env["PATH"] = f"{self.root}/bin:/usr/bin:/bin"

    def test_it_finds_each_worker_and_whether_it_is_configured_and_starts_none(self):
        for name in ["claude", "codex", "gemini"]:
            self.install(name, 'touch "$NOTES/started"')
        self.env["GEMINI_API_KEY"] = "a-key-to-keep"
        self.write("../home/.codex/auth.json", "{}")
        self.write("../home/.config/tgrun/config.yaml", "workers: {api: {kind: anthropic, model: m}}")
        found = self.symptoms()
        self.assertEqual([found[name]["state"] for name in ["git", "sandbox", "worker codex", "worker gemini"]],
                         ["ok"] * 4)
        self.assertIn("claude auth login", found["worker claude"]["remedy"])
        self.assertIn("ANTHROPIC_API_KEY is not set", found["worker api"]["detail"])
        self.assertNotIn("a-key-to-keep", json.dumps(found))
        self.assertIsNone(self.note("started"))

    def test_a_login_that_cannot_work_is_not_taken_for_one(self):
        for name in ["codex", "gemini"]:
            self.install(name, "")
        self.write("../home/.codex/config.toml", 'cli_auth_credentials_store = "keyring"')
        self.write("../home/.gemini/oauth_creds.json", "{}")
        found = self.symptoms()
        self.assertIn("keyring is unlocked", found["worker codex"]["remedy"])
        self.assertIn("personal Google login", found["worker gemini"]["detail"])
        self.env["GEMINI_API_KEY"] = "key"
        self.assertEqual(self.symptoms()["worker gemini"]["state"], "ok")
        self.write("../home/.gemini/settings.json", '{"security": {"auth": {"selectedType": "oauth-personal"}}}')
        self.assertEqual(self.symptoms()["worker gemini"]["state"], "note")
        self.write("../home/.gemini/.env", "GOOGLE_CLOUD_PROJECT=of-the-company")
        self.assertEqual(self.symptoms()["worker gemini"]["state"], "ok")

    def test_each_problem_has_its_remedy(self):
        self.install("git", "echo git version 2.30.1")
        enter_container(self, landlock=False)
        self.env["TGRUN_HOME"] = str(self.work / "README/store")
        found = self.symptoms(expect=1)
        for subject, remedy in [("git", "2.38"), ("sandbox", "user namespaces"), ("store", "TGRUN_HOME")]:
            self.assertEqual(found[subject]["state"], "problem")
            self.assertIn(remedy, found[subject]["remedy"])

    def test_a_run_refuses_an_old_git_before_any_work(self):
        self.install("git", 'case "$*" in *" version") echo git version 2.34.1 ;; *) exec /usr/bin/git "$@" ;; esac')
        said = self.run_jobs([job("a", 'touch "$NOTES/spent"')], expect=2).stderr
        self.assertIn("git version 2.34.1 is too old for tgrun. Install git 2.38 or newer", said)
        self.assertIsNone(self.note("spent"))

    def test_with_a_plan_it_runs_the_setup_and_gates_in_a_sandboxed_slot_and_spends_nothing(self):
        checks = ["test -e made.o", "test -e work", 'touch "$CHECKOUT/x"', {"run": "true", "must_fail_first": True}]
        self.plan(self.jobs([job("a", 'touch "$NOTES/spent"', *checks)], setup="touch made.o"))
        before = self.checkout(), self.git("for-each-ref")
        found = self.symptoms("plan.yaml", expect=1)
        self.assertEqual([one["state"] for name, one in found.items() if name.startswith(("setup", "check of a"))],
                         ["ok", "ok", "note", "problem", "problem"])
        self.assertEqual((self.checkout(), self.git("for-each-ref")), before)
        self.assertEqual((self.note("spent"), self.json("list")), (None, []))
        self.plan(self.jobs([job("a", "true", "true")], setup="echo no registry; false"))
        self.assertRegex(self.tgrun("doctor", "plan.yaml", expect=1).stdout, r"problem  setup: .*\n +\| no registry")
        self.plan(self.jobs([job("a", "true", "false")], validation={"run": "true"}))
        self.tgrun("doctor", "plan.yaml")

    def test_it_shows_each_cause_once_and_finds_it_above_a_runners_last_lines(self):
        self.commit({"t.py": "print('TypeError: the cause'); print('noise\\n' * 20); exit(1)"})
        tasks = [{"id": f"t{n}", "prompt": "x", "validation": {"run": f"python3 t.py {n // 2}"}} for n in range(4)]
        self.plan(self.jobs(tasks))
        text = self.tgrun("doctor", "plan.yaml").stdout
        self.assertEqual([text.count(words) for words in ["TypeError: the cause", "same cause as check of t0"]], [1, 1])
        self.plan(self.jobs([job("a", "true", "python3 -m no_runner")]))
        self.assertIn("cannot start", self.tgrun("doctor", "plan.yaml", expect=1).stdout)

    def test_it_points_to_worktreeinclude_for_an_ignored_file_that_a_check_lacks(self):
        self.commit({".gitignore": "plan.yaml\n.env\n*.local\n", ".env": "DATABASE_URL=private\n", "notes.local": "",
                     "t.sh": "test -e .env || { echo DATABASE_URL is not set; exit 1; }"})
        self.plan(self.jobs([job("a", "true", "sh t.sh", "false")]))
        text = self.tgrun("doctor", "plan.yaml").stdout
        self.assertEqual(re.findall(r"has (.*), which is not in git.*\.worktreeinclude", text), [".env"])
        self.assertNotIn("private", text)
        self.commit({".worktreeinclude": ".env\n"})
        self.plan(self.jobs([job("a", "true", "sh t.sh")], validation={"run": "false"}))
        self.assertNotIn(".worktreeinclude", self.tgrun("doctor", "plan.yaml", expect=1).stdout)


class Equipment(Repository):
    def test_a_role_that_only_reads_changes_nothing_with_or_without_the_sandbox(self):
        self.run_jobs([job("a", 'test "$TGRUN_TOOLS" = read && ! touch file', agent="search")])
        self.run_jobs([job("a", "touch file", agent="search", max_attempts=1)], sandbox="off", expect=1)
        self.assertIn("its role only reads", self.failures("a")[0])

    def test_a_command_worker_is_told_its_grants_and_its_reviewer_is_not(self):
        start = """python3 -c 'import json, os; s = json.load(open(os.environ["TGRUN_MCP_CONFIG"]))["mcpServers"]["db"]
os.execv(s["command"], ["sh", *s["args"]])'"""
        self.write("../home/.config/tgrun/config.yaml", "mcp_servers: {db: {run: echo $WORD, env: {WORD: \"it's\"}}}")
        self.run_jobs([job("a", start, tools=["mcp_db"])], reviewer=f'test -z "$TGRUN_MCP_CONFIG" && {PASS}')
        self.assertEqual(self.tgrun("result").stdout, "it's\n")

    def test_the_browser_is_held_by_one_task_at_a_time(self):
        use = 'mkdir "$NOTES/browser" && sleep 0.2 && rmdir "$NOTES/browser"'
        self.run_jobs([job(name, use, tools="@browser") for name in "abc"], max_attempts=1,
                      mcp_servers={"@browser": {"run": "true"}})
