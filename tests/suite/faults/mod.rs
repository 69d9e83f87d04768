//! Ingests into a bucket that fails, lies or is cut off at each of its operations in turn.

mod store;

use std::sync::Arc;
use std::time::Duration;

use futures::TryStreamExt;
use object_store::memory::InMemory;
use object_store::{ObjectStore, ObjectStoreExt};
use prlake::datasets::Error::{CommitUnknown, Fenced, LakeWrite};
use prlake::datasets::lake::{Lake, Partition, Writer};
use prlake::datasets::tables::{Decision, LEDGER, Row};
use prlake::{Engine, Error, IngestOptions};
use proptest::prelude::Rng;

use crate::support::*;
use store::{Fault, Faulty};

fn lake(store: impl ObjectStore) -> Lake {
    Lake::in_store("test://bucket", Arc::new(store)).with_lease_time(Duration::from_millis(40))
}

/// Judging takes a hundred times as long as the rest of these ingests, so the ledger has a sweep of its own.
#[derive(Clone, Copy, PartialEq)]
enum Sweep {
    /// Every operation of an ingest that keeps no ledger.
    Sources,
    /// The operations on the ledger's files, and on the snapshot that commits them.
    Ledger,
}

impl Sweep {
    async fn ingest(self, repo: &Repo, store: impl ObjectStore) -> prlake::Result<()> {
        let engine = Engine::on(lake(store))?;
        let engine = if self == Self::Ledger { engine } else { without_ledger(engine) };
        engine.ingest(&repo.path(), IngestOptions::default(), ()).await.map(drop)
    }

    fn strikes(self, operation: &str) -> bool {
        let is_commit = operation.starts_with("put") && operation.contains("_snapshots");
        self == Self::Sources || is_commit || LEDGER.iter().any(|table| operation.contains(table.name))
    }
}

async fn ingest(repo: &Repo, store: impl ObjectStore) -> prlake::Result<()> {
    Sweep::Sources.ingest(repo, store).await
}

async fn rows_at(store: &dyn ObjectStore, paths: Vec<String>) -> Vec<String> {
    let mut rows = Vec::new();
    for path in paths {
        let file = store.get(&object_store::path::Path::parse(&path).unwrap()).await.unwrap();
        let folder = path.rsplit_once('/').unwrap().0;
        rows.extend(parquet_rows(file.bytes().await.unwrap()).iter().map(|row| format!("{folder} {row}")));
    }
    rows.sort();
    rows
}

async fn rows_by_snapshot(store: &Arc<InMemory>) -> Vec<String> {
    let lake = lake(store.clone());
    let repos = lake.snapshot().await.unwrap().repos.into_values();
    let paths = repos.flat_map(|state| state.tables.into_values().flatten()).map(|file| file.path);
    rows_at(&lake.reader().unwrap(), paths.collect()).await
}

async fn rows_by_folder(store: &Arc<InMemory>) -> Vec<String> {
    let listed: Vec<_> =
        store.list(None).map_ok(|file| String::from(file.location)).try_collect().await.unwrap();
    rows_at(store, listed.into_iter().filter(|path| !path.starts_with('_')).collect()).await
}

/// A repository that has moved on, in ways that the seed chooses, and the lake from before that.
async fn moved_on(sweep: Sweep) -> (Repo, InMemory) {
    let mut random = seeded_random();
    let (repo, store) = (Repo::empty(), Arc::new(InMemory::new()));
    let mut note = |branch| {
        let (file, line) = (random.next_u32() % 3, random.next_u32());
        repo.commit(branch, &format!("Fix {line}"), [add(&format!("{file}.txt"), format!("line {line}\n"))]);
    };
    note("main");
    repo.fork("1.x");
    note("main");
    sweep.ingest(&repo, store.clone()).await.unwrap();
    repo.on("main", &["reset", "--hard", "HEAD^"]);
    ["main", "1.x"].into_iter().for_each(note);
    let before = store.fork();
    (repo, before)
}

async fn strike_each_operation(repo: &Repo, before: &InMemory, fault: Fault, sweep: Sweep) {
    let (clean, fresh) = (Arc::new(before.fork()), Arc::new(InMemory::new()));
    let old = rows_by_snapshot(&clean).await;
    let counting = Faulty::new(&clean, fault, usize::MAX);
    sweep.ingest(repo, counting.clone()).await.unwrap();
    sweep.ingest(repo, fresh.clone()).await.unwrap();
    let (new, count) = (rows_by_snapshot(&fresh).await, counting.log.lock().unwrap().len());
    assert_ne!(old, new);

    let mut outcomes = [0, 0];
    for at in 0..count {
        let operation = counting.log.lock().unwrap()[at].clone();
        // A read has no effect to lie about.
        let is_read = ["get", "list"].iter().any(|read| operation.starts_with(read));
        if (fault == Fault::Lies && is_read) || !sweep.strikes(&operation) {
            continue;
        }
        let store = Arc::new(before.fork());
        let faulty = Faulty::new(&store, fault, at);
        let outcome = sweep.ingest(repo, faulty.clone()).await;
        let case = format!("{fault:?} at {at}, {:?}: {outcome:?}", faulty.log.lock().unwrap().get(at));
        let seen = rows_by_snapshot(&store).await;
        match outcome {
            Ok(()) => assert!(seen == new, "{case}"),
            Err(Error::Data(LakeWrite { .. } | Fenced(_))) => assert!(seen == old, "{case}"),
            Err(_) => assert!(seen == old || seen == new, "{case}"),
        }
        outcomes[usize::from(seen == new)] += 1;
        sweep.ingest(repo, store.clone()).await.expect(&case);
        assert!(rows_by_snapshot(&store).await == new && rows_by_folder(&store).await == new, "{case}");
    }
    println!(
        "{fault:?}: {count} operations; the old snapshot stood {} times, and the new one {}",
        outcomes[0], outcomes[1]
    );
    assert!(outcomes.iter().all(|&count| count > 0));
}

