//! Pairs deleted files with added ones. Unlike git it has no limit on their number, and a blob
//! that is absent from the clone costs only its own rename.

use foldhash::{HashMap, HashSet};
use gix::ObjectId;
use prlake_lake::Result;
use xxhash_rust::xxh3::xxh3_64;

use super::Content;

/// Git's default.
const LEAST_SIMILARITY: f64 = 0.5;
/// A line that more of the deleted files have, such as a licence header, pairs nothing.
const MOST_FILES_PER_LINE: usize = 12;
/// How many identical deleted files an added file is compared with, on each side of it when paths are
/// sorted by their endings.
const NEAREST_COPIES: usize = 50;

/// A deleted or added file.
pub(super) struct Candidate<'a> {
    pub path: &'a str,
    pub id: ObjectId,
}

/// The hash and length of each distinct line that is not blank.
type Lines = HashMap<u64, usize>;

/// Returns pairs of an index into `deleted` and one into `added`.
pub(super) fn pair(
    repo: &gix::Repository,
    deleted: &[Candidate<'_>],
    added: &[Candidate<'_>],
) -> Result<Vec<(usize, usize)>> {
    if deleted.is_empty() || added.is_empty() {
        return Ok(Vec::new());
    }
    let mut by_id: HashMap<ObjectId, Vec<usize>> = HashMap::default();
    for (from, file) in deleted.iter().enumerate().filter(|(_, file)| !file.id.is_empty_blob()) {
        by_id.entry(file.id).or_default().push(from);
    }
    let by_end = |a: &str, b: &str| a.bytes().rev().cmp(b.bytes().rev());
    for copies in by_id.values_mut() {
        copies.sort_by(|&a, &b| by_end(deleted[a].path, deleted[b].path));
    }
    let same = added.iter().enumerate().flat_map(|(to, file)| {
        let copies = by_id.get(&file.id).map_or(&[][..], Vec::as_slice);
        let nearest = copies.partition_point(|&from| by_end(deleted[from].path, file.path).is_lt());
        let offered = copies.iter().skip(nearest.saturating_sub(NEAREST_COPIES)).take(2 * NEAREST_COPIES);
        offered.map(move |&from| (1.0, from, to))
    });
    let mut pairing =
        Pairing { deleted, added, pairs: Vec::new(), from: HashSet::default(), to: HashSet::default() };
    pairing.take_best(same.collect());
    if pairing.from.len() < deleted.len() && pairing.to.len() < added.len() {
        pairing.take_best(pairing.similar(repo)?);
    }
    Ok(pairing.pairs)
}

struct Pairing<'a> {
    deleted: &'a [Candidate<'a>],
    added: &'a [Candidate<'a>],
    pairs: Vec<(usize, usize)>,
    from: HashSet<usize>,
    to: HashSet<usize>,
}

impl Pairing<'_> {
    /// Takes the most similar first, and of equals those whose paths end alike.
    fn take_best(&mut self, mut scored: Vec<(f64, usize, usize)>) {
        let common_end = |from: usize, to: usize| {
            let ends = self.deleted[from].path.bytes().rev().zip(self.added[to].path.bytes().rev());
            ends.take_while(|(a, b)| a == b).count()
        };
        scored.sort_by(|a, b| {
            let by_path = || common_end(b.1, b.2).cmp(&common_end(a.1, a.2));
            b.0.total_cmp(&a.0).then_with(by_path).then((a.1, a.2).cmp(&(b.1, b.2)))
        });
        for (_, from, to) in scored {
            if !self.from.contains(&from) && self.to.insert(to) {
                self.from.insert(from);
                self.pairs.push((from, to));
            }
        }
    }

    fn similar(&self, repo: &gix::Repository) -> Result<Vec<(f64, usize, usize)>> {
        let mut old_files: HashMap<usize, Lines> = HashMap::default();
        let mut files_with: HashMap<u64, Vec<usize>> = HashMap::default();
        for (from, file) in self.deleted.iter().enumerate().filter(|(from, _)| !self.from.contains(from)) {
            let lines = lines_of(repo, file.id)?;
            lines.keys().for_each(|&line| files_with.entry(line).or_default().push(from));
            old_files.insert(from, lines);
        }
        let mut scored = Vec::new();
        for (to, file) in self.added.iter().enumerate().filter(|(to, _)| !self.to.contains(to)) {
            let lines = lines_of(repo, file.id)?;
            let holders = lines.keys().filter_map(|line| files_with.get(line));
            let candidates: HashSet<usize> =
                holders.filter(|files| files.len() <= MOST_FILES_PER_LINE).flatten().copied().collect();
            let similarities =
                candidates.into_iter().map(|from| (similarity(&old_files[&from], &lines), from, to));
            scored.extend(similarities.filter(|pair| pair.0 >= LEAST_SIMILARITY));
        }
        Ok(scored)
    }
}

fn lines_of(repo: &gix::Repository, id: ObjectId) -> Result<Lines> {
    let content = Content::read(repo, id)?;
    let lines = content.text().unwrap_or_default().lines().map(str::trim).filter(|line| !line.is_empty());
    Ok(lines.map(|line| (xxh3_64(line.as_bytes()), line.len())).collect())
}

fn similarity(old: &Lines, new: &Lines) -> f64 {
    let shared: usize = new.iter().filter(|(line, _)| old.contains_key(line)).map(|(_, length)| length).sum();
    shared as f64 / old.values().sum::<usize>().max(new.values().sum()) as f64
}
