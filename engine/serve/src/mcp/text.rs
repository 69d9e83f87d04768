//! An op's answer as text for a model. Nothing is padded or escaped, so that code can be copied from it.

use prlake_answer::{Answer, Epistemic, text};
use prlake_udfs::markdown::{printable, unescape};

use crate::Served;

/// An answer in the pieces at which it may be cut.
pub(super) struct Text {
    pub pieces: Vec<String>,
    /// What a piece is, in the plural.
    pub unit: &'static str,
    /// The lines that no cut may lose: the remarks, and the conclusion.
    pub closing: Vec<String>,
}

impl Text {
    pub fn of(answer: &Answer) -> Served<Self> {
        let mut closing: Vec<String> = answer.parts.iter().flat_map(|part| part.remarks()).collect();
        if answer.tokens().is_some() {
            let pieces = answer.rows()?.iter().map(|row| unescape(text(row, "markdown"))).collect();
            return Ok(Self { pieces, unit: "items", closing });
        }
        closing.push(conclusion(answer));
        let pieces = answer.document()?.compact().split_inclusive('\n').map(str::to_owned).collect();
        Ok(Self { pieces, unit: "lines", closing })
    }
}

fn conclusion(answer: &Answer) -> String {
    let verdict = answer.verdict().map(|verdict| format!("Verdict: {verdict}. "));
    let has_gate = answer.parts.iter().any(|part| part.gate.is_some());
    let gate = has_gate.then_some(if answer.is_failure() { "Gate: fail. " } else { "Gate: pass. " });
    let trust = match answer.epistemic() {
        Epistemic::Exact => "exact",
        Epistemic::LowerBound => "a lower bound",
        _ => "heuristic",
    };
    format!("{}{}This answer is {trust}.", verdict.unwrap_or_default(), gate.unwrap_or_default())
}

/// Ends a block of code that was cut, and adds those of the closing lines that the text does not have yet.
pub(super) fn finished(mut text: String, closing: impl Iterator<Item = String>) -> String {
    let open_fence = text.lines().fold(None, |open: Option<&str>, line| {
        let fence = &line[..line.len() - line.trim_start_matches('`').len()];
        match open {
            Some(open) => (line != open).then_some(open),
            None => (fence.len() >= 3 && !line[fence.len()..].contains('`')).then_some(fence),
        }
    });
    text += &open_fence.map(|fence| format!("{fence}\n")).unwrap_or_default();
    let closing = closing.map(|line| printable(&line).replace('\n', " "));
    let missing: Vec<String> = closing.filter(|line| !text.lines().any(|shown| shown == line)).collect();
    if !missing.is_empty() {
        text += if text.is_empty() { "" } else { "\n" };
        text += &(missing.join("\n") + "\n");
    }
    text
}
