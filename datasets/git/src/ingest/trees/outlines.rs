//! Parses the texts that the index lacks, and drops those that no tip has any more.

use foldhash::{HashMap, HashSet};
use gix::ObjectId;
use prlake_code::{Indexed, Language};
use prlake_lake::lake::{Partition, Writer};
use prlake_lake::tables::{Call, Import, Outline, Passage, Row, Symbol};
use prlake_lake::{Progress, Result};
use prlake_text::FileClass;
use rayon::prelude::*;
use tracing::info;

use super::super::sink::Sink;
use super::super::workers::Workers;
use super::{ClassAndPath, blob_at};
use crate::repository::Content;

/// Small, because a file is rewritten whenever one of its texts is no longer at any tip.
const BYTES_PER_FILE: usize = 3 << 20;

pub(super) fn is_indexed(class: FileClass) -> bool {
    ![FileClass::Vendored, FileClass::Generated].contains(&class)
}

/// Returns the outline of every wanted text.
pub(super) fn write(
    writer: &mut Writer,
    workers: &Workers<'_>,
    wanted: &HashMap<ObjectId, ClassAndPath<'_>>,
    progress: &dyn Progress,
) -> Result<HashMap<ObjectId, Outline>> {
    let (mut outlines, mut has_stale) = (HashMap::default(), false);
    for outline in writer.rows::<Outline>()? {
        let is_same = |(class, path): &ClassAndPath<'_>| {
            class.as_str() == outline.class
                && Language::of(path).map(|language| language.name) == outline.language.as_deref()
        };
        match ObjectId::from_hex(outline.blob_id.as_bytes())
            .ok()
            .filter(|id| wanted.get(id).is_some_and(is_same))
        {
            Some(id) => drop(outlines.insert(id, outline)),
            None => has_stale = true,
        }
    }
    if has_stale {
        let kept: HashSet<&str> = outlines.values().map(|outline| outline.blob_id.as_str()).collect();
        let tables = [Outline::TABLE, Symbol::TABLE, Call::TABLE, Import::TABLE, Passage::TABLE];
        let retained = tables.par_iter().map(|table| {
            writer.retained(table, |_| true, &["blob_id"], |batch, row| kept.contains(blob_at(batch, row)))
        });
        for (table, files) in tables.iter().zip(retained.collect::<Result<Vec<_>>>()?) {
            *writer.files_mut(table) = files;
        }
    }

    let mut missing: Vec<_> = wanted
        .iter()
        .filter(|(id, _)| !outlines.contains_key(*id))
        .map(|(&id, &class_and_path)| (class_and_path, id))
        .collect();
    missing.sort_unstable();
    info!(wanted = wanted.len(), new = missing.len(), "parsing code");
    progress.begin("symbols", missing.len());
    let (mut texts, mut symbols, mut calls) = (sink(writer), sink(writer), sink(writer));
    let (mut imports, mut passages, root) = (sink(writer), sink(writer), Partition::default());
    workers.stream(
        &missing,
        |repo, &((class, path), id)| {
            Ok(Indexed::of(id.to_string(), class, Language::of(path), Content::read(repo, id)?.text()))
        },
        |&(_, id), rows| {
            progress.go_on()?;
            progress.advance();
            outlines.insert(id, rows.outline.clone());
            rows.symbols.into_iter().try_for_each(|row| symbols.push(&root, row, 0))?;
            rows.calls.into_iter().try_for_each(|row| calls.push(&root, row, 0))?;
            rows.imports.into_iter().try_for_each(|row| imports.push(&root, row, 0))?;
            rows.passages
                .into_iter()
                .map(|row| (row.terms.len(), row))
                .try_for_each(|(bytes, row)| passages.push(&root, row, bytes))?;
            texts.push(&root, rows.outline, 0)
        },
    )?;
    for (table, files) in [
        (Outline::TABLE, texts.finish()?),
        (Symbol::TABLE, symbols.finish()?),
        (Call::TABLE, calls.finish()?),
        (Import::TABLE, imports.finish()?),
        (Passage::TABLE, passages.finish()?),
    ] {
        writer.files_mut(table).extend(files);
    }
    Ok(outlines)
}

/// Keeps rows in the order of their texts.
fn sink<R: Row>(writer: &Writer) -> Sink<'_, R> {
    Sink::new(writer, BYTES_PER_FILE, |_, _| std::cmp::Ordering::Equal)
}
