//! Hunk presence, and the keys that let SQL join edits with edits and lines with files.

use std::sync::Arc;

use datafusion::arrow::array::{
    ArrayRef, AsArray, BooleanArray, Float64Array, Int64Array, ListArray, StringArray, StringViewArray,
    StructArray,
};
use datafusion::arrow::buffer::NullBuffer;
use datafusion::arrow::datatypes::DataType::{self, Boolean, Float64, Int64, Utf8, Utf8View};
use datafusion::arrow::datatypes::{Field, Fields, Int64Type};
use datafusion::common::{Result, exec_err};
use foldhash::HashMap;
use prlake_text::diff::{BlockCounts, Hunk, PatchId, Presence, Side, Text, distinctive_keys};

use crate::{Cell, Function, Manual, list_of};

fn presence_fields() -> Fields {
    let fields = [
        ("state", Utf8),
        ("exact", Boolean),
        ("fit", Float64),
        ("context", Float64),
        ("removed", Float64),
        ("added", Float64),
        ("words", Float64),
        ("other_words", Int64),
        ("line", Int64),
        ("symbol_found", Boolean),
    ];
    fields.into_iter().map(|(name, kind)| Field::new(name, kind, true)).collect()
}

pub fn hunk_presence() -> Function {
    let manual = Manual {
        syntax: "hunk_presence(hunk, text)",
        about: "Looks for a hunk in a file, anchored on its context and function, and tolerant of \
                whitespace and small adaptations. `state` is `present` (the edit is made), `absent` \
                (the old code is there), `diverged` (the place holds neither) or `missing` (no such \
                place). `exact` says that the match is line for line, and `line` where it is. \
                `context`, `removed` and `added` are the shares of those parts found there, `fit` \
                that of the closer side, and `words` that of the words which the edit \
                takes out. `other_words` counts the words there that the hunk lacks. \
                `symbol_found` says whether the file defines the function in the header.",
        example: r"SELECT hunk_presence(E' let n = len(items);\n-return total / n;\n+return total / max(n, 1);\n }', E'let n = len(items);\nreturn total / n;\n}')['state'] AS state",
    };
    Function::new(manual, [Utf8View, Utf8View], DataType::Struct(presence_fields()), |args| {
        let hunks = args[0].as_string_view();
        let mut found: Vec<Option<Presence>> = vec![None; args[0].len()];
        for (text, rows) in rows_by_text(args[1].as_string_view()) {
            let text = Text::new(text);
            for row in rows.into_iter().filter(|&row| args[0].is_valid(row)) {
                found[row] = Some(text.presence(&Hunk::parse(hunks.value(row))));
            }
        }
        presence_array(&found)
    })
}

pub fn hunk_blocks() -> Function {
    let manual = Manual {
        syntax: "hunk_blocks(hunk, text, line)",
        about: "Checks each run of edited lines in a hunk, near the `line` that `hunk_presence` found. It counts \
                those that are `made`, `unmade`, `doubled` (the new lines stand beside the old) and `replaced` \
                (other code stands where the hunk only deletes). A run with no clear place is not counted.",
        example: r"SELECT hunk_blocks(E' let size = len(items);\n-check(size);\n+check_bounds(size);\n return total / size;', E'let size = len(items);\ncheck(size);\ncheck_bounds(size);\nreturn total / size;', 2)['doubled'] AS doubled",
    };
    Function::new(manual, [Utf8View, Utf8View, Int64], BlockCounts::data_type(), |args| {
        let hunks = args[0].as_string_view();
        let mut counts: Vec<Option<BlockCounts>> = vec![None; args[0].len()];
        for (text, rows) in rows_by_text(args[1].as_string_view()) {
            let text = Text::new(text);
            for row in rows.into_iter().filter(|&row| args[0].is_valid(row)) {
                let line = i64::read(&args[2], row).and_then(|line| usize::try_from(line).ok());
                counts[row] = line.map(|line| text.block_counts(&Hunk::parse(hunks.value(row)), line));
            }
        }
        Ok(BlockCounts::array(counts.iter().map(Option::as_ref)))
    })
}

/// Groups rows so that each text is indexed once. A join repeats one buffer in neighbouring rows,
/// and those are not even hashed.
fn rows_by_text(texts: &StringViewArray) -> Vec<(&str, Vec<usize>)> {
    let mut groups: Vec<(&str, Vec<usize>)> = Vec::new();
    let mut group_of: HashMap<&str, usize> = HashMap::default();
    let mut previous: Option<(&str, usize)> = None;
    for (row, text) in texts.iter().enumerate() {
        let Some(text) = text else { continue };
        let group = match previous {
            Some((same, group)) if std::ptr::eq(same, text) => group,
            _ => *group_of.entry(text).or_insert_with(|| {
                groups.push((text, Vec::new()));
                groups.len() - 1
            }),
        };
        groups[group].1.push(row);
        previous = Some((text, group));
    }
    groups
}

