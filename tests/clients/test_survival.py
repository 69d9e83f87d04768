"""Real processes that are killed, run out of disk, or overlap."""

import random
import resource
import shutil
import signal
import subprocess
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.bucket import Proxy
from support.reader import Reader
from support.repository import Repository
from support.server import PATIENCE, eventually

SEED = 8


class History:
    """A repository, a lake of its past, and the rows of its past and its present."""

    def __init__(self, new_lake, has_ledger):
        def configured_lake():
            lake = new_lake()
            lake.environment["PRLAKE_LEDGER"] = str(has_ledger).lower()
            return lake

        self.new_lake, self.past, fresh = configured_lake, configured_lake(), configured_lake()
        self.repository = Repository(self.past.home / "tool")
        self.repository.commit("main", "Start", {"notes.txt": "start\n"})
        self.repository.fork("1.x", "v1.0.0")
        self.past.ingest(self.repository)
        for branch in ("main", "1.x", "main"):
            self.repository.commit(branch, "Fix the notes", {"notes.txt": f"{self.repository.now}\n"})
        fresh.ingest(self.repository)
        self.old, self.new = (Reader(lake.path).by_snapshot() for lake in (self.past, fresh))

    def copy_of_past(self):
        lake = self.new_lake()
        shutil.copytree(self.past.path, lake.path)
        return lake

    def start_ingest(self, lake, *prefix, **options):
        command = [*prefix, *lake.command("ingest", self.repository.path)]
        return subprocess.Popen(command, env=lake.environment, stderr=subprocess.PIPE, text=True, **options)

    def assert_recovers(self, lake, reader):
        """Gives whether the broken ingest had committed."""
        seen = reader.by_snapshot()
        assert seen in (self.old, self.new)
        lake.ingest(self.repository)
        assert reader.by_snapshot() == reader.by_folder() == self.new
        return seen == self.new


@pytest.fixture(scope="module")
def history(new_lake):
    """With no ledger, since judging takes far longer than the rest of these ingests."""
    return History(new_lake, has_ledger=False)


@pytest.mark.parametrize(("has_ledger", "kills"), [(False, 50), (True, 5)])
def test_an_ingest_survives_kills(new_lake, has_ledger, kills):
    """Each is killed once it has made a random number of changes, so that speed does not move the places."""
    history = History(new_lake, has_ledger)

    def changes(lake):
        return len(set(Reader(lake.path).paths()) ^ before)

    before, whole = set(Reader(history.past.path).paths()), history.copy_of_past()
    whole.ingest(history.repository)
    choose, most, outcomes = random.Random(SEED), changes(whole), []
    while len(outcomes) < kills:
        lake, wanted = history.copy_of_past(), choose.randint(1, most)
        with history.start_ingest(lake) as process:
            while process.poll() is None and changes(lake) < wanted:
                time.sleep(0.0005)
            process.kill()
        if process.returncode == -signal.SIGKILL:
            outcomes.append(history.assert_recovers(lake, Reader(lake.path)))
            entries = lake.path.glob("[a-z]*/**/*")
            assert all(any(path.iterdir()) if path.is_dir() else path.suffix == ".parquet" for path in entries)
    print(f"{outcomes.count(False)} kills left the old snapshot, and {outcomes.count(True)} the new one")
    assert False in outcomes


def test_the_lease_of_a_killed_writer_lapses(history, seaweed):
    lake = history.new_lake()
    lake.environment["PRLAKE_LEASE_SECONDS"] = "2"
    with Proxy(seaweed.port) as proxy:
        reader = seaweed.move(lake, port=proxy.server_port)

        def is_commit(request):
            has_written = any("/file_changes/" in earlier for earlier in proxy.requests if earlier.startswith("PUT"))
            return has_written and request.startswith("PUT") and "/_snapshots/" in request

        with proxy.holding(is_commit) as commits, history.start_ingest(lake) as process:
            eventually(lambda: commits, "the writer tries to commit")
            process.kill()
        assert reader.paths("file_changes")
        done = lake.attempt("ingest", history.repository.path)
    assert done.returncode == 0, done.stderr
    assert f"Waiting for process {process.pid}" in done.stderr, done.stderr
    assert reader.by_snapshot() == reader.by_folder() == history.new


