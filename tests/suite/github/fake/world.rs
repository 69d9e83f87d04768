//! What the fake holds.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};

use super::Event;

pub type Time = DateTime<Utc>;

static START: LazyLock<Time> = LazyLock::new(now);

pub fn now() -> Time {
    Utc::now().trunc_subsecs(0)
}

pub fn days_ago(days: i64) -> Time {
    *START - TimeDelta::days(days)
}

/// An issue or a pull request.
#[derive(Clone, Default)]
pub struct Item {
    pub number: i64,
    pub is_pr: bool,
    /// `open`, `closed` or `merged`.
    pub state: &'static str,
    pub title: String,
    pub body: String,
    /// `None` is a deleted account, and a login that ends in `[bot]` an app.
    pub author: Option<&'static str>,
    pub labels: Vec<&'static str>,
    pub base: String,
    pub base_sha: String,
    pub head: String,
    pub merge_sha: String,
    pub commits: Vec<Commit>,
    pub files: Vec<String>,
    /// Issues by repository and number.
    pub closes: Vec<(&'static str, i64)>,
    pub comments: Vec<Comment>,
    pub timeline: Vec<Event>,
    pub is_draft: bool,
    pub created_at: Time,
    pub updated_at: Time,
}

#[derive(Clone, Default)]
pub struct Commit {
    pub sha: String,
    pub message: String,
    pub authored_at: Time,
    /// The address of its author, and the login that has it.
    pub author: Option<(&'static str, &'static str)>,
}

#[derive(Clone, Default)]
pub struct Comment {
    pub id: i64,
    pub reply_to: Option<i64>,
    pub author: Option<&'static str>,
    pub path: String,
    /// `None` is a comment on the whole file.
    pub line: Option<i64>,
    pub body: String,
    pub is_draft: bool,
    pub updated_at: Time,
}

#[derive(Clone)]
pub struct Run {
    pub id: i64,
    pub sha: String,
    /// `None` while it runs.
    pub conclusion: Option<&'static str>,
    /// Such as `push` or `pull_request`.
    pub event: &'static str,
    pub created_at: Time,
}

/// One repository.
#[derive(Clone, Default)]
pub struct World {
    pub id: i64,
    pub name: String,
    pub former_names: Vec<String>,
    pub items: BTreeMap<i64, Item>,
    pub runs: Vec<Run>,
}

pub fn made_up_sha(seed: i64) -> String {
    format!("f{seed:039x}")
}

/// An open issue that last changed `days` ago. Of one day's items, a higher number changed later.
pub fn issue(number: i64, days: i64) -> Item {
    let time = days_ago(days) + TimeDelta::seconds(number);
    let title = format!("Item {number}");
    Item {
        number,
        state: "open",
        title,
        author: Some("ann"),
        created_at: time,
        updated_at: time,
        ..Item::default()
    }
}

/// A pull request into `main`, of one commit and one file.
pub fn pr(number: i64, state: &'static str, days: i64) -> Item {
    Item {
        is_pr: true,
        state,
        base: "main".into(),
        base_sha: made_up_sha(0),
        head: format!("topic-{number}"),
        merge_sha: made_up_sha(number << 32),
        commits: vec![commit(number)],
        files: vec![format!("src/{number}.rs")],
        ..issue(number, days)
    }
}

pub fn commit(seed: i64) -> Commit {
    Commit {
        sha: made_up_sha(seed),
        message: format!("Step {seed}\n\nWhy."),
        authored_at: days_ago(900),
        author: None,
    }
}

pub fn comment(id: i64, days: i64) -> Comment {
    Comment {
        id,
        author: Some("bob"),
        path: "src/sum.rs".into(),
        line: Some(4),
        body: format!("Remark {id}"),
        updated_at: days_ago(days),
        ..Comment::default()
    }
}

pub fn run(id: i64, days: i64) -> Run {
    let created_at = days_ago(days) + TimeDelta::seconds(id);
    Run { id, sha: made_up_sha(id), conclusion: Some("success"), event: "push", created_at }
}

impl Item {
    pub fn head_sha(&self) -> &str {
        self.commits.last().map_or(&self.base_sha, |commit| &commit.sha)
    }
}

impl World {
    pub fn add(&mut self, items: impl IntoIterator<Item = Item>) {
        self.items.extend(items.into_iter().map(|item| (item.number, item)));
    }

    /// Changes an item, which GitHub then dates to now.
    pub fn update(&mut self, number: i64, change: impl FnOnce(&mut Item)) {
        let item = self.items.get_mut(&number).unwrap();
        change(item);
        item.updated_at = now();
    }

    pub fn rename(&mut self, name: &str) {
        self.former_names.push(std::mem::replace(&mut self.name, name.into()));
    }

    pub fn answers_to(&self, name: &str) -> bool {
        self.former_names.iter().chain([&self.name]).any(|known| known.eq_ignore_ascii_case(name))
    }

    pub fn page_of(&self, item: &Item) -> String {
        format!(
            "https://github.test/{}/{}/{}",
            self.name,
            if item.is_pr { "pull" } else { "issues" },
            item.number
        )
    }
}
