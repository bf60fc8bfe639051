"""Workers of the kind acp, with a scripted agent."""

import json
import signal
import textwrap

from support.mcp import SERVER
from support.project import ROOT, wait_for
from support.repository import Repository
from support.web_server import WebServer

AGENT = f"python3 {ROOT}/tests/support/acp_agent.py"
PASSES = 'say("VERDICT: PASS — I looked")'
KINDS = ["read", "search", "think", "edit", "delete", "move", "execute", "fetch", "other"]
TRIES_ALL = f'say(" ".join([kind for kind in {KINDS} if use(kind, "true")]))'
FETCHES = 'import urllib.request as u\ntry: say(u.urlopen("{}/key").read().decode())\n' \
          'except OSError: fail(-32603, "Connection error")'
AWAITS_CANCEL = """
    open(os.environ["NOTES"] + "/begun", "w")
    receive()
    ask("session/request_permission", toolCall={"toolCallId": "1", "kind": "read"}, options=[])
    ending.update(stopReason="cancelled", usage={"inputTokens": 5, "outputTokens": 2, "totalTokens": 7})
"""


class ScriptedAcp(Repository):
    def worker(self, script, review=PASSES, setup="", **keys):
        source = f"exec({textwrap.dedent(review)!r} if role == 'reviewer' else {textwrap.dedent(script)!r})"
        return {"kind": "acp", "run": AGENT, "args": [source], "env": {"SETUP": textwrap.dedent(setup)}, **keys}

    def acp_plan(self, worker, keys=None, **task):
        return {"workers": {"x": worker}, "worker": "x", "sandbox": self.sandbox(), **(keys or {}),
                "tasks": [{"id": "t", "prompt": "Do it.", "max_attempts": 1, "require_review": False, **task}]}

    def run_agent(self, worker, *args, keys=None, expect=0, **task):
        (self.notes / "heard").write_text("")
        return self.run_plan(self.acp_plan(worker, keys, **task), "--fresh", *args, expect=expect)

    def heard(self, method=None, role="executor"):
        messages = map(json.loads, self.note("heard").splitlines())
        return [one.get("params", one) for one in messages if (one.get("method"), one["role"]) == (method, role)]

    def report(self):
        return self.tgrun("result", "t").stdout

    def activity(self):
        return [(entry["kind"], entry["text"]) for log in self.json("logs", "t") for entry in log["activity"]]

    def faults(self):
        return [event["cause"] for event in self.events() if event["type"] == "step_lost"]


