"""Routes, statuses, OpenAPI and metrics."""

import jsonschema
import openapi_spec_validator
import psycopg
import pyarrow as pa
import pytest

import prlake
from support.examples import EXAMPLES
from support.repository import Repository
from support.server import eventually, refusal
from support.surfaces import ARROW, Mcp, literal, op_flags, op_query, short_name


@pytest.fixture(scope="module")
def document(server):
    return server.get("/openapi.json").json()


def test_the_openapi_document_is_valid(document):
    openapi_spec_validator.validate(document, cls=openapi_spec_validator.OpenAPIV31SpecValidator)


def test_openapi_has_each_op_of_the_command_line(lake, server):
    listed = {row["name"].removesuffix("(...)") for row in lake.ask("tables")["items"] if row["kind"] == "op"}
    assert {short_name(op) for op in server.ops()} == listed


def test_requests_and_replies_follow_openapi(server, document):
    schemas = document["components"]["schemas"]
    for op in server.ops():
        body = document["paths"][f"/v1/{op}"]["post"]["requestBody"]["content"]["application/json"]["schema"]
        jsonschema.validate(EXAMPLES[op], body)
        # A key that the document does not name is a fault of the document.
        jsonschema.validate(server.ask(op, EXAMPLES[op]), schemas["Envelope"] | {"additionalProperties": False})
    jsonschema.validate(server.post("code.nothing", {}).json(), schemas["Error"])


def test_the_whole_envelope_is_that_of_the_command_line_in_json_and_in_arrow(lake, server):
    op, arguments = "code.conventions", EXAMPLES["code.conventions"]
    expected = lake.ask(*op_flags(op, arguments))
    assert expected["note"]
    assert expected["skipped"]
    assert server.ask(op, arguments) == expected
    reply = server.post(op, arguments, headers={"Accept": ARROW})
    assert reply.headers["Content-Type"] == ARROW
    assert prlake.Answer.from_table(pa.ipc.open_stream(reply.content).read_all()).envelope == expected


@pytest.mark.parametrize(
    ("route", "body", "status", "word"),
    [
        ("code.histroy", b"{}", 404, "code.history"),
        ("code.history", b'{"pathh": "src"}', 400, "pathh"),
        ("code.history", b'{"path": "src", "limit": "many"}', 400, "limit"),
        ("code.history", b'{"path": "src", "limit": -1}', 400, "limit"),
        ("code.history", b'{"path": "src", "repo": "shoe"}', 404, "shop"),
        ("code.history", b"[1]", 400, "JSON"),
        ("code.history", b'{"path": "\xff"}', 400, "JSON"),
        ("code.backport_gaps", b'{"scope": "some"}', 400, "wanted"),
        ("sql", b"{}", 400, "sql"),
        ("sql", b'{"sql": "SELECT 1; SELECT 2"}', 400, "one"),
        ("sql", b'{"sql": "SELECT $2", "parameters": [1]}', 400, "2 parameters"),
        ("sql", b'{"sql": "SELECT * FROM branchs"}', 400, "branchs"),
    ],
)
def test_a_wrong_request_is_told_what_is_wrong(lake, server, route, body, status, word):
    reply = server.http.post(f"/v1/{route}", content=body)
    assert refusal(reply) == (status, {400: "bad_request", 404: "not_found"}[status])
    assert word in reply.json()["error"]["message"]
    assert str(lake.home) not in reply.text


def lake_of_twins(new_lake):
    """Two files define `run`. There are two tags, no release branch, and the unmerged branch `draft`."""
    lake = new_lake()
    repository = Repository(lake.home / "twins")
    repository.commit("main", "Start (#1)", {"a.py": "def run():\n    return 1\n"})
    repository.git("tag", "v1.0.0")
    repository.commit("main", "Add a twin (#2)", {"b.py": "def run():\n    return 2\n"})
    repository.git("tag", "v1.1.0")
    lake.ingest(repository)
    repository.git("branch", "draft")
    repository.commit("draft", "Return more", {"a.py": "def run():\n    return 3\n"})
    return lake, repository


@pytest.fixture(scope="module")
def twins(new_lake):
    with lake_of_twins(new_lake)[0].serve() as server:
        yield server


@pytest.mark.parametrize(
    ("op", "arguments", "word"),
    [
        ("code.history", {"pr": [999]}, "999"),
        ("code.history", {"path": "a.py", "branch": "9.9"}, "9.9"),
        ("code.symbol_history", {"symbol": "absent"}, "absent"),
        ("code.blame_range", {"path": "absent.py", "lines": "1"}, "absent.py"),
        ("code.blame_range", {"path": "a.py", "lines": "1", "base": "v9.9.9"}, "v9.9.9"),
        ("code.backport_gap", {"pr": 999}, "999"),
        ("code.review_brief", {"pr": 999}, "999"),
        ("tracker.duplicate_check", {"issue": "BUG-999"}, "BUG-999"),
        ("code.bisect_candidates", {"text": "run fails", "good_version": "v9.9.9"}, "v9.9.9"),
    ],
    ids=str,
)
def test_an_op_refuses_what_is_absent_as_not_found(twins, op, arguments, word):
    reply = twins.post(op, arguments)
    assert word in reply.json()["error"]["message"]
    assert refusal(reply) == (404, "not_found")


