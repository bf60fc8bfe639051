"""Runs and a memory that an earlier build stored, which every later one has to open whole."""

import json
import shutil

from support.project import ROOT, Project, staffed
from support.stored import NEUTRAL, move_to_neutral_path

STORED = ROOT / "tests/fixtures/format-1"
RUNS = json.loads((STORED / "runs.json").read_text())


def known_part(answer, stored):
    """The answer without the keys that were added after `stored` was written."""
    if isinstance(answer, dict) and isinstance(stored, dict):
        return {key: known_part(value, stored[key]) for key, value in answer.items() if key in stored}
    if isinstance(answer, list) and isinstance(stored, list) and len(answer) == len(stored):
        return list(map(known_part, answer, stored))
    return answer


class FormatOne(Project):
    def setUp(self):
        super().setUp()
        for part in ("runs", "memory"):
            # New times, or the runs would be pruned as old.
            shutil.copytree(STORED / part, self.store / part, copy_function=shutil.copyfile)
        for checkpoints in self.store.glob("runs/*/checkpoints.git"):
            (checkpoints / "refs").mkdir(exist_ok=True)  # git keeps no empty folder.
        self.answers = json.loads((STORED / "answers.json").read_text())

    def assert_answers(self, *verbs):
        commands = [command for command in self.answers if command.split()[0] in verbs]
        self.assertEqual({command.split()[0] for command in commands}, set(verbs))
        for command in commands:
            with self.subTest(command):
                text = self.tgrun(*command.replace(NEUTRAL, str(self.root)).split(), "--json").stdout
                answer = json.loads(text.replace(str(self.root), NEUTRAL))
                self.assertEqual(known_part(answer, self.answers[command]), self.answers[command])

    def go_back_to_where_it_ran(self):
        self.git("init", "-q", "-b", "main")
        self.git("fetch", "-q", "--update-head-ok", STORED / "repository.bundle", "refs/*:refs/*")
        self.git("reset", "-q", "--hard")
        self.write("../notes/mended", "")
        self.env["NOTES"] = str(self.root / "notes")
        move_to_neutral_path(self)

    def resume(self, name):
        log = self.store / "runs" / RUNS[name] / "events.ndjson"
        stored = log.read_bytes()
        self.tgrun("resume", "--run", RUNS[name])
        self.assertEqual(log.read_bytes()[:len(stored)], stored)
        return self.json("status", "--run", RUNS[name])

    def test_every_run_reads_as_it_did_and_is_left_as_it_was(self):
        self.assert_answers("list", "status", "show", "logs", "result", "replay")
        for log in STORED.glob("runs/*/events.ndjson"):
            self.assertEqual((self.store / log.relative_to(STORED)).read_bytes(), log.read_bytes())

    def test_the_memory_is_found_reads_as_it_did_and_reaches_a_new_task(self):
        self.go_back_to_where_it_ran()
        self.assert_answers("memory")
        self.run_plan(staffed([{"id": "t", "prompt": "Migrate the users table."}], 'cat > "$NOTES/prompt"'), "--fresh")
        self.assertIn("set SCHEMA first", self.read("../notes/prompt"))

    def test_the_shared_run_resumes_with_just_its_unfinished_tasks(self):
        self.go_back_to_where_it_ran()
        self.assertEqual(self.resume("shared")["status"], "done")
        self.assertEqual(self.lines("../notes/ran"), ["last", "after"])
        self.tgrun("restore", "migrate", "--run", RUNS["shared"])

    def test_the_killed_worktree_run_goes_on_at_its_gate_and_lands(self):
        self.go_back_to_where_it_ran()
        run = self.resume("worktree")
        self.assertEqual(self.lines("../notes/ran"), [])
        self.assertEqual(self.git("rev-parse", f"{run['branch']}^").strip(),
                         self.answers[f"status --run {run['run']}"]["tip"])
        self.tgrun("verify", "--run", run["run"])
        self.tgrun("apply", "--run", run["run"])
        self.assertEqual([self.read(name) for name in ("first", "second", "helped", "last", "first.o")],
                         ["1\n", "2\n", "3\n", "4\n", "x\n"])
