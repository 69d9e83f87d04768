//! Reads the details of many pull requests with each GraphQL query.

use std::collections::VecDeque;

use prlake_lake::tables::Review;
use prlake_lake::{Error, Result};
use serde_json::Value;

use super::details::{MOST_COMMITS, MOST_FILES, lacks_commits, set_commits, set_files};
use super::graphql::{self, COMMIT, Commit, Connection, Details, FILE, File, ListedCommit, SIZE, Thread};
use super::plan::Step;
use super::rest::ItemRow;
use super::syncer::Syncer;
use super::timeline::{self, Timeline};

const PULLS_PER_BATCH: usize = 40;
const LARGEST_PAGE: usize = 100;
const SMALLEST_PAGE: usize = 5;
/// A pull request is left unread once it has failed this often in replies that had others.
const MOST_FAILURES: u32 = 4;
/// With more unserved in a row than this, the fault is not theirs, and the step ends.
const MOST_UNSERVED: usize = 10;

/// One connection of a pull request, as far as it has been read.
struct Paged<T> {
    nodes: Vec<T>,
    after: Option<String>,
    is_done: bool,
    is_withheld: bool,
}

/// The details of one pull request while they are being read. Its row is updated once they are complete.
struct PendingDetails {
    number: i64,
    /// A query costs points for each thread that it asks for, whether or not there is one.
    threads_per_page: usize,
    files: Option<Paged<File>>,
    commits: Option<Paged<ListedCommit>>,
    threads: Option<Paged<Thread>>,
    timeline: Option<Paged<Value>>,
    /// The lines added, the lines removed, and the files.
    size: [Option<i64>; 3],
    failures: u32,
}

fn wanted<T>(is_lacking: bool, is_done: bool) -> Option<Paged<T>> {
    is_lacking.then(|| Paged { nodes: Vec::new(), after: None, is_done, is_withheld: false })
}

fn is_withheld<T>(paged: &Option<Paged<T>>) -> bool {
    paged.as_ref().is_some_and(|paged| paged.is_withheld)
}

fn ask<T>(paged: &Option<Paged<T>>, field: &str, first: usize, filter: &str, node: &str) -> String {
    let unread = paged.as_ref().filter(|paged| !paged.is_done);
    unread.map(|paged| graphql::page(field, first, paged.after.as_deref(), filter, node)).unwrap_or_default()
}

fn take<T>(paged: &mut Option<Paged<T>>, page: Option<Connection<T>>, most: usize) {
    if let Some(paged) = paged.as_mut().filter(|paged| !paged.is_done) {
        paged.is_withheld = page.is_none();
        paged.after =
            page.as_ref().and_then(Connection::next).filter(|next| Some(next) != paged.after.as_ref());
        paged.nodes.extend(page.into_iter().flat_map(Connection::nodes));
        paged.is_done = paged.after.is_none() || paged.nodes.len() >= most;
    }
}

impl PendingDetails {
    fn of(row @ (item, facts): &ItemRow, lacks_files: bool) -> Self {
        let threads = item.review_threads.map_or(LARGEST_PAGE, |count| count as usize);
        Self {
            number: item.number,
            threads_per_page: threads.min(LARGEST_PAGE),
            files: wanted(lacks_files, false),
            commits: wanted(lacks_commits(row), false),
            threads: wanted(!item.is_reviews_read, threads == 0),
            timeline: wanted(!facts.is_timeline_read || facts.additions.is_none(), false),
            size: [facts.additions, facts.deletions, facts.changed_files],
            failures: 0,
        }
    }

    /// Empty once all is read. No list is asked for more than `most` items.
    fn fields(&self, most: usize) -> String {
        ask(&self.files, "files", most, "", FILE)
            + &ask(&self.commits, "commits", most, "", COMMIT)
            + &ask(
                &self.threads,
                "reviewThreads",
                self.threads_per_page.min(most),
                "",
                &graphql::thread(most),
            )
            + &ask(&self.timeline, "timelineItems", most, &timeline::item_types(), &timeline::node())
    }

    fn is_read(&self) -> bool {
        self.fields(LARGEST_PAGE).is_empty()
    }

    /// Its lists shrink once the batch has become small, and each time that it fails by itself.
    fn query(&self, batch_size: usize) -> String {
        let for_batch = if batch_size == 1 { SMALLEST_PAGE } else { LARGEST_PAGE.min(batch_size * 10) };
        let most = (for_batch / 3_usize.pow(self.failures)).max(SMALLEST_PAGE);
        format!("pr{0}: pullRequest(number: {0}) {{ {SIZE}{1} }} ", self.number, self.fields(most))
    }
}

