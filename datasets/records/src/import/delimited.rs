//! Reads CSV, whatever its separator and wherever its header.

use csv::{ReaderBuilder, StringRecord};

use super::{Headings, RawRecord, RawValue};

/// How many lines of title may stand above the header.
const MAX_TITLE_LINES: usize = 20;

fn rows(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let reader = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes());
    reader.into_records().flatten()
}

/// A space between the separator and an opening quote would make the quote part of the value.
fn without_padding(text: &str, separator: u8) -> String {
    let (mut normalized, mut is_quoted, mut is_at_start) = (String::with_capacity(text.len()), false, true);
    let mut has_opened = false;
    for c in text.chars() {
        match c {
            ' ' if is_at_start => continue,
            '"' if is_at_start || has_opened => (is_quoted, has_opened) = (!is_quoted, true),
            _ => {}
        }
        is_at_start = !is_quoted && (c == '\n' || c == char::from(separator));
        has_opened &= !is_at_start;
        normalized.push(c);
    }
    // A trailing NUL tells `read` that a quote was never closed.
    normalized.extend(is_quoted.then_some('\0'));
    normalized
}

/// The header's headings, and the records below it.
pub(super) fn read(text: &str, headings: &Headings) -> Result<(Vec<String>, Vec<RawRecord>), String> {
    let candidates = [b'|', b'\t', b';', b','].into_iter().flat_map(|separator| {
        rows(text, separator).take(MAX_TITLE_LINES + 1).enumerate().map(move |(at, row)| {
            let known = row.iter().filter(|cell| headings.field(cell).is_some()).count();
            ((known, std::cmp::Reverse(at), row.len()), separator)
        })
    });
    let Some(((_, std::cmp::Reverse(titles), _), separator)) = candidates.max_by_key(|candidate| candidate.0)
    else {
        return Ok(Default::default());
    };
    let text = without_padding(text, separator);
    // An exporter may end every row with a separator. If only some rows are too long, an unquoted value was
    // split.
    let lengths: Vec<usize> = rows(&text, separator).skip(titles + 1).map(|row| row.len()).collect();
    let is_even = lengths.len() > 1 && lengths.iter().all(|&length| length == lengths[0]);
    let mut rows = rows(&text, separator).skip(titles).peekable();
    let header: Vec<String> =
        rows.next().unwrap_or_default().iter().map(|heading| heading.trim().to_owned()).collect();
    let (mut records, mut counted, mut line) = (Vec::new(), 0, 1);
    while let Some(row) = rows.next() {
        // Count lines here: the CSV reader gives the number of the first empty line before a row.
        let from = row.position().map_or(0, |position| position.byte() as usize);
        let start = text.len() - text[from..].trim_start_matches('\n').len();
        line += text[counted..start].matches('\n').count();
        counted = start;
        let is_last = rows.peek().is_none();
        if row.iter().all(|cell| cell.trim().is_empty())
            || row.iter().map(str::trim).eq(header.iter().map(String::as_str))
        {
            continue;
        }
        if is_last && text.ends_with('\0') {
            return Err(format!("line {line}: a quote opens and never closes; close it"));
        }
        let is_headed = |at: usize| header.get(at).is_some_and(|heading| !heading.is_empty() || at == 0);
        if (row.len() > header.len() && !is_even)
            || row.iter().enumerate().any(|(at, cell)| !is_headed(at) && !cell.trim().is_empty())
        {
            let separator = char::from(separator);
            return Err(format!(
                "line {line}: a value has no heading; put a value that has {separator:?} in quotes"
            ));
        }
        if is_last && row.len() < header.len() && !text.ends_with('\n') {
            return Err(format!(
                "line {line}: it has {} of {} values and no line end, so the file may be cut; save it again",
                row.len(),
                header.len()
            ));
        }
        let cells =
            header.iter().zip(&row).map(|(heading, cell)| (heading.clone(), RawValue::Text(cell.to_owned())));
        records.push(RawRecord { location: format!("line {line}"), cells: cells.collect() });
    }
    Ok((header, records))
}
