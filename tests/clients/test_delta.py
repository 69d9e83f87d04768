"""The lake's Delta logs, read by deltalake, Polars and chDB, on a disk and on S3."""

import json
import os
import shutil
import subprocess

import duckdb
import pytest
from deltalake import write_deltalake

from support import shop
from support.bucket import Proxy
from support.delta import Delta, counted
from support.pages import ROOT
from support.reader import Reader
from support.repository import Repository
from support.server import PATIENCE, eventually

ODD_NAME = "50% a=b/é%2F+"
SNAPSHOTS = "_snapshots/*.json"
ON = {"PRLAKE_DELTA": "true"}


@pytest.fixture(autouse=True)
def region(monkeypatch):
    """chDB takes it from the environment."""
    monkeypatch.setenv("AWS_REGION", "us-east-1")


def succeed(lake, *arguments, **variables):
    done = lake.attempt(*arguments, **variables)
    assert done.returncode == 0, done.stderr
    return done.stderr


def with_logs(lake, name="tool"):
    """Gives a lake a small repository and the logs. No later command has the setting."""
    repository = Repository(lake.home / name)
    repository.commit("main", f"Start {name}", {"notes.txt": "start\n"})
    succeed(lake, "ingest", repository.path, **ON)
    return repository


def grow(repository):
    repository.commit("main", "Fix the notes", {"notes.txt": f"{repository.now}\n"})
    return repository


