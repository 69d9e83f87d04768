//! Reads one line of a stack trace.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};

use super::pattern;

const PATH: &str = r"(?P<path>(?:[A-Za-z]:)?[^\s:()'`]+\.\w+)";

/// Each form of frame, and whether its traces end with the innermost one.
const FORMS: [(&str, bool); 10] = [
    // Python
    (r#"File "(?P<path>[^"]+)", line (?P<line>\d+),?(?: in (?P<name>[\w.]+))?"#, true),
    // pytest
    (r"^\s*PATH:(?P<line>\d+): (?:in (?P<name>[\w.]+)|\w*(?:Error|Exception|Warning)\w*)?\s*$", true),
    // Ruby
    (r"PATH:(?P<line>\d+):in [`'](?:[\w ()]+ in )?(?P<name>[\w:#.?!]+)?", false),
    // Java
    (r"\bat (?:\S+/)?(?P<name>[\w.$<>]+)\((?P<path>\w+\.(?:java|kt|scala|groovy)):(?P<line>\d+)\)", false),
    // V8
    (r"\bat (?:async |new )?(?P<name>[\w.$<>]+)(?: \[as \w+\])? \((?:\w+://)?PATH:(?P<line>\d+)", false),
    // Firefox and Safari
    (r"^\s*(?P<name>[\w.$]*)\S*@\w+://[^/]*PATH:(?P<line>\d+)", false),
    // gdb and the sanitizers
    (r"#\d+\s+(?:0x[0-9a-f]+ in )?(?P<name>[\w:~]+)(?:.*?\s(?:at )?PATH:(?P<line>\d+))?", false),
    // Valgrind
    (r"(?:at|by) 0x[0-9A-F]+: (?P<name>[\w:~]+).*\(PATH:(?P<line>\d+)\)", false),
    // Rust's panics and backtraces, and V8 with no function
    (r"(?:^\s*|panicked )at (?:'.*', )?(?:\w+://)?PATH:(?P<line>\d+)", false),
    // Go
    (r"^\s+(?P<path>\S+\.go):(?P<line>\d+)(?: \+0x|\s*$)", false),
];

static FRAMES: LazyLock<(RegexSet, Vec<Regex>)> = LazyLock::new(|| {
    // Unicode classes would take longer to compile than a task takes to read.
    let source = |form: &(&str, bool)| {
        form.0
            .replace("PATH", PATH)
            .replace(r"[\w", "[0-9A-Za-z_")
            .replace(r"\w", "[0-9A-Za-z_]")
            .replace(r"\d", "[0-9]")
            .replace(r"\b", r"(?-u:\b)")
    };
    let sources = FORMS.each_ref().map(source);
    (RegexSet::new(&sources).expect("valid patterns"), sources.iter().map(|source| pattern(source)).collect())
});
/// Go and Rust name the function on the line before its place.
static CALLER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\s*(?:[0-9]+:\s+(?:0x[0-9a-f]+ - )?(\S.*?)(?:::h[0-9a-f]{16})?|(?:created by )?(\S+?)(?:\([^()]*\)| in goroutine [0-9]+))\s*$",
    )
});

#[derive(Debug)]
pub(super) struct Frame {
    pub path: Option<String>,
    pub line: Option<i64>,
    /// As the trace spells it, with its type and package.
    pub function: Option<String>,
    pub is_innermost_last: bool,
}

impl Frame {
    pub fn read(line: &str, previous: &str) -> Option<Self> {
        if !line.contains([':', '#', '"']) || !line.contains(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let form = FRAMES.0.matches(line).into_iter().next()?;
        let found = FRAMES.1[form].captures(line)?;
        let part = |name| found.name(name).map(|part| part.as_str()).filter(|part| !part.is_empty());
        // `#12 fixed` is an issue, and a frame with no place has an address.
        if part("path").is_none() && !line.contains(" 0x") {
            return None;
        }
        let caller = || CALLER.captures(previous)?.iter().skip(1).flatten().next().map(|name| name.as_str());
        Some(Self {
            path: part("path").map(str::to_owned),
            line: part("line").and_then(|line| line.parse().ok()),
            function: part("name")
                .or_else(|| caller().filter(|_| form >= FORMS.len() - 2))
                .map(str::to_owned),
            is_innermost_last: FORMS[form].1,
        })
    }
}
