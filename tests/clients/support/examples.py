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
