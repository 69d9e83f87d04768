//! The languages that have a parser. Each is a line here and a file in `queries/`.

use std::sync::OnceLock;

use tree_sitter::Query;

/// How far a definition can be named without an import.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Visibility {
    File,
    /// Its folder, which is what an import names.
    Package,
    /// Its folder; and a method calls another of its class by the bare name.
    Folder,
    /// Everywhere; and a method calls another of its class by the bare name.
    Program,
}

/// A language that can be indexed.
#[derive(Debug)]
pub struct Language {
    /// The value of the `language` columns.
    pub name: &'static str,
    /// Languages of one family call each other.
    pub(crate) family: &'static str,
    extensions: &'static str,
    /// What stands between the parts of a module's name.
    pub(crate) separator: &'static str,
    pub(crate) visibility: Visibility,
    pub(crate) grammar: fn() -> tree_sitter::Language,
    source: &'static str,
    query: OnceLock<Query>,
}

macro_rules! languages {
    ($( $name:literal, $family:literal, $extensions:literal, $separator:literal, $visibility:ident, $grammar:path, [$($query:literal),+]; )+) => {
        static LANGUAGES: [Language; [$($name),+].len()] = [$(Language {
            name: $name,
            family: $family,
            extensions: $extensions,
            separator: $separator,
            visibility: Visibility::$visibility,
            grammar: || $grammar.into(),
            source: concat!($(include_str!(concat!("queries/", $query, ".scm"))),+),
            query: OnceLock::new(),
        }),+];
    };
}

languages! {
    "c", "c", "c", "/", Program, tree_sitter_c::LANGUAGE, ["c"];
    "cpp", "c", "h cc cpp cxx c++ hh hpp hxx", "/", Program, tree_sitter_cpp::LANGUAGE, ["cpp", "c"];
    "go", "go", "go", "/", Package, tree_sitter_go::LANGUAGE, ["go"];
    "java", "java", "java", ".", Folder, tree_sitter_java::LANGUAGE, ["java"];
    "javascript", "js", "js jsx mjs cjs", "/", File, tree_sitter_javascript::LANGUAGE, ["javascript", "ecmascript"];
    "python", "python", "py pyi", ".", File, tree_sitter_python::LANGUAGE, ["python"];
    "ruby", "ruby", "rb rake", "/", Program, tree_sitter_ruby::LANGUAGE, ["ruby"];
    "rust", "rust", "rs", "::", File, tree_sitter_rust::LANGUAGE, ["rust"];
    "tsx", "js", "tsx", "/", File, tree_sitter_typescript::LANGUAGE_TSX, ["typescript", "ecmascript"];
    "typescript", "js", "ts mts cts", "/", File, tree_sitter_typescript::LANGUAGE_TYPESCRIPT, ["typescript", "ecmascript"];
}

impl Language {
    /// The language of a file, by its extension.
    pub fn of(path: &str) -> Option<&'static Self> {
        let extension = path.rsplit_once('.')?.1;
        LANGUAGES
            .iter()
            .find(|language| language.extensions.split(' ').any(|own| own.eq_ignore_ascii_case(extension)))
    }

    /// Compiled on first use, because that takes longer than parsing a few files.
    pub(crate) fn query(&self) -> &Query {
        self.query.get_or_init(|| {
            Query::new(&(self.grammar)(), self.source)
                .unwrap_or_else(|cause| panic!("{}: {cause}", self.name))
        })
    }
}

#[test]
fn every_query_fits_its_grammar() {
    for language in &LANGUAGES {
        assert!(language.query().capture_names().contains(&"function"), "{}", language.name);
    }
}
