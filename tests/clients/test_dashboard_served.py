"""What only the served dashboard has: repositories, the console and tokens."""

import csv
import re

import pytest
from playwright.sync_api import expect

from support.dashboard import cells, demo_lake, download, evidence, hold, labels, row, run_sql, sign_in, wait_for
from support.repository import Repository
from support.server import RUNAWAY
from support.tool import Tool

pytest_plugins = ["support.dashboard_fixtures"]


@pytest.fixture(scope="module")
def two_repositories(new_lake):
    """Serves `demo` and `tool`."""
    lake = demo_lake(new_lake)
    Tool(lake)
    with lake.serve() as server:
        yield server


def bare_flags(place):
    """The flags in an element that are not part of a whole command."""
    commands = [text for text in place.locator("code").all_text_contents() if text.startswith("prlake ")]
    text = place.text_content()
    for command in commands:
        text = text.replace(command, "")
    return re.findall(r"--[a-z-]+", text)


def test_an_empty_lake_fills_up_and_repositories_can_be_picked(visit, new_lake):
    lake = new_lake()
    with lake.serve() as server:
        page = visit(server.url, refusals=[400, 404])
        expect(page.get_by_text("The lake is empty")).to_be_visible()
        for name in ("first", "second"):
            repository = Repository(lake.home / name)
            repository.commit("main", "Start", {f"{name}.py": "LIMIT = 1\n"})
            lake.ingest(repository)
        page.get_by_role("button", name="Refresh").click()
        expect(page.locator("#headline")).to_have_text("No release branch to check")
        expect(page.locator("#hot_files")).to_contain_text("first.py")

        page.get_by_label("Repository").select_option("second")
        expect(page.locator("#hot_files")).to_contain_text("second.py")
        page.reload()
        run_sql(page, "SELECT path FROM files")
        expect(page.locator(".result td")).to_have_text(["second.py"])

        page.evaluate("location.hash = 'repo=absent'")
        page.get_by_role("button", name="Show another repository").click()
        expect(page.locator("#hot_files")).to_contain_text("first.py")


def test_the_console_runs_queries_and_shows_refusals(visit, demo_server):
    page = visit(demo_server.url, refusals=[400, 403])
    run_sql(page, "SELECT 9007199254740993 AS id, NULL AS nothing, ['a'] AS list")
    expect(page.locator(".result td")).to_have_text(["9007199254740993", "null", '["a"]'])
    run_sql(page, "SELECT * FROM generate_series(1, 600)")
    expect(page.locator("#sql-status")).to_contain_text("the first 500 are shown")
    assert len(download(page, "#console")) == 600
    run_sql(page, "SELECT no_such_column FROM branches")
    expect(page.locator("#console").get_by_role("alert")).to_contain_text("no_such_column")
    expect(page.locator(".result")).to_have_count(0)

    examples = page.get_by_label("Examples")
    for name in examples.locator("option").all_text_contents()[1:]:
        examples.select_option(name)
        page.get_by_role("button", name="Run").click()
        expect(page.locator(".result td").first).to_be_visible()


def test_the_console_keeps_every_column_in_order_and_every_value(visit, demo_server):
    page = visit(demo_server.url)
    run_sql(
        page,
        """SELECT a.x, b.x, 'NaN'::DOUBLE AS "2025", '-inf'::DOUBLE AS "2024",
          TIMESTAMP '2025-01-02 01:00:00.5' - TIMESTAMP '2025-01-01' AS wait
        FROM (SELECT 1 AS x) a, (SELECT 2 AS x) b""",
    )
    names, values = ["x", "x", "2025", "2024", "wait"], ["1", "2", "NaN", "-Infinity"]
    expect(page.locator(".result th")).to_have_text(names)
    expect(page.locator(".result td")).to_have_text([*values, "1 day 01:00:00.5"])
    with page.expect_download() as started:
        page.locator("#console").get_by_role("button", name="Download CSV").click()
    with open(started.value.path(), newline="") as file:
        assert list(csv.reader(file)) == [names, [*values, "PT90000.5S"]]


