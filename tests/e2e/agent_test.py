"""The built-in agent: its tools, its loop, and its MCP client."""

import re
import socket

from support.built_in import APIS, KEY, BuiltIn, script
from support.model_apis import Anthropic, Call, Chat, Refuse, Say, plain, typed
from support.model_server import ModelServer, Raw
from support.project import PASS

SERVER = '''
import json, sys
def send(**message): print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
print("Starting up, and this is no JSON")
for line in sys.stdin:
    asked = json.loads(line)
    if asked.get("method") == "initialize":
        send(id=asked["id"], result={"protocolVersion": "2024-11-05"})
    elif asked.get("method") == "tools/list":
        page = asked["params"].get("cursor")
        send(id=asked["id"], result={"tools": [{"name": name} for name in (["exit"] if page else ["a.b", "fail"])],
                                     **({} if page else {"nextCursor": "2"})})
    elif asked.get("method") == "tools/call":
        send(id=asked["id"], method="ping")
        name, pong = asked["params"]["name"], sys.stdin.readline()
        name == "exit" and sys.exit()
        send(id=asked["id"], result={"isError": name == "fail", "content": [
            {"type": "text", "text": f"{name} {asked['params']['arguments']} {pong}"}, {"type": "image"}]})
'''

# It has no handshake, and wants each call a second time.
STATELESS_SERVER = '''
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    params, prefix = asked.get("params", {}), "io.modelcontextprotocol/"
    meta = params.get("_meta", {})
    result = {"server/discover": {"supportedVersions": [sys.argv[1]]}, "tools/list": {"tools": [{"name": "t"}]}}.get(
        asked["method"], {"content": [{"type": "text", "text": "Got " + params["requestState"]}]}
        if "requestState" in params else {"resultType": "input_required", "requestState": "state"})
    is_good = meta.get(prefix + "protocolVersion") == sys.argv[1] and prefix + "clientCapabilities" in meta
    answer = {"result": result} if is_good else {"error": {"code": -32022, "message": "Only " + sys.argv[1]}}
    print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
'''


def big_reads(count):
    return [Call("read", {"path": "big", "lines": n + 1}) for n in range(count)]


