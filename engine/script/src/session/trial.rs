//! `trial_pick` and `pick_conflicts`, which try a cherry-pick in memory: of one file, and of a whole commit.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, StructArray};
use datafusion::arrow::datatypes::{DataType, Field, Fields};
use prlake_datasets::git::{Edit, Mirror, Pick};
use prlake_datasets::tables::Cell;
use prlake_udfs::{Function, Manual, text_list};

fn fields() -> Fields {
    vec![Field::new("is_clean", DataType::Boolean, true), Field::new("needs", text_list(), true)].into()
}

/// Reads `<change> <old blob> <new blob>`, where `-` is no blob.
fn earlier_edit(text: &str) -> Option<Edit> {
    let mut words = text.split(' ').map(|word| Some(word.to_owned()).filter(|word| word != "-"));
    Some(Edit { merge_sha: words.next()??, old_blob: words.next()?, new_blob: words.next()? })
}

pub(super) fn trial_pick(mirror: Option<Mirror>) -> Function {
    let manual = Manual {
        syntax: "trial_pick(our_blob, old_blob, new_blob, earlier)",
        about: "Whether one file's edit merges into `our_blob`, and else which of the `earlier` edits it \
                needs first. Null with no mirror.",
        example: "",
    };
    let arguments = [DataType::Utf8, DataType::Utf8, DataType::Utf8, text_list()];
    Function::new(manual, arguments, DataType::Struct(fields()), move |args| {
        let pick = |row| {
            let blob = |column: usize| String::read(&args[column], row);
            let earlier = Vec::<String>::read(&args[3], row).unwrap_or_default();
            Pick {
                ours: blob(0),
                fix: Edit { merge_sha: String::new(), old_blob: blob(1), new_blob: blob(2) },
                earlier: earlier.iter().filter_map(|text| earlier_edit(text)).collect(),
            }
        };
        let picks: Vec<Pick> = (0..args[0].len()).map(pick).collect();
        let done = mirror.as_ref().map_or_else(|| vec![None; picks.len()], |mirror| mirror.try_picks(&picks));
        let columns: Vec<ArrayRef> = vec![
            bool::array(done.iter().map(|trial| Some(&trial.as_ref()?.is_clean))),
            Vec::<String>::array(done.iter().map(|trial| Some(&trial.as_ref()?.needs))),
        ];
        Ok(Arc::new(StructArray::try_new(
            fields(),
            columns,
            Some(done.iter().map(Option::is_some).collect()),
        )?))
    })
}

pub(super) fn pick_conflicts(mirror: Option<Mirror>) -> Function {
    let manual = Manual {
        syntax: "pick_conflicts(tip_sha, sha)",
        about: "The files at which git stops when it picks a commit, with renames as git sees them. Null with no mirror.",
        example: "",
    };
    Function::new(manual, [DataType::Utf8, DataType::Utf8], text_list(), move |args| {
        let id = |column: usize, row| String::read(&args[column], row).unwrap_or_default();
        let picks: Vec<_> = (0..args[0].len()).map(|row| (id(0, row), id(1, row))).collect();
        let found =
            mirror.as_ref().map_or_else(|| vec![None; picks.len()], |mirror| mirror.pick_conflicts(&picks));
        Ok(Vec::<String>::array(found.iter().map(Option::as_ref)))
    })
}
