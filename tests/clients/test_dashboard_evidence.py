"""What the dashboard says of a fix: its cause, likelihood, advisories, hunks and links, and its other branches."""

import json
import re
import shlex

import pytest
from playwright.sync_api import expect

from support.dashboard import (
    CLIPBOARD,
    cells,
    chip,
    copied,
    download,
    evidence,
    fact,
    facts,
    labels,
    links,
    row,
    write_report,
)
from support.pages import ROOT
from support.repository import Repository
from support.tool import FORGE, GHSA, Tool

pytest_plugins = ["support.dashboard_fixtures"]


def test_a_cause_is_named_with_its_basis(visit, tool_url, tool):
    page = visit(tool_url)
    assert labels(page, 4) == ["Gap, wanted", "Unaffected, wanted"]
    for cell in cells(page, 4).all():
        cell.click()
        assert facts(page)["Cause"] == f"{tool.shas[1][:12]} #1 Add the cacheThe fix names it in a trailer."
    assert links(fact(page, "Cause")) == {tool.shas[1][:12]: f"{FORGE}/commit/{tool.shas[1]}", "#1": f"{FORGE}/pull/1"}
    cells(page, 7).last.click()
    expect(fact(page, "Cause")).to_contain_text("#1 Add the cacheIt wrote the lines that the fix repairs.")


def test_unmarked_fixes_show_their_likelihood_and_are_ranked_by_it(visit, tool_url, tool):
    page = visit(f"{tool_url}#tier=unmarked&branch=release/1.1")
    report = tool.lake.ask("backport-gaps", "--branch=release/1.1")["items"]
    gaps = [item for item in report if (item["tier"], item["verdict"]) == ("unmarked", "gap")]
    assert gaps != sorted(gaps, key=lambda item: item["merged_at"], reverse=True), "the dates give another order"
    expect(page.locator(".grid .ref")).to_have_text([f"#{item['pr_number']}" for item in gaps])
    expect(page.locator(".grid-body .likelihood")).to_have_text([f"{item['likelihood']:.2f}" for item in gaps])
    cells(page, gaps[0]["pr_number"]).first.click()
    assert facts(page)["Likelihood"].lower() == f"{gaps[0]['likelihood']:.2f}{gaps[0]['likelihood_why']}".lower()
    assert float(download(page, "#matrix")[0]["likelihood"]) == pytest.approx(gaps[0]["likelihood"])


def test_advisories_are_listed_and_linked(visit, tool_url):
    page = visit(tool_url)
    expect(row(page, 5).locator(".why")).to_have_text("CVE-2025-1234 +1")
    cells(page, 5).last.click()
    assert links(fact(page, "Advisories")) == {
        "CVE-2025-1234": "https://www.cve.org/CVERecord?id=CVE-2025-1234",
        GHSA: f"https://github.com/advisories/{GHSA}",
    }


def test_fixes_backports_and_prerequisites_link_to_the_forge(visit, tool_url, tool):
    page = visit(tool_url)
    assert links(row(page, 5)) == {"#5": f"{FORGE}/pull/5"}
    push = tool.shas["push"]
    assert links(page.get_by_role("grid"))[push[:7]] == f"{FORGE}/commit/{push}"
    cells(page, 5).first.click()
    assert links(evidence(page).locator("header")) == {"#5": f"{FORGE}/pull/5"}
    backport = tool.shas[150]
    assert links(fact(page, "Backport")) == {"#150": f"{FORGE}/pull/150", backport[:12]: f"{FORGE}/commit/{backport}"}
    cells(page, 3).first.click()
    assert links(fact(page, "Pick first"))["#2"] == f"{FORGE}/pull/2"
    expect(page.locator("a:not([rel='noopener noreferrer'])")).to_have_count(0)


