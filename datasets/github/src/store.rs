//! The rows that a sync has in memory, and the checkpoints that commit them.

use std::collections::{BTreeMap, BTreeSet};

use arrow::array::RecordBatch;
use prlake_lake::forge::ForgeState;
use prlake_lake::lake::{Lake, Partition, RepoState, Writer};
use prlake_lake::tables::{Build, ForgeItem, Review, Row, Timestamp, cell};
use prlake_lake::{Error, Progress, Result};
use tokio::runtime::Handle;

use super::rest::SOURCE;

const UNFINISHED: [&str; 5] = ["queued", "in_progress", "requested", "waiting", "pending"];

pub(super) struct Store {
    lake: Lake,
    repo: String,
    /// The repository as of the last checkpoint, or as the sync found it.
    pub stored: RepoState,
    items: BTreeMap<i64, ForgeItem>,
    /// When each run began that had not ended when it was last seen, by id.
    pub unfinished_runs: BTreeMap<String, Timestamp>,
    pub changed_items: BTreeSet<i64>,
    unsaved: UnsavedRows,
}

/// What was read since the last checkpoint.
#[derive(Clone, Default)]
struct UnsavedRows {
    /// `None` removes one.
    items: BTreeMap<i64, Option<ForgeItem>>,
    /// By pull request, then by id.
    reviews: BTreeMap<i64, BTreeMap<i64, Review>>,
    /// The pull requests whose comments are all in `reviews`.
    reread: BTreeSet<i64>,
    builds: BTreeMap<String, Build>,
}

impl Store {
    pub async fn open(lake: &Lake, repo: &str) -> Result<Self> {
        let stored = lake.repo(repo).await?.unwrap_or_default();
        let (mut items, mut unfinished_runs) = (BTreeMap::new(), BTreeMap::new());
        for file in stored.files(ForgeItem::TABLE) {
            let batch = lake.read(file, &[]).await?;
            let rows = ForgeItem::rows(&batch).into_iter();
            items.extend(rows.map(|item| (item.number, item)));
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

    pub fn item(&self, number: i64) -> Option<&ForgeItem> {
        self.items.get(&number)
    }

    pub fn of_kind(&self, kind: &'static str) -> impl Iterator<Item = &ForgeItem> {
        self.items.values().filter(move |item| item.kind == kind)
    }

    pub fn put_item(&mut self, item: ForgeItem) {
        if self.item(item.number) != Some(&item) {
            self.changed_items.insert(item.number);
            self.unsaved.items.insert(item.number, Some(item.clone()));
            self.items.insert(item.number, item);
        }
    }

    pub fn edit_item(&mut self, number: i64, edit: impl FnOnce(&mut ForgeItem)) {
        if let Some(mut item) = self.item(number).cloned() {
            edit(&mut item);
            self.put_item(item);
        }
    }

    pub fn remove_item(&mut self, number: i64) {
        self.replace_reviews(number, Vec::new());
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
        self.edit_item(number, |item| item.is_reviews_read = true);
    }

    pub fn put_build(&mut self, build: Build) {
        self.unfinished_runs.remove(&build.id);
        self.unsaved.builds.insert(build.id.clone(), build);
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
        let Self { items, reviews, reread, builds } = self;
        let is_new_item = |batch: &_, row| items.contains_key(&cell::<i64>(batch, "number", row));
        upsert(writer, !items.is_empty(), &["number"], is_new_item, items.values().flatten())?;

        let is_new_review = |batch: &_, row| {
            let (number, id): (i64, i64) = (cell(batch, "pr_number", row), cell(batch, "id", row));
            reread.contains(&number) || reviews.get(&number).is_some_and(|new| new.contains_key(&id))
        };
        let rows = reviews.values().flat_map(BTreeMap::values);
        upsert(writer, !reviews.is_empty(), &["pr_number", "id"], is_new_review, rows)?;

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
