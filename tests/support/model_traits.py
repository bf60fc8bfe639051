"""What the providers' models do differently, by their names, and the signatures that they put on their thoughts."""

import hashlib
import json
import re

THOUGHT_TYPES = ("thinking", "redacted_thinking")
CALL_SIGNATURE = "5163a7e0"


def version(model, family):
    found = re.match(rf"{family}-(\d+)(?:[.-](\d)(?!\d))?", model)
    return (int(found[1]), int(found[2] or 0)) if found else (0, 0)


def binds_thinking(model):
    """A current Claude model always thinks, and its signature covers all that came before."""
    return version(model, "claude-[a-z]+") >= (5, 1)


def signs_calls(model):
    return version(model, "gemini") >= (3, 0)


def wants_reasoning_back(model):
    return model.startswith("deepseek")


def encrypts_reasoning(model):
    return version(model, "gpt") >= (5, 0)


def digest(*values):
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def bound(content):
    """What a signature covers of a content: neither thoughts nor marks for the cache."""
    return [{key: bound(value) if key == "content" else value for key, value in block.items() if key != "cache_control"}
            for block in blocks_of(content) if block.get("type") not in THOUGHT_TYPES]


def prefix_digest(body, messages, blocks):
    """Of all that stands before a thought: these messages, and these blocks of its own message."""
    tools = sorted((tool for tool in body.get("tools", []) if not tool.get("defer_loading")), key=lambda t: t["name"])
    return digest(bound(body.get("system", [])), bound(tools),
                  [(message["role"], bound(message["content"])) for message in messages], bound(blocks))
