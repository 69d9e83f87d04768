//! Reads architecture decision records, in the layouts of Nygard and of MADR.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use prlake_lake::tables::Decision;

use super::attach::TrunkIndex;
use super::page::Page;
use super::status::{parse_status, unknown_status};
use crate::names::repo_path;
use crate::text::read_text;
use crate::{Error, Result, dates};

/// The sections that state the decision. If a page has none of them, its whole text is used.
const DECISION_HEADINGS: [&str; 4] = ["decision", "decision outcome", "constraint", "constraints"];

fn is_markdown(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ["md", "markdown"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

pub(super) fn is_adr(path: &Path) -> bool {
    path.is_dir() || is_markdown(path)
}

/// The indexes and templates that tools put beside the records. `name` is in lower case.
fn is_scaffolding(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_start_matches("adr");
    let title = stem.trim_start_matches(|c: char| c.is_ascii_digit() || "-_ ".contains(c));
    let is_numbered = stem[..stem.len() - title.len()].contains(|c| ('1'..='9').contains(&c));
    ["readme", "index", "template", "templates"].contains(&title)
        || (!is_numbered && name.contains('.') && title.split(['-', '_']).any(|word| word == "template"))
}

fn files_below(folder: &Path, found: &mut Vec<PathBuf>) -> std::io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if name.starts_with('.') || is_scaffolding(&name) {
            continue;
        } else if entry.file_type()?.is_dir() {
            files_below(&entry.path(), found)?;
        } else if is_markdown(&entry.path()) {
            found.push(entry.path());
        }
    }
    Ok(())
}

pub(super) fn read(path: &Path, trunk: &TrunkIndex, notes: &mut Vec<String>) -> Result<Vec<Decision>> {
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
        let invalid = |cause| Error::File { origin: file.display().to_string(), cause };
        let Some(mut decision) =
            decision(&Page::parse(&text.replace('\u{a0}', " ")), &file, trunk).map_err(invalid)?
        else {
            notes.push(format!("{} has no text, and was left out.", file.display()));
            continue;
        };
        // Two branches often take the same next number.
        if decisions.iter().any(|other| other.id == decision.id) {
            decision.id = format!("ADR-{}", file.file_stem().unwrap_or_default().to_string_lossy());
        }
        if decisions.iter().any(|other| other.id == decision.id) {
            return Err(invalid(
                "another ADR has the same file name; import one folder, or rename it".into(),
            ));
        }
        decisions.push(decision);
    }
    Ok(decisions)
}

/// `ADR-0012` for `0012-title.md` or `adr-0012.md`. A name with no number, or with a date, is used whole.
fn id(stem: &str) -> String {
    let unprefixed = stem.to_uppercase().trim_start_matches("ADR").trim_start_matches(['-', '_']).to_owned();
    let number = unprefixed.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
    let is_dated = unprefixed[number.len()..].chars().nth(1).is_some_and(|c| c.is_ascii_digit());
    format!("ADR-{}", if number.is_empty() || is_dated { stem } else { number })
}

/// What was decided, and then what was rejected, wherever the page has that.
fn value(page: &Page<'_>, title: &str) -> Option<String> {
    let (whole, rejected) = (page.text(|heading| !is_rejected(heading)), page.text(is_rejected));
    let decided = [page.text(|heading| DECISION_HEADINGS.contains(&heading)), whole.clone()]
        .into_iter()
        .find(|text| !text.is_empty())?;
    let elsewhere =
        whole.lines().filter(|line| line.to_lowercase().contains("rejected:") && !decided.contains(line));
    let mut parts = vec![format!("{title}."), decided.clone()];
    parts.extend(elsewhere.map(str::to_owned));
    parts.extend((!rejected.is_empty()).then(|| format!("Rejected: {rejected}")));
    Some(parts.join("\n"))
}

fn is_rejected(heading: &str) -> bool {
    heading.starts_with("rejected")
}

/// The status is on the field's first line, unless a later line says "superseded by".
fn status_of(page: &Page<'_>) -> Result<&'static str, String> {
    let written = page.field("status").unwrap_or("active");
    let first = written.lines().next().filter(|_| !written.to_lowercase().contains("superseded by"));
    first.and_then(parse_status).or(parse_status(written)).ok_or_else(|| unknown_status(written))
}

/// `None` for a page with no text.
fn decision(page: &Page<'_>, file: &Path, trunk: &TrunkIndex) -> Result<Option<Decision>, String> {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let title = page.field("title").or(page.title).unwrap_or(&stem).trim_start_matches("ADR");
    let title = title.trim_start_matches(|c: char| c.is_ascii_digit() || " .:-".contains(c));
    let Some(value) = value(page, title) else { return Ok(None) };
    let has_word = |field, words: &[&str]| {
        page.field(field).is_some_and(|word| words.contains(&word.to_lowercase().as_str()))
    };
    let date = page.field("date").map(dates::parse).transpose()?;
    let mut decision = Decision {
        id: id(&stem),
        kind: if has_word("type", &["constraint"]) { "constraint" } else { "decision" }.into(),
        tags: page.list("tags").collect(),
        title: title.into(),
        value,
        status: status_of(page)?.into(),
        is_pinned: has_word("pinned", &["true", "yes"]),
        source: Some(source(file, trunk)),
        paths: page.list("paths").chain(page.list("applies to")).collect(),
        symbols: page.list("symbols").collect(),
        recorded_at: date.unwrap_or_default(),
        ..Decision::default()
    };
    if decision.paths.is_empty() && decision.symbols.is_empty() {
        attach_by_mention(&mut decision, &page.text(|heading| !is_rejected(heading)), trunk);
    }
    Ok(Some(decision))
}

/// The ADR's path in the repository, else its name.
fn source(file: &Path, trunk: &TrunkIndex) -> String {
    let path = std::path::absolute(file).unwrap_or_default().to_string_lossy().replace('\\', "/");
    let mut endings = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
    endings
        .clone()
        .find(|ending| trunk.has_path(ending))
        .or(endings.next_back())
        .unwrap_or_default()
        .to_owned()
}

/// For an ADR that lists no paths or symbols: attaches it to the paths that its text mentions, and to each
/// code span that matches exactly one symbol.
fn attach_by_mention(decision: &mut Decision, text: &str, trunk: &TrunkIndex) {
    let words = text.split(|c: char| c.is_whitespace() || "`()[]<>,;#\"'".contains(c));
    let paths = words.map(|word| word.trim_end_matches(['.', ':'])).filter(|word| word.contains(['/', '.']));
    let paths =
        paths.map(|path| repo_path(path.trim_start_matches("../"))).filter(|path| trunk.has_path(path));
    decision.paths = Vec::from_iter(paths.collect::<BTreeSet<_>>());
    let spans = text.split('`').skip(1).step_by(2).map(|span| trunk.ids(span)).filter(|ids| ids.len() == 1);
    decision.symbols = Vec::from_iter(spans.flatten().collect::<BTreeSet<_>>());
}
