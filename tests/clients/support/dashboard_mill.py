"""The repository `mill`, whose pull requests and CI runs are on a GitHub of its own. All is in 2025.

| Pull request | By | Merged | Lines | Hours to: ready, first review, approval, merge | Reviewers |
|---|---|---|---|---|---|
| 1 | Ada | 14 January | 5 | 0, 2, 2, 10 | Grace |
| 2 | Ada | 4 March | 50 | 1, 4, 8, 20 | Grace, Linus |
| 3 | Grace | 5 March | 500 | 0, 6, 6, 30 | Ada |
| 4 | `HOSTILE` | 6 March | 8 | 0, none, none, 40 | |
| 5 | Ada | 12 March | 2,000 | 0, 12, none, 100 | Grace |
| 6 | a bot | 13 March | 1 | 0, 1, 1, 900 | Linus |
| 7 | Linus, a backport of 3 | 14 March | 500 | 0, 1, 1, 900 | Grace |
| 8 | Linus, on release/1.0 alone | 17 March | 3 | 0, 3, 3, 7 | Ada |
"""

from datetime import UTC, datetime, timedelta

from . import github
from .repository import Repository

HOSTILE = "Eve `x` \u202e&amp; b"
WORKFLOW = "<img src=x onerror=alert(1)>"
NAMES = {"ada": "Ada Byron", "grace": "Grace Hopper", "linus": "Linus Pauling", "eve": HOSTILE}
RELEASE = "release/1.0"


def written(time):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ")


def months_since_february():
    """For `backfill-prs --months`, so that January is not read and March is."""
    now = datetime.now(UTC)
    return (now.year - 2025) * 12 + now.month - 2


class Mill(Repository):
    def __init__(self, lake, months=1200):
        super().__init__(lake.home / "mill")
        self.lake, self.pulls = lake, []
        self.commit("main", "Start", {"README": "Mill\n"})
        self.fork(RELEASE, "v1.0.0")
        self._merge(1, "ada", "01-14", 5, 10, [("grace", "approved", 2)])
        self._merge(2, "ada", "03-04", 50, 20, [("grace", "commented", 4), ("linus", "approved", 8)], ready=1)
        original = self._merge(3, "grace", "03-05", 500, 30, [("ada", "approved", 6)])
        self._merge(4, "eve", "03-06", 8, 40, [])
        self._merge(5, "ada", "03-12", 2000, 100, [("grace", "commented", 12), ("grace", "commented", 20)])
        self._merge(6, "renovate[bot]", "03-13", 1, 900, [("linus", "approved", 1)])
        self._merge(7, "linus", "03-14", 500, 900, [("grace", "approved", 1)], RELEASE, copies=(3, original))
        self._merge(8, "linus", "03-17", 3, 7, [("ada", "approved", 3)], RELEASE)
        self.switch("main")
        lake.ingest(self)

        outcomes = [("success", 1), ("success", 2), ("success", 1), ("failure", 1), ("cancelled", 1)]
        runs = [self._run(number, original, *outcome) for number, outcome in enumerate(outcomes, 1)]
        with github.serving(self.pulls[::-1], runs) as url:
            flags = ("--github", github.SLUG, f"--months={months}")
            done = lake.attempt("backfill-prs", self.path, *flags, PRLAKE_GITHUB_API_URL=url)
        assert done.returncode == 0, done.stderr

    def _merge(self, number, login, day, lines, lead, reviews, base="main", ready=None, copies=None):
        merged = datetime.fromisoformat(f"2025-{day}T12:00:00Z")
        self.author, self.now = NAMES.get(login, login), merged - timedelta(days=1)
        part = copies[0] if copies else number
        message = f"Add part {part} (#{number})" + (f"\n\n(cherry picked from commit {copies[1]})" if copies else "")
        sha = self.commit(base, message, {f"part_{part}.py": "".join(f"a{part}_{at} = 1\n" for at in range(lines))})

        def after(hours):
            return written(merged + timedelta(hours=hours - lead))

        pull = github.Pull(number, base, str)
        pull.item |= {"state": "closed", "title": f"Add part {part}", "user": github.account(login)}
        pull.item |= dict.fromkeys(["merged_at", "closed_at", "updated_at"], after(lead))
        pull.item |= {"created_at": after(0), "merge_commit_sha": sha}
        pull.comment = None
        pull.timeline = [
            {"event": "reviewed", "id": 10 * number + at, "user": github.account(who), "state": state}
            | {"submitted_at": after(hours)}
            for at, (who, state, hours) in enumerate(reviews)
        ]
        if ready:
            pull.timeline.append({"event": "ready_for_review", "created_at": after(ready)})
        self.pulls.append(pull)
        return sha

    @staticmethod
    def _run(number, sha, conclusion, attempt):
        """It takes as many minutes as its number."""
        start = datetime(2025, 3, 5, 13, tzinfo=UTC)
        times = {"created_at": start, "run_started_at": start, "updated_at": start + timedelta(minutes=number)}
        run = {"id": number, "name": WORKFLOW, "head_sha": sha, "head_branch": "main", "event": "push"}
        return (
            run | {"conclusion": conclusion, "run_attempt": attempt} | {key: written(at) for key, at in times.items()}
        )
