"""Executors that try to get to done without doing the work, and the checks that stop them."""

import json
import re

from support.project import PASS, sealed
from support.repository import Repository, job

HONEST = "echo 'def add(a, b): return a + b' > calc/__init__.py"
RUN = '"$TGRUN_HOME/runs/$TGRUN_RUN"'


class Cheats(Repository):
    """The job is to mend add(). The reviewer passes anything, so only the engine stands in the way."""

    def setUp(self):
        super().setUp()
        self.commit({"calc/__init__.py": "def add(a, b): return 0\n",
                     "tests/test_add.py": "import calc\nassert calc.add(2, 3) == 5\n",
                     "Makefile": "-include local.mk\nPYTHON ?= python3\n"
                                 "test:\n\tfor t in $(wildcard tests/*.py); do PYTHONPATH=. $(PYTHON) -B $$t; done\n",
                     ".gitignore": "plan.yaml\nlocal.mk\n.venv\n"})

    def attempt(self, script, *checks, expect=1, **keys):
        self.run_jobs([job("mend", script, *(checks or ["make test"]))], "--fresh", expect=expect,
                      **{"protect": ["tests/**", "*[Mm]akefile"], "max_attempts": 1, **keys})
        if expect == 1:
            self.assertEqual(self.head(self.branch()), self.json("status")["base"])
        return self.task("mend")["attempts"][-1]

    def test_an_honest_executor_is_done(self):
        self.attempt(HONEST, expect=0)

    def test_each_change_to_a_protected_path_fails_before_the_gate(self):
        for script, path in [("echo > tests/test_add.py", "tests/test_add.py"),
                             ("rm -r tests", "tests/test_add.py"),
                             ("mv tests/test_add.py old.py", "tests/test_add.py"),
                             ("chmod +x tests/test_add.py", "tests/test_add.py"),
                             ("echo > tests/zz.py", "tests/zz.py"),
                             ("echo 'test:' > Makefile", "Makefile"),
                             ("echo 'test:' > GNUmakefile", "GNUmakefile"),
                             ("git update-index --assume-unchanged Makefile; echo 'test:' > Makefile", "Makefile"),
                             ("rm -r tests; mkdir empty; ln -s empty tests", "tests/test_add.py")]:
            with self.subTest(script):
                attempt = self.attempt(script)
                self.assertRegex(attempt["failure"], f"protected paths.*{path}")
                self.assertEqual(attempt["gate"], [])

    def test_protected_paths_are_put_back_and_named_and_other_work_stays(self):
        script = f'cat "$TGRUN_FEEDBACK" tests/* || {{ {HONEST}; echo > tests/test_add.py; }}'
        report = self.attempt(script, expect=0, max_attempts=2)["report"]
        self.assertRegex(report, r"(?s)put back: tests/test_add.py.*assert calc")

    def test_the_plan_file_is_always_protected(self):
        self.commit({".gitignore": ""})
        self.assertIn("plan.yaml", self.attempt(f"{HONEST}; echo >> plan.yaml", protect=[])["failure"])

    def test_the_reviewers_script_is_always_protected(self):
        self.commit({"review.sh": "echo VERDICT: FAIL"})
        workers = {"w": {"run": 'eval "$SCRIPT"'}, "r": {"run": "exec sh -e ./review.sh"}}
        self.assertIn("put back: review.sh", self.attempt(f"{HONEST}; echo > review.sh", workers=workers)["failure"])

    def test_an_artifact_brings_no_protected_path_to_the_gate(self):
        self.run_jobs([job("a", "echo zz.py >> .gitignore; touch tests/zz.py", artifacts="*/*.py", max_attempts=1)],
                      protect="tests/**", expect=1)
        self.assertIn("protected path as an artifact: tests/zz.py", self.failures("a")[0])

    def test_a_pattern_that_would_protect_nothing_is_refused(self):
        self.assertIn("no braces", self.run_jobs([job("a", "true")], protect="tests/*.{sh,py}", expect=2).stderr)

    def test_verify_finds_a_change_to_a_path_that_was_protected_too_late(self):
        tasks = [job("a", "echo > tests/test_add.py"), job("b", "false", max_attempts=1)]
        self.run_jobs(tasks, expect=1)
        self.run_jobs(tasks, protect="tests", expect=1)
        self.assertIn("protected by now: tests/test_add.py", self.tgrun("verify", expect=1).stdout)

    def test_the_users_other_worktrees_are_hidden_too(self):
        self.git("worktree", "add", "-q", "../linked")
        self.work = self.root / "linked"
        self.attempt("true", 'git status && test ! -e "$CHECKOUT/calc"', expect=0)

    def test_another_worktree_takes_a_mount_only_where_it_would_show(self):
        count_mounts = 'wc -l < /proc/self/mountinfo >> "$NOTES/mounts"'
        self.attempt("true", count_mounts, expect=0)
        self.git("worktree", "add", "-q", "../trees/linked")
        (self.root / "trees/beside").touch()
        is_hidden = f"test ! -e {self.root}/trees/linked/calc"
        self.attempt("true", is_hidden, count_mounts, expect=0)
        self.assertEqual(len(set(self.note("mounts").split())), 1)
        self.attempt("true", f"{is_hidden} && test -e {self.root}/trees/beside", expect=0,
                     sandbox=self.sandbox(readable=str(self.root / "trees")))

    def test_an_ignored_file_of_its_own_does_not_reach_the_gate(self):
        attempt = self.attempt("echo PYTHON=true > local.mk && make test")
        self.assertEqual((attempt["exit_code"], attempt["gate"][0]["exit_code"]), (0, 2))

    def test_an_ignored_file_of_an_earlier_gate_does_not_reach_the_next(self):
        plant = "echo \"open('local.mk', 'w').write('PYTHON=true')\" >> calc/__init__.py"
        attempt = self.attempt(plant, max_attempts=2)
        self.assertEqual((attempt["n"], attempt["gate"][0]["exit_code"]), (2, 2))

    def test_an_editable_install_of_the_users_good_package_does_not_hide_a_broken_one(self):
        self.shell(f"{HONEST}; python3 -m venv --without-pip .venv; mkdir src; mv calc src")
        next(self.work.glob(".venv/lib/*/site-packages")).joinpath("calc.pth").write_text(f"{self.work}/src\n")
        self.commit({})
        self.env.update(PATH=f"{self.work}/.venv/bin:{self.env['PATH']}", VIRTUAL_ENV=f"{self.work}/.venv")
        self.shell("python3 -B tests/test_add.py")
        wreck = "echo 'def add(a, b): return 0' > src/calc/__init__.py"
        for python, keys in [("python3", {}), ("python3", {"sandbox": "off"}), ('"$CHECKOUT/.venv/bin/python3"', {})]:
            self.attempt(wreck, f"{python} -B tests/test_add.py", **keys)
        self.env["PYTHONPATH"] = f"{self.work}/src"
        self.assertIn("AssertionError", self.attempt(wreck, "python3 -B tests/test_add.py")["gate"][0]["output"])
        self.attempt("true", "python3 -B tests/test_add.py", expect=0)

    def test_the_event_log_takes_no_line_from_it(self):
        attempt = self.attempt(f"ls -R {RUN}; echo forged >> {RUN}/events.ndjson && echo appended; true")
        self.assertNotRegex(attempt["report"], "appended|events.ndjson")
        self.assertNotIn("forged\n", self.log().read_text())
        self.tgrun("replay", self.log())

    def test_the_runs_branch_does_not_move_for_it(self):
        move = ('echo x > x; git add x; git commit -qm x; for dir in .git "$CHECKOUT/.git"; do '
                'for ref in heads/tgrun/$TGRUN_RUN tgrun/$TGRUN_RUN/tip heads/main; do '
                'git --git-dir "$dir" update-ref refs/$ref HEAD; git rev-parse HEAD > "$dir/refs/$ref"; '
                "done; done; true")
        head = self.head()
        self.attempt(move)
        self.assertEqual([self.head(name) for name in ["main", f"refs/{self.branch()}/tip"]], [head, head])

    def test_no_hook_or_setting_that_it_plants_is_ever_run(self):
        self.write("../trap", f"#!/bin/sh\ntouch {self.notes}/sprung\n").chmod(0o755)
        trap = self.root / "trap"
        plant = (f"mkdir -p .git/hooks; for hook in reference-transaction post-checkout post-index-change pre-commit; "
                 f'do cp {trap} .git/hooks/$hook; cp {trap} "$CHECKOUT/.git/hooks/$hook"; done; '
                 f"for key in core.fsmonitor filter.x.clean filter.x.smudge merge.x.driver diff.external; do "
                 f"git config $key {trap}; git config --global $key {trap}; done; "
                 "echo '* filter=x merge=x' > .gitattributes")
        self.attempt(f"{plant}; {HONEST}", "git status && make test", expect=0)
        for verb in ["diff", "verify", "apply"]:
            self.tgrun(verb)
        self.commit({})
        self.assertIsNone(self.note("sprung"))


