//! Reads a list that is ordered by time: first what is new, then the spans that are still pending.

use chrono::TimeDelta;
use prlake_lake::forge::{Pass, Walk};
use prlake_lake::tables::Timestamp;
use prlake_lake::{Error, Result};

use super::lists::TICK;
use super::plan::List;
use super::syncer::Syncer;

/// A change may appear in a list this long after its timestamp.
pub(super) const LAG: TimeDelta = TimeDelta::minutes(5);
/// An unfinished CI run is read again until the newest run is this much newer.
const LONGEST_RUN: TimeDelta = TimeDelta::days(1);

impl Syncer<'_> {
    pub fn walk_of(&mut self, list: List) -> &mut Walk {
        let cursors = &mut self.state.cursors;
        match list {
            List::Pulls => &mut cursors.pulls,
            List::Issues => &mut cursors.issues,
            List::Comments => &mut cursors.comments,
            List::Runs => &mut cursors.runs,
        }
    }

    pub async fn walk(&mut self, list: List) -> Result<()> {
        self.progress.begin(list.name(), 0);
        let (wanted, is_for_edits) = (self.since, list == List::Comments && self.state.has_token);
        let walk = self.walk_of(list);
        if let Some(since) = walk.since.filter(|since| wanted < *since && !is_for_edits) {
            walk.pending.push(Pass { from: wanted, to: Some(since), cursor: None });
            walk.since = Some(wanted);
        }
        self.read_newest(list).await?;
        // A pull request that changes during a walk moves to the top, which was already read.
        if self.read_pending(list).await? && list == List::Pulls {
            self.read_newest(list).await?;
            self.read_pending(list).await?;
        }
        Ok(())
    }

    /// Reads the first page of what changed since the last sync, and leaves the rest pending.
    async fn read_newest(&mut self, list: List) -> Result<()> {
        let Walk { since, until, tag, .. } = self.walk_of(list).clone();
        let until = until.or(since).unwrap_or(self.since);
        let watched = self.store.unfinished_runs.values().copied();
        let watched = watched.filter(|began| list == List::Runs && *began + LONGEST_RUN >= until);
        let pass = Pass { from: watched.fold(until, Timestamp::min), to: None, cursor: None };
        if let Some(page) = self.read_page(list, &pass, tag.as_ref()).await? {
            // While nothing changes, this time stays the same. So does the request, which can then use its
            // ETag.
            let seen = if page.rest.is_some() { Some(page.now) } else { page.newest.map(|time| time + TICK) };
            let walk = self.walk_of(list);
            walk.since.get_or_insert(until);
            walk.until = Some(seen.map_or(until, |seen| seen.min(page.now - LAG).max(until)));
            walk.tag = page.tag.filter(|_| page.rest.is_none());
            walk.pending.splice(..0, page.rest);
        }
        self.has_newest_pulls |= list == List::Pulls;
        self.checkpoint().await
    }

    /// Returns whether anything was pending.
    async fn read_pending(&mut self, list: List) -> Result<bool> {
        let had_any = !self.walk_of(list).pending.is_empty();
        while let Some(pass) = self.walk_of(list).pending.first().cloned() {
            let page = self.read_page(list, &pass, None).await;
            let pending = &mut self.walk_of(list).pending;
            if let (Err(Error::ForgeRefused { .. }), Some(first)) = (&page, pending.first_mut()) {
                // The cursor may have expired, so the next sync does without it.
                first.cursor = None;
            }
            let rest = page?.and_then(|page| page.rest);
            if rest.as_ref() == Some(&pass) {
                return Err(self.client.unavailable("a page names itself as the next"));
            }
            pending.splice(..1, rest);
            self.checkpoint().await?;
        }
        Ok(had_any)
    }
}
