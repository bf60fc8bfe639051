"""Worktree isolation: what goes into a slot, what leaves it, and what stays the user's."""

import signal

from support.project import PASS, wait_for
from support.repository import Repository, await_note, job, once


class Commits(Repository):
    def test_the_engine_makes_one_commit_a_task_with_no_identity_set(self):
        own_commits = "echo 1 > one && git add one && git commit -qm mine && git checkout -qb other && echo 2 > two"
        self.run_jobs([job("a", own_commits, "test -e two", title="Add numbers"),
                       job("b", "cat one two > both", deps="a")])
        run = self.json("status")
        self.assertEqual(self.git("log", "--format=%H", f"main..{run['branch']}").split(),
                         [task["commit"] for task in reversed(run["tasks"])])
        self.assertEqual(self.git("log", "-1", "--format=%B", run["tasks"][0]["commit"]),
                         "Add numbers\n\nThis changes one, two.\n\n"
                         f"Tgrun-Run: {run['run']}\nTgrun-Task: a\nTgrun-Verdict: PASS\n\n")
        self.assertEqual(self.landed("both"), "1\n2\n")
        self.assertEqual(self.git("branch", "--format=%(refname:short)").split(), ["main", run["branch"]])

    def test_its_commits_are_sound_whatever_the_users_name_and_time_zone(self):
        self.git("config", "user.name", "Zoë <Z>\nJr")
        self.git("config", "user.email", "<z@example.invalid>")
        self.env["TZ"] = "LOCAL+03:30"
        self.run_jobs([job("a", "touch a")])
        self.git("fsck", "--strict")
        ref = f"refs/tgrun/{self.json('status')['run']}/attempts/a/1"
        author, committer, seconds = self.git("log", "-1", "--date=format:%z",
                                              "--format=%an %ae %ad%n%cn %ce %cd%n%ct", ref).splitlines()
        self.assertEqual([author, committer], ["Zoë ZJr z@example.invalid -0330"] * 2)
        self.assertGreaterEqual(int(seconds), int(self.git("log", "-1", "--format=%ct", "main")))

    def test_renames_binary_files_modes_links_and_odd_names_reach_the_checkout(self):
        self.commit({"old": "text\n" * 20, "tool": "#!/bin/sh\n", "folder/file": "x"})
        names = ["a b", "new\nline", "-rf", "é*[x]", ":(top)", 'q"uote\\']
        script = ("mv old new; chmod +x tool; printf '\\0\\377\\r\\n' > binary; ln -s new link; rm -r folder; "
                  "echo file > folder; echo x > \"$(printf 'latin\\351')\"; " +
                  "; ".join(f"echo odd > './{name}'" for name in names))
        self.run_jobs([job("a..b~^:?é", script, "test -x tool && test -L link && test ! -e old")], "--apply")
        self.assertEqual((self.work / "binary").read_bytes(), b"\0\377\r\n")
        self.assertEqual([self.read(name) for name in names], ["odd\n"] * len(names))
        self.assertEqual((self.read("link"), self.read("folder"), self.read("latin\udce9")),
                         ("text\n" * 20, "file\n", "x\n"))
        self.assertTrue((self.work / "tool").stat().st_mode & 0o100)
        self.assertFalse(self.exists("old"))

    def test_a_workdir_below_the_root_is_where_steps_run_and_patterns_count_from(self):
        self.commit({"app/tests/t": "t", "app/main": "", "tests/t": "t"})
        script = "echo new > main; echo changed > ../tests/t; mkdir -p out; echo o > out/x.o"
        self.run_jobs([job("a", script, "grep new main && test -e ../README && test -e out/x.o", artifacts="out")],
                      "--apply", workdir="app", protect="tests/**")
        self.assertEqual([self.read(name) for name in ("app/main", "tests/t", "app/out/x.o")],
                         ["new\n", "changed\n", "o\n"])

    def test_a_submodule_is_there_to_read_and_an_edit_in_it_fails_the_attempt(self):
        self.shell("git init -q ../lib && cd ../lib && echo lib > file && git add . && "
                   "git -c user.name=T -c user.email=t@example.invalid commit -qm lib")
        self.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", "../lib", "lib")
        self.commit({})
        self.run_jobs([job("a", "cp lib/file copy; test $TGRUN_ATTEMPT = 2 || echo edit > lib/file",
                           "grep lib lib/file copy")])
        self.assertRegex(self.failures("a")[0], "cannot be committed.*: lib$")
        self.assertEqual(self.head(f"{self.branch()}:lib"), self.head("main:lib"))
        self.assertEqual(self.landed("copy"), "lib\n")

    def test_a_nested_repository_fails_the_attempt(self):
        commit = "git -C sub add . && git -C sub -c user.name=T -c user.email=t@example.invalid commit -qm sub"
        for more in ["true", commit]:
            self.run_jobs([job("a", f"git init -q sub && echo x > sub/x && {more}", max_attempts=1)], "--fresh",
                          expect=1)
            self.assertRegex(self.failures("a")[0], "nested repository.*: sub")

    def test_a_repository_with_no_commit_yet_and_a_linked_worktree_both_do(self):
        self.git("worktree", "add", "-q", "../linked")
        self.shell("git init -q ../empty && echo x > ../empty/file")
        for name in ["linked", "empty"]:
            self.work = self.root / name
            self.run_jobs([job("a", "git status --short && echo new > made", "test -e made")], "--apply")
            self.assertEqual(self.read("made"), "new\n")

    def test_a_change_to_a_file_under_a_filter_fails_the_attempt(self):
        self.commit({".gitattributes": "*.secret filter=crypt\n"})
        self.git("config", "filter.crypt.smudge", "tr a-z n-za-m")
        self.run_jobs([job("a", "echo plain > key.secret", max_attempts=1)], expect=1)
        self.assertRegex(self.failures("a")[0], "git filter.*key.secret")

    def test_a_repository_that_cannot_take_a_run_says_why(self):
        self.commit({"folder/file": "x"})
        self.git("config", "uploadpack.allowFilter", "true")
        self.git("clone", "-q", "--filter=blob:none", "--sparse", f"file://{self.work}", "../partial")
        self.git("branch", "tgrun")
        self.assertIn("git branch -m", self.run_jobs([job("a", "true")], expect=2).stderr)
        self.work.rename(self.root / "away")
        self.work = self.root / "partial"
        self.assertIn("partial clone", self.run_jobs([job("a", "true")], expect=2).stderr)

    def test_a_store_in_the_repository_stays_out_of_its_commits(self):
        self.env["TGRUN_HOME"] = str(self.work / ".tgrun")
        self.run_jobs([job("a", "true", "true")])
        self.assertEqual(self.landed_files(), [".gitignore", "README"])

    def test_the_work_of_a_failed_attempt_is_under_the_ref_that_show_names(self):
        self.run_jobs([job("a", "echo try $TGRUN_ATTEMPT >> file", "false", max_attempts=2)], expect=1)
        refs = [attempt["ref"] for attempt in self.task("a")["attempts"]]
        self.assertEqual([self.git("show", f"{ref}:file") for ref in refs], ["try 1\n", "try 1\ntry 2\n"])
        self.assertIn(refs[0], self.tgrun("show", "a").stdout)
        self.assertEqual(self.head(self.branch()), self.head())


