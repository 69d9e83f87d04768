//! Reads the arguments `namespace` and `namespaces`, each of which names a repository, a branch or both.

use prlake_answer::{Row, rows, text};
use prlake_datasets::lake::Snapshot;
use prlake_error::{Error, Result};
use prlake_ops::{Entry, take_argument};
use prlake_records::names::suggestion;
use prlake_script::session;
use serde_json::{Map, Value};

use crate::repos::matches_name;
use crate::{Engine, Repos};

/// The repository and the branch of a namespace. A bare name is a repository's if the lake has one of that name.
fn split<'a>(namespace: &'a str, snapshot: &Snapshot) -> (Option<&'a str>, Option<&'a str>) {
    let is_repo = |wanted: &str| snapshot.repos.keys().any(|name| matches_name(name, wanted));
    if is_repo(namespace) {
        return (Some(namespace), None);
    }
    // No branch has a colon in its name, but one may have the other two signs.
    let after_repo =
        || namespace.rmatch_indices(['@', '/']).map(|(at, _)| at).find(|&at| is_repo(&namespace[..at]));
    match namespace.rfind(':').or_else(after_repo) {
        Some(at) => (Some(&namespace[..at]), Some(&namespace[at + 1..])),
        None => (None, Some(namespace)),
    }
}

fn text_of(name: &str, value: Value) -> Result<String> {
    let text = value.as_str().map(|text| text.trim().to_owned());
    text.ok_or_else(|| Error::Argument(format!("{name} takes text such as 'repo:branch', not {value}")))
}

impl Engine {
    /// Replaces the namespaces among an op's arguments by its branches, and returns the repositories that they mean.
    #[doc(hidden)]
    pub async fn resolve_namespaces(
        &self,
        op: &Entry,
        arguments: &mut Map<String, Value>,
        repos: Repos,
    ) -> Result<Repos> {
        let mut take = |name| take_argument(arguments, name).map_err(Error::Argument);
        let own = take("namespace")?.map(|value| text_of("namespace", value)).transpose()?;
        let targets = match if op.takes_namespaces() { take("namespaces")? } else { None } {
            Some(Value::Array(values)) => values,
            value => value.into_iter().collect(),
        };
        let targets =
            targets.into_iter().map(|value| text_of("namespaces", value)).collect::<Result<Vec<_>>>()?;
        if own.is_none() && targets.is_empty() {
            return Ok(repos);
        } else if repos == Repos::All {
            return Err(Error::Argument("a namespace is of one repository; drop it or all_repos".into()));
        }

        let snapshot = self.snapshot().await?;
        let own = own.as_deref().map_or((None, None), |namespace| split(namespace, &snapshot));
        let targets: Vec<_> = targets.iter().map(|namespace| split(namespace, &snapshot)).collect();
        let name_of = |repos: &Repos| self.select(&snapshot, repos).map(|found| found[0].0);
        let named = targets.iter().chain([&own]).filter_map(|(repo, _)| *repo);
        let named = named.map(|repo| name_of(&Repos::Named(repo.into()))).collect::<Result<Vec<_>>>()?;
        let repo = named.first().map_or_else(|| name_of(&repos), |repo| Ok(*repo))?;
        if let Some(other) = named.iter().find(|&&other| other != repo) {
            return Err(Error::Argument(format!(
                "the namespaces are of {repo} and {other}; ask about each in turn"
            )));
        }

        *arguments = op.without_aliases(std::mem::take(arguments))?;
        // A target that is only a repository stands for all of its branches.
        let targets: Option<Vec<&str>> = targets.iter().map(|(_, branch)| *branch).collect();
        if let Some((field, targets)) = op.branch.as_ref().zip(targets.filter(|targets| !targets.is_empty()))
        {
            let given = take_argument(arguments, &field.name).map_err(Error::Argument)?;
            let given = field.clean(given.unwrap_or(Value::Array(Vec::new()))).map_err(Error::Argument)?;
            let given = given.as_array().into_iter().flatten().cloned();
            arguments.insert(field.name.clone(), given.chain(targets.into_iter().map(Value::from)).collect());
        }
        if let Some(branch) = own.1 {
            set_branch(op, arguments, branch, repo, &self.branches_of(&snapshot, repo).await?)?;
        }
        Ok(Repos::Named(repo.into()))
    }

    /// The granted branches of a repository.
    async fn branches_of(&self, snapshot: &Snapshot, repo: &str) -> Result<Vec<Row>> {
        let ctx = self.runner.session(session::op_config(), &[(repo, &snapshot.repos[repo])])?;
        rows(&ctx.sql("SELECT branch, is_trunk FROM branches").await?.collect().await?)
    }
}

/// Makes a namespace's branch the default of the op's argument for one.
fn set_branch(
    op: &Entry,
    arguments: &mut Map<String, Value>,
    branch: &str,
    repo: &str,
    known: &[Row],
) -> Result<()> {
    let found = known.iter().find(|row| text(row, "branch") == branch);
    let given = op.branch.as_ref().map(|field| take_argument(arguments, &field.name)).transpose();
    let given = given.map_err(Error::Argument)?.flatten().filter(|value| *value != Value::Array(Vec::new()));
    // An op that is given the name finds a version's branch, or refuses it. Otherwise a slip would go unnoticed.
    if found.is_none() && (op.branch.is_none() || given.is_some()) {
        let hint = suggestion(branch, known.iter().map(|row| text(row, "branch")));
        return Err(Error::NotFound(format!("{repo} has no branch {branch:?}; {hint}")));
    }
    let Some(field) = &op.branch else { return Ok(()) };
    // A report is on the branches that take fixes from the trunk, and a window ends at the trunk unless it has another end.
    let is_implied =
        found.is_some_and(|row| row["is_trunk"] == true) && (field.is_list || field.name != "branch");
    arguments.extend(given.or((!is_implied).then(|| branch.into())).map(|value| (field.name.clone(), value)));
    Ok(())
}
