#!/usr/bin/python3
"""usage: scripts/bundle.py BUILD VERSION SUMMARY

Makes BUILD/portable/ with the archive and the wheel: the build's programs, with every library that they load on this
Debian. cli/portable/starter.cpp has the layout. The CMake target `portable` runs this.
"""

import platform
import re
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MACHINE = platform.machine()
# For a system that has no bubblewrap, or too old a git.
SYSTEM_PROGRAMS = [Path("/usr/bin/bwrap"), Path("/usr/bin/git"), Path("/usr/lib/git-core/git-remote-http"),
                   Path("/usr/lib/git-core/git-remote-https")]
# The system's modules for users and host names may load these, which have to be of the same release as libc.
PARTS_OF_LIBC = ["libdl.so.2", "libnss_compat.so.2", "libpthread.so.0", "libresolv.so.2", "librt.so.1"]
HEADER_ONLY_PACKAGES = ["libcli11-dev", "libutfcpp-dev", "rapidjson-dev"]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def copy(source: Path, target: Path, mode: int = 0o644) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    target.chmod(mode)


def loaded_by(programs: Iterable[Path]) -> tuple[Path, set[Path]]:
    """Their loader, and their libraries."""
    listing = output_of("ldd", *programs)
    if "not found" in listing:
        sys.exit(f"a library is missing:\n{listing}")
    loader, = set(re.findall(r"^\t(/\S+) \(", listing, re.MULTILINE))
    return Path(loader), {Path(library) for library in re.findall(r"=> (/.*) \(", listing)}


def packages_of(files: Iterable[Path]) -> set[str]:
    # dpkg may know a file of /usr/lib as one of /lib.
    patterns = ["*" + str(file.resolve()).removeprefix("/usr") for file in files]
    return {line.split(": ")[0] for line in output_of("dpkg-query", "--search", *patterns).splitlines()}


def add_programs(build: Path, prefix: Path) -> set[Path]:
    """Gives the files that it took from the system."""
    bundle = prefix / "lib/tgrun"
    programs = [build / "tgrun", build / "tgrun-keeper", *SYSTEM_PROGRAMS]
    loader, libraries = loaded_by(programs)
    libc, = (library for library in libraries if library.name == "libc.so.6")
    libraries |= {libc.with_name(name) for name in PARTS_OF_LIBC}

    copy(loader, bundle / "tgrun-ld.so", 0o755)
    for file in [*programs, *libraries]:
        copy(file, bundle / "files" / file.name)
    starters = [prefix / "bin/tgrun", *(bundle / program.name for program in programs)]
    for starter in starters:
        copy(build / "tgrun-starter", starter, 0o755)
    output_of("strip", bundle / "files/tgrun", bundle / "files/tgrun-keeper", *starters)
    return {loader, *libraries, *SYSTEM_PROGRAMS}


def add_manual(build: Path, share: Path) -> None:
    copy(build / "tgrun.1.gz", share / "man/man1/tgrun.1.gz")
    copy(build / "tgrun.bash", share / "bash-completion/completions/tgrun")
    copy(build / "_tgrun", share / "zsh/site-functions/_tgrun")
    copy(ROOT / "README.md", share / "doc/tgrun/README.md")
    shutil.copytree(ROOT / "docs", share / "doc/tgrun/docs")


def add_licences(build: Path, packages: set[str], folder: Path) -> None:
    for package in packages:
        name = package.split(":")[0]
        copy(Path("/usr/share/doc", name, "copyright"), folder / name)
    shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")  # Those files refer to them.
    for module in (build / "page/node_modules").glob("*/package.json"):
        licences = [file for file in module.parent.iterdir() if re.match("licen[cs]e", file.name, re.IGNORECASE)]
        if licences:
            copy(licences[0], folder / "dashboard" / module.parent.name)
    sources = output_of("dpkg-query", "--show", "--showformat=${source:Package}=${source:Version}\n", *packages)
    (folder / "debian-sources.txt").write_text("".join(sorted(set(sources.splitlines(keepends=True)))))


def pack_archive(prefix: Path, file: Path) -> None:
    def as_root(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid = entry.gid = 0
        entry.uname = entry.gname = "root"
        entry.mode = 0o755 if entry.mode & 0o100 else 0o644
        return entry

    with tarfile.open(file, "w:gz", compresslevel=6) as archive:
        # No entries for folders: unpacked into ~/.local, they would change the modes of the user's own.
        for path in sorted(filter(Path.is_file, prefix.rglob("*"))):
            archive.add(path, path.relative_to(prefix.parent), filter=as_root)


def pack_wheel(prefix: Path, version: str, summary: str) -> None:
    """It holds no Python: an installer puts the same files into its environment's folder."""
    tree = prefix.with_name("wheel")
    data, info = (tree / f"tgrun-{version}.{part}" for part in ["data", "dist-info"])
    shutil.copytree(prefix, data / "data")
    (data / "data/bin").rename(data / "scripts")
    info.mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: tgrun\nVersion: {version}\nSummary: {summary}\n")
    # It uses neither of these C libraries, so it fits both.
    tags = "".join(f"Tag: py3-none-{system}_{MACHINE}\n" for system in ["manylinux_2_17", "musllinux_1_1"])
    (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: tgrun\nRoot-Is-Purelib: false\n{tags}")
    output_of(sys.executable, "-m", "wheel", "pack", "--dest-dir", prefix.parent, tree)
    shutil.rmtree(tree)


def main(build: Path, version: str, summary: str) -> None:
    shutil.rmtree(build / "portable", ignore_errors=True)
    prefix = build / "portable" / f"tgrun-{version}"
    packages = packages_of(add_programs(build, prefix)) | set(HEADER_ONLY_PACKAGES)
    add_manual(build, prefix / "share")
    add_licences(build, packages, prefix / "share/doc/tgrun/third-party")
    pack_archive(prefix, build / "portable" / f"tgrun-{version}-linux-{MACHINE}.tar.gz")
    pack_wheel(prefix, version, summary)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), *sys.argv[2:])
