"""diff, apply, verify and the text for a pull request."""

import shutil
from pathlib import Path

from support.project import wait_for
from support.repository import Repository, job, once

LINES = "".join(f"{n}\n" for n in range(1, 21))
EDIT = job("edit", "sed -i s/^1$/one/ lines; echo new > new", once("grep one lines"))


class Apply(Repository):
    def setUp(self):
        super().setUp()
        self.commit({"lines": LINES})

    def change(self, old, new):
        self.write("lines", self.read("lines").replace(f"\n{old}\n", f"\n{new}\n"))

    def test_the_summary_says_where_the_work_is_and_diff_shows_it(self):
        done = self.run_jobs([EDIT, job("more", "echo more > more", deps="edit")])
        self.assertIn(f"The work is on the branch {self.branch()}", done.stderr)
        self.assertIn("+one", self.tgrun("diff").stdout)
        self.assertNotIn("+one", self.tgrun("diff", "more").stdout)
        self.assertIn("3 files changed", self.tgrun("diff", "--stat").stdout)
        self.tgrun("diff", "nothing", expect=2)

    def test_it_merges_with_uncommitted_work_and_later_commits_and_commits_nothing(self):
        self.change(10, "before the run")
        self.run_jobs([EDIT])
        self.change(15, "committed since")
        head = self.commit({})
        self.change(20, "typed since")
        index = (self.work / ".git/index").read_bytes()
        self.assertEqual(self.json("apply")["changed"], ["lines", "new"])
        self.assertEqual([line for line in self.lines("lines") if not line.isdigit()],
                         ["one", "before the run", "committed since", "typed since"])
        self.assertEqual((self.head(), (self.work / ".git/index").read_bytes()), (head, index))
        self.assertIn("already", self.tgrun("apply").stderr)

    def test_on_a_conflict_it_changes_nothing_and_says_what_to_do(self):
        self.run_jobs([EDIT])
        self.write("lines", "uno" + LINES[1:])
        before = self.checkout()
        self.assertRegex(self.tgrun("apply", expect=1).stderr, r"(?s)Nothing is changed.* lines\n.*tgrun rebase")
        self.assertEqual(self.checkout(), before)

    def test_it_overwrites_no_ignored_file(self):
        self.write("precious.o", "mine")
        self.run_jobs([job("a", "echo plan.yaml > .gitignore; echo theirs > precious.o")])
        self.assertEqual(self.json("apply", expect=1)["conflicts"], ["precious.o"])
        self.assertEqual(self.read("precious.o"), "mine")

    def test_what_an_artifact_replaces_is_kept(self):
        self.write("data.o", "mine")
        self.write("out.o/thesis", "mine too")
        self.run_jobs([job("a", "echo new | tee data.o > out.o", artifacts="*.o")])
        kept = Path(self.json("apply")["replaced"])
        self.assertEqual([self.read(name) for name in ["data.o", "out.o", kept / "data.o", kept / "out.o/thesis"]],
                         ["new\n", "new\n", "mine", "mine too"])
        self.assertIsNone(self.json("apply")["replaced"])

    def test_a_second_apply_brings_deletions_and_reverts_and_what_the_user_dropped(self):
        self.run_jobs([EDIT, job("undo", "rm new; sed -i s/one/1/ lines; touch last", deps="edit")], "--only", "edit")
        self.tgrun("apply")
        self.tgrun("resume", "--apply")
        self.assertEqual(self.git("status", "--short"), "?? last\n")
        self.git("clean", "-fq")
        self.assertEqual(self.json("apply")["changed"], ["last"])

    def test_a_private_file_stays_private(self):
        (self.work / "lines").chmod(0o600)
        self.run_jobs([EDIT], "--apply")
        self.assertEqual((self.work / "lines").stat().st_mode & 0o777, 0o600)

    def test_a_file_that_git_does_not_watch_is_a_conflict(self):
        self.commit({"in/file": "", "out/file": ""})
        self.run_jobs([job("a", "echo x | tee lines in/file out/file")])
        self.git("sparse-checkout", "set", "in")
        self.git("update-index", "--assume-unchanged", "lines")
        self.assertEqual(self.json("apply", expect=1)["conflicts"], ["lines", "out/file"])

    def test_it_names_the_commits_of_tasks_that_are_no_longer_done(self):
        self.run_jobs([job("a", "touch a", 'test ! -e "$NOTES/red"')])
        (self.notes / "red").touch()
        self.tgrun("retry", "a", expect=1)
        self.assertIn("since been reopened or removed: a", self.tgrun("apply").stderr)

    def test_a_partly_done_run_applies_what_is_done_and_later_the_rest(self):
        later = job("later", "sed -i s/^one$/two/ lines", 'test -e "$NOTES/ready"', deps="edit", max_attempts=1)
        self.run_jobs([EDIT, later], "--apply", expect=1)
        self.assertFalse(self.exists("new"))
        self.assertIn("only partly done", self.tgrun("apply").stderr)
        self.assertEqual(self.lines("lines")[0], "one")
        (self.notes / "ready").touch()
        done = self.tgrun("resume", "--apply")
        self.assertNotIn("as they were", done.stderr)
        self.assertEqual(self.lines("lines")[0], "two")

    def test_a_branch_to_push_has_the_tasks_commits_and_none_of_the_uncommitted_files(self):
        self.write("private", "notes")
        self.change(20, "unfinished")
        self.run_jobs([EDIT, job("more", "echo more > more", deps="edit")])
        files, _ = self.checkout()
        self.tgrun("apply", "--branch", "feature")
        self.assertEqual(self.checkout()[0], files)
        self.assertEqual(self.git("log", "--format=%(trailers:key=Tgrun-Task,valueonly)", "main..feature").split(),
                         ["more", "edit"])
        self.assertEqual(self.git("diff", "--numstat", "main", "feature"), "1\t1\tlines\n1\t0\tmore\n1\t0\tnew\n")
        self.commit({})
        self.assertIn("exists already", self.tgrun("apply", "--branch", "main", expect=2).stderr)
        self.tgrun("apply", "--branch", "a..b", expect=2)

    def hold_a_landing(self):
        """Starts a run whose git waits, once it has moved the tip to the task's work, until the note `go`."""
        git = shutil.which("git")
        self.write("../bin/git", f"""#!/bin/sh
{git} "$@" || exit
case "$*" in *update-ref*)
  if {git} -C '{self.work}' log --branches='tgrun/*' --format=%B | grep -q Tgrun-Task; then
    touch '{self.notes}/moved'; until test -e '{self.notes}/go'; do sleep 0.01; done
  fi
esac
""").chmod(0o755)
        self.env["PATH"] = f"{self.root / 'bin'}:{self.env['PATH']}"
        self.plan(self.jobs([EDIT]))
        engine = self.start("plan.yaml", "--log-level", "info")
        wait_for(lambda: self.note("moved") is not None, "the landing")
        return engine

    def test_a_cancel_during_a_landing_leaves_its_work_to_apply(self):
        engine = self.hold_a_landing()
        engine.terminate()
        wait_for(lambda: "stopping" in (self.root / "background.err").read_text(), "the cancel")
        (self.notes / "go").touch()
        engine.wait()
        self.tgrun("apply")
        self.assertEqual(self.read("new"), "new\n")

    def test_after_a_kill_during_a_landing_apply_points_to_resume(self):
        engine = self.hold_a_landing()
        engine.kill()
        engine.wait()
        (self.notes / "go").touch()
        self.assertIn("tgrun resume", self.tgrun("apply", expect=1).stderr)

    def test_no_branch_is_made_of_work_on_an_uncommitted_file(self):
        self.write("private", "notes\n")
        self.run_jobs([job("a", "echo more >> private")])
        self.assertIn("private", self.tgrun("apply", "--branch", "feature", expect=1).stderr)
        self.assertEqual(self.git("branch", "--list", "feature"), "")

    def test_a_shared_run_has_nothing_to_apply(self):
        self.run_plan([{"id": "a", "run": "true"}])
        for verb in ["apply", "diff", "verify"]:
            self.assertIn("shared isolation", self.tgrun(verb, expect=2).stderr)