def test_a_token_is_asked_for_and_kept_for_the_tab_alone(visit, guarded_server, token):
    page = visit(guarded_server.url, refusals=[401])
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_have_text("The server does not know this token.")
    sign_in(page, token)
    expect(row(page, 11)).to_be_visible()
    page.reload()
    run_sql(page, "SELECT title FROM pr_history WHERE pr_number = 14")
    expect(page.locator(".result td")).to_have_text(["Take the oldest connection first"])
    assert page.evaluate("[Object.values(sessionStorage), localStorage.length]") == [[token], 0]
    assert token not in page.url

    page.get_by_role("button", name="Forget token").click()
    expect(page.get_by_label("Token", exact=True)).to_be_focused()
    assert page.evaluate("sessionStorage.length") == 0
    assert not re.search("Keep static files|Take the oldest", page.content())


def test_a_token_that_may_not_read_the_trunk_gets_no_all_clear(visit, lake, guarded_server):
    page = visit(guarded_server.url, refusals=[401])
    sign_in(page, lake.add_token("dashboard-of-one-branch", "shop:release/1.0"))
    expect(page.locator("#headline")).to_have_text("Backports were not checked")
    expect(page.locator("#matrix")).to_contain_text("This token may not read the trunk")
    expect(page.locator(".branch, #charts > *")).to_have_count(0)


def test_the_address_names_the_default_repository(visit, two_repositories):
    page = visit(f"{two_repositories.url}#security=1")
    assert page.url.endswith("#repo=demo&security=1")
    page.get_by_label("Repository").select_option("tool")
    expect(row(page, 8)).to_be_visible()
    page.evaluate("location.hash = 'q=cache'")
    expect(page.locator(".grid .ref")).to_have_text(["#4"])
    assert page.url.endswith("#repo=tool&q=cache")


def test_filters_stay_behind_when_the_repository_is_switched(visit, two_repositories):
    view = "repo=demo&verdict=covered&branch=release/1.1&tier=wanted&security=1&q=static&plan=release/1.0"
    page = visit(f"{two_repositories.url}#{view}")
    cells(page, 11).first.click()
    page.get_by_label("Repository").select_option("tool")
    expect(row(page, 8)).to_be_visible()
    assert page.url.endswith("#repo=tool")
    expect(page.get_by_label("Search")).to_have_value("")
    expect(page.locator("#ignored > *, .plan > *")).to_have_count(0)
    expect(evidence(page)).to_be_hidden()


@pytest.mark.parametrize("way", ["picker", "address"])
def test_nothing_answers_for_the_old_repository_while_the_new_one_loads(visit, two_repositories, way):
    page = visit(two_repositories.url)
    queries, loads = hold(page, "**/v1/sql"), hold(page, "**/v1/dashboard*")
    run_sql(page, "SELECT DISTINCT repo FROM branches")
    wait_for(page, lambda: queries)
    with page.expect_event("requestfailed"):
        if way == "picker":
            page.get_by_label("Repository").select_option("tool")
        else:
            page.evaluate("location.hash = 'repo=tool'")
    expect(page.get_by_label("Repository")).to_have_value("tool")
    expect(page.get_by_role("button", name="Run")).to_be_hidden()
    expect(page.get_by_role("grid")).to_have_count(0)

    wait_for(page, lambda: loads)
    loads[0].continue_()
    expect(row(page, 8)).to_be_visible()
    expect(page.locator("#sql-result > *")).to_have_count(0)
    page.get_by_role("button", name="Run").click()
    wait_for(page, lambda: len(queries) == 2)
    queries[1].continue_()
    expect(page.locator(".result td")).to_have_text(["tool"])


def test_a_limited_token_is_told_of_its_grant_and_not_of_the_clone(visit, tool):
    token = tool.lake.add_token("two-branches", "tool:main", "tool:release/1.1")
    with tool.lake.serve("--tokens", tool.lake.tokens) as server:
        page = visit(server.url, refusals=[401])
        sign_in(page, token)
        expect(page.locator("#remarks")).to_contain_text("trial cherry pick (only some branches may be read)")
        expect(page.locator("#remarks")).to_contain_text("open backports (the branches that may be read have no")
        expect(page.locator("#plan")).to_contain_text("This token may read only some.")
        expect(page.locator("#plan").get_by_role("button")).to_have_count(0)
        assert labels(page, 3) == ["Gap, wanted"]
        run_sql(page, "SELECT * FROM blame_range(path => 'a.py', lines => '2')")
        expect(page.locator("#sql-result")).to_contain_text("blame (only some branches may be read)")
        expect(page.locator("main")).not_to_contain_text(re.compile("no longer where|backfill-prs"))

        page.get_by_role("button", name="Forget token").click()
        sign_in(page, tool.lake.add_token("only-the-trunk", "tool:main"))
        expect(page.locator("#matrix")).to_contain_text("This token sees only the trunk")
        expect(page.locator("main")).not_to_contain_text("prlake ingest")


