//! The REST API.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use chrono::TimeDelta;
use serde_json::{Value, json};
use wiremock::{Request, ResponseTemplate};

use super::{Comment, Item, Run, Seen, Time, World, made_up_sha, refusal, timeline};

struct Call<'a> {
    /// The address without its query.
    url: String,
    parameters: BTreeMap<String, String>,
    world: &'a World,
    link: Option<String>,
}

pub fn respond(world: &World, origin: &str, request: &Request, seen: &mut Seen) -> ResponseTemplate {
    let whole = request.url.path();
    let path = whole.strip_prefix("/api/v3").unwrap_or(whole);
    let parts: Vec<&str> = path.split('/').skip(1).collect();
    let tail = match parts[..] {
        ["repositories", id, ref tail @ ..] if id == world.id.to_string() => tail,
        ["repos", owner, name, ref tail @ ..]
            if world.name.eq_ignore_ascii_case(&format!("{owner}/{name}")) =>
        {
            tail
        }
        ["repos", owner, name, ..] if world.answers_to(&format!("{owner}/{name}")) => {
            let route =
                seen.route.replace(&format!("repos/{owner}/{name}"), &format!("repositories/{}", world.id));
            return refusal(301, "Moved Permanently").insert_header("location", format!("{origin}{route}"));
        }
        _ => return refusal(404, "Not Found"),
    };
    let parameters = request.url.query_pairs().into_owned().collect();
    let mut call = Call { url: format!("{origin}{whole}"), parameters, world, link: None };
    let Some(body) = call.answer(tail).map(|body| body.to_string()) else { return refusal(404, "Not Found") };

    let mut hasher = DefaultHasher::new();
    body.hash(&mut hasher);
    let etag = format!("W/\"{:x}\"", hasher.finish());
    seen.is_not_modified = request.headers.get("if-none-match").is_some_and(|given| *given == *etag);
    if seen.is_not_modified {
        return ResponseTemplate::new(304).insert_header("etag", etag);
    }
    let reply = ResponseTemplate::new(200).set_body_raw(body, "application/json").insert_header("etag", etag);
    call.link.into_iter().fold(reply, |reply, link| reply.insert_header("link", link))
}

impl<'a> Call<'a> {
    fn get(&self, name: &str) -> Option<&str> {
        self.parameters.get(name).map(String::as_str)
    }

    fn answer(&mut self, tail: &[&str]) -> Option<Value> {
        let world = self.world;
        let pull = |number: &str| world.items.get(&number.parse::<i64>().ok()?).filter(|item| item.is_pr);
        Some(match tail {
            [] => json!({ "id": world.id, "full_name": world.name, "default_branch": "main" }),
            ["pulls"] => self.page(&self.items(true), |item| pull_json(world, item)),
            ["issues"] => self.page(&self.items(false), |item| issue_json(world, item)),
            ["pulls", "comments"] => self.comments(world.items.values().collect()),
            ["pulls", number, "comments"] => self.comments(vec![pull(number)?]),
            ["issues", number, "timeline"] => self.page(&timeline::for_rest(pull(number)?), Value::clone),
            ["pulls", number, "files"] => {
                let files: Vec<_> = pull(number)?.files.iter().take(3000).collect();
                self.page(&files, |path| json!({ "filename": path, "status": "modified" }))
            }
            ["pulls", number, "commits"] => {
                let commits: Vec<_> = pull(number)?.commits.iter().take(250).collect();
                self.page(&commits, |commit| {
                    let (email, login) = commit.author.unzip();
                    let text = json!({ "message": commit.message, "author": { "date": commit.authored_at, "email": email } });
                    json!({ "sha": commit.sha, "commit": text, "author": login.map(|_| account(login)) })
                })
            }
            ["actions", "runs"] => self.runs(),
            _ => return None,
        })
    }

    fn is_after_since(&self, time: Time) -> bool {
        self.get("since").is_none_or(|since| time > since.parse::<Time>().unwrap())
    }

