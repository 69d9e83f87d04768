//! A prepared statement. It is planned anew for each run, with its parameters' values, on the newest snapshot.

use std::sync::{Arc, OnceLock};

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, SchemaRef};
use datafusion::common::ScalarValue;
use datafusion_postgres::pgwire::api::Type;
use datafusion_postgres::pgwire::api::results::FieldInfo;
use datafusion_postgres::pgwire::messages::extendedquery::Bind;
use prlake_core::Statement;
use prlake_serve::sql::{Session, bind, hinted_types, literal};
use prlake_serve::{Caller, Code, Served};
use tokio_util::bytes::Bytes;

use crate::catalog::PostgresDialect;
use crate::command::Command;
use crate::outcome::Outcome;
use crate::{decode, encode};

pub(super) struct Prepared {
    /// `None` for an empty statement.
    pub command: Option<Command>,
    declared: Vec<Option<Type>>,
    /// The length of its text.
    pub bytes: usize,
    types: OnceLock<Vec<Type>>,
    /// The columns that the client was told to expect.
    described_schema: OnceLock<SchemaRef>,
}

/// What a Bind message gives.
#[derive(Default)]
pub(super) struct Arguments {
    values: Vec<Option<Bytes>>,
    value_formats: Vec<i16>,
    pub column_formats: Vec<i16>,
}

impl From<Bind> for Arguments {
    fn from(bind: Bind) -> Self {
        let (value_formats, column_formats) = (bind.parameter_format_codes, bind.result_column_format_codes);
        Self { values: bind.parameters, value_formats, column_formats }
    }
}

pub(super) struct Portal {
    pub prepared: Arc<Prepared>,
    pub arguments: Arguments,
    pub outcome: Option<Outcome>,
}

impl Prepared {
    pub fn new(command: Option<Command>, declared: Vec<Option<Type>>, bytes: usize) -> Self {
        Self { command, declared, bytes, types: OnceLock::new(), described_schema: OnceLock::new() }
    }

    async fn query(&self, caller: &Caller) -> Served<(Statement, Arc<Session>)> {
        let Some(Command::Query(statement)) = &self.command else {
            return Err(Code::BadRequest.because("the statement is not a query"));
        };
        Ok((statement.clone(), caller.session(caller.service.repos.clone(), &PostgresDialect).await?))
    }

    /// The type of each parameter: as declared, else as inferred from its use, else text.
    async fn types(&self, statement: &Statement, session: &Session) -> &[Type] {
        if let Some(types) = self.types.get() {
            return types;
        }
        let declared = |at: usize| self.declared.get(at).cloned().flatten();
        let mut hints = hinted_types(statement);
        // The last parameters of a catalog query may have been rewritten away.
        hints.resize(hints.len().max(self.declared.len()), Some(DataType::Utf8));
        if hints.iter().enumerate().any(|(at, hint)| hint.is_none() && declared(at).is_none()) {
            // A statement that cannot be planned says why when it is described or run.
            let plan = session.describe(statement.clone()).await.ok();
            let mut inferred = plan.and_then(|plan| plan.get_parameter_types().ok()).unwrap_or_default();
            for (hint, number) in hints.iter_mut().zip(1..).filter(|(hint, _)| hint.is_none()) {
                *hint = inferred.remove(&format!("${number}")).flatten();
            }
        }
        let kind = |(at, hint): (usize, &Option<DataType>)| {
            declared(at).or(hint.as_ref().and_then(decode::wire_type)).unwrap_or(Type::TEXT)
        };
        self.types.get_or_init(|| hints.iter().enumerate().map(kind).collect())
    }

    pub async fn describe(&self, caller: &Caller) -> Served<(Vec<Type>, Vec<FieldInfo>)> {
        let (mut statement, session) = self.query(caller).await?;
        let types = self.types(&statement, &session).await;
        let samples = types.iter().map(|kind| literal(&ScalarValue::try_from(decode::arrow_type(kind))?));
        bind(&mut statement, &samples.collect::<Served<Vec<_>>>()?)?;
        let columns = session.columns(statement).await?;
        let no_rows = RecordBatch::new_empty(self.described_schema.get_or_init(|| columns).clone());
        Ok((types.to_vec(), encode::rows(&no_rows, &[])?.0))
    }

    pub async fn run(&self, caller: &Caller, arguments: Arguments) -> Served<Outcome> {
        let (mut statement, session) = self.query(caller).await?;
        let types = if arguments.values.is_empty() { &[] } else { self.types(&statement, &session).await };
        let values = arguments.values.into_iter().enumerate().map(|(at, value)| {
            let format = encode::format_at(&arguments.value_formats, at);
            literal(&decode::parameter(at, value, types.get(at).unwrap_or(&Type::TEXT), format)?)
        });
        bind(&mut statement, &values.collect::<Served<Vec<_>>>()?)?;
        let answer = session.answer(statement, caller.service.limits).await?;
        let rows = self
            .described_schema
            .get()
            .map_or(Ok(answer.items.clone()), |columns| cast_to_described(&answer.items, columns))?;
        let mut outcome = Outcome::of_rows(&rows, &arguments.column_formats)?;
        for part in &answer.parts {
            outcome.remarks.extend(part.remarks().iter().map(|remark| format!("{}: {remark}", part.repo)));
        }
        Ok(outcome)
    }
}

/// Casts rows to the types that Describe announced, since a client would misread binary values of any other
/// type.
fn cast_to_described(rows: &RecordBatch, described_schema: &SchemaRef) -> Served<RecordBatch> {
    let changed = || {
        Code::BadRequest
            .because("these values change the statement's columns; prepare it again")
            .with_sqlstate("0A000")
    };
    if rows.num_columns() != described_schema.fields().len() {
        return Err(changed());
    }
    let columns = rows.columns().iter().zip(described_schema.fields()).map(|(column, field)| {
        // A column that was described with no type is sent as text.
        let kind = if field.data_type().is_null() { &DataType::Utf8 } else { field.data_type() };
        Ok((
            field.as_ref().clone().with_nullable(true).with_data_type(kind.clone()),
            cast(column, kind).map_err(|_| changed())?,
        ))
    });
    encode::batch(columns.collect::<Served<Vec<_>>>()?, rows.num_rows())
}
