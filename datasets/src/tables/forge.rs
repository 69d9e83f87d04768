//! The tables that only a forge can fill.

table! {
    /// An issue or pull request, as the forge reports it. Git ingest leaves this table empty.
    ForgeItem in "gh_items" by Repo {
        /// Its number.
        number: i64,
        /// `issue` or `pr`.
        kind: String,
        /// `open`, `closed` or `merged`.
        state: String,
        /// Its title.
        title: String,
        /// The branch that a pull request targets.
        base_branch: Option<String>,
        /// The pull request that it backports.
        upstream_pr_number: Option<i64>,
    }
}
