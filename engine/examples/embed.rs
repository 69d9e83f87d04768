//! Ingests a clone, prints its backport gaps, and asks a question in SQL.
//!
//! cargo run --release --example embed -- <clone> <lake>

use prlake::ops::BackportGaps;
use prlake::{Engine, IngestOptions, Repos};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [clone, lake] = [1, 2].map(|at| std::env::args().nth(at).ok_or("give a clone and a lake"));
    let engine = Engine::open(lake?)?;
    let repo = engine.ingest(clone?.as_ref(), IngestOptions::default(), ()).await?.repo;

    let report = engine.run(&BackportGaps::default(), Repos::Named(repo)).await?;
    for row in report.rows()?.iter().filter(|row| row["verdict"] == "gap") {
        println!("{} lacks {}", row["branch"], row["title"]);
    }

    let authors = engine
        .sql("SELECT author, count(*) AS changes FROM pr_history GROUP BY 1 ORDER BY 2 DESC LIMIT 3")
        .await?;
    prlake::arrow::util::pretty::print_batches(&[authors.items])?;
    Ok(())
}
