"""The ready plans of `tgrun init --template`, each run unedited by the command that init prints."""

import re
import shlex

import yaml
from support.project import PASS, Project
from support.repository import Repository

NAMES = ["bug", "feature", "migrate", "review"]
CALC = {"Makefile": "test:\n\tpython3 -B -m unittest discover -s tests\n",
        "calc.py": "def add(a, b): return abs(a) + b\n",
        "tests/test_add.py": "import calc, unittest\nclass T(unittest.TestCase):\n"
                             "    def test(self): self.assertEqual(calc.add(1, 2), 3)\n"}
RED_TEST = "sed 's/(1, 2), 3/(-1, 2), 1/' tests/test_add.py > tests/test_sign.py; echo Look at abs."


class Templated(Repository):
    def follow(self, name, script, *options, text="", expect=0):
        """Runs what init says to run, with `text` for the dots."""
        self.configure(workers={"NAME": {"run": script}, "critic": {"run": PASS}}, reviewer="critic")
        if not self.exists("plan.yaml"):
            self.command = re.search(r"Run it: +tgrun (.*)", self.tgrun("init", "--template", name).stderr)[1]
        return self.tgrun(*(word.replace("…", text) for word in shlex.split(self.command)), *options, expect=expect)

    def prompt(self, task):
        return sorted(self.run_folder().glob(f"logs/{task}.*.executor.prompt"))[-1].read_text()

    def delivered(self):
        """The files of each commit."""
        self.tgrun("apply", "--branch", "result")
        return [self.git("show", "--format=", "--name-only", "-z", commit).split("\0")[:-1]
                for commit in self.git("rev-list", "--reverse", "main..result").split()]


class BugTemplate(Templated):
    def test_the_red_test_lands_with_its_fix(self):
        self.commit(CALC)
        self.follow("bug", f"case $TGRUN_TASK in test) {RED_TEST};; fix) sed -i 's/abs(a)/a/' calc.py;; esac",
                    text='add(-1, 2) is "3"')
        self.assertRegex(self.prompt("fix"), r'(?s)^Fix this bug: add\(-1, 2\) is "3"\n.*Look at abs')
        self.assertEqual([task["verified"] for task in self.json("status")["tasks"]], [True, True])
        self.assertEqual(self.delivered(), [["calc.py", "tests/test_sign.py"]])
        self.assertEqual(self.git("log", "-1", "--format=%s", "result"), 'Fix: add(-1, 2) is "3"\n')

    def test_no_fix_is_paid_for_while_the_test_does_not_show_the_bug(self):
        self.commit(CALC)
        self.follow("bug", "cp tests/test_add.py tests/test_sign.py", text="x", expect=1)
        self.assertEqual(self.statuses(), {"test": "failed", "fix": "blocked"})


class FeatureTemplate(Templated):
    def test_the_design_reaches_the_tests_and_the_code(self):
        self.commit(CALC)
        self.follow("feature", "case $TGRUN_TASK in design) echo 'Call it times.';; "
                               "tests) sed 's/add(1, 2)/times(1, 3)/' tests/test_add.py > tests/test_times.py;; "
                               "build) echo 'def times(a, b): return a * b' >> calc.py;; esac", text="Multiply")
        self.assertIn("such things: Multiply", self.prompt("design"))
        for task in ["tests", "build"]:
            self.assertIn("Call it times.", self.prompt(task))
        self.assertEqual([task["verified"] for task in self.json("status")["tasks"]], [True] * 3)
        self.assertEqual(self.delivered(), [["calc.py", "tests/test_times.py"]])


class MigrateTemplate(Templated):
    def setUp(self):
        super().setUp()
        self.commit({"Makefile": "test:\n\ttest -e README\n", "src/a b.c": "old();\n", "src/deep/é.c": "old();\n",
                     "src/done.c": "new();\n", "other.c": "old();\n"})

    def test_each_file_is_a_commit(self):
        self.follow("migrate", 'echo "// Free" >> "$TGRUN_ITEM"', text="Add the licence")
        self.assertCountEqual(self.delivered(), [["src/a b.c"], ["src/deep/é.c"], ["src/done.c"]])
        self.assertIn("in src/done.c: Add the licence", self.prompt("migrate.*done*"))

    def test_a_pattern_picks_the_files_and_each_has_to_lose_it(self):
        second_try = ('case $TGRUN_ATTEMPT in 1) echo "// Done" >> "$TGRUN_ITEM";; '
                      '*) sed -i s/old/new/ "$TGRUN_ITEM";; esac')
        self.follow("migrate", second_try, "--set", r"old=\bold\(", text="Call new()")
        self.assertCountEqual(self.delivered(), [["src/a b.c"], ["src/deep/é.c"]])
        self.assertEqual(self.landed("src/a b.c"), "new();\n// Done\n")

    def test_no_match_is_done_and_a_bad_pattern_is_not(self):
        self.follow("migrate", "false", "--set", "old=nowhere", text="x")
        self.follow("migrate", "false", "--set", "old=(", text="x", expect=1)
        self.assertEqual(self.statuses()["files"], "failed")
        self.assertIn("No tracked file matches *.{c,h}",
                      self.follow("migrate", "false", "--set", "files=*.{c,h}", text="x", expect=1).stderr)

    def test_a_file_with_a_new_extension_has_to_lose_the_pattern_too(self):
        second_try = 'new=${TGRUN_ITEM%.c}.cc; test -e "$new" && sed -i s/old/new/ "$new" || mv "$TGRUN_ITEM" "$new"'
        self.follow("migrate", second_try, "--set", "old=ol[d]", text="Port to C++")
        self.assertEqual(self.landed("src/a b.cc"), "new();\n")
        self.assertIn("ol[d]", self.prompt("migrate.src-a-b.c"))

    def test_so_has_one_in_another_folder_and_its_namesake_has_not(self):
        self.commit({"src/a b.bak": "old();\n"})
        second_try = ('new=lib/${TGRUN_ITEM##*/}; mkdir -p lib; echo No old any more > "$new.md"; '
                      'test -e "$new" && sed -i s/old/new/ "$new" || mv "$TGRUN_ITEM" "$new"')
        self.follow("migrate", second_try, "--set", "old=ol[d]", "--set", "files=*.c", text="Move to lib")
        self.assertEqual((self.landed("lib/a b.c"), self.landed("src/a b.bak")), ("new();\n", "old();\n"))

    def test_the_pattern_may_not_just_go_to_another_file(self):
        second_try = ('case $TGRUN_ATTEMPT in 1) cat "$TGRUN_ITEM" >> src/done.c; echo "new();" > "$TGRUN_ITEM";; '
                      '*) echo "new();" > src/done.c; echo "No old any more" > NEWS;; esac')
        self.follow("migrate", second_try, "--set", "old=ol[d]", "--set", "files=other.c", text="Call new()")
        self.assertEqual((self.landed("other.c"), self.landed("src/done.c")), ("new();\n", "new();\n"))


