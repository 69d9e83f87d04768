"""What Superset, Grafana and Metabase ask of Postgres.

Superset 6.1 reflects with SQLAlchemy 1.4 and psycopg2, so those are pinned and run. Its charts' queries are
those that it sent in one run. The other queries use the catalog tables, functions and syntax that those of Grafana's
and Metabase's Postgres sources use.
"""

from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa
from psycopg.pq import ExecStatus

SOME_TABLES = {"branches", "pr_history", "backport_gaps"}
JANUARY_13 = datetime(2025, 1, 13, tzinfo=UTC)


@pytest.fixture(scope="module")
def engine(server):
    engine = sa.create_engine(f"postgresql://superset@127.0.0.1:{server.pg_port}/prlake")
    yield engine
    engine.dispose()


@pytest.fixture(scope="module")
def ask(server):
    with server.connect() as connection:
        yield lambda query, *parameters: connection.execute(query, parameters or None).fetchall()


@pytest.fixture(scope="module")
def columns(server):
    return list(server.rows("SELECT * FROM pr_history LIMIT 1")[0])


def test_superset_lists_schemas_tables_and_views(engine):
    inspector = sa.inspect(engine)
    assert inspector.default_schema_name == "public"
    assert "public" in inspector.get_schema_names()
    assert set(inspector.get_table_names("public")) >= SOME_TABLES
    assert "backports" in inspector.get_view_names("public")
    assert inspector.get_foreign_table_names("public") == []
    assert inspector.has_table("branches")
    assert not inspector.has_table("nothing")


def test_superset_reads_a_table_s_columns(engine, columns):
    types = {column["name"]: column["type"] for column in sa.inspect(engine).get_columns("pr_history", "public")}
    assert list(types) == columns
    expected = {"title": str, "pr_number": int, "is_merge": bool, "merged_at": datetime, "files": list}
    assert {name: types[name].python_type for name in expected} == expected


def test_superset_reflects_a_table_and_charts_it(engine):
    # This also asks for keys, indexes, constraints and comments.
    table = sa.Table("pr_history", sa.MetaData(), schema="public", autoload_with=engine)
    assert (list(table.primary_key), table.foreign_keys, table.indexes) == ([], set(), set())
    week = sa.func.date_trunc(sa.literal_column("'week'"), table.c.merged_at).label("week")
    chart = sa.select(week, sa.func.count()).where(table.c.merged_at >= JANUARY_13, table.c.branch == "main")
    with engine.connect() as connection:
        assert connection.execute(chart.group_by(week).order_by(week).limit(1)).all() == [(JANUARY_13, 6)]


def test_superset_wraps_an_op_as_a_virtual_dataset(engine):
    query = "SELECT verdict, count(*) FROM (SELECT * FROM backport_gap(pr => 12)) AS virtual_table GROUP BY verdict"
    with engine.connect() as connection:
        assert connection.execute(sa.text(query)).all() == [("gap", 2)]


def time_range(start, end):
    start, end = (f"TO_TIMESTAMP('{day} 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US')" for day in (start, end))
    return f"merged_at >= {start} AND merged_at < {end}"


def send(engine, query):
    """Runs a query after what Superset sends on each connection."""
    with engine.connect() as connection:
        cursor = connection.connection.cursor()
        for statement in ('set search_path = "public"', "SELECT pg_backend_pid()", query):
            cursor.execute(statement)
        return cursor.fetchall()


SECONDS = "DATE_TRUNC('MINUTE', {0}) + INTERVAL '{1} SECONDS' * FLOOR(EXTRACT(SECOND FROM {0}) / {1})"
MINUTES = "DATE_TRUNC('HOUR', {0}) + INTERVAL '{1} MINUTES' * FLOOR(EXTRACT(MINUTE FROM {0}) / {1})"


@pytest.mark.parametrize(
    ("grain", "size", "start"),
    [
        (SECONDS, 5, "2025-05-14 10:47:40"),
        (SECONDS, 30, "2025-05-14 10:47:30"),
        (MINUTES, 10, "2025-05-14 10:40"),
        (MINUTES, 15, "2025-05-14 10:45"),
        ("DATE_TRUNC('{1}', {0})", "WEEK", "2025-05-12"),
        ("DATE_TRUNC('{1}', {0})", "QUARTER", "2025-04-01"),
    ],
)
def test_superset_s_time_grains_round_down(engine, grain, size, start):
    bucket = grain.format("merged_at", size)
    query = f"""
        SELECT {bucket} AS merged_at, COUNT(*) AS count
        FROM (SELECT CAST('2025-05-14 10:47:43' AS TIMESTAMPTZ) AS merged_at) AS virtual_table
        WHERE {time_range("2025-01-01", "2026-01-01")} GROUP BY {bucket} LIMIT 100
    """
    assert send(engine, query) == [(datetime.fromisoformat(start).replace(tzinfo=UTC), 1)]


