"""A lake on a real S3 server."""

import shutil
import subprocess
import time
from datetime import timedelta

import httpx
import pytest

from support import shop
from support.bucket import KEY, OPEN, SECRET, Proxy, free_ports
from support.reader import Reader
from support.repository import Repository


def small_repository(lake, years=1):
    repository = Repository(lake.home / "tool")
    for year in range(years):
        repository.now += timedelta(days=365)
        repository.commit("main", f"Fix year {year}", {"notes.txt": f"{year}\n"})
    return repository


def refusal(lake, *arguments):
    done = lake.attempt(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    assert SECRET not in done.stderr
    return done.stderr


def test_the_server_honours_conditional_put(seaweed):
    url = f"http://127.0.0.1:{seaweed.port}/{OPEN}/once"
    replies = [httpx.put(url, content=text, headers={"If-None-Match": "*"}, trust_env=False) for text in (b"1", b"2")]
    assert [reply.status_code for reply in replies] == [200, 412]
    assert httpx.get(url, trust_env=False).text == "1"


def test_a_bucket_gives_the_rows_of_a_local_lake(lake, new_lake, seaweed):
    remote = new_lake()
    reader = seaweed.move(remote)
    shop.build(remote)

    def timeless(rows):
        return {row: count for row, count in rows.items() if row[0] != "decisions"}

    assert timeless(reader.by_snapshot()) == timeless(Reader(lake.path).by_snapshot())
    assert reader.by_folder() == reader.by_snapshot()
    shutil.rmtree(remote.home / ".cache")
    for question in (["backport-gaps", "--scope=all"], ["sql", "SELECT id, title FROM decisions"]):
        assert remote.ask(*question)["items"] == lake.ask(*question)["items"] != []
    with remote.serve() as server:
        assert server.rows("SELECT DISTINCT repo FROM commits") == [{"repo": "shop"}]
    remote.run("verify")
    remote.run("forget", "shop")
    assert [path for path in reader.paths() if not path.startswith(("_snapshots/", "_locks/"))] == []


def test_history_takes_few_requests_however_many_files_there_are(new_lake, seaweed):
    lake = new_lake()
    with Proxy(seaweed.port) as proxy:
        reader = seaweed.move(lake, port=proxy.server_port)
        repository = small_repository(lake, years=20)
        repository.git("branch", "3.10")
        lake.ingest(repository, "--name=50% a=b/c")
        repository.commit("main", "Fix more", {"notes.txt": "more\n"})
        lake.ingest(repository)
        assert len(reader.paths("pr_history") + reader.paths("file_changes")) >= 40
        assert reader.by_folder() == reader.by_snapshot()
        shutil.rmtree(lake.home / ".cache")
        for most in (30, 3):
            proxy.requests.clear()
            assert len(lake.ask("history", "--path=notes.txt", "--limit=0")["items"]) == 21
            assert 0 < len(proxy.requests) <= most, proxy.requests
        lake.environment["PRLAKE_CACHE_MIB"] = "0"
        assert len(lake.ask("history", "--path=notes.txt", "--limit=0")["items"]) == 21


def test_a_store_that_ignores_the_condition_is_read_but_not_written(new_lake, seaweed):
    lake = new_lake()
    reader = seaweed.move(lake, OPEN)
    lake.environment["AWS_SKIP_SIGNATURE"] = "true"
    repository = small_repository(lake)
    lake.ingest(repository)
    repository.commit("main", "More", {"notes.txt": "more\n"})
    before = reader.by_folder()
    with Proxy(seaweed.port, dropped=["if-none-match"]) as proxy:
        lake.environment["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{proxy.server_port}"
        assert "does not honour conditional put" in refusal(lake, "ingest", repository.path)
        assert lake.ask("sql", "SELECT count(*) AS n FROM commits")["items"] == [{"n": 1}]
    assert reader.by_folder() == reader.by_snapshot() == before


def test_an_ingest_outlasts_ten_seconds_of_503_and_a_longer_outage_is_called_one(new_lake, seaweed):
    lake = new_lake()
    with Proxy(seaweed.port) as proxy:
        reader = seaweed.move(lake, port=proxy.server_port)
        began = []

        def is_busy():
            if not began and len(proxy.requests) > 20:
                began.append(time.monotonic())
            return began and time.monotonic() < began[0] + 10

        proxy.is_busy = is_busy
        lake.ingest(small_repository(lake))
        assert began
        assert reader.by_folder() == reader.by_snapshot()

        proxy.is_busy = lambda: True
        assert "the store is busy or down" in refusal(lake, "status")


def test_a_login_that_cannot_be_used_is_named(new_lake):
    lake = new_lake()
    (lake.home / "key.json").write_text('{"type": "external_account"}')
    lake.path, lake.environment["GOOGLE_APPLICATION_CREDENTIALS"] = "gs://team/lake", str(lake.home / "key.json")
    assert "keyless" in refusal(lake, "status")


@pytest.mark.parametrize("folder", ["commits", "_snapshots"])
def test_damage_is_named_and_repaired(new_lake, seaweed, folder):
    lake = new_lake()
    reader = seaweed.move(lake)
    lake.ingest(small_repository(lake))
    before = reader.by_snapshot()
    for harm in (lambda path: seaweed.write(path, b"PAR1"), seaweed.system.delete_file):
        path = reader.paths(folder)[-1]
        harm(f"{reader.root}/{path}")
        shutil.rmtree(lake.home / ".cache")
        said = refusal(lake, "sql", "SELECT count(*) FROM commits")
        assert path.rsplit("/")[-1] in said
        assert "NoSuchKey" not in said
        assert path in lake.attempt("verify", "--format=csv").stdout
        lake.run("repair")
        assert reader.by_snapshot() == before


def test_a_clone_cannot_send_itself_to_a_bucket(new_lake, seaweed):
    lake = new_lake()
    reader = seaweed.move(lake)
    repository = small_repository(lake)
    repository.commit("main", "Settings", {"prlake.toml": f"lake = '{lake.environment.pop('PRLAKE_LAKE')}'"})
    done = subprocess.run([lake.binary, "ingest", repository.path], env=lake.environment, capture_output=True)
    assert b"a repository may not name a bucket" in done.stderr
    assert reader.paths() == []


def test_credentials_come_from_a_profile_and_mistakes_are_named(new_lake, seaweed):
    lake = new_lake()
    seaweed.move(lake)
    lake.ingest(small_repository(lake))
    lake.environment["AWS_SECRET_ACCESS_KEY"] = "wrong"
    assert "check its address and your credentials" in refusal(lake, "status")
    del lake.environment["AWS_ACCESS_KEY_ID"], lake.environment["AWS_SECRET_ACCESS_KEY"]
    assert "there are no credentials" in refusal(lake, "status")

    (lake.home / ".aws").mkdir()
    keys = f"\ufeff[work]\r\naws_access_key_id = {KEY} # mine\rAWS_Secret_Access_Key='{SECRET}'\r\n"
    (lake.home / ".aws/credentials").write_text(keys)
    (lake.home / ".aws/config").write_text("[profile work]\nregion = eu-west-1\n[profile sso]\nsso_session = corp\n")
    for profile, cause in (("sso", "needs a login"), ("other", "has no profile other")):
        lake.environment["AWS_PROFILE"] = profile
        assert cause in refusal(lake, "status")
    lake.environment["AWS_PROFILE"] = "work"
    assert lake.ask("status")["items"][0]["repo"] == "tool"

    lake.environment["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{free_ports(1)[0]}"
    assert "could not reach the lake s3://team/" in refusal(lake, "status")
    lake.path = f"s3://{KEY}:{SECRET}@team/lake"
    assert "give credentials in variables" in refusal(lake, "status")
