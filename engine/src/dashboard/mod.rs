//! The dashboard: one page with no outside assets, and a query for each of its panels.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use chrono::{SecondsFormat, Utc};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

const TEMPLATE: &str = include_str!("assets/page.html");
const STYLE: &str = concat!(include_str!("assets/layout.css"), include_str!("assets/theme.css"));
/// One scope, in which `app.js` starts the page.
const SCRIPT: &str = concat!(
    include_str!("assets/dom.js"),
    include_str!("assets/charts.js"),
    include_str!("assets/cells.js"),
    include_str!("assets/filters.js"),
    include_str!("assets/grid.js"),
    include_str!("assets/evidence.js"),
    include_str!("assets/matrix.js"),
    include_str!("assets/console.js"),
    include_str!("assets/app.js"),
);

/// The page before and after its data.
static HALVES: LazyLock<[String; 2]> = LazyLock::new(|| {
    let (before, after) = TEMPLATE.split_once("/*DATA*/").unwrap_or((TEMPLATE, ""));
    // A browser hashes a block after it has made its line ends `\n`.
    let fill = |half: &str| half.replacen("/*STYLE*/", STYLE, 1).replacen("/*SCRIPT*/", SCRIPT, 1);
    [before, after].map(|half| fill(half).replace("\r\n", "\n"))
});

/// A Content-Security-Policy that lets the page's own style and script work, and nothing else.
pub(crate) static POLICY: LazyLock<String> = LazyLock::new(|| {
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
pub(crate) fn page(data: &Value) -> String {
    let [before, after] = &*HALVES;
    // A file has no headers, so the policy is in the page too.
    let policy = format!("<meta http-equiv=\"Content-Security-Policy\" content=\"{}\">\n<title>", *POLICY);
    [&before.replacen("<title>", &policy, 1), &data.to_string().replace('<', "\\u003c"), after.as_str()]
        .concat()
}

/// Each panel's name and query.
pub(crate) fn panels() -> impl Iterator<Item = (&'static str, &'static str)> {
    let panel = |&(path, sql): &(&'static str, _)| {
        Some((path.strip_prefix("dashboard/")?.strip_suffix(".sql")?, sql))
    };
    prlake_sql::FILES.iter().filter_map(panel)
}

/// The page's data. A panel has the envelope of its query on `repo`, or why there is none.
pub(crate) fn data(
    repo: Option<&str>,
    repos: &[&str],
    snapshot: u64,
    panels: Vec<(&str, Result<Value, String>)>,
) -> Value {
    let panels = panels
        .into_iter()
        .map(|(name, rows)| (name.into(), rows.unwrap_or_else(|cause| json!({"error": cause}))));
    let now = Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true);
    let mut data = json!({"repo": repo, "repos": repos, "snapshot": snapshot, "generated_at": now});
    data["panels"] = panels.collect::<Map<_, _>>().into();
    data
}
