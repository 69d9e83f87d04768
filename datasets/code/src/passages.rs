//! Splits a text into the line ranges that a search can return.

use prlake_lake::tables::{Passage, Symbol};
use prlake_text::LineTokens;
use prlake_text::search::push_terms;

const LONGEST: usize = 80;
/// A shorter constant or type says too little by itself, and stays with its neighbours.
const SHORTEST_DATA: i64 = 5;

fn is_function(symbol: &Symbol) -> bool {
    ["function", "method"].contains(&symbol.kind.as_str())
}

/// The symbol that each line is read with. A comment or decorator goes with what follows it.
fn owners(lines: &[&str], symbols: &[Symbol]) -> Vec<Option<i64>> {
    let mut owners = vec![None; lines.len()];
    for symbol in symbols {
        let (mut start, end) = (symbol.start_line as usize - 1, (symbol.end_line as usize).min(lines.len()));
        let Some(&around) = owners.get(start) else { continue };
        let length = |symbol: &Symbol| symbol.end_line - symbol.start_line + 1;
        let is_in_short_function = around
            .map(|number: i64| &symbols[number as usize])
            .is_some_and(|outer| is_function(outer) && length(outer) <= LONGEST as i64);
        if is_in_short_function
            || (!is_function(symbol) && symbol.kind != "class" && length(symbol) < SHORTEST_DATA)
        {
            continue;
        }
        let is_lead = |line: &str| {
            ["//", "/*", "*", "# ", "#[", "@"].iter().any(|mark| line.trim_start().starts_with(mark))
        };
        while start > 0 && owners[start - 1] == around && is_lead(lines[start - 1]) {
            start -= 1;
        }
        owners[start..end].fill(Some(symbol.number));
    }
    owners
}

pub(super) fn split(blob_id: &str, lines: &[&str], symbols: &[Symbol], tokens: &LineTokens) -> Vec<Passage> {
    let numbered: Vec<(usize, Option<i64>)> = owners(lines, symbols).into_iter().enumerate().collect();
    let runs = numbered.chunk_by(|a, b| a.1 == b.1);
    let windows = runs.flat_map(|run| run.chunks(run.len().div_ceil(run.len().div_ceil(LONGEST))));
    let passage = |window: &[(usize, Option<i64>)]| {
        let mut written = window.iter().map(|line| line.0).filter(|&at| !lines[at].trim().is_empty());
        let first = written.next()?;
        let (last, symbol, mut terms) = (written.next_back().unwrap_or(first), window[0].1, String::new());
        let named =
            symbol.map_or(0, |number| push_terms(&symbols[number as usize].qualified_name, &mut terms));
        let own: usize = lines[first..=last].iter().map(|line| push_terms(line, &mut terms)).sum();
        terms.pop();
        (own > 0).then(|| Passage {
            blob_id: blob_id.to_owned(),
            start_line: first as i64 + 1,
            end_line: last as i64 + 1,
            symbol,
            tokens: tokens.within(first + 1..=last + 1) as i64,
            term_count: (named + own) as i64,
            terms,
        })
    };
    windows.filter_map(passage).collect()
}
