//! Writes commits straight into a bare repository. The same calls give the same ids.

use std::collections::BTreeMap;
use std::io::{Error, Result};
use std::path::Path;

use gix::ObjectId;
use gix::objs::tree::EntryKind;
use gix::refs::transaction::PreviousValue;

/// 2025-03-01, in seconds.
const FIRST_DAY: i64 = 1_740_787_200;
const DAY: i64 = 86_400;

#[derive(Clone, Default)]
struct BranchState {
    tip: Option<ObjectId>,
    files: BTreeMap<String, String>,
}

pub(super) struct Builder {
    repo: gix::Repository,
    branches: BTreeMap<String, BranchState>,
    commits: i64,
}

impl Builder {
    pub fn init(path: &Path) -> Result<Self> {
        let options = gix::open::Options::isolated;
        let mark = path.join("prlake-demo");
        // `init` fails in a folder that is not empty, so the demo never overwrites the branches of a real
        // repository.
        if !mark.exists() {
            std::fs::create_dir_all(path)?;
            gix::ThreadSafeRepository::init_opts(
                path,
                gix::create::Kind::Bare,
                Default::default(),
                options(),
            )
            .map_err(Error::other)?;
            std::fs::write(mark, "")?;
        }
        let repo = gix::open_opts(path, options()).map_err(Error::other)?;
        Ok(Self { repo, branches: BTreeMap::new(), commits: 0 })
    }

    /// Each edit is a path, the text to replace and its replacement. A file that becomes empty is deleted.
    pub fn commit(&mut self, name: &str, message: &str, edits: &[(&str, &str, &str)]) -> Result<ObjectId> {
        let branch = self.branches.entry(name.into()).or_default();
        for &(path, old, new) in edits {
            let text = branch.files.entry(path.into()).or_default();
            *text = text.replacen(old, new, 1);
        }
        let mut tree = self.repo.empty_tree().edit().map_err(Error::other)?;
        for (path, text) in branch.files.iter().filter(|file| !file.1.is_empty()) {
            let blob = self.repo.write_blob(text).map_err(Error::other)?;
            tree.upsert(path.as_str(), EntryKind::Blob, blob).map_err(Error::other)?;
        }
        self.commits += 1;
        let time = gix::date::Time::new(FIRST_DAY + self.commits * DAY, 0);
        let author = gix::actor::Signature { name: "Demo".into(), email: "demo@example.org".into(), time };
        let commit = gix::objs::Commit {
            tree: tree.write().map_err(Error::other)?.detach(),
            parents: branch.tip.into_iter().collect(),
            committer: author.clone(),
            author,
            encoding: None,
            message: format!("{message}\n").into(),
            extra_headers: Vec::new(),
        };
        let id = self.repo.write_object(&commit).map_err(Error::other)?.detach();
        branch.tip = Some(id);
        self.point(&format!("refs/heads/{name}"), name)?;
        Ok(id)
    }

    /// Starts a branch at the tip of `main`, and tags that.
    pub fn fork(&mut self, name: &str, tag: &str) -> Result<()> {
        self.branches.insert(name.into(), self.branches.get("main").cloned().unwrap_or_default());
        self.tag(name, tag)
    }

    pub fn tag(&self, branch: &str, tag: &str) -> Result<()> {
        self.point(&format!("refs/tags/{tag}"), branch)
    }

    fn point(&self, reference: &str, branch: &str) -> Result<()> {
        let tip =
            self.branches.get(branch).and_then(|branch| branch.tip).ok_or(Error::other("no such branch"))?;
        self.repo.reference(reference, tip, PreviousValue::Any, "").map(drop).map_err(Error::other)
    }
}
