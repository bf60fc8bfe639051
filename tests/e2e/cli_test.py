"""The verbs that read, and the ways to call the program wrongly."""

import re
import subprocess

from support.project import ROOT, Project

VERBS = ("run validate graph list status show logs result resume retry diff apply verify restore replay prune doctor "
         "agent init import schema completion wait ps dash cancel pause skip add approve reject submit do plan mcp "
         "skill memory manual quickstart").split()
PLAN = [{"id": "b", "deps": "a", "title": 'Say "hi"', "run": "echo second; echo warned >&2",
         "validation": {"run": "echo checked"}},
        {"id": "a", "run": "echo first"}]


class Verbs(Project):
    def test_every_verb_has_help_and_json_and_all_its_options_are_documented(self):
        manual = "".join((ROOT / f"docs/{page}.md").read_text() for page in ["cli", "agent", "planning", "mcp"])
        for verb in VERBS:
            self.assertIn(f"\n  {verb} ", self.tgrun("--help").stdout)
            options = re.findall(r"--[a-z-]+", self.tgrun(verb, "--help").stdout)
            self.assertIn("--json", options)
            for option in options:
                self.assertIn(option, manual)

    def test_help_and_the_man_page_group_the_verbs_alike_with_the_common_few_first(self):
        listed = re.findall(r"^(.+):\n((?:  [a-z].*\n)+)", self.tgrun("--help").stdout, re.M)
        groups = [(heading.upper(), re.findall(r"^  (\w+)", rows, re.M)) for heading, rows in listed]
        self.assertEqual(groups[0], ("COMMON COMMANDS", "quickstart init doctor run do status diff apply pr".split()))
        sections = [(section.partition("\n")[0], re.findall(r"^.SS tgrun (\w+)", section, re.M))
                    for section in self.tgrun("manual").stdout.split("\n.SH ")]
        self.assertEqual([section for section in sections if section[1]], groups)

    def test_a_bad_call_exits_with_2_and_names_the_cause(self):
        self.plan(PLAN)
        for args, cause in [(["stauts"], 'Did you mean "status"?'), (["missing.yaml"], "No such file"),
                            (["plan.yaml", "-j", "0"], "-j must be"), (["plan.yaml", "--nope"], "--nope"),
                            (["plan.yaml", "--log-level", "loud"], "--log-level must be"), (["."], "Is a directory"),
                            (["status"], "no run belongs to"), (["status", "--run", "zz"], 'no run "zz"'),
                            (["status", "--run", ""], "empty"), (["show"], "TASK is required"),
                            (["graph", "plan.yaml", "--format", "png"], "--format must be"),
                            (["-C", "nowhere", "status"], "cannot enter"), (["restore"], "TASK or --undo"),
                            (["replay", "nothing"], "no file"), ([], "Usage")]:
            self.assertIn(cause, self.tgrun(*args, expect=2).stderr)
        self.assertEqual(self.json("list"), [])

    def test_a_store_that_cannot_be_made_exits_with_3(self):
        self.env["TGRUN_HOME"] = str(self.write("file", "") / "store")
        self.assertIn("cannot create", self.run_plan(PLAN, expect=3).stderr)

    def test_validate_runs_nothing_and_strict_refuses_warnings(self):
        self.plan([{"id": "a", "run": "touch ran", "status": "done"}])
        self.assertIn("warning", self.tgrun("validate", "plan.yaml").stderr)
        report = self.json("validate", "plan.yaml", "--strict", expect=2)
        self.assertEqual((report["valid"], report["errors"], report["warnings"][0]["line"]), (False, [], 6))
        self.assertFalse(self.exists("ran"))
        self.plan("tasks:\n- {id: a, run: touch ran}\n- {id: b, deps: c, run: x}\n")
        self.assertRegex(self.tgrun("plan.yaml", expect=2).stderr, r"\Aplan.yaml:3:17: ")
        self.assertFalse(self.exists("ran"))

    def test_validate_holds_gates_to_the_command_policy_which_the_config_can_change(self):
        self.plan("tasks:\n- id: a\n  run: make\n  validation: [{run: sudo true}, {run: git push}]\n")
        self.assertRegex(self.tgrun("validate", "plan.yaml", expect=2).stderr,
                         r"\Aplan.yaml:4:22: .*refused by the command policy.*\n\Z")
        self.write("../home/.config/tgrun/config.yaml", "policy: {allow: [sudo true], deny: [git push]}")
        self.assertRegex(self.tgrun("validate", "plan.yaml", expect=2).stderr, r"\Aplan.yaml:4:40: .*denies git.*\n\Z")

    def test_graph_prints_each_format(self):
        self.plan(PLAN)
        self.assertEqual(self.tgrun("graph", "plan.yaml").stdout,
                         'flowchart TD\n  n0["b: Say #34;hi#34;"]\n  n1["a"]\n  n1 --> n0\n')
        self.assertIn('"a" -> "b";', self.tgrun("graph", "plan.yaml", "--format", "dot").stdout)
        self.assertEqual(self.tgrun("graph", "plan.yaml", "--format", "order").stdout, "a\nb\n")
        self.assertEqual(self.json("graph", "plan.yaml")["critical_path"], ["a", "b"])

    def test_the_reading_verbs_tell_of_a_run(self):
        self.run_plan(PLAN)
        self.assertRegex(self.tgrun("list").stdout, r"done +2/2 +plan ")
        self.assertRegex(self.tgrun("status").stdout, r"\nb +done +1 +verified\na +done +1 +unverified")
        self.assertRegex(self.tgrun("show", "b").stdout, r"gate `echo checked`: exited with status 0.*\n +\| checked")
        self.assertEqual(self.tgrun("logs", "b").stdout, "second\nwarned\nchecked\n")
        self.assertEqual([log["output"] for log in self.json("logs", "b")], ["second\n", "checked\n"])
        self.assertEqual(self.tgrun("result").stdout, "second\n")
        self.assertEqual(self.json("result", "a")[0]["report"], "first\n")
        self.assertIn('no task "B". Did you mean "b"?', self.tgrun("show", "B", expect=2).stderr)

    def test_the_word_of_a_failed_executor_is_no_result(self):
        self.run_plan([{"id": "it's", "run": "echo all good", "validation": {"run": "false"}}], expect=1)
        done = self.tgrun("result", expect=1)
        self.assertEqual(done.stdout, "")
        self.assertIn("tgrun show 'it'\\''s' --run", done.stderr)


class Floors(Project):
    def test_an_include_that_runs_upwards_fails_the_build(self):
        for line, is_allowed in [('"messages/ids.hpp"', True), ("<vector>", True), ('"actors/actor.hpp"', False),
                                 ("<cli/program.hpp>", False), ("<caf/all.hpp>", False),
                                 ('"runtime/core/graph/cycles.hpp"', True), ('"runtime/base/text/ascii.hpp"', True),
                                 ('"runtime/base/io/file.hpp"', False), ('"runtime/machine/store/store.hpp"', False),
                                 ('"runtime/base/io/tail.hpp"', True), ('"runtime/base/io/tail_end.hpp"', False),
                                 ('"runtime/core/../../cli/program.hpp"', False)]:
            self.write("runtime/core/planted.hpp", f"#include {line}\n")
            done = subprocess.run(["cmake", f"-DROOT={self.work}", "-DFLOOR=runtime/core",
                                   "-DALLOWED=messages,runtime/base/text,runtime/base/io/tail",
                                   "-P", ROOT / "cmake/check_includes.cmake"], capture_output=True)
            self.assertEqual(done.returncode == 0, is_allowed, line)
