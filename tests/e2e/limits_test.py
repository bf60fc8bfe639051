"""Input past each stated limit is refused by name, in 2 GB of address space."""

import json
import os
import resource
import subprocess

from support.mcp import Client
from support.project import Project, is_sanitized, staffed

MIB = 1 << 20
CAP_BYTES = 2_000_000_000
CAP_CPU_SECONDS = 60  # Far above what any case needs: it ends work that grows faster than its input.


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_CPU_SECONDS, CAP_CPU_SECONDS))


class Capped(Project):
    def refusal(self, *args, **options):
        # ASan reserves terabytes of address space, so there only the refusal is checked.
        done = self.tgrun(*args, expect=2, preexec_fn=None if is_sanitized() else cap, **options)
        self.assertLess(len(done.stderr), MIB)
        return done.stderr

    def assert_refused(self, name, text, cause):
        self.assertIn(cause, self.refusal("validate", self.write(name, text).name))

    def skip_if_sanitized(self):
        if is_sanitized():
            self.skipTest("this is about the cap, and takes minutes under ASan")

    def sparse(self, name, size, start):
        os.truncate(self.write(name, start), size)
        return name

    def endless(self, line):
        source = self.enterContext(subprocess.Popen(["yes", "--", line], stdout=subprocess.PIPE))
        self.addCleanup(source.kill)
        return source.stdout


class PlanLimits(Capped):
    def test_a_file_larger_than_the_cap_or_without_an_end(self):
        self.assertIn("256 MiB", self.refusal("validate", self.sparse("plan.json", 8 << 30, '{"tasks": [')))
        self.assertIn("256 MiB", self.refusal("run", "-", stdin=self.endless("- {id: a, run: 'true'}")))
        self.assert_refused("plan.yaml", "tasks: [{id: a, run: 'true'}]\n#".ljust(32 * MIB + 1), "32 MiB")

    def test_more_than_a_million_tasks(self):
        self.skip_if_sanitized()
        check = '"validation":[{"run":"make test"}]'
        tasks = ",".join(f'{{"id":"t{n}","deps":["t{n + 1}"],"run":"make",{check}}}' for n in range(1_000_001))
        self.assert_refused("plan.json", f'{{"tasks":[{tasks}]}}', "1,000,000 tasks")
        self.assert_refused("plan.yaml", "tasks:\n" + "".join(f" t{n}: {{run: make}}\n" for n in range(1_000_001)),
                            "1,000,000 tasks")

    def test_more_than_32_million_values(self):
        self.skip_if_sanitized()
        row = f"[{','.join(['0'] * 1_000_000)}]"
        self.assert_refused("plan.json", f'{{"x-rows":[{",".join([row] * 32)}]}}', "32,000,000 values")

    def test_aliases_that_multiply(self):
        for first, shape in [("[x, x]", "[{0}, {0}, {0}, {0}]"), ("{k: x}", "{{<<: [{0}, {0}], a: {0}, b: {0}}}")]:
            levels = "".join(f"x-{n + 1}: &a{n + 1} {shape.format(f'*a{n}')}\n" for n in range(30))
            self.assert_refused("plan.yaml", f"x-0: &a0 {first}\n{levels}tasks: *a30\n", "aliases expanded")

    def test_nesting(self):
        for name, text in [("plan.json", "[" * 30 * MIB), ("plan.json", '{"a":' * MIB),
                           ("plan.yaml", "tasks: " + "[" * 30 * MIB), ("plan.yaml", "- " * 15 * MIB)]:
            self.assert_refused(name, text, "64 levels")

    def test_a_value_that_is_just_or_far_too_long(self):
        for limit, cause, task in [(200, "200 bytes", lambda text: {"id": text, "run": "true"}),
                                   (130_000, "130,000 bytes", lambda text: {"id": "a", "run": text}),
                                   (130_000, "130,000 bytes", lambda text: {"id": "a", "run": ":", "env": {"A": text}}),
                                   (130_000, "130,000 bytes",
                                    lambda text: {"id": "a", "run": ":", "validation": {"run": text}})]:
            for size in (limit + 1, MIB):
                self.assert_refused("plan.json", json.dumps({"tasks": [task("x" * size)]}), cause)
            self.write("plan.json", json.dumps({"tasks": [task("x" * limit)]}))
            self.tgrun("validate", "plan.json")

    def test_more_than_a_thousand_attempts(self):
        self.assert_refused("plan.yaml", "tasks: [{id: a, run: 'true', max_attempts: 1001}]", "1000")

    def test_of_very_many_errors_a_thousand_are_shown(self):
        count = 3_000 if is_sanitized() else 100_000
        self.plan([{"id": f"task{n}", "run": "true", "deps": f"tusk{n}"} for n in range(count)])
        lines = self.refusal("validate", "plan.yaml").splitlines()
        self.assertEqual(sum("does not exist" in line for line in lines), 1000)
        self.assertIn(f"plan.yaml: and {count - 1000} more", lines)


class OtherLimits(Capped):
    def test_a_list_to_import(self):
        for size in (32 * MIB + 1, 8 << 30):
            self.assertIn("32 MiB", self.refusal("import", self.sparse("tasks.json", size, '{"tasks": [')))

    def test_a_line_of_a_log_is_not_taken_for_a_torn_write(self):
        self.run_plan([{"id": "a", "run": "true"}])
        log, line = self.log(), len(self.events()) + 1
        os.truncate(log, 8 << 30)
        done = self.tgrun("replay", log, expect=3, preexec_fn=None if is_sanitized() else cap)
        self.assertIn(f"events.ndjson:{line}: the line is longer than 1024 MiB", done.stderr)

    def test_a_goal(self):
        self.configure(workers={"w": {"run": "touch ran"}}, worker="w")
        self.assertIn("100,000 bytes", self.refusal("plan", "x" * 100_001))
        self.assertIn("100,000 bytes", self.refusal("do", "-", stdin=self.endless("Do it.")))
        self.assertFalse(self.exists("ran"))

    def test_a_report_and_tasks_that_are_added(self):
        self.run_plan(staffed([{"id": "t", "prompt": "Do it.", "validation": {"run": "true"}}], "false"), expect=1)
        status = self.statuses()
        self.assertIn("100,000 bytes", self.refusal("submit", "t", "--report", "x" * 100_001))
        self.assertIn("256 MiB", self.refusal("add", "-", stdin=self.endless("- {id: a, run: 'true'}")))
        self.assertEqual(self.statuses(), status)

    def test_a_draft(self):
        client = Client(self)
        client("plan", intent="Many tasks")
        for n in range(500):
            client("create_task", id=f"t{n}", run="true")
        self.assertIn("500 tasks", client.refusal("create_task", id="more", run="true"))
