//! The data that both forms of the dashboard start with.

use chrono::{SecondsFormat, Utc};
use serde_json::{Map, Value, json};

/// The query that only a file needs. The served page asks for one fix's hunks at a time.
pub(crate) const HUNKS: &str = "dashboard/hunks.sql";

/// A page of the dashboard.
#[derive(Debug, Clone, Copy)]
pub enum Page {
    /// The fixes of one repository, by branch.
    Backports,
    /// The pull requests of one repository, or of the whole lake.
    Pulls,
}

/// A query for a part of a page.
#[derive(Debug)]
pub struct Panel {
    /// The part, as a message names it.
    pub name: String,
    /// The repository. `None` stands for the whole lake.
    pub repo: Option<String>,
    /// The query.
    pub sql: String,
}

impl Page {
    /// The name and path of each panel's query. A folder within the page's own holds no panel of it.
    fn queries(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let folder = match self {
            Self::Backports => "dashboard/",
            Self::Pulls => "dashboard/pulls/",
        };
        let named = move |path: &'static str| Some((path.strip_prefix(folder)?.strip_suffix(".sql")?, path));
        let files = prlake_sql::files().iter().filter_map(move |file| named(file.0));
        files.filter(|&(name, path)| !name.contains('/') && path != HUNKS)
    }

    /// The answer of each panel, by its name.
    ///
    /// `ask` runs a panel's query. Its inner error is shown in that panel, and its outer error fails the whole page.
    pub async fn panels<E, F: Future<Output = Result<Result<Value, String>, E>>>(
        self,
        repo: Option<&str>,
        ask: impl Fn(Panel) -> F,
    ) -> Result<Value, E> {
        let mut answers = Map::new();
        for (name, path) in self.queries().collect::<Vec<_>>() {
            let query = prlake_sql::script(path, &|path| prlake_sql::file(path).map(String::from));
            let outcome = match query {
                Ok(sql) => {
                    ask(Panel { name: format!("the panel {name}"), repo: repo.map(String::from), sql })
                        .await?
                }
                Err(missing) => Err(format!("there is no file {missing}")),
            };
            answers.insert(name.into(), answer_or_error(outcome));
        }
        Ok(answers.into())
    }
}

pub(crate) fn answer_or_error(outcome: Result<Value, String>) -> Value {
    outcome.unwrap_or_else(|cause| json!({"error": cause}))
}

/// The data for `repo`, one of `repos`, or else for all of them. `wording` has the words for the names in the answers.
///
/// The caller adds the [panels](Page::panels): those of the backports as `panels`, and those of the pull requests as `pulls`.
pub fn data(repo: Option<&str>, repos: &[&str], snapshot: u64, wording: Value) -> Value {
    let now = Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true);
    json!({
        "repo": repo, "repos": repos, "snapshot": snapshot, "generated_at": now, "wording": wording, "panels": {},
    })
}
