//! Keeps the tables of terms in step with the tables that they are made from.
//!
//! Each source file has one file of terms, whose `digest` is that source's name. Files never
//! change, so a commit reads only the new ones, and the first commit to an older lake fills them.

use arrow::array::{AsArray, RecordBatch};
use prlake_text::search::{name_terms, terms};

use super::{DataFile, RepoState};
use crate::Result;
use crate::tables::{
    Change, ChangeTerms, Commit, CommitTerms, EditTerms, ForgeItem, Hunk, ItemTerms, Row, Table, TrackerItem,
    cell,
};

const LONGEST_PROSE: usize = 10_000;
const LONGEST_HUNK: usize = 20_000;
const CODE_CLASSES: [&str; 3] = ["source", "build", "config"];

/// How a table of terms is made from one source table.
pub(super) struct Derivation {
    source: &'static Table,
    pub columns: &'static [&'static str],
    pub terms: &'static Table,
    pub rows: fn(&RecordBatch) -> Result<RecordBatch>,
}

pub(super) const DERIVATIONS: [Derivation; 5] = [
    Derivation {
        source: Hunk::TABLE,
        columns: &["merge_sha", "path", "class", "kind", "symbol", "hunk"],
        terms: EditTerms::TABLE,
        rows: of_hunks,
    },
    Derivation {
        source: Change::TABLE,
        columns: &["merge_sha", "title", "body", "files"],
        terms: ChangeTerms::TABLE,
        rows: of_changes,
    },
    Derivation {
        source: Commit::TABLE,
        columns: &["merge_sha", "sha", "message"],
        terms: CommitTerms::TABLE,
        rows: of_commits,
    },
    Derivation {
        source: ForgeItem::TABLE,
        columns: &["number", "kind", "base_branch", "title", "body", "files"],
        terms: ItemTerms::TABLE,
        rows: of_items,
    },
    Derivation {
        source: TrackerItem::TABLE,
        columns: &["tracker", "key", "kind", "base_branch", "title", "body", "files"],
        terms: ItemTerms::TABLE,
        rows: of_items,
    },
];

fn terms_within(text: &str, characters: usize) -> String {
    terms(text.char_indices().nth(characters).map_or(text, |(end, _)| &text[..end]))
}

fn of_changes(batch: &RecordBatch) -> Result<RecordBatch> {
    let rows = Change::rows(batch).into_iter().map(|change| ChangeTerms {
        merge_sha: change.merge_sha,
        title_terms: terms(&change.title),
        body_terms: terms_within(&change.body, LONGEST_PROSE),
        name_terms: name_terms(&change.files),
    });
    ChangeTerms::batch(&rows.collect::<Vec<_>>())
}

fn of_commits(batch: &RecordBatch) -> Result<RecordBatch> {
    let merged = Commit::rows(batch).into_iter().filter(|commit| commit.sha != commit.merge_sha);
    let rows = merged.map(|commit| CommitTerms {
        terms: terms_within(&commit.message, LONGEST_PROSE),
        merge_sha: commit.merge_sha,
        sha: commit.sha,
    });
    CommitTerms::batch(&rows.collect::<Vec<_>>())
}

fn of_items(batch: &RecordBatch) -> Result<RecordBatch> {
    let rows = (0..batch.num_rows()).map(|row| {
        let text = |column| cell::<Option<String>>(batch, column, row);
        ItemTerms {
            tracker: text("tracker").unwrap_or_else(|| "github".into()),
            kind: cell(batch, "kind", row),
            key: text("key")
                .map_or_else(|| cell::<i64>(batch, "number", row).to_string(), |key| key.to_uppercase()),
            base_branch: text("base_branch"),
            title_terms: terms(&cell::<String>(batch, "title", row)),
            body_terms: terms_within(&cell::<String>(batch, "body", row), LONGEST_PROSE),
            name_terms: name_terms(&cell::<Vec<String>>(batch, "files", row)),
        }
    });
    ItemTerms::batch(&rows.collect::<Vec<_>>())
}

/// The hunks of one edit are neighbours in their file.
fn of_hunks(batch: &RecordBatch) -> Result<RecordBatch> {
    let text = |column: &str, row| {
        batch
            .column_by_name(column)
            .and_then(|array| array.as_string_opt::<i32>())
            .map_or("", |texts| texts.value(row))
    };
    let mut rows: Vec<EditTerms> = Vec::new();
    let is_code =
        |&row: &usize| CODE_CLASSES.contains(&text("class", row)) && text("kind", row) != "whitespace";
    for row in (0..batch.num_rows()).filter(is_code) {
        let (merge_sha, path) = (text("merge_sha", row), text("path", row));
        let mut edit =
            rows.pop_if(|last| last.merge_sha == merge_sha && last.path == path).unwrap_or_else(|| {
                EditTerms { merge_sha: merge_sha.into(), path: path.into(), ..EditTerms::default() }
            });
        let separator = if edit.terms.is_empty() { "" } else { " " };
        edit.terms.extend([separator, &terms_within(text("hunk", row), LONGEST_HUNK)]);
        edit.symbols
            .extend(cell::<Option<String>>(batch, "symbol", row).filter(|name| !edit.symbols.contains(name)));
        rows.push(edit);
    }
    EditTerms::batch(&rows)
}

pub(super) fn file_name(file: &DataFile) -> Option<&str> {
    file.path.rsplit('/').next()
}

impl RepoState {
    pub(super) fn terms_of(&self, derivation: &Derivation, source: &DataFile) -> Option<&DataFile> {
        self.files(derivation.terms).iter().find(|file| file.digest.as_deref() == file_name(source))
    }

    pub(super) fn term_sources(&self) -> impl Iterator<Item = (&'static Derivation, &DataFile)> {
        let all: &'static [Derivation] = &DERIVATIONS;
        all.iter()
            .flat_map(|derivation| self.files(derivation.source).iter().map(move |file| (derivation, file)))
    }

    /// Whether every source file has its file of terms. A lake of an earlier release lacks them.
    pub fn has_terms(&self) -> bool {
        self.term_sources().all(|(derivation, source)| self.terms_of(derivation, source).is_some())
    }
}
