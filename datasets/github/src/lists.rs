//! One page of each list.
//!
//! Page numbers shift when a row leaves, and a row is then missed. So wherever GitHub can filter by
//! time, the next page is asked for by the time of the last row. Its link is followed only through
//! a second that has more than a page of rows.

use chrono::{SecondsFormat, TimeDelta};
use prlake_lake::forge::{Pass, Tag};
use prlake_lake::tables::Timestamp;
use prlake_lake::{Error, Result};

use super::graphql::{self, LAST_CHANGED, Pulls};
use super::permissions;
use super::plan::List;
use super::reply::Reply;
use super::rest::{Comment, Item, ItemRow, WorkflowRun};
use super::small_pages::JoinedPage;
use super::syncer::Syncer;

/// GitHub allows 100, but gives a query only ten seconds.
pub(super) const PULLS_PER_QUERY: usize = 50;
/// Few pull requests change between two refreshes.
const PULLS_PER_REFRESH: usize = 10;
/// With more failures in a row than this, the fault is not that of a pull request.
const MOST_PASSED_OVER: usize = 2;
/// GitHub's times are whole seconds.
pub(super) const TICK: TimeDelta = TimeDelta::seconds(1);

/// One page, whose rows are already in the store.
pub(super) struct Page {
    pub now: Timestamp,
    pub newest: Option<Timestamp>,
    pub tag: Option<Tag>,
    /// What remains of the pass.
    pub rest: Option<Pass>,
}

fn rfc3339(time: Timestamp) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

