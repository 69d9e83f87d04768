//! The lakes that jobs name, as one process of a cluster reaches them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use datafusion::common::{Result as DataFusionResult, exec_datafusion_err};
use datafusion::execution::object_store::ObjectStoreRegistry;
use object_store::ObjectStore;
use prlake_error::Result;
use prlake_script::{Runner, session};
use tokio::runtime::Handle;
use url::Url;

type Open = dyn Fn(&Path) -> Result<Runner> + Send + Sync;

/// Opens each lake once, with this process's own credentials, cache and limit of memory.
pub struct Lakes {
    open: Box<Open>,
    opened: Mutex<HashMap<PathBuf, Runner>>,
    runtime: Handle,
}

impl Lakes {
    /// Lakes that `open` opens.
    pub fn new(open: impl Fn(&Path) -> Result<Runner> + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self { open: Box::new(open), opened: Mutex::default(), runtime: Handle::current() })
    }

    pub(super) fn runner(&self, lake: &Path) -> Result<Runner> {
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(runner) = opened.get(lake) {
            return Ok(runner.clone());
        }
        let runner = (self.open)(lake)?;
        opened.insert(lake.to_owned(), runner.clone());
        Ok(runner)
    }

    /// Blocks on `work`, for SQL functions, which cannot await. It runs on our runtime, since the stacks of
    /// Ballista's threads are too small for planning.
    pub(super) fn wait_for<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        tokio::task::block_in_place(|| self.runtime.block_on(self.runtime.spawn(work)))?
    }
}

impl std::fmt::Debug for Lakes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Lakes")
    }
}

impl ObjectStoreRegistry for Lakes {
    fn register_store(&self, _: &Url, _: Arc<dyn ObjectStore>) -> Option<Arc<dyn ObjectStore>> {
        None
    }

    fn get_store(&self, url: &Url) -> DataFusionResult<Arc<dyn ObjectStore>> {
        let lake = session::lake_of_url(url).ok_or_else(|| exec_datafusion_err!("{url} is not a lake"))?;
        let reader = self.runner(&lake).and_then(|runner| Ok(runner.lake().reader()?));
        reader.map_err(|cause| exec_datafusion_err!("{cause}"))
    }
}
