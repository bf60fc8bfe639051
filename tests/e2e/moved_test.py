"""A run follows its repository when that is moved, and no copy takes it."""

import shutil

from support.mcp import Client
from support.repository import Repository, job

JOBS = [job("a", "echo $TGRUN_TASK >> $NOTES/paid; touch a", "test -e a"),
        job("b", "touch b", 'test -e "$NOTES/ready"', deps="a", max_attempts=1)]


class MovedRepository(Repository):
    def move(self, name):
        self.work = self.work.rename(self.root / name)

    def moves(self):
        return [event["workdir"] for event in self.events() if event["type"] == "run_moved"]

    def test_every_verb_finds_the_run_in_the_new_place(self):
        self.run_jobs(JOBS, expect=1)
        run = self.json("status")["run"]
        (self.notes / "ready").touch()
        calls = [["status"], ["diff", "--run", run[:10]], ["verify"], ["plan.yaml"], ["retry", "b"],
                 ["resume", "--run", run], ["rebase"], ["apply"], ["drop", "b"]]
        for number, call in enumerate(calls):
            self.move(f"place{number}")
            self.tgrun(*call)
        self.assertEqual(self.moves(), [str(self.root / f"place{number}") for number in range(len(calls))])
        self.assertEqual((len(self.json("list")), self.note("paid"), self.exists("b")), (1, "a\n", True))
        self.tgrun("prune", "all")
        self.assertEqual(self.git("for-each-ref", "refs/tgrun"), "")

    def test_it_goes_on_under_the_plan_in_its_log(self):
        self.run_jobs(JOBS, expect=1)
        (self.work / "plan.yaml").unlink()
        (self.notes / "ready").touch()
        self.move("new")
        self.tgrun("resume")

    def test_a_model_finds_it_there_and_is_told_of_a_moved_base(self):
        self.run_jobs(JOBS[:1])
        self.move("new")
        self.commit({"later": ""})
        self.assertIn("The base has moved", Client(self)("status"))

    def test_a_working_directory_keeps_its_place_in_the_repository(self):
        self.commit({"app/main": ""})
        self.run_jobs(JOBS[:1], workdir="app")
        old = self.work
        self.move("new")
        old.symlink_to(self.work)
        run = self.json("status")
        self.assertEqual((run["workdir"], run["plan_file"]), (str(self.work / "app"), str(self.work / "plan.yaml")))

    def test_neither_a_copy_nor_a_clone_in_the_old_place_takes_it(self):
        self.run_jobs(JOBS[:1])
        run, old = self.json("status")["run"], self.work
        copy = shutil.copytree(old, self.root / "copy")
        self.tgrun("status", cwd=copy, expect=2)
        self.assertEqual(self.json("status", "--run", run, cwd=copy)["workdir"], str(old))
        self.move("new")
        self.assertIn("If the repository was moved", self.tgrun("diff", "--run", run, cwd=self.root, expect=2).stderr)
        self.git("clone", "-q", ".", str(old))
        self.tgrun("apply")
        self.assertEqual((self.moves(), self.exists("a"), (old / "a").exists()), ([str(self.work)], True, False))

    def test_the_run_of_a_removed_worktree_comes_only_when_it_is_named(self):
        self.git("worktree", "add", "-qb", "side", "../side")
        main, self.work = self.work, self.root / "side"
        self.run_jobs(JOBS[:1])
        run, self.work = self.json("status")["run"], main
        self.git("worktree", "remove", "--force", "../side")
        self.tgrun("status", expect=2)
        self.assertEqual(self.json("apply", "--run", run)["changed"], ["a"])
