//! Keeps every open pull request in the lake, whatever its age.

use std::collections::BTreeSet;

use prlake_lake::{Error, Result};

use super::graphql::OPEN;
use super::lists::PULLS_PER_QUERY;
use super::plan::List;
use super::rest::Item;
use super::small_pages::JoinedPage;
use super::syncer::Syncer;

impl Syncer<'_> {
    /// This list is read once. From then on the list of changes tells what opens and closes.
    pub async fn read_open(&mut self) -> Result<()> {
        self.progress.begin("open pull requests", 0);
        while !self.state.cursors.open.is_done {
            let cursor = self.state.cursors.open.cursor.take();
            let next = self.read_open_page(cursor.as_deref(), &mut BTreeSet::new()).await;
            let open = &mut self.state.cursors.open;
            // A cursor that was refused may have expired, so the next sync does without it.
            open.cursor = cursor.filter(|_| !matches!(next, Err(Error::ForgeRefused { .. })));
            open.cursor = next?;
            open.is_done = open.cursor.is_none();
            self.checkpoint().await?;
        }
        Ok(())
    }

    /// Reads the recently changed pull requests. One that GitHub has deleted is in no list, so it is
    /// detected by the count of open ones.
    pub async fn read_pulls(&mut self) -> Result<()> {
        self.walk(List::Pulls).await?;
        if self.unlisted().is_none_or(|unlisted| unlisted == self.state.cursors.open.unlisted) {
            return Ok(());
        }
        self.has_newest_pulls = false;
        let mut listed = BTreeSet::new();
        let mut cursor = self.read_open_page(None, &mut listed).await?;
        while let Some(after) = cursor {
            cursor = self.read_open_page(Some(&after), &mut listed).await?;
        }
        // One that was only closed meanwhile is restored by the next walk. One that was passed over is still there.
        let passed_over = &self.state.cursors.pulls.passed_over;
        let is_gone = |number: &i64| !listed.contains(number) && !passed_over.contains(&format!("#{number}"));
        let gone: Vec<i64> = self.open_numbers().filter(is_gone).collect();
        gone.into_iter().for_each(|number| self.store.remove_item(number));
        self.walk(List::Pulls).await?;
        self.state.cursors.open.unlisted = self.unlisted().unwrap_or_default();
        Ok(())
    }

    fn open_numbers(&self) -> impl Iterator<Item = i64> {
        self.store.of_kind("pr").filter(|item| item.state == "open").map(|item| item.number)
    }

    fn unlisted(&self) -> Option<i64> {
        Some(self.open_count? - self.open_numbers().count() as i64)
    }

    /// Returns the cursor of the next page.
    async fn read_open_page(
        &mut self,
        cursor: Option<&str>,
        listed: &mut BTreeSet<i64>,
    ) -> Result<Option<String>> {
        let (reply, rows, next) = if self.state.has_token {
            self.query_pulls(PULLS_PER_QUERY, cursor, OPEN).await?
        } else {
            // From the last page to the first: when one closes, the rest move towards the unread pages.
            let query = cursor.unwrap_or("state=open&sort=created&direction=asc&per_page=100");
            let JoinedPage { reply, unserved } = self.get_page(&self.path("pulls"), query, None).await?;
            self.pass_over_places(List::Pulls, query, &unserved);
            let items: Vec<Item> = self.client.parse(&reply.body)?;
            let next = reply.link(if cursor.is_none() { "last" } else { "prev" });
            (reply, items.into_iter().map(|item| item.row("pr")).collect(), next)
        };
        if next.is_some() && next.as_deref() == cursor {
            return Err(self.client.unavailable("a page names itself as the next"));
        }
        self.state.cursors.open.began_at.get_or_insert(reply.now());
        listed.extend(rows.iter().map(|(item, _)| item.number));
        rows.into_iter().for_each(|row| self.put_pull(row));
        Ok(next)
    }
}
