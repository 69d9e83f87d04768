//! The records of linked trackers.

use super::Timestamp;

table! {
    /// An issue or pull request of a linked tracker other than GitHub.
    TrackerItem in "tracker_items" by Repo {
        /// The name that the tracker was linked under.
        tracker: String,
        /// The tracker's place among those that are linked. The primary has 1.
        precedence: i64,
        /// Its key, such as `PROJ-12` or `345`.
        key: String,
        /// Its key, if that is a number.
        number: Option<i64>,
        /// `issue` or `pr`.
        kind: String,
        /// `open`, `closed` or `merged`.
        state: String,
        /// Its status, in the tracker's own words.
        status: Option<String>,
        /// Its title.
        title: String,
        /// Its description.
        body: String,
        /// Its labels.
        labels: Vec<String>,
        /// The parts of the product that it is about.
        components: Vec<String>,
        /// The keys of the issues that a pull request fixes.
        fixes: Vec<String>,
        /// The pull request numbers and commit ids that fix an issue.
        fixed_by: Vec<String>,
        /// The versions that have the fix.
        fix_versions: Vec<String>,
        /// The versions that show the bug.
        reproduces_on: Vec<String>,
        /// The versions that do not.
        clean_on: Vec<String>,
        /// Whether it is a pull request that backports another.
        is_backport_pr: bool,
        /// The pull request that it backports.
        upstream_pr_number: Option<i64>,
        /// The branch that a pull request targets.
        base_branch: Option<String>,
        /// The paths that it changes.
        files: Vec<String>,
        /// When it was opened.
        created_at: Option<Timestamp>,
        /// When it was closed or merged.
        closed_at: Option<Timestamp>,
        /// Its page.
        url: Option<String>,
    }
}
