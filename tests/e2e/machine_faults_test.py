"""Disks that fill up or turn read-only, engines that meet, and clocks that jump."""

import signal
from pathlib import Path

from support.mounts import Mounts
from support.project import Project, held, is_sanitized, staffed, wait_for
from support.repository import Repository, await_note, job

DAY_SECONDS = 86400
COUNT = 'echo $TGRUN_TASK >> "$NOTES/runs"'


class Worktrees(Repository):
    def assert_landed_once(self, names):
        run = self.json("status")
        self.assertEqual({task["id"]: task["status"] for task in run["tasks"]}, dict.fromkeys(names, "done"))
        trailers = self.git("log", "--format=%(trailers:key=Tgrun-Task,valueonly)", f"main..{run['branch']}")
        self.assertCountEqual(trailers.split(), names)
        self.assertEqual(self.git("diff", "--name-status", "main", run["branch"]).splitlines(),
                         [f"A\t{name}" for name in names])

    def errors(self):
        return (self.root / "background.err").read_text()

    def finish_after_fault(self, status, cause, mend):
        """The run may have got by without the disk. If not, it has named the cause and charged no attempt."""
        mend()
        errors = self.errors()
        (self.root / "background.err").write_text("")
        if status != 0:
            self.assertEqual(status, 3, errors)
            self.assertRegex(errors, cause)
            charged = [attempt["failure"] for run in self.json("list")
                       for task in self.json("status", "--run", run["run"])["tasks"]
                       for attempt in task["attempts"] if attempt["status"] == "failed"]
            self.assertEqual(charged, [], errors)
            self.tgrun("plan.yaml")


class FullDisks(Worktrees):
    def setUp(self):
        super().setUp()
        self.commit({"copy": self.read("README")})

    def run_with_room(self, mounts, folder, sizes):
        """Each size runs out at another write. The steps themselves need no room."""
        self.plan(self.jobs([job(name, f"touch {name}", f"test -e {name} && cmp README copy") for name in "ab"]))
        statuses = []
        for size in sizes:
            with self.subTest(free_bytes=size):
                mounts.leave_free(folder, size)
                statuses.append(self.start("plan.yaml").wait())
                # Of a ref that it cannot write, git does not say why.
                self.finish_after_fault(statuses[-1], "No space left on device|(couldn't|unable to) write",
                                        lambda: mounts.make_room(folder))
                self.assert_landed_once(["a", "b"])
            self.tgrun("prune", "all")
        self.assertGreater(statuses.count(3), len(sizes) / 2)
        self.git("fsck", "--no-dangling")

    def test_a_store_that_fills_up_at_any_point_of_a_worktree_run_costs_only_a_resume(self):
        mounts = Mounts(self)
        self.store.mkdir()
        mounts.tmpfs(self.store)
        self.run_with_room(mounts, self.store, [pages * 4096 for pages in (0, 2, 5, 9, 14, 20, 27, 35, 44, 54)])

    def test_a_repository_that_fills_up_costs_only_a_resume(self):
        mounts = Mounts(self)
        git = self.work / ".git"
        git.rename(self.root / "git")
        git.mkdir()
        mounts.tmpfs(git)
        mounts.run("cp", "-rT", self.root / "git", git)
        self.run_with_room(mounts, git, [pages * 4096 for pages in (0, 3, 6, 9, 12)])


