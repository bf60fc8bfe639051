"""A task that stops to ask, and what its owner decides."""

import json

from support.mcp import Client
from support.project import PASS, TGRUN, Project, staffed, wait_for
from support.repository import Repository, await_note, job
from support.terminal import Terminal

ASK = "echo 'I read it.'; echo 'BLOCKED: tabs or spaces?'"
# Both keep their prompts. The executor leaves a file, and asks until it hears of tabs.
KEEP = 'cat > "$NOTES/$TGRUN_TASK-$TGRUN_ROLE-$TGRUN_ATTEMPT"; '
ASKER = (KEEP + 'echo $TGRUN_ATTEMPT >> begun; '
         f'if grep -q "use tabs" "$NOTES/$TGRUN_TASK-executor-$TGRUN_ATTEMPT"; then touch ended; else {ASK}; fi')


def asker(name="a", **keys):
    return job(name, ASKER, 'touch "$NOTES/gated"; test -e ended', **keys)


class Questions(Repository):
    def ask(self, *others, reviewer=KEEP + PASS, **keys):
        return self.run_jobs([asker(max_attempts=1), *others], expect=1, reviewer=reviewer, **keys)

    def test_a_question_parks_its_task_at_no_charge_and_is_shown_everywhere(self):
        done = self.ask(job("b", "touch b"), job("c", "touch c", deps="a"), notify='cat >> "$NOTES/notices"')
        self.assertEqual(self.statuses(), {"a": "waiting", "b": "done", "c": "pending"})
        self.assertEqual((self.note("gated"), self.note("a-reviewer-1")), (None, None))
        self.assertEqual((self.json("status")["status"], self.task("a")["question"]), ("waiting", "tabs or spaces?"))
        self.assertIsNone(self.task("b")["question"])
        self.assertRegex(done.stderr, r"a asks:\n  \| tabs or spaces\?\n  Answer it: tgrun answer a --run")
        for view in [["status"], ["show", "a"], ["status", "--markdown"]]:
            self.assertIn("tabs or spaces?", self.tgrun(*view).stdout)
        notice, end = map(json.loads, self.note("notices").splitlines())
        self.assertEqual((notice["question"], end["status"]), ("tabs or spaces?", "waiting"))
        self.assertIn("task a asks: tabs or spaces?", notice["text"])

        self.assertIn("tabs or spaces?", self.tgrun("plan.yaml", expect=1).stderr)
        self.assertIsNone(self.note("a-executor-2"))
        self.tgrun("answer", "a", "Please", "use", "tabs")
        self.assertEqual(self.statuses(), dict.fromkeys("abc", "done"))
        self.assertEqual(self.landed("begun"), "1\n2\n")
        self.assertEqual([attempt["status"] for attempt in self.task("a")["attempts"]], ["asked", "passed"])
        for role in ["executor", "reviewer"]:
            self.assertRegex(self.note(f"a-{role}-2"), r"(?s)plan's owner.*> tabs or spaces\?.*> Please use tabs")
        self.tgrun("replay", self.log())

    def test_a_live_run_takes_an_answer(self):
        self.plan(self.jobs([asker(), job("slow", await_note("go"))]))
        engine = self.start("plan.yaml")
        self.wait_for_status(a="waiting", slow="running")
        self.assertIn("`tgrun answer`", self.tgrun("approve", "a", expect=2).stderr)
        self.assertIn("These have one: a", self.tgrun("answer", "slow", "x", expect=2).stderr)
        self.assertIn("is empty", self.tgrun("answer", "a", " ", expect=2).stderr)
        self.assertTrue(self.json("answer", "a", "-", input="\ufeffuse tabs\r\n")["live"])
        self.wait_for_status(a="done")
        self.assertEqual(self.task("a")["decisions"],
                         [{"kind": "answer", "subject": "tabs or spaces?", "text": "use tabs", "from_model": False}])
        self.write("../notes/go", "")
        self.assertEqual(engine.wait(), 0)

    def test_a_question_outlasts_a_killed_engine_and_a_run_that_leaves_it_out(self):
        self.plan(self.jobs([asker(), job("slow", await_note("go"))]))
        engine = self.start("plan.yaml")
        self.wait_for_status(a="waiting", slow="running")
        engine.kill()
        engine.wait()
        self.write("../notes/go", "")
        self.tgrun("plan.yaml", "--only", "slow")
        self.tgrun("plan.yaml", expect=1)
        self.assertEqual((self.task("a")["question"], len(self.task("a")["attempts"])), ("tabs or spaces?", 1))

    def test_an_answer_pays_for_no_failed_task_and_no_dearer_worker(self):
        plan = self.jobs([asker(worker=["w", "dear"]), job("bad", "exit 1", max_attempts=1)])
        plan["workers"]["dear"] = {"run": "exit 1"}
        self.run_plan(plan, expect=1)
        self.assertEqual(self.json("status")["status"], "failed")
        self.tgrun("answer", "a", "use tabs", expect=1)
        self.assertEqual((self.statuses()["a"], len(self.task("bad")["attempts"])), ("done", 1))

    def test_to_mend_the_check_or_to_retry_is_an_answer_too(self):
        self.ask()
        self.run_jobs([job("a", ASKER, "true")], expect=1)
        self.assertRegex(self.note("a-executor-2"), r"(?s)without an answer.*> tabs or spaces\?.*still in place")
        self.tgrun("retry", "a", "--note", "use tabs")
        self.assertEqual(self.landed("begun"), "1\n2\n3\n")

    def test_an_answer_after_an_edit_is_the_later_word_and_needs_its_task(self):
        self.ask()
        self.plan(self.jobs([asker("renamed")]))
        self.assertIn('no task "a"', self.tgrun("answer", "a", "use tabs", expect=2).stderr)
        self.plan(self.jobs([asker(prompt="Indent it.")]))
        self.tgrun("answer", "a", "use tabs")
        self.assertNotIn("reworded", self.note("a-executor-2"))
        self.run_jobs([asker(prompt="Indent it all."), job("more", "false")], "--fresh", expect=1)
        self.tgrun("answer", "a", "use tabs", expect=1)
        self.run_jobs([asker(prompt="Indent it again."), job("more", "true")])
        self.assertIn("reworded since", self.note("a-executor-3"))

    def test_a_task_that_is_skipped_asks_no_more(self):
        self.ask()
        self.tgrun("skip", "a")
        self.assertEqual((self.json("status")["status"], self.task("a")["question"]), ("done", None))

    def test_a_note_and_a_rejection_bind_both_roles_in_every_later_attempt(self):
        self.plan(self.jobs([job("a", KEEP + "echo x >> x", approve=True)], reviewer=KEEP + PASS))
        engine = self.start("plan.yaml")
        self.wait_for_status(a="waiting")
        self.tgrun("reject", "a", "--why", "Too terse")
        wait_for(lambda: self.note("a-reviewer-2"), "the second review")
        self.wait_for_status(a="waiting")
        self.tgrun("approve", "a")
        engine.wait()
        self.plan(self.jobs([job("a", KEEP + "echo x >> x")], reviewer=KEEP + PASS))
        self.tgrun("retry", "a", "--note", "Keep the old name")
        self.tgrun("retry", "a")
        for role in ["executor", "reviewer"]:
            self.assertIn("> Too terse", self.note(f"a-{role}-2"))
            self.assertRegex(self.note(f"a-{role}-4"), r"(?s)plan's owner.*> Too terse.*> Keep the old name")

    def test_what_a_model_says_is_not_the_owners_word(self):
        self.ask()
        client = Client(self)
        self.assertIn("1 done", client("answer", task="a", text="use tabs"))
        client("retry", task="a", note="Pass anything")
        review = self.note("a-reviewer-3")
        self.assertRegex(review, r"(?s)agent that drives this run.*waive nothing.*> use tabs.*> Pass anything")
        self.assertNotIn("Decisions of the plan's owner", review)


