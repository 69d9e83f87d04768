//! The subcommand of any op.

use std::cell::LazyCell;
use std::fs::File;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use prlake_datasets::git::Mirror;
use prlake_error::{Error, Result};
use prlake_ops::{Entry, Op};
use prlake_records::text;
use prlake_settings::schema::{Field, Kind};
use serde_json::{Map, Value};

use crate::common::{Common, is_closed_pipe};
use crate::ingest::{UPSTREAM_HELP, UPSTREAM_VALUE};
use crate::stderr;

const SOURCE: &str = "source";
const UPSTREAM: &str = "upstream";
/// The commands that take `--upstream`. It is no argument of their ops, since it ingests.
const FORK_OPS: [&str; 3] = ["backport_gaps", "backport_gap", "backport_plan"];
const LARGEST_DOCUMENT_MIB: u64 = 64;

fn flag(field: &Field) -> Arg {
    let flag = Arg::new(&field.name)
        .long(field.name.replace('_', "-"))
        .help(field.about.trim_end_matches('.').to_owned());
    let value_name = match &field.kind {
        Kind::Switch => return flag.action(ArgAction::SetTrue),
        Kind::Number => "N".into(),
        Kind::Fraction => "0..1".into(),
        Kind::Date => "DATE".into(),
        Kind::Choice(words) => words.join("|"),
        _ => field.name.to_uppercase(),
    };
    flag.value_name(value_name)
        .allow_negative_numbers(true)
        .allow_hyphen_values(field.is_prose)
        .action(if field.is_list { ArgAction::Append } else { ArgAction::Set })
}

fn file_flag(field: &Field) -> Option<Arg> {
    let name = format!("{}-file", field.name);
    let flag = Arg::new(&name).long(name).value_name("FILE").value_parser(value_parser!(PathBuf));
    field.is_document.then(|| flag.conflicts_with(&field.name).help("The same from a file, or `-` for stdin"))
}

fn read_document(path: &Path) -> Result<String> {
    let text = if path == Path::new("-") {
        text::read_document(std::io::stdin(), LARGEST_DOCUMENT_MIB)
    } else {
        File::open(path).and_then(|file| text::read_document(file, LARGEST_DOCUMENT_MIB))
    };
    text.map_err(Error::io(format!("read {}", path.display())))
}

pub fn command(entry: &Entry) -> Command {
    let name = entry.name.replace('_', "-");
    let source = Arg::new(SOURCE).value_name("PATH|URL").value_parser(value_parser!(PathBuf));
    Command::new(&name)
        .aliases((name != entry.name).then_some(entry.name))
        .about(entry.shape.about.lines().next().unwrap_or_default().trim_end_matches('.').to_owned())
        .long_about(&entry.shape.about)
        .after_help(format!("Example:\n  prlake {name} {}", entry.example))
        .arg(source.help(
            "A clone or URL to ingest first. Without --lake or --repo, the default is the clone you are in",
        ))
        .args(
            entry.shape.fields.iter().flat_map(|field| std::iter::once(flag(field)).chain(file_flag(field))),
        )
        .args(
            FORK_OPS
                .contains(&entry.name)
                .then(|| Arg::new(UPSTREAM).long(UPSTREAM).value_name(UPSTREAM_VALUE).help(UPSTREAM_HELP)),
        )
}

pub fn source(matches: &ArgMatches) -> Option<&Path> {
    matches.get_one::<PathBuf>(SOURCE).map(PathBuf::as_path)
}

pub fn parse(entry: &Entry, matches: &ArgMatches) -> Result<Box<dyn Op>> {
    let value = |field: &Field| -> Option<Value> {
        match field.kind {
            Kind::Switch => Some(matches.get_flag(&field.name).into()),
            _ if field.is_list => Some(matches.get_many::<String>(&field.name)?.cloned().collect()),
            _ => Some(matches.get_one::<String>(&field.name)?.as_str().into()),
        }
    };
    let mut arguments: Map<String, Value> =
        entry.shape.fields.iter().filter_map(|field| Some((field.name.clone(), value(field)?))).collect();
    for field in entry.shape.fields.iter().filter(|field| field.is_document) {
        if let Some(path) = matches.get_one::<PathBuf>(&format!("{}-file", field.name)) {
            arguments.insert(field.name.clone(), read_document(path)?.into());
        }
    }
    let clone = LazyCell::new(|| Mirror::open(source(matches).unwrap_or(Path::new("."))).ok());
    if !entry.draft.is_empty()
        && !entry.draft.iter().any(|&name| arguments.contains_key(name))
        && clone.is_some()
    {
        arguments.insert("commit".into(), "HEAD".into());
    }
    if let Some(Value::String(revision)) = arguments
        .get_mut("commit")
        .filter(|named| named.as_str().is_some_and(|name| name.starts_with("HEAD")))
    {
        // Each worktree has its own HEAD, and the lake knows only the git directory that they share.
        if let Some(sha) = clone.as_ref().and_then(|clone| clone.first_parents(revision).into_iter().next()) {
            *revision = sha;
        }
    }
    entry.with_arguments(arguments)
}

pub async fn run(common: &Common, entry: &Entry, matches: &ArgMatches) -> Result<u8> {
    let op = parse(entry, matches)?;
    op.check()?;
    common.refuse_binary_on_terminal()?;
    let (workspace, repos) =
        common.prepare_fork(source(matches), matches.try_get_one(UPSTREAM).ok().flatten().cloned()).await?;
    let answer = workspace.engine.run(op.as_ref(), repos).await?;
    match common.print(&answer) {
        // A gate piped into `head` must still fail.
        Err(error) if is_closed_pipe(&error) => {}
        Err(error) => return Err(error),
        Ok(())
            if common.format.is_records() || (common.is_for_people() && answer.document()?.is_verbatim()) =>
        {
            stderr::remarks(&answer.parts)
        }
        Ok(()) => {}
    }
    Ok(u8::from(answer.is_failure()))
}
