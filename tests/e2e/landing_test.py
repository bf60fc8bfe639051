"""Landing on the run's branch, and what a person can do with the result."""

import json
import random

from support.project import wait_for
from support.repository import Repository, await_note, job


class Landing(Repository):
    def race(self, tasks, first, second, expect=0, **keys):
        """Both tasks start from the base, and `first` lands before `second` ends its work."""
        for task in tasks:
            wait = await_note(f"{second}-started" if task["id"] == first else "go")
            wait = f'touch "$NOTES/{task["id"]}-started"; {wait}; '
            holder, key = (task["env"], "SCRIPT") if "prompt" in task else (task, "run")
            holder[key] = wait + holder[key]
        for note in self.notes.iterdir():
            note.unlink()
        self.plan(self.jobs(tasks, **keys))
        engine = self.start("plan.yaml", "--fresh")
        wait_for(lambda: self.note(f"{second}-started") is not None and self.statuses()[first] == "done", first)
        (self.notes / "go").touch()
        self.assertEqual(engine.wait(), expect, (self.root / "background.err").read_text())

    def test_tasks_that_pass_alone_and_break_together_never_land_the_broken_tree(self):
        self.commit({"lib.sh": "greet() { echo hi; }\n", "use_1.sh": ". ./lib.sh; greet\n",
                     "check.sh": 'for use in use_*.sh; do sh "$use" || exit 1; done\n'})
        rename = "sed -i s/greet/hello/ lib.sh use_*.sh"
        call = 'echo ". ./lib.sh; $(cut -d\\( -f1 lib.sh)" > use_2.sh'
        for first, second in [("rename", "call"), ("call", "rename")]:
            self.race([job("rename", rename, "sh check.sh"), job("call", call, "sh use_2.sh")], first, second,
                      max_attempts=1)
            alone, again = self.task(second)["attempts"]
            self.assertEqual(([check["exit_code"] for check in alone["gate"]], alone["verdict"]), ([0], "PASS"))
            self.assertIn("merged onto what other tasks have landed", alone["failure"])
            self.assertEqual(again["status"], "passed")
            ever_held = self.git("reflog", "--format=%H", self.branch()).split()
            self.assertEqual(len(ever_held), 3)
            for commit in ever_held:
                self.shell(f'cd "$(mktemp -d -p ~)" && git -C "$CHECKOUT" archive {commit} | tar x && sh check.sh')

    def test_the_gate_of_a_task_that_landed_meanwhile_has_to_stay_green(self):
        self.race([job("strict", "touch strict", "test ! -e banned"),
                   job("late", "test $TGRUN_ATTEMPT = 1 && touch banned || rm banned", "true")], "strict", "late")
        self.assertIn("`test ! -e banned` of task strict", self.failures("late")[0])
        self.assertNotIn("banned", self.landed_files())

    def test_work_that_failed_a_check_at_landing_cannot_land_unmended(self):
        self.race([job("strict", "touch strict", "test ! -e banned"), job("late", "touch banned", "true")],
                  "strict", "late", expect=1)
        self.assertEqual(["`test ! -e banned` of task strict" in cause for cause in self.failures("late")], [True] * 4)
        self.tgrun("plan.yaml", expect=1)
        self.assertNotIn("banned", self.landed_files())

        self.write("plan.yaml", (self.work / "plan.yaml").read_text().replace("test ! -e banned", "test -e strict"))
        self.tgrun("plan.yaml")
        self.assertIn("banned", self.landed_files())

    def test_a_merge_that_changes_nothing_spares_only_the_tasks_own_checks(self):
        self.race([job("a", "touch x", "test -e x"), job("b", "touch x y", "test -e y")], "a", "b")
        self.assertEqual([check["run"] for check in self.task("b")["attempts"][0]["landing_gate"]], ["test -e x"])

    def test_identical_checks_run_once_at_landing(self):
        self.race([{"id": name, "run": f"touch {name}", "validation": {"run": f"test -e {name}"}} for name in "ab"],
                  "a", "b", isolation="worktree", validation={"run": "true"})
        self.assertEqual([check["run"] for check in self.task("b")["attempts"][0]["landing_gate"]],
                         ["test -e b", "true", "test -e a"])

    def test_a_conflict_goes_back_with_the_files_named_and_the_work_carried(self):
        resolve = ('case $TGRUN_ATTEMPT in 1) echo b > README; echo kept > other;; '
                   '2) cat "$TGRUN_FEEDBACK" README > "$NOTES/seen";; 3) echo both > README;; esac')
        self.race([job("a", "echo a > README"), job("b", resolve, max_attempts=2)], "a", "b")
        self.assertRegex(self.note("seen"), r"(?s)conflicts in these files: README\n.*\n<<<<<<< .*\na\n=======\nb\n")
        self.assertIn("left conflict markers in README", self.failures("b")[1])
        self.assertEqual((self.landed("README"), self.landed("other")), ("both\n", "kept\n"))

    def test_an_edit_does_not_follow_its_file_to_a_protected_path(self):
        self.commit({"check.sh": "a line\n" * 20})
        self.race([job("a", "mkdir tests; mv check.sh tests"),
                   job("b", "test ! -e check.sh || echo true >> check.sh", protect="tests/**")], "a", "b")
        self.assertIn("changes protected paths: tests/check.sh", self.failures("b")[0])
        self.assertNotIn("true", self.landed("tests/check.sh"))

    def test_a_task_that_waits_for_its_provider_holds_up_no_landing_with_its_lock(self):
        plan = self.jobs([job("first", "touch first", "true", locks="db", priority=9),
                          job("waits", 'touch "$NOTES/turned-away"; exit 75', locks="db", worker="busy", deps="first"),
                          job("late", f"{await_note('turned-away')}; touch late")])
        plan["workers"]["busy"] = {"run": """echo '{"retry_after": 3600}' > "$TGRUN_USAGE"; eval "$SCRIPT\""""}
        self.plan(plan)
        self.start("plan.yaml")
        wait_for(lambda: self.note("turned-away") is not None and self.statuses()["late"] == "done", "the landing")
        self.assertEqual(self.statuses()["waits"], "waiting")

    def test_a_message_names_the_file_that_an_edit_has_followed(self):
        self.race([job("a", "git mv README NOTES"), job("b", "echo b >> README")], "a", "b")
        self.assertIn("This changes NOTES.", self.git("log", "-1", "--format=%b", self.branch()))

    def test_a_union_merge_is_no_conflict(self):
        self.commit({".gitattributes": "README text merge=union\n"})
        self.race([job(name, f"echo {name} >> README") for name in "ab"], "a", "b")
        self.assertEqual((self.failures("b"), self.landed("README")), ([None], "A project.\na\nb\n"))

    def test_a_commit_that_is_taken_off_the_branch_is_named_and_outlasts_a_prune(self):
        self.run_jobs([job("a", "touch a"), job("b", "touch b", deps="a")], "--only", "a")
        mine = self.git("commit-tree", "-p", self.branch(), "-m", "Mine", "HEAD^{tree}").strip()
        self.git("branch", "-f", self.branch(), mine)
        self.assertIn(f"displaced/{mine}", self.tgrun("resume").stderr)
        self.tgrun("prune", "all")
        self.assertIn(mine, self.git("for-each-ref"))

    def test_a_landing_that_a_kill_cut_off_from_its_event_is_the_runs_own(self):
        self.run_jobs([job("a", 'touch a; echo >> "$NOTES/paid"')])
        landing = next(n for n, event in enumerate(self.events()) if event.get("role") == "land")
        self.log().write_bytes(b"".join(self.log().read_bytes().splitlines(keepends=True)[:landing + 1]))
        self.assertNotIn("did not make", self.tgrun("resume").stderr)
        self.assertEqual(self.git("for-each-ref", "refs/tgrun/*/displaced/*"), "")
        self.assertEqual((self.note("paid"), self.head(self.branch() + "^")), ("\n", self.head("main")))

    def test_a_command_that_conflicts_runs_again_on_the_new_tip(self):
        self.race([{"id": name, "run": f"echo {name} >> README; echo $TGRUN_ATTEMPT >> {name}"} for name in "ab"],
                  "a", "b", isolation="worktree")
        self.assertEqual((self.landed("README"), self.landed("b")), ("A project.\na\nb\n", "1\n2\n"))

    def test_a_crash_between_moving_the_branch_and_logging_it_lands_nothing_twice(self):
        self.run_jobs([job("a", 'echo once >> file; echo >> "$NOTES/runs"', "true")])
        lines = self.log().read_text().splitlines(keepends=True)
        intent = next(n for n, line in enumerate(lines) if json.loads(line).get("role") == "land")
        for kept in range(intent, len(lines)):
            self.log().write_text("".join(lines[:kept]))
            self.tgrun("resume")
            self.assertEqual(self.git("rev-list", f"main..{self.branch()}").split(), [self.task("a")["commit"]])
            self.assertEqual((self.landed("file"), self.note("runs")), ("once\n", "\n"))
            self.git("update-ref", f"refs/heads/{self.branch()}", json.loads(lines[intent])["commit"])

    def test_a_run_killed_at_seeded_instants_lands_each_task_once(self):
        self.plan(self.jobs([job(f"t{n}", f"echo {n} > file{n}", f"test -e file{n}") for n in range(6)]))
        chance = random.Random(3)
        written = 0
        for _ in range(12):
            engine = self.start("plan.yaml", "-j3")
            written += chance.randint(4, 14)
            wait_for(lambda: engine.poll() is not None or
                     sum(log.read_text().count("\n") for log in self.store.glob("runs/*/events.ndjson")) > written,
                     "events")
            engine.kill()
            if engine.wait() == 0:
                break
        self.tgrun("resume")
        tasks = self.git("log", "--format=%(trailers:key=Tgrun-Task,valueonly)", f"main..{self.branch()}").split()
        self.assertEqual(sorted(tasks), [f"t{n}" for n in range(6)])
        self.tgrun("verify", "--at-tip")

    def test_a_lock_that_a_killed_git_left_on_the_runs_refs_stops_no_resume(self):
        self.run_jobs([job("a", "echo x > file", 'test -e "$NOTES/ready"', max_attempts=1)], expect=1)
        run = self.json("status")["run"]
        for ref in [f"heads/tgrun/{run}", f"tgrun/{run}/tip", f"tgrun/{run}/attempts/a/2"]:
            self.write(f".git/refs/{ref}.lock", "")
        (self.notes / "ready").touch()
        self.tgrun("resume")

    def test_the_branch_stays_where_it_is_while_it_is_checked_out(self):
        self.run_jobs([job("a", "touch a"), job("b", "touch b", deps="a")], "--only", "a")
        self.git("checkout", "-q", self.branch())
        before = self.checkout(), self.head()
        done = self.tgrun("plan.yaml")
        self.assertEqual((self.checkout(), self.head()), before)
        self.assertIn("git merge --ff-only refs/tgrun/", done.stderr)
        self.tgrun("verify")
        self.tgrun("apply")
        self.assertTrue(self.exists("b"))

    def test_an_edited_task_adds_a_commit_and_an_edited_check_adds_none(self):
        self.run_jobs([job("a", "echo 1 > file", "true"), job("b", "false", max_attempts=1)], expect=1)
        first = self.task("a")["commit"]
        self.run_jobs([job("a", "echo 1 > file", "test -e file"), job("b", "false", max_attempts=1)], expect=1)
        self.assertEqual((self.task("a")["commit"], self.head(self.branch())), (first, first))
        self.run_jobs([job("a", "echo 2 >> file")])
        self.assertEqual((self.head(f"{self.branch()}^"), self.landed("file")), (first, "1\n2\n"))


