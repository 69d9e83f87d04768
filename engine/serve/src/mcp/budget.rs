//! Truncates an answer to a token budget, so that it does not fill a model's context.

use prlake_answer::{Answer, text};
use prlake_udfs::token_count;
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use super::text::{Text, finished};
use crate::Served;

/// Kept back for the sentence that says what was left out.
const NOTICE_TOKENS: usize = 80;
/// No token is longer, so longer text need not be counted.
const LONGEST_TOKEN_BYTES: usize = 128;

/// The size of a tool's reply.
#[derive(Debug, Clone, Copy)]
pub struct Budget {
    /// The most tokens.
    pub tokens: u32,
}

/// Counts the leading `pieces` that fit in `room`, and subtracts their tokens from it.
fn count_fitting(pieces: impl Iterator<Item = String>, room: &mut usize) -> usize {
    let mut spend = |piece: &String| {
        let left =
            (piece.len() / LONGEST_TOKEN_BYTES < *room).then(|| room.checked_sub(token_count(piece) + 1));
        left.flatten().map(|left| *room = left).is_some()
    };
    pieces.take_while(|piece| spend(piece)).count()
}

impl Budget {
    /// The envelope with the whole rows that fit. `advice` says how to get the others.
    pub(super) fn fit(self, answer: &Answer, advice: &str) -> Served<CallToolResult> {
        let most = self.tokens as usize;
        let mut envelope = answer.envelope()?;
        let mut take = |key| Some((key, std::mem::take(envelope.get_mut(key)?.as_array_mut()?)));
        let mut lists: Vec<_> = ["skipped", "summary", "related_prs", "columns", "items"]
            .into_iter()
            .filter_map(&mut take)
            .collect();
        let mut room = most.saturating_sub(token_count(&envelope.to_string()) + NOTICE_TOKENS);
        let mut left_out = Vec::new();
        for (key, rows) in &mut lists {
            // The items get all that the others leave.
            let share = if *key == "items" { room } else { room / 4 };
            let mut left = share;
            let kept = count_fitting(rows.iter().map(Value::to_string), &mut left);
            room -= share - left;
            if kept < rows.len() {
                left_out.push(format!("{} of {} {key}", rows.len() - kept, rows.len()));
                envelope["omitted"][*key] = json!(rows.len() - kept);
            }
            envelope[*key] = rows.drain(..kept).collect();
        }
        if !left_out.is_empty() {
            let note =
                format!("{} {}", text(&envelope, "note"), self.notice(&left_out.join(" and "), advice));
            envelope["note"] = note.trim_start().into();
        }
        let text = if answer.is_of_op() { self.text(answer, advice)? } else { envelope.to_string() };
        let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
        result.structured_content = Some(envelope);
        Ok(result)
    }

    fn notice(self, left_out: &str, advice: &str) -> String {
        format!("Left out to stay within {} tokens: {left_out}; to see them, {advice}.", self.tokens)
    }

    /// An op's answer as text, with the whole pieces that fit, and then all of its remarks.
    fn text(self, answer: &Answer, advice: &str) -> Served<String> {
        let Text { pieces, unit, closing } = Text::of(answer)?;
        let all_closing = closing.join("\n");
        let mut room = (self.tokens as usize).saturating_sub(token_count(&all_closing) + NOTICE_TOKENS);
        let (mut pieces, mut unit): (Vec<&str>, _) = (pieces.iter().map(String::as_str).collect(), unit);
        let mut kept = count_fitting(pieces.iter().map(ToString::to_string), &mut room);
        // One row may be the whole brief.
        if kept == 0 {
            (pieces, unit) = (pieces.iter().flat_map(|piece| piece.split_inclusive('\n')).collect(), "lines");
            kept = count_fitting(pieces.iter().map(ToString::to_string), &mut room);
        }
        let left_out = format!("{} of {} {unit}", pieces.len() - kept, pieces.len());
        let notice = (kept < pieces.len()).then(|| self.notice(&left_out, advice));
        Ok(finished(pieces[..kept].concat(), closing.into_iter().chain(notice)))
    }
}