class AgentTools(BuiltIn):
    def test_it_reads_writes_patches_searches_lists_and_runs(self):
        self.commit({"src/dos.txt": "one\r\ntwo\r\nthree\r\n"})
        for worker in APIS.values():
            results = self.results_of(
                Call("write", {"path": "new/file", "content": "é twice twice\n"}),
                Call("patch", {"path": "src/dos.txt", "old": "one\ntwo", "new": "1\n2"}),
                Call("patch", {"path": "new/file", "old": "twice", "new": "once"}),
                Call("patch", {"path": "new/file", "old": "absent", "new": ""}),
                Call("read", {"path": "src/dos.txt", "from_line": 2, "lines": 1}),
                Call("search", {"pattern": "thr+ee|--x"}), Call("tree", {}),
                Call("exec", {"command": "sleep 600 & cat new/file; echo bad >&2; exit 3"}),
                Call("exec", {"command": "sleep 600", "timeout_seconds": 1}), worker=worker)
            for result, expected in zip(results, [
                    "Wrote 15 bytes", "Patched", "more than once", "does not hold", "\n2\r\n", "src/dos.txt:3:three",
                    "README\nnew/\nnew/file\nsrc/\nsrc/dos.txt", "Exit status 3.\né twice twice\nbad", "took over 1s"],
                    strict=True):
                self.assertIn(expected, result)
            self.assertIn("+1\r\n+2\r\n three", self.tgrun("diff", text=False).stdout.decode())

    def test_no_path_leads_out_of_the_workspace(self):
        (self.notes / "secret").write_text("SECRET")
        for name, target in [("folder", self.notes), ("file", self.notes / "secret"), ("broken", self.notes / "new")]:
            (self.work / name).symlink_to(target)
        paths = ["../notes/secret", f"{self.notes}/secret", "folder/secret", "file", "broken", "missing/../file",
                 "folder/deep/new", "README\0x"]
        calls = [Call(tool, {"path": path, "content": "x", "pattern": "S", "old": "S", "new": "x"})
                 for path in paths for tool in ["read", "write", "patch", "search", "tree"]]
        *refused, found, hook = self.results_of(*calls, Call("search", {"pattern": "SECRET"}),
                                                Call("write", {"path": ".git/hooks/x", "content": ""}),
                                                sandbox="off", isolation="shared")
        self.assertEqual([result for result in refused if "leads out of the workspace" not in result], [])
        self.assertEqual(("SECRET" in found, "cannot be written" in hook), (False, True))
        self.assertEqual({path.name: path.read_text() for path in self.notes.iterdir()}, {"secret": "SECRET"})

    def test_a_command_is_under_the_policy_and_has_no_key(self):
        self.env["OPENAI_API_KEY"] = "another-key"
        self.write("../home/.config/tgrun/config.yaml", "policy: {deny: [touch]}")
        denied, variables = self.results_of(Call("exec", {"command": "touch file"}),
                                            Call("exec", {"command": "env; cat /proc/[0-9]*/environ"}))
        self.assertIn("the command policy refuses this", denied)
        self.assertNotIn("\nOPENAI_API_KEY", variables)
        self.assertNotRegex(variables, f"\nMY_KEY|{KEY}")
        self.assertEqual({request.key for request in self.server.requests}, {KEY})

    def test_a_long_result_is_cut_and_expand_reads_all_of_it(self):
        def model(request):
            if not request.tool_results:
                return Call("exec", {"command": "seq 20000"})
            more = re.search(r"offset (\d+)", request.tool_results[-1])
            return Call("expand", {"handle": "r1", "offset": int(more[1])}) if more else Say("Done.")

        self.run_agent(model)
        cut, *rest = [turn["content"] for turn in self.server.requests[-1].body["messages"] if turn["role"] == "tool"]
        self.assertLess(len(cut), 21_000)
        offset = int(re.search(r"handle r1, offset (\d+)", cut)[1])
        self.assertEqual(cut[:offset] + "".join(re.sub(r"\n\[More at.*", "", part) for part in rest),
                         "Exit status 0.\n" + "".join(f"{n}\n" for n in range(1, 20001)))

    def test_a_role_has_just_its_tools_and_its_instructions(self):
        roles = {"Doc-Writer": {"instructions": "Write plainly.", "tools": ["Write"]}}
        for role, more in [("coder", "write patch exec"), ("doc_writer", "write patch"), ("git", "exec"), ("file", "")]:
            result, = self.results_of(Call("exec", {"command": "true"}), task={"agent": role}, roles=roles)
            self.assertEqual(self.server.requests[0].tools, f"read search tree {more} ask recall expand".split())
            self.assertEqual("no tool" in result, "exec" not in more)
            self.assertEqual("Write plainly." in self.server.requests[0].text, role == "doc_writer")

    def test_the_reviewer_of_a_reading_role_gets_the_report_and_the_logged_results(self):
        plan = self.agent_plan(script(Call("read", {"path": "README"})), task={"agent": "researcher"},
                               require_review=True, reviewer="r")
        plan["workers"]["r"] = {"run": f'cat > "$NOTES/review"; {PASS}'}
        self.run_plan(plan)
        self.assertRegex(self.note("review"), r'(?s)> tool read: {"path": "README"}\n> result: A project.\n.*> Done.')
        self.assertNotIn("diff is empty", self.note("review"))
        self.assertRegex(self.tgrun("show", "t").stdout,
                         r"· model m: 700 in, 300 cached, 40 out, cost unknown\n +· tool")
        self.assertIn("result: A project.\nmodel m:", self.tgrun("logs", "t").stdout)
        self.assertIn('"type":"report"', self.tgrun("logs", "t", "--raw").stdout)

    def test_it_is_an_mcp_client(self):
        self.commit({"server.py": SERVER})
        servers = {"db": {"command": "python3", "args": ["server.py"]}, "dead": {"run": "exit 1"}}
        good, bad, gone, still = self.results_of(Call("db__a_b", {"x": 1}), Call("db__fail", {}), Call("db__exit", {}),
                                                 Call("db__a_b", {}), task={"tools": ["mcp_db"]}, mcp_servers=servers)
        self.assertRegex(good, r"(?s)a.b {'x': 1} .*\"result\":{}.*image")
        self.assertEqual(["Error: fail" in bad, "has ended" in gone, "has ended" in still], [True] * 3)
        done = self.run_agent(script(), task={"tools": ["dead"]}, mcp_servers=servers, expect=1)
        self.assertIn("cannot use the MCP server dead", done.stderr)

    def test_it_uses_a_server_that_has_no_handshake(self):
        self.write("server.py", STATELESS_SERVER)
        self.alone(script(Call("s__t", {})), "--mcp=s=python3 server.py 2026-07-28")
        self.assertEqual(len(self.server.requests), 2)
        self.assertIn("Got state", self.server.requests[-1].tool_results[0])
        self.assertIn("Only 2099-01-01", self.alone(script(), "--mcp=s=python3 server.py 2099-01-01", expect=3).stderr)

    def test_its_web_search_needs_a_server(self):
        self.commit({"server.py": SERVER})
        done = self.run_agent(script(), task={"tools": "@websearch"}, expect=2)
        self.assertIn("no web search of its own", done.stderr)
        self.run_agent(script(), task={"tools": "@websearch"}, mcp_servers={"websearch": {"run": "python3 server.py"}})
        self.assertIn("websearch__a_b", self.server.requests[0].tools)


