//! Fills `path_aliases` from the renames in `file_changes`.

use std::collections::{BTreeMap, BTreeSet};

use prlake_lake::Result;
use prlake_lake::lake::{Partition, Writer};
use prlake_lake::tables::{FileChange, PathAlias, Row, cell};

pub(super) fn write(writer: &mut Writer) -> Result<()> {
    let mut neighbours: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for file in writer.state.files(FileChange::TABLE) {
        let batch = writer.read(file, &["path", "old_path"])?;
        for row in 0..batch.num_rows() {
            if let Some(old) = cell::<Option<String>>(&batch, "old_path", row) {
                let new: String = cell(&batch, "path", row);
                neighbours.entry(old.clone()).or_default().insert(new.clone());
                neighbours.entry(new).or_default().insert(old);
            }
        }
    }
    let mut rows = Vec::new();
    while let Some(lineage) = neighbours.keys().next().cloned() {
        let mut pending = vec![lineage.clone()];
        while let Some(path) = pending.pop() {
            if let Some(others) = neighbours.remove(&path) {
                pending.extend(others);
                rows.push(PathAlias { path, lineage: lineage.clone() });
            }
        }
    }
    rows.sort_by(|a, b| a.path.cmp(&b.path));
    writer.replace(&BTreeMap::from([(Partition::default(), rows)]))
}