class Evidence(Repository):
    def test_verify_runs_the_gates_again_and_at_the_tip_names_the_landing_that_broke_one(self):
        self.run_jobs([job("a", "touch a", "test -e a", 'test ! -e "$NOTES/flaky"'), job("b", "touch b", deps="a"),
                       {"id": "c", "run": "rm a", "deps": "b"}, job("d", "touch d", deps="c")], expect=1)
        self.assertIn("a: 2 checks green", self.tgrun("verify").stdout)
        self.assertEqual([(found["id"], found["broken_by"]) for found in self.json("verify", "--at-tip", expect=1)
                          if not found["holds"]], [("a", "c")])
        (self.notes / "flaky").touch()
        self.assertIn("FAIL  a: the check `test ! -e", self.tgrun("verify", expect=1).stdout)

    def test_verify_finds_a_branch_that_is_not_where_the_log_has_it(self):
        self.run_jobs([job("a", "touch a", "true")])
        self.git("branch", "-f", self.branch(), self.commit({"smuggled": ""}))
        self.assertIn("is not where the log has it", self.tgrun("verify", expect=1).stdout)

    def test_the_markdown_holds_the_evidence_and_a_models_words_stay_text(self):
        self.run_jobs([job("a", "touch a", {"run": "test -e a", "must_fail_first": True}),
                       job("b", "true", "false", max_attempts=1)], expect=1,
                      reviewer="echo 'VERDICT: PASS — see `x` @all <img src=x>'")
        text = self.tgrun("status", "--markdown").stdout
        for part in [self.task("a")["commit"], "Green: `test -e a`, which was red before the work",
                     "`` see `x` @all <img src=x> ``", "### `b`: failed"]:
            self.assertIn(part, text)
