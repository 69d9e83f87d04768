//! Splits a script into stages, and finds what each reads.

use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use datafusion::sql::parser::{DFParser, Statement};
use datafusion::sql::sqlparser::ast::{self, Expr, Query, visit_expressions, visit_relations};

use super::{Digest, RESULT, parameter};
use crate::{Error, Result};

pub(super) struct Stage {
    pub name: String,
    pub query: Box<Query>,
    digest: OnceLock<Digest>,
    /// The positions of the earlier stages that it reads.
    pub inputs: Vec<usize>,
    /// The other tables that it reads, and the functions and `$parameters` that it calls.
    pub names: BTreeSet<String>,
}

impl Stage {
    /// Of its name and its query. Only a server asks.
    pub fn digest(&self) -> Digest {
        *self.digest.get_or_init(|| Digest::default().and(&self.name).and(self.query.to_string()))
    }
}

/// The stages of a script. Each script is parsed once.
pub(super) fn stages(script: &str) -> Result<Arc<[Stage]>> {
    static PARSED: LazyLock<Mutex<HashMap<String, Arc<[Stage]>>>> = LazyLock::new(Mutex::default);
    let parsed = || PARSED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(stages) = parsed().get(script) {
        return Ok(stages.clone());
    }
    let stages: Arc<[Stage]> = parse(script)?.into();
    parsed().insert(script.to_owned(), stages.clone());
    Ok(stages)
}

fn parse(script: &str) -> Result<Vec<Stage>> {
    let mut stages: Vec<Stage> = Vec::new();
    for statement in DFParser::parse_sql(script)? {
        let (name, mut query) = match statement {
            Statement::Statement(statement) => match *statement {
                ast::Statement::Query(query) => Some((RESULT.to_owned(), query)),
                ast::Statement::CreateTable(table) => {
                    table.query.map(|query| (table.name.to_string(), query))
                }
                _ => None,
            },
            _ => None,
        }
        .ok_or_else(|| Error::Sql("an op's script holds only stages and one query".into()))?;
        parameter::bind(&mut query);
        let (mut inputs, mut names) = (Vec::new(), BTreeSet::new());
        let _: ControlFlow<()> = visit_relations(&query, |table| {
            match stages.iter().position(|stage| stage.name == table.to_string()) {
                Some(input) => inputs.push(input),
                None => drop(names.insert(table.to_string())),
            }
            ControlFlow::Continue(())
        });
        let _: ControlFlow<()> = visit_expressions(&query, |expr| {
            if let Expr::Function(function) = expr {
                names.insert(function.name.to_string().to_lowercase());
            }
            ControlFlow::Continue(())
        });
        stages.push(Stage { name, query, digest: OnceLock::new(), inputs, names });
    }
    Ok(stages)
}
