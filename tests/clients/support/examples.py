"""For each op, arguments that give rows on the repository `shop`."""

EXAMPLES = {
    "code.backport_gaps": {"scope": "fixes", "since": "2025-01-01", "branch": ["1.0", "1.1"]},
    "code.backport_gap": {"pr": 12},
    "code.backport_plan": {"branch": "1.0", "pr": [12]},
    "code.release_notes": {"tag": "v1.1.0"},
    "code.first_build": {"pr": 11},
    "code.affected_releases": {"pr": 11},
    "code.branches": {},
    "code.search": {"query": "pool hangs", "kind": ["change", "issue"]},
    "code.history": {"path": "src", "limit": 10},
    "code.symbol_history": {"symbol": "Pool.take"},
    "code.blame_range": {"path": "src/pool.py", "lines": "9-17"},
    "code.context_pack": {"task": 'Pool.take hangs when it\'s "exhausted"', "sections": ["calls", "decisions"]},
    "code.review_brief": {"pr": 14, "tier": "full"},
    "code.conventions": {"path": ["src/api.py"]},
    "code.pr_check": {"title": "Fix a leak of idle connections", "path": ["src/pool.py"]},
    "tracker.duplicate_check": {"title": "The pool hangs when it is exhausted"},
    "code.bisect_candidates": {"text": "Pool.take gives a stale connection", "good_version": "v1.1.0"},
}

# Calls in the names of the original interface, each with the same call in prlake's own.
ORIGINAL_CALLS = [
    ("code.history", {"name": "Pool.take", "namespace": "shop:main"}, {"symbol": "Pool.take"}),
    ("code.history", {"pr_number": 12}, {"pr": [12]}),
    ("code.history", {"path": "src", "namespace": "shop:release/1.0"}, {"path": "src", "branch": "release/1.0"}),
    ("code.symbol_history", {"symbol_id": "src/pool.py::Pool.take"}, {"symbol": "Pool.take"}),
    (
        "code.blame_range",
        {"path": "src/retry.py", "lines": "1-6", "from_version": "v1.0.0", "to_version": "main"}
        | {"mentions": ["retry", "overflows"]},
        {"path": "src/retry.py", "lines": "1-6", "base": "v1.0.0", "head": "main", "mentions": "retry overflows"},
    ),
    ("code.conventions", {"files": ["src/api.py"]}, {"path": ["src/api.py"]}),
    ("code.conventions", {"head_sha": "v1.1.0"}, {"commit": "v1.1.0"}),
    (
        "code.pr_check",
        {"title": "Bound the delay", "paths": ["src/retry.py"], "symbols": ["delay_of"], "issues": ["SHOP-1"]},
        {"title": "Bound the delay", "path": ["src/retry.py"], "symbol": ["delay_of"], "issue": ["SHOP-1"]},
    ),
    (
        "code.bisect_candidates",
        {"paths": ["src/pool.py"], "symbols": ["take"], "patterns": ["pop"], "marks": False},
        {"path": ["src/pool.py"], "symbol": ["take"], "pattern": ["pop"], "no_marks": True},
    ),
    (
        "code.backport_gap",
        {"pr_number": 12, "versions": ["1.0"], "exact": True, "history": False},
        {"pr": 12, "branch": ["1.0"], "depth": "exact"},
    ),
    (
        "code.backport_gap",
        {"issue_number": "SHOP-1", "namespace": "shop", "namespaces": ["shop:release/1.1"]},
        {"issue": "SHOP-1", "branch": ["release/1.1"]},
    ),
    ("code.backport_gaps", {"wanted_only": True, "namespace": "shop:main"}, {"scope": "wanted"}),
    ("code.first_build", {"pr_number": 11}, {"pr": 11}),
]