# Copies the lake to a small disk of its own, fills all but some blocks, ingests, and copies it back.
ON_SMALL_DISK = """lake=$1 spare=$2; shift 2
mv "$lake" "$lake.kept" && mkdir "$lake" && mount -t tmpfs -o size=4m none "$lake" || exit 9
cp -a "$lake.kept/." "$lake" || exit 9
cat /dev/zero >"$lake/_filler" 2>/dev/null; truncate --size=-$((spare * 4096)) "$lake/_filler"
"$@"; code=$?
rm -r "$lake/_filler" "$lake.kept" && cp -a "$lake" "$lake.kept"
umount "$lake" && rmdir "$lake" && mv "$lake.kept" "$lake"
exit $code"""


def test_a_full_disk_is_named_and_loses_nothing(history):
    unshare = ["unshare", "--map-root-user", "--mount"]
    can_mount = shutil.which("unshare") and subprocess.run([*unshare, "true"]).returncode == 0
    if not can_mount:
        warnings.warn("a limit on the size of files stands in for a full disk, as none can be mounted", stacklevel=1)
    codes = []
    for spare in range(0, 200, 4):
        lake = history.copy_of_past()

        def limit_files(size=spare * 512):
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        prefix = [*unshare, "sh", "-c", ON_SMALL_DISK, "sh", lake.path, str(spare)] if can_mount else []
        with history.start_ingest(lake, *prefix, preexec_fn=None if can_mount else limit_files) as process:
            said = process.communicate(timeout=PATIENCE)[1]
        codes.append(process.returncode)
        assert process.returncode == 0 or (process.returncode == 2 and "free space" in said), said
        assert history.assert_recovers(lake, Reader(lake.path)) == (process.returncode == 0)
        if process.returncode == 0:
            break
    assert codes[0] == 2
    assert codes[-1] == 0


@pytest.mark.parametrize("is_bucket", [False, True])
def test_four_writers_all_commit_while_four_readers_see_whole_snapshots(new_lake, seaweed, is_bucket):
    lake, fresh = new_lake(), new_lake()
    reader = seaweed.move(lake) if is_bucket else Reader(lake.path)
    shared, own = Repository(lake.home / "shared"), Repository(lake.home / "own")
    for repository in (shared, own):
        repository.commit("main", "Start", {"notes.txt": "start\n"})
        repository.fork("1.x", "v1.0.0")
        lake.ingest(repository)

    def grow(repository):
        for step in range(3):
            repository.commit("main", f"Fix {step}", {"notes.txt": f"{step}\n"})
            lake.ingest(repository)

    def read_until(writers):
        counts = " UNION ALL ".join(f"SELECT repo, '{table}' AS t FROM {table}" for table in ("commits", "hunks"))
        counts = f"SELECT repo, count(*) AS n FROM ({counts}) GROUP BY repo, t"
        query = f"SELECT count(DISTINCT n) AS kinds FROM ({counts}) GROUP BY repo"
        is_last = False
        while not is_last:
            is_last = all(writer.done() for writer in writers)
            assert lake.ask("sql", query)["items"] == [{"kinds": 1}] * 2

    with ThreadPoolExecutor(8) as pool:
        writers = [
            pool.submit(grow, shared),
            pool.submit(grow, own),
            pool.submit(lambda: [lake.ingest(shared, "--rebuild") for _ in range(3)]),
            pool.submit(lake.run, "backport-gaps", "--repo=shared", "--store"),
        ]
        for task in writers + [pool.submit(read_until, writers) for _ in range(4)]:
            task.result()

    for repository in (shared, own):
        fresh.ingest(repository)
    rows = reader.by_snapshot()
    assert rows == reader.by_folder()
    assert reader.states()["shared"]["reports"]
    assert {row: n for row, n in rows.items() if row[0] != "backport_gaps"} == Reader(fresh.path).by_snapshot()


def test_shards_share_out_the_repositories_and_status_shows_them_all(new_lake, seaweed):
    lake, names = new_lake(), ["a", "b", "c", "d", "e"]
    seaweed.move(lake)
    for name in names:
        Repository(lake.home / name).commit("main", f"Start {name}", {"notes.txt": name})
    lake.environment["PRLAKE_REPOS"] = ",".join(names)
    with ThreadPoolExecutor(2) as pool:
        shards = list(pool.map(lambda shard: lake.attempt("worker", "--once", "--shard", shard), ["1/2", "2/2"]))
    taken = [[line.split()[1] for line in shard.stderr.splitlines() if line.endswith("is fresh")] for shard in shards]
    assert all(taken)
    assert sorted(taken[0] + taken[1]) == names
    assert [row["repo"] for row in lake.ask("status")["items"] if row["source"] == "worker"] == names
    assert "counting from 1" in lake.attempt("worker", "--shard=0/2").stderr
