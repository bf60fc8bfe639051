"""What the dashboard's server answers, and whom."""

import http.client
import json
import re
import socket
import subprocess
import urllib.parse

from support.browser import serve_dashboard
from support.project import Project, held
from support.repository import Repository, job


class DashboardClient:
    def serve(self, *args, url=None):
        if url is None:
            self.server, url = serve_dashboard(self, *args)
        address = urllib.parse.urlsplit(url)
        self.assertEqual(address.hostname, "127.0.0.1")
        self.port, self.token = address.port, urllib.parse.parse_qs(address.query)["token"][0]

    def ask(self, path, method="GET", headers=None, body=None, **query):
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        self.addCleanup(connection.close)
        connection.request(method, f"{path}?{urllib.parse.urlencode({'token': self.token, **query})}",
                           body, headers or {})
        response = connection.getresponse()
        return response.status, response.read().decode()

    def api(self, route, **query):
        status, body = self.ask(f"/api/{route}", **query)
        self.assertEqual(status, 200, body)
        return json.loads(body)

    def act(self, verb, headers=None, token=None, **fields):
        headers = {"Origin": f"http://127.0.0.1:{self.port}"} if headers is None else headers
        body = json.dumps({"run": self.run_folder().name, "verb": verb, **fields})
        return self.ask("/api/act", "POST", headers, body, token=self.token if token is None else token)

    def stop(self):
        self.server.terminate()
        self.server.wait()


class DashboardServer(DashboardClient, Project):
    def test_reading_needs_the_token_and_its_own_host_and_changes_nothing(self):
        self.run_plan([{"id": "a", "run": "echo private"}])
        run = self.run_folder().name
        self.serve()
        before = {path: path.stat().st_mtime_ns for path in self.store.rglob("*")}
        for path in ["/", "/api/runs", "/api/task"]:
            self.assertEqual(self.ask(path, run=run, task="a")[0], 200)
            for token in ["", self.token[:-1], self.token + "0", "0" * 32]:
                self.assertEqual(self.ask(path, token=token)[0], 403)
            for host in ["site.invalid", f"localhost.site.invalid:{self.port}", "127.0.0.1:1@site.invalid"]:
                self.assertEqual(self.ask(path, headers={"Host": host})[0], 403)
            for method in ["POST", "PUT", "DELETE"]:
                self.assertEqual(self.ask(path, method)[0], 405)
        for path, query in [("/api/task", {"run": run, "task": "../../x"}), ("/api/run", {"run": "../runs/" + run}),
                            ("/api/run", {}), ("/api/log", {"run": run, "task": "a", "dispatch": "9"}),
                            ("/../events.ndjson", {})]:
            self.assertEqual(self.ask(path, **query)[0], 404)
        self.assertEqual(self.ask("/", headers={"Range": "bytes=99999999-999999999"})[0], 200)
        with self.assertRaises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", self.port))
        self.assertEqual({path: path.stat().st_mtime_ns for path in self.store.rglob("*")}, before)

    def test_it_sends_only_what_is_new_and_its_end_is_not_the_runs(self):
        self.plan([{"id": "a", "run": held("go")}, {"id": "b", "deps": "a", "run": held("more")}])
        engine = self.start("plan.yaml")
        self.wait_for_file("go.started")
        self.serve()
        run = self.run_folder().name
        seen = len(self.api("run", run=run)["frames"])
        self.assertEqual(self.api("run", run=run, after=seen).keys(), {"summary", "frames"})
        self.write("go", "")
        self.wait_for_file("more.started")
        frames = self.api("run", run=run, after=seen)["frames"]
        self.assertEqual([frame["ts"] for frame in frames], [event["ts"] for event in self.events()[seen:]])
        self.server.kill()
        self.write("more", "")
        self.assertEqual(engine.wait(), 0)

    def test_a_damaged_run_hides_no_other_and_a_killed_one_is_not_live(self):
        self.run_plan([{"id": "a", "run": "true"}])
        self.log().write_text(self.log().read_text().replace("task_done", "task_gone"))
        self.plan([{"id": "a", "run": held("go")}])
        engine = self.start("plan.yaml", "--fresh")
        self.wait_for_file("go.started")
        self.serve()
        self.assertEqual([len(run["workers"]) for run in self.api("runs")["runs"]], [1])
        engine.kill()
        engine.wait()
        runs = self.api("runs")
        self.assertEqual([(run["status"], run["workers"]) for run in runs["runs"]], [("interrupted", [])])
        self.assertIn("checksum", runs["damaged"][0])

    def test_a_run_serves_it_with_dash(self):
        said = self.run_plan([{"id": "a", "run": held("go")}], "--dash", "--detach").stderr
        self.serve(url=re.search(r"http://\S+", said)[0])
        self.assertEqual(self.api("runs")["runs"][0]["status"], "running")
        for verb in ["pause", "resume"]:
            self.assertEqual(self.act(verb), (200, "{}"))
            self.assertEqual(self.json("status")["paused"], verb == "pause")
        self.write("go", "")
        self.tgrun("wait")

    def test_acting_needs_the_token_and_the_pages_origin(self):
        self.run_plan([{"id": "a", "run": "false"}], expect=1)
        self.serve()
        own = f"127.0.0.1:{self.port}"
        for headers in [{}, {"Origin": "null"}, {"Origin": "http://site.invalid"}, {"Origin": f"http://{own}0"},
                        {"Origin": "http://site.invalid", "Host": "site.invalid"}]:
            self.assertEqual(self.act("skip", headers, task="a")[0], 403)
        for token in ["", "0" * 32]:
            self.assertEqual(self.act("skip", token=token, task="a")[0], 403)
        self.assertEqual(self.ask("/api/act", run=self.run_folder().name, verb="skip", task="a")[0], 404)
        for verb in ["add", "submit", "", "--help"]:
            self.assertEqual(self.act(verb, task="a")[0], 409)
        self.assertIn('Did you mean "a"?', self.act("retry", task="aa")[1])
        self.assertEqual(self.statuses(), {"a": "failed"})
        self.assertEqual(self.act("skip", task="a"), (200, "{}"))
        self.assertEqual(self.statuses(), {"a": "skipped"})

    def test_a_token_outlasts_a_restart_but_is_nowhere_to_be_read_and_one_that_only_reads_never_acts(self):
        self.run_plan([{"id": "a", "run": "false"}], expect=1)
        self.serve("--read-only")
        self.assertEqual(self.act("skip", task="a")[0], 405)
        harmless = self.token
        self.stop()
        self.serve()
        port, token = self.port, self.token
        self.stop()
        self.serve()
        self.assertEqual(self.port, port)
        stored = b"".join(path.read_bytes() for path in self.store.rglob("*") if path.is_file())
        for secret in [harmless, token, self.token]:
            self.assertNotIn(secret.encode(), stored)
        for refused in [harmless, *(self.store / f"dashboard/act/{port}").read_text().split()]:
            self.assertEqual(self.act("skip", token=refused, task="a")[0], 403)
        self.assertEqual(self.act("skip", token=token, task="a")[0], 200)
        self.serve()
        self.assertNotEqual(self.port, port)
        self.assertEqual(self.ask("/", token=token)[0], 403)


