"""The dashboard on a phone."""

import pytest
from playwright.sync_api import expect

from support.dashboard import cells, cursor, evidence, row

pytest_plugins = ["support.dashboard_fixtures"]

PHONE = {"width": 390, "height": 700}

# Whether the middle of an element is on screen, with nothing over it.
IS_UNCOVERED = """element => {
    const box = element.getClientRects()[0];
    return element.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
}"""
# Whether an element's text lies within the nearest cell or header.
FITS = """element => {
    const range = document.createRange();
    range.selectNodeContents(element);
    const [text, room] = [range, element.closest('[role]')].map((part) => part.getBoundingClientRect());
    return text.width > 0 && text.left >= room.left && text.right <= room.right && text.bottom <= room.bottom + 1;
}"""


def test_a_narrow_window_has_every_branch_and_the_evidence(visit, url):
    page = visit(url, viewport={"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    cells(page, 11).last.click()
    expect(cells(page, 11).first).to_be_in_viewport()
    expect(evidence(page).get_by_role("button", name="Copy")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("width", [320, 390, 1000, 1400])
def test_numbers_and_conflicts_show_at_any_width(visit, edited, tool_file, width):
    def add_branches(panels):
        for rows in (panels["matrix"]["items"], panels["matrix"]["summary"]):
            oldest = [item for item in rows if item["branch"] == "release/1.0"]
            rows += [item | {"branch": f"release/0.{at}", "version": f"0.{at}"} for at in range(4) for item in oldest]

    page = visit(edited(add_branches, original=tool_file), viewport=PHONE | {"width": width})
    cells(page, 3).first.click()
    parts = [row(page, 3).locator(".ref"), row(page, 7).locator(".likelihood"), *row(page, 3).locator(".detail").all()]
    assert [part.evaluate(FITS) for part in parts] == [True] * 8
    assert cells(page, 3).last.bounding_box()["height"] == cells(page, 5).last.bounding_box()["height"]
    assert max(figure.bounding_box()["x"] for figure in page.locator(".branch .figure").all()) < width
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_the_evidence_never_covers_the_cursor(visit, tool_url):
    page = visit(tool_url, viewport=PHONE)
    cells(page, 5).last.click()
    for key in ["ArrowLeft", *["ArrowDown"] * 9, "Control+Home", "Control+End", "Enter", "Shift+Tab"]:
        assert cursor(page).evaluate(IS_UNCOVERED), f"before {key}"
        page.keyboard.press(key)
    expect(evidence(page)).to_be_visible()
    assert cursor(page).evaluate(IS_UNCOVERED)

    page = visit(page.url, viewport=PHONE)
    expect(evidence(page)).to_be_visible()
    assert cursor(page).evaluate(IS_UNCOVERED)


def test_the_evidence_never_covers_the_focus(visit, tool_url):
    page = visit(tool_url, viewport=PHONE)
    cells(page, 5).last.click()
    page.get_by_role("button", name="Dark theme").focus()
    focused, last = page.locator(":focus"), page.locator("main :is(button, select, [role=slider]):visible").last
    while not last.evaluate("element => element === document.activeElement"):
        page.keyboard.press("Tab")
        target = cursor(page) if focused.get_attribute("role") == "grid" else focused
        assert target.evaluate(IS_UNCOVERED), target.evaluate("element => element.outerHTML")
    expect(evidence(page)).to_be_visible()


def test_the_plan_fits(visit, tool_url):
    page = visit(f"{tool_url}#plan=release/1.0", viewport=PHONE)
    page.get_by_text("Shell script").click()
    expect(page.get_by_role("button", name="Copy script")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
