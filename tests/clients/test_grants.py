"""A token that is granted one branch learns nothing of the rest of the lake."""

import re
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from support.surfaces import Reply, wire_formats
from support.vault import NUMBERS, SHARED_FIX, Vault

GRANTED = ["stable", "trunk"]
IN_VAULT = {"repo": "vault"}
POOL = {"path": "src/pool.py"}


def on_both(arguments, branch_argument):
    """The question on the trunk, and on the stable branch."""
    return [IN_VAULT | arguments, IN_VAULT | arguments | {branch_argument: "1.0"}]


# No question has a marker, since an error may quote its question. Each reaches for hidden rows
# by a number, a version or a shared path.
OP_QUESTIONS = {
    "code.backport_gaps": [IN_VAULT | {"scope": "fixes"}, {"stored": True, "all_repos": True}],
    "code.backport_gap": [IN_VAULT | {"pr": SHARED_FIX}],
    "code.backport_plan": [IN_VAULT | {"branch": "1.0"}, IN_VAULT | {"branch": "2.0", "pr": [NUMBERS["trunk"]]}],
    "code.release_notes": [IN_VAULT, IN_VAULT | {"since": "v1.0.0", "tag": "v1.0.1"}, IN_VAULT | {"since": "v1.0.0"}],
    "code.first_build": [IN_VAULT | {"pr": SHARED_FIX}],
    "code.affected_releases": [IN_VAULT | {"pr": SHARED_FIX, "osv": True}],
    "code.branches": [IN_VAULT],
    "code.search": [
        {"query": "hang of the pool", "all_repos": True, "bots": True, "limit": 0},
        IN_VAULT | {"query": "CVE-2025 pool", "branch": "1.0", "path": "src"},
    ],
    "code.history": [
        {"path": "src", "all_repos": True},
        IN_VAULT | {"path": "src/old.py", "branch": "1.0"},
        IN_VAULT | {"pr": [NUMBERS["twin"]]},
    ],
    "code.symbol_history": on_both({"symbol": "Pool.take"}, "branch"),
    "code.blame_range": on_both(POOL | {"lines": "1-13"}, "head"),
    "code.context_pack": [IN_VAULT | {"issue": "BUG-1"}, IN_VAULT | {"task": "Pool.take", "branch": "1.0"}],
    "code.review_brief": [IN_VAULT | {"pr": NUMBERS["trunk"]}, IN_VAULT | {"pr": NUMBERS["stable"]}],
    "code.conventions": [IN_VAULT | {"path": ["src/retry.py"]}],
    "code.pr_check": on_both({"title": "Fix the hang of the pool", "path": ["src/pool.py"]}, "branch"),
    "tracker.duplicate_check": [IN_VAULT | {"title": "The pool hangs"}],
    "code.bisect_candidates": on_both({"text": "Pool.take hangs"}, "bad_version"),
}

# A near miss makes an error suggest the names that there are.
MISSES = [
    ("code.history", POOL),
    ("code.history", POOL | {"repo": "zqotherrep"}),
    ("code.history", IN_VAULT | POOL | {"branch": "9.9"}),
    ("code.symbol_history", IN_VAULT | {"symbol": "zqtrunksymbo"}),
    ("code.blame_range", IN_VAULT | POOL | {"lines": "1", "head": "zqtwinta"}),
]

QUERIES = {
    "function": [
        "SELECT tokens(message), search_terms(author), markdown_text(subject, 80) FROM commits",
        "SELECT hunk_lines(hunk, 'all'), hunk_symbols(hunk) FROM hunks",
        "SELECT merge_base(a.tip_sha, b.tip_sha) FROM branches a, branches b WHERE a.repo = b.repo",
        # Statistics can answer these with no scan.
        "SELECT min(title), max(title), max(author), max(branch), max(repo), min(repo) FROM pr_history",
        "SELECT max(text) FROM blobs",
    ],
    # A filter that ran before the grant's would quote a hidden row.
    "failed cast": [
        "SELECT 1 FROM tracker_items WHERE CAST(title AS INT) > 0",
        "SELECT 1 FROM branches WHERE CAST(CASE WHEN version = '2.0' THEN branch END AS INT) > 0",
        "SELECT 1 FROM symbols WHERE CAST(CASE WHEN name LIKE 'zqtw%' THEN name END AS INT) > 0",
        "SELECT 1 FROM releases WHERE CAST(CASE WHEN tag LIKE 'zqtw%' THEN tag END AS INT) > 0",
    ],
    "explain": [
        "EXPLAIN SELECT * FROM pr_history JOIN blobs USING (repo)",
        "EXPLAIN VERBOSE SELECT * FROM branches",
        "EXPLAIN SELECT * FROM history(all_repos => true, path => 'src')",
    ],
    "explain analyze": ["EXPLAIN ANALYZE SELECT * FROM files", "EXPLAIN ANALYZE VERBOSE SELECT * FROM releases"],
}

