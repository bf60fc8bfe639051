"""What the model providers refuse. Each function yields the refusals that a request earns, in the provider's words."""

import re

from support.model_apis import Refuse
from support.model_traits import (CALL_SIGNATURE, THOUGHT_TYPES, binds_thinking, blocks_of, digest, encrypts_reasoning,
                                  prefix_digest, signs_calls, version, wants_reasoning_back)

ANTHROPIC_FIELDS = set("model messages max_tokens system tools tool_choice stream temperature top_p top_k metadata "
                       "stop_sequences thinking output_config service_tier cache_control container".split())
OPENAI_EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"]
SIGNATURE_WAIVERS = ["skip_thought_signature_validator", "context_engineering_is_the_way_to_go"]


def invalid(message, code=""):
    return Refuse(400, code, message=message)


def missing(value, names, place=""):
    for name in names.split():
        if value.get(name) is None:
            yield invalid(f"Missing required parameter: '{place}{name}'.")


def tool_names(names, pattern):
    for name in names:
        if not re.fullmatch(pattern, name):
            yield invalid(f"Invalid tool name '{name}': string does not match pattern '^{pattern}$'.")
    if len(set(names)) < len(names):
        yield invalid("tools: Tool names must be unique.")


def schemas_in(schema):
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", []),
             schema.get("items")]
    for part in inner:
        if isinstance(part, dict):
            yield from schemas_in(part)


def openai_schema(what, schema, is_strict):
    def refusal(cause):
        return invalid(f"Invalid schema for {what}: {cause}", "invalid_json_schema")

    if schema.get("type") != "object" or {"anyOf", "oneOf", "allOf"} & set(schema):
        yield refusal("schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf' at the top level.")
    if "properties" not in schema:
        yield refusal("object schema missing properties.")
    for part in schemas_in(schema):
        if part.get("type") == "array" and "items" not in part:
            yield refusal("array schema missing items.")
        if not is_strict:
            continue
        if not {"type", "anyOf", "$ref"} & set(part):
            yield refusal("schema must have a 'type' key.")
        for word in sorted({"oneOf", "allOf", "not", "if", "dependentRequired"} & set(part)):
            yield refusal(f"'{word}' is not permitted.")
        if "object" in part.get("type", "") and part.get("additionalProperties") is not False:
            yield refusal("'additionalProperties' is required to be supplied and to be false.")
        if set(part.get("properties", {})) != set(part.get("required", [])):
            yield refusal("'required' is required to be supplied and to be an array including every key in properties.")


def openai_functions(functions):
    yield from tool_names([function["name"] for function in functions], "[a-zA-Z0-9_-]{1,64}")
    for function in functions:
        if function.get("parameters"):
            yield from openai_schema(f"function '{function['name']}'", function["parameters"], function.get("strict"))


def openai_effort(effort):
    if effort not in [None, *OPENAI_EFFORTS]:
        yield invalid(f"Invalid value: '{effort}'. Supported values are: {', '.join(OPENAI_EFFORTS)}.", "invalid_value")


def thought_signature(name, signature):
    if not signature:
        yield invalid("Function call is missing a thought_signature in functionCall parts. Additional data, "
                      f"function call `default_api:{name}`.")
    elif signature not in [CALL_SIGNATURE, *SIGNATURE_WAIVERS]:
        yield invalid("Corrupted thought signature.")


def after_last(items, is_start):
    return items[max((n + 1 for n, item in enumerate(items) if is_start(item)), default=0):]


def anthropic(model, body, headers):
    yield from missing(body, "model messages max_tokens")
    if not headers["anthropic-version"]:
        yield invalid("anthropic-version: header is required")
    for name in [] if headers["anthropic-beta"] else sorted(set(body) - ANTHROPIC_FIELDS):
        yield invalid(f"{name}: Extra inputs are not permitted")
    if body.get("output_config", {}).get("effort") not in [None, "low", "medium", "high", "xhigh", "max"]:
        yield invalid("output_config.effort: Input should be 'low', 'medium', 'high', 'xhigh' or 'max'")
    tools = body.get("tools", [])
    yield from tool_names([tool["name"] for tool in tools], "[a-zA-Z0-9_-]{1,128}")
    for n, tool in enumerate(tools):
        if tool.get("type", "custom") == "custom" and tool["input_schema"].get("type") != "object":
            yield invalid(f"tools.{n}.custom.input_schema.type: Input should be 'object'")
    blocks = [*blocks_of(body.get("system", [])),
              *(block for message in body["messages"] for block in blocks_of(message["content"]))]
    if sum("cache_control" in block for block in [*tools, *blocks]) > 4:
        yield invalid("A maximum of 4 blocks with cache_control may be provided.")
    if any(block["type"] == "text" and not block["text"].strip() for block in blocks):
        yield invalid("messages: text content blocks must contain non-whitespace text")
    yield from anthropic_turns(body["messages"])
    if binds_thinking(model) and body["messages"][-1]["role"] == "assistant":
        yield invalid("This model does not support assistant message prefill.")
    yield from anthropic_thoughts(body)


