"""The repository `tool`, whose fixes have causes, advisories, several commits and a forge.

| Pull request | Is | release/1.1 | release/1.0 |
|---|---|---|---|
| 3 | marked, and needs 2 | conflict | conflict |
| 4 | marked, and names its cause 1 | gap | not affected |
| 5 | a security fix | covered by 150 | gap |
| 6 | marked, and a merge of two commits | gap | gap |
| 7 | unmarked, and repairs lines of 1 | gap | not affected |
| 8 | marked, and older than the report | covered by 180 | gap |
| 9 | marked for 1.1, and as old | gap | gap |
| 15 | unmarked, and a fix only by its text | gap | gap |
| 16 | marked | covered by 160 | covered by 161 |
| `push` | marked, with no number | gap | gap |
"""

from datetime import timedelta

from .repository import Repository

FORGE = "https://forge.example/acme/tool"
GHSA = "GHSA-jfh8-c2jp-5v3q"

CACHE = """\
def lookup(cache, key):
    entry = cache.entries[key]
    return entry.value
"""


class Tool(Repository):
    """`shas` has each change by its number, and the commits of 6 as `inner`."""

    def __init__(self, lake):
        super().__init__(lake.home / "tool")
        self.lake, self.shas = lake, {}
        self.git("remote", "add", "origin", f"{FORGE}.git")
        text = "def {0}(job):\n    limit = job.{0}_size\n    return limit\n"
        self.commit("main", "Start", {f"{name}.py": text.format(name) for name in "abcdefghij"})
        self.fork("release/1.0", "v1.0.0")
        cached = text.format("j").replace("job.j_size", "sorted(job.cache.entries)[1]")
        self.shas[1] = self.commit("main", "Add the cache (#1)", {"cache.py": CACHE, "j.py": cached})
        self.fork("release/1.1", "v1.1.0")

        self._bound(8, "Fix an old overflow", "Cc: stable", "c")
        self._backport(8, "release/1.1", 180)
        self._bound(9, "Fix an old underflow", "Backport-to: 1.1", "d")
        self.now += timedelta(days=120)

        self._edit(2, "Count the header", "", "a.py", "a_size", "a_size + job.header")
        self._edit(3, "Fix the limit", "Cc: stable", "a.py", "return limit", "return max(limit, 1)")
        trailers = f'Fixes: {self.shas[1][:12]} ("Add the cache")\nCc: stable'
        self._edit(4, "Fix a miss of the cache", trailers, "cache.py", "entries[key]", "entries.get(key, MISSING)")
        self._bound(5, "Bound the size of a job", f"This is CVE-2025-1234, or {GHSA}.", "b")
        self._backport(5, "release/1.1", 150)
        self._merge_two_commits()
        self._edit(7, "Fix the choice of the oldest entry", "", "j.py", "entries)[1]", "entries, key=age_of)[0]")
        self._bound(15, "Round the size", "This fixes a crash with huge jobs.", "g")
        self._bound(16, "Fix a stall", "Cc: stable", "h")
        self._backport(16, "release/1.1", 160)
        self._backport(16, "release/1.0", 161)
        self.shas["push"] = self.replace("main", "Fix a slip\n\nCc: stable", "i.py", "job.i_size", "abs(job.i_size)")
        lake.ingest(self, "--name=tool")

    def _edit(self, number, title, body, path, old, new):
        self.shas[number] = self.replace("main", f"{title} (#{number})\n\n{body}", path, old, new)

    def _bound(self, number, title, body, name):
        self._edit(number, title, body, f"{name}.py", f"job.{name}_size", f"min(job.{name}_size, 64)")

    def _backport(self, original, branch, number):
        self.cherry_pick(branch, self.shas[original])
        message = self.git("log", "-1", "--format=%B").replace(f"(#{original})", f"(#{number})")
        self.git("commit", "--amend", "--message", message)
        self.shas[number] = self.git("rev-parse", "HEAD")

    def _merge_two_commits(self):
        self.git("branch", "topic", "main")
        self.shas["inner"] = [
            self.replace("topic", "Fix the sign\n\nCc: stable", "e.py", "job.e_size", "abs(job.e_size)"),
            self.replace("topic", "Fix the zebra case", "f.py", "job.f_size", "int(job.f_size)"),
        ]
        self.switch("main")
        self.git("merge", "--no-ff", "topic", "--message", "Merge pull request #6 from acme/topic\n\nFix two sizes")
        self.git("branch", "--delete", "topic")
        self.shas[6] = self.git("rev-parse", "HEAD")
