//! Reads the definitions, calls and imports of code, and works out what they refer to.

mod blast_radius;
mod calls;
mod languages;
mod modules;
mod outline;
mod passages;
mod syntax;
mod uses;

pub(crate) use blast_radius::dependents;
pub(crate) use calls::{Callee, Callees};
pub(crate) use languages::Language;
pub(crate) use modules::{MANIFESTS, Modules, Package};
pub(crate) use outline::Indexed;

use crate::tables::{Call, Import, Symbol};

/// One file of a tree, with what was read of its text.
pub(crate) struct Unit<'a> {
    pub path: &'a str,
    pub is_test: bool,
    pub language: Option<&'static Language>,
    pub symbols: &'a [Symbol],
    pub calls: &'a [Call],
    pub imports: &'a [Import],
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}
