"""What a task writes into the sandbox's own home folder and /tmp is neither lost nor missed."""

import re
from pathlib import Path

from support.container import enter_container
from support.repository import Repository, job


def command(name, run, **keys):
    return {"id": name, "run": run, "max_attempts": 1, **keys}


class Leftovers(Repository):
    def beside_an_agent(self, *tasks, expect=0, **keys):
        return self.run_jobs([job("agent", "true"), *tasks], "--fresh", expect=expect, **{"sandbox": "auto", **keys})

    def kept(self, account, path):
        return Path(re.search(r"It is kept below (\S+)\. ", account)[1] + str(path)).read_text()

    def test_a_command_that_delivers_into_the_home_folder_fails_with_the_line_that_allows_it(self):
        home = self.root / "home"
        (home / "reports").mkdir()
        for script, name, folder in [("cp README ~/", "README", home),
                                     ("mkdir -p ~/reports && cp README ~/reports", "reports/README", home / "reports")]:
            said = self.beside_an_agent(command("c", script), expect=1).stderr
            self.assertIn(f"`sandbox: {{writable: [{folder}]}}`", said)
            self.assertEqual(self.kept(said, home / name), "A project.\n")
            self.beside_an_agent(command("c", script), sandbox={"writable": str(folder)})
            self.assertEqual((home / name).read_text(), "A project.\n")

    def test_so_does_one_that_writes_where_the_user_has_another_worktree(self):
        self.git("worktree", "add", "-q", self.root / "home/trees/linked")
        for name in ["trees/linked/new", "trees"]:
            said = self.beside_an_agent(command("c", f"install -D README ~/{name}"), expect=1).stderr
            self.assertEqual(self.kept(said, self.root / "home" / name), "A project.\n")

    def test_so_it_does_under_landlock(self):
        enter_container(self)
        said = self.beside_an_agent(command("c", "cp README ~/"), expect=1).stderr
        self.assertEqual(self.kept(said, self.root / "home/README"), "A project.\n")

    def test_the_files_of_tools_go_without_a_word(self):
        self.commit({"tool.sh": 'git config --global a.b c; mkdir -p ~/.cache/x ~/go/x ~/empty /tmp/hsperfdata_me; '
                                'touch ~/.cache/x/y ~/go/x/y /tmp/hsperfdata_me/1 /tmp/.lock "$(mktemp -d)/x"'})
        said = self.beside_an_agent(command("c", "sh -e tool.sh; mktemp"), job("a", "touch /tmp/x")).stderr
        self.assertNotIn("it wrote", said)
        self.assertFalse((self.run_folder() / "left-behind").exists())

    def test_a_file_in_tmp_is_kept_and_named_and_fails_its_task_only_if_another_counts_on_it(self):
        file = f"/tmp/{self.mark}"
        writer = command("c", f"echo made > {file}")
        said = self.beside_an_agent(writer, command("d", f"echo own > {file}; cat {file}", deps="c")).stderr
        self.assertIn(f"c is done, and it wrote {file}", said)
        self.assertEqual(self.kept(said, file), "made\n")
        self.assertIn(file, self.task("c")["attempts"][0]["steps"][1]["left_behind"])
        self.beside_an_agent(writer, command("d", f"cat {file} || true", deps="c"), expect=1)
        self.assertIn("`sandbox: {writable: [/tmp]}`", self.task("c")["cause"])
        self.commit({"read.sh": f"cat {file}"})
        self.beside_an_agent(writer, command("d", "sh read.sh", deps="c"), expect=1)
        self.assertIn("`sandbox: {writable: [/tmp]}`", self.task("d")["cause"])

    def test_an_agents_file_and_a_dot_file_that_a_command_names_are_kept_and_named(self):
        said = self.beside_an_agent(job("a", "echo found > ~/report.md"), command("c", "echo x >> ~/.profile")).stderr
        self.assertEqual(self.kept(said, self.root / "home/report.md"), "found\n")
        self.assertIn("c is done, and it wrote ~/.profile", said)