class ReadOnlyStore(Worktrees):
    """Linux refuses a remount while the log is open, so a read-only view is laid over the store instead."""

    def test_a_store_that_turns_read_only_under_a_step_stops_the_run_and_it_resumes(self):
        mounts = Mounts(self)
        wait = f'touch "$NOTES/started"; {await_note("go")}'
        for step, first in [("executor", job("a", f"touch a; {wait}; echo report", "true")),
                            ("gate", job("a", "touch a", f"{wait}; echo output"))]:
            with self.subTest(step=step):
                for note in self.notes.iterdir():
                    note.unlink()
                self.plan(self.jobs([first, job("b", "touch b", "true", deps="a")]))
                engine = self.start("plan.yaml", "--fresh")
                wait_for(lambda: self.note("started") is not None, "the step")
                mounts.bind(self.store, self.store, "-o", "ro")
                (self.notes / "go").touch()
                status = engine.wait()
                self.assertEqual(self.own_processes(), [])
                self.finish_after_fault(status, "Read-only file system", lambda: mounts.run("umount", self.store))
                self.assertNotEqual(status, 0)
                self.assert_landed_once(["a", "b"])

    def test_a_read_only_store_is_read_and_takes_no_engine(self):
        self.run_plan([{"id": "a", "run": "echo report"}, {"id": "b", "run": f"{COUNT}; false"}], expect=1)
        reads = [["list"], ["status"], ["show", "b"], ["logs", "a"], ["result", "a"], ["memory"]]
        before = [self.json(*command) for command in reads]
        Mounts(self).bind(self.store, self.store, "-o", "ro")
        for command in [["plan.yaml"], ["plan.yaml", "--fresh"], ["resume"], ["skip", "b"]]:
            self.assertIn("Read-only file system", self.tgrun(*command, expect=3).stderr)
        self.assertEqual([self.json(*command) for command in reads], before)
        self.assertEqual(self.note("runs"), "b\n")


class TwoEngines(Worktrees):
    def start_until_it_works(self):
        self.plan(self.jobs([job("a", f"{COUNT}; {await_note('go')}; touch a", "test -e a")]))
        engine = self.start("plan.yaml")
        wait_for(lambda: self.note("runs"), "the executor")
        return engine

    def test_of_the_engines_that_race_for_a_killed_run_one_takes_it_up(self):
        first = self.start_until_it_works()
        first.kill()
        first.wait()
        engines = [self.start(command) for command in ("plan.yaml", "resume", "plan.yaml", "resume")]
        wait_for(lambda: [engine.poll() for engine in engines].count(None) <= 1, "three engines to be refused")
        (self.notes / "go").touch()
        self.assertEqual(sorted(engine.wait() for engine in engines), [0, 3, 3, 3], self.errors())
        self.assertEqual([event["type"] for event in self.events()].count("run_started"), 2)
        self.assert_landed_once(["a"])

    def test_an_engine_that_is_frozen_keeps_its_run(self):
        engine = self.start_until_it_works()
        engine.send_signal(signal.SIGSTOP)
        self.assertIn("already running", self.tgrun("plan.yaml", expect=3).stderr)
        self.assertEqual(self.json("prune", "all")["removed"], [])
        (self.notes / "go").touch()
        engine.send_signal(signal.SIGCONT)
        self.assertEqual((engine.wait(), self.note("runs")), (0, "a\n"))
        self.assert_landed_once(["a"])


