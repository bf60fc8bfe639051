"""A fan-out and a run's inputs in `graph`, `list`, `ps`, `notify`, MCP and a pull request's text."""

import json

from support.mcp import Client
from support.project import PASS, Project, held, staffed, wait_for
from support.repository import Repository, job


class FanOutViews(Project):
    def notices(self):
        return [json.loads(line) for line in self.lines("notices")]

    def test_graph_has_one_node_for_it(self):
        self.plan([{"id": "files", "run": "ls"}, {"id": "port", "deps": ["files"], "for_each": "files", "run": "true"},
                   {"id": "pack", "deps": ["port"], "for_each": ["a", "b"], "run": "true"}])
        self.assertEqual(self.tgrun("graph", "plan.yaml").stdout.splitlines(),
                         ["flowchart TD", '  n0["files"]', '  n1["port (for each line of files)"]',
                          '  n2["pack (for each of 2 items)"]', "  n0 --> n1", "  n1 --> n2"])
        self.assertEqual(self.tgrun("graph", "plan.yaml", "--format", "order").stdout, "files\nport\npack\n")
        self.assertNotIn("pack.a", self.tgrun("graph", "plan.yaml", "--format", "dot").stdout)

    def test_list_and_ps_tell_runs_of_one_plan_apart(self):
        self.plan({"inputs": ["lang"], "sandbox": "off", "tasks": [{"id": "a", "run": held("go")}]})
        self.tgrun("plan.yaml", "--set", "lang=de\033[2J", "--detach")
        self.wait_for_file("go.started")
        self.assertIn("with lang=de", shown := self.tgrun("ps").stdout)
        self.assertNotIn("\033", shown)
        self.write("go", "")
        self.tgrun("wait")
        self.tgrun("plan.yaml", "--set", "lang=fr")
        self.assertRegex(self.tgrun("list").stdout, r"INPUTS\n.*lang=fr\n.*lang=de")

    def test_notify_hears_of_the_first_failed_item_and_of_each_other_task(self):
        port = {"id": "port", "deps": ["files"], "for_each": "files", "run": 'test "$TGRUN_ITEM" = 1'}
        tasks = [{"id": "files", "run": "seq 6"}, port, {"id": "port.docs", "run": "false"}]
        self.run_plan({"tasks": tasks, "max_attempts": 1, "notify": "cat >> notices"}, "-j1", expect=1)
        *failures, end = self.notices()
        self.assertEqual({one["task"]: one.get("item_of") for one in failures}, {"port.2": "port", "port.docs": None})
        self.assertEqual(end["overview"]["needs_count"], 6)

    def test_notify_hears_of_waiting_items_again_once_somebody_has_acted(self):
        port = {"id": "port", "for_each": ["a", "b", "late"], "prompt": "Do it.", "approve": True}
        self.plan(staffed([port], f'test "$TGRUN_ITEM" != late || {{ {held("go")}; }}; echo worked',
                          notify="cat >> notices"))
        self.tgrun("plan.yaml", "--detach", "-j3")
        self.wait_for_status(**{"port.a": "waiting", "port.b": "waiting"})
        self.tgrun("approve", "port")
        self.write("go", "")
        wait_for(lambda: "port.late" in self.read("notices"), "the next notice")
        self.tgrun("approve", "port")
        self.tgrun("wait")
        self.assertEqual([one["type"] for one in self.notices()].count("approval_asked"), 2)

    def test_a_model_gives_inputs_sees_one_entry_and_opens_it(self):
        self.configure(workers={"w": {"run": "head -1"}, "r": {"run": PASS}})
        client = Client(self, "--worker", "w", "--reviewer", "r")
        self.plan({"inputs": ["count"], "max_attempts": 1, "tasks": [
            {"id": "files", "run": 'seq "$TGRUN_INPUT_COUNT"'},
            {"id": "port", "deps": ["files"], "for_each": "files", "run": 'test "$TGRUN_ITEM" != 3'}]})
        self.assertIn("count", client.refusal("run", file="plan.yaml"))
        self.assertIn("must be text", client.refusal("run", file="plan.yaml", inputs={"count": [1]}))
        client("run", file="plan.yaml", inputs={"count": 4})
        self.assertIn("keeps its inputs", client.refusal("run", inputs={"count": 5}))
        _, port = client.json("list_tasks")["tasks"]
        self.assertEqual((port["status"], port["deps"], port["items"]),
                         ("failed", ["files"], {"total": 4, "done": 3, "failed": 1}))
        self.assertEqual([one["item"] for one in client.json("list_tasks", items_of="port")["tasks"]], list("3124"))
        self.assertEqual(len(client.json("list_tasks", items_of="port", offset=3)["tasks"]), 1)
        self.assertIn("no items", client.refusal("list_tasks", items_of="files"))
        self.assertIn('"port: failed, 3 of 4 done"', client("visualize_dependencies"))
        self.assertEqual(client.json("get_execution_order")["order"], ["files", "port"])


class FanOutPullRequest(Repository):
    def test_what_items_have_in_common_is_said_once(self):
        items = [*"abcdefghijk", "bad-1", "bad-2"]
        script = 'case $TGRUN_ITEM in bad*) ;; *) echo ported > "$TGRUN_ITEM";; esac'
        self.run_jobs([job("port", script, 'test -s "$TGRUN_ITEM"', for_each=items, max_attempts=1)], expect=1)
        text = self.tgrun("status", "--markdown").stdout
        for part in ["11 of 13 tasks done, 11 verified.", "- 11 commits for the items of `port`\n",
                     "- Each of 2 items of `port` (`bad-1`, `bad-2`) is not done: it is failed\n",
                     "### `port`: failed\n\n- Items: 11 of 13 items done, 2 failed\n",
                     '- Green: `test -s "$TGRUN_ITEM"` (11 items)\n', "- PASS from a reviewer (11 items)\n",
                     "<details><summary>Each item</summary>\n\n- `port.bad-1`: failed. Cause: ",
                     f"- `port.k`: done in attempt 1, commit {self.task('port.k')['commit'][:7]}"]:
            self.assertIn(part, text)
        self.assertEqual((text.count("###"), text.count("is not done")), (1, 1))

    def test_the_fan_out_itself_lacks_no_evidence(self):
        self.run_jobs([job("port", 'echo ported > "$TGRUN_ITEM"', 'test -s "$TGRUN_ITEM"', for_each=["a", "b"])])
        text = self.tgrun("status", "--markdown").stdout
        self.assertIn("2 of 2 tasks done, 2 verified.", text)
        self.assertIn("(task `port.a`)", text)
        self.assertNotRegex(text, "Not verified|Passed in attempt")
