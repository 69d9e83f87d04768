//! Ties a decision to the trunk's files and symbols as they are now.

use std::collections::{BTreeSet, HashMap};

use prlake_lake::tables::{Decision, Timestamp};

use crate::names::{repo_path, split_symbol};

/// The files and symbols of the trunk. It is empty for a repository that was never ingested.
#[derive(Debug, Default)]
pub struct TrunkIndex {
    /// The trunk's newest commit.
    pub tip: Option<String>,
    /// The path of each file.
    pub paths: BTreeSet<String>,
    /// The path and qualified name of each definition outside the tests, by its name.
    pub symbols: HashMap<String, Vec<(String, String)>>,
}

impl TrunkIndex {
    pub(super) fn has_path(&self, path: &str) -> bool {
        let folder = format!("{path}/");
        self.paths.contains(path)
            || self.paths.range(folder.clone()..).next().is_some_and(|next| next.starts_with(&folder))
    }

    /// The ids of the definitions that a name, qualified name or id stands for.
    pub(super) fn ids(&self, symbol: &str) -> Vec<String> {
        let (path, qualified) = split_symbol(symbol);
        let same_name =
            qualified.rsplit('.').next().and_then(|name| self.symbols.get(name)).into_iter().flatten();
        let matching = same_name.filter(|(symbol_path, symbol_name)| {
            format!(".{symbol_name}").ends_with(&format!(".{qualified}"))
                && path.as_ref().is_none_or(|path| path == symbol_path)
        });
        matching.map(|(path, qualified)| format!("{path}::{qualified}")).collect()
    }

    /// Normalises a decision's paths, and turns its symbols into ids, which still name a file after the
    /// symbol is deleted. Returns a note for each path or symbol that the trunk lacks.
    pub(super) fn attach(&self, decision: &mut Decision) -> Vec<String> {
        if decision.recorded_at == Timestamp::default() {
            (decision.recorded_at, decision.recorded_sha) = (chrono::Utc::now(), self.tip.clone());
        }
        let mut missing = Vec::new();
        for path in &mut decision.paths {
            *path = repo_path(path.trim().replace('\\', "/").trim_end_matches(['*', '/']));
            if path.is_empty() {
                *path = ".".into();
            } else if !self.has_path(path) {
                missing.push(path.clone());
            }
        }
        for symbol in std::mem::take(&mut decision.symbols) {
            let mut ids = self.ids(&symbol);
            if ids.is_empty() {
                let (path, qualified) = split_symbol(&symbol);
                ids.push(path.map(|path| path + "::").unwrap_or_default() + &qualified);
                missing.push(symbol);
            }
            decision.symbols.extend(ids);
        }
        let name =
            if decision.id.is_empty() { format!("\"{}\"", decision.title) } else { decision.id.clone() };
        if decision.paths.is_empty() && decision.symbols.is_empty() && decision.status != "retired" {
            return vec![format!("{name} is attached to no file or symbol, so no brief will show it.")];
        }
        missing
            .iter()
            .filter(|_| self.tip.is_some())
            .map(|target| format!("{name} is attached to {target}, which the trunk does not have."))
            .collect()
    }
}
