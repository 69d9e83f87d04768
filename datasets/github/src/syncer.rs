//! The state of one sync, and its checkpoints.

use std::collections::BTreeSet;

use chrono::{DateTime, Months, NaiveTime, Utc};
use prlake_git::repository::Mirror;
use prlake_lake::forge::{ForgeState, Skipped, Slug};
use prlake_lake::lake::Lake;
use prlake_lake::tables::Timestamp;
use prlake_lake::{Error, Progress, Result};
use tracing::{debug, info};

use super::api::Api;
use super::client::Client;
use super::plan::{List, Step, WITH_TOKEN, WITHOUT_TOKEN};
use super::store::Store;
use super::{DEFAULT_MONTHS, Options};

pub(super) struct Syncer<'a> {
    pub client: Client<'a>,
    pub store: Store,
    pub state: ForgeState,
    pub mirror: Option<&'a Mirror>,
    pub progress: &'a dyn Progress,
    /// The start of the range.
    pub since: Timestamp,
    /// How many pull requests GitHub last said are open.
    pub open_count: Option<i64>,
    /// Whether this sync has read the newest page of pull requests.
    pub has_newest_pulls: bool,
    /// The merged pull requests that the mirror lacks. Their files cannot come from `pr_history`.
    pub absent_merges: BTreeSet<i64>,
    pub repo: &'a str,
    /// The name that was asked for, which may be a former one.
    pub slug: Slug,
    pub options: &'a Options,
    /// The steps that are yet to end.
    pub steps: &'static [Step],
    /// The first permission that the token was found to lack, while the sync went on with the rest.
    pub missing_permission: Option<Error>,
    skipped_parts: Vec<Skipped>,
    saved_at_request: u64,
}

impl<'a> Syncer<'a> {
    pub async fn start(
        lake: &Lake,
        repo: &'a str,
        mirror: Option<&'a Mirror>,
        options: &'a Options,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let store = Store::open(lake, repo).await?;
        let mut state = store.stored.forge.clone().unwrap_or_default();
        let slug = choose_slug(options.slug.as_ref(), Some(&state), mirror);
        let slug = slug.ok_or_else(|| Error::NoForge(repo.to_owned()))?;
        if !state.is_begun() {
            state.slug = slug.clone();
        }

        let api = Api::at(&options.api_url.clone().unwrap_or_else(|| slug.api_url()))?;
        let (auth, host, is_named) = (options.auth.clone(), api.host.clone(), options.api_url.is_some());
        let token = tokio::task::spawn_blocking(move || auth.token(&host, is_named)).await?;
        if state.has_token != token.is_some() {
            state.has_token = token.is_some();
            state.cursors.change_api(state.has_token);
        }
        state.cursors.upgrade();
        state.unserved.clear();
        if options.months.is_some() {
            state.cursors.retry_passed_over();
        }
        let asked = options.months.map(months_ago);
        let since = asked.into_iter().chain(state.cursors.since).min().unwrap_or(months_ago(DEFAULT_MONTHS));
        info!(repo, %slug, has_token = state.has_token, %since, "syncing with GitHub");
        Ok(Self {
            client: Client::new(api, token, options, progress)?,
            steps: if state.has_token { WITH_TOKEN } else { WITHOUT_TOKEN },
            store,
            state,
            mirror,
            progress,
            since,
            open_count: None,
            has_newest_pulls: false,
            absent_merges: BTreeSet::new(),
            repo,
            slug,
            options,
            missing_permission: None,
            skipped_parts: Vec::new(),
            saved_at_request: 0,
        })
    }

    /// The REST path of something in the repository.
    pub fn path(&self, tail: &str) -> String {
        format!("repos/{}/{}/{tail}", self.state.slug.owner, self.state.slug.name)
    }

    pub fn skip(&mut self, part: &str, reason: &str) {
        debug!(part, reason, "skipping a part of the sync");
        self.skipped_parts.push(Skipped::new(part, reason));
    }

    /// Call this only where the cursors match the rows.
    pub async fn checkpoint(&mut self) -> Result<()> {
        if self.client.requests - self.saved_at_request < self.options.requests_per_checkpoint.max(1) {
            return Ok(());
        }
        self.saved_at_request = self.client.requests;
        debug!(requests = self.client.requests, "saving a checkpoint");
        self.update_completeness("unfinished");
        self.store.save(&self.state, self.progress).await
    }

    /// Records in the state how complete the lake is, with `reason` for the steps that remain.
    pub fn update_completeness(&mut self, reason: &str) {
        for list in List::ALL {
            for item in self.walk_of(list).passed_over.clone() {
                self.leave_unread(item, Step::Walk(list).parts());
            }
        }
        let state = &mut self.state;
        let (open, whole_since) = (&state.cursors.open, state.cursors.pulls.whole_since());
        state.whole_since = whole_since;
        state.are_open_prs_whole = self.has_newest_pulls
            && open.is_done
            && whole_since <= open.began_at
            && state.cursors.pulls.passed_over.is_empty();
        let remaining =
            self.steps.iter().flat_map(|step| step.parts()).map(|part| Skipped::new(part, reason));
        state.skipped.clear();
        for skipped in self.skipped_parts.iter().cloned().chain(remaining) {
            if state.skipped.iter().all(|named| named.part != skipped.part) {
                state.skipped.push(skipped);
            }
        }
    }
}

/// The repository that a sync reads: the one that was asked for, else that of the last sync, else
/// the mirror's remote.
pub fn choose_slug(
    asked: Option<&Slug>,
    last_sync: Option<&ForgeState>,
    mirror: Option<&Mirror>,
) -> Option<Slug> {
    let known = last_sync.filter(|state| state.is_begun()).map(|state| &state.slug);
    asked.or(known).cloned().or_else(|| Slug::of_mirror(mirror?))
}

/// The start of that day, so that syncs of one day ask for the same range.
fn months_ago(months: u32) -> Timestamp {
    let day = Utc::now().date_naive().checked_sub_months(Months::new(months));
    day.map(|day| day.and_time(NaiveTime::MIN).and_utc()).unwrap_or_default().max(DateTime::UNIX_EPOCH)
}
