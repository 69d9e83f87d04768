//! The files that the trunk's root `.gitattributes` marks as generated, vendored or binary.

use gix::ObjectId;
use gix::attrs::StateRef;
use gix::attrs::parse::Kind;
use gix::glob::pattern::Case;
use gix::glob::{Pattern, wildmatch};
use prlake_text::FileClass;

use super::content::root_file;
use super::diff::FileDiff;

/// `binary` and `-diff` say that nobody reads a file's changes, as of one that is generated.
const MARKS: [(&str, FileClass); 3] = [
    ("linguist-vendored", FileClass::Vendored),
    ("linguist-generated", FileClass::Generated),
    ("binary", FileClass::Generated),
];

/// Each pattern, the place of its mark in [`MARKS`], and whether it sets that. One tree's hold for every commit, so that a fix
/// and its backport are read alike.
#[derive(Debug, Default, Hash)]
pub(crate) struct Attributes(Vec<(Pattern, usize, bool)>);

impl Attributes {
    pub fn at(repo: &gix::Repository, commit: ObjectId) -> Self {
        let (text, mut rules) = (root_file(repo, commit, ".gitattributes").unwrap_or_default(), Vec::new());
        for (kind, assignments, _) in gix::attrs::parse(text.as_bytes()).flatten() {
            let Kind::Pattern(pattern) = kind else { continue };
            for assignment in assignments.flatten() {
                let is_set = match assignment.state {
                    StateRef::Value(value) => value.as_bstr() != "false",
                    state => state == StateRef::Set,
                };
                let (name, is_set) = match assignment.name.as_str() {
                    "diff" if assignment.state == StateRef::Unset => ("binary", true),
                    name => (name, is_set),
                };
                rules.extend(
                    MARKS.iter().position(|mark| mark.0 == name).map(|mark| (pattern.clone(), mark, is_set)),
                );
            }
        }
        Self(rules)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives the marked files their class. Tests and docs keep theirs, as they are often marked for other reasons.
    /// As in git, the last line that matches decides.
    pub fn apply(&self, mut files: Vec<FileDiff>) -> Vec<FileDiff> {
        for file in files.iter_mut().filter(|file| !matches!(file.class, FileClass::Test | FileClass::Docs)) {
            let (path, name_at) = (file.path.as_str(), file.path.rfind('/').map(|slash| slash + 1));
            let matches = |pattern: &Pattern| {
                pattern.matches_repo_relative_path(
                    path.into(),
                    name_at,
                    Some(false),
                    Case::Sensitive,
                    wildmatch::Mode::NO_MATCH_SLASH_LITERAL,
                )
            };
            let is_marked = |mark: &usize| {
                self.0.iter().rfind(|rule| rule.1 == *mark && matches(&rule.0)).is_some_and(|rule| rule.2)
            };
            file.class = (0..MARKS.len()).find(is_marked).map_or(file.class, |mark| MARKS[mark].1);
        }
        files
    }
}
