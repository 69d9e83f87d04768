//! The dashboard: two pages in one document with no outside assets, and a query for each of their panels.

mod data;
mod embedded;

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::Value;
use sha2::{Digest, Sha256};

pub use data::{Page, Panel, data};
pub use embedded::embed;

const TEMPLATE: &str = include_str!("../assets/page.html");
const STYLE: &str = concat!(include_str!("../assets/layout.css"), include_str!("../assets/theme.css"));
/// All scripts share one scope. `app.js` comes last, and starts the page.
const SCRIPT: &str = concat!(
    include_str!("../assets/dom.js"),
    include_str!("../assets/wording.js"),
    include_str!("../assets/links.js"),
    include_str!("../assets/address.js"),
    include_str!("../assets/server.js"),
    include_str!("../assets/charts.js"),
    include_str!("../assets/cells.js"),
    include_str!("../assets/fixes.js"),
    include_str!("../assets/filters.js"),
    include_str!("../assets/grid.js"),
    include_str!("../assets/hunks.js"),
    include_str!("../assets/evidence.js"),
    include_str!("../assets/matrix.js"),
    include_str!("../assets/plan.js"),
    include_str!("../assets/backports.js"),
    include_str!("../assets/figures.js"),
    include_str!("../assets/periods.js"),
    include_str!("../assets/pull_panels.js"),
    include_str!("../assets/pulls.js"),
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
