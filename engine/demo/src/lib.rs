//! A small repository that shows each verdict. It is built offline, with no `git` program.

mod builder;

use std::path::Path;

use prlake_core::Engine;
use prlake_datasets::ingest::Options as IngestOptions;
use prlake_datasets::lake::{Partition, Writer};
use prlake_datasets::tables::{ForgeItem, Row};
use prlake_error::{Error, Result};
use tokio::runtime::Handle;

use builder::Builder;

/// The repository's name in its lake.
pub const NAME: &str = "demo";

const PARSER: &str = "\
def parse_header(line):
    name, separator, value = line.partition(':')
    return name.strip(), value.strip()


def parse_length(headers):
    length = int(headers['content-length'])
    return length
";

const POOL: &str = "\
def release(pool, connection):
    pool.busy.remove(connection)
    pool.idle.append(connection)


def acquire(pool, timeout):
    deadline = pool.clock() + timeout
    while not pool.idle:
        pool.wait_until(deadline)
    return pool.idle.pop()
";

const FILES: &str = "\
def open_static(root, request_path):
    target = os.path.join(root, request_path)
    return open(target, 'rb')
";

const RETRY: &str = "\
def backoff_delay(attempt, base_seconds):
    delay_seconds = base_seconds * 2 ** attempt
    return delay_seconds + random_jitter(base_seconds)
";

/// Builds a bare repository at `clone`, ingests it into `lake`, and opens that lake.
pub async fn build(clone: &Path, lake: &Path) -> Result<Engine> {
    write_history(clone).map_err(Error::io(format!("build the demo in {}", clone.display())))?;
    let engine = Engine::open(lake)?;
    let mut options = IngestOptions::default();
    options.name = Some(NAME.into());
    engine.ingest(clone, options, ()).await?;

    // Git does not know of open pull requests, so the demo writes the row that a GitHub sync would.
    let open = ForgeItem {
        number: 22,
        kind: "pr".into(),
        state: "open".into(),
        title: "[1.1] Fix a hang when the pool is exhausted".into(),
        base_branch: Some("release/1.1".into()),
        upstream_pr_number: Some(14),
        ..ForgeItem::default()
    };
    let (lake, runtime) = (engine.lake().clone(), Handle::current());
    let write = move || {
        let mut writer = Writer::begin(&lake, NAME, runtime, &|_| ())?;
        writer.state.tables.remove(ForgeItem::TABLE.name);
        writer.append(ForgeItem::TABLE, &Partition::default(), &[ForgeItem::batch(&[open])?])?;
        writer.commit()
    };
    tokio::task::spawn_blocking(write).await??;
    engine.refresh_ledger(NAME, ()).await?;
    Ok(engine)
}

fn write_history(clone: &Path) -> std::io::Result<()> {
    let (old, new) = ("release/1.0", "release/1.1");
    let mut repo = Builder::init(clone)?;
    let first = [
        ("http/parser.py", "", PARSER),
        ("http/pool.py", "", POOL),
        ("http/files.py", "", FILES),
        ("http/table.bin", "", "\0one"),
    ];
    repo.commit("main", "Add the server (#1)", &first)?;
    repo.fork(old, "v1.0.0")?;
    repo.commit(
        "main",
        "Add retries (#5)",
        &[("http/retry.py", "", RETRY), ("http/table.bin", "one", "two")],
    )?;
    repo.commit(
        "main",
        "Move the parser (#6)",
        &[("http/parser.py", PARSER, ""), ("http/headers.py", "", PARSER)],
    )?;
    repo.fork(new, "v1.1.0")?;

    let traversal = [("http/files.py", "os.path.join(root, request_path)", "safe_join(root, request_path)")];
    let fix =
        repo.commit("main", "Keep static files inside the root (#11)\n\nThis is CVE-2025-0001.", &traversal)?;
    repo.commit(
        new,
        &format!("Keep static files inside the root (#18)\n\n(cherry picked from commit {fix})"),
        &traversal,
    )?;
    repo.tag(new, "v1.1.1")?;

    // Backported by hand, with no record, to the file's old path.
    let (before, after) = ("int(headers['content-length'])", "int(headers.get('content-length', 0))");
    repo.commit(
        "main",
        "Fix a crash on requests with no length (#12)",
        &[("http/headers.py", before, after)],
    )?;
    repo.commit(old, "Accept requests with no body (#19)", &[("http/parser.py", before, after)])?;

    let leak = [(
        "http/pool.py",
        "    pool.busy.remove(connection)\n",
        "    pool.busy.remove(connection)\n    connection.reset_buffers()\n",
    )];
    let fix = repo.commit("main", "Fix a leak of connection buffers (#13)\n\nBackport-to: 1.1", &leak)?;
    let backport = repo.commit(
        new,
        &format!("Fix a leak of connection buffers (#20)\n\n(cherry picked from commit {fix})"),
        &leak,
    )?;
    let undo = [(leak[0].0, leak[0].2, leak[0].1)];
    repo.commit(
        new,
        &format!("Revert \"Fix a leak of connection buffers\" (#21)\n\nThis reverts commit {backport}."),
        &undo,
    )?;

    let hang =
        [("http/pool.py", "pool.wait_until(deadline)", "pool.wait_until(deadline) or fail(TimeoutError)")];
    repo.commit("main", "Fix a hang when the pool is exhausted (#14)\n\nBackport-to: 1.1", &hang)?;
    let overflow = [("http/retry.py", "2 ** attempt", "2 ** min(attempt, 16)")];
    repo.commit("main", "Fix an overflow of the retry delay (#15)\n\nCc: stable", &overflow)?;
    repo.commit(
        "main",
        "Fix the table of status codes (#16)\n\nCc: stable",
        &[("http/table.bin", "two", "three")],
    )?;
    let case = [("http/headers.py", "name.strip(), value", "name.strip().lower(), value")];
    repo.commit("main", "Fix the letter case of header names (#17)", &case)?;
    repo.commit(old, "Build the table again (#23)", &[("http/table.bin", "one", "one, rebuilt")])?;
    Ok(())
}
