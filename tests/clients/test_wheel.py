"""The two wheels as a user installs them: outside the checkout, and with no Rust on the path."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from support.pages import ROOT
from support.server import PATIENCE, RUNAWAY

UV = Path(sys.executable).with_name("uv")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("user")
    (home / "bin").mkdir()
    (home / "bin/git").symlink_to(shutil.which("git"))
    return home


@pytest.fixture(scope="module")
def installed(wheel, home):
    """The folder of programs of a fresh virtual environment that has the wheel."""
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, home / "venv"], check=True, cwd=home)
    subprocess.run([UV, "pip", "install", "--quiet", "--python", home / "venv", wheel], check=True, cwd=home)
    return home / "venv/bin"


def as_user(home):
    return {"cwd": home, "env": {"PATH": str(home / "bin"), "HOME": str(home)}, "text": True}


def run(home, *command):
    return subprocess.run(command, capture_output=True, timeout=PATIENCE, **as_user(home))


def test_one_wheel_serves_every_python_from_3_11(wheel):
    assert "-cp311-abi3-" in wheel.name


def test_both_packages_need_the_same():
    engine, client = (tomllib.loads((ROOT / name).read_text()) for name in ("pyproject.toml", "python/pyproject.toml"))
    for key in ("name", "dependencies", "requires-python", "license"):
        assert engine["project"][key] == client["project"][key]


def test_the_command_is_the_program(installed, home, lake):
    assert "Backport gaps in demo" in run(home, installed / "prlake", "demo").stdout
    assert run(home, installed / "prlake", "--help").stdout == lake.run("--help").replace(lake.binary.name, "prlake")
    gate = run(home, installed / "prlake", "backport-gaps", "--check", "--format=json", "--lake", lake.path)
    assert (gate.returncode, json.loads(gate.stdout)["verdict"]) == (1, "fail")
    assert run(home, installed / "prlake", "backport-gap", "--lake", lake.path).returncode == 2


def test_ctrl_c_ends_the_command(installed, home, lake):
    command = [installed / "prlake", "sql", "--lake", lake.path, "--format=csv", f"SELECT 1 AS n; {RUNAWAY}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **as_user(home)) as process:
        assert process.stdout.readline() == "n\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == -signal.SIGINT


def test_the_command_imports_neither_pyarrow_nor_httpx(installed, home):
    imports = run(home, installed / "python", "-X", "importtime", "-m", "prlake", "--version").stderr
    assert "prlake._native" in imports
    assert "pyarrow" not in imports
    assert "httpx" not in imports


def test_open_answers(installed, home, lake):
    script = "import prlake, sys; print(prlake.open(sys.argv[1]).backport_gap(pr=12).items[0]['verdict'])"
    assert run(home, installed / "python", "-c", script, lake.path).stdout == "gap\n"


def test_uvx_runs_it_without_installing(wheel, home):
    command = [UV, "tool", "run", "--quiet", "--python", sys.executable, "--from", wheel, "prlake", "--version"]
    environment = os.environ | {"UV_TOOL_DIR": str(home / "tools")}
    assert subprocess.check_output(command, cwd=home, env=environment, text=True).startswith("prlake ")


def test_the_pure_client_says_how_to_get_the_engine(home):
    script = "from prlake import *; import prlake; assert open.__module__ != 'prlake'; prlake.open('lake')"
    assert "NoEngineError: this prlake package is the client alone" in run(home, sys.executable, "-c", script).stderr
