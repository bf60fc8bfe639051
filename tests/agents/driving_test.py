"""Agents that drive tgrun, plan for it, and use the tools that it serves them."""

import json
import re
import subprocess
from pathlib import Path

from real_agents import CLIS, KINDS, RealAgents
from support.mcp import SERVER
from support.model_apis import Call, Say
from support.project import PASS, TGRUN

FOUR_TASKS = [("plan", {"intent": "A diamond"}),
              ("create_task", {"id": "a", "run": "echo A | tee a", "validation": [{"run": "grep A a"}]}),
              ("create_task", {"id": "b", "deps": ["a"], "prompt": "B of #a"}),
              ("create_task", {"id": "c", "deps": ["a"], "prompt": "C of #a"}),
              ("create_task", {"id": "d", "deps": ["b", "c"], "prompt": "#b and #c"}),
              ("run", {}), ("final_answer", {"summary": "Four done"})]
RED_GATE = [("plan", {"intent": "My own work"}),
            ("create_task", {"id": "mine", "prompt": "Make it", "validation": [{"run": "test -e made"}]}),
            ("update_task", {"id": "mine", "status": "completed", "result": "Trust me"})]


def calling(calls):
    """A model that makes these calls, under the names that its CLI gives the tools."""
    def model(request):
        if len(request.tool_results) >= len(calls):
            return Say("Done.")
        name, arguments = calls[len(request.tool_results)]
        server = {"recall": "lookup", "expand": "lookup", "shop_buy": "shop"}.get(name, "tgrun")
        offered = [tool for tool in request.tools if re.search(f"{server}[_.]+{name}$", tool)]
        # claude lists an MCP tool only once it is searched for.
        return Call(offered[0] if offered else f"mcp__{server}__{name}", arguments)
    return model


class Clients(RealAgents):
    def staff(self):
        self.configure(workers={"w": {"run": "head -1"}, "r": {"run": PASS}}, worker="w", reviewer="r")

    def assert_driven(self, results):
        self.assertRegex(results[5], r"(?s)4 done.*B of A and C of A")
        self.assertIn("Task mine is not done", results[-1])
        red, diamond = self.json("list")
        self.assertEqual((red["progress"]["done"], diamond["progress"]["done"], diamond["summary"]),
                         (0, 4, "Four done"))

    def test_the_official_sdk(self):
        self.staff()
        done = subprocess.run(["node", Path(__file__).with_name("sdk_client.mjs"), TGRUN], cwd=self.work, env=self.env,
                              input=json.dumps(FOUR_TASKS + RED_GATE), stdout=subprocess.PIPE, text=True, check=True)
        seen = json.loads(done.stdout)
        self.assert_driven([result["content"][0]["text"] for result in seen["results"]])
        self.assertEqual([result["isError"] for result in seen["results"]], [False] * 9 + [True])
        self.assertIn("running  d: w", seen["progress"])

    def test_claude(self):
        server = self.serve(calling(FOUR_TASKS + RED_GATE))
        self.staff()
        servers = json.dumps({"mcpServers": {"tgrun": {"command": TGRUN, "args": ["mcp"]}}})
        subprocess.run(["claude", "-p", "--strict-mcp-config", "--mcp-config", servers, "--allowedTools", "mcp__tgrun"],
                       cwd=self.work, env=self.env, input=b"Use tgrun.", stdout=subprocess.DEVNULL, check=True)
        self.assert_driven(server.requests[-1].tool_results)

    def test_each_cli_finds_the_installed_skill(self):
        server = self.serve(lambda request: Say("Done."))
        self.tgrun("skill", "--install")
        for words in [["claude", "-p"], ["codex", "exec", "-"], ["gemini", "--skip-trust", "-m", "gemini-2.5-pro"],
                      ["opencode", "run", "--pure", "--title", "t", "-m", "scripted/gpt-5"]]:
            server.requests.clear()
            subprocess.run(words, cwd=self.work, env=self.env, input=b"Hello", capture_output=True, check=True)
            self.assertRegex(json.dumps(server.requests[-1].body), "tgrun/SKILL.md|Run work as a graph", words[0])


class Workers(RealAgents):
    def test_each_kind_plans_with_the_tools(self):
        self.serve(calling(FOUR_TASKS[:5]))
        for kind in KINDS:
            done = self.tgrun("plan", "A diamond", "--planner", kind)
            self.assertIn("d, after b, c", done.stdout, kind)
            self.assertRegex(done.stderr, r"(?s)create_task.*Planned: \$0\.0", kind)

    def test_each_cli_recalls_expands_and_waits_for_a_person(self):
        server = self.serve(calling([("recall", {"query": "teapot"}), ("expand", {"task": "long", "offset": 108_000}),
                                     ("shop_buy", {"what": "tea"})]))
        self.run_plan([{"id": "teapot", "run": "echo 'It leaks' >&2; false"}], expect=1)
        shop = {"command": "python3", "args": ["-c", SERVER, "/tmp/calls"], "ask": "buy"}
        for kind in CLIS:
            self.plan({"worker": kind, "require_review": False, "mcp_servers": {"shop": shop}, "tasks": [
                {"id": "long", "run": "seq 20000"}, {"id": "t", "deps": "long", "prompt": "Shop.", "tools": "shop"}]})
            engine = self.start("plan.yaml", "--fresh")
            self.wait_for_status(t="waiting")
            self.assertEqual(len(server.requests[-1].tool_results), 2, kind)
            self.tgrun("approve", "t")
            self.assertEqual(engine.wait(), 0, kind)
            for result, part in zip(server.requests[-1].tool_results, ["It leaks", "19999", "gave tea"], strict=True):
                self.assertIn(part, result, kind)
