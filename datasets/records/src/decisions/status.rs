//! Reads the words that people use for the status of a decision.

/// The value of `status` for a word that people use. `None` if it is not one.
pub(super) fn parse_status(written: &str) -> Option<&'static str> {
    let written = written.to_lowercase();
    let words = || written.split(|c: char| !c.is_alphabetic());
    let has = |known: &[&str]| words().any(|word| known.contains(&word));
    // "Accepted. Superseded by 7" is retired, and "Accepted. Supersedes 5" is not.
    if has(&[
        "retired",
        "superseded",
        "superceded",
        "deprecated",
        "rejected",
        "obsolete",
        "withdrawn",
        "replaced",
        "inactive",
    ]) {
        Some("retired")
    } else if has(&["conflicted", "disputed"]) {
        Some("conflicted")
    } else if has(&[
        "active",
        "accepted",
        "approved",
        "adopted",
        "decided",
        "implemented",
        "amended",
        "final",
        "done",
    ]) {
        Some("active")
    } else {
        has(&["proposed", "draft", "pending", "review", "discussion", "wip"]).then_some("proposed")
    }
}

pub(super) fn unknown_status(written: &str) -> String {
    format!("{written:?} is not a status; write active, conflicted, proposed or retired")
}
