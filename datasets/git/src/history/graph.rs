//! Reads every commit of the branches, numbers them, and finds the change that landed each.

use chrono::Datelike;
use foldhash::HashMap;
use gix::ObjectId;
use prlake_lake::Result;
use prlake_lake::tables::Timestamp;
use prlake_text::Reach;
use rayon::prelude::*;

use crate::repository::Mirror;
use crate::repository::commit::{RawCommit, subject_of};
use crate::repository::mailmap::Mailmap;
use crate::repository::refs::Tip;

/// Each branch numbers its own commits from a multiple of this, so that one branch's growth does
/// not renumber another, and rewrite its files.
const ORDINALS_PER_BRANCH: i64 = 1 << 32;

/// A commit.
#[derive(Debug)]
pub(crate) struct Node {
    pub id: ObjectId,
    pub tree: ObjectId,
    /// Indexes into [`Graph::nodes`].
    pub parents: Vec<usize>,
    pub author: String,
    pub author_email: String,
    pub authored_at: Timestamp,
    /// The author's address in the commit itself, if the mailmap replaced it.
    pub unmapped_email: Option<String>,
    /// The name and address in each `Co-authored-by` trailer.
    pub co_authors: Vec<(String, String)>,
    pub committer: String,
    committer_email: String,
    pub committed_at: Timestamp,
    pub message: String,
    pub ordinal: i64,
    pub reach: Reach,
    /// The first branch that contains it, as an index into the tips.
    pub first_branch: usize,
    /// The first branch that has it on its first-parent line, which makes it a change.
    pub first_parent_branch: Option<usize>,
    /// The change that first landed it.
    pub landed_by: usize,
}

/// All commits, parents first.
#[derive(Debug, Default)]
pub(crate) struct Graph {
    pub nodes: Vec<Node>,
    pub index: HashMap<ObjectId, usize>,
    /// The node at the tip of each branch, the trunk's first.
    pub tips: Vec<usize>,
}

impl Node {
    /// Reads a commit, and returns it with its parents' ids.
    pub fn read(repo: &gix::Repository, id: ObjectId) -> Result<(Self, Vec<ObjectId>)> {
        let commit = RawCommit::read(repo, id)?;
        let node = Self {
            id,
            tree: commit.tree,
            parents: Vec::new(),
            author: commit.author,
            author_email: commit.author_email,
            authored_at: commit.authored_at,
            unmapped_email: None,
            co_authors: co_authors(&commit.message),
            committer: commit.committer,
            committer_email: commit.committer_email,
            committed_at: commit.committed_at,
            message: commit.message,
            ordinal: 0,
            reach: Reach::default(),
            first_branch: 0,
            first_parent_branch: None,
            landed_by: usize::MAX,
        };
        Ok((node, commit.parents))
    }

    pub fn subject(&self) -> &str {
        subject_of(&self.message)
    }

    pub fn year(&self) -> i64 {
        self.committed_at.year().into()
    }

    pub fn is_merge(&self) -> bool {
        self.parents.len() > 1
    }
}

fn co_authors(message: &str) -> Vec<(String, String)> {
    let person = |line: &str| {
        let (_, value) =
            line.trim().split_once(':').filter(|(key, _)| key.eq_ignore_ascii_case("co-authored-by"))?;
        let (name, email) = value.strip_suffix('>')?.rsplit_once('<')?;
        Some((name.trim().to_owned(), email.trim().to_owned())).filter(|(name, _)| !name.is_empty())
    };
    message.lines().filter_map(person).collect()
}

