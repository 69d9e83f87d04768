//! The code index. What a text holds is stored once per blob, and what follows from a whole tree
//! once per branch.

table! {
    /// A text that was indexed: a source, test, docs, build or config file at the tip of a branch.
    Outline in "outlines" by Repo {
        /// The text, in `blobs`.
        blob_id: String,
        /// The class of its files, as in `blobs`.
        class: String,
        /// The language that its path names, if it has a parser.
        language: Option<String>,
        /// `whole` or `with_errors`; or why it has no symbols: `no_parser`, `minified`, `generated`,
        /// `too_complex` or `unread` (binary, too large or absent).
        parsed: String,
        /// Its `token_count`.
        tokens: Option<i64>,
        /// How many lines it has.
        line_count: Option<i64>,
    }
}

table! {
    /// A definition in a text. The view `definitions` adds its branch and path.
    Symbol in "symbols" by Repo {
        /// The text, in `blobs`.
        blob_id: String,
        /// Its place among the text's definitions, from 0.
        number: i64,
        /// The number of the definition around it.
        parent: Option<i64>,
        /// Its name.
        name: String,
        /// Its name after those of the types and functions that it is in, joined by dots.
        qualified_name: String,
        /// `function`, `method`, `class`, `type`, `module`, `macro` or `constant`.
        kind: String,
        /// Whether other files cannot name it, as with C's `static` or inside an anonymous function.
        is_private: bool,
        /// Its first line.
        start_line: i64,
        /// Its last line.
        end_line: i64,
        /// One more than the branches, loops and short-circuit operators in it.
        complexity: i64,
        /// The `token_count` of its lines.
        tokens: i64,
    }
}

table! {
    /// A call as a text writes it. `call_edges` says what it calls.
    Call in "calls" by Repo {
        /// The text, in `blobs`.
        blob_id: String,
        /// Its line.
        line: i64,
        /// The number of the symbol that it is in.
        caller: Option<i64>,
        /// The name that it calls.
        name: String,
        /// What comes before the name: a dotted name, `self` for the method's own object, or `?`
        /// for any other expression.
        qualifier: Option<String>,
        /// The number of the text's own symbol that a bare name means there.
        local: Option<i64>,
    }
}

table! {
    /// An import, include or `use` as a text writes it. `import_edges` says what it imports.
    Import in "imports" by Repo {
        /// The text, in `blobs`.
        blob_id: String,
        /// Its line.
        line: i64,
        /// The module, package or file.
        module: String,
        /// What it takes from there, or `*` for everything. Null for the module itself.
        name: Option<String>,
        /// The name that it gives to that, if it is another.
        alias: Option<String>,
    }
}

table! {
    /// A function, or a stretch of up to 80 lines, as it is searched. Tests have none.
    Passage in "passages" by Repo {
        /// The text, in `blobs`.
        blob_id: String,
        /// Its first line, which may be of the comment above a function.
        start_line: i64,
        /// Its last line.
        end_line: i64,
        /// The number of the symbol that it is, or is part of.
        symbol: Option<i64>,
        /// The `token_count` of its lines.
        tokens: i64,
        /// How many stems it has.
        term_count: i64,
        /// The `search_terms` of its symbol's qualified name and its lines.
        terms: String,
    }
}

table! {
    /// An indexed file at the tip of a branch, and how the rest of the branch depends on it.
    FileStats in "file_stats" by Branch {
        /// Its path.
        path: String,
        /// The `file_class` of the path.
        class: String,
        /// Its text, in `blobs` and `outlines`.
        blob_id: String,
        /// As in `outlines`.
        language: Option<String>,
        /// As in `outlines`.
        parsed: String,
        /// Its `token_count`.
        tokens: Option<i64>,
        /// How many lines it has.
        line_count: Option<i64>,
        /// How many files import it, tests aside.
        fan_in: i64,
        /// How many files import or call it, directly or through others, tests aside.
        blast_radius: i64,
        /// How many changes touched its path in the 365 days up to the tip.
        churn: i64,
    }
}

table! {
    /// A function, and something in the branch that it calls. Calls of other code are left out.
    CallEdge in "call_edges" by Branch {
        /// The file that calls.
        path: String,
        /// The line of the first such call.
        line: i64,
        /// The qualified name of the symbol that calls. Null outside any.
        caller: Option<String>,
        /// That symbol's first line.
        caller_start: Option<i64>,
        /// That symbol's last line.
        caller_end: Option<i64>,
        /// The name that it calls.
        name: String,
        /// How the callee was found: by `scope`, by `import`, or by a `name` that only it has. A call
        /// that is `ambiguous` has no callee.
        resolution: String,
        /// How many definitions the call could mean.
        candidates: i64,
        /// The callee's file.
        callee_path: Option<String>,
        /// Its qualified name.
        callee: Option<String>,
        /// Its first line.
        callee_start: Option<i64>,
        /// Its last line.
        callee_end: Option<i64>,
    }
}

table! {
    /// A file, and another in the branch that it imports. An import of a Go package counts for each of its files.
    ImportEdge in "import_edges" by Branch {
        /// The file that imports.
        path: String,
        /// The file that is imported.
        imported_path: String,
    }
}
