"""The dashboard's page of pull requests. `support/dashboard_mill.py` has the table that its figures come from."""

import re

import pytest
from playwright.sync_api import expect

from support.dashboard import download, row, sign_in, write_report
from support.dashboard_mill import HOSTILE, RELEASE, WORKFLOW, Mill, months_since_february
from support.repository import Repository

pytest_plugins = ["support.dashboard_fixtures"]

# The weekly medians of the lead time are 10, 30, 100 and 7, whose median is 20.
MILL_TILES = {
    "Merged": "6",
    "Median lead time": "25 h",
    "Median first review": "4 h",
    "Without approval": "2",
    "Median size": "29 lines",
    "Authors": "4",
    "CI passed": "75%",
}
NOTHING = "\N{EN DASH}"
FROM_GITHUB = ["Median lead time", "Median first review", "Without approval", "CI passed"]


@pytest.fixture(scope="module")
def mill_server(mill):
    with mill.serve() as server:
        yield server


@pytest.fixture(scope="module")
def mill_file(mill):
    return write_report(mill, "--repo=mill")


@pytest.fixture(params=["served", "static"])
def mill_url(request):
    if request.param == "served":
        return request.getfixturevalue("mill_server").url
    return request.getfixturevalue("mill_file").as_uri()


def tiles(page):
    expect(page.locator(".tile")).to_have_count(len(MILL_TILES))
    names, values = (page.locator(f".tile {tag}").all_text_contents() for tag in ("dt", "dd"))
    return dict(zip(names, values, strict=True))


def table(page, panel):
    return [line.locator("th, td").all_text_contents() for line in page.locator(f"#{panel} tbody tr").all()]


def reading(page, panel, periods_back=0):
    """What a plot says of a period, which is chosen with the keys."""
    plot = page.locator(f"#{panel}").get_by_role("slider")
    for key in ["End", *["ArrowLeft"] * periods_back]:
        plot.press(key)
    return plot.get_attribute("aria-valuetext")


def test_the_figures_leave_out_bots_and_backports(visit, mill_url):
    page = visit(f"{mill_url}#page=pulls")
    expect(page.locator("#headline")).to_have_text("6 pull requests merged in 12 months")
    assert tiles(page) == MILL_TILES
    assert reading(page, "merges") == "Mar 2025, so far; Merged 5; Backports 1; Bots 1; Pushes 0"
    assert reading(page, "lead_time") == "Mar 2025, so far; Median 30 h; 90% within 3.2 d"
    assert reading(page, "lead_time", 1) == f"Feb 2025; Median {NOTHING}; 90% within {NOTHING}"
    assert reading(page, "first_review", 2) == "Jan 2025; Median 2 h; 90% within 2 h; Pull requests 1"
    assert reading(page, "review_load") == "Mar 2025, so far; Reviews 5; By the busiest 2; Reviewers 3"
    assert reading(page, "contributors") == "Mar 2025, so far; Authors 4; New 3"
    assert reading(page, "size") == "Mar 2025, so far; Median 50 lines; ≤10: 2; ≤100: 1; ≤1,000: 1; More: 1"
    assert reading(page, "ci") == "Mar 2025, so far; Failed 1; Passed 3; Other 1; Run again 1; Median 2.5 min"
    assert table(page, "lead_parts") == [
        ["Draft", "0%", "10 min", "0 min"],
        ["Waiting", "32%", "11 h", "4.5 h"],
        ["In review", "44%", "15 h", "0 min"],
        ["Approved", "23%", "8 h", "6 h"],
    ]
    assert table(page, "review_load") == [
        ["Grace Hopper", "3", "50%", "1"],
        ["Ada Byron", "2", "33%", "2"],
        ["Linus Pauling", "1", "17%", "1"],
    ]
    expect(page.locator("#remarks .warning")).to_have_count(0)


