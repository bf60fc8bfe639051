"""A real terminal, in a tmux server of the test's own."""

import subprocess

from support.project import wait_for


class Terminal:
    def __init__(self, test, command, columns=100, rows=24):
        self.call = ["tmux", "-u", "-f", "/dev/null", "-S", str(test.root / f"tmux-{id(self)}")]
        self.options = {"cwd": test.work, "env": {**test.env, "LANG": "C.UTF-8", "SHELL": "/bin/sh"}}
        self.tmux("new-session", "-d", "-x", columns, "-y", rows, f"{command}; echo exited $?; sleep 999")
        test.addCleanup(self.tmux, "kill-server")

    def tmux(self, *args):
        return subprocess.run([*self.call, *map(str, args)], check=True, capture_output=True, encoding="utf-8",
                              **self.options).stdout

    def text(self, *options):
        """All that it shows and has scrolled away."""
        return self.tmux("capture-pane", "-p", "-S", "-", *options).rstrip()

    def wait_for(self, part):
        try:
            wait_for(lambda: part in self.text(), part)
        except AssertionError as error:
            raise AssertionError(f"{error} in:\n{self.text()}") from None
        return self.text()
