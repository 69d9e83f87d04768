//! An open lake: its ops, its SQL and its ingest.

use std::path::PathBuf;

use prlake::Repos;
use prlake::cli::{Bar, Common, Ingest};
use prlake_serve::{Caller, Code, Limits, Served, Service, find_op};
use pyo3::prelude::*;
use serde_json::{Map, Value, json};

use crate::errors::{fault_of, raised};
use crate::stream::Stream;
use crate::threads::{until, wait, workers};

/// As much as a command may put in the temporary folder.
const MAX_SPILL_MIB: u32 = 100 << 10;

#[pyclass(frozen, module = "prlake._native")]
pub struct Lake {
    /// The flags with which the command would open the same lake.
    flags: Common,
    caller: Caller,
}

/// The arguments of `ingest`, as a dictionary.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct IngestArguments {
    source: PathBuf,
    name: Option<String>,
    trunk: Option<String>,
    branch: Vec<String>,
    upstream: Option<String>,
    since: Option<String>,
    rebuild: bool,
    no_github: bool,
}

/// Only memory is limited, since the caller is the process itself.
fn limits(given_mib: Option<u32>, default_bytes: usize) -> Limits {
    // The caches take half as much again.
    let default_mib = u32::try_from((default_bytes >> 20) / 3 * 2).unwrap_or(u32::MAX);
    Limits {
        max_body_kib: u32::MAX,
        max_rows: u32::MAX,
        max_reply_mib: u32::MAX,
        max_memory_mib: given_mib.unwrap_or(default_mib).max(1),
        max_spill_mib: MAX_SPILL_MIB,
        max_seconds: u32::MAX,
        max_concurrent: u16::MAX,
    }
}

fn object(json: &str) -> Served<Map<String, Value>> {
    serde_json::from_str(json)
        .map_err(|cause| Code::BadRequest.because(format!("an argument cannot be read: {cause}")))
}

#[pymethods]
impl Lake {
    #[new]
    fn open(
        py: Python<'_>,
        lake: Option<PathBuf>,
        config: Option<PathBuf>,
        max_memory_mib: Option<u32>,
    ) -> PyResult<Self> {
        let workers = workers()?;
        let open = move || {
            let mut flags = Common { lake, config, max_memory_mib, ..Common::default() };
            let workspace = flags.open(None)?;
            // Neither another current folder nor a clone's settings may send an ingest to another lake.
            flags.lake = Some(workspace.engine.lake().root().into());
            let limits = limits(workspace.settings.max_memory_mib, workspace.settings.memory_bytes());
            let service = Service::on(workers, workspace.engine, Repos::Only, None, limits)?;
            Ok(Self { flags, caller: Caller::local(service) })
        };
        wait(py, |_| async move { open().map_err(fault_of) })
    }

    #[getter]
    fn location(&self) -> String {
        self.flags.lake.as_deref().map(|lake| lake.display().to_string()).unwrap_or_default()
    }

    /// Runs an op, and returns its envelope and its rows.
    fn call(&self, py: Python<'_>, op: &str, arguments: &str) -> PyResult<(String, Stream)> {
        let (op, arguments) = (find_op(op).map_err(raised)?, object(arguments).map_err(raised)?);
        let answer = async move |caller: Caller| {
            let answer = caller.op(op, arguments).await?;
            Ok((answer.envelope()?.to_string(), Stream::new(&answer, vec![answer.items.clone()])?))
        };
        let caller = self.caller.clone();
        wait(py, |cancel| until(cancel, async move { caller.run(op.name, answer).await }))
    }

    fn sql(&self, py: Python<'_>, request: &str) -> PyResult<Stream> {
        let request = object(request).map_err(raised)?;
        let answer = async move |caller: Caller| {
            let (mut rows, mut batches) = (caller.rows(request).await?, Vec::new());
            while let Some(batch) = rows.next().await? {
                batches.push(batch);
            }
            Stream::new(&rows.into_answer(&[])?, batches)
        };
        let caller = self.caller.clone();
        wait(py, |cancel| until(cancel, async move { caller.run("sql", answer).await }))
    }

    /// Does what `prlake ingest` does, and returns its summary.
    fn ingest(&self, py: Python<'_>, arguments: IngestArguments) -> PyResult<String> {
        let IngestArguments { source, name, trunk, branch, upstream, since, rebuild, no_github } = arguments;
        let ingest = Ingest { source, name, trunk, branch, upstream, since, rebuild, no_github };
        let flags = self.flags.clone();
        wait(py, |cancel| async move {
            let read = ingest.read_git(&flags, Bar::until(cancel.clone())).await;
            let (workspace, clone, summary) = read.map_err(fault_of)?;
            let records =
                async { ingest.read_records(&workspace, &clone, &summary.repo).await.map_err(fault_of) };
            until(cancel, records).await?;
            let summary = json!({
                "repo": summary.repo,
                "branches": summary.branches,
                "upstream": summary.upstream,
                "is_changed": summary.is_changed,
                "commits": summary.commits,
                "diffs_read": summary.diffs_read,
                "unread_files": summary.unread_files,
            });
            Ok(summary.to_string())
        })
    }
}
