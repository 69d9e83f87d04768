//! Splits a script into stages, and finds what each reads.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::ControlFlow;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use datafusion::sql::parser::{DFParser, Statement};
use datafusion::sql::sqlparser::ast::{
    self, CreateTable, CreateTableOptions, Expr, Query, Set, SetExpr, SqlOption, TableFactor, Visit, Visitor,
};
use prlake_error::{Error, Result};

use crate::digest::Digest;
use crate::guards::Guards;
use crate::parameter;
use crate::role::Role;

/// Callers choose the parameters, so the lists of stages that are kept need a bound.
const MAX_CHOICES: usize = 64;

/// A script, parsed.
#[derive(Debug, Default)]
pub struct Script {
    /// Its stages, in the order of its text. The final query is the stage `result`.
    pub stages: Vec<Stage>,
    /// The expression that each constant's `$name` stands for.
    pub constants: BTreeMap<String, Expr>,
    /// The stages to run, by the outcomes of the guards.
    chosen: Mutex<HashMap<String, Arc<[Stage]>>>,
}

/// One query of a script.
#[derive(Debug, Clone)]
pub struct Stage {
    /// The name by which other stages read it.
    pub name: String,
    /// What its rows are in the answer.
    pub role: Option<Role>,
    /// The stages and tables that it reads.
    pub relations: BTreeSet<String>,
    /// The names of its CTEs.
    pub ctes: BTreeSet<String>,
    /// The `$name` of each parameter and constant that it uses.
    pub variables: BTreeSet<String>,
    /// The functions that it calls.
    pub functions: BTreeSet<String>,
    pub(crate) query: Arc<Query>,
    /// Whether it has a union, or tests a parameter for null.
    may_be_shortened: bool,
    /// The positions of the stages that it reads.
    pub(crate) inputs: Vec<usize>,
    digest: Arc<OnceLock<Digest>>,
}

impl Script {
    /// Parses each text once.
    pub(crate) fn cached(text: &str) -> Result<Arc<Self>> {
        static PARSED: LazyLock<Mutex<HashMap<String, Arc<Script>>>> = LazyLock::new(Mutex::default);
        let parsed = || PARSED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(script) = parsed().get(text) {
            return Ok(script.clone());
        }
        let script = Arc::new(Self::parse(text)?);
        parsed().insert(text.to_owned(), script.clone());
        Ok(script)
    }

    /// Parses a script, or one file of it. Two stages or constants of one name are an error.
    pub fn parse(text: &str) -> Result<Self> {
        let mut script = Self::default();
        for statement in DFParser::parse_sql(text)? {
            let Statement::Statement(statement) = statement else { return Err(unknown_statement()) };
            script.add(*statement)?;
        }
        let names: Vec<String> = script.stages.iter().map(|stage| stage.name.clone()).collect();
        for (at, stage) in script.stages.iter_mut().enumerate() {
            if let Some(name) = names
                .iter()
                .find(|name| stage.ctes.contains(*name))
                .or(names[..at].iter().find(|name| **name == stage.name))
            {
                return Err(Error::Sql(format!(
                    "in the stage {}, {name} is also the name of a stage; rename one",
                    stage.name
                )));
            }
            for constant in stage.variables.clone().iter().filter_map(|name| script.constants.get(name)) {
                let mut found = Names::default();
                let _ = constant.visit(&mut found);
                stage.variables.extend(found.variables);
            }
            parameter::bind(Arc::make_mut(&mut stage.query), &script.constants);
        }
        Ok(script)
    }

    /// The stages that have to run, without what the parameters rule out.
    pub(crate) fn stages_to_run(&self, guards: &Guards<'_>) -> Arc<[Stage]> {
        let mut known = self.chosen.lock().unwrap_or_else(PoisonError::into_inner);
        if known.len() > MAX_CHOICES {
            known.clear();
        }
        known.entry(guards.outcomes()).or_insert_with(|| self.choose_stages(guards).into()).clone()
    }

