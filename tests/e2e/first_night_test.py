"""Types every command of docs/first-night.md, and holds what they print against the page."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from support.forge import OnForge
from support.manual import assert_shows, sessions_in
from support.project import PATIENCE_SECONDS, ROOT, TGRUN

GUIDE = ROOT / "docs/first-night.md"
# These end while a task still needs the user.
EXIT_WITH_1 = ("tgrun wait", "tgrun answer")

PROJECT = {"go.mod": "module example.invalid/uuid\n", "CHANGELOG.md": "# Changelog\n",
           ".github/workflows/tests.yaml": "on: push\n",
           "null_test.go": "package uuid\n\nfunc TestNullUUIDMarshalText(t *testing.T) {}\n",
           "null.go": """package uuid

func (nu *NullUUID) Scan(value any) error {
\treturn nu.scan(value)
}

func (nu *NullUUID) UnmarshalBinary(data []byte) error {
\treturn nu.fromBytes(data)
}

func (nu NullUUID) MarshalText() ([]byte, error) {
\treturn jsonNull, nil
}

// UnmarshalText reads what MarshalText gives.
func (nu *NullUUID) UnmarshalText(data []byte) error {
\treturn nu.fromText(data)
}
"""}

# Stands in for `go`, whose cold start would take most of a minute. The one old test wants the text of a null.
GO = r"""[ "$1" = test ] || exit 0
for name in $(sed -n 's/^func \(Test[A-Za-z]*\).*/\1/p' *_test.go); do
  echo "=== RUN   $name"
  if [ $name = TestNullUUIDMarshalText ] && ! grep -q 'return jsonNull' null.go; then
    printf -- '--- FAIL: %s (0.00s)\nFAIL\nFAIL\texample.invalid/uuid\t0.1s\n' $name
    exit 1
  fi
  echo "--- PASS: $name (0.00s)"
done
printf 'PASS\nok  \texample.invalid/uuid\t0.1s\n'"""


class FirstNight(OnForge):
    def setUp(self):
        super().setUp()
        self.publish_project()
        agent = shutil.copy(ROOT / "tests/support/first_night_agent.py", self.forge / "bin")
        self.install("claude", f"exec {sys.executable} -BSE {agent}")
        self.env.update(PATH=f"{Path(TGRUN).parent}:{self.env['PATH']}", TMPDIR=str(self.root),
                        ANTHROPIC_API_KEY="a-key-of-the-test")
        self.git("config", "--global", "user.name", "You")
        self.git("config", "--global", "user.email", "you@example.invalid")
        self.folder = self.root / "home"

    def publish_project(self):
        self.git("rm", "-q", ".gitignore")
        self.commit(PROJECT)
        self.git("branch", "-m", "master")
        self.add_project("your-name/uuid", "published")
        self.install("go", GO)

    def enter(self, command):
        """As in one shell, where `cd` lasts."""
        done = subprocess.run(["sh", "-c", f"{command}\nstatus=$?; pwd >{self.root}/folder; exit $status"],
                              cwd=self.folder, env=self.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True, timeout=PATIENCE_SECONDS)
        self.folder = Path((self.root / "folder").read_text().strip())
        self.assertEqual(done.returncode, int(command.startswith(EXIT_WITH_1)), f"{command}\n{done.stdout}")
        return done.stdout

    def edit_plan(self, text):
        """The page says that these keys stay as `init` wrote them."""
        file = self.folder / "plan.yaml"
        before, after = yaml.safe_load(file.read_text()), yaml.safe_load(text)
        for key in "setup", "protect", "validation":
            self.assertEqual(after[key], before[key])
        file.write_text(text)

    def test_every_command_runs_and_prints_what_the_page_shows(self):
        plan, = re.finditer(r"^```yaml\n(.*?)^```", GUIDE.read_text(), re.S | re.M)
        for session in sessions_in(GUIDE):
            if plan and plan.start() < session.start:
                self.edit_plan(plan[1])
                plan = None
            assert_shows(self, self.enter(session.command), session.output)

        request = self.request()
        self.assertEqual((request["base"], request["draft"]), ("master", False))
        subjects = self.remote_git("log", "--format=%s", f"master..{request['branch']}", project="your-name/uuid")
        self.assertEqual(len(subjects.splitlines()), 3)
        self.assertIn("Treat it as NULL", request["text"])

    def test_the_page_has_no_command_that_no_test_runs(self):
        page = GUIDE.read_text()
        fences = re.findall(r"^```(.*)\n(?s:(.*?))^```", page, re.M)
        install, = (text for kind, text in fences if kind not in ("console", "yaml"))
        # tests/package/portable_test.py runs that page's line.
        self.assertEqual(install, re.search(r"```sh\n(.*?)```", (ROOT / "docs/install.md").read_text(), re.S)[1])
        self.assertIn(install, (ROOT / "README.md").read_text())
        commands = [session.command for session in sessions_in(GUIDE)]
        for mentioned in re.findall(r"`(tgrun [^`]+)`", page):
            self.assertTrue(any(command.startswith(mentioned) for command in commands), mentioned)