class AcpWork(ScriptedAcp):
    def test_it_executes_and_reviews_and_only_its_last_message_is_its_report(self):
        script = """
            print("Welcome!", flush=True)
            say("I will ", "begin.")
            use("edit", "Write made", path="made") and open("made", "w").write("hello")
            assert ask("fs/read_text_file", path="/etc/passwd")["error"]["code"] == -32601
            say("Nearly.", messageId="1")
            update("agent_thought_chunk", content={"type": "text", "text": "Hm."})
            say("I made ", "it.", messageId="2")
        """
        self.run_agent(self.worker(script), validation={"run": "grep hello made"}, require_review=True,
                       prompt="Do it. " + "ä" * 100_000)
        self.assertEqual((self.report(), self.landed("made"), self.task("t")["verified"]),
                         ("I made it.", "hello", True))
        self.assertEqual(self.activity()[:3], [("note", "it printed what is not of the protocol: Welcome!"),
                                               ("tool", '{"path":"made"}'), ("result", "result of Write made")])
        self.assertIn("ä" * 100_000, self.heard("session/prompt")[0]["prompt"][0]["text"])
        self.assertEqual(self.own_processes(), [])

    def test_each_role_is_allowed_its_kinds_of_calls(self):
        for task, allowed in [({"agent": "researcher"}, ""), ({"agent": "refactor"}, " edit delete move"),
                              ({"agent": "shell", "tools": "@websearch"}, " execute fetch"),
                              ({}, " edit delete move execute other")]:
            self.run_agent(self.worker(TRIES_ALL), **task)
            self.assertEqual(self.report(), "read search think" + allowed)

    def test_a_reviewer_starts_outside_the_tree_and_cannot_change_it_even_unasked(self):
        review = """
            work = heard["session/prompt"]["prompt"][0]["text"].split(" is in ")[1].split(", not")[0]
            assert os.listdir() == os.listdir(heard["session/new"]["cwd"]) == ["AGENTS.md"]
            assert not use("edit", "x") and not use("execute", "true") and not os.access(work, os.W_OK)
            say("VERDICT: PASS — " + open(work + "/made").read())
        """
        self.run_agent(self.worker('say(str(open("made", "w").write("as asked")))', review), require_review=True)
        self.assertIn("as asked", self.tgrun("show", "t").stdout)

    def test_so_does_one_whose_script_is_in_the_tree(self):
        self.commit({"tools/agent.py": (ROOT / "tests/support/acp_agent.py").read_text()})
        review = 'say("VERDICT: " + ("FAIL" if os.path.exists("made") else "PASS") + " — I looked around")'
        self.run_agent(self.worker('say(str(open("made", "w")))', review, run="python3 ./tools/agent.py"),
                       require_review=True)
        self.assertIn("I looked around", self.tgrun("show", "t").stdout)

    def test_half_an_emoji_costs_neither_a_call_nor_a_message(self):
        self.run_agent(self.worker(r'assert use("read", "\ud83d"); say("Cut \ud83d")'))
        self.assertEqual(self.report(), "Cut \ufffd")

    def test_a_fail_before_a_later_message_counts(self):
        review = f'say("VERDICT: FAIL — it is wrong"); use("read", "x"); {PASSES}'
        self.run_agent(self.worker('say(str(open("made", "w")))', review), require_review=True, expect=1)
        self.assertIn("it is wrong", self.tgrun("show", "t").stdout)

    def test_a_fail_counts_though_its_reviewer_then_breaks_down(self):
        for end in "sys.exit(1)", 'fail(-32603, "Overloaded")', 'use("read", "x"); sys.exit(1)':
            review = f'say("VERDICT: FA"); update("tool_call_update", toolCallId="0"); say("IL — wrong"); {end}'
            self.run_agent(self.worker('say(str(open("made", "w")))', review), require_review=True, expect=1)
            self.assertEqual(len(self.heard("session/prompt", "reviewer")), 1)
            self.assertIn("FAIL", self.tgrun("show", "t").stdout)

    def test_its_last_message_counts_though_a_call_follows(self):
        tick = 'use("think", "Tick off the list")'
        self.run_agent(self.worker(f'open("made", "w"); say("42"); {tick}', f"{PASSES}; {tick}"), require_review=True)
        self.assertEqual(self.report(), "42")
        for call in tick, 'use("fetch", "A page")', f'{tick}; say("Waiting for your answer.")':
            self.run_agent(self.worker(f'say("BLOCKED: Which database?"); {call}'), expect=1)
            self.assertRegex(self.task("t")["question"], r"^Which database\?")

    def test_a_list_without_its_block_goes_back_to_it(self):
        script = 'say("None" if os.environ["TGRUN_ATTEMPT"] == "1" else "```items\\na\\n```")'
        plan = self.acp_plan(self.worker(script), max_attempts=2, agent="researcher")
        plan["tasks"].append({"id": "each", "deps": ["t"], "for_each": "t", "run": "true"})
        self.run_plan(plan)
        self.assertEqual(list(self.statuses()), ["t", "each", "each.a"])
        self.assertIn("has no code block", self.heard("session/prompt")[1]["prompt"][0]["text"])

    def test_an_agent_that_went_on_after_a_refusal_is_not_told_to(self):
        self.run_agent(self.worker('use("fetch", "A page"); say("Done."); update("tool_call", toolCallId="x")'))
        self.assertEqual(len(self.heard("session/prompt")), 1)

    def test_the_command_policy_refuses_and_an_agent_that_stops_at_that_is_told_why(self):
        self.configure(policy={"deny": ["git push"]})
        script = """
            if turns == 1:
                assert use("execute", "Run", command="git status")
                assert not use("execute", "Run", command=["git", "push"]) and not use("execute", "git push")
                assert not use("execute", "Run", commands=["true", "git push"])
            else:
                say("Done without.")
        """
        self.run_agent(self.worker(script))
        self.assertEqual(self.report(), "Done without.")
        self.assertIn("refused: the command policy", self.heard("session/prompt")[1]["prompt"][0]["text"])

    def test_it_gets_the_granted_servers_with_just_their_named_tools(self):
        self.write("../notes/server.py", SERVER)
        script = """
            import subprocess
            server, = [one for one in heard["session/new"]["mcpServers"] if one["name"] == "shop"]
            assert use("other", "look (shop MCP Server)") and not use("other", "mail_send")
            assert all(use("other", name) for name in ["shop_look", "mcp__shop__look", "Tool: shop/look"])
            assert not any(use("other", title) for title in ["Write shop.py", "shop/run", "Write x (shop MCP Server)"])
            assert not use("other", "shop_look", command="sudo true")
            served = subprocess.Popen([server["command"], *server["args"]], stdin=-1, stdout=-1, text=True)
            for method, name in [("list", ""), ("call", "shop_buy"), ("call", "look")]:
                asked = {"id": 1, "method": "tools/" + method, "params": {"name": name, "arguments": {}}}
                print(json.dumps(asked), file=served.stdin, flush=True)
                say(served.stdout.readline())
        """
        servers = {"shop": {"run": 'python3 "$NOTES/server.py" "$NOTES/calls"', "tools": ["look"]}}
        self.run_agent(self.worker(script), keys={"mcp_servers": servers}, agent="researcher", tools="shop",
                       require_review=True)
        listed, denied, _ = (json.loads(line)["result"] for line in self.report().splitlines())
        self.assertEqual(([tool["name"] for tool in listed["tools"]], denied["isError"], self.note("calls")),
                         (["look"], True, "look None\n"))
        self.assertEqual(self.heard("session/new", "reviewer")[0]["mcpServers"], [])

    def test_it_can_stop_to_ask(self):
        self.run_agent(self.worker('say("BLOCKED: Which ", "colour?")'), expect=1)
        self.assertEqual(self.task("t")["question"], "Which colour?")

    def test_a_question_counts_though_it_then_breaks_down(self):
        for end in "sys.exit(1)", "os.kill(os.getpid(), 9)", 'fail(-32603, "Overloaded")', "receive()":
            self.run_agent(self.worker(f'say("BLOCKED: Which colour?"); {end}', idle_timeout="2s"), expect=1)
            self.assertEqual(self.task("t")["question"], "Which colour?")
            self.assertEqual(len(self.heard("session/prompt")), 1)

    def test_it_plans_and_its_plan_cannot_bring_a_worker(self):
        tasks = [{"id": "a", "run": "touch a"}]
        drafts = [{"tasks": tasks, "workers": {"own": {"kind": "acp", "run": "true"}}}, {"tasks": tasks}]
        script = f'assert not use("edit", "x"); say(json.dumps({drafts}[int(os.environ["TGRUN_ATTEMPT"]) - 1]))'
        self.configure(workers={"x": self.worker(script)}, worker="x", sandbox=self.sandbox())
        self.assertIn("run: touch a", self.tgrun("plan", "Make a").stdout)
        self.assertIn('"workers" is not for a plan that a model wrote',
                      self.heard("session/prompt", "planner")[1]["prompt"][0]["text"])


