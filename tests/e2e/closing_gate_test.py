"""What was proved of a task stays true up to the run's last tree."""

import signal

from support.project import PASS, Project, held, staffed, wait_for
from support.repository import Repository, await_note, job

ANSWER = "grep -q 42 answer"


def chain(*tasks):
    return [{**task, "deps": [before["id"] for before in tasks[:at][-1:]]} for at, task in enumerate(tasks)]


class ClosingGate(Repository):
    def verified(self):
        return {task["id"]: task["verified"] for task in self.json("status")["tasks"]}

    def test_the_landing_that_broke_a_check_is_found_and_sent_back_bound_to_it(self):
        breaker = """case $TGRUN_ATTEMPT in 1) echo 0 > answer; touch c;; 2) cat > "$NOTES/told";;
                     *) echo 42 > answer;; esac"""
        self.run_jobs(chain(job("a", "echo 42 > answer", ANSWER), job("b", "touch b"), job("c", breaker),
                            job("d", "touch d"), job("e", "touch e")))
        self.assertEqual(self.failures("c"), [f"its landing broke the check `{ANSWER}` of task a",
                                              f"the check `{ANSWER}` of task a exited with status 1", None])
        self.assertIn(f"bind this task too:\n> Command that must exit with 0: {ANSWER}", self.note("told"))
        self.assertEqual([len(self.failures(name)) for name in "abde"], [1, 1, 1, 1])
        self.assertEqual((self.landed("answer"), set(self.verified().values())), ("42\n", {True}))
        self.tgrun("verify", "--at-tip")
        self.assertRegex(self.tgrun("diff", "c", "--stat").stdout, r"^ c \| 0\n 1 file changed")

    def test_it_does_not_wait_for_an_approval(self):
        self.plan(self.jobs([job("a", "echo 42 > answer", ANSWER), {"id": "b", "deps": "a", "run": "echo 0 > answer"},
                             job("c", "touch c", approve=True)]))
        self.start("plan.yaml")
        self.wait_for_status(b="done", c="waiting")
        wait_for(lambda: not self.task("a")["verified"], "the closing gate")
        self.assertEqual(self.json("status")["status"], "running")

    def test_until_it_has_run_apply_and_a_pause_say_so(self):
        self.plan(self.jobs(chain(job("a", "echo 42 > answer", ANSWER), job("b", "echo 0 > answer"),
                                  job("c", "sleep 600"))))
        self.start("plan.yaml")
        self.wait_for_status(b="done", c="running")
        self.assertIn("have not run on the last tree: a", self.tgrun("apply").stderr)
        self.tgrun("pause")
        self.assertEqual(self.task("a")["why_unverified"], "the run was paused before its checks ran on the last tree")

    def test_a_check_that_stays_broken_fails_the_run_and_its_task_is_not_verified(self):
        done = self.run_jobs(chain(job("a", "echo 42 > answer", ANSWER), job("b", "echo 0 > answer")), "--apply",
                             expect=1)
        self.assertEqual((self.statuses(), self.verified()["a"]), ({"a": "done", "b": "failed"}, False))
        self.assertIn("it has been red since b landed", done.stderr)
        self.assertIn("Not verified", self.tgrun("status", "--markdown").stdout)
        self.assertFalse(self.exists("answer"))

    def test_a_command_is_not_run_again_and_the_check_can_be_told_not_to_last(self):
        command = {"id": "b", "run": 'rm answer; echo ran >> "$NOTES/ran"'}
        done = self.run_jobs(chain(job("a", "echo 42 > answer", ANSWER), command), expect=1)
        self.assertIn("`lasting: false`", done.stderr)
        self.assertEqual(self.json("status")["cause"], "a check of task a is red on the last tree")
        self.run_jobs(chain(job("a", "echo 42 > answer", {"run": ANSWER, "lasting": False}), command))
        self.assertEqual((self.note("ran"), self.verified()["a"]), ("ran\n", True))
        self.tgrun("verify", "--at-tip")

    def test_no_landing_is_blamed_for_a_cause_outside_the_tree(self):
        self.run_jobs(chain(job("a", "touch a", 'test ! -e "$NOTES/down"'), job("b", "touch b"),
                            job("c", 'touch c "$NOTES/down"')), expect=1)
        self.assertEqual([self.failures(name) for name in "abc"], [[None]] * 3)
        self.assertIn("no landing is the cause", self.task("a")["why_unverified"])
        self.assertIn("a is not verified: on the last tree", self.tgrun("apply", expect=1).stderr)

    def test_a_check_that_is_green_on_the_last_tree_does_not_run_there_again(self):
        tasks = chain(*({**job(name, "", f"echo {name} >> $NOTES/own"), "env": {}} for name in "abc"))
        self.run_jobs(tasks, env={"SCRIPT": "echo more >> README"}, validation=[{"run": "echo suite >> $NOTES/suite"}])
        self.assertEqual((sorted(self.note("own").split()), len(self.note("suite").split())), (list("aabbc"), 4))

    def test_a_plan_wide_script_that_reads_the_tasks_name_runs_for_each(self):
        self.commit({"check.sh": 'test ! -e "$TGRUN_TASK.bad"\n'})
        self.run_jobs(chain({"id": "a", "prompt": "x"}, {"id": "b", "prompt": "x", "max_attempts": 1}), expect=1,
                      env={"SCRIPT": "if test -e a; then touch a.bad; fi; touch a"},
                      validation=[{"run": "sh check.sh"}])
        self.assertEqual(self.failures("b")[0], "its landing broke the check `sh check.sh` of task a")

    def test_checks_of_two_tasks_at_a_landing_each_get_a_clean_tree_and_their_own_build(self):
        def task(name, first):
            script = f'touch {name} "$NOTES/{name}"; {first}'
            return job(name, script, f"test ! -e x.o && echo {name} > x.o",
                       "test -e $(cat x.o) && cat x.o >> $NOTES/saw")
        self.run_jobs([task("a", await_note("b")), task("b", await_note("a"))])
        self.assertEqual((self.failures("a"), self.failures("b")), ([None], [None]))
        self.assertEqual(sorted(self.note("saw").split()), list("aabb"))

    def test_a_run_that_is_stopped_first_shows_no_task_as_verified_until_it_goes_on(self):
        slow = f'if test -e b; then touch "$NOTES/closing"; {await_note("go")}; fi'
        self.plan(self.jobs(chain(job("a", "touch a", slow), job("b", "touch b"))))
        engine = self.start("plan.yaml")
        self.wait_for_file("../notes/closing")
        engine.send_signal(signal.SIGKILL)
        engine.wait()
        self.assertEqual(self.task("a")["why_unverified"], "the run stopped before its checks ran on the last tree")
        (self.notes / "go").touch()
        self.tgrun("plan.yaml")
        self.assertEqual((self.verified(), self.failures("a")), ({"a": True, "b": True}, [None]))

    def test_a_retry_during_the_closing_gate_cuts_it_short(self):
        slow = f'if test -e b; then touch "$NOTES/closing"; {await_note("go")}; fi'
        again = 'touch b; test $TGRUN_ATTEMPT = 1 || touch "$NOTES/go"'
        self.plan(self.jobs(chain(job("a", "touch a", slow), job("b", again))))
        engine = self.start("plan.yaml")
        self.wait_for_file("../notes/closing")
        self.tgrun("retry", "b")
        self.assertEqual((engine.wait(), self.verified()), (0, {"a": True, "b": True}))


