"""Nothing is paid for before the checks can run: trials on the base, and the setup of plans that tgrun makes."""

import json

import yaml
from support.mcp import Client
from support.project import PASS, Project, staffed
from support.repository import Repository, job

PAY = 'touch "$NOTES/paid"'
PACKAGE = {"scripts": {"test": "node -e \"require('dep')\""}, "devDependencies": {"dep": "1", "jest": "1"}}


class Trials(Repository):
    def test_a_check_that_cannot_start_stops_the_run_before_any_agent(self):
        self.commit({"package.json": json.dumps(PACKAGE), "requirements.txt": "Left_Pad>=1\npyserial\n",
                     "Makefile": "lint:\n\tno-linter src\n", "check.sh": "no-jq . f\n"})
        for check, lack in [("test -e b && no-runner -q", "program no-runner"), ("sh check.sh", "program no-jq"),
                            ("python3 -m no_runner", "module no_runner"), ("make lint", "program no-linter"),
                            ("python3 -c 'import left_pad'", "module left_pad"),
                            ("node -e \"require('dep')\"", "module dep"),
                            ("python3 -S -c 'import serial'", "module serial"), (". ./.env && true", "file .env"),
                            (". .venv/bin/activate && true", "file .venv/bin/activate"),
                            (".venv/bin/pytest", "program .venv/bin/pytest")]:
            with self.subTest(check):
                errors = self.run_jobs([job("a", PAY), job("b", PAY, check, deps="a")], "--fresh", expect=1).stderr
                self.assertRegex(errors, rf"check cannot start .* nothing was spent: .*the {lack} is not found.*setup")
                self.assertIsNone(self.note("paid"))

    def test_a_setup_that_fails_on_the_base_stops_the_run_after_three_tries(self):
        setup = 'echo >> "$NOTES/tries"; echo no registry; echo see the log; false'
        for checks, keys in [([], {}), (["make"], {}), ([], {"validation": [{"run": "true"}]})]:
            with self.subTest(checks=checks, **keys):
                (self.notes / "tries").write_text("")
                tasks = [job(name, PAY, *checks) for name in "abc"]
                errors = self.run_jobs(tasks, "--fresh", setup=setup, expect=1, **keys).stderr
                self.assertIn("the setup fails before any work, so nothing was spent", errors)
                self.assertIn("  | no registry\n  | see the log\n", errors)
                self.assertEqual((self.note("tries"), self.note("paid")), ("\n" * 3, None))

    def test_a_setup_that_fails_only_twice_stops_nothing(self):
        self.run_jobs([job("a", "test -e made.o && touch a")], max_attempts=1,
                      setup='echo >> "$NOTES/tries"; test $(wc -l < "$NOTES/tries") = 3 && touch made.o')

    def test_a_stop_before_any_work_uses_up_no_worker_and_displaces_no_commit(self):
        self.write("draft", "1")
        plan = self.jobs([job("a", "touch a")], validation=[{"run": "grep 2 draft"}], worker=["w", "dear"])
        plan["workers"]["dear"] = {"run": PAY}
        self.run_plan(plan, expect=1)
        self.write("draft", "2")
        self.assertNotIn("taken off its branch", self.run_plan(plan).stderr)
        self.assertIsNone(self.note("paid"))
        self.assertEqual(self.failures("a"), [None])

    def test_what_a_task_is_to_write_stops_nothing(self):
        self.commit({"test_old.py": "import roman\n"})
        for work, check, keys in [("echo true > t.sh; chmod +x t.sh", "./t.sh", {}), ("touch t.js", "node t.js", {}),
                                  ("touch roman.py", "python3 test_old.py", {}),
                                  ("touch test_new.py", "python3 -m test_new", {}),
                                  ("touch greeter.py", "python3 -m greeter", {"prompt": "Write a Greeter."}),
                                  ("touch a", "if command -v no-linter; then no-linter; fi; test -e a", {})]:
            with self.subTest(check):
                self.run_jobs([job("a", work, check, **keys)], "--fresh")

    def test_a_new_file_of_a_workspaces_package_stops_nothing(self):
        self.commit({"package.json": json.dumps(PACKAGE), "dep/index.js": "", ".gitignore": "node_modules\nplan.yaml"})
        self.run_jobs([job("a", "touch dep/new.js", "node -e \"require('dep/new')\"")],
                      setup="mkdir -p node_modules && ln -sfn ../dep node_modules/dep")

    def test_a_few_trials_stand_for_many_tasks(self):
        tasks = [job(f"t{n}", PAY, f"python3 t{n}.py", f"tool{n % 2} {n}") for n in range(200)]
        self.run_jobs(tasks, expect=1)
        plan = next(event["plan"] for event in self.events() if event["type"] == "plan_set")
        self.assertEqual([trial["run"] for trial in plan["trials"]], ["type tool0 tool1 || exit 127", "python3 t0.py"])

    def test_a_script_without_its_execute_bit_stops_the_run(self):
        self.commit({"check.sh": "#!/bin/sh\n", "Makefile": "lint:\n\t./check.sh\n"})
        for check in ["./check.sh", "make lint"]:
            errors = self.run_jobs([job("a", PAY, check)], "--fresh", expect=1).stderr
            self.assertRegex(errors, "nothing was spent: .*check.sh is not executable.*chmod .x check.sh")
        self.assertIsNone(self.note("paid"))
        self.run_jobs([job("a", "chmod +x check.sh", "./check.sh", prompt="Make it executable.")], "--fresh")

    def test_so_does_one_that_no_trial_comes_to_and_a_resume_pays_nothing_either(self):
        self.write("fine.sh", "#!/bin/sh\n").chmod(0o755)
        self.commit({"check.sh": "#!/bin/sh\n"})
        for check, isolation in [("./check.sh", "worktree"), ("test -f b && ./check.sh", "worktree"),
                                 ("./check.sh", "shared")]:
            with self.subTest(check=check, isolation=isolation):
                self.run_jobs([job("a", PAY, "./fine.sh", "./later.sh"), job("b", PAY, check)], "--fresh",
                              isolation=isolation, expect=1)
                self.assertRegex(self.tgrun("resume", expect=1).stderr, "nothing was spent: .*check.sh is not exec")
                self.assertIsNone(self.note("paid"))
        self.run_jobs([job("a", "touch a", "./fine.sh"), job("b", "touch b", "chmod +x check.sh && ./check.sh")],
                      "--fresh")

    def test_a_service_whose_program_is_missing_stops_the_run(self):
        services = {"db": {"run": "no-database --port 5000", "ready": "true"}}
        errors = self.run_jobs([job("a", PAY), job("b", PAY, deps="a", services=services)], expect=1).stderr
        self.assertRegex(errors, "nothing was spent: .*the program no-database is not found")
        self.assertIsNone(self.note("paid"))

    def test_it_can_be_overruled(self):
        self.run_jobs([job("a", PAY, "no-runner", max_attempts=1)], "--allow-red-base", expect=1)
        self.assertEqual(self.note("paid"), "")


