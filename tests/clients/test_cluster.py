"""A scheduler and two executors, each a process of its own."""

import json
import re
import subprocess
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from support import shop
from support.bucket import Proxy, free_ports
from support.server import PATIENCE, eventually

REPORT = ["backport-gaps", "--all-repos", "--scope=all"]
QUERIES = [
    "SELECT repo, author, count(*) AS n FROM pr_history JOIN file_changes USING (repo, merge_sha)"
    " GROUP BY 1, 2 ORDER BY 1, 2",
    "SELECT c.sha, b.branch, is_ancestor(c.sha, b.tip_sha), merge_base(c.sha, b.tip_sha), tokens(subject)"
    " FROM commits c JOIN branches b USING (repo) WHERE c.repo = 'shop' ORDER BY 1, 2",
    "SELECT path FROM hunks WHERE patch_id(hunk) NOT IN (SELECT patch_id FROM commits WHERE patch_id IS NOT NULL)"
    " OR year = (SELECT max(year) FROM commits) ORDER BY 1",
    "SELECT h.title, c.committer FROM history(repo => 'shop', path => 'src') h"
    " JOIN commits c ON c.sha = h.merge_sha AND c.repo = h.repo ORDER BY 1",
    "SELECT * FROM backports ORDER BY repo, branch, merged_at",
    "SELECT to_char(merged_at, 'IYYY-IW') AS week, median((merged_at - to_timestamp('2025', 'YYYY')) / 2) AS half"
    " FROM pr_history WHERE merged_at - TIMESTAMP '2025-01-01' > INTERVAL '1 day' GROUP BY 1 ORDER BY 1",
    "SELECT count(*) AS n FROM information_schema.tables",
]


class Cluster:
    """The scheduler is process 0. Each executor has a cache of its own, and a proxy in front of the bucket."""

    def __init__(self, lake, seaweed):
        self.lake, self.seaweed, self.processes, self.logs, self.proxies = lake, seaweed, [], [], {}
        self.stack = ExitStack()

    def __enter__(self):
        self.start("scheduler", "--listen=127.0.0.1:0", "--silence-seconds=5")
        self.url = eventually(lambda: re.search(r"http://127\.0\.0\.1:\d+\n", self.logs[0].read_text()), "it listens")[
            0
        ]
        self.url = self.url.strip()
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()
        self.stack.close()

    def start(self, *arguments, **variables):
        """It is not told of the lake: each job names that."""
        self.logs.append(self.lake.home / f"{id(self)}-{len(self.logs)}.log")
        environment = {name: value for name, value in self.lake.environment.items() if name != "PRLAKE_LAKE"}
        with self.logs[-1].open("w") as log:
            self.processes.append(
                subprocess.Popen([self.lake.binary, "cluster", *arguments], env=environment | variables, stderr=log)
            )

    def add_executors(self, count):
        for _ in range(count):
            number = len(self.processes)
            proxy = self.proxies[number] = self.stack.enter_context(Proxy(self.seaweed.port))
            flags = [f"--scheduler={self.url}", "--tasks=1", f"--work-folder={self.lake.home}/work-{number}"]
            bucket = f"http://127.0.0.1:{proxy.server_port}"
            self.start("executor", *flags, AWS_ENDPOINT_URL=bucket, XDG_CACHE_HOME=str(self.cache(number)))
        with httpx.Client(trust_env=False) as http:
            eventually(lambda: f"ready: {count} " in http.get(f"{self.url}/readyz").text, "they join")

    def cache(self, executor):
        return self.lake.home / f"cache-{executor}"

    @contextmanager
    def report_stuck_on(self, *executors):
        """Starts a report. Gives its process once each of the executors has an op, which waits until the block ends."""
        with ExitStack() as stack:
            for executor in executors:
                for block in self.cache(executor).rglob("*.block"):
                    block.unlink()
            held = [stack.enter_context(self.proxies[executor].holding()) for executor in executors]
            command = self.lake.command(*REPORT, "--format=json", f"--cluster={self.url}")
            client = subprocess.Popen(
                command, env=self.lake.environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
            )
            self.stack.enter_context(client)
            self.stack.callback(client.kill)
            eventually(lambda: all(held), "the job is under way")
            yield client

    def ops_run(self):
        return [log.read_text().count("Ran an op") for log in self.logs[1:]]


@pytest.fixture(scope="module")
def fleet(new_lake, seaweed):
    """Four repositories in a bucket."""
    lake = new_lake()
    seaweed.move(lake)
    shop.build(lake)
    for name in ("b", "c", "d"):
        lake.run("ingest", lake.home / "shop", f"--name={name}")
    return lake


@pytest.fixture(scope="module")
def report(fleet):
    return fleet.ask(*REPORT)


def test_a_cluster_gives_the_answers_of_the_embedded_engine(fleet, seaweed, report):
    with Cluster(fleet, seaweed) as cluster:
        flag = f"--cluster={cluster.url}"
        assert "it has no executor" in fleet.attempt(*REPORT, flag).stderr
        cluster.add_executors(2)
        for query in QUERIES:
            assert fleet.ask("sql", query, flag)["items"] == fleet.ask("sql", query)["items"] != [], query
        assert all(any((fleet.home / f"work-{number}").glob("*/*")) for number in (1, 2))

        before = cluster.ops_run()
        with cluster.report_stuck_on(1, 2) as client:
            pass
        rows, said = client.communicate(timeout=PATIENCE)
        assert client.returncode == 0, said
        assert json.loads(rows) == report
        assert report["items"]
        shares = [now - then for now, then in zip(cluster.ops_run(), before, strict=True)]
        assert all(shares)
        assert sum(shares) == 4

        unknown = ["history", "--repo=shop", "--pr=999"]
        assert fleet.attempt(*unknown, flag).stderr == fleet.attempt(*unknown).stderr != ""
        recursive = "WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT * FROM r"
        assert "drop --cluster" in fleet.attempt("sql", recursive, flag).stderr


def test_a_job_outlives_one_executor_and_fails_clearly_with_none(fleet, seaweed, report):
    with Cluster(fleet, seaweed) as cluster:
        cluster.add_executors(2)

        def report_while_killing(executor):
            with cluster.report_stuck_on(executor) as client:
                cluster.processes[executor].kill()
            return *client.communicate(timeout=PATIENCE), client.wait()

        rows, said, code = report_while_killing(1)
        assert code == 0, said
        assert json.loads(rows) == report, said
        rows, said, code = report_while_killing(2)
        assert (rows, code) == ("", 2), said
        assert said.startswith(f"error: the cluster at {cluster.url} failed"), said


def test_mistakes_are_named(lake):
    nowhere = f"127.0.0.1:{free_ports(1)[0]}"
    for arguments, cause in [
        (["sql", "SELECT 1", f"--cluster={nowhere}"], "no scheduler answers there"),
        (["sql", "SELECT 1", "--cluster=https://127.0.0.1"], "is written as http://host:50050"),
        (["serve", f"--cluster={nowhere}"], "drop --cluster"),
        (["cluster", "executor", f"--scheduler={nowhere}"], "check that its scheduler runs"),
        (["cluster", "scheduler", "--listen=0.0.0.0:0"], "--advertise"),
    ]:
        done = lake.attempt(*arguments)
        assert done.returncode == 2, done.stderr
        assert cause in done.stderr, done.stderr
