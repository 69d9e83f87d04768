//! Fills `file_stats`, `call_edges` and `import_edges` for each branch whose tip has moved.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};

use arrow::array::RecordBatch;
use chrono::TimeDelta;
use foldhash::{HashMap, HashSet};
use gix::ObjectId;
use prlake_code::{Callee, Callees, Language, MANIFESTS, Modules, Package, Unit, dependents};
use prlake_lake::Result;
use prlake_lake::lake::{DataFile, Partition, Writer};
use prlake_lake::tables::{
    Call, CallEdge, FileChange, FileStats, Import, ImportEdge, Outline, Row, Symbol, Table, cell,
};
use prlake_text::FileClass;
use rayon::prelude::*;
use tracing::info;
use xxhash_rust::xxh3::Xxh3;

use super::super::workers::Workers;
use super::{Tree, blob_at};
use crate::history::Graph;
use crate::repository::Content;

const CHURN_WINDOW: TimeDelta = TimeDelta::days(365);
/// Branches share one reading of the index while together they have at most this many more texts than
/// the largest of them. This bounds memory when they have little in common.
const EXTRA_TEXTS_PERCENT: usize = 50;
const TABLES: [&Table; 3] = [FileStats::TABLE, CallEdge::TABLE, ImportEdge::TABLE];

/// A branch whose rows have to be made again.
struct MovedBranch<'a> {
    /// Its index among the trees.
    at: usize,
    files: Vec<(&'a str, FileClass, &'a Outline)>,
    churn: Churn,
    digest: Option<String>,
}

/// How many of a tip's recent changes touched each path.
type Churn = BTreeMap<String, i64>;

pub(super) fn write(
    writer: &mut Writer,
    workers: &Workers<'_>,
    graph: &Graph,
    trees: &[Tree<'_>],
    outlines: &HashMap<ObjectId, Outline>,
) -> Result<()> {
    // For each tree, its file in each of `TABLES`.
    let mut data_files: Vec<[Option<DataFile>; 3]> = Vec::new();
    let mut moved = Vec::new();
    for (at, (tree, churn)) in trees.iter().zip(churn_of_each(writer, graph, trees)?).enumerate() {
        let partition = Partition::of_branch(tree.branch);
        let files: Vec<_> = tree
            .files
            .iter()
            .filter_map(|&(id, (class, path))| Some((path, class, outlines.get(&id)?)))
            .collect();
        let mut hasher = Xxh3::new();
        (tree.tip.tree, &churn, &files).hash(&mut hasher);
        let digest = Some(format!("{:016x}", hasher.finish()));
        let stored = TABLES
            .map(|table| writer.state.files(table).iter().find(|file| file.partition == partition).cloned());
        if stored[0].as_ref().is_none_or(|stats| stats.digest != digest) {
            moved.push(MovedBranch { at, files, churn, digest });
        }
        data_files.push(stored);
    }
    info!(branches = trees.len(), moved = moved.len(), "resolving calls and imports");

    let mut remaining = moved.as_slice();
    while !remaining.is_empty() {
        let (group, texts) = next_group(&mut remaining);
        let index = IndexRows::read(writer, &texts)?;
        for branch in group {
            let tree = &trees[branch.at];
            let partition = Partition::of_branch(tree.branch);
            let batches = resolve(&index, &branch.files, &packages(workers, tree)?, &branch.churn)?;
            let put = TABLES.par_iter().zip(batches).map(|(table, batch)| {
                let mut file = writer.put(table, &partition, &[batch])?;
                file.digest = branch.digest.clone();
                Ok(Some(file))
            });
            data_files[branch.at] = put.collect::<Result<Vec<_>>>()?.try_into().unwrap_or_default();
        }
    }
    for (at, table) in TABLES.into_iter().enumerate() {
        *writer.files_mut(table) = data_files.iter_mut().filter_map(|files| files[at].take()).collect();
    }
    Ok(())
}

/// Takes the next branches that share one reading of the index, at least one. Returns them and the
/// blob ids of their texts.
fn next_group<'b, 'a>(remaining: &mut &'b [MovedBranch<'a>]) -> (&'b [MovedBranch<'a>], HashSet<&'a str>) {
    let (mut texts, mut count, mut largest) = (HashSet::default(), 0, 0);
    for branch in *remaining {
        let ids = branch.files.iter().map(|file| file.2.blob_id.as_str());
        let new: Vec<&str> = ids.filter(|id| !texts.contains(id)).collect();
        largest = largest.max(branch.files.len());
        if texts.len() + new.len() > largest + largest * EXTRA_TEXTS_PERCENT / 100 {
            break;
        }
        texts.extend(new);
        count += 1;
    }
    let group;
    (group, *remaining) = remaining.split_at(count);
    (group, texts)
}

