"""The package in python/, as tests/run installs it from its wheel."""

import asyncio
import dataclasses
import pickle
import socket
import subprocess
import sys
import threading
import tomllib
from datetime import UTC, date, datetime
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pyarrow as pa
import pytest

import prlake
from support.pages import ROOT, code_blocks
from support.server import PATIENCE, RUNAWAY, eventually

SOURCE = ROOT / "python/src/prlake"


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    monkeypatch.delenv("PRLAKE_URL", raising=False)
    monkeypatch.delenv("PRLAKE_TOKEN", raising=False)


@pytest.fixture
def client(server):
    with prlake.Client(server.url, timeout=PATIENCE) as client:
        yield client


def test_the_installed_wheel_has_the_whole_source():
    def files(folder):
        return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}

    installed = Path(prlake.__file__).parent
    assert installed.parent.name == "site-packages"
    assert "py.typed" in files(installed)
    assert files(installed) == files(SOURCE)


def test_the_methods_are_those_of_the_server(binary, tmp_path):
    fresh = tmp_path / "ops.py"
    subprocess.run([sys.executable, ROOT / "python/generate.py", binary, "--output", fresh], check=True)
    assert (SOURCE / "ops.py").read_text() == fresh.read_text(), f"run python3 python/generate.py {binary}"


def test_the_version_the_envelope_and_the_errors_are_those_of_the_server(server):
    document = server.get("/openapi.json").json()
    project = tomllib.loads((ROOT / "python/pyproject.toml").read_text())["project"]
    assert project["version"] == document["info"]["version"]
    schemas = document["components"]["schemas"]
    fields = {field.name for field in dataclasses.fields(prlake.Answer)}
    assert fields - {"envelope", "_rows"} == set(schemas["Envelope"]["properties"])
    assert set(prlake.errors.ERROR_OF_CODE) == set(
        schemas["Error"]["properties"]["error"]["properties"]["code"]["enum"]
    )


def test_call_and_the_method_give_the_envelope(server, client):
    answer = client.call("code.conventions", path=["src/api.py"], title=None)
    assert answer == client.conventions(path=(Path("src/api.py"),))
    assert answer.envelope == server.ask("code.conventions", {"path": ["src/api.py"]})
    assert answer.items[0]["expected"] == "docs/api.md"
    assert answer.epistemic == "heuristic"
    assert prlake.Skipped(repo="shop", leg="title", cause="no_title") in answer.skipped
    assert (answer.verdict, answer.tokens, answer.failed, answer.markdown) == (None, None, False, "")


def test_a_failed_gate_is_an_answer_and_not_an_error(client):
    assert client.backport_gaps(check=True).failed
    answer = client.duplicate_check(title="The pool hangs when it is exhausted", fail_on="related")
    assert (answer.gate, answer.failed) == ("fail", True)


def test_sql_gives_an_arrow_table(client):
    query = "SELECT pr_number, merged_at, files FROM pr_history WHERE merged_at > $1 AND title LIKE $2"
    table = client.sql(query, (date(2025, 1, 2), "Take%"))
    merged_at = datetime(2025, 1, 18, 12, tzinfo=UTC)
    assert table.to_pylist() == [{"pr_number": 14, "merged_at": merged_at, "files": ["src/pool.py"]}]
    assert table.schema.field("pr_number").type == pa.int64()
    empty = client.sql(query, [merged_at, "Take%"])
    assert (empty.num_rows, empty.schema.types) == (0, table.schema.types)


def test_a_table_keeps_the_notes_of_its_ops(client):
    answer = prlake.Answer.from_table(client.sql("SELECT rule FROM conventions(path => ['src/api.py'])"))
    assert answer.items == [{"rule": "co_change"}]
    assert answer.skipped == client.conventions(path=["src/api.py"]).skipped
    with pytest.raises(ValueError, match="metadata"):
        prlake.Answer.from_table(pa.table({"n": [1]}))


def test_the_default_repository_yields_to_a_question_s_own(server):
    with prlake.Client(server.url, repo="nothing", timeout=PATIENCE) as client:
        with pytest.raises(prlake.NotFoundError):
            client.sql("SELECT 1")
        assert client.sql("SELECT * FROM branches", repo="shop").num_rows == 3
        assert client.conventions(path=["src/api.py"], all_repos=True).items


