//! Each function as SQL sees it: its manual, its types and its loop over Arrow arrays.

mod ancestry;
mod dependencies;
mod edits;
mod hunks;
mod names;
mod prose;
mod rarity;
mod search;

pub use ancestry::SharedGraph;

use crate::Function;

/// The functions that depend only on their arguments.
pub fn pure_functions() -> Vec<Function> {
    vec![
        rarity::tokens(),
        rarity::rarity(),
        rarity::rarity_score(),
        rarity::backport_likelihoods(),
        search::search_terms(),
        search::name_terms(),
        search::task_terms(),
        search::term_hits(),
        search::code_references(),
        search::blamed_changes(),
        search::closed_issues(),
        search::checked_names(),
        hunks::hunk_presence(),
        hunks::hunk_blocks(),
        hunks::hunk_lines(),
        hunks::patch_id(),
        hunks::edit_keys(),
        hunks::line_keys(),
        edits::hunk_symbols(),
        edits::diff_hunks(),
        edits::trace_lines(),
        edits::repaired_lines(),
        edits::line_origins(),
        ancestry::reaches(),
        names::version_key(),
        names::package_name(),
        names::branch_for(),
        names::file_class(),
        names::advisory_ids(),
        names::change_url(),
        names::is_bot(),
        dependencies::dependency_updates(),
        dependencies::dependency_versions(),
        dependencies::compare_versions(),
        prose::token_count(),
        prose::markdown_text(),
        prose::markdown_code(),
        prose::one_line(),
        prose::shell_word(),
    ]
}

/// The functions that take commit ids.
pub fn ancestry_functions(graph: &SharedGraph) -> Vec<Function> {
    vec![ancestry::is_ancestor(graph.clone()), ancestry::merge_base(graph.clone())]
}
