"""A stand-in for the Anthropic and OpenAI APIs on loopback, whose model is a function of the test."""

import gzip
import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# Every reply reports this much, so that a test can work out the totals.
FRESH_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 700, 300, 40


@dataclass
class Request:
    api: str  # "anthropic" or "openai"
    text: str  # Every string of the conversation.
    tools: list
    tool_results: list
    key: str = ""


@dataclass
class Say:
    text: str


@dataclass
class Shell:
    command: str


@dataclass
class Refuse:
    status: int


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def read_request(api, body):
    if api == "anthropic":
        conversation = body["messages"]
        parts = [part for turn in conversation if isinstance(turn["content"], list) for part in turn["content"]]
    else:
        conversation = parts = body["input"]
    results = [part for part in parts if part.get("type") in ("tool_result", "function_call_output")]
    return Request(api, "\n".join(strings_in(conversation)), [tool.get("name") for tool in body.get("tools", [])],
                   ["\n".join(strings_in(result)) for result in results])


def anthropic_stream(move, model, serial):
    if isinstance(move, Shell):
        block = {"type": "tool_use", "id": f"toolu_{serial}", "name": "Bash", "input": {}}
        content = {"type": "input_json_delta", "partial_json": json.dumps({"command": move.command})}
    else:
        block = {"type": "text", "text": ""}
        content = {"type": "text_delta", "text": move.text}
    yield "message_start", {"message": {
        "id": f"msg_{serial}", "type": "message", "role": "assistant", "model": model, "content": [],
        "usage": {"input_tokens": FRESH_TOKENS, "cache_read_input_tokens": CACHED_TOKENS, "output_tokens": 0}}}
    yield "content_block_start", {"index": 0, "content_block": block}
    yield "content_block_delta", {"index": 0, "delta": content}
    yield "content_block_stop", {"index": 0}
    yield "message_delta", {"delta": {"stop_reason": "tool_use" if isinstance(move, Shell) else "end_turn"},
                            "usage": {"output_tokens": OUTPUT_TOKENS}}
    yield "message_stop", {}


def openai_stream(move, _model, serial):
    if isinstance(move, Shell):
        item = {"type": "function_call", "call_id": f"call_{serial}", "name": "exec_command",
                "arguments": json.dumps({"cmd": move.command})}
    else:
        item = {"type": "message", "id": f"msg_{serial}", "role": "assistant",
                "content": [{"type": "output_text", "text": move.text}]}
    read = FRESH_TOKENS + CACHED_TOKENS
    yield "response.created", {"response": {"id": f"resp_{serial}"}}
    yield "response.output_item.done", {"item": item}
    yield "response.completed", {"response": {"id": f"resp_{serial}", "usage": {
        "input_tokens": read, "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "output_tokens": OUTPUT_TOKENS, "total_tokens": read + OUTPUT_TOKENS}}}


class Handler(BaseHTTPRequestHandler):
    ROUTES = {"/v1/messages": ("anthropic", anthropic_stream), "/v1/responses": ("openai", openai_stream)}

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        route = self.ROUTES.get(self.path.partition("?")[0])
        if route is None:
            return self.answer(404, "application/json", "{}")
        api, stream = route
        body = json.loads(gzip.decompress(raw) if self.headers["Content-Encoding"] == "gzip" else raw)
        request = read_request(api, body)
        request.key = self.headers["x-api-key"] or self.headers.get("Authorization", "").removeprefix("Bearer ")
        self.server.requests.append(request)
        move = self.server.model(request)
        if isinstance(move, Refuse):
            error = {"type": "error", "error": {"type": "invalid_request_error", "message": "refused by the test"}}
            return self.answer(move.status, "application/json", json.dumps(error))
        events = stream(move, body["model"], len(self.server.requests))
        self.answer(200, "text/event-stream",
                    "".join(f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n" for kind, data in events))

    def answer(self, status, content_type, text):
        payload = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    """`model` takes a Request, and answers with Say, Shell or Refuse."""

    def __init__(self, model):
        super().__init__(("127.0.0.1", 0), Handler)
        self.model = model
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)
