"""The dashboard in headless Chromium, as `prlake serve` serves it and as `prlake report --html` writes it."""

import json
import re
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect

from support.dashboard import (
    NEEDING_ACTION,
    cells,
    chip,
    cursor,
    demo_lake,
    download,
    evidence,
    expect_fixes,
    facts,
    labels,
    row,
    run_sql,
    write_report,
)
from support.repository import Repository
from support.shop import HOSTILE_TITLES

pytest_plugins = ["support.dashboard_fixtures"]


def test_the_first_view_is_what_needs_action(visit, url):
    page = visit(url)
    expect(page.locator("#headline")).to_have_text("2 branches lack 6 wanted fixes, and 1 fix could not be checked")
    expect_fixes(page, NEEDING_ACTION)
    expect(page.locator(".branch .figure")).to_have_text(["4", "1"])
    expect(page.locator("#remarks")).to_contain_text("Covers the changes since 2024-12-16, and any older")
    expect(page.locator("#remarks")).to_contain_text("Not checked: some hunks (a file is binary")
    expect(page.locator("#age .warning")).to_contain_text("Newest change 2025-03-16")
    expect(page.get_by_label("Query")).to_be_visible(visible=url.startswith("http"))


def test_each_cell_has_the_verdict_of_the_command_line(visit, url, demo):
    page = visit(url)
    names = {"not_affected": "unaffected"}
    report = demo.ask("backport-gaps", "--scope=fixes")["items"]
    assert {item["verdict"] for item in report} == {"gap", "unknown", "pending", "covered", "not_affected"}
    for item in report:
        label = labels(page, item["pr_number"])[["release/1.1", "release/1.0"].index(item["branch"])]
        assert label.lower() == f"{names.get(item['verdict'], item['verdict'])}, {item['tier']}"


def test_verdicts_differ_in_shape(visit, url):
    page = visit(url)
    shapes = {cell.locator("svg").inner_html() for cell in page.get_by_role("gridcell").all()}
    assert len(shapes) == 6, "one for each verdict, and one for a gap that is not wanted"


def test_a_missing_cell_or_a_new_verdict_never_looks_covered(visit, edited):
    def change(panels):
        items = panels["matrix"]["items"]
        items[:] = [item for item in items if (item["pr_number"], item["verdict"]) != (11, "covered")]
        next(item for item in items if item["verdict"] == "covered").update(state="novel", verdict="novel")

    page = visit(edited(change))
    assert labels(page, 11) == ["Not judged", "Gap, wanted"]
    assert labels(page, 12) == ["Gap, wanted", "Unknown, unmarked"]
    cells(page, 11).first.click()
    expect(evidence(page)).to_contain_text("The branch may lack it.")


def test_filters_narrow_the_matrix_and_survive_a_reload(visit, url):
    page = visit(url)
    page.get_by_label("Branch", exact=True).select_option("release/1.0")
    expect_fixes(page, [11, 16, 14, 13, 17])
    page.get_by_label("Tier").select_option("wanted")
    expect_fixes(page, [11, 16])
    chip(page, "Unknown").click()
    chip(page, "Unaffected").click()
    expect_fixes(page, [11, 15])
    page.get_by_label("Search").fill("RETRY overflow")
    expect_fixes(page, [15])

    page.reload()
    expect_fixes(page, [15])
    expect(page.get_by_label("Search")).to_have_value("RETRY overflow")
    expect(chip(page, "Unknown")).to_have_attribute("aria-pressed", "false")
    page.get_by_label("Security").check()
    expect(page.get_by_text("No fix matches these filters")).to_be_visible()
    page.get_by_role("button", name="Reset filters").click()
    expect_fixes(page, NEEDING_ACTION)
    assert page.url.partition("#")[2] == ("repo=demo" if url.startswith("http") else "")


def test_the_keyboard_alone_reaches_the_evidence_and_comes_back(visit, url):
    page = visit(url)
    for key in ("/", "Tab", "ArrowDown", "End"):
        page.keyboard.press(key)
    expect(cursor(page)).to_have_accessible_name("Unknown, wanted")
    expect(cursor(page)).to_have_css("outline-style", "solid")
    page.keyboard.press("Enter")
    expect(evidence(page)).to_be_focused()
    expect(evidence(page)).to_contain_text("release/1.0: Unknown")

    # From the grid, the open evidence follows the cursor.
    for key in ("Shift+Tab", "ArrowLeft"):
        page.keyboard.press(key)
    expect(evidence(page)).to_contain_text("release/1.1: Gap")
    for key in ("Enter", "Escape"):
        page.keyboard.press(key)
    expect(evidence(page)).to_be_hidden()
    expect(page.get_by_role("grid")).to_be_focused()
    for key in ("Control+Home", "ArrowUp", "ArrowLeft"):
        page.keyboard.press(key)
    expect(cursor(page)).to_contain_text("Keep static files inside the root")


