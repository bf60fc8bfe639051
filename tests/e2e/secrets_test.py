"""No secret reaches the user's repository, be it from their checkout or from an attempt. All are made up."""

from support.project import wait_for
from support.repository import Repository, await_note, job

SECRET = "made-up-value-0123456789"


def private_key(line):
    return f"-----BEGIN PRIVATE KEY-----\n{line * 16}\n-----END PRIVATE KEY-----\n"


class WithSecrets(Repository):
    def assert_never_hashed(self, *values):
        objects = self.shell("git cat-file --batch-all-objects --batch | tr -cd '[:print:]'")
        self.assertEqual([value for value in values if value in objects], [])


class Base(WithSecrets):
    def test_untracked_credentials_and_packages_are_named_and_stay_as_they_are(self):
        self.commit({"lib/node_modules/vendored.js": "1\n"})
        left_out = {".env": f"API_TOKEN={SECRET}\n", "app/node_modules/a/a.js": "installed-0123\n",
                    "deploy [1]/id": private_key("Key1"), "py/pyvenv.cfg": "installed-0123\n"}
        kept = {".env.example": "API_TOKEN=\n", "app/main.js": "1\n", "deploy [1]/id.pub": "ssh-ed25519 AAAA\n",
                "lib/node_modules/new.js": "1\n"}
        for name, text in {**left_out, **kept}.items():
            self.write(name, text)
        started = self.run_jobs([job("a", "echo 1 > n")], "--detach")
        self.assertIn("database logs: .env, app/node_modules, deploy [1]/id, py\n", started.stderr)
        self.tgrun("wait")
        self.assertEqual(set(self.landed_files()), {".gitignore", "README", "lib/node_modules/vendored.js", "n", *kept})
        self.assertEqual(self.json("apply")["changed"], ["n"])
        self.assertEqual({name: self.read(name) for name in left_out}, left_out)
        self.assert_never_hashed(SECRET, "installed-0123", "Key1Key1")

    def test_neither_a_commit_nor_an_artifact_replaces_one(self):
        self.write(".env", f"API_TOKEN={SECRET}\n")
        self.run_jobs([job("a", "echo .env >> .gitignore; echo A=1 > .env", artifacts=".env")])
        self.assertEqual(self.json("apply")["artifacts"], [])
        self.git("checkout", ".gitignore")
        self.assertIn("logs: .env\n", self.run_jobs([job("b", "echo A=1 > .env")], "--fresh").stderr)
        self.assertEqual(self.json("apply", expect=1)["conflicts"], [".env"])
        self.assertEqual(self.read(".env"), f"API_TOKEN={SECRET}\n")
        self.assert_never_hashed(SECRET)

    def test_one_that_the_run_itself_has_brought_is_no_obstacle(self):
        self.run_jobs([job("a", "echo A=1 > .env")])
        self.assertEqual([self.json("apply")["changed"] for _ in range(2)], [[".env"], []])


class Attempts(WithSecrets):
    def setUp(self):
        super().setUp()
        self.commit({".worktreeinclude": ".env\n", "fixture.pem": private_key("Old1"),
                     "compose.yaml": "password: known-to-all-0123\n"})
        self.write(".env", f"STRIPE_SECRET={SECRET}\nHOST=localhost\nDB_PASSWORD=known-to-all-0123\n")
        self.env["OPENAI_API_KEY"] = "sk-made-up-9876543210"

    def test_a_name_a_link_and_a_commits_message_hold_none(self):
        leaks = {"file": "echo 1 > $STRIPE_SECRET.txt", "folder": "mkdir $STRIPE_SECRET; echo 1 > $STRIPE_SECRET/f",
                 "link": "ln -s /x/$STRIPE_SECRET link", "nested": "git init -q $STRIPE_SECRET"}
        mend = "rm -rf link ?redacted*"
        self.run_jobs([job(name, f"if test $TGRUN_ATTEMPT = 1; then . ./.env; {leak}; else {mend}; fi; touch {name}1",
                           title=f"{'x' * 55} {SECRET}") for name, leak in leaks.items()])
        self.assertEqual([self.failures(name)[0].count("[redacted]") for name in leaks], [2, 2, 1, 1])
        self.assertIn("the work of w was not accepted: it added", self.failures("link")[0])
        self.assert_never_hashed(SECRET[:10])

    def test_one_that_adds_a_secret_goes_back_with_the_rest_of_its_work(self):
        leaks = {"copy": "cat .env; cp .env leak", "stash": "cp .env leak; git stash -qu",
                 "key": "echo $OPENAI_API_KEY > leak", "pem": "sed s/Old1/New1/g fixture.pem > leak"}
        mend = "grep -q 'redacted. in leak' && grep -q redacted leak && rm leak"
        done = self.run_jobs([job(name, f"if test -e leak; then {mend}; else echo 1 > {name}; {leak}; fi")
                              for name, leak in leaks.items()], env={"OPENAI_API_KEY": "${OPENAI_API_KEY}"})
        for name in leaks:
            self.assertRegex(self.failures(name)[0], r"now \[redacted\] in leak")
        self.assertEqual(set(self.landed_files()) & {"leak", ".env", *leaks}, {*leaks})
        secrets = [SECRET, self.env["OPENAI_API_KEY"], "New1New1"]
        self.assert_never_hashed(*secrets)
        shown = done.stderr + "".join(path.read_text() for path in [self.log(), *self.run_folder().glob("logs/*")])
        self.assertEqual([secret for secret in secrets if secret in shown], [])

    def test_nor_is_one_saved_after_a_kill(self):
        self.plan(self.jobs([job("a", f'cat > "$NOTES/prompt"; '
                                      f'test -e leak || {{ cp .env leak; echo > "$NOTES/a"; {await_note("no")}; }}')]))
        engine = self.start("plan.yaml")
        wait_for(lambda: self.note("a"), "the work")
        engine.kill()
        engine.wait()
        self.tgrun("resume")
        self.assertIn("STRIPE_SECRET=[redacted]\nHOST=localhost\n", self.landed("leak"))
        self.assertIn("replaced by [redacted] in leak.", self.note("prompt"))
        self.assert_never_hashed(SECRET)

    def test_what_the_repository_had_and_what_is_harmless_cost_nothing(self):
        self.run_jobs([job("a", "mv fixture.pem moved.pem; grep -v STRIPE .env > notes; cp .env ignored.o")])
        self.assertEqual(self.failures("a"), [None])
        self.assertEqual((self.landed("moved.pem"), self.landed("notes")),
                         (private_key("Old1"), "HOST=localhost\nDB_PASSWORD=known-to-all-0123\n"))