def test_the_url_and_the_token_come_from_arguments_or_the_environment(monkeypatch, guarded_server, token):
    def count(*arguments):
        with prlake.Client(*arguments, timeout=PATIENCE) as client:
            return client.sql("SELECT * FROM branches").num_rows

    assert count(guarded_server.url + "/", token) == 3
    monkeypatch.setenv("PRLAKE_URL", guarded_server.url)
    monkeypatch.setenv("PRLAKE_TOKEN", token + "\n")
    assert count() == 3
    for other in ("wrong", ""):
        with pytest.raises(prlake.UnauthorizedError):
            count(None, other)


def test_a_bad_url_token_or_value_is_refused_before_it_is_sent(server, client):
    with pytest.raises(ValueError, match="http://"):
        prlake.Client(server.url.removeprefix("http://"))
    with pytest.raises(ValueError, match="token") as raised:
        prlake.Client(server.url, "zqsecret\nmore")
    assert "zqsecret" not in str(raised.value)
    with pytest.raises(TypeError, match="bytes"):
        client.review_brief(diff=b"--- a")


@pytest.mark.parametrize(
    ("op", "arguments", "kind", "status"),
    [
        ("code.history", {"pathh": "src"}, prlake.BadRequestError, 400),
        ("sql", {"sql": "DROP TABLE branches"}, prlake.ForbiddenError, 403),
        ("code.nothing", {}, prlake.NotFoundError, 404),
        ("../healthz", {}, prlake.NotFoundError, 404),
        ("sql", {"sql": "SELECT * FROM range(200000)"}, prlake.TooLargeError, 413),
        ("code.review_brief", {"diff": "+" * 8_000_000}, prlake.TooLargeError, 413),
    ],
    ids=["argument", "write", "op", "path", "rows", "body"],
)
def test_a_refusal_is_a_typed_error(client, op, arguments, kind, status):
    with pytest.raises(kind) as raised:
        client.call(op, **arguments)
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), copy.status, str(copy)) == (kind, status, raised.value.message)


def test_no_server_is_a_transport_error():
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unserved.getsockname()[1]}"
        with prlake.Client(url) as client, pytest.raises(prlake.TransportError, match=url):
            client.history(path="src")


@pytest.mark.parametrize("status", [200, 502])
def test_another_program_s_reply_is_a_transport_error(status):
    class Proxy(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(b"<h1>Sign in</h1>")

    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy, prlake.Client(f"http://127.0.0.1:{proxy.server_port}") as client:
        for ask in (client.history, partial(client.sql, "SELECT 1")):
            threading.Thread(target=proxy.handle_request, daemon=True).start()
            with pytest.raises(prlake.TransportError, match=f"status {status}"):
                ask()


def test_the_async_client_asks_several_questions_at_once(guarded_server, token):
    async def ask():
        async with prlake.AsyncClient(guarded_server.url, token, timeout=PATIENCE) as client:
            questions = [client.sql("SELECT $1 + 1 AS n", [number]) for number in range(3)]
            return await asyncio.gather(*questions, client.call("code.nothing"), return_exceptions=True)

    *tables, error = asyncio.run(ask())
    assert [table["n"].to_pylist() for table in tables] == [[1], [2], [3]]
    assert isinstance(error, prlake.NotFoundError)


def test_cancelling_a_task_cancels_its_question(server):
    async def ask_and_cancel():
        async with prlake.AsyncClient(server.url) as client:
            task = asyncio.create_task(client.sql(RUNAWAY))
            await asyncio.to_thread(server.wait_for_runaway)
            task.cancel()
            await asyncio.to_thread(server.wait_until_idle)

    def cancelled():
        return server.metric("prlake_requests_total", surface="http", op="sql", outcome="cancelled")

    server.wait_until_idle()
    before = cancelled()
    asyncio.run(ask_and_cancel())
    # The question may stop before it is counted.
    assert eventually(lambda: cancelled() - before, "the question is counted") == 1


def test_the_examples_of_its_page_run(monkeypatch, capsys, server):
    monkeypatch.setenv("PRLAKE_URL", server.url)
    names = {}
    sections = ("From a server", "Ops", "SQL", "Async")
    for block in (block for section in sections for block in code_blocks("python.md", "python", section)):
        exec(block, names)
        assert capsys.readouterr().out.strip(), block
    names["client"].close()
    assert "Pool.take" in names["pack"].markdown
