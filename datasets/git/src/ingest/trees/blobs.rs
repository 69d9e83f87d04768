//! Fills `blobs` with the contents that the tips have.

use foldhash::{HashMap, HashSet};
use gix::ObjectId;
use prlake_lake::lake::{Partition, Writer};
use prlake_lake::tables::{Blob, Row, cell};
use prlake_lake::{Progress, Result};
use tracing::{info, warn};

use super::super::sink::Sink;
use super::super::workers::Workers;
use super::{ClassAndPath, blob_at};
use crate::repository::Content;

/// Small, because a file is rewritten whenever one of its blobs is no longer at any tip.
const BYTES_PER_FILE: usize = 8 << 20;

pub(super) fn write(
    writer: &mut Writer,
    workers: &Workers<'_>,
    wanted: &HashMap<ObjectId, ClassAndPath<'_>>,
    progress: &dyn Progress,
) -> Result<()> {
    let id = |batch: &_, row| ObjectId::from_hex(blob_at(batch, row).as_bytes()).ok();
    writer.retain(
        Blob::TABLE,
        |_| true,
        &["blob_id", "class"],
        |batch, row| {
            id(batch, row).and_then(|id| wanted.get(&id)).is_some_and(|class_and_path| {
                class_and_path.0.as_str() == cell::<String>(batch, "class", row)
            })
        },
    )?;
    let mut stored: HashSet<ObjectId> = HashSet::default();
    for file in writer.state.files(Blob::TABLE) {
        let batch = writer.read(file, &["blob_id"])?;
        stored.extend((0..batch.num_rows()).filter_map(|row| id(&batch, row)));
    }

    // By path, so that the versions of a file compress together.
    let mut missing: Vec<_> = wanted
        .iter()
        .filter(|(id, _)| !stored.contains(*id))
        .map(|(&id, &class_and_path)| (class_and_path, id))
        .collect();
    missing.sort_unstable();
    info!(wanted = wanted.len(), new = missing.len(), "reading file contents");
    progress.begin("files", missing.len());
    let mut sink = Sink::new(writer, BYTES_PER_FILE, |a: &Blob, b| a.class.cmp(&b.class));
    workers.stream(
        &missing,
        |repo, &(_, id)| Content::read(repo, id),
        |&((class, _), id), content| {
            if matches!(content, Content::Absent) {
                workers.allow_absent()?;
                warn!(blob = %id, "the clone lacks a blob at the tip of a branch");
            }
            progress.go_on()?;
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