    fn items(&self, only_prs: bool) -> Vec<&'a Item> {
        let state = self.get("state").unwrap_or("open");
        let is_listed = |item: &&Item| {
            let is_in_state = state == "all" || (state == "open") == (item.state == "open");
            is_in_state && if only_prs { item.is_pr } else { self.is_after_since(item.updated_at) }
        };
        let mut items: Vec<&Item> = self.world.items.values().filter(is_listed).collect();
        let is_by_change = self.get("sort") == Some("updated");
        items.sort_by_key(|item| if is_by_change { item.updated_at } else { item.created_at });
        if self.get("direction").unwrap_or(if only_prs && is_by_change { "asc" } else { "desc" }) == "desc" {
            items.reverse();
        }
        items
    }

    fn comments(&mut self, items: Vec<&Item>) -> Value {
        let all = items.into_iter().flat_map(|item| item.comments.iter().map(move |comment| (item, comment)));
        let mut comments: Vec<_> =
            all.filter(|(_, comment)| !comment.is_draft && self.is_after_since(comment.updated_at)).collect();
        let is_by_change = self.get("sort") == Some("updated");
        comments.sort_by_key(|(_, comment)| (is_by_change.then_some(comment.updated_at), comment.id));
        if self.get("direction") == Some("desc") {
            comments.reverse();
        }
        let world = self.world;
        self.page(&comments, |(item, comment)| comment_json(world, item, comment))
    }

    fn runs(&mut self) -> Value {
        let time = |text: &str| text.parse::<Time>().unwrap();
        let span = self.get("created").map(|filter| match filter.split_once("..") {
            Some((from, to)) => time(from)..=time(to),
            None => time(filter.strip_prefix(">=").unwrap())..=Time::MAX_UTC,
        });
        let is_in_span = |run: &&Run| span.as_ref().is_none_or(|span| span.contains(&run.created_at));
        let mut runs: Vec<&Run> = self.world.runs.iter().filter(is_in_span).collect();
        runs.sort_by_key(|run| std::cmp::Reverse((run.created_at, run.id)));
        let total = runs.len();
        runs.truncate(if span.is_some() { 1000 } else { total });
        let listed = self.page(&runs, |run| {
            json!({
                "id": run.id, "name": "CI", "head_sha": run.sha, "head_branch": "main", "event": run.event,
                "run_attempt": 2, "run_started_at": run.created_at + TimeDelta::minutes(30), "pull_requests": [],
                "updated_at": run.created_at + TimeDelta::minutes(40),
                "status": if run.conclusion.is_some() { "completed" } else { "in_progress" },
                "conclusion": run.conclusion, "created_at": run.created_at,
                "html_url": format!("https://github.test/runs/{}", run.id),
            })
        });
        json!({ "total_count": total, "workflow_runs": listed })
    }

    fn page<T>(&mut self, all: &[T], show: impl Fn(&T) -> Value) -> Value {
        let number = |name, default: usize| self.get(name).map_or(default, |text| text.parse().unwrap());
        let (size, page) = (number("per_page", 30).min(100), number("page", 1));
        let last = all.len().div_ceil(size);
        let others = self.parameters.iter().filter(|(name, _)| *name != "page");
        let query: String =
            others.map(|(name, value)| format!("{name}={}&", value.replace(">=", "%3E%3D"))).collect();
        let links =
            [("prev", page - 1, page > 1), ("next", page + 1, page < last), ("last", last, page < last)];
        let links = links.iter().filter(|link| link.2);
        let links: Vec<_> =
            links.map(|(rel, page, _)| format!("<{}?{query}page={page}>; rel=\"{rel}\"", self.url)).collect();
        self.link = Some(links.join(", ")).filter(|link| !link.is_empty());
        all.iter().skip(size * (page - 1)).take(size).map(show).collect()
    }
}

pub fn account(login: Option<&str>) -> Value {
    let login = login.unwrap_or("ghost");
    json!({ "login": login, "type": if login.ends_with("[bot]") { "Bot" } else { "User" } })
}

fn common_json(world: &World, item: &Item) -> Value {
    json!({
        "number": item.number, "state": if item.state == "open" { "open" } else { "closed" },
        "title": item.title, "body": Some(&item.body).filter(|body| !body.is_empty()),
        "user": account(item.author), "milestone": null, "html_url": world.page_of(item),
        "labels": item.labels.iter().map(|name| json!({ "name": name })).collect::<Value>(),
        "created_at": item.created_at, "updated_at": item.updated_at,
        "closed_at": (item.state != "open").then_some(item.updated_at),
    })
}

fn issue_json(world: &World, item: &Item) -> Value {
    let mut issue = common_json(world, item);
    if item.is_pr {
        issue["pull_request"] = json!({ "html_url": world.page_of(item) });
    }
    issue
}

fn pull_json(world: &World, item: &Item) -> Value {
    let (mut pull, is_merged) = (common_json(world, item), item.state == "merged");
    pull["draft"] = item.is_draft.into();
    pull["base"] = json!({ "ref": item.base, "sha": item.base_sha });
    pull["head"] = json!({ "ref": item.head, "sha": item.head_sha(), "repo": null });
    pull["merged_at"] = json!(is_merged.then_some(item.updated_at));
    pull["merge_commit_sha"] = if is_merged { item.merge_sha.clone() } else { made_up_sha(0x7e57) }.into();
    pull
}

fn comment_json(world: &World, item: &Item, comment: &Comment) -> Value {
    let line = comment.line.unwrap_or(1);
    let mut shown = json!({
        "id": comment.id, "path": comment.path, "line": line, "original_line": line,
        "subject_type": if comment.line.is_some() { "line" } else { "file" }, "diff_hunk": "@@ -1 +1 @@",
        "user": account(comment.author), "body": comment.body,
        "created_at": item.created_at, "updated_at": comment.updated_at,
        "html_url": format!("{}#discussion_r{}", world.page_of(item), comment.id),
        "pull_request_url": format!("https://api.github.test/repos/{}/pulls/{}", world.name, item.number),
    });
    if let Some(first) = comment.reply_to {
        shown["in_reply_to_id"] = first.into();
    }
    shown
}