class ClosingInFolder(Project):
    def test_a_later_task_that_breaks_a_check_fails_the_run(self):
        tasks = [{"id": "a", "prompt": "x", "validation": {"run": ANSWER}},
                 {"id": "b", "deps": "a", "run": "rm answer"}]
        self.run_plan(staffed(tasks, "echo 42 > answer"), expect=1)
        self.assertIn("on the last tree, the check", self.task("a")["why_unverified"])

    def test_a_plan_of_commands_has_no_closing_gate(self):
        self.run_plan([{"id": "a", "run": "echo 42 > answer", "validation": {"run": ANSWER}},
                       {"id": "b", "deps": "a", "run": "rm answer"}])
        self.assertTrue(self.task("a")["verified"])


class Reviewers(Project):
    def panel(self, first, second, **keys):
        plan = staffed([{"id": "a", "prompt": "x", **keys}], "cat > told; echo $TGRUN_ATTEMPT > work")
        del plan["reviewer"]
        plan["workers"].update(first={"run": first}, second={"run": second})
        return {**plan, "reviewers": ["first", "second"]}

    def test_all_are_asked_at_once(self):
        self.plan(self.panel(f"{held('one')}; {PASS}", f"{held('two')}; {PASS}"))
        engine = self.start("plan.yaml")
        self.wait_for_file("one.started", "two.started")
        self.write("one", "")
        self.write("two", "")
        self.assertEqual(engine.wait(), 0)
        self.assertEqual([review["verdict"] for review in self.task("a")["attempts"][0]["reviews"]], ["PASS", "PASS"])

    def test_one_fail_is_enough_and_the_executor_hears_each(self):
        def strict(until, why):
            return f"if test $TGRUN_ATTEMPT -lt {until}; then echo 'VERDICT: FAIL — {why}'; else {PASS}; fi"
        done = self.run_plan(self.panel(strict(2, "too slow"), strict(2, "no docs")))
        self.assertNotIn("takes over", done.stderr)
        self.assertRegex(self.read("told"), r"(?s)The review of first.*too slow.*The review of second.*no docs")
        self.run_plan(self.panel(strict(9, "too slow"), PASS, max_attempts=1), "--fresh", expect=1)
        self.assertEqual(self.task("a")["attempts"][0]["verdict"], "FAIL")