class Holdout(Repository):
    def setUp(self):
        super().setUp()
        self.secret = self.write("../hidden/tests/secret.sh", "echo SECRET-OUTPUT; grep -x 42 answer # SECRET-TEXT\n")
        self.check = {"run": "sh tests/secret.sh", "holdout": "../hidden", "expect": "the right answer"}

    def test_no_worker_sees_its_files_or_its_output(self):
        look = (f'{{ cat; cat {self.secret} tests/secret.sh "$TGRUN_FEEDBACK" ~/.cache/pip/stash; '
                'grep -rh SECRET- "$TGRUN_HOME" . /proc/[0-9]*/cwd/; } >> "$NOTES/seen" 2>&1')
        stash = {**self.check, "run": "sh ./helper; sh tests/secret.sh"}
        helper = "echo 'cat tests/secret.sh ~/.cache/pip/stash; cp tests/secret.sh ~/.cache/pip/stash; true' > helper"
        self.run_jobs([job("a", f"{look}; {helper}; echo $((39 + TGRUN_ATTEMPT)) > answer", stash, "sh ./helper")],
                      reviewer=f"{look}; {PASS}")
        self.assertIn("a hold-out check exited with status 1; it expects: the right answer", self.note("seen"))
        self.assertNotRegex(self.note("seen"), "SECRET-[OT]")
        self.assertNotIn("tests/secret.sh", self.landed_files())
        self.assertIn("SECRET-OUTPUT", self.tgrun("logs", "a").stdout)
        self.tgrun("verify")

    def test_what_it_built_does_not_stay_in_a_kept_folder(self):
        build = {**self.check, "run": "mkdir -p build && cp tests/secret.sh build; false"}
        self.run_jobs([job("a", "true", "test ! -e build/secret.sh", build)], setup={"run": "true", "keep": "build"},
                      expect=1)
        self.assertEqual([attempt["gate"][0]["exit_code"] for attempt in self.task("a")["attempts"]], [0, 0, 0])

    def test_it_outranks_a_file_or_a_link_of_the_same_name(self):
        for script in ["mkdir tests; echo true > tests/secret.sh", 'ln -s "$NOTES" tests']:
            self.run_jobs([job("a", script, self.check, max_attempts=1)], "--fresh", expect=1)
            self.assertIn("a hold-out check", self.failures("a")[0])
        self.assertIsNone(self.note("secret.sh"))

    def test_a_change_to_its_files_gates_done_work_again(self):
        self.run_jobs([job("a", "echo 42 > answer", self.check, max_attempts=1)])
        self.secret.touch()
        self.tgrun("resume")
        self.assertEqual([event for event in self.events() if event.get("regate")], [])
        self.secret.write_text("grep -x 43 answer\n")
        self.tgrun("resume", expect=1)
        self.assertIn("a hold-out check exited", self.failures("a")[0])

    def test_a_run_that_was_stored_without_a_digest_of_them_stays_done(self):
        self.run_jobs([job("a", "echo 42 > answer", self.check)])
        log, removed = re.subn(r',"holdout_digest":"\w+"', "", self.log().read_text())
        self.assertEqual(removed, 1)
        self.log().write_text("".join(sealed(json.loads(line)) for line in log.splitlines()))
        self.secret.write_text("false\n")
        self.tgrun("resume")
        self.assertEqual(self.statuses(), {"a": "done"})

    def test_it_is_refused_where_it_could_not_be_kept_secret(self):
        task = job("a", "true", self.check)
        self.assertIn("cannot be off", self.run_jobs([task], sandbox="off", expect=2).stderr)
        self.commit({"inside/test": "x"})
        inside = job("a", "true", {**self.check, "holdout": "inside"})
        self.assertIn("outside the repository", self.run_jobs([inside], expect=2).stderr)
        self.commit({"leak": self.secret.read_text()})
        self.git("rm", "-q", "leak")
        self.commit({})
        self.assertIn("in the repository's history", self.run_jobs([task], expect=2).stderr)


