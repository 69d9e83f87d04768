//! Finds the definition around a line from layout alone, for any language.

use super::line::{indent, is_comment, is_word_byte, words};

const KEYWORDS: &[&str] = &[
    "def",
    "fn",
    "func",
    "function",
    "class",
    "struct",
    "enum",
    "trait",
    "impl",
    "interface",
    "module",
    "sub",
    "proc",
    "type",
    "union",
];
const MODIFIERS: &[&str] = &[
    "pub",
    "crate",
    "super",
    "async",
    "static",
    "export",
    "default",
    "const",
    "unsafe",
    "extern",
    "public",
    "private",
    "protected",
    "final",
    "abstract",
    "typedef",
    "local",
];
const STATEMENTS: &[&str] = &[
    "if", "else", "elif", "for", "while", "switch", "return", "catch", "with", "import", "var", "assert",
    "sizeof", "defined", "match", "except", "const",
];
/// How far up a definition is looked for.
const LONGEST_BODY: usize = 2000;

/// The name that `line` defines, if it opens a function or a type.
pub fn definition_name(line: &str) -> Option<&str> {
    let text = line.trim();
    if !text.starts_with(|c: char| c.is_alphabetic() || c == '_') || text.ends_with(';') {
        return None;
    }
    // A Go method names its receiver first.
    if let Some(method) = text.strip_prefix("func (") {
        return words(method.split_once(')')?.1).next();
    }
    let head = text.split_once('(').map(|(head, _)| head);
    let mut significant = words(text).skip_while(|word| MODIFIERS.contains(word));
    let first = significant.next()?;
    let returns_a_struct = matches!(first, "struct" | "enum" | "union") && head.is_some();
    if KEYWORDS.contains(&first) && !returns_a_struct {
        let rest = text.split_once(first)?.1;
        let is_named =
            rest.starts_with(' ') && rest.trim_start().starts_with(|c: char| c.is_alphabetic() || c == '_');
        return significant.next().filter(|_| is_named);
    }
    let is_member = ["public ", "private ", "protected "].iter().any(|start| text.starts_with(start));
    let head = head.filter(|head| (indent(line) == 0 || is_member) && !head.contains(['=', '.']))?;
    words(head).next_back().filter(|name| !STATEMENTS.contains(name) && !STATEMENTS.contains(&first))
}

/// The index of the line that opens the innermost definition around `lines[at]`.
pub fn enclosing_definition(lines: &[&str], at: usize) -> Option<usize> {
    let mut depth = lines.get(at..)?.iter().find(|line| !line.trim().is_empty()).map(|line| indent(line))?;
    for index in (at.saturating_sub(LONGEST_BODY)..at).rev() {
        let (line, text) = (lines[index], lines[index].trim());
        if depth == 0 {
            break;
        }
        if text.is_empty() || indent(line) >= depth {
            continue;
        }
        if definition_name(line).is_some() {
            return Some(index);
        }
        // Labels, directives and the tail of a signature stand left of the block that holds them.
        let is_label =
            text.strip_suffix(':').is_some_and(|label| indent(line) == 0 && label.bytes().all(is_word_byte));
        if !(is_label || text.starts_with(['#', ')', '{']) || is_comment(text)) {
            depth = indent(line);
        }
    }
    None
}