def test_names_stay_text(visit, mill_url):
    page = visit(f"{mill_url}#page=pulls")
    assert [HOSTILE.replace("\u202e", "\\u202e"), "1", "17%"] in table(page, "contributors")
    assert table(page, "ci") == [[WORKFLOW, "5", "1", "2.5 min"]]
    expect(page.locator("#pulls :is(img, code)")).to_have_count(0)


def test_the_page_and_the_period_are_in_the_address(visit, mill_url):
    page = visit(mill_url)
    page.get_by_role("button", name="Pull requests").press("Enter")
    page.get_by_role("button", name="Week").press("Enter")
    expect(page.get_by_role("button", name="Week")).to_be_focused()
    assert re.search("#(repo=mill&)?page=pulls&by=week$", page.url)
    page.reload()
    expect(page.get_by_role("button", name="Pull requests")).to_have_attribute("aria-current", "page")
    assert reading(page, "lead_time", 2) == "Week of Mar 3, 2025; Median 30 h; 90% within 38 h"
    assert tiles(page) == MILL_TILES

    page.get_by_role("button", name="Quarter").click()
    assert table(page, "periods")[0] == ["Q1 2025", *MILL_TILES.values()]
    page.go_back()
    expect(page.locator("#matrix")).to_be_visible()
    expect(page.locator("#pulls")).to_be_hidden()

    page.evaluate("location.hash = 'page=pulls&by=constructor'")
    expect(page.locator("#ignored")).to_contain_text("the period “constructor”, which does not exist")
    expect(page.get_by_role("button", name="Month")).to_have_attribute("aria-pressed", "true")


def test_the_filters_of_the_backports_outlast_a_visit(visit, tool_url):
    page = visit(f"{tool_url}#q=cache")
    page.get_by_role("button", name="Pull requests").click()
    expect(page.locator("#merges")).to_be_visible()
    page.get_by_role("button", name="Backports").click()
    expect(page.locator(".grid .ref")).to_have_text(["#4"])


def test_git_alone_gives_merges_sizes_and_authors(visit, url):
    page = visit(f"{url}#page=pulls")
    from_git = {"Merged": "12", "Median size": "2 lines", "Authors": "1"}
    assert tiles(page) == from_git | dict.fromkeys(FROM_GITHUB, "not read")
    expect(page.locator("#remarks .warning")).to_have_text(
        "Not read: lead times, reviews and CI runs (git does not record them; run prlake backfill-prs)."
    )
    for panel in ("lead_time", "first_review", "lead_parts", "review_load", "ci"):
        expect(page.locator(f"#{panel} .notice")).to_have_text(re.compile("^Not read.*prlake backfill-prs"))
    newest = download(page, "#periods")[-1]
    assert [newest[column] for column in ("merged", "without_approval", "reviews", "runs")] == ["12", "", "", ""]


def test_a_period_that_was_not_read_is_no_zero(visit, new_lake):
    lake = new_lake()
    Mill(lake, months_since_february())
    page = visit(f"{write_report(lake).as_uri()}#page=pulls")
    expect(page.locator("#remarks .warning")).to_contain_text(re.compile("Not read before 2025-02.*--months"))
    assert tiles(page) == MILL_TILES | {
        "Median lead time": "30 h from 5 of 6",
        "Median first review": "5 h partly read",
        "Without approval": "2 from 5 of 6",
        "CI passed": "75% partly read",
    }
    for panel in ("lead_time", "first_review", "lead_parts", "review_load", "ci"):
        assert reading(page, panel, 2) == "Jan 2025 (not read)"
    assert reading(page, "review_load").startswith("Mar 2025, so far; Reviews 5")
    assert table(page, "periods")[2] == ["Jan 2025", "1", *["not read"] * 3, "5 lines", "1", "not read"]


