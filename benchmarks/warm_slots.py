#!/usr/bin/env python3
"""Times the engine's own work for an attempt in warm slots against one `git worktree add`, in turns within one run."""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

from figures import spread

ROOT = Path(__file__).resolve().parents[1]
TASKS = 5
WORKERS = {"coder": {"run": "echo $TGRUN_RUN > d1/$TGRUN_TASK"}, "critic": {"run": "echo VERDICT: PASS - it is there"}}


def git(folder: Path, *args: str) -> None:
    subprocess.run(["git", "-c", "user.name=B", "-c", "user.email=b@example.invalid", "-c", "gc.auto=0", *args],
                   cwd=folder, check=True, capture_output=True)


def make_repository(folder: Path, files: int, kilobytes: int) -> None:
    chance = random.Random(1)
    lines = [" ".join(f"word{chance.randrange(1000):03}" for _ in range(5)) + "\n" for _ in range(5000)]
    for number in range(files):
        path = folder / f"d{number // 100}/f{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(chance.choices(lines, k=kilobytes * 1000 // len(lines[0]))))
    tasks = [{"id": f"t{number}", "prompt": "Add a file."} for number in range(TASKS)]
    (folder / "plan.json").write_text(json.dumps({
        "workers": WORKERS, "worker": "coder", "reviewer": "critic", "sandbox": "required", "protect": "d2/**",
        "tasks": [{**task, "validation": {"run": "true"}} for task in tasks]}))
    git(folder, "init", "-q")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Start")
    git(folder, "gc", "-q")


def seconds_for_an_attempt(folder: Path) -> float:
    """The whole run's time, its start included, shared among its tasks. Their commands take no time to speak of."""
    started = time.perf_counter()
    subprocess.run([ROOT / "build/release/tgrun", "plan.json", "-q", "-j1"], cwd=folder, check=True,
                   env={**os.environ, "TGRUN_HOME": str(folder.parent / "store")})
    return (time.perf_counter() - started) / TASKS


def seconds_for_a_worktree(folder: Path, name: str) -> float:
    started = time.perf_counter()
    git(folder, "worktree", "add", "--detach", f"../{name}")
    return time.perf_counter() - started


def compare(files: int, kilobytes: int, rounds: int) -> str:
    ours: list[float] = []
    theirs: list[float] = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary) / "repository"
        make_repository(folder, files, kilobytes)
        seconds_for_an_attempt(folder)
        for number in range(rounds):
            os.sync()
            theirs.append(seconds_for_a_worktree(folder, f"worktree-{number}"))
            os.sync()
            ours.append(seconds_for_an_attempt(folder))
    ratios = [mine / other for mine, other in zip(ours, theirs)]
    return f"| {kilobytes} kB | {spread(ours)} | {spread(theirs)} | {spread(ratios)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=20_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    subprocess.run([ROOT / "scripts/build"], check=True)
    print("| Each file | An attempt, s | `git worktree add`, s | Ratio |\n|---|---|---|---|")
    for kilobytes in (1, 10):
        print(compare(options.files, kilobytes, options.rounds), flush=True)


if __name__ == "__main__":
    main()