def start_ingest(lake, repository, proxy=None, **variables):
    if proxy:
        variables["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{proxy.server_port}"
    command, environment = lake.command("ingest", repository.path), lake.environment | variables
    return subprocess.Popen(command, cwd=lake.home, env=environment, stderr=subprocess.PIPE, text=True)


def assert_ends_quietly(process):
    said = process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 0, said
    assert "Delta" not in said


def damage(lake, *flags):
    done = lake.attempt("verify", "--format=json", *flags)
    found = {(row["path"], row["harm"]) for row in json.loads(done.stdout)["items"]}
    assert done.returncode == bool(found), done.stderr
    return found


def newest_commit(lake, table):
    return max((lake.path / "_delta" / table / "_delta_log").glob("*.json"))


def edit_actions(commit, edit):
    actions = [json.loads(line) for line in commit.read_text().splitlines()]
    del actions[0]["commitInfo"]["prlakeChecksum"]
    commit.write_text("".join(json.dumps(action) + "\n" for action in edit(actions)))


def is_new_version(request):
    return request.startswith("PUT") and "/_delta/commits/_delta_log/" in request and ".json" in request


def kill_before_the_log(lake, repository, seaweed):
    """Kills an ingest that has committed its snapshot, and cannot yet have written the log of `commits`."""
    if seaweed:
        with (
            Proxy(seaweed.port) as proxy,
            proxy.holding(is_new_version) as held,
            start_ingest(lake, repository, proxy, PRLAKE_LEASE_SECONDS="1") as writer,
        ):
            try:
                eventually(lambda: held, "the writer tries to write the log")
            finally:
                writer.kill()
        return
    # Whoever opens a pipe waits.
    pipe, snapshots = lake.path / "_delta/commits/_delta_log/_last_checkpoint", set(lake.path.glob(SNAPSHOTS))
    content = pipe.read_bytes()
    pipe.unlink()
    os.mkfifo(pipe)
    with start_ingest(lake, repository) as writer:
        try:
            eventually(lambda: set(lake.path.glob(SNAPSHOTS)) != snapshots, "the writer has committed")
        finally:
            writer.kill()
    pipe.unlink()
    pipe.write_bytes(content)


@pytest.mark.parametrize("store", ["disk", "s3"])
def test_every_table_is_right_after_ingests_two_writers_and_a_killed_one(new_lake, request, store):
    lake, seaweed = new_lake(), request.getfixturevalue("seaweed") if store == "s3" else None
    delta, reader = Delta(lake), seaweed.move(lake) if seaweed else Reader(lake.path)
    # Judging takes most of an ingest, so only the last one does it.
    lake.environment["PRLAKE_LEDGER"] = "false"
    odd = Repository(lake.home / "odd", trunk="3.10")
    odd.commit("3.10", "Start", {"a.py": "A = 1\n"})
    odd.git("branch", "rél/100%")
    odd.commit("rél/100%", "Fix A", {"a.py": "A = 2\n"})
    succeed(lake, "ingest", odd.path, f"--name={ODD_NAME}", "--trunk=3.10", "--branch=rél/*", **ON)
    tool = with_logs(lake)
    lake.link("tool", "issues", shop.ISSUES)
    lake.run("decision", "add", "Keep notes", "--path=notes.txt", "--repo=tool")

    # With the killed one, these are enough ingests for small files to be merged.
    for step in range(1, 4):
        odd.commit("3.10", f"Fix A again (#{step})", {"a.py": f"A = {step + 2}\n"})
        for writer in [start_ingest(lake, repository) for repository in (odd, grow(tool))]:
            assert_ends_quietly(writer)
        before = counted(delta.by_deltalake("commits"))
        assert before == counted(delta.by_prlake("commits"))

    kill_before_the_log(lake, grow(tool), seaweed)
    assert counted(delta.by_deltalake("commits")) == before != counted(delta.by_prlake("commits"))
    assert "the Delta logs of these tables lag" in succeed(lake, "verify", "--format=json")
    lake.ingest(tool)
    assert counted(delta.by_deltalake("commits")) == counted(delta.by_prlake("commits"))
    succeed(lake, "ingest", odd.path, PRLAKE_LEDGER="true")

    delta.assert_agrees()
    assert delta.by_prlake("verdicts").num_rows > 0
    assert delta.by_prlake("commits").num_rows == 10
    places = delta.by_polars("commits").select(["repo", "branch"]).to_pylist()
    assert {tuple(place.values()) for place in places} == {(ODD_NAME, "3.10"), (ODD_NAME, "rél/100%"), ("tool", "main")}
    assert reader.by_folder() == reader.by_snapshot()
    assert "Delta" not in succeed(lake, "verify", "--format=json")

    lake.run("forget", ODD_NAME)
    delta.assert_agrees("commits", "branches")
    assert {path.split("/")[2] for path in reader.paths("_delta")} == {"_delta_log", "repo=tool"}


def test_a_writer_that_is_outrun_does_not_take_the_log_back(new_lake, seaweed):
    lake = new_lake()
    delta = Delta(lake)
    seaweed.move(lake)
    slow, quick = with_logs(lake, "slow"), with_logs(lake, "quick")
    version = delta.open("commits").version()
    with Proxy(seaweed.port) as proxy:
        with proxy.holding(is_new_version) as held:
            writer = start_ingest(lake, grow(slow), proxy)
            eventually(lambda: held, "the slow writer tries to write the log")
            lake.ingest(grow(quick))
            assert delta.by_deltalake("commits").num_rows == 4
        assert_ends_quietly(writer)
        assert proxy.requests.count(held[0]) == 2
    assert delta.open("commits").version() == version + 1
    delta.assert_agrees("commits")
    assert damage(lake) == set()


def test_a_reader_of_the_version_before_finishes_and_globs_see_no_row_twice(new_lake):
    lake = new_lake()
    delta, tool = Delta(lake), with_logs(lake)
    opened, before = delta.open("branches"), counted(delta.by_prlake("branches"))
    [original] = lake.path.glob("branches/**/*.parquet")
    copy = lake.path / "_delta" / original.relative_to(lake.path)
    assert copy.samefile(original)

    lake.ingest(grow(tool))
    assert not original.exists()
    assert counted(opened.to_pyarrow_table(engine="datafusion")) == before != counted(delta.by_deltalake("branches"))
    glob = f"SELECT count(*) FROM read_parquet('{lake.path}/branches/**/*.parquet', hive_partitioning = true)"
    assert duckdb.sql(glob).fetchall() == [(1,)]

    # Over an hour passes: first for the snapshot, as when the log lagged, and then for the log.
    snapshot = max(lake.path.glob(SNAPSHOTS))
    content = json.loads(snapshot.read_text())
    content["repos"]["tool"]["retired"] = dict.fromkeys(content["repos"]["tool"]["retired"], "2020-01-01T00:00:00Z")
    del content["checksum"]
    for file in (snapshot, snapshot.with_suffix(".copy")):
        file.write_text(json.dumps(content))
    lake.ingest(tool)
    assert copy.exists()

    def aged(action):
        return {"remove": action["remove"] | {"deletionTimestamp": 0}} if "remove" in action else action

    commit = newest_commit(lake, "branches")
    edit_actions(commit, lambda actions: map(aged, actions))
    for file in commit.parent.iterdir():
        os.utime(file, (0, 0))
    lake.ingest(tool)
    assert not copy.exists()
    assert list(commit.parent.glob("*.json")) == [commit]
    delta.assert_agrees("branches")


def test_a_burst_of_commits_leaves_a_short_log(new_lake):
    lake = new_lake()
    with_logs(lake)
    for number in range(22):
        lake.run("decision", "add", f"Decision {number}", "--path=notes.txt")
    delta = Delta(lake)
    assert len(list(lake.path.glob("_delta/decisions/_delta_log/*.json"))) == 20
    assert delta.open("decisions", version=3).to_pyarrow_table(engine="datafusion").num_rows == 3
    assert delta.open("commits").version() == 0
    delta.assert_agrees("decisions")


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "tests/lakes").glob("format-*")))
def test_a_released_lake_gains_the_logs(new_lake, name):
    """Its files lack the columns that came later, and it has no folder for the later tables."""
    lake = new_lake()
    shutil.copytree(ROOT / "tests/lakes" / name, lake.path)
    assert "Updated the Delta logs." in succeed(lake, "repair", **ON)
    Delta(lake).assert_agrees()


