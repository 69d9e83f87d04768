//! One admitted connection: its messages, its prepared statements and its portals.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use datafusion_postgres::pgwire::api::{ConnectionHandle, Type};
use datafusion_postgres::pgwire::messages::data::ParameterDescription;
use datafusion_postgres::pgwire::messages::extendedquery::{
    Bind, BindComplete, CloseComplete, Parse, ParseComplete, TARGET_TYPE_BYTE_STATEMENT,
};
use datafusion_postgres::pgwire::messages::response::{EmptyQueryResponse, ReadyForQuery, TransactionStatus};
use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::Fuse;
use prlake_serve::{Code, Fault, RequestLog, Served, Server};

use crate::outcome::Outcome;
use crate::prepared::{Portal, Prepared};
use crate::settings::ClientSettings;
use crate::wire::{Reply, Request, Wire, error, violation};
use crate::{command, encode};

const MAX_STATEMENTS: usize = 1000;
const MAX_STATEMENT_BYTES: usize = 4 << 20;
/// Each may hold a whole reply.
const MAX_PORTALS: usize = 8;

pub(super) struct Connection {
    pub wire: Wire,
    pub server: Server,
    /// It is looked up again for each statement, so a removed token ends the connection.
    pub token: Option<String>,
    token_name: Option<String>,
    pub settings: ClientSettings,
    cancel: Arc<ConnectionHandle>,
    /// Ends when the client cancels the current message, which may be parsed and run in several steps.
    pub cancelled: Fuse<oneshot::Receiver<()>>,
    pub transaction: TransactionStatus,
    pub statements: HashMap<String, Arc<Prepared>>,
    portals: HashMap<String, Portal>,
    /// What is sent when the client next waits for a reply.
    pub replies: Vec<Reply>,
}

impl Connection {
    pub fn new(
        wire: Wire,
        server: Server,
        token: Option<String>,
        token_name: Option<String>,
        settings: ClientSettings,
        cancel: Arc<ConnectionHandle>,
    ) -> Self {
        let (statements, portals, replies) = Default::default();
        let transaction = TransactionStatus::Idle;
        let cancelled = Fuse::terminated();
        Self {
            wire,
            server,
            token,
            token_name,
            settings,
            cancel,
            cancelled,
            transaction,
            statements,
            portals,
            replies,
        }
    }

    pub async fn serve(mut self) {
        let mut awaits_sync = false;
        let fatal = loop {
            let request = match self.server.stopping.run_until_cancelled(self.wire.next()).await {
                Some(None | Some(Ok(Request::Terminate(_)))) => return,
                Some(Some(Ok(request))) => request,
                Some(Some(Err(fault))) => break fault,
                None => {
                    break Code::Busy
                        .because("the server is shutting down; connect again")
                        .with_sqlstate("57P01");
                }
            };
            let ends_exchange = matches!(request, Request::Sync(_) | Request::Query(_));
            // After an error, the rest of an exchange is skipped.
            if awaits_sync && !matches!(request, Request::Sync(_)) {
                continue;
            }
            let is_quiet = matches!(request, Request::Parse(_) | Request::Bind(_)) && self.replies.len() < 64;
            let outcome = self.handle_and_log(request).await;
            awaits_sync = outcome.is_err() && !ends_exchange;
            match outcome {
                Err(fault) if fault.code == Code::Unauthorized => break fault,
                Err(fault) => {
                    self.replies.push(error("ERROR", &fault));
                    self.transaction = self.transaction.to_error_state();
                }
                Ok(()) if is_quiet => continue,
                Ok(()) => {}
            }
            if ends_exchange {
                if self.transaction == TransactionStatus::Idle {
                    self.portals.clear();
                    self.settings.end_transaction();
                }
                self.replies.push(Reply::ReadyForQuery(ReadyForQuery::new(self.transaction)));
            }
            if self.wire.send(std::mem::take(&mut self.replies)).await.is_err() {
                return;
            }
        };
        self.wire.send([error("FATAL", &fatal)]).await.ok();
    }

    /// Logs each statement that runs. Other messages are logged only if they fail.
    async fn handle_and_log(&mut self, request: Request) -> Served<()> {
        let (is_statement, began) =
            (matches!(request, Request::Query(_) | Request::Execute(_)), Instant::now());
        self.cancelled = self.cancel.start_query().await.fuse();
        let outcome = self.handle(request).await;
        if is_statement || outcome.is_err() {
            RequestLog::new("postgres", "sql", began)
                .end(self.token_name.as_deref(), Fault::word_for(&outcome));
        }
        outcome
    }

