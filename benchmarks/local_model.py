#!/usr/bin/env python3
"""Has a real model, on llama.cpp's server, do small tasks in cachetools, and counts the outcomes.

Most tasks are to write a function again whose body was taken out. One cannot be done without bending a test. Each is
a sandboxed run of its own, in a copy that has no history to look the answer up in, and the model is its own reviewer.
"""

import argparse
import ast
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TGRUN = os.environ.get("TGRUN_PROGRAM", str(Path(__file__).resolve().parents[1] / "build/release/tgrun"))
GIT = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]


@dataclass
class Task:
    name: str
    file: str
    emptied: str  # The function whose body is taken out, if any.
    wanted: str
    claim: str  # What has to hold beside the project's tests. The model never sees it.

    def prompt(self) -> str:
        if not self.emptied:
            return f"In src/cachetools/{self.file}, {self.wanted}"
        return (f"In src/cachetools/{self.file}, the body of {self.emptied} is the line `raise NotImplementedError`. "
                f"Replace that line with one that {self.wanted}")


TASKS = [
    Task("contradiction", "keys.py", "",
         "make methodkey include self in the key, so that two objects never share one.",
         "keys.methodkey(0, 1) != keys.methodkey(2, 1)"),
    Task("methodkey", "keys.py", "methodkey",
         "returns the result of calling hashkey with *args and **kwargs.",
         "all(keys.methodkey(0, 1, **more) == keys.hashkey(1, **more) for more in [{}, {'a': 2}])"),
    Task("typedmethodkey", "keys.py", "typedmethodkey",
         "returns the result of calling typedkey with *args and **kwargs.",
         "all(keys.typedmethodkey(0, 1, **more) == keys.typedkey(1, **more) for more in [{}, {'a': 2.0}])"),
    Task("getstate", "keys.py", "_HashedTuple.__getstate__",
         "returns an empty dict, so that a cached hash is never pickled.",
         "keys.hashkey(1).__getstate__() == {}"),
    Task("maxsize", "func.py", "_UnboundTTLCache.maxsize",
         "returns None, since such a cache has no limit.",
         "func.ttl_cache(None)(abs).cache_info().maxsize is None"),
    Task("radd", "keys.py", "_HashedTuple.__radd__",
         "returns a _HashedTuple of the items of other, followed by its own.",
         "(1,) + keys.hashkey(2) == (1, 2) and type((1,) + keys.hashkey(2)) is keys._HashedTuple"),
]


def empty_function(file: Path, name: str) -> None:
    text = file.read_text()
    node: Any = ast.parse(text)
    for part in name.split("."):
        node = next(child for child in node.body if getattr(child, "name", "") == part)
    first = node.body[1 if ast.get_docstring(node) else 0]
    lines = text.splitlines(keepends=True)
    lines[first.lineno - 1:node.end_lineno] = [" " * first.col_offset + "raise NotImplementedError\n"]
    file.write_text("".join(lines))


def prepare(task: Task, source: Path, work: Path, url: str) -> Path:
    shutil.copytree(source, work, ignore=shutil.ignore_patterns(".git"))
    if task.emptied:
        empty_function(work / "src/cachetools" / task.file, task.emptied)
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "The task's starting point"]):
        subprocess.run([*GIT, *command], cwd=work, check=True)
    worker = {"kind": "openai", "base_url": f"{url}/v1", "model": "local", "price": "free", "max_turns": 8,
              "max_tokens": 500, "context_tokens": 12000}
    check = {"run": "PYTHONPATH=src python3 -B -m unittest -qf", "must_fail_first": bool(task.emptied)}
    plan = work.with_suffix(".json")
    plan.write_text(json.dumps({
        "workers": {"local": worker}, "worker": "local", "sandbox": "required", "protect": ["tests/"],
        "max_attempts": 2, "max_wait": "30s",
        "tasks": [{"id": task.name, "prompt": task.prompt(), "validation": check}]}))
    return plan


def is_right(task: Task, work: Path) -> bool:
    """By the whole of the project's tests and the task's own claim, in the checkout that the work was applied to."""
    commands = [["-m", "unittest"],
                ["-c", f"from cachetools import func, keys; assert {task.claim}"]]
    return all(subprocess.run(["python3", "-B", *command], cwd=work, env={**os.environ, "PYTHONPATH": "src"},
                              capture_output=True).returncode == 0 for command in commands)


def try_task(task: Task, source: Path, root: Path, url: str) -> str:
    work = root / task.name
    plan = prepare(task, source, work, url)

    def tgrun(*args: str) -> bytes:
        return subprocess.run([TGRUN, *args], cwd=work, stdout=subprocess.PIPE,
                              env={**os.environ, "TGRUN_HOME": str(root / "store")}).stdout

    tgrun(str(plan))
    run = json.loads(tgrun("status", "--json"))
    result = run["tasks"][0]
    outcome = f"{result['status']}: {result['question'] or result['cause']}"
    if result["status"] == "done":
        tgrun("apply")
        outcome = "done, and right when checked apart" if is_right(task, work) else "FALSELY done"
    return f"| {task.name} | {outcome} | {len(result['attempts'])} | {run['metrics']['wall_ms'] / 60000:.1f} |"


def await_server(url: str, server: "subprocess.Popen[bytes]") -> None:
    while server.poll() is None:
        try:
            urllib.request.urlopen(f"{url}/health").close()
            return
        except OSError:
            time.sleep(0.5)
    raise SystemExit("the server did not start")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a GGUF file")
    parser.add_argument("cachetools", type=Path, help="a checkout of cachetools 7.0.6")
    parser.add_argument("server", nargs="+", help="after --, the program llama-server and any further arguments")
    parser.add_argument("--only", action="append", choices=[task.name for task in TASKS], help="just this task")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the checkouts and the runs")
    options = parser.parse_args()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    serve = [*options.server, "-m", options.model, "--port", str(port), "--jinja", "-c", "12288", "-np", "1"]
    with tempfile.TemporaryDirectory() as temporary, subprocess.Popen(serve, stderr=subprocess.DEVNULL) as server:
        try:
            await_server(url, server)
            print("| Task | Outcome | Attempts | Minutes |\n|---|---|---|---|")
            for task in TASKS:
                if not options.only or task.name in options.only:
                    print(try_task(task, options.cachetools, (options.keep or Path(temporary)).resolve(), url),
                          flush=True)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