def test_superset_charts_a_time_range(engine):
    week = "DATE_TRUNC('WEEK', merged_at)"
    query = f"""
        SELECT {week} AS merged_at, COUNT(*) AS count FROM public.pr_history
        WHERE {time_range("2025-01-13", "2025-01-20")} AND branch IN ('main')
          AND CAST(merged_at AS DATE) >= TO_DATE('2025-01-13', 'YYYY-MM-DD')
        GROUP BY {week} LIMIT 100
    """
    assert send(engine, query) == [(JANUARY_13, 6)]


def test_superset_s_sql_lab_takes_months_and_the_median_of_a_duration(engine):
    # SQL Lab writes MEDIAN in this way.
    query = """
        SELECT TO_CHAR(t, 'YYYY-MM') AS m, PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY t - DATE_TRUNC('MONTH', t)) AS d
        FROM (SELECT CAST(day AS TIMESTAMP) AS t FROM (VALUES ('2025-01-02'), ('2025-01-05')) AS v (day))
        GROUP BY 1 LIMIT 101
    """
    assert send(engine, query) == [("2025-01", timedelta(days=2, hours=12))]


def test_grafana_checks_the_server(server, ask):
    with server.connect() as connection:
        assert connection.execute("-- ping").pgresult.status == ExecStatus.EMPTY_QUERY
    assert ask("SELECT current_setting('server_version_num')::int / 100")[0][0] >= 1000
    assert ask("SELECT extversion FROM pg_extension WHERE extname = 'timescaledb'") == []
    assert ("public",) in ask("SELECT schema_name FROM information_schema.schemata ORDER BY 1")


PATH = "string_to_array(current_setting('search_path'), ',')"
IS_ON_SEARCH_PATH = f"""
    quote_ident(table_schema) IN (
      SELECT CASE WHEN trim(s[i]) = '"$user"' THEN user ELSE trim(s[i]) END
      FROM generate_series(array_lower({PATH}, 1), array_upper({PATH}, 1)) AS i, {PATH} s
    )
"""


def test_grafana_s_builder_lists_tables(ask):
    names = ask(f"""
        SELECT CASE WHEN {IS_ON_SEARCH_PATH} THEN quote_ident(table_name) ELSE table_schema || '.' || table_name END
        FROM information_schema.tables WHERE quote_ident(table_schema) NOT IN ('pg_catalog', 'information_schema')
        ORDER BY CASE WHEN {IS_ON_SEARCH_PATH} THEN 0 ELSE 1 END, 1
    """)
    assert {name for (name,) in names} >= SOME_TABLES


@pytest.mark.parametrize("table", ["pr_history", "public.pr_history"])
def test_grafana_s_builder_lists_columns(ask, columns, table):
    parts = f"parse_ident('{table}')"
    types = ask(f"""
        SELECT quote_ident(column_name), data_type FROM information_schema.columns
        WHERE CASE WHEN array_length({parts}, 1) = 2
          THEN quote_ident(table_schema) = ({parts})[1] AND quote_ident(table_name) = ({parts})[2]
          ELSE quote_ident(table_name) = '{table}' AND {IS_ON_SEARCH_PATH} END
    """)
    assert sorted(name.strip('"') for name, _ in types) == sorted(columns)
    assert {("merged_at", "timestamp with time zone"), ("pr_number", "bigint")} <= set(types)


def test_grafana_s_time_macros_expand_to_sql_that_runs(ask):
    rows = ask("""
        SELECT floor(extract(epoch from merged_at)/86400)*86400 AS "time", count(*) FROM pr_history
        WHERE merged_at BETWEEN '2025-01-13T00:00:00Z' AND '2025-01-13T23:59:59.999Z' GROUP BY 1 ORDER BY 1
    """)
    assert rows == [(JANUARY_13.timestamp(), 1)]


def test_metabase_sets_up_its_connection(server):
    with server.connect() as connection:
        for statement in [
            "SET extra_float_digits = 3",
            "SET application_name = 'Metabase'",
            "SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL READ UNCOMMITTED",
            "SET SESSION TIMEZONE TO 'UTC'",
            "BEGIN READ ONLY",
        ]:
            connection.execute(statement)
        assert connection.execute("show timezone;").fetchall() == [("UTC",)]
        assert connection.execute("SHOW TRANSACTION ISOLATION LEVEL").fetchall() == [("read committed",)]
        assert connection.execute('SELECT TRUE AS "_" FROM "public"."hunks" WHERE 1 <> 1 LIMIT 0').fetchall() == []


