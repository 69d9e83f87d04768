//! A builder of git repositories, and ways to ask prlake about them.

mod duckdb;
mod files;
mod forge;
mod program;
mod repo;

pub use duckdb::duckdb;
pub use files::{copy_folder, files_below, parquet_rows, sorted_rows, write_as_earlier_release};
pub use forge::{issue, review};
pub use program::{Outcome, prlake};
pub use repo::{Edit, Repo, add, edit, rename};

use prlake::settings::Sources;
use prlake::{Answer, Engine, Repos, Row, ops};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{RngAlgorithm, TestRng, TestRunner};

/// A file long enough for its hunks to have context and functions.
pub const SUM: &str = "\
fn total(items: &[u32]) -> u32 {
    let mut running_total = 0;
    for item in items.iter().copied() {
        running_total = running_total + item;
    }
    report_progress(items.len(), running_total);
    running_total
}

fn average(items: &[u32]) -> u32 {
    let number_of_items = items.len() as u32;
    let sum_of_items = total(items);
    trace_division(sum_of_items, number_of_items);
    sum_of_items / number_of_items
}

fn largest(items: &[u32]) -> u32 {
    let mut sorted_items = items.to_vec();
    sorted_items.sort_unstable();
    trace_sorting(&sorted_items);
    sorted_items[sorted_items.len() - 1]
}
";

pub fn overflow_fix() -> Edit {
    edit("src/sum.rs", "running_total + item", "running_total.saturating_add(item)")
}

pub fn division_fix() -> Edit {
    edit(
        "src/sum.rs",
        "sum_of_items / number_of_items",
        "sum_of_items.checked_div(number_of_items).unwrap_or(0)",
    )
}

pub fn index_fix() -> Edit {
    edit(
        "src/sum.rs",
        "sorted_items[sorted_items.len() - 1]",
        "sorted_items.last().copied().unwrap_or_default()",
    )
}

/// The named columns of each row, a row to a line. Null is `-`.
pub fn lines(rows: &[Row], columns: &str) -> String {
    let cell = |value: &Row| match value {
        Row::String(text) => text.clone(),
        Row::Null => "-".into(),
        other => other.to_string(),
    };
    let line = |row: &Row| {
        let cells =
            columns.split(' ').map(|name| cell(row.get(name).unwrap_or_else(|| panic!("no column {name}"))));
        cells.collect::<Vec<_>>().join(" ")
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Runs an op on a lake as it is.
pub async fn ask(engine: &Engine, name: &str, arguments: Row) -> prlake::Result<Answer> {
    let op = ops::find(name)?.with_arguments(arguments.as_object().unwrap().clone())?;
    engine.run(op.as_ref(), Repos::Only).await
}

/// An engine whose questions judge anew, and whose writes keep no ledger and no metrics.
pub fn without_ledger(engine: Engine) -> Engine {
    engine.with_sources(
        Sources::default()
            .with_variables(["PRLAKE_LEDGER", "PRLAKE_METRICS"].map(|name| (name.into(), "false".into()))),
    )
}

/// The seed of the tests that play a history. `PRLAKE_TEST_SEED` gives another.
pub fn seeded_random() -> TestRng {
    let seed: u8 = std::env::var("PRLAKE_TEST_SEED").map_or(8, |seed| seed.parse().unwrap());
    TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32])
}

/// The causes for which an answer skipped a leg.
pub fn causes(answer: &Answer, leg: &str) -> String {
    let own = answer.parts[0].skipped.iter().filter(|skipped| skipped.leg == leg);
    own.map(|skipped| skipped.cause.as_str()).collect::<Vec<_>>().join(" ")
}

/// The pull request and branch of each row that fails the gate.
pub fn open_wanted_rows(report: &Answer) -> String {
    let mut rows = report.rows().unwrap();
    rows.retain(|row| {
        row["tier"] == "wanted"
            && row["dismissed"].is_null()
            && row["verdict"] != "covered"
            && row["verdict"] != "not_affected"
    });
    lines(&rows, "pr_number branch")
}

/// The same values on every run. Each case costs a repository, so none is shrunk.
pub fn samples<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}
