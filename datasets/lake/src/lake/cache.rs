//! Keeps blocks of a bucket's files on the local disk. Files never change and their names are
//! unique, so a block is never stale.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use bytes::Bytes;
use tokio::sync::Mutex;
use tracing::warn;
use xxhash_rust::xxh3::xxh3_128;

/// Most files are smaller, so one request gets the footer and every column.
pub(super) const BLOCK_BYTES: u64 = 4 << 20;
const FETCH_LOCKS: usize = 256;
/// Old blocks are evicted this many times while a capacity's worth of bytes is added.
const EVICTIONS_PER_CAPACITY: u64 = 8;

#[derive(Debug)]
pub(super) struct Cache {
    folder: PathBuf,
    capacity: u64,
    added: AtomicU64,
    /// Locks by block key, so that concurrent readers of one block fetch it once.
    fetch_locks: Vec<Mutex<()>>,
}

impl Cache {
    pub fn open(folder: &Path, capacity: u64) -> Option<Self> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        if let Err(error) = builder.recursive(true).create(folder) {
            warn!(folder = %folder.display(), %error, "could not create the cache; reading without it");
            return None;
        }
        let fetch_locks = (0..FETCH_LOCKS).map(|_| Mutex::default()).collect();
        // Counting as full makes the first write of each process evict.
        Some(Self { folder: folder.to_owned(), capacity, added: capacity.into(), fetch_locks })
    }

    /// Reads a range of a file, or less if the file ends sooner. `fetch` may be asked for a range past the
    /// file's end.
    pub async fn read<F: Future<Output = object_store::Result<Bytes>>>(
        &self,
        file: &str,
        range: &Range<u64>,
        fetch: impl Fn(Range<u64>) -> F,
    ) -> object_store::Result<Bytes> {
        let mut bytes = Vec::new();
        for block in range.start / BLOCK_BYTES..range.end.div_ceil(BLOCK_BYTES) {
            let (start, key) = (block * BLOCK_BYTES, key(file, block));
            let within = range.start.saturating_sub(start)..BLOCK_BYTES.min(range.end - start);
            let _guard = self.fetch_locks[key as usize % FETCH_LOCKS].lock().await;
            match self.read_block(key, &within) {
                Ok(cached) if bytes.is_empty() => bytes = cached,
                Ok(cached) => bytes.extend(cached),
                Err(_) => {
                    let whole = fetch(start..start + BLOCK_BYTES).await?;
                    let Some(part) = whole.get(within.start as usize..within.end as usize) else { break };
                    bytes.extend_from_slice(part);
                    self.write_block(key, &whole);
                }
            }
        }
        Ok(bytes.into())
    }

    /// Caches a file that was just written, because the next ingest will read it.
    pub fn add(&self, file: &str, bytes: &[u8]) {
        (0..)
            .zip(bytes.chunks(BLOCK_BYTES as usize))
            .for_each(|(block, part)| self.write_block(key(file, block), part));
    }

    /// Removes the blocks of a file that differ from `bytes`.
    pub fn check(&self, file: &str, bytes: &[u8]) {
        for (block, part) in (0..).zip(bytes.chunks(BLOCK_BYTES as usize).chain([&[][..]])) {
            let path = self.path(key(file, block));
            if fs::read(&path).is_ok_and(|cached| cached != part) {
                warn!(file, block, "removing a damaged block from the cache");
                fs::remove_file(path).ok();
            }
        }
    }

    /// Removes the blocks that hold a range of a file.
    pub fn forget(&self, file: &str, range: &Range<u64>) {
        for block in range.start / BLOCK_BYTES..range.end.div_ceil(BLOCK_BYTES) {
            fs::remove_file(self.path(key(file, block))).ok();
        }
    }

    fn path(&self, key: u128) -> PathBuf {
        self.folder.join(format!("{key:032x}.block"))
    }

    fn read_block(&self, key: u128, range: &Range<u64>) -> io::Result<Vec<u8>> {
        let (mut file, mut bytes) =
            (File::open(self.path(key))?, vec![0; (range.end - range.start) as usize]);
        file.seek(SeekFrom::Start(range.start))?;
        file.read_exact(&mut bytes)?;
        file.set_modified(SystemTime::now()).ok();
        Ok(bytes)
    }

    /// A failure, such as a full disk, is not an error: it only makes the next read slower.
    fn write_block(&self, key: u128, bytes: &[u8]) {
        let draft = self.path(uuid::Uuid::new_v4().as_u128());
        if let Err(error) = fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, self.path(key))) {
            warn!(folder = %self.folder.display(), %error, "could not write a block to the cache");
            fs::remove_file(draft).ok();
        }
        let added = self.added.fetch_add(bytes.len() as u64, Ordering::Relaxed) + bytes.len() as u64;
        if added >= self.capacity / EVICTIONS_PER_CAPACITY {
            self.added.store(0, Ordering::Relaxed);
            self.evict();
        }
    }

    /// Removes the blocks that were read longest ago.
    fn evict(&self) {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let blocks = entries.filter(|entry| entry.path().extension().is_some_and(|end| end == "block"));
        let mut blocks: Vec<_> = blocks
            .filter_map(|entry| {
                let file = entry.metadata().ok()?;
                Some((file.modified().ok()?, file.len(), entry.path()))
            })
            .collect();
        blocks.sort_unstable();
        let mut kept = 0;
        for (_, bytes, path) in blocks.into_iter().rev() {
            kept += bytes;
            if kept > self.capacity {
                fs::remove_file(path).ok();
            }
        }
    }
}

fn key(file: &str, block: u64) -> u128 {
    xxh3_128(format!("{block} {file}").as_bytes())
}
