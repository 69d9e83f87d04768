//! Reads architecture decision records, in the layouts of Nygard and of MADR.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::{Code, Decision, status, unknown_status};
use crate::ops::repo_path;
use crate::settings::read_text;
use crate::{Date, Error, Result};

/// The sections that say what was decided. With none of them, the whole text does.
const DECIDING: [&str; 4] = ["decision", "decision outcome", "constraint", "constraints"];
const FIELDS: [&str; 9] =
    ["status", "date", "type", "tags", "pinned", "paths", "applies to", "symbols", "title"];

fn is_markdown(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ["md", "markdown"].iter().any(|own| extension.eq_ignore_ascii_case(own)))
}

pub(super) fn is_adr(path: &Path) -> bool {
    path.is_dir() || is_markdown(path)
}

fn files_below(folder: &Path, found: &mut Vec<PathBuf>) -> std::io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if name.starts_with('.') || ["readme.", "index.", "template"].iter().any(|word| name.contains(word)) {
            continue;
        } else if entry.file_type()?.is_dir() {
            files_below(&entry.path(), found)?;
        } else if is_markdown(&entry.path()) {
            found.push(entry.path());
        }
    }
    Ok(())
}

pub(super) fn read(path: &Path, code: &Code, notes: &mut Vec<String>) -> Result<Vec<Decision>> {
    let mut files = Vec::from_iter(path.is_file().then(|| path.to_owned()));
    if files.is_empty() {
        files_below(path, &mut files).map_err(Error::io(format!("read {}", path.display())))?;
    }
    if files.is_empty() {
        return Err(Error::NotFound(format!(
            "{} has no Markdown file; give the folder of the ADRs",
            path.display()
        )));
    }
    files.sort();
    let mut decisions: Vec<Decision> = Vec::new();
    for file in files {
        let text =
            File::open(&file).and_then(read_text).map_err(Error::io(format!("read {}", file.display())))?;
        let wrong = |cause| Error::Settings { origin: file.display().to_string(), cause };
        let Some(mut decision) =
            Adr::parse(&text.replace('\u{a0}', " ")).decision(&file, code).map_err(wrong)?
        else {
            notes.push(format!("{} has no text, and was left out.", file.display()));
            continue;
        };
        // Two branches often take the same next number.
        if decisions.iter().any(|other| other.id == decision.id) {
            decision.id = format!("ADR-{}", file.file_stem().unwrap_or_default().to_string_lossy());
        }
        if decisions.iter().any(|other| other.id == decision.id) {
            return Err(wrong("another ADR has the same file name; import one folder, or rename it".into()));
        }
        decisions.push(decision);
    }
    Ok(decisions)
}

#[derive(Default)]
struct Adr<'a> {
    title: Option<&'a str>,
    fields: BTreeMap<String, String>,
    /// Each heading in lower case, and the lines below it.
    sections: Vec<(String, Vec<&'a str>)>,
}

impl<'a> Adr<'a> {
    fn parse(text: &'a str) -> Self {
        let mut adr = Self { sections: vec![Default::default()], ..Self::default() };
        let (mut is_fenced, mut open_field) = (false, None::<String>);
        let mut lines = text.lines().map(str::trim_end).peekable();
        while let Some(line) = lines.next() {
            is_fenced ^= line.trim_start().starts_with("```");
            let plain = line.replace("**", "");
            let plain = plain.trim_start_matches(['*', '-', '|', ' ']);
            let is_rule = |line: &str| line.len() >= 3 && line.trim_end().chars().all(|c| "-=".contains(c));
            let field = plain
                .split_once([':', '|'])
                .filter(|(name, _)| FIELDS.contains(&name.trim().to_lowercase().as_str()));
            let is_underlined = !plain.contains(':')
                && !line.starts_with([' ', '-'])
                && !plain.is_empty()
                && lines.peek().is_some_and(|next| is_rule(next));
            let heading =
                (line.starts_with('#') || is_underlined).then(|| line.trim_matches(['#', ' ', '*', ':']));
            match (heading, field) {
                _ if is_fenced => {
                    adr.sections.last_mut().into_iter().for_each(|section| section.1.push(line))
                }
                (Some(heading), _) if adr.title.is_none() && !line.starts_with("##") => {
                    adr.title = Some(heading)
                }
                (Some(heading), _) => {
                    let (name, value) = heading.split_once(':').unwrap_or((heading, ""));
                    open_field = Some(name.to_lowercase()).filter(|name| FIELDS.contains(&name.as_str()));
                    adr.fields.extend(open_field.clone().map(|name| (name, value.to_owned())));
                    adr.sections.push((heading.to_lowercase(), Vec::new()));
                }
                (_, Some((name, value)))
                    if adr.sections.len() == 1
                        || !adr.fields.contains_key(&name.trim().to_lowercase())
                            && ["paths", "applies to", "symbols"]
                                .contains(&name.trim().to_lowercase().as_str()) =>
                {
                    open_field = Some(name.trim().to_lowercase()).filter(|_| value.trim().is_empty());
                    adr.fields.insert(
                        name.trim().to_lowercase(),
                        value.trim_matches(['|', ' ', '"', '\'']).to_owned(),
                    );
                }
                _ if is_rule(line) => open_field = open_field.filter(|_| adr.sections.len() > 1),
                _ => match open_field.as_ref().and_then(|name| adr.fields.get_mut(name)) {
                    Some(value) => *value += &format!("\n{plain}"),
                    None => adr.sections.last_mut().into_iter().for_each(|section| section.1.push(line)),
                },
            }
        }
        adr
    }

