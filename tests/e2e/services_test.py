"""`services`: servers beside each executor and each check."""

import json
import socket

import yaml
from support.project import Project, held, wait_for
from support.repository import Repository, job

FETCH = "python3 -c 'import socket, sys; print(socket.create_connection((\"127.0.0.1\", {})).recv(99).decode())'"
SERVER = """import socket, sys
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
print("listening", flush=True)
while True:
    server.accept()[0].sendall(sys.argv[2].encode())
"""
BROKEN = {"run": "echo no such database; exit 3", "ready": "false"}


def saying(word, port=8123):
    """A server that tells each client this word."""
    return {"run": f"python3 server.py {port} {word}", "ready": FETCH.format(port)}


def hears(word, port=8123):
    return f'test "$({FETCH.format(port)})" = {word}'


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class ServicesInSlots(Repository):
    def setUp(self):
        super().setUp()
        self.commit({"server.py": SERVER})

    def steps(self, task):
        return [(step["role"], step["status"]) for one in self.task(task)["attempts"] for step in one["steps"]]

    def test_each_step_has_its_own_on_the_same_port_and_a_reviewer_has_none(self):
        meet = 'touch "$NOTES/$TGRUN_TASK"; until test -e "$NOTES/a" -a -e "$NOTES/b"; do sleep 0.01; done'
        tasks = [job(name, f"cat > prompt-{name}; {meet}; {hears(name)}", hears(name)) for name in "ab"]
        self.run_jobs(tasks, services={"web": saying("$TGRUN_TASK")},
                      reviewer=f"! {FETCH.format(8123)} && echo 'VERDICT: PASS - alone'")
        self.assertIn("web: python3 server.py", self.landed("prompt-a"))
        self.assertIn("web | listening", self.tgrun("logs", "a").stdout)
        self.assertIn("Service web:", self.tgrun("show", "a").stdout)
        self.assertEqual(self.own_processes(), [])

    def test_equal_checks_beside_different_services_each_run_on_the_last_tree(self):
        check = f'test -e late && {FETCH.format(8123)} >> "$NOTES/heard" || test ! -e late'
        tasks = [job(name, f"touch {name}", check, services={"web": saying(name)}) for name in "ab"]
        self.run_jobs([*tasks, job("c", "touch late", deps=["a", "b"])])
        self.assertEqual(set(self.note("heard").split()), {"a", "b"})

    def test_one_that_does_not_start_costs_nothing_and_shows_its_log(self):
        task = job("a", 'touch "$NOTES/paid"', services={"db": BROKEN})
        errors = self.run_jobs([task], expect=1).stderr
        self.assertIn("the service db did not start: it exited with status 3\n  | db | no such database", errors)
        self.assertEqual((self.note("paid"), len(self.task("a")["attempts"])), (None, 1))
        self.assertRegex(self.tgrun("doctor", "plan.yaml", expect=1).stdout, r"of a: .* db did not .*\n +\| db \| no s")
        task["services"]["db"] = saying("up")
        self.run_jobs([task])
        self.assertEqual(self.failures("a"), [None])

    def test_one_of_the_plan_that_fails_on_the_base_stops_the_run(self):
        errors = self.run_jobs([job(name, 'touch "$NOTES/paid"') for name in "ab"], validation={"run": "true"},
                               services={"db": {"run": "sleep 600", "ready": "echo refused; false", "timeout": "0.1s"}},
                               expect=1).stderr
        self.assertRegex(errors, r"nothing was spent: .*service db did not start: its `ready`.*\n +\| db \| refused")
        self.assertIsNone(self.note("paid"))

    def test_one_that_fails_for_a_check_alone_is_not_the_works_fault(self):
        service = saying("up")
        service["run"] = f'if test $TGRUN_ROLE = gate && mkdir "$NOTES/once"; then exit 1; fi; {service["run"]}'
        self.run_jobs([job("a", "touch a", "true", max_attempts=1, services={"web": service})])
        self.assertIn(("gate", "lost"), self.steps("a"))
        service["run"] = f'test $TGRUN_ROLE != gate && {saying("up")["run"]}'
        self.run_jobs([job("a", 'touch a; echo >> "$NOTES/paid"', "true", services={"web": service})], expect=1)
        self.assertEqual(self.note("paid"), "\n")

    def test_work_that_breaks_one_is_told_so_and_can_mend_it(self):
        work = ('if test $TGRUN_ATTEMPT = 1; then sed -i "1i import typo" server.py; '
                'else grep -q "No module named .typo" && sed -i 1d server.py && touch a; fi')
        self.run_jobs([job("a", work, hears("up"))], services={"web": saying("up")})
        self.assertIn("though it starts without the work", self.failures("a")[0])
        self.assertEqual(self.landed("server.py"), SERVER)

    def test_one_that_dies_whatever_the_work_is_named_and_costs_one_executor(self):
        service = {"run": "echo $$ > /tmp/pid; exec sleep 600", "ready": "test -s /tmp/pid"}
        check = "pid=$(cat /tmp/pid); kill -9 $pid; while kill -0 $pid; do sleep 0.01; done; false"
        self.run_jobs([job("a", 'touch a; echo >> "$NOTES/paid"', check)], services={"web": service}, expect=1)
        self.assertIn("During the check, the service web ", self.task("a")["cause"])
        self.assertEqual(self.note("paid"), "\n")

    def test_it_gets_no_key_of_the_worker_and_its_log_holds_no_secret(self):
        self.env.update(OPENAI_API_KEY="sk-of-the-worker-0123456789", PASSWORD="hunter2-hunter2-hunter2")
        plan = self.jobs([job("a", 'test -n "$OPENAI_API_KEY" && touch a')], env={"DB_PASSWORD": "${PASSWORD}"},
                         services={"db": {"run": 'echo "key=${OPENAI_API_KEY:+set}. $DB_PASSWORD"; touch "$TMPDIR/up"',
                                          "ready": 'test -e "$TMPDIR/up"'}})
        plan["workers"]["w"]["env"] = {"OPENAI_API_KEY": "${OPENAI_API_KEY}"}
        self.run_plan(plan)
        self.assertIn("db | key=. ", self.tgrun("logs", "a").stdout)
        stored = b"".join(file.read_bytes() for file in self.run_folder().rglob("*") if file.is_file())
        self.assertNotIn(b"hunter2", stored)

    def test_an_edit_gates_the_work_again(self):
        tasks = [job("a", 'touch a; echo >> "$NOTES/paid"', hears("new"), max_attempts=1)]
        self.run_jobs(tasks, services={"web": saying("old")}, expect=1)
        self.assertIn("Only gated again", self.run_jobs(tasks, services={"web": saying("new")}).stderr)
        self.assertEqual(self.note("paid"), "\n")

    def test_a_models_services_never_run_beside_the_users_checks(self):
        draft = {"services": {"web": saying("up")}, "tasks": [{"id": "a", "prompt": "x"}]}
        self.configure(workers={"w": {"run": f"sh {self.root}/home/say"}}, worker="w")
        self.write("../home/say", f"cat <<'END'\n{json.dumps(draft)}\nEND\n")
        plan = yaml.safe_load(self.tgrun("plan", "Do it", "--gate", "true", "-o", "-").stdout)
        self.assertEqual([part.get("services") for part in [plan, *plan["tasks"]]], [None, draft["services"], None])
        self.run_jobs([job("a", "touch a")])
        added = json.dumps({"id": "b", "run": "true", "services": draft["services"]})
        self.assertIn("that person's checks", self.tgrun("add", "-", "--from-model", input=added, expect=2).stderr)


