"""Tasks that are ready together land as a batch, and a red batch is bisected."""

from support.project import wait_for
from support.repository import Repository, await_note, job, once


class Line(Repository):
    def hold_back(self, tasks, **keys):
        """Starts an engine, whose tasks pass their gates and then join the line together, in their order."""
        self.plan(self.jobs([{**task, "approve": True} for task in tasks], sandbox="off", **keys))
        engine = self.start("plan.yaml", "-j8")
        self.wait_for_status(**{task["id"]: "waiting" for task in tasks})
        self.tgrun("pause")
        for task in tasks:
            self.tgrun("approve", task["id"])
        self.tgrun("cancel")
        engine.wait()
        engine = self.start("plan.yaml", "-j8")
        wait_for(lambda: self.json("status")["status"] == "running", "the second engine")
        self.tgrun("resume")
        return engine

    def steps(self, name, role):
        return [step for attempt in self.task(name)["attempts"] for step in attempt["steps"] if step["role"] == role]

    def tips(self):
        """The tasks' files in each commit that the branch has pointed to, the earliest first."""
        commits = self.git("reflog", "--format=%H", self.branch()).split()[::-1]
        return ["".join(self.git("ls-tree", "--name-only", commit).split()[2:]) for commit in commits]

    def test_a_batch_is_gated_once_side_by_side_and_the_branch_moves_once(self):
        def check(name):
            at_landing = f'touch "$NOTES/{name}"; {await_note("go")}; echo {name} >> "$NOTES/ran"'
            return f"if test -e a -a -e b; then {at_landing}; fi; test -e {name}"
        engine = self.hold_back([job(name, f"touch {name}", check(name)) for name in "abc"])
        self.wait_for_file("../notes/a", "../notes/b", "../notes/c")
        (self.notes / "go").touch()
        self.assertEqual((engine.wait(), self.tips(), sorted(self.note("ran").split())), (0, ["", "abc"], list("abc")))
        self.assertEqual(self.git("rev-list", f"main..{self.branch()}").split(),
                         [self.task(name)["commit"] for name in "cba"])
        self.tgrun("verify")

    def test_only_the_one_that_breaks_a_batch_goes_back_and_the_branch_never_shows_it(self):
        tasks = [job("a", "touch a", "test ! -e x"), job("b", "touch b"),
                 job("c", 'cat > "$NOTES/told"; touch c; test $TGRUN_ATTEMPT = 1 && touch x || rm x'),
                 job("d", "touch d")]
        engine = self.hold_back(tasks)
        wait_for(lambda: len(self.failures("c")) == 2 and self.statuses()["c"] == "waiting", "the mend")
        self.tgrun("approve", "c")
        self.assertEqual((engine.wait(), [len(self.failures(name)) for name in "abcd"]), (0, [1, 1, 2, 1]))
        self.assertIn("`test ! -e x` of task a exited with status 1", self.failures("c")[0])
        self.assertIn("The checks of the task a bind this task too", self.note("told"))
        self.assertEqual(self.tips(), ["", "abd", "abcd"])

    def test_a_check_that_need_not_last_is_held_against_its_own_task_alone(self):
        engine = self.hold_back([job("a", "touch a"), job("b", "touch b", once("test ! -e c")), job("c", "touch c")])
        self.assertEqual((engine.wait(), self.tips(), len(self.steps("b", "landing_gate"))), (0, ["", "abc"], 1))
        self.tgrun("verify")

    def test_a_conflict_with_work_that_never_lands_is_none(self):
        slow = f'if test -e first; then touch "$NOTES/landing"; {await_note("never")}; fi'
        engine = self.hold_back([job("first", "touch first"), job("a", "echo a > same", slow),
                                 job("b", "echo b > same")])
        self.wait_for_file("../notes/landing")
        self.assertIn("conflicts", self.steps("b", "merge")[0]["failure"])
        self.assertRegex(self.tgrun("status").stdout, r"\bb\b.*waits for the others in its batch")
        self.tgrun("skip", "a")
        self.assertEqual((engine.wait(), self.failures("b"), self.landed("same")), (0, [None], "b\n"))

    def test_a_check_that_has_turned_red_by_itself_costs_no_agent_run(self):
        outage = 'test ! -e a || test -e "$NOTES/mended" || touch "$NOTES/down"; test ! -e "$NOTES/down"'
        engine = self.hold_back([job("a", "touch a"), job("b", "touch b", outage)])
        self.assertEqual((engine.wait(), self.statuses()), (1, {"a": "done", "b": "failed"}))
        self.assertIn("the cause lies outside the work", self.task("b")["cause"])
        (self.notes / "down").rename(self.notes / "mended")
        self.tgrun("resume")
        self.assertEqual((self.task("b")["verified"], len(self.steps("b", "executor"))), (True, 1))


class FlakyChecks(Repository):
    def red_twice_with(self, name):
        return f'! test -e {name} || ! {{ mkdir "$NOTES/1" || mkdir "$NOTES/2"; }}'

    def test_a_red_at_the_closing_gate_runs_again_and_is_named(self):
        check = self.red_twice_with("b")
        done = self.run_jobs([job("a", "touch a", check), job("b", "touch b", deps="a")])
        self.assertEqual((self.failures("b"), self.task("a")["flaky_checks"]), ([None], [check]))
        self.assertEqual([line.split()[0] for line in done.stderr.splitlines() if "a: " in line][-3:],
                         ["closing", "red", "flaky"])
        for text in done.stderr, self.tgrun("show", "a").stdout, self.tgrun("status", "--markdown").stdout:
            self.assertIn("both red and green on the same tree", text)

    def test_a_red_is_repeated_in_a_clean_tree(self):
        heals_itself = "! test -e b || test -e made.o || ! touch made.o"
        self.run_jobs([job("a", "touch a", heals_itself), {"id": "b", "run": "touch b", "deps": "a"}], expect=1)
        self.assertIn("it has been red since b landed", self.task("a")["why_unverified"])

    def test_a_red_on_the_base_runs_again_and_is_named(self):
        done = self.run_jobs([job("a", "touch a")], validation=[{"run": self.red_twice_with("README")}])
        self.assertEqual(self.failures("a"), [None])
        self.assertIn("both red and green on the same tree", done.stderr)

    def test_one_that_stays_red_in_a_clean_tree_stops_the_run_after_four_runs(self):
        checks = [{"run": 'echo >> "$NOTES/runs"; test -e made.o || ! touch made.o'}]
        errors = self.run_jobs([job(name, "touch a") for name in "ab"], validation=checks, expect=1).stderr
        self.assertIn("red before any work", errors)
        self.assertEqual((self.note("runs"), errors.count("once more")), ("\n" * 4, 3))

    def test_a_tasks_own_gate_gets_no_second_try(self):
        check = self.red_twice_with("a")
        self.run_jobs([job("a", "touch a", check)])
        self.assertEqual((len(self.failures("a")), self.task("a")["flaky_checks"]), (3, [check]))
