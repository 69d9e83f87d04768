//! The dashboard: one page with no outside assets, and a query for each of its panels.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use chrono::{SecondsFormat, Utc};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

const TEMPLATE: &str = include_str!("../assets/page.html");
const STYLE: &str = concat!(include_str!("../assets/layout.css"), include_str!("../assets/theme.css"));
/// All scripts share one scope. `app.js` comes last, and starts the page.
const SCRIPT: &str = concat!(
    include_str!("../assets/dom.js"),
    include_str!("../assets/charts.js"),
    include_str!("../assets/cells.js"),
    include_str!("../assets/filters.js"),
    include_str!("../assets/grid.js"),
    include_str!("../assets/evidence.js"),
    include_str!("../assets/matrix.js"),
    include_str!("../assets/console.js"),
    include_str!("../assets/app.js"),
);

/// The page before and after its data.
static HALVES: LazyLock<[String; 2]> = LazyLock::new(|| {
    let (before, after) = TEMPLATE.split_once("/*DATA*/").unwrap_or((TEMPLATE, ""));
    // A browser normalises line ends to `\n` before it hashes a style or script.
    let fill = |half: &str| half.replacen("/*STYLE*/", STYLE, 1).replacen("/*SCRIPT*/", SCRIPT, 1);
    [before, after].map(|half| fill(half).replace("\r\n", "\n"))
});

/// A Content-Security-Policy that lets the page's own style and script work, and nothing else.
pub static POLICY: LazyLock<String> = LazyLock::new(|| {
    let page = HALVES.concat();
    let hash = |tag: &str| {
        let rest = page.split_once(&format!("<{tag}>")).unwrap_or_default().1;
        BASE64_STANDARD.encode(Sha256::digest(rest.split_once(&format!("</{tag}>")).unwrap_or_default().0))
    };
    format!(
        "default-src 'none'; style-src 'sha256-{}'; script-src 'sha256-{}'; img-src data:; \
         connect-src 'self'; base-uri 'none'; form-action 'none'",
        hash("style"),
        hash("script")
    )
});

/// The page with this data. With null, it asks its server.
pub fn page(data: &Value) -> String {
    let [before, after] = &*HALVES;
    // A file has no headers, so the policy is in the page too.
    let policy = format!("<meta http-equiv=\"Content-Security-Policy\" content=\"{}\">\n<title>", *POLICY);
    [&before.replacen("<title>", &policy, 1), &data.to_string().replace('<', "\\u003c"), after.as_str()]
        .concat()
}

/// Each panel's name and query.
fn panels() -> impl Iterator<Item = (&'static str, &'static str)> {
    let panel = |&(path, sql): &(&'static str, _)| {
        Some((path.strip_prefix("dashboard/")?.strip_suffix(".sql")?, sql))
    };
    prlake_sql::files().iter().filter_map(panel)
}

/// A panel's query on one repository.
#[derive(Debug)]
pub struct Panel {
    /// The panel's name.
    pub name: &'static str,
    /// The repository.
    pub repo: String,
    /// The query.
    pub sql: &'static str,
}

/// The page's data for `repo`, one of `repos`. `ask` runs a panel's query. Its inner error is shown in that
/// panel, and its outer error fails the whole page.
pub async fn data<E, F: Future<Output = Result<Result<Value, String>, E>>>(
    repo: Option<&str>,
    repos: &[&str],
    snapshot: u64,
    ask: impl Fn(Panel) -> F,
) -> Result<Value, E> {
    let mut answers = Map::new();
    for (name, sql) in panels() {
        let Some(repo) = repo else { break };
        let answer = ask(Panel { name, repo: repo.to_owned(), sql }).await?;
        answers.insert(name.into(), answer.unwrap_or_else(|cause| json!({"error": cause})));
    }
    let now = Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true);
    Ok(json!({"repo": repo, "repos": repos, "snapshot": snapshot, "generated_at": now, "panels": answers}))
}
