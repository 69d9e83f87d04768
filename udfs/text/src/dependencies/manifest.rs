//! Finds the lines that pin a dependency to a version.

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::Regex;

use super::compare_versions;

/// A dependency and its version. For a range, that is its lower bound.
pub(super) struct Pin<'a> {
    pub name: String,
    pub version: &'a str,
    /// The index of the version's line.
    pub line: usize,
}

pub(super) struct Format {
    file_name: Regex,
    /// The first that matches a line counts. A `name` with no `version` holds for the next `version`, and a
    /// match with neither ends that.
    lines: Vec<Regex>,
}

const PEP_508: &str = r#"^\s*["']?(?<name>\w[\w.-]*)(?:\[[^\]]*\])?\s*(?:===?|>=|~=)\s*VERSION"#;
const TOML_PAIR: &str = r#"^\s*"?(?<name>[\w.-]+)"?\s*=\s*(?:\{.*\bversion\s*=\s*)?["'][\^~=> ]*VERSION"#;
const COORDINATES: &str = r"[\w.-]+:(?<name>[\w.-]+):VERSION";
const TOML_VERSION: &str = r#"^version\s*=\s*"[\^~=> ]*VERSION"#;

/// The file names of each format, and its lines.
const FORMATS: [(&str, &[&str]); 10] = [
    (
        r"go\.mod",
        &[
            r"^(?:toolchain )?(?<name>go) ?VERSION",
            r"^(?:require |replace |\s+)(?:.*=> )?(?<name>\S+) vVERSION",
        ],
    ),
    (
        r"Cargo\.toml|pyproject\.toml|Pipfile|.*\.versions\.toml",
        &[r"^\[.*dependencies\.(?<name>[\w-]+)\]", r"^\[", TOML_VERSION, TOML_PAIR, PEP_508, COORDINATES],
    ),
    (r"(?:Cargo|poetry|uv|pdm)\.lock", &[r#"^name = "(?<name>[^"]+)""#, TOML_VERSION]),
    (r"package\.json", &[r#"^\s*"version""#, r#""(?<name>[^"]+)":\s*"[\^~=>v ]*VERSION"#]),
    (
        r"package-lock\.json|npm-shrinkwrap\.json",
        &[r#"^\s*"(?:.*node_modules/)?(?<name>[^"]*)": \{"#, r#"^\s*"version": "VERSION"#],
    ),
    (r"yarn\.lock", &[r#"^"?(?<name>@?[^@\s"]+)@"#, r#"^  version:? "?VERSION"#]),
    (r"pnpm-lock\.yaml", &[r"^  '?/?(?<name>@?[^@\s']+)@VERSION"]),
    (
        r".*(?:requirements|constraints).*\.(?:txt|in)|requirements/.*\.(?:txt|in)|setup\.(?:py|cfg)",
        &[PEP_508],
    ),
    (
        r"pom\.xml",
        &[
            r"<artifactId>(?<name>[^<]+)</artifactId>(?:\s*<version>VERSION)?",
            r"<version>VERSION",
            r"<(?<name>[\w.-]+?)[.-]?[vV]ersion>VERSION",
            r"<version[.-](?<name>[\w.-]+)>VERSION",
            r"</(?:dependency|plugin|parent)>",
        ],
    ),
    (
        r".*\.gradle(?:\.kts)?|gradle\.(?:properties|lockfile)",
        &[
            COORDINATES,
            r#"name\s*[:=]\s*["'](?<name>[\w.-]+)["'],\s*version\s*[:=]\s*["']VERSION"#,
            r"^\s*version\s*[:=]",
            r#"^\s*(?:(?:def|va[lr]) )?(?<name>[\w.]+?)(?:[._]?[vV]ersion)?\s*[:=]\s*["']?VERSION"#,
        ],
    ),
];

fn pattern(source: &str) -> Regex {
    Regex::new(&source.replace("VERSION", r"(?<version>[0-9][0-9A-Za-z.+-]*)")).expect("a valid pattern")
}

impl Format {
    pub fn of(path: &str) -> Option<&'static Self> {
        static ALL: LazyLock<Vec<Format>> = LazyLock::new(|| {
            let format = |(names, lines): (&str, &[&str])| Format {
                file_name: pattern(&format!("(?:^|/)(?:{names})$")),
                lines: lines.iter().map(|line| pattern(line)).collect(),
            };
            FORMATS.into_iter().map(format).collect()
        });
        ALL.iter().find(|format| format.file_name.is_match(path))
    }

    pub fn pins<'a>(&self, lines: impl Iterator<Item = &'a str>) -> Vec<Pin<'a>> {
        let (mut pins, mut open_name) = (Vec::new(), None);
        for (line, text) in lines.enumerate().filter(|(_, text)| !is_comment(text)) {
            let Some(found) = self.lines.iter().find_map(|pattern| pattern.captures(text)) else { continue };
            let name = found.name("name").map(|name| name.as_str().to_lowercase().replace('_', "-"));
            match found.name("version") {
                Some(version) => {
                    let name = name.or(open_name.take());
                    pins.extend(name.map(|name| Pin { name, version: version.as_str(), line }));
                }
                None => open_name = name,
            }
        }
        pins
    }
}

/// Whether a line changes with a version and says nothing more, as a checksum does.
pub(super) fn is_incidental(line: &str) -> bool {
    static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"^\s*$|^\s*"?(?:checksum|content-hash|integrity|resolved|resolution|--hash)\b|sha(?:256|512)[:-]|^"?@?[\w/.-]+@.*:$"#,
        )
    });
    is_comment(line) || INCIDENTAL.is_match(line)
}

/// In a file of no known format, any line with a version of three numbers pins one. The words before it are its
/// name. Of several versions, as in a test matrix, the latest counts.
pub(super) fn loose_pins<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Pin<'a>> {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"[0-9]+\.[0-9]+\.[0-9]+"));
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z]{2,}"));
    let pin = |(line, text): (usize, &'a str)| {
        let first = VERSION.find(text).filter(|_| !is_comment(text))?;
        let versions = VERSION.find_iter(text).map(|version| version.as_str());
        let version = versions.max_by(|a, b| compare_versions(a, b).unwrap_or(Ordering::Equal))?;
        let words: Vec<&str> = WORD.find_iter(&text[..first.start()]).map(|word| word.as_str()).collect();
        (!words.is_empty()).then(|| Pin { name: words.join(" ").to_lowercase(), version, line })
    };
    lines.enumerate().filter_map(pin).collect()
}

fn is_comment(line: &str) -> bool {
    ["#", "//", "<!--"].iter().any(|start| line.trim_start().starts_with(start))
}
