//! Names as people type them: paths, symbols, issue keys and globs.

/// A path as the tables spell it.
pub fn repo_path(path: &str) -> String {
    path.split('/').filter(|part| !["", "."].contains(part)).collect::<Vec<_>>().join("/")
}

/// An issue's number or key as the plans compare it.
pub fn issue_key(issue: &str) -> String {
    issue.trim().trim_start_matches(['#', '!']).to_uppercase()
}

/// The path of a symbol's id, if it is one, and its qualified name with dots.
pub fn split_symbol(symbol: &str) -> (Option<String>, String) {
    let symbol = symbol.trim().trim_matches('`').trim_end_matches("()");
    let (path, name) = match symbol.split_once("::") {
        Some((path, name)) if path.contains(['/', '.']) => (Some(repo_path(path)), name),
        _ => (None, symbol),
    };
    (path, name.split([':', '.', '#']).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("."))
}

/// A regular expression for a name in which `*` stands for any text and `?` for one character.
pub fn glob_regex(glob: &str) -> String {
    format!("^{}$", regex::escape(glob.trim()).replace(r"\*", ".*").replace(r"\?", "."))
}

/// Names the known word that `word` is probably a misspelling of, or else all the known words.
pub fn suggestion<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let similarity = |other: &str| strsim::normalized_damerau_levenshtein(word, other);
    match known.iter().max_by(|a, b| similarity(a).total_cmp(&similarity(b))) {
        Some(nearest) if word.len() < 100 && similarity(nearest) >= 0.6 => format!("did you mean {nearest}?"),
        _ => format!("choose from {}", known.join(", ")),
    }
}