# Sends the request in this file to the port that it names, and prints the status of the answer.
SEND = """
import re, socket, sys
request = open(sys.argv[1], "rb").read()
with socket.create_connection(("127.0.0.1", int(re.search(rb":(\\d+)", request)[1]))) as server:
    server.sendall(request)
    print("status", server.recv(12).split()[1].decode())
"""


class DashboardSummary(DashboardClient, Repository):
    def test_a_page_that_is_opened_after_the_merge_suggests_nothing_more(self):
        self.run_jobs([job("a", "touch file")])
        self.serve()
        run = self.run_folder().name
        self.assertIn("tgrun apply", self.api("run", run=run)["summary"]["overview"]["next"]["command"])
        self.git("merge", "-q", self.branch())
        for after in 0, self.json("status")["seq"]:
            self.assertIsNone(self.api("run", run=run, after=after)["summary"]["overview"]["next"])


class DashboardApprovals(DashboardClient, Repository):
    def test_an_approval_is_for_the_work_that_was_shown(self):
        self.plan(self.jobs([job("a", "echo $TGRUN_ATTEMPT > file", approve=True)]))
        self.tgrun("plan.yaml", "--detach")
        self.wait_for_status(a="waiting")
        self.serve()
        run = self.run_folder().name
        shown = self.api("changes", run=run, task="a")
        self.assertIn("\n+1\n", shown["files"][0])
        self.tgrun("reject", "a", "--why", "Once more.")
        self.wait_for_status(a="waiting")
        for verb in ["approve", "reject"]:
            status, words = self.act(verb, task="a", text="No.", subject=shown["subject"])
            self.assertEqual((status, "has moved on" in words), (409, True))
        self.assertEqual(self.act("approve", task="a")[0], 409)
        self.assertEqual(self.act("approve", task="a", subject=self.api("task", run=run, task="a")["subject"])[0], 200)
        self.tgrun("wait")
        self.assertEqual(self.landed("file"), "2\n")

    def test_a_step_on_the_machines_network_is_refused_even_with_the_token(self):
        self.run_plan([{"id": "a", "run": "false"}], expect=1)
        run = self.run_folder().name
        self.serve()
        body = json.dumps({"run": run, "verb": "skip", "task": "a"})
        (self.notes / "send.py").write_text(SEND)
        (self.notes / "request").write_text(
            f"POST /api/act?token={self.token} HTTP/1.1\r\nHost: 127.0.0.1:{self.port}\r\n"
            f"Origin: http://127.0.0.1:{self.port}\r\nContent-Length: {len(body)}\r\n\r\n{body}")
        send = 'python3 "$NOTES/send.py" "$NOTES/request"'
        for sandbox in [self.sandbox(network=True), "off"]:
            self.run_plan({"sandbox": sandbox, "tasks": [{"id": "step", "run": send}]}, "--fresh")
            self.assertEqual(self.tgrun("result").stdout, "status 403\n")
        self.assertEqual(self.json("status", "--run", run)["progress"]["failed"], 1)
        self.assertEqual(subprocess.check_output(send, shell=True, env=self.env), b"status 200\n")
