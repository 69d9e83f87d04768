//! The data that both forms of the page start with.

use chrono::{SecondsFormat, Utc};
use serde_json::{Map, Value, json};

/// The query that only a file needs. The served page asks for one fix's hunks at a time.
pub(crate) const HUNKS: &str = "dashboard/hunks.sql";

/// A query for a part of the page, on one repository.
#[derive(Debug)]
pub struct Panel {
    /// The part, as a message names it.
    pub name: String,
    /// The repository.
    pub repo: String,
    /// The query.
    pub sql: String,
}

/// Each panel's name and query.
fn panels() -> impl Iterator<Item = (&'static str, &'static str)> {
    let panel = |&(path, sql): &(&'static str, _)| {
        Some((path.strip_prefix("dashboard/")?.strip_suffix(".sql")?, sql))
    };
    prlake_sql::files().iter().filter(|file| file.0 != HUNKS).filter_map(panel)
}

pub(crate) fn answer_or_error(outcome: Result<Value, String>) -> Value {
    outcome.unwrap_or_else(|cause| json!({"error": cause}))
}

/// The page's data for `repo`, one of `repos`. `wording` has the words for the names in the answers.
///
/// `ask` runs a panel's query. Its inner error is shown in that panel, and its outer error fails the whole page.
pub async fn data<E, F: Future<Output = Result<Result<Value, String>, E>>>(
    repo: Option<&str>,
    repos: &[&str],
    snapshot: u64,
    wording: Value,
    ask: impl Fn(Panel) -> F,
) -> Result<Value, E> {
    let mut answers = Map::new();
    for (name, sql) in panels() {
        let Some(repo) = repo else { break };
        let panel = Panel { name: format!("the panel {name}"), repo: repo.into(), sql: sql.into() };
        answers.insert(name.into(), answer_or_error(ask(panel).await?));
    }
    let now = Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true);
    Ok(json!({
        "repo": repo, "repos": repos, "snapshot": snapshot, "generated_at": now, "wording": wording,
        "panels": answers,
    }))
}
