"""An MCP client for `tgrun mcp`, and a small server to grant to workers."""

import json
import subprocess

# `search` asks the address in its first argument; a call of any other tool is added to that file.
SERVER = '''
import json, sys, urllib.request
for line in sys.stdin:
    asked = json.loads(line)
    result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
              "serverInfo": {"name": "s", "version": "1"}}
    if asked["method"] == "tools/list":
        schema = {"type": "object", "properties": {"what": {"type": "string"}}}
        result = {"tools": [{"name": name, "description": name, "inputSchema": schema}
                            for name in ["search", "look", "shop_buy"]]}
    elif asked["method"] == "tools/call":
        name, what = asked["params"]["name"], asked["params"]["arguments"].get("what")
        if name == "search":
            what = urllib.request.urlopen(f"{sys.argv[1]}/{what}").read().decode()
        else:
            with open(sys.argv[1], "a") as calls:
                calls.write(f"{name} {what}\\n")
        result = {"content": [{"type": "text", "text": f"{name} gave {what}"}]}
    if "id" in asked:
        known = asked["method"] in ["initialize", "tools/list", "tools/call", "ping"]
        answer = {"result": result} if known else {"error": {"code": -32601, "message": "unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
'''


class Client:
    def __init__(self, test, *options):
        self.test = test
        self.process = test.enterContext(subprocess.Popen(
            [*test.wrapper, *test.tgrun_command, "mcp", *options], cwd=test.work, env=test.env, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, text=True))
        test.addCleanup(self.process.kill)
        self.count = 0
        self.progress = []
        self.greeting = self.request("initialize", protocolVersion="2025-06-18")["result"]

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
        self.process.stdin.flush()

    def begin(self, method, /, **params):
        self.count += 1
        self.send(id=self.count, method=method, params={**params, "_meta": {"progressToken": "p"}})
        return self.count

    def answer(self):
        while "id" not in (message := json.loads(self.process.stdout.readline())):
            self.progress.append(message["params"])
        return message

    def request(self, method, /, **params):
        number = self.begin(method, **params)
        message = self.answer()
        self.test.assertEqual(message["id"], number)
        return message

    def outcome(self, tool, arguments, is_error):
        result = self.request("tools/call", name=tool, arguments=arguments)["result"]
        self.test.assertEqual(result["isError"], is_error, result["content"])
        return result["content"][0]["text"]

    def __call__(self, tool, /, **arguments):
        return self.outcome(tool, arguments, False)

    def refusal(self, tool, /, **arguments):
        return self.outcome(tool, arguments, True)

    def json(self, tool, /, **arguments):
        return json.loads(self(tool, **arguments))

    def statuses(self):
        return {task["id"]: task["status"] for task in self.json("list_tasks")["tasks"]}