    fn field(&self, name: &str) -> Option<&str> {
        self.fields.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    fn list(&self, name: &str) -> impl Iterator<Item = String> {
        let items = self.field(name).unwrap_or_default().split([',', '\n']);
        items
            .map(|item| item.trim_matches(['[', ']', '`', '"', '\'', ' ']).to_owned())
            .filter(|item| !item.is_empty())
    }

    fn text(&self, wanted: impl Fn(&str) -> bool) -> String {
        let sections = self.sections.iter().filter(|(heading, _)| wanted(heading));
        sections.flat_map(|(_, lines)| lines).copied().collect::<Vec<_>>().join("\n").trim().to_owned()
    }

    fn decision(&self, file: &Path, code: &Code) -> Result<Option<Decision>, String> {
        let is_rejected = |heading: &str| heading.starts_with("rejected");
        let (whole, rejected) = (self.text(|heading| !is_rejected(heading)), self.text(is_rejected));
        let decided = Some(self.text(|heading| DECIDING.contains(&heading)))
            .filter(|text| !text.is_empty())
            .unwrap_or(whole.clone());
        if decided.is_empty() {
            return Ok(None);
        }
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let unprefixed =
            stem.to_uppercase().trim_start_matches("ADR").trim_start_matches(['-', '_']).to_owned();
        let number = unprefixed.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
        let is_dated = unprefixed[number.len()..].chars().nth(1).is_some_and(|c| c.is_ascii_digit());
        let title = self.field("title").or(self.title).unwrap_or(&stem);
        let title = title
            .strip_prefix("ADR")
            .unwrap_or(title)
            .trim_start_matches(|c: char| c.is_ascii_digit() || " .:-".contains(c));
        // Names that the decision warns of stand after `Rejected:`, wherever the ADR has them.
        let elsewhere =
            whole.lines().filter(|line| line.to_lowercase().contains("rejected:") && !decided.contains(line));
        let rejected = Some(rejected).filter(|text| !text.is_empty()).map(|text| format!("Rejected: {text}"));
        let value = [format!("{title}."), decided.clone()]
            .into_iter()
            .chain(elsewhere.map(str::to_owned))
            .chain(rejected);
        let written = self.field("status").unwrap_or("active");
        let mut decision = Decision {
            id: format!("ADR-{}", if number.is_empty() || is_dated { &stem } else { number }),
            kind: self
                .field("type")
                .filter(|kind| kind.eq_ignore_ascii_case("constraint"))
                .unwrap_or_default()
                .into(),
            tags: self.list("tags").collect(),
            title: title.into(),
            value: value.collect::<Vec<_>>().join("\n"),
            status: status(written.lines().next().unwrap_or_default())
                .filter(|_| !written.to_lowercase().contains("superseded by"))
                .or(status(written))
                .ok_or_else(|| unknown_status(written))?
                .into(),
            is_pinned: self
                .field("pinned")
                .is_some_and(|word| ["true", "yes"].contains(&word.to_lowercase().as_str())),
            source: Some(source(file, code)),
            paths: self.list("paths").chain(self.list("applies to")).collect(),
            symbols: self.list("symbols").collect(),
            recorded_at: self
                .field("date")
                .map(str::parse::<Date>)
                .transpose()
                .map_err(|cause| cause.to_string())?
                .map(|date| date.0)
                .unwrap_or_default(),
            ..Decision::default()
        };
        if decision.paths.is_empty() && decision.symbols.is_empty() {
            attach_by_mention(&mut decision, &whole, code);
        }
        Ok(Some(decision))
    }
}

/// The ADR's path in the repository, else its name.
fn source(file: &Path, code: &Code) -> String {
    let path = std::path::absolute(file).unwrap_or_default().to_string_lossy().replace('\\', "/");
    let mut endings = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
    endings
        .clone()
        .find(|ending| code.has_path(ending))
        .or(endings.next_back())
        .unwrap_or_default()
        .to_owned()
}

/// Attaches an ADR that names no place to the paths in its text, and to the code spans that one symbol fits.
fn attach_by_mention(decision: &mut Decision, text: &str, code: &Code) {
    let words = text.split(|c: char| c.is_whitespace() || "`()[]<>,;#\"'".contains(c));
    let paths = words.map(|word| word.trim_end_matches(['.', ':'])).filter(|word| word.contains(['/', '.']));
    let paths =
        paths.map(|path| repo_path(path.trim_start_matches("../"))).filter(|path| code.has_path(path));
    decision.paths = Vec::from_iter(paths.collect::<std::collections::BTreeSet<_>>());
    let spans = text.split('`').skip(1).step_by(2).map(|span| code.ids(span)).filter(|ids| ids.len() == 1);
    decision.symbols = Vec::from_iter(spans.flatten().collect::<std::collections::BTreeSet<_>>());
}
