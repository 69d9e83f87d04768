//! Checks and limits that the arguments of several ops share.

pub(super) fn is_blank(text: Option<&String>) -> bool {
    text.is_none_or(|text| text.trim().is_empty())
}

/// Joins the parts as lines, and says whether the middle was dropped. A long text keeps 100,000 characters
/// at each end, since a report starts with its description and a log ends with its stack trace.
pub(super) fn truncate_middle<'a>(parts: impl Iterator<Item = &'a String>) -> (String, bool) {
    const END_CHARACTERS: usize = 100_000;
    let mut text = parts.map(String::as_str).collect::<Vec<_>>().join("\n");
    let mut starts = text.char_indices().map(|(at, _)| at);
    let middle = starts.nth(END_CHARACTERS).zip(starts.nth_back(END_CHARACTERS - 1));
    if let Some((start, end)) = middle {
        text.replace_range(start..end, "\n");
    }
    (text, middle.is_some())
}

/// How many rows a ranking lists. Evidence is gathered for each, so 0 means 200 and not all.
pub(super) fn row_limit(limit: u32) -> i64 {
    if limit == 0 { 200 } else { limit.into() }
}