def test_the_evidence_explains_a_cell_and_has_a_link(visit, url, demo):
    page = visit(url)
    cells(page, 11).first.click()
    expect(evidence(page)).to_contain_text("A change on the branch is recorded as its backport.")
    assert (facts(page)["Backport"].split()[0], facts(page)["First tag"]) == ("#18", "v1.1.1")
    cells(page, 12).last.click()
    assert facts(page)["First tag"] == "Not released yet"

    cells(page, 12).first.click()
    page = visit(page.url, permissions=["clipboard-read", "clipboard-write"])
    assert (facts(page)["Cherry-pick"], facts(page)["Hunks"]) == ("Applies cleanly", "0 of 1 applied, 1 lacking")
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    command = demo.ask("backport-gap", "--pr=12", "--branch=1.1")["items"][0]["cherry_pick"]
    assert page.evaluate("navigator.clipboard.readText()") == command


def test_a_conflict_a_dismissal_and_a_revert_on_the_trunk_each_show(visit, new_lake):
    lake = new_lake()
    repository = Repository(lake.home / "tool")
    files = {f"{name}.py": f"def {name}(job):\n    limit = job.{name}_size\n    return limit\n" for name in "abc"}
    repository.commit("main", "Start", files)
    repository.fork("release/1.0", "v1.0.0")
    repository.replace("main", "Count the header (#1)", "a.py", "a_size", "a_size + job.header")
    repository.replace("main", "Fix the limit (#2)\n\nCc: stable", "a.py", "return limit", "return max(limit, 1)")
    repository.replace("main", "Fix the format (#3)\n\nCc: stable", "b.py", "job.b_size", "round(job.b_size, 2)")
    undone = repository.replace("main", "Fix the cap (#4)\n\nCc: stable", "c.py", "job.c_size", "min(job.c_size, 9)")
    repository.cherry_pick("release/1.0", undone)
    repository.commit("main", f"Revert the cap (#5)\n\nThis reverts commit {undone}.", {"c.py": files["c.py"]})
    dismissal = '[[dismissal]]\npr = 3\nreason = "Changes the wire format"\n'
    repository.commit("main", "Dismiss one", {".prlake/dismissals.toml": dismissal})
    lake.ingest(repository)

    page = visit(write_report(lake).as_uri())
    assert labels(page, 2) == ["Gap, conflict, wanted"]
    cells(page, 2).click()
    assert facts(page)["Conflicts in"] == "a.py"
    assert facts(page)["Pick first"].endswith("#1 Count the header")
    assert labels(page, 4) == ["Withdrawn, wanted"]
    expect(row(page, 3)).to_have_count(0)
    chip(page, "Dismissed").click()
    cells(page, 3).click()
    assert facts(page)["Dismissed"] == "Changes the wire format"


def test_the_panels_show_the_demo_s_history(visit, url):
    page = visit(url)
    expect(page.locator("#gaps_over_time")).to_contain_text("Derived from this report")
    gaps = page.get_by_role("slider", name="Open wanted fixes")
    expect(gaps).to_have_attribute("aria-valuetext", "2025-03-16: 5 on 1.1, 2 on 1.0")
    gaps.press("Home")
    expect(gaps).to_have_attribute("aria-valuetext", "2025-03-05: 1 on 1.1, 1 on 1.0")
    gaps.press("ArrowRight")
    expect(gaps).to_have_attribute("aria-valuetext", "2025-03-06: 0 on 1.1, 1 on 1.0")
    expect(page.locator("#time_to_backport tbody tr > *")).to_have_text(["1.1", "", "1.0 d", "2"])
    merged = "Week of 2025-03-10: 4 on the trunk, 3 on release branches"
    expect(page.get_by_role("slider", name="Changes merged")).to_have_attribute("aria-valuetext", merged)
    expect(page.locator("#hot_files tbody tr").last.locator("> *")).to_have_text(["http/parser.py", "", "1"])


def store_a_report_of_yesterday(lake):
    """Stores today's report, and adds its security rows as the day before's: no command stores another day."""
    lake.run("backport-gaps", "--store")
    newest = max((lake.path / "_snapshots").glob("*.json"))
    snapshot = json.loads(newest.read_text())
    files = snapshot["repos"]["demo"]["tables"]["backport_gaps"]
    today = pq.ParquetFile(lake.path / files[0]["path"]).read()
    rows = [row | {"day": row["day"] - timedelta(days=1)} for row in today.to_pylist() if row["is_security"]]
    path = files[0]["path"].replace(".parquet", "-earlier.parquet")
    pq.write_table(pa.Table.from_pylist(rows, today.schema), lake.path / path)
    files.append({"path": path, "bytes": (lake.path / path).stat().st_size, "rows": len(rows)})
    snapshot.pop("checksum", None)
    for file in (newest, newest.with_suffix(".copy")):
        file.write_text(json.dumps(snapshot))
    return rows[0]["day"]


