//! Text for people, before it is rendered for a terminal, as Markdown or for a model. All strings are plain text.

/// How a column is rendered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// Always whole.
    Plain,
    /// Whole, and aligned to the right.
    Number,
    /// On one line, and truncated if the terminal is narrow.
    Clipped,
    /// Whole, over several lines if the terminal is narrow.
    Wrapped,
    /// Whole, to be copied. As the last column it moves to its own line if the terminal is narrow.
    Code,
}

#[derive(Debug, Clone)]
pub(super) struct TextTable {
    pub columns: Vec<(String, Style)>,
    pub rows: Vec<Vec<String>>,
}

#[derive(Debug, Clone)]
pub(super) enum Block {
    Title(String),
    Heading(String),
    Text(String),
    Table(TextTable),
    /// Markdown that an op's script wrote. Its tokens are already counted, so it is not changed.
    Markdown(String),
    Code {
        language: &'static str,
        text: String,
    },
}

/// Titles, paragraphs, tables and code.
#[derive(Debug, Clone, Default)]
pub struct Document(pub(super) Vec<Block>);

impl Document {
    /// Adds a title.
    pub fn title(&mut self, text: impl Into<String>) {
        self.0.push(Block::Title(text.into()));
    }

    /// Adds a heading below a title.
    pub fn heading(&mut self, text: impl Into<String>) {
        self.0.push(Block::Heading(text.into()));
    }

    /// Adds a paragraph with one sentence or item on each line, unless there is none.
    pub fn lines(&mut self, lines: impl IntoIterator<Item = impl Into<String>>) {
        let lines: Vec<String> = lines.into_iter().map(|line| line.into().replace('\n', " ")).collect();
        if !lines.is_empty() {
            self.0.push(Block::Text(lines.join("\n")));
        }
    }

    /// Adds a table, unless it has no columns.
    pub fn table<'a>(
        &mut self,
        columns: impl IntoIterator<Item = (&'a str, Style)>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) {
        let columns: Vec<_> = columns.into_iter().map(|(title, style)| (title.to_owned(), style)).collect();
        if !columns.is_empty() {
            self.0.push(Block::Table(TextTable { columns, rows: rows.into_iter().collect() }));
        }
    }

    /// Adds a table without those of its columns that are empty in every row.
    pub fn sparse_table(&mut self, columns: &[(&str, Style)], rows: Vec<Vec<String>>) {
        let used: Vec<usize> =
            (0..columns.len()).filter(|&at| rows.iter().any(|row| !row[at].is_empty())).collect();
        let rows = rows.iter().map(|row| used.iter().map(|&at| row[at].clone()).collect());
        self.table(used.iter().map(|&at| columns[at]), rows);
    }

    /// Adds a block of code.
    pub fn code(&mut self, language: &'static str, text: impl Into<String>) {
        self.0.push(Block::Code { language, text: text.into() });
    }

    /// Adds Markdown whose text is already escaped, unless there is none.
    #[doc(hidden)]
    pub fn verbatim(&mut self, markdown: String) {
        self.0.extend((!markdown.is_empty()).then_some(Block::Markdown(markdown)));
    }

    /// Whether it is only code or ready Markdown, which is copied whole and so has no room for remarks.
    #[doc(hidden)]
    pub fn is_verbatim(&self) -> bool {
        self.0.iter().all(|block| matches!(block, Block::Markdown(_) | Block::Code { .. }))
    }

    /// Adds another document.
    pub fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}
