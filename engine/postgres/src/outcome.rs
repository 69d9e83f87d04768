//! The result of a statement, which a client may fetch in several parts.

use std::collections::VecDeque;

use datafusion::arrow::array::RecordBatch;
use datafusion_postgres::pgwire::api::results::FieldInfo;
use datafusion_postgres::pgwire::messages::data::DataRow;
use datafusion_postgres::pgwire::messages::extendedquery::PortalSuspended;
use datafusion_postgres::pgwire::messages::response::{CommandComplete, EmptyQueryResponse};
use prlake_serve::Served;

use crate::encode;
use crate::wire::Reply;

const SELECT: &str = "SELECT";

/// The result of a statement, without the rows that were already sent.
#[derive(Default)]
pub(super) struct Outcome {
    pub fields: Vec<FieldInfo>,
    rows: VecDeque<DataRow>,
    pub remarks: Vec<String>,
    /// `None` for an empty statement.
    tag: Option<&'static str>,
}

impl Outcome {
    pub fn of_rows(rows: &RecordBatch, formats: &[i16]) -> Served<Self> {
        let (fields, rows) = encode::rows(rows, formats)?;
        Ok(Self { fields, rows, remarks: Vec::new(), tag: Some(SELECT) })
    }

    pub fn with_tag(self, tag: &'static str) -> Self {
        Self { tag: Some(tag), ..self }
    }

    pub fn is_read(&self) -> bool {
        self.rows.is_empty()
    }

    /// The next rows, and the message that ends them.
    pub fn take(&mut self, most: Option<usize>) -> Vec<Reply> {
        let count = self.rows.len().min(most.unwrap_or(usize::MAX));
        let last = match self.tag {
            _ if count < self.rows.len() => Reply::PortalSuspended(PortalSuspended::new()),
            Some(SELECT) => Reply::CommandComplete(CommandComplete::new(format!("{SELECT} {count}"))),
            Some(tag) => Reply::CommandComplete(CommandComplete::new(tag.into())),
            None => Reply::EmptyQueryResponse(EmptyQueryResponse::new()),
        };
        self.rows.drain(..count).map(Reply::DataRow).chain([last]).collect()
    }
}