@pytest.mark.parametrize(
    ("op", "arguments", "word"),
    [
        ("code.symbol_history", {"symbol": "run"}, "2 definitions"),
        ("code.blame_range", {"path": "a.py", "lines": "10-20"}, "ends before line 10"),
        ("code.blame_range", {"path": "a.py", "lines": "1", "base": "v1.1.0", "head": "v1.0.0"}, "window is empty"),
        ("code.bisect_candidates", {"text": "run fails", "good_version": "v1.1.0"}, "window is empty"),
        ("code.backport_gaps", {"check": True}, "no release branch to check"),
    ],
    ids=str,
)
def test_any_other_refusal_of_an_op_is_a_bad_request(twins, op, arguments, word):
    reply = twins.post(op, arguments)
    assert word in reply.json()["error"]["message"]
    assert refusal(reply) == (400, "bad_request")


def damage_tree(repository, branch):
    """Gives the id of the git object that can no longer be read."""
    tree = repository.git("rev-parse", f"{branch}^{{tree}}")
    file = repository.path / ".git/objects" / tree[:2] / tree[2:]
    file.unlink()
    file.write_bytes(b"damaged")
    return tree


def assert_internal(lake, op, arguments, cause):
    """Each surface keeps the cause from the caller, and the log has it each time."""
    query = op_query(op, {name: literal(value) for name, value in arguments.items()})
    with lake.serve() as server:

        def assert_only_logged(text, logged_before):
            assert "its log says why" in text
            assert cause not in text
            assert str(lake.home) not in text
            eventually(lambda: server.log().count(cause) > logged_before, f"the log has {cause}")
            return server.log().count(cause)

        logged = 0
        for route, body in [(op, arguments), ("sql", {"sql": query})]:
            reply = server.post(route, body)
            assert refusal(reply) == (500, "internal"), reply.text
            logged = assert_only_logged(reply.text, logged)
        with server.connect() as connection, pytest.raises(psycopg.errors.InternalError) as raised:
            connection.execute(query)
        logged = assert_only_logged(str(raised.value), logged)
        with Mcp.over_http(server) as tools:
            assert_only_logged(tools.op(op, arguments).text, logged)
        assert server.metric("prlake_requests_total", outcome="internal") == 4
        assert server.rows("SELECT count(*) AS n FROM branches") == [{"n": 1}]


@pytest.mark.parametrize(
    ("op", "arguments", "branch"),
    [("code.blame_range", {"path": "a.py", "lines": "1-2"}, "main"), ("code.pr_check", {"commit": "draft"}, "draft")],
    ids=["blame", "diff"],
)
def test_a_damaged_git_object_is_an_internal_fault(new_lake, op, arguments, branch):
    lake, repository = lake_of_twins(new_lake)
    assert_internal(lake, op, arguments, cause=damage_tree(repository, branch))


def test_a_damaged_file_of_the_lake_is_an_internal_fault(new_lake):
    lake, _ = lake_of_twins(new_lake)
    [file] = lake.path.glob("pr_history/**/*.parquet")
    file.write_bytes(b"damaged")
    assert_internal(lake, "code.history", {"path": "a.py"}, cause=file.name)


def test_a_wrong_method_or_path_is_an_error_in_json(server):
    assert refusal(server.get("/v1/sql")) == (405, "bad_request")
    assert refusal(server.get("/nothing")) == (404, "not_found")


def test_metrics_count_questions_by_surface_and_outcome(server):
    def counts():
        kinds = [("http", "ok"), ("http", "bad_request"), ("postgres", "ok"), ("mcp", "ok")]
        return [server.metric("prlake_requests_total", op="sql", surface=s, outcome=o) for s, o in kinds]

    server.wait_until_idle()
    before, timed = counts(), server.metric("prlake_request_seconds_count")
    snapshot = server.ask("sql", {"sql": "SELECT 1"})["snapshot"]
    server.post("sql", {"sql": "SELEC"})
    with server.connect() as connection, Mcp.over_http(server) as tools:
        connection.execute("SELECT 1")
        tools.sql("SELECT 1")
    assert counts() == [count + 1 for count in before]
    assert server.metric("prlake_request_seconds_count") == timed + 4
    assert server.metric("prlake_snapshot") == snapshot


def test_a_caller_s_words_do_not_become_labels(server):
    server.post("code.zqinvented", {})
    assert "zqinvented" not in server.get("/metrics").text
