//! Writes messages for the user to standard error.

use std::io::{self, Write};

use prlake_answer::Part;
use prlake_error::Error;
use prlake_udfs::markdown::printable;

/// Writes one line. A closed standard error is ignored.
pub fn line(text: &str) {
    writeln!(io::stderr(), "{}", printable(text)).ok();
}

/// Writes an error on one line.
pub fn error(error: &Error) {
    line(&format!("error: {}", error.to_string().lines().map(str::trim).collect::<Vec<_>>().join(" ")));
}

/// Writes the notes of an answer, and what it could not check.
pub fn remarks(parts: &[Part]) {
    for part in parts {
        part.remarks().iter().for_each(|remark| line(&format!("{}: {remark}", part.repo)));
    }
}
