//! Takes the steps of a sync, and records how it ended.

use chrono::Utc;
use prlake_lake::forge::Slug;
use prlake_lake::tables::{Build, FROM_GITHUB, Review, Row, Table, Timestamp};
use prlake_lake::{Error, Result};
use tracing::{info, warn};

use super::plan::{List, Step};
use super::rest::Repository;
use super::syncer::Syncer;
use super::unserved::NOT_SERVED;
use super::walk::LAG;
use super::{Summary, permissions};

impl Syncer<'_> {
    pub async fn finish(mut self) -> Result<Summary> {
        let (began_at, before) = (Utc::now(), self.store.stored.clone());
        let (outcome, reason) = match self.take_steps(began_at).await {
            Err(Error::RateLimited { .. }) if !self.state.has_token => {
                warn!(repo = self.repo, "the rate limit without a token is used up; ending the sync early");
                (self.files_from_mirror().await, "no_token")
            }
            Err(limit @ Error::RateLimited { .. }) => (Err(limit), "rate_limited"),
            outcome => (outcome, "failed"),
        };
        self.state.last_error = outcome.as_ref().err().map(Error::to_string);
        if outcome.is_ok() && self.has_newest_pulls {
            self.state.synced_at = Some(began_at);
        }
        // A mistyped name must not add a repository to the lake.
        let is_known = !before.writer.is_empty() || self.state.cursors.repo_id.is_some();
        self.update_completeness(reason);
        let saved = if is_known { self.store.save(&self.state, self.progress).await } else { Ok(()) };
        if let (Err(_), Err(error)) = (&outcome, &saved) {
            warn!(repo = self.repo, %error, "could not save what the failed sync had read");
        }
        outcome.and(saved)?;
        self.missing_permission.take().map_or(Ok(()), Err)?;

        let stored = &self.store.stored;
        let rows = |table: &Table| stored.files(table).iter().map(|file| file.rows).sum();
        let summary = Summary {
            is_changed: FROM_GITHUB.into_iter().any(|table| stored.files(table) != before.files(table)),
            prs: self.store.of_kind("pr").count() as u64,
            issues: self.store.of_kind("issue").count() as u64,
            reviews: rows(Review::TABLE),
            builds: rows(Build::TABLE),
            items_changed: self.store.changed_items.len() as u64,
            requests: self.client.requests,
            slug: self.state.slug,
            whole_since: self.state.whole_since,
            skipped: self.state.skipped,
            unserved: self.state.unserved,
        };
        info!(
            repo = self.repo,
            prs = summary.prs,
            issues = summary.issues,
            reviews = summary.reviews,
            builds = summary.builds,
            requests = summary.requests,
            "synced"
        );
        Ok(summary)
    }

    async fn take_steps(&mut self, began_at: Timestamp) -> Result<()> {
        self.identify().await?;
        self.state.cursors.since = Some(self.since);
        if self.state.has_token {
            // Comments come with their pull requests, so their own list is needed only for edits.
            let comments = &mut self.state.cursors.comments;
            comments.since.get_or_insert(began_at - LAG);
        } else {
            self.skip("linked_issues", "no_token");
        }
        let mut failure = None;
        while let Some((&step, rest)) = self.steps.split_first() {
            let part = step.parts()[0];
            let done = match step {
                Step::OpenPrs => self.read_open().await,
                Step::Walk(List::Pulls) => self.read_pulls().await,
                Step::Walk(List::Runs) if !self.options.with_builds => {
                    self.skip(part, "not_wanted");
                    Ok(())
                }
                Step::Walk(list) => self.walk_if_permitted(list).await,
                Step::Batches => self.read_batches().await,
                Step::OpenFiles => self.read_files(true).await,
                Step::ClosedFiles => self.read_files(false).await,
                Step::Timelines => self.read_timelines().await,
                Step::Commits => self.read_commits().await,
            };
            match done {
                // A step that keeps failing must not keep the later ones from ever running.
                Err(error @ Error::ForgeUnavailable { .. }) => {
                    self.check_server_is_up().await?;
                    step.parts().iter().for_each(|part| self.skip(part, NOT_SERVED));
                    failure.get_or_insert(error);
                }
                done => done?,
            }
            let items_changed = self.store.changed_items.len();
            info!(part, requests = self.client.requests, items_changed, "finished a step of the sync");
            self.steps = rest;
        }
        failure.map_or(Ok(()), Err)
    }

    async fn walk_if_permitted(&mut self, list: List) -> Result<()> {
        match self.walk(list).await {
            // 404 and 410 mean that the repository has turned the feature off.
            Err(error @ Error::ForgeRefused { status: status @ (403 | 404 | 410), .. }) => {
                warn!(list = list.name(), %error, "skipping a list that GitHub refuses");
                self.skip(Step::Walk(list).parts()[0], "not_permitted");
                if status == 403 && self.state.has_token {
                    self.state.cursors.lacks_issues |= list == List::Issues;
                    self.missing_permission.get_or_insert(permissions::missing_for(list));
                }
            }
            Ok(()) if list == List::Issues && self.state.has_token && self.state.cursors.lacks_issues => {
                let cursors = &mut self.state.cursors;
                (cursors.open, cursors.pulls, cursors.lacks_issues) = Default::default();
                self.read_open().await?;
                self.read_pulls().await?;
            }
            done => done?,
        }
        Ok(())
    }

    /// Follows a rename, and refuses a name that now belongs to another repository.
    async fn identify(&mut self) -> Result<()> {
        let (slug, cursors) = (&self.slug, &mut self.state.cursors);
        let other = || Error::OtherForge { repo: self.repo.to_owned(), held: self.state.slug.to_string() };
        if slug.host != self.state.slug.host {
            return Err(other());
        }
        let path = format!("repos/{}/{}", slug.owner, slug.name);
        let reply = match self.client.get(&path, "", cursors.repo_tag.as_ref()).await {
            Err(Error::ForgeRefused { status: 404, .. }) => {
                return Err(Error::ForgeNotFound(slug.to_string()));
            }
            reply => reply?,
        };
        if !reply.is_unchanged() {
            let found: Repository = self.client.parse(&reply.body)?;
            if cursors.repo_id.is_some_and(|id| id != found.id) {
                return Err(other());
            }
            let renamed = Slug::on_host(&slug.host, &found.full_name);
            self.state.slug = renamed.ok_or(Error::BadSlug(found.full_name))?;
            (cursors.repo_id, cursors.repo_tag) = (Some(found.id), reply.tag());
            cursors.created_at = found.created_at;
            cursors.default_branch = found.default_branch.unwrap_or_default();
        }
        Ok(())
    }
}
