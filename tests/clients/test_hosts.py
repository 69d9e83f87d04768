"""Without tokens, only this machine's own programs may ask. Every request here goes to loopback."""

import pytest

from support.server import refusal

QUERY = {"sql": "SELECT 1"}


@pytest.mark.parametrize("flags", [["--listen=0.0.0.0:0"], ["--listen=127.0.0.1:0", "--pg-listen=0.0.0.0:0"]])
def test_without_tokens_it_binds_only_to_loopback(new_lake, flags):
    done = new_lake().attempt("serve", *flags)
    assert done.returncode == 2
    assert "--tokens" in done.stderr
    assert "Serving" not in done.stderr


@pytest.mark.parametrize("name", ["localhost", "127.0.0.1", "[::1]", "LOCALHOST"])
def test_its_own_pages_are_answered(server, name):
    host = f"{name}:{server.port}"
    assert server.post("sql", QUERY, headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Host": "127.0.0.1.other.example"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_another_site_is_refused_on_every_route(server, headers):
    for path in ("/v1/sql", "/v1/code.history", "/mcp"):
        assert refusal(server.http.post(path, json=QUERY, headers=headers)) == (403, "forbidden")
    for path in ("/", "/v1/dashboard", "/metrics", "/openapi.json"):
        reply = server.get(path, headers=headers)
        assert refusal(reply) == (403, "forbidden")
        assert "Access-Control-Allow-Origin" not in reply.headers


def test_allow_host_admits_that_name_alone(lake):
    with lake.serve("--allow-host=lake.example") as server:
        proxied = {"Host": "lake.example", "Origin": "https://lake.example"}
        assert server.post("sql", QUERY, headers=proxied).status_code == 200
        assert server.post("sql", QUERY, headers={"Host": "sub.lake.example"}).status_code == 403


def test_with_tokens_any_host_is_answered(guarded_server, token):
    assert guarded_server.post("sql", QUERY, token, {"Host": "lake.example"}).status_code == 200


def test_with_tokens_mcp_still_refuses_another_site(guarded_server, token):
    headers = {"Authorization": f"Bearer {token}", "Origin": "http://other.example"}
    assert refusal(guarded_server.http.post("/mcp", json={}, headers=headers)) == (403, "forbidden")
