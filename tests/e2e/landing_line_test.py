"""Queued landings are gated side by side, each on top of those ahead."""

from support.project import wait_for
from support.repository import Repository, await_note


class Line(Repository):
    def line_up(self, names, check="true", script="touch {name}"):
        """`first` lands, and then each of `names` joins the line in turn. A landing's gate ends on the note go-NAME."""
        def task(name):
            at_landing = f'ls | xargs >> "$NOTES/{name}-saw"; {await_note(f"go-{name}")}; {check}'
            gate = f"if git log -1 | grep -q 'Tgrun-Task: {name}$'; then {at_landing}; fi"
            return {"id": name, "validation": {"run": gate}, "max_attempts": 1,
                    "run": f'touch "$NOTES/{name}-began"; {await_note(f"end-{name}")}; {script.format(name=name)}'}
        first = {"id": "first", "run": "; ".join([*(await_note(f"{name}-began") for name in names), "touch first"])}
        self.plan({"isolation": "worktree", "tasks": [first, *map(task, names)]})
        engine = self.start("plan.yaml", "-j8")
        self.wait_for_status(first="done")
        for name in names:
            self.say(f"end-{name}")
            wait_for(lambda: self.ended(name, "merge"), f"the merge of {name}")
        return engine

    def say(self, *notes):
        for note in notes:
            (self.notes / note).touch()

    def ended(self, name, role):
        return [step for attempt in self.task(name)["attempts"] for step in attempt["steps"]
                if step["role"] == role and step["ended"]]

    def saw(self, name):
        return (self.note(f"{name}-saw") or "").replace("README ", "").splitlines()

    def landed_in_order(self):
        return self.git("log", "--reverse", "--format=%(trailers:key=Tgrun-Task,valueonly)", self.branch()).split()

    def test_gates_overlap_and_a_green_one_waits_for_those_ahead(self):
        engine = self.line_up("abc")
        self.say("go-c", "go-b")
        wait_for(lambda: self.ended("b", "landing_gate") and self.ended("c", "landing_gate"), "the gates behind")
        self.assertEqual(self.landed_in_order(), ["first"])
        self.assertRegex(self.tgrun("status").stdout, r"\bb\b.*waits for those ahead of it to land")
        self.say("go-a")
        self.assertEqual((engine.wait(), self.landed_in_order()), (0, ["first", "a", "b", "c"]))
        self.assertEqual([self.saw(name) for name in "abc"], [["a first"], ["a b first"], ["a b c first"]])

    def test_only_those_behind_a_red_one_are_redone_and_none_is_blamed_for_it(self):
        engine = self.line_up("abc", "test ! -e bad",
                              "touch {name}; rm -f bad; test {name}$TGRUN_ATTEMPT != b1 || >bad")
        self.say("go-c")
        wait_for(lambda: self.ended("c", "landing_gate"), "the red gate of c")
        self.say("go-a", "go-b")
        self.assertEqual(engine.wait(), 0)
        self.assertEqual([len(self.task(name)["attempts"]) for name in "abc"], [1, 2, 1])
        self.assertEqual((self.saw("a"), self.saw("c")[0], len(self.saw("c"))), (["a first"], "a b bad c first", 2))
        self.assertNotIn("bad", self.git("log", "--name-only", "--format=", self.branch()))

    def test_a_conflict_with_work_that_never_lands_is_none(self):
        engine = self.line_up("ab", script="echo {name} > same")
        self.assertIn("conflicts", self.ended("b", "merge")[0]["failure"])
        self.tgrun("skip", "a")
        self.say("go-b")
        self.assertEqual((engine.wait(), self.failures("b"), self.landed("same")), (0, [None], "b\n"))