@pytest.mark.parametrize("way", ["forgotten", "removed"])
def test_nothing_that_was_typed_outlives_the_token(visit, tool, tmp_path, way):
    file = tmp_path / "tokens.toml"
    first, second = (tool.lake.add_token(name, "*:*", file=file) for name in ("first", "second"))
    with tool.lake.serve("--tokens", file) as server:
        page = visit(f"{server.url}#q=cache", refusals=[401])
        sign_in(page, first)
        expect(page.locator(".grid .ref")).to_have_text(["#4"])
        editor = page.get_by_label("Query")
        editor.clear()
        editor.press_sequentially("SELECT 'embargoed'")
        if way == "forgotten":
            page.get_by_role("button", name="Forget token").click()
        else:
            tool.lake.run("token", "remove", "first", "--tokens", file)
            wait_for(page, lambda: server.get("/metrics", first).status_code == 401)
            page.get_by_role("button", name="Run").click()
        expect(page.get_by_label("Token", exact=True)).to_be_focused()
        assert "#" not in page.url

        sign_in(page, second)
        expect(row(page, 8)).to_be_visible()
        editor.press("Control+Z")
        assert "embargoed" not in editor.input_value()


def test_the_console_names_arguments_as_sql_has_them(visit, tool_server):
    page = visit(tool_server.url, refusals=[400, 404])
    result = page.locator("#sql-result")
    for sql, said in {
        "SELECT * FROM backport_gap()": "with one of pr, commit and issue",
        "SELECT * FROM backport_gap(pr => 999)": "or give commit",
        "SELECT * FROM backport_gap(pr => 3, branch => '--pr')": '"--pr"; the lake has',
        "SELECT * FROM backport_gap(pr => 3, branch => '9.9')": "add one with prlake ingest --branch",
        "SELECT * FROM duplicate_check(title => 'The cache hangs')": "add body => …",
        "SELECT * FROM nowhere": "the example “Tables and their columns” lists the tables",
    }.items():
        run_sql(page, sql)
        expect(result).to_contain_text(said)
        assert bare_flags(result) == (["--pr"] if "--pr" in sql else [])


def test_a_limit_is_said_to_be_the_server_s(visit, demo):
    with demo.serve("--max-rows=10") as server:
        page = visit(server.url, refusals=[413])
        run_sql(page, "SELECT * FROM range(11)")
        expect(page.locator("#sql-result")).to_have_text(
            "the result has over 10 rows; narrow it, or give a limit. "
            "Whoever runs the server sets this limit, with prlake serve --max-rows."
        )


def test_a_panel_s_error_gives_no_advice_that_cannot_be_taken(visit, demo, edited):
    with demo.serve("--max-seconds=1") as server:
        message = server.post("sql", {"sql": RUNAWAY}).json()["error"]["message"]
    page = visit(edited(lambda panels: panels.update(hot_files={"error": message})))
    expect(page.locator("#hot_files .error")).to_have_text(
        "The question was cancelled after 1 s. "
        "Whoever runs the server sets this limit, with prlake serve --max-seconds."
    )


def test_a_note_s_flag_comes_with_its_command(visit, new_lake):
    lake = new_lake()
    (lake.home / "prlake.toml").write_text('[policies]\n"release/1.0" = "eol"\n')
    Tool(lake)
    with lake.serve() as server:
        page = visit(f"{server.url}#branch=1.0")
        expect(page.locator("#remarks")).to_contain_text("prlake backport-gaps --repo tool --branch release/1.0")
        assert bare_flags(page.locator("#remarks")) == []
        expect(page.locator("#ignored")).to_contain_text("the branch “1.0”, which is at its end of life")
