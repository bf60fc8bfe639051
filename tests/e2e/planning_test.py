"""`tgrun plan` and `tgrun do`."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import yaml
from support.mcp import SERVER
from support.model_apis import Call, Say
from support.model_server import ModelServer
from support.project import PASS, TGRUN, Project, held
from support.repository import Repository
from support.terminal import Terminal

GOAL = "First create a.txt, then write b.txt and finally compare them"
TASKS = [{"id": "a", "prompt": "Make a.\nTwo lines.", "validation": {"run": "test -e a"}},
         {"id": "b", "needs": "a", "run": "echo b | tee b"}]
CYCLE = [{**TASKS[0], "deps": ["b"]}, TASKS[1]]


def printing(*drafts):
    """A planner that prints these in turn and costs 25 cents; as a worker it makes the file named like its task."""
    cases = "".join(f"planner{n}) printf %s '{json.dumps(draft)}';; " for n, draft in enumerate(drafts, 1))
    return (f"""echo '{{"cost_usd": 0.25}}' > "$TGRUN_USAGE"; case $TGRUN_ROLE$TGRUN_ATTEMPT in {cases}"""
            f"reviewer*) {PASS};; *) touch $TGRUN_TASK; echo made $TGRUN_TASK;; esac")


class Planned(Repository):
    def staff(self, *drafts, run=None):
        self.configure(workers={"w": {"run": run or printing(*drafts), "price": "reported"}}, worker="w")

    def prompts(self):
        folder = self.store / "runs" / self.json("list")[-1]["run"]
        return [file.read_text() for file in sorted(folder.glob("logs/*.prompt"))]


class Plan(Planned):
    def test_it_writes_readable_yaml_and_shows_every_command(self):
        self.staff({"graph": {"tasks": TASKS, "setup": "echo set up", "isolation": "worktree"}})
        self.write("plan.yaml", "mine")
        done = self.tgrun("plan", GOAL, "--gate", "echo always")
        for shown in ["b, after a", "run: echo b | tee b", "gate: test -e a", "setup: echo set up", "echo always",
                      "| Two lines."]:
            self.assertIn(shown, done.stdout)
        self.assertIn("Planned: $0.2500", done.stderr)
        self.assertIn("- id: a\n    prompt: |-\n      Make a.\n", self.read("plan-2.yaml"))
        self.assertEqual(yaml.safe_load(self.read("plan-2.yaml"))["sandbox"], "required")
        self.assertEqual((self.read("plan.yaml"), self.json("status")["cost_usd"]), ("mine", 0.25))
        self.assertEqual(self.json("memory")["entries"], [])
        self.tgrun("plan-2.yaml")
        self.assertEqual(self.landed("b"), "b\n")

    def test_a_fan_out_is_asked_for_shown_and_kept(self):
        each = {"prompt": "Make ${item}.", "validation": {"run": 'test -e "$TGRUN_TASK"'}}
        self.staff({"inputs": {"last": {"default": "y"}},
                    "tasks": [{"id": "names", "run": "echo x; echo $TGRUN_INPUT_LAST"},
                              {"id": "one", "for_each": ["names"], **each},
                              {"id": "two", "deps": "names", "for-each": "names", **each}]})
        shown = self.tgrun("plan", "Keep ${HOME} and ${item} as they are", "--gate", "test -e two.y").stdout
        self.assertIn("\none\n   a task for each of: names\n", shown)
        self.assertIn("\ntwo, after names\n   a task for each line of the report of names\n", shown)
        self.assertRegex(self.prompts()[0], r"(?s)`for_each`.*A bug:.*A feature:.*A review.*many files:")
        self.tgrun("plan.yaml", "--from-model")
        self.assertLessEqual({"one.names", "two.x", "two.y"}, set(self.landed_files()))

    def test_faults_are_fed_back_three_times_and_no_more(self):
        self.staff({"tasks": TASKS, "notify": "x"}, {"tasks": CYCLE}, "No plan today", {"tasks": TASKS})
        done = self.tgrun("plan", GOAL, expect=1)
        self.assertIn("after 3 attempts", done.stderr)
        self.assertIn("$0.7500", done.stderr)
        _, second, third = self.prompts()
        self.assertRegex(second, r'(?s)"notify" is not for a plan that a model wrote.*"needs": "a"')
        self.assertIn("cycle: a -> b -> a", third)
        self.assertFalse(self.exists("plan.yaml"))

    def test_the_planner_cannot_write(self):
        self.staff(run=f"touch by-planner README; {printing({'tasks': TASKS, 'isolation': 'shared'})}")
        before = self.checkout()
        plan = yaml.safe_load(self.tgrun("plan", "-", "-o", "-", input=f"\ufeff{GOAL}\r\n").stdout)
        self.assertEqual((self.checkout(), plan["isolation"]), (before, "worktree"))
        self.assertTrue(self.prompts()[0].startswith(f"{GOAL}\n"))

    def test_a_bad_call_costs_nothing(self):
        self.assertIn("--worker", self.tgrun("plan", GOAL, expect=2).stderr)
        self.staff({"tasks": TASKS})
        for args, cause in [([" "], "goal is empty"), ([GOAL, "-o", "README"], "exists"),
                            ([GOAL, "-o", "no/plan.yaml"], "no folder"), ([GOAL, "--tools", "db"], "--tools"),
                            ([GOAL, "--reviewer", "nobody"], "no worker"), ([GOAL, "--gate", "sudo x"], "policy"),
                            ([GOAL, "--budget", "lots"], "--budget")]:
            for verb in ["plan", "do"]:
                self.assertIn(cause, self.tgrun(verb, *args, expect=2).stderr)
        self.assertEqual(self.json("list"), [])


class Do(Planned):
    def test_a_simple_goal_is_one_verified_task(self):
        self.staff()
        self.assertEqual(self.tgrun("do", "Fix the typo", "--gate", "test -e goal").stdout, "made goal\n")
        task, = self.json("status")["tasks"]
        self.assertEqual((task["verified"], task["attempts"][0]["verdict"], len(self.json("list"))), (True, "PASS", 1))
        self.assertEqual(self.tgrun("do", "Fix the typo", "--gate", "false", expect=1).stdout, "")

    def test_a_first_draft_with_a_cycle_is_mended_run_and_answered(self):
        self.staff({"tasks": CYCLE}, {"tasks": TASKS})
        before = self.checkout()
        done = self.tgrun("do", GOAL, "--yes")
        self.assertRegex(done.stderr, r"(?s)refused:.*cycle: a -> b -> a.*attempt 2.*b, after a")
        status = self.json("status")
        self.assertEqual((done.stdout, status["summary"], self.checkout()), ("b\n", "b\n", before))
        self.assertEqual((status["cost_usd"], status["by_role"]["planner"]["cost_usd"]), (1.0, 0.5))

    def test_planning_counts_against_the_budget(self):
        self.staff({"tasks": TASKS})
        self.assertIn("budget", self.tgrun("do", GOAL, "--yes", "--budget", "0.25", expect=3).stderr)
        self.assertEqual(self.task("a")["attempts"], [])
        self.tgrun("resume", "--budget", "1")

    def test_without_a_terminal_or_yes_it_stops_at_the_plan(self):
        self.staff({"tasks": TASKS})
        self.assertIn("run plan.yaml --from-model", self.tgrun("do", GOAL, input="y\n", expect=1).stderr)
        self.assertEqual(self.statuses(), {"plan": "done"})
        self.tgrun("validate", "plan.yaml")

    def test_on_a_terminal_it_asks(self):
        self.staff({"tasks": TASKS})
        for keys, end, statuses in [(["Enter"], "exited 1", {"plan": "done"}),
                                    (["y", "Enter"], "exited 0", {"a": "done", "b": "done"})]:
            terminal = Terminal(self, f"{TGRUN} do --graph 'Make both'")
            self.assertIn("run: echo b | tee b", terminal.wait_for("Run this plan?"))
            terminal.tmux("send-keys", *keys)
            terminal.wait_for(end)
            self.assertEqual(self.statuses(), statuses)

    def test_a_signal_ends_the_planning_and_a_resume_goes_on_to_the_work(self):
        self.staff(run=f"echo started >&2; cd /tmp; {held('never')}")
        engine = self.start("do", GOAL, "--yes")
        self.wait_for_status(plan="running")
        engine.terminate()
        self.assertEqual(engine.wait(), 143)
        self.staff({"tasks": TASKS})
        self.assertEqual(self.tgrun("resume").stdout, "b\n")

    def test_the_users_gate_comes_after_all_the_work(self):
        self.staff({"tasks": TASKS})
        self.assertEqual(self.tgrun("do", GOAL, "--yes", "--gate", "test -e a -a -e b").stdout, "b\n")
        self.assertEqual(self.tgrun("do", GOAL, "--yes", "--gate", "false", expect=1).stdout, "")


class SearchEngine(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.pair.wait(timeout=60)
        self.send_response(200)
        self.end_headers()
        self.wfile.write({"/Rust": b"ownership", "/Go": b"goroutines"}[self.path])

    def log_message(self, *_):
        pass


class Research(Project):
    def model(self, request):
        search = {"agent": "researcher", "tools": ["@websearch"]}
        drafting = [("plan", {"intent": "Compare them"}),
                    ("create_task", {"id": "rust", "prompt": "Search Rust", "deps": ["compare"], **search}),
                    ("create_task", {"id": "go", "prompt": "Search Go", **search}),
                    ("create_task", {"id": "compare", "agent": "researcher", "deps": ["rust", "go"],
                                     "prompt": "Weigh #rust against #go"})]
        if "Why the last attempt failed" in request.text:
            drafting = [("update_task", {"id": "rust", "deps": []})]
        if "You are the planner" in request.text:
            tool, arguments = (drafting[len(request.tool_results):] or [(None, None)])[0]
            return Call(f"tgrun__{tool}", arguments) if tool else Say("Planned.")
        if request.is_review:
            return Say("VERDICT: PASS — the searches bear it out")
        if "\nWeigh" in request.text:
            return Say("Use Go." if "Weigh It has ownership against It has goroutines" in request.text else "No idea.")
        if request.tool_results:
            return Say(f"It has {request.tool_results[0].split()[-1]}")
        return Call("websearch__search", {"what": "Rust" if "\nSearch Rust" in request.text else "Go"})

    def test_two_searches_run_side_by_side_and_their_comparison_is_the_answer(self):
        engine = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), SearchEngine))
        engine.pair = threading.Barrier(2)
        threading.Thread(target=engine.serve_forever, daemon=True).start()
        self.addCleanup(engine.shutdown)
        server = self.enterContext(ModelServer(self.model))
        self.configure(worker="m", workers={"m": {"kind": "openai", "model": "gpt-5", "base_url": f"{server.url}/v1"}},
                       mcp_servers={"websearch": {"command": "python3",
                                                  "args": ["-c", SERVER, f"http://127.0.0.1:{engine.server_port}"]}})
        done = self.tgrun("do", "--graph", "--tools", "@websearch", "--yes",
                          "Compare how Rust and Go handle concurrency, then recommend one")
        self.assertEqual(done.stdout, "Use Go.\n")
        self.assertRegex(done.stderr, r'(?s)create_task {"id": "go".*refused.*cycle.*update_task.*tools: websearch')
        self.assertEqual({"write", "exec", "tgrun__run", "websearch__search"} & set(server.requests[0].tools), set())
        self.assertAlmostEqual(self.json("status")["cost_usd"], len(server.requests) * 0.0013125)