class AcpSettings(ScriptedAcp):
    def test_model_effort_and_a_mode_that_asks_are_chosen_among_its_options(self):
        setup = """
            def option(category, *values):
                return {"id": "the-" + category, "category": category, "currentValue": values[0],
                        "options": [{"group": "g", "options": [{"value": value} for value in values]}]}
            answers["session/new"]["configOptions"] = [
                option("model", "small", "big"), option("thought_level", "low", "high"),
                option("mode", "yolo", "read-only", "default")]
        """
        for role, mode in [("coder", "default"), ("researcher", "read-only")]:
            self.run_agent(self.worker('say("Done.")', setup=setup, model="big", effort="high"), agent=role)
            self.assertEqual([(one["configId"], one["value"]) for one in self.heard("session/set_config_option")],
                             [("the-model", "big"), ("the-thought_level", "high"), ("the-mode", mode)])

    def test_a_model_that_it_does_not_have_stops_the_run(self):
        setup = """
            answers["session/new"]["models"] = {"currentModelId": "a", "availableModels": [{"modelId": "a"}]}
            answers["session/set_model"] = lambda: fail(-32602, "Invalid params")
        """
        done = self.run_agent(self.worker('say("Done.")', setup=setup, model="huge"), expect=3)
        self.assertIn('x has no model "huge". It offers a', done.stderr)
        done = self.run_agent(self.worker('say("Done.")', model="huge"), expect=3)
        self.assertIn("x offers no choice of model", done.stderr)

    def test_tokens_are_priced_whether_or_not_the_input_includes_the_cache(self):
        for fresh, thought in [(700, 0), (1000, 10)]:
            usage = {"inputTokens": fresh, "cachedReadTokens": 300, "outputTokens": 40 - thought,
                     "thoughtTokens": thought, "totalTokens": 1040}
            price = {"input": 1000, "cached": 100, "output": 10000}
            self.run_agent(self.worker(f'say("Done."); ending["usage"] = {usage}', price=price))
            run = self.json("status")
            self.assertEqual([run["usage"][f"{name}_tokens"] for name in ["input", "cached", "output"]], [700, 300, 40])
            self.assertAlmostEqual(run["cost_usd"], 1.13)

    def test_a_reported_cost_is_held_to_the_budget_and_none_is_unknown(self):
        script = 'update("usage_update", used=1, size=9, cost={"amount": 2, "currency": "USD"})\n' + \
            textwrap.dedent(AWAITS_CANCEL)
        self.assertIn("budget", self.run_agent(self.worker(script, price="reported"), "--budget", 1, expect=3).stderr)
        self.assertEqual((self.json("status")["cost_usd"], len(self.heard("session/cancel"))), (2, 1))
        self.assertIn("`reported`", self.run_agent(self.worker(script), "--budget", 1, expect=2).stderr)
        self.run_agent(self.worker('say("Done."); ending["usage"] = {"totalTokens": 9}',
                                   price={"input": 1, "output": 9}))
        self.assertIsNone(self.json("status")["cost_usd"])
        self.run_agent(self.worker('say("Done.")'))
        self.assertIsNone(self.json("status")["cost_usd"])

    def test_it_alone_gets_its_key_and_its_host_and_it_gets_no_other_secret(self):
        server = self.enterContext(WebServer({"/key": "reached "}))
        key = "the-key-of-this-agent"
        self.env.update(MY_KEY=key, OPENAI_API_KEY="the-key-of-another")
        self.write("../home/.agent/login", "secret")
        script = FETCHES.format(server.url) + """
say(*os.environ["MY_KEY"])
assert "OPENAI_API_KEY" not in os.environ and not os.path.exists(os.path.expanduser("~/.agent"))
open(os.path.expanduser("~/state"), "w"), open("made", "w")"""
        check = f"test -e made && test -z \"$MY_KEY\" && ! python3 -c 'import urllib.request as u; " \
                f"u.urlopen(\"{server.url}/key\")'"
        self.run_agent(self.worker(script, base_url=server.url, api_key_env="MY_KEY"), validation={"run": check})
        self.assertRegex(self.report(), "^reached ")
        stored = [path for path in self.store.rglob("*") if path.is_file()]
        self.assertEqual([path for path in stored if key.encode() in path.read_bytes()], [])
        self.assertFalse(self.exists("../home/state"))

    def test_it_logs_in_with_its_key_and_never_in_a_way_that_needs_a_person(self):
        setup = """
            answers["initialize"]["authMethods"] = [{"id": "browser"}, {"id": "passkey"}, {"id": "api-key"}]
            answers["session/new"] = lambda: {"sessionId": "s"} if "authenticate" in heard else fail(-32000, "Log in")
        """
        done = self.run_agent(self.worker('say("Done.")', setup=setup), expect=3)
        self.assertRegex(done.stderr, r"(?s)x has no valid key or login: Log in.*`api_key_env`")
        self.assertEqual(self.heard("authenticate"), [])
        worker = self.worker('say("Done.")', setup=setup, api_key_env="MY_KEY")
        self.assertIn("needs its key in MY_KEY", self.run_agent(worker, expect=3).stderr)
        self.env["MY_KEY"] = "the-key-of-this-agent"
        self.run_agent(worker)
        self.assertEqual(self.heard("authenticate"), [{"methodId": "api-key"}])

    def test_a_provider_that_was_not_named_stops_the_run_with_what_to_add(self):
        url = "http://models.test"
        done = self.run_agent(self.worker(FETCHES.format(url)), expect=3)
        self.assertRegex(done.stderr, r"could not reach models.test:80.*`base_url`")

    def test_validate_and_doctor_say_what_is_missing(self):
        self.plan(self.acp_plan({"kind": "acp"}))
        self.assertIn('needs "run"', self.tgrun("validate", "plan.yaml", expect=2).stderr)
        done = self.run_agent({"kind": "acp", "run": "no-such-agent --acp"}, expect=2)
        self.assertIn("needs the program no-such-agent", done.stderr)
        self.configure(workers={"lost": {"kind": "acp", "run": "no-such-agent --acp"}, "bare": self.worker(""),
                                "ready": self.worker("", api_key_env="MISTRAL_API_KEY")})
        self.env["MISTRAL_API_KEY"] = "the-key-of-this-agent"
        said = self.tgrun("doctor").stdout
        for line in ["lost.*no-such-agent is not on PATH", "bare.*provider is not known", "ready.*MISTRAL_API_KEY"]:
            self.assertRegex(said, line)


