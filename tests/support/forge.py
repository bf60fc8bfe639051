"""A user's repository with a remote on a forge: a bare repository, and the stand-in of forge_cli.py."""

import contextlib
import json
import subprocess
import sys
from pathlib import Path

from support.project import PATIENCE_SECONDS, TGRUN
from support.repository import Repository

RIGHTS = {"me": "write", "maintainer": "admin", "triager": "read"}


class OnForge(Repository):
    host, program = "github.com", "gh"

    def setUp(self):
        super().setUp()
        self.forge = self.root / "forge"
        (self.forge / "bin").mkdir(parents=True)
        self.env["PATH"] = f"{self.forge}/bin:{self.env['PATH']}"
        for program in "gh", "glab":
            self.install(program, f'exec {sys.executable} -BSE {Path(__file__).with_name("forge_cli.py")} '
                                  f'{self.forge} {program} "$@"')
        (self.forge / "state.json").write_text(json.dumps(
            {"host": self.host, "login": self.program, "projects": {}, "requests": [], "threads": [], "calls": 0}))
        self.git("config", "--global", f"url.{self.forge}/.insteadOf", f"https://{self.host}/")
        self.add_project("acme/app", "origin")

    def install(self, program, script):
        (self.forge / "bin" / program).write_text(f"#!/bin/sh\n{script}\n")
        (self.forge / "bin" / program).chmod(0o755)

    def forge_state(self):
        return json.loads((self.forge / "state.json").read_text())

    @contextlib.contextmanager
    def on_forge(self):
        yield (state := self.forge_state())
        (self.forge / "state.json").write_text(json.dumps(state))

    def add_project(self, path, remote, parent=None):
        self.git("clone", "-q", "--bare", ".", f"{self.forge}/{path}.git")
        self.git("remote", "add", remote, f"https://{self.host}/{path}.git")
        with self.on_forge() as state:
            state["projects"][path] = {"id": len(state["projects"]) + 1, "parent": parent, "rights": RIGHTS,
                                       "issues": {}}

    def remote_git(self, *args, project="acme/app"):
        return self.git("-C", f"{self.forge}/{project}.git", *args).strip()

    def remote_branches(self, project="acme/app"):
        return self.remote_git("branch", "--format=%(refname:short)", project=project).split()

    def pushed_files(self):
        return self.remote_git("ls-tree", "--name-only", self.request()["branch"]).split()

    def push_as_other(self, branch, name):
        """Somebody else adds a file on a branch of the forge."""
        self.git("clone", "-q", "-b", branch, f"{self.forge}/acme/app.git", f"../{name}")
        self.write(f"../{name}/{name}", "theirs\n")
        for words in ["add", name], ["commit", "-qm", f"Add {name}"], ["push", "-q"]:
            self.git("-C", f"../{name}", *words)

    def request(self):
        request, = self.forge_state()["requests"]
        return request

    def comment(self, *notes, path=None, resolved=False, **more):
        """Adds a thread. Each note is its author and its text."""
        with self.on_forge() as state:
            first = sum(len(thread["notes"]) for thread in state["threads"]) + 1
            state["threads"].append({"path": path, "resolved": resolved, "notes": [
                {"id": number, "by": by, "text": text, **more} for number, (by, text) in enumerate(notes, first)]})

    def killed_at_call(self, number, *args):
        """Runs tgrun, and has it killed once the forge has answered so many calls. False if it ended before."""
        with self.on_forge() as state:
            state.update(calls=0, kill_at=number)
        done = subprocess.run(["sh", "-c", f'echo $$ > {self.forge}/pid; exec "$@"', "sh", TGRUN, *args], cwd=self.work,
                              env=self.env, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
        with self.on_forge() as state:
            del state["kill_at"]
        self.assertIn(done.returncode, [0, -9], done.stderr)
        return done.returncode != 0