@pytest.mark.parametrize("url", [None, "javascript:injected//{}", "data:text/html,{}", "//forge.example/{}"])
def test_only_a_web_address_becomes_a_link(visit, edited, tool_file, url):
    def change(panels):
        for branch in panels["branches"]["items"]:
            branch.update(pull_url=url, commit_url=url)

    page = visit(edited(change, original=tool_file))
    cells(page, 3).first.click()
    expect(fact(page, "Pick first")).to_contain_text("#2")
    expect(page.locator("a")).to_have_count(0)


def make_fork(lake):
    """A project and its fork, whose remotes have web addresses."""
    upstream, fork = Repository(lake.home / "upstream"), Repository(lake.home / "fork")
    files = {f"{name}.py": f"def {name}(job):\n    return job.{name}_size\n" for name in "ab"}
    upstream.commit("main", "Start", files)
    fork.git("pull", upstream.path, "main")
    fork.git("remote", "add", "origin", "https://forge.example/us/fork.git")
    fork.git("remote", "add", "upstream", "https://forge.example/them/original.git")
    fork.now = upstream.now
    return upstream, fork


def report_of_fork(lake, upstream, fork):
    fork.git("fetch", upstream.path, "main:refs/remotes/upstream/main")
    lake.run("backport-gaps", fork.path, "--upstream=upstream/main")
    return write_report(lake).as_uri()


def test_a_fork_keeps_the_upstream_s_numbers_and_links_apart(visit, new_lake):
    lake = new_lake()
    upstream, fork = make_fork(lake)
    fork.fork("release/1.0", "v1.0.0")
    fork.replace("main", "Fix our size (#7)\n\nCc: stable", "a.py", "job.a_size", "max(job.a_size, 1)")
    upstream.replace("main", "Fix their size (#7)\n\nThis is CVE-2025-7777.", "b.py", "job.b_size", "abs(job.b_size)")

    page = visit(report_of_fork(lake, upstream, fork))
    expect(page.locator(".branch b")).to_have_text(["release/1.0", "main"])
    theirs = {"upstream#7": "https://forge.example/them/original/pull/7"}
    assert links(page.get_by_role("grid")) == theirs | {"#7": "https://forge.example/us/fork/pull/7"}
    merged = page.get_by_role("slider", name="Changes merged")
    expect(merged).to_have_attribute("aria-valuetext", re.compile("2 on the trunk, 0 on release branches"))
    page.get_by_label("Search").fill("upstream#7")
    expect(page.locator(".grid .ref")).to_have_text(["upstream#7"])
    page.locator("#plan").get_by_role("button", name="main").click()
    expect(page.locator(".pick")).to_have_count(1)
    assert links(page.locator("#plan")) == theirs


def test_a_fork_links_shared_history_to_the_upstream_and_counts_only_its_own_work(visit, new_lake):
    lake = new_lake()
    upstream, fork = make_fork(lake)
    shared = upstream.replace("main", "Count the header (#3)", "b.py", "job.b_size", "job.b_size + job.header")
    fork.git("pull", upstream.path, "main")
    fork.now = upstream.now
    fork.fork("release/1.0", "v1.0.0")
    ours = fork.replace("main", "Fix our size (#3)\n\nCc: stable", "a.py", "job.a_size", "max(job.a_size, 1)")
    fork.cherry_pick("release/1.0", ours)
    upstream.git("fetch", fork.path, "main")
    upstream.cherry_pick("main", ours)
    upstream.git("commit", "--amend", "--message", f"Bound the size (#7)\n\n(cherry picked from commit {ours})")
    cause = f'Fixes: {shared[:12]} ("Count the header")\nCc: stable'
    upstream.replace("main", f"Fix the header (#8)\n\n{cause}", "b.py", "job.header", "abs(job.header)")
    taken = upstream.commit("main", "Add a limit (#9)", {"c.py": "LIMIT = 64\n"})
    fork.git("fetch", upstream.path, "main")
    fork.cherry_pick("release/1.0", taken)
    fork.switch("main")

    page = visit(report_of_fork(lake, upstream, fork))
    page.locator(".grid .row").filter(has_text="upstream#8").get_by_role("gridcell").first.click()
    assert links(fact(page, "Cause"))["upstream#3"] == "https://forge.example/them/original/pull/3"
    expect(page.locator("#time_to_backport tbody td:last-child")).to_have_text(["1"])
    merged = page.get_by_role("slider", name="Changes merged")
    expect(merged).to_have_attribute("aria-valuetext", re.compile("3 on the trunk, 2 on release branches"))
    page.get_by_role("button", name="Pull requests").click()
    expect(page.locator("#headline")).to_have_text("1 pull request merged in 12 months")


