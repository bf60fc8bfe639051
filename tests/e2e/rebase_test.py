"""A run's work moves onto the user's branch as it is now."""

import json
import os
import random
import signal
import time

from support.night import KEEP_BOTH, Night, maker, noted
from support.project import PASS, PATIENCE_SECONDS, wait_for
from support.repository import await_note


def adder(name, **keys):
    """It adds its name to README, and resolves a conflict there by keeping both sides."""
    return noted(name, f"{KEEP_BOTH} README; grep -qx {name} README || echo {name} >> README",
                 f"grep -qx {name} README", **keys)


class Rebase(Night):
    def test_clean_work_moves_at_no_cost_and_is_gated_there(self):
        self.night([maker("a"), maker("b", deps=["a"])], validation=[{"run": 'ls >> "$NOTES/gated"'}])
        main = self.commit({"later": "x\n"})
        before = self.checkout()
        said = self.tgrun("rebase").stderr
        self.assertIn("The work moves onto main.", said)
        self.assertNotIn("did not make", said)
        self.assertEqual((self.paid(), self.checkout()), ([], before))
        self.assertEqual(self.head(self.branch() + "~2"), main)
        self.assertTrue(self.note("gated").endswith("a\nb\nlater\n"))
        self.assert_verified("a", "b")
        self.tgrun("verify")
        tip = self.head(self.branch())
        self.assertIn("has that base already", self.tgrun("rebase").stderr)
        self.assertEqual(self.head(self.branch()), tip)

    def test_a_conflict_pays_its_own_task_and_not_those_that_built_on_it(self):
        self.commit({"README": "A project.\n1\n2\n3\n4\n"})
        retitle = noted("a", f"{KEEP_BOTH} README; sed -i -e '1i Ours' -e '/^A project/d; /^Ours/d' README",
                        "grep -q Ours README")
        amend = noted("c", "sed -i 's/^Ours$/Ours, amended/' README", "grep -q amended README")
        self.night([retitle, maker("b", deps=["a"]), amend, maker("d")])
        self.commit({"README": "A project, renamed.\n1\n2\n3\n4\n"})
        self.tgrun("rebase")
        self.assertEqual(self.paid(), ["a"])
        self.assertRegex(self.note("told-a"), r"(?s)^Resolve a merge conflict.*A project, renamed.*newer commits")
        self.assertEqual(self.landed("README").splitlines()[0], "Ours, amended")
        self.assert_verified("a", "b", "c", "d")

    def test_a_check_that_the_new_base_breaks_goes_to_its_task(self):
        self.commit({"name": "old\n"})
        self.night([maker("a"), noted("b", "cp name copy", "cmp name copy"), maker("c", deps=["b"])])
        self.commit({"name": "new\n"})
        self.tgrun("rebase")
        self.assertEqual((self.paid(), self.landed("copy")), (["b"], "new\n"))
        self.assertIn("a rebase or a drop has changed what lies beneath its work", self.note("told-b"))
        self.assert_verified("a", "b", "c")

    def test_a_base_that_is_red_by_itself_pays_nobody(self):
        for tasks, words in ([maker("a")], "red on the base too"), ([adder("a")], "red on the new base"):
            self.git("rm", "-q", "--ignore-unmatch", "broken")
            self.commit({"README": words + "\n"})
            self.plan(self.jobs(tasks, validation=[{"run": "test ! -e broken"}], sandbox="off"))
            self.tgrun("plan.yaml", "--fresh")
            self.paid()
            self.commit({"broken": "", "README": "Changed.\n"})
            self.assertIn(words, self.tgrun("rebase", expect=1).stderr)
            self.assertEqual(self.paid(), [])
            self.assertFalse(self.task("a")["verified"])

    def test_nor_does_one_on_which_a_tasks_check_lacks_a_tool(self):
        self.commit({"check.sh": "true\n"})
        self.night([noted("a", "touch a", "sh check.sh && test -f a")])
        self.commit({"check.sh": "absent-linter\n"})
        self.assertIn("the program absent-linter is not found", self.tgrun("rebase", expect=1).stderr)
        self.commit({"check.sh": "true\n"})
        self.tgrun("rebase")
        self.assertEqual(self.paid(), [])
        self.assert_verified("a")

    def test_nor_does_a_resume_of_the_tasks_that_it_left(self):
        stubborn = noted("b", "touch b", 'test -e "$NOTES/mended"', max_attempts=1)
        for tasks in [stubborn], [maker("a"), stubborn]:
            (self.notes / "mended").unlink(missing_ok=True)
            self.plan(self.jobs(tasks, validation=[{"run": "test ! -e broken"}], sandbox="off"))
            self.tgrun("plan.yaml", "--fresh", expect=1)
            self.paid()
            (self.notes / "mended").touch()
            self.commit({"broken": ""})
            self.tgrun("rebase", expect=len(tasks) - 1)
            for command in ["resume"], ["retry", "b"]:
                self.assertIn("red on the new base", self.tgrun(*command, expect=1).stderr)
            self.assertEqual(self.paid(), [])
            if len(tasks) > 1:
                self.assertIn("does not pass its checks", self.tgrun("apply", expect=1).stderr)
            self.git("rm", "-q", "broken")
            self.commit({})
            self.tgrun("rebase")
            self.tgrun("resume")
            self.assertEqual(self.paid(), ["b"])

    def test_tasks_that_had_not_landed_are_left_and_later_land_only_their_own_work(self):
        stubborn = noted("b", "echo $TGRUN_ATTEMPT >> b", 'test -e "$NOTES/mended"', max_attempts=1)
        self.night([maker("a"), stubborn], expect=1)
        self.commit({"later": "x\n"})
        self.tgrun("rebase")
        self.tgrun("drop", "a")
        self.assertEqual((self.paid(), self.statuses()), ([], {"a": "skipped", "b": "failed"}))
        (self.notes / "mended").touch()
        self.tgrun("resume")
        self.assertEqual((self.work_on_branch(), self.landed("b")), (["b", "later"], "1\n2\n"))

    def test_files_that_are_still_uncommitted_come_along_and_applied_work_is_no_base(self):
        self.write("script", "true\n")
        self.write("scrap", "x\n")
        self.night([noted("a", "touch a", "sh script && test -f a")])
        self.tgrun("apply")
        (self.work / "scrap").unlink()
        self.git("commit", "--allow-empty", "-qm", "Later")
        self.tgrun("rebase")
        self.assertEqual(self.work_on_branch(), ["a", "script"])
        self.assertEqual(self.git("diff", "--name-only", self.json("status")["base"], self.branch()), "a\n")

    def test_work_that_the_user_has_merged_already_meets_no_conflict(self):
        self.night([noted("a", "echo 1 > f", "test -f f"), noted("b", "echo 2 > f", "grep 2 f", deps=["a"])])
        self.commit({"f": "2\n"})
        self.tgrun("rebase")
        self.assertEqual((self.paid(), self.git("diff", "main", self.branch())), ([], ""))

    def test_work_that_is_in_the_base_is_neither_lost_nor_said_to_be_dropped(self):
        self.night([maker("a"), maker("b"), maker("c")])
        self.tgrun("apply", "--branch", "topic")
        self.tgrun("drop", "b", "c")
        self.assertIn('has the work of task "b", which is dropped', self.tgrun("rebase", "topic", expect=2).stderr)
        for name in "bc":
            self.tgrun("retry", name)
        self.tgrun("rebase", "topic")
        self.assertIn("no drop can take it out", self.tgrun("drop", "a", expect=2).stderr)
        self.commit({"later": ""})
        self.assertIn("would be lost on main", self.tgrun("rebase", "main", expect=2).stderr)
        self.git("merge", "-q", "--squash", "topic")
        self.commit({})
        self.tgrun("rebase", "main")
        self.assertEqual((self.paid(), self.work_on_branch()), ([], ["a", "b", "c", "later"]))

    def test_a_resolver_that_asks_holds_the_work_back_and_is_told_of_the_conflict_again(self):
        script = (f"test $TGRUN_ATTEMPT = 2 && echo BLOCKED: whose? && exit; {KEEP_BOTH} README; "
                  "grep -qx a README || echo a >> README")
        self.night([noted("a", script, "grep -x a README"), maker("b", deps=["a"]), maker("c")],
                   reviewer=f'cat > "$NOTES/judged-$TGRUN_TASK"; {PASS}')
        self.commit({"README": "A project.\nmine\n"})
        self.assertRegex(self.tgrun("status").stdout, r"tgrun rebase --run \w+\n$")
        self.tgrun("rebase", expect=1)
        self.assertIn('"a" is not back on the branch', self.tgrun("apply", expect=2).stderr)
        self.tgrun("answer", "a", "Both.")
        for prompt in self.note("told-a"), self.note("judged-a"):
            self.assertIn("began to resolve conflicts in README", prompt)
        self.assertEqual(self.paid(), ["a", "a"])
        self.assert_verified("a", "b", "c")

    def test_it_follows_the_runs_branch_or_a_named_one_and_refuses_the_rest(self):
        self.night([maker("a")])
        self.commit({"on_main": ""})
        self.git("switch", "-qc", "other")
        self.commit({"on_other": ""})
        self.tgrun("rebase")
        self.assertEqual(self.work_on_branch(), ["a", "on_main"])
        self.tgrun("rebase", "other")
        self.assertEqual(self.work_on_branch(), ["a", "on_main", "on_other"])
        self.assertIn('"mian" names no commit', self.tgrun("rebase", "mian", expect=2).stderr)
        self.git("checkout", "-q", "--orphan", "pages")
        self.commit({})
        self.assertIn("shares no history", self.tgrun("rebase", "pages", expect=2).stderr)

    def test_a_live_run_and_a_shared_folder_are_refused(self):
        self.plan(self.jobs([noted("a", await_note("go"))], isolation="shared", sandbox="off"))
        engine = self.start("plan.yaml")
        self.wait_for_status(a="running")
        self.assertIn("is live", self.tgrun("rebase", expect=3).stderr)
        (self.notes / "go").touch()
        engine.wait(PATIENCE_SECONDS)
        for verb in ["rebase"], ["drop", "a"]:
            self.assertIn("in shared isolation", self.tgrun(*verb, expect=2).stderr)

    def test_a_drop_and_a_rebase_survive_kills(self):
        chance = random.Random(int(os.environ.get("TGRUN_SEED", "1")))
        self.night([adder("a"), maker("b"), maker("c", deps=["b"]), maker("d", deps=["a"]), maker("e")])
        main = self.commit({"README": "A project.\nmine\n"})
        log, kills = self.log(), 0
        for verb in ["drop", "b"], ["rebase"]:
            for events in range(100):
                wanted = log.read_bytes().count(b"\n") + events
                engine = self.start(*verb)
                wait_for(lambda: engine.poll() is not None or log.read_bytes().count(b"\n") >= wanted, "events")
                time.sleep(chance.uniform(0, 0.05))
                engine.kill()
                if engine.wait() != -signal.SIGKILL:
                    break
                kills += 1
            self.assertEqual(engine.returncode, 0, (self.root / "background.err").read_text()[-3000:])
        self.assertGreater(kills, 5)
        self.assertEqual(set(self.paid()), {"a"})
        self.assertEqual(self.work_on_branch(), ["d", "e"])
        self.assertEqual((self.head(self.branch() + "~3"), self.landed("README")), (main, "A project.\nmine\na\n"))
        self.assertEqual(self.git("for-each-ref", "refs/tgrun/*/displaced/*"), "")
        self.assertEqual(json.loads(self.tgrun("replay", self.log(), "--json").stdout)["status"], "done")
        self.assert_verified("a", "d", "e")
