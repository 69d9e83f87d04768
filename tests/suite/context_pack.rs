//! The `context_pack` op.

use prlake::Row;
use serde_json::json;

use crate::support::*;

const POOL: &str = "\
from net.retry import backoff_delay


class ConnectionPool:
    def acquire_slot(self, timeout):
        \"\"\"Waits for an idle socket, and gives up at the deadline.\"\"\"
        while not self.idle:
            self.wait(backoff_delay(timeout))
        return self.idle.pop()

    def release(self, socket):
        self.idle.append(socket)
";

fn server() -> Repo {
    let repo = Repo::empty();
    repo.squash_pr(1, "Start", [
        add("net/pool.py", POOL),
        add("net/retry.py", "def backoff_delay(attempt):\n    return 2 ** attempt\n"),
        add("net/server.py", "def handle(pool):\n    return pool.acquire_slot(5)\n"),
        add("net/cookies.py", "def parse(header):\n    # An expired cookie is dropped from the jar.\n    return [pair for pair in header.split(';') if fresh(pair)]\n"),
        add("scripts/rotate.lua", "-- Rotates the access log every midnight\nfunction rotate() end\n"),
        add("tests/test_pool.py", "def test_waits(pool):\n    pool.acquire_slot(1)\n"),
    ]);
    repo
}

/// The best range of the best file.
async fn first(repo: &Repo, task: &str) -> String {
    let mut rows = repo.op("context_pack", json!({"body": task, "sections": "code"})).await;
    rows.retain(|row| row["range_rank"] == 1);
    lines(&rows[..1], "path start_line end_line symbol why")
}

#[tokio::test]
async fn a_path_a_function_a_class_and_a_misspelt_name_each_find_their_range() {
    let repo = server();
    for (task, range) in [
        ("net/pool.py", "net/pool.py 1 12 - named"),
        ("See net/pool.py:12", "net/pool.py 11 12 ConnectionPool.release named by line"),
        ("acquire_slot", "net/pool.py 5 9 ConnectionPool.acquire_slot named"),
        ("release", "net/pool.py 11 12 ConnectionPool.release named"),
        ("ConnectionPool", "net/pool.py 4 12 ConnectionPool named"),
        ("Why is `bakcoff_delay` so slow?", "net/retry.py 1 2 backoff_delay named loosely"),
        ("test_waits", "tests/test_pool.py 1 2 test_waits named"),
    ] {
        assert_eq!(first(&repo, task).await, range, "{task}");
    }
}

#[tokio::test]
async fn a_report_that_names_nothing_is_found_by_its_words_in_any_file() {
    let repo = server();
    assert_eq!(
        first(&repo, "Expired cookies stay in the jar").await,
        "net/cookies.py 1 3 parse matches the text"
    );
    assert_eq!(
        first(&repo, "Logs are not rotated at midnight").await,
        "scripts/rotate.lua 1 2 - matches the text"
    );
}

#[tokio::test]
async fn frames_are_read_in_each_language_innermost_first() {
    let repo = Repo::with_releases(&[]);
    let traces = [
        (
            "Traceback (most recent call last):\n  File \"C:\\app\\main.py\", line 3, in <module>\n  File \"/lib/net/pool.py\", line 8, in take\n",
            "lib/net/pool.py 8 take 0\nC:/app/main.py 3 - 1",
        ),
        ("net/pool.py:8: in take\n    x\nnet/io.py:2: ValueError", "net/io.py 2 - 0\nnet/pool.py 8 take 1"),
        (
            "\tat java.base/a.net.Pool.take(Pool.java:8)\n\tat a.Main.lambda$run$0(Main.java:3)",
            "Pool.java 8 take 0\nMain.java 3 run 1",
        ),
        (
            "    at async Pool.take (file:///app/pool.mjs:8:5)\n    at /app/main.ts:3:1\ntake@https://a.test/js/io.js:2:9",
            "app/pool.mjs 8 take 0\napp/main.ts 3 - 1\njs/io.js 2 take 2",
        ),
        (
            "goroutine 1 [running]:\na.org/net.(*Pool).Take.func1(0xc000, {0x1})\n\t/src/net/pool.go:8 +0x1d",
            "src/net/pool.go 8 Take 0",
        ),
        (
            "thread 'main' panicked at src/io.rs:2:5:\n   3: net::Pool::take::{{closure}}::h0123456789abcdef\n             at ./src/pool.rs:8:9",
            "src/io.rs 2 - 0\nsrc/pool.rs 8 take 1",
        ),
        (
            "lib/pool.rb:8:in 'block in Net::Pool#take'\n\tfrom main.rb:3:in `run'",
            "lib/pool.rb 8 take 0\nmain.rb 3 run 1",
        ),
        (
            "#0  0x55d0 in pool_take (n=1) at lib/pool.c:8\n    #1 0x4f in Net::dial(int) /src/net.cc:3:7\n#2 0x4f in main\n#12 is an issue",
            "lib/pool.c 8 pool_take 0\nsrc/net.cc 3 dial 1\n- - main 2",
        ),
        ("==1==    at 0x4C2: pool_take (pool.c:8)", "pool.c 8 pool_take 0"),
    ];
    for (trace, frames) in traces {
        let text = format!("Crash\n{trace}").replace('\'', "''");
        let query = format!(
            "SELECT r['path'] AS path, r['line'] AS line, r['name'] AS name, r['depth'] AS depth
             FROM (SELECT unnest(code_references('{text}')) AS r) WHERE r['kind'] = 'frame' ORDER BY depth"
        );
        assert_eq!(repo.sql(&query).await, frames);
    }
}

