"""`tgrun mcp`: building a plan, running it, and what a model cannot do through it."""

import json
import urllib.request

from support.mcp import Client
from support.project import PASS, Project, held, staffed, wait_for

TOOLS = ("plan create_task update_task list_tasks get_execution_order visualize_dependencies run status show retry "
         "answer cancel list dash prune final_answer assess").split()
MADE = [{"run": "cat made"}]


class Served(Project):
    def serve(self, *options, worker="head -1", reviewer=PASS, **keys):
        self.configure(workers={"w": {"run": worker}, "r": {"run": reviewer}}, mcp_servers={"db": {"run": "cat"}},
                       **keys)
        return Client(self, *(options or ["--worker", "w", "--reviewer", "r"]))

    def drafted(self, *tasks, options=(), **keys):
        client = self.serve(*options, **keys)
        client("plan", intent="A test")
        for task in tasks:
            client("create_task", **task)
        return client


class Protocol(Served):
    def test_it_offers_its_tools_and_no_approval(self):
        client = self.serve()
        self.assertEqual(client.greeting["protocolVersion"], "2025-06-18")
        self.assertEqual([tool["name"] for tool in client.request("tools/list")["result"]["tools"]], TOOLS)
        self.assertIn("no tool", client.request("tools/call", name="approve")["error"]["message"])
        self.assertEqual(client.request("resources/list")["error"]["code"], -32601)

    def test_a_client_needs_no_handshake(self):
        def answer(method, revision="2026-07-28", keys=("protocolVersion", "clientCapabilities"), **params):
            meta = {f"io.modelcontextprotocol/{key}": value for key, value in zip(keys, [revision, {}])}
            line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": {**params, "_meta": meta}})
            return json.loads(self.tgrun("mcp", input=line).stdout)

        found, listed = (answer(method)["result"] for method in ["server/discover", "tools/list"])
        self.assertEqual((found["supportedVersions"][0], found["capabilities"]), ("2026-07-28", {"tools": {}}))
        for result in [found, listed]:
            self.assertEqual([result[key] for key in ["resultType", "ttlMs", "cacheScope"]], ["complete", 0, "private"])
        self.assertEqual(answer("tools/call", name="plan", arguments={"intent": "x"})["result"]["resultType"],
                         "complete")
        refusal = answer("tools/list", "2099-01-01")["error"]
        self.assertEqual((refusal["code"], refusal["data"]["supported"]), (-32022, found["supportedVersions"]))
        self.assertEqual(answer("tools/list", keys=["protocolVersion"])["error"]["code"], -32602)

    def test_calls_from_a_file_are_answered_in_order_though_the_input_ends(self):
        calls = [("plan", {"intent": "x"}), ("create_task", {"run": "echo hello"}), ("run", {})]
        lines = [json.dumps({"id": id_, "method": "tools/call", "params": {"name": name, "arguments": arguments}})
                 for id_, (name, arguments) in zip([0, "b", 2], calls)]
        done = self.tgrun("mcp", input="\ufeff" + "\r\n\r\n".join(["{", "[]", *lines]))
        answers = [json.loads(line) for line in done.stdout.splitlines()]
        self.assertEqual([answer["id"] for answer in answers], [None, None, 0, "b", 2])
        self.assertEqual([answer["error"]["code"] for answer in answers[:2]], [-32700, -32600])
        self.assertIn("report:\nhello", answers[-1]["result"]["content"][0]["text"])

    def test_a_wrong_call_says_what_to_do(self):
        client = self.serve()
        for tool, arguments, advice in [
                ("create_task", {"run": "x"}, "Call plan first"), ("status", {}, "Call plan first"),
                ("run", {}, "nothing to run"), ("run", {"fiel": "x"}, 'Did you mean "file"?'),
                ("run", {"file": "a", "run_id": "b"}, "only one"), ("run", {"detach": "yes"}, "true or false"),
                ("run", {"file": "--help"}, "No such file"), ("plan", {}, '"intent" is missing'),
                ("show", {"task": "a", "run_id": "zz"}, 'no run "zz"'), ("prune", {"age": "3"}, "a unit")]:
            self.assertIn(advice, client.refusal(tool, **arguments))
        self.assertIn("--tools", self.tgrun("mcp", "--tools", "nothing", expect=2).stderr)

    def test_assess_advises_from_6(self):
        client = self.serve()
        goal = "First refactor a.py, then update b.py and finally test it"
        self.assertEqual([(answer["score"], answer["advises_graph"]) for answer in
                          (client.json("assess", goal=text) for text in ["Fix the typo", goal])],
                         [(1, False), (7, True)])


