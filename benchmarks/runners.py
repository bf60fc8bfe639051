"""One graph, written for tgrun and for each of its peers, and what a run of it takes."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from graphs import Task

BUILD = Path(__file__).resolve().parents[1] / "build/release"
TGRUN = str(BUILD / "tgrun")


@dataclass
class Measure:
    seconds: float
    cpu_seconds: float
    peak_bytes: int


@contextmanager
def new_folder() -> Iterator[Path]:
    """Beside the build, since /tmp may lie in memory and a sync would then cost nothing."""
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        yield Path(folder)


def environment(folder: Path) -> dict[str, str]:
    return {**os.environ, "TGRUN_HOME": str(folder / "store"), "GIT_CEILING_DIRECTORIES": str(BUILD)}


def measure(command: Sequence[str], folder: Path) -> Measure:
    # GNU time and not wait4: a child forked from Python starts with Python's peak.
    started = time.perf_counter()
    subprocess.run(["/usr/bin/time", "-f", "%U %S %M", "-o", folder / "used", *command], cwd=folder, check=True,
                   env=environment(folder), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    seconds = time.perf_counter() - started
    user, system, peak = (folder / "used").read_text().split()
    return Measure(seconds, float(user) + float(system), int(peak) * 1024)


def for_tgrun(tasks: list[Task], folder: Path) -> list[str]:
    (folder / "plan.yaml").write_text("tasks:\n" + "".join(
        f"  - {json.dumps({'id': task.name, 'run': task.command, 'deps': task.deps})}\n" for task in tasks))
    return [TGRUN, "plan.yaml", "-j"]


def for_make(tasks: list[Task], folder: Path) -> list[str]:
    (folder / "Makefile").write_text(f"all: {' '.join(task.name for task in tasks)}\n" + "".join(
        f"{task.name}: {' '.join(task.deps)}\n\t@{task.command}\n" for task in tasks))
    return ["make", "--no-builtin-rules", "-j"]


def for_ninja(tasks: list[Task], folder: Path) -> list[str]:
    (folder / "build.ninja").write_text("rule run\n  command = $line\n" + "".join(
        f"build {task.name}: run {' '.join(task.deps)}\n  line = {task.command}\n" for task in tasks))
    return ["ninja", "-j"]


def for_task(tasks: list[Task], folder: Path) -> list[str]:
    rules = {task.name: {"deps": task.deps, "cmds": [task.command]} for task in tasks}
    (folder / "Taskfile.yml").write_text(json.dumps(
        {"version": "3", "run": "once", "tasks": {"default": {"deps": list(rules)}, **rules}}))
    return ["task", "--silent", "--concurrency"]


def for_snakemake(tasks: list[Task], folder: Path) -> list[str]:
    (folder / "Snakefile").write_text(f"rule all:\n  input: {[task.name for task in tasks]}\n" + "".join(
        f"rule {task.name}:\n  input: {task.deps}\n  output: touch({task.name!r})\n  shell: {task.command!r}\n"
        for task in tasks))
    return ["snakemake", "--cores"]


WRITERS: dict[str, Callable[[list[Task], Path], list[str]]] = {
    "tgrun": for_tgrun, "make": for_make, "ninja": for_ninja, "task": for_task, "snakemake": for_snakemake}


def installed(*runners: str) -> list[str]:
    return [runner for runner in runners if shutil.which(runner)]


def seconds_of(runner: str, tasks: list[Task], jobs: int) -> float:
    with new_folder() as folder:
        return measure([*WRITERS[runner](tasks, folder), str(jobs)], folder).seconds