impl Syncer<'_> {
    pub async fn read_batches(&mut self) -> Result<()> {
        self.files_from_mirror().await?;
        let pulls_lacking = self.pulls_lacking(|row @ (item, facts)| {
            let is_read = item.is_reviews_read && facts.is_timeline_read && facts.additions.is_some();
            self.lacks_files(item) || lacks_commits(row) || !is_read
        });
        self.progress.begin("details of pull requests", pulls_lacking.len());
        let (known, mut queue): (VecDeque<PendingDetails>, VecDeque<PendingDetails>) = pulls_lacking
            .into_iter()
            .map(|row| PendingDetails::of(row, self.lacks_files(&row.0)))
            .partition(|reading| reading.is_read());
        for reading in known {
            self.apply(reading).await?;
        }
        let mut unserved_in_a_row = 0;
        while !queue.is_empty() {
            let waiting = queue.len();
            match self.read_batch(&mut queue).await {
                // The query itself failed, and its last try asked for the first one alone.
                Err(Error::ForgeUnavailable { .. })
                    if queue.len() == waiting && unserved_in_a_row < MOST_UNSERVED =>
                {
                    self.check_server_is_up().await?;
                    self.client.grow_queries();
                    queue.pop_front().iter().for_each(|reading| self.leave_details_unread(reading));
                    unserved_in_a_row += 1;
                }
                read => unserved_in_a_row = read.map(|()| 0)?,
            }
            self.checkpoint().await?;
        }
        Ok(())
    }

    /// Those with further pages stay at the front of the queue.
    async fn read_batch(&mut self, queue: &mut VecDeque<PendingDetails>) -> Result<()> {
        let (slug, waiting) = (&self.state.slug, &*queue);
        let body = |size| {
            graphql::request(
                slug,
                &waiting.iter().take(size).map(|reading| reading.query(size)).collect::<String>(),
            )
        };
        let (reply, size) = self.client.query(PULLS_PER_BATCH, body).await?;
        self.note_withheld(&reply)?;
        let asked: Vec<PendingDetails> = queue.drain(..size.min(queue.len())).collect();
        for mut reading in asked {
            let alias = format!("pr{}", reading.number);
            if reply.has_failed(&alias) {
                reading.failures += 1;
                if reading.failures < MOST_FAILURES {
                    queue.push_front(reading)
                } else {
                    self.leave_details_unread(&reading)
                }
                continue;
            }
            let Some(page) =
                self.client.parse::<Option<Details>>(&reply.body["data"]["repository"][&alias])?
            else {
                let mut errors = reply.errors().filter(|error| error["path"][1] == alias.as_str());
                if errors.any(|error| error["type"] == "NOT_FOUND" && error["path"][2].is_null()) {
                    self.store.remove_item(reading.number);
                } else {
                    self.skip("fields", "not_permitted");
                }
                continue;
            };
            take(&mut reading.files, page.files, MOST_FILES);
            take(&mut reading.commits, page.commits, MOST_COMMITS);
            take(&mut reading.threads, page.review_threads, usize::MAX);
            take(&mut reading.timeline, page.timeline_items, usize::MAX);
            reading.size = [page.additions, page.deletions, page.changed_files];
            if reading.is_read() {
                self.apply(reading).await?;
            } else {
                queue.push_front(reading);
            }
        }
        Ok(())
    }

    fn leave_details_unread(&mut self, reading: &PendingDetails) {
        self.leave_unread(format!("#{}", reading.number), Step::Batches.parts());
    }

    async fn apply(
        &mut self,
        PendingDetails { number, files, commits, threads, timeline, size, .. }: PendingDetails,
    ) -> Result<()> {
        for (part, is_withheld) in [
            ("commits", is_withheld(&commits)),
            ("reviews", is_withheld(&threads)),
            ("timelines", is_withheld(&timeline)),
        ] {
            if is_withheld {
                self.skip(part, "not_listed");
            }
        }
        self.store.edit_item(number, |item, facts| {
            [facts.additions, facts.deletions, facts.changed_files] = size;
            if let Some(Paged { nodes, is_withheld, .. }) = files {
                let is_truncated = is_withheld || nodes.len() >= MOST_FILES;
                set_files(item, nodes.into_iter().map(|file| file.path).collect(), is_truncated);
            }
            if let Some(Paged { nodes, is_withheld: false, .. }) = commits {
                let commits: Vec<Commit> =
                    nodes.into_iter().take(MOST_COMMITS).map(|node| node.commit).collect();
                set_commits(item, facts, commits);
            }
        });
        if let Some(Paged { nodes, is_withheld: false, .. }) = threads {
            let has_long_thread = nodes.iter().any(|thread| thread.comments.has_more());
            let comments = nodes.into_iter().flat_map(|thread| thread.comments.nodes());
            let given: Vec<Review> = comments.filter_map(|comment| comment.row(number)).collect();
            let all = if has_long_thread { self.read_comments(number, given).await? } else { Some(given) };
            all.into_iter().for_each(|comments| self.store.replace_reviews(number, comments));
        }
        if let Some(Paged { nodes, is_withheld: false, .. }) = timeline {
            self.store.replace_timeline(number, Timeline::of(number, &nodes));
        }
        self.progress.advance();
        Ok(())
    }
}
