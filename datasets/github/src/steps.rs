//! The steps of a sync, the most valuable first.

use prlake_lake::forge::Slug;
use prlake_lake::tables::Timestamp;
use prlake_lake::{Error, Result};

use super::rest::Repository;
use super::run::Run;
use super::walk::{LAG, List};

#[derive(Clone, Copy)]
pub(super) enum Step {
    OpenPrs,
    Walk(List),
    Batches,
    OpenFiles,
    ClosedFiles,
    Commits,
}

pub(super) const WITH_TOKEN: &[Step] = &[
    Step::OpenPrs,
    Step::Walk(List::Pulls),
    Step::Batches,
    Step::Walk(List::Issues),
    Step::Walk(List::Comments),
    Step::Walk(List::Runs),
];
/// Files and commits cost a request for each pull request.
pub(super) const WITHOUT_TOKEN: &[Step] = &[
    Step::OpenPrs,
    Step::Walk(List::Pulls),
    Step::OpenFiles,
    Step::Walk(List::Comments),
    Step::Walk(List::Issues),
    Step::Walk(List::Runs),
    Step::Commits,
    Step::ClosedFiles,
];

impl Step {
    pub fn parts(self) -> &'static [&'static str] {
        match self {
            Self::OpenPrs => &["open_prs"],
            Self::Walk(List::Pulls) => &["prs"],
            Self::Walk(List::Issues) => &["issues"],
            Self::Walk(List::Comments) => &["reviews"],
            Self::Walk(List::Runs) => &["builds"],
            Self::Batches => &["files", "commits", "reviews"],
            Self::OpenFiles | Self::ClosedFiles => &["files"],
            Self::Commits => &["commits"],
        }
    }
}

impl Run<'_> {
    pub async fn take_steps(&mut self, began_at: Timestamp) -> Result<()> {
        self.identify().await?;
        self.state.cursors.since = Some(self.since);
        if self.state.has_token {
            // Comments come with their pull requests, so their own list is needed only for edits.
            let comments = &mut self.state.cursors.comments;
            comments.since.get_or_insert(began_at - LAG);
        } else {
            self.pass_over("linked_issues", "no_token");
        }
        while let Some((&step, rest)) = self.steps.split_first() {
            let part = step.parts()[0];
            let done = match step {
                Step::OpenPrs => self.read_open().await,
                Step::Walk(List::Pulls) => self.read_pulls().await,
                Step::Walk(List::Runs) if !self.options.with_builds => {
                    self.pass_over(part, "not_wanted");
                    Ok(())
                }
                Step::Walk(list) => match self.walk(list).await {
                    // The feature is turned off, or the token is for pull requests alone.
                    Err(Error::ForgeRefused { status: 403 | 404 | 410, .. }) => {
                        self.pass_over(part, "not_permitted");
                        Ok(())
                    }
                    done => done,
                },
                Step::Batches => self.read_batches().await,
                Step::OpenFiles => self.read_files("open").await,
                Step::ClosedFiles => self.read_files("closed").await,
                Step::Commits => self.read_commits().await,
            };
            done?;
            self.steps = rest;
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
            cursors.default_branch = found.default_branch.unwrap_or_default();
        }
        Ok(())
    }
}
