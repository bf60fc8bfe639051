"""apply for some tasks and onto a branch that exists, a base that has moved, and advice that works."""

import re
import shlex

from support.repository import Repository, job

LINES = "".join(f"{n}\n" for n in range(1, 21))


class Taking(Repository):
    def setUp(self):
        super().setUp()
        self.commit({"lines": LINES})

    def follow(self, advice, verb):
        """Runs the command for this verb that the advice names."""
        self.tgrun(*shlex.split(re.search(rf"tgrun ({verb}\b[^`\n]*)", advice)[1]))


class SomeTasks(Taking):
    def test_it_takes_what_they_depend_on_says_that_it_is_not_gated_and_later_takes_the_rest(self):
        self.run_jobs([job("a", "touch a"), job("b", "echo 1 > b"), job("c", "touch c", deps="b"),
                       job("d", "echo 2 > b", deps="c")])
        said = self.tgrun("apply", "c").stderr
        self.assertRegex(said, r"(?s)builds on, of b\..*not gated by itself")
        self.assertEqual(self.git("status", "--short"), "?? b\n?? c\n")
        self.assertEqual(self.json("apply", "a")["changed"], ["a"])
        self.assertEqual((self.json("apply")["changed"], self.read("b")), (["b"], "2\n"))
        self.assertIn('Did you mean "a"', self.tgrun("apply", "aa", expect=2).stderr)

    def test_a_branch_has_only_them_and_the_tasks_whose_lines_they_changed(self):
        self.run_jobs([job("a", "sed -i 1s/$/a/ lines"), job("b", "sed -i 20s/$/b/ lines"),
                       job("c", "sed -i 1s/$/c/ lines"), job("d", "false", max_attempts=1)], "-j", "1", expect=1)
        self.assertEqual(self.json("apply", "b", "--branch", "b")["tasks"], ["b"])
        self.assertEqual(self.git("show", "b:lines").split()[::19], ["1", "20b"])
        self.assertEqual(self.json("apply", "c", "--branch", "c")["tasks"], ["a", "c"])
        self.assertEqual(self.git("show", "c:lines").split()[::19], ["1ac", "20"])
        self.assertIn("is failed", self.tgrun("apply", "d", expect=2).stderr)


class RedWork(Taking):
    def test_it_is_refused_but_for_a_part_without_the_cause_or_on_demand(self):
        self.run_jobs([job("a", "touch a", "test -e a"), {"id": "b", "run": "rm a; touch b", "deps": "a"}], expect=1)
        for words in [(), ("b",), ("--branch", "out")]:
            self.assertEqual(self.json("apply", *words, expect=1)["red"], ["a"])
        self.assertEqual((self.git("status", "--short"), self.git("branch", "--list", "out")), ("", ""))
        self.assertIn("a is not verified", self.tgrun("apply", "--allow-red", "--branch", "red").stderr)
        self.assertEqual(self.json("apply", "a")["changed"], ["a"])
        self.follow(self.tgrun("apply", expect=1).stderr, "drop")
        self.assertNotIn("partly done", self.tgrun("apply").stderr)

    def test_a_drop_that_was_cut_short_hands_over_nothing(self):
        self.run_jobs([job("a", "touch a"), job("b", "touch b")])
        self.tgrun("drop", "b")
        log = self.log().read_text()
        self.log().write_text(log[:log.rindex("\n", 0, log.index("branch_rebuilt")) + 1])
        self.follow(self.tgrun("apply", expect=2).stderr, "resume")
        self.assertEqual(self.json("apply")["changed"], ["a"])


class CurrentBranch(Taking):
    def setUp(self):
        super().setUp()
        self.commit({".gitignore": "*.o\n"})  # The plan file is now uncommitted.
        self.run_jobs([job("a", "sed -i 1s/.*/one/ lines; echo new > new")])

    def test_files_and_index_follow_and_keep_the_users_changes(self):
        self.write("README", "staged\n")
        self.git("add", "README")
        self.write("lines", LINES + "typed\n")
        self.assertIn("forward by 1 commit", self.tgrun("apply", "--branch", "main").stderr)
        self.assertEqual(self.git("status", "--short"), "M  README\n M lines\n?? plan.yaml\n")
        self.assertEqual((self.lines("lines")[::20], self.read("new")), (["one", "typed"], "new\n"))
        self.assertIn("already", self.tgrun("apply", "--branch", "main").stderr)
        self.assertNotIn("base_moved_by", self.json("status"))

    def test_work_that_was_applied_before_is_no_obstacle(self):
        self.tgrun("apply")
        self.tgrun("apply", "--branch", "main")
        self.assertEqual(self.git("status", "--short"), "?? plan.yaml\n")

    def test_nothing_changes_if_something_of_the_users_would_be_lost(self):
        for script in ["echo mine > new", "git add new; rm new"]:
            self.shell(script)
            before = self.checkout()
            self.assertEqual(self.json("apply", "--branch", "main", expect=1)["conflicts"], ["new"])
            self.assertEqual(self.checkout(), before)

    def test_a_branch_of_another_worktree_stays(self):
        self.git("worktree", "add", "-qb", "side", "../side")
        self.assertIn("is checked out in", self.tgrun("apply", "--branch", "side", expect=2).stderr)
        self.assertEqual(self.head("side"), self.head())


