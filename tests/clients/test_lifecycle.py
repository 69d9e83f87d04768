"""New snapshots, and stopping."""

import signal
import socket

import pytest

from support.repository import Repository
from support.server import PATIENCE, RUNAWAY, eventually
from support.surfaces import Mcp, wire_formats


def test_a_new_snapshot_is_served_without_a_restart(new_lake):
    lake = new_lake()
    repository = Repository(lake.home / "notes")
    with lake.serve() as server, wire_formats(server) as surfaces:
        assert server.rows("SELECT * FROM pr_history") == []
        repository.commit("main", "Start (#1)", {"a.py": "A = 1\n"})
        lake.ingest(repository)
        with Mcp.over_stdio(lake) as over_stdio:

            def assert_newest_is(number):
                for name, surface in (surfaces | {"MCP over stdio": over_stdio}).items():
                    assert surface.sql("SELECT max(pr_number) AS n FROM pr_history").items == [{"n": number}], name
                    assert surface.op("code.history", {"path": "a.py"}).items[0]["pr_number"] == number, name

            assert_newest_is(1)
            first = server.metric("prlake_snapshot")
            repository.commit("main", "Go on (#2)", {"a.py": "A = 2\n"})
            lake.ingest(repository)
            assert_newest_is(2)
        assert server.metric("prlake_snapshot") > first


def test_the_latest_question_is_asked_again_on_a_new_snapshot(new_lake):
    lake = new_lake()
    repository = Repository(lake.home / "notes")
    repository.commit("main", "Start (#1)", {"a.py": "A = 1\n"})
    lake.ingest(repository)
    with lake.serve(RUST_LOG="prlake_serve=debug,prlake_script=debug") as server:
        server.ask("code.history", {"path": "a.py"})
        repository.commit("main", "Go on (#2)", {"a.py": "A = 2\n"})
        lake.ingest(repository)
        eventually(lambda: "is_warm=true" in server.log(), "the server has warmed its caches")
        before = len(server.log())
        assert server.ask("code.history", {"path": "a.py"})["items"][0]["pr_number"] == 2
        assert "took the answer from the cache" in server.log()[before:]


def wait_until_closed(server):
    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", server.port)) != 0

    eventually(is_closed, "the server takes no more connections")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_lets_a_begun_request_finish_and_waits_for_no_idle_client(lake, number):
    query = {"sql": "SELECT count(*) AS n FROM branches"}
    with lake.serve() as server, server.connect(), server.begin_request(query) as request:
        assert server.get("/healthz").status_code == 200
        server.process.send_signal(number)
        wait_until_closed(server)
        request.finish()
        assert request.reply()["items"] == [{"n": 3}]
        assert server.process.wait(PATIENCE) == 0


def test_a_second_signal_stops_a_server_that_still_works(lake):
    with lake.serve() as server, server.begin_request({"sql": RUNAWAY}) as request:
        request.finish()
        server.wait_for_runaway()
        server.process.terminate()
        wait_until_closed(server)
        assert server.process.poll() is None
        server.process.terminate()
        server.process.wait(PATIENCE)


def test_a_port_in_use_is_an_error_that_names_it(lake, server):
    done = lake.attempt("serve", f"--listen=127.0.0.1:{server.port}")
    assert done.returncode == 2
    assert str(server.port) in done.stderr


def test_mcp_ends_when_its_input_does(lake):
    done = lake.attempt("mcp")
    assert (done.returncode, done.stdout) == (0, "")
