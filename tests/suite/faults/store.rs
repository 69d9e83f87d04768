//! A bucket in memory that goes wrong at a chosen operation.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use futures::StreamExt;
use futures::stream::{self, BoxStream};
use object_store::memory::InMemory;
use object_store::path::Path;
use object_store::{
    CopyOptions, Error, GetOptions, GetResult, ListResult, MultipartUpload, ObjectMeta, ObjectStore,
    ObjectStoreExt, PutMode, PutMultipartOptions, PutOptions, PutPayload, PutResult, Result,
};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fault {
    /// The operation does nothing, and says so.
    Fails,
    /// It takes effect, and reports a failure.
    Lies,
    /// Neither it nor any later one arrives, as when the process is killed.
    Cuts,
}

#[derive(Debug, Clone)]
pub struct Faulty {
    inner: Arc<InMemory>,
    fault: Fault,
    at: Arc<AtomicUsize>,
    /// Cuts at the first put whose path starts with this.
    cut_at_put: Option<&'static str>,
    /// Each operation that was asked for.
    pub log: Arc<Mutex<Vec<String>>>,
    /// The put at which it was cut, which a test may deliver late.
    pub in_flight: Arc<Mutex<Option<(Path, PutPayload, PutMode)>>>,
}

fn failure<T>() -> Result<T> {
    Err(Error::Generic { store: "test", source: "the connection was reset".into() })
}

impl Faulty {
    pub fn new(inner: &Arc<InMemory>, fault: Fault, at: usize) -> Self {
        let (log, in_flight) = Default::default();
        Self { inner: inner.clone(), fault, at: Arc::new(at.into()), cut_at_put: None, log, in_flight }
    }

    pub fn cut_at_put(inner: &Arc<InMemory>, prefix: &'static str) -> Self {
        Self { cut_at_put: Some(prefix), ..Self::new(inner, Fault::Cuts, usize::MAX) }
    }

    /// Cuts it from now on, or joins it again.
    pub fn set_cut(&self, is_cut: bool) {
        self.at.store(if is_cut { 0 } else { usize::MAX }, Ordering::SeqCst);
    }

    fn is_cut(&self) -> bool {
        self.fault == Fault::Cuts && self.log.lock().unwrap().len() > self.at.load(Ordering::SeqCst)
    }

    async fn step<T>(&self, name: String, work: impl Future<Output = Result<T>>) -> Result<T> {
        let is_struck = {
            let mut log = self.log.lock().unwrap();
            log.push(name);
            log.len() - 1 == self.at.load(Ordering::SeqCst)
        };
        if self.is_cut() || (is_struck && self.fault == Fault::Fails) {
            return failure();
        }
        let done = work.await;
        if is_struck { failure() } else { done }
    }
}

impl std::fmt::Display for Faulty {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a faulty store")
    }
}

#[async_trait::async_trait]
impl ObjectStore for Faulty {
    async fn put_opts(&self, path: &Path, payload: PutPayload, options: PutOptions) -> Result<PutResult> {
        let is_beat = matches!(options.mode, PutMode::Overwrite)
            && payload.iter().any(|bytes| bytes.starts_with(br#"{"state":"held""#));
        if self.cut_at_put.is_some_and(|prefix| path.as_ref().starts_with(prefix)) && !self.is_cut() {
            self.set_cut(true);
            *self.in_flight.lock().unwrap() = Some((path.clone(), payload.clone(), options.mode.clone()));
        }
        let put = self.inner.put_opts(path, payload, options);
        // Beats come by the clock, and would shift the numbers of the other operations.
        if is_beat && !self.is_cut() { put.await } else { self.step(format!("put {path}"), put).await }
    }

    async fn get_opts(&self, path: &Path, options: GetOptions) -> Result<GetResult> {
        self.step(format!("get {path}"), self.inner.get_opts(path, options)).await
    }

    fn delete_stream(&self, paths: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        let own = self.clone();
        let delete = move |path: Result<Path>| {
            let own = own.clone();
            async move {
                let path = path?;
                own.step(format!("delete {path}"), own.inner.delete(&path)).await.map(|()| path)
            }
        };
        paths.then(delete).boxed()
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        let (own, prefix) = (self.clone(), prefix.cloned());
        let listed = async move {
            let all = async { Ok(own.inner.list(prefix.as_ref())) };
            own.step(format!("list {prefix:?}"), all)
                .await
                .unwrap_or_else(|cause| stream::iter([Err(cause)]).boxed())
        };
        stream::once(listed).flatten().boxed()
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        self.step(format!("list {prefix:?}"), self.inner.list_with_delimiter(prefix)).await
    }

    async fn copy_opts(&self, from: &Path, to: &Path, options: CopyOptions) -> Result<()> {
        self.step(format!("copy {from}"), self.inner.copy_opts(from, to, options)).await
    }

    async fn put_multipart_opts(&self, _: &Path, _: PutMultipartOptions) -> Result<Box<dyn MultipartUpload>> {
        failure()
    }
}