class Base(Repository):
    def leave_changes(self):
        self.commit({"staged": "1\n", "unstaged": "1\n", "gone": "1\n"})
        self.write("staged", "2\n")
        self.git("add", "staged")
        self.write("staged", "3\n")
        self.write("unstaged", "2\r\n")
        self.write("untracked", "new\n").chmod(0o600)
        self.write("ignored.o", "o")
        (self.work / "gone").unlink()

    def test_the_base_holds_the_uncommitted_files_and_the_run_lists_them(self):
        self.leave_changes()
        done = self.run_jobs([job("a", "true", "grep 3 staged && test -e untracked -a ! -e gone -a ! -e ignored.o")])
        self.assertIn("with 4 uncommitted files: gone, staged, unstaged, untracked", done.stderr)
        self.run_jobs([job("a", "true", "grep 1 staged && test ! -e untracked")], "--base", "HEAD")
        self.assertIn('"nowhere" names no commit', self.tgrun("plan.yaml", "--base", "nowhere", expect=2).stderr)

    def test_a_run_that_ends_in_any_way_leaves_the_checkout_byte_for_byte(self):
        self.leave_changes()
        wreck = "echo agent | tee staged unstaged untracked new > ignored.o; git add -A; git commit --allow-empty -qm x"
        hang = f'{wreck}; touch "$NOTES/started"; sleep 600'
        for script, check, stop, status in [(wreck, "true", None, 0), (wreck, "false", None, 1),
                                            (hang, "true", signal.SIGINT, 130), (hang, "true", signal.SIGKILL, -9)]:
            self.plan(self.jobs([job("first", wreck), job("second", script, check, deps="first")]))
            before = self.checkout()
            engine = self.start("plan.yaml", "--fresh")
            if stop:
                wait_for(lambda: self.note("started") is not None, "the executor")
                (self.notes / "started").unlink()
                engine.send_signal(stop)
            self.assertEqual(engine.wait(), status)
            wait_for(lambda: not self.own_processes(), "the run's processes to end")
            self.assertEqual(self.checkout(), before)

    def test_an_agent_that_is_cut_short_goes_on_from_its_work(self):
        for stop in [signal.SIGTERM, signal.SIGKILL]:
            script = 'test -e half || { echo work > half; touch "$NOTES/started"; sleep 600; }'
            self.plan(self.jobs([job("a", script, "grep work half")]))
            engine = self.start("plan.yaml")
            wait_for(lambda: self.note("started") is not None, "the executor")
            (self.notes / "started").unlink()
            engine.send_signal(stop)
            engine.wait()
            self.tgrun("resume")
            self.assertEqual(self.failures("a"), [None])


