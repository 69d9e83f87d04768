"""The Model Context Protocol, through its official SDK."""

import json

import jsonschema
import mcp
import pytest

from support.examples import EXAMPLES
from support.repository import Repository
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


def test_each_reply_fits_its_tool_s_output_schema(server):
    calls = {short_name(op): arguments for op, arguments in EXAMPLES.items()}
    calls |= {"sql": {"sql": "SELECT value FROM range(3000)"}, "tables": {}}
    with Mcp.over_http(server) as tools:
        for name, tool in tools.tools().items():
            reply = tools.call(name, calls[name]).structured_content
            jsonschema.validate(reply, tool.output_schema)
            assert set(reply) <= set(tool.output_schema["properties"]), name


def test_an_op_s_text_is_compact(tools):
    result = tools.call("history", {"path": "src/pool.py"})
    text = result.content[0].text
    assert "#14 | 2025-01-18 | Take the oldest connection first | Grace Murray | +1 -1" in text
    assert "null" not in text
    assert len(text) < len(json.dumps(result.structured_content)) / 3


def test_a_check_s_text_has_its_verdict_and_what_was_not_checked(tools):
    result = tools.call("pr_check", EXAMPLES["code.pr_check"] | {"fail_on": "related"})
    text = result.content[0].text
    assert text.endswith("Verdict: duplicate_of. Gate: fail. This answer is heuristic.\n")
    assert "Not checked: title" in tools.call("conventions", EXAMPLES["code.conventions"]).content[0].text


def test_code_and_names_can_be_copied_from_the_text(new_lake):
    lake, title = new_lake(), "Fix read_all when *n < 0 && @max is [1]"
    tool = Repository(lake.home / "tool")
    code = 'func read_all(n *int) string {\n\tif *n > limit_of(n) {\n\t\treturn "a\\n"\n\t}\n\treturn ""\n}\n'
    tool.commit("main", "Start", {"io_util/read_all.go": f"package io_util\n\n{code}"})
    tool.fork("release/1.0", "v1.0.0")
    tool.replace("main", f"{title} (#2)", "io_util/read_all.go", "*n > limit_of(n)", "*n < 0 || *n > limit_of(n)")
    lake.ingest(tool)
    with Mcp.over_stdio(lake) as tools:
        for name, arguments in [("history", {"pr": [2]}), ("review_brief", {"pr": 2}), ("backport_gap", {"pr": 2})]:
            text = tools.call(name, arguments).content[0].text
            assert title in text, name
    assert "+\tif *n < 0 || *n > limit_of(n) {\n" in text


def test_a_long_text_is_cut_at_a_line_and_keeps_its_verdict(lake, server):
    with Mcp.over_stdio(lake, "--mcp-tokens=300") as tools:
        text = tools.call("backport_gaps", {"scope": "all", "check": True}).content[0].text
    assert "Verdict: fail." in text
    assert "lines; to see them" in text
    assert server.rows("SELECT token_count($1) AS n", parameters=[text])[0]["n"] <= 300


def test_an_empty_pack_says_why(tools):
    result = tools.call("context_pack", {"task": "Good morning, how are you?"})
    assert result.structured_content["items"] == []
    assert result.content[0].text.startswith(result.structured_content["note"][:40])
    assert result.structured_content["note"]


def test_the_text_and_the_structure_of_a_query_hold_the_envelope(server, tools):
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