class ReviewTemplate(Templated):
    def setUp(self):
        super().setUp()
        self.commit({".gitignore": "", "Makefile": "test:\n\ttouch left; echo >> README; grep -q right answer\n",
                     "answer": "right\n"})
        self.git("branch", "-m", "master")

    def test_a_branch_with_red_tests_is_reviewed_and_nothing_changes(self):
        self.git("checkout", "-qb", "topic")
        self.commit({"answer": "wrong\n"})
        self.git("checkout", "-q", "master")
        self.commit({"later": "Not the branch's\n"})
        self.follow("review", 'echo "It says $(cat answer)."', "--base", "topic")
        self.assertRegex(self.prompt("review"), r"(?s)By the user.*-right.*\+wrong.*The tests FAIL")
        self.assertNotIn("later", self.tgrun("result", "changes").stdout)
        self.assertEqual(self.tgrun("result").stdout, "It says wrong.\n")
        self.assertEqual(self.git("diff", "topic", self.branch()), "")

    def test_an_unfinished_review_does_not_go_on_in_place_of_another_branchs(self):
        for branch in "one", "two":
            self.git("checkout", "-qb", branch, "master")
            self.commit({branch: ""})
        self.follow("review", "false", expect=1)
        self.git("checkout", "-q", "one")
        self.assertIn("reads the branch two, which you have left", self.follow("review", "echo Fine", expect=2).stderr)
        self.tgrun("resume")
        self.assertIn("There is no branch mian",
                      self.follow("review", "echo Fine", "--set", "against=mian", expect=1).stderr)

    def test_nobody_is_paid_to_review_only_the_plan(self):
        self.assertIn("Nothing is new since master", self.follow("review", "echo Fine", expect=1).stderr)
        self.assertEqual(self.task("review")["attempts"], [])


class ChoosingATemplate(Templated):
    def test_each_fits_the_project_and_validates_without_a_warning(self):
        for files, options, check in [({}, [], None), ({}, ["--gate", "./t 'a b'\n./u"], "./t 'a b'"),
                                      ({"go.mod": ""}, [], "go test ./...")]:
            for file in files:
                self.write(file, "")
            for name in NAMES:
                text = self.tgrun("init", "-", "--template", name, *options).stdout
                self.tgrun("validate", "-", "--strict", input=text)
                self.assertIn(check, text) if check else self.assertNotIn("red_until", text)
                self.assertEqual(yaml.safe_load(text).get("setup"), "go mod download" if files else None)
        self.assertIn('files="*.go"', self.tgrun("init", "--template", "migrate").stderr)

    def test_without_tests_a_reviewer_checks_the_fix(self):
        self.follow("bug", "echo Mended > README", text="A typo")
        self.assertEqual(self.delivered(), [["README"]])

    def test_help_completion_and_a_wrong_name_list_them(self):
        self.assertRegex(self.tgrun("init", "--template", "migrat", expect=2).stderr,
                         r'(?s)Did you mean "migrate"\?.*bug +Fix.*feature .*migrate .*review ')
        self.assertFalse(self.exists("plan.yaml"))
        self.assertEqual(self.tgrun("completion", "words", input="init\n--template\n\n").stdout.split(), NAMES)
        for text in [self.tgrun("init", "--help").stdout, self.tgrun("manual").stdout]:
            self.assertIn(", ".join(NAMES), " ".join(text.split()))


class TemplatesOutsideGit(Project):
    def test_only_those_that_need_no_repository_are_written(self):
        self.write("go.mod", "")
        for name in ["bug", "feature"]:
            self.tgrun("validate", "-", "--strict", input=self.tgrun("init", "-", "--template", name).stdout)
        for name in ["migrate", "review"]:
            self.assertIn("git repository", self.tgrun("init", "--template", name, expect=2).stderr)
