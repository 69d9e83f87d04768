"""The cookbook's queries on a lake with GitHub's data and several repositories."""

import pytest

from support.pages import ROOT

pytest_plugins = ["support.dashboard_fixtures"]

SECTIONS = (ROOT / "docs/cookbook.md").read_text().split("\n## ")[1:]
QUERIES = {text.partition("\n")[0]: text.split("```")[1].removeprefix("sql") for text in SECTIONS}
# Those that call an op leave the repositories to it.
PLAIN = [title for title, query in QUERIES.items() if "=>" not in query]

ON_MILL = {
    "Lead time": [("2025-01-01", 6, 25.0, 70.0)],
    "The parts of the lead time": [(6, 34.5, 0.2, 11.0, 15.3, 8.0)],
    "Time to first review": [("2025-01-01", 5, 4.0)],
    "Review load": [("grace", 3, 1, 50.0), ("ada", 2, 2, 33.0), ("linus", 1, 1, 17.0)],
    "Size of pull requests": [
        ("up to 10", 3, 10.0),
        ("up to 100", 1, 20.0),
        ("up to 1,000", 1, 30.0),
        ("more", 1, 100.0),
    ],
    "Contributors": [("2025-01-01", 4, 4)],
}


@pytest.fixture(scope="module")
def rows(mill):
    with mill.serve() as server:
        yield lambda query, **repo: server.post("sql", {"sql": query} | repo).json()["items"]


@pytest.mark.parametrize("title", ON_MILL)
def test_a_figure_leaves_out_bots_and_backports(rows, title):
    assert [tuple(row.values())[1:] for row in rows(QUERIES[title], repo="mill")] == ON_MILL[title]


def test_unapproved_merges_and_failed_runs_are_found(rows):
    assert [row["pr_number"] for row in rows(QUERIES["Merges without approval"])] == [5, 4]
    assert [tuple(row.values())[2:] for row in rows(QUERIES["CI that fails"])] == [(4, 1, 1, 2.5)]


@pytest.mark.parametrize("title", PLAIN)
def test_a_repository_s_rows_do_not_depend_on_the_others(rows, title):
    query = QUERIES[title].replace(" LIMIT 10;", ";").replace(" LIMIT 12;", ";")
    apart = rows(query, repo="mill") + rows(query, repo="tool")
    assert sorted(rows(query), key=str) == sorted(apart, key=str)
