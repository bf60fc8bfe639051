#!/usr/bin/env python3
"""The cases of scripts/bench. Each gives rows for docs/performance.md, and its sides take turns."""

import argparse
import json
import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from figures import spread
from graphs import Task, chain, layers, unequal_sleeps, wide
from runners import BUILD, TGRUN, environment, for_tgrun, installed, measure, new_folder, seconds_of

EMBEDDED = str(BUILD / "bench_embedded")
Rows = Iterator[tuple[str, str]]


def ratios(above: Sequence[float], below: Sequence[float]) -> str:
    return spread([one / other for one, other in zip(above, below)])


def shapes(command: str) -> dict[str, list[Task]]:
    return {"wide": wide(command, 5000), "chain": chain(command, 5000), "layers": layers(command, 5000)}


def race(tasks: list[Task], peers: list[str], rounds: int) -> str:
    times: dict[str, list[float]] = {runner: [] for runner in ["tgrun", *peers]}
    for _ in range(rounds):
        for runner, taken in times.items():
            taken.append(seconds_of(runner, tasks, 2))
    rates = "; ".join(f"{ratios(times[peer], times['tgrun'])} of {peer}'s rate" for peer in peers)
    return f"{spread(times['tgrun'])} s; {rates}"


def plain(rounds: int) -> Rows:
    for shape, tasks in shapes("/bin/true").items():
        yield f"5,000 `/bin/true`, {shape}", race(tasks, installed("make", "ninja", "task"), rounds)
    # It would take minutes for each round of those.
    if installed("snakemake"):
        yield "500 `/bin/true`, wide", race(wide("/bin/true", 500), ["snakemake"], rounds)


def shell(rounds: int) -> Rows:
    for shape, tasks in shapes("/bin/true >/dev/null").items():
        yield f"5,000 with a shell, {shape}", race(tasks, ["ninja"], rounds)


def callbacks(rounds: int) -> Rows:
    ours, launches = [], []
    for _ in range(rounds):
        with new_folder() as folder:
            ours.append(measure([EMBEDDED, "checked", "10000"], folder).cpu_seconds / 10)
            launches.append(measure([EMBEDDED, "launch", "2000"], folder).cpu_seconds / 2)
    yield "In-process tasks with gate and review", f"{spread(ours)} ms of CPU; {ratios(ours, launches)} of a launch"


def scale(rounds: int) -> Rows:
    """The large run is made once, between the small ones."""
    def small() -> float:
        with new_folder() as own:
            return measure([EMBEDDED, "unchecked", "100000"], own).seconds

    with new_folder() as folder:
        before, large, after = small(), measure([EMBEDDED, "unchecked", "1000000"], folder), small()
        yield "1,000,000 tasks", (f"{large.seconds:.0f} s, {ratios([large.seconds] * 2, [before, after])} times "
                                  f"the time of 100,000; {large.peak_bytes / 1024e6:.2f} KiB a task")
        log, = folder.glob("store/runs/*/events.ndjson")
        pairs = [[measure([EMBEDDED, side, str(log)], folder).seconds for side in ["parse", "replay"]]
                 for _ in range(rounds)]
        parsing, replaying = zip(*pairs)
        yield f"Their log's replay, {log.stat().st_size / 1e6:.0f} MB", \
            f"{spread(replaying)} s; {ratios(parsing, replaying)} of simdjson's rate"


def sleeps(rounds: int) -> Rows:
    first, second, makes, bounds = [], [], [], []
    for seed in range(max(rounds, 5)):
        tasks, bound = unequal_sleeps(seed)
        bounds.append(bound)
        with new_folder() as folder:
            command = [*for_tgrun(tasks, folder), "8"]
            first.append(measure(command, folder).seconds)
            makes.append(seconds_of("make", tasks, 8))
            second.append(measure(command, folder).seconds)
    yield "Unequal sleeps", (f"{ratios(second, bounds)} times the bound; a plan's first run {ratios(first, bounds)}; "
                             f"make {ratios(makes, bounds)}")


def children_of(process: Path) -> list[Path]:
    return [Path("/proc", pid) for thread in process.glob("task/*/children") for pid in thread.read_text().split()]


def cpu_seconds(processes: list[Path]) -> float:
    return sum(int(thread.read_text().split()[0]) for process in processes
               for thread in process.glob("task/*/schedstat")) / 1e9


def idle(rounds: int) -> Rows:
    shares = []
    for _ in range(rounds):
        with new_folder() as folder:
            command = [*for_tgrun(wide("sleep 600", 1000), folder), "1000"]
            with subprocess.Popen(["prlimit", "--nofile=1024:", *command], cwd=folder, env=environment(folder),
                                  stderr=subprocess.DEVNULL) as engine:
                own = Path(f"/proc/{engine.pid}")
                while sum((child / "comm").read_text() == "sleep\n"
                          for keeper in children_of(own) for child in children_of(keeper)) < 1000:
                    time.sleep(0.5)
                processes = [own, *children_of(own)]
                before = cpu_seconds(processes)
                time.sleep(10)
                shares.append((cpu_seconds(processes) - before) * 10)
                engine.terminate()
    yield "1,000 sleeping tasks", f"{spread(shares)}% of a core"


def output(rounds: int) -> Rows:
    peaks = []
    for _ in range(rounds):
        with new_folder() as folder:
            command = for_tgrun([Task("loud", "yes | head -c 5000000000", [])], folder)
            peaks.append(measure([*command, "2"], folder).peak_bytes / 1e6)
    yield "A task that prints 5 GB", f"{spread(peaks)} MB resident"


def landing_seconds(gate: str) -> float:
    with new_folder() as folder:
        (folder / "work").mkdir()
        subprocess.run(["git", "init", "-q", folder / "work"], check=True)
        (folder / "plan.json").write_text(json.dumps({
            "workdir": "work", "isolation": "worktree", "env": {"TURN": os.fspath(folder / "turn")},
            "tasks": [{"id": n, "run": f"touch file{n}", "validation": {"run": gate}} for n in range(16)]}))
        return measure([TGRUN, "plan.json", "-j8"], folder).seconds


def landing(rounds: int) -> Rows:
    # Only a candidate's commit has that trailer.
    in_turns = 'if git log -1 | grep -q Tgrun-Task; then flock "$TURN" sleep 2; else sleep 2; fi'
    pairs = [(landing_seconds("sleep 2"), landing_seconds(in_turns)) for _ in range(rounds)]
    ours, serial = zip(*pairs)
    yield "16 landings", f"{spread(ours)} s; {ratios(ours, serial)} of the time of gating them one by one"


def main() -> None:
    cases = {case.__name__: case for case in [plain, shell, callbacks, scale, sleeps, idle, output, landing]}
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"{', '.join(cases)} or parts; by default all")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.cases) - {*cases, "parts"}:
        parser.error(f"there is no case {unknown.pop()}")
    for name in options.cases or [*cases, "parts"]:
        if name == "parts":
            subprocess.run([BUILD / "bench_parts"], check=True)
            continue
        for row in cases[name](options.rounds):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