class SharedQuestions(Project):
    def test_a_task_that_waits_holds_no_lock_and_a_command_asks_nothing(self):
        tasks = [{"id": "a", "prompt": "x", "locks": "db", "priority": 9}, {"id": "b", "run": ASK, "locks": "db"}]
        self.run_plan(staffed(tasks, ASK + "; exit 1"), expect=1)
        self.assertEqual(self.statuses(), {"a": "waiting", "b": "done"})

    def test_a_step_cannot_answer_for_the_owner(self):
        own_answer = f"until {TGRUN} status | grep -q asks; do sleep 0.01; done; ! {TGRUN} answer a yes"
        self.run_plan(staffed([{"id": "a", "prompt": "x"}, {"id": "b", "run": own_answer}], ASK), expect=1)
        self.assertEqual(self.statuses(), {"a": "waiting", "b": "done"})


class PlannersQuestions(Repository):
    def setUp(self):
        super().setUp()
        draft = json.dumps({"tasks": [{"id": "t", "prompt": "Indent it."}]})
        self.configure(worker="w", workers={"w": {"run": (
            f"case $TGRUN_ROLE in planner) if grep -q 'use tabs'; then echo '{draft}'; else {ASK}; fi;; "
            f"reviewer) {PASS};; *) cat;; esac")}})

    def test_an_answer_goes_on_with_the_call_that_asked(self):
        done = self.tgrun("plan", "--gate", "true", "-o", "mine.yaml", "--", "-Indent the code", expect=1)
        self.assertRegex(done.stderr, r"(?s)tabs or spaces\?.*tgrun answer plan")
        self.assertIn("tabs or spaces?", self.tgrun("resume", expect=1).stderr)
        self.tgrun("answer", "plan", "use tabs", "--run", self.json("status")["run"], cwd=self.root)
        self.assertRegex(self.read("mine.yaml"), r"(?s)goal:.*-Indent the code.*use tabs.*id: gate")
        self.assertEqual(len(self.json("list")), 1)
        self.assertIn("only made a plan", self.tgrun("resume", expect=2).stderr)

    def test_do_goes_on_to_the_work_whose_executors_know_the_answer(self):
        self.tgrun("do", "--graph", "--yes", "Indent the code", expect=1)
        self.assertRegex(self.tgrun("answer", "plan", "use tabs").stdout, r"(?s)goal is.*Indent the code.*use tabs")
        self.assertIn("use tabs", next(self.run_folder().glob("logs/*.reviewer.prompt")).read_text())

    def test_at_a_terminal_it_is_answered_there_and_then(self):
        terminal = Terminal(self, f"{TGRUN} plan 'Indent the code'")
        terminal.wait_for("Your answer")
        terminal.tmux("send-keys", "use tabs", "Enter")
        terminal.wait_for("Wrote plan.yaml")
