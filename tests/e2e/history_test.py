"""The commits that a run delivers: their messages, one for each task, and their signatures."""

from support.repository import Repository, job

LINES = "".join(f"{n}\n" for n in range(1, 21))


def by_attempt(*scripts):
    return "case $TGRUN_ATTEMPT in " + " ".join(f"{n}) {script};;" for n, script in enumerate(scripts, 1)) + " esac"


class Delivered(Repository):
    def deliver(self, name="out"):
        self.tgrun("apply", "--branch", name)
        return self.head(name)

    def history(self, form, name="out"):
        return [entry.strip() for entry in
                self.git("log", "-z", "--reverse", f"--format={form}", f"main..{name}").split("\0")[:-1]]

    def tasks(self, name="out"):
        return self.history("%(trailers:key=Tgrun-Task,valueonly)", name)


class Messages(Delivered):
    def test_the_executors_own_message_comes_from_its_report_or_its_commit(self):
        report = "All is well.\n\n```commit\nGreet in French\n\nHalf of the users read it.\n```\nBye."
        self.run_jobs([
            job("a", f"""cat > "$NOTES/prompt"; touch a; cat <<'END'\n{report}\nEND""", title="Not this"),
            job("b", "touch b; git add b; git commit -qm 'Cache the parser' -m 'It was slow.'; git commit -qm wip "
                     "--allow-empty", deps="a")])
        self.assertIn("code block of the kind `commit`", self.note("prompt"))
        self.assertEqual(self.deliver(), self.head(self.branch()))
        self.assertEqual([message.split("\n\nTgrun-Run")[0] for message in self.history("%B")],
                         ["Greet in French\n\nHalf of the users read it.", "Cache the parser\n\nIt was slow."])

    def test_a_dependant_is_told_the_report_without_the_message(self):
        report = "cat <<'END'\nIt listens on 80.\n\n```commit\nAdd the server\n```\nEND"
        self.run_jobs([job("api", f"touch api; {report}"), {"id": "draft", "run": report.replace("Add", "Draft")},
                       {**job("named", 'cat > "$NOTES/named"; touch b', deps="api"), "prompt": "Call this: #api"},
                       job("unnamed", 'cat > "$NOTES/unnamed"; touch c', deps=["api", "draft"])])
        for prompt in self.note("named"), self.note("unnamed"):
            self.assertIn("It listens on 80.", prompt)
            self.assertNotIn("Add the server", prompt)
        self.assertIn("Draft the server", self.note("unnamed"))

    def test_without_one_it_has_no_mark_no_command_and_no_empty_commit(self):
        self.run_jobs([
            {**job("api", "touch api; echo 'The server has two routes now.'"),
             "prompt": "You know this project. Add the routes of the server, so that every client that we have can "
                       "reach all of its data."},
            {**job("client", "touch client", deps="api"), "prompt": "Write a client for #api."},
            {"id": "notes", "run": 'cat "$TGRUN_OUTPUTS"/api > NOTES', "deps": ["api", "client"]},
            {"id": "gate", "run": "test -s NOTES", "deps": "notes"}])
        self.deliver()
        self.assertEqual([message.split("\n\nTgrun-Run")[0] for message in self.history("%B")],
                         ["Add the routes of the server\n\nThe server has two routes now.",
                          "Write a client for api\n\nThis changes client.", "Add NOTES\n\nThis changes NOTES."])

    def test_the_files_that_it_names_are_those_that_its_commit_changes(self):
        self.commit({"old": LINES})
        self.run_jobs([{"id": "a", "run": "echo 21 >> old; touch both"}], isolation="worktree")
        self.git("mv", "old", "new")
        self.commit({"both": ""})
        self.tgrun("rebase")
        self.assertEqual(self.history("%s|%b", self.branch())[0].split("\n")[0], "Update new|This changes new.")

    def test_they_are_all_of_a_task_that_has_landed_twice(self):
        self.run_jobs([{"id": "a", "run": "touch f$TGRUN_ATTEMPT"}], isolation="worktree")
        self.tgrun("retry", "a")
        self.deliver()
        self.assertEqual([message.split("\n\nTgrun-Run")[0] for message in self.history("%B")],
                         ["Add f1, f2\n\nThis changes f1, f2."])

    def test_the_repositorys_convention_is_kept(self):
        self.git("config", "user.name", "Ada")
        self.git("config", "user.email", "ada@example.invalid")
        for subject in ["feat: add a list", "fix(ui): keep the focus", "docs: say how to build"]:
            self.git("commit", "-qs", "--allow-empty", "-m", subject)
        self.run_jobs([job("a", "touch a.c", title="Fix the count of rows.")])
        self.deliver()
        self.assertEqual(self.history("%s|%(trailers:key=Signed-off-by)"),
                         ["fix: fix the count of rows|Signed-off-by: Ada <ada@example.invalid>"])

    def test_a_models_text_forges_nothing_and_carries_no_secret(self):
        secret = "sk-live-4f9a8b7c6d5e4f3a2b1c"
        self.write(".env", f"API_TOKEN={secret}\n")
        self.write("../notes/message", f"Add \x1b[31ma\x07 file [skip ci]\n\nIt uses {secret} for now.\n\n"
                                       "Tgrun-Task: other\nCo-authored-by: Boss <boss@example.invalid>\n")
        self.run_jobs([job("a", 'touch a; git add a; git commit -qF "$NOTES/message"')])
        self.deliver()
        self.assertEqual(self.history("%B")[0].split("\n\nTgrun-Run")[0],
                         "Add a file (skip ci)\n\nIt uses [redacted] for now.")
        self.assertNotIn(secret, self.git("log", "--all", "--format=%B"))

    def test_a_mend_of_a_red_gate_does_not_name_the_whole_work(self):
        commit = "touch {0}; git add {0}; git commit -qm '{1}'".format
        self.run_jobs([job("a", by_attempt(commit("a", "Add the exporter"), commit("b", "Fix a typo")), "test -e b")])
        self.deliver()
        self.assertEqual(self.history("%s"), ["Add the exporter"])


