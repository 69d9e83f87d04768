//! Picks whole changes in order, and finds the earlier ones that a conflicting fix needs.

use std::collections::{BTreeMap, BTreeSet};

use prlake_text::FileClass;

use super::change::PickedChange;
use super::commit::{Failure, Picker};
use super::files::Files;
use super::{Candidate, PlannedPick};

/// How many earlier changes to the conflicting files are tried. Each costs a merge.
const MOST_EARLIER: usize = 60;
/// How many prerequisites a search may hold before it drops the needless ones.
const MOST_SOUGHT: usize = 12;

/// An index into [`Planner::changes`]. A smaller one is older.
type Change = usize;
type Paths = BTreeSet<String>;

/// How a change applied, and the files after it.
struct Step {
    change: Change,
    picked: PickedChange,
}

/// The change at which a sequence stopped.
struct Stop {
    change: Change,
    /// The files before it.
    files: Files,
    failure: Failure,
}

pub(super) struct Planner<'a> {
    pub picker: Picker<'a>,
    pub changes: &'a [Candidate],
    pub most_needed: usize,
}

/// A conflict in a test or a changelog is quicker to resolve by hand than to bring in a feature for.
fn without_tests_and_docs(paths: &Paths) -> Paths {
    paths
        .iter()
        .filter(|path| !matches!(FileClass::of(path), FileClass::Test | FileClass::Docs))
        .cloned()
        .collect()
}

