"""The archive and the wheel, on systems that have none of tgrun's libraries, no bubblewrap, and no checkout."""

import shutil
import ssl
import subprocess
import unittest
from pathlib import Path

from bare_system import SHELL_AND_GIT, bootstrap, entering, filter_of_linux_5_10
from support.built_in import script
from support.container import landlock_version
from support.mcp import Client
from support.model_apis import Call
from support.model_server import ModelServer
from support.project import ROOT, TGRUN, is_sanitized
from support.repository import Repository, job

BUILD = Path(TGRUN).parent


def setUpModule():
    if is_sanitized():
        raise unittest.SkipTest("a sanitizer's runtime cannot be linked statically")
    subprocess.run(["cmake", "--build", BUILD, "--target", "portable"], check=True, stdout=subprocess.DEVNULL)


class Installed(Repository):
    def setUp(self):
        super().setUp()
        self.home = self.root / "home"
        (self.root / "tmp").mkdir()
        self.env["TMPDIR"] = str(self.root / "tmp")

    def download(self, pattern):
        file, = (BUILD / "portable").glob(pattern)
        return shutil.copy(file, self.root)

    def call(self, *command):
        done = subprocess.run([*self.wrapper, *command], cwd=self.root, env=self.env, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True)
        self.assertEqual(done.returncode, 0, f"{command}\n{done.stdout[-4000:]}")
        return done.stdout

    def symptom(self, subject):
        found, = (one for one in self.json("doctor") if one["subject"] == subject)
        return found["detail"]

    def assert_quickstart_runs_sandboxed(self, way="bubblewrap works"):
        self.assertIn(way, self.symptom("sandbox"))
        self.tgrun("quickstart")
        run = self.json("status")
        self.assertTrue(run["has_sandbox"])
        self.assertEqual([task["verified"] for task in run["tasks"]], [True] * 3)
        self.assertIn("tests/median_test.sh", self.failures("median")[0])
        self.tgrun("apply")
        self.assertEqual(Path(run["workdir"], "report.txt").read_text(), "mean 4, median 3\n")

        # That it says so is not enough.
        secret = self.write("../home/secret", "of the user")
        peek = job("peek", f'cat {secret} > "$NOTES/read"; echo changed > {secret}; touch new')
        self.run_jobs([peek])
        self.assertEqual((self.note("read"), secret.read_text()), ("", "of the user"))
        self.run_jobs([peek], "--fresh", sandbox="off")
        self.assertEqual((self.note("read"), secret.read_text()), ("of the user", "changed\n"))


