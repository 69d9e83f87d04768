//! Scopes and qualified names, for reading both definitions and calls.

use std::ops::Range;

pub(super) const LONGEST_NAME: usize = 200;
/// How many siblings are skipped in the search for an enclosing scope. The bound keeps the search linear.
pub(super) const MOST_SIBLINGS: usize = 500;

/// A definition, or a block of methods, that may contain other definitions.
pub(super) struct Scope<'a> {
    pub bytes: Range<usize>,
    pub qualified_name: String,
    /// The number of its symbol. For a block of methods, that of the enclosing definition.
    pub symbol: Option<i64>,
    /// The bytes in which its unqualified name refers to it. `None` for a method.
    pub visible: Option<Range<usize>>,
    pub has_methods: bool,
    pub receiver: Option<&'a str>,
}

/// `*pool::Conn<T>` gives `pool` and `Conn`.
pub(super) fn name_parts(written: &str) -> Vec<&str> {
    let parts = written.split("::").flat_map(|part| part.split('.'));
    let plain = parts.map(|part| {
        let part =
            if part.starts_with("operator") { part } else { part.split(['<', '[']).next().unwrap_or(part) };
        part.rsplit([' ', '*', '&'])
            .next()
            .filter(|_| !part.starts_with("operator"))
            .unwrap_or(part)
            .trim()
            .trim_start_matches(['#', ':'])
    });
    plain.filter(|part| !part.is_empty() && part.len() <= LONGEST_NAME).collect()
}
