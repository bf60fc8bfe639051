"""The wire formats of the four model APIs that workers speak, as far as a scripted model needs them."""

import json
from dataclasses import dataclass, field

# Every reply reports this much, so that a test can work out the totals.
FRESH_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 700, 300, 40
READ_TOKENS = FRESH_TOKENS + CACHED_TOKENS


@dataclass
class Say:
    text: str


@dataclass
class Call:
    """`arguments` may be text, to send what is not JSON. `cut` ends the reply as the token limit would."""
    tool: str
    arguments: object
    cut: bool = False

    def text(self):
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


@dataclass
class Refuse:
    status: int
    code: str = ""
    headers: dict = field(default_factory=dict)
    more: dict = field(default_factory=dict)
    message: str = "refused by the test"


def halves(text):
    return text[:len(text) // 2], text[len(text) // 2:]


def typed(kind, **data):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n"


def plain(**data):
    return f"data: {json.dumps(data)}\n\n"


class Anthropic:
    name = "anthropic"

    @staticmethod
    def conversation(body):
        parts = [part for turn in body["messages"] if isinstance(turn["content"], list) for part in turn["content"]]
        return body["messages"], [part for part in parts if part.get("type") == "tool_result"]

    @staticmethod
    def tools(body):
        return [tool.get("name") for tool in body.get("tools", [])]

    @staticmethod
    def stream(move, model, serial):
        yield typed("message_start", message={
            "id": f"msg_{serial}", "type": "message", "role": "assistant", "model": model, "content": [],
            "usage": {"input_tokens": FRESH_TOKENS, "cache_read_input_tokens": CACHED_TOKENS, "output_tokens": 1}})
        if isinstance(move, Call):
            block = {"type": "tool_use", "id": f"toolu_{serial}", "name": move.tool, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": half} for half in halves(move.text())]
            reason = "max_tokens" if move.cut else "tool_use"
        else:
            block, reason = {"type": "text", "text": ""}, "end_turn"
            deltas = [{"type": "text_delta", "text": half} for half in halves(move.text)]
        yield typed("content_block_start", index=0, content_block=block)
        yield from (typed("content_block_delta", index=0, delta=delta) for delta in deltas)
        yield typed("content_block_stop", index=0)
        yield typed("message_delta", delta={"stop_reason": reason}, usage={"output_tokens": OUTPUT_TOKENS})
        yield typed("message_stop")

    @staticmethod
    def error(move):
        usual = {401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error"}
        return {"type": "error", "error": {"type": move.code or usual.get(move.status, "invalid_request_error"),
                                           "message": move.message, **move.more}}


class Chat:
    name = "chat"

    @staticmethod
    def conversation(body):
        return body["messages"], [turn for turn in body["messages"] if turn["role"] == "tool"]

    @staticmethod
    def tools(body):
        return [tool["function"]["name"] for tool in body.get("tools", [])]

    @staticmethod
    def stream(move, model, serial):
        def chunk(delta, reason=None):
            return plain(id=f"chat_{serial}", model=model,
                         choices=[{"index": 0, "delta": delta, "finish_reason": reason}])
        if isinstance(move, Call):
            first, rest = halves(move.text())
            yield chunk({"role": "assistant", "tool_calls": [{"index": 0, "id": f"call_{serial}", "type": "function",
                                                              "function": {"name": move.tool, "arguments": first}}]})
            yield chunk({"tool_calls": [{"index": 0, "function": {"arguments": rest}}]})
            yield chunk({}, "length" if move.cut else "tool_calls")
        else:
            yield from (chunk({"role": "assistant", "content": half}) for half in halves(move.text))
            yield chunk({}, "stop")
        yield plain(id=f"chat_{serial}", model=model, choices=[], usage={
            "prompt_tokens": READ_TOKENS, "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
            "completion_tokens": OUTPUT_TOKENS, "total_tokens": READ_TOKENS + OUTPUT_TOKENS})
        yield "data: [DONE]\n\n"

    @staticmethod
    def error(move):
        code = move.code or {401: "invalid_api_key", 429: "rate_limit_exceeded"}.get(move.status, "invalid_request")
        return {"error": {"type": code, "code": code, "message": move.message, **move.more}}


class Responses(Chat):
    name = "responses"

    @staticmethod
    def conversation(body):
        return body["input"], [part for part in body["input"] if part.get("type") == "function_call_output"]

    @staticmethod
    def tools(body):
        return [name for tool in body.get("tools", []) for name in
                ([f"{tool['name']}.{inner['name']}" for inner in tool["tools"]] if "tools" in tool
                 else [tool.get("name", tool["type"])])]

    @staticmethod
    def stream(move, _model, serial):
        if isinstance(move, Call):
            namespace, _, name = move.tool.rpartition(".")
            item = {"type": "function_call", "call_id": f"call_{serial}", "name": name, "arguments": move.text(),
                    **({"namespace": namespace} if namespace else {})}
        else:
            item = {"type": "message", "id": f"msg_{serial}", "role": "assistant",
                    "content": [{"type": "output_text", "text": move.text}]}
        yield typed("response.created", response={"id": f"resp_{serial}"})
        yield typed("response.output_item.done", item=item)
        yield typed("response.completed", response={"id": f"resp_{serial}", "usage": {
            "input_tokens": READ_TOKENS, "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
            "output_tokens": OUTPUT_TOKENS, "total_tokens": READ_TOKENS + OUTPUT_TOKENS}})


class Gemini:
    name = "gemini"

    @staticmethod
    def conversation(body):
        return body["contents"], [part for turn in body["contents"] for part in turn["parts"]
                                  if "functionResponse" in part]

    @staticmethod
    def tools(body):
        return [tool["name"] for group in body.get("tools", []) for tool in group.get("functionDeclarations", [])]

    @staticmethod
    def stream(move, _model, _serial):
        is_call = isinstance(move, Call)
        part = {"functionCall": {"name": move.tool, "args": move.arguments}} if is_call else {"text": move.text}
        yield plain(candidates=[{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
                    usageMetadata={"promptTokenCount": READ_TOKENS, "cachedContentTokenCount": CACHED_TOKENS,
                                   "candidatesTokenCount": OUTPUT_TOKENS,
                                   "totalTokenCount": READ_TOKENS + OUTPUT_TOKENS})

    @staticmethod
    def error(move):
        usual = {401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED"}.get(move.status, "INVALID_ARGUMENT")
        return {"error": {"code": move.status, "status": move.code or usual, "message": move.message, **move.more}}


BY_PATH_END = {"/messages": Anthropic, "/responses": Responses, "/chat/completions": Chat,
               ":streamGenerateContent": Gemini}