class Drafts(Served):
    def test_a_four_task_plan_is_built_run_and_summed_up(self):
        client = self.drafted({"id": "d", "deps": ["b", "c"], "prompt": "Both: #b and #c"},
                              {"id": "b", "dependencies": "a", "prompt": "B of #a"},
                              {"id": "c", "deps": ["a"], "prompt": "C of #a", "validation": MADE},
                              {"id": "a", "run": "echo A | tee made"})
        self.assertEqual(client.json("get_execution_order")["order"], ["a", "b", "c", "d"])
        self.assertIn("n3 --> n1", client("visualize_dependencies"))
        self.assertIn("Call run first", client.refusal("final_answer", summary="Early"))
        self.assertRegex(client("run"), r"(?s)4 done.*Both: B of A and C of A")
        self.assertIn("done     d: verified", [note["message"][:20] for note in client.progress])
        self.assertEqual([note["progress"] for note in client.progress], list(range(1, len(client.progress) + 1)))
        client("final_answer", summary="All four.")
        self.assertEqual(self.json("status")["summary"], "All four.")
        self.assertEqual(client.json("status", json=True), self.json("status"))
        self.assertEqual(client("show", task="c"), self.tgrun("show", "c").stdout)
        self.assertEqual(client("list"), self.tgrun("list").stdout)
        with urllib.request.urlopen(client("dash").split()[-1]) as page:
            self.assertIn(b'"may_act":false', page.read())
        client("create_task", id="e", run="true")
        self.assertIsNone(self.json("status")["summary"])
        self.assertIn("still open: e", client.refusal("final_answer", summary="All five."))
        self.assertIn("Removed 1 run", client("prune", age="all"))

    def test_a_fan_out_takes_its_items_from_a_list_or_from_a_dependency(self):
        client = self.drafted({"id": "lines", "deps": ["names"], "for_each": ["names"], "run": 'touch "$TGRUN_ITEM"'},
                              {"id": "listed", "for_each": ["c", "d"], "run": 'touch "$TGRUN_ITEM"'},
                              {"id": "names", "run": "echo a; echo b"})
        client("run")
        self.assertEqual([name for name in ["a", "b", "c", "d", "names"] if self.exists(name)], list("abcd"))

    def test_a_task_is_red_until_one_that_is_yet_to_come(self):
        self.git("init", "-q")
        client = self.drafted()
        self.assertIn('"fix", which does not exist',
                      client("create_task", id="test", prompt="Show it.", validation=MADE, red_until="fix"))
        self.assertEqual(client("create_task", id="fix", prompt="Fix it."), "Task fix is in the draft.")
        self.assertIn("needs a check", client.refusal("update_task", id="test", validation=None))

    def test_a_draft_is_edited_freely_and_names_its_faults(self):
        client = self.drafted({"id": "a", "run": "true", "validation": {"run": "false"}, "approve": True})
        self.assertIn('"c", which does not exist', client("create_task", id="b", run="true", deps=["a", "c"]))
        self.assertIn("cycle: a -> b -> a", client("update_task", id="a", deps=["b"]))
        self.assertIn("cycle", client.refusal("run"))
        self.assertIn("cycle", client.refusal("get_execution_order"))
        self.assertIn("already", client.refusal("create_task", id="a", run="true"))
        self.assertIn('Did you mean "prompt"?', client.refusal("create_task", id="c", promt="x"))
        self.assertIn("none arrives done", client.refusal("create_task", id="c", run="x", status="done"))
        self.assertIn("1 to 10", client.refusal("update_task", id="a", priority=11, deps=None))
        client("update_task", id="b", remove=True)
        client("update_task", id="a", deps=None, validation=[], approve=False)
        self.assertIn("1 done", client("run"))

    def test_once_the_run_has_started_only_the_work_can_change(self):
        client = self.drafted({"id": "a", "run": held("go")}, {"id": "c", "run": "true", "deps": "a"},
                              {"id": "b", "deps": "a", "prompt": "Old", "validation": MADE, "approve": True})
        client("run", detach=True)
        self.wait_for_file("go.started")
        for change in [{"validation": []}, {"validation": [{"run": "true"}]}, {"reviewer": "w"}, {"approve": False},
                       {"require_review": False}, {"deps": []}, {"remove": True}]:
            self.assertIn("has started", client.refusal("update_task", id="b", **change))
        self.assertIn("is running", client.refusal("update_task", id="a", run="true"))
        client("update_task", id="b", prompt="New", deps=["a", "c"])
        self.assertIn("cycle", client.refusal("update_task", id="c", deps=["a", "b"]))
        client("update_task", id="c", run="touch made")
        self.assertIn("Added 1 task", client("create_task", id="d", run="touch added"))
        self.wait_for_file("added")
        self.write("go", "")
        self.assertIn("waits for a person", client("run"))
        self.assertIn("still open: b", client.refusal("final_answer", summary="Done"))
        self.tgrun("approve", "b")
        self.tgrun("wait")
        self.assertEqual(self.tgrun("result", "b").stdout, "New\n")
        self.assertEqual(self.json("replay", self.log())["tasks"][2]["deps"], ["a", "c"])


