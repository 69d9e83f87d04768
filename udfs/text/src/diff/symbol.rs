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
    let is_private_method = text.starts_with('#') && opens_a_method(line) && !text.starts_with("# ");
    if !(text.starts_with(|c: char| c.is_alphabetic() || c == '_') || is_private_method)
        || text.ends_with(';')
    {
        return None;
    }
    if let Some(name) = assigned_function(text) {
        return Some(name);
    }
    if let Some(method) = text.strip_prefix("def self.").or(text.strip_prefix("def ")) {
        let method = method.trim_start();
        let length = method.bytes().take_while(|&byte| is_word_byte(byte)).count();
        // Ruby's names may end in a mark.
        return Some(&method[..length + usize::from(method[length..].starts_with(['?', '!']))])
            .filter(|_| length > 0);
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
        // A line of prose may start with "function" too.
        let is_prose = first == "function" && head.is_none() && !text.ends_with('{');
        return significant.next().filter(|_| is_named && !is_prose);
    }
    let is_member = ["public ", "private ", "protected "].iter().any(|start| text.starts_with(start))
        || opens_a_method(line);
    let head = head.filter(|head| (indent(line) == 0 || is_member) && !head.contains(['=', '.']))?;
    words(head)
        .next_back()
        .filter(|name| !STATEMENTS.contains(name) && *name != "pub" && !STATEMENTS.contains(&first))
}

/// JavaScript's `a.name = function (`, `name: async function (` and `const name = (...) => {`.
fn assigned_function(text: &str) -> Option<&str> {
    let (target, value) = text.split_once(" = ").or_else(|| text.split_once(": "))?;
    let value = value.trim_start_matches("async ");
    let is_function = value.starts_with("function(")
        || value.starts_with("function ")
        || (value.starts_with('(') && value.ends_with("=> {"));
    let target = target.split(':').next()?;
    words(target).next_back().filter(|_| is_function && !target.contains(['(', ',', '[']))
}

/// `Type name(parameters) {` just inside a class, with no keyword to announce it.
fn opens_a_method(line: &str) -> bool {
    let Some((head, rest)) = line.split_once('(') else { return false };
    let Some((parameters, tail)) = rest.split_once(')') else { return false };
    let is_plain = |text: &str| !text.contains(['(', ')', '"', '\'', ';', '!']);
    // A loop that is a macro looks the same, and is spelt in `snake_case` or capitals.
    let is_macro = head.contains('_') && !head.trim().contains(' ');
    (1..=4).contains(&indent(line))
        && tail.trim_end().ends_with('{')
        && !head.ends_with(' ')
        && !is_macro
        && [head, parameters, tail].into_iter().all(is_plain)
        && !words(head).any(|word| ["new", "go", "defer", "case", "try", "let", "func"].contains(&word))
}

pub(super) fn is_label(line: &str) -> bool {
    line.trim_end().strip_suffix(':').is_some_and(|label| label.bytes().all(is_word_byte))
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
        if !(is_label(line) || text.starts_with(['#', ')', '{']) || is_comment(text)) {
            depth = indent(line);
        }
    }
    None
}
