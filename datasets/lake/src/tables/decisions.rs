//! What a team has decided about its code.

use super::Timestamp;

table! {
    /// A decision or constraint of the trunk. People record these, so no ingest changes them.
    Decision in "decisions" by Repo {
        /// Its id, such as `D-7` or `ADR-0012`.
        id: String,
        /// `decision`, `constraint`, or another word such as `note`.
        kind: String,
        /// Its tags, in lower case. The tag `decision` or `constraint` counts as that kind.
        tags: Vec<String>,
        /// What it is about, in a line.
        title: String,
        /// Its text, up to 20,000 characters.
        value: String,
        /// Whether the text was longer.
        is_value_cut: bool,
        /// `active`, `conflicted`, `proposed` or `retired`.
        status: String,
        /// Whether it comes before others of its kind.
        is_pinned: bool,
        /// Where it is written down, or who said so.
        source: Option<String>,
        /// The files and folders that it is attached to.
        paths: Vec<String>,
        /// The symbols that it is attached to: names, qualified names or ids.
        symbols: Vec<String>,
        /// When it was recorded.
        recorded_at: Timestamp,
        /// The trunk's newest change at that time. Null if it was recorded with a date of its own.
        recorded_sha: Option<String>,
        /// Why it was retired.
        retired_because: Option<String>,
    }
}
