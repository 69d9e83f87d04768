"""The Model Context Protocol, through its official SDK."""

import json

import jsonschema
import mcp
import pytest

from support.examples import EXAMPLES
from support.surfaces import Mcp, short_name

GENERAL_TOOLS = {"sql", "tables"}


@pytest.fixture(scope="module", params=["stdio", "HTTP"])
def tools(request, lake, server):
    with Mcp.over_stdio(lake) if request.param == "stdio" else Mcp.over_http(server) as tools:
        yield tools


def test_each_op_is_a_read_only_tool_whose_schema_takes_its_example(server, tools):
    listed = tools.tools()
    assert set(listed) == {short_name(op) for op in server.ops()} | GENERAL_TOOLS
    for tool in listed.values():
        assert tool.description
        assert tool.annotations.read_only_hint
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
    for op in server.ops():
        jsonschema.validate(EXAMPLES[op], listed[short_name(op)].input_schema)
    assert "store" not in listed["backport_gaps"].input_schema["properties"]


def test_the_text_and_the_structure_hold_the_envelope(server, tools):
    query = {"sql": "SELECT title FROM pr_history WHERE pr_number = $1", "parameters": [14]}
    result = tools.call("sql", query)
    assert result.structured_content["items"] == [{"title": "Take the oldest connection first"}]
    assert json.loads(result.content[0].text) == result.structured_content == server.ask("sql", query)


def test_tables_describes_a_table(tools):
    assert "pr_history" in tools.ask("tables", {}).text
    assert "merged_at" in tools.ask("tables", {"table": "pr_history"}).text


def test_a_long_reply_is_cut_and_says_so(server, tools):
    result = tools.call("sql", {"sql": "SELECT value FROM range(3000)"})
    kept = result.structured_content["items"]
    assert kept
    assert kept == [{"value": value} for value in range(len(kept))]
    assert result.structured_content["omitted"] == {"items": 3000 - len(kept)}
    assert "LIMIT" in result.structured_content["note"]
    assert server.rows("SELECT token_count($1) AS n", parameters=[result.content[0].text])[0]["n"] <= 8000


def test_a_wrong_argument_is_an_error_that_the_model_can_read(tools):
    result = tools.call("history", {"pathh": "src"})
    assert result.is_error
    assert "pathh" in result.content[0].text
    with pytest.raises(mcp.MCPError, match="history"):
        tools.call("histroy", {})


def test_a_pack_s_text_is_its_markdown(server):
    with Mcp.over_http(server) as tools:
        result = tools.call("context_pack", EXAMPLES["code.context_pack"])
    markdown = "".join(row["markdown"] for row in result.structured_content["items"])
    assert "`Pool.take`" in markdown
    assert result.content[0].text.startswith(markdown.rstrip())


def test_a_toolset_offers_only_its_ops(lake, server):
    def family(name):
        return {short_name(op) for op in server.ops() if op.startswith(f"{name}.")}

    with Mcp.over_stdio(lake, "--toolset=tracker") as tools:
        assert set(tools.tools()) == family("tracker") | GENERAL_TOOLS
        with pytest.raises(mcp.MCPError):
            tools.call("history", {"path": "src"})
    with Mcp.over_http(server, query="?toolset=coding") as tools:
        assert set(tools.tools()) == family("code") | GENERAL_TOOLS


def test_a_client_that_opens_with_the_older_handshake_is_served(lake, server):
    for connection in (Mcp.over_stdio(lake, mode="legacy"), Mcp.over_http(server, mode="legacy")):
        with connection as tools:
            assert tools.sql("SELECT count(*) AS n FROM branches").items == [{"n": 3}]


def test_every_argument_has_one_type_as_some_clients_demand(server):
    with Mcp.over_http(server) as client:
        listed = str(client.tools())
    assert "'type': 'string'" in listed
    assert "'type': [" not in listed
    assert "'items': {}" not in listed
