"""The repository `shop`, on which every op has something to say.

| Pull request | Is | release/1.1 | release/1.0 |
|---|---|---|---|
| 11 | a security fix | covered | gap |
| 12 | marked for backport | gap | gap |
| 13 | marked, with the open backport 31 | pending | gap |
| 14 | a feature | | |
| 21 to 25 | security fixes with `HOSTILE_TITLES` | gap | gap |
"""

from .repository import Repository

HOSTILE_TITLES = {
    21: 'Fix <img src=x onerror="window.injected=1"></script><b>bold</b> &amp; /*SCRIPT*/ /*DATA*/',
    22: "Fix [link](javascript:injected) ![image](x) **bold** `code` | cell",
    23: 'Fix \'); DROP TABLE pr_history; -- "quoted" $1 %s back\\slash',
    24: '=HYPERLINK("x", "Fix") + 1',
    25: "Fix \x1b[31mred\x1b[0m \x1b]0;title\x07 \x9b2J \u202eright to left",
}

POOL = """\
from src.retry import delay_of


class Pool:
    def __init__(self, size):
        self.size = size
        self.idle = []

    def take(self, attempt):
        if self.idle:
            return self.idle.pop()
        return delay_of(attempt)

    def give_back(self, connection):
        connection.reset()
        self.idle.append(connection)
"""

RETRY = """\
FIRST_DELAY = 0.5


def delay_of(attempt):
    factor = 2**attempt
    return FIRST_DELAY * factor
"""

STATIC = """\
import os


def static_file(root, name):
    path = os.path.join(root, name)
    with open(path) as file:
        return file.read()
"""

LIMITS = """\
def limit_{number}(request):
    length = len(request.field_{number})
    return length < {number}
"""

ISSUES = [
    {
        "key": "SHOP-1",
        "title": "The retry delay overflows after many attempts",
        "body": "`delay_of` in src/retry.py grows without a bound.",
        "state": "closed",
        "fixed_by": ["12"],
    },
    {"key": "SHOP-2", "title": "The pool hangs when it is exhausted", "state": "open"},
    {"key": "12", "kind": "pr", "title": "Fix an overflow", "state": "merged", "labels": ["needs-backport"]},
    {"key": "13", "kind": "pr", "title": "Fix a leak", "state": "merged", "labels": ["needs-backport"]},
    {
        "key": "31",
        "kind": "pr",
        "title": "[1.1] Fix a leak of idle connections",
        "state": "open",
        "upstream_pr_number": 13,
        "base_branch": "release/1.1",
    },
]


def build(lake):
    shop = Repository(lake.home / "shop")
    files = {"src/pool.py": POOL, "src/retry.py": RETRY, "src/static.py": STATIC}
    files |= {f"src/limit_{number}.py": LIMITS.format(number=number) for number in HOSTILE_TITLES}
    shop.commit("main", "Start the shop", files)
    # A habit, for `conventions` to find.
    for number in range(1, 7):
        step = {"src/api.py": f"VERSION = {number}\n", "docs/api.md": f"Version {number}\n"}
        shop.commit("main", f"Raise the API to version {number} (#{number})", step)
        if number > 4:
            shop.fork(f"release/1.{number - 5}", f"v1.{number - 5}.0")

    message = "Keep static files inside the root (#11)\n\nThis fixes CVE-2025-0011."
    fix = shop.replace("main", message, "src/static.py", "root, name)\n", "root, os.path.basename(name))\n")
    shop.cherry_pick("release/1.1", fix)
    shop.git("tag", "v1.1.1", "release/1.1")
    shop.author = "Grace Murray"
    shop.replace("main", "Fix an overflow of the retry delay (#12)", "src/retry.py", "**attempt", "**min(attempt, 10)")
    bounded = "if len(self.idle) < self.size:\n            self.idle.append"
    shop.replace("main", "Fix a leak of idle connections (#13)", "src/pool.py", "self.idle.append", bounded)
    shop.replace("main", "Take the oldest connection first (#14)", "src/pool.py", "pop()", "pop(0)")
    for number, title in HOSTILE_TITLES.items():
        message = f"{title} (#{number})\n\nThis fixes CVE-2025-00{number}."
        shop.replace("main", message, f"src/limit_{number}.py", "return length <", "return 0 < length <=")

    lake.ingest(shop)
    lake.link("shop", "issues", ISSUES)
    run = {"id": "7", "name": "test", "sha": fix, "head_branch": "main", "status": "success"}
    lake.link("shop", "ci", [run | {"started_at": "2025-02-01T09:30:00Z"}], "--builds")
    lake.run("decision", "add", "Reuse the newest connection. Rejected: `popleft`", "--path=src/pool.py")
    lake.run("backport-gaps", "--store")
    return shop
