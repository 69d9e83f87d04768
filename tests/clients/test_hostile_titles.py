"""Titles that hold HTML, Markdown, SQL, a formula or terminal escapes stay text in every output."""

import csv
import io
import json
import re
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from support.shop import HOSTILE_TITLES
from support.surfaces import every_surface

TITLES = "SELECT title FROM pr_history WHERE pr_number > 20 ORDER BY pr_number"
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")
# The last title's escapes are written out, so it is not shown as it is.
PRINTABLE = list(HOSTILE_TITLES.values())[:-1]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, text):
        self.texts.append(text)


def assert_shown_as_text(markdown, titles):
    page = Page(MarkdownIt("commonmark", {"html": True}).enable("table").render(markdown))
    assert not {"img", "b", "script", "a"} & set(page.tags)
    assert not CONTROLS.search(markdown)
    for title in titles:
        assert any(title in text for text in page.texts), title


@pytest.mark.usefixtures("engine")
def test_every_surface_gives_them_exactly(lake, server):
    with every_surface(lake, server) as surfaces:
        for name, surface in surfaces.items():
            assert [row["title"] for row in surface.sql(TITLES).items] == list(HOSTILE_TITLES.values()), name


def test_a_browser_is_told_that_a_reply_is_not_a_page(server):
    for reply in (server.post("sql", {"sql": TITLES}), server.post("sql", {"sql": HOSTILE_TITLES[21]})):
        assert reply.headers["Content-Type"] == "application/json"
        assert reply.headers["X-Content-Type-Options"] == "nosniff"


@pytest.mark.parametrize("command", [["sql", TITLES], ["history", "--path=src"]], ids=["sql", "op"])
def test_a_terminal_and_markdown_show_them_as_text(lake, command):
    table = lake.run(*command)
    assert not CONTROLS.search(table)
    assert all(title in table for title in [*PRINTABLE, "right to left"])
    assert_shown_as_text(lake.run(*command, "--format=markdown"), PRINTABLE)


def test_the_markdown_of_a_pack_shows_them_as_text(server):
    pack = server.ask("code.context_pack", {"task": "limit_21, limit_22 and limit_25", "sections": ["changes"]})
    markdown = "".join(row["markdown"] for row in pack["items"])
    assert_shown_as_text(markdown, [HOSTILE_TITLES[21][:50], HOSTILE_TITLES[22][:50], "right to left"])


def test_csv_keeps_a_spreadsheet_from_running_them(lake):
    cells = [row["title"] for row in csv.DictReader(io.StringIO(lake.run("sql", TITLES, "--format=csv")))]
    assert cells == [f"'{title}" if title.startswith("=") else title for title in HOSTILE_TITLES.values()]


def test_the_static_report_holds_them_only_as_data(lake, server):
    report = Page(lake.run("report", "--html"))
    assert report.tags == Page(server.get("/").text).tags
    data = next(json.loads(text) for text in report.texts if text.startswith('{"'))
    assert {row["title"] for row in data["panels"]["matrix"]["items"]} >= set(HOSTILE_TITLES.values())


def test_an_error_that_quotes_one_does_not_reach_the_terminal_raw(lake):
    done = lake.attempt("sql", "SELECT CAST(title AS INT) FROM pr_history WHERE pr_number = 25")
    assert "right to left" in done.stderr
    assert not CONTROLS.search(done.stderr)
