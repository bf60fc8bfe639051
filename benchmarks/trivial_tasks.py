#!/usr/bin/env python3
"""Times tgrun and ninja on the same graphs of trivial tasks, in turns within one run."""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from figures import spread

ROOT = Path(__file__).resolve().parents[1]
COMMAND = "/bin/true"

# The dependencies of each task, by number.
Graph = list[list[int]]


@dataclass
class Measure:
    seconds: float
    peak_megabytes: float


def layers(count: int, width: int = 100) -> Graph:
    chance = random.Random(1)
    starts = (task // width * width for task in range(count))
    return [chance.sample(range(start - width, start), 3) if start > 0 else [] for start in starts]


def graphs(count: int) -> dict[str, Graph]:
    return {"wide": [[] for _ in range(count)],
            "chain": [[task - 1] if task > 0 else [] for task in range(count)],
            "layers": layers(count)}


def write_inputs(graph: Graph, folder: Path) -> None:
    names = [[f"t{dep}" for dep in deps] for deps in graph]
    (folder / "plan.yaml").write_text("tasks:\n" + "".join(
        f"  - {{id: t{task}, run: {COMMAND}, deps: {json.dumps(deps)}}}\n" for task, deps in enumerate(names)))
    (folder / "build.ninja").write_text(f"rule run\n  command = {COMMAND}\n" + "".join(
        f"build t{task}: run {' '.join(deps)}\n" for task, deps in enumerate(names)))


def measure(command: list[str], folder: Path) -> Measure:
    # GNU time and not wait4: a child forked from Python starts with Python's peak.
    peak = folder / "peak"
    started = time.perf_counter()
    subprocess.run(["/usr/bin/time", "-f", "%M", "-o", peak, *command], cwd=folder, check=True,
                   env={**os.environ, "TGRUN_HOME": str(folder / "store")},
                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return Measure(time.perf_counter() - started, int(peak.read_text()) * 1024 / 1e6)


def compare(name: str, graph: Graph, rounds: int) -> str:
    ours: list[Measure] = []
    theirs: list[Measure] = []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            write_inputs(graph, folder)
            theirs.append(measure(["ninja", "-j2"], folder))
            ours.append(measure([str(ROOT / "build/release/tgrun"), "plan.yaml", "-j2"], folder))
    ratios = [mine.seconds / other.seconds for mine, other in zip(ours, theirs)]
    return (f"| {name} | {spread([m.seconds for m in ours])} | {spread([m.seconds for m in theirs])} "
            f"| {spread(ratios)} | {max(m.peak_megabytes for m in ours):.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    subprocess.run([ROOT / "scripts/install-packages", "time"], check=True)
    subprocess.run([ROOT / "scripts/build"], check=True)
    print("| Graph | tgrun, s | ninja, s | tgrun ÷ ninja | tgrun's peak, MB |\n|---|---|---|---|---|")
    for name, graph in graphs(options.tasks).items():
        print(compare(name, graph, options.rounds), flush=True)


if __name__ == "__main__":
    main()
