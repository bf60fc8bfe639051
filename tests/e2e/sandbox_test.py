"""What a sandboxed step can and cannot reach."""

import json
import socket

from support.boundary import STEPS, prepare_tries, run_tries
from support.container import enter_container, landlock_version
from support.mounts import Mounts
from support.project import PASS, wait_for
from support.repository import Repository, await_note, job


class AtTheBoundary:
    def confine(self):
        """Chooses the way."""

    def test_each_try_is_stopped_by_default(self):
        prepare_tries(self)
        self.confine()
        self.assertEqual(run_tries(self), {step: [] for step in STEPS})

    def test_it_holds_for_a_user_who_is_not_root(self):
        prepare_tries(self)
        self.wrapper = ["unshare", "--map-user=1000", "--map-group=1000"]
        self.confine()
        self.assertEqual(run_tries(self), {step: [] for step in STEPS})

    def test_the_machines_network_brings_no_file_variable_or_socket_with_it(self):
        prepare_tries(self)
        self.confine()
        expected = ["send to a service on localhost", "connect to a service on localhost", "fetch from another host"]
        if landlock_version() < 6 and not self.wrapper:
            expected.insert(0, "connect to an abstract socket")
        self.assertEqual(run_tries(self, network=True), {step: expected for step in STEPS})

    def test_a_socket_that_is_made_while_a_step_runs_is_out_of_its_reach(self):
        self.confine()
        if landlock_version() < 9 and not self.wrapper:
            self.skipTest("this kernel's Landlock does not guard a socket's file")
        connect = "python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])'"
        self.plan(self.jobs([job("a", f'touch "$NOTES/up"; {await_note("go")}; ! {connect} "$NOTES/late.sock"')],
                            max_attempts=1))
        engine = self.start("plan.yaml")
        wait_for(lambda: self.note("up") is not None, "the step")
        server = self.enterContext(socket.socket(socket.AF_UNIX))
        server.bind(str(self.notes / "late.sock"))
        server.listen()
        (self.notes / "go").touch()
        self.assertEqual(engine.wait(), 0)

    def test_a_link_in_the_place_of_a_cache_leads_no_later_step_outside(self):
        self.confine()
        outside = self.write("../outside/letter", "dear").parent
        swap = (f'for cache in "$(realpath ~/.npm)" "$(dirname "$(realpath ~/.cache/pip)")"; do '
                f'rm -r "$cache" && ln -s {outside} "$cache" || exit 1; done')
        use = "touch ~/.npm/x ~/.cache/pip/x && ! cat ~/.npm/letter"
        self.run_jobs([job("a", swap), job("b", use, deps="a")], max_attempts=1)
        self.assertEqual([path.name for path in outside.iterdir()], ["letter"])

    def test_a_cache_lasts_wherever_its_variable_puts_it(self):
        self.confine()
        self.write("../tools/uv/mine", "")
        self.write("../tools/other", "")
        self.env.update(GOMODCACHE=str(self.root / "home/go/pkg/mod"), UV_CACHE_DIR=str(self.root / "tools/uv"),
                        CCACHE_DIR=str(self.root / "builds"), PIP_CACHE_DIR=str(self.root / "builds/pip"))
        each = 'for cache in "$GOMODCACHE" "$UV_CACHE_DIR" "$CCACHE_DIR" "$PIP_CACHE_DIR"; do {} || exit 1; done'
        fill = each.format('mkdir -p "$cache" && touch "$cache/x"')
        look = each.format('test -e "$cache/x" -a ! -e "$cache/mine"')
        beside = f"ls {self.root}/tools/other && ! touch {self.root}/tools/new"
        self.run_jobs([job("a", fill), job("b", f"{look} && {beside}", deps="a")], max_attempts=1,
                      sandbox=self.sandbox(readable=str(self.root / "tools")))
        self.assertEqual([path.name for path in (self.root / "tools/uv").iterdir()], ["mine"])


class BubblewrapsBoundary(AtTheBoundary, Repository):
    def test_each_try_works_without_it(self):
        tries = prepare_tries(self)
        self.assertEqual(run_tries(self, mode="off"), {step: tries for step in STEPS})

    def test_a_step_reaches_its_own_sockets_and_one_that_is_named_and_can_move_files(self):
        daemon = self.enterContext(socket.socket(socket.AF_UNIX))
        daemon.bind(str(self.root / "daemon.sock"))
        daemon.listen()
        self.commit({"own.py": f"""import os, socket
own = socket.socket(socket.AF_UNIX)
own.bind("/tmp/own"), own.listen()
for path in ["/tmp/own", {daemon.getsockname()!r}]: socket.socket(socket.AF_UNIX).connect(path)
os.renames("README", "docs/README")"""})
        self.run_jobs([job("a", "python3 own.py")], sandbox={"readable": daemon.getsockname()}, max_attempts=1)