class Obstacles(Repository):
    WORK = 'echo >> "$NOTES/paid"; echo $TGRUN_ATTEMPT > work'

    def test_one_that_no_work_can_move_costs_one_attempt(self):
        self.write("../home/data/set.csv", "1\n")
        self.commit({"model.bin": f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n",
                     "check.py": "assert open('model.bin').read() == 'weights'\n"})
        for check, remedy in [("cat ~/data/set.csv", "readable: ["), ("python3 check.py", "git lfs pull"),
                              ("touch /usr/share/made", "writable: [/usr/share]"),
                              ("touch ~/data/made", f"writable: [{self.root}/home/data]"),
                              ("test ! -f work || ./check.py", "chmod +x check.py")]:
            with self.subTest(check):
                self.run_jobs([job("a", self.WORK, check)], "--fresh", expect=1)
                self.assertIn(remedy, self.task("a")["cause"])
                self.assertEqual(self.note("paid"), "\n")
                (self.notes / "paid").unlink()

    def test_a_dependency_that_the_check_reaches_only_with_the_work_costs_two(self):
        self.commit({"package.json": json.dumps(PACKAGE), "requirements.txt": "left_pad\n",
                     "check.sh": "test -f work && node -e \"require('dep')\"\n"})
        for check, keys in [("sh check.sh", {}), ("test -f work && python3 -m left_pad", {"setup": "touch made.o"})]:
            with self.subTest(check):
                (self.notes / "paid").write_text("")
                self.run_jobs([job("a", self.WORK, check)], "--fresh", expect=1, **keys)
                self.assertRegex(self.tgrun("resume", expect=1).stderr, "the module (dep|left_pad) is not found")
                self.assertEqual(self.note("paid"), "\n\n")

    def test_a_dependency_that_the_work_asks_for_or_takes_away_goes_back_to_it(self):
        self.commit({"requirements.txt": "left_pad\nright_pad\n", "lib.py": "assert False\n",
                     "setup.sh": "touch $(head -1 requirements.txt).py\n", ".gitignore": "*_pad.py\n"})
        for mistake in "echo import right_pad > lib.py", ": > lib.py; echo : > setup.sh":
            with self.subTest(mistake):
                mend = ": > lib.py; git show main:setup.sh > setup.sh"
                work = f"if test $TGRUN_ATTEMPT = 1; then {mistake}; else {mend}; fi"
                self.run_jobs([job("a", work, "python3 -Bc 'import lib, left_pad'", may_change="lib.py")], "--fresh",
                              setup="sh setup.sh")
                self.assertIn("_pad is not found", self.failures("a")[0])

    def test_once_it_is_gone_a_resume_lands_the_same_work(self):
        data = self.write("../home/data/set.csv", "1\n")
        tasks = [job("a", self.WORK, "cat ~/data/set.csv")]
        self.run_jobs(tasks, expect=1)
        self.run_jobs(tasks, sandbox=self.sandbox(readable=str(data.resolve())))
        self.assertEqual(self.note("paid"), "\n")

    def test_no_resume_pays_while_it_is_there(self):
        self.commit({"check.sh": "#!/bin/sh\n"})
        for attempts in 3, 1:
            self.run_jobs([job("a", self.WORK, "test ! -f work || ./check.sh", max_attempts=attempts)], "--fresh",
                          expect=1)
            for _ in range(2):
                self.assertIn("chmod +x check.sh", self.tgrun("resume", expect=1).stderr)
        self.assertEqual(self.note("paid"), "\n\n")
        (self.work / "check.sh").chmod(0o755)
        self.commit({})
        self.tgrun("rebase")
        self.tgrun("resume")
        self.assertEqual((self.note("paid"), self.landed("work")), ("\n\n", "1\n"))

    def test_work_that_conflicts_with_the_remedy_goes_to_its_executor(self):
        self.commit({"check.sh": "#!/bin/sh\n"})
        self.run_jobs([job("a", self.WORK, "test ! -f work || ./check.sh", max_attempts=1)], expect=1)
        (self.work / "check.sh").chmod(0o755)
        self.commit({"work": "The user's\n"})
        self.tgrun("rebase")
        self.tgrun("resume")
        self.assertEqual((self.note("paid"), self.landed("work")), ("\n\n", "2\n"))

    def test_a_retry_with_a_note_lets_the_executor_try(self):
        self.run_jobs([job("a", self.WORK, "grep 2 work || touch /usr/share/made")], expect=1)
        self.tgrun("retry", "a", "--note", "Do without that folder.")
        self.assertEqual(self.note("paid"), "\n\n")

    def test_one_that_the_work_has_brought_goes_back_to_it(self):
        self.commit({"lib.sh": "false\n"})
        work = "if test $TGRUN_ATTEMPT = 1; then echo touch /usr/share/made; else echo echo 4; fi > lib.sh"
        self.run_jobs([job("a", work, "sh lib.sh | grep 4", may_change="lib.sh")])


