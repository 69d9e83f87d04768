//! The subcommand of any op.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::Result;
use crate::ops::{Entry, Op};
use crate::schema::{Field, Kind};
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use serde_json::Value;

use super::common::{Common, tell_remarks};

const SOURCE: &str = "source";

fn flag(field: &Field) -> Arg {
    let flag = Arg::new(&field.name)
        .long(field.name.replace('_', "-"))
        .help(field.about.trim_end_matches('.').to_owned());
    let value_name = match &field.kind {
        Kind::Switch => return flag.action(ArgAction::SetTrue),
        Kind::Number => "N".into(),
        Kind::Date => "DATE".into(),
        Kind::Choice(words) => words.join("|"),
        _ => field.name.to_uppercase(),
    };
    flag.value_name(value_name).allow_negative_numbers(true).action(if field.is_list {
        ArgAction::Append
    } else {
        ArgAction::Set
    })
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
        .args(entry.shape.fields.iter().map(flag))
}

pub fn source(matches: &ArgMatches) -> Option<&std::path::Path> {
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
    entry.with_arguments(
        entry.shape.fields.iter().filter_map(|field| Some((field.name.clone(), value(field)?))).collect(),
    )
}

pub async fn run(common: &Common, entry: &Entry, matches: &ArgMatches) -> Result<ExitCode> {
    let op = parse(entry, matches)?;
    op.check()?;
    common.refuse_binary_on_terminal()?;
    let (place, repos) = common.prepare(source(matches)).await?;
    let answer = place.engine.run(op.as_ref(), repos).await?;
    match common.print(&answer) {
        // A gate piped into `head` must still fail.
        Err(error) if super::is_closed_pipe(&error) => {}
        Err(error) => return Err(error),
        Ok(()) if common.format.is_records() => tell_remarks(&answer.parts),
        Ok(()) => {}
    }
    Ok(ExitCode::from(u8::from(answer.verdict() == Some("fail"))))
}
