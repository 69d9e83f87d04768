//! Reads a REST page that keeps failing in smaller parts, and joins them to the page that was asked for.

use http::HeaderValue;
use prlake_lake::forge::Tag;
use prlake_lake::{Error, Result};
use serde_json::Value;
use url::form_urlencoded;

use super::reply::Reply;
use super::syncer::Syncer;

/// Each divides the one before, so that the parts of a page are pages themselves.
const SIZES: [usize; 5] = [100, 50, 25, 5, 1];
/// With more failures than this in one page, the fault is not that of an item.
const MOST_UNSERVED: usize = 2;

/// A page, and the places in its list of the items that GitHub failed to serve, from 1.
pub(super) struct JoinedPage {
    pub reply: Reply,
    pub unserved: Vec<usize>,
}

fn page_number(query: &str) -> Option<usize> {
    form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "page")?.1.parse().ok()
}

/// The same list, at another page. A cursor in a link is dropped, as it holds for one size of page.
fn at_page(query: &str, size: usize, page: usize) -> String {
    let is_kept =
        |pair: &&str| !["page=", "per_page=", "after=", "before="].iter().any(|name| pair.starts_with(name));
    let filter: String = query.split('&').filter(is_kept).map(|pair| format!("{pair}&")).collect();
    format!("{filter}per_page={size}&page={page}")
}

/// Runs come inside an object.
fn items_of(body: &mut Value) -> Option<&mut Vec<Value>> {
    if body.is_object() { body.get_mut("workflow_runs")?.as_array_mut() } else { body.as_array_mut() }
}

impl Syncer<'_> {
    /// `query` asks for a page of 100.
    pub async fn get_page(&mut self, path: &str, query: &str, tag: Option<&Tag>) -> Result<JoinedPage> {
        let failure = match self.client.get_briefly(path, query, tag).await {
            Err(failure @ Error::ForgeUnavailable { .. }) => failure,
            reply => return Ok(JoinedPage { reply: reply?, unserved: Vec::new() }),
        };
        self.check_server_is_up().await?;
        let page = page_number(query).unwrap_or(1).max(1);
        // The parts that are left, the next one last: the level of its size, and the place of its first item from 0.
        let split = |level: usize, start: usize| {
            (start..start + SIZES[level]).step_by(SIZES[level + 1]).rev().map(move |at| (level + 1, at))
        };
        let mut parts: Vec<(usize, usize)> = split(0, (page - 1) * SIZES[0]).collect();
        let (mut items, mut unserved, mut last) = (Vec::new(), Vec::new(), None);
        while let Some((level, start)) = parts.pop() {
            let size = SIZES[level];
            match self.client.get_briefly(path, &at_page(query, size, start / size + 1), None).await {
                Ok(mut reply) => {
                    items.append(
                        items_of(&mut reply.body)
                            .ok_or_else(|| self.client.unavailable("a page is no list"))?,
                    );
                    if reply.link("next").is_none() {
                        parts.clear();
                    }
                    last = Some((reply, size));
                }
                Err(Error::ForgeUnavailable { .. }) if size > 1 => parts.extend(split(level, start)),
                Err(Error::ForgeUnavailable { .. }) if unserved.len() < MOST_UNSERVED => {
                    self.check_server_is_up().await?;
                    unserved.push(start + 1);
                }
                Err(error) => return Err(error),
            }
        }
        let (mut reply, size) = last.ok_or(failure)?;
        let last_page = reply
            .link("last")
            .and_then(|link| page_number(&link))
            .map(|last| (last * size).div_ceil(SIZES[0]));
        let links = [
            ("prev", Some(page - 1).filter(|&page| page > 0)),
            ("next", reply.link("next").map(|_| page + 1)),
            ("last", last_page.filter(|&last| last > page)),
        ];
        let link = |(relation, page): (&str, Option<usize>)| {
            Some(format!("<https://page/?{}>; rel=\"{relation}\"", at_page(query, SIZES[0], page?)))
        };
        let links = links.into_iter().filter_map(link).collect::<Vec<_>>().join(", ");
        reply.headers.insert(
            "link",
            HeaderValue::try_from(links).map_err(|_| self.client.unavailable("a link is no header"))?,
        );
        reply.headers.remove("etag");
        items_of(&mut reply.body).into_iter().for_each(|own| *own = std::mem::take(&mut items));
        Ok(JoinedPage { reply, unserved })
    }
}
