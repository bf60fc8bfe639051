"""`--on slurm`."""

import time

from cluster import OnCluster
from support.boundary import STEPS, prepare_tries, run_tries
from support.container import landlock_version
from support.project import PASS, wait_for
from support.repository import await_note, job

WHOLE_NODE = {"cpus": 2}


def stalling(name):
    """The first time it notes its node and waits; then it is quick."""
    return f'test -e "$NOTES/{name}" || {{ echo $SLURMD_NODENAME > "$NOTES/{name}"; {await_note("never")}; }}'


class Jobs(OnCluster):
    def start_jobs(self, tasks, *options, **keys):
        self.plan(self.jobs(tasks, **keys))
        return self.start("plan.yaml", "--on", "slurm", *options)

    def test_a_worktree_plan_outlives_a_node_and_does_each_task_once(self):
        tasks = [job(name, f"{await_note('a')}; {await_note('b')}; {await_note('go')}; echo x >> {name}",
                     f"test -e {name}", resources=WHOLE_NODE) for name in "ab"]
        for task in tasks:
            task["env"]["SCRIPT"] = f'echo $SLURMD_NODENAME >> "$NOTES/{task["id"]}"; {task["env"]["SCRIPT"]}'
        engine = self.start_jobs([*tasks, job("c", "cat a b > c", "test -e c", deps=["a", "b"])])
        wait_for(lambda: self.note("a") and self.note("b") and self.steps("a"), "both nodes")
        lost = self.note("a").strip()
        self.assertEqual({lost, self.note("b").strip()}, {"n1", "n2"})
        self.addCleanup(self.slurm.bring_back, lost)
        self.slurm.lose_node(lost)
        (self.notes / "go").touch()
        self.assertEqual(engine.wait(), 0)

        self.assertEqual(self.landed("c"), "x\nx\n")
        self.assertEqual([len(self.task(name)["attempts"]) for name in "abc"], [1, 1, 1])
        self.assertEqual(sorted(event["task"] for event in self.events() if event["type"] == "task_done"), list("abc"))
        first, *rest = self.steps("a")
        self.assertEqual((first["status"], first["node"]), ("lost", lost))
        self.assertIn(f"Slurm ended job {first['job']} on {lost}", first["failure"])
        self.assertEqual([(step["role"], step["node"] == lost) for step in rest[:3]],
                         [("executor", False), ("gate", False), ("reviewer", False)])
        self.tgrun("verify")

    def test_a_preempted_step_is_repeated_at_no_charge_even_if_it_exits_cleanly(self):
        gate = f"trap 'exit 0' TERM; {stalling('gate')}; false"
        engine = self.start_jobs([job("a", "true", gate, max_attempts=1)])
        wait_for(lambda: self.note("gate"), "the gate")
        self.occupy("--partition=urgent")
        self.slurm("scancel", "--name=other")
        self.assertEqual(engine.wait(), 1)
        self.assertEqual([(step["status"], step.get("exit_code")) for step in self.steps("a")[1:]],
                         [("lost", None), ("finished", 1)])

    def test_so_is_one_whose_keeper_is_signalled_while_its_last_processes_end(self):
        late = "(while kill -0 $$; do sleep 0.01; done; kill $PPID; sleep 600) &"
        gate = f'if mkdir "$NOTES/first"; then {late} exit 0; fi; false'
        self.assertEqual(self.start_jobs([job("a", "true", gate, max_attempts=1)], sandbox="off").wait(), 1)
        self.assertEqual([(step["status"], step.get("exit_code")) for step in self.steps("a")[1:]],
                         [("lost", None), ("finished", 1)])

    def test_a_service_runs_in_the_steps_job_and_one_that_does_not_start_shows_its_log(self):
        serve = {"run": "echo $SLURM_JOB_ID > /tmp/job; sleep 600", "ready": "test -s /tmp/job"}
        same_job = "test $(cat /tmp/job) = $SLURM_JOB_ID"
        tasks = [job("a", f"{same_job} && touch a", same_job, services={"db": serve}),
                 job("b", 'touch "$NOTES/paid"', services={"db": {"run": "echo no disk; false", "ready": "false"}})]
        self.assertIn("db | no disk", self.run_jobs(tasks, "--on", "slurm", expect=1).stderr)
        self.assertEqual((self.statuses(), self.note("paid")), ({"a": "done", "b": "failed"}, None))

    def test_resources_and_time_outs_are_slurms(self):
        show = "echo $SLURM_CPUS_PER_TASK $SLURM_JOB_PARTITION gpu$CUDA_VISIBLE_DEVICES"
        resources = {"cpus": 2, "memory": "1G", "gpus": 1, "partition": "urgent"}
        engine = self.start_jobs([job("a", f"{show}; {await_note('go')}", resources=resources, timeout="150s")],
                                 reviewer=f'{show} > "$NOTES/review"; {PASS}')
        wait_for(lambda: any(row.endswith("executor 4:00 1G n2") for row in self.slurm.queue("%j %l %m %N")), "it")
        (self.notes / "go").touch()
        self.assertEqual(engine.wait(), 0)
        self.assertEqual((self.tgrun("result").stdout, self.note("review")), ("2 urgent gpu0\n", "urgent gpu\n"))
        for keys in [{"resources": {"cpus": 3}}, {"resources": {"partition": "none"}}, {"timeout": "3h"}]:
            self.assertIn('would not take task "a"', self.run_jobs([job("a", "true", **keys)], "--on", "slurm",
                                                                   "--fresh", expect=2).stderr)
        self.assertEqual([run["status"] for run in self.json("list")], ["done"])

    def test_a_step_may_call_srun_and_a_suspension_costs_it_no_time(self):
        self.env["SLURM_STDOUTMODE"] = str(self.root / "elsewhere")
        script = f'srun true || exit; echo x > "$NOTES/began"; {await_note("go")}'
        self.plan([{"id": "a", "run": script, "timeout": "6s", "env": {"NOTES": str(self.notes)}}])
        engine = self.start("plan.yaml", "--on", "slurm")
        wait_for(lambda: self.note("began"), "the inner srun")
        number, = self.slurm.queue("%i")
        self.slurm("scontrol", "suspend", number)
        time.sleep(9)
        self.slurm("scontrol", "resume", number)
        time.sleep(0.5)
        (self.notes / "go").touch()
        self.assertEqual(engine.wait(), 0)

    def test_time_in_the_queue_counts_against_no_time_out(self):
        self.occupy()
        plan = self.jobs([job("a", "echo quick", timeout="3s"), job("slow", "sleep 99", timeout="1s", max_attempts=1)])
        plan["workers"]["w"]["idle_timeout"] = "3s"
        self.plan(plan)
        engine = self.start("plan.yaml", "--on", "slurm")
        wait_for(lambda: sum(row.endswith("executor PENDING") for row in self.slurm.queue("%j %T")) == 2, "the queue")
        self.assertIn("in Slurm's queue", self.tgrun("status").stdout)
        time.sleep(4)
        self.slurm("scancel", "--name=other")
        self.assertEqual(engine.wait(), 1)
        self.assertEqual((self.statuses()["a"], self.failures("slow")), ("done", ["the worker w timed out"]))
        self.assertNotIn("step_lost", self.log().read_text())

    def test_the_sandbox_holds_on_the_node_and_keeps_a_step_from_slurm(self):
        script = 'touch "$CHECKOUT/out" ~/../out; srun --immediate=5 touch "$NOTES/by-job"; touch own'
        self.run_jobs([job("a", script, "ls | grep -x own; yes | head -1")], "--on", "slurm")
        self.assertEqual([self.exists("out"), self.exists("../out"), self.note("by-job")], [False, False, None])

    def test_on_a_node_the_boundary_holds_and_an_allowed_host_is_reached(self):
        prepare_tries(self)
        # The engine does not know a node's sockets, so it takes a new kernel to close one in a folder that is shown.
        left = [] if landlock_version() >= 9 else ["connect to a socket in a toolchain"]
        self.assertEqual(run_tries(self, "--on", "slurm"), {step: left for step in STEPS})
        refused = {step["role"]: step.get("refused") for step in self.steps("a")}
        self.assertEqual([refused["executor"], refused["gate"]], [["elsewhere.test:80"]] * 2, refused)
        self.assertEqual(run_tries(self, "--on", "slurm", allow="*.test")["check"],
                         [*left, "fetch from another host"])

    def test_a_cancel_ends_running_and_queued_jobs_and_a_resume_stays_on_the_cluster(self):
        tasks = [{"id": name, "resources": WHOLE_NODE, "sandbox": "off",
                  "run": f"trap 'echo bye >> \"$NOTES/bye\"; exit' TERM; echo >> \"$NOTES/up\"; {await_note('go')}"}
                 for name in "abc"]
        engine = self.start_jobs(tasks)
        wait_for(lambda: self.note("up") == "\n\n" and "PENDING" in self.slurm.queue(), "three jobs")
        self.tgrun("cancel")
        self.assertEqual(engine.wait(), 143)
        self.assertEqual(set(self.slurm.queue()) - {"COMPLETING"}, set())
        # The queued job may get a node that has come free, just before it is cancelled too.
        self.assertIn(self.note("bye"), ["bye\n" * 2, "bye\n" * 3])
        (self.notes / "go").touch()
        self.tgrun("resume")
        self.assertEqual([self.steps(name)[-1]["status"] for name in "abc"], ["finished"] * 3)

    def test_the_jobs_of_a_killed_engine_end_with_it(self):
        engine = self.start_jobs([job("a", stalling("a"))])
        wait_for(lambda: self.note("a"), "the job")
        engine.kill()
        wait_for(lambda: not self.slurm.queue(), "an empty queue")

    def test_a_resume_first_ends_the_jobs_that_outlived_the_engine_and_its_keepers(self):
        beside = 'flock -n -E 99 "$NOTES/lock" -c "$WORK"; test $? != 99 || touch "$NOTES/overlap"'
        task = job("a", beside)
        task["env"]["WORK"] = stalling("a")
        engine = self.start_jobs([task])
        wait_for(lambda: self.note("a"), "the job")
        self.end_submitting_host()
        engine.wait()
        self.assertEqual(self.slurm.queue(), ["RUNNING"])
        self.tgrun("resume", "--on", "local")
        self.assertEqual((self.slurm.queue(), self.note("overlap")), ([], None))

    def test_a_store_or_a_folder_that_a_node_cannot_see_is_an_error_before_any_work(self):
        tasks = [job("a", 'touch "$NOTES/worked"'), job("b", "true", deps="a", resources={"partition": "apart"})]
        folder = self.slurm.unshared / "project"
        folder.mkdir()
        done = self.run_jobs(tasks, "--on", "slurm", workdir=str(folder), expect=3)
        self.assertIn(f"the node n3 cannot see {folder}", done.stderr)
        self.env["TGRUN_HOME"] = str(self.slurm.unshared / "store")
        done = self.run_jobs(tasks, "--on", "slurm", expect=3)
        self.assertIn(f"the node n3 cannot see {self.env['TGRUN_HOME']}", done.stderr)
        self.assertIsNone(self.note("worked"))
