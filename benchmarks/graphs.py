"""The seeded graphs of the benchmarks."""

import random
from dataclasses import dataclass


@dataclass
class Task:
    name: str
    command: str
    deps: list[str]


def wide(command: str, count: int) -> list[Task]:
    return [Task(f"t{n}", command, []) for n in range(count)]


def chain(command: str, count: int) -> list[Task]:
    return [Task(f"t{n}", command, [f"t{n - 1}"] if n > 0 else []) for n in range(count)]


def layers(command: str, count: int, width: int = 100) -> list[Task]:
    chance = random.Random(1)
    starts = (n - n % width for n in range(count))
    picks = (chance.sample(range(start - width, start), 3) if start > 0 else [] for start in starts)
    return [Task(f"t{n}", command, [f"t{dep}" for dep in deps]) for n, deps in enumerate(picks)]


def unequal_sleeps(seed: int) -> tuple[list[Task], float]:
    """A graph, and the time that no schedule for 8 workers can beat."""
    chance = random.Random(seed)
    tasks: list[Task] = []
    ends: dict[str, float] = {}
    work = 0.0
    for n in range(80):
        seconds = round(min(0.1 + chance.expovariate(2), 3), 2)
        deps = chance.sample(list(ends), min(n, chance.choice([0, 0, 1, 1, 2])))
        tasks.append(Task(f"t{n}", f"sleep {seconds}", deps))
        ends[f"t{n}"] = seconds + max((ends[dep] for dep in deps), default=0)
        work += seconds
    return tasks, max(*ends.values(), work / 8)