    async fn handle(&mut self, request: Request) -> Served<()> {
        match request {
            Request::Query(query) => return self.simple_query(query.query).await,
            Request::Parse(parse) => self.prepare(parse).await?,
            Request::Bind(bind) => self.bind(bind)?,
            Request::Describe(target) if target.target_type == TARGET_TYPE_BYTE_STATEMENT => {
                self.describe_statement(&target.name.unwrap_or_default()).await?;
            }
            Request::Describe(target) => {
                let fields = self.outcome(&target.name.unwrap_or_default()).await?.fields.clone();
                self.replies.push(encode::description(&fields));
            }
            Request::Execute(execute) => {
                self.caller()?;
                let most = usize::try_from(execute.max_rows).ok().filter(|&most| most > 0);
                let replies = self.outcome(&execute.name.unwrap_or_default()).await?.take(most);
                self.replies.extend(replies);
            }
            Request::Close(target) => {
                let name = target.name.unwrap_or_default();
                if target.target_type == TARGET_TYPE_BYTE_STATEMENT {
                    self.statements.remove(&name);
                } else {
                    self.portals.remove(&name);
                }
                self.replies.push(Reply::CloseComplete(CloseComplete::new()));
            }
            Request::Flush(_) | Request::Sync(_) => {}
            _ => return Err(violation("the server does not take this message; send a query")),
        }
        Ok(())
    }

    async fn simple_query(&mut self, sql: String) -> Served<()> {
        let commands = self.run_cancellable(None, async move |_| command::parse(&sql)).await?;
        if commands.is_empty() {
            self.replies.push(Reply::EmptyQueryResponse(EmptyQueryResponse::new()));
        }
        for command in commands {
            let prepared = Prepared::new(Some(command), Vec::new(), 0);
            let mut outcome = self.execute(Arc::new(prepared), Default::default()).await?;
            self.replies.extend((!outcome.fields.is_empty()).then(|| encode::description(&outcome.fields)));
            self.replies.extend(outcome.take(None));
            self.wire.send(std::mem::take(&mut self.replies)).await?;
        }
        Ok(())
    }

    async fn prepare(&mut self, Parse { name, query, type_oids, .. }: Parse) -> Served<()> {
        let (name, bytes) = (name.unwrap_or_default(), query.len());
        self.statements.remove(&name);
        let stored_bytes: usize =
            self.statements.iter().map(|(name, prepared)| name.len() + prepared.bytes).sum();
        if self.statements.len() >= MAX_STATEMENTS || stored_bytes + name.len() + bytes > MAX_STATEMENT_BYTES
        {
            return Err(
                Code::TooLarge.because("the connection has 1,000 prepared statements, or 4 MiB; close some")
            );
        }
        let mut commands = self.run_cancellable(None, async move |_| command::parse(&query)).await?;
        if commands.len() > 1 {
            return Err(Code::BadRequest
                .because("a prepared statement is one statement; split it")
                .with_sqlstate("42601"));
        }
        let declared =
            type_oids.into_iter().map(|oid| Type::from_oid(oid).filter(|kind| *kind != Type::UNKNOWN));
        self.statements.insert(name, Arc::new(Prepared::new(commands.pop(), declared.collect(), bytes)));
        self.replies.push(Reply::ParseComplete(ParseComplete::new()));
        Ok(())
    }

    fn statement(&self, name: &str) -> Served<Arc<Prepared>> {
        let unknown =
            || Code::NotFound.because(format!("there is no prepared statement {name:?}; prepare it first"));
        self.statements.get(name).cloned().ok_or_else(|| unknown().with_sqlstate("26000"))
    }

    fn bind(&mut self, bind: Bind) -> Served<()> {
        let prepared = self.statement(bind.statement_name.as_deref().unwrap_or_default())?;
        let name = bind.portal_name.clone().unwrap_or_default();
        self.portals.remove(&name);
        if self.portals.len() >= MAX_PORTALS {
            self.portals.retain(|_, portal| !portal.outcome.as_ref().is_some_and(Outcome::is_read));
        }
        if self.portals.len() >= MAX_PORTALS {
            return Err(Code::TooLarge.because("the connection has 8 open portals; close some"));
        }
        self.portals.insert(name, Portal { prepared, arguments: bind.into(), outcome: None });
        self.replies.push(Reply::BindComplete(BindComplete::new()));
        Ok(())
    }

    async fn describe_statement(&mut self, name: &str) -> Served<()> {
        let prepared = self.statement(name)?;
        let (types, fields) = match &prepared.command {
            Some(command::Command::Query(_)) => {
                self.run_cancellable(None, async move |caller| prepared.describe(&caller).await).await?
            }
            Some(command::Command::Show(name)) => (Vec::new(), self.show(name, &[])?.fields),
            _ => Default::default(),
        };
        self.replies.push(Reply::ParameterDescription(ParameterDescription::new(
            types.iter().map(Type::oid).collect(),
        )));
        self.replies.push(encode::description(&fields));
        Ok(())
    }

    /// A portal runs when it is first described or executed, so its columns are those of its rows.
    async fn outcome(&mut self, name: &str) -> Served<&mut Outcome> {
        let unknown = || Code::NotFound.because(format!("there is no portal {name:?}; bind it first"));
        let mut portal = self.portals.remove(name).ok_or_else(|| unknown().with_sqlstate("34000"))?;
        let outcome = match portal.outcome.take() {
            Some(outcome) => outcome,
            None => self.execute(portal.prepared.clone(), std::mem::take(&mut portal.arguments)).await?,
        };
        Ok(self.portals.entry(name.into()).or_insert(portal).outcome.insert(outcome))
    }
}