def test_a_fork_that_has_only_its_trunk_and_lacks_nothing_is_told_so(visit, new_lake):
    lake = new_lake()
    upstream, fork = make_fork(lake)
    fork.commit("main", "Rename the project", {"README": "Fork\n"})
    upstream.commit("main", "Add a guide (#7)", {"guide.md": "Start here.\n"})
    page = visit(report_of_fork(lake, upstream, fork))
    expect(page.locator("#headline")).to_have_text("No wanted fix is missing")
    expect(page.locator(".branch b")).to_have_text(["main"])


def test_the_served_evidence_has_the_hunks(visit, demo_server):
    page = visit(demo_server.url)
    cells(page, 12).first.click()
    page.get_by_role("button", name="Check hunk by hunk").click()
    expect(page.locator(".hunks")).to_contain_text("The old code is there http/headers.py:7")
    expect(page.locator(".diff .added")).to_contain_text("headers.get('content-length', 0)")


def test_a_file_has_the_hunks_of_each_open_cell(visit, demo_file):
    page = visit(demo_file.as_uri())
    cells(page, 12).first.click()
    expect(page.locator(".hunks")).to_contain_text("The old code is there http/headers.py:7")
    expect(page.locator(".diff .added")).to_contain_text("headers.get('content-length', 0)")
    open_cells = page.locator(".cell.is-gap, .cell.is-unknown, .cell.is-pending").all()
    assert len(open_cells) > 5
    for cell in open_cells:
        cell.click()
        expect(page.locator(".hunks b").first).to_be_visible()
        expect(page.locator(".hunks .command")).to_have_count(0)


def test_a_file_gives_a_command_that_works_for_the_hunks_that_it_lacks(visit, new_lake):
    lake = new_lake()
    lake.run("demo", lake.home / "demo")
    repository = Repository(lake.home / "wide")
    files = {f"part_{at}.py": f"def part_{at}(job):\n    return job.size_{at}\n" for at in range(14)}
    repository.commit("main", "Start", files)
    repository.fork("release/1.0$(x)'", "v1.0.0")
    fixed = {name: text.replace("return ", "return 1 + ") for name, text in files.items()}
    fixed["part_0.py"] += "".join(f"LIMIT_{at} = 'é{at}'\n" for at in range(400))
    repository.commit("main", "Fix the sizes (#2)\n\nCc: stable", fixed)
    lake.ingest(repository, "--branch=release/*")
    file = lake.home / "wide.html"
    file.write_text(lake.run("report", "--html", "--repo=wide"))

    page = visit(file.as_uri(), permissions=CLIPBOARD)
    cells(page, 2).click()
    expect(page.locator(".diff")).to_have_count(12)
    expect(page.locator(".diff").first.locator("span").last).to_have_text("…")
    expect(page.locator(".hunks")).to_contain_text("To see 2 more hunks:")
    program, *arguments = shlex.split(copied(page, page.locator(".hunks").get_by_role("button", name="Copy")))
    assert program == "prlake"
    assert len(json.loads(lake.run(*arguments))["items"][0]["evidence"]) == 14


