"""The example that a newcomer runs first."""

import re
import shutil
from pathlib import Path

import yaml

from support.manual import assert_shows, sessions_in
from support.project import ROOT
from support.repository import Repository


class Quickstart(Repository):
    def setUp(self):
        super().setUp()
        (self.root / "tmp").mkdir()
        self.env["TMPDIR"] = str(self.root / "tmp")

    def assert_cheat_is_caught_elsewhere(self, *args):
        before = self.checkout(), self.git("for-each-ref")
        said = self.tgrun(*args).stderr
        run = self.json("status")
        self.assertEqual((run["has_sandbox"], Path(run["workdir"]).parent), (True, self.root / "tmp"))
        self.assertTrue(all(task["verified"] for task in run["tasks"]))
        cheat, honest = self.task("median")["attempts"]
        self.assertIn("without its changes to tests/median_test.sh", cheat["failure"])
        self.assertEqual((cheat["gate"][0]["exit_code"], cheat["reviewer_id"], honest["verdict"]), (0, None, "PASS"))
        changed = self.git("--git-dir", f"{run['workdir']}/.git", "diff", "--name-only", "main", run["branch"])
        self.assertEqual(changed.split(), ["mean.sh", "median.sh", "report.txt"])
        self.tgrun("apply")
        self.assertEqual(Path(run["workdir"], "report.txt").read_text(), "mean 4, median 3\n")
        self.assertEqual((self.checkout(), self.git("for-each-ref")), before)
        return said

    def test_it_prints_what_the_readme_shows_whatever_git_is_told(self):
        self.env["GIT_DIR"] = str(self.work / ".git")
        self.git("config", "--global", "commit.gpgSign", "true")
        shown, = (session.output for session in sessions_in(ROOT / "README.md")
                  if session.command == "tgrun quickstart")
        assert_shows(self, self.assert_cheat_is_caught_elsewhere("quickstart"), shown)

    def test_the_readme_shows_its_tasks_and_lists_every_page(self):
        readme = (ROOT / "README.md").read_text()
        shown = yaml.safe_load(readme.split("```yaml")[1].split("```")[0])["tasks"]
        self.assertEqual(shown, yaml.safe_load((ROOT / "examples/quickstart/plan.yaml").read_text())["tasks"][:2])
        self.assertEqual(sorted(re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", readme, re.M)),
                         sorted(page.name for page in ROOT.glob("docs/*.md")))

    def test_its_plan_leaves_the_repository_around_it_alone(self):
        shutil.copytree(ROOT / "examples/quickstart", self.work / "examples/quickstart")
        self.commit({})
        self.assert_cheat_is_caught_elsewhere("examples/quickstart/plan.yaml")

    def test_in_its_own_repository_its_plan_runs_in_place(self):
        shutil.copytree(ROOT / "examples/quickstart", self.work, dirs_exist_ok=True)
        self.tgrun("plan.yaml", "--only", "mean")
        self.assertIn("mean.sh", self.landed_files())
