//! The questions that an admitted caller may ask, on any surface.

use std::sync::Arc;

use prlake_answer::Answer;
use prlake_core::{Engine, Repos, Rows, SqlSession, Statement};
use prlake_ops::Entry;
use serde_json::{Map, Value};

use crate::flags::without_flags;
use crate::sql::{Dialect, PlainDialect, Session, SessionKey, bind, literal_of_json};
use crate::{Code, Served, Service};

/// Someone who may ask questions.
#[derive(Clone)]
pub struct Caller {
    /// The service that answers them.
    pub service: Arc<Service>,
    /// It holds only what the caller is granted.
    pub(super) engine: Engine,
    pub(super) surface: &'static str,
    /// The name of their token, on a server that has tokens.
    pub token_name: Option<String>,
}

impl Caller {
    /// The user whose process this is, who could read the lake anyway.
    pub fn local(service: Arc<Service>) -> Self {
        Self { engine: service.engine.clone(), service, surface: "mcp", token_name: None }
    }

    /// The caller who holds this token.
    pub fn admit(service: &Arc<Service>, surface: &'static str, token: Option<&str>) -> Served<Self> {
        let (engine, token_name) = service.engine_for(token)?;
        Ok(Self { service: service.clone(), engine, surface, token_name })
    }

    /// Does `work` within the server's limits, and counts it under `op`.
    pub async fn run<T: Send + 'static, F: Future<Output = Served<T>> + Send + 'static>(
        &self,
        op: &'static str,
        work: impl FnOnce(Self) -> F,
    ) -> Served<T> {
        self.service.run((self.surface, op), work(self.clone())).await
    }

    /// Answers an op.
    pub async fn op(&self, op: &Entry, mut arguments: Map<String, Value>) -> Served<Answer> {
        let repos = self.service.repos.or_named_in(&mut arguments).map_err(|_| {
            Code::BadRequest.because("give either repo, which is a name, or all_repos, which is true")
        })?;
        if op.shape.writing_field(&arguments).is_some() {
            return Err(Code::Forbidden.because("a server only reads the lake; store with `prlake worker`"));
        }
        let repos = self.engine.resolve_namespaces(op, &mut arguments, repos).await.map_err(without_flags)?;
        let answer = self.engine.answer(op, arguments.clone(), repos.clone()).await.map_err(without_flags)?;
        self.service.recent.record(&self.engine, op, arguments, &repos, answer.snapshot).await;
        self.service.limits.meter()(&answer.items)?;
        Ok(answer)
    }

    /// Answers `{"sql": ..., "repo": ..., "parameters": [...]}`.
    pub(super) async fn sql(&self, request: Map<String, Value>) -> Served<Answer> {
        let (session, statement) = self.statement_of(request).await?;
        session.answer(statement, self.service.limits).await
    }

    /// The same, with the rows in the batches in which they were computed.
    pub async fn rows(&self, request: Map<String, Value>) -> Served<Rows> {
        let (session, statement) = self.statement_of(request).await?;
        session.rows(statement, self.service.limits).await
    }

    async fn statement_of(&self, mut request: Map<String, Value>) -> Served<(Arc<Session>, Statement)> {
        let repos = self.repo_named_in(&mut request)?;
        let Some(Value::String(sql)) = request.remove("sql") else {
            return Err(Code::BadRequest.because("give the query as text in sql"));
        };
        let parameters = match request.remove("parameters").unwrap_or_default() {
            Value::Null => Vec::new(),
            Value::Array(values) => values.into_iter().map(literal_of_json).collect::<Served<_>>()?,
            _ => return Err(Code::BadRequest.because("parameters takes a list of the values of $1, $2, ...")),
        };
        if let Some(key) = request.keys().next() {
            return Err(Code::BadRequest
                .because(format!("there is no key {key:?}; choose from sql, repo, parameters")));
        }
        let Ok([mut statement]) = <[_; 1]>::try_from(SqlSession::parse(&sql)?) else {
            return Err(Code::BadRequest.because("give exactly one statement"));
        };
        let (wanted, given) = (bind(&mut statement, &parameters)?, parameters.len());
        if wanted < given {
            let message =
                format!("the statement has {wanted} parameters, and {given} are given; drop the others");
            return Err(Code::BadRequest.because(message));
        }
        Ok((self.session(repos, &PlainDialect).await?, statement))
    }

    pub(super) fn repo_named_in(&self, request: &mut Map<String, Value>) -> Served<Repos> {
        match request.remove("repo").unwrap_or_default() {
            Value::Null => Ok(self.service.repos.clone()),
            Value::String(name) => Ok(Repos::Named(name)),
            _ => Err(Code::BadRequest.because("repo takes the name of a repository")),
        }
    }

    /// A session on the newest snapshot. No statement changes one, so equal grants share it.
    pub async fn session(&self, repos: Repos, dialect: &'static dyn Dialect) -> Served<Arc<Session>> {
        let snapshot = self.engine.snapshot().await?;
        let key = SessionKey::new(&snapshot, self.engine.runner().grant().cloned(), &repos, dialect);
        let start = async {
            let session = SqlSession::on(snapshot, self.engine.clone(), repos).await?;
            Session::new(session, dialect, self.service.limits).await.map(Arc::new)
        };
        self.service.sessions.try_get_with(key, start).await.map_err(Arc::unwrap_or_clone)
    }
}
