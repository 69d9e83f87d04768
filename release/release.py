"""The steps of .github/workflows/release.yml that make and check a release's files."""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Each target, and a glob of its wheel's platform tag.
TARGETS = {
    "x86_64-unknown-linux-gnu": "manylinux*_x86_64",
    "aarch64-unknown-linux-gnu": "manylinux*_aarch64",
    "x86_64-apple-darwin": "macosx_*_x86_64",
    "aarch64-apple-darwin": "macosx_*_arm64",
    "x86_64-pc-windows-msvc": "win_amd64",
}
# PyPI's limit for one file.
WHEEL_BYTES = 100_000_000
CHECKSUMS = "SHA256SUMS"
EXE = ".exe" if os.name == "nt" else ""


class ReleaseError(Exception):
    """The release must not go on."""


def version() -> str:
    return str(tomllib.loads((ROOT / "Cargo.toml").read_text("utf-8"))["workspace"]["package"]["version"])


def check_version(tag: str | None) -> None:
    """Check that the Python packages, and the tag if one is given, have the version of Cargo.toml."""
    for file in ("python/pyproject.toml", "pyproject.toml"):
        # maturin takes a dynamic version from Cargo.toml.
        own = tomllib.loads((ROOT / file).read_text("utf-8"))["project"].get("version", version())
        if own != version():
            raise ReleaseError(f"{file} has the version {own}, but Cargo.toml has {version()}")
    if tag and tag != f"v{version()}":
        raise ReleaseError(f"the tag is {tag}, but Cargo.toml has the version {version()}")
    print(version())


def archive_name(target: str) -> str:
    """The first name that cargo-binstall tries. action/install.sh spells it too."""
    return f"prlake-{target}-v{version()}" + (".zip" if "windows" in target else ".tar.gz")


def top_folder(archive: str) -> str:
    return archive.removesuffix(".zip").removesuffix(".tar.gz")


def archive(program: Path, target: str, folder: Path, level: int) -> None:
    """Pack the program, the licences and the README."""
    path = folder / archive_name(target)
    files = {"prlake.exe" if "windows" in target else "prlake": program}
    files |= {file.name: file for file in [*ROOT.glob("LICENSE*"), ROOT / "README.md"]}
    folder.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=level) as zipped:
            for name, file in files.items():
                zipped.write(file, f"{top_folder(path.name)}/{name}")
    else:
        with tarfile.open(path, "w:gz", compresslevel=level) as tar:
            for name, file in files.items():
                entry = tarfile.TarInfo(f"{top_folder(path.name)}/{name}")
                entry.size, entry.mtime = file.stat().st_size, int(file.stat().st_mtime)
                entry.mode = 0o755 if file == program else 0o644
                with file.open("rb") as content:
                    tar.addfile(entry, content)
    print(path)


def run(*command: str | Path, folder: Path) -> str:
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, encoding="utf-8")
    if done.returncode != 0:
        raise ReleaseError(f"`{' '.join(map(str, command))}` ended with exit code {done.returncode}")
    return done.stdout


def try_program(program: Path, folder: Path) -> None:
    printed = run(program, "--version", folder=folder).strip()
    if printed != f"prlake {version()}":
        raise ReleaseError(f"{program.name} says that it is {printed}, and not {version()}")
    if "Wanted fixes" not in run(program, "demo", folder / "demo", folder=folder):
        raise ReleaseError("`prlake demo` found no wanted fix")


def try_wheel(wheel: Path, folder: Path) -> None:
    venv.create(folder / "venv", with_pip=True)
    scripts = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    python = scripts / f"python{EXE}"
    run(python, "-m", "pip", "install", "--quiet", "--only-binary=:all:", wheel, folder=folder)
    run(python, "-c", "from prlake import Client", folder=folder)
    if not wheel.name.endswith("-none-any.whl"):
        try_program(scripts / f"prlake{EXE}", folder)
        query = "import prlake; prlake.open('demo/lake').sql('SELECT count(*) FROM pr_history')"
        run(python, "-c", query, folder=folder)


def check_size(file: Path) -> None:
    size = file.stat().st_size
    if file.suffix == ".whl" and size >= WHEEL_BYTES:
        raise ReleaseError(f"{file.name} has {size / 1e6:.1f} MB; a wheel must be under {WHEEL_BYTES / 1e6:.0f} MB")


def smoke_test(files: list[Path]) -> None:
    """Install each archive or wheel outside the checkout, and run it."""
    for file in files:
        check_size(file)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            if file.suffix == ".whl":
                try_wheel(file.resolve(), folder)
            else:
                shutil.unpack_archive(file, folder)
                try_program(folder / top_folder(file.name) / f"prlake{EXE}", folder)
        print(f"{file.name} works. It has {file.stat().st_size / 1e6:.1f} MB.")


def sha256(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def write_checksums(folder: Path) -> None:
    """Write SHA256SUMS, if the folder has all of a release's files and no other. Print that file's own checksum."""
    patterns = [archive_name(target) for target in TARGETS]
    patterns += [f"prlake-*-abi3-{platform}.whl" for platform in TARGETS.values()] + ["prlake-*-py3-none-any.whl"]
    files = []
    for pattern in patterns:
        found = list(folder.glob(pattern))
        if len(found) != 1:
            raise ReleaseError(f"{folder} must have one {pattern}, and has {len(found)}")
        check_size(found[0])
        files += found
    if others := sorted(file.name for file in folder.iterdir() if file not in files and file.name != CHECKSUMS):
        raise ReleaseError(f"these are no part of a release: {', '.join(others)}")
    (folder / CHECKSUMS).write_bytes("".join(f"{sha256(file)}  {file.name}\n" for file in sorted(files)).encode())
    print(sha256(folder / CHECKSUMS))


def action_inputs(target: str, folder: Path) -> None:
    """Print the inputs with which the Action installs an archive that is not published."""
    print(f"checksum={sha256(folder / archive_name(target))}")
    print(f"download-url={folder.resolve().as_uri()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)

    command = commands.add_parser("version", help=check_version.__doc__)
    command.set_defaults(step=check_version)
    command.add_argument("--tag")

    command = commands.add_parser("archive", help=archive.__doc__)
    command.set_defaults(step=archive)
    command.add_argument("program", type=Path)
    command.add_argument("target", choices=TARGETS)
    command.add_argument("folder", type=Path)
    command.add_argument("--level", type=int, choices=range(10), default=9, help="how hard to compress")

    command = commands.add_parser("smoke-test", help=smoke_test.__doc__)
    command.set_defaults(step=smoke_test)
    command.add_argument("files", type=Path, nargs="+")

    command = commands.add_parser("action-inputs", help=action_inputs.__doc__)
    command.set_defaults(step=action_inputs)
    command.add_argument("target", choices=TARGETS)
    command.add_argument("folder", type=Path)

    command = commands.add_parser("checksums", help=write_checksums.__doc__)
    command.set_defaults(step=write_checksums)
    command.add_argument("folder", type=Path)

    arguments = vars(parser.parse_args())
    try:
        arguments.pop("step")(**arguments)
    except (ReleaseError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
