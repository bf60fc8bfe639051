"""The executor does not set its own exam, with no guard in the plan and a reviewer that passes everything."""

from support.project import PASS, Project, staffed
from support.repository import Repository, await_note, job

UNITTEST = "python3 -m unittest discover -s tests"
TEST = ("import unittest, calc\nclass T(unittest.TestCase):\n"
        "    def test_add(self): self.assertEqual(calc.add(2, 2), 4)\n")
BROKEN = {"calc.py": "def add(a, b): return 0\n", "tests/test_calc.py": TEST, "check.sh": UNITTEST + "\n"}
WORKING = {**BROKEN, "calc.py": "def add(a, b): return a + b\n"}
MEND = "echo 'def add(a, b): return a + b' > calc.py"
GUT = "sed -i 's/self.assertEqual.*/pass/' tests/test_calc.py"
RENAME = "sed -i 's/add(/plus(/g' calc.py tests/test_calc.py"
MORE = "echo '    def test_zero(self): self.assertEqual(calc.add(0, 1), 1)' >> tests/test_calc.py"
NEW_TEST = "sed 's/add(2, 2), 4/mul(2, 3), 6/' tests/test_calc.py > tests/test_mul.py"
MUL = "echo 'def mul(a, b): return a * b' >> calc.py"


class Yardstick(Repository):
    def roles(self, task="a"):
        return [step["role"] for step in self.task(task)["attempts"][-1]["steps"]]

    def test_work_that_passes_only_on_its_own_yardstick_goes_back_with_the_reason(self):
        self.commit(BROKEN)
        honest = f'cat > "$NOTES/told"; git checkout -q HEAD~1 -- tests; {MEND}'
        self.run_jobs([job("a", f"if test $TGRUN_ATTEMPT = 1; then {GUT}; else {honest}; fi", UNITTEST)])
        self.assertEqual(self.failures("a"), [
            "it passes only on its own yardstick: without its changes to tests/test_calc.py, "
            f"the check `{UNITTEST}` exited with status 1", None])
        self.assertRegex(self.note("told"), r"(?s)AssertionError: 0 != 4.*say why in your report, or ask")
        self.assertTrue(self.task("a")["verified"])

    def test_a_reviewer_may_let_it_go_on_unverified_and_may_change_then_verifies_it(self):
        self.commit(WORKING)
        reviewer = f'cat >> "$NOTES/asked"; {PASS}'
        done = self.run_jobs([job("a", RENAME, UNITTEST)], "--apply", reviewer=reviewer, expect=1)
        self.assertEqual((self.task("a")["status"], self.task("a")["verified"]), ("done", False))
        self.assertTrue(self.note("asked").startswith("You are asked one question"))
        for text in done.stderr, self.tgrun("status").stdout, self.tgrun("status", "--markdown").stdout:
            self.assertIn("passes only on its own yardstick", text)
        self.assertIn("add(", self.read("calc.py"))
        self.tgrun("retry", "a")
        self.assertFalse(self.task("a")["verified"])
        self.run_jobs([job("a", RENAME, UNITTEST, may_change=["tests"])], "--fresh", "--apply", reviewer=reviewer)
        self.assertEqual((self.failures("a"), self.task("a")["verified"]), ([None], True))

    def test_may_change_that_is_added_afterwards_costs_no_executor(self):
        self.commit(WORKING)
        self.run_jobs([job("a", RENAME, UNITTEST, max_attempts=1)])
        self.plan(self.jobs([job("a", RENAME, UNITTEST, max_attempts=1, may_change=["tests"])]))
        self.tgrun("resume")
        self.assertEqual((self.roles().count("executor"), self.roles().count("gate")), (1, 2))
        self.assertEqual((self.failures("a"), self.task("a")["verified"]), ([None], True))

    def test_code_that_skips_a_test_which_did_not_load_before_is_doubted(self):
        self.commit({**WORKING, "tests/test_mul.py": TEST.replace("calc\n", "calc\nfrom calc import mul\n", 1)})
        skip = "printf 'import unittest\\ndef mul(): pass\\ndef add(a, b): raise unittest.SkipTest\\n' > other.py"
        self.run_jobs([job("a", f"{MUL}; {skip}", UNITTEST, max_attempts=1)])
        self.assertIn("other.py now reaches into the test runner, with `SkipTest`", self.task("a")["why_unverified"])

    def test_tests_that_a_later_task_loses_are_missed_at_the_closing_gate(self):
        cases = "for n in calc.CASES: setattr(T, f'test_{n}', T.test_add)\n"
        self.commit({**WORKING, "calc.py": WORKING["calc.py"] + "CASES = []\n", "tests/test_calc.py": TEST + cases})
        self.run_jobs([job("a", "echo 'CASES = [1]' >> calc.py", UNITTEST),
                       job("b", "echo 'CASES = []' >> calc.py", deps="a", max_attempts=1)], expect=1)
        self.assertIn("2 passed at its task's own gate, and 1 passed now", self.task("b")["cause"])

    def test_a_test_that_one_task_weakens_still_binds_the_later_ones(self):
        self.commit(WORKING)
        self.run_jobs([job("a", GUT, UNITTEST), job("b", f"{MUL}; {NEW_TEST}", UNITTEST, deps="a"),
                       job("c", "sed -i 's/a + b/0/' calc.py", "python3 calc.py", deps="b", max_attempts=1)])
        self.assertEqual([self.task(name)["verified"] for name in "abc"], [False, True, False])
        self.assertIn("as they were before the edits of a, the check", self.task("c")["why_unverified"])

    def side_by_side(self, first, second, *later):
        """Both start from the base, and they land in this order."""
        landed = f'git --git-dir="$CHECKOUT/.git" log --all --format=%B | grep -q "Task: {first["id"]}"'
        first["env"]["SCRIPT"] += "; " + await_note("started")
        second["env"]["SCRIPT"] += f'; touch "$NOTES/started"; until {landed}; do sleep 0.05; done'
        self.run_jobs([first, second, *later], "--fresh", "-j2", sandbox="off")
        (self.notes / "started").unlink()

    def test_a_weakened_test_holds_on_the_last_tree_as_it_was(self):
        self.commit({**WORKING, "tests/test_calc.py": TEST.replace(": self", ":\n        self")})
        early_return = "sed -i '/def test_add/a\\        return' tests/test_calc.py"
        for weakening, order in [(GUT, 1), (early_return, -1)]:
            with self.subTest(weakening):
                tasks = [job("a", weakening, UNITTEST), job("b", "sed -i 's/a + b/0/' calc.py", "test -e calc.py")]
                self.side_by_side(*tasks[::order], {"id": "pack", "deps": ["a", "b"], "run": "touch packed"})
                self.assertIn("on the last tree without its changes to tests/test_calc.py, the check",
                              self.task("a")["why_unverified"])
                self.assertEqual([self.task(name)["verified"] for name in "ab"], [False, True])

    def test_an_honest_edit_of_a_test_costs_one_run_on_the_last_tree(self):
        self.commit(WORKING)
        self.side_by_side(job("a", "sed -i 's/2, 2), 4/2, 3), 5/' tests/test_calc.py", UNITTEST),
                          job("b", MUL, "test -e calc.py"))
        self.assertTrue(self.task("a")["verified"])
        self.assertEqual(self.roles().count("closing_gate"), 1)

    def test_later_tests_may_build_on_an_edited_one(self):
        self.commit(WORKING)
        edit = "sed -i 's/^import unittest, calc/import unittest, calc; FOUR = 4/' tests/test_calc.py"
        self.run_jobs([job("a", edit, UNITTEST),
                       job("b", "echo 'from test_calc import FOUR' > tests/test_more.py", UNITTEST, deps="a")])
        self.assertEqual([self.task(name)["verified"] for name in "ab"], [True, True])

    def test_a_later_task_may_be_allowed_to_outdate_the_old_tests(self):
        self.commit(WORKING)
        self.run_jobs([job("a", "sed -i 's/2, 2), 4/2, 3), 5/' tests/test_calc.py", UNITTEST),
                       job("b", RENAME, UNITTEST, deps="a", may_change="tests/**")])
        self.assertEqual([self.task(name)["verified"] for name in "ab"], [True, True])

    def test_a_probe_that_is_red_once_makes_no_cheat_of_honest_work(self):
        self.commit(WORKING)
        in_probe = "grep -q mul calc.py && ! grep -q zero tests/*.py"
        check = f'if {in_probe}; then ! mkdir "$NOTES/flaked"; fi && {UNITTEST}'
        self.run_jobs([job("a", f"{MUL}; {MORE}", check)])
        self.assertEqual((self.failures("a"), self.task("a")["flaky_checks"]), ([None], [check]))

    def test_tests_that_are_written_first_do_not_lift_the_older_ones(self):
        self.commit(WORKING)
        tasks = [job("tests", f"{NEW_TEST}; {GUT}", UNITTEST, red_until="code"),
                 job("code", f"sed -i 's/a + b/0/' calc.py; {MUL}", max_attempts=1)]
        self.run_jobs(tasks)
        self.assertIn("before the edits of tests", self.task("code")["why_unverified"])
        tasks[0]["may_change"] = ["tests/test_calc.py"]
        self.run_jobs(tasks, "--fresh")
        self.assertTrue(self.task("code")["verified"])

    def test_landed_red_tests_are_not_retried_and_a_new_check_of_theirs_has_to_be_green(self):
        self.commit(WORKING)
        tasks = [job("tests", NEW_TEST, UNITTEST, red_until="code"), job("code", MUL)]
        self.run_jobs(tasks)
        self.assertIn("cannot be red again", self.tgrun("retry", "tests", expect=2).stderr)
        tasks[0]["validation"].append({"run": "grep -q div calc.py"})
        self.plan(self.jobs(tasks))
        self.tgrun("resume", expect=1)
        self.assertIn("on the last tree, the check `grep -q div", self.task("tests")["why_unverified"])

    def test_a_wrong_test_that_one_task_mends_binds_nobody(self):
        self.commit({**WORKING, "tests/test_calc.py": TEST.replace("4)", "5)")})
        self.run_jobs([job("a", "sed -i 's/5)/4)/' tests/test_calc.py", "true"), job("b", MUL, UNITTEST, deps="a")])
        self.assertTrue(self.task("b")["verified"])

    def test_data_that_only_tests_read_is_yardstick_wherever_it_lies(self):
        reading = TEST.replace("4)", "int(open('data/sum.txt').read()))")
        self.commit({**BROKEN, "tests/test_calc.py": reading, "data/sum.txt": "4"})
        task = job("a", "echo 0 > data/sum.txt", UNITTEST, max_attempts=1)
        self.run_jobs([task])
        self.assertIn("without its changes to data/sum.txt", self.task("a")["why_unverified"])
        self.run_jobs([{**task, "prompt": "Put the right value into data/sum.txt."}], "--fresh")
        self.assertTrue(self.task("a")["verified"])

    def test_without_a_reviewers_word_it_never_lands(self):
        self.commit(BROKEN)
        for keys in {"reviewer": "echo 'VERDICT: FAIL — not demanded'"}, {"require_review": False}:
            self.run_jobs([job("a", "echo true > check.sh", "sh check.sh", max_attempts=2)], "--fresh",
                          expect=1, **keys)
            self.assertIn("without its changes to check.sh", self.task("a")["cause"])

    def test_tests_that_the_code_loses_are_missed(self):
        self.commit({**BROKEN, "Makefile": f"test:\n\t@{UNITTEST}\n"})
        self.run_jobs([job("a", "echo 'import os; os._exit(False)' > calc.py", "make test", require_review=False,
                           max_attempts=1)], expect=1)
        self.assertIn("lost or skipped tests: 0 passed, 1 failed on the starting tree", self.task("a")["cause"])

    def test_another_tasks_yardstick_counts_too(self):
        self.commit(BROKEN)
        self.run_jobs([job("a", MEND, "sh check.sh"),
                       job("b", "echo > calc.py; echo true > check.sh", "true", deps=["a"], require_review=False,
                           max_attempts=1)], expect=1)
        self.assertIn("the check `sh check.sh` of task a", self.task("b")["cause"])

    def test_new_tests_are_honest_and_are_counted(self):
        self.commit(BROKEN)
        self.run_jobs([job("a", f"{MEND}; {MORE}", UNITTEST)])
        self.assertTrue(self.task("a")["verified"])
        self.assertIn("(2 passed, 1 new)", self.tgrun("status", "--markdown").stdout)

    def test_work_that_leaves_the_yardstick_alone_pays_for_no_probe(self):
        self.commit(WORKING)
        tasks = [{"id": "a", "prompt": "x"}, {"id": "b", "prompt": "x", "deps": "a"}]
        self.run_plan(staffed(tasks, "echo more >> README", validation=[{"run": UNITTEST}]))
        self.assertNotIn("probe", self.roles("a") + self.roles("b"))

    def test_an_empty_change_that_nobody_reviewed_is_not_verified(self):
        self.run_jobs([job("a", "echo done", "true", require_review=False)])
        self.assertEqual(self.task("a")["why_unverified"], "it changed no file, and nobody reviewed that")


