//! Splits text into tokens and weighs a token by how few documents have it.

use foldhash::HashSet;

/// The distinct lower-case tokens of `text`, in order of appearance.
///
/// A path or qualified name yields itself, each identifier in it, and each identifier's words.
pub fn tokens(text: &str) -> Vec<String> {
    let is_joiner = |c: char| matches!(c, '/' | '.' | '-' | ':');
    let mut seen = HashSet::default();
    let mut found = Vec::new();
    let mut keep = |token: &str| {
        let token = token.to_lowercase();
        if token.chars().nth(1).is_some() && seen.insert(token.clone()) {
            found.push(token);
        }
    };
    for run in text.split(|c: char| !(c.is_alphanumeric() || c == '_' || is_joiner(c))) {
        let whole = run.trim_matches(is_joiner);
        keep(whole);
        for identifier in whole.split(is_joiner) {
            keep(identifier);
            identifier.split('_').flat_map(camel_words).for_each(&mut keep);
        }
    }
    found
}

/// `parseHTTPHeader` gives `parse`, `HTTP` and `Header`.
pub(crate) fn camel_words(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut chars = rest.char_indices().peekable();
        let mut follows_capital = chars.next()?.1.is_uppercase();
        let mut end = rest.len();
        while let Some((at, c)) = chars.next() {
            if c.is_uppercase()
                && (!follows_capital || chars.peek().is_some_and(|next| next.1.is_lowercase()))
            {
                end = at;
                break;
            }
            follows_capital = c.is_uppercase();
        }
        let word;
        (word, rest) = rest.split_at(end);
        Some(word)
    })
}

/// BM25's inverse document frequency, which is never negative.
pub fn rarity(df: f64, n: f64) -> f64 {
    let df = df.max(0.0);
    (1.0 + ((n - df).max(0.0) + 0.5) / (df + 0.5)).ln()
}
