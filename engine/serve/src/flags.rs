//! Words an op's refusal for a caller who has no command line.

use prlake_error::Error;
use prlake_ops as ops;

/// Rewrites the flags in a refusal, such as `--fix-pr`, as the names of arguments, such as `fix_pr`.
pub(crate) fn without_flags(error: Error) -> Error {
    match error {
        Error::Argument(message) => Error::Argument(rewritten(&message)),
        Error::NotFound(message) => Error::NotFound(rewritten(&message)),
        other => other,
    }
}

/// A whole command in backticks keeps its flags, and so does the caller's own text in quotes.
fn rewritten(message: &str) -> String {
    let (mut text, mut rest) = (String::new(), message);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' | '`' if !rest.starts_with("`--") => rest[1..].find(first).map_or(1, |end| end + 2),
            '-' => rest.find(|next: char| !next.is_ascii_lowercase() && next != '-').unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let (piece, after) = rest.split_at(length);
        text += piece.strip_prefix("--").and_then(argument_of).unwrap_or(piece);
        rest = after;
    }
    text
}

/// A flag such as `--diff-file` reads its argument from a file.
fn argument_of(flag: &str) -> Option<&'static str> {
    let wanted = flag.replace('-', "_");
    let fields = ops::all().iter().flat_map(|op| &op.shape.fields).map(|field| field.name.as_str());
    fields.chain(["repo"]).find(|&name| wanted == name || wanted.strip_suffix("_file") == Some(name))
}
