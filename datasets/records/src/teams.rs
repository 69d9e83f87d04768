//! Reads the file that puts people in teams.

use unicode_normalization::UnicodeNormalization;

use crate::import::{FileSchema, RecordFile};
use crate::{Error, Result};

const TEAMS: FileSchema = FileSchema {
    fields: &[
        ("team", &["team name", "group", "squad"]),
        ("person", &["member", "members", "user", "author"]),
        ("login", &["github", "github login", "username", "handle"]),
        ("email", &["mail", "email address"]),
        ("name", &["full name"]),
    ],
    required: &[],
};

/// One line of the file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Member {
    /// A login, an address or a name, in lower case.
    pub person: String,
    /// That person's team.
    pub team: String,
}

/// A spreadsheet or a web page may have changed its spaces, and macOS its accents.
fn as_git_has_it(person: &str) -> String {
    person
        .trim_start_matches('@')
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .to_lowercase()
        .nfc()
        .collect()
}

/// The members in the order of the file. `origin` names it in an error.
pub fn parse(origin: &str, text: &str) -> Result<Vec<Member>> {
    let (file, mut members) = (RecordFile::of_csv(origin.to_owned(), text, &TEAMS)?, Vec::new());
    for record in file.records() {
        let names = ["person", "login", "email", "name"].map(|field| record.text(field));
        let names: Vec<String> = names.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
        let team = record.text("team")?.filter(|_| !names.is_empty());
        let team = team.ok_or_else(|| {
            record.invalid("it needs a team and a person, under the headings `team,person`")
        })?;
        let member = |name: String| Member { person: as_git_has_it(&name), team: team.clone() };
        members.extend(names.into_iter().map(member));
    }
    if members.is_empty() && file.note_on_unused().is_some() {
        return Err(Error::File {
            origin: origin.to_owned(),
            cause: "its first line must have the headings `team,person`".into(),
        });
    }
    Ok(members)
}
