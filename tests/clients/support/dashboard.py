"""Finds the parts of the dashboard, and does what its reader does."""

import csv

from playwright.sync_api import expect

from .server import eventually

CLIPBOARD = ["clipboard-read", "clipboard-write"]
# The demo's fixes, as the page first lists them.
NEEDING_ACTION = [11, 16, 15, 13, 12, 14, 17]


def write_report(lake, *flags):
    file = lake.home / f"report{''.join(flags)}.html"
    file.write_text(lake.run("report", "--html", *flags))
    return file


def demo_lake(new_lake):
    lake = new_lake()
    lake.run("demo", lake.home / "demo")
    return lake


def expect_fixes(page, numbers):
    expect(page.locator(".grid .ref")).to_have_text([f"#{number}" for number in numbers])


def row(page, number):
    return page.locator(".grid .row").filter(has=page.get_by_text(f"#{number}", exact=True))


def cells(page, number):
    return row(page, number).get_by_role("gridcell")


def labels(page, number):
    return [cell.get_attribute("aria-label") for cell in cells(page, number).all()]


def chip(page, name):
    return page.get_by_role("group", name="Verdicts").get_by_role("button", name=name)


def evidence(page):
    return page.get_by_role("complementary", name="Evidence")


def facts(page):
    names, values = (evidence(page).locator(tag).all_text_contents() for tag in ("dt", "dd"))
    return dict(zip(names, values, strict=True))


def cursor(page):
    return page.locator("#" + page.get_by_role("grid").get_attribute("aria-activedescendant"))


def download(page, place):
    with page.expect_download() as started:
        page.locator(place).get_by_role("button", name="Download CSV").click()
    with open(started.value.path(), newline="") as file:
        return list(csv.DictReader(file))


def run_sql(page, sql):
    page.get_by_label("Query").fill(sql)
    page.keyboard.press("Control+Enter")


def sign_in(page, token):
    page.get_by_label("Token", exact=True).fill(token)
    page.keyboard.press("Enter")


def fact(page, name):
    return evidence(page).locator(f"dt:text-is('{name}') + dd")


def links(place):
    return {link.text_content(): link.get_attribute("href") for link in place.get_by_role("link").all()}


def copied(page, button):
    """The text that a button copies. The page needs the permissions `CLIPBOARD`."""
    button.click()
    expect(page.get_by_role("button", name="Copied")).to_be_focused()
    return page.evaluate("navigator.clipboard.readText()")


def hold(page, pattern):
    """Keeps the requests to an address waiting. The list gets each, to be sent on with `continue_`."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held


def wait_for(page, condition):
    """Playwright handles events only while it is being called."""
    eventually(lambda: page.evaluate("true") and condition(), "the page has asked")
