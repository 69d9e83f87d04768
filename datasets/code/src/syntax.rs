//! Parses a text and runs its language's query. The captures are:
//!
//! | Capture | Is |
//! |---|---|
//! | `@function`, `@class`, `@type`, `@module`, `@macro`, `@constant` | a definition, with its `@name`, and perhaps the `@owner` type and the `@receiver` variable of a method |
//! | `@members` | a block that adds methods to the type `@name` |
//! | `@member` | the name of a function that belongs to an object with no type |
//! | `@block` | an anonymous function, whose definitions are its own |
//! | `@private` | a definition that other files cannot name |
//! | `@call` | a name that is called, with its `@qualifier` |
//! | `@import` | a module, with `@import.name`, `@import.alias` or `@import.all` |
//! | `@import.path` | a module and a name in one |
//! | `@import.group` | imports that share an `@import.prefix` |
//! | `@branch` | a point where control divides |
//!
//! Where two patterns capture the same name, the first one counts.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, Parser, QueryCursor, QueryCursorOptions, StreamingIterator};

use super::Language;

/// tree-sitter reports after each hundred steps. Real code takes under one step a byte.
const BYTES_PER_REPORT: usize = 20;
/// Steps bound the work alike on every machine, but one step can be slow in deep nesting.
const LONGEST_PARSE: Duration = Duration::from_secs(5);
/// Nodes that are nested deeper are assumed to be data, and are not queried.
const DEEPEST: u32 = 200;
pub(super) const DEFINITIONS: [&str; 7] =
    ["function", "class", "type", "module", "macro", "constant", "members"];

/// A captured node.
#[derive(Debug, Clone)]
pub(super) struct Span<'a> {
    pub text: &'a str,
    pub bytes: Range<usize>,
    pub first_line: i64,
    pub last_line: i64,
}

/// The captures of one pattern, by name.
#[derive(Debug)]
pub(super) struct Match<'a>(Vec<(&'static str, Span<'a>)>);

impl<'a> Match<'a> {
    pub fn get(&self, capture: &str) -> Option<&Span<'a>> {
        self.0.iter().find(|(name, _)| *name == capture).map(|(_, span)| span)
    }

    pub fn text(&self, capture: &str) -> Option<&'a str> {
        self.get(capture).map(|span| span.text)
    }
}

/// What a query found, each kind in the order of the text.
#[derive(Debug, Default)]
pub(super) struct Syntax<'a> {
    pub has_errors: bool,
    pub matches: Vec<Match<'a>>,
    /// Where each branch starts.
    pub branches: Vec<usize>,
}

fn span<'a>(node: Node<'_>, text: &'a str) -> Span<'a> {
    let (start, end) = (node.start_position(), node.end_position());
    Span {
        text: text.get(node.byte_range()).unwrap_or_default(),
        bytes: node.byte_range(),
        first_line: start.row as i64 + 1,
        // A directive takes in the end of its line.
        last_line: (end.row + usize::from(end.column > 0)).max(start.row + 1) as i64,
    }
}

impl<'a> Syntax<'a> {
    /// `None` if the text takes too long.
    pub fn of(language: &'static Language, text: &'a str) -> Option<Self> {
        let (began, reports_left) =
            (Instant::now(), std::cell::Cell::new(1000 + text.len() / BYTES_PER_REPORT));
        let count_report = || {
            reports_left.set(if began.elapsed() < LONGEST_PARSE {
                reports_left.get().saturating_sub(1)
            } else {
                0
            });
            if reports_left.get() == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let mut parser = Parser::new();
        parser.set_language(&(language.grammar)()).ok()?;
        let tree = parser.parse_with_options(
            &mut |at, _| text.as_bytes().get(at..).unwrap_or_default(),
            None,
            Some(ParseOptions::new().progress_callback(&mut |_| count_report())),
        )?;

        let (query, mut cursor) = (language.query(), QueryCursor::new());
        cursor.set_max_start_depth(Some(DEEPEST));
        let mut progress = |_: &_| count_report();
        let options = QueryCursorOptions::new().progress_callback(&mut progress);
        let mut found = cursor.matches_with_options(query, tree.root_node(), text.as_bytes(), options);
        let mut syntax = Self { has_errors: tree.root_node().has_error(), ..Self::default() };
        let mut by_position: BTreeMap<(usize, &str), (usize, Match<'a>)> = BTreeMap::new();
        while let Some(next) = found.next() {
            let name = |index: u32| query.capture_names()[index as usize];
            if let [only] = next.captures()
                && name(only.index) == "branch"
            {
                syntax.branches.push(only.node.start_byte());
                continue;
            }
            let own = Match(
                next.captures()
                    .iter()
                    .map(|capture| (name(capture.index), span(capture.node, text)))
                    .collect(),
            );
            let keys =
                ["name", "call", "import.name", "import.path", "import", "import.prefix", "private", "block"];
            let Some(key) = keys.into_iter().find_map(|key| Some((own.get(key)?.bytes.start, key))) else {
                continue;
            };
            if by_position.get(&key).is_none_or(|(pattern, _)| next.pattern_index < *pattern) {
                by_position.insert(key, (next.pattern_index, own));
            }
        }
        syntax.branches.sort_unstable();
        syntax.matches = by_position.into_values().map(|(_, own)| own).collect();
        (reports_left.get() > 0).then_some(syntax)
    }
}
