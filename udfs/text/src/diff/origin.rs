//! Follows the lines that a fix repairs back to the changes that wrote them.
//!
//! A line is followed through moves, reformatting, and edits of its other words. Its trail ends at the change that added
//! it, that gave it a word which the fix takes out, or that took from beside it what the fix puts back.

use std::cell::OnceCell;
use std::cmp::Reverse;

use foldhash::HashMap;

use super::file_edit::{Block, FileEdit, blocks};
use super::line::key_without_whitespace;
use super::vocabulary::Vocabulary;
use crate::record;

/// An added line is an edit of a line that it replaced if they are this alike.
const EDITED_LIKENESS: f64 = 0.4;
/// A line from elsewhere must be more alike, and have a few words.
const MOVED_LIKENESS: f64 = 0.75;
const FEWEST_MOVED_WORDS: usize = 4;
/// An identical line has moved if it has this many characters, with the neighbours that moved with it.
const LEAST_MOVED_LENGTH: usize = 25;
/// How many lines away a neighbour may be.
const REACH: i64 = 3;
/// Larger blocks, and larger changes, are searched only for identical lines.
const MOST_COMPARED_LINES: usize = 20_000;
/// A word that a change brings into this many places of a file is a new name for something old.
const RENAMED_PLACES: usize = 3;
/// A fix puts back what a block took out if the block lost this share of the fix's new words, and those are the second
/// share of all that it lost.
const RESTORED_SHARES: (f64, f64) = (0.7, 0.5);
const LONGEST_RESTORED_BLOCK: usize = 20;

record! {
    /// A line, as far back as it has been followed.
    pub struct LineTrail {
        /// The caller's number for it.
        pub id: i64,
        /// The file that has it.
        pub path: String,
        /// That file's version.
        pub blob_id: Option<String>,
        /// Its number there.
        pub line: i64,
        /// While it is `open`, the oldest change that it is known to be older than. Else the change that ended the trail.
        pub ordinal: i64,
        /// `open`, `written`, or `unread` if the trail is lost. Or else the line is new, unless it came from a file that was
        /// not given: it was `added`, or `replaced` lines that were unlike it.
        pub state: String,
        /// As in [`super::RepairedLine`].
        pub removed_keys: Vec<i64>,
        /// As in [`super::RepairedLine`].
        pub added_keys: Vec<i64>,
    }
}

struct RemovedLine<'a> {
    number: i64,
    text: &'a str,
    key: u64,
    words: OnceCell<Vocabulary>,
}

impl RemovedLine<'_> {
    fn likeness(&self, words: &Vocabulary) -> f64 {
        self.words.get_or_init(|| Vocabulary::of_words(self.text)).likeness(words)
    }
}

/// One change of one file. Its parts are worked out when a trail first needs them.
struct Version<'a> {
    edits: &'a [FileEdit],
    blocks: OnceCell<Vec<Replacement<'a>>>,
    removed: OnceCell<Vec<RemovedLine<'a>>>,
}

struct Replacement<'a> {
    block: Block<'a>,
    lost_and_gained: OnceCell<[Vocabulary; 2]>,
}

impl Replacement<'_> {
    fn lost_and_gained(&self) -> &[Vocabulary; 2] {
        self.lost_and_gained.get_or_init(|| {
            let [old, new] = [&self.block.removed, &self.block.added]
                .map(|lines| Vocabulary::of_code(lines.iter().copied()));
            [old.without(&new), new.without(&old)]
        })
    }

    fn is_restored_by(&self, trail: &LineTrail) -> bool {
        let block = &self.block;
        let is_near = (block.new_start - REACH - 1..block.new_end() + REACH).contains(&trail.line);
        is_near && (1..=LONGEST_RESTORED_BLOCK).contains(&block.removed.len()) && {
            let lost = &self.lost_and_gained()[0];
            let restored = lost.count_of(&trail.added_keys) as f64;
            restored > 0.0
                && restored >= RESTORED_SHARES.0 * trail.added_keys.len() as f64
                && restored >= RESTORED_SHARES.1 * lost.0.len() as f64
        }
    }
}