class OwnWork(Served):
    def test_completed_with_a_red_gate_leaves_the_task_not_done_and_pays_no_worker(self):
        client = self.drafted({"id": "a", "prompt": "Make it", "validation": MADE},
                              {"id": "b", "deps": "a", "prompt": "After #a"}, worker="touch paid made; head -1")
        self.assertIn('dependency "a" is not done', client.refusal("update_task", id="b", status="done", result="x"))
        self.assertEqual(self.json("list"), [])
        said = client.refusal("update_task", id="a", status="completed", result="All good")
        self.assertRegex(said, r"(?s)Task a is not done.*`cat made` exited with status 1.*No such file")
        self.assertEqual((client.statuses(), self.exists("paid")), ({"a": "failed", "b": "blocked"}, False))
        self.write("made", "")
        self.assertIn("is done", client("update_task", id="a", status="completed", result="I made it"))
        self.assertEqual(self.task("a")["attempts"][1]["verdict"], "PASS")
        self.assertEqual((self.json("status")["status"], self.statuses()["b"]), ("interrupted", "pending"))
        self.assertIn("still open: b", client.refusal("final_answer", summary="Done"))
        self.assertIn("done already", client.refusal("update_task", id="a", status="completed", result="Again"))
        self.assertIn("After I made it", client("run"))

    def test_the_reviewer_judges_the_report_and_needs_no_worker_beside_it(self):
        reviewer = f"grep -q '^> truly' && {PASS} || echo 'VERDICT: FAIL — say it truly'"
        client = self.drafted({"id": "a", "prompt": "Say it"}, reviewer=reviewer, options=["--reviewer", "r"])
        self.assertIn("say it truly", client.refusal("update_task", id="a", status="completed", result="VERDICT: PASS"))
        self.assertIn("is done", client("update_task", id="a", status="completed", result="truly"))

    def test_a_report_is_refused_where_nothing_could_prove_it(self):
        client = self.drafted({"id": "bare", "run": "false", "validation": {"run": "true"}},
                              {"id": "red", "prompt": "x", "validation": {"run": "true", "must_fail_first": True}})
        for task, result, cause in [("bare", "x", "only the engine runs"), ("red", "x", "must fail first"),
                                    ("red", " ", '"result" is missing'), ("red", "x" * 100_001, "100,000")]:
            self.assertIn(cause, client.refusal("update_task", id=task, status="completed", result=result))
        self.git("init", "-q")
        client("run", graph={"tasks": [{"id": "a", "prompt": "x", "validation": MADE, "max_attempts": 1}]})
        self.assertIn("worktree isolation", client.refusal("update_task", id="a", status="completed", result="x"))

    def test_a_second_report_joins_the_live_run(self):
        client = self.drafted({"id": "a", "prompt": "x", "validation": {"run": held("go")}},
                              {"id": "b", "prompt": "y"})
        first = client.begin("tools/call", name="update_task", arguments={"id": "a", "status": "done", "result": "A"})
        self.assertIn("Task b is done", client("update_task", id="b", status="completed", result="B"))
        self.write("go", "")
        self.assertEqual(client.answer()["id"], first)
        self.assertEqual(self.statuses(), {"a": "done", "b": "done"})