class ArchiveOnDebian11(Installed):
    """It has glibc 2.31 and git 2.30."""

    def setUp(self):
        super().setUp()
        self.system = bootstrap("bullseye", [*SHELL_AND_GIT, "gzip", "tar"])
        self.download("*.tar.gz")
        line, = (line for line in (ROOT / "docs/install.md").read_text().splitlines() if "tar -xzf" in line)
        self.enter()
        self.call("sh", "-c", line)
        self.tgrun_command = [self.home / ".local/bin/tgrun"]

    def enter(self, *options):
        self.wrapper = entering(self.system, self.root, *options)

    def test_the_quickstart_runs_sandboxed_with_the_system_calls_of_its_kernel(self):
        self.assertEqual(self.git("version"), "git version 2.30.2\n")
        self.assertFalse((self.system / "usr/bin/bwrap").exists())
        rules = self.write("../filter", filter_of_linux_5_10())
        self.wrapper = ["sh", "-c", f'exec "$@" 9<{rules}', "sh", *self.wrapper, "--unshare-net", "--seccomp", "9"]
        self.assert_quickstart_runs_sandboxed()

    @unittest.skipIf(landlock_version() < 3, "this kernel has no Landlock that tgrun can use")
    def test_without_user_namespaces_it_runs_under_landlock(self):
        self.enter("--unshare-net", "--disable-userns")
        self.assert_quickstart_runs_sandboxed("confined with Landlock")

    def test_it_needs_no_file_of_the_system(self):
        self.wrapper = ["bwrap", "--ro-bind", self.home / ".local", "/moved: here", "--proc", "/proc", "--symlink",
                        "/moved: here/bin/tgrun", "/link"]
        self.assertRegex(self.call("/link", "--version"), r"^tgrun \d")

    def test_the_folders_of_the_home_may_be_links(self):
        for name in ["bin", "lib"]:
            (self.home / ".local" / name).rename(self.home / f"other-{name}")
            (self.home / ".local" / name).symlink_to(f"../other-{name}")
        self.run_jobs([job("a", "touch new")])
        self.assertIn("new", self.landed_files())

    def test_a_step_inherits_nothing_of_the_bundle_and_its_libraries_do_not_reach_tgrun(self):
        self.write("../own/libstdc++.so.6", "no library")
        self.env["LD_LIBRARY_PATH"] = str(self.root / "own")
        engine = "$(cut -d' ' -f4 /proc/$PPID/stat)"
        self.run_plan([{"id": "a", "run": f"env; cat /proc/$PPID/comm /proc/{engine}/comm"}])
        said = self.tgrun("result").stdout
        self.assertIn(f"LD_LIBRARY_PATH={self.root}/own\n", said)
        self.assertNotIn("lib/tgrun", said)
        self.assertEqual(said.splitlines()[-2:], ["tg-keeper", "tgrun"])

    def test_tasks_merge_in_a_partial_clone_though_its_git_cannot(self):
        self.commit({"file": "1\n2\n3\n4\n5\n"})
        self.commit({"README": "Newer.\n"})
        self.git("config", "uploadpack.allowFilter", "true")
        self.git("clone", "-q", "--filter=blob:none", f"file://{self.work}", "../partial")
        self.work = self.root / "partial"
        both = 'touch "$NOTES/$TGRUN_TASK"; until test -e "$NOTES/a" -a -e "$NOTES/b"; do sleep 0.01; done'
        self.run_jobs([job("a", f"{both}; sed -i s/1/one/ file", "git log -p | grep 'A project'"),
                       job("b", f"{both}; sed -i s/5/five/ file")], "--apply", max_attempts=1)
        self.assertEqual(self.read("file"), "one\n2\n3\n4\nfive\n")

    def test_the_mcp_server_starts_tgrun_itself(self):
        self.plan([{"id": "a", "run": "echo hello"}])
        self.assertIn("hello", Client(self)("run", file="plan.yaml"))

    def test_the_built_in_agent_trusts_the_certificates_of_other_distributions(self):
        key, certificate = self.root / "key.pem", self.root / "certificate.pem"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=localhost", "-keyout",
                        key, "-out", certificate], check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        server = self.enterContext(ModelServer(script(Call("write", {"path": "new", "content": "made"})), tls=tls))
        self.env["MY_KEY"] = "a-key-of-the-test"
        worker = {"kind": "openai", "model": "m", "base_url": f"{server.url}/v1", "api_key_env": "MY_KEY"}
        plan = {"workers": {"agent": worker}, "worker": "agent", "require_review": False, "max_attempts": 1,
                "tasks": [{"id": "t", "prompt": "Do it."}]}
        for place in ["/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem"]:
            with self.subTest(place):
                self.enter("--tmpfs", "/etc", "--ro-bind", self.system / "etc/hosts", "/etc/hosts", "--ro-bind",
                           certificate, place)
                self.run_plan(plan, "--fresh")
                self.assertEqual((self.landed("new"), self.json("status")["has_sandbox"]), ("made", True))

    def test_it_carries_the_licence_of_each_part(self):
        licences = self.home / ".local/share/doc/tgrun/third-party"
        for name in ["libc6", "git", "bubblewrap", "libcurl4", "rapidjson-dev", "dashboard/preact",
                     "common-licenses/GPL-2"]:
            self.assertRegex((licences / name).read_text(), "Copyright")
        self.assertRegex((licences / "debian-sources.txt").read_text(), r"(?m)^glibc=2\.")


class WheelOnDebian13(Installed):
    def setUp(self):
        super().setUp()
        self.wrapper = entering(bootstrap("trixie", [*SHELL_AND_GIT, "pipx"]), self.root, "--unshare-net", "--ro-bind",
                                ROOT / "build/uv/bin", "/tmp/uv")
        self.wheel = self.download("*.whl")

    def test_pipx_installs_it(self):
        self.env.update(PIP_NO_INDEX="1", PIP_FIND_LINKS="/usr/share/python-wheels")  # pipx installs a pip for itself.
        self.call("pipx", "install", self.wheel)
        self.tgrun_command = [self.home / ".local/bin/tgrun"]
        self.assertEqual(self.symptom("git"), self.git("version").strip())
        self.assert_quickstart_runs_sandboxed()

    def test_uvx_runs_it(self):
        self.tgrun_command = ["/tmp/uv/uvx", "--quiet", "--offline", "--from", self.wheel, "tgrun"]
        self.assert_quickstart_runs_sandboxed()
