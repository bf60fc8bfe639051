"""A mount namespace of a test's own, which needs no privilege and ends with the test."""

import subprocess


class Mounts:
    """From now on the test's tgrun and git run inside it, in `folder`. The test itself stays outside."""

    def __init__(self, test, folder=None):
        holder = test.enterContext(subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", "mount --rbind /tmp /tmp && echo ready && cat"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
        if not holder.stdout.readline():
            test.skipTest("this machine lets no test mount a file system of its own")
        self.enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        test.wrapper = [*self.enter, "env", "-C", str(folder or test.work)]

    def run(self, *command):
        subprocess.run([*self.enter, *map(str, command)], check=True)

    def bind(self, source, target, *options):
        self.run("mount", "--bind", *options, source, target)

    def tmpfs(self, folder):
        self.run("mount", "-t", "tmpfs", "-o", "size=64m", "none", folder)

    def leave_free(self, folder, size):
        """Fills a tmpfs up to its last `size` bytes."""
        self.run("sh", "-c", 'fallocate -l $(($(stat -f -c "%a * %S" "$0") - $1)) "$0/filler"', folder, size)

    def make_room(self, folder):
        self.run("rm", folder / "filler")