class FirstCommit(Taking):
    def test_a_branch_that_has_no_commit_yet_gets_the_history(self):
        self.shell("rm -rf .git lines README; git init -qb main")
        self.run_jobs([job("a", "touch a")])
        self.tgrun("apply", "--branch", "main")
        self.assertEqual(self.git("status", "--short"), "?? .gitignore\n")
        self.assertEqual(self.git("log", "--format=%s", "--name-only"), "Do a\n\na\n")


class MovedBase(Taking):
    def test_status_apply_and_the_end_of_a_run_say_so(self):
        self.run_jobs([job("a", "touch a")])
        self.assertNotIn("has moved", self.tgrun("status").stdout)
        self.commit({"later": ""})
        self.assertEqual(self.json("status")["base_moved_by"], 1)
        for said in [self.tgrun("status").stdout, self.tgrun("resume").stderr, self.tgrun("apply").stderr]:
            self.assertRegex(said, r"(?s)base has moved: main differs from it by 1 commit.*tgrun rebase --run")


class Advice(Taking):
    def test_a_conflict_is_resolved_by_a_rebase(self):
        self.commit({".gitignore": ""})
        self.run_jobs([job("a", 'sed -i -e "/^[<=>|]/d" -e /^1$/d -e /^one$/d lines; sed -i "1i one" lines')])
        self.shell("sed -i 1s/.*/uno/ lines")
        advice = self.tgrun("apply", expect=1).stderr
        self.git("commit", "-qam", "Count in Spanish")
        self.assertIn("tgrun rebase main", self.tgrun("apply", "--branch", "main", expect=2).stderr)
        self.follow(advice, "rebase")
        self.tgrun("apply", "--branch", "main")
        self.assertEqual((self.lines("lines")[:2], self.git("log", "-1", "--format=%s")), (["one", "uno"], "Do a\n"))

    def test_work_on_an_uncommitted_file_gets_its_branch_once_that_is_committed(self):
        self.write("notes", "mine\n")
        self.run_jobs([job("a", "echo more >> notes")])
        advice = self.tgrun("apply", "--branch", "out", expect=1).stderr
        self.commit({})
        self.follow(advice, "rebase")
        self.tgrun("apply", "--branch", "out")
        self.assertEqual(self.git("diff", "--numstat", "main", "out"), "1\t0\tnotes\n")

    def test_a_check_that_was_red_for_a_cause_outside_the_tree_is_run_again(self):
        self.run_jobs([job("a", "touch a", 'test ! -e "$NOTES/down"'), job("b", 'touch b "$NOTES/down"', deps="a")],
                      expect=1)
        advice = self.tgrun("apply", expect=1).stderr
        (self.notes / "down").unlink()
        self.follow(advice, "(?:resume|retry)")
        self.tgrun("apply")

    def test_a_task_that_failed_to_mend_what_it_broke_can_be_dropped(self):
        self.run_jobs([job("a", "touch a", "test -e a"), job("b", "rm -f a; touch b", deps="a")], expect=1)
        self.follow(self.tgrun("apply", expect=1).stderr, "drop")
        self.assertEqual(self.json("apply")["changed"], ["a"])

    def test_a_file_of_credentials_in_the_way_is_not_to_be_committed(self):
        self.write(".env", "API_TOKEN=sk-live-4f9a8b7c6d5e4f3a2b1c\n")
        self.run_jobs([job("a", "echo A=1 > .env")])
        said = self.tgrun("apply", expect=1).stderr
        self.assertIn("Move it aside", said)
        self.assertNotIn("commit", said.lower())
        self.shell("mv .env ../env")
        self.tgrun("apply")
