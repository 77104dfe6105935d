#!/usr/bin/env python3
"""Builds the release archive for this platform in target/dist, and prints its path."""

import argparse
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ["statescope", "arena"]
PACKAGES = [word for program in PROGRAMS for word in ("--package", program)]
FILES = [
    "README*.md",
    "CHANGELOG.md",
    "LICENSE-*",
    "docs",
    "core/examples",
    "recorder/examples/brawler",
    "recorder/trace/src/format/README.md",
    "integrations",
    ":(glob)sample-traces/*.sstrace",
    ":(glob)sample-traces/*.json*",
]
# Crates that embed fonts keep the fonts' licences beside them.
LEGAL = re.compile(r"(.*/)?(licen[cs]e|notice|copying|copyright|unlicense)[^/]*(?<!\.rs)|(licen[cs]es|fonts)/.*\.txt", re.I)
PREFACE = """\
The programs in this archive contain the crates below. The licences and notices that each ships are in licences/.
The source of each is at the address given, and `cargo vendor` in Statescope's source fetches it.

ferrigura-elk, which lays out charts, is a port of the Eclipse Layout Kernel. It is used unchanged,
and it and its source are available under the Eclipse Public License 2.0.

"""


def output(*command):
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def add_licences(folder, packages):
    """Names each crate that goes into the programs, and copies its licences and notices."""
    tree = output("cargo", "tree", "--locked", *PACKAGES, "--edges", "normal,no-proc-macro", "--prefix", "none")
    linked = set(re.findall(r"^(\S+) v(\S+)", tree, re.M))
    lines = []
    for package in packages:
        name, version = package["name"], package["version"]
        if package["source"] is None or (name, version) not in linked:
            continue
        lines.append(f"{name} {version}: {package['license']}; {package['repository'] or 'no address given'}\n")
        crate = Path(package["manifest_path"]).parent
        for file in crate.rglob("*"):
            if file.is_file() and LEGAL.fullmatch(file.relative_to(crate).as_posix()):
                copy(file, folder / "licences" / f"{name}-{version}" / file.relative_to(crate))
    (folder / "THIRD-PARTY.txt").write_text(PREFACE + "".join(sorted(lines)), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--debug", action="store_true", help="pack the debug build, to try the archive quickly")
    profile, build = ("dev", "debug") if parser.parse_args().debug else ("release", "release")

    host = output("rustc", "--print", "host-tuple").strip()
    windows = "windows" in host
    metadata = json.loads(output("cargo", "metadata", "--locked", "--format-version", "1", "--filter-platform", host))
    target = Path(metadata["target_directory"])
    version = next(package["version"] for package in metadata["packages"] if package["name"] == "statescope")
    name = f"statescope-{version}-{host}"
    output("cargo", "build", "--locked", "--profile", profile, *PACKAGES)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / name
        for program in PROGRAMS:
            file = program + (".exe" if windows else "")
            copy(target / build / file, folder / file)
        for file in output("git", "ls-files", "-z", "--error-unmatch", "--", *FILES).split("\0")[:-1]:
            copy(ROOT / file, folder / file)
        add_licences(folder, metadata["packages"])
        for needed in ["README.md", "sample-traces/*.sstrace", "licences/ferrigura-elk-*/LICENSE", "licences/ferrigura-elk-*/NOTICE.md"]:
            if not any(folder.glob(needed)):
                raise SystemExit(f"error: the archive would lack {needed}")
        print(shutil.make_archive(str(target / "dist" / name), "zip" if windows else "gztar", scratch, name))


if __name__ == "__main__":
    main()
