//! The GitHub source, against a local server that follows its documentation.

mod anonymous;
mod backports;
mod changes;
mod commands;
mod cost;
mod failures;
pub mod fake;
mod history;
mod metrics;
mod permissions;
mod proxy;
mod resume;
mod rows;
mod search;
mod timelines;
mod tokens;
mod unserved;

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use fake::{Github, Item, NAME, TOKEN};
use prlake::datasets::Result;
use prlake::datasets::git::Mirror;
use prlake::datasets::github::{Auth, ForgeState, Options, Skipped, Summary, Token, sync};
use prlake::datasets::lake::Lake;
use prlake::{Engine, Progress};
use tempfile::TempDir;

use crate::support::{Repo, lines};

/// A fake GitHub, and a lake that is filled from it under the name `tool`.
struct Site {
    github: Github,
    options: Options,
    lake: PathBuf,
    mirror: Option<Mirror>,
    pauses: Pauses,
    home: TempDir,
}

#[derive(Default)]
struct Pauses(Mutex<Vec<(String, Duration)>>);

impl Progress for Pauses {
    fn pausing(&self, cause: &str, length: Duration) {
        self.0.lock().unwrap().push((cause.to_owned(), length));
    }
}

impl Site {
    async fn with(items: impl IntoIterator<Item = Item>) -> Self {
        let (github, home) = (Github::start(items).await, TempDir::new().unwrap());
        let mut options = Options::default();
        options.slug = Some(NAME.parse().unwrap());
        options.api_url = Some(github.url());
        options.auth = Auth::Token(Token::new(TOKEN));
        options.retry_pause = Duration::from_millis(1);
        Self {
            github,
            options,
            lake: home.path().join("lake"),
            mirror: None,
            pauses: Pauses::default(),
            home,
        }
    }

    fn anonymous(mut self) -> Self {
        self.options.auth = Auth::Anonymous;
        self
    }

    /// With the clone as its mirror, and the clone's lake.
    fn beside(self, repo: &Repo) -> Self {
        Self { lake: repo.lake(), mirror: Some(Mirror::open(&repo.path()).unwrap()), ..self }
    }

    fn start_afresh(&mut self) {
        self.lake = TempDir::new_in(&self.home).unwrap().keep();
        self.github.take_log();
    }

    async fn try_sync(&self) -> Result<Summary> {
        sync(&Lake::at(&self.lake)?, "tool", self.mirror.as_ref(), &self.options, &self.pauses).await
    }

    async fn sync(&self) -> Summary {
        self.try_sync().await.unwrap()
    }

    async fn error(&self) -> String {
        let port = self.github.url().replace("http://", "");
        self.try_sync().await.unwrap_err().to_string().replace(&port, "HOST")
    }

    async fn state(&self) -> ForgeState {
        Lake::at(&self.lake).unwrap().snapshot().await.unwrap().repos["tool"].forge.clone().unwrap()
    }

    fn take_pauses(&self) -> Vec<(String, Duration)> {
        std::mem::take(&mut self.pauses.0.lock().unwrap())
    }

    async fn sql(&self, query: &str) -> String {
        let answer = Engine::open(&self.lake).unwrap().sql(query).await.unwrap();
        let names: Vec<&str> =
            answer.items.schema_ref().fields().iter().map(|field| field.name().as_str()).collect();
        lines(&answer.rows().unwrap(), &names.join(" "))
    }

    /// Every row of these tables, in one order.
    async fn rows_of(&self, tables: &[&str]) -> Vec<String> {
        let mut rows = Vec::new();
        for table in tables {
            let text = self.sql(&format!("SELECT * FROM {table}")).await;
            rows.extend(text.lines().map(|row| format!("{table} {row}")));
        }
        rows.sort();
        rows
    }

    async fn rows(&self) -> Vec<String> {
        self.rows_of(&["gh_items", "pr_reviews", "gh_reviews", "gh_comments", "gh_events", "builds"]).await
    }

    /// Asserts that a first sync would give the rows that the lake has now.
    async fn assert_as_if_fresh(&mut self) {
        let rows = self.rows().await;
        self.github.behave();
        self.start_afresh();
        self.sync().await;
        assert_eq!(rows, self.rows().await);
    }
}

fn named(skipped: &[Skipped]) -> String {
    skipped.iter().map(|skipped| format!("{}:{}", skipped.part, skipped.reason)).collect::<Vec<_>>().join(" ")
}
