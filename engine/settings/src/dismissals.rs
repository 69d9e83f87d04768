//! Dismissals: notes that a fix will not be backported, and why.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use chrono::{DateTime, TimeDelta, Utc};
use prlake_error::{Error, Result};
use prlake_records::names::{glob_regex, repo_path};
use prlake_records::text::{parse_toml, read_text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::schema::Shape;

const KEY: &str = "dismissal";
const SHORTEST_ID: usize = 7;

/// One `[[dismissal]]` of `.prlake/dismissals.toml`. A fix must fit all that it gives.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Dismissal {
    /// The repository, where one file serves several.
    pub repo: Option<String>,
    /// The fix's pull request.
    pub pr: Option<u32>,
    /// The fix's `merge_sha`, or at least 7 of its digits.
    pub commit: Option<String>,
    /// Only the fixes that were merged before this date.
    pub before: Option<String>,
    /// Only the fixes whose files are all in these paths, folders or globs. Tests and docs beside other files
    /// do not count.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// The branches, versions or globs that will not get it. The default is all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub branches: Vec<String>,
    /// Why not.
    pub reason: String,
}

impl Dismissal {
    /// Adds it to a file, and keeps what the file has. False if the file has it already.
    pub fn append_to(&self, path: &Path) -> Result<bool> {
        self.check().map_err(Error::Argument)?;
        let failed = Error::io(format!("write {}", path.display()));
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder).map_err(&failed)?;
        // The file is replaced, so a lock on it would not hold off a second writer.
        let _lock = File::open(folder).ok().filter(|folder| folder.lock().is_ok());
        let old = if path.exists() {
            File::open(path).and_then(read_text).map_err(&failed)?
        } else {
            String::new()
        };
        let invalid = |cause| Error::Settings { origin: path.display().to_string(), cause };
        if parse(&old).map_err(invalid)?.contains(self) {
            return Ok(false);
        }
        let entry = toml::to_string(self).map_err(|cause| Error::Argument(cause.to_string()))?;
        let text = format!("{}\n\n[[{KEY}]]\n{entry}", old.trim_end());
        parse(&text).map_err(invalid)?;
        let draft = path.with_extension("toml.new");
        File::create(&draft)
            .and_then(|mut file| file.write_all(text.trim_start().as_bytes()).and_then(|()| file.sync_all()))
            .and_then(|()| fs::rename(&draft, path))
            .map_err(&failed)?;
        Ok(true)
    }

    /// A regular expression for its branches. It is empty for all.
    #[doc(hidden)]
    pub fn branches_regex(&self) -> String {
        self.branches.iter().map(|glob| glob_regex(glob)).collect::<Vec<_>>().join("|")
    }

    /// A regular expression for its paths, if it has any.
    #[doc(hidden)]
    pub fn paths_regex(&self) -> Option<String> {
        let paths = self.paths.iter().map(|path| repo_path(path.trim()));
        let globs = paths.flat_map(|path| [glob_regex(&path), glob_regex(&format!("{path}/*"))]);
        globs.reduce(|a, b| format!("{a}|{b}"))
    }

    /// The time of `before`.
    #[doc(hidden)]
    pub fn before_time(&self) -> Result<Option<DateTime<Utc>>, String> {
        self.before.as_deref().map(prlake_records::dates::parse).transpose()
    }

    fn check(&self) -> Result<(), String> {
        let is_id = |id: &str| id.len() >= SHORTEST_ID && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        match &self.commit {
            _ if self.reason.trim().is_empty() => Err("a dismissal needs a reason; add one".into()),
            None if self.pr.is_none() && self.before.is_none() && self.paths.is_empty() => {
                Err("a dismissal names its fixes; add `pr`, `commit`, `before` or `paths`".into())
            }
            // Tomorrow is allowed, since it is the way to include today.
            _ if self.before_time()? > Some(Utc::now() + TimeDelta::days(2)) => {
                Err("`before` is in the future, so it would dismiss fixes that are not written yet; give an earlier date".into())
            }
            _ if self.paths.iter().any(|path| repo_path(path.trim()).is_empty()) => {
                Err("one of `paths` is empty; name a file, folder or glob".into())
            }
            Some(id) if !is_id(id) => {
                Err(format!("{id:?} is not a commit id; give at least {SHORTEST_ID} hex digits"))
            }
            _ => Ok(()),
        }
    }
}

/// An empty list would read as a key that was left out, and so dismiss more than it says.
fn refuse_empty_lists(keys: &Map<String, Value>) -> Result<(), String> {
    match keys.iter().find(|(_, value)| value.as_array().is_some_and(Vec::is_empty)) {
        Some((key, _)) => Err(format!("`{key}` is empty; remove the entry, or remove that line to mean all")),
        None => Ok(()),
    }
}

pub(super) fn parse(text: &str) -> Result<Vec<Dismissal>, String> {
    let shape = Shape::of::<Dismissal>();
    let mut dismissals = Vec::new();
    for (key, value) in parse_toml(text)? {
        let entries = value.as_array().filter(|_| key.eq_ignore_ascii_case(KEY));
        for entry in entries.ok_or(format!("there is no key {key:?}; start each entry with [[{KEY}]]"))? {
            let keys = Value::as_object(entry).cloned().unwrap_or_default();
            let dismissal = refuse_empty_lists(&keys)
                .and_then(|()| shape.read::<Dismissal>("key", keys))
                .and_then(|read| read.check().map(|()| read));
            dismissals.push(dismissal.map_err(|cause| format!("entry {}: {cause}", dismissals.len() + 1))?);
        }
    }
    Ok(dismissals)
}
