//! Renders a document as GitHub's Markdown.

use prlake_udfs::markdown::{escape, longest_backticks, printable};

use crate::document::{Block, Document, Style, TextTable};

/// GitHub drops a job summary of over 1 MiB, so tables end before that.
const MAX_BYTES: usize = 900 << 10;

impl Document {
    /// The document as Markdown.
    pub fn markdown(&self) -> String {
        let mut out = String::new();
        for block in &self.0 {
            out += if out.is_empty() { "" } else { "\n" };
            match block {
                Block::Title(text) => out += &format!("## {}\n", escape(text)),
                Block::Heading(text) => out += &format!("### {}\n", escape(text)),
                Block::Text(text) => {
                    out += &(text.lines().map(paragraph).collect::<Vec<_>>().join("\\\n") + "\n")
                }
                Block::Markdown(text) => out += &printable(text),
                Block::Table(table) => push_table(&mut out, table),
                Block::Code { language, text } => {
                    let fence = "`".repeat(longest_backticks(text).max(2) + 1);
                    out += &format!("{fence}{language}\n{}\n{fence}\n", printable(text.trim_end()));
                }
            }
        }
        out
    }
}

/// At the start of a line, more characters have a meaning.
fn paragraph(line: &str) -> String {
    let line = escape(line.trim_start());
    if line.starts_with(['#', '-', '+', '=']) { format!("\\{line}") } else { line }
}

fn push_table(out: &mut String, table: &TextTable) {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    *out += &line(table.columns.iter().map(|column| escape(&column.0)).collect());
    *out += &line(
        table
            .columns
            .iter()
            .map(|column| if column.1 == Style::Number { "--:" } else { "---" }.into())
            .collect(),
    );
    for (number, row) in table.rows.iter().enumerate() {
        if out.len() > MAX_BYTES {
            *out += &format!(
                "\n{} more rows do not fit; `--format csv` has them all.\n",
                table.rows.len() - number
            );
            return;
        }
        let cells = row.iter().zip(&table.columns).map(|(cell, column)| match column.1 {
            Style::Code if !cell.is_empty() && !cell.contains(['`', '|', '\n']) => {
                format!("`{}`", printable(cell))
            }
            _ => escape(cell),
        });
        *out += &line(cells.collect());
    }
}
