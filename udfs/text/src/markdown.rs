//! Escapes user-written text, so that a terminal or Markdown shows it literally.

/// Spells out the characters that would steer a terminal or reorder the text. Line feeds stay.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        match c {
            '\n' => safe.push(c),
            '\t' => safe.push_str("    "),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => safe.extend(c.escape_unicode()),
            _ if c.is_control() => safe.extend(c.escape_unicode()),
            _ => safe.push(c),
        }
    }
    safe
}

/// Text that Markdown shows as it is, anywhere but at the start of a line.
pub fn escape(text: &str) -> String {
    let mut safe = String::new();
    for c in printable(text).chars() {
        match c {
            '\n' => safe += "<br>",
            '<' => safe += "&lt;",
            '>' => safe += "&gt;",
            '&' => safe += "&amp;",
            // A joiner keeps a name in a title from notifying anyone.
            '@' => safe += "@&#8288;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => safe.extend(['\\', c]),
            _ => safe.push(c),
        }
    }
    safe
}

/// Undoes [`escape`] outside code spans, for a reader who does not render Markdown. A line break becomes a space, and a
/// backtick stays escaped, so that people's text cannot open a span or a block.
pub fn unescape(markdown: &str) -> String {
    const ENTITIES: [(&str, &str); 5] =
        [("<br>", " "), ("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&"), ("&#8288;", "")];
    let backticks = |text: &str| text.len() - text.trim_start_matches('`').len();
    let (mut plain, mut rest) = (String::new(), markdown);
    while let Some(first) = rest.chars().next() {
        let (length, text) = if first == '`' {
            let fence = backticks(rest);
            let is_closing = |&at: &usize| !rest[..at].ends_with('`') && backticks(&rest[at..]) == fence;
            let closing = rest.match_indices('`').map(|(at, _)| at).skip(fence).find(is_closing);
            let length = closing.unwrap_or(0) + fence;
            (length, &rest[..length])
        } else if rest.starts_with("\\`") {
            (2, &rest[..2])
        } else if first == '\\' && rest[1..].starts_with(|next: char| next.is_ascii_punctuation()) {
            (2, &rest[1..2])
        } else if let Some((entity, text)) = ENTITIES.iter().find(|(entity, _)| rest.starts_with(entity)) {
            (entity.len(), *text)
        } else {
            (first.len_utf8(), &rest[..first.len_utf8()])
        };
        plain += text;
        rest = &rest[length..];
    }
    printable(&plain)
}

/// The longest run of backticks, which a fence or code span around the text has to exceed.
pub fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// A code span on one line.
pub fn code_span(text: &str) -> String {
    let fence = "`".repeat(longest_backticks(text) + 1);
    let padding = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{padding}{}{padding}{fence}", printable(text).replace('\n', "\\n"))
}

/// The words of a text on one line, truncated after `most` characters.
pub fn one_line(text: &str, most: usize) -> String {
    let mut chars = text.split_whitespace().flat_map(|word| [" ", word]).skip(1).flat_map(str::chars);
    let mut line: String = chars.by_ref().take(most).collect();
    line.extend(chars.next().map(|_| '…'));
    line
}
