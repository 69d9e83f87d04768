//! The rows that a sync has in memory, and the checkpoints that commit them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use arrow::array::RecordBatch;
use prlake_lake::forge::ForgeState;
use prlake_lake::lake::{Lake, Partition, RepoState, Writer};
use prlake_lake::tables::{Build, BuildFacts, ForgeItem, ItemFacts, Review, Row, Timestamp, cell};
use prlake_lake::{Error, Progress, Result};
use tokio::runtime::Handle;

use super::rest::{ItemRow, SOURCE};
use super::timeline::Timeline;

const UNFINISHED: [&str; 5] = ["queued", "in_progress", "requested", "waiting", "pending"];

pub(super) struct Store {
    lake: Lake,
    repo: String,
    /// The repository as of the last checkpoint, or as the sync found it.
    pub stored: RepoState,
    items: BTreeMap<i64, ItemRow>,
    /// When each run began that had not ended when it was last seen, by id.
    pub unfinished_runs: BTreeMap<String, Timestamp>,
    pub changed_items: BTreeSet<i64>,
    unsaved: UnsavedRows,
}

/// What was read since the last checkpoint.
#[derive(Clone, Default)]
struct UnsavedRows {
    /// `None` removes one.
    items: BTreeMap<i64, Option<ItemRow>>,
    /// By pull request, then by id.
    reviews: BTreeMap<i64, BTreeMap<i64, Review>>,
    /// The pull requests whose comments are all in `reviews`.
    reread: BTreeSet<i64>,
    /// Each replaces all the rows of its pull request.
    timelines: BTreeMap<i64, Timeline>,
    builds: BTreeMap<String, (Build, BuildFacts)>,
}

impl Store {
    pub async fn open(lake: &Lake, repo: &str) -> Result<Self> {
        let stored = lake.repo(repo).await?.unwrap_or_default();
        let (mut items, mut unfinished_runs) = (BTreeMap::new(), BTreeMap::new());
        for file in stored.files(ForgeItem::TABLE) {
            let batch = lake.read(file, &[]).await?;
            let rows = ItemRow::rows(&batch).into_iter();
            items.extend(rows.map(|row| (row.0.number, row)));
        }
        for file in stored.files(Build::TABLE) {
            let batch = lake.read(file, &["source", "id", "status", "started_at"]).await?;
            for row in 0..batch.num_rows() {
                let text = |column| cell::<String>(&batch, column, row);
                if UNFINISHED.contains(&text("status").as_str()) && text("source") == SOURCE {
                    unfinished_runs.insert(text("id"), cell(&batch, "started_at", row));
                }
            }
        }
        let (lake, repo, (changed_items, unsaved)) = (lake.clone(), repo.to_owned(), Default::default());
        Ok(Self { lake, repo, stored, items, unfinished_runs, changed_items, unsaved })
    }

    pub fn item(&self, number: i64) -> Option<&ItemRow> {
        self.items.get(&number)
    }

    pub fn rows_of_kind(&self, kind: &'static str) -> impl Iterator<Item = &ItemRow> {
        self.items.values().filter(move |(item, _)| item.kind == kind)
    }

    pub fn of_kind(&self, kind: &'static str) -> impl Iterator<Item = &ForgeItem> {
        self.rows_of_kind(kind).map(|(item, _)| item)
    }

    /// The pull request that has each commit. Of several, it is the one that ends there, or else the oldest.
    pub fn pulls_by_commit(&self) -> HashMap<&str, i64> {
        let pulls = || self.items.values().rev().map(|(item, _)| item);
        let inner =
            pulls().flat_map(|item| item.commit_shas.iter().flatten().map(|sha| (sha.as_str(), item.number)));
        inner.chain(pulls().filter_map(|item| Some((item.head_sha.as_deref()?, item.number)))).collect()
    }

    pub fn put_item(&mut self, row: ItemRow) {
        let number = row.0.number;
        if self.item(number) != Some(&row) {
            self.changed_items.insert(number);
            self.unsaved.items.insert(number, Some(row.clone()));
            self.items.insert(number, row);
        }
    }

    pub fn edit_item(&mut self, number: i64, edit: impl FnOnce(&mut ForgeItem, &mut ItemFacts)) {
        if let Some((mut item, mut facts)) = self.item(number).cloned() {
            edit(&mut item, &mut facts);
            self.put_item((item, facts));
        }
    }

    pub fn remove_item(&mut self, number: i64) {
        self.replace_reviews(number, Vec::new());
        self.replace_timeline(number, Timeline::default());
        self.items.remove(&number);
        self.changed_items.insert(number);
        self.unsaved.items.insert(number, None);
    }

