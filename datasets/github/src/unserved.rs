//! Goes on past what GitHub fails to serve while it serves the rest.

use prlake_lake::{Error, Result};
use tracing::warn;

use super::graphql::{self, Connection, Numbered};
use super::plan::List;
use super::syncer::Syncer;

pub(super) const NOT_SERVED: &str = "not_served";

impl Syncer<'_> {
    /// Fails in an outage, when no item is to blame.
    pub async fn check_server_is_up(&mut self) -> Result<()> {
        let path = self.path("");
        self.client.get(path.trim_end_matches('/'), "", None).await.map(drop)
    }

    /// Names an item whose row still lacks these parts, so that the next sync tries again.
    pub fn leave_unread(&mut self, item: String, parts: &[&str]) {
        warn!(item, "GitHub fails to serve it; going on without it");
        parts.iter().for_each(|part| self.skip(part, NOT_SERVED));
        if !self.state.unserved.contains(&item) {
            self.state.unserved.push(item);
        }
    }

    /// Remembers an item of a list that has no row.
    pub fn pass_over(&mut self, list: List, item: String) {
        let passed_over = &mut self.walk_of(list).passed_over;
        if !passed_over.contains(&item) {
            passed_over.push(item);
        }
    }

    /// The same for those of a REST page, which are known only by their places.
    pub fn pass_over_places(&mut self, list: List, query: &str, places: &[usize]) {
        for place in places {
            self.pass_over(list, format!("item {place} of the {} with {query}", list.name()));
        }
    }

    /// Passes over the pull request after a cursor, if its number can be had. Returns its own cursor.
    pub async fn pass_over_pull(
        &mut self,
        after: Option<&str>,
        order: &str,
        failure: Error,
    ) -> Result<String> {
        let request =
            graphql::request(&self.state.slug, &graphql::page("pullRequests", 1, after, order, "number"));
        let (reply, _) = self.client.query(1, |_| request.clone()).await?;
        let page: Connection<Numbered> =
            self.client.parse(&reply.body["data"]["repository"]["pullRequests"])?;
        let (cursor, Numbered { number }) = page.end().zip(page.nodes().next()).ok_or(failure)?;
        self.pass_over(List::Pulls, format!("#{number}"));
        self.client.grow_queries();
        Ok(cursor)
    }
}