class OneCommitATask(Delivered):
    def setUp(self):
        super().setUp()
        self.commit({"lines": LINES})

    def test_a_task_that_is_done_again_stays_below_its_dependants(self):
        self.write("uncommitted", "mine")
        self.run_jobs([job(name, f"echo $TGRUN_ATTEMPT > {name}", deps=deps)
                       for name, deps in [("a", []), ("b", ["a"]), ("c", ["b"])]])
        self.deliver("first")
        self.tgrun("retry", "b")
        self.assertEqual(self.deliver(), self.head(f"refs/tgrun/{self.json('status')['run']}/delivered"))
        self.assertEqual((self.tasks(), self.git("show", "out~:b")), (list("abc"), "2\n"))
        self.assertEqual(self.head("out~2"), self.head("first~2"))
        self.assertEqual(self.git("diff", "--name-only", "out", self.branch()), "uncommitted\n")
        self.assertEqual(self.deliver("again"), self.head("out"))

    def test_a_line_that_changed_hands_ends_with_its_last_writer(self):
        self.run_jobs([job("a", "sed -i 1s/.*/a$TGRUN_ATTEMPT/ lines; touch a"), job("b", "sed -i 1s/.*/b/ lines")],
                      "-j", "1")
        self.tgrun("retry", "a")
        self.deliver()
        self.assertEqual(self.tasks(), ["b", "a"])
        self.assertEqual([self.git("show", f"{commit}:lines").split()[0] for commit in ["out~", "out"]], ["b", "a2"])
        self.assertEqual(self.git("diff", "--name-only", "main", "out~"), "lines\n")
        self.assertEqual(self.head("out^{tree}"), self.head(self.branch() + "^{tree}"))

    def test_the_message_tells_of_all_the_tasks_landings(self):
        self.run_jobs([{"id": "a", "run": "touch a$TGRUN_ATTEMPT"}], isolation="worktree")
        self.tgrun("retry", "a")
        self.deliver()
        self.assertEqual(self.history("%s"), ["Add a1, a2"])

    def test_work_that_its_own_task_took_back_is_no_commit(self):
        self.run_jobs([job("a", by_attempt("touch a", "rm a")), job("b", "touch b")], "-j", "1")
        self.tgrun("retry", "a")
        self.deliver()
        self.assertEqual(self.tasks(), ["b"])


class Signing(Delivered):
    def sign_with(self, key):
        for name, value in {"commit.gpgSign": "true", "gpg.format": "ssh", "user.signingKey": str(key)}.items():
            self.git("config", name, value)

    def test_commits_are_signed_at_delivery_and_each_only_once(self):
        key = self.root / "key"
        self.shell(f"ssh-keygen -q -t ecdsa -N '' -f {key}; echo \"* $(cat {key}.pub)\" > ../signers")
        self.git("config", "gpg.ssh.allowedSignersFile", str(self.root / "signers"))
        self.sign_with(key)
        self.run_jobs([job("a", "touch a"), job("b", "touch b", deps="a")], "--only", "a")
        first = self.deliver()
        self.tgrun("resume")
        self.deliver()
        self.assertEqual((self.history("%G?"), self.head("out~")), (["G", "G"], first))
        self.assertEqual(self.history("%G?", self.branch()), ["N", "N"])

    def test_a_key_that_cannot_sign_gives_no_branch(self):
        self.sign_with(self.root / "missing")
        self.run_jobs([job("a", "touch a")])
        self.assertIn("cannot sign", self.tgrun("apply", "--branch", "out", expect=3).stderr)
        self.assertEqual(self.git("branch", "--list", "out"), "")
