"""The wire formats of the four model APIs that workers speak, as far as a scripted model needs them."""

import json
from dataclasses import dataclass, field

from support.model_traits import (CALL_SIGNATURE, binds_thinking, blocks_of, digest, encrypts_reasoning, prefix_digest,
                                  signs_calls, wants_reasoning_back)

# Every reply reports this much, so that a test can work out the totals.
FRESH_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 700, 300, 40
READ_TOKENS = FRESH_TOKENS + CACHED_TOKENS
THOUGHT_TOKENS = 1000  # Gemini's chat completions have these in their total alone.


@dataclass
class Say:
    text: str
    cut: bool = False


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


def moves_in(reply):
    """A list is several moves in one reply."""
    return reply if isinstance(reply, list) else [reply]


def stop_reason(reply, cut, called, finished):
    moves = moves_in(reply)
    return cut if moves[-1].cut else called if any(isinstance(move, Call) for move in moves) else finished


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
    def blocks(reply, model, serial, body):
        """Each block as it starts, with its deltas. A model that thinks does so before each move."""
        last = next((block["signature"].partition(".")[0] for turn in reversed(body.get("messages", []))
                     for block in reversed(blocks_of(turn["content"])) if block["type"] == "thinking"), "")
        said = []
        for n, move in enumerate(moves_in(reply)):
            if binds_thinking(model):
                thought = f"Thought {serial}.{n}"
                signature = ".".join([digest(thought), prefix_digest(body, body["messages"], said), last])
                last = digest(thought)
                yield ({"type": "thinking", "thinking": "", "signature": ""},
                       [{"type": "thinking_delta", "thinking": thought},
                        {"type": "signature_delta", "signature": signature}])
            if isinstance(move, Call):
                block = {"type": "tool_use", "id": f"toolu_{serial}_{n}", "name": move.tool, "input": {}}
                said.append({**block, "input": move.arguments})
                yield block, [{"type": "input_json_delta", "partial_json": half} for half in halves(move.text())]
            else:
                said.append({"type": "text", "text": move.text})
                yield {"type": "text", "text": ""}, [{"type": "text_delta", "text": half} for half in halves(move.text)]

    @staticmethod
    def stream(reply, model, serial, body=None):
        yield typed("message_start", message={
            "id": f"msg_{serial}", "type": "message", "role": "assistant", "model": model, "content": [],
            "usage": {"input_tokens": FRESH_TOKENS, "cache_read_input_tokens": CACHED_TOKENS, "output_tokens": 1}})
        for index, (block, deltas) in enumerate(Anthropic.blocks(reply, model, serial, body or {})):
            yield typed("content_block_start", index=index, content_block=block)
            yield from (typed("content_block_delta", index=index, delta=delta) for delta in deltas)
            yield typed("content_block_stop", index=index)
        yield typed("message_delta", delta={"stop_reason": stop_reason(reply, "max_tokens", "tool_use", "end_turn")},
                    usage={"output_tokens": OUTPUT_TOKENS})
        yield typed("message_stop")

    @staticmethod
    def error(move, _model=""):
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
    def stream(reply, model, serial, _body=None):
        def chunk(delta, reason=None):
            return plain(id=f"chat_{serial}", model=model,
                         choices=[{"index": 0, "delta": delta, "finish_reason": reason}])
        if wants_reasoning_back(model) and serial % 2:  # It does not reason at every turn.
            yield from (chunk({"reasoning_content": half}) for half in halves(f"Thought {serial}"))
        for move in moves_in(reply):
            if isinstance(move, Say):
                yield from (chunk({"role": "assistant", "content": half}) for half in halves(move.text))
        for n, move in enumerate(move for move in moves_in(reply) if isinstance(move, Call)):
            first, rest = halves(move.text())
            call = {"index": n, "id": f"call_{serial}_{n}", "type": "function",
                    "function": {"name": move.tool, "arguments": first}}
            if signs_calls(model) and n == 0:
                call["extra_content"] = {"google": {"thought_signature": CALL_SIGNATURE}}
            yield chunk({"role": "assistant", "tool_calls": [call]})
            yield chunk({"tool_calls": [{"index": n, "function": {"arguments": rest}}]})
        yield chunk({}, stop_reason(reply, "length", "tool_calls", "stop"))
        yield plain(id=f"chat_{serial}", model=model, choices=[], usage={
            "prompt_tokens": READ_TOKENS, "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": READ_TOKENS + OUTPUT_TOKENS + (THOUGHT_TOKENS if signs_calls(model) else 0)})
        yield "data: [DONE]\n\n"

    @staticmethod
    def error(move, model=""):
        if model.startswith("gemini"):
            return [Gemini.error(move)]
        code = move.code or {401: "invalid_api_key", 429: "rate_limit_exceeded"}.get(move.status)
        kind = "invalid_request_error" if move.status in [400, 404] or not code else code
        return {"error": {"type": "server_error" if move.status >= 500 and not code else kind, "code": code,
                          "param": None, "message": move.message, **move.more}}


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
    def items(reply, model, serial, body):
        if encrypts_reasoning(model):
            is_included = "reasoning.encrypted_content" in body.get("include", [])
            yield {"type": "reasoning", "id": f"rs_{serial}", "summary": [],
                   "encrypted_content": f"sealed-{serial}" if is_included else None}
        for n, move in enumerate(moves_in(reply)):
            if isinstance(move, Call):
                namespace, _, name = move.tool.rpartition(".")
                yield {"type": "function_call", "id": f"fc_{serial}_{n}", "call_id": f"call_{serial}_{n}", "name": name,
                       "arguments": move.text(), **({"namespace": namespace} if namespace else {})}
            else:
                yield {"type": "message", "id": f"msg_{serial}_{n}", "role": "assistant",
                       "phase": stop_reason(reply, "commentary", "commentary", "final_answer"),
                       "content": [{"type": "output_text", "text": move.text}]}

    @staticmethod
    def stream(reply, model, serial, body=None):
        yield typed("response.created", response={"id": f"resp_{serial}"})
        items = list(Responses.items(reply, model, serial, body or {}))
        yield from (typed("response.output_item.done", output_index=n, item=item) for n, item in enumerate(items))
        status = stop_reason(reply, "incomplete", "completed", "completed")
        yield typed(f"response.{status}", response={
            "id": f"resp_{serial}", "status": status, "output": items, "error": None,
            "incomplete_details": {"reason": "max_output_tokens"} if status == "incomplete" else None,
            "usage": {"input_tokens": READ_TOKENS, "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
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
    def stream(reply, model, _serial, _body=None):
        parts = [{"functionCall": {"name": move.tool, "args": move.arguments}} if isinstance(move, Call)
                 else {"text": move.text} for move in moves_in(reply)]
        for part in [part for part in parts if "functionCall" in part][:1] if signs_calls(model) else []:
            part["thoughtSignature"] = CALL_SIGNATURE
        yield plain(candidates=[{"content": {"role": "model", "parts": parts},
                                 "finishReason": stop_reason(reply, "MAX_TOKENS", "STOP", "STOP")}],
                    usageMetadata={"promptTokenCount": READ_TOKENS, "cachedContentTokenCount": CACHED_TOKENS,
                                   "candidatesTokenCount": OUTPUT_TOKENS,
                                   "totalTokenCount": READ_TOKENS + OUTPUT_TOKENS})

    @staticmethod
    def error(move, _model=""):
        usual = {401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED"}.get(move.status, "INVALID_ARGUMENT")
        return {"error": {"code": move.status, "status": move.code or usual, "message": move.message, **move.more}}


BY_PATH_END = {"/messages": Anthropic, "/responses": Responses, "/chat/completions": Chat,
               ":streamGenerateContent": Gemini}