#[tokio::test]
async fn a_frame_of_another_version_is_placed_by_its_function() {
    let trace = "It hangs\nTraceback (most recent call last):\n  File \"/usr/lib/site-packages/net/server.py\", line 70, in handle\n  File \"/usr/lib/site-packages/net/pool.py\", line 1, in release\n";
    assert_eq!(first(&server(), trace).await, "net/pool.py 11 12 ConnectionPool.release in the stack trace");
}

#[tokio::test]
async fn a_frame_s_type_an_overloaded_name_and_a_command_in_capitals_find_their_method() {
    let repo = server();
    let overloads = (0..15).map(|arity| format!("  void parse(Kind{arity} a) {{}}\n")).collect::<String>();
    let java = format!(
        "class Reader {{\n  void read() {{}}\n{overloads}  class Inner {{\n    void read() {{}}\n  }}\n  void xclaimCommand() {{}}\n}}\n"
    );
    repo.commit("main", "Add a reader", [add("src/Reader.java", java)]);
    for (task, symbol) in [
        ("Crash\n\tat a.Reader$Inner.read(Reader.java:1)", "Reader.Inner.read"),
        ("Reader.parse", "Reader.parse"),
        ("XCLAIM crashes", "Reader.xclaimCommand"),
    ] {
        assert!(first(&repo, task).await.contains(&format!(" {symbol} ")), "{task}");
    }
}

#[tokio::test]
async fn a_pack_has_every_section_and_names_its_commit() {
    let repo = server();
    for step in 2..8 {
        let edits =
            [add("net/pool.py", format!("{POOL}# {step}\n")), add(&format!("changelog/{step}.rst"), "Text")];
        repo.squash_pr(step, &format!("Tune <b>step</b> {step}"), edits);
    }
    repo.run(&[
        "decision",
        "add",
        "Never block forever.",
        "--symbol",
        "acquire_slot",
        "--kind",
        "constraint",
    ])
    .ok();
    repo.put(vec![prlake::datasets::tables::Review {
        path: "net/pool.py".into(),
        ..review(7, 5, "Mind the *deadline*")
    }])
    .await;
    repo.put(vec![
        issue(30, "acquire_slot ignores its timeout"),
        issue(31, "The timeout of acquire_slot is ignored"),
        issue(32, "Cookies"),
    ])
    .await;
    insta::assert_snapshot!(repo.run(&["context-pack", "--issue", "30"]).ok());

    let rows = repo.op("context_pack", json!({"pr": 7, "sections": "tests,decisions"})).await;
    assert_eq!(lines(&rows, "section path"), "code net/pool.py\ntests tests/test_pool.py\ndecisions -");
}

#[test]
fn with_no_match_it_prints_nothing_and_succeeds() {
    let repo = server();
    repo.commit("main", "Add a timer", [add(
        "net/timer.py",
        "class Time:\n    # Never mind a late reply: it has been a long while since the last one.\n    pass\n",
    )]);
    repo.commit("main", "Add people", [add("first_name.py", "# The first name of a person\nLENGTH = 9\n")]);
    for task in [
        "",
        "Thanks everyone, have a lovely weekend!",
        "I will wait for the next release of the album",
        "Any update on this issue? It works for me now, so I will wait for the release.",
        "Sorry for the late reply",
        "Time for lunch",
        "The first name on the guest list",
        "Can you recommend a recipe for lasagna?",
        "My bike is broken",
        "frobnicate_widget in gadget/none.py",
    ] {
        let outcome = repo.run(&["context-pack", "--task", task]);
        assert_eq!((outcome.code, outcome.out.as_str()), (0, ""), "{task}");
        assert!(outcome.err.contains("The pack is empty"), "{task}: {}", outcome.err);
    }
}

