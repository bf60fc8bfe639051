#!/usr/bin/python3
"""Opens the dashboard on a run of 50 tasks and on one of 5,000, in turns, and drags each graph about."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from figures import spread
from graphs import layers

ROOT = Path(__file__).resolve().parents[1]
TGRUN = ROOT / "build/release/tgrun"
SIZES = {50: 10, 5000: 100}  # The tasks of a run, and of each of its layers.

# From the start of the navigation to the frame after the one that first holds the graph.
WATCH_OPENING = """
window.opened = new Promise(done => new MutationObserver((_, observer) => {
  if (!document.querySelector(".card, .shape")) return;
  observer.disconnect();
  requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now())));
}).observe(document, {childList: true, subtree: true}));
"""

# Moves the mouse by 12 pixels in each of 120 frames with its button down, and gives the time of each frame.
DRAG = """
const [done, frame, times] = [arguments[0], document.querySelector(".frame"), []];
const mouse = (type, step) => frame.dispatchEvent(new MouseEvent(type, {bubbles: true, view: window, buttons: 1,
  clientX: 900 - 12 * Math.min(step, 120 - step), clientY: 500 - 4 * Math.min(step, 120 - step)}));
mouse("mousedown", 0);
const next = (step, last) => requestAnimationFrame(now => {
  if (step > 0) times.push(now - last);
  mouse(step < 120 ? "mousemove" : "mouseup", step);
  step < 120 ? next(step + 1, now) : done(times);
});
next(0, 0);
"""


@dataclass
class Measure:
    opening_ms: float
    fitted_frames_ms: list[float]
    close_frames_ms: list[float]


def make_run(folder: Path, count: int) -> None:
    tasks = [{"id": task.name, "run": task.command, "phase": f"phase {n % 4}", "deps": task.deps}
             for n, task in enumerate(layers("true", count, SIZES[count]))]
    folder.mkdir()
    subprocess.run([TGRUN, "-", "-q"], input=json.dumps({"tasks": tasks}), text=True, cwd=folder, check=True)


def measure(browser: Any, folder: Path) -> Measure:
    """With a new server each time, so that reading the log is part of the opening."""
    with subprocess.Popen([TGRUN, "dash"], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout is not None
            browser.get(server.stdout.readline().decode().strip())
            opening_ms = browser.execute_async_script("opened.then(arguments[0])")
            fitted = browser.execute_async_script(DRAG)
            browser.find_element("css selector", "[type=search]").send_keys("t25\n")
            browser.find_element("css selector", ".evidence h3")
            close = browser.execute_async_script(DRAG)
            browser.get("about:blank")
            return Measure(opening_ms, fitted, close)
        finally:
            server.terminate()


def frame_times(rounds: list[list[float]]) -> str:
    times = [time for frames in rounds for time in frames]
    return f"{statistics.median(times):.0f}, {statistics.quantiles(times, n=20)[-1]:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    subprocess.run([ROOT / "scripts/build", "--tests"], check=True)
    sys.path.append(str(ROOT / "tests"))
    from support.browser import start_chromium  # type: ignore[import]

    with tempfile.TemporaryDirectory() as temporary, start_chromium() as browser:
        os.environ["TGRUN_HOME"] = f"{temporary}/store"
        browser.implicitly_wait(60)
        browser.set_script_timeout(300)
        browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": WATCH_OPENING})
        folders = [Path(temporary, str(count)) for count in SIZES]
        for folder, count in zip(folders, SIZES):
            make_run(folder, count)
        measure(browser, folders[0])  # The browser's own first page is slow, which would flatter the ratio.
        small, large = zip(*[[measure(browser, folder) for folder in folders] for _ in range(rounds)])
    print("| Tasks | Opening, s | A frame with all in view, ms | A frame close up, ms |\n|---|---|---|---|")
    for count, measures in zip(SIZES, (small, large)):
        print(f"| {count:,} | {spread([one.opening_ms / 1000 for one in measures])} "
              f"| {frame_times([one.fitted_frames_ms for one in measures])} "
              f"| {frame_times([one.close_frames_ms for one in measures])} |")
    print(f"\nRatio of the openings: {spread([b.opening_ms / a.opening_ms for a, b in zip(small, large)])}")


if __name__ == "__main__":
    main()
