//! One writer per repository in a folder. The operating system frees the lock of a process that dies.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tracing::debug;

use super::{Lake, layout};

/// Held while a repository is written. Its file names the holder until the holder has cleaned up.
#[derive(Debug)]
pub(super) struct Lock {
    file: File,
    pub was_interrupted: bool,
}

fn lock_path(root: &Path, repo: &str) -> PathBuf {
    root.join(layout::LOCKS).join(layout::encode(repo) + ".lock")
}

fn holder(root: &Path, repo: &str) -> Option<String> {
    fs::read_to_string(lock_path(root, repo)).ok().filter(|holder| !holder.is_empty())
}

impl Lock {
    /// Waits for the lock, after telling `on_wait` who has it.
    pub fn acquire(root: &Path, repo: &str, own_name: &str, on_wait: &dyn Fn(&str)) -> io::Result<Self> {
        fs::create_dir_all(root.join(layout::LOCKS))?;
        let mut file =
            File::options().create(true).truncate(false).write(true).open(lock_path(root, repo))?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                let holder = holder(root, repo).unwrap_or_else(|| "another process".into());
                debug!(repo, holder, "waiting for the lock");
                on_wait(&holder);
                file.lock()?;
            }
            Err(TryLockError::Error(cause)) => return Err(cause),
        }
        let was_interrupted = file.metadata()?.len() > 0;
        // Write before truncating, so that the file is never empty. Sync it before any table file is
        // written, so that a crash is always detected.
        file.write_all(own_name.as_bytes())?;
        file.set_len(own_name.len() as u64)?;
        file.sync_all()?;
        Ok(Self { file, was_interrupted })
    }

    /// Records that nothing is left for the next writer to clean up.
    pub fn mark_clean(&self) -> io::Result<()> {
        self.file.set_len(0)
    }
}

impl Lake {
    /// [`Lake::is_being_written`] for a lake in a folder. For one in a bucket it is always false.
    pub fn has_unfinished_writer(&self, repo: &str) -> bool {
        // On Windows a locked file cannot be read, but its size can.
        self.bucket.is_none()
            && fs::metadata(lock_path(&self.root, repo)).is_ok_and(|file| file.is_file() && file.len() > 0)
    }
}