class JumpingClock(Project):
    """libfaketime moves the time of day and leaves the monotonic clock alone, as setting the date does."""

    def setUp(self):
        super().setUp()
        if is_sanitized():
            self.skipTest("libfaketime and ASan both have to be the first library")
        library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
        if library is None:
            self.skipTest("faketime is not installed")
        self.set_clock(0)
        self.env.update(LD_PRELOAD=str(library), FAKETIME_TIMESTAMP_FILE=str(self.root / "clock"), NO_FAKE_STAT="1",
                        FAKETIME_NO_CACHE="1", FAKETIME_DONT_FAKE_MONOTONIC="1", FAKETIME_FORCE_MONOTONIC_FIX="0")

    def set_clock(self, days):
        self.write("../next-clock", f"{days * DAY_SECONDS:+}\n").rename(self.root / "clock")

    def assert_the_log_saw_a_jump_of(self, days):
        times = [event["ts"] for event in self.events()]
        self.assertEqual(round((times[-1] - times[0]) / 1000 / DAY_SECONDS), days)

    def test_a_jump_forwards_times_no_step_out(self):
        # The output after the jump wakes whatever watches the step.
        step = f"{held('go')}; echo awake; sleep 1.2"
        self.plan(staffed([{"id": "command", "run": step}, {"id": "worker", "prompt": "Do it."}], step, timeout="1h",
                          max_attempts=1))
        engine = self.start("plan.yaml")
        self.wait_for_file("go.started")
        self.wait_for_status(command="running", worker="running")
        self.set_clock(2)
        self.write("go", "")
        self.assertEqual(engine.wait(), 0)
        self.assertNotIn("step_lost", self.log().read_text())
        self.assert_the_log_saw_a_jump_of(2)

    def test_a_jump_backwards_puts_off_no_time_out(self):
        self.write("../back", f"{-2 * DAY_SECONDS}\n")
        self.run_plan([{"id": "t", "run": "mv ../back ../clock; sleep 600", "timeout": "2s"}], expect=1)
        self.assertIn("timed out", self.task("t")["cause"])
        self.assertFalse(self.exists("../back"))

    def turned_away_once(self, seconds):
        worker = f"""test -e asked && exit; touch asked; echo '{{"retry_after": {seconds}}}' > $TGRUN_USAGE; exit 75"""
        self.plan(staffed([{"id": "t", "prompt": "Do it."}], worker, max_wait="2h"))
        engine = self.start("plan.yaml")
        wait_for(lambda: any("task_waiting" in log.read_text() for log in self.store.glob("runs/*/events.ndjson")),
                 "the wait")
        return engine

    def test_a_jump_past_max_wait_gives_the_provider_another_try(self):
        engine = self.turned_away_once(3600)
        self.set_clock(2)
        wait_for(lambda: engine.poll() is not None, "the next try")
        self.assertEqual((engine.wait(), self.statuses()), (0, {"t": "done"}))

    def test_a_jump_backwards_does_not_lengthen_a_wait_for_a_provider(self):
        engine = self.turned_away_once(2)
        self.set_clock(-2)
        wait_for(lambda: engine.poll() is not None, "the next try")
        self.assertEqual((engine.wait(), self.statuses()), (0, {"t": "done"}))

    def test_no_duration_is_negative_after_a_jump_backwards(self):
        self.plan([{"id": "a", "run": held("go")}, {"id": "b", "deps": "a", "run": "true"}])
        engine = self.start("plan.yaml")
        self.wait_for_file("go.started")
        self.set_clock(-2)
        texts = [self.tgrun("ps").stdout]
        self.write("go", "")
        self.assertEqual(engine.wait(), 0)
        texts += [self.read("../background.err"), self.tgrun("status").stdout, self.tgrun("show", "a").stdout]
        self.assertNotRegex("".join(texts), r"[ (]-\d")
        run = self.json("status")
        self.assertGreaterEqual(min(value for key, value in run["metrics"].items() if key.endswith("_ms")), 0)
        self.assertEqual(self.json("replay", self.log()), run)

    def test_a_run_that_starts_after_a_jump_backwards_is_the_one_that_goes_on(self):
        self.run_plan([{"id": "a", "run": "echo a >> ran"}, {"id": "b", "deps": "a", "run": "test ! -e broken"}])
        self.set_clock(-2)
        self.write("broken", "")
        self.tgrun("plan.yaml", expect=1)
        self.assertEqual(self.statuses(), {"a": "done", "b": "failed"})
        (self.work / "broken").unlink()
        self.tgrun("plan.yaml")
        self.assertEqual(self.lines("ran"), ["a", "a"])

    def test_pruning_spares_runs_from_the_future_and_live_ones_from_the_past(self):
        self.run_plan([{"id": "a", "run": "true"}])
        stopped = self.run_folder().name
        self.plan([{"id": "a", "run": held("go")}])
        engine = self.start("plan.yaml")
        self.wait_for_file("go.started")
        live = self.run_folder().name
        self.set_clock(-400)
        self.assertEqual(self.json("prune")["removed"], [])
        self.set_clock(400)
        pruned = self.json("prune")
        self.assertEqual((pruned["removed"], pruned["live"]), ([stopped], [live]))
        self.write("go", "")
        self.assertEqual(engine.wait(), 0)
