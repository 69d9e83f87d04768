//! Reads the values of one record. Each error names the record's location in its file.

use std::collections::BTreeMap;

use prlake_lake::tables::Timestamp;

use super::{RawValue, RecordFile};
use crate::{Error, Result, dates};

pub(crate) struct Record<'a> {
    pub(super) file: &'a RecordFile,
    pub location: &'a str,
    pub(super) cells: &'a BTreeMap<&'static str, Vec<RawValue>>,
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Parses a whole number. It may have a leading `#` or `!`, thousands separators, or the `.0` that a data
/// frame adds.
pub(crate) fn whole_number(text: &str) -> Option<i64> {
    let text = text.trim_start_matches(['#', '!']);
    let groups: Vec<&str> =
        text.strip_suffix(".0").unwrap_or(text).split([',', '.', '\u{a0}', '\u{202f}']).collect();
    let is_grouped =
        groups.iter().enumerate().all(|(at, group)| is_digits(group) && (at == 0 || group.len() == 3));
    groups.concat().parse::<u32>().ok().filter(|_| is_grouped).map(i64::from)
}

impl Record<'_> {
    pub fn invalid(&self, cause: impl std::fmt::Display) -> Error {
        Error::File { origin: self.file.origin.clone(), cause: format!("{}: {cause}", self.location) }
    }

    fn cells(&self, field: &str) -> &[RawValue] {
        self.cells.get(field).map_or(&[], Vec::as_slice)
    }

    pub fn text(&self, field: &str) -> Result<Option<String>> {
        match self.cells(field) {
            [first, rest @ ..] if rest.iter().any(|other| other.text() != first.text()) => {
                Err(self.invalid(format!("{field} has several values; keep one")))
            }
            cells => Ok(cells.first().map(|cell| cell.text().to_owned())),
        }
    }

    pub fn required(&self, field: &str) -> Result<String> {
        self.text(field)?
            .ok_or_else(|| self.invalid(format!("it has no {field}; add one, or remove the row")))
    }

    /// The values of all of a field's columns. One cell may hold several, as JSON or between separators.
    pub fn list(&self, field: &str) -> Vec<String> {
        let mut items: Vec<String> = Vec::new();
        for cell in self.cells(field) {
            let inner =
                cell.text().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(cell.text());
            let parts: Vec<&str> = match cell {
                RawValue::Item(_) => vec![cell.text()],
                _ => inner
                    .split([',', ';', '|', '\n'])
                    .map(|item| item.trim().trim_matches(['"', '\'']))
                    .collect(),
            };
            for item in parts {
                if !item.is_empty() && !items.iter().any(|known| known == item) {
                    items.push(item.to_owned());
                }
            }
        }
        items
    }

    /// A list of values that contain digits. These may also be separated by spaces.
    fn numbered_list(&self, field: &str) -> Vec<String> {
        let split = |item: &String| {
            let is_list = item.split(' ').all(|word| word.contains(|c: char| c.is_ascii_digit()));
            if is_list { item.split(' ').map(str::to_owned).collect() } else { vec![item.clone()] }
        };
        self.list(field).iter().flat_map(split).collect()
    }

    /// A list of numbers or keys. `1,204` may be one number or two.
    pub fn keys(&self, field: &str) -> Result<Vec<String>> {
        match self.cells(field).iter().map(RawValue::text).find(|text| text.contains(',') && whole_number(text).is_some()) {
            Some(text) => Err(self.invalid(format!("{field} has {text}, which may be one number or several; remove the comma, or add a space after it"))),
            None => Ok(self.numbered_list(field)),
        }
    }

    /// Refuses a version that a spreadsheet or JSON has stored as a number.
    fn check_versions(&self, field: &str) -> Result<()> {
        self.cells(field).iter().try_for_each(|cell| match (cell, cell.text().split_once(',')) {
            (RawValue::Fraction(text), _) => Err(self.invalid(format!("{field} is the number {text}, which may have lost a zero; write it as text"))),
            (_, Some((major, minor))) if is_digits(major) && is_digits(minor) => {
                Err(self.invalid(format!("{field} has {major},{minor}; write the version {major}.{minor}, or the two versions \"{major}, {minor}\"")))
            }
            _ => Ok(()),
        })
    }

    pub fn version(&self, field: &str) -> Result<Option<String>> {
        self.check_versions(field).and_then(|()| self.text(field))
    }

    pub fn versions(&self, field: &str) -> Result<Vec<String>> {
        self.check_versions(field).map(|()| self.numbered_list(field))
    }

    pub fn number(&self, field: &str) -> Result<Option<i64>> {
        let read = |text: String| {
            whole_number(&text)
                .ok_or_else(|| self.invalid(format!("{field} takes a whole number, not {text:?}")))
        };
        self.text(field)?.map(read).transpose()
    }

    pub fn boolean(&self, field: &str) -> Result<Option<bool>> {
        let read = |text: String| match text.to_lowercase().as_str() {
            "true" | "yes" | "y" | "x" | "1" | "wahr" | "vrai" => Ok(true),
            "false" | "no" | "n" | "0" | "falsch" | "faux" => Ok(false),
            _ => Err(self.invalid(format!("{field} takes true or false, not {text:?}"))),
        };
        self.text(field)?.map(read).transpose()
    }

    /// A field whose name ends in `_at`. The file's other dates may show how to read it.
    pub fn date(&self, field: &str) -> Result<Option<Timestamp>> {
        let read = |text: String| {
            let date = self.file.order().and_then(|order| dates::parse_in_order(&text, order));
            date.map_or_else(|| dates::parse(&text), Ok).map_err(|cause| self.invalid(cause))
        };
        self.text(field)?.map(read).transpose()
    }
}
