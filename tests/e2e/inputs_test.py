"""A plan's `inputs`, and `--set`."""

from support.project import Project, staffed
from support.repository import Repository

INPUTS = {"bug": {"description": "What goes wrong"}, "old-name": {"default": "x"}}


class Inputs(Project):
    def fix(self, run='printf %s "$TGRUN_INPUT_BUG,$TGRUN_INPUT_OLD_NAME" >> seen', **keys):
        return {"inputs": INPUTS, "tasks": [{"id": "fix", "run": run, **keys}]}

    def test_a_value_stays_text_in_a_prompt_a_variable_and_a_command(self):
        value = "a=b $(touch x) ${HOME} ${old-name} #first '\"\nend"
        tasks = [{"id": "first", "run": "echo REPORT"},
                 {"id": "fix", "deps": ["first"], "prompt": "Fix ${bug} in ${old-name}, $${bug}, ${HOME}, #first.",
                  "env": {"COPY": "${bug}"}, "validation": [{"run": 'test "$TGRUN_INPUT_BUG" = "$COPY"'}]}]
        self.run_plan(staffed(tasks, 'cat > prompt; printf %s "$COPY" > seen', inputs=INPUTS), "--set", f"bug={value}")
        self.assertTrue(self.read("prompt").startswith(f"Fix {value} in x, ${{bug}}, ${{HOME}}, REPORT.\n"))
        self.assertEqual(self.read("seen"), value)
        self.assertFalse(self.exists("x"))
        self.assertEqual(self.json("status")["inputs"], {"bug": value, "old-name": "x"})

    def test_a_missing_or_unknown_input_is_an_error_before_any_work(self):
        for plan, words, complaint in [
                (self.fix(), [], "--set bug=VALUE   What goes wrong"),
                (self.fix(), ["--set", "bug=a", "--set", "bgu=b"], 'no input "bgu". It has: bug, old-name'),
                (self.fix(), ["--set", "bug"], "--set takes NAME=VALUE"),
                (self.fix(title="${bugg}"), ["--set", "bug=a"], 'Did you mean "bug"?'),
                (self.fix("echo ${bug}"), ["--set", "bug=a"], 'Write "$TGRUN_INPUT_BUG"'),
                (self.fix("echo $TGRUN_INPUT_BUGS"), ["--set", "bug=a"], "reads $TGRUN_INPUT_BUGS"),
                ({**self.fix(), "inputs": {"bug": "a"}}, [], "must be a map"),
                ({**self.fix("true"), "inputs": ["api_key"]}, ["--set", "api_key=sk-0123456789abcdef"], "secret")]:
            with self.subTest(complaint):
                self.assertIn(complaint, self.run_plan(plan, *words, expect=2).stderr)
        self.assertEqual(self.json("list"), [])

    def test_validate_needs_no_value_and_says_which_a_run_does(self):
        self.plan(self.fix())
        self.assertIn("--set bug=VALUE", self.tgrun("validate", "plan.yaml").stderr)

    def test_other_values_are_another_run_and_each_goes_on_by_itself(self):
        self.plan(self.fix('echo "$TGRUN_RUN $TGRUN_INPUT_BUG" >> seen; test -e go'))
        self.tgrun("plan.yaml", "--set", "bug=a", expect=1)
        self.tgrun("plan.yaml", "--set", "bug=b", expect=1)
        self.write("go", "")
        self.tgrun("plan.yaml", "--set", "BUG=a", "--set", "old_name=x")
        self.tgrun("resume")
        first, second, *again = self.lines("seen")
        self.assertEqual(again, [first, second])
        self.assertNotEqual(first.split()[0], second.split()[0])

    def test_a_plan_without_inputs_keeps_its_text(self):
        self.run_plan(staffed([{"id": "a", "prompt": "Use `${name}` and $${x}."}], "cat > prompt"))
        self.assertTrue(self.read("prompt").startswith("Use `${name}` and $${x}.\n"))

    def test_a_models_default_cannot_name_a_file_outside(self):
        self.plan({"inputs": {"file": {"default": "/etc/passwd"}},
                   "tasks": [{"id": "a", "prompt": "Read it.", "context": ["${file}"]}]})
        self.assertIn("not a path below", self.tgrun("validate", "plan.yaml", "--from-model", expect=2).stderr)


class InputsOfASetup(Repository):
    def test_a_setup_that_reads_an_input_runs_again_for_another_value(self):
        plan = {"inputs": ["version"], "isolation": "worktree", "setup": 'echo "$TGRUN_INPUT_VERSION" > made.o',
                "tasks": [{"id": "a", "run": "cat made.o"}]}
        for version in ["1", "2"]:
            self.run_plan(plan, "--set", f"version={version}")
            self.assertEqual(self.tgrun("result", "a").stdout, f"{version}\n")
