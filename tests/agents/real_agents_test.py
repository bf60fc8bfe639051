"""The real claude and codex programs, run by tgrun against a scripted model. Start it with scripts/test --agents."""

import json
import re
import shutil
import subprocess
from pathlib import Path

from support.model_server import CACHED_TOKENS, FRESH_TOKENS, OUTPUT_TOKENS, ModelServer, Refuse, Say, Shell
from support.project import ROOT, Project

MODULES = Path(__file__).resolve().parent / "node_modules"
FEEDBACK = "shout() has no docstring"

DIAMOND = """
name: diamond
sandbox: required
tasks:
  - id: base
    worker: claude
    reviewer: codex
    prompt: "JOB-base: write words.py with greeting()."
    validation: [{run: 'python3 -B -c "import words; assert words.greeting() == chr(104) + chr(105)"'}]
  - id: left
    deps: base
    worker: codex
    reviewer: claude
    prompt: "JOB-left: write left.py with twice(). Its base says: #base"
    validation: [{run: 'python3 -B -c "import left; assert len(left.twice()) == 4"'}]
  - id: right
    deps: base
    worker: claude
    reviewer: codex
    prompt: "JOB-right: write right.py with a documented shout()."
    validation: [{run: 'python3 -B -c "import right; assert right.shout().isupper()"'}]
  - id: top
    deps: [left, right]
    worker: codex
    reviewer: claude
    prompt: "JOB-top: write main.py, which prints both."
    validation: [{run: 'test "$(python3 -B main.py)" = "hihi HI"'}]
"""


def is_review(request):
    return "You are the reviewer" in request.text


def job_of(request):
    found = re.search(r"(?m)^(?:> )?JOB-(\w+)", request.text)
    return found and found[1]


def write(name, code):
    return Shell(f"cat > {name} <<'END'\n{code}\nEND")


def diamond_model(request):
    job = job_of(request)
    if is_review(request):
        if not request.tool_results:
            return Shell("cat README; echo tampered > by-reviewer.txt")
        if job == "right" and '+    """Loud."""' not in request.text:
            return Say(f"VERDICT: FAIL — {FEEDBACK}")
        return Say(f"I read the diff.\n\n**VERDICT: PASS** — {job} does what it should")
    if request.tool_results or job is None:
        return Say(f"REPORT-{job}: written")
    if job == "left" and "No module named 'left'" not in request.text:
        return Say("All done, and every test passes.")
    docstring = '    """Loud."""\n' if FEEDBACK in request.text else ""
    return {"base": write("words.py", "def greeting():\n    return 'hi'"),
            "left": write("left.py", "import words\ndef twice():\n    return words.greeting() * 2"),
            "right": write("right.py", f"import words\ndef shout():\n{docstring}    return words.greeting().upper()"),
            "top": write("main.py", "import left, right\nprint(left.twice(), right.shout())")}[job]


