//! The full names of the ops, such as `code.pr_check`.

use prlake_ops::{self as ops, Entry};
use prlake_records::names::suggestion;

use crate::{Code, Served};

/// An op's name in its route, in OpenAPI and in Python's `call`.
pub(crate) fn operation(op: &Entry) -> String {
    format!("{}.{}", op.family, op.name)
}

/// The op that has this full name.
pub fn find_op(name: &str) -> Served<&'static Entry> {
    let wanted = name.replace('-', "_");
    ops::all().iter().find(|op| operation(op) == wanted).ok_or_else(|| {
        let known: Vec<String> = ops::all().iter().map(operation).collect();
        let hint = suggestion(&wanted, known.iter().map(String::as_str));
        Code::NotFound.because(format!("there is no op {wanted:?}; {hint}"))
    })
}