INFORMATION_SCHEMA = [f"information_schema.{view}" for view in ("schemata", "tables", "views", "columns", "routines")]


@pytest.fixture(scope="module")
def vault(new_lake):
    return Vault(new_lake())


@pytest.fixture(scope="module")
def tokens(vault):
    grants = {namespace: f"vault:{vault.branches[namespace]}" for namespace in GRANTED} | {"all": "*:*"}
    return {name: vault.lake.add_token(name, grant) for name, grant in grants.items()}


@pytest.fixture(scope="module")
def server(vault, tokens):
    with vault.lake.serve("--tokens", vault.lake.tokens, "--mcp-tokens=100000") as server:
        yield server


def questions(server, token):
    """Each as its kind, the surface's method, and that method's arguments."""
    assert sorted(server.ops()) == sorted(OP_QUESTIONS), "OP_QUESTIONS must have each op"
    yield from (("op", "op", op, arguments) for op, each in OP_QUESTIONS.items() for arguments in each)
    yield from (("error", "op", op, arguments) for op, arguments in MISSES)
    for row in server.rows("SELECT table_name FROM information_schema.tables WHERE table_schema = 'public'", token):
        yield "table", "sql", f"SELECT * FROM {row['table_name']}"
    yield from ((kind, "sql", query) for kind, each in QUERIES.items() for query in each)


def lookups(server, token, surfaces):
    """What only one surface has."""
    queries = ("", "?repo=vault", "?repo=zqotherrep")
    pages = [f"/v1/dashboard{page}{query}" for page in ("", "/pulls") for query in queries]
    for path in [*pages, "/v1/dashboard/pulls?all_repos=true"]:
        yield "dashboard", path, server.get(path, token).text
    for path in ["/metrics", "/openapi.json", "/healthz", "/"]:
        yield "page", path, server.get(path, token).raise_for_status().text
    yield "tools", "tools/list", str(surfaces["MCP over HTTP"].tools())
    yield "tools", "tables", surfaces["MCP over HTTP"].ask("tables", {}).text
    listing = """
        SELECT n.nspname || '.' || c.relname AS name
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname <> 'public'
    """
    catalog = [row["name"] for row in surfaces["Postgres"].sql(listing).items]
    assert {"pg_catalog.pg_class", "information_schema.columns"} <= set(catalog)
    for name, tables in [("HTTP, Arrow", INFORMATION_SCHEMA), ("Postgres", catalog)]:
        for table in tables:
            reply = surfaces[name].sql(f"SELECT * FROM {table}")
            assert reply.items is not None, reply.text
            yield "catalog", f"{table} on {name}", reply.text


def hear(server, tokens):
    """For each token, all that it was sent: the kind of question, the question, and the reply."""
    heard = {name: [] for name in tokens}
    # Two questions at a time, since one leaves a second core mostly idle.
    with ExitStack() as stack, ThreadPoolExecutor(2) as pool:
        surfaces = {name: stack.enter_context(wire_formats(server, token)) for name, token in tokens.items()}

        def ask(question):
            kind, method, *arguments = question
            # First with nothing in the caches, then on each surface right after the full token.
            turns = [(name, "HTTP, JSON") for name in GRANTED]
            turns += [(name, surface) for surface in surfaces["all"] for name in ["all", *GRANTED]]
            for name, surface in turns:
                heard[name].append((kind, surface, arguments, getattr(surfaces[name][surface], method)(*arguments)))

        def look_up(name):
            for kind, place, text in lookups(server, tokens[name], surfaces[name]):
                heard[name].append((kind, "its own", place, Reply([], text)))

        list(pool.map(ask, questions(server, tokens["all"])))
        look_up("all")
        list(pool.map(look_up, GRANTED))
    return heard