class AcpEnds(ScriptedAcp):
    def test_no_other_stop_reason_is_a_success(self):
        for reason, words in [("refusal", "refused the task"), ("max_tokens", "limit of tokens"),
                              ("max_turn_requests", "limit of turns"), ("novel", '"novel"')]:
            self.run_agent(self.worker(f'say("Done."); ending["stopReason"] = "{reason}"'), expect=1)
            self.assertIn(words, self.tgrun("show", "t").stdout)

    def test_a_rate_limit_waits_and_costs_no_attempt(self):
        script = """
            if len(open(os.environ["NOTES"] + "/heard").readlines()) < 4:
                fail(-32603, "Internal error: {}. Retry in 0.1s")
            say("Done.")
        """
        for words in "API Error: 429 slow down", "503 Slow down", "RESOURCE_EXHAUSTED":
            self.assertRegex(self.run_agent(self.worker(script.format(words))).stderr, f"waiting  t: until .*{words}")
            self.assertEqual(self.failures("t"), [None])
        self.run_agent(self.worker('fail(-32603, "401 Unauthorized")'), expect=3)

    def test_an_agent_that_dies_hangs_or_is_none_is_told_apart(self):
        dies = 'os.system("sleep 600 &"); raise MemoryError("no room")'
        for worker, words in [
                (self.worker(dies), "ended with status 1 before it answered session/prompt; MemoryError: no room"),
                (self.worker("pass"), "without a word"),
                (self.worker("receive()", idle_timeout="0.5s"), "was silent for"),
                ({"kind": "acp", "run": "echo Usage: agent"}, 'printed "Usage: agent" (does `run` start it as an ACP')]:
            self.run_agent(worker, expect=1)
            self.assertIn(words, self.faults()[-1])
            self.assertEqual(self.own_processes(), [])

    def test_another_version_stops_the_run(self):
        done = self.run_agent(self.worker("", setup='answers["initialize"]["protocolVersion"] = 2'), expect=3)
        self.assertIn("x speaks version 2 of the Agent Client Protocol, and tgrun only version 1", done.stderr)

    def assert_cancelled(self):
        self.assertEqual(self.heard("session/cancel"), [{"sessionId": "s"}])
        self.assertEqual(self.heard()[0]["result"], {"outcome": {"outcome": "cancelled"}})
        self.assertEqual(self.json("status")["usage"]["input_tokens"], 5)
        self.assertEqual(self.own_processes(), [])

    def test_a_time_out_cancels_its_turn(self):
        self.run_agent(self.worker(AWAITS_CANCEL), timeout="2s", expect=1)
        self.assertIn("timed out", self.tgrun("show", "t").stdout)
        self.assert_cancelled()

    def test_an_interrupt_cancels_its_turn_without_the_sandbox_too(self):
        self.plan(self.acp_plan(self.worker(AWAITS_CANCEL), {"sandbox": "off"}))
        engine = self.start("plan.yaml")
        wait_for(lambda: self.note("begun") is not None, "its turn")
        engine.send_signal(signal.SIGINT)
        engine.wait()
        self.assert_cancelled()