class ServicesWithoutSandbox(Project):
    def setUp(self):
        super().setUp()
        self.write("server.py", SERVER)
        self.port = free_port()

    def test_tasks_take_turns_at_a_fixed_port(self):
        tasks = [{"id": name, "run": hears(name, self.port)} for name in "abc"]
        done = self.run_plan({"services": {"web": saying("$TGRUN_TASK", self.port)}, "tasks": tasks})
        self.assertIn("one at a time", done.stderr)
        self.assertNotIn("lost", done.stderr)
        self.plan({"services": {"web": saying("x", "$((8000 + TGRUN_SLOT))")}, "tasks": tasks})
        self.tgrun("validate", "plan.yaml", "--strict")

    def test_another_server_on_its_port_is_not_taken_for_it(self):
        self.enterContext(socket.create_server(("127.0.0.1", self.port)))
        service = {**saying("up", self.port), "ready": "true"}
        errors = self.run_plan([{"id": "a", "run": "sleep 1", "services": {"web": service}}], expect=1).stderr
        self.assertRegex(errors, r"(?s)its port is taken.*Address already in use")

    def test_they_start_in_order_may_go_to_the_background_and_end_with_the_step(self):
        services = {"one": {"run": "setsid sleep 600 & echo $TMPDIR > one", "ready": "test -s one"},
                    "two": {"run": "test -s one; touch two; sleep 600", "ready": "test -e two"}}
        self.plan([{"id": "a", "run": held("go"), "services": services}])
        engine = self.start("plan.yaml")
        self.wait_for_file("go.started")
        engine.terminate()
        self.assertEqual(engine.wait(), 143)
        wait_for(lambda: not self.own_processes(), "its services to end")
        self.assertFalse(self.exists(self.read("one").strip()))

    def test_the_commands_own_end_is_the_steps(self):
        service = {"db": {"run": "touch $TMPDIR/up; sleep 600", "ready": "test -e $TMPDIR/up"}}
        errors = self.run_plan({"services": service, "tasks": [
            {"id": "a", "run": "exit 7"}, {"id": "b", "run": "kill -SEGV $$"},
            {"id": "c", "run": "sleep 600", "timeout": "2s"}]}, expect=1).stderr
        for end in ["exited with status 7", "was killed by SIGSEGV", "timed out"]:
            self.assertIn(f"the command {end}", errors)

    def test_a_bad_one_is_refused_with_its_place(self):
        for services, complaint in [("{db: postgres}", "must be a map with"), ("{db: {run: x}}", 'needs a "ready"'),
                                    ("{a/b: {run: x, ready: x}}", "no name for a service"), ("[db]", "must be a map"),
                                    ("{db: {run: x, redy: x}}", '"ready"'), ("{db: {run: '', ready: x}}", "is empty")]:
            self.plan(f"services: {services}\ntasks: [{{id: a, run: x}}]")
            self.assertRegex(self.tgrun("validate", "plan.yaml", expect=2).stderr, rf"plan.yaml:1:\d+: .*{complaint}")