/// The churn of each tree, from one pass over `file_changes`.
fn churn_of_each(writer: &Writer, graph: &Graph, trees: &[Tree<'_>]) -> Result<Vec<Churn>> {
    let (mut years, mut trees_with) = (BTreeSet::new(), HashMap::<String, Vec<usize>>::default());
    for (at, Tree { tip, .. }) in trees.iter().enumerate() {
        let line = std::iter::successors(Some(*tip), |node| Some(&graph.nodes[*node.parents.first()?]));
        for change in line.filter(|node| node.committed_at + CHURN_WINDOW > tip.committed_at) {
            years.insert(Some(change.year()));
            trees_with.entry(change.id.to_string()).or_default().push(at);
        }
    }
    let mut churn = vec![Churn::new(); trees.len()];
    for file in
        writer.state.files(FileChange::TABLE).iter().filter(|file| years.contains(&file.partition.year))
    {
        let batch = writer.read(file, &["merge_sha", "path"])?;
        for row in 0..batch.num_rows() {
            for &at in trees_with.get(&cell::<String>(&batch, "merge_sha", row)).into_iter().flatten() {
                *churn[at].entry(cell(&batch, "path", row)).or_default() += 1;
            }
        }
    }
    Ok(churn)
}

fn packages(workers: &Workers<'_>, tree: &Tree<'_>) -> Result<Vec<Package>> {
    let manifests =
        tree.files.iter().filter(|(_, (_, path))| MANIFESTS.iter().any(|(name, _)| path.ends_with(name)));
    let read = |&(id, (_, path)): &(_, (_, &str))| {
        workers
            .with_repo(|repo| Ok(Content::read(repo, id)?.text().and_then(|text| Package::read(path, text))))
    };
    manifests.map(read).filter_map(Result::transpose).collect()
}

/// The rows of a table that are of these texts, by text.
fn by_text<R: Row>(writer: &Writer, texts: &HashSet<&str>) -> Result<HashMap<String, Vec<R>>> {
    let runs = writer.state.files(R::TABLE).par_iter().map(|file| {
        let batch = writer.read(file, &[])?;
        let rows: Vec<usize> = (0..batch.num_rows()).collect();
        let runs = rows.chunk_by(|&a, &b| blob_at(&batch, a) == blob_at(&batch, b));
        let wanted = runs.filter(|run| texts.contains(blob_at(&batch, run[0])));
        Ok(wanted
            .map(|run| (blob_at(&batch, run[0]).to_owned(), R::rows(&batch.slice(run[0], run.len()))))
            .collect::<Vec<_>>())
    });
    let mut rows = HashMap::<String, Vec<R>>::default();
    for (text, run) in runs.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        rows.entry(text).or_default().extend(run);
    }
    Ok(rows)
}

/// The rows of `symbols`, `calls` and `imports` for some texts, by blob id.
struct IndexRows {
    symbols: HashMap<String, Vec<Symbol>>,
    calls: HashMap<String, Vec<Call>>,
    imports: HashMap<String, Vec<Import>>,
}

impl IndexRows {
    fn read(writer: &Writer, texts: &HashSet<&str>) -> Result<Self> {
        let (mut symbols, mut calls) = (by_text::<Symbol>(writer, texts)?, by_text::<Call>(writer, texts)?);
        let mut imports = by_text::<Import>(writer, texts)?;
        // A text's rows can be in two files, and those in any order.
        symbols.values_mut().for_each(|rows| rows.sort_by_key(|row| row.number));
        calls.values_mut().for_each(|rows| {
            rows.sort_by(|a, b| (a.line, &a.name, &a.qualifier).cmp(&(b.line, &b.name, &b.qualifier)))
        });
        imports.values_mut().for_each(|rows| rows.sort_by_key(|row| row.line));
        Ok(Self { symbols, calls, imports })
    }
}

