//! A pull request's files, commits, comments and timeline: when the stored ones are still valid, and how to read them
//! from the mirror or from REST.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use prlake_git::Pull;
use prlake_git::repository::{absent_commits, files_of_pulls};
use prlake_lake::tables::{CommitAuthor, ForgeItem, ItemFacts, Review};
use prlake_lake::{Error, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tracing::warn;

use super::graphql::{Commit, GitActor};
use super::rest::{Account, ChangedFile, Comment, ItemRow, ListedCommit};
use super::small_pages::JoinedPage;
use super::syncer::Syncer;
use super::timeline::Timeline;

/// The most files and commits that GitHub lists for one pull request.
pub(super) const MOST_FILES: usize = 3000;
pub(super) const MOST_COMMITS: usize = 250;

/// An earlier release read the commits without their authors.
pub(super) fn lacks_commits((item, facts): &ItemRow) -> bool {
    item.commit_shas.is_none() || facts.commit_authors.is_none()
}

pub(super) fn set_files(item: &mut ForgeItem, mut files: Vec<String>, is_truncated: bool) {
    files.sort();
    files.dedup();
    (item.files, item.is_files_cut) = (Some(files), is_truncated);
}

pub(super) fn set_commits(item: &mut ForgeItem, facts: &mut ItemFacts, commits: Vec<Commit>) {
    let subject =
        |commit: &Commit| commit.message.trim().lines().next().unwrap_or_default().trim_end().to_owned();
    item.commit_shas = Some(commits.iter().map(|commit| commit.oid.clone()).collect());
    item.commit_subjects = Some(commits.iter().map(subject).collect());
    item.commit_times = Some(commits.iter().map(|commit| commit.authored_date).collect());
    if (1..MOST_COMMITS).contains(&commits.len()) {
        item.commit_count.get_or_insert(commits.len() as i64);
    }
    let author = |commit: Commit| {
        let GitActor { email, user } = commit.author?;
        Some(CommitAuthor { email: email?.to_lowercase(), login: user?.login()? })
    };
    facts.commit_authors =
        Some(commits.into_iter().filter_map(author).collect::<BTreeSet<_>>().into_iter().collect());
}

impl Syncer<'_> {
    /// Stores a row from a list, keeping the details of the stored row that are still valid.
    pub fn put_pull(&mut self, (row, mut facts): ItemRow) {
        let has_token = self.state.has_token;
        self.state.cursors.pulls.passed_over.retain(|item| *item != format!("#{}", row.number));
        let stored = self.store.item(row.number);
        // Keep the stored row if this one is older, from a lagging replica, or is from REST and so has
        // fewer fields than GraphQL gave.
        let is_better = |(stored, _): &ItemRow| {
            let is_same = (stored.updated_at, &stored.state) == (row.updated_at, &row.state);
            stored.updated_at > row.updated_at || (is_same && !has_token && stored.review_threads.is_some())
        };
        if stored.is_some_and(is_better) {
            return self.store.edit_item(row.number, |_, stored| {
                (stored.is_by_bot, stored.merged_at) =
                    (facts.is_by_bot, stored.merged_at.or(facts.merged_at));
            });
        }
        let pull = Pull::new(row);
        let upstream = pull.upstream_numbers(&self.state.cursors.default_branch);
        let stated_issues = (!has_token).then(|| pull.closed_issues());
        let mut row = pull.item;
        (row.upstream_pr_number, row.upstream_pr_numbers) = (upstream.first().copied(), upstream);
        row.linked_issues = stated_issues.unwrap_or(row.linked_issues);

        if let Some((stored, known)) = stored.cloned() {
            let is_same_diff = (&stored.head_sha, &stored.base_branch) == (&row.head_sha, &row.base_branch)
                && (row.commit_count.is_none() || row.commit_count == stored.commit_count);
            if is_same_diff {
                (row.commit_count, row.commit_shas) = (stored.commit_count, stored.commit_shas);
                (row.commit_subjects, row.commit_times) = (stored.commit_subjects, stored.commit_times);
                (facts.additions, facts.deletions) = (known.additions, known.deletions);
                (facts.changed_files, facts.commit_authors) = (known.changed_files, known.commit_authors);
            }
            if is_same_diff && (row.state != "merged" || stored.state == "merged") {
                (row.files, row.is_files_cut) = (stored.files, stored.is_files_cut);
            }
            row.is_reviews_read = stored.is_reviews_read
                && (stored.updated_at, stored.review_threads) == (row.updated_at, row.review_threads);
            facts.is_timeline_read =
                known.is_timeline_read && (stored.updated_at, &stored.state) == (row.updated_at, &row.state);
            facts.merged_by = known.merged_by;
        }
        self.store.put_item((row, facts));
    }

    pub fn lacks_files(&self, item: &ForgeItem) -> bool {
        item.files.is_none() && (item.state != "merged" || self.absent_merges.contains(&item.number))
    }

    /// The pull requests that lack something: open ones first, then merged ones, each by last change.
    pub fn pulls_lacking(&self, lacks: impl Fn(&ItemRow) -> bool) -> Vec<&ItemRow> {
        let mut rows: Vec<&ItemRow> = self.store.rows_of_kind("pr").filter(|row| lacks(row)).collect();
        rows.sort_by_key(|(item, _)| {
            (item.state != "open", item.state != "merged", Reverse(item.updated_at))
        });
        rows
    }

    fn numbers_lacking(&self, step: &str, lacks: impl Fn(&ItemRow) -> bool) -> Vec<i64> {
        let numbers: Vec<i64> = self.pulls_lacking(lacks).iter().map(|(item, _)| item.number).collect();
        self.progress.begin(step, numbers.len());
        numbers
    }

    /// Takes the files of pull requests from the mirror, where they cost no request and have no cap. It
    /// uses the commit ids that GitHub gives, so a stale `refs/pull/N/head` does no harm.
    pub async fn files_from_mirror(&mut self) -> Result<()> {
        let Some(mirror) = self.mirror.cloned() else { return Ok(()) };
        let merges = self.store.of_kind("pr").filter_map(|item| Some((item.number, item.merge_sha.clone()?)));
        let (merges, clone) = (merges.collect(), mirror.clone());
        self.absent_merges =
            tokio::task::spawn_blocking(move || absent_commits(&clone, merges)).await?.into_iter().collect();
        let pulls_lacking = self.pulls_lacking(|(item, _)| self.lacks_files(item)).into_iter();
        let pulls: Vec<(i64, String, String)> = pulls_lacking
            .filter_map(|(item, _)| Some((item.number, item.base_sha.clone()?, item.head_sha.clone()?)))
            .collect();
        let task = tokio::task::spawn_blocking(move || files_of_pulls(&mirror, pulls));
        for (number, paths) in task.await? {
            self.store.edit_item(number, |item, _| set_files(item, paths, false));
        }
        Ok(())
    }

    pub async fn read_files(&mut self, is_open: bool) -> Result<()> {
        self.files_from_mirror().await?;
        for number in self.numbers_lacking("files of pull requests", |(item, _)| {
            (item.state == "open") == is_open && self.lacks_files(item)
        }) {
            let list = format!("pulls/{number}/files");
            let Some((files, is_complete)) = self.read_all::<ChangedFile>(number, "files", &list).await?
            else {
                continue;
            };
            let is_truncated = !is_complete || files.len() >= MOST_FILES;
            let paths = files.into_iter().map(|file| file.filename).collect();
            self.store.edit_item(number, |item, _| set_files(item, paths, is_truncated));
            self.progress.advance();
            self.checkpoint().await?;
        }
        Ok(())
    }

    /// Reads the commits of merged pull requests only. They cost a request each, and are needed to tell a
    /// rebase from a squash.
    pub async fn read_commits(&mut self) -> Result<()> {
        let lacks = |row: &ItemRow| row.0.state == "merged" && lacks_commits(row);
        for number in self.numbers_lacking("commits of pull requests", lacks) {
            let commit = |ListedCommit { sha, commit, author }| Commit {
                oid: sha,
                message: commit.message,
                authored_date: commit
                    .author
                    .as_ref()
                    .and_then(|signature| signature.date)
                    .unwrap_or_default(),
                author: commit.author.map(|signature| GitActor {
                    email: signature.email,
                    user: Account::deserialize(author).ok(),
                }),
            };
            let Some((commits, _)) =
                self.read_all(number, "commits", &format!("pulls/{number}/commits")).await?
            else {
                continue;
            };
            let commits: Vec<Commit> = commits.into_iter().map(commit).collect();
            self.store.edit_item(number, |item, facts| set_commits(item, facts, commits));
            self.progress.advance();
            self.checkpoint().await?;
        }
        Ok(())
    }

    pub async fn read_timelines(&mut self) -> Result<()> {
        for number in self.numbers_lacking("timelines of pull requests", |(_, facts)| !facts.is_timeline_read)
        {
            match self.read_all::<Value>(number, "timelines", &format!("issues/{number}/timeline")).await? {
                Some((items, true)) => self.store.replace_timeline(number, Timeline::of(number, &items)),
                Some(_) => self.skip("timelines", "not_listed"),
                None => {}
            }
            self.progress.advance();
            self.checkpoint().await?;
        }
        Ok(())
    }

    /// All the inline comments, or those that are `given` if GitHub would not list them all. `None` if it failed.
    pub async fn read_comments(&mut self, number: i64, given: Vec<Review>) -> Result<Option<Vec<Review>>> {
        let read = self.read_all::<Comment>(number, "reviews", &format!("pulls/{number}/comments")).await?;
        Ok(read.map(|(comments, is_complete)| {
            if is_complete { comments.into_iter().filter_map(Comment::row).collect() } else { given }
        }))
    }

    /// Reads every page of a list of a pull request, and says whether GitHub gave them all. It refuses for a diff that is too
    /// large or gone. `None` if it failed, which leaves that part unread.
    async fn read_all<T: DeserializeOwned>(
        &mut self,
        number: i64,
        part: &str,
        list: &str,
    ) -> Result<Option<(Vec<T>, bool)>> {
        let path = self.path(list);
        let (mut rows, mut next) = (Vec::new(), Some("per_page=100".to_owned()));
        while let Some(query) = next {
            let reply = match self.get_page(&path, &query, None).await {
                Ok(JoinedPage { reply, unserved }) if unserved.is_empty() => reply,
                Err(error @ Error::ForgeRefused { status: 404 | 410 | 422, .. }) => {
                    warn!(list, %error, "GitHub does not list all of a pull request");
                    return Ok(Some((rows, false)));
                }
                Ok(_) | Err(Error::ForgeUnavailable { .. }) => {
                    self.check_server_is_up().await?;
                    self.leave_unread(format!("#{number}"), &[part]);
                    return Ok(None);
                }
                Err(error) => return Err(error),
            };
            rows.extend(self.client.parse::<Vec<T>>(&reply.body)?);
            next = reply.link("next").filter(|next| *next != query);
        }
        Ok(Some((rows, true)))
    }
}
