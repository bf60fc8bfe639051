"""No process outlives its step, its run or the engine."""

import os
import signal

from support.project import Project, staffed, wait_for

# A grandchild, a child in a session of its own, and an orphan that ignores SIGTERM.
FAMILY = """
sh -c 'sleep 600 & wait' &
setsid sh -c 'touch session; sleep 600' &
(setsid sh -c 'trap "" TERM; touch orphan; while :; do sleep 1; done' &)
until test -e session && test -e orphan; do sleep 0.01; done
touch started
"""


class Containment(Project):
    def start_family(self, plan=None):
        self.plan(plan or [{"id": "t", "run": FAMILY + "sleep 600"}])
        engine = self.start("plan.yaml")
        self.wait_for_file("started")
        wait_for(lambda: len(self.own_processes()) > 5, "the whole family")
        return engine

    def test_ctrl_c_is_graceful_and_leaves_nothing(self):
        engine = self.start_family([{"id": "t", "run": "trap 'touch tidied; exit 0' TERM" + FAMILY + "wait"}])
        os.killpg(engine.pid, signal.SIGINT)
        self.assertEqual(engine.wait(), 130)
        self.assertEqual(self.own_processes(), [])
        self.assertTrue(self.exists("tidied"))
        self.assertEqual((self.json("status")["status"], self.statuses()), ("cancelled", {"t": "pending"}))

    def test_a_second_ctrl_c_cuts_the_grace_period_short(self):
        engine = self.start_family(
            [{"id": "t", "run": "trap 'touch asked; sleep 4; touch tidied' TERM" + FAMILY + "wait"}])
        engine.send_signal(signal.SIGINT)
        self.wait_for_file("asked")
        engine.send_signal(signal.SIGINT)
        self.assertEqual(engine.wait(), 130)
        self.assertEqual(self.own_processes(), [])
        self.assertFalse(self.exists("tidied"))

    def test_sigterm_reaches_a_reviewer(self):
        engine = self.start_family(staffed([{"id": "t", "prompt": "Do it."}], reviewer=FAMILY + "sleep 600"))
        engine.terminate()
        self.assertEqual(engine.wait(), 143)
        self.assertEqual(self.own_processes(), [])

    def test_sigkill_of_the_engines_whole_group_leaves_nothing(self):
        engine = self.start_family([{"id": "t", "run": "true", "validation": {"run": FAMILY + "sleep 600"}}])
        os.killpg(engine.pid, signal.SIGKILL)
        wait_for(lambda: self.own_processes() == [], "the keepers to clean up")
        self.assertEqual(self.json("status")["status"], "interrupted")

    def test_a_timeout_fails_the_attempt_and_leaves_nothing(self):
        done = self.run_plan([{"id": "t", "timeout": "2s", "run": FAMILY + "sleep 600"}], expect=1)
        self.assertTrue(self.exists("started"))
        self.assertIn("the command timed out", done.stderr)
        self.assertEqual(self.own_processes(), [])

    def test_a_check_that_times_out_is_red(self):
        self.run_plan([{"id": "t", "run": "true", "max_attempts": 1,
                        "validation": {"run": "trap 'exit 0' TERM; sleep 600 & wait", "timeout": 0.3}}], expect=1)
        self.assertTrue(self.task("t")["attempts"][0]["gate"][0]["timed_out"])

    def test_a_background_child_that_holds_the_output_neither_hangs_the_task_nor_outlives_it(self):
        self.run_plan([{"id": "t", "run": FAMILY + "echo $! > child; echo finished"},
                       {"id": "next", "deps": "t", "run": "! kill -0 $(cat child)"}])
        self.assertEqual(self.tgrun("result", "t").stdout, "finished\n")
        self.assertEqual(self.own_processes(), [])

    def test_output_that_goes_through_a_slow_tee_is_kept(self):
        self.run_plan([{"id": "t", "run": "bash -c 'exec > >(sleep 0.1; tee copy); echo report'"}])
        self.assertEqual((self.tgrun("result").stdout, self.read("copy")), ("report\n", "report\n"))

    def test_a_killed_keeper_costs_one_repeat_and_no_attempt(self):
        engine = self.start_family(
            [{"id": "t", "run": "test -e started && exit; echo $PPID > keeper; sleep 600 & setsid sleep 600 & "
                                "sleep 600 & touch started; wait"}])
        os.kill(int(self.read("keeper")), signal.SIGKILL)
        self.assertEqual(engine.wait(), 0)
        self.assertEqual(self.own_processes(), [])
        self.assertEqual([step["status"] for step in self.task("t")["attempts"][0]["steps"]], ["lost", "finished"])

    def test_a_resume_starts_nothing_while_a_process_of_the_last_engine_lives(self):
        self.plan([{"id": "t", "run": "echo >> starts; test -e started && exit; echo $PPID > keeper; "
                                      "touch started; exec sleep 600"}])
        engine = self.start("plan.yaml")
        self.wait_for_file("started")
        engine.send_signal(signal.SIGSTOP)
        os.waitpid(engine.pid, os.WUNTRACED)
        os.kill(int(self.read("keeper")), signal.SIGKILL)
        engine.kill()
        engine.wait()
        self.assertIn("are still alive", self.tgrun("resume", expect=3).stderr)
        self.assertEqual(len(self.lines("starts")), 1)
        self.end_own_processes()
        self.tgrun("resume")
