//! Security advisories that were imported.

use super::Timestamp;

table! {
    /// An advisory from an OSV file. Its fix commits count as security fixes. People import these, so no ingest changes them.
    Advisory in "advisories" by Repo {
        /// Its id.
        id: String,
        /// Its ids in other databases.
        aliases: Vec<String>,
        /// What it is about, in a line.
        summary: Option<String>,
        /// The commits that it names as fixes, as written. The lake may lack some.
        fixed_by: Vec<String>,
        /// The commits that it names as having brought the bug.
        introduced_by: Vec<String>,
        /// When its record was last changed.
        modified_at: Option<Timestamp>,
    }
}
