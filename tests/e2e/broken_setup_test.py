"""A setup or a service that the repository's own files have broken costs no agent run, and is no dead end."""

from support.project import wait_for
from support.repository import Repository, job

WORKS = "touch made.o; touch $TMPDIR/up"
BROKEN = "echo no registry; exit 3"
PAY = 'echo $TGRUN_TASK >> "$NOTES/paid"; touch $TGRUN_TASK'
SETUP = {"setup": "sh start.sh"}
SERVICE = {"services": {"db": {"run": "sh start.sh", "ready": "test -e $TMPDIR/up"}}}


class BrokenSetups(Repository):
    def test_a_rebase_onto_one_keeps_the_work_done_until_a_rebase_onto_its_mend(self):
        for keys, cause in [(SETUP, "setup `sh start.sh`"), (SERVICE, "service db did not start: it")]:
            with self.subTest(*keys):
                (self.notes / "paid").write_text("")
                self.commit({"start.sh": WORKS, "README": cause})
                self.run_jobs([job(name, PAY, f"test -e {name}") for name in "ab"], "-j1", "--fresh", **keys)
                self.commit({"start.sh": BROKEN})
                errors = self.tgrun("rebase", expect=1).stderr
                self.assertRegex(errors, f"on the last tree, the {cause} exited with status 3\n.*no registry")
                for text in [errors, self.tgrun("apply", expect=1).stderr]:
                    self.assertIn("Commit a mend on your branch, and then: tgrun rebase", text)
                    self.assertNotRegex(text, "lasting: false|tgrun retry|tgrun apply")
                self.commit({"start.sh": WORKS})
                self.tgrun("rebase")
                self.tgrun("verify")
                self.assertEqual(self.note("paid"), "a\nb\n")

    def test_a_service_of_the_plan_is_tried_on_the_base_though_the_plan_has_no_checks(self):
        self.commit({"start.sh": BROKEN})
        errors = self.run_jobs([job(name, PAY) for name in "ab"], expect=1, **SERVICE).stderr
        self.assertRegex(errors, "a service fails before any work, so nothing was spent: .*status 3\n.*no registry")
        self.assertNotIn("lost", errors)
        self.assertIn("start it in the task's check", errors)
        self.commit({"start.sh": WORKS})
        self.assertNotIn("has that base already", self.tgrun("rebase").stderr)
        self.tgrun("resume")
        self.assertEqual(self.landed("start.sh"), WORKS)

    def test_a_plan_of_commands_stops_at_once_too(self):
        self.commit({"start.sh": BROKEN})
        self.plan({"isolation": "worktree", "tasks": [{"id": name, "run": f"touch {name}"} for name in "ab"], **SETUP})
        errors = self.tgrun("plan.yaml", expect=1).stderr
        self.assertRegex(errors, "the setup fails before any work.*status 3\n.*no registry")
        self.assertNotIn("lost", errors)
        self.commit({"start.sh": WORKS})
        self.tgrun("plan.yaml")
        self.assertLessEqual({"a", "b"}, set(self.landed_files()))

    def test_a_rebase_onto_the_mend_does_not_repeat_the_old_failure(self):
        self.commit({"start.sh": "exit 3"})
        errors = self.run_jobs([job("a", PAY)], "--allow-red-base", expect=1, **SETUP).stderr
        self.assertIn("the setup `sh start.sh` exited with status 3\n", errors)
        self.commit({"start.sh": WORKS})
        errors = self.tgrun("rebase").stderr
        self.assertIn("a failed before the branch was rebuilt", errors)
        self.assertNotIn("status 3", errors)
        self.assertIn("status 3", self.tgrun("show", "a").stdout)

    def conflict_on_a_broken_base(self, task_keys, plan_keys):
        """Gives what the rebase onto it says, and ends on the mend."""
        self.commit({"start.sh": WORKS})
        self.run_jobs([job("a", f"{PAY}; echo a > README", "grep a README", max_attempts=1, **task_keys)], **plan_keys)
        self.commit({"start.sh": BROKEN, "README": "other"})
        errors = self.tgrun("rebase", expect=1).stderr
        self.commit({"start.sh": WORKS})
        self.tgrun("rebase", expect=0 if plan_keys else 1)
        self.tgrun("resume")
        self.assertEqual((self.note("paid"), self.landed("README"), self.landed("start.sh")), ("a\na\n", "a\n", WORKS))
        return errors

    def test_no_conflict_is_resolved_on_a_base_where_a_service_of_the_plan_fails(self):
        self.assertIn("Stopped: a service fails on the new base", self.conflict_on_a_broken_base({}, SERVICE))

    def test_work_whose_own_service_fails_on_the_old_base_moves_to_the_mend(self):
        self.assertIn("gate step came to nothing", self.conflict_on_a_broken_base(SERVICE, {}))

    def test_a_task_without_checks_that_breaks_it_is_sent_back(self):
        self.commit({"start.sh": WORKS})
        work = 'if test $TGRUN_ATTEMPT = 1; then echo exit 3; else echo touch new.o; fi > start.sh'
        self.run_jobs([job("a", PAY, "test -e a"), job("b", work, deps="a")], **SETUP)
        self.assertEqual(self.landed("start.sh"), "touch new.o\n")

    def test_a_task_that_could_not_start_does_so_after_a_rebase_onto_the_mend(self):
        for keys in [SETUP, SERVICE]:
            with self.subTest(*keys):
                (self.notes / "paid").write_text("")
                self.commit({"start.sh": BROKEN})
                self.run_jobs([job("a", PAY)], "--fresh", "--allow-red-base", expect=1, **keys)
                self.commit({"start.sh": WORKS})
                self.tgrun("rebase")
                self.tgrun("resume")
                self.assertEqual((self.note("paid"), self.landed("start.sh")), ("a\n", WORKS))

    def test_so_does_one_whose_earlier_attempt_had_changed_nothing(self):
        self.commit({"start.sh": WORKS})
        self.run_jobs([job("a", "test -e mended", max_attempts=1)], expect=1, **SETUP)
        for script, status in [(BROKEN, 1), (WORKS, 0)]:
            self.commit({"start.sh": script, "mended": ""})
            self.tgrun("rebase")
            self.tgrun("resume", expect=status)

    def test_an_agent_that_was_cut_short_gets_to_mend_what_it_had_broken(self):
        self.commit({"start.sh": WORKS})
        work = 'if grep exit start.sh; then echo touch new.o > start.sh; ' \
               'else echo exit 3 > start.sh; touch "$NOTES/begun"; sleep 600; fi'
        self.plan(self.jobs([job("a", work, "test -e new.o")], **SETUP))
        engine = self.start("plan.yaml")
        wait_for((self.notes / "begun").exists, "the executor")
        engine.terminate()
        engine.wait()
        self.tgrun("resume")
        self.assertEqual(self.landed("start.sh"), "touch new.o\n")