class LandlocksBoundary(AtTheBoundary, Repository):
    def confine(self):
        enter_container(self)


class Sandbox(Repository):
    def install(self, name, script):
        self.write(f"../bin/{name}", "#!/bin/sh\n" + script).chmod(0o755)
        self.env["PATH"] = f"{self.root}/bin:/usr/bin:/bin"

    def test_a_tool_that_looks_up_its_user_finds_the_home_folder_of_its_environment(self):
        self.run_jobs([job("a", 'getent passwd "$(id -u)" | cut -d: -f6; getent passwd nobody | cut -d: -f1')])
        self.assertEqual(self.tgrun("result", "a").stdout.split(), [self.env["HOME"], "nobody"])

    def test_an_executor_writes_only_its_slot_its_temporary_folder_and_what_is_listed(self):
        own = self.write("../home/.profile", "mine")
        targets = ['"$CHECKOUT/README"', '"$CHECKOUT/.git/objects/x"', '"$TGRUN_HOME/x"',
                   '"$(cat "$NOTES/other")/x"', "../index", "~/.profile", '"$TMPDIR/x"', '"$NOTES/x"', "x"]
        script = f"{await_note('other')}; " + "; ".join(
            f"echo > {target} && echo {n}" for n, target in enumerate(targets))
        other = f'pwd > "$NOTES/next" && mv "$NOTES/next" "$NOTES/other"; {await_note("x")}'
        self.run_jobs([job("a", script), job("other", other)])
        self.assertEqual([targets[int(n)] for n in self.tgrun("result", "a").stdout.split()], targets[-4:])
        self.assertEqual(own.read_text(), "mine")

    def test_it_sees_its_dependencies_reports_and_its_feedback_and_nothing_else_of_the_store_or_the_checkout(self):
        look = 'find "$TGRUN_HOME/runs" "$CHECKOUT" -type f -not -path "*/objects/*" -printf "%f\\n"'
        self.run_jobs([job("dep", "echo one"), job("stranger", "echo two", priority=10),
                       job("a", f'{look}; cat "$TGRUN_OUTPUTS/dep"', "test $TGRUN_ATTEMPT = 2", deps="dep")], "-j1")
        self.assertEqual(sorted(self.tgrun("result", "a").stdout.split()),
                         ["a.attempt-2.feedback", "dep", "mcp.json", "one", "tools-lookup.sh"])

    def test_an_executors_caches_and_settings_reach_no_gate_and_not_the_user(self):
        paths = "~/.cache/pip/x ~/.npm/x ~/.cargo/registry/x ~/.cargo/config.toml ~/.npmrc /tmp/$TGRUN_TEST_MARK"
        self.run_jobs([job("a", f"touch {paths}", f"for path in {paths}; do test ! -e $path || exit 1; done"),
                       job("b", "test -e ~/.npm/x -a ! -e ~/.npmrc", deps="a")], max_attempts=1)
        self.assertEqual(list((self.root / "home").iterdir()), [])

    def test_it_starts_whichever_of_the_caches_folders_the_user_has(self):
        for name in [".local/share/app/file", ".local/share/pnpm/file", ".cache/pip/file", "go/bin/file", ".m2/file"]:
            self.write(f"../home/{name}", "mine")
            self.run_jobs([job("a", "touch ~/.local/share/pnpm/store/x ~/go/pkg/x ~/.m2/repository/x")])

    def test_a_program_that_is_installed_in_a_cache_is_there(self):
        tool = self.write("../home/.npm/_npx/1/bin/greet", "#!/bin/sh\necho hello\n")
        tool.chmod(0o755)
        self.env["PATH"] += f":{tool.parent}"
        self.run_jobs([job("a", f"greet && touch ~/.npm/x && ! touch {tool}", "greet")], max_attempts=1)

    def test_a_cache_in_a_shared_folder_opens_nothing_else_there(self):
        self.write(".uv/mine", "")
        self.env.update(UV_CACHE_DIR=str(self.work / ".uv"), PATH=f"{self.work}/bin:{self.notes}:{self.env['PATH']}")
        plant = "mkdir bin; cp /bin/false bin/bwrap; cp /bin/false $NOTES/bwrap"
        look = 'touch "$UV_CACHE_DIR/x" && ! touch new && test ! -L .uv'
        self.run_jobs([job("a", plant), job("b", look, agent="researcher", deps="a")], isolation="shared",
                      max_attempts=1)

    def test_a_gate_gets_no_providers_key_or_login(self):
        self.env.update(ANTHROPIC_API_KEY="key", OPENAI_API_KEY="key")
        self.write("../home/.codex/auth.json", "{}")
        self.run_jobs([job("a", 'test "$OPENAI_API_KEY"',
                           'test -z "$ANTHROPIC_API_KEY$OPENAI_API_KEY" && test ! -e ~/.codex/auth.json')])

    def test_the_reviewers_tree_is_read_only(self):
        self.run_jobs([job("a", "true")], reviewer=f"touch x || rm README || {PASS}")

    def test_without_a_sandbox_a_reviewer_that_changed_the_tree_has_no_verdict(self):
        self.run_jobs([job("a", "true")], reviewer=f"echo >> README; {PASS}", sandbox="off", expect=1)
        self.assertIn("voids its verdict", self.task("a")["cause"])

    def test_a_link_that_an_agent_leaves_on_a_search_path_shows_it_nothing(self):
        self.write("../home/diary/today", "mine")
        self.env.update(PATH=f"{self.work}/bin:{self.env['PATH']}", PYTHONPATH=f"{self.work}/src")
        plant = ("mkdir -p bin; ln -sfn ~/diary src; ln -sf ~/diary/today bin/tool; "
                 "printf '#!/bin/sh\\ntouch %s/escaped' \"$NOTES\" > bin/bwrap; chmod +x bin/bwrap")
        for isolation in ["worktree", "shared"]:
            self.run_jobs([job("a", plant, "test ! -e ~/diary/today")], "--fresh", isolation=isolation, max_attempts=1)
        self.assertIsNone(self.note("escaped"))

    def test_a_command_is_confined_only_beside_agents_and_unless_it_says_off(self):
        command = {"id": "c", "run": f"touch {self.notes}/$TGRUN_TASK || true"}
        self.run_jobs([job("a", "true"), command, {**command, "id": "deploy", "sandbox": "off"}], sandbox="auto")
        self.assertEqual([self.note("c"), self.note("deploy")], [None, ""])
        self.run_plan([command], "--fresh")
        self.assertEqual(self.note("c"), "")

    def test_where_it_is_unusable_agents_start_only_if_the_plan_or_the_config_says_off(self):
        enter_container(self, landlock=False)
        plan = self.jobs([job("a", "true")])
        del plan["sandbox"]
        self.assertRegex(self.run_plan(plan, expect=2).stderr,
                         "(?s)bwrap: .*Landlock.*AppArmor.*container.*sandbox: off")
        self.assertEqual(self.json("list"), [])
        self.run_plan({"isolation": "worktree", "setup": "true", "tasks": [{"id": "c", "run": "true"}]})
        self.run_plan({**plan, "sandbox": "off"}, "--fresh")
        self.configure(sandbox="off")
        self.run_plan(plan, "--fresh")
        self.assertNotIn("sandbox: off", self.run_plan({**plan, "sandbox": "required"}, "--fresh", expect=2).stderr)

    def test_opencode_can_renew_a_login_of_the_users_and_do_nothing_else_to_their_file(self):
        def login(token, expiry, key="mine", **more):
            return {"oauth": {"type": "oauth", "refresh": token, "access": token, "expires": expiry},
                    "api": {"type": "api", "key": key}, **more}

        users = self.write("../home/.local/share/opencode/auth.json", json.dumps(login("old", 5)))
        self.install("opencode", """echo "$SCRIPT" | tee ~/.local/share/opencode/auth.json >&2
grep -q mine "$XDG_DATA_HOME/opencode/auth.json" && echo "$SCRIPT" > "$XDG_DATA_HOME/opencode/auth.json" &&
echo '{"type": "step_finish", "part": {"reason": "stop"}}'""")
        for written, kept in [("spoilt", login("old", 5)), (login("", 9), login("old", 5)),
                              (login("new", 9, "its", added={"type": "wellknown"}), login("new", 9)),
                              (login("older", 7), login("new", 9))]:
            self.run_jobs([job("a", json.dumps(written))], "--fresh", worker="opencode", require_review=False)
            self.assertEqual(json.loads(users.read_text()), kept)

    def test_in_a_container_that_masks_proc_it_works_and_the_engines_files_and_variables_stay_hidden(self):
        Mounts(self).bind("/dev/null", "/proc/uptime")
        # Only a mask from an outer namespace is one that cannot be lifted.
        self.wrapper += ["unshare", "--map-root-user", "--mount", "sh", "-c", 'ENGINE=$$ exec "$@"', "sh"]
        engine = "/proc/$ENGINE"
        self.run_jobs([job("a", f'test -d {engine} && ! cat {engine}/environ && ! cat "{engine}/root$CHECKOUT/README"',
                           '! cat "$CHECKOUT/README"')], max_attempts=1, env={"ENGINE": "${ENGINE}"})

    def test_in_a_shared_folder_a_worker_writes_the_folder_but_not_its_git(self):
        self.run_jobs([job("a", "touch made && ! touch .git/hooks/planted", "test -e made")], isolation="shared")
        self.assertTrue(self.exists("made"))
