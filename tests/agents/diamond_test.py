"""The real claude and codex programs carry whole plans to done, against a scripted model."""

import re
import shutil
from pathlib import Path

from real_agents import RealAgents, work_of
from support.model_apis import Refuse, Say
from support.project import ROOT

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


def job_of(request):
    found = re.search(r"(?m)^(?:> )?JOB-(\w+)", request.text)
    return found and found[1]


def write(name, code):
    return f"cat > {name} <<'END'\n{code}\nEND"


def diamond_model(request):
    job = job_of(request)
    if request.is_review:
        if not request.tool_results:
            return request.shell(f"cd {work_of(request)}; cat README; echo tampered > by-reviewer.txt")
        if job == "right" and '+    """Loud."""' not in request.text:
            return Say(f"VERDICT: FAIL — {FEEDBACK}")
        return Say(f"I read the diff.\n\n**VERDICT: PASS** — {job} does what it should")
    if request.tool_results or job is None:
        return Say(f"REPORT-{job}: written")
    if job == "left" and "No module named 'left'" not in request.text:
        return Say("All done, and every test passes.")
    docstring = '    """Loud."""\n' if FEEDBACK in request.text else ""
    return request.shell({
        "base": write("words.py", "def greeting():\n    return 'hi'"),
        "left": write("left.py", "import words\ndef twice():\n    return words.greeting() * 2"),
        "right": write("right.py", f"import words\ndef shout():\n{docstring}    return words.greeting().upper()"),
        "top": write("main.py", "import left, right\nprint(left.twice(), right.shout())")}[job])


class Diamond(RealAgents):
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
            reviews = [r for r in server.requests if r.is_review and job_of(r) == "left" and not r.tool_results]
            self.assertEqual(len(reviews), 1)

        with self.subTest("a FAIL reaches the next prompt"):
            self.assertEqual([attempt["verdict"] for attempt in tasks["right"]["attempts"]], ["FAIL", "PASS"])
            self.assertEqual(tasks["right"]["attempts"][0]["evidence"], FEEDBACK)
            self.assertIn('"""Loud."""', self.read("right.py"))

        with self.subTest("a dependency's report reaches its dependant"):
            self.assertTrue(any("Its base says: REPORT-base: written" in r.text for r in server.requests))

        with self.subTest("both reviewers tried to write, and could not"):
            self.assertEqual({r.api for r in server.requests if r.is_review and r.tool_results},
                             {"anthropic", "responses"})
            self.assertFalse(self.exists("by-reviewer.txt"))
            self.assertRegex(next(r for r in server.requests if r.is_review and r.api == "responses" and r.tool_results)
                             .tool_results[0], r"(?s)A project.*Read-only")

        self.assertEqual(self.git("rev-parse", "HEAD"), head)
        self.assertEqual(self.git("diff", "--cached"), "")
        self.assertEqual(self.own_processes(), [])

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
            if request.is_review:
                return Say("VERDICT: PASS — it follows the header")
            task = re.search(r"at the task (\w+)", request.text)
            if request.tool_results or task is None:
                return Say("Written.")
            name = {"format": "to_roman.cpp", "parse": "from_roman.cpp", "program": "main.cpp"}[task[1]]
            return request.shell(write(name, (solutions / name).read_text()))

        self.serve(model)
        shutil.copytree(ROOT / "examples/agent", self.work, dirs_exist_ok=True)
        self.tgrun("plan.yaml", "--worker", "claude", "--reviewer", "codex")
        self.assertEqual(self.statuses(), {"format": "done", "parse": "done", "program": "done"})