class Slots(Repository):
    def test_slots_are_reused_across_runs_and_never_shared_by_two(self):
        def plan(mine, other):
            return self.jobs([job("a", f'pwd > "$NOTES/{mine}"; {await_note(other)}')])
        self.plan(plan("one", "two"))
        engine = self.start("plan.yaml")
        wait_for(lambda: self.note("one"), "the first run")
        self.run_plan(plan("two", "one"), "--fresh")
        self.assertEqual(engine.wait(), 0)
        self.run_plan(plan("three", "one"))
        self.assertNotEqual(self.note("one"), self.note("two"))
        self.assertEqual(self.note("three"), self.note("one"))

    def test_prune_clears_slots_and_attempt_refs_and_keeps_the_branch(self):
        self.run_jobs([job("a", "echo x > file")])
        branch = self.branch()
        self.assertEqual(self.json("prune", "all")["slot_pools"], 1)
        self.assertEqual(self.git("for-each-ref", "--format=%(refname:short)").split(), ["main", branch])
        self.assertEqual(list(self.store.glob("slots/*/*")), [])

    def test_a_slot_that_a_step_left_in_any_state_is_reset(self):
        self.commit({"folder/file": "x\n"})
        mess = ("mkdir -p junk.o/deep; mkfifo pipe.o; chmod 0 junk.o/deep; rm -rf .git folder; echo no > .git; "
                'ln -s "$NOTES" folder; echo dirty > README')
        clean = 'test "$(ls -A | xargs)" = ".git .gitignore README folder" && test -z "$(git status --short)"'
        self.run_jobs([job("a", "true", mess), job("b", "true", clean, deps="a", max_attempts=1)])
        self.assertEqual(list(self.notes.iterdir()), [])

    def test_a_slot_is_mended_whose_index_was_damaged_or_whose_reset_was_cut_short(self):
        clean = 'test -z "$(git status --short)" && git ls-files | grep README'
        self.run_jobs([job("a", "touch a", "true")])
        for index in self.store.glob("slots/*/*/index-*"):
            index.write_text("")
            for name in [f"{index.name}.named", f"{index.name}.named.lock"]:
                index.with_name(name).write_text("junk")
            (index.parent / "old-git/objects").mkdir(parents=True)
        self.commit({"more": ""})
        self.run_jobs([job("b", f"{clean} && touch b", clean)], max_attempts=1)
        self.assertEqual(list(self.store.glob("slots/*/*/old-git")), [])

    def test_a_change_that_keeps_a_files_size_and_time_is_reset_too(self):
        self.commit({"folder/file": "good\n"})
        hide = "touch -r folder/file t.o; echo evil > folder/file; touch -r t.o folder/file; chmod 555 folder"
        clean = "grep good folder/file && touch folder/new"
        self.run_jobs([job("a", "true", hide), job("b", "true", clean, hide, deps="a")], max_attempts=1,
                      reviewer=f"grep good folder/file && {PASS}")

    def test_a_change_by_a_second_name_or_by_swapping_folders_is_seen(self):
        self.commit({"one/file": "1\n", "two/file": "2\n", "deep/er/file": "3\n"})
        trick = "mv one t; mv two one; mv t two; ln deep/er/file link; echo 4 > link; rm link"
        self.run_jobs([job("a", trick, once(trick)),
                       job("b", "true", once('test "$(cat one/file two/file deep/er/file | xargs)" = "2 1 4"'),
                           deps="a")], max_attempts=1, reviewer=f"grep 2 one/file && {PASS}")

    def test_a_tasks_own_artifact_outranks_its_dependencys_at_the_gate_as_in_apply(self):
        self.run_jobs([job("a", "echo v1 > app.o", artifacts="app.o"),
                       job("b", "echo v2 > app.o", "grep v2 app.o", deps="a", artifacts="app.o")], "--apply")
        self.assertEqual(self.read("app.o"), "v2\n")
        self.assertIn("has artifacts", self.tgrun("retry", "b", "--from", "HEAD", expect=2).stderr)

    def test_a_slot_knows_the_users_branches_and_tags(self):
        self.git("tag", "-am", "First", "v1")
        self.run_jobs([job("a", "touch new", "git describe | grep v1-1 && git diff --name-only main | grep new")])

    def test_a_workers_script_may_be_an_ignored_file_of_the_checkout(self):
        script = self.write("agent.o", "echo reporting")
        self.run_jobs([job("a", "")], workers={"w": {"run": f"sh {script}"}, "r": {"run": PASS}})
        self.assertEqual(self.tgrun("result").stdout, "reporting\n")

    def test_included_files_are_copied_in_and_never_committed(self):
        self.commit({".gitignore": "plan.yaml\n.env\n*.key\n", ".worktreeinclude": ".env\r\n",
                     ".env": "SECRET=1\n", "other.key": "k"})
        script = "grep SECRET .env && test ! -e other.key && echo > .gitignore && git add -f .env && echo x >> .env"
        self.run_jobs([job("a", script, 'test "$(cat .env)" = SECRET=1')])
        self.assertEqual(self.landed_files(), [".gitignore", ".worktreeinclude", "README"])

    def test_artifacts_reach_the_gate_the_dependants_and_apply_and_no_commit(self):
        self.commit({".gitignore": "plan.yaml\ndist\n*.o\n"})
        self.run_jobs([{"id": "pack", "run": "mkdir dist && echo tar > dist/app && echo o > stray.o",
                        "artifacts": "dist/", "validation": {"run": "test -e dist/app -a ! -e stray.o"}},
                       job("use", "cp dist/app copy", "test -e dist/app", deps="pack"),
                       job("other", "test ! -e dist", max_attempts=1),
                       {"id": "idle", "run": "true", "artifacts": "dist"}], "-j1", expect=1)
        self.assertIn("did not make its artifact dist", self.failures("idle")[0])
        self.assertEqual(self.landed_files(), [".gitignore", "README", "copy"])
        self.assertEqual(self.statuses()["other"], "done")
        self.assertEqual(self.json("apply")["artifacts"], ["dist/app"])
        self.assertEqual(self.read("dist/app"), "tar\n")


