//! Tries a cherry-pick on one file, in memory.

use std::rc::Rc;

use foldhash::HashMap;
use gix::ObjectId;
use gix::diff::blob::{Algorithm, InternedInput};
use gix::merge::blob::Resolution;
use gix::merge::blob::builtin_driver::text;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use super::Mirror;

/// Each earlier change costs a merge, and a fix that needs more than this is ported by hand.
const MOST_EARLIER: usize = 60;
const MOST_NEEDED: usize = 6;
/// On each core.
const MOST_REMEMBERED_BYTES: usize = 32 << 20;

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
        // The picks onto one file replay mostly the same earlier edits, so they share their merges.
        let mut by_file: HashMap<Option<&str>, Vec<usize>> = HashMap::default();
        for (at, pick) in picks.iter().enumerate() {
            by_file.entry(pick.ours.as_deref()).or_default().push(at);
        }
        let groups: Vec<Vec<usize>> = by_file.into_values().collect();
        let try_group = |repo: &mut gix::Repository, group: Vec<usize>| {
            let mut merger = Merger { repo, blobs: HashMap::default(), merges: HashMap::default(), bytes: 0 };
            group.into_iter().map(|at| (at, merger.attempt(&picks[at]))).collect::<Vec<_>>()
        };
        let mut trials: Vec<_> =
            groups.into_par_iter().map_init(|| self.handle(), try_group).flatten().collect();
        trials.sort_by_key(|(at, _)| *at);
        trials.into_iter().map(|(_, trial)| trial).collect()
    }
}

/// A file's bytes with their hash, or `None` where there is no such file.
type Version = Option<(u128, Rc<Vec<u8>>)>;

fn version(bytes: Vec<u8>) -> Version {
    Some((xxh3_128(&bytes), Rc::new(bytes)))
}

fn hash(version: &Version) -> Option<u128> {
    version.as_ref().map(|(hash, _)| *hash)
}

struct LoadedEdit {
    old: Version,
    new: Version,
}

/// Remembers the blobs that it has read and the merges that it has made.
struct Merger<'a> {
    repo: &'a gix::Repository,
    blobs: HashMap<String, Version>,
    merges: HashMap<[Option<u128>; 3], Option<Version>>,
    bytes: usize,
}

impl Merger<'_> {
    fn attempt(&mut self, Pick { ours, fix, earlier }: &Pick) -> Option<Trial> {
        if *ours == fix.old_blob || *ours == fix.new_blob {
            return Some(Trial { is_clean: true, needs: Vec::new() });
        }
        if self.bytes > MOST_REMEMBERED_BYTES {
            (self.blobs, self.merges, self.bytes) = Default::default();
        }
        let (ours, fix) = (self.load(ours)?, self.load_edit(fix)?);
        if self.apply(&ours, &fix).is_some() {
            return Some(Trial { is_clean: true, needs: Vec::new() });
        }
        let earlier = &earlier[earlier.len().saturating_sub(MOST_EARLIER)..];
        let steps: Option<Vec<LoadedEdit>> = earlier.iter().map(|edit| self.load_edit(edit)).collect();
        let needs = self.needed(ours, &steps.unwrap_or_default(), &fix).unwrap_or_default();
        Some(Trial {
            is_clean: false,
            needs: needs.into_iter().map(|at| earlier[at].merge_sha.clone()).collect(),
        })
    }

    /// `None` if the mirror lacks the blob.
    fn load(&mut self, id: &Option<String>) -> Option<Version> {
        let Some(id) = id else { return Some(None) };
        if !self.blobs.contains_key(id) {
            let bytes = self.repo.find_object(ObjectId::from_hex(id.as_bytes()).ok()?).ok()?.detach().data;
            self.bytes += bytes.len();
            self.blobs.insert(id.clone(), version(bytes));
        }
        self.blobs.get(id).cloned()
    }

    fn load_edit(&mut self, edit: &Edit) -> Option<LoadedEdit> {
        Some(LoadedEdit { old: self.load(&edit.old_blob)?, new: self.load(&edit.new_blob)? })
    }

    /// `None` on a conflict.
    fn apply(&mut self, ours: &Version, step: &LoadedEdit) -> Option<Version> {
        let key @ [current, old, new] = [ours, &step.old, &step.new].map(hash);
        if current == old || current == new {
            return Some(step.new.clone());
        }
        if old == new && ours.is_some() {
            return Some(ours.clone());
        }
        let versions = [&ours.as_ref()?.1[..], &step.old.as_ref()?.1, &step.new.as_ref()?.1];
        let merge = || merged(versions).inspect(|bytes| self.bytes += bytes.len()).map(version);
        self.merges.entry(key).or_insert_with(merge).clone()
    }

    /// Replays the steps that apply, then bisects for the shortest replay after which the fix does.
    /// Its last step is needed, and the search repeats for that step and the fix together.
    fn needed(&mut self, ours: Version, steps: &[LoadedEdit], fix: &LoadedEdit) -> Option<Vec<usize>> {
        let mut replays = vec![ours];
        for (at, step) in steps.iter().enumerate() {
            replays.push(self.apply(&replays[at], step).unwrap_or_else(|| replays[at].clone()));
        }
        let mut needs: Vec<usize> = Vec::new();
        let mut limit = replays.len();
        while needs.len() <= MOST_NEEDED {
            let mut conflicts = |start: &Version| {
                let mut picks = needs.iter().map(|&at| &steps[at]).chain([fix]);
                picks.try_fold(start.clone(), |version, step| self.apply(&version, step)).is_none()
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
}

/// `None` on a conflict, and for a binary file.
pub(super) fn merged(versions @ [current, ancestor, other]: [&[u8]; 3]) -> Option<Vec<u8>> {
    if versions.iter().any(|bytes| bytes.contains(&0)) {
        return None;
    }
    let mut merged = Vec::new();
    let options = text::Options { diff_algorithm: Algorithm::Histogram, ..Default::default() };
    let resolution = gix::merge::blob::builtin_driver::text(
        &mut merged,
        &mut InternedInput::default(),
        text::Labels::default(),
        current,
        ancestor,
        other,
        options,
    );
    (resolution != Resolution::Conflict).then_some(merged)
}
