"""Dropping one task's work, or doing it again, costs no other task."""

import json

from support.night import KEEP_BOTH, Night, maker, noted
from support.project import PASS, PATIENCE_SECONDS, wait_for
from support.repository import await_note


class Drop(Night):
    def test_it_takes_dependants_too_and_a_retry_brings_all_back_for_nothing(self):
        self.night([maker("a"), maker("b"), maker("c", deps=["b"]), maker("d")])
        self.assertIn("b stays dropped", self.tgrun("drop", "b").stderr)
        self.assertEqual(self.work_on_branch(), ["a", "d"])
        self.assertEqual([(self.task(name).get("dropped"), self.task(name)["cause"]) for name in "abc"],
                         [(None, None), (True, "a person dropped it"), (True, "b was dropped")])
        self.assert_verified("a", "d")
        self.assertIn("+++ b/b", self.tgrun("diff", "b").stdout)
        self.git("gc", "-q", "--prune=now")
        self.tgrun("retry", "b")
        self.assertEqual((self.paid(), self.work_on_branch()), ([], list("abcd")))
        self.assert_verified(*"abcd")

    def test_the_next_apply_takes_it_out_of_the_users_files(self):
        self.night([maker("a"), maker("b")])
        self.tgrun("apply")
        self.tgrun("drop", "a")
        self.tgrun("apply")
        self.assertEqual([self.exists(name) for name in "ab"], [False, True])
        self.tgrun("drop", "b")
        self.tgrun("apply")
        self.assertEqual(self.git("status", "--short"), "")
        self.assertIn("nothing to apply", self.tgrun("apply", expect=1).stderr)

    def test_dropped_work_that_the_user_has_edited_is_a_conflict_until_they_let_it_go(self):
        self.night([maker("a"), maker("b")])
        self.tgrun("apply")
        self.write("a", "mine\n")
        self.tgrun("drop", "a", "b")
        self.assertIn("conflict", self.tgrun("apply", expect=1).stderr)
        self.assertEqual(self.read("a"), "mine\n")
        (self.work / "a").unlink()
        self.tgrun("apply")
        self.assertEqual(self.git("status", "--short"), "")

    def test_a_task_that_leaned_on_it_without_saying_so_is_mended(self):
        leaning = noted("b", "test -f a && echo a > b || echo own > b", "grep own b || test -f a")
        self.night([maker("a"), leaning])
        self.tgrun("drop", "a")
        self.assertEqual((self.paid(), self.work_on_branch(), self.landed("b")), (["b"], ["b"], "own\n"))
        self.assertIn("I have dropped the task a, which had changed a", self.note("told-b"))

    def test_a_retry_with_a_note_starts_from_the_dropped_work(self):
        self.night([noted("a", "echo $TGRUN_ATTEMPT >> a"), noted("b", "echo $TGRUN_ATTEMPT >> b", deps=["a"])])
        self.tgrun("drop", "a")
        self.tgrun("retry", "a", "--note", "One more line.")
        self.assertEqual([self.landed(name) for name in "ab"], ["1\n2\n"] * 2)

    def test_lines_that_were_added_after_its_own_stay_at_no_cost_also_in_a_union(self):
        self.commit({"NEWS": "News\n", ".gitattributes": "NEWS merge=union\n"})
        self.night([noted(name, f"echo {name} | tee -a README >> NEWS", f"grep -x {name} README") for name in "abc"])
        self.tgrun("drop", "a")
        self.assertEqual((self.landed("README"), self.landed("NEWS")), ("A project.\nb\nc\n", "News\nb\nc\n"))
        self.assertEqual(self.paid(), [])

    def test_a_resolution_may_leave_out_the_dropped_assertions(self):
        self.commit({"test_x.py": "import os\n"})
        first = noted("a", "printf 'assert 1\\nassert 2\\n' >> test_x.py", "true")
        between = ("if test $TGRUN_ATTEMPT = 1; then sed -i '2a assert 3' test_x.py; "
                   f"else {KEEP_BOTH} test_x.py; sed -i '/assert [12]/d' test_x.py; fi")
        self.night([first, noted("b", between, "true")])
        self.tgrun("drop", "a")
        self.assertIn("What it has lost must not come back", self.note("told-b"))
        self.assertEqual((self.paid(), self.landed("test_x.py")), (["b"], "import os\nassert 3\n"))
        self.assert_verified("b")

    def test_both_landings_of_a_retried_task_go_and_come_back(self):
        self.night([noted("a", "echo x > a$TGRUN_ATTEMPT", "test -f a1"), maker("b")])
        self.tgrun("retry", "a")
        self.tgrun("drop", "a")
        self.assertEqual(self.work_on_branch(), ["b"])
        self.tgrun("retry", "a")
        self.assertEqual((self.paid(), self.work_on_branch()), (["a"], ["a1", "a2", "b"]))

    def test_a_live_run_takes_it_and_work_that_began_on_top_brings_nothing_back(self):
        slow = noted("b", f'test -f a && touch "$NOTES/began"; {await_note("go")}; touch b', "test -f b")
        self.plan(self.jobs([maker("a"), slow], sandbox="off"))
        engine = self.start("plan.yaml", "-j1")
        wait_for(lambda: self.note("began") is not None, "b")
        self.assertIn("Task a is dropped", self.tgrun("drop", "a").stderr)
        (self.notes / "go").touch()
        self.assertEqual(engine.wait(PATIENCE_SECONDS), 0)
        self.assertEqual((self.paid(), self.work_on_branch()), (["a", "b"], ["b"]))

    def test_tests_that_were_red_first_leave_and_return_with_the_work(self):
        tests = noted("tests", "echo 'test -f code' > test.sh", "sh test.sh", red_until="code")
        self.night([tests, maker("code", deps=["tests"]), maker("other")])
        self.tgrun("drop", "code")
        self.assertEqual(self.work_on_branch(), ["other"])
        self.tgrun("retry", "code")
        self.assertEqual((self.paid(), self.work_on_branch()), ([], ["code", "other", "test.sh"]))
        self.assert_verified("tests", "code", "other")

    def test_a_task_that_leaves_the_plan_goes_the_same_way(self):
        self.night([maker("a"), maker("b")])
        said = self.run_jobs([maker("b")], sandbox="off").stderr
        self.assertIn("Taken off the branch, as the plan lacks them: a", said)
        self.assertEqual((self.paid(), self.work_on_branch()), ([], ["b"]))
        self.assert_verified("b")