fn presence_array(found: &[Option<Presence>]) -> Result<ArrayRef> {
    let rows = || found.iter().map(Option::as_ref);
    let shares = |share: fn(&Presence) -> Option<f32>| -> ArrayRef {
        let rounded = |share: f32| (f64::from(share) * 100.0).round() / 100.0;
        Arc::new(rows().map(|row| share(row?).map(rounded)).collect::<Float64Array>())
    };
    let columns: Vec<ArrayRef> = vec![
        Arc::new(rows().map(|row| Some(row?.state.as_str())).collect::<StringArray>()),
        Arc::new(rows().map(|row| Some(row?.exact)).collect::<BooleanArray>()),
        shares(|row| Some(row.fit)),
        shares(|row| Some(row.context)),
        shares(|row| row.removed),
        shares(|row| row.added),
        shares(|row| row.words),
        Arc::new(rows().map(|row| Some(row?.other_words? as i64)).collect::<Int64Array>()),
        Arc::new(rows().map(|row| Some(row?.line? as i64)).collect::<Int64Array>()),
        Arc::new(rows().map(|row| row?.symbol_found).collect::<BooleanArray>()),
    ];
    let nulls: NullBuffer = rows().map(|row| row.is_some()).collect();
    Ok(Arc::new(StructArray::try_new(presence_fields(), columns, Some(nulls))?))
}

pub fn hunk_lines() -> Function {
    let manual = Manual {
        syntax: "hunk_lines(hunk, side)",
        about: "The lines of a hunk as plain text. `side` is `added`, `removed`, `context`, `before`, `after` or `all`.",
        example: r"SELECT hunk_lines(E' a\n-b\n+c', 'added') AS added",
    };
    Function::new(manual, [Utf8View, Utf8View], Utf8, |args| {
        let rows = args[0].as_string_view().iter().zip(args[1].as_string_view());
        let texts = rows.map(|row| {
            let (Some(hunk), Some(side)) = row else { return Ok(None) };
            let hunk = Hunk::parse(hunk);
            let lines: Vec<&str> = match side {
                "added" => hunk.side(Side::Added).collect(),
                "removed" => hunk.side(Side::Removed).collect(),
                "context" => hunk.side(Side::Context).collect(),
                "before" => hunk.image(Side::Removed).collect(),
                "after" => hunk.image(Side::Added).collect(),
                "all" => hunk.lines.iter().map(|line| line.1).collect(),
                _ => {
                    return exec_err!(
                        "hunk_lines has no side {side:?}; use added, removed, context, before, after or all"
                    );
                }
            };
            Ok(Some(lines.join("\n")))
        });
        Ok(Arc::new(texts.collect::<Result<StringArray>>()?))
    })
}

pub fn patch_id() -> Function {
    let manual = Manual {
        syntax: "patch_id(diff)",
        about: "An id of the lines that a hunk or diff removes and adds. Paths, context, order and \
                whitespace do not count. Null if no line comes or goes.",
        example: r"SELECT patch_id(E' a\n-x = 1\n+x = 2') = patch_id(E' b\n-x=1\n+x=2') AS same",
    };
    Function::new(manual, [Utf8View], Utf8, |args| {
        let ids = args[0].as_string_view().iter().map(|diff| {
            let mut id = PatchId::default();
            id.add(&Hunk::parse(diff?));
            id.finish()
        });
        Ok(Arc::new(ids.collect::<StringArray>()))
    })
}

fn keys_function(manual: Manual, keys: fn(&str) -> Vec<i64>) -> Function {
    Function::new(manual, [Utf8View], list_of(Int64), move |args| {
        let lists = args[0].as_string_view().iter().map(|text| Some(keys(text?).into_iter().map(Some)));
        Ok(Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(lists)))
    })
}

pub fn edit_keys() -> Function {
    let manual = Manual {
        syntax: "edit_keys(hunk)",
        about: "One key for each pair of neighbouring words that a hunk gains, and the negated key \
                for each that it loses. Hunks that make the same edit share keys even where the \
                rest of the line differs, and a revert has the opposite keys.",
        example: r"SELECT edit_keys(E'-if a < b {\n+if a <= b {') = edit_keys(E'-while a < b:\n+while a <= b:') AS same",
    };
    keys_function(manual, |hunk| Hunk::parse(hunk).edit_keys())
}

pub fn line_keys() -> Function {
    let manual = Manual {
        syntax: "line_keys(text)",
        about: "One key for each distinct line of 14 or more characters, whitespace aside. A join \
                on them finds the file that code has moved to.",
        example: r"SELECT cardinality(line_keys(E'}\nlet total = a + b + c;\n  let total = a+b+c;')) AS lines",
    };
    keys_function(manual, distinctive_keys)
}
