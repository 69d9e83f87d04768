"""Each limit refuses with its own code, and the server answers the next question."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from psycopg import errors

from support.server import RUNAWAY, eventually, refusal
from support.surfaces import ARROW, Mcp


@pytest.fixture(scope="module")
def small(lake):
    limits = ["--max-body-kib=4", "--max-rows=10", "--max-reply-mib=1", "--max-memory-mib=128", "--max-concurrent=1"]
    with lake.serve(*limits) as server:
        yield server


def assert_refused(server, query, status, code, error):
    for accept in ("application/json", ARROW):
        assert refusal(server.post("sql", {"sql": query}, headers={"Accept": accept})) == (status, code)
    with server.connect() as connection, pytest.raises(error):
        connection.execute(query)
    assert_idle_and_up(server)


def assert_idle_and_up(server):
    server.wait_until_idle()
    assert server.get("/healthz").status_code == 200


def test_a_large_body_is_refused(small):
    assert small.rows(f"SELECT length('{'x' * 3000}') AS n") == [{"n": 3000}]
    assert_refused(small, f"SELECT length('{'x' * 5000}')", 413, "too_large", errors.ProgramLimitExceeded)


def test_a_large_body_of_unstated_length_is_refused(small):
    for path in ("/v1/sql", "/v1/code.history", "/mcp"):
        assert refusal(small.http.post(path, content=iter([b" " * 5000]))) == (413, "too_large")


def test_too_many_rows_are_an_error_and_never_a_cut(small):
    assert len(small.rows("SELECT * FROM range(10)")) == 10
    assert_refused(small, "SELECT * FROM range(11)", 413, "too_large", errors.ProgramLimitExceeded)
    assert refusal(small.post("code.history", {"path": "src"})) == (413, "too_large")
    with Mcp.over_http(small) as tools:
        assert "--max-rows" in tools.sql("SELECT * FROM range(11)").text


def test_a_large_reply_is_refused(small):
    query = "SELECT repeat('x', 300000) || value AS text FROM range({})"
    assert len(small.rows(query.format(2))) == 2
    assert_refused(small, query.format(5), 413, "too_large", errors.ProgramLimitExceeded)


def test_a_query_that_needs_too_much_memory_is_refused(small):
    query = "SELECT count(DISTINCT repeat('x', 1000) || value) AS n FROM range({})"
    assert small.rows(query.format(100)) == [{"n": 100}]
    assert_refused(small, query.format(2_000_000), 507, "out_of_memory", errors.OutOfMemory)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT " + "(" * 5000 + "1" + ")" * 5000,
        "SELECT " + " + ".join(["1"] * 20_000),
        "SELECT * FROM (" * 200 + "SELECT 1" + ")" * 200,
        " UNION ALL ".join(["SELECT 1"] * 5000),
        "WITH t0 AS (SELECT 1)"
        + "".join(f", t{n + 1} AS (SELECT * FROM t{n} UNION ALL SELECT * FROM t{n})" for n in range(40))
        + " SELECT * FROM t40",
        "SELECT repeat('x', 2000000000)",
    ],
    ids=["brackets", "operators", "subqueries", "unions", "doubling CTEs", "one huge value"],
)
def test_sql_that_is_too_deep_or_too_wide_is_refused(server, query):
    assert refusal(server.post("sql", {"sql": query}))[1] in ("bad_request", "too_large", "out_of_memory")
    with server.connect() as connection:
        with pytest.raises(psycopg.DatabaseError):
            connection.execute(query)
        assert connection.execute("SELECT 1").fetchall() == [(1,)]


def test_one_question_too_many_is_refused_and_not_queued(small):
    small.wait_until_idle()
    with small.connect() as first, small.connect() as second, ThreadPoolExecutor() as pool:
        running = pool.submit(first.execute, RUNAWAY)
        try:
            small.wait_for_runaway()
            reply = small.post("sql", {"sql": "SELECT 1"})
            assert refusal(reply) == (503, "busy")
            assert reply.headers["Retry-After"]
            with pytest.raises(errors.TooManyConnections):
                second.execute("SELECT 1")
            assert small.get("/healthz").status_code == 200
        finally:
            first.cancel_safe()
        assert isinstance(running.exception(), errors.QueryCanceled)
    assert_idle_and_up(small)
    assert small.rows("SELECT 1 AS n") == [{"n": 1}]


def test_the_question_of_a_client_that_leaves_is_cancelled(small):
    small.wait_until_idle()
    with small.begin_request({"sql": RUNAWAY}) as request:
        request.finish()
        small.wait_for_runaway()
    assert_idle_and_up(small)

    with small.connect() as connection:
        connection.pgconn.send_query(RUNAWAY.encode())
        small.wait_for_runaway()
        connection.close()
    assert_idle_and_up(small)


def test_a_runaway_query_is_cancelled_and_the_server_stays_up(lake):
    endless = "WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM r) SELECT max(n) FROM r"
    with lake.serve("--max-seconds=1") as server:
        assert_refused(server, RUNAWAY, 504, "timeout", errors.QueryCanceled)
        assert refusal(server.post("sql", {"sql": endless})) == (504, "timeout")
        with Mcp.over_http(server) as tools:
            assert "--max-seconds" in tools.sql(RUNAWAY).text
        assert_idle_and_up(server)
        # On a loaded machine, even this may miss so short a limit.
        eventually(lambda: server.post("sql", {"sql": "SELECT 1"}).is_success, "a query is answered")


def test_one_connection_too_many_is_refused(lake):
    with lake.serve("--max-connections=1") as server, server.connect() as first:
        with pytest.raises(psycopg.OperationalError):
            server.connect()
        assert first.execute("SELECT 1").fetchall() == [(1,)]
