//! Indentation, in the languages where it decides what a line belongs to.

use super::line::{indent, is_comment};
use super::{Hunk, Side};

/// Whether the added lines stand in the same blocks in `found`, which holds the hunk's after image
/// but for whitespace. The width of an indent may differ. Always true of code with braces.
pub(super) fn has_same_nesting<'a>(hunk: &Hunk<'_>, found: impl Iterator<Item = &'a str>) -> bool {
    let ends_with = |ends: &[char]| hunk.lines.iter().any(|line| line.1.trim_end().ends_with(ends));
    if ends_with(&['{', ';']) || !ends_with(&[':']) {
        return true;
    }
    let wanted = hunk.lines.iter().filter(|line| line.0 != Side::Removed && !line.1.trim().is_empty());
    let pairs: Vec<_> =
        wanted.zip(found.filter(|text| !text.is_empty())).filter(|pair| !is_comment(pair.1)).collect();
    pairs.windows(2).all(|window| {
        let [(&(side, above), found_above), (&(next_side, below), found_below)] = [window[0], window[1]];
        let is_edited = side == Side::Added || next_side == Side::Added;
        let is_one_statement =
            above.trim_end().ends_with(['(', '[', ',', '\\']) || below.trim_start().starts_with([')', ']']);
        !is_edited
            || is_one_statement
            || indent(above).cmp(&indent(below)) == indent(found_above).cmp(&indent(found_below))
    })
}
