"""A repository whose worker is the built-in agent, against a scripted model."""

from support.model_apis import Say
from support.model_server import ModelServer
from support.repository import Repository

KEY = "a-key-of-the-test"
KINDS = ["openai", "anthropic"]


def script(*moves):
    """A model that makes these moves in turn, and then reports."""
    return lambda request: moves[len(request.tool_results)] if len(request.tool_results) < len(moves) else Say("Done.")


class BuiltIn(Repository):
    def agent_plan(self, model, kind="openai", worker=None, task=None, **keys):
        self.server = self.enterContext(ModelServer(model))
        self.env["MY_KEY"] = KEY
        entry = {"kind": kind, "model": "m", "base_url": f"{self.server.url}/v1", "api_key_env": "MY_KEY"}
        return {"workers": {"agent": {**entry, **(worker or {})}}, "worker": "agent", "require_review": False,
                "sandbox": {"mode": "required", "writable": str(self.notes)}, "max_attempts": 1,
                "tasks": [{"id": "t", "prompt": "Do it.", **(task or {})}], **keys}

    def run_agent(self, model, *args, expect=0, **options):
        return self.run_plan(self.agent_plan(model, **options), "--fresh", *args, expect=expect)

    def results_of(self, *moves, **options):
        """What the model is told of each of its calls."""
        self.run_agent(script(*moves), **options)
        return [request.tool_results[-1] for request in self.server.requests[1:]]
