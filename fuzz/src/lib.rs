//! The fuzz targets. No input may cause a panic, and some targets also check properties of the results.

use std::sync::{Arc, LazyLock};

use datafusion::arrow::datatypes::{DataType, Field};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{ColumnarValue, ScalarFunctionArgs, ScalarUDFImpl};
use prlake_datasets::lake::Snapshot;
use prlake_datasets::parsers;
use prlake_udfs::{Function, Version};

/// A name, and what is done with an input.
pub type Target = (&'static str, fn(&[u8]));

/// Every target.
pub const TARGETS: [Target; 5] = [
    ("messages", messages),
    ("diffs", diffs),
    ("versions", versions),
    ("traces", traces),
    ("snapshots", snapshots),
];

/// An input holds two texts, separated by a form feed.
fn texts(input: &[u8]) -> (String, String) {
    let text = String::from_utf8_lossy(input);
    let (first, second) = text.split_once('\x0c').unwrap_or((&text, ""));
    (first.to_owned(), second.to_owned())
}

/// Calls a SQL function as a query would.
fn call(name: &str, values: &[ScalarValue]) {
    static FUNCTIONS: LazyLock<Vec<Function>> = LazyLock::new(prlake_udfs::pure_functions);
    let function = FUNCTIONS.iter().find(|function| function.name() == name).expect("a function of prlake");
    let given: Vec<DataType> = values.iter().map(ScalarValue::data_type).collect();
    let types = function.coerce_types(&given).expect("fitting arguments");
    let field = |kind: DataType| Arc::new(Field::new("", kind, true));
    let typed = values.iter().zip(&types).map(|(value, kind)| value.cast_to(kind).expect("a castable value"));
    let arguments = ScalarFunctionArgs {
        args: typed.map(ColumnarValue::Scalar).collect(),
        arg_fields: types.iter().cloned().map(field).collect(),
        number_rows: 1,
        return_field: field(function.return_type(&types).expect("a type")),
        config_options: Arc::default(),
    };
    function.invoke_with_args(arguments).expect("an answer for any text");
}

fn messages(input: &[u8]) {
    let message = String::from_utf8_lossy(input);
    assert!(parsers::titles_in(&message).iter().all(|title| message.contains(title)));
    for name in ["blamed_changes", "closed_issues"] {
        call(name, &[message.as_ref().into()]);
    }
}

fn diffs(input: &[u8]) {
    let (first, second) = texts(input);
    for name in ["diff_hunks", "patch_id", "edit_keys", "hunk_symbols", "line_keys"] {
        call(name, &[first.as_str().into()]);
    }
    call("hunk_presence", &[first.as_str().into(), second.as_str().into()]);
    let hunks = parsers::hunks_between(&first, &second);
    let growth: i64 = hunks.iter().map(|hunk| hunk.additions - hunk.deletions).sum();
    let lines = |text: &str| text.split_inclusive('\n').count() as i64;
    assert_eq!((growth, hunks.is_empty()), (lines(&second) - lines(&first), first == second));
    for hunk in &hunks {
        call("hunk_presence", &[hunk.hunk.as_str().into(), second.as_str().into()]);
    }
}

fn versions(input: &[u8]) {
    let (first, second) = texts(input);
    parsers::is_release_branch(&first, &second);
    call("file_class", &[first.as_str().into()]);
    if let (Some(a), Some(b)) = (Version::parse(&first), Version::parse(&second)) {
        assert_eq!(Version::parse(&a.dotted()).map(|again| again.numbers), Some(a.numbers.clone()));
        if a.numbers.len() == b.numbers.len() && a.numbers < b.numbers {
            assert!(a.key() < b.key(), "{a:?} sorts after {b:?}");
        }
    }
}

fn traces(input: &[u8]) {
    let text = ScalarValue::from(String::from_utf8_lossy(input).as_ref());
    for name in ["code_references", "task_terms", "search_terms", "tokens"] {
        call(name, std::slice::from_ref(&text));
    }
    call("checked_names", &[text, true.into()]);
}

fn snapshots(input: &[u8]) {
    let Ok(snapshot) = Snapshot::parse("snapshot", input) else { return };
    for state in snapshot.repos.values() {
        state.has_terms();
        state.tables.values().flatten().for_each(|file| drop(file.reading_path()));
    }
    let json = serde_json::to_vec(&Snapshot { format: 1, ..snapshot.clone() }).expect("JSON");
    assert_eq!(Snapshot::parse("snapshot", &json).expect("what was written").repos, snapshot.repos);
}