def found(markers, text):
    return set(re.findall("|".join(map(re.escape, sorted(markers, key=len, reverse=True))), text.lower()))


def test_no_marker_of_another_namespace_reaches_a_token_with_one_branch(vault, server, tokens):
    heard = hear(server, tokens)
    planted = set().union(*vault.markers.values())
    telling = {question[0] for kind, _, question, reply in heard["all"] if kind == "op" and found(planted, reply.text)}
    assert telling == set(OP_QUESTIONS), "each op needs a question whose full answer has a marker"

    for namespace in GRANTED:
        hidden = planted - vault.markers[namespace]
        leaks = [
            f"{namespace} got {sorted(markers)} from {question} on {surface}"
            for _, surface, question, reply in heard[namespace]
            if (markers := found(hidden, reply.text))
        ]
        assert not leaks, "\n".join(leaks)

        # The search can fail: the full token finds each marker on each surface, and some in each kind of reply.
        by_surface, by_kind = defaultdict(set), defaultdict(set)
        for kind, surface, _, reply in heard["all"]:
            markers = found(hidden, reply.text)
            by_surface[surface] |= markers
            by_kind[kind] |= markers
        del by_surface["its own"]
        assert by_surface == dict.fromkeys(by_surface, hidden)
        assert {kind for kind, markers in by_kind.items() if markers} >= {"op", "error", "table", "dashboard", *QUERIES}

        # Nor does it pass by refusing everything: the token reads every table, and all that is its own.
        replies = [(question, reply) for kind, _, question, reply in heard[namespace] if kind in ("table", "function")]
        assert [(question, reply.text) for question, reply in replies if reply.items is None] == []
        own = vault.markers[namespace]
        assert found(own, " ".join(reply.text for _, reply in replies)) == own
        assert found(own, " ".join(reply.text for kind, _, _, reply in heard[namespace] if kind == "op"))


@pytest.mark.parametrize("namespace", GRANTED)
def test_a_hidden_name_is_refused_as_one_that_does_not_exist(vault, server, tokens, namespace):
    cases = [
        ("code.history", POOL, "repo", vault.other_repo, "zqnoothertwo"),
        ("code.history", POOL, "branch", vault.branches["twin"], "zqtwinnone-2.0-release"),
        ("code.first_build", {}, "commit", vault.tips["twin"], "0123456789" * 4),
    ]
    for op, arguments, name, hidden, absent in cases:
        replies = [server.post(op, arguments | {name: value}, tokens[namespace]) for value in (hidden, absent)]
        assert replies[0].status_code == replies[1].status_code
        assert replies[0].text.replace(hidden, absent) == replies[1].text
        assert not replies[0].is_success or replies[0].json()["items"] == []
        assert server.ask(op, IN_VAULT | arguments | {name: hidden}, tokens["all"])["items"]


def test_the_commit_graph_ends_at_the_grant(vault, server, tokens):
    query = "SELECT merge_base($1, $1) AS base, is_ancestor($1, $1) AS known"
    tip = vault.tips["twin"]

    def ask(name):
        return server.rows(query, tokens[name], repo="vault", parameters=[tip[:7]])

    assert ask("all") == [{"base": tip, "known": True}]
    assert ask("stable") == ask("trunk") == [{"base": None, "known": None}]


def test_a_trunk_that_may_not_be_read_is_skipped_and_named(server, tokens):
    answer = server.ask("code.review_brief", {"pr": NUMBERS["stable"]}, tokens["stable"])
    assert answer["items"]
    assert "trunk_not_readable" in [skipped["cause"] for skipped in answer["skipped"]]


def test_a_gate_does_not_pass_for_want_of_the_trunk(server, tokens):
    reply = server.post("code.backport_gaps", {"check": True}, tokens["stable"])
    assert "trunk" in reply.text.replace("is_trunk", "")
    assert reply.is_client_error or reply.json()["verdict"] == "fail"