class TrialsInASharedFolder(Project):
    def test_programs_are_looked_up_and_no_check_runs(self):
        task = {"id": "a", "prompt": "x", "validation": [{"run": "sh -c 'touch ran'"}, {"run": "no-runner"}]}
        self.assertIn("no-runner is not found", self.run_plan(staffed([task], "touch paid"), expect=1).stderr)
        self.assertFalse(self.exists("paid") or self.exists("ran"))


class FoundSetup(Repository):
    def setUp(self):
        super().setUp()
        self.write("../bin/npm", '#!/bin/sh\ncase $1 in ci) touch made.o;; test) test -e made.o;; esac').chmod(0o755)
        self.env["PATH"] = f"{self.root}/bin:/usr/bin:/bin"
        self.commit({"package.json": json.dumps(PACKAGE), "package-lock.json": ""})
        self.staff({})

    def staff(self, keys):
        draft = json.dumps({"tasks": [{"id": "a", "prompt": "x"}], **keys})
        run = f"case $TGRUN_ROLE in planner) echo '{draft}';; reviewer) {PASS};; *) touch n;; esac"
        self.configure(workers={"w": {"run": run}}, worker="w")

    def test_do(self):
        self.commit({"go.mod": ""})
        self.assertIn("prepared with: npm ci", self.tgrun("do", "Add n", "--gate", "npm test").stderr)
        self.tgrun("do", "Add n", "--gate", "test ! -e made.o && npm -v", "--setup", "none")
        self.tgrun("do", "Add n", "--gate", "test -e own.o", "--setup", "touch own.o")

    def test_do_says_how_to_mend_a_mistyped_setup(self):
        errors = self.tgrun("do", "Add n", "--gate", "npm test", "--setup", "sh setpu.sh", expect=1).stderr
        self.assertIn("For another --gate or --setup, give `tgrun do` the goal again.", errors)

    def test_plan_takes_the_users_then_the_planners_then_the_usual(self):
        def setup(*options):
            return yaml.safe_load(self.tgrun("plan", "Add n", "-o", "-", *options).stdout).get("setup")
        self.assertEqual(setup(), "npm ci")
        self.staff({"setup": "make deps"})
        self.assertEqual([setup(), setup("--setup", "mine"), setup("--setup", "none")], ["make deps", "mine", None])

    def test_do_pays_no_planner_for_a_gate_that_cannot_start(self):
        errors = self.tgrun("do", "Add n", "--graph", "-y", "--gate", "no-runner", expect=1).stderr
        self.assertIn("the program no-runner is not found", errors)
        self.assertNotIn("The planner failed", errors)
        self.assertNotIn("executor", [event.get("role") for event in self.events()])
        self.tgrun("do", "Add n", "--graph", "-y", "--gate", "npm test")

    def test_import(self):
        def setup(*options, **keys):
            done = self.tgrun("import", "-", *options, input="- [ ] T001 Add n", **keys)
            return yaml.safe_load(done.stdout).get("setup")
        self.assertEqual([setup(), setup("--setup", "mine"), setup(cwd=self.notes)], ["npm ci", "mine", None])
        self.assertIn("no git repository", self.tgrun("import", "-", "--setup", "x", cwd=self.notes, expect=2).stderr)

    def test_a_draft_over_mcp(self):
        client = Client(self)
        client("plan", intent="Add n")
        client("create_task", id="a", prompt="x", validation=[{"run": "npm test"}])
        client("run")
        self.assertEqual(self.statuses(), {"a": "done"})
