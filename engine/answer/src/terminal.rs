//! Renders a document for a terminal.

use prlake_udfs::markdown::printable;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::document::{Block, Document, Style, TextTable};

const GAP: &str = "  ";
/// A title that is truncated to less than this says too little.
const NARROWEST_CLIPPED: usize = 32;
const NARROWEST_WRAPPED: usize = 12;

/// What a terminal can show. The default is a file or a pipe.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Terminal {
    /// Its columns, if lines have to fit.
    pub width: Option<usize>,
    /// Whether headings may be bold.
    pub has_style: bool,
}

impl Document {
    /// The document as plain text.
    pub fn for_terminal(&self, terminal: Terminal) -> String {
        let width = terminal.width.unwrap_or(usize::MAX);
        let paragraph = |text: &str| wrap(&printable(text), width).join("\n");
        let mut out = String::new();
        let mut follows_heading = true;
        for block in &self.0 {
            out += if follows_heading { "" } else { "\n" };
            out += &match block {
                Block::Title(text) | Block::Heading(text) if terminal.has_style => {
                    format!("\x1b[1m{}\x1b[0m", paragraph(text))
                }
                Block::Title(text) | Block::Heading(text) | Block::Text(text) => paragraph(text),
                Block::Table(table) => table_lines(table, width).join("\n"),
                Block::Code { text, .. } | Block::Markdown(text) => printable(text.trim_end()),
            };
            out.push('\n');
            follows_heading = matches!(block, Block::Heading(_));
        }
        out
    }
}

/// The length in bytes of as much of `text` as fits.
fn fitting_bytes(text: &str, width: usize) -> usize {
    let mut used = 0;
    let overflows = |&(at, c): &(usize, char)| {
        used += c.width().unwrap_or(0);
        used > width && at > 0
    };
    text.char_indices().find(overflows).map_or(text.len(), |(at, _)| at)
}

fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for mut rest in text.split('\n') {
        loop {
            let end = fitting_bytes(rest, width);
            if end == rest.len() {
                break lines.push(rest.to_owned());
            }
            let space = if rest[end..].starts_with(' ') { Some(end) } else { rest[..end].rfind(' ') };
            let (line, next) = rest.split_at(space.filter(|&at| at > 0).unwrap_or(end));
            lines.push(line.to_owned());
            rest = next.trim_start();
        }
    }
    lines
}

fn clip(text: &str, width: usize) -> String {
    let text = text.replace('\n', " ");
    if text.width() <= width {
        text
    } else {
        format!("{}…", &text[..fitting_bytes(&text, width.saturating_sub(1))])
    }
}

/// Narrows the widest of the clipped and wrapped columns. False if the row still does not fit.
fn shrink(widths: &mut [usize], columns: &[(String, Style)], room: usize) -> bool {
    let least = |at: usize| match columns[at].1 {
        Style::Clipped => NARROWEST_CLIPPED,
        Style::Wrapped => NARROWEST_WRAPPED,
        _ => usize::MAX,
    };
    for (at, width) in widths.iter_mut().enumerate() {
        *width = (*width).min(room.max(least(at)));
    }
    while widths.iter().sum::<usize>() + GAP.len() * (widths.len() - 1) > room {
        match (0..widths.len()).filter(|&at| widths[at] > least(at)).max_by_key(|&at| widths[at]) {
            Some(widest) => widths[widest] -= 1,
            None => return false,
        }
    }
    true
}

fn table_lines(table: &TextTable, room: usize) -> Vec<String> {
    let titles: Vec<String> = table.columns.iter().map(|column| column.0.clone()).collect();
    let rows: Vec<Vec<String>> = [&titles]
        .into_iter()
        .chain(&table.rows)
        .map(|row| row.iter().map(|cell| printable(cell)).collect())
        .collect();
    let widest = |at: usize| {
        rows.iter().flat_map(|row| row[at].lines()).map(UnicodeWidthStr::width).max().unwrap_or(0)
    };
    let natural: Vec<usize> = (0..titles.len()).map(widest).collect();
    let mut widths = natural.clone();
    if !shrink(&mut widths, &table.columns, room)
        && titles.len() > 1
        && table.columns[titles.len() - 1].1 == Style::Code
    {
        widths = natural[..titles.len() - 1].to_vec();
        shrink(&mut widths, &table.columns, room);
    }

    let mut lines = Vec::new();
    for (number, row) in rows.iter().enumerate() {
        let cells = widths.iter().enumerate().map(|(at, &width)| match table.columns[at].1 {
            Style::Clipped => vec![clip(&row[at], width)],
            _ => wrap(&row[at], width),
        });
        let cells: Vec<Vec<String>> = cells.collect();
        for line in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
            let padded = cells.iter().enumerate().map(|(at, cell)| {
                let text = cell.get(line).map_or("", String::as_str);
                let is_number = table.columns[at].1 == Style::Number;
                let is_padded = is_number || at + 1 < cells.len();
                let padding = " ".repeat(if is_padded { widths[at].saturating_sub(text.width()) } else { 0 });
                if is_number { padding + text } else { format!("{text}{padding}") }
            });
            lines.push(padded.collect::<Vec<_>>().join(GAP).trim_end().to_owned());
        }
        match row.get(widths.len()) {
            _ if number == 0 => lines
                .push(widths.iter().map(|&width| "-".repeat(width.min(120))).collect::<Vec<_>>().join(GAP)),
            Some(moved) if !moved.is_empty() => lines.push(format!("{}{GAP}{moved}", " ".repeat(widths[0]))),
            _ => {}
        }
    }
    lines
}