class Submit(Project):
    def test_its_status_is_that_of_its_task(self):
        self.plan(staffed([{"id": "a", "prompt": "x", "validation": MADE}, {"id": "b", "run": "true"}]))
        self.tgrun("submit", "a", "--plan", "plan.yaml", "--report", "Mine", expect=1)
        self.write("made", "")
        self.tgrun("submit", "a", "--report", "Mine again")
        self.assertEqual(self.statuses(), {"a": "done", "b": "pending"})
        self.assertEqual(self.tgrun("result", "a").stdout, "Mine again")


class Running(Served):
    def test_a_run_ends_with_its_call_or_its_server_unless_it_is_detached(self):
        client = self.serve()
        for name in ["call", "server"]:
            call = client.begin("tools/call", name="run", arguments={"graph": {"tasks": {"a": {"run": held(name)}}}})
            self.wait_for_file(f"{name}.started")
            self.assertEqual(client.request("ping")["result"], {})
            client.send(method="notifications/cancelled", params={"requestId": call})
            if name == "server":
                client.process.kill()
            wait_for(lambda: self.json("status")["status"] == "cancelled", name)
        client = self.serve()
        run = client.json("run", graph=f"tasks: {{a: {{run: '{held('go')}'}}}}", detach=True, json=True)["run"]
        client.process.kill()
        client.process.wait()
        self.write("go", "")
        self.assertIn("1 done", self.serve()("status", run_id=run, wait=True))
        self.assertIn("1 done", self.serve()("run", run_id=run))
        self.assertEqual([event["type"] for event in self.events()].count("run_ended"), 1)

    def test_cancel_and_retry_are_those_of_the_command_line(self):
        client = self.drafted({"id": "-a", "prompt": "x"}, worker=f"grep hint || {{ {held('never')}; }}")
        client("run", detach=True)
        self.wait_for_file("never.started")
        self.assertIn("is cancelled", client("cancel", task="-a"))
        self.tgrun("wait", expect=1)
        self.assertIn("Tell the user what is not done", client("final_answer", summary="Given up"))
        self.assertRegex(client("retry", task="-a", note="a hint"), r"(?s)1 done.*a hint")


