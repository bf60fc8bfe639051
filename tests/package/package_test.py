"""The Debian package, and programs outside the checkout that use the library."""

import os
import shutil
import subprocess
import unittest
from pathlib import Path

from support.project import ROOT, TGRUN, Project

AS_ROOT = [] if os.geteuid() == 0 else ["sudo"]


class Consumers(Project):
    def call(self, *command, **options):
        done = subprocess.run(command, **{"cwd": self.work, "env": self.env, **options}, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True)
        self.assertEqual(done.returncode, 0, f"{command}\n{done.stdout[-4000:]}")
        return done.stdout

    def build(self, source, *options):
        self.call("cmake", "-G", "Ninja", "-S", source, "-B", f"{source}/build", *options)
        self.call("cmake", "--build", f"{source}/build", "--parallel", str(os.cpu_count()))

    def run_consumer(self, *options):
        shutil.copytree(ROOT / "tests/package/consumer", self.work / "host")
        shutil.copy(ROOT / "examples/embedding/hello.cpp", self.work / "host/main.cpp")
        for header in ["messages/plan.hpp", "runtime/core/graph/task_graph.hpp", "actors/engine/engine.hpp"]:
            self.write(f"host/{header}", "#error the host's own header\n")
        self.build("host", *options)
        self.assertEqual(self.call("host/build/consumer"), "Hello, world\n")

    def test_the_installed_package_serves_the_shell_and_find_package(self):
        self.assertFalse(Path("/usr/bin/tgrun").exists(), "a tgrun is installed, which this test would remove")
        self.call("cpack", "-B", self.root, cwd=Path(TGRUN).parent)
        package, = self.root.glob("tgrun_*.deb")
        self.assertRegex(self.call("dpkg-deb", "--field", package, "Depends"), "bubblewrap.*libcaf-core.*libsqlite3")
        self.call(*AS_ROOT, "dpkg", "--install", package, env=None)
        self.addCleanup(self.call, *AS_ROOT, "dpkg", "--purge", "tgrun", env=None)

        version = self.call("dpkg-query", "--show", "--showformat=${Version}", "tgrun")
        self.assertEqual(self.call("tgrun", "--version"), f"tgrun {version}\n")
        self.plan([{"id": "a", "run": "cat /proc/$PPID/comm; readlink /proc/$PPID/exe"}])
        self.call("tgrun", "plan.yaml")
        self.assertEqual(self.call("tgrun", "result"), "tg-keeper\n/usr/bin/tgrun-keeper\n")
        completing = "COMP_WORDS=(tgrun vali) COMP_CWORD=1; _tgrun; echo ${COMPREPLY[-1]}"
        self.assertEqual(self.call("bash", "-c", f". /usr/share/bash-completion/completions/tgrun; {completing}"),
                         "validate\n")
        self.assertTrue(Path("/usr/share/zsh/vendor-completions/_tgrun").read_text().startswith("#compdef tgrun"))
        # A small system may be set to leave man pages out as it installs.
        self.call("dpkg-deb", "--extract", package, "files")
        page = self.call("sh", "-c", "zcat files/usr/share/man/man1/tgrun.1.gz | groff -man -ww -Tascii -P-cbou")
        self.assertIn("--fail-fast", page)
        self.assertNotIn("warning:", page)

        headers = "".join(header.read_text() for header in Path("/usr/include/tgrun").rglob("*.hpp")
                          if header.name != "caf.hpp")
        self.assertNotRegex(headers, r'#include ("|<(caf|fmt|spdlog|simdjson|rapidjson))|class Orchestrator')
        self.run_consumer()
        shutil.copytree(ROOT / "examples/embedding", self.work / "examples")
        self.build("examples")

    @unittest.skipUnless("TGRUN_FETCH_CONTENT" in os.environ, "it compiles the library again: scripts/test --release")
    def test_fetch_content_builds_the_library_without_node(self):
        for program in ["node", "npm"]:
            self.write(f"../bin/{program}", "#!/bin/sh\nexit 1\n").chmod(0o755)
        self.env["PATH"] = f"{self.root / 'bin'}:{self.env['PATH']}"
        self.write("../home/.gitconfig", "[safe]\ndirectory = *\n")
        commit = self.call("git", "rev-parse", "HEAD", cwd=ROOT).strip()
        self.run_consumer(f"-DTGRUN_GIT_URL={ROOT.as_uri()}", f"-DTGRUN_GIT_TAG={commit}")
        self.assertNotIn("TGRUN_NPM", self.read("host/build/CMakeCache.txt"))
