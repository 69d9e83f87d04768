"""No expression takes a server far past its memory limit."""

import re
from pathlib import Path

import pytest

from support.server import refusal

LIMIT_MIB = 256
TEXT = "SELECT repeat(sha, 250000) AS s FROM (SELECT sha FROM commits LIMIT 1)"


def doubled(first, step, times=30):
    steps = "".join(f", t{n + 1} AS (SELECT {step} AS s FROM t{n})" for n in range(times))
    return f"WITH t0 AS ({first}){steps} SELECT s IS NULL OR length(CAST(s AS VARCHAR)) = 0 FROM t{times}"


BLOW_UPS = {
    "doubled text": doubled("SELECT sha AS s FROM commits LIMIT 1", "s || s"),
    "doubled constant": doubled("SELECT 'abcdefgh' AS s", "concat(s, s, s, s)", 20),
    "doubled list": doubled("SELECT [sha] AS s FROM commits LIMIT 1", "array_concat(s, s)"),
    "nested list": doubled("SELECT sha AS s FROM commits LIMIT 1", "make_array(s, s, s, s, s, s, s, s)", 10),
    "encoded text": doubled("SELECT sha AS s FROM commits LIMIT 1", "encode(s, 'hex')"),
    "recursion": "WITH RECURSIVE t AS (SELECT 'x' AS s UNION ALL SELECT s || s FROM t) SELECT max(length(s)) FROM t",
    "many arguments": f"SELECT length(concat({', '.join(['s'] * 300)})) FROM ({TEXT})",
    "many columns": f"SELECT {', '.join(f's || {n}' for n in range(300))} FROM ({TEXT})",
    "separator": f"SELECT length(concat_ws(s, {', '.join(['1'] * 300)})) FROM ({TEXT})",
    "regex groups": f"SELECT length(regexp_replace(s, '(.*)', repeat('\\1', 2000))) FROM ({TEXT})",
    "regex for each row": "SELECT count(*) FROM range(9000) WHERE regexp_like('a', '\\w{150}' || value)",
    "join": f"SELECT max(length(s || value)) FROM ({TEXT}), range(9000)",
    "unnest": f"SELECT max(length(s || n)) FROM (SELECT s || 1 AS s, unnest(range(9000)) AS n FROM ({TEXT}))",
}


@pytest.mark.parametrize("query", BLOW_UPS.values(), ids=BLOW_UPS)
def test_a_blow_up_is_refused_by_a_server_that_stays_within_twice_its_limit(lake, query):
    with lake.serve(f"--max-memory-mib={LIMIT_MIB}") as server:
        assert refusal(server.post("sql", {"sql": query})) == (507, "out_of_memory")
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        assert int(re.search(r"VmHWM:\s*(\d+)", status)[1]) < 2 * LIMIT_MIB * 1024
        assert server.rows("SELECT upper('a' || value) AS text FROM range(1)") == [{"text": "A0"}]


def test_large_values_that_fit_in_smaller_batches_are_answered(lake):
    text = "CASE WHEN value >= 0 THEN (SELECT repeat(min(sha), 500) FROM commits) END"
    with lake.serve(f"--max-memory-mib={LIMIT_MIB}") as server:
        rows = server.rows(f"SELECT count(*) AS n FROM range(9000) WHERE length({text} || value) > 20000")
        assert rows == [{"n": 9000}]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT upper(author) AS a, grouping(upper(author)) AS g FROM commits GROUP BY CUBE(upper(author)) ORDER BY 1",
        "SELECT upper(author) AS a, count(*) AS n FROM commits GROUP BY ROLLUP(upper(author)) ORDER BY 1",
        "SELECT DISTINCT ON (lower(author)) lower(author) AS a FROM commits ORDER BY lower(author)",
        "SELECT array_agg(DISTINCT lower(author) ORDER BY lower(author)) AS a FROM commits",
        "SELECT arrow_cast(min(sha), 'Utf8') AS a, named_struct('b', min(sha))['b'] AS b FROM commits",
        "SELECT (SELECT count(*) FROM commits b WHERE b.sha = lower(a.sha)) AS n FROM commits a",
        "SELECT title, unnest(files) AS file FROM pr_history ORDER BY 1, 2",
    ],
)
def test_counting_changes_no_answer(lake, server, query):
    assert server.rows(query) == lake.ask("sql", query)["items"] != []
