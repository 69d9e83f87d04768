//! Indexes source code with tree-sitter: reads its definitions, calls and imports, and works out what
//! they refer to.
//!
//! It takes text and gives rows, and does no I/O. This crate is internal to prlake.
//!
//! - An **outline** is what one text defines, calls and imports, whichever tree it is in.
//! - A **passage** is a run of lines that a search can return.
//! - A **unit** is one file of a tree, with its outline. Calls and imports are resolved among units.
//! - A **family** is a set of languages that can call each other, such as C and C++.

mod blast_radius;
mod calls;
mod languages;
mod modules;
mod outline;
mod passages;
mod scope;
mod syntax;
mod uses;

pub use blast_radius::dependents;
pub use calls::{Callee, Callees, Definition};
pub use languages::Language;
pub use modules::{MANIFESTS, Modules, Package};
pub use outline::Indexed;

use prlake_lake::tables::{Call, Import, Symbol};

/// One file of a tree, with what was read of its text.
pub struct Unit<'a> {
    /// Its path in the tree.
    pub path: &'a str,
    /// Whether it holds tests.
    pub is_test: bool,
    /// `None` for a language that is not indexed.
    pub language: Option<&'static Language>,
    /// What it defines.
    pub symbols: &'a [Symbol],
    /// What it calls.
    pub calls: &'a [Call],
    /// What it imports.
    pub imports: &'a [Import],
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}