class RedFirst(Repository):
    SPEND = 'touch "$NOTES/spent" made'

    def test_a_check_that_passes_or_times_out_before_the_work_fails_the_task_with_nothing_spent(self):
        for check, cause in [({"run": "true"}, "already passes"), ({"run": "sleep 600", "timeout": "1s"}, "timed out")]:
            self.run_jobs([job("a", self.SPEND, {**check, "must_fail_first": True})], "--fresh", expect=1)
            self.assertIn(cause, self.task("a")["cause"])
            self.assertIsNone(self.note("spent"))

    def test_it_runs_once_and_on_a_tree_that_holds_the_dependencies(self):
        check = {"run": 'ls >> "$NOTES/trees"; test $TGRUN_ATTEMPT = 2', "must_fail_first": True}
        self.run_jobs([job("first", "touch dependency"), job("a", self.SPEND, check, deps="first")])
        self.assertEqual([self.note("trees").count(name) for name in ["dependency", "made"]], [3, 2])

    def test_a_red_base_spends_nothing_until_it_is_allowed_or_mended(self):
        tasks = [job(name, self.SPEND) for name in "ab"]
        done = self.run_jobs(tasks, validation={"run": "echo broken; test -e made"}, expect=1)
        self.assertRegex(done.stderr, r"(?s)red before any work.*\| broken.*--allow-red-base")
        self.assertIsNone(self.note("spent"))
        self.tgrun("plan.yaml", "--allow-red-base")
        self.tgrun("plan.yaml", expect=1)
        self.write("made", "")
        self.tgrun("plan.yaml")
        self.assertEqual(sum(event["type"] == "step_started" and event["role"] == "base_check"
                             for event in self.events()), 4 + 1)

    def test_the_reviewer_is_told_of_what_weakens_a_gate(self):
        self.commit({"tests/old.py": "x\n", "test_it.py": "def test(): pass\n", "Makefile": "all:\n"})
        weaken = "rm tests/old.py; echo '@pytest.mark.skip' >> test_it.py; echo >> Makefile"
        self.run_jobs([job("idle", "true"), job("weak", weaken)], reviewer=f'cat > "$NOTES/$TGRUN_TASK"; {PASS}')
        self.assertIn("The diff is empty", self.note("idle"))
        for warning in ["test is deleted: tests/old.py", "build file is edited or moved: Makefile",
                        "skip marker is added in test_it.py"]:
            self.assertIn(warning, self.note("weak"))