impl<'a> Version<'a> {
    fn file(&self) -> &'a FileEdit {
        &self.edits[0]
    }

    fn replacements(&self) -> &[Replacement<'a>] {
        let replacement = |block| Replacement { block, lost_and_gained: OnceCell::new() };
        self.blocks.get_or_init(|| blocks(self.edits.iter()).into_iter().map(replacement).collect())
    }

    /// In the order of their numbers.
    fn removed(&self) -> &[RemovedLine<'a>] {
        let line = |(&text, number): (&&'a str, i64)| RemovedLine {
            number,
            text,
            key: key_without_whitespace(text).0,
            words: OnceCell::new(),
        };
        let blocks = self.replacements().iter().map(|replacement| &replacement.block);
        self.removed.get_or_init(|| {
            blocks.flat_map(|block| block.removed.iter().zip(block.old_start..)).map(line).collect()
        })
    }

    fn removed_between(&self, start: i64, end: i64) -> &[RemovedLine<'a>] {
        let [start, end] =
            [start, end].map(|bound| self.removed().partition_point(|line| line.number < bound));
        &self.removed()[start..end.max(start)]
    }

    /// Whether this change gave a line a word that the fix takes out, other than by renaming something.
    fn brings_in(&self, own: &Replacement<'_>, new: &str, old: &str, keys: &[i64]) -> bool {
        let places = |key| {
            let edits = self.replacements().iter().filter(|other| !other.block.removed.is_empty());
            edits.filter(|other| other.lost_and_gained()[1].has(key)).count()
        };
        let gained = Vocabulary::of_code([new]).without(&Vocabulary::of_code([old]));
        keys.iter()
            .any(|&key| gained.has(key) && own.lost_and_gained()[1].has(key) && places(key) < RENAMED_PLACES)
    }
}

type Source<'a, 'v> = (&'v Version<'a>, &'v RemovedLine<'a>);

/// The line of one of `versions` that has moved to `block.added[offset]`: an identical one, or else one more alike than
/// `least`.
fn moved_from<'a, 'v>(
    versions: &'v [Version<'a>],
    block: &Block<'_>,
    offset: i64,
    least: f64,
) -> Option<Source<'a, 'v>> {
    let added = |at: i64| Some(key_without_whitespace(block.added.get(usize::try_from(at).ok()?)?));
    let all =
        || versions.iter().flat_map(|version| version.removed().iter().map(move |line| (version, line)));
    let key = added(offset)?.0;
    let moved_length = |&(version, line): &Source<'_, '_>| -> usize {
        let around = version.removed_between(line.number - REACH, line.number + REACH + 1).iter();
        around
            .filter_map(|old| added(offset + old.number - line.number).filter(|new| new.0 == old.key))
            .map(|new| new.1)
            .sum()
    };
    let identical = all().filter(|(_, line)| line.key == key).max_by_key(moved_length);
    if let Some(source) = identical.filter(|source| moved_length(source) >= LEAST_MOVED_LENGTH) {
        return Some(source);
    }
    let words = Vocabulary::of_words(block.added[offset as usize]);
    let lines: usize = versions.iter().map(|version| version.removed().len()).sum();
    if least >= MOVED_LIKENESS || words.0.len() < FEWEST_MOVED_WORDS || lines > MOST_COMPARED_LINES {
        return None;
    }
    let alike = all().map(|source| (source.1.likeness(&words), source)).max_by(|a, b| a.0.total_cmp(&b.0));
    alike.filter(|(likeness, _)| *likeness >= MOVED_LIKENESS).map(|(_, source)| source)
}

