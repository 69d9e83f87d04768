//! Fills `files`, `blobs` and the code index from the tips of the branches.

mod blobs;
mod edges;
mod outlines;

use std::collections::BTreeMap;

use arrow::array::{AsArray, RecordBatch};
use foldhash::HashMap;
use gix::ObjectId;
use prlake_lake::lake::{Partition, Writer};
use prlake_lake::tables::File;
use prlake_lake::{Progress, Result};
use prlake_text::FileClass;
use rayon::prelude::*;

use super::workers::Workers;
use super::{DISMISSALS_FILE, LONGEST_BRANCH_IDLE, SECRET_SETTINGS, SETTINGS_FILE, TEAMS_FILE};
use crate::error::Doing;
use crate::history::{Graph, Node};
use crate::repository::diff::{self, FileDiff};
use crate::repository::refs::Refs;

/// A file's class and path.
type ClassAndPath<'a> = (FileClass, &'a str);

/// The files of a branch that are indexed.
struct Tree<'a> {
    branch: &'a str,
    tip: &'a Node,
    files: Vec<(ObjectId, ClassAndPath<'a>)>,
}

/// Returns the text of prlake's own files at the trunk's tip.
pub(super) fn write(
    writer: &mut Writer,
    workers: &Workers<'_>,
    refs: &Refs,
    graph: &Graph,
    progress: &dyn Progress,
) -> Result<BTreeMap<String, String>> {
    let list =
        |&tip: &usize| workers.with_repo(|repo| diff::changed_files(repo, None, graph.nodes[tip].tree));
    let trees: Vec<Vec<FileDiff>> =
        graph.tips.par_iter().map(|tip| Ok(workers.attributes.apply(list(tip)?))).collect::<Result<_>>()?;
    let partitions =
        refs.branches.iter().zip(&trees).map(|(tip, files)| {
            (Partition::of_branch(&tip.name), files.iter().filter_map(file_row).collect())
        });
    writer.replace(&partitions.collect())?;
    blobs::write(writer, workers, &first_paths(trees.iter().flat_map(|files| contents(files))), progress)?;

    let tip = |branch: usize| &graph.nodes[graph.tips[branch]];
    let active = refs.branches.iter().enumerate().filter(|(at, branch)| {
        branch.is_named || tip(*at).committed_at + LONGEST_BRANCH_IDLE >= tip(0).committed_at
    });
    let indexed = active.map(|(at, branch)| Tree {
        branch: &branch.name,
        tip: tip(at),
        files: contents(&trees[at])
            .filter(|(_, class_and_path)| outlines::is_indexed(class_and_path.0))
            .collect(),
    });
    let indexed: Vec<Tree<'_>> = indexed.collect();
    let texts = first_paths(indexed.iter().flat_map(|tree| tree.files.iter().copied()));
    let outlines = outlines::write(writer, workers, &texts, progress)?;
    edges::write(writer, workers, graph, &indexed, &outlines)?;

    let own = trees[0]
        .iter()
        .filter(|file| [SETTINGS_FILE, DISMISSALS_FILE, TEAMS_FILE].contains(&file.path.as_str()));
    let own = own.filter_map(|file| Some((file.path.clone(), file.new?.id)));
    own.map(|(path, id)| {
        let bytes = workers
            .with_repo(|repo| Ok(repo.find_object(id).doing(format_args!("read {path}"))?.detach().data))?;
        let text = prlake_text::decode::file(&bytes);
        let kept = if path == SETTINGS_FILE { without_secrets(text) } else { text };
        Ok((path, kept))
    })
    .collect()
}

/// Removes [`SECRET_SETTINGS`], because the settings are stored in the snapshot.
fn without_secrets(settings: String) -> String {
    let has_secret = |text: &str| {
        let text = text.to_lowercase().replace('-', "_");
        SECRET_SETTINGS.iter().any(|key| text.contains(key))
    };
    if !has_secret(&settings) {
        return settings;
    }
    // Invalid TOML cannot be filtered. Replace it with text that is invalid too, so that the error is still
    // reported.
    let Ok(mut keys) = settings.parse::<toml::Table>() else { return "not TOML".into() };
    keys.retain(|key, _| !has_secret(key));
    keys.to_string()
}

fn file_row(file: &FileDiff) -> Option<File> {
    let entry = file.new?;
    Some(File {
        path: file.path.clone(),
        class: file.class.as_str().into(),
        mode: entry.mode_name().into(),
        blob_id: entry.id.to_string(),
    })
}

fn contents(files: &[FileDiff]) -> impl Iterator<Item = (ObjectId, ClassAndPath<'_>)> {
    files.iter().filter_map(|file| {
        Some((file.new.filter(|entry| !entry.mode.is_commit())?.id, (file.class, file.path.as_str())))
    })
}

/// For each blob, the first of its paths, ordered by class and then path.
fn first_paths<'a>(
    files: impl Iterator<Item = (ObjectId, ClassAndPath<'a>)>,
) -> HashMap<ObjectId, ClassAndPath<'a>> {
    let mut paths: HashMap<ObjectId, ClassAndPath<'a>> = HashMap::default();
    for (id, class_and_path) in files {
        paths.entry(id).and_modify(|known| *known = class_and_path.min(*known)).or_insert(class_and_path);
    }
    paths
}

/// The `blob_id` of a row, in a table whose first column that is.
fn blob_at(batch: &RecordBatch, row: usize) -> &str {
    batch.column(0).as_string_opt::<i32>().map_or("", |ids| ids.value(row))
}
