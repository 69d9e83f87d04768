"""`prlake.open`: the engine in Python's own process."""

import gc
import inspect
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import prlake
from support.pages import code_blocks
from support.repository import Repository
from support.server import PATIENCE, RUNAWAY, eventually
from support.shop import HOSTILE_TITLES

pytestmark = pytest.mark.usefixtures("engine")

TITLES = "SELECT pr_number, title, merged_at FROM pr_history WHERE branch = 'main' AND pr_number > 11 ORDER BY 1"


@pytest.fixture(scope="module")
def shop(lake, engine):
    with prlake.open(lake.path) as opened:
        yield opened


@pytest.fixture
def clone(tmp_path):
    repository = Repository(tmp_path / "tool")
    repository.commit("main", "Start", {"tool.py": "def run(limit):\n    return limit - 1\n"})
    repository.fork("lts", "v1.0.0")
    repository.replace("main", "Fix the limit (#2)\n\nThis fixes CVE-2025-0002.", "tool.py", "limit - 1", "limit")
    return repository


def run_python(engine, script, *arguments):
    """Starts a script in a process of its own, with the whole package of the wheel."""
    command = [sys.executable, "-c", script, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(engine)}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, env=environment, text=True, **pipes)


def test_it_has_each_method_of_the_client_with_the_same_arguments():
    for name, method in inspect.getmembers(prlake.Client, inspect.isfunction):
        if not name.startswith("_"):
            assert inspect.signature(getattr(prlake.Lake, name)).parameters == inspect.signature(method).parameters


def test_an_answer_equals_the_client_s(shop, server):
    with prlake.Client(server.url, "", timeout=PATIENCE) as client:
        theirs = client.backport_gaps(check=True)
    ours = shop.backport_gaps(check=True)
    assert (ours, ours.envelope, ours.failed) == (theirs, theirs.envelope, True)
    assert pickle.loads(pickle.dumps(ours)).to_arrow() == ours.to_arrow()
    assert theirs.to_pandas()["title"].tolist() == ours.to_pandas()["title"].tolist()


def test_questions_see_each_ingest(tmp_path, clone, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lake = prlake.open("lake")
    monkeypatch.chdir(clone.path)
    with pytest.raises(prlake.NotFoundError, match="empty"):
        lake.backport_gaps()

    first = lake.ingest(branch="lts", since=date(2020, 1, 1))
    assert (first.repo, first.branches, first.commits, first.is_changed) == ("tool", ["main", "lts"], 2, True)
    assert lake.location == str(tmp_path / "lake")
    assert [row["verdict"] for row in lake.backport_gap(pr=2).items] == ["gap"]
    assert not lake.ingest(clone.path, since="2020-01-01").is_changed

    clone.cherry_pick("lts", "main")
    assert lake.ingest(clone.path).diffs_read == 1
    assert [row["verdict"] for row in lake.backport_gap(pr=np.int64(2)).items] == ["covered"]


@pytest.mark.parametrize("ask", [lambda lake: lake.sql(TITLES), lambda lake: lake.history(pr=[12, 13, 14])])
def test_pandas_polars_and_duckdb_read_the_rows_with_their_types(shop, ask):
    rows = ask(shop)
    merged_at = datetime(2025, 1, 18, 12, tzinfo=UTC)
    for frame in (rows.to_pandas(), pd.DataFrame.from_arrow(rows)):
        assert frame.set_index("pr_number")["merged_at"][14] == merged_at
    assert pl.DataFrame(rows).filter(pr_number=14)["merged_at"].item() == merged_at
    query = "SELECT title FROM rows WHERE pr_number = 14 AND year(merged_at) = 2025"
    assert duckdb.sql(query).fetchall() == [("Take the oldest connection first",)]


def test_the_rows_are_the_engine_s_own_memory_and_outlive_the_lake(lake):
    with prlake.open(lake.path) as opened:
        held = pa.total_allocated_bytes()
        rows = opened.sql("SELECT value FROM range(1000000)")
        assert pa.total_allocated_bytes() - held < 100_000
    with pytest.raises(ValueError, match="closed"):
        opened.sql("SELECT 1")
    del opened
    gc.collect()
    addresses = [[chunk.buffers()[1].address for chunk in table["value"].chunks] for table in (rows, pa.table(rows))]
    assert addresses[0] == addresses[1]
    assert (len(rows), pl.DataFrame(rows)["value"].sum()) == (1_000_000, 499_999_500_000)


def test_a_table_is_used_like_the_client_s(shop):
    table = shop.sql("SELECT title FROM pr_check(title => $1) LIMIT 1", ["Fix a leak of idle connections"])
    assert (table.num_rows, table.column_names) == (1, ["title"])
    assert prlake.Answer.from_table(table).verdict == "related"
    assert pickle.loads(pickle.dumps(table)) == table == table.to_arrow()
    assert shop.sql("SELECT 1 AS n WHERE false").to_pandas().columns.tolist() == ["n"]


def test_a_notebook_shows_a_table_whose_text_stays_text(shop):
    for rows in (shop.sql(TITLES), shop.history(pr=list(HOSTILE_TITLES))):
        html = rows._repr_html_()
        assert ">title</th>" in html
        assert "Fix &lt;img src=x" in html
        assert "<img" not in html
    assert "Verdict: fail." in shop.backport_gaps(check=True)._repr_html_()
    assert "Not checked in shop: title (no_title)." in shop.conventions(path=["src/api.py"])._repr_html_()
    assert "The first 50 of 70 rows." in shop.sql("SELECT * FROM range(70)")._repr_html_()


@pytest.mark.parametrize(
    ("ask", "kind", "words"),
    [
        (lambda lake: lake.backport_gap(), prlake.BadRequestError, "one of pr, commit"),
        (lambda lake: lake.backport_gap(pr=999), prlake.NotFoundError, "999"),
        (lambda lake: lake.call("code.histroy"), prlake.NotFoundError, "code.history"),
        (lambda lake: lake.sql("SELEC 1"), prlake.BadRequestError, "SELEC"),
        (lambda lake: lake.sql("DROP TABLE commits"), prlake.ForbiddenError, "read"),
        (lambda lake: lake.ingest("/no/such/clone"), prlake.NotFoundError, "not a git repository"),
        (lambda lake: lake.ingest(since="soon"), prlake.BadRequestError, "soon"),
        (lambda _: prlake.open(__file__), prlake.BadRequestError, "give lake a folder"),
    ],
)
def test_it_raises_the_client_s_errors(shop, ask, kind, words):
    with pytest.raises(kind, match=words) as raised:
        ask(shop)
    assert prlake.errors.ERROR_OF_CODE[raised.value.code] is kind


def test_a_damaged_lake_is_named_in_the_error(tmp_path, clone):
    prlake.open(tmp_path / "lake").ingest(clone.path)
    for file in (tmp_path / "lake/commits").rglob("*.parquet"):
        file.unlink()
    with pytest.raises(prlake.InternalError, match=r"commits.*prlake verify"):
        prlake.open(tmp_path / "lake").sql("SELECT * FROM commits")


def test_threads_share_a_lake(shop):
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda number: shop.history(pr=[number]), range(11, 15))
        assert [answer.items[0]["pr_number"] for answer in answers] == [11, 12, 13, 14]


