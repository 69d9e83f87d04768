"""A lake in which each namespace has words of its own, planted wherever text can be.

The repository `vault` has the namespaces `trunk`, `stable` (version 1.0) and `twin` (version 2.0).
The namespace `other` is a second repository. What they share has no marker.
"""

from collections import defaultdict

from . import github
from .repository import Repository
from .shop import POOL, RETRY, STATIC

# The first of the pull request numbers of each namespace.
NUMBERS = {"trunk": 100, "stable": 200, "twin": 300, "other": 400}
SHARED_FIX = 7


class Vault:
    def __init__(self, lake):
        self.lake = lake
        self.markers = defaultdict(set)
        self.records, self.builds, self.pulls = [], [], []
        self.branches = {
            "trunk": self.word("trunk", "name"),
            "stable": self.word("stable", "name") + "-1.0-release",
            "twin": self.word("twin", "name") + "-2.0-release",
        }
        self.tips, self.members = {}, []
        self.other_repo = self.word("other", "repo")
        self._build_vault()
        self._build_other()

    def word(self, namespace, place):
        """One token in lower case, so that no index splits it."""
        return self.plant(namespace, f"zq{namespace}{place}")

    def plant(self, namespace, marker):
        self.markers[namespace].add(marker)
        return marker

    def _start(self, name, trunk):
        repository = Repository(self.lake.home / name, trunk)
        files = {"src/pool.py": POOL, "src/retry.py": RETRY, "src/static.py": STATIC, "src/old.py": "AGE = 1\n" * 9}
        repository.commit(trunk, "Start (#1)", files)
        return repository

    def _build_vault(self):
        trunk, stable, twin = self.branches.values()
        vault = self._start("vault", trunk)
        vault.fork(stable, "v1.0.0")
        message = f"Keep static files inside the root (#{SHARED_FIX})\n\nThis fixes CVE-2025-0007."
        edit = ("src/static.py", "root, name)\n", "root, os.path.basename(name))\n")
        fix = vault.replace(trunk, message, *edit)
        # The trunk's fix is first released by a tag of the twin.
        vault.git("branch", twin, trunk)
        message = f"Backport for {self.word('stable', 'backport')} (#8)\n\n(cherry picked from commit {fix})"
        self.plant("stable", vault.replace(stable, message, *edit)[:10])
        for namespace, version in [("stable", "1.0.7351"), ("twin", "2.0.7352"), ("trunk", "3.0.7353")]:
            self._fill(vault, namespace, self.branches[namespace], version)
        dismissal = f'[[dismissal]]\npr = {NUMBERS["trunk"]}\nreason = "{self.word("trunk", "dismissal")}"\n'
        vault.author = "Ada Byron"
        # A habit, for `conventions` to find.
        for step in range(5):
            habit = {"src/retry.py": f"{RETRY}STEP = {step}\n", f"docs/{self.word('trunk', 'habit')}.md": f"{step}\n"}
            vault.commit(trunk, f"Take step {step}", habit)
        vault.commit(trunk, "Dismiss a fix", {".prlake/dismissals.toml": dismissal})
        self._ingest(vault, trunk)
        self._record("vault", "trunk")

    def _build_other(self):
        trunk = self.word("other", "name")
        other = self._start(self.other_repo, trunk)
        other.fork("release/1.0", "v1.0.0")
        self._fill(other, "other", trunk, "4.0.7354")
        self._ingest(other, trunk)
        self._record(self.other_repo, "other")

    def _ingest(self, repository, trunk):
        """Reads git, and the pull requests so far from GitHub."""
        teams = self.lake.home / "teams.csv"
        teams.write_text("".join(f"{line}\n" for line in ["team,person", *self.members]))
        self.lake.environment["PRLAKE_TEAMS_FILE"] = str(teams)
        self.lake.ingest(repository, "--trunk", trunk)
        with github.serving(self.pulls) as url:
            done = self.lake.attempt(
                "backfill-prs", repository.path, "--github", github.SLUG, PRLAKE_GITHUB_API_URL=url
            )
        assert done.returncode == 0, done.stderr

    def _fill(self, repository, namespace, branch, version):
        def word(place):
            return self.word(namespace, place)

        number = NUMBERS[namespace]
        repository.author = word("author")
        function = f"def {word('symbol')}(attempt):\n    return {word('call')}(attempt, '{word('text')}')\n"
        pool = POOL.replace("return delay_of(attempt)", f"return {word('symbol')}(attempt)")
        files = {
            f"src/{word('path')}.py": f"import {word('import')}\n\n\n{function}",
            "src/pool.py": f"from src.{word('path')} import {word('symbol')}\n{pool}",
        }
        message = f"Fix the hang of the pool {word('title')} (#{number})\n\nCVE-2025-0{number} {word('message')}"
        fix = repository.commit(branch, message, files)
        renamed = {"src/old.py": None, f"src/{word('rename')}.py": repository.read(branch, "src/old.py")}
        self.tips[namespace] = repository.commit(branch, f"Rename a file (#{number + 1})", renamed)
        repository.git("tag", f"v{self.plant(namespace, version)}")
        repository.git("tag", word("tag"))
        for commit in (fix, self.tips[namespace]):
            self.plant(namespace, commit[:10])

        pull = {"key": str(number + 2), "kind": "pr", "state": "open", "base_branch": branch, "files": ["src/pool.py"]}
        if namespace in ("stable", "twin"):
            pull["upstream_pr_number"] = NUMBERS["trunk"]
        self.records.append(pull | {"title": f"Fix the hang of the pool {word('pull')}", "labels": [word("label")]})
        self.pulls.append(github.Pull(number + 3, branch, word))
        self.members.append(f"{word('team')},{word('ghreviewer')}")
        run = {"id": word("run"), "name": word("job"), "head_branch": branch, "status": "success"}
        self.builds.append(run | {"sha": self.tips[namespace], "started_at": "2025-03-01T00:00:00Z"})

    def _record(self, repo, namespace):
        """Links the records so far, and adds what only a trunk has."""

        def word(place):
            return self.word(namespace, place)

        issue = {"key": "BUG-1", "title": f"The pool hangs {word('issue')}", "body": f"Pool.take {word('body')}"}
        self.lake.link(repo, word("tracker"), [issue | {"fixed_by": [str(NUMBERS[namespace])]}])
        self.lake.link(repo, "pulls", self.records)
        self.lake.link(repo, "ci", self.builds, "--builds")
        self.records, self.builds, self.pulls = [], [], []
        self.lake.run("decision", "add", f"Keep the pool {word('decision')}", "--path=src/pool.py", "--repo", repo)
        self.lake.run("backport-gaps", "--store", "--scope=all", "--repo", repo)
