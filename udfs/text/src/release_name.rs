//! Reads the package out of a branch or tag name, and finds the branch that a version means.

use crate::Version;

/// Words that say what kind of branch a name stands for.
const BRANCH_WORDS: [&str; 23] = [
    "release",
    "releases",
    "rel",
    "stable",
    "maint",
    "maintenance",
    "support",
    "branch",
    "lts",
    "series",
    "hotfix",
    "version",
    "main",
    "master",
    "trunk",
    "dev",
    "devel",
    "develop",
    "next",
    "backport",
    "to",
    "v",
    "x",
];

/// The package that a versioned branch or tag is for, in lower case. It is `files` for `files-1.x`,
/// `release-1.0/files` and `@acme/files@1.0.0`, and none for `release/1.0`.
pub fn package_name(name: &str) -> Option<String> {
    let before = Version::parse(name)?.series;
    let after = name[before.len()..].split_once('/').map_or("", |(_, folder)| folder);
    let folders = before.split('/').chain(after.split('/'));
    folders.rev().find_map(|folder| {
        let folder = folder.to_lowercase();
        let words: Vec<&str> =
            folder.split(['-', '_', '.', '@', ' ']).filter(|word| !word.is_empty()).collect();
        let is_own = |word: &&str| !BRANCH_WORDS.contains(word);
        Some(words[words.iter().position(is_own)?..=words.iter().rposition(is_own)?].join("-"))
    })
}

/// The branch that a name or version means: the one of that name, else the one of the same package with the
/// longest version that it extends. So `2.1.4` means `release/2.1`, and `2.x` only if there is no such branch.
///
/// A version with no package falls back on the branches that have one, as in `nm-1-56`, if only one fits.
pub fn branch_for<'a>(name: &str, branches: &[&'a str]) -> Option<&'a str> {
    if let Some(exact) = branches.iter().find(|branch| **branch == name) {
        return Some(exact);
    }
    let (wanted, package) = (Version::parse(name)?.numbers, package_name(name));
    let mut extended: Vec<(usize, &str)> = branches
        .iter()
        .filter_map(|&branch| Some((Version::parse(branch)?.numbers, branch)))
        .filter(|(numbers, _)| wanted.starts_with(numbers))
        .map(|(numbers, branch)| (numbers.len(), branch))
        .collect();
    extended.sort_by_key(|&(parts, branch)| (std::cmp::Reverse(parts), branch));
    let &(_, closest) = extended.first()?;
    let mut extended = extended.into_iter().map(|(_, branch)| branch);
    extended.clone().find(|branch| package_name(branch) == package).or_else(|| {
        let is_one_package = extended.all(|branch| package_name(branch) == package_name(closest));
        (package.is_none() && is_one_package).then_some(closest)
    })
}