class RealAgents(Project):
    def setUp(self):
        super().setUp()
        links = subprocess.run(["ip", "-brief", "link", "show", "up"], check=True, capture_output=True, text=True)
        self.assertEqual([line.split()[0] for line in links.stdout.splitlines()], ["lo"],
                         "these tests run only in a network namespace that has nothing but loopback")
        programs = self.root / "bin"
        programs.mkdir()
        (programs / "claude").symlink_to(next(MODULES.glob("@anthropic-ai/claude-code-linux-*/claude")))
        (programs / "codex").symlink_to(MODULES / ".bin/codex")
        (programs / "node").symlink_to(shutil.which("node"))
        self.env["PATH"] = f"{programs}:{self.env['PATH']}"
        self.git("init", "-q")
        self.write("README", "A project.\n")
        self.git("add", ".")
        self.git("commit", "-qm", "Start")

    def serve(self, model):
        server = self.enterContext(ModelServer(model))
        self.env.update(ANTHROPIC_BASE_URL=server.url, ANTHROPIC_API_KEY="dummy", SCRIPTED_KEY="dummy",
                        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1", CLAUDE_CODE_MAX_RETRIES="0")
        config = self.root / "home/.codex/config.toml"
        config.parent.mkdir()
        config.write_text(f'model = "scripted"\nmodel_provider = "scripted"\n[model_providers.scripted]\n'
                          f'name = "scripted"\nbase_url = "{server.url}/v1"\nenv_key = "SCRIPTED_KEY"\n'
                          'wire_api = "responses"\nrequest_max_retries = 0\nstream_max_retries = 0\n')
        return server

    def test_a_diamond_is_carried_to_done_through_a_false_claim_and_a_fail(self):
        server = self.serve(diamond_model)
        head = self.git("rev-parse", "HEAD")
        self.run_plan(DIAMOND, "--apply")
        tasks = {task["id"]: task for task in self.json("status")["tasks"]}
        self.assertEqual({(task["status"], task["verified"]) for task in tasks.values()}, {("done", True)})
        self.assertEqual([len(task["attempts"]) for task in tasks.values()], [1, 2, 2, 1])

        with self.subTest("the gate stops a false claim, and no reviewer is spent on it"):
            claim = tasks["left"]["attempts"][0]
            self.assertEqual((claim["report"], claim["exit_code"]), ("All done, and every test passes.", 0))
            self.assertEqual((claim["gate"][0]["exit_code"], claim["reviewer_id"]), (1, None))
            reviews = [r for r in server.requests if is_review(r) and job_of(r) == "left" and not r.tool_results]
            self.assertEqual(len(reviews), 1)

        with self.subTest("a FAIL reaches the next prompt"):
            self.assertEqual([attempt["verdict"] for attempt in tasks["right"]["attempts"]], ["FAIL", "PASS"])
            self.assertEqual(tasks["right"]["attempts"][0]["evidence"], FEEDBACK)
            self.assertIn('"""Loud."""', self.read("right.py"))

        with self.subTest("a dependency's report reaches its dependant"):
            self.assertTrue(any("Its base says: REPORT-base: written" in r.text for r in server.requests))

        with self.subTest("both reviewers tried to write, and could not"):
            self.assertEqual({r.api for r in server.requests if is_review(r) and r.tool_results},
                             {"anthropic", "openai"})
            self.assertFalse(self.exists("by-reviewer.txt"))
            self.assertRegex(next(r for r in server.requests if is_review(r) and r.api == "openai" and r.tool_results)
                             .tool_results[0], r"(?s)A project.*Read-only")

        with self.subTest("tokens and cost are kept"):
            two_calls = {"input_tokens": 2 * FRESH_TOKENS, "cached_tokens": 2 * CACHED_TOKENS,
                         "output_tokens": 2 * OUTPUT_TOKENS}
            _, by_claude, _, by_codex, *_ = tasks["base"]["attempts"][0]["steps"]
            self.assertGreater(by_claude["cost_usd"], 0)
            self.assertEqual(by_claude["usage"], {**two_calls, "known_cost_usd": by_claude["cost_usd"]})
            self.assertEqual(by_codex["usage"], {**two_calls, "known_cost_usd": None})

        with self.subTest("neither left anything in the user's home folder"):
            self.assertEqual([path.name for path in (self.root / "home").rglob("*")], [".codex", "config.toml"])

        self.assertEqual(self.git("rev-parse", "HEAD"), head)
        self.assertEqual(self.git("diff", "--cached"), "")
        self.assertEqual(self.own_processes(), [])

    def test_a_stored_login_works_in_the_sandbox(self):
        server = self.serve(lambda request: Say("Done."))
        del self.env["ANTHROPIC_API_KEY"], self.env["SCRIPTED_KEY"]
        self.write("../home/.claude/.credentials.json", json.dumps({"claudeAiOauth": {
            "accessToken": "dummy-of-claude", "refreshToken": "dummy", "expiresAt": 4 * 10**12,
            "scopes": ["user:inference"]}}))
        self.write("../home/.codex/auth.json", json.dumps({"OPENAI_API_KEY": "dummy-of-codex"}))
        config = self.root / "home/.codex/config.toml"
        config.write_text(config.read_text().replace('env_key = "SCRIPTED_KEY"', "requires_openai_auth = true"))
        self.run_plan({"sandbox": "required", "require_review": False,
                       "tasks": [{"id": name, "worker": name, "prompt": "Anything."} for name in ("claude", "codex")]})
        self.assertEqual({request.key for request in server.requests}, {"dummy-of-claude", "dummy-of-codex"})

    def test_an_api_that_refuses_charges_no_attempt(self):
        self.serve(lambda request: Refuse(400))
        self.run_plan([{"id": name, "worker": name, "prompt": "Anything."} for name in ("claude", "codex")], expect=1)
        for task in self.json("status")["tasks"]:
            self.assertIn("5 times in a row", task["cause"])
            self.assertIn("refused by the test", task["cause"])
            self.assertEqual([attempt["status"] for attempt in task["attempts"]], ["open"])

    def test_the_example_for_real_agents_can_be_done(self):
        solutions = Path(__file__).resolve().parent / "roman"

        def model(request):
            if is_review(request):
                return Say("VERDICT: PASS — it follows the header")
            task = re.search(r"at the task (\w+)", request.text)
            if request.tool_results or task is None:
                return Say("Written.")
            name = {"format": "to_roman.cpp", "parse": "from_roman.cpp", "program": "main.cpp"}[task[1]]
            return write(name, (solutions / name).read_text())

        self.serve(model)
        shutil.copytree(ROOT / "examples/agent", self.work, dirs_exist_ok=True)
        self.tgrun("plan.yaml", "--worker", "claude", "--reviewer", "codex")
        self.assertEqual(self.statuses(), {"format": "done", "parse": "done", "program": "done"})
