//! Reads records from CSV with any separator, JSON Lines, JSON, TOML or Parquet.

mod delimited;
mod record;
mod structured;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::dates::{self, DateOrder};
use crate::names::suggestion;
use crate::text::read_text_within;
use crate::{Error, Result};

pub(crate) use record::{Record, whole_number};

const LARGEST_MIB: u64 = 256;

/// A field's name, and the other headings that are accepted for it, best first.
pub(crate) type FieldAliases = (&'static str, &'static [&'static str]);

/// The fields of one kind of file.
pub(crate) struct FileSchema {
    pub fields: &'static [FieldAliases],
    /// The fields that every record has.
    pub required: &'static [&'static str],
}

/// A record as the file has it. A heading may repeat.
struct RawRecord {
    /// Such as `line 7`.
    location: String,
    cells: Vec<(String, RawValue)>,
}

enum RawValue {
    Text(String),
    /// An item of a list. It is not split at commas.
    Item(String),
    /// A number with a fraction. It may have lost a trailing zero, as when 3.10 becomes 3.1.
    Fraction(String),
}

/// The records of a file, by field.
pub(crate) struct RecordFile {
    origin: String,
    records: Vec<(String, BTreeMap<&'static str, Vec<RawValue>>)>,
    /// The headings that stand for no field.
    unused: BTreeSet<String>,
    order: std::cell::OnceCell<Option<DateOrder>>,
}

/// `Fix Version/s`, `fix-versions` and `Custom field (Fix versions)` are one heading.
fn normalized(heading: &str) -> String {
    let heading = heading.trim().to_lowercase();
    let inner = heading.strip_prefix("custom field (").and_then(|rest| rest.strip_suffix(')'));
    inner.unwrap_or(&heading).chars().filter(|c| c.is_alphanumeric()).collect()
}

/// Maps each known heading to its field and a rank. If several headings match a field, the lowest rank wins.
struct Headings(BTreeMap<String, (&'static str, usize)>);

impl Headings {
    fn new(schema: &FileSchema, mapping: &BTreeMap<String, String>) -> Result<Self, String> {
        let mut known = BTreeMap::new();
        for &(field, others) in schema.fields {
            for (at, heading) in [field].iter().chain(others).enumerate() {
                known.entry(normalized(heading)).or_insert((field, at + 1));
            }
        }
        for (field, heading) in mapping {
            let fields = || schema.fields.iter().map(|field| field.0);
            let known_field = fields().find(|known_field| normalized(known_field) == normalized(field));
            known.insert(
                normalized(heading),
                (
                    known_field.ok_or_else(|| {
                        format!("there is no field {field:?}; {}", suggestion(field, fields()))
                    })?,
                    0,
                ),
            );
        }
        Ok(Self(known))
    }

    fn field(&self, heading: &str) -> Option<(&'static str, usize)> {
        let (field, rank) = *self.0.get(&normalized(heading))?;
        // A custom field may have any name, so it yields to the tracker's own, unless the user mapped it.
        let is_custom = rank > 0 && heading.trim().to_lowercase().starts_with("custom field (");
        Some((field, if is_custom { rank + self.0.len() } else { rank }))
    }
}

impl RecordFile {
    /// `mapping` names the heading of each field whose heading is not a usual one.
    pub fn read(path: &Path, schema: &FileSchema, mapping: &BTreeMap<String, String>) -> Result<Self> {
        let (origin, failed) = (path.display().to_string(), Error::io(format!("read {}", path.display())));
        let invalid = |cause| Error::File { origin: origin.clone(), cause };
        let headings = Headings::new(schema, mapping).map_err(Error::Argument)?;
        let (mut file, mut start) = (File::open(path).map_err(&failed)?, Vec::new());
        (&mut file).take(4).read_to_end(&mut start).map_err(&failed)?;
        let (written, raw) = match start.as_slice() {
            b"PAR1" => structured::parquet(file),
            b"PK\x03\x04" | b"\xd0\xcf\x11\xe0" | [0x1f, 0x8b, ..] => {
                Err("it is a workbook or an archive; save it as CSV".into())
            }
            _ => {
                let text = read_text_within(start.chain(file), LARGEST_MIB).map_err(&failed)?;
                structured::text(&text, path).unwrap_or_else(|| delimited::read(&text, &headings))
            }
        }
        .map_err(invalid)?;
        Self::of_raw(origin, (written, raw), schema, mapping, &headings)
    }

    /// The same, for the text of a CSV file.
    pub fn of_csv(origin: String, text: &str, schema: &FileSchema) -> Result<Self> {
        let (mapping, failed) = (BTreeMap::new(), Error::io(format!("read {origin}")));
        let headings = Headings::new(schema, &mapping).map_err(Error::Argument)?;
        let text = read_text_within(text.as_bytes(), LARGEST_MIB).map_err(failed)?;
        let raw = delimited::read(&text, &headings)
            .map_err(|cause| Error::File { origin: origin.clone(), cause })?;
        Self::of_raw(origin, raw, schema, &mapping, &headings)
    }

    fn of_raw(
        origin: String,
        (written, raw): (Vec<String>, Vec<RawRecord>),
        schema: &FileSchema,
        mapping: &BTreeMap<String, String>,
        headings: &Headings,
    ) -> Result<Self> {
        let invalid = |cause| Error::File { origin: origin.clone(), cause };
        // Jira has both `Issue key` and `Issue id`.
        let mut best: BTreeMap<&str, usize> = BTreeMap::new();
        for (field, rank) in written.iter().filter_map(|heading| headings.field(heading)) {
            best.entry(field).and_modify(|known| *known = rank.min(*known)).or_insert(rank);
        }
        let some = || written.iter().take(12).cloned().collect::<Vec<_>>().join(", ");
        if let Some(heading) = mapping
            .values()
            .find(|mapped| !written.iter().any(|heading| normalized(heading) == normalized(mapped)))
        {
            return Err(invalid(format!("no column is named {heading:?}; it has {}", some())));
        }
        if let Some(field) = schema.required.iter().find(|field| !best.contains_key(*field)) {
            return Err(invalid(match written.is_empty() {
                true => "it has no records".into(),
                false => format!(
                    "no column holds the {field}; name one so, or give --column {field}=HEADING (it has {})",
                    some()
                ),
            }));
        }
        let used = written.iter().filter_map(|heading| {
            Some((heading.as_str(), headings.field(heading).filter(|(field, rank)| best[field] == *rank)?.0))
        });
        let used: BTreeMap<&str, &'static str> = used.collect();
        let records = raw.into_iter().map(|RawRecord { location, cells }| {
            let mut fields = BTreeMap::<_, Vec<_>>::new();
            for (heading, cell) in cells.into_iter().filter(|(_, cell)| !cell.text().is_empty()) {
                used.get(heading.as_str())
                    .into_iter()
                    .zip([cell])
                    .for_each(|(&field, cell)| fields.entry(field).or_default().push(cell));
            }
            (location, fields)
        });
        let unused = written
            .iter()
            .filter(|heading| !heading.is_empty() && !used.contains_key(heading.as_str()))
            .cloned()
            .collect();
        Ok(Self { records: records.collect(), origin, unused, order: Default::default() })
    }

    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        self.records.iter().map(|(location, cells)| Record { file: self, location, cells })
    }

    pub fn note_on_unused(&self) -> Option<String> {
        let some: Vec<&str> = self.unused.iter().take(8).map(String::as_str).collect();
        let more = if self.unused.len() > some.len() {
            format!(" and {} more", self.unused.len() - some.len())
        } else {
            String::new()
        };
        (!some.is_empty()).then(|| {
            format!("Columns not read: {}{more}. `--column FIELD=HEADING` reads one.", some.join(", "))
        })
    }

    /// The order of day and month, if exactly one order fits every date of the file.
    fn order(&self) -> Option<DateOrder> {
        *self.order.get_or_init(|| {
            let cells =
                self.records.iter().flat_map(|record| &record.1).filter(|(field, _)| field.ends_with("_at"));
            let dates: Vec<&str> = cells.flat_map(|(_, cells)| cells).map(RawValue::text).collect();
            let fits =
                |&order: &DateOrder| dates.iter().all(|text| dates::parse_in_order(text, order).is_some());
            let mut orders = [DateOrder::DayFirst, DateOrder::MonthFirst].into_iter().filter(fits);
            orders.next().filter(|_| orders.next().is_none())
        })
    }
}

impl RawValue {
    fn text(&self) -> &str {
        let (Self::Text(text) | Self::Item(text) | Self::Fraction(text)) = self;
        let text = text.trim();
        // A spreadsheet keeps `="3.10"` as text.
        text.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"')).unwrap_or(text)
    }
}
