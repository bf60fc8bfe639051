"""The event log, retention and checkpoints."""

import os
import time

from support.project import Project, sealed, staffed

GATED = [{"id": "t", "run": "true", "max_attempts": 1, "validation": {"run": "test -e ok"}}]


class Replay(Project):
    def forge(self, events):
        return self.write("forged.ndjson", "".join(sealed({**event, "seq": n}) for n, event in enumerate(events, 1)))

    def test_a_log_replays_alone_and_to_any_event(self):
        self.run_plan(GATED, expect=1)
        copy = self.forge(self.events())
        status = self.json("status")
        self.tgrun("prune", "all")
        self.assertEqual(self.json("replay", copy), status)
        early = self.json("replay", copy, "--until", 5)
        self.assertEqual((early["status"], early["tasks"][0]["status"], early["seq"]), ("running", "running", 5))

    def test_a_promotion_with_no_green_gate_is_refused_even_with_right_checksums(self):
        self.run_plan(GATED, expect=1)
        events = self.events()
        gate = next(n for n, event in enumerate(events) if event.get("role") == "gate")
        promotion = {"ts": 0, "type": "task_done", "task": "t", "attempt": 1, "contract": events[gate]["contract"],
                     "verified": True}
        for kept in (gate, gate + 1, gate + 2):
            done = self.tgrun("replay", self.forge(events[:kept] + [promotion]), expect=3)
            self.assertIn(f'forged.ndjson:{kept + 1}: illegal task_done of task "t": no proof: its gate has not run '
                          "green", done.stderr)

        del events[1]["plan"]["tasks"][0]["validation"]
        self.assertIn("contract is not the plan's",
                      self.tgrun("replay", self.forge(events[:gate] + [promotion]), expect=3).stderr)

    def test_a_torn_last_line_is_dropped(self):
        self.run_plan(GATED, expect=1)
        log = self.log()
        log.write_bytes(log.read_bytes()[:-25])
        self.assertEqual(self.json("status")["status"], "interrupted")
        self.write("ok", "")
        self.tgrun("plan.yaml")
        self.assertEqual([event["seq"] for event in self.events()], list(range(1, len(self.events()) + 1)))

    def test_damage_or_a_newer_format_is_reported_and_the_file_left_alone(self):
        self.run_plan(GATED, expect=1)
        log = self.log()
        whole = log.read_text()
        for old, new, message in [('"exit_code":1', '"exit_code":0', "events.ndjson:8: the line is damaged"),
                                  ('"format":1', '"format":2', "events.ndjson:1: the log has format 2")]:
            log.write_text(whole.replace(old, new))
            for command in ("plan.yaml", "resume", "status"):
                self.assertIn(message, self.tgrun(command, expect=3).stderr)
            self.assertEqual(log.read_text(), whole.replace(old, new))
        self.tgrun("plan.yaml", "--fresh", expect=1)
        self.assertEqual(len(self.json("list")), 1)


class Retention(Project):
    def age(self, days):
        then = time.time() - days * 86400
        os.utime(self.log(), (then, then))
        return self.run_folder().name

    def runs(self):
        return {folder.name for folder in (self.store / "runs").iterdir()}

    def test_the_next_run_removes_runs_unwritten_for_30_days(self):
        self.run_plan([{"id": "a", "run": "echo out"}])
        young = self.age(29)
        self.tgrun("plan.yaml")
        self.age(31)
        self.tgrun("plan.yaml")
        self.assertEqual(self.runs(), {young, self.run_folder().name})
        self.assertEqual(self.json("prune")["removed"], [])
        self.assertEqual(self.json("prune", "72h")["removed"], [young])
        self.assertIn("must have a unit", self.tgrun("prune", "30", expect=2).stderr)

    def test_a_folder_that_is_no_run_is_never_removed(self):
        (self.store / "runs/experiment").mkdir(parents=True)
        self.assertEqual(self.json("prune", "all")["removed"], [])
        self.assertEqual(self.runs(), {"experiment"})

    def test_a_live_run_is_never_removed(self):
        self.plan([{"id": "a", "run": "touch started; until test -e go; do sleep 0.01; done"}])
        engine = self.start("plan.yaml")
        self.wait_for_file("started")
        live = self.age(99)
        self.tgrun("-", input="tasks: [{id: a, run: 'true'}]")
        self.assertEqual(self.json("prune", "all")["live"], [live])
        self.assertEqual(self.runs(), {live})
        self.write("go", "")
        self.assertEqual(engine.wait(), 0)