/// The line that `block.added[offset]` was before `change`. Its own block is preferred, and then its own file.
fn earlier_form<'a, 'v>(
    change: &'v [Version<'a>],
    own: &'v Version<'a>,
    block: &Block<'_>,
    offset: i64,
) -> Option<Source<'a, 'v>> {
    let text = block.added[offset as usize];
    let (key, words) = (key_without_whitespace(text).0, Vocabulary::of_words(text));
    let replaced = own.removed_between(block.old_start, block.old_end());
    let nearness = |line: &RemovedLine<'_>| Reverse((line.number - block.old_start).abs_diff(offset));
    if let Some(same) = replaced.iter().filter(|line| line.key == key).max_by_key(|line| nearness(line)) {
        return Some((own, same));
    }
    let compared = replaced.iter().take(MOST_COMPARED_LINES).map(|line| (line.likeness(&words), line));
    let alike = compared.max_by(|a, b| a.0.total_cmp(&b.0).then(nearness(a.1).cmp(&nearness(b.1))));
    let likeness = alike.map_or(0.0, |(likeness, _)| likeness);
    moved_from(std::slice::from_ref(own), block, offset, likeness)
        .or(alike.filter(|_| likeness >= EDITED_LIKENESS).map(|(_, line)| (own, line)))
        .or_else(|| moved_from(change, block, offset, likeness))
}

/// Takes a trail back past one change, or ends it there.
fn step<'a>(trail: &mut LineTrail, change: &[Version<'a>], own: &Version<'a>) {
    trail.ordinal = own.file().ordinal;
    if own.file().content != "text" {
        return "unread".clone_into(&mut trail.state);
    }
    if own.replacements().iter().any(|replacement| replacement.is_restored_by(trail)) {
        return "written".clone_into(&mut trail.state);
    }
    let (file, line) =
        match own.replacements().iter().rfind(|replacement| replacement.block.new_start <= trail.line) {
            None => (own.file(), trail.line),
            Some(Replacement { block, .. }) if trail.line >= block.new_end() => {
                (own.file(), trail.line - block.new_end() + block.old_end())
            }
            Some(replacement) => {
                let (block, offset) = (&replacement.block, trail.line - replacement.block.new_start);
                let Some((source, old)) = earlier_form(change, own, block, offset) else {
                    return if block.removed.is_empty() { "added" } else { "replaced" }
                        .clone_into(&mut trail.state);
                };
                if own.brings_in(replacement, block.added[offset as usize], old.text, &trail.removed_keys) {
                    return "written".clone_into(&mut trail.state);
                }
                (source.file(), old.number)
            }
        };
    trail.path.clone_from(file.old_path.as_ref().unwrap_or(&file.path));
    (trail.blob_id, trail.line) = (file.old_blob_id.clone(), line);
}

/// Follows each `open`, `added` or `replaced` trail as far back as `edits` go. Edits of other versions are skipped.
pub fn follow_lines(mut trails: Vec<LineTrail>, mut edits: Vec<FileEdit>) -> Vec<LineTrail> {
    edits.sort_by(|a, b| (b.ordinal, &b.path).cmp(&(a.ordinal, &a.path)));
    let version = |edits| Version { edits, blocks: OnceCell::new(), removed: OnceCell::new() };
    let changes: Vec<Vec<Version<'_>>> = edits
        .chunk_by(|a, b| a.ordinal == b.ordinal)
        .map(|change| change.chunk_by(|a, b| a.path == b.path).map(version).collect())
        .collect();
    let mut by_blob: HashMap<&str, Vec<(&[Version<'_>], &Version<'_>)>> = HashMap::default();
    for (change, version) in
        changes.iter().flat_map(|change| change.iter().map(move |version| (change, version)))
    {
        by_blob
            .entry(version.file().blob_id.as_deref().unwrap_or_default())
            .or_default()
            .push((change, version));
    }
    for trail in &mut trails {
        // The change that seemed to add a line is read again, since more of its files may be given now.
        let mut is_retried = matches!(trail.state.as_str(), "added" | "replaced");
        while is_retried || trail.state == "open" {
            let is_next = |file: &FileEdit| {
                file.path == trail.path
                    && if is_retried { file.ordinal == trail.ordinal } else { file.ordinal < trail.ordinal }
            };
            let mut makers =
                trail.blob_id.as_deref().and_then(|blob| by_blob.get(blob)).into_iter().flatten();
            let Some((change, own)) = makers.find(|(_, version)| is_next(version.file())) else { break };
            (trail.state, is_retried) = ("open".into(), false);
            step(trail, change, own);
        }
    }
    trails
}
