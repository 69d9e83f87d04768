//! The routes of the dashboard: its document, and the data of each page.

use axum::Json;
use axum::http::{Uri, header};
use axum::response::{Html, IntoResponse};
use prlake_answer::wording;
use prlake_core::{Repos, SqlSession};
use prlake_dashboard::{self as dashboard, Page};
use serde_json::{Value, json};

use super::routes::parameters;
use crate::sql::PlainDialect;
use crate::{Caller, Code, Served};

pub(super) async fn backports(caller: Caller, uri: Uri) -> Served<Json<Value>> {
    let (number, names) = caller.engine.runner().number_and_names().await?;
    let repo = shown_repo(&caller, &uri, &names).await?;
    let mut data = data_of(repo.as_deref(), &names, number);
    if repo.is_some() {
        data["panels"] = panels(&caller, Page::Backports, repo.as_deref()).await?;
    }
    Ok(Json(data))
}

pub(super) async fn pulls(caller: Caller, uri: Uri) -> Served<Json<Value>> {
    let (number, names) = caller.engine.runner().number_and_names().await?;
    let all_repos = parameters(&uri, "all_repos").next();
    let repo = match (all_repos.as_deref(), named_repo(&uri)) {
        (None | Some("false"), _) => shown_repo(&caller, &uri, &names).await?,
        (Some("true"), None) => None,
        _ => return Err(Code::BadRequest.because("give either repo, which is a name, or all_repos=true")),
    };
    let mut data = data_of(repo.as_deref(), &names, number);
    let mut shown = names.iter().filter(|name| repo.as_ref().is_none_or(|repo| repo == *name));
    data["hides_branches"] = shown.any(|name| caller.engine.runner().hides_branches_of(name)).into();
    data["pulls"] =
        if names.is_empty() { json!({}) } else { panels(&caller, Page::Pulls, repo.as_deref()).await? };
    Ok(Json(data))
}

fn named_repo(uri: &Uri) -> Option<String> {
    parameters(uri, "repo").find(|name| !name.is_empty())
}

/// The repository that the request names, or else the server's own, or else the first.
async fn shown_repo(caller: &Caller, uri: &Uri, names: &[String]) -> Served<Option<String>> {
    match named_repo(uri).map_or(caller.service.repos.clone(), Repos::Named) {
        wanted @ Repos::Named(_) => Ok(Some(caller.engine.name_of(&wanted).await?)),
        _ => Ok(names.first().cloned()),
    }
}

fn data_of(repo: Option<&str>, names: &[String], snapshot: u64) -> Value {
    dashboard::data(repo, &names.iter().map(String::as_str).collect::<Vec<_>>(), snapshot, wording::all())
}

/// Each panel is a question of its own, so that a slow one does not lose the page.
async fn panels(caller: &Caller, page: Page, repo: Option<&str>) -> Served<Value> {
    let ask = async |wanted: dashboard::Panel| match caller
        .run("dashboard", |caller| panel(caller, wanted.repo.map_or(Repos::All, Repos::Named), wanted.sql))
        .await
    {
        Err(fault) if fault.code == Code::Busy => Err(fault),
        rows => Ok(rows.map_err(|fault| fault.message)),
    };
    page.panels(repo, ask).await
}

async fn panel(caller: Caller, repos: Repos, sql: String) -> Served<Value> {
    let session = caller.session(repos, &PlainDialect).await?;
    let statement = SqlSession::parse(&sql)?.pop().ok_or(Code::Internal.because("the panel has no query"))?;
    // No limit on rows, since the user cannot narrow a panel's query.
    Ok(session.answer(statement, caller.service.limits.with_any_rows()).await?.envelope()?)
}

pub(super) async fn page() -> impl IntoResponse {
    let policy = format!("{}; frame-ancestors 'none'", *dashboard::POLICY);
    ([(header::CONTENT_SECURITY_POLICY, policy)], Html(dashboard::page(&Value::Null)))
}
