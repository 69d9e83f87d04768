//! The ids of security advisories.

use std::sync::LazyLock;

use regex::Regex;

/// A pattern for the id of an advisory in any database that OSV lists. Short prefixes such as `GO` are also
/// words, so they count only in capitals.
pub const ADVISORY_ID: &str = concat!(
    r"(?i-u:\b(?:CVE|RUSTSEC|PYSEC)-\d{4}-\d{4,}|\bGHSA(?:-\w{4}){3})",
    r"|(?-iu:\b(?:GO|OSV|GSD|MAL|PSF|[A-Z]+SEC|ALSA|RLSA|RXSA|RHSA|ELSA|MGASA|OESA|PHSA|HSA|UVI|KUBE",
    r"|(?:open)?SUSE-SU|DRUPAL-[A-Z]+|BIT-[a-z][\w-]*?)-(?:19|20)\d\d[-:]\d+",
    r"|\b(?:DSA|DLA|DTSA|USN|LSN)-\d+-\d+|\b(?:CGA|MINI|ECHO)(?:-[0-9a-z]{4}){3}|\b(?:ASB|PUB)-A-\d+)",
);

/// The distinct ids in a text, in order, each spelt as its database does.
pub fn advisory_ids(text: &str) -> Vec<String> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(ADVISORY_ID).expect("a valid pattern"));
    let mut ids: Vec<String> = PATTERN
        .find_iter(text)
        .filter_map(|id| id.as_str().split_once('-'))
        .map(|(prefix, rest)| match prefix.to_uppercase().as_str() {
            "OPENSUSE" => format!("{prefix}-{rest}"),
            "GHSA" => format!("GHSA-{}", rest.to_lowercase()),
            prefix => format!("{prefix}-{rest}"),
        })
        .collect();
    ids.sort();
    ids.dedup();
    ids
}
