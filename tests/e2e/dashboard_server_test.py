"""What the dashboard's server answers, and whom."""

import http.client
import json
import re
import socket
import urllib.parse

from support.browser import serve_dashboard
from support.project import Project, held


class DashboardServer(Project):
    def serve(self, url=None):
        if url is None:
            self.server, url = serve_dashboard(self)
        address = urllib.parse.urlsplit(url)
        self.assertEqual(address.hostname, "127.0.0.1")
        self.port, self.token = address.port, urllib.parse.parse_qs(address.query)["token"][0]

    def ask(self, path, method="GET", headers=None, **query):
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        self.addCleanup(connection.close)
        connection.request(method, f"{path}?{urllib.parse.urlencode({'token': self.token, **query})}",
                           headers=headers or {})
        response = connection.getresponse()
        return response.status, response.read().decode()

    def api(self, route, **query):
        status, body = self.ask(f"/api/{route}", **query)
        self.assertEqual(status, 200, body)
        return json.loads(body)

    def test_it_needs_the_token_and_its_own_host_and_only_reads(self):
        self.run_plan([{"id": "a", "run": "echo private"}])
        run = self.run_folder().name
        before = {path: path.stat().st_mtime_ns for path in self.store.rglob("*")}
        self.serve()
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
        self.serve(re.search(r"http://\S+", said)[0])
        self.assertEqual(self.api("runs")["runs"][0]["status"], "running")