    fn choose_stages(&self, guards: &Guards<'_>) -> Vec<Stage> {
        let shortened = |stage: &Stage| {
            let query = (stage.may_be_shortened && !stage.variables.is_empty())
                .then(|| guards.shorten(&stage.query))??;
            Some(Stage::new(stage.name.clone(), stage.role, query.into()))
        };
        let mut stages: Vec<Stage> =
            self.stages.iter().map(|stage| shortened(stage).unwrap_or_else(|| stage.clone())).collect();
        let in_answer = |stage: &&Stage| match stage.role {
            None => false,
            // Their columns are part of the answer, even with no rows.
            Some(Role::Rows | Role::Stored | Role::Extra) => true,
            Some(_) => !guards.rule_out(&stage.query.body),
        };
        let by_name: HashMap<&String, &Stage> = stages.iter().map(|stage| (&stage.name, stage)).collect();
        let (mut pending, mut needed): (Vec<&Stage>, _) =
            (stages.iter().filter(in_answer).collect(), BTreeSet::new());
        while let Some(stage) = pending.pop() {
            if needed.insert(stage.name.clone()) {
                pending.extend(stage.relations.iter().filter_map(|name| by_name.get(name)));
            }
        }
        stages.retain(|stage| needed.contains(&stage.name));
        let positions: HashMap<String, usize> =
            stages.iter().map(|stage| stage.name.clone()).zip(0..).collect();
        for stage in &mut stages {
            stage.inputs = stage.relations.iter().filter_map(|name| positions.get(name).copied()).collect();
        }
        stages
    }

    fn add(&mut self, statement: ast::Statement) -> Result<()> {
        match statement {
            ast::Statement::Query(query) => {
                self.stages.push(Stage::new("result".into(), Some(Role::Rows), query))
            }
            ast::Statement::CreateTable(CreateTable { name, table_options, query: Some(query), .. }) => {
                self.stages.push(Stage::new(name.to_string(), role(&table_options)?, query));
            }
            ast::Statement::Set(Set::SingleAssignment { variable, mut values, .. }) if values.len() == 1 => {
                if self.constants.insert(format!("${variable}"), values.remove(0)).is_some() {
                    return Err(Error::Sql(format!("the constant {variable} is set twice; keep one")));
                }
            }
            _ => return Err(unknown_statement()),
        }
        Ok(())
    }
}

fn unknown_statement() -> Error {
    Error::Sql("an op's script holds only constants, stages and one query".into())
}

fn role(options: &CreateTableOptions) -> Result<Option<Role>> {
    let invalid =
        |cause: &dyn std::fmt::Display| Error::Sql(format!("{options} does not declare a role: {cause}"));
    let word = match options {
        CreateTableOptions::None => return Ok(None),
        CreateTableOptions::With(list) => match &list[..] {
            [SqlOption::KeyValue { key, value: Expr::Value(word) }] if key.value == "role" => {
                word.value.clone().into_string()
            }
            _ => None,
        },
        _ => None,
    };
    let word = word.ok_or_else(|| invalid(&"write it as WITH (role = 'notes')"))?;
    serde_json::from_value(word.into()).map_err(|cause| invalid(&cause))
}

impl Stage {
    fn new(name: String, role: Option<Role>, query: Box<Query>) -> Self {
        let mut found = Names::default();
        let _ = query.visit(&mut found);
        let Names { relations, ctes, variables, functions, may_be_shortened } = found;
        let relations = &relations - &ctes;
        Self {
            name,
            role,
            relations,
            ctes,
            variables,
            functions,
            query: query.into(),
            may_be_shortened,
            inputs: Vec::new(),
            digest: Arc::default(),
        }
    }

    /// The digest of its name and query. It is computed lazily, since only a server needs it.
    pub(crate) fn digest(&self) -> Digest {
        *self.digest.get_or_init(|| Digest::default().and(&self.name).and(self.query.to_string()))
    }
}

#[derive(Default)]
struct Names {
    relations: BTreeSet<String>,
    ctes: BTreeSet<String>,
    variables: BTreeSet<String>,
    functions: BTreeSet<String>,
    may_be_shortened: bool,
}

impl Visitor for Names {
    type Break = ();

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        self.may_be_shortened |= matches!(*query.body, SetExpr::SetOperation { .. });
        self.ctes.extend(
            query.with.iter().flat_map(|with| &with.cte_tables).map(|cte| cte.alias.name.to_string()),
        );
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<()> {
        // With arguments, it is a table function.
        if let TableFactor::Table { name, args: None, .. } = factor {
            self.relations.insert(name.to_string());
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        match expr {
            Expr::Function(function) => {
                let name = function.name.to_string().to_lowercase();
                // A parameter that is bound is a call.
                if name.starts_with('$') { &mut self.variables } else { &mut self.functions }.insert(name);
            }
            Expr::IsNull(inner) | Expr::IsNotNull(inner) => {
                self.may_be_shortened |= parameter::variable(inner).is_some();
            }
            _ => {}
        }
        self.variables.extend(parameter::variable(expr).map(str::to_owned));
        ControlFlow::Continue(())
    }
}
