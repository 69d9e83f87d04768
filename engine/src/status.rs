//! How fresh each source of a lake is, and the record that the worker keeps for that.

use std::collections::BTreeMap;
use std::fs;

use datafusion::arrow::array::RecordBatch;
use prlake_datasets::lake::RepoState;
use prlake_datasets::tables::{Build, Commit, ForgeItem, Row, Table, Timestamp};
use serde::{Deserialize, Serialize};

use crate::ops::column;
use crate::trackers::GITHUB;
use crate::{Answer, Engine, Error, Repos, Result};

/// It is beside the snapshots, because a repository that cannot even be cloned has none.
const WORKER_FILE: &str = "_worker.json";

/// The worker's last pass over one entry of the setting `repos`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Pass {
    pub repo: Option<String>,
    pub succeeded_at: Option<Timestamp>,
    pub last_error: Option<String>,
}

struct Line {
    repo: String,
    source: String,
    read_at: Option<Timestamp>,
    records: Option<u64>,
    detail: String,
    last_error: Option<String>,
}

fn lines(repo: &str, state: &RepoState) -> Vec<Line> {
    let count = |table: &Table| state.files(table).iter().map(|file| file.rows).sum::<u64>();
    let line = |source: &str, read_at, records, detail: String| Line {
        repo: repo.into(),
        source: source.into(),
        read_at,
        records,
        detail,
        last_error: None,
    };
    let (source, mut lines) = (&state.source, Vec::new());
    let mut git =
        line("git", source.ingested_at, Some(count(Commit::TABLE)), source.mirror.display().to_string());
    git.last_error = (!source.mirror.exists()).then(|| match source.roots.is_empty() {
        true => "it was never ingested; run `prlake ingest <path|url>`".into(),
        false => "the clone is no longer there; ingest it from its new place".into(),
    });
    lines.push(git);
    lines.extend(state.forge.iter().map(|forge| {
        let range = forge.whole_since.map(|since| format!("whole since {}", since.date_naive()));
        let runs = Some(format!("{} runs", count(Build::TABLE)));
        let skipped =
            forge.skipped.iter().map(|skipped| format!("{} skipped ({})", skipped.part, skipped.reason));
        let detail: Vec<String> =
            [Some(forge.slug.to_string()), range, runs].into_iter().flatten().chain(skipped).collect();
        Line {
            last_error: forge.last_error.clone(),
            ..line(GITHUB, forge.synced_at, Some(count(ForgeItem::TABLE)), detail.join(", "))
        }
    }));
    lines.extend(state.trackers.iter().filter_map(|tracker| {
        let own = line(
            &format!("tracker {}", tracker.name),
            tracker.read_at,
            Some(tracker.records),
            tracker.path.as_ref()?.display().to_string(),
        );
        Some(Line { last_error: tracker.last_error.clone(), ..own })
    }));
    lines.extend(state.reports.last_key_value().map(|(day, branches)| {
        line(
            "report",
            Some(day.and_time(Default::default()).and_utc()),
            None,
            format!("of {day}, on {} branches", branches.len()),
        )
    }));
    lines
}

impl Engine {
    fn passes(&self) -> BTreeMap<String, Pass> {
        let text = fs::read(self.lake.root().join(WORKER_FILE)).unwrap_or_default();
        serde_json::from_slice(&text).unwrap_or_default()
    }

    /// Records a pass over `source`, and forgets those that are not among `sources` any more.
    pub(crate) fn record_pass(&self, sources: &[String], source: &str, mut pass: Pass) -> Result<()> {
        let (mut passes, path) = (self.passes(), self.lake.root().join(WORKER_FILE));
        let last = passes.remove(source).unwrap_or_default();
        (pass.repo, pass.succeeded_at) = (pass.repo.or(last.repo), pass.succeeded_at.or(last.succeeded_at));
        passes.retain(|known, _| sources.contains(known));
        passes.insert(source.into(), pass);
        let write = || {
            fs::create_dir_all(self.lake.root())?;
            let draft = tempfile::Builder::new()
                .prefix("_worker")
                .make_in(self.lake.root(), |path| fs::File::create_new(path))?;
            serde_json::to_writer(&draft, &passes)?;
            draft.persist(&path).map(drop).map_err(|failed| failed.error)
        };
        write().map_err(Error::io(format!("write {}", path.display())))
    }

    /// A row for each source of each repository: when it was last read, and its last error.
    pub async fn status(&self, repos: Repos) -> Result<Answer> {
        let (snapshot, mut passes) = (self.snapshot().await?, self.passes());
        let repos = if repos == Repos::Only { Repos::All } else { repos };
        let held = if snapshot.repos.is_empty() && !passes.is_empty() {
            Vec::new()
        } else {
            self.select(&snapshot, &repos)?
        };
        passes.retain(|_, pass| repos == Repos::All || pass.repo.as_deref() == Some(held[0].0));
        let mut rows: Vec<Line> = held.iter().flat_map(|(repo, state)| lines(repo, state)).collect();
        rows.extend(passes.into_iter().map(|(source, pass)| Line {
            repo: pass.repo.unwrap_or(source.clone()),
            source: "worker".into(),
            read_at: pass.succeeded_at,
            records: None,
            detail: source,
            last_error: pass.last_error,
        }));
        rows.sort_by(|a, b| a.repo.cmp(&b.repo));
        let items = RecordBatch::try_from_iter([
            ("repo", column(rows.iter().map(|row| row.repo.clone()))),
            ("source", column(rows.iter().map(|row| row.source.clone()))),
            ("read_at", column(rows.iter().map(|row| row.read_at))),
            ("records", column(rows.iter().map(|row| row.records.map(|count| count as i64)))),
            ("detail", column(rows.iter().map(|row| row.detail.clone()))),
            ("last_error", column(rows.iter().map(|row| row.last_error.clone()))),
        ])?;
        Ok(Answer { items, parts: Vec::new(), snapshot: snapshot.number, layout: None })
    }
}
