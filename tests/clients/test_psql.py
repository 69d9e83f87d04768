import csv
import os
import subprocess

import pytest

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


def test_it_shows_descriptions_and_the_query_of_a_view(server):
    tables = {row["Name"]: row["Description"] for row in rows(server, r"\d+")}
    assert tables["releases"] == "A tag."
    assert tables["backports"].startswith("A change and a later change")
    columns = {row["Column"]: row["Description"] for row in rows(server, r"\d+ pr_history")}
    assert all(columns.values())
    assert columns["repo"] == "The repository's name in the lake."
    assert "backport_pr" in [row["Column"] for row in rows(server, r"\d+ backports")]
    view = psql(server, r"\sv backports").stdout
    assert server.rows(view.removeprefix("CREATE OR REPLACE VIEW public.backports AS") + " LIMIT 1")


def test_it_lists_the_ops_and_the_functions(server):
    results = {row["Name"]: row["Result data type"] for row in rows(server, r"\df")}
    assert (results["backport_gaps"], results["tokens"]) == ("SETOF record", "text[]")
    [rarity] = rows(server, r"\df+ rarity")
    assert rarity["Argument data types"] == "df, n"
    assert rarity["Description"].startswith("The weight of a token")


LISTS = "dt dv di dm ds dE dn du dp ddp dT dD dx db dc dC dd do dO dy dP dF dL dA des det deu dX drds dconfig da dfa l"


@pytest.mark.parametrize("command", LISTS.split())
def test_a_list_and_its_long_form_run(server, command):
    for form in (command, f"{command}+"):
        done = psql(server, f"\\{form}")
        assert "ERROR" not in done.stderr
        assert done.stdout or done.stderr.startswith("Did not find"), done.stderr


def test_it_prints_durations_and_infinities_as_postgres_does(server):
    query = "SELECT TIMESTAMP '2025-02-15 06:12:45' - TIMESTAMP '2025-01-01' AS d, '-inf'::float8 AS f"
    assert rows(server, query) == [{"d": "45 days 06:12:45", "f": "-Infinity"}]


def test_it_lists_schemas_and_databases(server):
    assert "public" in [row["Name"] for row in rows(server, r"\dn")]
    assert rows(server, r"\l")


def test_it_calls_an_op(server):
    query = "SELECT branch, verdict FROM backport_gap(pr => 12) ORDER BY branch"
    assert rows(server, query) == [{"branch": branch, "verdict": "gap"} for branch in ("release/1.0", "release/1.1")]


def test_the_token_is_its_password(guarded_server, token):
    assert rows(guarded_server, "SELECT count(*) AS n FROM branches", token) == [{"n": "3"}]
    assert psql(guarded_server, "SELECT 1", "wrong").returncode == 2
