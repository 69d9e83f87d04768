"""Finding a fix on the dashboard: by the address, and by the search."""

from playwright.sync_api import expect

from support.dashboard import NEEDING_ACTION, cells, evidence, expect_fixes, row
from support.tool import GHSA

pytest_plugins = ["support.dashboard_fixtures"]


def test_the_address_sets_the_view_and_nonsense_in_it_hides_nothing(visit, url):
    page = visit(f"{url}#security=1")
    expect_fixes(page, [11])
    expect(page.locator("#ignored")).to_be_hidden()
    page.evaluate("location.hash = 'verdict=constructor&branch=<b>gone&tier=__proto__&fix=zz&on=%&plan=lost'")
    expect_fixes(page, NEEDING_ACTION)
    expect(page.locator("#ignored p")).to_have_text(
        [
            "The address names the verdict “constructor”, which does not exist. It is ignored.",
            "The address names the branch “<b>gone”, which is not in this report. It is ignored.",
            "The address names the tier “__proto__”, which does not exist. It is ignored.",
            "The address names the fix “zz”, which is not in this report. It is ignored.",
            "The address names the branch “lost”, which is not in this report. It is ignored.",
        ]
    )
    page.locator(".branch", has_text="release/1.0").click()
    assert page.url.partition("#")[2].removeprefix("repo=demo&") == "branch=release/1.0"
    expect(page.locator("#ignored")).to_be_hidden()


def test_the_address_may_name_a_branch_by_its_version(visit, tool_url, tool):
    page = visit(f"{tool_url}#branch=1.0&fix={tool.shas[5][:8]}&on=1.1")
    expect(page.get_by_label("Branch", exact=True)).to_have_value("release/1.0")
    expect(evidence(page)).to_contain_text("release/1.1: Covered")
    page.evaluate(f"location.hash = 'fix={tool.shas[5][:8]}&on=3.0'")
    expect(page.locator("#ignored")).to_contain_text("the branch “3.0”")
    expect(evidence(page)).to_be_hidden()


def test_a_file_says_that_it_is_not_of_the_repository_in_the_address(visit, demo_file):
    page = visit(f"{demo_file.as_uri()}#repo=tool")
    expect(page.locator("#ignored")).to_contain_text("the repository “tool”, which is not in this report")


def test_the_search_knows_advisories_inner_commits_and_backports(visit, tool_url, tool):
    page = visit(tool_url)
    searches = [
        ("cve-2025-1234", 5),
        (tool.shas["inner"][0], 6),
        (GHSA, 5),
        ("zebra", 6),
        ("#150", 5),
        ("#180", 8),
        (tool.shas[150][:10], 5),
        # Not 150 as well.
        ("#15", 15),
    ]
    for text, number in searches:
        page.get_by_label("Search").fill(text)
        expect_fixes(page, [number])


def test_a_match_that_the_filters_hide_is_offered(visit, tool_url):
    page = visit(tool_url)
    page.get_by_label("Search").fill("#161")
    page.get_by_role("button", name="Show 1 match that the filters hide").click()
    expect_fixes(page, [16])
    expect(page.get_by_label("Search")).to_have_value("#161")

    page.get_by_role("button", name="Reset filters").click()
    page.get_by_label("Search").fill("fix")
    expect(row(page, 3)).to_be_visible()
    page.get_by_role("button", name="Show 1 match that the filters hide").click()
    expect(cells(page, 16)).to_have_count(2)