def test_metabase_lists_schemas(ask):
    query = """
        SELECT nspname FROM pg_catalog.pg_namespace
        WHERE nspname !~ '^pg_temp_' OR nspname = (pg_catalog.current_schemas(true))[1]
    """
    assert ("public",) in ask(query)


def test_metabase_lists_tables(ask):
    query = """
        SELECT c.relname, CASE c.relkind WHEN 'r' THEN 'TABLE' WHEN 'v' THEN 'VIEW' ELSE NULL END AS "type",
          d.description, NULLIF(s.n_live_tup, 0)
        FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
        LEFT JOIN pg_catalog.pg_description d
          ON d.objoid = c.oid AND d.objsubid = %s AND d.classoid = 'pg_class'::regclass
        LEFT JOIN pg_stat_user_tables s ON s.schemaname = n.nspname AND s.relname = c.relname
        WHERE n.nspname !~ %s AND n.nspname IN (%s) AND c.relkind IN ('r', 'v') ORDER BY "type", c.relname
    """
    kinds = {name: kind for name, kind, _, _ in ask(query, 0, "^pg_", "public")}
    assert (kinds["pr_history"], kinds["backports"]) == ("TABLE", "VIEW")


def test_metabase_finds_the_tables_that_it_may_read(ask):
    query = """
        SELECT t.name FROM (
          SELECT schemaname, tablename AS name FROM pg_catalog.pg_tables
          UNION SELECT schemaname, viewname FROM pg_catalog.pg_views
          UNION SELECT schemaname, matviewname FROM pg_catalog.pg_matviews
        ) t
        WHERE t.schemaname !~ '^pg_' AND pg_catalog.has_schema_privilege(current_user, t.schemaname, 'usage')
          AND pg_catalog.has_table_privilege(current_user, '"' || t.schemaname || '"."' || t.name || '"', 'select')
    """
    assert {name for (name,) in ask(query)} >= SOME_TABLES | {"backports"}


def test_metabase_lists_columns(ask, columns):
    query = """
        SELECT c.column_name, CASE WHEN c.udt_schema IN ('public', 'pg_catalog') THEN format('%%s', c.udt_name) END,
          k.column_name IS NOT NULL, c.is_identity <> 'NO' OR c.is_generated = 'ALWAYS', c.column_default,
          col_description(CAST(CAST(format('%%I.%%I', c.table_schema, c.table_name) AS regclass) AS oid),
            c.ordinal_position)
        FROM information_schema.columns c LEFT JOIN (
          SELECT t.table_name, u.column_name
          FROM information_schema.table_constraints t JOIN information_schema.key_column_usage u
            ON u.constraint_name = t.constraint_name AND u.table_schema = t.table_schema
          WHERE t.constraint_type = 'PRIMARY KEY'
        ) k ON k.table_name = c.table_name AND k.column_name = c.column_name
        WHERE c.table_schema !~ '^pg_' AND c.table_name IN (%s) ORDER BY c.ordinal_position - 1
    """
    rows = ask(query, "pr_history")
    assert [row[0] for row in rows] == columns
    assert {("merged_at", "timestamptz", False, False), ("pr_number", "int8", False, False)} <= {r[:4] for r in rows}


def test_metabase_finds_no_enums_or_foreign_keys(ask):
    assert ask("SELECT typname FROM pg_type t WHERE t.oid IN (SELECT DISTINCT enumtypid FROM pg_enum)") == []
    query = """
        SELECT a.attname FROM pg_constraint k JOIN pg_attribute a ON a.attrelid = k.conrelid
        WHERE k.contype = 'f'::char AND a.attnum = ANY(k.conkey)
    """
    assert ask(query) == []


def test_metabase_s_builder_writes_sql_that_runs(ask):
    day = """DATE_TRUNC('day', "public"."pr_history"."merged_at")"""
    query = f"""-- Metabase:: userID: 1
        SELECT {day} AS "merged_at", COUNT(*) AS "count" FROM "public"."pr_history"
        WHERE "public"."pr_history"."merged_at" >= %s GROUP BY {day} ORDER BY {day} ASC LIMIT 1
    """
    assert ask(query, JANUARY_13) == [(JANUARY_13, 1)]
