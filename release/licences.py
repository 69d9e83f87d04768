"""Gather the licences and notices of the crates in a build, which must go with every copy of it."""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
FILE_NAMES = ("LICENSE", "LICENCE", "UNLICENSE", "COPYING", "COPYRIGHT", "NOTICE")
PREFACE = """prlake is built from the crates below. These are all the licence files in their sources.
Some cover only parts that are not compiled, such as a bundled library's build scripts.
"""


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, encoding="utf-8")


def linked_crates(target: str) -> list[dict[str, Any]]:
    """The crates of others in the Python module, which has all that the program has."""
    tree = cargo("tree", "--package=prlake-python", "--edges=normal", "--prefix=none", f"--target={target}")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    crates = json.loads(cargo("metadata", "--format-version=1", f"--filter-platform={target}"))["packages"]
    return [crate for crate in crates if crate["source"] and (crate["name"], f"v{crate['version']}") in linked]


def texts_of(crate: dict[str, Any]) -> list[str]:
    """Subfolders count too, since a C library that a crate bundles has its own licence."""
    files = sorted(Path(crate["manifest_path"]).parent.rglob("*"))
    files = [file for file in files if file.name.upper().startswith(FILE_NAMES) and file.is_file()]
    terms = crate["license"] or "the terms in its source"
    mention = f"It has no licence file. Its terms are {terms}, and its source is at {crate['repository']}."
    return [file.read_text("utf-8", "replace").strip() for file in files] or [mention]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", help="the build's target, such as x86_64-unknown-linux-gnu")
    parser.add_argument("--output", type=Path, default=ROOT / "LICENSE-THIRD-PARTY")
    options = parser.parse_args()
    crates_of_text: dict[str, set[str]] = {}
    for crate in linked_crates(options.target):
        for text in texts_of(crate):
            crates_of_text.setdefault(text, set()).add(f"{crate['name']} {crate['version']}")
    sections = [f"==== {', '.join(sorted(crates))}\n\n{text}\n" for text, crates in crates_of_text.items()]
    options.output.write_text("\n".join([PREFACE, *sections]), "utf-8")


if __name__ == "__main__":
    main()
