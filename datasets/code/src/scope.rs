//! Scopes and qualified names, for reading both definitions and calls.

use std::ops::Range;

pub(super) const LONGEST_NAME: usize = 200;
/// How many neighbours are passed over in the search for what is around something. This keeps it linear.
pub(super) const MOST_SIBLINGS: usize = 500;

/// A definition, or a block of methods, that later ones may be in.
pub(super) struct Scope<'a> {
    pub bytes: Range<usize>,
    pub qualified_name: String,
    /// Itself, or for a block of methods the definition around it.
    pub symbol: Option<i64>,
    /// Where its bare name means it. A method's never does.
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
