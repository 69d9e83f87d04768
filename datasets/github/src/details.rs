//! A pull request's files, commits and comments: when they still hold, and how REST gives them.

use std::cmp::Reverse;

use prlake_git::Pull;
use prlake_git::repository::files_of_pulls;
use prlake_lake::tables::{ForgeItem, Review};
use prlake_lake::{Error, Result};
use serde::de::DeserializeOwned;
use tracing::warn;

use super::graphql::Commit;
use super::rest::{ChangedFile, Comment, ListedCommit};
use super::syncer::Syncer;

/// The most files and commits that GitHub lists for one pull request.
pub(super) const MOST_FILES: usize = 3000;
pub(super) const MOST_COMMITS: usize = 250;

pub(super) fn lacks_files(item: &ForgeItem) -> bool {
    item.state != "merged" && item.files.is_none()
}

pub(super) fn set_files(item: &mut ForgeItem, mut files: Vec<String>, is_cut: bool) {
    files.sort();
    files.dedup();
    (item.files, item.is_files_cut) = (Some(files), is_cut);
}

pub(super) fn set_commits(item: &mut ForgeItem, commits: &[Commit]) {
    let subject =
        |commit: &Commit| commit.message.trim().lines().next().unwrap_or_default().trim_end().to_owned();
    item.commit_shas = Some(commits.iter().map(|commit| commit.oid.clone()).collect());
    item.commit_subjects = Some(commits.iter().map(subject).collect());
    item.commit_times = Some(commits.iter().map(|commit| commit.authored_date).collect());
    if (1..MOST_COMMITS).contains(&commits.len()) {
        item.commit_count.get_or_insert(commits.len() as i64);
    }
}

impl Syncer<'_> {
    /// Takes a row from a list, with the details of the earlier row that its change left true.
    pub fn put_pull(&mut self, row: ForgeItem) {
        let has_token = self.state.has_token;
        let held = self.store.item(row.number);
        // A lagging replica, or REST after GraphQL, knows less than the row that is held.
        let is_better = |held: &ForgeItem| {
            let is_same = (held.updated_at, &held.state) == (row.updated_at, &row.state);
            held.updated_at > row.updated_at || (is_same && !has_token && held.review_threads.is_some())
        };
        if held.is_some_and(is_better) {
            return;
        }
        let pull = Pull::new(row);
        let upstream = pull.upstream_numbers(&self.state.cursors.default_branch);
        let stated_issues = (!has_token).then(|| pull.closed_issues());
        let mut row = pull.item;
        (row.upstream_pr_number, row.upstream_pr_numbers) = (upstream.first().copied(), upstream);
        row.linked_issues = stated_issues.unwrap_or(row.linked_issues);

        if let Some(held) = held.cloned() {
            let is_same_diff = (&held.head_sha, &held.base_branch) == (&row.head_sha, &row.base_branch)
                && (row.commit_count.is_none() || row.commit_count == held.commit_count);
            if is_same_diff {
                (row.commit_count, row.commit_shas) = (held.commit_count, held.commit_shas);
                (row.commit_subjects, row.commit_times) = (held.commit_subjects, held.commit_times);
            }
            if is_same_diff && row.state != "merged" {
                (row.files, row.is_files_cut) = (held.files, held.is_files_cut);
            }
            row.is_reviews_read = held.is_reviews_read
                && (held.updated_at, held.review_threads) == (row.updated_at, row.review_threads);
        }
        self.store.put_item(row);
    }

    /// The pull requests that lack something: open ones first, then merged ones, each by last change.
    pub fn lacking(&self, lacks: impl Fn(&ForgeItem) -> bool) -> Vec<&ForgeItem> {
        let mut items: Vec<&ForgeItem> = self.store.of_kind("pr").filter(|item| lacks(item)).collect();
        items.sort_by_key(|item| (item.state != "open", item.state != "merged", Reverse(item.updated_at)));
        items
    }

    fn numbers_lacking(&self, step: &str, lacks: impl Fn(&ForgeItem) -> bool) -> Vec<i64> {
        let numbers: Vec<i64> = self.lacking(lacks).iter().map(|item| item.number).collect();
        self.progress.begin(step, numbers.len());
        numbers
    }

    /// It goes by the commits that GitHub names, so a stale `refs/pull/N/head` misleads nothing.
    pub async fn files_from_mirror(&mut self) -> Result<()> {
        let Some(mirror) = self.mirror.cloned() else { return Ok(()) };
        let lacking = self.lacking(lacks_files).into_iter();
        let pulls: Vec<(i64, String, String)> = lacking
            .filter_map(|item| Some((item.number, item.base_sha.clone()?, item.head_sha.clone()?)))
            .collect();
        let task = tokio::task::spawn_blocking(move || files_of_pulls(&mirror, pulls));
        for (number, paths) in task.await? {
            self.store.edit_item(number, |item| set_files(item, paths, false));
        }
        Ok(())
    }

    pub async fn read_files(&mut self, state: &str) -> Result<()> {
        self.files_from_mirror().await?;
        for number in
            self.numbers_lacking("files of pull requests", |item| item.state == state && lacks_files(item))
        {
            let (files, is_whole) = self.read_all::<ChangedFile>(number, "files").await?;
            let is_cut = !is_whole || files.len() >= MOST_FILES;
            let paths = files.into_iter().map(|file| file.filename).collect();
            self.store.edit_item(number, |item| set_files(item, paths, is_cut));
            self.progress.advance();
            self.checkpoint().await?;
        }
        Ok(())
    }

    /// Only a merged one's commits are worth a request of their own: they tell a rebase from a squash.
    pub async fn read_commits(&mut self) -> Result<()> {
        let lacks = |item: &ForgeItem| item.state == "merged" && item.commit_shas.is_none();
        for number in self.numbers_lacking("commits of pull requests", lacks) {
            let commit = |ListedCommit { sha, commit }| Commit {
                oid: sha,
                message: commit.message,
                authored_date: commit.author.and_then(|author| author.date).unwrap_or_default(),
            };
            let commits: Vec<Commit> =
                self.read_all(number, "commits").await?.0.into_iter().map(commit).collect();
            self.store.edit_item(number, |item| set_commits(item, &commits));
            self.progress.advance();
            self.checkpoint().await?;
        }
        Ok(())
    }

    /// `None` if GitHub would not list them all.
    pub async fn read_comments(&mut self, number: i64) -> Result<Option<Vec<Review>>> {
        let (comments, is_whole) = self.read_all::<Comment>(number, "comments").await?;
        Ok(is_whole.then(|| comments.into_iter().filter_map(Comment::row).collect()))
    }

    /// Every page, and whether GitHub gave them. It does not for a diff that is too large or gone.
    async fn read_all<T: DeserializeOwned>(&mut self, number: i64, what: &str) -> Result<(Vec<T>, bool)> {
        let path = self.path(&format!("pulls/{number}/{what}"));
        let (mut rows, mut next) = (Vec::new(), Some("per_page=100".to_owned()));
        while let Some(query) = next {
            let reply = match self.client.get(&path, &query, None).await {
                Err(error @ Error::ForgeRefused { status: 404 | 410 | 422, .. }) => {
                    warn!(pr = number, what, %error, "GitHub does not list all of a pull request");
                    return Ok((rows, false));
                }
                reply => reply?,
            };
            rows.extend(self.client.parse::<Vec<T>>(&reply.body)?);
            next = reply.link("next").filter(|next| *next != query);
        }
        Ok((rows, true))
    }
}
