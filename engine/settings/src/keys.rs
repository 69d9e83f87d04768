//! The keys of `prlake.toml`, and their defaults.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::patterns;
use crate::schema::Shape;

/// What a release branch is still asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Policy {
    /// Every wanted fix.
    Active,
    /// Security fixes, and those marked for it by name.
    Security,
    /// Nothing.
    Eol,
}

/// Text that is never shown.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct Secret(String);

impl Secret {
    /// The text, for the request that needs it.
    #[doc(hidden)]
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("hidden")
    }
}

/// The keys of `prlake.toml`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Settings {
    /// The lake: a folder, relative to the settings file, or an `s3://`, `gs://` or `az://` URL. The default
    /// is in the user's data folder.
    pub lake: Option<String>,
    /// How many MiB of a bucket's files are kept in the user's cache folder.
    pub cache_mib: u32,
    /// How long a writer to a bucket may be silent before another takes its place.
    pub lease_seconds: u32,
    /// Whether each table is also a Delta Lake table, in the lake's folder `_delta`. `false` removes that folder.
    /// The default leaves the lake as it is. In a repository's own file, it holds only for a lake that the file names.
    pub delta: Option<bool>,
    /// The memory that queries may use before they spill. The default is three quarters of the machine's,
    /// and for a server 2,048.
    pub max_memory_mib: Option<u32>,
    /// The trunk, if it is not the default branch.
    pub trunk: Option<String>,
    /// Globs of release branches, beside those that are found by their names.
    pub branches: Vec<String>,
    /// The paths and URLs that `prlake worker` keeps fresh. Paths are relative to the settings file.
    pub repos: Vec<String>,
    /// How many minutes the worker pauses between passes.
    pub worker_minutes: u32,
    /// The token for `github_api_url`, or else for github.com.
    #[serde(skip_serializing)]
    pub github_token: Option<Secret>,
    /// The address of GitHub's REST API, if it is not the usual one for the remote's host. It is not
    /// read from a repository's own file.
    pub github_api_url: Option<String>,
    /// Whether to read the runs of GitHub Actions, which cost a request for each hundred.
    pub github_builds: bool,
    /// How long one sync may wait for GitHub's rate limits, in all. A limit lifts within an hour.
    pub github_wait_minutes: u32,
    /// How many seconds a tracker's file may take to read.
    pub tracker_seconds: u32,
    /// How many days a report covers, back from the newest change. A wanted fix that is still open is listed
    /// however old it is.
    pub days: u32,
    /// Whether writes keep the table `verdicts` up to date, and questions read it. Without it an ingest is quicker, and
    /// every question judges anew.
    pub ledger: bool,
    /// Whether writes keep `pr_metrics` and the other tables of metrics up to date.
    pub metrics: bool,
    /// A CSV file that puts people in teams, for every repository that has no `.prlake/teams.csv`. It is not read from a
    /// repository's own file.
    pub teams_file: Option<String>,
    /// After this many days with no commit or tag, a branch is end-of-life.
    pub idle_days: u32,
    /// A branch with no work since a newer one was released is end-of-life after this many days.
    pub grace_days: u32,
    /// The policy of each branch, version or glob, where the inferred one is wrong. The longest
    /// key that matches wins.
    pub policies: BTreeMap<String, Policy>,
    /// The branch that each branch, version or glob takes its fixes from, where the inferred one is wrong.
    /// The longest key that matches wins.
    pub parents: BTreeMap<String, String>,
    /// A title, commit message or changelog path that is about security.
    pub security_pattern: String,
    /// A label that is about security.
    pub security_label_pattern: String,
    /// A line of a commit message that asks for a backport. If it names versions, it asks for the
    /// branches from the oldest of them on.
    pub marker_pattern: String,
    /// A label that asks for a backport, read in the same way.
    pub label_pattern: String,
    /// A label, or a line of a commit message, that dismisses a change. If it names versions, it does so for
    /// their branches only.
    pub no_backport_pattern: String,
    /// A title that reads like a fix.
    pub fix_title_pattern: String,
    /// A commit message that reads like a fix.
    pub fix_text_pattern: String,
    /// The title of a change that is not a fix, whatever else it says.
    pub chore_pattern: String,
    /// The path of a changelog fragment that announces a fix.
    pub fix_fragment_pattern: String,
    /// The path of a changelog fragment that announces anything else.
    pub feature_fragment_pattern: String,
    /// The path of a changelog, or of a fragment of one.
    pub changelog_pattern: String,
    /// The most tokens in a context pack.
    pub pack_tokens: u32,
    /// A context pack marks a file of more tokens than this: "read only the named ranges".
    pub large_file_tokens: u32,
    /// How many days of history `conventions` reads.
    pub habit_days: u32,
    /// A convention must have been followed by at least this many changes.
    pub habit_changes: u32,
    /// A convention must have been followed by at least this percentage of the changes that it applies to.
    pub habit_percent: u32,
    /// A change of more files than this is ignored when finding files that change together.
    pub habit_files: u32,
    /// How many changed files the rationale of a brief reads.
    pub rationale_files: u32,
    /// How many decisions the rationale reads for each file.
    pub rationale_file_rows: u32,
    /// How many decisions the rationale keeps.
    pub rationale_rows: u32,
    /// How many tokens of whole rows the rationale prints. It always prints one row.
    pub rationale_tokens: u32,
    /// How many characters of the diff the rationale reads.
    pub rationale_characters: u32,
    /// The minimum score of a duplicate, in hundredths.
    pub duplicate_percent: u32,
    /// The minimum score of a related item, in hundredths.
    pub related_percent: u32,
    /// An item that was merged or closed more days ago than this can be related, but not a duplicate.
    pub duplicate_days: u32,
    /// For how many days a pull request that was closed unmerged is still compared.
    pub closed_days: u32,
    /// Paths are ignored in a pull request of more files than this.
    pub mass_change_files: u32,
    /// How many days `bisect_candidates` searches when it is given no window.
    pub bisect_days: u32,
    /// The paths that are code. The default is the classes `source`, `build` and `config`, outside
    /// hidden folders.
    pub code_pattern: Option<String>,
    /// If the best suspect leads by fewer hundredths than this, older candidates are added.
    pub weak_lead_percent: u32,
    /// The older candidates come from this many releases.
    pub wide_releases: u32,
    /// With no versions, the older candidates come from this many days.
    pub wide_days: u32,
    /// How long the search for an issue that matches the report may take.
    pub duplicate_milliseconds: u32,
    /// The weight of the report's words in a change's diff.
    pub weight_diff: u32,
    /// The weight of the report's words in a change's messages.
    pub weight_words: u32,
    /// The weight of a change's share in the files that are most like the report.
    pub weight_path: u32,
    /// The weight of the report's words in the names of a change's files.
    pub weight_file_name: u32,
    /// The weight of the report's rare identifiers in a change's diff. At 0 they only break ties, unless
    /// `wideners` names them.
    pub weight_identifiers: u32,
    /// The weight of the report's words in the names of a change's folders.
    pub weight_folder: u32,
    /// The weight of being late in the window.
    pub weight_age: u32,
    /// The weight of the similarity between the report and a change, as a sentence model measures it.
    pub weight_embedding: u32,
    /// The sentence model: a BERT model's `owner/name` on the hub, with any `@revision`, or the absolute path of its folder. It is not
    /// read from a repository's own file.
    pub embedding_model: String,
    /// The OpenAI-compatible address that reorders suspects, such as `http://localhost:8080/v1`. It receives
    /// the report and the suspects' messages and paths. No `rerank_` key is read from a repository's own file.
    pub rerank_url: Option<String>,
    /// The name of the model at `rerank_url`.
    pub rerank_model: Option<String>,
    /// The API key for `rerank_url`.
    #[serde(skip_serializing)]
    pub rerank_token: Option<Secret>,
    /// How many seconds the reranking may take.
    pub rerank_seconds: u32,
    /// How many suspects the reranking is given.
    pub rerank_candidates: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            lake: None,
            cache_mib: 2048,
            lease_seconds: 30,
            delta: None,
            max_memory_mib: None,
            trunk: None,
            branches: Vec::new(),
            repos: Vec::new(),
            worker_minutes: 60,
            github_token: None,
            github_api_url: None,
            github_builds: true,
            github_wait_minutes: 15,
            tracker_seconds: 30,
            days: 90,
            ledger: true,
            metrics: true,
            teams_file: None,
            idle_days: 180,
            grace_days: 30,
            policies: BTreeMap::new(),
            parents: BTreeMap::new(),
            security_pattern: format!("{}|{}", patterns::SECURITY, prlake_text::ADVISORY_ID),
            security_label_pattern: patterns::SECURITY_LABEL.into(),
            marker_pattern: patterns::MARKER.into(),
            label_pattern: patterns::LABEL.into(),
            no_backport_pattern: patterns::NO_BACKPORT.into(),
            fix_title_pattern: patterns::FIX_TITLE.into(),
            fix_text_pattern: patterns::FIX_TEXT.into(),
            chore_pattern: patterns::CHORE.into(),
            fix_fragment_pattern: patterns::FIX_FRAGMENT.into(),
            feature_fragment_pattern: patterns::FEATURE_FRAGMENT.into(),
            changelog_pattern: patterns::CHANGELOG.into(),
            pack_tokens: 3000,
            large_file_tokens: 8000,
            habit_days: 730,
            habit_changes: 5,
            habit_percent: 70,
            habit_files: 40,
            rationale_files: 10,
            rationale_file_rows: 50,
            rationale_rows: 8,
            rationale_tokens: 250,
            rationale_characters: 200_000,
            duplicate_percent: 55,
            related_percent: 20,
            duplicate_days: 365,
            closed_days: 180,
            mass_change_files: 200,
            bisect_days: 90,
            code_pattern: None,
            weak_lead_percent: 10,
            wide_releases: 12,
            wide_days: 365,
            duplicate_milliseconds: 2000,
            weight_diff: 35,
            weight_words: 30,
            weight_path: 20,
            weight_file_name: 13,
            weight_identifiers: 0,
            weight_folder: 0,
            weight_age: 0,
            weight_embedding: 20,
            embedding_model: "sentence-transformers/all-MiniLM-L6-v2".into(),
            rerank_url: None,
            rerank_model: None,
            rerank_token: None,
            rerank_seconds: 20,
            rerank_candidates: 20,
        }
    }
}

impl Settings {
    /// The memory that queries may use.
    #[doc(hidden)]
    pub fn memory_bytes(&self) -> usize {
        let given = self.max_memory_mib.map(|mib| (mib.max(1) as usize).saturating_mul(1 << 20));
        given.unwrap_or_else(default_memory_bytes)
    }

    /// The keys, with what each takes and means.
    pub fn shape() -> Shape {
        Shape::of::<Self>()
    }
}

/// Three quarters of the memory of the machine or the container.
pub fn default_memory_bytes() -> usize {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    usize::try_from(total / 4 * 3).ok().filter(|&bytes| bytes > 0).unwrap_or(usize::MAX / 2)
}
