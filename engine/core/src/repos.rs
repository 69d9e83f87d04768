//! Finds the repositories that a question is about.

use std::sync::Arc;

use prlake_datasets::lake::{RepoState, Snapshot};
use prlake_error::{Error, Result};
use prlake_records::names::suggestion;
use serde_json::{Map, Value};

use crate::Engine;

/// Which of a lake's repositories a question is about.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Repos {
    /// The only one. It is an error if the lake has several.
    #[default]
    Only,
    /// The one of this name. The owner may be left out if no other has the same name.
    Named(String),
    /// Every one.
    All,
}

impl Repos {
    /// Takes `repo` and `all_repos` out of an op's arguments. With neither, it is `self`.
    #[doc(hidden)]
    pub fn or_named_in(&self, arguments: &mut Map<String, Value>) -> Result<Self> {
        let mut take = |name| arguments.remove(name).filter(|value| !value.is_null());
        match (take("repo"), take("all_repos")) {
            (None, None | Some(Value::Bool(false))) => Ok(self.clone()),
            (Some(Value::String(name)), None | Some(Value::Bool(false))) => Ok(Self::Named(name)),
            (None, Some(Value::Bool(true))) => Ok(Self::All),
            _ => Err(Error::Argument("give either repo => 'name' or all_repos => true".into())),
        }
    }
}

impl Engine {
    /// The newest snapshot, perhaps without the repositories that `repos` cannot mean.
    #[doc(hidden)]
    pub async fn snapshot_for(&self, repos: &Repos) -> Result<Arc<Snapshot>> {
        if let Repos::Named(wanted) = repos {
            let matching = self.runner.snapshot_of(|name| matches_name(name, wanted)).await?;
            if !matching.repos.is_empty() {
                return Ok(matching);
            }
        }
        self.snapshot().await
    }

    /// The name of the one repository that `repos` means, or of the first.
    #[doc(hidden)]
    pub async fn name_of(&self, repos: &Repos) -> Result<String> {
        Ok(self.select(&*self.snapshot_for(repos).await?, repos)?[0].0.to_owned())
    }

    /// The repositories of a snapshot that `repos` means. There is at least one.
    #[doc(hidden)]
    pub fn select<'a>(&self, snapshot: &'a Snapshot, repos: &Repos) -> Result<Vec<(&'a str, &'a RepoState)>> {
        let mut all: Vec<_> = snapshot.repos.iter().map(|(name, state)| (name.as_str(), state)).collect();
        let names = || snapshot.repos.keys().map(String::as_str);
        if all.is_empty() && self.runner.grant().is_none() && self.runner.is_serving() {
            // A remote caller is not told where the lake is.
            return Err(Error::NotFound("the lake is empty; ingest a repository first".into()));
        } else if all.is_empty() && self.runner.grant().is_some() {
            let cause = "the lake has no repository that you may read; have one ingested, or granted to you";
            return Err(Error::NotFound(cause.into()));
        } else if all.is_empty() {
            let lake = self.lake();
            return Err(Error::NotFound(format!(
                "the lake {lake} is empty; fill it with `prlake ingest <path|url>`"
            )));
        }
        match repos {
            Repos::Only if all.len() > 1 => {
                let some = names().take(8).collect::<Vec<_>>().join(", ");
                let count = all.len();
                Err(Error::Argument(format!(
                    "the lake has {count} repositories; choose one with --repo, such as {some}"
                )))
            }
            Repos::Named(wanted) => {
                let is_exact = snapshot.repos.contains_key(wanted);
                all.retain(|&(name, _)| if is_exact { name == wanted } else { matches_name(name, wanted) });
                if all.len() == 1 {
                    return Ok(all);
                }
                Err(Error::NotFound(format!(
                    "the lake has no repository {wanted:?}; {}",
                    suggestion(wanted, names())
                )))
            }
            _ => Ok(all),
        }
    }
}

pub(crate) fn matches_name(name: &str, wanted: &str) -> bool {
    [name, name.rsplit('/').next().unwrap_or(name)].iter().any(|name| name.eq_ignore_ascii_case(wanted))
}
