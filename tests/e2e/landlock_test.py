"""Where bubblewrap is unusable, Landlock and seccomp confine a step. sandbox_test.py has the tries at the boundary."""

import socket
import textwrap
from pathlib import Path

from e2e.reach_test import TOKEN, Reach, fetch, tunnel
from support.container import enter_container
from support.project import PASS, wait_for
from support.repository import await_note, job
from support.web_server import WebServer


class UnderLandlock(Reach):
    def setUp(self):
        super().setUp()
        enter_container(self)

    def python(self, program):
        self.commit({"program.py": textwrap.dedent(program)})
        return "python3 program.py"

    def test_doctor_says_which_way_is_used(self):
        found, = [one for one in self.json("doctor") if one["subject"] == "sandbox"]
        self.assertRegex(f"{found['state']} {found['detail']} {found['remedy']}", "(?s)^note .*Landlock.*AppArmor")

    def test_a_step_has_a_home_folder_with_its_settings_and_caches_and_a_temporary_folder(self):
        self.write("../home/dotfiles/git", f"[alias]\nsave = commit -q --allow-empty -m x\n[github]\ntoken = {TOKEN}\n")
        (self.root / "home/.gitconfig").symlink_to("dotfiles/git")
        self.write("../home/.local/share/pnpm/store/mine", "")
        self.env["XDG_CACHE_HOME"] = str(self.root / "cache")
        kept = "~/.npm/x ~/.local/share/pnpm/store/x $XDG_CACHE_HOME/pip/x"
        first = f'git config --global a.b c && git save && ! grep {TOKEN} ~/.gitconfig && ' \
                f'touch {kept} ~/.new "$TMPDIR/x" && echo "$TMPDIR"'
        second = f'ls {kept} && ! ls ~/.new && ! ls ~/.local/share/pnpm/store/mine && cat "$TGRUN_OUTPUTS"/*'
        self.run_jobs([job("a", first, "test ! -e ~/.npm/x"), job("b", second, deps="a")], max_attempts=1)
        self.assertFalse(Path(self.tgrun("result", "b").stdout.split()[-1]).exists())
        self.assertEqual(sorted(path.name for path in (self.root / "home").iterdir()),
                         [".gitconfig", ".local", "dotfiles"])

    def test_the_store_and_a_holdout_stay_hidden_where_all_else_is_readable(self):
        hidden = self.write("../hidden/secret.sh", "true").parent
        self.write("../home/letter", "dear")
        self.write("../home/.ssh/id_test", TOKEN)
        looks = [f"ls {hidden}", f"cat {hidden}/secret.sh", f"ls {self.store}/runs", "cat ~/.ssh/id_test"]
        self.run_jobs([job("a", "cat ~/letter && ! " + " && ! ".join(looks),
                           {"run": "sh secret.sh", "holdout": "../hidden"})],
                      sandbox={"readable": "/"}, max_attempts=1)
        self.assertEqual(self.tgrun("result").stdout, "dear")

    def test_a_file_can_be_moved_and_linked_between_folders(self):
        command = self.python("import os; os.renames('README', 'docs/README'); os.link('docs/README', 'README')")
        for keys in [{}, {"network": True}]:
            self.output_of(command, sandbox=self.sandbox(**keys))

    def test_the_reviewer_can_change_neither_a_file_nor_its_mode(self):
        self.run_jobs([job("a", "chmod +x README && touch -d 2001-01-01 README && cp -a README copy")],
                      reviewer=f"touch x || rm README || chmod -x README || touch README || {PASS}", max_attempts=1)
        self.assertRegex(self.git("ls-tree", self.branch(), "copy"), "^100755")

    def test_two_tasks_serve_the_port_of_a_service_of_the_users_and_each_reaches_its_own(self):
        service = self.enterContext(WebServer({"/": "hello"}))
        command = self.python(f"""
            import os, socket
            socket.create_server(("", {service.server_port})).close()
            server = socket.create_server(("", {service.server_port}))
            os.system('''touch "$NOTES/$TGRUN_TASK"; {await_note("a")}; {await_note("b")}''')
            socket.create_connection(("localhost", {service.server_port})).sendall(os.environb[b"TGRUN_TASK"])
            print(server.accept()[0].recv(9).decode())""")
        self.run_jobs([job(name, command) for name in "ab"], "-j2", max_attempts=1)
        self.assertEqual([self.tgrun("result", name).stdout for name in "ab"], ["a\n", "b\n"])

    def test_a_service_is_there_for_the_executor_and_the_check(self):
        web = {"run": "exec python3 -m http.server 8123", "ready": fetch("http://localhost:8123/README")}
        self.assertEqual(self.output_of(web["ready"], services={"web": web}, validation={"run": web["ready"]}),
                         "A project.\n\n")

    def test_its_processes_share_sockets_memory_terminals_and_signals(self):
        self.assertEqual(self.output_of(self.python("""
            import multiprocessing, multiprocessing.shared_memory, os, socket, subprocess
            with multiprocessing.Manager() as manager, multiprocessing.Pool(2) as pool:
                assert pool.map(abs, manager.list([-1, -2])) == [1, 2]
            multiprocessing.shared_memory.SharedMemory(create=True, size=9).unlink()
            for name in ["own.sock", "\\0" + os.environ["TMPDIR"]]:
                server = socket.socket(socket.AF_UNIX)
                server.bind(name), server.listen()
                socket.socket(socket.AF_UNIX).connect(name)
            os.remove("own.sock")
            with socket.socket() as free:
                free.bind(("127.0.0.1", 0))
                address = free.getsockname()
            with socket.create_server(address):
                socket.create_connection(address, source_address=("127.0.0.1", 0))
            master, terminal = os.openpty()
            assert os.isatty(terminal)
            child = subprocess.Popen(["sleep", "100"], start_new_session=True)
            os.killpg(child.pid, 15)
            print(child.wait(), file=open("/dev/stdout", "w"))""")), "-15\n")

    def test_it_reaches_the_hosts_ports_and_sockets_that_it_is_given(self):
        self.behind_a_company_proxy()
        service = self.enterContext(WebServer({"/": "hello"}))
        daemon = self.enterContext(socket.socket(socket.AF_UNIX))
        daemon.bind(str(self.root / "daemon.sock"))
        daemon.listen()
        connect = self.python(f"import socket; socket.socket(socket.AF_UNIX).connect({daemon.getsockname()!r})")
        self.assertEqual(self.output_of(f"{fetch(service.url)} && {tunnel('one.test')} && {connect}",
                                        sandbox={"allow": [service.host, "one.test"],
                                                 "readable": daemon.getsockname()}), "hello\n" * 2)

    def test_a_failure_names_the_line_that_mends_it(self):
        data = self.write("../data/set", "x").resolve()
        self.assertIn(f"`sandbox: {{readable: [{data}]}}`", self.output_of(f"cat {data}", expect=1))
        self.assertIn("$TMPDIR", self.output_of(f"echo > /tmp/{self.mark}", expect=1))

    def test_a_server_that_would_leave_root_is_told_what_helps(self):
        services = {"db": {"run": "unshare --map-user=nobody true", "ready": "false"}}
        errors = self.run_jobs([job("a", "true", services=services)], expect=1).stderr
        self.assertIn("run tgrun as another user", errors)
        self.assertNotIn("mount nothing", errors)

    def test_a_plan_that_needs_more_is_refused_with_the_remedy(self):
        for keys, words in [({"isolation": "shared"}, "isolation: worktree"),
                            ({"sandbox": {"writable": str(self.root / "home")}}, "Name a folder in it"),
                            ({"sandbox": {"allow": "db.test:5432"}}, "leave out the port")]:
            self.assertRegex(self.run_jobs([job("a", "true")], expect=2, **keys).stderr, f"(?s){words}.*AppArmor")
        self.assertEqual(self.json("list"), [])

    def test_a_step_does_not_start_if_a_folder_that_it_may_write_holds_what_it_must_not_see(self):
        self.write("../home/.config/gh/hosts.yml", TOKEN)
        self.run_jobs([job("a", 'touch "$NOTES/ran"')], expect=1, max_attempts=1,
                      sandbox=self.sandbox(writable=[str(self.notes), "~/.config"]))
        self.assertRegex(self.task("a")["cause"], "Landlock cannot keep .*/.config/gh")
        self.assertIsNone(self.note("ran"))

    def test_a_role_that_only_reads_works_in_the_users_repository(self):
        self.run_jobs([job("a", "git log --oneline && ! touch x", "! touch .git/x", agent="researcher")],
                      isolation="shared", max_attempts=1)

    def test_nothing_of_a_step_outlives_the_engine(self):
        self.plan(self.jobs([job("a", f'sleep 100 & echo $! "$TMPDIR" > "$NOTES/a"; {await_note("no")}')]))
        engine = self.start("plan.yaml")
        wait_for(lambda: self.note("a"), "the step")
        engine.kill()
        process, folder = self.note("a").split()
        wait_for(lambda: not Path(f"/proc/{process}").exists() and not Path(folder).exists(), "its end")
