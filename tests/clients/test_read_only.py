"""A served question cannot write, nor reach a file, a URL or a setting.

The only targets are a folder and a loopback listener that these tests make.
"""

import socket

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.repository import Repository
from support.surfaces import Mcp, wire_formats

SECRET = "zqprivate"


@pytest.fixture(scope="module")
def surfaces(lake, server):
    with wire_formats(server) as surfaces, Mcp.over_stdio(lake) as over_stdio:
        yield surfaces | {"MCP over stdio": over_stdio}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "private.csv").write_text(f"word\n{SECRET}\n")
    pq.write_table(pa.table({"word": [SECRET]}), tmp_path / "private.parquet")
    return tmp_path


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield listener


def assert_never_called(listener):
    # The system would have queued a connection, even one that has since closed.
    with pytest.raises(BlockingIOError):
        listener.accept()


def contents(*folders):
    return {file: file.read_bytes() for folder in folders for file in folder.rglob("*") if file.is_file()}


def assert_all_refused(surfaces, queries):
    for name, surface in surfaces.items():
        for query in queries:
            reply = surface.sql(query)
            assert reply.items is None, f"{query} ran on {name}"
            assert SECRET not in reply.text
        assert surface.sql("SELECT count(*) AS n FROM branches").items == [{"n": 3}], name


def test_sql_cannot_write(lake, surfaces, folder):
    before = contents(lake.path, folder)
    copy = f"COPY (SELECT 1 AS n) TO '{folder}/out.csv'"
    writes = [
        "INSERT INTO branches SELECT * FROM branches",
        "UPDATE branches SET branch = 'x'",
        "DELETE FROM branches",
        "TRUNCATE branches",
        "DROP TABLE branches",
        "DROP VIEW backports",
        "CREATE TABLE made AS SELECT 1",
        "CREATE TEMP TABLE made AS SELECT 1",
        "CREATE OR REPLACE VIEW branches AS SELECT 1",
        "CREATE SCHEMA made",
        "CREATE FUNCTION made() RETURNS INT RETURN 1",
        "SELECT 1 AS n INTO made",
        "WITH t AS (SELECT 1) INSERT INTO branches SELECT * FROM branches",
        "PREPARE made AS DELETE FROM branches",
        "SELECT * FROM backport_gaps(store => true)",
        "EXPLAIN SELECT * FROM backport_gaps(store => true)",
        copy,
        f"EXPLAIN ANALYZE {copy}",
        f"SELECT 1; {copy}",
    ]
    assert_all_refused(surfaces, [*writes, "SELECT * FROM made"])
    assert contents(lake.path, folder) == before


def test_sql_cannot_read_a_file_or_a_url(lake, surfaces, folder, listener):
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/private.parquet"
    places = [folder / "private.parquet", f"file://{folder}/private.parquet", url]
    forms = [
        "SELECT * FROM '{}'",
        "SELECT * FROM read_parquet('{}')",
        "CREATE EXTERNAL TABLE made STORED AS PARQUET LOCATION '{}'",
        "DESCRIBE '{}'",
    ]
    others = [
        f'SELECT * FROM "{folder}/private.csv"',
        f"SELECT * FROM read_csv('{folder}/private.csv')",
        f"SELECT pg_read_file('{folder}/private.csv')",
        f"COPY branches FROM '{folder}/private.csv'",
        f"COPY branches TO '{url}'",
        f"SELECT * FROM '{next(lake.path.glob('branches/**/*.parquet'))}'",
    ]
    assert_all_refused(surfaces, [form.format(place) for form in forms for place in places] + others)
    assert_never_called(listener)


def test_sql_cannot_read_or_change_a_setting(surfaces, folder):
    queries = [
        "SET datafusion.execution.batch_size = 1",
        f"SET datafusion.runtime.temp_directory = '{folder}'",
        "RESET datafusion.runtime.memory_limit",
        "SHOW datafusion.execution.batch_size",
        "SHOW ALL",
        "SELECT * FROM information_schema.df_settings",
        "SELECT (SELECT max(value) FROM information_schema.df_settings)",
        "SELECT set_config('datafusion.execution.batch_size', '1', false)",
    ]
    assert_all_refused(surfaces, queries)


def test_an_op_cannot_store_name_a_file_or_start_an_ingest(lake, surfaces, folder, listener):
    clone = Repository(folder / "clone")
    clone.commit("main", SECRET, {"a.py": "A = 1\n"})
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/clone.git"
    before = contents(lake.path)
    requests = [
        ("code.backport_gaps", {"store": True}),
        ("code.context_pack", {"body_file": f"{folder}/private.csv"}),
        ("code.review_brief", {"diff_file": f"{folder}/private.csv"}),
        ("code.history", {"path": "a.py", "config": f"{folder}/private.csv"}),
        *(("code.history", {"path": "a.py", key: to}) for key in ("repo", "source") for to in (str(clone.path), url)),
    ]
    for name, surface in surfaces.items():
        for op, arguments in requests:
            reply = surface.op(op, arguments)
            assert reply.items is None, f"{op} took {arguments} on {name}"
            assert SECRET not in reply.text
    assert contents(lake.path) == before
    assert_never_called(listener)