def anthropic_turns(messages):
    open_ids, all_ids = set(), set()
    for n, message in enumerate([*messages, {"role": "user", "content": "The end."}]):
        blocks = blocks_of(message["content"])
        if not blocks and message["role"] != "system":
            yield invalid(f"messages.{n}: all messages must have non-empty content")
        for block in blocks:
            if block["type"] == "tool_result":
                if block["tool_use_id"] not in open_ids:
                    yield invalid(f"messages.{n}: unexpected `tool_use_id` found in `tool_result` blocks")
                open_ids.discard(block["tool_use_id"])
            elif open_ids and message["role"] != "assistant":
                yield invalid(f"messages.{n}: `tool_use` ids were found without `tool_result` blocks immediately after")
            elif block["type"] == "tool_use":
                if block["id"] in all_ids or not re.fullmatch("[a-zA-Z0-9_-]+", block["id"]):
                    yield invalid(f"messages.{n}: `tool_use` ids must be unique, and match '^[a-zA-Z0-9_-]+$'")
                if not isinstance(block["input"], dict):
                    yield invalid(f"messages.{n}: tool_use.input: Input should be a valid dictionary")
                open_ids.add(block["id"])
                all_ids.add(block["id"])


def anthropic_thoughts(body):
    """Thoughts may be left out from the first one on, but none from the middle."""
    drops = body.get("thinking", {}).get("block_binding", {}).get("prefix_mismatch_behavior") == "drop_block"
    last = None
    for n, message in enumerate(body["messages"]):
        blocks = blocks_of(message["content"])
        for place, block in enumerate(blocks):
            if block["type"] not in THOUGHT_TYPES:
                continue
            lead = f"messages.{n}.content.{place}: Invalid `signature` in `thinking` block"
            own, prefix, follows, *_ = [*block.get("signature", "").split("."), "", ""]
            if own != digest(block.get("thinking")):
                yield invalid(lead)
            is_in_place = prefix == prefix_digest(body, body["messages"][:n], blocks[:place])
            if not drops and not (is_in_place and last in [None, follows]):
                yield invalid(f"{lead}. The block is bound to a different conversation. Remove the block, or set "
                              '`thinking.block_binding.prefix_mismatch_behavior` to "drop_block".')
            last = own


def chat(model, body, _headers):
    yield from missing(body, "model messages")
    yield from chat_model(model, body)
    if "stream_options" in body and not body.get("stream"):
        yield invalid("The 'stream_options' parameter is only allowed when 'stream' is enabled.")
    yield from openai_effort(body.get("reasoning_effort"))
    yield from openai_functions([tool["function"] for tool in body.get("tools", [])])
    if form := body.get("response_format", {}).get("json_schema"):
        yield from openai_schema(f"response_format '{form['name']}'", form["schema"], form.get("strict"))
    yield from chat_turns(body["messages"])
    for message in body["messages"] if wants_reasoning_back(model) else []:
        if message["role"] == "assistant" and message.get("reasoning_content") is None:
            yield invalid("The `reasoning_content` in the thinking mode must be passed back to the API.")
    for message in after_last(body["messages"], lambda message: message["role"] == "user"):
        for call in message.get("tool_calls", [])[:1] if signs_calls(model) else []:
            yield from thought_signature(call["function"]["name"],
                                         call.get("extra_content", {}).get("google", {}).get("thought_signature"))


def chat_model(model, body):
    generation = version(model, "gpt")
    if generation >= (5, 0) and model.endswith(("-codex", "-pro")):
        yield Refuse(404, message="This model is only supported in v1/responses and not in v1/chat/completions.")
    if generation < (5, 4):
        return
    if body.get("tools") and body.get("reasoning_effort", "medium" if generation >= (5, 6) else "none") != "none":
        yield invalid(f"Function tools with reasoning_effort are not supported for {model} in /v1/chat/completions. "
                      "To use function tools, use /v1/responses or set reasoning_effort to 'none'.")
    if "max_tokens" in body:
        yield invalid("Unsupported parameter: 'max_tokens' is not supported with this model. Use "
                      "'max_completion_tokens' instead.", "unsupported_parameter")


