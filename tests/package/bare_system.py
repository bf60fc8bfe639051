"""Root file systems of other Debian releases that hold only a few packages, and a way into one."""

import errno
import platform
import shutil
import struct
import subprocess
from pathlib import Path

from support.project import ROOT

SHELL_AND_GIT = ["base-files", "coreutils", "dash", "git", "grep", "sed"]


def bootstrap(release, packages):
    """The packages' files and those of their dependencies, from where this machine's apt gets its own."""
    system = ROOT / "build/systems" / "-".join([release, *packages])
    if system.exists():
        return system
    sources = subprocess.run(["apt-get", "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)"],
                             check=True, capture_output=True, text=True).stdout
    own_release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    mirror = next(uri for name, uri in map(str.split, sources.splitlines()) if name == own_release)
    unfinished = system.with_suffix(".new")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    files = subprocess.run(["mmdebstrap", "--quiet", "--variant=extract", "--include=" + ",".join(packages), release,
                            "-", mirror], check=True, stdout=subprocess.PIPE).stdout
    subprocess.run(["tar", "-x", "--no-same-owner", "--exclude=./dev/*", "-C", unfinished], input=files, check=True)
    # What an installer would have written.
    (unfinished / "etc/passwd").write_text("user:x:1000:1000::/home/user:/bin/sh\n")
    (unfinished / "etc/hosts").write_text("127.0.0.1 localhost\n")
    if authorities := list(unfinished.glob("usr/share/ca-certificates/*/*.crt")):
        (unfinished / "etc/ssl/certs/ca-certificates.crt").write_bytes(b"".join(map(Path.read_bytes, authorities)))
    return unfinished.rename(system)


def entering(system, folder, *options):
    """The start of a command that runs in the system, as a user who is not root. It shares only `folder`, in /tmp."""
    return ["bwrap", "--unshare-user", "--uid", "1000", "--gid", "1000", "--ro-bind", system, "/", "--dev", "/dev",
            "--bind", "/proc", "/proc", "--tmpfs", "/tmp", "--bind", folder, folder, *options]


def filter_of_linux_5_10():
    """A seccomp program under which no later system call exists, and so no Landlock."""
    load_number, jump_if_greater, give, last_call = 0x20, 0x25, 0x06, 440
    fail, allow = 0x50000, 0x7fff0000
    program = [(load_number, 0, 0, 0), (jump_if_greater, 0, 1, last_call), (give, 0, 0, fail | errno.ENOSYS),
               (give, 0, 0, allow)]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)
