"""The programs in examples/embedding."""

import json
import subprocess
import urllib.error
import urllib.request
from pathlib import Path

from support.project import ROOT, TGRUN, Project, wait_for


class Embedding(Project):
    def test_the_short_program_is_the_one_in_the_manual_and_greets(self):
        source = (ROOT / "examples/embedding/hello.cpp").read_text()
        self.assertLessEqual(len(source.splitlines()), 20)
        self.assertIn(source, (ROOT / "docs/embedding.md").read_text())
        done = subprocess.run(Path(TGRUN).with_name("hello"), cwd=self.work, env=self.env, capture_output=True)
        self.assertEqual((done.stdout, done.stderr), (b"Hello, world\n", b""))
        self.assertFalse(self.store.exists())

    def serve(self):
        service = self.enterContext(subprocess.Popen([Path(TGRUN).with_name("job_service"), self.store], cwd=self.work,
                                                     env=self.env, stdout=subprocess.PIPE, text=True))
        self.addCleanup(service.kill)
        self.url = service.stdout.readline().strip()
        return service

    def ask(self, path, body=None, method=None):
        request = urllib.request.Request(self.url + path, body, {"Content-Type": "text/plain"}, method=method)
        with urllib.request.urlopen(request) as response:
            return response.read().decode()

    def status(self, job):
        return json.loads(self.ask(f"/jobs/{job}"))["status"]

    def test_the_job_service_runs_cancels_and_after_a_restart_resumes(self):
        self.write("../bin/wc", f'#!/bin/sh\nuntil test -e {self.work}/go; do sleep 0.01; done\nexec /usr/bin/wc "$@"')
        (self.root / "bin/wc").chmod(0o755)
        self.env["PATH"] = f"{self.root / 'bin'}:{self.env['PATH']}"
        service = self.serve()
        kept, dropped = self.ask("/jobs", b"one; two $(three)"), self.ask("/jobs", b"four")
        self.ask(f"/jobs/{dropped}", method="DELETE")
        for path, body in [("/jobs", b" "), ("/jobs", b"\xff"), ("/jobs/none", None), (f"/jobs/{kept}/result", None)]:
            with self.assertRaises(urllib.error.HTTPError) as refusal:
                self.ask(path, body)
            self.assertEqual(refusal.exception.code, 400)
        service.terminate()
        self.assertEqual(service.wait(), 0)

        self.write("go", "")
        self.serve()
        wait_for(lambda: (self.status(kept), self.status(dropped)) == ("done", "failed"), "both jobs")
        self.assertEqual(self.ask(f"/jobs/{kept}/result"), "3 words, 17 bytes\n")
