//! What a file holds in advance, since it has no server to ask: hunks, further verdicts and plans.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Map, Value, json};

use crate::data::{HUNKS, Panel, answer_or_error};

/// Where the ledger lacks something, a fix is judged by itself, which takes up to seconds.
const MAX_JUDGED_FIXES: usize = 40;
/// These two keep a file small enough to mail.
const MAX_HUNKS: usize = 12;
const MAX_HUNK_BYTES: usize = 3000;
const OPEN_STATES: [&str; 3] = ["gap", "unknown", "pending"];
const OPEN_FINDINGS: [&str; 4] = ["lacking", "diverged", "unreadable", "new_code"];

/// A fix and a branch.
type Pair = (String, String);

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text<'a>(row: &'a Value, column: &str) -> &'a str {
    row[column].as_str().unwrap_or_default()
}

fn pair(row: &Value) -> Pair {
    (text(row, "merge_sha").into(), text(row, "branch").into())
}

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// Adds `hunks`, `judged` and `plans` to the page's data. `ask` is as for [`Page::panels`](crate::Page::panels).
pub async fn embed<E, F: Future<Output = Result<Result<Value, String>, E>>>(
    data: &mut Value,
    ask: impl Fn(Panel) -> F,
) -> Result<(), E> {
    let (panels, repo) = (&data["panels"], text(data, "repo"));
    let cells = list(&panels["matrix"]["items"]);
    if cells.is_empty() {
        return Ok(());
    }
    let ask = |name: String, sql: String| ask(Panel { name, repo: Some(repo.into()), sql });

    let stored = ask("the hunks".into(), prlake_sql::file(HUNKS).unwrap_or_default().into()).await?;
    let mut hunks: Vec<Value> = list(&stored.unwrap_or_default()["items"]).iter().map(shown_hunks).collect();
    let is_open = |cell: &&Value| OPEN_STATES.contains(&text(cell, "state")) && cell["hunks"] != 0;
    let without_hunks =
        &cells.iter().filter(is_open).map(pair).collect::<HashSet<_>>() - &hunks.iter().map(pair).collect();
    let without_verdict = empty_cells(panels);

    let mut incomplete: HashSet<&str> =
        without_hunks.iter().chain(&without_verdict).map(|pair| pair.0.as_str()).collect();
    let most_urgent = cells.iter().map(|cell| text(cell, "merge_sha")).filter(|sha| incomplete.remove(sha));
    let mut judged = Vec::new();
    for sha in most_urgent.take(MAX_JUDGED_FIXES) {
        let sql = format!("SELECT * FROM backport_gap(commit => {})", literal(sha));
        let answer = ask(format!("the evidence on {sha}"), sql).await?.unwrap_or_default();
        for row in list(&answer["items"]) {
            if without_hunks.contains(&pair(row)) {
                hunks.push(shown_hunks(row));
            } else if without_verdict.contains(&pair(row)) {
                let mut row = row.clone();
                row["evidence"] = Value::Null;
                judged.push(row);
            }
        }
    }

    let mut plans = Map::new();
    for branch in
        list(&panels["matrix"]["summary"]).iter().filter(|row| row["wanted_gaps"].as_i64() > Some(0))
    {
        let name = text(branch, "branch");
        let sql = format!("SELECT * FROM backport_plan(branch => {})", literal(name));
        plans.insert(name.into(), answer_or_error(ask(format!("the plan for {name}"), sql).await?));
    }
    (data["hunks"], data["judged"], data["plans"]) = (hunks.into(), judged.into(), plans.into());
    Ok(())
}

/// The cells of the matrix for which neither the report nor the ledger has a verdict.
fn empty_cells(panels: &Value) -> HashSet<Pair> {
    let [cells, others, branches] =
        ["matrix", "other_verdicts", "branches"].map(|name| list(&panels[name]["items"]));
    let is_upstream =
        |name: &Value| branches.iter().any(|row| row["branch"] == *name && row["is_upstream"] == true);
    let maintained = list(&panels["matrix"]["summary"])
        .iter()
        .filter(|row| row["is_reported"] == true && row["is_trunk"] == false && !is_upstream(&row["branch"]));
    let columns: BTreeSet<&str> = maintained.chain(cells).map(|row| text(row, "branch")).collect();
    let known: HashSet<Pair> = cells.iter().chain(others).map(pair).collect();
    let mut empty = HashSet::new();
    for cell in cells {
        let branches = columns.iter().filter(|&&branch| branch != text(cell, "source_branch"));
        let pairs = branches.map(|&branch| (text(cell, "merge_sha").to_owned(), branch.to_owned()));
        empty.extend(pairs.filter(|pair| !known.contains(pair)));
    }
    empty
}

/// The first hunks of a row, those that the branch lacks before the others, and the number of the rest.
fn shown_hunks(row: &Value) -> Value {
    let mut evidence: Vec<&Value> = list(&row["evidence"]).iter().collect();
    evidence.sort_by_key(|found| !OPEN_FINDINGS.contains(&text(found, "finding")));
    let shown = evidence.iter().take(MAX_HUNKS).map(|found| {
        let whole = text(found, "hunk");
        let end = (0..=whole.len().min(MAX_HUNK_BYTES)).rfind(|&at| whole.is_char_boundary(at)).unwrap_or(0);
        json!({
            "path": found["path"], "finding": found["finding"], "branch_path": found["branch_path"],
            "branch_line": found["branch_line"], "hunk": whole[..end], "is_cut": end < whole.len(),
        })
    });
    json!({
        "merge_sha": row["merge_sha"], "branch": row["branch"], "evidence": shown.collect::<Vec<_>>(),
        "left_out": evidence.len().saturating_sub(MAX_HUNKS),
    })
}
