//! Recognises release branches and trunks by name.

use std::sync::LazyLock;

use prlake_text::package_name;
use regex::Regex;

/// The usual names of a trunk, likeliest first.
pub(crate) const TRUNK_NAMES: [&str; 8] =
    ["main", "master", "trunk", "unstable", "develop", "devel", "dev", "next"];

static VERSIONED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?ix)^
        (?<prefix> [a-z][a-z_-]*? [-/_]? )??
        v? (?<numbers> [0-9]+ (?:[._-][0-9]+)* ) (?<open> (?:[._-][xy])* )
        (?<suffix> [-._] (?:stable|release|maintenance|maint|branch|lts|fixes|line|dev|devel|develop|main|master) )?
    $";
    Regex::new(pattern).expect("a valid pattern")
});
const PREFIXES: [&str; 11] = [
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
    "release-branch",
];

/// What a release branch stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ReleaseKind {
    /// A line of releases, such as `1.7` or `stable`.
    Series,
    /// One release, such as `release-1.7.3`.
    Single,
}

/// Bot and feature branches often have a version too, so what precedes it must be a known word or
/// one of `project_names`, unless a word such as `-stable` follows.
pub(crate) fn release_kind(branch: &str, project_names: &[String]) -> Option<ReleaseKind> {
    if ["stable", "oldstable", "maint", "maintenance", "lts"].contains(&branch) {
        return Some(ReleaseKind::Series);
    }
    let of_package = || release_kind(&without_package(branch, project_names)?, &[]);
    versioned_kind(branch, project_names).or_else(of_package)
}

/// `release-1.0` for `release-1.0/files`, if the project has a package of that name.
fn without_package(branch: &str, project_names: &[String]) -> Option<String> {
    let package = package_name(branch).filter(|package| project_names.contains(package))?;
    let pattern =
        format!(r"(?i)(?:@[\w-]+/)?(?:packages/)?{}[-_/@]?", regex::escape(&package).replace(r"\-", "[-_.]"));
    Some(Regex::new(&pattern).ok()?.replace(branch, "").trim_end_matches('/').to_owned())
}

fn versioned_kind(branch: &str, project_names: &[String]) -> Option<ReleaseKind> {
    let found = VERSIONED.captures(branch)?;
    let prefix = found
        .name("prefix")
        .map_or("", |prefix| prefix.as_str())
        .trim_end_matches(['-', '/', '_'])
        .to_lowercase();
    let parts = found["numbers"].split(['.', '_', '-']).count();
    let is_open = !found["open"].is_empty() || found.name("suffix").is_some();
    let is_release = if prefix.is_empty() {
        parts > 1 || is_open || branch.starts_with('v')
    } else if PREFIXES.contains(&prefix.as_str()) {
        true
    } else if project_names.contains(&prefix) {
        parts > 1 || is_open
    } else if TRUNK_NAMES.contains(&prefix.as_str()) {
        // A second trunk, such as `dev-v3`. With a bare number, `dev-123` is more likely a ticket.
        is_open || branch.contains(&format!("v{}", &found["numbers"])) || branch.contains('.')
    } else {
        found.name("suffix").is_some()
            && parts > 1
            && !prefix.contains(['-', '_'])
            && !branch.contains('/')
            && !["fix", "backport", "prepare", "prep", "merge", "test", "update", "bump"]
                .contains(&prefix.as_str())
    };
    is_release.then_some(if parts > 2 && !is_open { ReleaseKind::Single } else { ReleaseKind::Series })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn release_branches_are_told_from_others_with_a_version() {
        let project = ["tokio", "files", "s3"].map(str::to_owned);
        let series = [
            "3.14",
            "9.1.x",
            "release/2.3",
            "release-1.5",
            "maintenance/2.3.x",
            "zfs-2.3-release",
            "tokio-1.47.x",
            "v20.x",
            "7-1-stable",
            "stable",
            "1.x",
            "REL_16_STABLE",
            "release/v2.1",
            "stable/2024.1",
            "dev-v3",
            "2.x-develop",
            "files@1.x",
            "@acme/files@1.x",
            "files/v1.x",
            "release-1.0/files",
            "release/files-1.0",
            "s3-1.x",
        ];
        for name in series {
            assert_eq!(release_kind(name, &project), Some(ReleaseKind::Series), "{name}");
        }
        assert_eq!(release_kind("release-8.3.1", &project), Some(ReleaseKind::Single));
        let others = [
            "main",
            "1234",
            "fix-6537",
            "o1-bpop-5.0",
            "backport-12-to-1.2.x",
            "dependabot/pip/attrs-24.1",
            "python-3.12",
            "prepare-2.0-release",
            "cherry-pick-9-to-release/1.7",
            "renovate/quiche-0.x",
            "patch-1",
            "dev-123",
            "files-123",
            "renovate/files-1.x",
            "dependabot/npm/files-1.2",
        ];
        for name in others {
            assert_eq!(release_kind(name, &project), None, "{name}");
        }
    }
}
