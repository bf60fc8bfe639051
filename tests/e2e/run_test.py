"""Running a plan of commands."""

import json
import os
import subprocess

from support.project import ROOT, TGRUN, Project, is_sanitized, wait_for


def after(name):
    """A shell command that waits for a file."""
    return f"until test -e {name}; do sleep 0.01; done"


class Scheduling(Project):
    def test_a_task_starts_as_soon_as_its_own_dependencies_are_done(self):
        self.run_plan([{"id": "slow", "run": after("third")},
                       {"id": "first", "run": "true"},
                       {"id": "second", "deps": "first", "run": "true"},
                       {"id": "third", "deps": "second", "run": "touch third"}], "-j", "2")

    def most_at_once(self):
        running = most = 0
        for event in self.events():
            running += {"step_started": 1, "step_finished": -1}.get(event["type"], 0)
            most = max(most, running)
        return most

    def test_the_worker_limit_is_the_flag_or_the_variable_and_the_plan_can_only_lower_it(self):
        tasks = [{"id": n, "run": "true"} for n in range(9)]
        for variable, args, keys, expected in [("", [], {}, 4), ("6", [], {}, 6), ("6", ["-j2"], {}, 2),
                                               ("", ["-j", "5"], {"max_parallel": 3}, 3),
                                               ("", ["-j", "2"], {"max_parallel": 8}, 2)]:
            self.env["TGRUN_MAX_WORKERS"] = variable
            self.run_plan({"tasks": tasks, **keys}, *args)
            self.assertEqual(self.most_at_once(), expected)

    def test_priority_then_the_longest_path_goes_first(self):
        note = "echo $TGRUN_TASK >> order"
        self.run_plan([{"id": "plain", "run": note}, {"id": "head", "run": note},
                       {"id": "tail", "deps": "head", "run": note}, {"id": "urgent", "priority": 9, "run": note}],
                      "-j1")
        self.assertEqual(self.lines("order"), ["urgent", "head", "plain", "tail"])

    def test_what_took_longest_in_the_last_run_goes_first_even_if_it_failed(self):
        tasks = [*({"id": name, "run": "true"} for name in "ab"), {"id": "slow", "run": "sleep 2; false"}]
        for expected in ["a", "slow"]:
            self.run_plan(tasks, "-j2", "--fresh", expect=1)
            self.assertEqual(next(event["task"] for event in self.events() if "task" in event), expected)

    def test_a_run_of_part_of_the_plan_does_not_replace_the_times_of_a_whole_one(self):
        tasks = [*({"id": name, "run": "true"} for name in "ab"), {"id": "slow", "run": "sleep 2"}]
        for flags in [[], ["--only", "a"], []]:
            self.run_plan(tasks, "-j2", "--fresh", *flags)
        self.assertEqual(next(event["task"] for event in self.events() if "task" in event), "slow")

    def test_a_lock_is_held_through_the_gate(self):
        self.run_plan([{"id": n, "locks": ["db"], "run": "mkdir held", "max_attempts": 1,
                        "validation": {"run": "rmdir held"}} for n in range(6)])
        self.assertEqual(self.most_at_once(), 1)

    def test_a_failure_blocks_its_dependants_and_other_branches_go_on(self):
        done = self.run_plan([{"id": "bad", "run": "seq 30; echo boom >&2; exit 7"},
                              {"id": "child", "deps": "bad", "run": "touch ran"},
                              {"id": "grandchild", "deps": "child", "run": "touch ran"},
                              {"id": "free", "run": "true"}], "-j1", expect=1)
        self.assertEqual(self.statuses(),
                         {"bad": "failed", "child": "blocked", "grandchild": "blocked", "free": "done"})
        self.assertFalse(self.exists("ran"))
        self.assertEqual(done.stdout, "")
        for part in ["bad failed: the command exited with status 7", "| 30\n  | boom", "tgrun retry bad --run ",
                     "1 done (1 unverified), 1 failed, 2 blocked"]:
            self.assertIn(part, done.stderr)

    def test_fail_fast_stops_what_runs_and_starts_nothing_more(self):
        self.run_plan([{"id": "bad", "run": after("started") + "; false"},
                       {"id": "long", "run": "touch started; sleep 600"},
                       {"id": "later", "run": "true"}], "-j2", "--fail-fast", expect=1)
        self.assertEqual(self.statuses(), {"bad": "failed", "long": "pending", "later": "pending"})
        self.assertEqual(self.own_processes(), [])

    def test_only_runs_a_task_with_its_dependencies_and_the_next_run_does_the_rest(self):
        note = "echo $TGRUN_TASK >> ran"
        self.run_plan([{"id": "a", "run": note}, {"id": "b", "deps": "a", "run": note},
                       {"id": "c", "deps": "b", "run": note}], "--only", "b")
        self.assertEqual(self.statuses(), {"a": "done", "b": "done", "c": "skipped"})
        self.tgrun("retry", "b")
        self.tgrun("plan.yaml")
        self.assertEqual(self.lines("ran"), ["a", "b", "b", "c"])
        self.assertIn('no task "d"', self.tgrun("plan.yaml", "--only", "d", expect=2).stderr)


