"""Lakes and servers. The shared ones are only read, so the tests may run in any order."""

import os
import signal
import subprocess
from pathlib import Path
from zipfile import ZipFile

import pytest

import prlake
from support import shop
from support.bucket import Seaweed
from support.lake import Lake


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_is_not_ignored():
    """A script's background job, as in tests/run, starts with SIGINT ignored, and so would its children."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def binary():
    path = Path(os.environ.get("PRLAKE_BINARY", ""))
    if not path.is_file():
        pytest.exit("PRLAKE_BINARY must name the prlake binary; tests/run sets it", returncode=2)
    return path.resolve()


@pytest.fixture(scope="session")
def wheel():
    """The wheel that has the engine."""
    build = [Path(__file__).with_name("build-wheel")]
    return Path(os.environ.get("PRLAKE_WHEEL") or subprocess.check_output(build, text=True).strip()).resolve()


@pytest.fixture(scope="session")
def engine(wheel, tmp_path_factory):
    """Adds the wheel's extension module to the pure package that is installed, so that `prlake.open` works."""
    folder = tmp_path_factory.mktemp("wheel")
    with ZipFile(wheel) as archive:
        archive.extractall(folder)
    prlake.__path__.append(str(folder / "prlake"))
    # The engine reads this process's environment, which must not bring the user's settings and folders.
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PRLAKE_LAKE", raising=False)
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        patch.setenv("XDG_DATA_HOME", str(folder / "data"))
        yield folder


@pytest.fixture(scope="session")
def new_lake(binary, tmp_path_factory):
    """Makes an empty lake, for a test that writes."""
    return lambda: Lake(binary, tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def lake(new_lake):
    """A lake that holds the repository `shop` alone."""
    lake = new_lake()
    shop.build(lake)
    return lake


@pytest.fixture(scope="session")
def server(lake):
    """Serves `lake` with no tokens."""
    with lake.serve() as server:
        yield server


@pytest.fixture(scope="session")
def token(lake):
    """A token of `guarded_server` that may read everything."""
    return lake.add_token("everything", "*:*")


@pytest.fixture(scope="session")
def guarded_server(lake, token):
    """Serves `lake` to the tokens of `lake.add_token`."""
    with lake.serve("--tokens", lake.tokens) as server:
        yield server


@pytest.fixture(scope="session")
def seaweed(tmp_path_factory):
    """An S3 server."""
    with Seaweed(tmp_path_factory.mktemp("seaweed")) as seaweed:
        yield seaweed