class Restore(Project):
    def files_of(self, folder):
        return {str(path): path.read_bytes() for path in (self.work / folder).rglob("*") if path.is_file()}

    def test_restore_goes_back_to_before_a_task_and_never_touches_the_users_git(self):
        self.git("init", "-q")
        self.write("kept", "committed\n")
        self.git("add", ".")
        self.git("commit", "-qm", "Start")
        self.write("kept", "uncommitted\n")
        self.write("untracked", "mine\n")
        self.env["GIT_INDEX_FILE"] = str(self.work / ".git/index")  # As in a git hook.
        users_git = self.files_of(".git")
        self.run_plan(staffed([{"id": "t", "prompt": "Do it.", "validation": {"run": "test $TGRUN_ATTEMPT = 2"}},
                               {"id": "later", "deps": "t", "run": "touch later"}],
                              worker="echo attempt $TGRUN_ATTEMPT > kept; rm -f untracked; touch new",
                              isolation="shared"))
        finished = self.files_of(".")

        self.assertIn("Reopened, as their work came after that: t, later", self.tgrun("restore", "t").stdout)
        self.assertEqual((self.read("kept"), self.read("untracked")), ("uncommitted\n", "mine\n"))
        self.assertFalse(self.exists("new") or self.exists("later"))
        self.assertEqual(self.statuses(), {"t": "pending", "later": "pending"})
        self.assertEqual(self.json("status")["status"], "interrupted")
        self.tgrun("restore", "--undo")
        self.assertEqual(self.files_of("."), finished)
        self.tgrun("restore", "t", "--attempt", 2)
        self.assertEqual(self.read("kept"), "attempt 1\n")
        self.assertEqual(self.files_of(".git"), users_git)
        self.assertIn("has no checkpoint", self.tgrun("restore", "later", expect=2).stderr)

    def test_what_any_restore_saved_can_be_had_back_and_the_plan_stays(self):
        self.run_plan(staffed([{"id": "t", "prompt": "Do it."}]))
        self.write("notes", "mine")
        self.plan("# Edited.\n" + self.read("plan.yaml"))
        first = self.json("restore", "t")
        self.assertEqual((first["removed"], self.lines("plan.yaml")[0]), (["notes"], "# Edited."))
        self.tgrun("restore", "t")
        self.tgrun("restore", "--saved", first["saved"][:12])
        self.assertEqual(self.read("notes"), "mine")

    def test_the_files_that_count_are_those_that_count_for_the_users_git(self):
        self.git("init", "-q")
        self.write(".gitignore", ".env\n*.cfg\n")
        self.write("service/app.cfg", "good")
        self.git("add", "-f", ".")
        self.run_plan(staffed([{"id": "t", "prompt": "Do it."}], worker="echo TOKEN > .env; echo bad > app.cfg",
                              workdir="service", isolation="shared"))
        prompt = next((self.run_folder() / "logs").glob("*.reviewer.prompt")).read_text()
        self.assertEqual(("+bad" in prompt, "TOKEN" in prompt), (True, False))
        self.tgrun("restore", "t")
        self.assertEqual((self.read("service/app.cfg"), self.exists("service/.env")), ("good", True))

    def test_a_store_and_a_nested_repository_inside_the_folder_are_left_out(self):
        self.env["TGRUN_HOME"] = str(self.work / "state")
        self.git("init", "-q", "nested")
        self.write("nested/file", "theirs")
        self.run_plan(staffed([{"id": "t", "prompt": "Do it."}], worker="touch new"))
        self.tgrun("restore", "t")
        self.assertEqual((self.exists("new"), self.read("nested/file")), (False, "theirs"))
        self.assertEqual(self.statuses(), {"t": "pending"})

    def test_a_huge_folder_gets_one_warning_and_the_run_goes_on(self):
        os.truncate(self.write("sparse", ""), 600 << 20)
        done = self.run_plan(staffed([{"id": name, "prompt": "Do it."} for name in "ab"]))
        self.assertEqual(done.stderr.count("no checkpoint: the folder holds more than"), 1)
        self.assertIn("512 MiB", self.tgrun("restore", "a", expect=2).stderr)
