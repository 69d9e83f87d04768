//! Separates queries from session commands such as `SET` and `BEGIN`, which never reach the engine.

use std::ops::ControlFlow;
use std::sync::LazyLock;

use datafusion::sql::parser;
use datafusion::sql::sqlparser::ast::{ObjectName, visit_relations};
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::tokenizer::{Location, Token, Tokenizer};
use datafusion_postgres::datafusion_pg_catalog::sql::PostgresCompatibilityParser;
use prlake_core::{SqlSession, Statement};
use prlake_datasets::tables;
use prlake_ops as ops;
use prlake_serve::{Code, Fault, Served};

use crate::compatible;

#[derive(Clone)]
pub(super) enum Command {
    Query(Statement),
    Begin,
    Commit,
    Rollback,
    RollbackToSavepoint,
    /// With no value, it sets the default.
    Set {
        name: String,
        value: Option<String>,
        is_local: bool,
    },
    Show(String),
    ResetAll,
    DiscardAll,
    /// One prepared statement, or all.
    Deallocate(Option<String>),
    /// A command that has no effect on a read-only server. It is answered with this tag.
    NoOp(&'static str),
}

fn syntax_error(cause: impl ToString) -> Fault {
    Code::BadRequest.because(cause.to_string()).with_sqlstate("42601")
}

pub(super) fn parse(sql: &str) -> Served<Vec<Command>> {
    SqlSession::check_size(sql)?;
    let tokens = Tokenizer::new(&GenericDialect, sql).tokenize_with_location().map_err(syntax_error)?;
    let (mut commands, mut rest, mut at) = (Vec::new(), sql, Location::new(1, 1));
    for statement in tokens.split_inclusive(|token| token.token == Token::SemiColon) {
        let end = statement.last().map_or(at, |token| token.span.end);
        let length = rest.find(|letter| {
            let is_past = at >= end;
            if !is_past {
                at = if letter == '\n' {
                    Location::new(at.line + 1, 1)
                } else {
                    Location::new(at.line, at.column + 1)
                };
            }
            is_past
        });
        let text;
        (text, rest) = rest.split_at(length.unwrap_or(rest.len()));
        let words: Vec<String> = statement.iter().filter_map(|token| word(&token.token)).collect();
        if !words.is_empty() {
            let words: Vec<&str> = words.iter().map(String::as_str).collect();
            commands
                .push(session_command(&words)?.map_or_else(|| query(text, &words).map(Command::Query), Ok)?);
        }
    }
    Ok(commands)
}

/// A name in lower case, unless it is quoted. Text keeps its opening quote, to tell it from a keyword.
fn word(token: &Token) -> Option<String> {
    match token {
        Token::Whitespace(_) | Token::SemiColon => None,
        Token::Word(word) if word.quote_style.is_none() => Some(word.value.to_lowercase()),
        Token::Word(word) => Some(word.value.clone()),
        Token::SingleQuotedString(text) | Token::EscapedStringLiteral(text) => Some(format!("'{text}")),
        other => Some(other.to_string()),
    }
}

fn session_command(words: &[&str]) -> Served<Option<Command>> {
    let (is_local, words) = match words {
        ["set", scope @ ("local" | "session"), rest @ ..] => (*scope == "local", [&["set"], rest].concat()),
        _ => (false, words.to_vec()),
    };
    let set = |name: &[&str], value: &[&str]| {
        let text = value.iter().map(|word| word.strip_prefix('\'').unwrap_or(word)).collect();
        Command::Set { name: name.concat(), value: Some(text).filter(|_| value != ["default"]), is_local }
    };
    Ok(Some(match &words[..] {
        ["begin" | "start" | "set", modes @ ..]
            if modes.contains(&"serializable") || modes.contains(&"repeatable") =>
        {
            let message = "each statement reads the newest snapshot; use the isolation level READ COMMITTED";
            return Err(Code::BadRequest.because(message).with_sqlstate("0A000"));
        }
        ["begin", ..] | ["start", "transaction", ..] => Command::Begin,
        ["commit" | "end"] | ["commit" | "end", "work" | "transaction"] => Command::Commit,
        ["rollback" | "abort"] | ["rollback" | "abort", "work" | "transaction"] => Command::Rollback,
        ["rollback", "to", ..] | ["rollback", _, "to", ..] => Command::RollbackToSavepoint,
        ["savepoint", _] => Command::NoOp("SAVEPOINT"),
        ["release", ..] => Command::NoOp("RELEASE"),
        ["unlisten", _] => Command::NoOp("UNLISTEN"),
        ["close", "all"] => Command::NoOp("CLOSE CURSOR ALL"),
        ["set", "transaction" | "characteristics", ..] => Command::NoOp("SET"),
        ["set", "time", "zone", value @ ..] => set(&["timezone"], value),
        ["set", "names", value @ ..] => set(&["client_encoding"], value),
        ["set", "schema", value @ ..] => set(&["search_path"], value),
        ["set", rest @ ..] => match rest.iter().position(|word| ["=", "to"].contains(word)) {
            Some(sign) => set(&rest[..sign], &rest[sign + 1..]),
            None => {
                return Err(Code::Forbidden.because("the server takes only SET name = value; leave this out"));
            }
        },
        ["reset", "all"] => Command::ResetAll,
        ["reset", name @ ..] => set(name, &["default"]),
        ["discard", "all"] => Command::DiscardAll,
        ["deallocate", .., "all"] => Command::Deallocate(None),
        ["deallocate", .., name] => Command::Deallocate(Some((*name).into())),
        ["show", "tables" | "columns" | "functions" | "full" | "extended", ..] => return Ok(None),
        ["show", "transaction", "isolation", "level"] => Command::Show("transaction_isolation".into()),
        ["show", name @ ..] => Command::Show(name.concat()),
        _ => return Ok(None),
    }))
}

fn is_lake_relation(relation: &ObjectName) -> bool {
    let names: Vec<String> =
        relation.0.iter().filter_map(|part| Some(part.as_ident()?.value.to_lowercase())).collect();
    let Some((name, schemas)) = names.split_last() else { return false };
    schemas.last().is_none_or(|schema| schema == "public")
        && (tables::all().any(|table| table.name == name)
            || prlake_sql::views().any(|view| view.name == name)
            || ops::find(name).is_ok())
}

/// The compatibility parser makes catalog queries run by rewriting them, which may change what they
/// mean: a correlated subquery becomes NULL. So it never gets a query that reads the lake.
fn query(sql: &str, words: &[&str]) -> Served<Statement> {
    static COMPATIBLE: LazyLock<PostgresCompatibilityParser> =
        LazyLock::new(PostgresCompatibilityParser::new);
    const CATALOG_WORDS: [&str; 6] =
        ["information_schema", "current_user", "current_schema", "regclass", "regtype", "version"];
    let one = |mut statements: Vec<Statement>| {
        statements.pop().ok_or_else(|| syntax_error("there is no statement"))
    };
    let plain = SqlSession::parse(sql).map_err(Fault::from).and_then(one);
    let reads_lake = |statement: &mut Statement| {
        let stop = |relation: &ObjectName| {
            if is_lake_relation(relation) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        statement.innermost().is_none_or(|inner| visit_relations(inner, stop).is_break())
    };
    let is_catalog_query = words.iter().any(|word| word.starts_with("pg_") || CATALOG_WORDS.contains(word));
    if !is_catalog_query || plain.clone().as_mut().is_ok_and(reads_lake) {
        return plain;
    }
    let simpler = plain.clone().ok().and_then(|mut plain| compatible::with_search_path(plain.innermost()?));
    let rewritten = COMPATIBLE.parse(simpler.as_deref().unwrap_or(sql)).map_err(syntax_error)?.into_iter();
    let mut rewritten =
        one(rewritten.map(|inner| Statement(parser::Statement::Statement(inner.into()))).collect())?;
    if reads_lake(&mut rewritten) {
        return plain;
    }
    rewritten.innermost().into_iter().for_each(compatible::adapt);
    Ok(rewritten)
}