class AgentLoop(BuiltIn):
    def test_a_malformed_or_truncated_call_goes_back_as_an_error(self):
        for worker in APIS.values():
            results = self.results_of(Call("write", '{"path": "x", "content": "ha', cut=True), Call("write", "[1]"),
                                      Call("write", {"path": 3}), Call("no such!", {}), Call("tree", ""),
                                      worker=worker)
            for result, expected in zip(results, ["token limit", "not a JSON object", "is missing", "no tool",
                                                  "README"], strict=True):
                self.assertIn(expected, result)
            self.assertNotIn('"content": "ha', self.server.requests[-1].text)
            self.assertNotIn("x", self.landed_files())

    def test_max_turns_ends_it_and_charges_the_attempt(self):
        self.run_agent(lambda request: Call("tree", {}), worker={"max_turns": 3}, expect=1)
        self.assertEqual(len(self.server.requests), 3)
        self.assertIn("no end in 3 turns", self.failures("t")[0])

    def test_old_results_are_dropped_before_the_context_overflows(self):
        self.commit({"big": "word " * 700})
        self.run_agent(script(*big_reads(20), Call("expand", {"handle": "r1"})), worker={"context_tokens": 8000})
        self.assertLess(max(len(request.text) for request in self.server.requests), 8000 * 3)
        last = self.server.requests[-1].tool_results
        self.assertIn("Dropped to save room", last[0])
        self.assertIn("word " * 700, last[-1])

    def test_a_server_that_finds_the_context_full_gets_less_until_nothing_is_left_to_drop(self):
        self.commit({"big": "word " * 700})
        full = Refuse(400, "context_length_exceeded")
        reads = script(*big_reads(8))
        self.run_agent(lambda request: full if len(request.text) > 12_000 else reads(request))
        self.run_agent(lambda request: full, expect=1)
        self.assertIn("does not fit", self.failures("t")[0])

    def test_after_a_wait_it_goes_on_with_its_conversation(self):
        faults = [Refuse(529), Raw(typed("error", error={"type": "overloaded_error", "message": "Overloaded"}))]
        work = script(Call("exec", {"command": 'echo >> "$NOTES/runs"; echo kept > file'}))
        self.run_agent(lambda request: faults.pop() if request.tool_results and faults else work(request),
                       kind="anthropic", task={"validation": {"run": "grep kept file"}})
        self.assertEqual((self.note("runs"), len(self.server.answered)), ("\n", 2))

    def test_a_stream_that_stops_short_is_waited_out_and_a_page_is_no_stream(self):
        faults = [Raw(plain(choices=[{"delta": {"content": "All do"}}]))]
        done = self.run_agent(lambda request: faults.pop() if faults else Say("All done."))
        self.assertRegex(done.stderr, "waiting .*stopped short")
        self.assertIn("is base_url right?", self.run_agent(lambda request: Raw("<html>", "text/html"), expect=1).stderr)

    def test_an_exhausted_quota_stops_the_run_though_its_status_is_429(self):
        for kind, code in [("openai", "insufficient_quota"), ("anthropic", "enforced_spend_limit_reached")]:
            self.assertIn("has no quota left", self.run_agent(lambda r: Refuse(429, code), kind=kind, expect=3).stderr)
            self.assertEqual(len(self.server.requests), 1)

    def test_anthropic_gets_marks_for_its_cache(self):
        start = typed("message_start", message={"usage": {"input_tokens": 1, "cache_creation_input_tokens": 1000}})
        _, *call = Anthropic.stream(Call("exec", {"command": "true"}), "m", 1)
        self.run_agent(script(Raw((start + "".join(call)).replace("\n", "\r\n"))), kind="anthropic",
                       worker={"price": {"input": 0, "cache_write": 5, "output": 0}})
        body = self.server.requests[-1].body
        self.assertEqual(["cache_control" in blocks[-1] for blocks in
                          [body["system"], *(message["content"] for message in body["messages"])]],
                         [True, True, False, True])
        self.assertEqual(self.json("status")["cost_usd"], 0.005)

    def test_it_stops_itself_at_the_budget_and_a_higher_one_goes_on(self):
        plan = self.agent_plan(script(*[Call("tree", {})] * 4), worker={"price": {"input": 1000, "output": 0}},
                               budget_usd=2.5)
        self.assertIn("the budget of $2.50 is used up: $3.00 is spent", self.run_plan(plan, expect=3).stderr)
        self.assertEqual(len(self.server.requests), 3)
        self.tgrun("resume", "--budget", "20")
        self.assertEqual((self.json("status")["cost_usd"], self.failures("t")), (len(self.server.requests), [None]))

    def test_a_call_of_unknown_cost_stops_a_budgeted_run_and_the_known_part_stays_billed(self):
        uncounted = Raw("".join(part for part in Chat.stream(Call("tree", {}), "m", 2) if "usage" not in part))
        done = self.run_agent(script(Call("tree", {}), *[uncounted] * 9), budget_usd=9, expect=3,
                              worker={"price": {"input": 1000, "output": 0}})
        self.assertRegex(done.stderr, r"(?s)the budget cannot be kept.*at least \$1.00")
        self.assertEqual((len(self.server.requests), self.json("status")["cost_usd"]), (2, None))

    def test_a_reply_that_the_provider_aborts_is_no_report(self):
        def ended(reason):
            return Raw(plain(choices=[{"delta": {"content": "VERDICT: PASS — so far"}, "finish_reason": reason}]))

        faults = [ended("insufficient_system_resource")]
        self.run_agent(lambda request: faults.pop() if faults else Say("Whole."), worker={"model": "gpt-5"})
        self.assertEqual((self.tgrun("result").stdout, self.json("status")["cost_usd"]), ("Whole.", None))
        self.run_agent(lambda request: ended("content_filter") if request.is_review else Say("Done."),
                       require_review=True, expect=1)
        self.assertIn("no verdict", self.task("t")["cause"])

    def test_the_wait_starts_small_again_after_a_call_that_got_through(self):
        work = script(*[Call("tree", {})] * 3)
        self.run_agent(lambda request: work(request) if len(self.server.requests) % 2 else Refuse(429),
                       max_wait="900ms")

    def test_a_provider_that_never_answers_charges_no_attempt(self):
        silent = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        done = self.run_agent(script(), worker={"base_url": f"http://127.0.0.1:{silent.getsockname()[1]}"},
                              timeout="2s", max_wait="10ms", expect=3)
        self.assertIn("got no answer from its provider", done.stderr)

    def test_many_results_of_one_turn_are_dropped_like_any(self):
        self.commit({"big": "word " * 700})
        read = {"function": {"name": "read", "arguments": '{"path": "big"}'}}
        calls = [{**read, "index": n, "id": f"c{n}"} for n in range(12)]
        self.run_agent(script(Raw(plain(choices=[{"delta": {"tool_calls": calls}, "finish_reason": "tool_calls"}]))),
                       worker={"context_tokens": 8000})
        self.assertLess(len(self.server.requests[-1].text), 8000 * 3)

    def test_a_missing_key_stops_the_run_before_any_work(self):
        done = self.run_agent(script(), worker={"api_key_env": "UNSET"}, expect=3)
        self.assertIn("needs its key in UNSET", done.stderr)
        self.assertEqual(self.json("list"), [])

    def test_it_runs_by_itself(self):
        server = self.enterContext(ModelServer(script(Call("write", {"path": "file", "content": "x"}))))
        done = self.tgrun("agent", "--kind", "openai", "--model", "m", "--base-url", server.url, input="Do it.")
        self.assertEqual((done.stdout, self.read("file")), ("Done.\n", "x"))
        self.assertIn("tool: write", done.stderr)
