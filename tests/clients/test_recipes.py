"""docs/recipes.md, run from the page."""

import re
import shutil

import pytest

from support.pages import code_blocks
from support.repository import Repository

# What Grafana puts in place of its macros and variables.
EXPANSIONS = {
    r"\$__timeFilter\((.*)\)": r"\1 BETWEEN '2000-01-01T00:00:00Z' AND '2200-01-01T00:00:00Z'",
    r"\$\{branch:sqlstring\}": "'release/1.1'",
}


def run_python(lake, monkeypatch):
    monkeypatch.chdir(lake.home)
    names = {}
    for block in code_blocks("recipes.md", "python"):
        exec(block, names)
    return names


def test_the_python_recipes_agree_with_prlake(lake, new_lake, server, monkeypatch):
    def rows(query):
        return [tuple(row.values()) for row in server.rows(query)]

    with_logs = new_lake()
    shutil.copytree(lake.path, with_logs.path)
    with_logs.environment["PRLAKE_DELTA"] = "true"
    with_logs.run("repair")

    results = run_python(with_logs, monkeypatch)
    assert results["authors"] == [("src/limit_21.py", 2), ("src/limit_22.py", 2), ("src/limit_23.py", 2)]
    assert results["sizes"] == rows("""
        SELECT b.branch, count(*) FROM branches b JOIN pr_history c ON reaches(b.reach, c.ordinal) GROUP BY 1 ORDER BY 1
    """)
    weeks = [(week.date().isoformat(), changes, lines) for week, changes, lines in results["weekly"].rows()]
    assert weeks == rows("""
        SELECT CAST(date_trunc('week', merged_at) AS DATE), count(*), sum(additions + deletions)
        FROM pr_history WHERE branch = 'main' GROUP BY 1 ORDER BY 1
    """)
    assert [(*key, changes) for key, changes in results["monthly"].items()] == rows("""
        SELECT repo, to_char(merged_at, '%Y-%m'), count(*)
        FROM pr_history WHERE branch = 'main' GROUP BY 1, 2 ORDER BY 2
    """)

    assert results["descriptions"]["repo"] == "The repository's name in the lake."
    recent = sorted(results["recent"].itertuples(index=False, name=None))
    assert recent == sorted(rows("SELECT repo, branch, title FROM pr_history")) != []
    assert results["tips"].rows() == rows("SELECT repo, branch, is_trunk FROM branches ORDER BY 1, 2")
    assert str(results["by_repo"]) == '"{}",{}\n'.format(*rows("SELECT repo, count(*) FROM commits GROUP BY 1")[0])


def test_they_read_encoded_names_and_no_file_outside_the_snapshot(new_lake, monkeypatch):
    lake = new_lake()
    lake.environment["PRLAKE_DELTA"] = "true"
    repository = Repository(lake.home / "numbers", trunk="3.10")
    repository.commit("3.10", "Start", {"a.py": "A = 1\n"})
    lake.ingest(repository, "--name=acme/numbers", "--trunk=3.10")
    # As a running ingest leaves one.
    file = next(lake.path.glob("pr_history/**/*.parquet"))
    file.with_name("uncommitted.parquet").write_bytes(file.read_bytes())

    results = run_python(lake, monkeypatch)
    assert results["sizes"] == [("3.10", 1)]
    assert results["trunks"].collect().rows() == [("acme/numbers", "3.10")]
    assert results["weekly"]["changes"].to_list() == [1]
    assert results["on_trunk"][["repo", "branch"]].values.tolist() == [["acme/numbers", "3.10"]]
    assert results["recent"].values.tolist() == [["acme/numbers", "3.10", "Start"]]
    assert results["tips"].rows() == [("acme/numbers", "3.10", True)]


@pytest.mark.parametrize("tool", ["Grafana", "Metabase", "Superset"])
def test_the_queries_for_a_dashboard_tool_give_rows(server, tool):
    with server.connect() as connection:
        for query in code_blocks("recipes.md", "sql", tool):
            for macro, expansion in EXPANSIONS.items():
                query = re.sub(macro, expansion, query)
            rows = connection.execute(query).fetchall()
            assert rows, query
