//! Opens a clone in place, and refuses the kinds that cannot give a right answer.

use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;
use gix::odb::pack::cache;
use prlake_lake::forge::HasRemote;
use prlake_lake::{Error, Result};

use super::name_from_url;
use crate::error::Doing;

/// Per thread. Successive versions of a file share their delta bases, and each is read twice.
const DELTA_CACHE_BYTES: usize = 64 << 20;
const OBJECT_CACHE_BYTES: usize = 24 << 20;

/// A local git repository. It is only ever read.
#[derive(Debug, Clone)]
pub struct Mirror {
    shared: gix::ThreadSafeRepository,
    git_dir: PathBuf,
}

impl Mirror {
    /// Opens the clone, bare repository or worktree at or around `path`.
    pub fn open(path: &Path) -> Result<Self> {
        let missing = || Error::NotARepository(path.to_owned());
        let folder = path.canonicalize().map_err(|_| missing())?;
        let root = folder.ancestors().find(|folder| is_repository(folder)).ok_or_else(missing)?;
        refuse_unsupported(root)?;
        let repo = gix::open(root).doing(format_args!("open {}", root.display()))?;
        let git_dir = repo.common_dir().canonicalize().map_err(|_| missing())?;
        Ok(Self { shared: repo.into_sync(), git_dir })
    }

    /// The git directory, which all worktrees of a clone share.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The checked-out files, unless the repository is bare.
    pub fn work_tree(&self) -> Option<&Path> {
        self.shared.work_dir().filter(|folder| folder.join(".git").exists())
    }

    /// The folder that a person would call the repository.
    pub fn folder(&self) -> &Path {
        self.git_dir.parent().filter(|_| self.git_dir.ends_with(".git")).unwrap_or(&self.git_dir)
    }

    /// `owner/name` from the remote's URL, else the name of the folder.
    pub fn default_name(&self) -> String {
        self.project().unwrap_or_else(|| {
            let folder = self.folder().file_name().unwrap_or_default().to_string_lossy();
            folder.strip_suffix(".git").unwrap_or(&folder).to_owned()
        })
    }

    pub(crate) fn project(&self) -> Option<String> {
        name_from_url(&self.remote_url()?)
    }

    /// The remote that stands for the project. In a fork that is `upstream`.
    pub(super) fn remote(&self) -> Option<String> {
        let repo = self.shared.to_thread_local();
        let names: Vec<String> = repo.remote_names().iter().map(|name| name.to_string()).collect();
        let usual = ["upstream", "origin"].into_iter().find(|usual| names.iter().any(|name| name == usual));
        usual.map(str::to_owned).or_else(|| names.into_iter().next())
    }

    /// Whether the clone was made without old blobs or trees. A size filter does not count, since it omits
    /// few.
    pub(crate) fn is_partial(&self) -> bool {
        let config = std::fs::read_to_string(self.git_dir.join("config")).unwrap_or_default();
        let filters = config.lines().filter_map(|line| line.trim().strip_prefix("partialclonefilter"));
        filters.into_iter().any(|filter| filter.contains("blob:none") || filter.contains("tree:"))
    }

    /// A handle for one thread, with its own caches.
    pub(crate) fn handle(&self) -> gix::Repository {
        let mut repo = self.shared.to_thread_local();
        repo.objects.set_pack_cache(|| Box::new(cache::lru::MemoryCappedHashmap::new(DELTA_CACHE_BYTES)));
        repo.object_cache_size(OBJECT_CACHE_BYTES);
        repo
    }
}

impl HasRemote for Mirror {
    fn remote_url(&self) -> Option<String> {
        let repo = self.shared.to_thread_local();
        let url = repo.config_snapshot().string(format!("remote.{}.url", self.remote()?).as_str())?;
        Some(url.to_str_lossy().into_owned())
    }
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists() || (folder.join("HEAD").is_file() && folder.join("objects").is_dir())
}

fn refuse_unsupported(root: &Path) -> Result<()> {
    let config =
        [".git/config", "config"].iter().find_map(|file| std::fs::read_to_string(root.join(file)).ok());
    let config: String = config.unwrap_or_default().to_lowercase().split_whitespace().collect();
    let (format, remedy) = if config.contains("refstorage=reftable") {
        ("reftable", "run `git refs migrate --ref-format=files` in it")
    } else if config.contains("objectformat=sha256") {
        ("SHA-256 ids", "give a SHA-1 repository")
    } else {
        return Ok(());
    };
    Err(Error::UnsupportedRepository { path: root.to_owned(), format, remedy })
}