impl Planner<'_> {
    pub fn plan(&self, start: Files) -> Vec<PlannedPick> {
        let (mut steps, mut rows) = (Vec::<Step>::new(), BTreeMap::<Change, PlannedPick>::new());
        let mut set_aside = BTreeSet::new();
        for fix in (0..self.changes.len()).filter(|&change| self.changes[change].is_fix) {
            let files = steps.last().map_or(&start, |step| &step.picked.files);
            let settled: BTreeSet<Change> =
                steps.iter().map(|step| step.change).chain(rows.keys().copied()).collect();
            let (row, new_steps) = self.plan_fix(files, fix, &settled, &set_aside);
            set_aside.extend((!["clean", "already_applied"].contains(&row.status.as_str())).then_some(fix));
            rows.insert(fix, row);
            steps.extend(new_steps);
        }
        // A prerequisite was tried just before its fix. It moves to its own place if the result is the same.
        if !steps.is_sorted_by_key(|step| step.change) {
            let in_order = self.replay(&start, steps.iter().map(|step| step.change).collect()).ok();
            let is_same = |other: &Vec<Step>| {
                other.iter().all(|step| !step.picked.commits.is_empty())
                    && other.last().map(|step| &step.picked.files)
                        == steps.last().map(|step| &step.picked.files)
            };
            steps = in_order.filter(is_same).unwrap_or(steps);
        }
        for (step, position) in steps.into_iter().zip(1..) {
            let row = rows.entry(step.change).or_insert_with(|| self.row(step.change, "clean"));
            (row.position, row.commits) = (Some(position), step.picked.commits);
            (row.squashes, row.follows_folders) = (step.picked.squashes, step.picked.follows_folders);
        }
        rows.into_values().collect()
    }

    fn sha(&self, change: Change) -> String {
        self.changes[change].merge_sha.clone()
    }

    fn row(&self, change: Change, status: &str) -> PlannedPick {
        PlannedPick { merge_sha: self.sha(change), status: status.into(), ..PlannedPick::default() }
    }

    fn blocked(&self, fix: Change, by: Change) -> PlannedPick {
        PlannedPick { needs: vec![self.sha(by)], blocked_by: Some(self.sha(by)), ..self.row(fix, "blocked") }
    }

    /// The fix's row, and the steps that it adds.
    fn plan_fix(
        &self,
        files: &Files,
        fix: Change,
        settled: &BTreeSet<Change>,
        set_aside: &BTreeSet<Change>,
    ) -> (PlannedPick, Vec<Step>) {
        let is_followed =
            |&&other: &&Change| self.changes[fix].follows.contains(&self.changes[other].merge_sha);
        if let Some(&other) = set_aside.iter().find(is_followed) {
            return (self.blocked(fix, other), Vec::new());
        }
        let own_conflicts = match self.pick(files, fix) {
            Ok(step) if step.picked.commits.is_empty() => {
                return (self.row(fix, "already_applied"), Vec::new());
            }
            Ok(step) => return (self.row(fix, "clean"), vec![step]),
            Err(Failure::Unreadable) => return (self.row(fix, "not_tried"), Vec::new()),
            Err(Failure::Conflict(paths)) => paths,
        };
        let in_code = without_tests_and_docs(&own_conflicts);
        let decisive = if in_code.is_empty() { &own_conflicts } else { &in_code };
        if let Some(&other) = set_aside.iter().rfind(|&&other| self.builds_on(fix, other, decisive)) {
            return (self.blocked(fix, other), Vec::new());
        }
        let (needs, outcome) = self.with_prerequisites(files, fix, settled);
        let mut row = self.row(fix, "conflict");
        row.needs = needs.iter().map(|&change| self.sha(change)).collect();
        match outcome {
            Ok(steps) if needs.len() <= self.most_needed => {
                return (PlannedPick { status: "clean".into(), ..row }, steps);
            }
            Err(Stop { change, failure: Failure::Conflict(paths), .. }) if change != fix => {
                (row.status, row.blocked_by) = ("blocked".into(), Some(self.sha(change)));
                row.conflicts = paths.into_iter().collect();
            }
            _ => row.conflicts = own_conflicts.into_iter().collect(),
        }
        (row, Vec::new())
    }

    fn pick(&self, files: &Files, change: Change) -> Result<Step, Failure> {
        Ok(Step { change, picked: self.picker.pick_change(files, &self.changes[change])? })
    }

    /// Picks changes, oldest first.
    fn replay(&self, start: &Files, changes: BTreeSet<Change>) -> Result<Vec<Step>, Stop> {
        let mut steps = Vec::<Step>::new();
        for change in changes {
            let files = steps.last().map_or(start, |step| &step.picked.files);
            let step =
                self.pick(files, change).map_err(|failure| Stop { change, files: files.clone(), failure })?;
            steps.push(step);
        }
        Ok(steps)
    }

    /// Applies only a change's edits to some files. This is what the search for prerequisites tries.
    fn edit(&self, files: &Files, change: Change, paths: &Paths) -> Option<Files> {
        let Candidate { merge_sha, commits, is_whole_merge, .. } = &self.changes[change];
        let commits = if *is_whole_merge { std::slice::from_ref(merge_sha) } else { commits };
        commits.iter().try_fold(files.clone(), |files, sha| {
            Some(self.picker.apply(&files, &*self.picker.patch(sha).ok()?, Some(paths)).ok()?.files)
        })
    }

    /// Whether a fix's edits to `paths` apply just after `other` was made, and not just before.
    fn builds_on(&self, fix: Change, other: Change, paths: &Paths) -> bool {
        let Candidate { merge_sha, commits, is_whole_merge, files, .. } = &self.changes[other];
        let check = || {
            let first = if *is_whole_merge { merge_sha } else { commits.first()? };
            let before = Files::of(self.picker.patch(first).ok()?.base?);
            let after = self.edit(&before, other, paths)?;
            Some(self.edit(&before, fix, paths).is_none() && self.edit(&after, fix, paths).is_some())
        };
        files.iter().any(|path| paths.contains(path)) && check().unwrap_or(false)
    }

    /// Adds earlier changes until the sequence applies or none helps, and then drops each that it can do without.
    fn with_prerequisites(
        &self,
        start: &Files,
        fix: Change,
        settled: &BTreeSet<Change>,
    ) -> (BTreeSet<Change>, Result<Vec<Step>, Stop>) {
        let try_with =
            |needs: &BTreeSet<Change>| self.replay(start, needs.iter().copied().chain([fix]).collect());
        let mut needs = BTreeSet::new();
        let mut outcome = try_with(&needs);
        while let Err(Stop { change, files, failure: Failure::Conflict(paths) }) = &outcome
            && needs.len() < MOST_SOUGHT
            && let Some(more) =
                self.earlier_edits(files, *change, without_tests_and_docs(paths), &(settled | &needs))
        {
            needs.extend(more);
            outcome = try_with(&needs);
        }
        for change in needs.clone().into_iter().rev().filter(|_| outcome.is_ok()).collect::<Vec<_>>() {
            let fewer = &needs - &BTreeSet::from([change]);
            if let Ok(steps) = try_with(&fewer) {
                (needs, outcome) = (fewer, Ok(steps));
            }
        }
        (needs, outcome)
    }

    /// A few earlier changes after whose edits to `paths` those of `change` apply.
    fn earlier_edits(
        &self,
        files: &Files,
        change: Change,
        mut paths: Paths,
        settled: &BTreeSet<Change>,
    ) -> Option<Vec<Change>> {
        let mut earlier = Vec::new();
        for other in
            (0..=change).rev().filter(|&other| self.changes[other].branch == self.changes[change].branch)
        {
            let candidate = &self.changes[other];
            if earlier.len() < MOST_EARLIER && candidate.files.iter().any(|path| paths.contains(path)) {
                // Before a rename, the file is sought by its old path.
                let patch = self.picker.patch(&candidate.merge_sha).ok()?;
                let old_paths = patch.renames.iter().filter(|(_, new)| paths.contains(*new));
                paths.extend(old_paths.map(|(old, _)| old.clone()).collect::<Vec<_>>());
                earlier.extend((other != change && !settled.contains(&other)).then_some(other));
            }
        }
        earlier.reverse();
        let applies_after = |start: &Files, needs: &[Change]| {
            needs
                .iter()
                .chain([&change])
                .try_fold(start.clone(), |files, &next| self.edit(&files, next, &paths))
                .is_some()
        };
        if earlier.is_empty() || applies_after(files, &[]) {
            return None;
        }
        let alone = earlier.iter().copied().filter(|&other| applies_after(files, &[other]));
        if let Some(smallest) = alone.min_by_key(|&other| self.changes[other].lines) {
            return Some(vec![smallest]);
        }
        // Replay all that apply, and bisect for the shortest replay after which the change does. Its last step is needed.
        let mut replays = vec![files.clone()];
        for (at, &other) in earlier.iter().enumerate() {
            replays.push(self.edit(&replays[at], other, &paths).unwrap_or_else(|| replays[at].clone()));
        }
        let (mut needs, mut limit) = (Vec::new(), replays.len());
        while !applies_after(files, &needs) {
            let shortest = replays[..limit].partition_point(|start| !applies_after(start, &needs));
            if shortest == limit || needs.len() == MOST_SOUGHT {
                return None;
            }
            needs.insert(0, earlier[shortest.checked_sub(1)?]);
            limit = shortest;
        }
        Some(needs)
    }
}