/// A branch's rows for each of `TABLES`.
fn resolve(
    index: &IndexRows,
    files: &[(&str, FileClass, &Outline)],
    packages: &[Package],
    churn: &Churn,
) -> Result<[RecordBatch; 3]> {
    let IndexRows { symbols, calls, imports } = index;
    let units = files.iter().map(|&(path, class, outline)| Unit {
        path,
        is_test: class == FileClass::Test,
        language: Language::of(path),
        symbols: symbols.get(&outline.blob_id).map_or(&[], Vec::as_slice),
        calls: calls.get(&outline.blob_id).map_or(&[], Vec::as_slice),
        imports: imports.get(&outline.blob_id).map_or(&[], Vec::as_slice),
    });
    let units: Vec<Unit<'_>> = units.collect();
    let modules = Modules::new(&units, packages);
    let callees = Callees::new(&units, &modules);

    let called: Vec<_> =
        (0..units.len()).into_par_iter().map(|from| call_edges(&units, &callees, from)).collect();
    let (mut import_edges, mut uses, mut fan_in) = (Vec::new(), Vec::new(), vec![0; units.len()]);
    for (from, unit) in units.iter().enumerate() {
        let imported = callees.imported_by(from);
        import_edges.extend(
            imported
                .iter()
                .map(|&to| ImportEdge { path: unit.path.into(), imported_path: units[to].path.into() }),
        );
        if !unit.is_test {
            imported.iter().for_each(|&to| fan_in[to] += 1);
            uses.extend(imported.iter().chain(&called[from].1).map(|&to| (from, to)));
        }
    }
    let stats = files.iter().zip(fan_in).zip(dependents(units.len(), &uses));
    let stats = stats.map(|((&(path, class, outline), fan_in), blast_radius)| FileStats {
        path: path.into(),
        class: class.as_str().into(),
        blob_id: outline.blob_id.clone(),
        language: outline.language.clone(),
        parsed: outline.parsed.clone(),
        tokens: outline.tokens,
        line_count: outline.line_count,
        fan_in,
        blast_radius,
        churn: churn.get(path).copied().unwrap_or(0),
    });
    let call_edges: Vec<CallEdge> = called.into_iter().flat_map(|(edges, _)| edges).collect();
    Ok([
        FileStats::batch(&stats.collect::<Vec<_>>())?,
        CallEdge::batch(&call_edges)?,
        ImportEdge::batch(&import_edges)?,
    ])
}

/// A file's call edges, and the files that its resolved calls lead to.
fn call_edges(units: &[Unit<'_>], callees: &Callees<'_>, from: usize) -> (Vec<CallEdge>, BTreeSet<usize>) {
    let (unit, mut edges, mut files) = (&units[from], Vec::new(), BTreeSet::new());
    let (mut asked, mut listed) = (HashSet::default(), HashSet::default());
    for call in unit.calls.iter().filter(|call| asked.insert((call.caller, &call.name, &call.qualifier))) {
        let (resolution, candidates, callee) = match callees.of(from, call) {
            None => continue,
            Some(Callee::Found(how, callee)) => (how, 1, Some(callee)),
            Some(Callee::Ambiguous(count)) => ("ambiguous", count as i64, None),
        };
        if !listed.insert((call.caller, &call.name, callee.map(|(file, symbol)| (file, symbol.number)))) {
            continue;
        }
        files.extend(callee.map(|(file, _)| file));
        let caller = call.caller.and_then(|number| unit.symbols.get(number as usize));
        edges.push(CallEdge {
            path: unit.path.into(),
            line: call.line,
            caller: caller.map(|symbol| symbol.qualified_name.clone()),
            caller_start: caller.map(|symbol| symbol.start_line),
            caller_end: caller.map(|symbol| symbol.end_line),
            name: call.name.clone(),
            resolution: resolution.into(),
            candidates,
            callee_path: callee.map(|(file, _)| units[file].path.into()),
            callee: callee.map(|(_, symbol)| symbol.qualified_name.clone()),
            callee_start: callee.map(|(_, symbol)| symbol.start_line),
            callee_end: callee.map(|(_, symbol)| symbol.end_line),
        });
    }
    (edges, files)
}
