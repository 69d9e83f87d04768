"""What goes to standard error: a server's requests, a command's messages when asked for, and never a token."""

import re

import psycopg
import pytest

from support.server import bearer
from support.surfaces import Mcp, wire_formats

QUESTION = ["history", "--path=src/pool.py", "--format=json"]
COUNT = "SELECT count(*) AS n FROM branches"


@pytest.fixture(scope="module")
def tokens_file(tmp_path_factory):
    return tmp_path_factory.mktemp("logging") / "tokens.toml"


@pytest.fixture(scope="module")
def secret(lake, tokens_file):
    """The token that is named `auditor`."""
    return lake.add_token("auditor", "*:*", file=tokens_file)


def words(line):
    return set(re.findall(r"[\w/.]+", line))


def lines_with(log, word):
    return [line for line in log.splitlines() if word in words(line)]


def test_a_server_logs_one_line_for_each_http_request(lake, tokens_file, secret):
    requests = [
        ("POST", "/v1/sql", {"sql": COUNT}, secret, 200),
        ("POST", "/v1/code.history", {"pathh": "src"}, secret, 400),
        ("POST", "/v1/code.nothing", {}, secret, 404),
        ("GET", "/metrics", None, secret, 200),
        ("POST", "/v1/code.conventions", {}, "wrong", 401),
        ("GET", "/openapi.json", None, None, 200),
        ("GET", "/nothing", None, None, 404),
    ]
    with lake.serve("--tokens", tokens_file) as server:
        for method, path, body, token, status in requests:
            assert server.http.request(method, path, json=body, headers=bearer(token)).status_code == status
        log = server.stop()

    for method, path, _, token, status in requests:
        lines = lines_with(log, path)
        assert len(lines) == 1, f"{path} in\n{log}"
        assert {method, str(status)} <= words(lines[0])
        assert ("auditor" in words(lines[0])) == (token == secret), lines[0]
    assert len(lines_with(log, "auditor")) == 4, log


def test_a_server_logs_one_line_for_each_postgres_statement(lake, tokens_file, secret):
    with lake.serve("--tokens", tokens_file) as server:
        with server.connect(secret) as connection:
            for number in range(2):
                connection.execute(COUNT)
                connection.execute("SELECT %s + 1", [number], prepare=True)
            with pytest.raises(psycopg.errors.UndefinedTable):
                connection.execute("SELECT * FROM nothing")
        log = server.stop()
    assert len(lines_with(log, "auditor")) == 5, log


def test_a_caller_cannot_write_a_line_of_the_log(lake):
    with lake.serve() as server:
        server.get("/nothing%0Azqforged%1B[31m")
        server.post("sql", {"sql": 'SELECT "a\nzqforged\x1b[31m"'})
        with server.connect() as connection, pytest.raises(psycopg.errors.UndefinedColumn):
            connection.execute('SELECT "a\nzqforged\x1b[31m"')
        log = server.stop()
    assert lines_with(log, "/v1/sql"), log
    assert "\nzqforged" not in log
    assert "\x1b" not in log


@pytest.mark.parametrize(
    ("flags", "variables"), [(["-vvv"], {}), ([], {"RUST_LOG": "trace"})], ids=["-vvv", "RUST_LOG"]
)
def test_the_fullest_log_has_no_token(lake, tokens_file, secret, flags, variables):
    wrong = "prlake_" + "5ca1ab1e0ddba115" * 4
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    with lake.serve("--tokens", tokens_file, *flags, **variables) as server:
        with wire_formats(server, secret) as surfaces:
            for name, surface in surfaces.items():
                assert surface.sql("SELECT 1 AS n").items == [{"n": 1}], name
                assert surface.sql("SELEC").items is None, name
        with Mcp.over_http(server, secret, mode="legacy") as tools:
            assert tools.tools()

        assert server.post("sql", {"sql": COUNT}, wrong).status_code == 401
        assert server.http.post("/mcp", json=listing, headers=bearer(wrong)).status_code == 401
        with pytest.raises(psycopg.OperationalError, match="token"):
            server.connect(wrong)
        # The places where a client may put a token by mistake.
        for token in (secret, wrong):
            assert server.get(f"/metrics?token={token}").status_code == 401
            assert server.get("/metrics", headers={"Authorization": token}).status_code == 401
        log = server.stop()

    assert re.search("DEBUG|TRACE", log), "the log is not at its fullest"
    assert lines_with(log, "auditor")
    for token in (secret, wrong):
        part = token.removeprefix("prlake_")[:16].encode()
        # As text, and as Rust prints bytes.
        for spelling in (part.decode(), part.hex(), ", ".join(map(str, part))):
            assert [line[:300] for line in log.splitlines() if spelling in line] == []


@pytest.fixture(scope="module")
def quiet(lake):
    return lake.attempt(*QUESTION)


def test_a_command_is_silent_by_default(quiet):
    assert (quiet.returncode, quiet.stderr) == (0, "")
    assert "Take the oldest connection first" in quiet.stdout


@pytest.mark.parametrize("arguments", [["-v", *QUESTION], [*QUESTION, "--verbose"]], ids=["-v", "--verbose"])
def test_verbose_logs_to_standard_error_alone(lake, quiet, arguments):
    done = lake.attempt(*arguments)
    assert (done.returncode, done.stdout) == (0, quiet.stdout)
    assert lines_with(done.stderr, "INFO"), done.stderr
    assert not re.search("DEBUG|TRACE", done.stderr)


def test_rust_log_shows_the_messages_of_datafusion(lake, quiet):
    done = lake.attempt(*QUESTION, RUST_LOG="datafusion=debug")
    assert (done.returncode, done.stdout) == (0, quiet.stdout)
    assert re.search(r"DEBUG.*\bdatafusion\w*::", done.stderr), done.stderr[:2000]


def test_logging_does_not_disturb_mcp_over_stdio(lake):
    with Mcp.over_stdio(lake, "-v") as tools:
        assert tools.sql(COUNT).items == [{"n": 3}]
