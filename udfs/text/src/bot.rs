//! Tells machines from people.

/// Services whose accounts have no "bot" in their names.
const SERVICES: [&str; 12] = [
    "bors",
    "codecov",
    "codecov-commenter",
    "codecov-io",
    "copilot",
    "coveralls",
    "dependabot",
    "github-actions",
    "github actions",
    "mergify",
    "pre-commit-ci",
    "renovate",
];

/// Whether a login or an author's name is that of an app, or of an account that is named as a machine.
pub fn is_bot(name: &str) -> bool {
    let lower = name.trim().to_lowercase();
    let last_word = lower.rsplit([' ', '-', '_', '.']).next().unwrap_or_default();
    // `DrahtBot`, but not `Talbot`.
    let is_joined = name.strip_suffix("Bot").is_some_and(|rest| rest.ends_with(char::is_lowercase));
    lower.ends_with("[bot]")
        || ["bot", "robot"].contains(&last_word)
        || is_joined
        || SERVICES.contains(&lower.as_str())
}
