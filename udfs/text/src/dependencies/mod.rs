//! The versions of dependencies, in the manifests and lock files of Go, Cargo, npm, pip, Maven and Gradle, and
//! those of tools in any other file, such as a Dockerfile.
//!
//! A hunk is only a piece of such a file, so they are read line by line and not by a parser of their format.

mod manifest;
mod order;

pub use order::compare_versions;

use crate::diff::{Hunk, Side};
use crate::record;
use manifest::{Format, Pin, is_incidental, loose_pins};

record! {
    /// A dependency that a hunk raises or removes.
    pub struct Update {
        /// Its name, in lower case.
        pub name: String,
        /// The version before.
        pub old_version: String,
        /// The version after, unless it is removed.
        pub new_version: Option<String>,
        /// Whether the file is a manifest or a lock file.
        pub is_in_manifest: bool,
        /// Whether the hunk edits nothing but these versions and their checksums.
        pub is_only_versions: bool,
    }
}

fn pins<'a>(path: &str, lines: impl Iterator<Item = &'a str>) -> Vec<Pin<'a>> {
    match Format::of(path) {
        Some(format) => format.pins(lines),
        None => loose_pins(lines),
    }
}

/// Each version of the dependency `name` that a file asks for.
pub fn dependency_versions(path: &str, text: &str, name: &str) -> Vec<String> {
    pins(path, text.lines())
        .into_iter()
        .filter(|pin| pin.name == name)
        .map(|pin| pin.version.to_owned())
        .collect()
}

/// The dependencies that a hunk raises or removes. `None` if there are none and the file is no manifest.
pub fn dependency_updates(path: &str, hunk: &Hunk<'_>) -> Option<Vec<Update>> {
    let is_in_manifest = Format::of(path).is_some();
    let edited = |side: Side| {
        let image: Vec<_> =
            hunk.lines.iter().filter(|line| [side, Side::Context].contains(&line.0)).collect();
        let mut pins = pins(path, image.iter().map(|line| line.1));
        pins.retain(|pin| image[pin.line].0 == side);
        (hunk.side(side).filter(|line| !is_incidental(line)).count() <= pins.len(), pins)
    };
    let ((removes_only_pins, old), (adds_only_pins, new)) = (edited(Side::Removed), edited(Side::Added));
    let update = |old: &Pin<'_>| {
        let new = new.iter().rfind(|new| new.name == old.name).map(|new| new.version);
        // A line that gives way to another may only have been reworded.
        let counts = new.map_or(is_in_manifest && hunk.side(Side::Added).next().is_none(), |new| {
            compare_versions(old.version, new).is_some_and(|order| order.is_lt())
        });
        counts.then(|| Update {
            name: old.name.clone(),
            old_version: old.version.to_owned(),
            new_version: new.map(str::to_owned),
            is_in_manifest,
            is_only_versions: false,
        })
    };
    let mut updates: Vec<Update> = old.iter().filter_map(update).collect();
    let raised = updates.iter().filter(|update| update.new_version.is_some()).count();
    let is_only_versions =
        removes_only_pins && adds_only_pins && updates.len() == old.len() && raised == new.len();
    updates.iter_mut().for_each(|update| update.is_only_versions = is_only_versions);
    (is_in_manifest || !updates.is_empty()).then_some(updates)
}