def test_other_threads_run_during_a_query_and_ctrl_c_stops_it(shop):
    main = threading.get_ident()

    def is_asking():
        return sys._current_frames()[main].f_code.co_name == "sql"

    def interrupt():
        # Only a thread that has the GIL can see that.
        eventually(lambda: is_asking() and shop.sql("SELECT 1").num_rows and is_asking(), "the query runs")
        signal.pthread_kill(main, signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        shop.sql(RUNAWAY)
    assert shop.sql("SELECT count(*) AS n FROM branches").to_pylist() == [{"n": 3}]


INTERRUPTED_INGEST = """
import sys, prlake
lake = prlake.open(sys.argv[1])
try:
    lake.ingest(sys.argv[2], name="tool")
except KeyboardInterrupt:
    print("interrupted", flush=True)
    input()
    print(lake.ingest(sys.argv[3], name="tool").is_changed)
"""


def test_ctrl_c_stops_an_ingest_before_it_commits(engine, tmp_path, clone, monkeypatch):
    # This git waits at a gate, so that the signal comes while the ingest fetches.
    started, gate, git = tmp_path / "started", tmp_path / "gate", tmp_path / "bin/git"
    real = subprocess.check_output(["which", "git"], text=True).strip()
    git.parent.mkdir()
    git.write_text(f'#!/bin/sh\ntouch {started}\nuntil [ -e {gate} ]; do sleep 0.01; done\nexec {real} "$@"\n')
    git.chmod(0o755)
    monkeypatch.setenv("PATH", f"{git.parent}:{os.environ['PATH']}")
    with run_python(engine, INTERRUPTED_INGEST, tmp_path / "lake", clone.path.as_uri(), clone.path) as process:
        eventually(started.exists, "the fetch has begun")
        process.send_signal(signal.SIGINT)
        assert process.stdout.readline() == "interrupted\n"
        gate.touch()
        eventually((tmp_path / "lake").exists, "the cancelled ingest has come to the lake")
        # Had it gone on, the next would wait for it, and find nothing new.
        assert process.communicate("\n", timeout=PATIENCE)[0] == "True\n"


FORK = """
import os, sys, prlake
lake = prlake.open(sys.argv[1])
if os.fork() == 0:
    lake.sql("SELECT 1")
os.wait()
"""


def test_a_forked_process_is_told_to_spawn_and_does_not_hang(engine, lake):
    with run_python(engine, FORK, lake.path) as process:
        assert "start method 'spawn'" in process.communicate(timeout=PATIENCE)[1]


def test_the_examples_of_its_page_run(tmp_path, lake, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in code_blocks("python.md", "python", "In your own process"):
        exec(block.replace("https://github.com/pytest-dev/pytest", str(lake.home / "shop")), names)
        assert capsys.readouterr().out.strip(), block
