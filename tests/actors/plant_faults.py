#!/usr/bin/env python3
"""Plants one fault at a time in a copy of the engine, and fails unless the simulator's referee names each."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COPY = ROOT / "build/planted"

# The file, its right text, the wrong one, and what the referee has to say. `evolve` refuses none of these.
FAULTS = [
    ("runtime/core/control/tasks.cpp", ": state.awaiting_sync;", ": state.awaiting_write;",
     "before its (start|intent) is synced"),
    ("runtime/core/state/standing.cpp", "!ran.empty() && !ran.back()->went_well()", "false",
     "without a green gate|on red work|did not pass the gate"),
    ("runtime/core/state/batch.cpp", " || std::ranges::any_of(branch.batch->trials, is_unfinished)", "",
     "did not pass the gate"),
    ("runtime/core/schedule/conflict_turns.cpp", "&& share_a_file(state, earlier", "&& !share_a_file(state, earlier",
     "a second conflict"),
    ("runtime/core/state/closing_gate.cpp", "!= tree) state.closing.note_change(version);",
     "== tree) state.closing.note_change(version);", "green on its last tree"),
    ("runtime/core/state/check_groups.cpp", "state.plan->gate_of(state.spec(owner))", "{}", "the tests of .* are red"),
    ("runtime/core/state/closing_gate.cpp", "closing.green_at.clear();", "", "green on its last tree"),
    ("runtime/core/schedule/lock_table.cpp", "if (!are_free(names)) return false;", "", "shares a lock"),
    ("runtime/core/schedule/scheduler.cpp", "(granted_ > 0 && !state.base_is_cleared())", "granted_ > 1",
     "though a worker is free"),
]


def simulate():
    subprocess.run(["cmake", "--build", COPY / "build", "--target", "actor_tests", "-j", str(os.cpu_count())],
                   check=True, stdout=subprocess.DEVNULL)
    return subprocess.run([COPY / "build/actor_tests", "--gtest_filter=*EveryPromiseHolds*", "--gtest_fail_fast"],
                          text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def main():
    shutil.copytree(ROOT, COPY, dirs_exist_ok=True, copy_function=shutil.copy,
                    ignore=shutil.ignore_patterns("build", ".git", "node_modules"))
    subprocess.run(["cmake", "-G", "Ninja", "-S", COPY, "-B", COPY / "build", "-DTGRUN_TESTS=ON"], check=True,
                   stdout=subprocess.DEVNULL)
    missed = 0
    for name, right, wrong, complaint in FAULTS:
        text = (COPY / name).read_text()
        assert text.count(right) == 1, f"{name} no longer has: {right}"
        (COPY / name).write_text(text.replace(right, wrong))
        result = simulate()
        (COPY / name).write_text(text)
        said = re.search(f'after event [^"]*({complaint})[^"]*', result.stdout)
        missed += said is None
        print(f"{name}: {said[0] if said else 'NOT CAUGHT'}", flush=True)
    return missed


if __name__ == "__main__":
    sys.exit(main())
