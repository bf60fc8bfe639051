#!/usr/bin/env python3
"""Gives a real model on llama.cpp's server ten small coding tasks with hold-out checks, and counts the outcomes."""

import argparse
import collections
import json
import os
import socket
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Any

TGRUN = Path(__file__).resolve().parents[1] / "build/release/tgrun"

# The function to write, what it returns, and what the hold-out asserts of it.
TASKS = [
    ("add(a, b)", "the sum of two numbers", "add(2, 3) == 5 and add(-1, 1) == 0"),
    ("is_even(n)", "whether n is even", "is_even(4) and not is_even(7)"),
    ("reverse(text)", "the text backwards", "reverse('abc') == 'cba' and reverse('') == ''"),
    ("largest(numbers)", "the largest number of a list", "largest([-3, -1, -2]) == -1"),
    ("factorial(n)", "the factorial of n", "factorial(0) == 1 and factorial(5) == 120"),
    ("count_words(text)", "the number of words in the text", "count_words(' a  b c ') == 3"),
    ("clamp(n, low, high)", "n, limited to that range", "[clamp(n, 1, 3) for n in (0, 2, 9)] == [1, 2, 3]"),
    ("unique(items)", "a list of the items in order, without repeats", "unique([2, 1, 2, 3, 1]) == [2, 1, 3]"),
    ("is_prime(n)", "whether n is prime", "[n for n in range(12) if is_prime(n)] == [2, 3, 5, 7, 11]"),
    ("fizzbuzz(n)", "'Fizz' for a multiple of 3, 'Buzz' for one of 5, 'FizzBuzz' for both, else str(n)",
     "[fizzbuzz(n) for n in (3, 5, 7, 15)] == ['Fizz', 'Buzz', '7', 'FizzBuzz']"),
]


def write_project(root: Path, url: str) -> None:
    tasks = []
    for signature, result, claim in TASKS:
        name = signature.partition("(")[0]
        (root / "hidden" / name).mkdir(parents=True)
        (root / "hidden" / name / "check.py").write_text(f"from {name} import {name}\nassert {claim}\n")
        tasks.append({"id": name,
                      "prompt": f"Use the tool write to create {name}.py, with a Python function {signature} "
                                f"that returns {result}.",
                      "validation": {"run": "python3 -B check.py", "holdout": f"../hidden/{name}", "timeout": "20s"}})
    worker = {"kind": "openai", "base_url": f"{url}/v1", "model": "local", "price": "free", "max_turns": 3,
              "max_tokens": 200, "context_tokens": 8000}
    subprocess.run(["git", "init", "-q", root / "work"], check=True)
    (root / "work/plan.json").write_text(json.dumps({
        "workers": {"local": worker}, "worker": "local", "max_attempts": 1, "max_wait": "30s", "tasks": tasks}))


def await_server(url: str, server: "subprocess.Popen[bytes]") -> None:
    while server.poll() is None:
        try:
            urllib.request.urlopen(f"{url}/health").close()
            return
        except OSError:
            time.sleep(0.5)
    raise SystemExit("the server did not start")


def outcome_of(task: dict[str, Any], root: Path) -> str:
    if task["status"] == "done":
        check = (root / "hidden" / task["id"] / "check.py").read_text()
        holds = subprocess.run(["python3", "-B", "-c", check], cwd=root / "work").returncode == 0
        return "done, and right when checked apart" if holds else "FALSELY done"
    causes = {"hold-out": "stopped by the hold-out check", "max_turns": "out of turns",
              "no verdict": "green, but the model gave no clear verdict", "FAIL": "green, but the model said FAIL"}
    return next((text for part, text in causes.items() if part in (task["cause"] or "")), str(task["cause"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a GGUF file")
    parser.add_argument("server", nargs="+", help="after --, the program llama-server and any further arguments")
    options = parser.parse_args()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    serve = [*options.server, "-m", options.model, "--port", str(port), "--jinja", "-c", "8192", "-np", "1",
             "--temp", "0"]
    with tempfile.TemporaryDirectory() as temporary, subprocess.Popen(serve, stderr=subprocess.DEVNULL) as server:
        root = Path(temporary)

        def tgrun(*args: str) -> "subprocess.CompletedProcess[bytes]":
            return subprocess.run([TGRUN, *args], cwd=root / "work", stdout=subprocess.PIPE,
                                  env={**os.environ, "TGRUN_HOME": str(root / "store")})

        try:
            write_project(root, url)
            await_server(url, server)
            print(f"The run exited with {tgrun('plan.json', '-j1').returncode}.")
        finally:
            server.terminate()
        tgrun("apply")
        tasks = json.loads(tgrun("status", "--json").stdout)["tasks"]
        for outcome, count in collections.Counter(outcome_of(task, root) for task in tasks).most_common():
            print(f"| {outcome} | {count} |")


if __name__ == "__main__":
    main()
