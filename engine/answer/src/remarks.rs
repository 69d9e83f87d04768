//! Says in sentences what an answer could not check.

use crate::answer::Part;

impl Part {
    /// The notes, and what could not be checked, as sentences.
    pub fn remarks(&self) -> Vec<String> {
        let skipped = self.skipped.iter().map(|skipped| {
            let why = match skipped.cause.as_str() {
                "no_mirror" => "the clone is no longer where it was ingested",
                "no_forge_data" => "git does not record them; run `prlake backfill-prs`",
                "forge_stale" => {
                    "GitHub was last read over a day before the newest change; run `prlake ingest`"
                }
                "tracker_unavailable" => "it could not be read; see `prlake status`",
                "no_token" => "GitHub was read without a token",
                "not_permitted" => "the token may not read them",
                "not_wanted" => "the setting github_builds is off",
                "unfinished" => "the last sync was cut; run `prlake ingest`",
                "diff_unread" => "their diffs were not read; ingest again without --since",
                "file_unreadable" => "a file is binary, too large, or absent from the clone",
                "trail_lost" => "a diff of the file was not read, or is older than --since",
                "not_recorded" => "an earlier release stored it without them; store a new one",
                "stored_earlier" => "a branch has moved since the report was stored; store a new one",
                "no_repo" => "the repository was never ingested",
                "trunk_not_readable" => "the trunk may not be read",
                "not_granted" => "only some branches may be read",
                "not_indexed" => "the code is not indexed; ingest again",
                "not_ingested" => "only the clone has them",
                "not_in_lake" => "the advisory names a commit that the lake lacks; ingest its branch",
                "no_title" => "the change has none; give --title",
                "no_paths" => "the change has no list of files",
                "paths_maybe_cut" => "the list of files is at the forge's cap",
                "paths_not_read" => "the change has more files than the setting rationale_files",
                "paths_at_row_ceiling" => "a file has as many rows as the setting rationale_file_rows",
                "rows_not_read" => "more rows have names to check than the setting rationale_rows",
                "links_not_read" => {
                    "the code index lacks a changed file, so rows attached through its symbols are missing"
                }
                "diff_cut" => "the diff is longer than the setting rationale_characters",
                "diff_malformed" => "a hunk miscounts its lines",
                "value_cut" => "the text of a row was too long to keep whole",
                "timeout" => "it took longer than its setting allows",
                "no_tracker" => "the lake has none; run `prlake backfill-prs` or `prlake tracker link`",
                "not_merged" => "the fix is not merged, so only its files count",
                "no_model" => "its model is not on this machine; `prlake embed` fetches it",
                "not_embedded" => {
                    "some candidates have no vector; run `prlake embed`, with --since for old ones"
                }
                "model_unreadable" => "its model could not be loaded; `prlake embed` says why",
                "not_configured" => "the setting rerank_url is empty",
                "endpoint_failed" => "the address in rerank_url did not answer, or refused",
                "malformed_reply" => "the model's reply was not a ranking",
                "unknown_candidate" => "the model named a candidate that it was not given",
                cause => cause,
            };
            format!("Not checked: {} ({why}).", skipped.leg.replace('_', " "))
        });
        self.notes.iter().cloned().chain(skipped).collect()
    }
}