def test_a_lake_without_metrics_gives_no_count(visit, new_lake):
    lake = new_lake()
    lake.environment["PRLAKE_METRICS"] = "false"
    repository = Repository(lake.home / "plain")
    repository.commit("main", "Start (#1)", {"a.py": "A = 1\n"})
    lake.ingest(repository)
    page = visit(f"{write_report(lake).as_uri()}#page=pulls")
    expect(page.locator("#headline")).to_have_text("Pull requests were not counted")
    expect(page.locator("#pull-panels")).to_contain_text("with the setting metrics on")
    expect(page.locator(".tile")).to_have_count(0)


def test_a_query_that_fails_loses_only_its_panels(visit, edited, mill_file):
    page = visit(edited(lambda pulls: pulls.update(ci={"error": "it broke"}), "pulls", mill_file) + "#page=pulls")
    expect(page.locator("#ci .error")).to_have_text("It broke")
    assert tiles(page) == MILL_TILES | {"CI passed": "failed"}


def test_the_whole_lake_says_which_repository_was_not_read(visit, mill, mill_server):
    served = visit(f"{mill_server.url}#page=pulls&by=quarter")
    served.get_by_label("Repository").select_option("All repositories")
    expect(served.locator("#repositories")).to_be_visible()
    assert served.url.endswith("#repo=*&page=pulls&by=quarter")
    file = visit(f"{write_report(mill, '--all-repos').as_uri()}#by=quarter")
    expect(file.get_by_role("navigation")).to_be_hidden()
    for page in (served, file):
        assert [line[:4] for line in table(page, "repositories")] == [
            ["tool", "11", "1", "not read"],
            ["mill", "6", "4", "25 h"],
        ]
        expected = {"Merged": "17", "Median lead time": "25 h from 6 of 17", "Authors": "4"}
        assert tiles(page).items() >= expected.items()
        expect(page.locator("#remarks .warning")).to_contain_text("Not read in tool: lead times, reviews and CI runs")

    served.locator("#repositories").get_by_role("button", name="tool").click()
    expect(served.locator("#headline")).to_have_text("11 pull requests merged in 12 quarters")
    served.get_by_role("button", name="Backports").click()
    expect(row(served, 8)).to_be_visible()
    served.evaluate("location.hash = 'repo=*&page=pulls'")
    expect(served.locator("#repositories")).to_be_visible()
    served.get_by_role("button", name="Backports").click()
    expect(served.get_by_label("Repository")).to_have_value("mill")
    expect(served.locator("#matrix")).to_be_visible()


def test_a_repository_s_file_has_nothing_of_another(mill_file):
    assert '"tool"' not in mill_file.read_text()


def test_the_route_takes_one_repository_or_all(mill_server):
    for query, status in {"repo=mill&all_repos=true": 400, "all_repos=yes": 400, "repo=absent": 404}.items():
        assert mill_server.get(f"/v1/dashboard/pulls?{query}").status_code == status


@pytest.mark.parametrize("repo", ["mill", "*"])
def test_a_token_sees_only_its_branches(visit, mill, tmp_path, repo):
    file = tmp_path / "tokens.toml"
    token = mill.add_token("release", f"mill:{RELEASE}", file=file)
    with mill.serve("--tokens", file) as server:
        page = visit(f"{server.url}#repo={repo}&page=pulls", refusals=[401])
        sign_in(page, token)
        assert tiles(page).items() >= {"Merged": "1", "Median lead time": "7 h", "CI passed": NOTHING}.items()
        expect(page.locator("#remarks")).to_contain_text("This token may read only some branches")
        assert not re.search("Grace|Eve|tool", server.get("/v1/dashboard/pulls?all_repos=true", token).text)
        page.get_by_role("button", name="Forget token").click()
        assert "Linus" not in page.content()


@pytest.mark.parametrize("width", [320, 390, 800])
def test_the_page_fits_a_narrow_window(visit, mill_server, width):
    page = visit(f"{mill_server.url}#repo=*&page=pulls", viewport={"width": width, "height": 700})
    expect(page.locator("#ci svg")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator(".tile, .pull-panels > *").evaluate_all("all => all.every(e => e.scrollWidth <= e.clientWidth)")