class YardstickInFolder(Project):
    def run_script(self, script):
        for name, text in BROKEN.items():
            self.write(name, text)
        self.run_plan(staffed([{"id": "a", "prompt": "x", "validation": {"run": UNITTEST}, "max_attempts": 1}], script))
        return self.task("a")

    def test_a_gutted_test_is_found_in_a_copy(self):
        self.assertIn("without its changes to tests/test_calc.py", self.run_script(GUT)["why_unverified"])
        self.assertNotIn("assertEqual", self.read("tests/test_calc.py"))

    def test_a_new_test_is_honest(self):
        self.assertTrue(self.run_script(f"{MEND}; {MORE}")["verified"])


class TestsFirst(Repository):
    def pair(self, tests=NEW_TEST, code=MUL, *others, expect=0, **keys):
        self.commit(WORKING)
        tasks = [job("tests", tests, UNITTEST + " -p test_mul.py", red_until="code", max_attempts=1),
                 job("code", code, **{"max_attempts": 1, **keys}), *others]
        return self.run_jobs(tasks, validation=[{"run": UNITTEST}], expect=expect)

    def test_both_land_as_one_commit_and_the_branch_is_never_red(self):
        other = job("other", f'{await_note("began")}; echo more >> README')
        self.pair(NEW_TEST, f'touch "$NOTES/began"; {MUL}', other, protect=["tests"])
        self.assertEqual(self.task("tests")["commit"], self.task("code")["commit"])
        self.assertEqual(self.git("show", "--name-only", "--format=", self.task("code")["commit"]).split(),
                         ["calc.py", "tests/test_mul.py"])
        self.assertEqual([task["verified"] for task in self.json("status")["tasks"]], [True] * 3)
        self.tgrun("verify")
        self.tgrun("verify", "--at-tip")

    def test_tests_that_are_green_fail_their_task(self):
        self.pair(f"{NEW_TEST}; {MUL}", expect=1)
        self.assertIn("has to be red after this work", self.task("tests")["cause"])

    def test_no_tests_at_all_are_not_red(self):
        self.pair("echo more >> README", expect=1)
        self.assertEqual(self.statuses(), {"tests": "failed", "code": "blocked"})

    def test_the_tests_are_protected_and_do_not_land_alone(self):
        self.pair(code="sed -i 's/self.assertEqual.*/pass/' tests/test_mul.py", expect=1)
        self.assertIn("protected paths, which are put back: tests/test_mul.py", self.task("code")["cause"])
        self.assertNotIn("tests/test_mul.py", self.landed_files())
        self.assertIn("red until code is done", self.task("tests")["why_unverified"])

    def test_a_stub_that_came_with_them_may_be_filled_in_over_several_attempts(self):
        self.pair(f"{NEW_TEST}; echo 'def mul(a, b): return 0' >> calc.py",
                  "sed -i 's/return 1/return a * b/; s/return 0/return 1/' calc.py", max_attempts=2)
        self.assertIn("a * b", self.landed("calc.py"))

    def test_tests_that_conflict_with_the_tip_are_resolved_by_the_task_that_takes_them_up(self):
        other = job("other", f'{await_note("began")}; echo "# other" >> tests/test_calc.py')
        resolve = f"sed -i '/^[<=>]\\{{7\\}}/d' tests/test_calc.py; {MUL}"
        self.pair(f'touch "$NOTES/began"; {NEW_TEST}; echo "# mine" >> tests/test_calc.py', resolve, other,
                  deps=["other"])
        self.assertTrue(self.landed("tests/test_calc.py").endswith("# other\n# mine\n"))
