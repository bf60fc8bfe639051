#!/usr/bin/env python3
"""What one job costs the submitting host. Run it as: tests/cluster/isolated python3 benchmarks/slurm_jobs.py"""

import importlib
import json
import os
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

TGRUN = os.environ.get("TGRUN_PROGRAM", str(Path(__file__).resolve().parents[1] / "build/release/tgrun"))
ROUNDS = 3
JOBS = 20


class Bench:
    def __init__(self, root: Path) -> None:
        self.slurm = importlib.import_module("cluster").Slurm()
        self.work = root / "work"
        self.work.mkdir()
        self.env: dict[str, str] = {**self.slurm.env, "HOME": str(root), "TGRUN_HOME": str(root / "store")}

    def command(self, plan: dict[str, object], *options: str) -> list[str]:
        (self.work.parent / "plan.json").write_text(json.dumps(plan))
        return [TGRUN, "../plan.json", "--fresh", "-q", "--on", "slurm", *options]

    def cost(self, command: list[str]) -> tuple[float, float]:
        """Seconds of wall clock, and of this host's CPU."""
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
        subprocess.run(command, cwd=self.work, env=self.env, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.monotonic() - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    def cost_of_a_job(self) -> tuple[float, float]:
        one, many = (self.cost(self.command({"tasks": [{"id": n, "run": "true"} for n in range(count)]}, "-j1"))
                     for count in (1, JOBS + 1))
        return (many[0] - one[0]) / JOBS, (many[1] - one[1]) / JOBS

    def footprint(self, count: int) -> tuple[int, int]:
        """The kB and the threads of the engine and all below it, with this many jobs submitted."""
        tasks = [{"id": n, "run": "sleep 600"} for n in range(count)]
        with subprocess.Popen(self.command({"tasks": tasks}, f"-j{count}"), cwd=self.work, env=self.env,
                              stderr=subprocess.DEVNULL) as engine:
            while sum(name.endswith("executor") for name in self.slurm.queue("%j")) < count:
                time.sleep(0.1)
            processes = [Path(f"/proc/{engine.pid}")]
            for process in processes:
                processes += [Path(f"/proc/{child}") for thread in process.glob("task/*/children")
                              for child in thread.read_text().split()]
            size = sum(int((process / "smaps_rollup").read_text().split("Pss:")[1].split()[0]) for process in processes)
            threads = sum(len(list(process.glob("task/*"))) for process in processes)
            engine.terminate()
        return size, threads

    def landing_seconds(self) -> float:
        """How long a task holds the tip, where its merge has to pass one check."""
        subprocess.run(["git", "init", "-q"], cwd=self.work, check=True)
        tasks = [{"id": n, "run": f"touch file{n}"} for n in range(8)]
        self.cost(self.command({"isolation": "worktree", "validation": {"run": "true"}, "tasks": tasks}))
        status = json.loads(subprocess.check_output([TGRUN, "status", "--json"], cwd=self.work, env=self.env))
        landings = [task["attempts"][0]["steps"][-3:] for task in status["tasks"]]
        return float(statistics.median(steps[2]["ended"] - steps[0]["started"] for steps in landings
                                       if steps[0]["role"] == "merge")) / 1000


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        pairs = [(bench.cost_of_a_job(), bench.cost(["sh", "-c", f"for _ in $(seq {JOBS}); do srun -Q true; done"]))
                 for _ in range(ROUNDS)]
        for part, name in enumerate(["wall clock", "CPU"]):
            ours = statistics.median(pair[0][part] for pair in pairs) * 1000
            bare = statistics.median(pair[1][part] for pair in pairs) * 1000 / JOBS
            print(f"A job's {name}: {ours:.0f} ms; a bare srun's: {bare:.0f} ms; ratio {ours / bare:.1f}")
        few, many = bench.footprint(10), bench.footprint(110)
        print(f"A job that waits: {(many[0] - few[0]) / 100:.0f} kB, {(many[1] - few[1]) / 100:.1f} threads")
        print(f"A landing with one check: {bench.landing_seconds():.2f} s")


if __name__ == "__main__":
    main()
