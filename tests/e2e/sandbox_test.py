"""What a sandboxed step can and cannot reach."""

import socket

from support.mounts import Mounts
from support.project import PASS
from support.repository import Repository, await_note, job


class Sandbox(Repository):
    def install(self, name, script):
        self.write(f"../bin/{name}", "#!/bin/sh\n" + script).chmod(0o755)
        self.env["PATH"] = f"{self.root}/bin:/usr/bin:/bin"

    def test_an_executor_writes_only_its_slot_its_temporary_folder_and_what_is_listed(self):
        own = self.write("../home/.profile", "mine")
        targets = ['"$CHECKOUT/README"', '"$CHECKOUT/.git/objects/x"', '"$CHECKOUT/../x"', '"$TGRUN_HOME/x"',
                   '"$(cat "$NOTES/other")/x"', "../index", "~/.profile", '"$TMPDIR/x"', '"$NOTES/x"', "x"]
        script = f"{await_note('other')}; " + "; ".join(
            f"echo > {target} && echo {n}" for n, target in enumerate(targets))
        other = f'pwd > "$NOTES/next" && mv "$NOTES/next" "$NOTES/other"; {await_note("x")}'
        self.run_jobs([job("a", script), job("other", other)])
        self.assertEqual([targets[int(n)] for n in self.tgrun("result", "a").stdout.split()], targets[-3:])
        self.assertEqual(own.read_text(), "mine")

    def test_it_sees_its_dependencies_reports_and_its_feedback_and_nothing_else_of_the_store_or_the_checkout(self):
        look = 'find "$TGRUN_HOME/runs" "$CHECKOUT" -type f -not -path "*/.git/objects/*" -printf "%f\\n"'
        self.run_jobs([job("dep", "echo one"), job("stranger", "echo two", priority=10),
                       job("a", f'{look}; cat "$TGRUN_OUTPUTS/dep"', "test $TGRUN_ATTEMPT = 2", deps="dep")], "-j1")
        self.assertEqual(sorted(self.tgrun("result", "a").stdout.split()),
                         ["a.attempt-2.feedback", "dep", "mcp.json", "one", "tools-lookup.sh"])

    def test_an_executors_caches_and_settings_reach_no_gate_and_not_the_user(self):
        paths = "~/.cache/pip/x ~/.npm/x ~/.cargo/registry/x ~/.cargo/config.toml ~/.npmrc /tmp/$TEST_MARK"
        self.run_jobs([job("a", f"touch {paths}", f"for path in {paths}; do test ! -e $path || exit 1; done"),
                       job("b", "test -e ~/.npm/x -a ! -e ~/.npmrc", deps="a")], max_attempts=1)
        self.assertEqual(list((self.root / "home").iterdir()), [])

    def test_it_starts_whichever_of_the_caches_folders_the_user_has(self):
        for name in [".local/share/app/file", ".local/share/pnpm/file", ".cache/pip/file", "go/bin/file", ".m2/file"]:
            self.write(f"../home/{name}", "mine")
            self.run_jobs([job("a", "cat ~/.local/share/app/file && touch ~/.local/share/pnpm/store/x")])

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

    def test_the_network_is_there_unless_it_is_turned_off(self):
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        connect = f"python3 -c 'import socket; socket.create_connection({server.getsockname()})'".replace(
            "'127.0.0.1'", '"127.0.0.1"')
        self.run_jobs([job("on", connect), job("off", f"! {connect}", sandbox={"network": False})], max_attempts=1)

    def test_where_it_is_unusable_auto_warns_once_and_required_refuses(self):
        self.install("bwrap", "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1")
        tasks = [job("a", "true"), job("b", "true")]
        self.assertEqual(self.run_jobs(tasks, sandbox="auto").stderr.count("there is no sandbox"), 1)
        self.assertIn("No permissions", self.run_jobs(tasks, sandbox="required", expect=2).stderr)

    def test_in_a_container_that_masks_proc_it_works_and_the_engines_files_and_variables_stay_hidden(self):
        Mounts(self).bind("/dev/null", "/proc/uptime")
        # Only a mask from an outer namespace is one that cannot be lifted.
        self.wrapper += ["unshare", "--map-root-user", "--mount", "sh", "-c", 'ENGINE=$$ exec "$@"', "sh"]
        engine = "/proc/$ENGINE"
        self.run_jobs([job("a", f'test -d {engine} && ! cat {engine}/environ && ! cat "{engine}/root$CHECKOUT/README"',
                           '! cat "$CHECKOUT/README"')], max_attempts=1)

    def test_in_a_shared_folder_a_worker_writes_the_folder_but_not_its_git(self):
        self.run_jobs([job("a", "touch made && ! touch .git/hooks/planted", "test -e made")], isolation="shared")
        self.assertTrue(self.exists("made"))
