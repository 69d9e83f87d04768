//! A pull request's files, commits and comments: when the stored ones are still valid, and how to read them
//! from the mirror or from REST.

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

pub(super) fn set_files(item: &mut ForgeItem, mut files: Vec<String>, is_truncated: bool) {
    files.sort();
    files.dedup();
    (item.files, item.is_files_cut) = (Some(files), is_truncated);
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
    /// Stores a row from a list, keeping the details of the stored row that are still valid.
    pub fn put_pull(&mut self, row: ForgeItem) {
        let has_token = self.state.has_token;
        let stored = self.store.item(row.number);
        // Keep the stored row if this one is older, from a lagging replica, or is from REST and so has
        // fewer fields than GraphQL gave.
        let is_better = |stored: &ForgeItem| {
            let is_same = (stored.updated_at, &stored.state) == (row.updated_at, &row.state);
            stored.updated_at > row.updated_at || (is_same && !has_token && stored.review_threads.is_some())
        };
        if stored.is_some_and(is_better) {
            return;
        }
        let pull = Pull::new(row);
        let upstream = pull.upstream_numbers(&self.state.cursors.default_branch);
        let stated_issues = (!has_token).then(|| pull.closed_issues());
        let mut row = pull.item;
        (row.upstream_pr_number, row.upstream_pr_numbers) = (upstream.first().copied(), upstream);
        row.linked_issues = stated_issues.unwrap_or(row.linked_issues);

        if let Some(stored) = stored.cloned() {
            let is_same_diff = (&stored.head_sha, &stored.base_branch) == (&row.head_sha, &row.base_branch)
                && (row.commit_count.is_none() || row.commit_count == stored.commit_count);
            if is_same_diff {
                (row.commit_count, row.commit_shas) = (stored.commit_count, stored.commit_shas);
                (row.commit_subjects, row.commit_times) = (stored.commit_subjects, stored.commit_times);
            }
            if is_same_diff && row.state != "merged" {
                (row.files, row.is_files_cut) = (stored.files, stored.is_files_cut);
            }
            row.is_reviews_read = stored.is_reviews_read
                && (stored.updated_at, stored.review_threads) == (row.updated_at, row.review_threads);
        }
        self.store.put_item(row);
    }

    /// The pull requests that lack something: open ones first, then merged ones, each by last change.
    pub fn pulls_lacking(&self, lacks: impl Fn(&ForgeItem) -> bool) -> Vec<&ForgeItem> {
        let mut items: Vec<&ForgeItem> = self.store.of_kind("pr").filter(|item| lacks(item)).collect();
        items.sort_by_key(|item| (item.state != "open", item.state != "merged", Reverse(item.updated_at)));
        items
    }

    fn numbers_lacking(&self, step: &str, lacks: impl Fn(&ForgeItem) -> bool) -> Vec<i64> {
        let numbers: Vec<i64> = self.pulls_lacking(lacks).iter().map(|item| item.number).collect();
        self.progress.begin(step, numbers.len());
        numbers
    }

    /// Takes the files of pull requests from the mirror, where they cost no request and have no cap. It
    /// uses the commit ids that GitHub gives, so a stale `refs/pull/N/head` does no harm.
    pub async fn files_from_mirror(&mut self) -> Result<()> {
        let Some(mirror) = self.mirror.cloned() else { return Ok(()) };
        let pulls_lacking = self.pulls_lacking(lacks_files).into_iter();
        let pulls: Vec<(i64, String, String)> = pulls_lacking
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
            let (files, is_complete) = self.read_all::<ChangedFile>(number, "files").await?;
            let is_truncated = !is_complete || files.len() >= MOST_FILES;
            let paths = files.into_iter().map(|file| file.filename).collect();
            self.store.edit_item(number, |item| set_files(item, paths, is_truncated));
            self.progress.advance();
            self.checkpoint().await?;
        }
        Ok(())
    }

    /// Reads the commits of merged pull requests only. They cost a request each, and are needed to tell a
    /// rebase from a squash.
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
        let (comments, is_complete) = self.read_all::<Comment>(number, "comments").await?;
        Ok(is_complete.then(|| comments.into_iter().filter_map(Comment::row).collect()))
    }

    /// Reads every page, and says whether GitHub gave them all. It refuses for a diff that is too large or
    /// gone.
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
