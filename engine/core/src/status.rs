//! How fresh each source of a lake is.

use datafusion::arrow::array::RecordBatch;
use prlake_answer::{Answer, column};
use prlake_datasets::lake::RepoState;
use prlake_datasets::tables::{Build, Commit, ForgeItem, Row, Table, Timestamp};
use prlake_error::Result;
use prlake_records::trackers::GITHUB;

use crate::{Engine, Repos, passes};

struct StatusRow {
    repo: String,
    source: String,
    read_at: Option<Timestamp>,
    records: Option<u64>,
    detail: String,
    last_error: Option<String>,
}

fn lines(repo: &str, state: &RepoState) -> Vec<StatusRow> {
    let count = |table: &Table| state.files(table).iter().map(|file| file.rows).sum::<u64>();
    let line = |source: &str, read_at, records, detail: String| StatusRow {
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
    lines.extend(state.forge.iter().map(|github| {
        let range = github.whole_since.map(|since| format!("whole since {}", since.date_naive()));
        let runs = Some(format!("{} runs", count(Build::TABLE)));
        let skipped =
            github.skipped.iter().map(|skipped| format!("{} skipped ({})", skipped.part, skipped.reason));
        let detail: Vec<String> =
            [Some(github.slug.to_string()), range, runs].into_iter().flatten().chain(skipped).collect();
        StatusRow {
            last_error: github.last_error.clone(),
            ..line(GITHUB, github.synced_at, Some(count(ForgeItem::TABLE)), detail.join(", "))
        }
    }));
    lines.extend(state.trackers.iter().filter_map(|tracker| {
        let row = line(
            &format!("tracker {}", tracker.name),
            tracker.read_at,
            Some(tracker.records),
            tracker.path.as_ref()?.display().to_string(),
        );
        Some(StatusRow { last_error: tracker.last_error.clone(), ..row })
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
    /// A row for each source of each repository: when it was last read, and its last error.
    pub async fn status(&self, repos: Repos) -> Result<Answer> {
        let (snapshot, mut passes) = (self.snapshot_for(&repos).await?, passes::read(self.lake()).await?);
        let repos = if repos == Repos::Only { Repos::All } else { repos };
        let selected = if snapshot.repos.is_empty() && !passes.is_empty() {
            Vec::new()
        } else {
            self.select(&snapshot, &repos)?
        };
        passes.retain(|_, pass| repos == Repos::All || pass.repo.as_deref() == Some(selected[0].0));
        let mut rows: Vec<StatusRow> = selected.iter().flat_map(|(repo, state)| lines(repo, state)).collect();
        rows.extend(passes.into_iter().map(|(source, pass)| StatusRow {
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
        Ok(Answer::of_rows(items, Vec::new(), snapshot.number))
    }
}