def test_gaps_over_time_come_from_stored_reports_where_there_are_two(visit, new_lake):
    lake = demo_lake(new_lake)
    yesterday = store_a_report_of_yesterday(lake)
    page = visit(write_report(lake).as_uri())
    expect(page.locator("#gaps_over_time")).to_contain_text("From the stored daily reports.")
    gaps = page.get_by_role("slider", name="Open wanted fixes")
    expect(gaps).to_have_attribute("aria-valuetext", f"{yesterday + timedelta(days=1)}: 5 on 1.1, 2 on 1.0")
    gaps.press("Home")
    expect(gaps).to_have_attribute("aria-valuetext", f"{yesterday}: 0 on 1.1, 1 on 1.0")


def test_only_old_data_is_warned_of(visit, demo_file):
    page = visit(demo_file.as_uri())
    page.clock.set_fixed_time(datetime(2025, 3, 18, 12, tzinfo=UTC))
    page.reload()
    expect(page.locator("#age")).to_have_text("Newest change 2025-03-16, 2 days ago")
    expect(page.locator("#age .warning")).to_have_count(0)


@pytest.mark.parametrize("form", ["served", "static"])
def test_hostile_titles_stay_text(visit, lake, request, form):
    page = visit(request.getfixturevalue("server").url if form == "served" else write_report(lake).as_uri())
    shown = {
        number: re.sub("[\x07\x1b\x9b\u202e]", lambda mark: f"\\u{ord(mark[0]):04x}", title)
        for number, title in HOSTILE_TITLES.items()
    }
    for number, title in shown.items():
        expect(row(page, number).locator("bdi")).to_have_text(title)
        cells(page, number).first.click()
        expect(evidence(page).locator("h2")).to_have_text(title)
    exported = {line["title"] for line in download(page, "#matrix")}
    assert exported >= {"'" + title if title.startswith("=") else title for title in shown.values()}

    if form == "served":
        run_sql(
            page, 'SELECT title AS "<img src=x>" FROM pr_history WHERE pr_number BETWEEN 21 AND 25 ORDER BY ordinal'
        )
        expect(page.locator(".result td")).to_have_text(list(shown.values()))
        assert download(page, "#console")[3] == {"<img src=x>": "'" + shown[24]}
    expect(page.locator("main").locator("img, script, a:not([href^='https://www.cve.org/'])")).to_have_count(0)
    assert page.evaluate("window.injected") is None


def test_ten_thousand_rows_keep_the_page_small(visit, edited):
    def multiply(panels):
        pair = [item for item in panels["matrix"]["items"] if item["pr_number"] == 12]
        panels["matrix"]["items"] = [
            item | {"pr_number": number, "merge_sha": f"{number:08x}" * 5, "title": f"Fix case {number}."}
            for number in range(1, 10_001)
            for item in pair
        ]

    page = visit(edited(multiply))
    grid = page.get_by_role("grid")
    expect(grid).to_have_attribute("aria-rowcount", "10001")
    grid.press("Control+End")
    expect(cells(page, 10_000).last).to_be_in_viewport(ratio=0.9)
    grid.evaluate("grid => grid.scrollTop = grid.scrollHeight / 2")
    expect(row(page, 5003)).to_be_in_viewport()
    expect(cursor(page)).to_be_attached()
    assert page.locator("*").count() < 1500
    page.get_by_label("Search").fill("case 7777.")
    expect_fixes(page, [7777])


def test_the_theme_follows_the_system_until_it_is_switched(visit, url):
    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", colour)[0]) < 128

    page = visit(url, color_scheme="dark")
    assert is_dark()
    page.get_by_role("button", name="Dark theme").click()
    page.reload()
    assert not is_dark()
    page.get_by_role("button", name="Dark theme").click()
    assert is_dark()
    page.emulate_media(color_scheme="light")
    expect(page.get_by_role("button", name="Dark theme")).to_have_attribute("aria-pressed", "false")
    assert not is_dark()


def test_a_failed_panel_says_so_and_spares_the_others(visit, edited):
    page = visit(edited(lambda panels: panels.update(hot_files={"error": "<out of memory>"})))
    expect(page.locator("#hot_files")).to_contain_text("<out of memory>")
    expect_fixes(page, NEEDING_ACTION)

    page = visit(edited(lambda panels: panels.update(matrix={"error": "it took too long"})))
    expect(page.locator("#headline")).to_have_text("Backports were not checked")
    expect(page.locator("#matrix")).to_contain_text("It took too long")
    expect(page.locator("#hot_files")).to_contain_text("http/parser.py")
