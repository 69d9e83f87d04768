//! One sync: how it starts, and the record of how it ended.

use chrono::{DateTime, Months, NaiveTime, Utc};
use prlake_git::repository::Mirror;
use prlake_lake::forge::{ForgeState, Skipped, Slug};
use prlake_lake::lake::Lake;
use prlake_lake::tables::{Build, ForgeItem, Review, Row, Table, Timestamp};
use prlake_lake::{Error, Progress, Result};

use super::api::Api;
use super::client::Client;
use super::steps::{Step, WITH_TOKEN, WITHOUT_TOKEN};
use super::store::Store;
use super::{DEFAULT_MONTHS, Options, Summary};

pub(super) struct Run<'a> {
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
    pub repo: &'a str,
    /// The name that was asked for, which may be a former one.
    pub slug: Slug,
    pub options: &'a Options,
    /// The steps that are yet to end.
    pub steps: &'static [Step],
    passed_over: Vec<Skipped>,
    saved_at_request: u64,
}

impl<'a> Run<'a> {
    pub async fn start(
        lake: &Lake,
        repo: &'a str,
        mirror: Option<&'a Mirror>,
        options: &'a Options,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let store = Store::open(lake, repo).await?;
        let mut state = store.held.forge.clone().unwrap_or_default();
        let known = state.cursors.repo_id.map(|_| state.slug.clone());
        let slug = options.slug.clone().or(known.clone()).or_else(|| Slug::of_mirror(mirror?));
        let slug = slug.ok_or_else(|| Error::NoForge(repo.to_owned()))?;
        state.slug = known.unwrap_or_else(|| slug.clone());

        let api = Api::at(&options.api_url.clone().unwrap_or_else(|| slug.api_url()))?;
        let (auth, host, is_named) = (options.auth.clone(), api.host.clone(), options.api_url.is_some());
        let token = tokio::task::spawn_blocking(move || auth.token(&host, is_named)).await?;
        if state.has_token != token.is_some() {
            state.has_token = token.is_some();
            state.cursors.change_api(state.has_token);
        }
        let asked = options.months.map(months_ago);
        let since = asked.into_iter().chain(state.cursors.since).min().unwrap_or(months_ago(DEFAULT_MONTHS));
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
            repo,
            slug,
            options,
            passed_over: Vec::new(),
            saved_at_request: 0,
        })
    }

    pub async fn finish(mut self) -> Result<Summary> {
        let (began_at, before) = (Utc::now(), self.store.held.clone());
        let (outcome, reason) = match self.take_steps(began_at).await {
            Err(Error::RateLimited { .. }) if !self.state.has_token => {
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
        let is_real = !before.writer.is_empty() || self.state.cursors.repo_id.is_some();
        self.describe(reason);
        let saved = if is_real { self.store.save(&self.state, self.progress).await } else { Ok(()) };
        outcome.and(saved)?;

        let held = &self.store.held;
        let rows = |table: &Table| held.files(table).iter().map(|file| file.rows).sum();
        let tables = [ForgeItem::TABLE, Review::TABLE, Build::TABLE];
        Ok(Summary {
            is_changed: tables.into_iter().any(|table| held.files(table) != before.files(table)),
            prs: self.store.of_kind("pr").count() as u64,
            issues: self.store.of_kind("issue").count() as u64,
            reviews: rows(Review::TABLE),
            builds: rows(Build::TABLE),
            items_changed: self.store.changed_items.len() as u64,
            requests: self.client.requests,
            slug: self.state.slug,
            whole_since: self.state.whole_since,
            skipped: self.state.skipped,
        })
    }

    /// The REST path of something in the repository.
    pub fn path(&self, tail: &str) -> String {
        format!("repos/{}/{}/{tail}", self.state.slug.owner, self.state.slug.name)
    }

    pub fn pass_over(&mut self, part: &str, reason: &str) {
        self.passed_over.push(Skipped::new(part, reason));
    }

    /// Call this only where the cursors match the rows.
    pub async fn checkpoint(&mut self) -> Result<()> {
        if self.client.requests - self.saved_at_request < self.options.requests_per_checkpoint.max(1) {
            return Ok(());
        }
        self.saved_at_request = self.client.requests;
        self.describe("unfinished");
        self.store.save(&self.state, self.progress).await
    }

    /// Says how whole the lake is, with `reason` for the steps that remain.
    fn describe(&mut self, reason: &str) {
        let state = &mut self.state;
        let (open, whole_since) = (&state.cursors.open, state.cursors.pulls.whole_since());
        state.whole_since = whole_since;
        state.are_open_prs_whole = self.has_newest_pulls && open.is_done && whole_since <= open.began_at;
        let remaining =
            self.steps.iter().flat_map(|step| step.parts()).map(|part| Skipped::new(part, reason));
        state.skipped.clear();
        for skipped in self.passed_over.iter().cloned().chain(remaining) {
            if state.skipped.iter().all(|named| named.part != skipped.part) {
                state.skipped.push(skipped);
            }
        }
    }
}

/// The start of that day, so that syncs of one day ask for the same range.
fn months_ago(months: u32) -> Timestamp {
    let day = Utc::now().date_naive().checked_sub_months(Months::new(months));
    day.map(|day| day.and_time(NaiveTime::MIN).and_utc()).unwrap_or_default().max(DateTime::UNIX_EPOCH)
}
