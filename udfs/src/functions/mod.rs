//! The SQL face of each function: its manual, its types and its loop over Arrow arrays.

mod ancestry;
mod hunks;
mod names;
mod rarity;

pub use ancestry::SharedGraph;

use crate::Function;

/// The functions that depend only on their arguments.
pub fn pure_functions() -> Vec<Function> {
    vec![
        rarity::tokens(),
        rarity::rarity(),
        rarity::rarity_score(),
        hunks::hunk_presence(),
        hunks::hunk_lines(),
        hunks::patch_id(),
        hunks::edit_keys(),
        hunks::line_keys(),
        ancestry::reaches(),
        names::version_key(),
        names::file_class(),
    ]
}

/// The functions that take commit ids.
pub fn ancestry_functions(graph: &SharedGraph) -> Vec<Function> {
    vec![ancestry::is_ancestor(graph.clone()), ancestry::merge_base(graph.clone())]
}