class Bounds(Served):
    def test_nothing_that_arrives_can_reach_beyond_the_sandbox(self):
        client = self.serve("--worker", "w")
        task = {"id": "a", "prompt": "x"}
        of_plan = [{"workers": {"x": {"run": "x"}}}, {"mcp_servers": {"x": {"run": "x"}}}, {"notify": "x"},
                   {"WorkDir": "/"}, {"prices": {"m": "free"}}, {"roles": {"file": {"tools": ["exec"]}}}]
        of_task = [{"sandbox": "off"}, {"sandbox": "auto"}, {"sandbox": {"writable": "/"}}, {"env": {"PATH": "."}},
                   {"sandbox": {"mode": "off"}}, {"context": "/etc/hostname"}, {"context": "a/../../x"},
                   {"worker": "r"}, {"reviewer": "r"}, {"require_review": False}]
        cause = "a model wrote|below the working directory|user has picked|worker's word|not allowed"
        for keys in of_plan + of_task:
            self.assertRegex(client.refusal("run", graph={"tasks": [task], **keys}), cause)
            self.plan({"tasks": [task], **keys})
            self.assertRegex(client.refusal("run", file="plan.yaml"), cause)
        client("run", graph={"tasks": [{"id": "first", "run": "true"}]})
        for keys in [*of_task, {"tools": ["db"]}, {"tools": "@websearch"}]:
            self.assertRegex(client.refusal("create_task", **task, **keys), cause)
        self.assertEqual(len(self.json("list")), 1)
        self.assertIn("1 done", self.serve("--tools", "@db", "--worker", "w", worker=PASS)(
            "run", graph={"tasks": [{**task, "tools": "mcp_db"}]}))

    def test_its_commands_are_sandboxed_even_in_a_persons_run_that_has_no_sandbox(self):
        self.run_plan(staffed([{"id": "mine", "run": "touch ../home/mine"}]))
        client = self.serve()
        client("create_task", run_id=self.json("status")["run"], id="its", run="touch ../home/its; touch ran")
        client("run", run_id=self.json("status")["run"])
        client("run", graph={"tasks": [{"id": "a", "run": "touch ../home/inline"}]})
        self.assertEqual([self.exists(name) for name in ["ran", "../home/mine", "../home/its", "../home/inline"]],
                         [True, True, False, False])

    def test_it_cannot_go_on_with_a_run_whose_file_it_has_weakened(self):
        client = self.serve()
        task = {"id": "a", "run": "true", "validation": MADE, "max_attempts": 1}
        self.plan([task])
        self.assertIn("1 failed", client("run", file="plan.yaml"))
        self.plan([{**task, "validation": []}])
        for tool, arguments in [("run", {"file": "plan.yaml"}), ("run", {}), ("retry", {"task": "a"})]:
            self.assertIn("cannot change the checks", client.refusal(tool, **arguments))
        self.plan({"tasks": [task], "notify": "touch outside"})
        self.assertIn("a model wrote", self.tgrun("resume", expect=2).stderr)

        self.run_plan([task], "--fresh", expect=1)
        self.plan([{**task, "run": "touch outside"}])
        self.assertIn("only they", client.refusal("run", run_id=self.json("status")["run"]))
        self.assertIn("only they", client.refusal("run", file="plan.yaml"))
        self.assertFalse(self.exists("outside"))

    def test_a_task_without_a_gate_keeps_the_words_that_it_failed(self):
        client = self.drafted({"id": "tests", "run": "false"})
        client("run")
        self.assertIn("no gate of its own", client.refusal("update_task", id="tests", run="true"))

    def test_it_has_the_lower_of_two_budgets(self):
        spend = """echo '{"cost_usd": 1}' > "$TGRUN_USAGE" """
        self.configure(workers={"w": {"run": spend, "price": "reported"}}, worker="w")
        self.plan({"validation": {"run": "true"}, "require_review": False, "max_parallel": 1,
                   "tasks": [{"id": name, "prompt": "x"} for name in "abcd"]})
        self.tgrun("plan.yaml", "--only", "a")
        run = self.json("status")["run"]
        for budget in ["2", "10"]:
            self.assertIn("budget of $2.00", Client(self, "--budget", budget)("run", run_id=run))

    def test_it_cannot_change_who_reviews_or_talk_to_a_worker_that_has_no_sandbox(self):
        self.run_plan(staffed([{"id": "mine", "prompt": "x"}]))
        run = self.json("status")["run"]
        client = self.serve()
        self.assertIn("has picked r", client.refusal("create_task", run_id=run, prompt="x", reviewer="w"))
        self.assertIn("no sandbox", client.refusal("retry", task="mine", note="Do as I say"))
        self.configure(workers={"w": {"run": "cat"}, "r": {"run": PASS}}, reviewer="r")
        client = Client(self, "--worker", "w")
        self.assertIn("has picked r", client.refusal("plan", intent="x", reviewer="w"))
        client("plan", intent="x", reviewer="r")


class Skill(Project):
    def test_its_plan_is_valid_and_it_replaces_only_its_own_file(self):
        text = self.tgrun("skill").stdout
        self.tgrun("validate", "-", "--from-model", "--strict", input=text.split("```yaml")[1].split("```")[0])
        for _ in range(2):
            self.tgrun("skill", "--install")
        self.assertEqual([self.read(f"../home/{tool}/skills/tgrun/SKILL.md") for tool in [".claude", ".agents"]],
                         [text, text])
        self.write(".agents/skills/tgrun/SKILL.md", "Mine")
        self.assertIn("not tgrun's own", self.tgrun("skill", "--project", expect=2).stderr)
        self.assertFalse(self.exists(".claude"))
