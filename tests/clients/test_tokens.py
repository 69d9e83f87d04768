"""Whatever is wrong with a token or with its file, nobody is let in."""

import hashlib
import stat

import psycopg
import pytest

from support.server import bearer, refusal
from support.surfaces import wire_formats

COUNT = "SELECT count(*) AS n FROM branches"


def assert_admitted(server, token):
    with wire_formats(server, token) as surfaces:
        for name, surface in surfaces.items():
            assert surface.sql(COUNT).items == [{"n": 3}], name


def assert_refused(server, token):
    for path in ("/v1/sql", "/v1/code.history", "/v1/code.nothing", "/mcp"):
        reply = server.http.post(path, json={"sql": COUNT}, headers=bearer(token))
        assert refusal(reply) == (401, "unauthorized")
        assert reply.headers["WWW-Authenticate"].startswith("Bearer")
    for path in ("/v1/dashboard", "/metrics"):
        assert refusal(server.get(path, token)) == (401, "unauthorized")
    with pytest.raises(psycopg.OperationalError, match=r"token|password"):
        server.connect(token)


def test_only_the_token_itself_is_admitted(lake, guarded_server, token):
    assert_admitted(guarded_server, token)
    refused = guarded_server.metric("prlake_refused_tokens_total", token)
    for wrong in (None, "wrong", token[:-1], token + "x", hashlib.sha256(token.encode()).hexdigest()):
        assert_refused(guarded_server, wrong)
    assert guarded_server.metric("prlake_refused_tokens_total", token) > refused
    assert guarded_server.get(f"/metrics?token={token}").status_code == 401
    assert token[:-1] not in guarded_server.log()


def test_the_routes_that_need_no_token_hold_no_data(guarded_server):
    for path in ("/", "/openapi.json", "/healthz"):
        reply = guarded_server.get(path)
        assert reply.status_code == 200
        assert "Keep static files" not in reply.text
        assert '"shop"' not in reply.text


def test_the_file_keeps_only_a_hash_and_only_for_its_owner(lake, token):
    assert token not in lake.tokens.read_text()
    assert hashlib.sha256(token.encode()).hexdigest() in lake.tokens.read_text()
    assert stat.S_IMODE(lake.tokens.stat().st_mode) == 0o600
    listing = lake.run("token", "list", "--tokens", lake.tokens)
    assert "everything" in listing
    assert token not in listing


def test_a_removed_token_stops_working_on_open_connections_too(lake, guarded_server, token):
    brief = lake.add_token("brief", "shop:*")
    with guarded_server.connect(brief) as connection:
        assert connection.execute(COUNT, prepare=True).fetchall() == [(3,)]
        lake.run("token", "remove", "brief", "--tokens", lake.tokens)
        with pytest.raises(psycopg.errors.InvalidPassword):
            connection.execute(COUNT, prepare=True)
    assert_refused(guarded_server, brief)
    assert_admitted(guarded_server, token)


def test_a_token_whose_grant_matches_nothing_reads_nothing(lake, guarded_server):
    stranger = lake.add_token("stranger", "sho:*", "shop:release")
    assert guarded_server.rows(COUNT, stranger) == [{"n": 0}]
    assert guarded_server.rows("SELECT count(*) AS n FROM blobs", stranger) == [{"n": 0}]


def test_nobody_is_admitted_while_the_file_is_broken(lake, tmp_path):
    file = tmp_path / "tokens.toml"
    token = lake.add_token("reader", "*:*", file=file)
    whole = file.read_text()
    with lake.serve("--tokens", file) as server:
        assert_admitted(server, token)
        for text in (whole + "[[token", whole.replace("grants", "grunts"), "", None):
            file.unlink()
            if text is not None:
                file.write_text(text)
            assert_refused(server, token)
            assert_refused(server, None)
        file.write_text(whole)
        assert_admitted(server, token)


@pytest.mark.parametrize("text", ["[[token", None], ids=["broken", "missing"])
def test_the_server_does_not_start_with_a_bad_file(lake, tmp_path, text):
    file = tmp_path / "tokens.toml"
    if text:
        file.write_text(text)
    done = lake.attempt("serve", "--listen=127.0.0.1:0", "--tokens", file)
    assert done.returncode == 2
    assert str(file) in done.stderr