impl Syncer<'_> {
    /// `None` if the page is as it was when it had `tag`.
    pub async fn read_page(&mut self, list: List, pass: &Pass, tag: Option<&Tag>) -> Result<Option<Page>> {
        if list == List::Pulls && self.state.has_token {
            let is_refresh = pass.to.is_none() && self.state.cursors.pulls.until.is_some();
            let most = if is_refresh { PULLS_PER_REFRESH } else { PULLS_PER_QUERY };
            let (reply, rows, next) = self.query_pulls(most, pass.cursor.as_deref(), LAST_CHANGED).await?;
            return Ok(Some(self.take_pulls(pass, &reply, rows, next)));
        }
        // `since` is documented to leave out the very second that it names.
        let changed = format!("sort=updated&direction=asc&since={}", rfc3339(pass.from - TICK));
        let (tail, filter) = match (list, pass.to) {
            (List::Pulls, _) => ("pulls", "state=all&sort=updated&direction=desc".to_owned()),
            (List::Issues, _) => ("issues", format!("state=all&{changed}")),
            (List::Comments, _) => ("pulls/comments", changed),
            (List::Runs, to) => {
                let from = rfc3339(pass.from);
                let span =
                    to.map_or_else(|| format!("%3E%3D{from}"), |to| format!("{from}..{}", rfc3339(to)));
                ("actions/runs", format!("created={span}"))
            }
        };
        let query = pass.cursor.clone().unwrap_or_else(|| format!("{filter}&per_page=100"));
        let JoinedPage { reply, unserved } = self.get_page(&self.path(tail), &query, tag).await?;
        self.pass_over_places(list, &query, &unserved);
        if reply.is_unchanged() {
            return Ok(None);
        }
        Ok(Some(match list {
            List::Pulls => {
                let items: Vec<Item> = self.client.parse(&reply.body)?;
                let rows = items.into_iter().map(|item| item.row("pr")).collect();
                self.take_pulls(pass, &reply, rows, reply.link("next"))
            }
            List::Issues => self.take_issues(pass, &reply)?,
            List::Comments => self.take_comments(pass, &reply)?,
            List::Runs => self.take_runs(pass, &reply)?,
        }))
    }

    /// Returns the reply, its rows, and the cursor of the next page.
    pub async fn query_pulls(
        &mut self,
        most: usize,
        after: Option<&str>,
        order: &str,
    ) -> Result<(Reply, Vec<ItemRow>, Option<String>)> {
        let (slug, mut after) = (&self.state.slug.clone(), after.map(str::to_owned));
        let mut passed_over = 0;
        let reply = loop {
            let body = |size| graphql::request(slug, &graphql::pulls(size, after.as_deref(), order));
            match self.client.query(most, body).await {
                Err(failure @ Error::ForgeUnavailable { .. }) if passed_over < MOST_PASSED_OVER => {
                    after = Some(self.pass_over_pull(after.as_deref(), order, failure).await?);
                    passed_over += 1;
                }
                reply => break reply?.0,
            }
        };
        self.note_withheld(&reply)?;
        let Pulls { pull_requests, open } = self.client.parse(&reply.body["data"]["repository"])?;
        let next = pull_requests.next();
        let rows = pull_requests.nodes().map(|pull| pull.row(slug)).collect();
        self.open_count = Some(open.total_count);
        Ok((reply, rows, next))
    }

    pub fn note_withheld(&mut self, reply: &Reply) -> Result<()> {
        permissions::check(reply)?;
        if reply.errors().any(|error| error["type"] == "FORBIDDEN") {
            self.skip("fields", "not_permitted");
        }
        Ok(())
    }

    /// Pull requests have no filter by time. They come newest first, so a change only repeats a row.
    fn take_pulls(&mut self, pass: &Pass, reply: &Reply, rows: Vec<ItemRow>, next: Option<String>) -> Page {
        let times = || rows.iter().map(|(item, _)| item.updated_at);
        let (newest, reached) = (times().max(), times().chain(pass.to).min().unwrap_or(reply.now()));
        let rest = next.filter(|_| reached >= pass.from);
        let rest = rest.map(|cursor| Pass { from: pass.from, to: Some(reached), cursor: Some(cursor) });
        rows.into_iter().filter(|(item, _)| item.updated_at >= pass.from).for_each(|row| self.put_pull(row));
        Page { now: reply.now(), newest, tag: reply.tag(), rest }
    }

    fn take_issues(&mut self, pass: &Pass, reply: &Reply) -> Result<Page> {
        let items: Vec<Item> = self.client.parse(&reply.body)?;
        let page = oldest_first(pass, reply, items.iter().map(|item| item.updated_at).max());
        let issues =
            items.into_iter().filter(|item| item.pull_request.is_none() && item.updated_at >= pass.from);
        issues.for_each(|issue| self.store.put_item(issue.row("issue")));
        Ok(page)
    }

    fn take_comments(&mut self, pass: &Pass, reply: &Reply) -> Result<Page> {
        let comments: Vec<Comment> = self.client.parse(&reply.body)?;
        let page = oldest_first(pass, reply, comments.iter().map(|comment| comment.updated_at).max());
        let wanted = comments.into_iter().filter(|comment| comment.updated_at >= pass.from);
        wanted.filter_map(Comment::row).for_each(|review| self.store.put_review(review));
        Ok(page)
    }

    /// A filter lists at most 1,000 runs, newest first. Narrowing it with each page passes that cap.
    fn take_runs(&mut self, pass: &Pass, reply: &Reply) -> Result<Page> {
        let runs: Vec<WorkflowRun> = self.client.parse(&reply.body["workflow_runs"])?;
        let times = || runs.iter().map(|run| run.created_at);
        let (newest, oldest) = (times().max(), times().min());
        let rest = reply.link("next").zip(oldest).map(|(link, oldest)| match pass.to {
            Some(to) if oldest >= to => Pass { cursor: Some(link), ..pass.clone() },
            _ => Pass { from: pass.from, to: Some(oldest), cursor: None },
        });
        let (repo_id, pulls) = (self.state.cursors.repo_id, self.store.pulls_by_commit());
        let rows: Vec<_> =
            runs.into_iter().map(|run| run.row(repo_id, |sha| pulls.get(sha).copied())).collect();
        rows.into_iter().for_each(|row| self.store.put_build(row));
        Ok(Page { now: reply.now(), newest, tag: reply.tag(), rest })
    }
}

fn oldest_first(pass: &Pass, reply: &Reply, newest: Option<Timestamp>) -> Page {
    let to = pass.to.unwrap_or(reply.now());
    let rest = reply.link("next").zip(newest.filter(|newest| *newest <= to)).map(|(link, newest)| Pass {
        from: newest.max(pass.from),
        to: Some(to),
        cursor: (newest <= pass.from).then_some(link),
    });
    Page { now: reply.now(), newest, tag: reply.tag(), rest }
}