    pub fn put_review(&mut self, review: Review) {
        self.unsaved.reviews.entry(review.pr_number).or_default().insert(review.id, review);
    }

    /// Gives a pull request exactly these comments.
    pub fn replace_reviews(&mut self, number: i64, reviews: Vec<Review>) {
        self.unsaved.reread.insert(number);
        self.unsaved.reviews.insert(number, reviews.into_iter().map(|review| (review.id, review)).collect());
        self.edit_item(number, |item, _| item.is_reviews_read = true);
    }

    pub fn replace_timeline(&mut self, number: i64, timeline: Timeline) {
        let merge = timeline.events.iter().rfind(|event| event.kind == "merged");
        self.edit_item(number, |_, facts| {
            (facts.is_timeline_read, facts.merged_by) = (true, merge.and_then(|merge| merge.actor.clone()));
        });
        self.unsaved.timelines.insert(number, timeline);
    }

    pub fn put_build(&mut self, row: (Build, BuildFacts)) {
        self.unfinished_runs.remove(&row.0.id);
        self.unsaved.builds.insert(row.0.id.clone(), row);
    }

    /// Commits the new rows with `state`. The lock is taken only for the commit, so an ingest can run
    /// between checkpoints. If another sync has committed meanwhile, this fails, because its cursors would
    /// not match these rows.
    pub async fn save(&mut self, state: &ForgeState, progress: &dyn Progress) -> Result<()> {
        let (lake, repo, unsaved) = (self.lake.clone(), self.repo.clone(), self.unsaved.clone());
        let (expected, state, runtime) = (self.stored.forge.clone(), state.clone(), Handle::current());
        let (sender, mut holders) = tokio::sync::mpsc::unbounded_channel();
        let task = tokio::task::spawn_blocking(move || {
            let on_wait = |holder: &str| drop(sender.send(holder.to_owned()));
            let mut writer = Writer::begin(&lake, &repo, runtime, &on_wait)?;
            if writer.state.forge != expected {
                return Err(Error::Fenced(repo));
            }
            unsaved.write(&mut writer)?;
            writer.state.forge = Some(state);
            let stored = writer.state.clone();
            writer.commit().map(|_| stored)
        });
        while let Some(holder) = holders.recv().await {
            progress.waiting_for(&holder);
        }
        self.stored = task.await??;
        self.unsaved = UnsavedRows::default();
        Ok(())
    }
}

impl UnsavedRows {
    fn write(self, writer: &mut Writer) -> Result<()> {
        let Self { items, reviews, reread, timelines, builds } = self;
        let is_new_item = |batch: &_, row| items.contains_key(&cell::<i64>(batch, "number", row));
        upsert(writer, !items.is_empty(), &["number"], is_new_item, items.values().flatten())?;

        let is_new_review = |batch: &_, row| {
            let (number, id): (i64, i64) = (cell(batch, "pr_number", row), cell(batch, "id", row));
            reread.contains(&number) || reviews.get(&number).is_some_and(|new| new.contains_key(&id))
        };
        let rows = reviews.values().flat_map(BTreeMap::values);
        upsert(writer, !reviews.is_empty(), &["pr_number", "id"], is_new_review, rows)?;

        let is_reread = |batch: &_, row| timelines.contains_key(&cell::<i64>(batch, "pr_number", row));
        let (has_any, all) = (!timelines.is_empty(), || timelines.values());
        upsert(writer, has_any, &["pr_number"], is_reread, all().flat_map(|timeline| &timeline.reviews))?;
        upsert(writer, has_any, &["pr_number"], is_reread, all().flat_map(|timeline| &timeline.comments))?;
        upsert(writer, has_any, &["pr_number"], is_reread, all().flat_map(|timeline| &timeline.events))?;

        let is_new_build = |batch: &_, row| {
            builds.contains_key(&cell::<String>(batch, "id", row))
                && cell::<String>(batch, "source", row) == SOURCE
        };
        upsert(writer, !builds.is_empty(), &["source", "id"], is_new_build, builds.values())
    }
}

fn upsert<'r, R: Row + Clone + 'r>(
    writer: &mut Writer,
    has_changes: bool,
    keys: &[&str],
    is_replaced: impl Fn(&RecordBatch, usize) -> bool + Sync,
    rows: impl Iterator<Item = &'r R>,
) -> Result<()> {
    if has_changes {
        writer.retain(R::TABLE, |_| true, keys, |batch, row| !is_replaced(batch, row))?;
        let rows: Vec<R> = rows.cloned().collect();
        if !rows.is_empty() {
            writer.append(R::TABLE, &Partition::default(), &[R::batch(&rows)?])?;
        }
        writer.compact(R::TABLE)?;
    }
    writer.ensure_one_file(R::TABLE, &Partition::default())
}
