//! Symbols, calls and imports in each language, and what follows from them.

use crate::support::*;

const EDGES: &str = "SELECT caller, resolution, callee_path, coalesce(callee, name) AS callee FROM call_edges ORDER BY path, line, name";

/// The definitions, then the calls, then the imports.
async fn index(files: &[(&str, &str)]) -> String {
    let repo = Repo::empty();
    repo.commit("main", "Start", files.iter().map(|(path, text)| add(path, text)));
    let parts = [
        repo.sql("SELECT id, kind, start_line, end_line, complexity FROM definitions ORDER BY path, start_line, id").await,
        repo.sql(EDGES).await,
        repo.sql("SELECT path, imported_path FROM import_edges ORDER BY 1, 2").await,
    ];
    parts.join("\n--\n")
}

#[tokio::test]
async fn python() {
    let pool = "LIMIT = 3\nclass Pool:\n    def take(self):\n        return self.open() if LIMIT and ok else open('f')\n    def open(self):\n        pass\ndef make():\n    return Pool()\n";
    let main = "import logging\nfrom app import make as new, pool\nfrom .pool import Pool\ndef run(x):\n    new().take()\n    pool.make()\n    Pool.open(x)\n    logging.make()\n";
    let files = [
        ("src/app/__init__.py", "from .pool import make\n"),
        ("src/app/logging.py", "def make(): pass\n"),
        ("src/app/main.py", main),
        ("src/app/pool.py", pool),
    ];
    insta::assert_snapshot!(index(&files).await, @r"
    src/app/logging.py::make function 1 1 1
    src/app/main.py::run function 4 8 1
    src/app/pool.py::LIMIT constant 1 1 1
    src/app/pool.py::Pool class 2 6 3
    src/app/pool.py::Pool.take method 3 4 3
    src/app/pool.py::Pool.open method 5 6 1
    src/app/pool.py::make function 7 8 1
    --
    run import src/app/pool.py make
    run ambiguous - take
    run import src/app/pool.py make
    run import src/app/pool.py Pool.open
    Pool.take scope src/app/pool.py Pool.open
    make scope src/app/pool.py Pool
    --
    src/app/__init__.py src/app/pool.py
    src/app/main.py src/app/__init__.py
    src/app/main.py src/app/pool.py
    ");
}

#[tokio::test]
async fn rust() {
    let pool = "pub struct Pool;\nimpl<T> Pool<T> {\n    pub fn new() -> Self { Self::fill(); Pool }\n    fn fill() { if a && b { super::tick() } }\n}\npub fn drain() {}\n";
    let main = "use net_core::{pool::{self, Pool}, tick as beat};\nfn main() {\n    Pool::new();\n    pool::drain();\n    assert!(beat());\n    Vec::new();\n}\n";
    let files = [
        ("core/Cargo.toml", "[package]\nname = \"net-core\"\n"),
        ("core/src/lib.rs", "pub mod pool;\npub fn tick() {}\n"),
        ("core/src/pool.rs", pool),
        ("src/main.rs", main),
    ];
    insta::assert_snapshot!(index(&files).await, @r"
    core/src/lib.rs::tick function 2 2 1
    core/src/pool.rs::Pool type 1 1 1
    core/src/pool.rs::Pool.new method 3 3 1
    core/src/pool.rs::Pool.fill method 4 4 3
    core/src/pool.rs::drain function 6 6 1
    src/main.rs::main function 2 7 1
    --
    Pool.new scope core/src/pool.rs Pool.fill
    Pool.fill import core/src/lib.rs tick
    main import core/src/pool.rs Pool.new
    main import core/src/pool.rs drain
    main import core/src/lib.rs tick
    --
    core/src/lib.rs core/src/pool.rs
    src/main.rs core/src/lib.rs
    src/main.rs core/src/pool.rs
    ");
}

#[tokio::test]
async fn go() {
    let pool = "package pool\ntype Pool struct{}\nfunc New() *Pool { fill(); return nil }\nfunc (p *Pool) Take() {\n\tif a || b { p.close() }\n}\nfunc (p *Pool) close() { close(c) }\n";
    let main = "package main\nimport (\n\t\"example.org/app/v2/pool\"\n\t\"other.org/errors\"\n)\nfunc main() {\n\tpool.New()\n\terrors.New()\n}\n";
    let files = [
        ("go.mod", "module example.org/app/v2\n"),
        ("errors/new.go", "package errors\nfunc New() {}\n"),
        ("main.go", main),
        ("pool/fill.go", "package pool\nfunc fill() {}\n"),
        ("pool/pool.go", pool),
    ];
    insta::assert_snapshot!(index(&files).await, @r"
    errors/new.go::New function 2 2 1
    main.go::main function 6 9 1
    pool/fill.go::fill function 2 2 1
    pool/pool.go::Pool type 2 2 1
    pool/pool.go::New function 3 3 1
    pool/pool.go::Pool.Take method 4 6 3
    pool/pool.go::Pool.close method 7 7 1
    --
    main import pool/pool.go New
    New scope pool/fill.go fill
    Pool.Take scope pool/pool.go Pool.close
    --
    main.go pool/fill.go
    main.go pool/pool.go
    ");
}

#[tokio::test]
async fn c_and_cpp() {
    let pool = "#include \"pool.h\"\nstatic void fill(void) {}\nchar *pool_take(int n)\n{\n  while(n--) fill();\n  return MAX(n, 1);\n}\n";
    let main = "#include <stdio.h>\n#include \"pool.h\"\nclass Net {\n  void open() { dial(); }\n  void dial();\n};\nvoid Net::dial() {\n  pool_take(1);\n  fill();\n}\n";
    let files = [
        ("include/pool.h", "#define MAX(a, b) a\nstruct pool { int n; };\nchar *pool_take(int n);\n"),
        ("lib/pool.c", pool),
        ("src/net.cc", main),
    ];
    insta::assert_snapshot!(index(&files).await, @r"
    include/pool.h::MAX macro 1 1 1
    include/pool.h::pool type 2 2 1
    lib/pool.c::fill function 2 2 1
    lib/pool.c::pool_take function 3 7 2
    src/net.cc::Net class 3 6 1
    src/net.cc::Net.open method 4 4 1
    src/net.cc::Net.dial method 7 10 1
    --
    pool_take scope lib/pool.c fill
    pool_take import include/pool.h MAX
    Net.open scope src/net.cc Net.dial
    Net.dial scope lib/pool.c pool_take
    --
    lib/pool.c include/pool.h
    src/net.cc include/pool.h
    ");
}

#[tokio::test]
async fn java() {
    let pool = "package a.net;\npublic class Pool {\n  static Pool make() { return new Pool(); }\n  void take() { for (;;) { fill(); Dialer.dial(); } }\n  void fill() {}\n}\n";
    let main = "package a;\nimport a.net.Pool;\nimport java.util.List;\nclass Main {\n  void run() { Pool.make(); List.make(); }\n}\n";
    let files = [
        ("src/a/Main.java", main),
        ("src/a/net/Dialer.java", "class Dialer { static void dial() {} }\n"),
        ("src/a/net/Pool.java", pool),
    ];
    insta::assert_snapshot!(index(&files).await, @r"
    src/a/Main.java::Main class 4 6 1
    src/a/Main.java::Main.run method 5 5 1
    src/a/net/Dialer.java::Dialer class 1 1 1
    src/a/net/Dialer.java::Dialer.dial method 1 1 1
    src/a/net/Pool.java::Pool class 2 6 2
    src/a/net/Pool.java::Pool.make method 3 3 1
    src/a/net/Pool.java::Pool.take method 4 4 2
    src/a/net/Pool.java::Pool.fill method 5 5 1
    --
    Main.run import src/a/net/Pool.java Pool.make
    Pool.make scope src/a/net/Pool.java Pool
    Pool.take scope src/a/net/Dialer.java Dialer.dial
    Pool.take scope src/a/net/Pool.java Pool.fill
    --
    src/a/Main.java src/a/net/Pool.java
    ");
}

#[tokio::test]
async fn javascript_and_typescript() {
    let pool = "export interface Options {}\nexport class Pool {\n  take(): void { this.fill(); }\n  fill = () => a ?? b;\n}\nexport const make = () => new Pool();\n";
    let main = "import { make as build } from './net';\nconst old = require('../old.js');\nfunction App() {\n  build();\n  old.dial();\n}\n";
    let old = "function Net() {}\nNet.prototype.open = function () {};\nexports.dial = function () { new Net(); };\n";
    let files = [
        ("old.js", old),
        ("src/app.tsx", main),
        ("src/net/index.ts", "export * from './pool.js';\n"),
        ("src/net/pool.ts", pool),
    ];
    insta::assert_snapshot!(index(&files).await, @r"
    old.js::Net function 1 1 1
    old.js::Net.open method 2 2 1
    old.js::dial function 3 3 1
    src/app.tsx::App function 3 6 1
    src/net/pool.ts::Options type 1 1 1
    src/net/pool.ts::Pool class 2 5 2
    src/net/pool.ts::Pool.take method 3 3 1
    src/net/pool.ts::Pool.fill method 4 4 2
    src/net/pool.ts::make function 6 6 1
    --
    dial scope old.js Net
    App import src/net/pool.ts make
    App import old.js dial
    Pool.take scope src/net/pool.ts Pool.fill
    make scope src/net/pool.ts Pool
    --
    src/app.tsx old.js
    src/app.tsx src/net/index.ts
    src/net/index.ts src/net/pool.ts
    ");
}

#[tokio::test]
async fn what_an_anonymous_function_defines_is_its_own() {
    let repo = Repo::empty();
    let first = "import {delay} from 'timers';\nrun(() => {\n  const delay = () => 1;\n  Date.now = () => delay();\n});\nrun(() => delay());\n";
    let second = "class A {\n  #tick() {}\n  go() { this.#tick(); Date.now(); text(); }\n}\nconst a = {text: () => 1};\n";
    repo.commit("main", "Start", [add("a.js", first), add("b.js", second)]);
    assert_eq!(repo.sql(EDGES).await, "Date.now scope a.js delay\nA.go scope b.js A.tick");
    assert_eq!(repo.op("symbol_history", serde_json::json!({"symbol": "A.#tick"})).await.len(), 1);
}

#[tokio::test]
async fn ruby() {
    let pool = "module Net\n  class Pool\n    def self.make\n      new\n    end\n    def take\n      fill\n      fill(2) unless full?\n    end\n    def fill(n = 1); end\n  end\nend\n";
    let files =
        [("bin/run.rb", "require 'net/pool'\ndef run\n  Net::Pool.make\nend\n"), ("lib/net/pool.rb", pool)];
    insta::assert_snapshot!(index(&files).await, @r"
    bin/run.rb::run function 2 4 1
    lib/net/pool.rb::Net class 1 12 2
    lib/net/pool.rb::Net.Pool class 2 11 2
    lib/net/pool.rb::Net.Pool.make method 3 5 1
    lib/net/pool.rb::Net.Pool.take method 6 9 2
    lib/net/pool.rb::Net.Pool.fill method 10 10 1
    --
    run scope lib/net/pool.rb Net.Pool.make
    Net.Pool.take scope lib/net/pool.rb Net.Pool.fill
    --
    bin/run.rb lib/net/pool.rb
    ");
}

#[tokio::test]
async fn an_ambiguous_call_says_so_and_counts_for_no_file() {
    let repo = Repo::empty();
    let store = "class Store:\n    def save(self): pass\n";
    repo.commit(
        "main",
        "Start",
        [
            add("disk.py", store),
            add("cloud.py", format!("{store}    def upload_in_parts(self): pass\n")),
            add("user.py", "def work(store):\n    store.save()\n    store.upload_in_parts()\n"),
            add("main.py", "import user\n"),
            add("tests/test_disk.py", "import disk\n"),
        ],
    );
    repo.commit("main", "Edit", [add("main.py", "import user\nimport os\n")]);

    assert_eq!(
        repo.sql("SELECT name, resolution, candidates, callee FROM call_edges ORDER BY line").await,
        "save ambiguous 2 -\nupload_in_parts name 1 Store.upload_in_parts"
    );
    assert_eq!(
        repo.sql(
            "SELECT path, fan_in, blast_radius, churn FROM file_stats WHERE class = 'source' ORDER BY path"
        )
        .await,
        "cloud.py 0 2 1\ndisk.py 0 0 1\nmain.py 0 0 2\nuser.py 1 1 1"
    );
}

#[tokio::test]
async fn broken_minified_generated_and_deeply_nested_files_are_marked() {
    let repo = Repo::empty();
    repo.commit(
        "main",
        "Start",
        [
            add("broken.py", "def fine():\n    pass\n\ndef broken(:\n    ]]]\n"),
            add("bundle.js", "function a(){return b(1)};".repeat(40_000)),
            add("data.bin", "\0\x01"),
            add("deep.js", "f(\n".repeat(50_000) + &")\n".repeat(50_000)),
            add("made.go", "// Code generated by a tool. DO NOT EDIT.\npackage a\nfunc Made() {}\n"),
            add("wide.rs", "use a::{b::{c, d}, e};\n".repeat(5000)),
            add("script.lua", "function hidden() end\n"),
        ],
    );
    assert_eq!(
        repo.sql(
            "SELECT path, parsed, tokens > 0 AS counted FROM file_stats WHERE path <> 'deep.js' ORDER BY path"
        )
        .await,
        "broken.py with_errors true\nbundle.js minified true\ndata.bin unread -\nmade.go generated true\nscript.lua no_parser true\nwide.rs whole true"
    );
    assert_eq!(repo.sql("SELECT id FROM definitions WHERE name <> 'broken'").await, "broken.py::fine");
    assert_eq!(repo.sql("SELECT count(*) <= 200 AS is_bounded FROM calls").await, "true");
}

#[tokio::test]
async fn only_new_texts_are_parsed_and_an_idle_branch_only_when_named() {
    #[derive(Default, Clone)]
    struct Parsed(std::sync::Arc<std::sync::Mutex<usize>>);
    impl prlake::Progress for Parsed {
        fn begin(&self, step: &str, total: usize) {
            *self.0.lock().unwrap() += if step == "symbols" { total } else { 0 };
        }
    }
    let (repo, parsed) = (Repo::with_releases(&["1.x"]), Parsed::default());
    repo.wait_days(400);
    repo.commit("main", "Add", [add("src/a.rs", "fn a() {}\n"), add("src/b.rs", "fn b() {}\n")]);
    repo.fork("2.x");
    assert_eq!(repo.sql("SELECT DISTINCT branch FROM file_stats ORDER BY 1").await, "2.x\nmain");

    repo.squash_pr(7, "Fix overflow", [overflow_fix(), rename("src/a.rs", "src/c.rs")]);
    repo.engine().ingest(&repo.path(), Default::default(), parsed.clone()).await.unwrap();
    assert_eq!(*parsed.0.lock().unwrap(), 1);

    let arguments = serde_json::json!({"task": "total", "branch": "1.x"});
    let refusal = repo.try_op("context_pack", arguments.clone()).await.unwrap_err().to_string();
    assert_eq!(refusal, "the code of 1.x is not indexed; run `prlake ingest <path|url> --branch 1.x`");
    repo.ingest_with(|options| options.branches = vec!["1.x".into()]).await;
    assert_eq!(repo.op("context_pack", arguments).await[0]["symbol"], "total");
}

#[tokio::test]
async fn each_hunk_has_the_symbol_that_the_parser_finds_around_it() {
    let files = [
        ("a.c", "static int\nhelper(void)\n{\n  for_each(x) {\n    old();\n  }\n}\n"),
        ("a.cc", "class A {\n public:\n  int size() const {\n    if (x) {\n      old();\n    }\n  }\n};\n"),
        ("a.go", "package a\nfunc (p *Pool) Take() {\n\tdefer func() {\n\t\told()\n\t}()\n}\n"),
        (
            "A.java",
            "class A {\n    void take(int n) throws IOException {\n        synchronized (x) {\n            old();\n        }\n    }\n}\n",
        ),
        (
            "a.js",
            "Pool.prototype.take = function (n) {\n  items.forEach(function (x) {\n    old();\n  });\n};\n",
        ),
        ("a.py", "class A:\n    async def take(\n        self,\n    ):\n        old()\n"),
        ("a.rb", "class A\n  def self.take\n    old()\n  end\nend\n"),
        ("a.rs", "impl A {\n    pub(crate) fn take(&self) {\n        old();\n    }\n}\n"),
        ("a.ts", "export class A {\n  async take(n: number): Promise<void> {\n    old();\n  }\n}\n"),
        ("b.go", "package a\nfunc Take(old int) {\n}\n"),
        ("b.js", "class A {\n  #take(n) {\n    old();\n  }\n}\n"),
        ("b.rb", "def take!\n  old()\nend\n"),
        ("b.ts", "export const take = async (n: number) => {\n  old();\n};\n"),
    ];
    let repo = Repo::empty();
    repo.commit("main", "Start", files.map(|(path, text)| add(path, text)));
    repo.commit("main", "Edit", files.map(|(path, _)| edit(path, "old", "fresh")));
    let found = repo.sql("SELECT path, symbol FROM hunks WHERE deletions = 1 ORDER BY path").await;
    assert_eq!(
        found,
        repo.sql("SELECT path, name FROM definitions WHERE kind IN ('function', 'method') ORDER BY path")
            .await
    );
    assert_eq!(found.lines().count(), files.len());
}
