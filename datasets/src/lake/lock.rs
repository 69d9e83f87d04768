//! One writer per repository. The operating system frees the lock of a process that dies.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::layout;

/// Held while a repository is written. Its file names the holder until the holder has cleaned up.
#[derive(Debug)]
pub(super) struct Lock(File);

fn lock_path(root: &Path, repo: &str) -> PathBuf {
    root.join("_locks").join(layout::encode(repo) + ".lock")
}

pub(super) fn holder(root: &Path, repo: &str) -> Option<String> {
    fs::read_to_string(lock_path(root, repo)).ok().filter(|holder| !holder.is_empty())
}

impl Lock {
    /// Waits for the lock, after telling `on_wait` who has it.
    pub fn acquire(root: &Path, repo: &str, on_wait: &dyn Fn(&str)) -> io::Result<Self> {
        fs::create_dir_all(root.join("_locks"))?;
        let mut file = File::options().create(true).append(true).open(lock_path(root, repo))?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                on_wait(&holder(root, repo).unwrap_or_else(|| "another process".into()));
                file.lock()?;
            }
            Err(TryLockError::Error(cause)) => return Err(cause),
        }
        file.set_len(0)?;
        write!(file, "process {}", std::process::id())?;
        Ok(Self(file))
    }

    /// Records that nothing is left for the next writer to clean up.
    pub fn mark_clean(&self) -> io::Result<()> {
        self.0.set_len(0)
    }
}
