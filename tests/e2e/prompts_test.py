"""What executors, reviewers and planners are told, and that it is true."""

import json

from support.built_in import BuiltIn, script
from support.model_apis import Call
from support.project import PASS
from support.repository import await_note, job

KEEP = 'cat > "$NOTES/$TGRUN_TASK-$TGRUN_ATTEMPT"; '


class Prompts(BuiltIn):
    def test_an_executor_knows_the_goal_its_neighbours_and_where_it_is_checked(self):
        tasks = [job("a", KEEP + 'touch "$NOTES/told"', "true", deps="first"), job("first", "true"),
                 job("b", await_note("told"), title="Mend the lexer", priority=9),
                 {"id": "ship", "deps": "a", "run": "echo --token=hunter2"}]
        self.run_jobs(tasks, goal="A faster parser")
        for told in ["whose goal is:\n> A faster parser", "b (under way): Mend the lexer", "ship: a command",
                     "another checkout, without the ignored files", "`BLOCKED: `", "Never bend a test"]:
            self.assertIn(told, self.note("a-1"))
        self.assertNotIn("hunter2", self.note("a-1"))
        self.run_jobs(tasks, "--fresh", isolation="shared")
        self.assertNotIn("another checkout", self.note("a-1"))

    def test_a_retry_has_the_last_report_and_is_asked_for_a_whole_one(self):
        self.run_jobs([job("a", KEEP + "echo x >> x; echo It is in lex.c", "test $(wc -l < x) = 2")])
        self.assertRegex(self.note("a-2"), r"(?s)> It is in lex.c.*status 1.*still in place.*the whole task")
        self.assertNotIn("the whole task", self.note("a-1"))

    def test_changes_are_said_to_be_in_place_only_when_they_are(self):
        work = KEEP + f"test -e x && echo found; touch x; test $TGRUN_ATTEMPT = 2 || {await_note('never')}"
        self.plan(self.jobs([job("a", work)]))
        engine = self.start("plan.yaml")
        self.wait_for_file("../notes/a-1")
        self.tgrun("cancel", "a")
        engine.wait()
        self.plan(self.jobs([job("a", work, prompt="Do it otherwise.")]))
        self.tgrun("retry", "a", "--note", "Be brief")
        self.assertEqual(self.tgrun("result", "a").stdout, "")
        self.assertIn("you start afresh", self.note("a-2"))
        self.assertNotRegex(self.note("a-2"), "in place|failed")

        self.run_jobs([job("idle", KEEP, "false", max_attempts=2)], "--fresh", expect=1)
        self.assertNotIn("in place", self.note("idle-2"))

    def test_a_claim_of_changes_is_followed_by_the_fact_that_there_are_none(self):
        self.run_jobs([job("a", "echo I rewrote it")])
        self.assertRegex(self.prompt_of("reviewer"), r"(?s)> I rewrote it.*no file was changed.*the work fails")

    def test_a_report_of_a_change_to_a_file_that_is_unchanged_fails_whatever_the_reviewer_says(self):
        for report, status in [("I have modified `README`, so it never lies.", 1),
                               ("Done. README has been updated.", 1),
                               ("I have not changed README.", 0), ("README has already been fixed.", 0),
                               ("I updated the database. README says how.", 0)]:
            self.run_jobs([job("a", f"echo '{report}'", "true", max_attempts=1)], "--fresh", expect=status)
            self.assertEqual("changed README, but no file" in (self.failures("a")[0] or ""), status == 1)
        self.run_jobs([job("a", "echo x >> README; echo I changed README")], "--fresh")

    def test_memory_recalls_other_runs_and_never_the_one_that_goes_on(self):
        tasks = [job("a", KEEP, "echo no SCHEMA; false", prompt="Migrate the users table.", max_attempts=1)]
        self.run_jobs(tasks, expect=1)
        self.run_jobs(tasks, expect=1)
        self.assertNotIn("From earlier runs", self.note("a-2"))
        self.run_jobs(tasks, "--fresh", expect=1)
        self.assertIn("From earlier runs", self.note("a-1"))

    def test_the_tool_recall_does_not_find_it_either(self):
        self.plan(self.agent_plan(script(Call("recall", {"query": "users table"})),
                                  task={"prompt": "Migrate the users table.", "validation": {"run": "false"}}))
        for args, is_found in [([], False), ([], False), (["--fresh"], True)]:
            self.tgrun("plan.yaml", *args, expect=1)
            self.assertEqual("Migrate" in self.server.requests[-1].tool_results[0], is_found)

    def prompt_of(self, role):
        return next(self.run_folder().glob(f"logs/*.{role}.prompt")).read_text()

    def test_the_planner_knows_the_keys_and_the_users_gate_and_has_one_way_to_end(self):
        draft = json.dumps({"goal": "its own", "tasks": [{"id": "t", "prompt": "x"}]})
        self.configure(worker="w", workers={"w": {"run": f"echo '{draft}'"}})
        plan = self.tgrun("plan", "Speed it up", "--gate", "make bench", "-o", "-").stdout
        self.assertRegex(plan, r"(?m)^goal: \"?Speed it up")
        prompt = self.prompt_of("executor")
        for told in ["`title`", "`approve", "`protect`", "`must_fail_first", "`locks`", "make bench", "Print the plan"]:
            self.assertIn(told, prompt)
        self.assertNotRegex(prompt, "End with a report|Your report is the work|create_task")

    def test_a_question_given_to_do_is_research(self):
        self.configure(worker="w", workers={"w": {"run": f"test $TGRUN_ROLE = reviewer && {PASS} || echo See README"}})
        done = self.tgrun("do", "What is this project for?")
        self.assertEqual(done.stdout, "See README\n")
        self.assertIn("Name your sources", self.prompt_of("executor"))
        self.assertNotRegex(self.prompt_of("reviewer"), r"Changes since|\(nothing\)")
        self.assertNotIn("tgrun apply", done.stderr)