class Helping(Repository):
    def test_a_note_joins_the_feedback(self):
        self.run_jobs([job("a", "grep -c 'use the blue one' > found; true", "grep 1 found", max_attempts=1)], expect=1)
        self.tgrun("retry", "a", "--note", "use the blue one")

    def test_a_persons_commit_is_gated_and_reviewed_like_any_attempt(self):
        self.run_jobs([job("a", 'echo >> "$NOTES/runs"; echo bad > file', "grep good file", max_attempts=1)], expect=1,
                      protect="README")
        self.git("checkout", "-q", "-b", "fix", self.task("a")["attempts"][0]["ref"])
        self.tgrun("retry", "a", "--from", self.commit({"file": "still bad\n"}), expect=1)
        self.tgrun("retry", "a", "--from", self.commit({"file": "good\n", "README": "mine"}), expect=1)
        self.assertIn("protected", self.failures("a")[-1])
        self.assertIn("names no commit", self.tgrun("retry", "a", "--from", "nothing", expect=2).stderr)
        self.commit({"README": "A project.\n"})
        self.tgrun("retry", "a", "--from", "fix")
        self.assertEqual((self.task("a")["attempts"][-1]["verdict"], self.landed("file"), self.note("runs")),
                         ("PASS", "good\n", "\n"))