class Setup(Repository):
    SETUP = 'echo >> "$NOTES/setups"; mkdir -p deps; cp package.json deps/installed'
    IS_CURRENT = "cmp package.json deps/installed"

    def setUp(self):
        super().setUp()
        self.commit({".gitignore": "plan.yaml\ndeps\ncache\n", "package.json": "1\n"})

    def test_it_runs_once_for_its_inputs(self):
        for _ in range(2):
            self.run_jobs([job("a", self.IS_CURRENT, self.IS_CURRENT), job("b", "echo x > file", self.IS_CURRENT)],
                          "-j1", setup=self.SETUP)
            self.assertEqual(len(self.note("setups")), 1)
        self.run_jobs([job("a", "echo 2 > package.json", self.IS_CURRENT)], setup=self.SETUP)
        self.assertEqual(len(self.note("setups")), 2)

    def test_what_a_step_adds_to_its_products_or_changes_in_them_is_gone_for_the_next(self):
        self.run_jobs([job("a", "true", "touch deps/extra"), job("b", "true", "test ! -e deps/extra", deps="a"),
                       job("c", "true", "echo bent > deps/installed", deps="b"),
                       job("d", "true", self.IS_CURRENT, deps="c")], setup=self.SETUP, max_attempts=1)
        self.assertNotIn("deps/installed", self.landed_files())

    def test_inputs_and_keep_replace_the_defaults(self):
        setup = {"run": self.SETUP + "; touch dropped", "inputs": "README", "keep": ["deps", "cache"]}
        self.run_jobs([job("a", "true", once("mkdir cache && test ! -e dropped")),
                       job("b", "echo 2 > package.json", once("test -d cache && grep 1 deps/installed"), deps="a"),
                       job("c", "echo > README", self.IS_CURRENT, deps="b")], setup=setup, max_attempts=1)

    def test_one_that_fails_on_the_base_spends_nothing_and_one_that_the_work_broke_is_feedback(self):
        done = self.run_jobs([job("a", 'touch "$NOTES/spent"')], setup="echo no registry; false", expect=1)
        self.assertIn("no registry", done.stderr)
        self.assertIsNone(self.note("spent"))
        script = 'cat "$TGRUN_FEEDBACK" && echo 2 > package.json || echo bad > package.json'
        self.run_jobs([job("a", script, "true")], "--fresh", setup="! grep bad package.json")
        self.assertIn("the setup `! grep bad package.json` exited with status 1", self.tgrun("result").stdout)
        self.assertEqual(self.tgrun("logs", "a", "--attempt", "1").stdout.splitlines().count("bad"), 1)

    def test_the_files_and_folders_that_its_command_names_are_inputs(self):
        self.commit({"src/code": "good", "install.sh": "mkdir deps; cp $1/code deps"})
        for script in ["echo bad > src/code", "echo 'mkdir deps; touch deps/code' > install.sh"]:
            self.run_jobs([job("a", script)], "--fresh", setup="sh ./install.sh src/", max_attempts=1, expect=1,
                          validation={"run": "grep good deps/code"})
            self.assertIn("grep good", self.failures("a")[0])

    def test_it_is_sandboxed(self):
        self.run_jobs([job("a", "true")], setup='touch "$CHECKOUT/planted" || true')
        self.assertFalse(self.exists("planted"))
