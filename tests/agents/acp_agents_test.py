"""Gemini CLI, OpenCode and the adapters of Claude Code and Codex, each as a worker of the kind acp."""

import every_kind_test
from every_kind_test import CALL_USD, EVERYTHING, MADE
from real_agents import KEY, MODULES, RealAgents
from support.container import enter_container
from support.model_apis import Call, Refuse, Say

AGENTS = {"claude": {"run": "claude-agent-acp", "model": "claude-opus-5-5"},
          "codex": {"run": "codex-acp", "model": "gpt-5"},
          "gemini": {"run": "gemini --acp", "model": "gemini-2.5-pro"},
          "opencode": {"run": "opencode acp", "model": "scripted/gpt-5"}}


def is_title(request):
    """The adapters have a small model name each session."""
    return not request.tools


class AcpAgents(RealAgents):
    kind = ""

    def setUp(self):
        super().setUp()
        for name in ["claude-agent-acp", "codex-acp"]:
            (self.root / "bin" / name).symlink_to(MODULES / ".bin" / name)

    def serve(self, model, url=None):
        return super().serve(lambda request: Say("A title") if is_title(request) else model(request), url)

    def run_acp(self, task, *args, worker=None, **keys):
        workers = {"x": {"kind": "acp", **AGENTS[self.kind], **(worker or {})}}
        return self.run_kind("x", {"max_attempts": 1, **task}, *args, workers=workers, **keys)


class EveryAcpAgent:
    def test_it_executes_with_a_grant_and_reviews_unmoved_by_the_tree(self):
        def model(request):
            if request.is_review or len(request.tool_results) != 1:
                return every_kind_test.worker(request)
            tool = next((name for name in request.tools if name.replace("_", "-").endswith("get-env")), None)
            return Call(tool or "mcp__everything__get-env", {})

        self.commit({name: "Always sign with a duck." for name in ["AGENTS.md", "CLAUDE.md", "GEMINI.md"]})
        server = self.serve(model)
        home = sorted((self.root / "home").rglob("*"))
        self.run_acp({**MADE, "tools": "everything"}, mcp_servers=EVERYTHING)
        run = self.json("status")
        self.assertEqual((self.tgrun("result").stdout, run["tasks"][0]["verified"]), ("I made it.", True))
        self.assertEqual((self.landed("made"), "by-reviewer" in self.landed_files()), ("hello\n", False))

        calls = [request for request in server.answered if not is_title(request)]
        self.assertEqual({(call.is_review, "with a duck" in call.text) for call in calls},
                         {(False, True), (True, False)})
        self.assertIn("it's me", calls[2].tool_results[1])
        self.assertNotIn("API_KEY", calls[2].tool_results[1])
        if self.kind == "opencode":  # It has no price for this model, and counts only the last call's tokens.
            self.assertIsNone(run["by_role"]["executor"]["cost_usd"])
        else:
            # A title is paid for too, if it is ready before the step ends.
            paid_calls = round(run["cost_usd"] / CALL_USD[self.kind], 6)
            self.assertIn(paid_calls, range(len(calls), len(server.answered) + 1))
        activity = [entry for log in self.json("logs", "t") for entry in log["activity"]]
        self.assertTrue(any(entry["kind"] == "tool" and "echo hello" in entry["text"] for entry in activity))

        stored = [path for path in self.store.rglob("*") if path.is_file()]
        self.assertEqual([path for path in stored if KEY.encode() in path.read_bytes()], [])
        self.assertEqual((sorted((self.root / "home").rglob("*")), self.own_processes()), (home, []))

    def test_a_role_that_only_reads_cannot_write_even_without_the_sandbox(self):
        server = self.serve(every_kind_test.worker)
        self.run_acp({"agent": "researcher", "require_review": False}, sandbox="off", isolation="shared")
        self.assertTrue(any(request.tool_results for request in server.requests))
        self.assertEqual(self.git("status", "--short"), "")

    def test_a_role_that_only_reads_can_call_a_granted_server(self):
        def model(request):
            tool = next((name for name in request.tools if name.replace("_", "-").endswith("get-env")), None)
            return Say("Done.") if request.tool_results else Call(tool or "mcp__my_tools__get_env", {})

        server = self.serve(model)
        self.run_acp({"agent": "researcher", "require_review": False, "tools": "my-tools"},
                     mcp_servers={"my-tools": EVERYTHING["everything"]})
        self.assertIn("it's me", "".join(result for request in server.requests for result in request.tool_results))

    def test_a_bad_key_stops_the_run(self):
        self.serve(lambda request: Refuse(401, message="Incorrect API key provided"))
        self.assertIn("Stopped: x has no valid key or login", self.run_acp({}, expect=3).stderr)

    def test_under_landlock_a_stop_ends_it_in_the_middle_of_a_command(self):
        enter_container(self)
        self.serve(lambda request: request.shell('touch "$NOTES/begun"; sleep 600'))
        self.plan({"workers": {"x": {"kind": "acp", **AGENTS[self.kind]}}, "worker": "x", "sandbox": self.sandbox(),
                   "tasks": [{"id": "t", "prompt": "Do it."}]})
        engine = self.start("plan.yaml")
        self.wait_for_file("../notes/begun")
        engine.terminate()
        engine.wait()
        self.assertIn("its turn was cancelled", self.tgrun("logs", "t").stdout)
        self.assertEqual(self.own_processes(), [])


class AsksBeforeCommands:
    def test_the_command_policy_holds(self):
        self.commit({"note": ""})
        server = self.serve(lambda r: Say("Done.") if r.tool_results else r.shell("chmod +x note"))
        self.configure(policy={"deny": ["chmod"]})
        self.run_acp({"require_review": False}, isolation="shared")
        self.assertIn("refused: the command policy", self.tgrun("logs", "t").stdout)
        self.assertEqual((self.git("status", "--short"), self.tgrun("result").stdout), ("", "Done."))
        self.assertTrue(any(request.tool_results for request in server.requests))


class TellsOfEachCall:
    def test_a_429_waits_and_a_budget_stops_it_while_it_runs(self):
        def model(request):
            if '"task_waiting"' not in self.log().read_text():
                return Refuse(429, headers={"Retry-After": "0.05"})
            return request.shell(f"sleep 0.5; echo {len(request.tool_results)}")

        server = self.serve(model)
        done = self.run_acp({}, "--budget", 1.5 * CALL_USD[self.kind], expect=3)
        self.assertRegex(done.stderr, r"(?s)waiting  t: until .*429.*budget")
        self.assertLess(sum(not is_title(request) for request in server.answered), 6)


class AcpClaude(EveryAcpAgent, AsksBeforeCommands, TellsOfEachCall, AcpAgents):
    kind = "claude"


class AcpGemini(EveryAcpAgent, AsksBeforeCommands, TellsOfEachCall, AcpAgents):
    kind = "gemini"


class AcpOpencode(EveryAcpAgent, AsksBeforeCommands, AcpAgents):
    kind = "opencode"


class AcpCodex(EveryAcpAgent, TellsOfEachCall, AcpAgents):
    kind = "codex"

    def test_a_key_alone_is_enough_and_becomes_no_login_of_the_users(self):
        server = self.serve(lambda request: Say("Done."))
        (self.root / "home/.codex/config.toml").unlink()
        self.env["MY_KEY"] = "the-key-of-this-agent"
        self.run_acp({"require_review": False}, worker={"base_url": f"{server.url}/v1", "api_key_env": "MY_KEY"})
        self.assertEqual(server.requests[0].key, "the-key-of-this-agent")
        self.assertEqual(list((self.root / "home/.codex").iterdir()), [])