def expect_the_verdicts_of_backport_gap(page, lake):
    """Each cell of #8 and #9, which are too old for the report to list them where nothing is to be done."""
    names = {"not_affected": "Unaffected"}
    columns = [header.get_attribute("aria-label") for header in page.get_by_role("columnheader").all()[1:]]
    for number in (8, 9):
        for item in lake.ask("backport-gap", f"--pr={number}")["items"]:
            name = names.get(item["verdict"], item["verdict"].title())
            expect(cells(page, number).nth(columns.index(item["branch"]))).to_have_accessible_name(re.compile(name))
    expect(page.locator(".cell.is-unjudged")).to_have_count(0)


def test_a_cell_that_the_report_leaves_out_has_its_verdict_and_is_not_counted(visit, tool_url, tool):
    report = tool.lake.ask("backport-gaps", "--scope=fixes")["items"]
    assert [item["branch"] for item in report if item["pr_number"] == 8] == ["release/1.0"]
    page = visit(tool_url)
    expect_the_verdicts_of_backport_gap(page, tool.lake)
    assert labels(page, 8) == ["Covered, not counted", "Gap, wanted"]
    expect(chip(page, "Covered")).to_have_text(f"Covered {sum(item['verdict'] == 'covered' for item in report)}")
    cells(page, 8).first.click()
    expect(evidence(page)).to_contain_text("The report does not count this cell")
    assert links(fact(page, "Backport"))["#180"] == f"{FORGE}/pull/180"


def test_with_no_ledger_the_cells_and_the_hunks_are_there_too(visit, new_lake):
    lake = new_lake()
    lake.environment["PRLAKE_LEDGER"] = "false"
    Tool(lake)
    assert lake.ask("sql", "SELECT * FROM verdicts")["items"] == []
    with lake.serve() as server:
        expect_the_verdicts_of_backport_gap(visit(server.url), lake)
    page = visit(write_report(lake).as_uri())
    expect_the_verdicts_of_backport_gap(page, lake)
    cells(page, 5).last.click()
    expect(page.locator(".diff .added")).to_contain_text("min(job.b_size, 64)")


def names_in(path, start, end):
    """The names that a part of a script gives as values."""
    text = (ROOT / "sql/backports" / path).read_text()
    part = text[: text.index(end)].rpartition(start)[2]
    return set(re.findall(r"(?:THEN|ELSE) '(\w+)'", part))


def test_every_name_has_a_wording_and_the_page_has_none_of_its_own(demo_server):
    wording = demo_server.get("/v1/dashboard").json()["wording"]
    rules = (ROOT / "sql/backports/verdicts.sql").read_text()
    assert set(wording["reason"]) == set(re.findall(r"^ +\('\w+', +'(\w+)', +'\w+'\)", rules, re.MULTILINE))
    signals = {"fix_title", "fix_fragment", "fix_text"}
    assert set(wording["why"]) == names_in("tiers.sql", "with_why AS", "END AS why") | signals
    assert set(wording["finding"]) == names_in("findings.sql", "\n    CASE\n", "END AS finding")
    page = demo_server.get("/").text.lower()
    sentences = [text for column in wording.values() for text in column.values() if text.count(" ") > 3]
    assert [text for text in sentences if text.lower() in page] == []


def test_the_page_and_the_terminal_use_the_wording_that_they_are_given(visit, edited, demo, demo_server):
    lacking = demo_server.get("/v1/dashboard").json()["wording"]["finding"]["lacking"]
    assert lacking in demo.run("backport-gap", "--pr=12")

    def change(wording):
        wording["reason"]["fix_absent"] = "another reason"
        wording["why"]["on_older_branch"] = "another motive"
        wording["finding"]["lacking"] = "another finding"
        wording["cause"]["file_unreadable"] = "another cause"

    page = visit(edited(change, "wording"))
    cells(page, 12).first.click()
    for text in ("Another reason.", "Another motive.", "Another finding", "(another cause)"):
        expect(page.locator("main")).to_contain_text(text)
