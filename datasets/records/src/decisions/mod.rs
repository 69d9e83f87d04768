//! Records the decisions and constraints that `review_brief` and `context_pack` show.

mod adr;
mod attach;
mod file;
mod page;
mod status;

use std::collections::BTreeMap;
use std::path::Path;

use prlake_lake::lake::Writer;
use prlake_lake::tables::Decision;

use crate::names::suggestion;
use crate::{Error, Result, edit_rows};
use status::{parse_status, unknown_status};

pub use attach::TrunkIndex;

const LONGEST_VALUE: usize = 20_000;
const LONGEST_TITLE: usize = 100;

/// What was recorded.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Recorded {
    /// The ids of the rows that are new or changed.
    pub ids: Vec<String>,
    /// How many rows the lake already had.
    pub unchanged: usize,
    /// Sentences for the reader.
    pub notes: Vec<String>,
}

/// Fills in the defaults and the title, and truncates a long text.
fn complete(decision: &mut Decision) -> Result<()> {
    let value = decision.value.trim();
    if value.is_empty() {
        return Err(Error::Argument("a decision needs a text; give one".into()));
    }
    if decision.title.is_empty() {
        decision.title =
            prlake_text::markdown::one_line(value.lines().next().unwrap_or_default(), LONGEST_TITLE);
    }
    decision.is_value_cut |= value.chars().nth(LONGEST_VALUE).is_some();
    decision.value = value.chars().take(LONGEST_VALUE).collect();
    decision.kind =
        if decision.kind.is_empty() { "decision".into() } else { decision.kind.trim().to_lowercase() };
    decision.tags = decision.tags.iter().map(|tag| tag.trim().to_lowercase()).collect();
    decision.status = match decision.status.as_str() {
        "" => "active",
        written => parse_status(written).ok_or_else(|| Error::Argument(unknown_status(written)))?,
    }
    .into();
    Ok(())
}

/// Adds a row, or replaces the one with its id. False if the lake has it already.
fn upsert(stored: &mut Vec<Decision>, decision: &mut Decision) -> bool {
    let is_same = |other: &Decision| match decision.id.as_str() {
        "" => {
            (&other.value, &other.paths, &other.symbols)
                == (&decision.value, &decision.paths, &decision.symbols)
        }
        id => other.id.eq_ignore_ascii_case(id),
    };
    let Some(known) = stored.iter_mut().find(|other| is_same(other)) else {
        if decision.id.is_empty() {
            let numbers = stored.iter().filter_map(|other| other.id.strip_prefix("D-")?.parse::<u64>().ok());
            decision.id = format!("D-{}", numbers.max().unwrap_or(0).saturating_add(1));
        }
        stored.push(decision.clone());
        return true;
    };
    decision.id.clone_from(&known.id);
    if decision.value == known.value {
        // A repeated import keeps the original date and commit, so that later changes to the code still show.
        // It also leaves a retired decision retired.
        if decision.recorded_sha.is_some() {
            (decision.recorded_at, decision.recorded_sha) = (known.recorded_at, known.recorded_sha.clone());
        }
        if known.retired_because.is_some() {
            (decision.status, decision.retired_because) =
                (known.status.clone(), known.retired_because.clone());
        }
    }
    std::mem::replace(known, decision.clone()) != *decision
}

/// Reads the decisions in a table, an ADR or a folder of ADRs, with notes for the reader.
pub fn read(
    path: &Path,
    columns: &BTreeMap<String, String>,
    trunk: &TrunkIndex,
) -> Result<(Vec<Decision>, Vec<String>)> {
    let mut notes = Vec::new();
    let decisions = if adr::is_adr(path) {
        adr::read(path, trunk, &mut notes)?
    } else {
        file::read(path, columns, &mut notes)?
    };
    Ok((decisions, notes))
}

/// Checks and completes decisions, and attaches them to the trunk. Returns notes for the reader.
pub fn prepare(decisions: &mut [Decision], trunk: &TrunkIndex) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    for decision in decisions {
        complete(decision)?;
        notes.extend(trunk.attach(decision));
    }
    Ok(notes)
}

/// Adds prepared decisions to the lake. One with a known id replaces that decision, and one with none gets an id.
pub fn record(writer: &mut Writer, mut decisions: Vec<Decision>, notes: Vec<String>) -> Result<Recorded> {
    // Those with an id go first, so that no new id is taken twice.
    decisions.sort_by_key(|decision| decision.id.is_empty());
    edit_rows(writer, |stored: &mut Vec<Decision>| {
        let ids: Vec<String> = decisions
            .iter_mut()
            .filter_map(|decision| upsert(stored, decision).then(|| decision.id.clone()))
            .collect();
        Ok(Recorded { unchanged: decisions.len() - ids.len(), ids, notes })
    })
}

/// Marks a decision as retired, with the reason.
pub fn retire(writer: &mut Writer, id: &str, reason: &str) -> Result<()> {
    edit_rows(writer, |stored: &mut Vec<Decision>| {
        let Some(at) = stored.iter().position(|decision| decision.id.eq_ignore_ascii_case(id)) else {
            let hint = match stored.len() {
                1..=12 => suggestion(id, stored.iter().map(|decision| decision.id.as_str())),
                _ => "`prlake decision list` has the ids".into(),
            };
            return Err(Error::NotFound(format!("there is no decision {id:?}; {hint}")));
        };
        (stored[at].status, stored[at].retired_because) = ("retired".into(), Some(reason.to_owned()));
        Ok(())
    })
}
