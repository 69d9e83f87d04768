//! Tries a cherry-pick on one file, in memory.

use gix::ObjectId;
use gix::diff::blob::{Algorithm, InternedInput};
use gix::merge::blob::Resolution;
use gix::merge::blob::builtin_driver::text;
use rayon::prelude::*;

use super::Mirror;

/// Each earlier change costs a merge, and a fix that needs more than this is ported by hand.
const MOST_EARLIER: usize = 60;
const MOST_NEEDED: usize = 6;

/// What one change did to one file.
#[derive(Debug, Clone)]
pub struct Edit {
    /// The change.
    pub merge_sha: String,
    /// The file's blob before it. `None` if the change added the file.
    pub old_blob: Option<String>,
    /// The file's blob after it. `None` if the change deleted the file.
    pub new_blob: Option<String>,
}

/// The outcome of a trial.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Trial {
    /// Whether the edit merges with no conflict.
    pub is_clean: bool,
    /// Earlier changes after which it does, oldest first. Empty if no few of them are enough.
    pub needs: Vec<String>,
}

/// A file's bytes, or `None` where there is no such file.
type FileBytes = Option<Vec<u8>>;

struct LoadedEdit {
    old: FileBytes,
    new: FileBytes,
}

/// One file of a cherry-pick.
#[derive(Debug, Clone)]
pub struct Pick {
    /// The file's blob on the branch. `None` if the branch has no such file.
    pub ours: Option<String>,
    /// What the fix does to it.
    pub fix: Edit,
    /// What earlier changes did to it, oldest first. On a conflict these are searched for the
    /// ones that have to go first.
    pub earlier: Vec<Edit>,
}

impl Mirror {
    /// Tries each pick, on all cores. `None` where the mirror lacks a blob of the fix.
    pub fn try_picks(&self, picks: &[Pick]) -> Vec<Option<Trial>> {
        picks.par_iter().map_init(|| self.handle(), |repo, pick| pick.attempt(repo)).collect()
    }
}

impl Pick {
    fn attempt(&self, repo: &gix::Repository) -> Option<Trial> {
        let (ours, fix, earlier) = (self.ours.as_deref(), &self.fix, &self.earlier);
        let load = |id: Option<&str>| -> Option<FileBytes> {
            let Some(id) = id else { return Some(None) };
            Some(Some(repo.find_object(ObjectId::from_hex(id.as_bytes()).ok()?).ok()?.detach().data))
        };
        let step = |edit: &Edit| {
            Some(LoadedEdit { old: load(edit.old_blob.as_deref())?, new: load(edit.new_blob.as_deref())? })
        };
        if ours == fix.old_blob.as_deref() || ours == fix.new_blob.as_deref() {
            return Some(Trial { is_clean: true, needs: Vec::new() });
        }
        let (ours, fix) = (load(ours)?, step(fix)?);
        if apply(&ours, &fix).is_some() {
            return Some(Trial { is_clean: true, needs: Vec::new() });
        }
        let earlier = &earlier[earlier.len().saturating_sub(MOST_EARLIER)..];
        let steps: Vec<LoadedEdit> = earlier.iter().map(step).collect::<Option<_>>().unwrap_or_default();
        let needs = needed(ours, &steps, &fix).unwrap_or_default();
        Some(Trial {
            is_clean: false,
            needs: needs.into_iter().map(|at| earlier[at].merge_sha.clone()).collect(),
        })
    }
}

/// `None` on a conflict.
fn apply(ours: &FileBytes, step: &LoadedEdit) -> Option<FileBytes> {
    if *ours == step.old || *ours == step.new {
        return Some(step.new.clone());
    }
    if step.old == step.new && ours.is_some() {
        return Some(ours.clone());
    }
    let versions = [ours.as_deref()?, step.old.as_deref()?, step.new.as_deref()?];
    if versions.iter().any(|bytes| bytes.contains(&0)) {
        return None;
    }
    let mut merged = Vec::new();
    let options = text::Options { diff_algorithm: Algorithm::Histogram, ..Default::default() };
    let [current, ancestor, other] = versions;
    let resolution = gix::merge::blob::builtin_driver::text(
        &mut merged,
        &mut InternedInput::default(),
        text::Labels::default(),
        current,
        ancestor,
        other,
        options,
    );
    (resolution != Resolution::Conflict).then_some(Some(merged))
}

/// Replays the steps that apply, then bisects for the shortest replay after which the fix does.
/// Its last step is needed, and the search repeats for that step and the fix together.
fn needed(ours: FileBytes, steps: &[LoadedEdit], fix: &LoadedEdit) -> Option<Vec<usize>> {
    let mut replays = vec![ours];
    for (at, step) in steps.iter().enumerate() {
        replays.push(apply(&replays[at], step).unwrap_or_else(|| replays[at].clone()));
    }
    let mut needs: Vec<usize> = Vec::new();
    let mut limit = replays.len();
    while needs.len() <= MOST_NEEDED {
        let conflicts = |start: &FileBytes| {
            let mut picks = needs.iter().map(|&at| &steps[at]).chain([fix]);
            picks.try_fold(start.clone(), |version, step| apply(&version, step)).is_none()
        };
        if !conflicts(&replays[0]) {
            return Some(needs);
        }
        let shortest = replays[..limit].partition_point(conflicts);
        if shortest == limit {
            return None;
        }
        needs.insert(0, shortest.checked_sub(1)?);
        limit = shortest;
    }
    None
}
