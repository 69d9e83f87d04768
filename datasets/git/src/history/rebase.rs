//! Finds the change that each merged pull request became, and makes a rebase merge one change.

use foldhash::HashMap;
use gix::ObjectId;

use super::title::Heading;
use super::{Graph, Node, Pull};
use crate::repository::refs::Refs;

/// Returns the merged pull requests by their last commit, and sets that commit as `landed_by` of the others
/// in a rebase merge.
pub(crate) fn place_pulls<'a>(graph: &mut Graph, refs: &Refs, pulls: &'a [Pull]) -> HashMap<usize, &'a Pull> {
    let mut merges: HashMap<usize, &Pull> = HashMap::default();
    for pull in pulls {
        let Some(at) = merge_commit(graph, refs, pull) else { continue };
        // A merge also closes each pull request whose commits it contains.
        let rank = |pull: &Pull| {
            let node = &graph.nodes[at];
            let named = Heading::parse(&node.message, node.is_merge(), &refs.pulls).number;
            (named != Some(pull.item.number), pull.item.commit_count, pull.item.number)
        };
        if merges.get(&at).is_none_or(|rival| rank(pull) < rank(rival)) {
            merges.insert(at, pull);
        }
    }
    for (&last, pull) in &merges {
        for commit in rebased(graph, last, pull, &merges) {
            graph.nodes[commit].landed_by = last;
        }
    }
    merges
}

/// A pull request that fast-forwards one branch to another does not own the commit that it ends at.
fn merge_commit(graph: &Graph, refs: &Refs, pull: &Pull) -> Option<usize> {
    let id = ObjectId::from_hex(pull.item.merge_sha.as_ref()?.as_bytes()).ok()?;
    let at = *graph.index.get(&id)?;
    let branch = &refs.branches[graph.nodes[at].first_parent_branch?].name;
    let base = pull.item.base_branch.as_ref()?;
    let is_base_unknown = refs.branches.iter().all(|tip| tip.name != *base);
    (base == branch || (is_base_unknown && pull.item.head_branch.as_ref() != Some(branch))).then_some(at)
}

/// The commits up to `last` that are the pull request's own, in its order. The forge does not say
/// how it merged, but a rebase keeps each commit's subject and author date, and a squash does not.
/// A rebase leaves out merges and empty commits, so some of the pull request's may be missing.
fn rebased(graph: &Graph, last: usize, pull: &Pull, merges: &HashMap<usize, &Pull>) -> Vec<usize> {
    let item = &pull.item;
    let (Some(subjects), Some(times)) = (&item.commit_subjects, &item.commit_times) else {
        return Vec::new();
    };
    let mut own = subjects.iter().zip(times).rev();
    let mut is_own =
        |node: &Node| own.any(|(subject, time)| subject == node.subject() && *time == node.authored_at);
    let line = std::iter::successors(Some(last), |&at| graph.nodes[at].parents.first().copied());
    line.take_while(|&at| {
        let node = &graph.nodes[at];
        let is_free = node.first_parent_branch == graph.nodes[last].first_parent_branch
            && (at == last || !merges.contains_key(&at));
        is_free && node.parents.len() == 1 && is_own(node)
    })
    .collect()
}