#[tokio::test]
async fn an_ingest_survives_a_failure_of_each_operation() {
    let (repo, before) = moved_on(Sweep::Sources).await;
    strike_each_operation(&repo, &before, Fault::Fails, Sweep::Sources).await;
}

#[tokio::test]
async fn an_ingest_survives_each_write_that_lands_and_reports_a_failure() {
    let (repo, before) = moved_on(Sweep::Sources).await;
    strike_each_operation(&repo, &before, Fault::Lies, Sweep::Sources).await;
}

#[tokio::test]
async fn an_ingest_may_be_cut_at_each_operation() {
    let (repo, before) = moved_on(Sweep::Sources).await;
    strike_each_operation(&repo, &before, Fault::Cuts, Sweep::Sources).await;
}

#[tokio::test]
async fn an_ingest_survives_a_failure_of_each_operation_on_the_ledger() {
    let (repo, before) = moved_on(Sweep::Ledger).await;
    strike_each_operation(&repo, &before, Fault::Fails, Sweep::Ledger).await;
}

#[tokio::test]
async fn a_first_ingest_may_be_cut_at_each_operation() {
    strike_each_operation(&moved_on(Sweep::Sources).await.0, &InMemory::new(), Fault::Cuts, Sweep::Sources)
        .await;
}

#[tokio::test]
async fn a_commit_that_lands_after_its_writer_gave_up_is_whole_or_is_refused() {
    let (repo, before) = moved_on(Sweep::Sources).await;
    for is_overtaken in [false, true] {
        let store = Arc::new(before.fork());
        let faulty = Faulty::cut_at_put(&store, "_snapshots");
        assert!(matches!(ingest(&repo, faulty.clone()).await, Err(Error::Data(CommitUnknown { .. }))));
        if is_overtaken {
            // This one commits nothing, but removes the first one's files.
            let (lake, runtime) = (lake(store.clone()), tokio::runtime::Handle::current());
            let sweep = move || Writer::begin(&lake, "tool", runtime, &|_| ())?.sweep();
            tokio::task::spawn_blocking(sweep).await.unwrap().unwrap();
        }
        let (path, payload, mode) = faulty.in_flight.lock().unwrap().take().unwrap();
        assert_eq!(store.put_opts(&path, payload, mode.into()).await.is_err(), is_overtaken);
        assert!(lake(store.clone()).verify(None).await.unwrap().damage.is_empty());
    }
}

#[tokio::test]
async fn a_writer_that_stalls_past_its_lease_commits_nothing_and_spares_its_successor() {
    let (store, runtime) = (Arc::new(InMemory::new()), tokio::runtime::Handle::current());
    let (stalling, sound) = (Faulty::new(&store, Fault::Cuts, usize::MAX), lake(store.clone()));
    let race = move || {
        let decide = |lake: &Lake, title: &str| {
            let waited = std::cell::Cell::new(false);
            let mut writer = Writer::begin(lake, "tool", runtime.clone(), &|_| waited.set(true)).unwrap();
            let rows = Decision::batch(&[Decision { title: title.into(), ..Decision::default() }]).unwrap();
            writer.append(Decision::TABLE, &Partition::default(), &[rows]).unwrap();
            (writer, waited.get())
        };
        let (first, _) = decide(&lake(stalling.clone()), "Stale");
        stalling.set_cut(true);
        let (second, has_waited) = decide(&sound, "Fresh");
        stalling.set_cut(false);
        assert!(has_waited && matches!(first.commit(), Err(Fenced(_))));
        second.commit().unwrap();
    };
    tokio::task::spawn_blocking(race).await.unwrap();
    let rows = rows_by_snapshot(&store).await;
    let decisions: Vec<_> = rows.iter().filter(|row| row.starts_with("decisions")).collect();
    assert!(decisions.len() == 1 && decisions[0].contains("Fresh"), "{rows:?}");
    assert_eq!(rows_by_folder(&store).await, rows);
}

#[tokio::test]
async fn a_bundle_saves_requests_and_its_damage_changes_no_row() {
    let (repo, store) = (Repo::with_releases(&[]), Arc::new(InMemory::new()));
    for year in 0..6 {
        repo.wait_days(366);
        repo.commit("main", "Work", [add("year.txt", year.to_string())]);
    }
    ingest(&repo, store.clone()).await.unwrap();
    let cold_query = async || {
        let (counting, cache) = (Faulty::new(&store, Fault::Fails, usize::MAX), tempfile::tempdir().unwrap());
        let engine = Engine::on(lake(counting.clone()).with_cache(cache.path(), 1 << 20)).unwrap();
        let rows = engine
            .sql("SELECT count(DISTINCT merge_sha) AS n FROM pr_history")
            .await
            .unwrap()
            .rows()
            .unwrap();
        (lines(&rows, "n"), counting.log.lock().unwrap().len())
    };
    assert_eq!(cold_query().await, ("7".into(), 3));

    let bundles: Vec<_> = store.list(Some(&"_bundles".into())).try_collect().await.unwrap();
    for bundle in &bundles {
        store.put(&bundle.location, "cut".into()).await.unwrap();
    }
    assert_eq!(cold_query().await.0, "7");
    let engine = Engine::on(lake(store.clone())).unwrap();
    assert_eq!(engine.verify(prlake::Repos::All).await.unwrap().damage.len(), bundles.len());
    assert!(
        engine.repair(prlake::Repos::All, Default::default(), || ()).await.unwrap().left.damage.is_empty()
    );
    assert_eq!(cold_query().await, ("7".into(), 3));
}
