"""release/release.py, and those steps of the release workflow that need no compiler and no GitHub."""

import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
import yaml

from support.actions import release_script
from support.pages import ROOT

JOBS = yaml.safe_load((ROOT / ".github/workflows/release.yml").read_text())["jobs"]
TARGETS = [build["target"] for build in JOBS["engine"]["strategy"]["matrix"]["include"]]
WHEEL_TAGS = [
    "py3-none-any",
    "cp311-abi3-manylinux_2_28_x86_64",
    "cp311-abi3-manylinux_2_28_aarch64",
    "cp311-abi3-macosx_11_0_x86_64",
    "cp311-abi3-macosx_11_0_arm64",
    "cp311-abi3-win_amd64",
]


@pytest.fixture
def root(tmp_path):
    """What the script reads of a checkout, at version 1.2.3."""
    shutil.copytree(ROOT / "release", tmp_path / "release")
    (tmp_path / "python").mkdir()
    files = {
        "Cargo.toml": '[workspace.package]\nversion = "1.2.3"\n',
        "pyproject.toml": '[project]\ndynamic = ["version"]\n',
        "python/pyproject.toml": '[project]\nversion = "1.2.3"\n',
        "LICENSE": "licence",
        "LICENSE-THIRD-PARTY": "more licences",
        "README.md": "readme",
        "program": "#!/bin/sh\necho prlake 1.2.3\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.fixture
def dist(root):
    """An archive for each build of the workflow, and stand-ins for the wheels."""
    for target in TARGETS:
        assert release_script("archive", root / "program", target, root / "dist", root=root).returncode == 0
    for tag in WHEEL_TAGS:
        (root / f"dist/prlake-1.2.3-{tag}.whl").write_text(tag)
    return root / "dist"


def run_step(job, name, root, **variables):
    (step,) = (step for step in JOBS[job]["steps"] if step.get("name") == name)
    path = os.pathsep.join([str(root / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {"PATH": path, "GITHUB_OUTPUT": root / "output", "GITHUB_STEP_SUMMARY": root / "summary"}
    command = ["bash", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(command, cwd=root, env=environment | variables, capture_output=True, text=True)


def assert_refused(done, words):
    assert done.returncode != 0
    assert words in done.stderr


def test_the_packages_of_this_checkout_have_one_version():
    done = release_script("version")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("tag", ["v1.2.3", ""])
def test_the_version_s_own_tag_is_accepted_and_so_is_a_run_by_hand(root, tag):
    assert run_step("client", "Check the versions", root, TAG=tag).returncode == 0
    assert (root / "output").read_text() == "version=1.2.3\n"


def test_another_tag_is_refused(root):
    assert_refused(run_step("client", "Check the versions", root, TAG="v1.2.4"), "the tag is v1.2.4")


@pytest.mark.parametrize("file", ["pyproject.toml", "python/pyproject.toml"])
def test_a_package_of_another_version_is_refused(root, file):
    (root / file).write_text('[project]\nversion = "1.2.2"\n')
    assert_refused(run_step("client", "Check the versions", root, TAG="v1.2.3"), f"{file} has the version 1.2.2")


def test_archives_have_the_default_names_of_cargo_binstall(dist):
    """Its SUPPORT.md gives `{ name }-{ target }-v{ version }` for both the file and the folder in it."""
    with tarfile.open(dist / "prlake-aarch64-apple-darwin-v1.2.3.tar.gz") as tar:
        assert tar.getmember("prlake-aarch64-apple-darwin-v1.2.3/prlake").mode == 0o755
        assert tar.getmember("prlake-aarch64-apple-darwin-v1.2.3/LICENSE").mode == 0o644
        assert "prlake-aarch64-apple-darwin-v1.2.3/LICENSE-THIRD-PARTY" in tar.getnames()
    with zipfile.ZipFile(dist / "prlake-x86_64-pc-windows-msvc-v1.2.3.zip") as zipped:
        assert "prlake-x86_64-pc-windows-msvc-v1.2.3/prlake.exe" in zipped.namelist()


def test_the_licences_are_those_of_the_linked_crates_with_their_notices(tmp_path):
    subprocess.check_call([sys.executable, ROOT / "release/licences.py", TARGETS[0], "--output", tmp_path / "all"])
    sections = [section.split("\n", 1) for section in (tmp_path / "all").read_text().split("\n==== ")[1:]]
    crates = {crate.split()[0] for heading, _ in sections for crate in heading.split(", ")}
    assert {"datafusion", "gix", "pyo3", "zstd-sys"} < crates
    assert not {"prlake-core", "proptest"} & crates
    assert any("Apache DataFusion" in text for heading, text in sections if "datafusion " in heading)


@pytest.mark.parametrize(
    ("script", "words"),
    [("echo prlake 1.2.2", "and not 1.2.3"), ("echo prlake 1.2.3", "no wanted fix"), ("exit 3", "exit code 3")],
)
def test_the_smoke_test_refuses_a_program_that_does_not_work(root, script, words):
    (root / "program").write_text(f"#!/bin/sh\n{script}\n")
    archive = release_script("archive", root / "program", TARGETS[0], root / "dist", root=root).stdout.strip()
    assert_refused(release_script("smoke-test", archive, root=root), words)


def test_a_wheel_of_100_mb_is_refused(root, dist):
    wheel = dist / "prlake-1.2.3-cp311-abi3-win_amd64.whl"
    os.truncate(wheel, 100_000_000)
    assert_refused(release_script("smoke-test", wheel, root=root), "under 100 MB")
    assert_refused(release_script("checksums", dist, root=root), "under 100 MB")


def test_a_release_has_all_of_its_files_and_no_other(root, dist):
    (dist / "notes.txt").touch()
    assert_refused(release_script("checksums", dist, root=root), "notes.txt")
    (dist / "prlake-1.2.3-cp311-abi3-macosx_11_0_arm64.whl").unlink()
    assert_refused(release_script("checksums", dist, root=root), "arm64")
    assert not (dist / "SHA256SUMS").exists()


def test_every_file_is_published_with_its_checksum_and_the_notes_pin_them(root, dist):
    github = {"GITHUB_SERVER_URL": "https://github.example", "GITHUB_REPOSITORY": "someone/prlake", "GITHUB_SHA": "abc"}
    done = run_step("publish", "Write the checksums and the notes", root, VERSION="1.2.3", **github)
    assert done.returncode == 0, done.stderr
    checked = subprocess.check_output(["sha256sum", "--check", "--strict", "SHA256SUMS"], cwd=dist, text=True)
    assert checked.count(": OK") == 11
    pin = {"version": "1.2.3", "checksum": hashlib.sha256((dist / "SHA256SUMS").read_bytes()).hexdigest()}
    snippet = (root / "notes.md").read_text().split("```")[1].removeprefix("yaml")
    assert yaml.safe_load(snippet) == [{"uses": "someone/prlake@abc", "with": pin}]

    (root / "bin").mkdir()
    (root / "bin/gh").symlink_to(shutil.which("echo"))
    words = run_step("publish", "Publish", root, VERSION="1.2.3").stdout.split()
    assert {f"dist/{file.name}" for file in dist.iterdir()} < set(words)
    assert "--prerelease" not in words
    assert "--prerelease" in run_step("publish", "Publish", root, VERSION="1.3.0-rc.1").stdout
