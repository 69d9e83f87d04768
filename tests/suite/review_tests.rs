//! The tests that a review brief lists.

use serde_json::{Value, json};

use crate::support::*;

async fn tests_of(repo: &Repo, change: Value) -> String {
    let rows = repo.op("review_brief", change).await;
    let tests = rows.iter().filter(|row| row["section"] == "tests");
    tests.map(|row| row["markdown"].as_str().unwrap().lines().last().unwrap()).collect::<Vec<_>>().join("\n")
}

fn go_test(package: &str, name: &str, body: &str) -> String {
    format!("package {package}\n\nfunc {name}(t *testing.T) {{\n\t{body}\n}}\n")
}

#[tokio::test]
async fn changed_tests_come_first_then_callers_siblings_and_the_package_but_no_helper() {
    let repo = Repo::with_releases(&[]);
    let importer = |name| format!("package e2e\n\nimport _ \"x.org/m/pool\"\n\nfunc {name}() {{}}\n");
    let pool = "package pool\n\nfunc take() int {\n\treturn 1\n}\n\nfunc Get() int {\n\treturn take()\n}\n";
    let files = [
        add("go.mod", "module x.org/m\n"),
        add("pool/pool.go", pool),
        add("pool/pool_test.go", go_test("pool", "TestSize", "size()")),
        add("pool/take_test.go", go_test("pool", "TestTake", "take()")),
        add("pool/get_test.go", go_test("pool", "TestGet", "Get()")),
        add("pool/any_test.go", go_test("pool", "TestAny", "other()")),
        add("pool/helpers_test.go", go_test("pool", "mustTake", "take()")),
        add("pool/main_test.go", go_test("pool", "TestMain", "take()")),
        add("other/pool_test.go", go_test("other", "TestOther", "other()")),
        add("e2e/all_test.go", importer("TestAll")),
        add("e2e/fuzz/builtins.go", importer("FuzzSetUp")),
    ];
    repo.commit("main", "Add a pool", files);
    let fix = [
        edit("pool/pool.go", "return 1", "return 2"),
        add("cli/flags_test.go", go_test("cli", "TestFlags", "run()")),
        add("cli/testdata/a_test.go", go_test("a", "TestInput", "run()")),
    ];
    repo.squash_pr(7, "Take two", fix);

    insta::assert_snapshot!(tests_of(&repo, json!({"pr": 7})).await, @r"
    - `cli/flags_test.go` is changed: `TestFlags`
    - `pool/take_test.go:3-5` `TestTake` calls `take`
    - `pool/pool_test.go` is named after `pool/pool.go`
    - `pool/get_test.go:3-5` `TestGet` calls a caller of `take`
    - `pool/any_test.go` tests the package of `pool/pool.go`
    - `e2e/all_test.go` imports `pool/pool.go`
    ");
}

#[tokio::test]
async fn each_language_has_its_sibling_and_not_the_helper_beside_it() {
    let cases = [
        ("c/src/ring.c", "c/tests/test_ring.c", "static void test_wraps(void) {}", "c/tests/ring.c"),
        ("cc/heap.cc", "cc/heap_test.cc", "TEST(Heap, Grows) {}", "cc/test/heap.h"),
        ("go/dial.go", "go/dial_test.go", "func TestDial(t *testing.T) {}", "go/util_test.go"),
        ("src/main/java/a/Cart.java", "src/test/java/a/CartTest.java", "@Test", "src/test/java/a/Carts.java"),
        ("js/menu.js", "js/__tests__/menu.js", "it('opens', () => {});", "js/__tests__/setup.js"),
        ("ts/form.tsx", "ts/form.spec.ts", "describe('form', () => {});", "ts/__tests__/render.ts"),
        (
            "py/queue/__init__.py",
            "tests/test_queue.py",
            "def test_puts(): pass",
            "tests/py/queue/conftest.py",
        ),
        ("rb/lib/user.rb", "rb/spec/user_spec.rb", "describe User do\nend", "rb/test/test_helper.rb"),
        ("rs/src/tree.rs", "rs/tests/tree.rs", "#[test]\nfn grows() {}", "rs/tests/common.rs"),
    ];
    let repo = Repo::with_releases(&[]);
    let files = cases.iter().flat_map(|&(source, test, text, helper)| {
        [add(source, "\n"), add(test, format!("{text}\n")), add(helper, "shared\n")]
    });
    repo.commit("main", "Add all", files);

    for (source, test, ..) in cases {
        let diff = format!("--- a/{source}\n+++ b/{source}\n@@ -1 +1 @@\n-\n+x\n");
        let listed = tests_of(&repo, json!({"diff": diff})).await;
        assert_eq!(listed, format!("- `{test}` is named after `{source}`"));
    }
}

#[tokio::test]
async fn a_rust_file_may_hold_its_own_tests_and_they_are_not_its_callers() {
    let repo = Repo::with_releases(&[]);
    let text = "fn half() -> u8 {\n    1\n}\n\nmod tests {\n    use super::*;\n    #[test]\n    fn halves() { half(); }\n}\n";
    repo.commit("main", "Add", [add("src/half.rs", text)]);
    repo.squash_pr(7, "Fix", [edit("src/half.rs", "    1\n", "    2\n")]);

    assert_eq!(tests_of(&repo, json!({"pr": 7})).await, "- `src/half.rs:8-8` `tests.halves` calls `half`");
    assert!(repo.run(&["review-brief", "--pr", "7"]).ok().contains("no known caller"));
}

#[tokio::test]
async fn history_finds_tests_in_another_language_and_a_brief_with_none_says_so() {
    let repo = Repo::with_releases(&[]);
    for step in 2..5 {
        let test = format!("test {{step {step}}} {{}}\n");
        let tests = [add("tests/unit/sets.tcl", &test), add("tests/support/server.tcl", &test)];
        repo.squash_pr(
            step,
            "Step",
            tests.into_iter().chain([add("src/t_set.c", format!("int a{step};\n"))]),
        );
    }
    repo.wait_days(1);
    repo.squash_pr(7, "Fix a set", [add("src/t_set.c", "int a;\n")]);
    repo.squash_pr(8, "Fix overflow", [overflow_fix()]);

    assert_eq!(
        tests_of(&repo, json!({"pr": 7})).await,
        "- `tests/unit/sets.tcl` changed in 3 of the last 3 changes to `src/t_set.c`"
    );
    let answer = repo.try_op("review_brief", json!({"pr": 8})).await.unwrap();
    assert!(answer.parts[0].notes[0].starts_with("No test was found"));
}
