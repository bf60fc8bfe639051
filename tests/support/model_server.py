"""A stand-in for the model providers on loopback, whose model is a function of the test."""

import gzip
import json
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.model_apis import BY_PATH_END, Call, Refuse
from support.model_rules import invalid, refusal_of

SHELL_TOOLS = {"Bash": "command", "exec_command": "cmd", "run_shell_command": "command", "bash": "command",
               "exec": "command"}


@dataclass
class Request:
    api: str
    text: str  # Every string of the conversation.
    tools: list
    tool_results: list
    key: str
    body: dict
    time: float

    @property
    def is_review(self):
        return "You are the reviewer" in self.text

    def shell(self, command):
        """A call of this worker's tool for commands, or of the usual one if it offers none."""
        usual = {"anthropic": "Bash", "gemini": "run_shell_command"}.get(self.api, "bash")
        tool = next((name for name in SHELL_TOOLS if name in self.tools), usual)
        return Call(tool, {SHELL_TOOLS[tool]: command})


@dataclass
class Raw:
    """A reply of status 200 with just this body."""
    body: str
    content_type: str = "text/event-stream"


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def without_duplicates(pairs):
    if len(dict(pairs)) < len(pairs):
        raise ValueError(f"duplicate keys among {[key for key, _ in pairs]}")
    return dict(pairs)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        api = next((api for end, api in BY_PATH_END.items() if self.path.partition("?")[0].endswith(end)), None)
        if api is None:
            return self.answer(404, "application/json", "{}")
        try:
            body = json.loads(gzip.decompress(raw) if self.headers["Content-Encoding"] == "gzip" else raw,
                              object_pairs_hook=without_duplicates)
            model = body.get("model") or self.path.rpartition("/")[2].partition(":")[0]
            refusal = refusal_of(api.name, model, body, self.headers)
        except ValueError as error:
            model, refusal = "", invalid(f"The request body is not valid JSON: {error}")
        if refusal:
            self.server.broken_rules.append(refusal.message)
            return self.refuse(api, model, refusal)
        conversation, results = api.conversation(body)
        key = (self.headers["x-api-key"] or self.headers["x-goog-api-key"] or
               self.headers.get("Authorization", "").removeprefix("Bearer "))
        request = Request(api.name, "\n".join(strings_in(conversation)), api.tools(body),
                          ["\n".join(strings_in(result)) for result in results], key, body, time.monotonic())
        self.server.requests.append(request)
        move = self.server.model(request)
        if isinstance(move, Refuse):
            return self.refuse(api, model, move)
        if isinstance(move, Raw):
            return self.answer(200, move.content_type, move.body)
        self.server.answered.append(request)
        self.answer(200, "text/event-stream", "".join(api.stream(move, model, len(self.server.requests), body)))

    def refuse(self, api, model, move):
        self.answer(move.status, "application/json", json.dumps(api.error(move, model)), move.headers)

    def answer(self, status, content_type, text, headers=None):
        payload = text.encode()
        self.send_response(status)
        for name, value in {"Content-Type": content_type, "Content-Length": len(payload), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    """`model` takes a Request, and answers with Say or Call, a list of those, Refuse or Raw.

    It never sees a request that a real provider would refuse; `broken_rules` has the words of each such refusal."""

    def __init__(self, model, port=0, tls=None):
        super().__init__(("127.0.0.1", port), Handler)
        self.model = model
        self.requests = []
        self.answered = []
        self.broken_rules = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
            self.url = f"https://localhost:{self.server_port}"
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()

    def handle_error(self, *_):
        pass  # A worker that is stopped hangs up in the middle of a reply.

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)