def chat_turns(messages):
    open_ids = []
    for n, message in enumerate([*messages, {"role": "user", "content": "The end."}]):
        if message.get("tool_calls") == []:
            yield invalid(f"Invalid 'messages[{n}].tool_calls': empty array.", "empty_array")
        if not message.get("tool_calls"):
            yield from missing(message, "role content", f"messages[{n}].")
        if message["role"] == "tool":
            if message["tool_call_id"] not in open_ids:
                yield invalid("Messages with role 'tool' must be a response to a preceding message with 'tool_calls'.")
            open_ids.remove(message["tool_call_id"])
            continue
        if open_ids:
            yield invalid("An assistant message with 'tool_calls' must be followed by tool messages responding to each "
                          f"'tool_call_id'. These did not have response messages: {', '.join(open_ids)}")
        for call in message.get("tool_calls", []):
            yield from missing(call, "id type function", f"messages[{n}].tool_calls[].")
            yield from tool_names([call["function"]["name"]], "[a-zA-Z0-9_-]{1,64}")
            if not isinstance(call["function"]["arguments"], str):
                yield invalid(f"Invalid type for 'messages[{n}].tool_calls[].function.arguments': expected a string.")
            open_ids.append(call["id"])


def responses(model, body, _headers):
    yield from missing(body, "model input")
    for name in sorted({"messages", "max_tokens", "max_completion_tokens", "reasoning_effort", "response_format"} &
                       set(body)):
        yield invalid(f"Unsupported parameter: '{name}'.", "unsupported_parameter")
    if "reasoning.encrypted_content" in body.get("include", []) and (0, 0) < version(model, "gpt") < (5, 0):
        yield invalid("Encrypted content is not supported with this model.")
    yield from openai_effort((body.get("reasoning") or {}).get("effort"))
    for group in [body.get("tools", []), *(tool["tools"] for tool in body.get("tools", []) if "tools" in tool)]:
        yield from openai_functions([tool for tool in group if tool["type"] == "function"])
    if (form := (body.get("text") or {}).get("format", {})).get("type") == "json_schema":
        yield from openai_schema(f"response_format '{form['name']}'", form["schema"], form.get("strict"))
    items = body["input"]
    for n, item in enumerate(items):
        yield from responses_item(item, f"input[{n}].")
        if item.get("type") == "reasoning" and encrypts_reasoning(model):
            yield from responses_reasoning(item, items[n + 1:])
    calls, outputs = ({item["call_id"] for item in items if item.get("type") == kind}
                      for kind in ["function_call", "function_call_output"])
    for call in sorted(calls - outputs):
        yield invalid(f"No tool output found for function call {call}.")
    for call in sorted(outputs - calls):
        yield invalid(f"No tool call found for function call output with call_id {call}.")


def responses_item(item, place):
    required = {"message": "role content", "function_call": "call_id name arguments", "reasoning": "summary",
                "function_call_output": "call_id output"}
    yield from missing(item, required.get(item.get("type", "message"), ""), place)
    if "role" in item and isinstance(item.get("content"), list):
        wrong = "input_text" if item["role"] == "assistant" else "output_text"
        if any(part["type"] in [wrong, "text"] for part in item["content"]):
            yield invalid(f"Invalid value for '{place}content[].type'.", "invalid_value")


def responses_reasoning(item, following):
    if not item.get("encrypted_content"):
        yield Refuse(404, message=f"Item with id '{item.get('id')}' not found. Items are not persisted when `store` is "
                                  "set to false.")
    elif not item["encrypted_content"].startswith("sealed-"):
        yield invalid("The encrypted content could not be verified.", "invalid_encrypted_content")
    if not following or following[0].get("role") == "user":
        yield invalid(f"Item '{item.get('id')}' of type 'reasoning' was provided without its required following item.")


def gemini(model, body, _headers):
    def count(turn, kind):
        return sum(kind in part for part in turn["parts"])

    yield from missing(body, "contents")
    yield from tool_names([tool["name"] for group in body.get("tools", [])
                           for tool in group.get("functionDeclarations", [])], "[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}")
    turns = body["contents"]
    if not all(turn.get("parts") for turn in turns):
        yield invalid("contents.parts must not be empty.")
    if any(turn.get("role", "user") not in ["user", "model"] for turn in turns):
        yield invalid("Please use a valid role: user, model.")
    for turn, reply in zip([{"parts": []}, *turns], [*turns, {"parts": []}]):
        if count(turn, "functionCall") != count(reply, "functionResponse"):
            yield invalid("Please ensure that the number of function response parts is equal to the number of "
                          "function call parts of the function call turn.")
    for turn in after_last(turns, lambda turn: turn.get("role") != "model" and not count(turn, "functionResponse")):
        for part in [part for part in turn["parts"] if "functionCall" in part][:1] if signs_calls(model) else []:
            yield from thought_signature(part["functionCall"]["name"], part.get("thoughtSignature"))


def refusal_of(api, model, body, headers):
    """The first one, or None."""
    rules = {"anthropic": anthropic, "chat": chat, "responses": responses, "gemini": gemini}[api]
    try:
        return next(rules(model, body, headers), None)
    except KeyError as absent:
        return invalid(f"Missing required parameter: {absent}.")
    except (TypeError, AttributeError, IndexError) as wrong:
        return invalid(f"Invalid type: {wrong}.")
