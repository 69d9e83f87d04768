//! Renders a document for a language model: in few tokens, and with code and names exactly as they are.

use prlake_udfs::markdown::{longest_backticks, printable, unescape};

use crate::document::{Block, Document, TextTable};

impl Document {
    /// The document as plain text, with no padding and no escapes.
    #[doc(hidden)]
    pub fn compact(&self) -> String {
        let mut out = String::new();
        for block in &self.0 {
            match block {
                Block::Title(text) | Block::Heading(text) => {
                    out += if out.is_empty() { "" } else { "\n" };
                    out += &format!("# {}\n", on_one_line(text));
                }
                Block::Text(text) => out += &(printable(text) + "\n"),
                Block::Markdown(text) => out += &(unescape(text).trim_end().to_owned() + "\n"),
                Block::Table(table) => push_table(&mut out, table),
                Block::Code { language, text } => {
                    let fence = "`".repeat(longest_backticks(text).max(2) + 1);
                    // A patch with spaces for its tabs would not apply.
                    let code: Vec<String> = text.trim_end_matches('\n').split('\t').map(printable).collect();
                    out += &format!("{fence}{language}\n{}\n{fence}\n", code.join("\t"));
                }
            }
        }
        out
    }
}

fn on_one_line(text: &str) -> String {
    printable(text).replace('\n', " ")
}

fn push_table(out: &mut String, table: &TextTable) {
    let titles: Vec<String> = table.columns.iter().map(|column| column.0.clone()).collect();
    for row in [&titles].into_iter().chain(&table.rows) {
        let used = row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        let cells: Vec<String> = row[..used].iter().map(|cell| on_one_line(cell)).collect();
        *out += &(cells.join(" | ") + "\n");
    }
}
