"""How the original interface's names combine. test_same_answers.py asks them on every surface."""

import jsonschema
import pytest

import prlake
from support.examples import ORIGINAL_CALLS
from support.repository import Repository
from support.server import PATIENCE


@pytest.fixture(scope="module")
def client(server):
    with prlake.Client(server.url, "", timeout=PATIENCE) as client:
        yield client


def branches(answer):
    return sorted({row["branch"] for row in answer.items})


def test_an_answer_is_read_like_a_dictionary(client):
    check = client.call("code.pr_check", title="Fix a leak of idle connections", paths=["src/pool.py"], issues=[7])
    assert check["verdict"] == check.verdict == "duplicate_of"
    assert check["items"] == check.items
    assert ("note" in check, "gate" in check, check.get("gate", "none")) == (True, False, "none")
    with pytest.raises(KeyError, match="verdikt"):
        check["verdikt"]


def test_the_openapi_document_takes_them(server):
    paths = server.get("/openapi.json").json()["paths"]
    for op, original, _ in ORIGINAL_CALLS:
        jsonschema.validate(
            original, paths[f"/v1/{op}"]["post"]["requestBody"]["content"]["application/json"]["schema"]
        )


def test_sha_names_a_commit(client):
    sha = client.history(pr=[11]).items[0]["merge_sha"]
    assert client.first_build(sha=sha).items == client.first_build(commit=sha).items != []


@pytest.mark.parametrize(
    ("switches", "depth"),
    [
        ({"exact": False}, "symbol"),
        ({"exact": False, "history": False}, "symbol"),
        ({"exact": True}, "exact"),
        ({"history": False}, "exact"),
        ({"exact": True, "history": True}, "history"),
        ({"exact": False, "history": True}, "history"),
    ],
)
def test_exact_and_history_choose_the_depth(client, switches, depth):
    # Both forms together are refused unless they agree.
    assert client.backport_gap(pr=12, depth=depth, **switches).items
    with pytest.raises(prlake.BadRequestError, match="sets depth"):
        client.backport_gap(pr=12, depth="exact" if depth != "exact" else "symbol", **switches)


def test_lists_under_several_names_are_joined(client):
    both = ["release/1.0", "release/1.1"]
    assert branches(client.backport_gap(pr=12, versions=["1.0"], branch=["1.1"])) == both
    assert branches(client.backport_gap(pr=12, versions=["1.0"], namespaces=["shop:1.1"])) == both


@pytest.mark.parametrize("namespace", ["shop:release/1.0", "shop@release/1.0", "shop/release/1.0", "release/1.0"])
def test_a_namespace_of_a_release_branch_narrows_a_report(client, namespace):
    assert branches(client.backport_gaps(namespace=namespace)) == ["release/1.0"]


@pytest.mark.parametrize(
    ("op", "arguments", "kind", "words"),
    [
        ("code.backport_gap", {"pr": 12, "pr_number": 11}, prlake.BadRequestError, "pr_number sets pr"),
        ("code.backport_gap", {"pr_number": "twelve"}, prlake.BadRequestError, "pr_number takes a whole number"),
        ("code.backport_gaps", {"wanted_only": True, "scope": "all"}, prlake.BadRequestError, "sets scope"),
        ("code.backport_gaps", {"namespace": "shoe:main"}, prlake.NotFoundError, "no repository"),
        ("code.backport_gaps", {"namespace": "shop:release/9"}, prlake.NotFoundError, "release/9"),
        ("code.backport_gaps", {"namespace": "shop", "all_repos": True}, prlake.BadRequestError, "one repository"),
        ("code.backport_gaps", {"namespace": 7}, prlake.BadRequestError, "repo:branch"),
        ("code.first_build", {"pr": 11, "namespace": "shop:mian"}, prlake.NotFoundError, "no branch"),
        ("code.branches", {"pr_number": 11}, prlake.BadRequestError, "pr_number"),
    ],
)
def test_a_clash_or_a_slip_is_refused(client, op, arguments, kind, words):
    with pytest.raises(kind, match=words):
        client.call(op, **arguments)


def test_a_namespace_chooses_among_repositories(new_lake):
    lake = new_lake()
    for name in ("api", "web"):
        repository = Repository(lake.home / name)
        repository.commit("main", f"Start {name}", {"a.py": "x = 1\n"})
        lake.ingest(repository, f"--name=acme/{name}")
    with lake.serve() as server, prlake.Client(server.url, "", repo="api", timeout=PATIENCE) as client:
        for namespace, title in [("acme/web/main", "Start web"), ("web", "Start web"), ("main", "Start api")]:
            assert client.history(path="a.py", namespace=namespace).items[0]["title"] == title
        with pytest.raises(prlake.BadRequestError, match="acme/api and acme/web"):
            client.backport_gap(pr=1, namespaces=["api:main", "web:main"])


def test_a_namespace_does_not_reveal_a_hidden_branch(lake, guarded_server):
    token = lake.add_token("namespaces", "shop:main")
    with prlake.Client(guarded_server.url, token, timeout=PATIENCE) as client:
        with pytest.raises(prlake.NotFoundError) as hidden:
            client.first_build(pr=11, namespace="shop:release/1.0")
        with pytest.raises(prlake.NotFoundError) as absent:
            client.first_build(pr=11, namespace="shop:release/1.7")
    assert str(hidden.value).replace("1.0", "1.7") == str(absent.value)
