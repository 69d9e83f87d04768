"""Chromium, and the dashboards that it is shown. A test module names this in its `pytest_plugins`."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from .dashboard import demo_lake, write_report
from .dashboard_mill import Mill
from .server import PATIENCE
from .tool import Tool

DATA_BLOCK = re.compile(r'(?<=<script type="application/json" id="data">).*?(?=</script>)', re.DOTALL)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "these tests need chromium on PATH"
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser):
    """Opens an address. The test then fails if the page logged an error or asked for anything elsewhere."""
    contexts, problems = [], []

    def visit(url, refusals=(), **options):
        own = url.partition("#")[0]
        expected = [f"status of {status}" for status in refusals]

        def on_message(message):
            if message.type in ("error", "warning") and not any(text in message.text for text in expected):
                problems.append(message.text)

        contexts.append(browser.new_context(**{"viewport": {"width": 1400, "height": 1000}} | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("console", on_message)
        page.on("pageerror", problems.append)
        page.on("request", lambda request: request.url.startswith(own) or problems.append(request.url))
        page.goto(url)
        page.locator("#headline:visible, #sign-in:visible, main:not([aria-busy]) > * > .notice").wait_for()
        return page

    yield visit
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture(scope="session")
def demo(new_lake):
    """The lake of `prlake demo`, which has each verdict."""
    return demo_lake(new_lake)


@pytest.fixture(scope="session")
def demo_file(demo):
    return write_report(demo)


@pytest.fixture(scope="session")
def demo_server(demo):
    with demo.serve() as server:
        yield server


@pytest.fixture(params=["served", "static"])
def url(request):
    """The dashboard of the demo, in each form."""
    if request.param == "served":
        return request.getfixturevalue("demo_server").url
    return request.getfixturevalue("demo_file").as_uri()


@pytest.fixture
def edited(demo_file, tmp_path):
    """The address of a file, by default the demo's, once a function has changed its panels or its other data."""

    def edited(change, key="panels", original=demo_file):
        text = original.read_text()
        data = json.loads(DATA_BLOCK.search(text)[0])
        change(data[key])
        file = tmp_path / "edited.html"
        file.write_text(DATA_BLOCK.sub(lambda _: json.dumps(data).replace("<", "\\u003c"), text, count=1))
        return file.as_uri()

    return edited


@pytest.fixture(scope="session")
def tool(new_lake):
    """The repository `tool`, with its `lake`."""
    return Tool(new_lake())


@pytest.fixture(scope="session")
def tool_file(tool):
    return write_report(tool.lake)


@pytest.fixture(scope="session")
def tool_server(tool):
    with tool.lake.serve() as server:
        yield server


@pytest.fixture(params=["served", "static"])
def tool_url(request):
    """The dashboard of `tool`, in each form."""
    if request.param == "served":
        return request.getfixturevalue("tool_server").url
    return request.getfixturevalue("tool_file").as_uri()


@pytest.fixture(scope="session")
def mill(new_lake):
    """A lake with `mill`, which has GitHub's data, and `tool`, which has only git's."""
    lake = new_lake()
    Mill(lake)
    Tool(lake)
    return lake