impl Graph {
    /// Reads the commits of `tips`. The walk is sequential, so the commits that are `likely` to be in it
    /// are read beforehand, on all cores.
    pub fn read(mirror: &Mirror, tips: &[Tip], likely: &[ObjectId]) -> Result<Self> {
        let runs = likely.par_chunks(4096).map(|ids| {
            let repo = mirror.handle();
            ids.iter().filter_map(|&id| Some((id, Node::read(&repo, id).ok()?))).collect::<Vec<_>>()
        });
        let mut ready: HashMap<_, _> = runs.collect::<Vec<_>>().into_iter().flatten().collect();
        let (repo, mut graph) = (mirror.handle(), Self::default());
        let mut read = |id| ready.remove(&id).map_or_else(|| Node::read(&repo, id), Ok);
        for (branch, tip) in tips.iter().enumerate() {
            graph.add_ancestors(&mut read, tip.id, branch)?;
            graph.tips.push(graph.index[&tip.id]);
            let mut next = Some(graph.tips[branch]);
            while let Some(node) =
                next.map(|at| &mut graph.nodes[at]).filter(|node| node.first_parent_branch.is_none())
            {
                node.first_parent_branch = Some(branch);
                next = node.parents.first().copied();
            }
        }
        graph.assign_changes();
        graph.apply_mailmap(&tips.first().map(|trunk| Mailmap::at(&repo, trunk.id)).unwrap_or_default());
        Ok(graph)
    }

    /// Depth first and first parent first, so that a change's ancestors are one run of ordinals.
    fn add_ancestors(
        &mut self,
        read: &mut impl FnMut(ObjectId) -> Result<(Node, Vec<ObjectId>)>,
        tip: ObjectId,
        branch: usize,
    ) -> Result<()> {
        let first = self.nodes.len();
        let mut pending = Vec::new();
        if !self.index.contains_key(&tip) {
            pending.push(read(tip)?);
        }
        while let Some((mut node, parents)) = pending.pop() {
            if let Some(&unread) = parents.iter().find(|parent| !self.index.contains_key(*parent)) {
                pending.push((node, parents));
                pending.push(read(unread)?);
                continue;
            }
            node.parents = parents.iter().map(|parent| self.index[parent]).collect();
            node.ordinal = branch as i64 * ORDINALS_PER_BRANCH + (self.nodes.len() - first) as i64;
            node.reach =
                Reach::of_commit(Some(node.ordinal), node.parents.iter().map(|&at| &self.nodes[at].reach));
            node.first_branch = branch;
            self.index.insert(node.id, self.nodes.len());
            self.nodes.push(node);
        }
        Ok(())
    }

    fn apply_mailmap(&mut self, mailmap: &Mailmap) {
        self.nodes.par_iter_mut().for_each(|node| {
            node.unmapped_email = mailmap.apply(&mut node.author, &mut node.author_email);
            mailmap.apply(&mut node.committer, &mut node.committer_email);
            let mut seen = vec![node.author_email.to_lowercase()];
            node.co_authors.retain_mut(|(name, email)| {
                mailmap.apply(name, email);
                let is_new = !seen.contains(&email.to_lowercase());
                seen.push(email.to_lowercase());
                is_new
            });
        });
    }

    /// Sets `landed_by`. Earlier changes go first, so a fix on a release branch still belongs to that
    /// branch after it is merged into another.
    fn assign_changes(&mut self) {
        for change in 0..self.nodes.len() {
            let mut pending = Vec::from_iter(self.nodes[change].first_parent_branch.map(|_| change));
            while let Some(at) = pending.pop() {
                if self.nodes[at].landed_by == usize::MAX {
                    self.nodes[at].landed_by = change;
                    pending.extend(&self.nodes[at].parents);
                }
            }
        }
    }

    /// The newest change of the trunk that a release branch contains.
    pub fn fork(&self, branch: usize) -> Option<&Node> {
        let reach = &self.nodes[self.tips[branch]].reach;
        let mut trunk = std::iter::successors(Some(&self.nodes[self.tips[0]]), |node| {
            Some(&self.nodes[*node.parents.first()?])
        });
        trunk.find(|node| reach.contains(node.ordinal))
    }

    /// Whether a branch has a commit.
    pub fn contains(&self, branch: usize, commit: usize) -> bool {
        self.nodes[self.tips[branch]].reach.contains(self.nodes[commit].ordinal)
    }

    /// The branch of the change that landed a commit.
    pub fn branch_of(&self, commit: usize) -> usize {
        self.nodes[self.nodes[commit].landed_by].first_parent_branch.unwrap_or_default()
    }

    pub fn roots(&self) -> Vec<String> {
        let roots = self.nodes.iter().filter(|node| node.first_branch == 0 && node.parents.is_empty());
        roots.map(|node| node.id.to_string()).collect()
    }
}
