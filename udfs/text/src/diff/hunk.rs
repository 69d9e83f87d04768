//! Parses a hunk and says what it edits.

use foldhash::{HashMap, HashSet};

use super::definition_name;
use super::line::{for_each_phrase, is_comment, is_import, without_formatting, words};

/// Which image of a hunk a line belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// Both.
    Context,
    /// Only the before image.
    Removed,
    /// Only the after image.
    Added,
}

/// The most significant thing that a hunk edits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EditKind {
    /// Statements, or anything else that is not below.
    Code,
    /// Imports and includes.
    Import,
    /// Comments.
    Comment,
    /// Indentation, spacing, line breaks and blank lines.
    Whitespace,
}

impl EditKind {
    /// Which lines count for an edit of this kind. Backports reword comments and adapt imports, so those
    /// count only in a hunk that edits nothing else. As a result, code that was commented out is not
    /// present.
    pub(super) fn counted_lines(self) -> fn(&str) -> bool {
        match self {
            Self::Code => |text| !is_comment(text) && !is_import(text),
            _ => |_| true,
        }
    }

    /// The name that the tables use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Code => "code",
            Self::Import => "import",
            Self::Comment => "comment",
            Self::Whitespace => "whitespace",
        }
    }
}

/// One `@@` section of a unified diff. The header is optional.
#[derive(Debug, Default)]
pub struct Hunk<'a> {
    /// The name of the definition that the header shows.
    pub symbol: Option<&'a str>,
    /// The lines, without their prefix.
    pub lines: Vec<(Side, &'a str)>,
}

impl<'a> Hunk<'a> {
    /// Reads a hunk, or the hunks of a diff as one. File headers are skipped.
    pub fn parse(text: &'a str) -> Self {
        let mut hunk = Self::default();
        let mut in_file_header = text.starts_with("--- ") && text.contains("\n@@");
        for line in text.lines() {
            if let Some(header) = line.strip_prefix("@@") {
                in_file_header = false;
                let definition = header.split_once("@@").map(|(_, rest)| rest.trim_start());
                hunk.symbol = hunk.symbol.or(definition.and_then(definition_name));
            } else if line.starts_with("diff ") {
                in_file_header = true;
            } else if !in_file_header {
                match line.split_at_checked(1) {
                    Some(("+", rest)) => hunk.lines.push((Side::Added, rest)),
                    Some(("-", rest)) => hunk.lines.push((Side::Removed, rest)),
                    Some((" ", rest)) => hunk.lines.push((Side::Context, rest)),
                    _ if line.is_empty() => hunk.lines.push((Side::Context, line)),
                    _ => {}
                }
            }
        }
        hunk
    }

    /// The lines of one side.
    pub fn side(&self, side: Side) -> impl Iterator<Item = &'a str> {
        self.lines.iter().filter(move |line| line.0 == side).map(|line| line.1)
    }

    /// The lines of the image that `side` belongs to.
    pub fn image(&self, side: Side) -> impl Iterator<Item = &'a str> {
        self.lines.iter().filter(move |line| line.0 == side || line.0 == Side::Context).map(|line| line.1)
    }

    /// What the hunk edits.
    pub fn kind(&self) -> EditKind {
        let differs = |counts: fn(&str) -> bool| {
            // Most edits change how many letters there are, which shows without the context.
            let letters = |side| -> usize {
                let lines = self.side(side).filter(|text| counts(text));
                lines.map(|text| text.bytes().filter(u8::is_ascii_alphanumeric).count()).sum()
            };
            let text = |side| without_formatting(self.image(side).filter(|text| counts(text)));
            letters(Side::Removed) != letters(Side::Added) || text(Side::Removed) != text(Side::Added)
        };
        if differs(|text| !is_comment(text) && !is_import(text)) {
            EditKind::Code
        } else if differs(|text| !is_comment(text)) {
            EditKind::Import
        } else if differs(|_| true) {
            EditKind::Comment
        } else {
            EditKind::Whitespace
        }
    }

    /// How many more of each phrase there are after the edit, which is of `kind`, than before.
    pub(super) fn phrase_changes(&self, kind: EditKind) -> HashMap<u64, i32> {
        let counts = kind.counted_lines();
        let mut changes: HashMap<u64, i32> = HashMap::default();
        for &(side, text) in self.lines.iter().filter(|line| line.0 != Side::Context && counts(line.1)) {
            let step = if side == Side::Added { 1 } else { -1 };
            for_each_phrase(text, |phrase| *changes.entry(phrase).or_default() += step);
        }
        changes.retain(|_, change| *change != 0);
        changes
    }

    /// The words that the edit takes out.
    pub(super) fn replaced_words(&self) -> Vec<&'a str> {
        let of = |side| self.side(side).filter(|text| !is_comment(text)).flat_map(words);
        let kept: HashSet<&str> = of(Side::Added).collect();
        of(Side::Removed).filter(|word| !kept.contains(word)).collect()
    }

    /// One key per phrase: positive if the hunk gains it, negated if the hunk loses it.
    pub fn edit_keys(&self) -> Vec<i64> {
        let signed = |(phrase, change): (u64, i32)| ((phrase >> 1) as i64 | 1) * i64::from(change.signum());
        let mut keys: Vec<i64> = self.phrase_changes(self.kind()).into_iter().map(signed).collect();
        keys.sort_unstable();
        keys
    }
}
