import csv
import os
import subprocess

from support.server import PATIENCE


def psql(server, command, token=None):
    words = ["psql", "--no-psqlrc", "--no-password", "--csv", "--command", command, server.conninfo(token)]
    return subprocess.run(words, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True, timeout=PATIENCE)


def rows(server, command, token=None):
    done = psql(server, command, token)
    assert done.returncode == 0, done.stderr
    assert "ERROR" not in done.stderr
    return list(csv.DictReader(done.stdout.splitlines()))


def test_it_lists_the_tables_and_the_views(server):
    tables = {(row["Schema"], row["Name"]) for row in rows(server, r"\dt")}
    assert tables >= {("public", "pr_history"), ("public", "hunks"), ("public", "backport_gaps")}
    kinds = {row["Name"]: row["Type"] for row in rows(server, r"\d")}
    assert (kinds["branches"], kinds["backports"]) == ("table", "view")


def test_it_describes_a_table(server):
    types = {row["Column"]: row["Type"] for row in rows(server, r"\d pr_history")}
    assert list(types) == list(server.rows("SELECT * FROM pr_history LIMIT 1")[0])
    assert (types["title"], types["pr_number"], types["files"]) == ("text", "bigint", "text[]")
    assert types["merged_at"] == "timestamp with time zone"


def test_it_lists_schemas_and_databases(server):
    assert "public" in [row["Name"] for row in rows(server, r"\dn")]
    assert rows(server, r"\l")


def test_it_calls_an_op(server):
    query = "SELECT branch, verdict FROM backport_gap(pr => 12) ORDER BY branch"
    assert rows(server, query) == [{"branch": branch, "verdict": "gap"} for branch in ("release/1.0", "release/1.1")]


def test_the_token_is_its_password(guarded_server, token):
    assert rows(guarded_server, "SELECT count(*) AS n FROM branches", token) == [{"n": "3"}]
    assert psql(guarded_server, "SELECT 1", "wrong").returncode == 2