class Commands(Project):
    def test_steps_get_their_variables_and_no_input(self):
        self.env.update(OUTER="outer", TGRUN_FEEDBACK="/of/another/run")
        show = 'echo "$TGRUN_ROLE $TGRUN_TASK $TGRUN_ATTEMPT $TGRUN_SLOT $B ${TGRUN_FEEDBACK-none} $(cat)" >> seen'
        self.run_plan({"env": {"A": "${OUTER}-a"}, "tasks": [
            {"id": "t", "env": {"B": "${A}-${TGRUN_SLOT}"}, "run": show, "validation": {"run": show}}]},
            input="typed by the user")
        self.assertEqual(self.lines("seen"), ["executor t 1 0 outer-a-0 none ", "gate t 1 0 outer-a-0 none "])
        self.assertNotIn("outer-a", self.log().read_text())

    def test_an_unset_variable_stops_the_run_before_any_work(self):
        done = self.run_plan([{"id": "a", "run": "touch ran"}, {"id": "b", "env": {"K": "${NOPE}"}, "run": "true"}],
                             expect=2)
        self.assertIn('task "b": env K uses ${NOPE}, which is not set', done.stderr)
        self.assertFalse(self.exists("ran"))

    def test_a_report_reaches_a_command_as_a_file_and_never_as_text(self):
        self.run_plan([{"id": "a", "run": "echo '$(touch injected)'; echo noise >&2"}, {"id": "silent", "run": "true"},
                       {"id": "b", "deps": ["a", "silent"],
                        "run": 'echo "#a"; cat "$TGRUN_OUTPUTS/a" "$TGRUN_OUTPUTS/silent"'}])
        self.assertEqual(self.tgrun("result").stdout, "#a\n$(touch injected)\n")
        self.assertFalse(self.exists("injected"))

    def test_silent_tasks_leave_no_files(self):
        self.run_plan([{"id": "a", "run": "true"}, {"id": "b", "deps": "a", "run": "true"}])
        self.assertEqual([path for path in self.run_folder().iterdir() if path.is_dir()], [])

    def test_a_retry_gets_the_gates_output_as_feedback(self):
        self.run_plan([{"id": "t", "run": 'test -z "$TGRUN_FEEDBACK" || cp "$TGRUN_FEEDBACK" got',
                        "validation": {"run": "test -e got || { echo wanted-got >&2; exit 3; }"}}])
        self.assertIn("exited with status 3\n\nIts output:\nwanted-got", self.read("got"))
        self.assertEqual([attempt["gate"][0]["exit_code"] for attempt in self.task("t")["attempts"]], [3, 0])

    def test_bytes_of_any_encoding_are_stored_whole_and_cannot_drive_the_terminal(self):
        done = self.run_plan([{"id": "t", "run": r"printf 'a\377\000\033]0;x\007'; test $TGRUN_ATTEMPT = 2"}], expect=1)
        self.assertIn("a\ufffd\\x00\\x1b]0;x\\x07", done.stderr)
        self.tgrun("resume")
        self.assertEqual(self.tgrun("result", text=False).stdout, b"a\xff\0\x1b]0;x\x07")
        self.assertEqual(self.task("t")["attempts"][1]["report"], "a\ufffd\0\x1b]0;x\x07")

    def test_a_huge_output_streams_to_the_log_in_bounded_memory(self):
        size = 400_000_000
        self.plan([{"id": "t", "run": f"head -c {size} /dev/zero; grep VmHWM /proc/$PPID/status > keeper"},
                   {"id": "hold", "deps": "t", "run": "touch held; sleep 600"}])
        engine = self.start("plan.yaml")
        self.wait_for_file("held")
        with open(f"/proc/{engine.pid}/status") as status:
            peaks = [line for line in status if line.startswith("VmHWM")] + self.lines("keeper")
        if not is_sanitized():
            self.assertLess(max(int(line.split()[1]) for line in peaks), size / 4 / 1024)
        self.assertEqual((self.run_folder() / "outputs/t").stat().st_size, size)
        self.assertLess(self.log().stat().st_size, 100_000)

    def test_a_closed_standard_output_does_not_end_the_run(self):
        self.plan([{"id": "a", "run": after("closed")}, {"id": "b", "deps": "a", "run": "true"}])
        with subprocess.Popen([TGRUN, "plan.yaml", "--json"], cwd=self.work, env=self.env, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT) as engine:
            engine.stdout.close()
            self.write("closed", "")
        self.assertEqual((engine.returncode, self.statuses()), (0, {"a": "done", "b": "done"}))

    def test_a_plan_may_come_from_standard_input_and_work_elsewhere(self):
        self.tgrun("-C", self.work, "-", "-q", input="tasks: [{id: a, run: touch here}]", cwd=self.root)
        self.assertTrue(self.exists("here"))
        self.assertEqual(self.json("-C", self.work, "status", cwd=self.root)["status"], "done")

    def test_json_prints_the_log_and_quiet_prints_nothing(self):
        done = self.run_plan([{"id": "a", "run": "echo out"}], "--json", "-q", "--log-file", "engine.log")
        self.assertEqual((done.stdout, done.stderr), (self.log().read_text(), ""))
        self.assertIn("ends as done", self.read("engine.log"))

    def test_the_snapshot_follows_a_live_run_and_may_be_deleted(self):
        self.plan([{"id": "a", "run": "true"}, {"id": "b", "deps": "a", "run": "touch started; " + after("go")}])
        engine = self.start("plan.yaml")
        self.wait_for_file("started")
        snapshot = self.run_folder() / "state.json"
        wait_for(lambda: json.loads(snapshot.read_text()) == self.json("status"), "state.json to catch up")
        self.assertEqual(self.json("status")["status"], "running")
        snapshot.unlink()
        self.assertEqual(self.statuses(), {"a": "done", "b": "running"})
        self.write("go", "")
        self.assertEqual(engine.wait(), 0)
        self.assertEqual(json.loads(snapshot.read_text()), self.json("status"))
        self.assertEqual(os.stat(self.store).st_mode & 0o077, 0)


class Examples(Project):
    def test_the_plans_of_the_examples_and_the_docs_are_valid(self):
        self.git("init", "-q")
        for plan in (ROOT / "examples").glob("*/plan.yaml"):
            self.tgrun("validate", "--strict", plan)
        blocks = [block.split("```")[0] for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
                  for block in page.read_text().split("```yaml\n")[1:]]
        plans = [block for block in blocks if "tasks:" in block]
        self.assertGreaterEqual(len(plans), 2)
        for plan in plans:
            self.tgrun("validate", "--strict", "-", input=plan)
