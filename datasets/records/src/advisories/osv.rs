//! Reads the parts of an OSV record that name commits. The format is at <https://ossf.github.io/osv-schema/>.

use std::sync::LazyLock;

use prlake_lake::tables::Advisory;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::Records;
use crate::dates;

#[derive(Deserialize)]
struct Record {
    id: String,
    modified: Option<String>,
    withdrawn: Option<String>,
    aliases: Option<Vec<String>>,
    summary: Option<String>,
    affected: Option<Vec<Affected>>,
    references: Option<Vec<Reference>>,
}

#[derive(Deserialize)]
struct Affected {
    ranges: Option<Vec<Range>>,
}

#[derive(Deserialize)]
struct Range {
    r#type: String,
    events: Vec<Event>,
}

#[derive(Deserialize)]
struct Event {
    introduced: Option<String>,
    fixed: Option<String>,
}

#[derive(Deserialize)]
struct Reference {
    r#type: String,
    url: String,
}

/// Takes one record, several in a row, a list of them, or the answer of osv.dev's API. The error is for the user.
pub(super) fn read(text: &str, records: &mut Records) -> Result<(), String> {
    let values: Result<Vec<Value>, _> = serde_json::Deserializer::from_str(text).into_iter().collect();
    let values =
        values.map_err(|cause| format!("it is not valid JSON ({cause}); give a file in the OSV format"))?;
    let unwrapped = |mut value: Value| match value.get_mut("vulns").map(Value::take).unwrap_or(value) {
        Value::Array(records) => records,
        record => vec![record],
    };
    let values: Vec<Value> = values.into_iter().flat_map(unwrapped).collect();
    if values.is_empty() {
        return Err("it has no record; give a file in the OSV format".into());
    }
    for (value, number) in values.into_iter().zip(1..) {
        let name = value["id"].as_str().map_or(format!("record {number}"), |id| format!("the record {id:?}"));
        let record = Record::deserialize(value).map_err(|cause| cause.to_string());
        record
            .and_then(|record| record.add_to(records))
            .map_err(|cause| format!("{name} is not valid OSV: {cause}; mend it, or download it again"))?;
    }
    Ok(())
}

fn commit(written: &str) -> Result<String, String> {
    let id = written.trim().to_lowercase();
    let is_commit = (7..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_commit.then_some(id).ok_or_else(|| format!("a GIT range has {written:?}, which is not a commit id"))
}

fn distinct(mut texts: Vec<String>) -> Vec<String> {
    texts.sort();
    texts.dedup();
    texts
}

impl Record {
    fn add_to(self, records: &mut Records) -> Result<(), String> {
        let id = self.id.trim().to_owned();
        if id.is_empty() {
            return Err("its id is empty".into());
        } else if self.withdrawn.is_some() {
            records.withdrawn.push(id);
            return Ok(());
        }
        let ranges = self.affected.iter().flatten().flat_map(|affected| affected.ranges.iter().flatten());
        let mut events = Vec::new();
        for range in ranges {
            match range.r#type.trim().to_uppercase().as_str() {
                "GIT" => events.extend(&range.events),
                "SEMVER" | "ECOSYSTEM" => {}
                _ => {
                    return Err(format!(
                        "a range has the type {:?}, not GIT, SEMVER or ECOSYSTEM",
                        range.r#type
                    ));
                }
            }
        }
        let (mut fixed_by, mut introduced_by) = (self.linked_commits("FIX"), Vec::new());
        for event in events {
            fixed_by.extend(event.fixed.as_deref().map(commit).transpose()?);
            introduced_by
                .extend(event.introduced.as_deref().filter(|&start| start != "0").map(commit).transpose()?);
        }
        // GitHub's advisories link to their fixes as to any other page.
        if fixed_by.is_empty() {
            fixed_by = self.linked_commits("WEB");
        }
        records.advisories.push(Advisory {
            id,
            aliases: distinct(self.aliases.unwrap_or_default()),
            summary: self.summary,
            fixed_by: distinct(fixed_by),
            introduced_by: distinct(introduced_by),
            modified_at: self.modified.as_deref().map(dates::parse).transpose()?,
        });
        Ok(())
    }

    fn linked_commits(&self, kind: &str) -> Vec<String> {
        static COMMIT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)/(?:commits?/(?:\?id=)?|c/|\+/)([0-9a-f]{7,64})\b").expect("a valid pattern")
        });
        let links =
            self.references.iter().flatten().filter(|link| link.r#type.trim().eq_ignore_ascii_case(kind));
        links.filter_map(|link| Some(COMMIT.captures(&link.url)?[1].to_lowercase())).collect()
    }
}