class Correction(Night):
    def edited(self, **keys):
        return [{**noted("a", "echo x > a$TGRUN_ATTEMPT; echo made a$TGRUN_ATTEMPT", "test -f a1"), **keys}, maker("b")]

    def test_an_edited_prompt_costs_its_task_which_is_told_why_and_judged_whole(self):
        keys = {"reviewer": f'cat > "$NOTES/judged-$TGRUN_TASK"; {PASS}', "sandbox": "off"}
        self.night(self.edited(), **keys)
        self.run_jobs(self.edited(prompt="Do a better."), **keys)
        self.assertEqual((self.paid(), len(self.json("list"))), (["a"], 1))
        self.assertRegex(self.note("told-a"), r"(?s)its prompt was edited. It read:\n> Do a\..*> made a1.*:\n> a1\n")
        self.assertRegex(self.note("judged-a"), r"(?s)\+\+\+ b/a1.*\+\+\+ b/a2.*its whole work")
        self.assertNotIn("b/b", self.note("judged-a"))
        self.write("../a.patch", self.tgrun("diff", "a").stdout)
        self.git("apply", "../a.patch")
        self.assertEqual([self.exists(name) for name in ("a1", "a2", "b")], [True, True, False])

    def test_a_new_goal_or_a_part_that_was_taken_pays_for_nothing_else(self):
        self.night(self.edited())
        self.tgrun("apply", "b")
        self.run_jobs(self.edited(), goal="Letters.", sandbox="off")
        self.assertEqual((self.paid(), len(self.json("list"))), ([], 1))

    def test_the_same_plan_another_plan_or_work_that_was_taken_starts_a_new_run(self):
        self.night([maker("a")])
        self.night([maker("a")])
        self.night([maker("z")])
        self.tgrun("apply")
        self.night([maker("z"), maker("y")])
        (self.work / "z").unlink()
        self.git("merge", "-q", self.branch())
        self.night([maker("y"), maker("x")])
        self.assertEqual(len(self.json("list")), 5)


class Overview(Night):
    def test_the_terminal_status_and_notify_say_the_same(self):
        tasks = [noted("broken", "true", "false", max_attempts=1), maker("fine"), noted("unsure", "echo BLOCKED: why?")]
        ended = self.night(tasks, expect=1, notify='cat > "$NOTES/notice"').stderr
        run = self.json("status")["run"]
        lines = ("Needs you: unsure asks, broken has failed\nReady: fine\n"
                 f"Answer unsure: tgrun answer unsure --run {run} 'YOUR ANSWER'")
        notice = json.loads(self.note("notice"))
        for text in ended, self.tgrun("status").stdout, notice["text"]:
            self.assertIn(lines, text)
        self.assertEqual(notice["overview"], self.json("status")["overview"])
        self.assertEqual([need["kind"] for need in notice["overview"]["needs"]], ["question", "failure"])

    def test_work_that_was_taken_leads_to_no_further_command(self):
        self.night([maker("a")])
        self.tgrun("apply")
        self.assertNotIn("tgrun", self.tgrun("status").stdout.partition("Ready:")[2])
        self.commit({"theirs": "A squash, with more.\n"})
        self.assertTrue(self.tgrun("status").stdout.endswith("\n\nReady: a\nThe work has been merged.\n"))
        self.assertIsNone(self.json("status")["overview"]["next"])

    def test_finished_work_leads_to_a_pull_request_if_there_is_a_remote(self):
        for verb in "apply", "pr":
            self.night([maker("a")])
            self.assertEqual(self.json("status")["overview"]["next"]["command"].split()[1], verb)
            self.git("config", "remote.origin.url", str(self.root / "remote"))
