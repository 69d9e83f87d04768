//! Fills `files` and `blobs` from the tips of the branches.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use gix::ObjectId;
use prlake_udfs::FileClass;
use rayon::prelude::*;

use super::held::cell;
use super::sink::Sink;
use super::workers::Workers;
use super::{DISMISSALS_FILE, Progress, SETTINGS_FILE};
use crate::Result;
use crate::error::Doing;
use crate::git::Content;
use crate::git::diff::{self, FileDiff};
use crate::git::refs::Refs;
use crate::history::Graph;
use crate::lake::{Partition, Writer};
use crate::tables::{Blob, File, Row};

/// Small, because a file is written again whenever one of its blobs leaves the last tip.
const BYTES_PER_FILE: usize = 8 << 20;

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
    let trees: Vec<Vec<FileDiff>> = graph.tips.par_iter().map(list).collect::<Result<_>>()?;
    let partitions =
        refs.branches.iter().zip(&trees).map(|(tip, files)| {
            (Partition::of_branch(&tip.name), files.iter().filter_map(file_row).collect())
        });
    writer.replace(&partitions.collect())?;
    write_blobs(writer, workers, &trees, progress)?;

    let own = trees[0].iter().filter(|file| [SETTINGS_FILE, DISMISSALS_FILE].contains(&file.path.as_str()));
    let own = own.filter_map(|file| Some((file.path.clone(), file.new?.id)));
    own.map(|(path, id)| {
        let bytes = workers
            .with_repo(|repo| Ok(repo.find_object(id).doing(format_args!("read {path}"))?.detach().data))?;
        Ok((path, encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
    })
    .collect()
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

fn write_blobs(
    writer: &mut Writer,
    workers: &Workers<'_>,
    trees: &[Vec<FileDiff>],
    progress: &dyn Progress,
) -> Result<()> {
    let mut wanted: HashMap<ObjectId, (FileClass, &str)> = HashMap::default();
    for file in trees.iter().flatten() {
        if let Some(entry) = file.new.filter(|entry| !entry.mode.is_commit()) {
            let place = (file.class, file.path.as_str());
            wanted.entry(entry.id).and_modify(|known| *known = place.min(*known)).or_insert(place);
        }
    }
    let id = |batch: &_, row| ObjectId::from_hex(cell::<String>(batch, "blob_id", row).as_bytes()).ok();
    writer.retain(
        Blob::TABLE,
        |_| true,
        &["blob_id", "class"],
        |batch, row| {
            id(batch, row)
                .and_then(|id| wanted.get(&id))
                .is_some_and(|place| place.0.as_str() == cell::<String>(batch, "class", row))
        },
    )?;
    let mut held: HashSet<ObjectId> = HashSet::default();
    for file in writer.state.files(Blob::TABLE) {
        let batch = writer.read(file, &["blob_id"])?;
        held.extend((0..batch.num_rows()).filter_map(|row| id(&batch, row)));
    }

    // By path, so that the versions of a file compress together.
    let mut lacking: Vec<_> =
        wanted.into_iter().filter(|(id, _)| !held.contains(id)).map(|(id, place)| (place, id)).collect();
    lacking.sort_unstable();
    progress.begin("files", lacking.len());
    let mut sink = Sink::new(writer, BYTES_PER_FILE, |a: &Blob, b| a.class.cmp(&b.class));
    workers.stream(
        &lacking,
        |repo, &(_, id)| Content::read(repo, id),
        |&((class, _), id), content| {
            if matches!(content, Content::Absent) {
                workers.allow_absent()?;
            }
            progress.advance();
            let row = Blob {
                blob_id: id.to_string(),
                class: class.as_str().into(),
                content: content.label().into(),
                size: content.size().map(|size| size as i64),
                line_count: content.text().map(|text| text.lines().count() as i64),
                text: content.text().map(str::to_owned),
            };
            sink.push(&Partition::default(), row, content.text().map_or(0, str::len))
        },
    )?;
    let files = sink.finish()?;
    writer.files_mut(Blob::TABLE).extend(files);
    Ok(())
}
