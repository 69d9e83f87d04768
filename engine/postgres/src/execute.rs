//! Runs one statement of a connection.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion_postgres::pgwire::messages::response::TransactionStatus;
use prlake_answer::column;
use prlake_serve::{Caller, Code, Served};

use crate::command::Command;
use crate::connection::Connection;
use crate::outcome::Outcome;
use crate::prepared::{Arguments, Prepared};
use crate::settings::ClientSettings;
use crate::wire::notice;

impl Connection {
    pub fn caller(&self) -> Served<Caller> {
        Caller::admit(&self.server.service, "postgres", self.token.as_deref())
    }

    /// Runs `work` until the client cancels it or disconnects. If `op` is given, the metrics count it under
    /// that name.
    pub async fn run_cancellable<T: Send + 'static, F: Future<Output = Served<T>> + Send + 'static>(
        &mut self,
        op: Option<&'static str>,
        work: impl FnOnce(Caller) -> F,
    ) -> Served<T> {
        let caller = self.caller()?;
        let running = async {
            match op {
                Some(op) => caller.run(op, work).await,
                None => caller.service.run_uncounted(work(caller.clone())).await,
            }
        };
        let time_limit = self.settings.statement_timeout().unwrap_or(std::time::Duration::MAX);
        let cause = tokio::select! {
            outcome = running => return outcome,
            _ = &mut self.cancelled => "at the client's request",
            () = self.wire.closed() => "because the client left",
            () = tokio::time::sleep(time_limit) => "after statement_timeout",
        };
        Err(Code::Timeout.because(format!("the statement was cancelled {cause}")))
    }

    pub fn show(&self, name: &str, formats: &[i16]) -> Served<Outcome> {
        let (name, value) = self.settings.show(name)?;
        let row = RecordBatch::try_from_iter([(name, column([value.to_owned()]))])?;
        Ok(Outcome::of_rows(&row, formats)?.with_tag("SHOW"))
    }

    pub async fn execute(&mut self, prepared: Arc<Prepared>, arguments: Arguments) -> Served<Outcome> {
        let Some(command) = &prepared.command else { return Ok(Outcome::default()) };
        let has_failed = self.transaction == TransactionStatus::Error;
        let tag = match command {
            Command::Commit | Command::Rollback => {
                self.transaction = TransactionStatus::Idle;
                self.settings.end_transaction();
                if has_failed || matches!(command, Command::Rollback) { "ROLLBACK" } else { "COMMIT" }
            }
            Command::RollbackToSavepoint => {
                if has_failed {
                    self.transaction = TransactionStatus::Transaction;
                }
                "ROLLBACK"
            }
            _ if has_failed => {
                let message = "a statement of this transaction failed; end it with ROLLBACK";
                return Err(Code::BadRequest.because(message).with_sqlstate("25P02"));
            }
            Command::Query(_) => {
                let run = async move |caller| prepared.run(&caller, arguments).await;
                let outcome = self.run_cancellable(Some("sql"), run).await?;
                let remarks = outcome.remarks.iter().filter(|_| self.settings.wants_notices());
                self.replies.extend(remarks.map(|remark| notice(remark)));
                return Ok(outcome);
            }
            Command::Show(name) => return self.show(name, &arguments.column_formats),
            Command::Begin => {
                self.transaction = TransactionStatus::Transaction;
                "BEGIN"
            }
            Command::Set { name, value, is_local } => {
                self.settings.set(name, value.as_deref(), *is_local)?;
                "SET"
            }
            Command::ResetAll => {
                self.settings = ClientSettings::default();
                "RESET"
            }
            Command::DiscardAll => {
                (self.settings, self.statements) = Default::default();
                "DISCARD ALL"
            }
            Command::Deallocate(name) => {
                self.statements.retain(|existing, _| name.as_ref().is_some_and(|name| name != existing));
                if name.is_some() { "DEALLOCATE" } else { "DEALLOCATE ALL" }
            }
            Command::NoOp(tag) => tag,
        };
        Ok(Outcome::default().with_tag(tag))
    }
}
