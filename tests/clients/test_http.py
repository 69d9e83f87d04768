"""Routes, OpenAPI and metrics."""

import jsonschema
import openapi_spec_validator
import pyarrow as pa
import pytest

import prlake
from support.examples import EXAMPLES
from support.server import refusal
from support.surfaces import ARROW, Mcp, op_flags, short_name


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


def test_a_wrong_method_or_path_is_an_error_in_json(server):
    assert refusal(server.get("/v1/sql")) == (405, "bad_request")
    assert refusal(server.get("/nothing")) == (404, "not_found")


def test_metrics_count_questions_by_surface_and_outcome(server):
    def counts():
        kinds = [("http", "ok"), ("http", "bad_request"), ("postgres", "ok"), ("mcp", "ok")]
        return [server.metric("prlake_requests_total", op="sql", surface=s, outcome=o) for s, o in kinds]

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
