"""The pick plans of the dashboard."""

import shutil

import pytest
from playwright.sync_api import expect

from support.dashboard import CLIPBOARD, copied, hold, links, wait_for, write_report
from support.shop import HOSTILE_TITLES
from support.tool import FORGE, Tool

pytest_plugins = ["support.dashboard_fixtures"]


def choice(page, branch):
    return page.get_by_role("group", name="Branch to plan for").get_by_role("button", name=branch)


def picks(page, group="Picks"):
    return page.get_by_role("list", name=group).locator(".pick")


@pytest.mark.parametrize("branch", ["release/1.1", "release/1.0"])
def test_a_branch_has_the_plan_of_the_command_line(visit, tool_url, tool, branch):
    plan = tool.lake.ask("backport-plan", "--branch", branch)
    page = visit(tool_url, permissions=CLIPBOARD)
    choice(page, branch).click()
    expect(picks(page).locator(".change p > bdi")).to_have_text([item["title"] for item in plan["items"]])
    expect(picks(page).filter(has_text="Prerequisite")).to_contain_text("#2 Count the header")
    assert links(page.locator("#plan"))["#3"] == f"{FORGE}/pull/3"
    assert copied(page, page.get_by_role("button", name="Copy script")) == plan["summary"][0]["script"]
    assert copied(page, page.get_by_role("button", name="Copy text")) == plan["summary"][0]["pull_request"]

    page.reload()
    expect(choice(page, branch)).to_have_attribute("aria-pressed", "true")
    expect(picks(page)).to_have_count(len(plan["items"]))
    choice(page, branch).click()
    expect(picks(page)).to_have_count(0)
    assert "plan=" not in page.url


def test_a_pick_that_conflicts_is_set_aside(visit, new_lake):
    tool = Tool(new_lake())
    tool.replace("release/1.0", "Tune the size", "b.py", "job.b_size", "job.b_size * 2")
    tool.lake.ingest(tool)
    page = visit(f"{write_report(tool.lake).as_uri()}#plan=1.0")
    aside = picks(page, "Set aside")
    expect(aside.locator(".status")).to_have_text(["Conflict"])
    expect(aside).to_contain_text("#5 Bound the size of a job")
    expect(aside).to_contain_text("b.py")
    expect(picks(page).filter(has_text="#5")).to_have_count(0)


def test_the_server_is_asked_only_on_demand_and_the_last_choice_wins(visit, tool_server):
    def asked():
        return tool_server.metric("prlake_requests_total", op="backport_plan")

    before = asked()
    page = visit(tool_server.url)
    held = hold(page, "**/v1/code.backport_plan")
    for branch in ("release/1.1", "release/1.0"):
        choice(page, branch).click()
    wait_for(page, lambda: len(held) == 2)
    expect(page.locator("#plan")).to_contain_text("Trying the picks…")
    for route in reversed(held):
        with page.expect_event("requestfinished", lambda request, route=route: request == route.request):
            route.continue_()
    # Only 1.0 lacks #5.
    expect(picks(page).filter(has_text="#5")).to_have_count(1)
    assert asked() == before + 2


def test_with_no_clone_the_page_says_so_and_gives_the_command(visit, new_lake):
    tool = Tool(new_lake())
    shutil.rmtree(tool.path)
    with tool.lake.serve() as server:
        for url in (server.url, write_report(tool.lake).as_uri()):
            page = visit(url, refusals=[400, 404], permissions=CLIPBOARD)
            choice(page, "release/1.0").click()
            expect(page.locator("#plan").get_by_role("alert")).to_contain_text("clone")
            command = copied(page, page.locator("#plan").get_by_role("button", name="Copy"))
            assert command == "prlake backport-plan --branch release/1.0"


def test_hostile_titles_stay_text_in_a_plan(visit, server):
    page = visit(f"{server.url}#plan=release/1.0")
    for number in (21, 22, 23, 24):
        expect(page.locator(".pick", has_text=f"#{number}").locator("bdi").first).to_have_text(HOSTILE_TITLES[number])
    expect(page.locator("#plan").locator("img, script, a, b")).to_have_count(0)
    assert page.evaluate("window.injected") is None


def test_a_new_status_never_looks_clean_and_a_link_is_a_web_address(visit, edited, tool_file):
    def change(plans):
        for item in plans["release/1.0"]["items"]:
            item.update(status="half_done", url="javascript:injected")

    page = visit(f"{edited(change, 'plans', tool_file)}#plan=release/1.0")
    expect(picks(page).first.locator(".status.is-unknown")).to_have_text("Half done")
    expect(page.locator("#plan a")).to_have_count(0)


def test_the_conflicts_that_the_details_leave_out_are_folded(visit, edited, tool_file):
    def change(plans):
        first, second, *_ = plans["release/1.0"]["items"]
        first.update(conflicts=["x.py", "y.py"], details="It conflicts in x.py and 1 more.")
        second.update(conflicts=["x.py"], details="It conflicts in x.py.")

    page = visit(f"{edited(change, 'plans', tool_file)}#plan=release/1.0")
    expect(page.get_by_text("y.py")).to_be_hidden()
    page.get_by_text("conflicting file").click()
    expect(page.get_by_text("y.py")).to_be_visible()
