//! Measures `prlake serve`: one client on a warm server, then many while the lake changes.

use std::collections::BTreeMap;
use std::io::{Error, Result};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::bench::Bench;
use crate::serve_client::{Client, Server, percentile, percentiles};

const CLIENTS: usize = 32;
/// The questions that warm the server, and are not timed.
const WARMING: usize = 3;
/// How far the trunk is taken back, so that every ingest has a change to read.
const CHANGES_TO_COME: usize = 100;
const MEMORY_SAMPLES: u32 = 12;

const CHANGES: &str = include_str!("../changes.sql");

pub struct Served {
    /// Each route, with the 95th percentile of its new questions, in milliseconds.
    pub p95: Vec<(&'static str, f64)>,
    pub answers_per_second: f64,
}

type Question = (&'static str, Value);

fn questions(change: &Value) -> [Question; 4] {
    [
        ("code.history", json!({"path": change["path"]})),
        ("code.backport_gap", json!({"commit": change["sha"]})),
        ("code.pr_check", json!({"title": change["title"], "path": [change["path"]]})),
        ("code.context_pack", json!({"task": change["title"]})),
    ]
}

impl Bench {
    /// The lake must be ingested from a copy of the clone.
    pub fn serve(&self, count: usize, seconds: u64) -> Result<Served> {
        let (trunk, lake) = (self.trunk()?, self.lake(0));
        let mut to_come = self.column(&format!(
            "SELECT merge_sha FROM pr_history JOIN branches USING (branch) WHERE is_trunk
             ORDER BY ordinal DESC LIMIT {CHANGES_TO_COME}"
        ))?;
        let (runtime, server) = (Runtime::new()?, Server::start(self.prlake(&lake, &["serve"]))?);
        let p95 = runtime.block_on(latencies(&server.client, count))?;

        self.ingest_at(&trunk, &to_come.pop().unwrap_or_default())?;
        let changes = runtime.block_on(changes(&server.client, count))?;
        let all = Arc::new(changes.iter().flat_map(questions).collect::<Vec<_>>());
        let (began, time) = (Instant::now(), Duration::from_secs(seconds));
        let clients: Vec<_> = (0..CLIENTS)
            .map(|nth| runtime.spawn(keep_asking(server.client.clone(), all.clone(), nth, began + time)))
            .collect();
        let (ingests, megabytes) = std::thread::scope(|scope| {
            let sampler = scope.spawn(|| {
                let sample = |_| {
                    std::thread::sleep(time / MEMORY_SAMPLES);
                    server.resident_megabytes()
                };
                (0..MEMORY_SAMPLES).map(sample).collect::<Result<Vec<_>>>()
            });
            let due = to_come.iter().rev().take_while(|_| began.elapsed() < time);
            let ingests = due.map(|sha| self.ingest_at(&trunk, sha)).collect::<Result<Vec<_>>>();
            (ingests, sampler.join().unwrap_or(Err(Error::other("memory was not sampled"))))
        });

        let (mut times, mut errors) = (Vec::new(), BTreeMap::<String, usize>::new());
        for client in clients {
            for outcome in runtime.block_on(client)? {
                match outcome {
                    Ok(milliseconds) => times.push(milliseconds),
                    Err(error) => *errors.entry(error.to_string()).or_default() += 1,
                }
            }
        }
        let (ingests, answers, failures) = (ingests?.len(), times.len(), errors.values().sum::<usize>());
        println!(
            "{CLIENTS} clients for {seconds} s, during {ingests} ingests: {answers} answers, {failures} errors, {}",
            percentiles(times)
        );
        errors.iter().for_each(|(error, times)| println!("  {times} times: {error}"));
        println!("resident MB, every {:.1} s: {:?}", (time / MEMORY_SAMPLES).as_secs_f64(), megabytes?);
        Ok(Served { p95, answers_per_second: answers as f64 / seconds as f64 })
    }
}

async fn changes(client: &Client, count: usize) -> Result<Vec<Value>> {
    let (_, reply) = client.post("sql", &json!({"sql": CHANGES, "parameters": [count + WARMING]})).await?;
    let changes = reply["items"].as_array().filter(|changes| changes.len() > WARMING).cloned();
    changes.ok_or(Error::other("the clone has too few changes of source; give a larger one"))
}

async fn latencies(client: &Client, count: usize) -> Result<Vec<(&'static str, f64)>> {
    let asked: Vec<_> = changes(client, count).await?.iter().map(questions).collect();
    let mut p95 = Vec::new();
    for op in 0..asked[0].len() {
        let mut rounds = [Vec::new(), Vec::new()];
        for times in &mut rounds {
            for (route, arguments) in asked.iter().map(|questions| &questions[op]) {
                times.push(client.post(route, arguments).await?.0);
            }
        }
        p95.push((asked[0][op].0, percentile(&rounds[0][WARMING..], 95)));
        let [new, again] = rounds.map(|mut times| percentiles(times.split_off(WARMING)));
        println!("{}, {} questions: new {new}; asked before {again}", asked[0][op].0, asked.len() - WARMING);
    }
    Ok(p95)
}

/// Each client starts at another question, and asks the next as soon as it has an answer.
async fn keep_asking(client: Client, all: Arc<Vec<Question>>, nth: usize, end: Instant) -> Vec<Result<f64>> {
    let mut outcomes = Vec::new();
    let order = (nth * all.len() / CLIENTS..).map(|at| at % all.len());
    for at in order.take_while(|_| Instant::now() < end) {
        outcomes.push(client.post(all[at].0, &all[at].1).await.map(|(milliseconds, _)| milliseconds));
    }
    outcomes
}
