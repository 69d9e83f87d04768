"""The Postgres protocol, through psycopg."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal

import psycopg
import pytest
from psycopg import errors
from psycopg.pq import TransactionStatus

from support.server import RUNAWAY, eventually
from support.shop import HOSTILE_TITLES


@pytest.fixture
def connection(server):
    with server.connect() as connection:
        yield connection


def value(connection, query, parameters=None, **options):
    return connection.execute(query, parameters, **options).fetchone()[0]


def test_a_simple_query_may_hold_several_statements(connection):
    cursor = connection.execute("SELECT ';' AS a; SELECT branch FROM branches WHERE is_trunk; -- done")
    assert cursor.fetchall() == [(";",)]
    assert cursor.nextset()
    assert cursor.fetchall() == [("main",)]
    assert not cursor.nextset()


@pytest.mark.parametrize("is_binary", [False, True])
def test_values_arrive_with_their_types(connection, is_binary):
    query = """
        SELECT pr_number, is_merge, merged_at, files, first_release, CAST(merged_at AS DATE) AS day,
          CAST(0.5 AS DOUBLE) AS half, CAST(1.25 AS DECIMAL(5, 2)) AS price, named_struct('a', [1, NULL]) AS nested
        FROM pr_history WHERE pr_number = 14
    """
    merged_at = datetime(2025, 1, 18, 12, tzinfo=UTC)
    assert connection.execute(query, binary=is_binary).fetchall() == [
        (14, False, merged_at, ["src/pool.py"], None, merged_at.date(), 0.5, Decimal("1.25"), {"a": [1, None]})
    ]


def test_an_empty_result_has_its_columns(connection):
    cursor = connection.execute("SELECT title, pr_number FROM pr_history WHERE pr_number = %s", [999])
    assert [(column.name, column.type_display) for column in cursor.description] == [
        ("title", "text"),
        ("pr_number", "int8"),
    ]
    assert cursor.fetchall() == []


@pytest.mark.parametrize("placeholder", ["%t", "%b"])
def test_a_prepared_statement_runs_again_with_other_values(connection, placeholder):
    query = f"SELECT pr_number FROM pr_history WHERE merged_at > {placeholder} AND title LIKE {placeholder} ORDER BY 1"
    for day, pattern, numbers in [(1, "Fix a%", [12, 13]), (16, "Fix a%", [13]), (1, "Take%", [14]), (1, None, [])]:
        rows = connection.execute(query, [datetime(2025, 1, day, 13, tzinfo=UTC), pattern], prepare=True)
        assert [number for (number,) in rows] == numbers


def test_lists_and_dates_are_parameters(connection):
    query = "SELECT count(*) FROM pr_history WHERE pr_number = ANY(%s) AND merged_at >= %s LIMIT %s"
    assert value(connection, query, [[1, 12, 14], date(2025, 1, 15), 1]) == 2


def test_parameters_are_the_arguments_of_an_op(connection):
    query = 'SELECT pr_number FROM history(path => %s, "limit" => %s)'
    assert connection.execute(query, ["src/pool.py", 2], prepare=True).fetchall() == [(14,), (13,)]
    assert connection.execute(query, ["src/retry.py", 1], prepare=True).fetchall() == [(12,)]


def test_a_parameter_is_never_read_as_sql(connection):
    assert value(connection, "SELECT pr_number FROM pr_history WHERE title = %s", [HOSTILE_TITLES[23]]) == 23
    assert value(connection, "SELECT count(*) FROM pr_history WHERE title = %s", ["' OR ''='"]) == 0


def test_a_statement_is_described_before_it_has_values(connection):
    # As JDBC and pgx do.
    prepared = connection.pgconn.prepare(b"titles", b"SELECT pr_number, title FROM history(path => $1)")
    assert prepared.error_message == b""
    description = connection.pgconn.describe_prepared(b"titles")
    assert description.nparams == 1
    assert [description.fname(at) for at in range(description.nfields)] == [b"pr_number", b"title"]
    assert connection.pgconn.exec_prepared(b"titles", [b"src/retry.py"]).get_value(0, 0) == b"12"


def test_a_pipeline_keeps_its_order(connection):
    with connection.pipeline():
        cursors = [connection.execute("SELECT %s + 1", [number]) for number in range(4)]
    assert [cursor.fetchone()[0] for cursor in cursors] == [1, 2, 3, 4]


def test_the_notes_of_an_op_are_notices(server, connection):
    notices = []
    connection.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    connection.execute("SELECT * FROM conventions(path => ['src/api.py'])")
    note = server.ask("code.conventions", {"path": ["src/api.py"]})["note"]
    assert note
    assert note in " ".join(notices)


def test_a_transaction_fails_until_it_is_rolled_back(server):
    with server.connect(autocommit=False) as connection:
        assert value(connection, "SELECT count(*) FROM branches") == 3
        assert connection.info.transaction_status == TransactionStatus.INTRANS
        with pytest.raises(errors.UndefinedTable):
            connection.execute("SELECT * FROM nothing")
        with pytest.raises(errors.InFailedSqlTransaction):
            connection.execute("SELECT 1")
        connection.rollback()
        assert value(connection, "SELECT 1") == 1
        connection.commit()
        assert connection.info.transaction_status == TransactionStatus.IDLE


def test_a_savepoint_keeps_the_outer_transaction_alive(connection):
    with connection.transaction():
        with pytest.raises(errors.UndefinedColumn), connection.transaction():
            connection.execute("SELECT nothing FROM branches")
        assert value(connection, "SELECT count(*) FROM branches") == 3


def test_an_isolation_that_is_not_kept_is_refused(connection):
    with pytest.raises(errors.FeatureNotSupported):
        connection.execute("BEGIN ISOLATION LEVEL SERIALIZABLE")


@pytest.mark.parametrize(
    ("query", "error"),
    [
        ("SELEC 1", errors.SyntaxError),
        ("SELECT 'open", errors.SyntaxError),
        ("SELECT nothing(1)", errors.UndefinedFunction),
        ("SELECT 1 / (count(*) - 3) FROM branches", errors.DivisionByZero),
        ("SELECT * FROM history(pathh => 'src')", psycopg.DatabaseError),
    ],
)
def test_an_error_has_its_sqlstate_and_leaves_the_connection_usable(connection, query, error):
    with pytest.raises(error):
        connection.execute(query)
    assert value(connection, "SELECT 1") == 1


def test_a_client_cancels_its_query(server, connection):
    server.wait_until_idle()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(connection.execute, RUNAWAY)
        server.wait_for_runaway()
        connection.cancel_safe()
        with pytest.raises(errors.QueryCanceled, match="cancel"):
            running.result()
    server.wait_until_idle()
    assert value(connection, "SELECT 1") == 1


def test_statement_timeout_ends_a_query(connection):
    def reset():
        # On a loaded machine, even this may miss so short a limit.
        with suppress(errors.QueryCanceled):
            return connection.execute("RESET statement_timeout")

    connection.execute("SET statement_timeout = '100ms'")
    with pytest.raises(errors.QueryCanceled):
        connection.execute(RUNAWAY)
    eventually(reset, "the limit is reset")
    assert value(connection, "SHOW statement_timeout") == "0"
