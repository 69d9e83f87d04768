//! The lake: immutable Parquet files, and the snapshots that commit them.

#[cfg(feature = "cloud")]
mod aws_profile;
mod cache;
mod checksum;
mod claim;
#[cfg(feature = "cloud")]
mod cloud;
mod delta;
mod index;
mod layout;
mod lease;
mod lock;
mod parquet_file;
mod publish;
mod reader;
mod reading_path;
mod replaced;
mod salvage;
mod snapshot;
mod snapshot_files;
mod store;
mod terms;
mod verify;
mod writer;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use object_store::ObjectStore;

pub use index::UnreadSnapshot;
pub use layout::{Partition, check_name};
pub use snapshot::{
    DataFile, FORMAT_VERSION, Holds, LedgerStamps, RepoState, ReportDetails, Snapshot, Source, Tracker,
    Upstream,
};
pub use verify::{Damage, Harm, Verified};
pub use writer::Writer;

use crate::{Error, Result};

const LEASE_TIME: Duration = Duration::from_secs(30);

/// A place that holds the tables of any number of repositories.
#[derive(Debug, Clone)]
pub struct Lake {
    root: PathBuf,
    /// `None` for a folder.
    bucket: Option<Arc<dyn ObjectStore>>,
    cache: Option<Arc<cache::Cache>>,
    lease_time: Duration,
    /// Whether it should have Delta logs. `None` leaves that as it is.
    delta: Option<bool>,
    last_index: Arc<Mutex<Arc<index::Index>>>,
}

impl Lake {
    /// Names a lake by its folder, or by a `file:`, `s3:`, `gs:` or `az:` URL. A cloud's credentials
    /// and endpoint come from its usual variables. Nothing is created until the lake is written to.
    pub fn at(location: impl AsRef<Path>) -> Result<Self> {
        let location = location.as_ref();
        let unsupported = || Error::UnsupportedLake(without_secrets(&location.to_string_lossy()));
        let folder = match location.to_str().filter(|text| text.contains("://")).map(url::Url::parse) {
            Some(Ok(url)) if url.scheme() == "file" => url.to_file_path().map_err(|()| unsupported())?,
            #[cfg(feature = "cloud")]
            Some(Ok(url)) => {
                let store = cloud::open(&url)?.ok_or_else(unsupported)?;
                return Ok(Self::in_store(url.as_str().trim_end_matches('/'), store));
            }
            Some(_) => return Err(unsupported()),
            None => location.to_owned(),
        };
        let root = std::path::absolute(folder).map_err(|_| unsupported())?;
        if root.exists() && !root.is_dir() {
            return Err(unsupported());
        }
        Ok(Self::new(root, None))
    }

    /// A lake at the root of any store that has put-if-absent. Messages call it `url`.
    pub fn in_store(url: &str, store: Arc<dyn ObjectStore>) -> Self {
        Self::new(url.into(), Some(store))
    }

    fn new(root: PathBuf, bucket: Option<Arc<dyn ObjectStore>>) -> Self {
        Self { root, bucket, cache: None, lease_time: LEASE_TIME, delta: None, last_index: Arc::default() }
    }

    /// Keeps up to `bytes` of a bucket's files in `folder`, which lakes and processes may share.
    /// A lake on a disk needs none, and one that cannot make the folder goes without.
    pub fn with_cache(self, folder: &Path, bytes: u64) -> Self {
        let wanted = self.bucket.as_ref().filter(|_| bytes > 0);
        Self { cache: wanted.and_then(|_| cache::Cache::open(folder, bytes)).map(Arc::new), ..self }
    }

    /// Sets how long a writer to a bucket may be silent before another takes its place.
    pub fn with_lease_time(self, lease_time: Duration) -> Self {
        Self { lease_time, ..self }
    }

    /// The lake's folder, or its URL.
    pub fn root(&self) -> &Path {
        &self.root
    }
}

/// A location without its login and query. A secret may contain any character, so this does not parse the
/// URL.
fn without_secrets(location: &str) -> String {
    let Some((scheme, rest)) = location.split_once("://") else { return location.to_owned() };
    let place = rest.rsplit('@').next().and_then(|rest| rest.split(['?', '#']).next());
    format!("{scheme}://{}", place.unwrap_or_default())
}

impl fmt::Display for Lake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root.display().fmt(f)
    }
}
