//! Pairs deleted files with added ones as git does in a merge, so that a pick which is clean here is clean there.
//!
//! The lake's own pairing, in `../renames.rs`, is more lenient: it follows files that git gives up on.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use gix::ObjectId;
use xxhash_rust::xxh3::xxh3_64;

use super::files::{Difference, folders};

const LEAST_SIMILARITY: f64 = 0.5;
/// Two files that alone have their name, and are this alike, are a pair whatever else is added.
const NAMESAKE_SIMILARITY: f64 = 0.75;
/// Git compares lines, and cuts a longer one into pieces of this many bytes.
const LONGEST_PIECE: usize = 64;

/// The new path of each renamed file.
pub(super) type Renames = BTreeMap<String, String>;

/// How many bytes a file has in each of its distinct lines.
struct Pieces(HashMap<u64, usize>);

impl Pieces {
    fn of(bytes: &[u8]) -> Self {
        let mut pieces: HashMap<u64, usize> = HashMap::default();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n').flat_map(|line| line.chunks(LONGEST_PIECE))
        {
            let text = piece.strip_suffix(b"\r\n").or(piece.strip_suffix(b"\n"));
            *pieces.entry(xxh3_64(text.unwrap_or(piece))).or_default() +=
                text.map_or(piece.len(), |text| text.len() + 1);
        }
        Self(pieces)
    }

    fn shared_with(&self, other: &Self) -> usize {
        self.0.iter().filter_map(|(piece, &bytes)| Some(bytes.min(*other.0.get(piece)?))).sum()
    }
}

/// Reads blobs, including those that exist only in memory.
pub(super) trait Blobs {
    fn size(&self, id: ObjectId) -> Option<usize>;
    fn bytes(&self, id: ObjectId) -> Option<Rc<Vec<u8>>>;
}

/// Remembers what it has read, since each pick onto a branch offers nearly the same added files.
#[derive(Default)]
pub(super) struct RenameFinder {
    sizes: HashMap<ObjectId, Option<usize>>,
    pieces: HashMap<ObjectId, Option<Rc<Pieces>>>,
}

type File<'a> = (&'a str, ObjectId);

fn name<'a>(file: &File<'a>) -> &'a str {
    file.0.rsplit('/').next().unwrap_or_default()
}

/// The files that no other of `files` shares a name with.
fn by_unique_name<'a>(files: &[File<'a>]) -> HashMap<&'a str, Option<File<'a>>> {
    let mut found = HashMap::default();
    for file in files {
        found.entry(name(file)).and_modify(|known| *known = None).or_insert(Some(*file));
    }
    found
}

impl RenameFinder {
    /// Equal files are always paired. Only the deleted files that are `wanted` are compared with unequal ones.
    pub fn find(
        &mut self,
        blobs: &dyn Blobs,
        difference: &Difference,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Renames {
        let (mut deleted, mut added) = (Vec::<File<'_>>::new(), Vec::<File<'_>>::new());
        for (path, versions) in difference {
            match *versions {
                (Some(old), None) if !old.id.is_empty_blob() => deleted.push((path, old.id)),
                (None, Some(new)) if !new.id.is_empty_blob() => added.push((path, new.id)),
                _ => {}
            }
        }
        let mut renames = Renames::new();
        let mut by_id: HashMap<ObjectId, Vec<File<'_>>> = HashMap::default();
        deleted.iter().for_each(|file| by_id.entry(file.1).or_default().push(*file));
        for new in &added {
            let Some(copies) = by_id.get_mut(&new.1).filter(|copies| !copies.is_empty()) else { continue };
            let old = copies.remove(copies.iter().position(|old| name(old) == name(new)).unwrap_or(0));
            renames.insert(old.0.to_owned(), new.0.to_owned());
        }

        let drop_paired = |renames: &Renames, deleted: &mut Vec<File<'_>>, added: &mut Vec<File<'_>>| {
            let taken: HashSet<&str> = renames.values().map(String::as_str).collect();
            deleted.retain(|file| !renames.contains_key(file.0));
            added.retain(|file| !taken.contains(file.0));
        };
        drop_paired(&renames, &mut deleted, &mut added);
        let namesakes = by_unique_name(&added);
        for old in by_unique_name(&deleted).into_values().flatten().filter(|old| wanted(old.0)) {
            let Some(Some(new)) = namesakes.get(name(&old)) else { continue };
            if self.similarity(blobs, old.1, new.1) >= Some(NAMESAKE_SIMILARITY) {
                renames.insert(old.0.to_owned(), new.0.to_owned());
            }
        }

        drop_paired(&renames, &mut deleted, &mut added);
        let mut scored = Vec::new();
        for old in deleted.iter().filter(|old| wanted(old.0)) {
            let alike =
                added.iter().filter_map(|new| Some((self.similarity(blobs, old.1, new.1)?, old, new)));
            scored.extend(alike);
        }
        scored.sort_by(|a, b| {
            b.0.total_cmp(&a.0).then((name(b.1) == name(b.2)).cmp(&(name(a.1) == name(a.2))))
        });
        let mut taken = HashSet::default();
        for (_, old, new) in scored {
            if !renames.contains_key(old.0) && taken.insert(new.0) {
                renames.insert(old.0.to_owned(), new.0.to_owned());
            }
        }
        renames
    }

    /// `None` if they are too unlike for a rename.
    fn similarity(&mut self, blobs: &dyn Blobs, old: ObjectId, new: ObjectId) -> Option<f64> {
        let mut size = |id| *self.sizes.entry(id).or_insert_with(|| blobs.size(id));
        let sizes = [size(old)?, size(new)?];
        let larger = sizes[0].max(sizes[1]) as f64;
        if (sizes[0].min(sizes[1]) as f64) < LEAST_SIMILARITY * larger {
            return None;
        }
        let mut pieces = |id| {
            self.pieces.entry(id).or_insert_with(|| Some(Rc::new(Pieces::of(&blobs.bytes(id)?)))).clone()
        };
        Some(pieces(old)?.shared_with(&*pieces(new)?) as f64 / larger)
            .filter(|share| *share >= LEAST_SIMILARITY)
    }
}

/// Where most of a folder's files went. `Err` if two places got equally many, of the folder or of one inside it. Git
/// calls that a conflict.
pub(super) fn new_folder(renames: &Renames, folder: &str) -> Result<Option<String>, ()> {
    let parent = |path| folders(path).next().unwrap_or_default();
    // By the subfolder that they came from, where "" is the whole folder.
    let mut counts: BTreeMap<&str, BTreeMap<&str, usize>> = BTreeMap::new();
    for (old, new) in renames.iter().filter(|(old, _)| folders(old).any(|outer| outer == folder)) {
        let subfolder = &parent(old)[folder.len()..];
        let of_whole = parent(new).strip_suffix(subfolder).map(|place| ("", place));
        for (from, to) in
            of_whole.into_iter().chain((!subfolder.is_empty()).then(|| (subfolder, parent(new))))
        {
            *counts.entry(from).or_default().entry(to).or_default() += 1;
        }
    }
    let mut found = None;
    for (from, places) in counts {
        let most = places.values().max();
        let best: Vec<_> = places.iter().filter(|(_, count)| Some(*count) == most).collect();
        let [(place, _)] = best[..] else { return Err(()) };
        found = found.or(from.is_empty().then(|| (*place).to_owned()));
    }
    Ok(found)
}
