//! Fills `change_vectors`.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use prlake_datasets::ingest::Progress;
use prlake_datasets::lake::{Partition, RepoState, Writer};
use prlake_datasets::tables::{Cell, Change, ChangeVector, Row, Timestamp};
use prlake_error::Result;
use prlake_models::{Embedder, find_or_fetch};

use crate::{Engine, Repos};

const DEFAULT_HUB: &str = "https://huggingface.co";
const DEFAULT_DAYS: chrono::TimeDelta = chrono::TimeDelta::days(365);
const TEXTS_AT_ONCE: usize = 16;

/// What to embed.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct EmbedOptions {
    /// The oldest changes to embed. The default is 365 days before the newest.
    pub since: Option<Timestamp>,
    /// The hub to fetch the model from, if it is not Hugging Face's.
    pub hub: Option<String>,
}

/// What was embedded.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct EmbedSummary {
    /// The model.
    pub model: String,
    /// How many changes got a vector.
    pub changes: usize,
}

impl Engine {
    /// Gives a vector to each change that lacks one, after fetching the model of the setting
    /// `embedding_model` if it is not on this machine. Each year of a branch is committed as it ends.
    pub async fn embed(
        &self,
        repos: Repos,
        options: EmbedOptions,
        progress: impl Progress + Send + 'static,
    ) -> Result<EmbedSummary> {
        self.refuse_writing()?;
        let (snapshot, progress) = (self.snapshot().await?, Arc::new(progress));
        let (chosen, model) =
            (self.select(&snapshot, &repos)?, self.sources.user_settings()?.embedding_model);
        let folder = find_or_fetch(&model, options.hub.as_deref().unwrap_or(DEFAULT_HUB), &*progress).await?;
        let embedder = tokio::task::spawn_blocking(move || Embedder::shared(&folder)).await??;
        let mut count = 0;
        for (repo, state) in chosen {
            let unembedded = self.unembedded(state, &model, options.since).await?;
            progress.begin("vectors", unembedded.values().map(Vec::len).sum());
            for (partition, changes) in unembedded {
                count += changes.len();
                let (embedder, model, progress) = (embedder.clone(), model.clone(), progress.clone());
                let rows =
                    tokio::task::spawn_blocking(move || vectors(&embedder, &model, changes, &*progress));
                let rows = rows.await??;
                self.write(repo.to_owned(), move |writer| store(writer, &partition, &rows)).await?;
            }
        }
        Ok(EmbedSummary { model, changes: count })
    }

    async fn unembedded(
        &self,
        state: &RepoState,
        model: &str,
        since: Option<Timestamp>,
    ) -> Result<BTreeMap<Partition, Vec<Change>>> {
        let mut known = HashSet::new();
        for file in state.files(ChangeVector::TABLE) {
            let rows =
                ChangeVector::rows(&self.lake().read(file, &["merge_sha", "model"]).await?).into_iter();
            known.extend(rows.filter(|row| row.model == model).map(|row| (&file.partition, row.merge_sha)));
        }
        let mut changes = Vec::new();
        for file in state.files(Change::TABLE) {
            let rows = self.lake().read(file, &["merge_sha", "merged_at", "title", "body"]).await?;
            changes.extend(Change::rows(&rows).into_iter().map(|change| (&file.partition, change)));
        }
        let since = since.or(changes.iter().map(|(_, change)| change.merged_at - DEFAULT_DAYS).max());
        let mut unembedded = BTreeMap::<_, Vec<_>>::new();
        for (partition, change) in changes {
            if Some(change.merged_at) >= since && !known.contains(&(partition, change.merge_sha.clone())) {
                unembedded.entry(partition.clone()).or_default().push(change);
            }
        }
        Ok(unembedded)
    }
}

/// A trailer says who signed a change, not what it does.
fn text(change: &Change) -> String {
    let is_trailer =
        |line: &str| line.split_once(": ").is_some_and(|(key, _)| key.to_lowercase().ends_with("-by"));
    let body = change.body.lines().filter(|line| !is_trailer(line));
    std::iter::once(change.title.as_str()).chain(body).collect::<Vec<_>>().join("\n")
}

fn vectors(
    embedder: &Embedder,
    model: &str,
    changes: Vec<Change>,
    progress: &dyn Progress,
) -> Result<Vec<ChangeVector>> {
    let mut texts: Vec<_> = changes.into_iter().map(|change| (text(&change), change.merge_sha)).collect();
    texts.sort_by_key(|(text, _)| text.len());
    let mut rows = Vec::new();
    for chunk in texts.chunks(TEXTS_AT_ONCE) {
        let vectors = embedder.embed(&chunk.iter().map(|(text, _)| text.as_str()).collect::<Vec<_>>())?;
        for ((_, merge_sha), vector) in chunk.iter().zip(vectors) {
            rows.push(ChangeVector { merge_sha: merge_sha.clone(), model: model.to_owned(), vector });
            progress.advance();
        }
    }
    Ok(rows)
}

/// A change keeps one vector, also if another model or another run gave it one meanwhile.
fn store(writer: &mut Writer, partition: &Partition, rows: &[ChangeVector]) -> Result<()> {
    let new: HashSet<&String> = rows.iter().map(|row| &row.merge_sha).collect();
    let is_other = |stored: &RecordBatch, row| {
        String::read(stored.column(0), row).is_some_and(|sha| !new.contains(&sha))
    };
    writer.retain(ChangeVector::TABLE, |_| true, &["merge_sha"], is_other)?;
    writer.append(ChangeVector::TABLE, partition, &[ChangeVector::batch(rows)?])?;
    Ok(writer.compact(ChangeVector::TABLE)?)
}
