//! Reads a tracker's file into rows. `docs/trackers.md` describes its fields.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use prlake_lake::tables::{Build, BuildFacts, TrackerItem};

use super::{Holds, Tracker};
use crate::Result;
use crate::import::{FileSchema, Record, RecordFile, whole_number};
use crate::names::{issue_key, repo_path};

const ITEMS: FileSchema = FileSchema {
    fields: &[
        ("key", &["issue key", "number", "iid", "id", "issue id", "ticket"]),
        ("kind", &["type", "issue type", "work item type", "work type"]),
        ("state", &["status category"]),
        ("status", &[]),
        ("resolution", &[]),
        ("title", &["summary", "subject", "name"]),
        ("body", &["description", "text"]),
        ("labels", &["label", "tags"]),
        ("components", &["component"]),
        ("fixes", &["closes"]),
        ("fixed_by", &["fix pr", "fix commit", "pull request"]),
        ("fix_versions", &["fix version", "fixed in"]),
        ("reproduces_on", &["affects versions", "affects version", "found in"]),
        ("clean_on", &["last good version"]),
        ("is_backport_pr", &["is backport"]),
        ("upstream_pr_number", &["upstream pr", "backport of"]),
        ("base_branch", &["target branch"]),
        ("files", &["changed files", "paths"]),
        ("created_at", &["created", "created date", "opened"]),
        ("closed_at", &["resolved", "closed", "merged at"]),
        ("url", &["link"]),
    ],
    required: &["key", "title"],
};

const BUILDS: FileSchema = FileSchema {
    fields: &[
        ("id", &["run id", "build id", "build number", "number", "build"]),
        ("name", &["workflow", "job", "pipeline"]),
        ("sha", &["commit", "commit sha", "head sha", "revision", "commit id"]),
        ("head_branch", &["branch", "ref"]),
        ("version", &[]),
        ("status", &[]),
        ("conclusion", &["result"]),
        ("started_at", &["started", "created at", "created", "date", "time", "timestamp"]),
        ("ended_at", &["ended", "finished at", "finished", "completed at"]),
        ("attempt", &["run attempt"]),
        ("pr_number", &["pr", "pull request", "merge request"]),
        ("url", &["link"]),
    ],
    required: &["sha", "started_at"],
};

const OPEN: [&str; 3] = ["open", "opened", "reopened"];
const FIXED: [&str; 9] =
    ["closed", "done", "resolved", "fixed", "released", "verified", "completed", "implemented", "merged"];
const DROPPED: [&str; 14] = [
    "rejected",
    "declined",
    "abandoned",
    "cancelled",
    "canceled",
    "won't fix",
    "wontfix",
    "won't do",
    "not planned",
    "duplicate",
    "invalid",
    "obsolete",
    "superseded",
    "cannot reproduce",
];
const UNDER_WAY: [&str; 7] = ["new", "to do", "todo", "backlog", "in progress", "in review", "draft"];

#[derive(Debug, Default)]
pub(super) struct Records {
    pub items: Vec<TrackerItem>,
    pub builds: Vec<(Build, BuildFacts)>,
    pub notes: Vec<String>,
}

pub(super) fn read(path: &Path, tracker: &Tracker, repo: &str) -> Result<Records> {
    let file = RecordFile::read(
        path,
        if tracker.holds == Holds::Builds { &BUILDS } else { &ITEMS },
        &tracker.columns,
    )?;
    let (mut records, mut locations) =
        (Records { notes: Vec::from_iter(file.note_on_unused()), ..Records::default() }, HashMap::new());
    let mut elsewhere = BTreeSet::new();
    for record in file.records() {
        if tracker.holds == Holds::Builds {
            records.builds.push(build(&record, &tracker.name)?);
            continue;
        }
        let item = item(&record, &tracker.name, repo, &mut elsewhere)?;
        // GitLab numbers issues and merge requests separately, so the kind is part of the key.
        if let Some(first) =
            locations.insert((item.kind.clone(), item.key.clone()), record.location.to_owned())
        {
            return Err(record.invalid(format!("{first} has the key {} too; keep one", item.key)));
        }
        records.items.push(item);
    }
    records.notes.extend(note_on_statuses(&records.items));
    let others = Vec::from_iter(elsewhere.into_iter().take(8)).join(", ");
    records.notes.extend(
        (!others.is_empty())
            .then(|| format!("Fixes in other repositories than {repo} are left out: {others}.")),
    );
    Ok(records)
}