async fn note(repo: &Repo, task: &str) -> String {
    let answer = repo.try_op("context_pack", json!({"task": task})).await.unwrap();
    answer.envelope().unwrap()["note"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn an_empty_pack_says_what_became_of_each_word() {
    let repo = server();
    assert_eq!(
        note(&repo, "A lovely midnight lasagna with make_sauce in pots/none.py").await,
        "The pack is empty: nothing in the task leads to code on main. \
         No file or definition has these names, or too many do: `make_sauce`, `pots/none.py`. \
         Not in the code: `lasagna`. Too common to go by: `lovely`. \
         In the code, but with too little else of the task: `midnight`. \
         Add a path, a function's name, an error message, or the project's own word for the feature."
    );
    assert!(note(&repo, "Thanks, everyone").await.contains("It has no word to search for."));
    assert_eq!(note(&repo, "acquire_slot").await, "");

    let vendored = Repo::empty();
    vendored.commit("main", "Start", [add("vendor/pool.py", POOL)]);
    assert_eq!(
        note(&vendored, "acquire_slot").await,
        "The pack is empty: main has no code to search. Try another branch."
    );
}

#[tokio::test]
async fn more_words_do_not_remove_an_answer() {
    let repo = server();
    repo.commit(
        "main",
        "Add more",
        [
            add("net/images.py", "def fetch(name):\n    # Pull the image by its name.\n    return name\n"),
            add("net/trap.py", "def Tarpit():\n    pass\n"),
            add("net/disk.py", "def store():\n    raise Full('not enough space left on the device')\n"),
            add("net/flags.py", "def read(options):\n    return options['show_border'], options['-k']\n"),
        ],
    );
    for step in 1..4 {
        let code = format!("def drop(oldest):\n    # Evicts one of them.\n    return oldest[{step}]\n");
        repo.commit("main", &format!("Tune eviction, step {step}"), [add("net/lru.py", code)]);
    }
    for (task, path) in [
        ("idle socket", "net/pool.py"),
        ("cookies", "net/cookies.py"),
        ("eviction", "net/lru.py"),
        ("tarpit", "net/trap.py"),
        ("pull the image", "net/images.py"),
        ("images are slow", "net/images.py"),
        ("not enough space left on the device", "net/disk.py"),
        ("show_border", "net/flags.py"),
        ("-k", "net/flags.py"),
    ] {
        let longer = format!("Throughput sags overnight on our Kubernetes fleet; {task}, customers complain");
        for task in [task, &longer] {
            let rows = repo.op("context_pack", json!({"task": task, "sections": "code"})).await;
            assert_eq!(lines(&rows, "path").lines().next(), Some(path), "{task}");
        }
    }
}

/// A function of `length` lines, and two blank ones.
fn function(name: &str, length: usize) -> String {
    format!("def {name}(value):\n{}\n\n", "    value += 1\n".repeat(length - 1))
}

#[tokio::test]
async fn neighbours_are_merged_and_ranges_are_in_the_order_of_their_lines() {
    let repo = server();
    let names = ["open_gate", "shut_gate", "other", "paint_fence"];
    repo.commit("main", "Add a yard", [add("yard.py", names.map(|name| function(name, 3)).concat())]);
    let task = "paint_fence, then paint_fence again, runs before shut_gate and open_gate";
    let pack = async |cap: u32| {
        let arguments = json!({"task": task, "sections": "code", "max_tokens": cap});
        let markdown = repo.try_op("context_pack", arguments).await.unwrap().document().unwrap().markdown();
        markdown.split_once('\n').unwrap().1.to_owned()
    };
    insta::assert_snapshot!(pack(3000).await, @r"
    ### `yard.py`
    67 tokens, fan-in 0, churn 1, blast radius 0
    - `yard.py:1-8` `open_gate`, `shut_gate`: named, complexity 1, 33 tokens
    - `yard.py:16-18` `paint_fence`: best match, named, complexity 1, 17 tokens
    ");
    // The best range gets the room, and the file's heading with it.
    insta::assert_snapshot!(pack(80).await, @r"
    ### `yard.py`
    67 tokens, fan-in 0, churn 1, blast radius 0
    - `yard.py:16-18` `paint_fence`: best match, named, complexity 1, 17 tokens
    ");
}

#[tokio::test]
async fn a_long_run_of_neighbours_is_cut_between_functions() {
    let repo = server();
    let names = ["step_one", "step_two", "step_six", "step_ten"];
    repo.commit("main", "Add steps", [add("steps.py", names.map(|name| function(name, 55)).concat())]);
    let rows = repo.op("context_pack", json!({"task": names.join(" "), "sections": "code"})).await;
    assert_eq!(lines(&rows, "start_line end_line"), "1 112\n115 226");
}

#[tokio::test]
async fn a_licence_header_is_neither_listed_nor_searched() {
    let repo = server();
    let licence = "Copyright 2020 Acme\n\nRedistribution is permitted, with no warranty of merchantability.\nSee the LICENSE file.\n";
    let commented = |mark: &str| licence.lines().map(|line| format!("{mark} {line}\n")).collect::<String>();
    repo.commit(
        "main",
        "Add files",
        [
            add("a.go", format!("//go:build linux\n\n/*\n{licence}*/\n\npackage a\n")),
            add("b.py", format!("#!/usr/bin/python\n{}#\n# Prints one.\nprint(1)\n", commented("#"))),
            add("c.c", format!("{}#include <copyright.h>\nint x;\n", commented("//"))),
            add("d.rs", "// Adds one.\nfn add() {}\n// Copyright 2020 Acme\nfn sub() {}\n"),
            add("e.py", commented("#")),
            add("f.md", "# Copyright\n\nAsk first.\n"),
        ],
    );
    for (path, range) in [
        ("a.go", "10 10"),
        ("b.py", "7 8"),
        ("c.c", "5 6"),
        ("d.rs", "1 4"),
        ("e.py", "1 4"),
        ("f.md", "1 3"),
    ] {
        let rows = repo.op("context_pack", json!({"task": format!("./{path}"), "sections": "code"})).await;
        assert_eq!(lines(&rows[..1], "path start_line end_line"), format!("{path} {range}"));
    }
    let rows = repo.op("context_pack", json!({"task": "redistribution and merchantability"})).await;
    assert_eq!(lines(&rows, "path"), "");
}

#[tokio::test]
async fn the_cap_holds_and_is_counted_on_what_is_printed() {
    let repo = server();
    let (task, mut lengths) = ("ConnectionPool.acquire_slot and backoff_delay hang in handle()", Vec::new());
    for cap in [10, 80, 150, 3000] {
        let answer = repo.try_op("context_pack", json!({"task": task, "max_tokens": cap})).await.unwrap();
        let printed = answer.document().unwrap().markdown();
        assert_eq!(
            repo.sql(&format!("SELECT token_count('{printed}') AS tokens")).await,
            answer.envelope().unwrap()["tokens"].to_string()
        );
        assert!(answer.tokens().unwrap() <= cap);
        lengths.push(answer.items.num_rows());
    }
    assert!(lengths[0] == 0 && lengths.is_sorted_by(|a, b| a < b), "{lengths:?}");
}

#[tokio::test]
async fn a_large_file_is_marked_and_never_named_whole() {
    let repo = server();
    let functions =
        (0..900).map(|number| format!("def step_{number}(value):\n    return value + {number}\n\n"));
    repo.commit("main", "Add steps", [add("net/steps.py", functions.collect::<String>())]);

    let pack = repo.run(&["context-pack", "--task", "step_17 and backoff_delay"]).ok();
    assert!(
        pack.contains("### `net/steps.py`: read only the named ranges\n")
            && pack.contains("### `net/retry.py`\n"),
        "{pack}"
    );
    let rows = repo.op("context_pack", json!({"task": "net/steps.py", "sections": "code"})).await;
    let is_short = |row: &Row| row["end_line"].as_i64().unwrap() - row["start_line"].as_i64().unwrap() < 80;
    assert!(rows[0]["is_large_file"] == true && rows.iter().all(is_short), "{rows:?}");
}

#[test]
fn a_body_reads_the_same_however_it_was_saved_and_may_be_huge() {
    let repo = server();
    let body = "Pool hangs – again\n\n```\n  File \"net/pool.py\", line 8, in acquire_slot\n```\n";
    let pack = |bytes: Vec<u8>| {
        std::fs::write(repo.home().join("issue.md"), bytes).unwrap();
        repo.run(&["context-pack", "--body-file", "../issue.md", "--sections", "code"]).ok()
    };
    let clean = pack(body.into());
    let windows = format!("\u{feff}{}", body.replace('\n', "\r\n"));
    assert!(clean.contains("in the stack trace"), "{clean}");
    assert_eq!(pack(windows.clone().into()), clean);
    assert_eq!(pack(windows.encode_utf16().flat_map(u16::to_le_bytes).collect()), clean);
    assert_eq!(pack(windows.encode_utf16().flat_map(u16::to_be_bytes).collect()), clean);

    let huge = pack(format!("Log\n{}\n{body}", "é0 ".repeat(1_300_000)).into());
    assert!(huge.contains("net/pool.py:5-9"), "{huge}");
}