def test_the_logs_of_an_earlier_release_gain_a_column_and_a_table(new_lake):
    lake = new_lake()
    delta, tool = Delta(lake), with_logs(lake)
    identity = delta.open("builds").metadata().id

    def without_a_column(actions):
        [metadata] = [action["metaData"] for action in actions if "metaData" in action]
        schema = json.loads(metadata["schemaString"])
        del schema["fields"][-2]
        metadata["schemaString"] = json.dumps(schema)
        return actions

    edit_actions(newest_commit(lake, "builds"), without_a_column)
    shutil.rmtree(lake.path / "_delta/commits")
    assert damage(lake) == {(f"_delta/{table}/_delta_log", "stale") for table in ("builds", "commits")}
    lake.ingest(tool)
    delta.assert_agrees("builds", "commits")
    assert (delta.open("builds").version(), delta.open("builds").metadata().id) == (1, identity)


def test_verify_names_each_kind_of_damage_and_repair_mends_it(new_lake):
    lake = new_lake()
    tool, logs, expected = with_logs(lake), lake.path / "_delta", set()
    with_logs(lake, "other")
    shutil.copytree(logs / "branches", lake.home / "earlier")
    lake.ingest(grow(tool))

    def expect(path, harm):
        expected.add((str(path.relative_to(lake.path)), harm))
        return path

    # As a release that knows nothing of the logs leaves one.
    shutil.rmtree(logs / "branches")
    shutil.copytree(lake.home / "earlier", logs / "branches")
    assert damage(lake, "--repo=other") == set()
    expect(logs / "branches/_delta_log", "stale")
    expect(newest_commit(lake, "commits"), "corrupt").write_text("")
    expect(newest_commit(lake, "files"), "missing").unlink()
    expect(max(logs.glob("pr_history/_delta_log/*.parquet")), "corrupt").write_bytes(b"PAR1")
    (expect(logs / "file_stats/_delta_log", "stale") / "_last_checkpoint").write_text('{"version": 99}')
    expect(next(logs.glob("hunks/repo=other/**/*.parquet")), "missing").unlink()
    copy = expect(next(logs.glob("file_changes/repo=other/**/*.parquet")), "corrupt")
    content = copy.read_bytes()
    copy.unlink()
    copy.write_bytes(content[::-1])

    assert damage(lake) == expected
    assert "Updated the Delta logs." in succeed(lake, "repair")
    assert damage(lake) == set()
    Delta(lake).assert_agrees(*(path.split("/")[1] for path, _ in expected))


def test_what_a_delta_tool_writes_is_undone(new_lake):
    lake = new_lake()
    delta, tool, reader = Delta(lake), with_logs(lake), Reader(lake.path)
    before = reader.by_folder()
    write_deltalake(delta.location("commits"), delta.by_deltalake("commits"), mode="overwrite")
    assert delta.open("commits").vacuum(0, dry_run=False, enforce_retention_duration=False)
    delta.open("branches").alter.set_table_properties({"delta.enableDeletionVectors": "true"})
    assert damage(lake) == {("_delta/commits/_delta_log", "stale"), ("_delta/branches/_delta_log", "corrupt")}
    lake.ingest(tool)
    assert damage(lake) == set()
    assert reader.by_folder() == before
    delta.assert_agrees("commits", "branches")


def test_a_lost_file_fails_a_delta_reader_until_the_repair(new_lake):
    lake = new_lake()
    delta, tool = Delta(lake), with_logs(lake)
    shutil.rmtree(lake.path / "_delta")
    [file] = lake.path.glob("commits/**/*.parquet")
    file.unlink()
    succeed(lake, "ingest", tool.path, **ON)
    with pytest.raises(FileNotFoundError):
        delta.by_polars("commits")
    lake.run("repair")
    delta.assert_agrees("commits")


def test_a_writer_says_so_if_it_cannot_update_the_logs(new_lake):
    lake = new_lake()
    with_logs(lake)
    obstacle = lake.path / "_delta/decisions/repo=tool"
    obstacle.write_text("")
    assert "The Delta logs are out of date" in succeed(lake, "decision", "add", "Keep notes", "--path=notes.txt")
    obstacle.unlink()
    lake.run("repair")
    assert Delta(lake).by_deltalake("decisions").num_rows == 1


def test_the_setting_turns_the_logs_on_and_off_and_a_clone_cannot(new_lake):
    lake = new_lake()
    tool, logs = Repository(lake.home / "tool"), lake.path / "_delta"
    tool.commit("main", "Start", {"prlake.toml": "delta = true\n"})
    lake.ingest(tool)
    assert not logs.exists()
    succeed(lake, "ingest", tool.path, **ON)
    tool.commit("main", "Turn it off", {"prlake.toml": "delta = false\n"})
    lake.ingest(tool)
    assert Delta(lake).by_deltalake("commits").num_rows == 2

    assert "Removed the Delta logs." in succeed(lake, "repair", PRLAKE_DELTA="false")
    lake.ingest(grow(tool))
    assert not logs.exists()
    assert damage(lake) == set()

    tool.commit("main", "Name a lake", {"prlake.toml": "lake = '../own'\ndelta = true\n"})
    del lake.environment["PRLAKE_LAKE"]
    subprocess.run([lake.binary, "ingest", tool.path], env=lake.environment, capture_output=True, check=True)
    assert (lake.home / "own/_delta/commits/_delta_log").is_dir()