fn is_commit(text: &str) -> bool {
    (7..=40).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The repository part of a change's URL, or of `owner/name#12`.
fn repository_of(written: &str) -> Option<&str> {
    let marks =
        ["/-/", "/pull/", "/pulls/", "/pull-requests/", "/merge_requests/", "/commit/", "/commits/", "#"];
    marks.into_iter().find_map(|mark| Some(written.split_once(mark)?.0)).filter(|named| named.contains('/'))
}

fn is_same_repository(named: &str, repo: &str) -> bool {
    format!("/{named}").to_lowercase().ends_with(&format!("/{}", repo.to_lowercase()))
}

/// A pull request's number or a commit's id, bare or as the end of its address.
fn change(record: &Record<'_>, written: &str) -> Result<String> {
    let last =
        written.trim_end_matches('/').rsplit(['/', '#', '!', ' ']).next().unwrap_or_default().to_lowercase();
    if is_commit(&last) {
        return Ok(last);
    }
    if let Some(number) = whole_number(&last) {
        return Ok(number.to_string());
    }
    Err(record.invalid(format!(
        "{written:?} is not what fixes an issue; write a pull request's number or a commit's id"
    )))
}

fn key_of(written: &str) -> String {
    whole_number(written).map_or_else(|| issue_key(written), |number| number.to_string())
}

fn word(record: &Record<'_>, field: &str) -> Result<Option<String>> {
    Ok(record.text(field)?.map(|text| text.to_lowercase().replace('_', " ")))
}

/// The value of `state`, and whether the record may have been fixed. An unknown status counts as open, so
/// that it never makes a branch look covered.
fn outcome(record: &Record<'_>) -> Result<(&'static str, bool)> {
    let words = [word(record, "state")?, word(record, "status")?];
    let has_word = |known: &[&str]| words.iter().flatten().any(|word| known.contains(&word.as_str()));
    let resolution = word(record, "resolution")?.filter(|word| word != "unresolved");
    let is_over =
        has_word(&FIXED) || has_word(&DROPPED) || resolution.is_some() || record.text("closed_at")?.is_some();
    let state = match is_over && !has_word(&OPEN) {
        true if has_word(&["merged"]) => "merged",
        true => "closed",
        false => "open",
    };
    let has_no_state = words.iter().all(Option::is_none);
    let is_fixed = resolution
        .map_or(state == "open" || has_no_state || has_word(&FIXED), |word| FIXED.contains(&word.as_str()));
    Ok((state, is_fixed && !has_word(&DROPPED)))
}

fn note_on_statuses(items: &[TrackerItem]) -> Option<String> {
    let open = items.iter().filter(|item| item.state == "open").filter_map(|item| item.status.as_deref());
    let is_known =
        |status: &str| OPEN.iter().chain(&UNDER_WAY).any(|known| known.eq_ignore_ascii_case(status));
    let unknown: BTreeSet<&str> = open.filter(|status| !is_known(status)).collect();
    let some: Vec<&str> = unknown.into_iter().take(8).collect();
    (!some.is_empty())
        .then(|| format!("These statuses are not known, and count as open: {}.", some.join(", ")))
}

fn item(
    record: &Record<'_>,
    tracker: &str,
    repo: &str,
    elsewhere: &mut BTreeSet<String>,
) -> Result<TrackerItem> {
    let (upstream_pr_number, base_branch) =
        (record.number("upstream_pr_number")?, record.version("base_branch")?);
    let is_backport_pr = record.boolean("is_backport_pr")?.unwrap_or(upstream_pr_number.is_some());
    let is_pr = match word(record, "kind")? {
        Some(kind) => {
            is_backport_pr || ["pr", "mr", "pull", "pull request", "merge request"].contains(&kind.as_str())
        }
        None => is_backport_pr || base_branch.is_some(),
    };
    let (state, is_fixed) = outcome(record)?;
    let (key, fixes) = (key_of(&record.required("key")?), record.keys("fixes")?);
    let fixers = record.keys("fixed_by")?.into_iter().chain(fixes.iter().filter(|_| !is_pr).cloned());
    let is_in_repo = |written: &String| {
        let other = repository_of(written).filter(|named| !is_same_repository(named, repo));
        other.inspect(|other| _ = elsewhere.insert((*other).to_owned())).is_none()
    };
    Ok(TrackerItem {
        tracker: tracker.into(),
        precedence: 0,
        number: key.parse().ok(),
        key,
        kind: if is_pr { "pr" } else { "issue" }.into(),
        state: state.into(),
        status: record.text("status")?.or(record.text("state")?),
        title: record.required("title")?,
        body: record.text("body")?.unwrap_or_default(),
        labels: record.list("labels"),
        components: record.list("components"),
        fixed_by: fixers.filter(is_in_repo).map(|written| change(record, &written)).collect::<Result<_>>()?,
        fixes: fixes.iter().filter(|_| is_pr).map(|key| key_of(key)).collect(),
        fix_versions: if is_fixed { record.versions("fix_versions")? } else { Vec::new() },
        reproduces_on: record.versions("reproduces_on")?,
        clean_on: record.versions("clean_on")?,
        is_backport_pr,
        upstream_pr_number,
        base_branch,
        files: record.list("files").iter().map(|path| repo_path(path)).collect(),
        created_at: record.date("created_at")?,
        closed_at: record.date("closed_at")?,
        url: record.text("url")?,
    })
}

fn build(record: &Record<'_>, tracker: &str) -> Result<(Build, BuildFacts)> {
    let sha = record.required("sha")?.to_lowercase();
    if !is_commit(&sha) {
        let advice = "give 7 to 40 hex digits, and have a spreadsheet keep the column as text";
        return Err(record.invalid(format!("{sha:?} is not a commit id; {advice}")));
    }
    record.required("started_at")?;
    let facts = BuildFacts {
        ended_at: record.date("ended_at")?,
        attempt: record.number("attempt")?,
        attempt_started_at: None,
        pr_number: record.number("pr_number")?,
    };
    let build = Build {
        source: tracker.into(),
        id: record.text("id")?.or(record.version("version")?).unwrap_or_else(|| sha.clone()),
        name: record.text("name")?,
        sha,
        head_branch: record.text("head_branch")?,
        version: record.version("version")?,
        status: record.text("conclusion")?.or(record.text("status")?).map(|status| status.to_lowercase()),
        event: None,
        started_at: record.date("started_at")?.unwrap_or_default(),
        url: record.text("url")?,
    };
    Ok((build, facts))
}
