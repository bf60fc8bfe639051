"""Reads the commands that a page shows, and holds what they print against the page."""

import re
from dataclasses import dataclass

# What differs from run to run: ids and commits, times, sizes, and folders.
VARYING = re.compile(r"\b[0-9a-f]{10,40}\b|\b[0-9.]+(?:ms|s|m ?[0-9]+s)\b|\b[0-9]+ MiB|(?<![\w.:/])/[\w./-]+")
LEFT_OUT = "…"


@dataclass
class Session:
    command: str
    output: list  # The lines that the page shows for it.
    start: int  # Where its block is in the page.


def sessions_in(page):
    """Each command of the `console` blocks, which follows `$ `."""
    sessions = []
    for block in re.finditer(r"^```console\n(.*?)^```", page.read_text(), re.S | re.M):
        for line in block[1].splitlines():
            if line.startswith("$ "):
                sessions.append(Session(line[2:], [], block.start()))
            else:
                sessions[-1].output.append(line)
    return sessions


def steady(line):
    return " ".join(VARYING.sub("*", line).split())


def assert_shows(test, printed, shown):
    """Each shown line was printed, and in that order. `…` stands for any text."""
    lines = map(steady, printed.splitlines())
    for wanted in filter(None, map(steady, shown)):
        pattern = ".*".join(re.escape(part.strip()) for part in wanted.split(LEFT_OUT))
        if wanted != LEFT_OUT and not any(re.fullmatch(pattern, line) for line in lines):
            test.fail(f"The page shows\n{wanted}\nbut at that point no such line was printed:\n{printed}")
