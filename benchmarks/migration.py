#!/usr/bin/env python3
"""Migrates Ramda's files from `var` to `const` and `let`, kills the engine twice, and shows that nothing done is
repeated. It needs Node 20.19 or later and an npm registry, and leaves the clone that it is given as it is."""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
TGRUN = os.environ.get("TGRUN_PROGRAM", str(HERE.parent / "build/release/tgrun"))
PAID_ROLES = ("executor", "reviewer")
FAN_OUT = "port"

Event = dict[str, Any]
Step = tuple[str, str]  # A task and a role.


@dataclass
class Kill:
    seq: int  # Of the last event that the engine wrote.
    tally: int  # How many calls the worker had counted by then.


class Migration:
    def __init__(self, root: Path, clone: Path, jobs: int) -> None:
        self.root = root
        self.work = root / "ramda"
        self.jobs = jobs
        self.environment = {**os.environ, "TGRUN_HOME": f"{root}/store", "XDG_CONFIG_HOME": f"{root}/config"}
        subprocess.run(["git", "clone", "-q", clone, self.work], check=True)
        self.run("git", "config", "user.name", "Benchmark")
        self.run("git", "config", "user.email", "benchmark@example.invalid")
        shutil.copy(HERE / "migration.yaml", self.work / "plan.yaml")
        desk = root / "worker"
        desk.mkdir()
        shutil.copy(HERE / "migration_worker.py", desk)
        self.tally_file = desk / "tally"
        self.tally_file.touch()
        (root / "config/tgrun").mkdir(parents=True)
        (root / "config/tgrun/config.yaml").write_text(json.dumps({
            "workers": {"script": {"run": f"/usr/bin/python3 -S {desk}/migration_worker.py {self.tally_file}"}},
            "worker": "script", "sandbox": {"mode": "required", "writable": [str(desk)]}}))

    def run(self, *command: str) -> str:
        return subprocess.run(command, cwd=self.work, env=self.environment, check=True, stdout=subprocess.PIPE,
                              text=True).stdout

    def start(self) -> "subprocess.Popen[bytes]":
        print("$ tgrun plan.yaml", file=sys.stderr)
        return subprocess.Popen([TGRUN, "plan.yaml", f"-j{self.jobs}"], cwd=self.work, env=self.environment,
                                stdout=sys.stderr)

    def log(self) -> bytes:
        """Of all runs, of which there should be one."""
        return b"".join(path.read_bytes() for path in self.root.glob("store/runs/*/events.ndjson"))

    def events(self) -> list[Event]:
        return [json.loads(line) for line in self.log().split(b"\n")[:-1]]

    def tally(self) -> list[Step]:
        return [(task, role) for task, role in map(str.split, self.tally_file.read_text().splitlines())]

    def run_and_kill(self, after_tasks: int) -> Kill:
        with self.start() as engine:
            while self.log().count(b'"type":"task_done"') < after_tasks:
                require(engine.poll() is None, "the run ended before it could be killed")
                time.sleep(0.5)
            # A kill while a worker is being paid is the one that could cost something.
            calls = len(self.tally())
            while len(self.tally()) == calls and engine.poll() is None:
                time.sleep(0.005)
            engine.send_signal(signal.SIGKILL)
        require(engine.returncode == -signal.SIGKILL, "the run ended before it could be killed")
        print(f"(SIGKILL to {engine.pid})", file=sys.stderr)
        return Kill(self.events()[-1]["seq"], len(self.tally()))

    def commits(self) -> list[list[str]]:
        """The files of each commit that the run delivers."""
        self.run(TGRUN, "apply", "--branch", "migrated")
        listing = self.run("git", "log", "--format=%x00", "--name-only", "HEAD..migrated")
        return [commit.split() for commit in listing.split("\0")[1:]]


def require(condition: bool, fault: str) -> None:
    if not condition:
        sys.exit(f"FAILED: {fault}")


def is_item(task: str) -> bool:
    return task.startswith(f"{FAN_OUT}.")


def paid_steps(events: list[Event], kind: str) -> list[Step]:
    return [(event["task"], event["role"]) for event in events
            if event["type"] == kind and event["role"] in PAID_ROLES and is_item(event["task"])]


def judge_kill(kill: Kill, events: list[Event], tally: list[Step]) -> str:
    before = [event for event in events if event["seq"] <= kill.seq]
    after = events[len(before):]
    done = {event["task"] for event in before if event["type"] == "task_done" and is_item(event["task"])}
    ended = set(paid_steps(before, "step_finished"))
    require(not ended & set(tally[kill.tally:]), "by the worker's tally, a call that had ended was made again")
    require(not ended & set(paid_steps(after, "step_started")), "by the log, a call that had ended was made again")
    require(not any(event["type"] == "attempt_started" and event["task"] in done for event in after),
            "a done item was started again")
    cut_short = set(paid_steps(before, "step_started")) - ended
    return f"{len(done)} items done, {len(ended)} calls ended and {len(cut_short)} under way"


def show(migration: Migration) -> dict[str, object]:
    began = time.monotonic()
    kills = [migration.run_and_kill(after_tasks) for after_tasks in (35, 70)]
    require(migration.start().wait() == 0, "the run did not end as done")
    seconds = time.monotonic() - began

    events, tally = migration.events(), migration.tally()
    files = migration.run(TGRUN, "result", "files").splitlines()
    items = [event for event in events if event["type"] == "task_done" and is_item(event["task"])]
    ended = Counter(paid_steps(events, "step_finished"))
    commits = migration.commits()
    require(sum(event["type"] == "run_created" for event in events) == 1, "a second run was started")
    require(len(files) >= 100, "the migration has fewer than 100 files")
    require(len(items) == len(files) and all(item.get("verified") for item in items), "an item is not verified")
    require(ended == Counter((item["task"], role) for item in items for role in PAID_ROLES),
            "an item did not have exactly one executor and one reviewer that ran to their ends")
    require(set(tally) == set(ended) and len(tally) <= len(paid_steps(events, "step_started")),
            "the worker's tally does not agree with the log")
    require(sorted(commits) == sorted([file] for file in files), "the branch does not have one commit a file")

    suite = json.loads(migration.run(TGRUN, "show", "suite", "--json"))["attempts"][-1]["gate"][-1]["output"]
    return {"Ramda's commit": migration.run("git", "rev-parse", "--short", "HEAD").strip(),
            "Lines of the plan": len((migration.work / "plan.yaml").read_text().splitlines()),
            "Files, each verified": len(files),
            **{f"At kill {n}": judge_kill(kill, events, tally) for n, kill in enumerate(kills, 1)},
            "Calls of the worker, by its own tally": f"{len(tally)}, of which {len(ended)} ran to their ends",
            "Runs of the check of one file": sum("TGRUN_ITEM" in event.get("check", "") for event in events),
            "Commits, each of one file": len(commits),
            "Ramda's tests on the result": next(line.strip() for line in suite.splitlines() if "passing" in line),
            "Seconds": round(seconds)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path, help="a clone of ramda/ramda")
    parser.add_argument("-j", "--jobs", type=int, default=4)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work in this new folder, and leave it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        figures = show(Migration((options.keep or Path(scratch)).resolve(), options.clone, options.jobs))
    for name, value in figures.items():
        print(f"| {name} | {value} |")


if __name__ == "__main__":
    main()
