//! What the names in an answer mean, in words. The terminal and the dashboard both take them from here.
//!
//! Each is a clause, with no capital and no full stop, so that it fits a table's cell as well as a sentence.

use serde_json::{Value, json};

/// Names, each with its clause.
#[derive(Debug, Clone, Copy)]
pub struct Wording(&'static [(&'static str, &'static str)]);

impl Wording {
    /// The clause for a name. An unknown name stands for itself.
    pub fn of(self, name: &str) -> &str {
        self.0.iter().find(|entry| entry.0 == name).map_or(name, |entry| entry.1)
    }

    fn to_json(self) -> Value {
        self.0.iter().copied().collect()
    }
}

/// Every wording, by the column that has its names.
pub fn all() -> Value {
    json!({
        "reason": REASONS.to_json(),
        "why": MOTIVES.to_json(),
        "finding": FINDINGS.to_json(),
        "cause_basis": CAUSE_BASES.to_json(),
        "cause": SKIP_CAUSES.to_json(),
    })
}

/// The `reason` of a verdict.
pub const REASONS: Wording = Wording(&[
    ("in_ancestry", "the branch contains the fix's own commits"),
    ("backported", "a change on the branch is recorded as its backport"),
    ("backport_rewritten", "only a record says so: its backport has none of the fix's hunks"),
    ("same_patch", "a change on the branch removes and adds the same lines"),
    ("same_edit", "the branch made the same edits, perhaps adapted, squashed or split"),
    ("same_subject", "a change on the branch has the fix's title, and the old lines are gone"),
    ("same_advisory", "the branch has its own update for the same advisories"),
    ("fix_version", "only its issue's fix version says so"),
    ("fix_absent", "the old code is still on the branch"),
    ("code_diverged", "the place holds neither the old lines nor the new; port it by hand, or dismiss it"),
    ("partial", "the branch has only a part of the fix"),
    ("backport_reverted", "the branch had the fix and took it out"),
    ("merge_dropped", "a merge brought the fix's commits, but not its edits"),
    ("symbol_present", "the function or file is on the branch"),
    ("code_absent", "the code is not on the branch, after following renames and moves"),
    ("cause_absent", "it names its cause, and the branch never got that change"),
    ("introduced_later", "the lines that it repairs came after the fork, and the branch never got them"),
    ("patch_present", "the branch has the fixed lines, with no backport to name"),
    ("fix_replaced", "a later change replaced the fix, and the branch has that one"),
    ("version_present", "the branch has the fixed version of the dependency, or a later one"),
    ("no_edits", "the change is empty"),
    ("backport_open", "its backport is an open pull request"),
    ("backport_branch", "a bot has pushed a branch with its backport"),
    ("diff_unread", "a diff that is needed was not read"),
    ("file_unreadable", "a file is binary, too large, or absent from the clone"),
    ("record_conflicts", "a record says it is fixed, but the old code stands"),
]);

/// `why` a fix matters to a branch.
pub const MOTIVES: Wording = Wording(&[
    ("security", "it is about security"),
    ("marked", "it is marked for backport"),
    ("on_older_branch", "an older branch has it"),
    ("follow_up", "it repairs a change that the branch got"),
    ("partly_backported", "the branch has a part of it"),
    ("branch_only", "it was made on a branch, and the trunk lacks it"),
    ("fix_fragment", "it adds a changelog entry for a fix"),
    ("fix_title", "its title reads like a fix"),
    ("fix_text", "its description reads like a fix"),
    ("likely", "it is like the changes that were backported before"),
    ("change", "nothing marks it as a fix"),
]);

/// The `finding` for a hunk on a branch.
pub const FINDINGS: Wording = Wording(&[
    ("applied", "applied"),
    ("rewritten", "applied, then rewritten"),
    ("lacking", "the old code is there"),
    ("diverged", "the place holds other code"),
    ("newer_code", "its code was written later"),
    ("new_code", "the new file or declaration is not there"),
    ("no_code", "no such code"),
    ("unreadable", "unreadable"),
]);

/// The `cause_basis`: how the cause of a fix is known.
pub const CAUSE_BASES: Wording = Wording(&[
    ("trailer", "the fix names it in a trailer"),
    ("text", "the fix names it in its text"),
    ("lines", "it wrote the lines that the fix repairs"),
]);

/// The `cause` for which something could not be checked.
pub const SKIP_CAUSES: Wording = Wording(&[
    ("no_mirror", "the clone is no longer where it was ingested"),
    ("no_forge_data", "git does not record them; run `prlake backfill-prs`"),
    ("forge_stale", "GitHub was last read over a day before the newest change; run `prlake ingest`"),
    ("tracker_unavailable", "it could not be read; see `prlake status`"),
    ("no_token", "GitHub was read without a token"),
    ("not_permitted", "the token may not read them, or the repository has turned them off"),
    ("not_wanted", "the setting github_builds is off"),
    ("period", "only a period was read; widen `backfill-prs --months` or `ingest --since`"),
    ("earlier_release", "an earlier release did not read them; run `prlake backfill-prs`"),
    ("not_linked", "no tracker is linked; see `prlake tracker link`"),
    ("not_listed", "GitHub would not list them all"),
    ("not_served", "GitHub failed to serve some; `prlake backfill-prs` names them, and tries again"),
    ("runs_begin_later", "the lake's runs begin after the change landed, and GitHub removes old runs"),
    ("rate_limited", "GitHub's rate limit was reached; run `prlake ingest`"),
    ("failed", "the last sync failed; see `prlake status`"),
    ("not_made", "run `prlake ingest`, with the setting metrics on"),
    ("out_of_date", "what it is made from has changed since; run `prlake ingest`"),
    ("clone_behind", "the clone is behind GitHub; fetch, and ingest again"),
    ("unfinished", "the last sync was cut; run `prlake ingest`"),
    ("diff_unread", "their diffs are older than `prlake ingest --since`; ingest again without it"),
    ("file_unreadable", "a file is binary, too large, or absent from the clone"),
    ("trail_lost", "a diff of the file was not read, or is older than `prlake ingest --since`"),
    ("not_recorded", "an earlier release stored it without them; store a new one"),
    ("stored_earlier", "a branch has moved since the report was stored; store a new one"),
    ("no_repo", "the repository was never ingested"),
    ("trunk_not_readable", "the trunk may not be read"),
    ("not_granted", "only some branches may be read"),
    ("none_granted", "the branches that may be read have no record of them"),
    ("not_indexed", "the code is not indexed; ingest again"),
    ("not_ingested", "only the clone has them"),
    ("not_in_lake", "the advisory names a commit that the lake lacks; ingest its branch"),
    ("no_title", "the change has none; give --title"),
    ("no_paths", "the change has no list of files"),
    ("paths_maybe_cut", "the list of files is at the forge's cap"),
    ("paths_not_read", "the change has more files than the setting rationale_files"),
    ("paths_at_row_ceiling", "a file has as many rows as the setting rationale_file_rows"),
    ("rows_not_read", "more rows have names to check than the setting rationale_rows"),
    (
        "links_not_read",
        "the code index lacks a changed file, so rows attached through its symbols are missing",
    ),
    ("diff_cut", "the diff is longer than the setting rationale_characters"),
    ("diff_malformed", "a hunk miscounts its lines"),
    ("value_cut", "the text of a row was too long to keep whole"),
    ("timeout", "it took longer than its setting allows"),
    ("no_tracker", "the lake has none; run `prlake backfill-prs` or `prlake tracker link`"),
    ("not_merged", "the fix is not merged, so only its files count"),
    ("no_model", "its model is not on this machine; `prlake embed` fetches it"),
    (
        "not_embedded",
        "some candidates have no vector; run `prlake embed`, or `prlake embed --since` for old ones",
    ),
    ("model_unreadable", "its model could not be loaded; `prlake embed` says why"),
    ("not_configured", "the setting rerank_url is empty"),
    ("token_refused", "the address in rerank_url answered 401 or 403; check rerank_token"),
    ("request_refused", "the address in rerank_url answered 400, 404 or 422; check it, and set rerank_model"),
    ("endpoint_busy", "the address in rerank_url answered 429; try again later"),
    ("endpoint_failed", "the address in rerank_url did not answer, or refused"),
    ("malformed_reply", "the model's reply was not a ranking"),
    ("unknown_candidate", "the model named a candidate that it was not given"),
]);
