//! Runs an op's script. Each stage runs once, as soon as the stages that it reads are done.

mod parameter;

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::runtime::JoinSet;
use datafusion::common::{ScalarValue, TableReference};
use datafusion::datasource::MemTable;
use datafusion::physical_plan::display::DisplayableExecutionPlan;
use datafusion::physical_plan::{ExecutionPlan, collect_partitioned};
use datafusion::prelude::SessionContext;
use datafusion::sql::parser::{DFParser, Statement};
use datafusion::sql::sqlparser::ast::{self, Query, visit_relations};

use crate::{Error, Result};
use parameter::Parameter;

/// The name of a script's last statement, which gives the op's rows.
pub(crate) const RESULT: &str = "result";

/// How one stage of an op ran.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct StagePlan {
    /// The stage's name in the script. The last is `result`.
    pub stage: String,
    /// Its physical plan.
    pub plan: String,
    /// How many rows it gave.
    pub rows: usize,
    /// How long it took to plan.
    pub planning: Duration,
    /// How long it took to run, perhaps beside other stages.
    pub running: Duration,
}

/// A statement that has run.
pub(crate) struct Held {
    pub name: String,
    pub schema: SchemaRef,
    partitions: Vec<Vec<RecordBatch>>,
    plan: Arc<dyn ExecutionPlan>,
    planning: Duration,
    running: Duration,
}

impl Held {
    /// Runs `query`, and keeps its rows in `ctx` as the table `name`.
    pub async fn run(ctx: SessionContext, name: String, query: Box<Query>) -> Result<Self> {
        let (began, state) = (Instant::now(), ctx.state());
        let statement = Statement::Statement(Box::new(ast::Statement::Query(query)));
        let logical = state.statement_to_plan(statement).await?;
        crate::query::refuse_writes(&logical)?;
        let plan = state.create_physical_plan(&logical).await?;
        let planning = began.elapsed();
        let mut partitions = collect_partitioned(plan.clone(), ctx.task_ctx()).await?;
        partitions.retain(|batches| !batches.is_empty());
        if partitions.is_empty() {
            partitions.push(Vec::new());
        }
        let table = MemTable::try_new(plan.schema(), partitions.clone())?;
        ctx.register_table(TableReference::bare(name.as_str()), Arc::new(table))?;
        Ok(Self {
            name,
            schema: plan.schema(),
            partitions,
            plan,
            planning,
            running: began.elapsed() - planning,
        })
    }

    pub fn batches(&self) -> Vec<RecordBatch> {
        self.partitions.concat()
    }

    pub fn explain(&self, with_metrics: bool) -> StagePlan {
        let display =
            if with_metrics { DisplayableExecutionPlan::with_metrics } else { DisplayableExecutionPlan::new };
        StagePlan {
            stage: self.name.clone(),
            plan: display(self.plan.as_ref()).indent(false).to_string(),
            rows: self.partitions.iter().flatten().map(RecordBatch::num_rows).sum(),
            planning: self.planning,
            running: self.running,
        }
    }
}

struct Stage {
    name: String,
    query: Box<Query>,
    /// The positions of the earlier stages that it reads.
    inputs: Vec<usize>,
}

/// The text of a script, from `folder` where it has the file and else as embedded.
pub(crate) fn text(path: &str, folder: Option<&Path>) -> Result<String> {
    let read = |path: &str| {
        let own = folder.and_then(|folder| std::fs::read_to_string(folder.join(path)).ok());
        own.or_else(|| prlake_sql::file(path).map(str::to_owned))
    };
    prlake_sql::script(path, &read).map_err(|missing| Error::Sql(format!("there is no SQL file {missing}")))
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
        let mut inputs = Vec::new();
        let _: ControlFlow<()> = visit_relations(&query, |table| {
            inputs.extend(stages.iter().position(|stage| stage.name == table.to_string()));
            ControlFlow::Continue(())
        });
        stages.push(Stage { name, query, inputs });
    }
    Ok(stages)
}

/// Runs every stage, and returns them in the script's order. `inspect` sees each as it ends, and
/// may stop the run.
pub(crate) async fn run(
    ctx: &SessionContext,
    script: &str,
    parameters: &[(&str, ScalarValue)],
    inspect: impl Fn(&Held) -> Result<()>,
) -> Result<Vec<Held>> {
    for (name, value) in parameters {
        ctx.register_udf(Parameter::new(name, value.clone()).into());
    }
    let mut waiting: Vec<(usize, Stage)> = parse(script)?.into_iter().enumerate().collect();
    let mut done: Vec<Option<Held>> = waiting.iter().map(|_| None).collect();
    let mut running = JoinSet::new();
    loop {
        let is_ready = |(_, stage): &mut (usize, Stage)| stage.inputs.iter().all(|&at| done[at].is_some());
        for (at, Stage { name, query, .. }) in waiting.extract_if(.., is_ready) {
            let ctx = ctx.clone();
            running.spawn(async move {
                let held = Held::run(ctx, name.clone(), query).await.map_err(|error| match error {
                    Error::Sql(cause) => Error::Sql(format!("in the stage {name}: {cause}")),
                    other => other,
                });
                (at, held)
            });
        }
        let Some(ended) = running.join_next().await else { return Ok(done.into_iter().flatten().collect()) };
        let (at, held) = ended?;
        match held.and_then(|held| inspect(&held).map(|()| held)) {
            Ok(held) => done[at] = Some(held),
            Err(error) => {
                // DataFusion panics if the runtime ends under a query that is still running.
                running.shutdown().await;
                return Err(error);
            }
        }
    }
}
