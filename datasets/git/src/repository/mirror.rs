//! Opens a clone in place, and refuses the kinds that cannot give a right answer.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use gix::odb::pack::cache;
use prlake_lake::forge::HasRemote;
use prlake_lake::lake::{Source, Upstream};
use prlake_lake::{Error, Result};
use prlake_text::decode;
use xxhash_rust::xxh3::xxh3_64;

use super::remote::{web_address, without_ssh_alias};
use super::{cache_folder, name_from_url};
use crate::error::Doing;

/// Per thread. Successive versions of a file share their delta bases, and each is read twice.
const DELTA_CACHE_BYTES: usize = 64 << 20;
const OBJECT_CACHE_BYTES: usize = 24 << 20;

/// A local git repository. It is only ever read.
#[derive(Debug, Clone)]
pub struct Mirror {
    shared: gix::ThreadSafeRepository,
    git_dir: PathBuf,
    /// The remote that a fork takes fixes from. It never stands for the project.
    pub(super) upstream_remote: Option<String>,
    /// Each remote's URL with its SSH alias resolved, since that runs a program.
    resolved_urls: Arc<Mutex<BTreeMap<String, String>>>,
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
        Ok(Self { shared: repo.into_sync(), git_dir, upstream_remote: None, resolved_urls: Arc::default() })
    }

    /// Opens the clone that was ingested, with its upstream, if they are still there.
    pub fn of_source(source: &Source) -> Option<Self> {
        let mirror = Self::open(&source.mirror).ok().filter(|mirror| mirror.git_dir == source.mirror)?;
        source.upstream.iter().try_fold(mirror, Self::with_upstream).ok()
    }

    /// The same clone, as a fork of `upstream` whose objects it can read.
    pub(crate) fn with_upstream(mut self, upstream: &Upstream) -> Result<Self> {
        self.upstream_remote = upstream.remote.clone();
        let Some(other) = &upstream.git_dir else { return Ok(self) };
        // Git joins stores by a file of alternates. That may not go into the clone, so it gets a store of its own.
        let stores =
            [&self.git_dir, other].map(|folder| format!("{}\n", folder.join("objects").display())).concat();
        let joined = cache_folder().join("forks").join(format!("{:016x}", xxh3_64(stores.as_bytes())));
        let file = joined.join("info").join("alternates");
        let open = || {
            if !fs::read_to_string(&file).is_ok_and(|text| text == stores) {
                fs::create_dir_all(joined.join("info"))?;
                fs::write(&file, &stores)?;
            }
            let kind = self.shared.objects.object_hash();
            let store =
                gix::odb::Store::at_opts(joined.clone(), kind, &mut std::iter::empty(), Default::default());
            store.map_err(|cause| std::io::Error::other(cause.to_string()))
        };
        self.shared.objects =
            open().doing(format_args!("read the upstream through {}", joined.display()))?.into();
        Ok(self)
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

    /// gix lists none in a clone that another user owns, as in a container. To read their names runs nothing.
    pub(super) fn remotes(&self) -> Vec<String> {
        let repo = self.shared.to_thread_local();
        let config = repo.config_snapshot();
        let sections = config.plumbing().sections_by_name("remote").into_iter().flatten();
        let names = sections.filter_map(|section| Some(decode::text(section.header().subsection_name()?)));
        names.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// A shorthand such as `gh:acme/tool` is written out. A whole URL is not rewritten, as that may lead to a local mirror.
    pub(super) fn url_of(&self, remote: &str) -> Option<String> {
        let repo = self.shared.to_thread_local();
        let url =
            decode::text(&repo.config_snapshot().plumbing().string(format!("remote.{remote}.url").as_str())?);
        let is_shorthand = url
            .split_once(':')
            .is_some_and(|(start, rest)| !start.contains(['.', '/']) && !rest.starts_with("//"));
        let written_out =
            || Some(repo.remote_at(url.as_str()).ok()?.url(gix::remote::Direction::Fetch)?.to_bstring());
        let url = is_shorthand.then(written_out).flatten().map_or(url, |whole| decode::text(&whole));
        let mut resolved = self.resolved_urls.lock().unwrap_or_else(PoisonError::into_inner);
        Some(resolved.entry(url).or_insert_with_key(|url| without_ssh_alias(url.clone())).clone())
    }

    /// Whether one of its remotes is the repository in that git directory, or the one that that was cloned from.
    #[doc(hidden)]
    pub fn is_clone_of(&self, git_dir: &Path) -> bool {
        let same_spelling = |url: String| match web_address(&url) {
            Some(address) => address.to_lowercase(),
            None => {
                let folder = self.folder().join(url.trim_start_matches("file://"));
                let other = is_repository(&folder).then(|| Self::open(&folder).ok()).flatten();
                other.map_or(url, |other| other.git_dir.display().to_string())
            }
        };
        let theirs = Self::open(git_dir).ok().and_then(|other| other.remote_url());
        let wanted = [Some(git_dir.display().to_string()), theirs.map(same_spelling)];
        self.remotes()
            .iter()
            .any(|remote| self.url_of(remote).is_some_and(|url| wanted.contains(&Some(same_spelling(url)))))
    }

    /// The remote that stands for the project. In a contributor's clone that is `upstream`.
    pub(super) fn remote(&self) -> Option<String> {
        let mut names = self.remotes();
        names.retain(|name| Some(name) != self.upstream_remote.as_ref());
        let usual = ["upstream", "origin"].into_iter().find(|usual| names.iter().any(|name| name == usual));
        usual.map(str::to_owned).or_else(|| names.into_iter().next())
    }

    /// Whether the clone was made without old blobs or trees. A size filter does not count, since it omits
    /// few.
    pub(crate) fn is_partial(&self) -> bool {
        let config = fs::read_to_string(self.git_dir.join("config")).unwrap_or_default();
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
        self.url_of(&self.remote()?)
    }
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists() || (folder.join("HEAD").is_file() && folder.join("objects").is_dir())
}

fn refuse_unsupported(root: &Path) -> Result<()> {
    // A linked worktree's `.git` is a file that names its git directory, and that names the one with the settings.
    let follow = |folder: PathBuf, file: &str| match fs::read_to_string(folder.join(file)) {
        Ok(text) => folder.join(text.trim_start_matches("gitdir:").trim()),
        Err(_) => folder,
    };
    let common = follow(follow(root.to_owned(), ".git"), "commondir");
    let config = [".git/config", "config"].iter().find_map(|file| fs::read_to_string(common.join(file)).ok());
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
