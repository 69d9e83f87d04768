//! Puts what `sql/releases/osv.sql` gives into the form of an OSV record: <https://ossf.github.io/osv-schema/>.

use prlake_answer::{Part, Row, text};
use prlake_error::Result;
use prlake_script::Role;
use serde_json::json;

use crate::outputs::Outputs;

const SCHEMA_VERSION: &str = "1.7.0";

pub(super) fn add_record(outputs: &Outputs, part: &mut Part) -> Result<()> {
    let rows = outputs.rows(Role::Extra)?;
    let (Some(facts), Some(first)) = (rows.first(), part.summary.first_mut()) else { return Ok(()) };
    let list = |column: &str| facts[column].as_array().cloned().unwrap_or_default();
    let events = |kind: &'static str| list(kind).into_iter().map(move |sha| json!({kind: sha}));
    let events: Vec<Row> = events("introduced").chain(events("fixed")).collect();
    first["osv"] = json!({
        "schema_version": SCHEMA_VERSION,
        "id": facts["id"],
        "modified": text(facts, "modified"),
        "aliases": list("aliases"),
        "summary": text(facts, "summary"),
        "affected": [{
            "ranges": [{"type": "GIT", "repo": facts["url"].as_str().unwrap_or(&part.repo), "events": events}],
            "versions": list("affected"),
            "database_specific": {"unknown_versions": list("unknown"), "notes": part.notes},
        }],
    });
    Ok(())
}
