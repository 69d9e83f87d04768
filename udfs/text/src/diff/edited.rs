//! Finds the definitions that a hunk edits.

use super::line::indent;
use super::symbol::{definition_name, is_label};
use super::{Hunk, Side};

/// The innermost definitions whose lines a hunk edits, as far as its header and lines show them.
pub fn edited_definitions<'a>(hunk: &Hunk<'a>) -> Vec<&'a str> {
    let mut names: Vec<&str> = Vec::new();
    for side in [Side::Removed, Side::Added] {
        // The header's definition holds the first edit, and is known to end only at the margin.
        let mut open: Vec<(usize, &str)> = Vec::from_iter(hunk.symbol.map(|name| (0, name)));
        let mut has_edited = false;
        for &(own_side, line) in hunk.lines.iter().filter(|line| !line.1.trim().is_empty()) {
            has_edited |= own_side != Side::Context;
            if own_side != side && own_side != Side::Context {
                continue;
            }
            let (defined, text) = (definition_name(line), line.trim());
            let is_inside = text.starts_with(['{', '}', ')', '#']) || text == "end" || is_label(line);
            if defined.is_some() || (has_edited && !is_inside) {
                open.retain(|&(depth, _)| depth < indent(line));
            }
            open.extend(defined.map(|name| (indent(line), name)));
            let edited = open.last().filter(|_| own_side == side && !text.starts_with('@'));
            names.extend(edited.map(|innermost| innermost.1).filter(|name| !names.contains(name)));
        }
    }
    names
}
