"""An agent that speaks the Agent Client Protocol, and acts out a test's script.

Its argument is Python, which runs for each prompt with this file's functions. `SETUP` in its environment runs first,
and may change the answers to other requests. All that it hears is added to $NOTES/heard."""

import json
import os
import sys

answers = {"initialize": {"protocolVersion": 1}, "session/new": {"sessionId": "s"}}
heard = {}
ending = {}
role = os.environ["TGRUN_ROLE"]
turns = 0
calls = 0


class Refusal(Exception):
    """An error as the answer, from its code and its message."""


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive():
    message = json.loads(sys.stdin.readline() or sys.exit())
    with open(os.path.join(os.environ["NOTES"], "heard"), "a") as notes:
        print(json.dumps({"role": role, **message}), file=notes)
    return message


def update(what, **fields):
    send(method="session/update", params={"sessionId": "s", "update": {"sessionUpdate": what, **fields}})


def say(*pieces, **fields):
    for piece in pieces:
        update("agent_message_chunk", content={"type": "text", "text": piece}, **fields)


def ask(method, **params):
    send(id="asked", method=method, params={"sessionId": "s", **params})
    return receive()


def use(kind, title, **arguments):
    """Says whether the call was allowed. Its request names only its id, as the protocol permits."""
    global calls
    calls += 1
    call = {"toolCallId": str(calls)}
    update("tool_call", **call, kind=kind, title=title, rawInput=arguments)
    options = [{"optionId": f"my-{name}", "name": name, "kind": name}
               for name in ["allow_always", "allow_once", "reject_always", "reject_once"]]
    outcome = ask("session/request_permission", toolCall=call, options=options)["result"]["outcome"]
    is_allowed = outcome.get("optionId") == "my-allow_once"
    update("tool_call_update", **call, status="completed" if is_allowed else "failed",
           content=[{"type": "content", "content": {"type": "text", "text": f"result of {title}"}}])
    return is_allowed


def fail(code, message):
    raise Refusal(code, message)


def take_turn():
    global turns
    turns += 1
    ending.clear()
    exec(sys.argv[1], globals())
    return {"stopReason": "end_turn", **ending}


def main():
    answers["session/prompt"] = take_turn
    exec(os.environ.get("SETUP", ""), globals())
    while request := receive():
        heard[request["method"]] = request["params"]
        answer = answers.get(request["method"], {})
        try:
            send(id=request["id"], result=answer() if callable(answer) else answer)
        except Refusal as refusal:
            send(id=request["id"], error=dict(zip(["code", "message"], refusal.args)))


if __name__ == "__main__":
    main()
