"""A user's folder and store, for tests that drive the built program."""

import json
import os
import signal
import subprocess
import tempfile
import time
import unittest
import uuid
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TGRUN = os.environ.get("TGRUN_PROGRAM", str(ROOT / "build/release/tgrun"))
PATIENCE_SECONDS = 120
PASS = "echo 'VERDICT: PASS — I looked'"


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.005)


def is_sanitized():
    return b"__asan_init" in Path(TGRUN).read_bytes()


def held(name):
    """A shell command that leaves the file `name`.started, and ends once there is a file `name`."""
    return f"touch {name}.started; until test -e {name}; do sleep 0.01; done"


def sealed(event):
    """The event as a line of the log, with a checksum that is right."""
    body = json.dumps({key: value for key, value in event.items() if key != "crc"}, separators=(",", ":"))[:-1]
    return f'{body},"crc":"{zlib.crc32(body.encode()):08x}"}}\n'


def staffed(tasks, worker="echo worked", reviewer=PASS, **keys):
    """A plan whose worker and reviewer are these commands. Without a sandbox, they can leave notes for the test."""
    workers = {"w": {"kind": "command", "run": worker}, "r": {"kind": "command", "run": reviewer}}
    return {"workers": workers, "worker": "w", "reviewer": "r", "tasks": tasks, "sandbox": "off", **keys}


class Project(unittest.TestCase):
    maxDiff = None
    wrapper = ()  # The command that tgrun and git are started through.
    tgrun_command = (TGRUN,)

    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.work = self.root / "work"
        self.store = self.root / "store"
        self.work.mkdir()
        (self.root / "home").mkdir()
        self.mark = uuid.uuid4().hex
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(self.root / "home"), "TGRUN_HOME": str(self.store),
                    "TGRUN_TEST_MARK": self.mark}
        self.addCleanup(self.end_own_processes)

    def write(self, name, content):
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, name):
        return (self.work / name).read_text()

    def lines(self, name):
        return self.read(name).splitlines() if self.exists(name) else []

    def exists(self, name):
        return (self.work / name).exists()

    def configure(self, **keys):
        self.write("../home/.config/tgrun/config.yaml", json.dumps(keys))

    def plan(self, plan):
        """Writes plan.yaml from text, a plan, or a list of tasks."""
        if isinstance(plan, list):
            plan = {"tasks": plan}
        self.write("plan.yaml", plan if isinstance(plan, str) else json.dumps(plan, indent=1))

    def tgrun(self, *args, expect=0, text=True, **options):
        options.setdefault("cwd", self.work)
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run([*self.wrapper, *self.tgrun_command, *map(str, args)], env=self.env, capture_output=True,
                              text=text, timeout=PATIENCE_SECONDS, **options)
        self.assertEqual(done.returncode, expect, f"tgrun {args}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
        return done

    def run_plan(self, plan, *args, expect=0, **options):
        self.plan(plan)
        return self.tgrun("plan.yaml", *args, expect=expect, **options)

    def start(self, *args):
        """An engine in the background, in a process group of its own as a shell would give it."""
        errors = self.enterContext(open(self.root / "background.err", "ab"))
        engine = subprocess.Popen([*self.wrapper, TGRUN, *args], cwd=self.work, env=self.env, stdin=subprocess.DEVNULL,
                                  stdout=subprocess.DEVNULL, stderr=errors, start_new_session=True)
        self.addCleanup(engine.wait)
        self.addCleanup(engine.kill)
        return engine

    def wait_for_status(self, **wanted):
        def holds():
            done = subprocess.run([TGRUN, "status", "--json"], cwd=self.work, env=self.env, capture_output=True)
            tasks = json.loads(done.stdout)["tasks"] if done.returncode == 0 else []
            return wanted.items() <= {task["id"]: task["status"] for task in tasks}.items()
        wait_for(holds, wanted)

    def wait_for_file(self, *names):
        wait_for(lambda: all(map(self.exists, names)), names)

    def json(self, *args, **options):
        return json.loads(self.tgrun(*args, "--json", **options).stdout)

    def task(self, name):
        return self.json("show", name)

    def statuses(self):
        return {task["id"]: task["status"] for task in self.json("status")["tasks"]}

    def run_folder(self):
        return self.store / "runs" / self.json("list")[0]["run"]

    def log(self):
        return self.run_folder() / "events.ndjson"

    def events(self):
        return [json.loads(line) for line in self.log().read_text().splitlines()]

    def git(self, *args):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        return subprocess.run([*self.wrapper, "git", *identity, *args], cwd=self.work, env=self.env, check=True,
                              capture_output=True, text=True).stdout

    def own_processes(self):
        """The living processes that this test started, known by a variable that they inherit."""
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            try:
                if self.mark.encode() in (folder / "environ").read_bytes():
                    found.append(int(folder.name))
            except OSError:
                pass  # It ended while we looked, or is another user's.
        return found

    def end_own_processes(self):
        for pid in self.own_processes():
            try:
                os.kill(pid, signal.SIGKILL)
            except ProcessLookupError:
                pass
