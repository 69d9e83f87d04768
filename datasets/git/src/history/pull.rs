//! What a pull request states in its title, head branch and description.

use std::sync::LazyLock;

use prlake_lake::tables::ForgeItem;
use regex::{Captures, Regex};

use super::statement::{Kind, Statement, Target, statements};
use super::title::{plain_subject, split_numbers};
use super::{Node, pattern};

/// Text that is not the author's own statement: a template's hints, pasted output, quotations, and the
/// changelogs that update bots fold away.
static QUOTED_TEXT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s:<!--.*?-->|```.*?```|<details.*?</details>)|(?m:^>.*$)"));
/// A Markdown link or a bare URL.
static LINK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\[[^\]\n]*\]\((https?://[^)\s]+)\)|(https?://[^)\s]+)"));

/// A pull request, with its text in the forms that commit messages have.
#[derive(Debug)]
pub struct Pull {
    /// Its row of `gh_items`.
    pub item: ForgeItem,
    description: String,
    merge_subject: String,
}

impl Pull {
    /// Prepares a pull request's text, leaving out quoted text and links to other repositories.
    pub fn new(item: ForgeItem) -> Self {
        let repo_url = item.url.rsplit_once("pull/").map_or("", |(repo_url, _)| repo_url).to_lowercase();
        let own_text = QUOTED_TEXT.replace_all(&item.body, "");
        // A number in another repository means nothing in this one.
        let body = LINK.replace_all(&own_text, |found: &Captures<'_>| {
            let url = found.get(1).or(found.get(2)).map_or("", |url| url.as_str());
            if url.to_lowercase().starts_with(&repo_url) { url } else { "elsewhere" }.to_owned()
        });
        let description = format!("\n{body}");
        let merge_subject = format!("Merge from /{}", item.head_branch.as_deref().unwrap_or_default());
        Self { item, description, merge_subject }
    }

    pub(super) fn statements(&self) -> Vec<Statement<'_>> {
        // A revert's title and head branch quote those of what it reverts, including any backport note.
        let read = |text, is_quoting: bool| {
            statements(text).into_iter().filter(move |found| !is_quoting || found.kind != Kind::BackportOf)
        };
        let mut found: Vec<Statement<'_>> = read(self.item.title.as_str(), self.is_revert())
            .chain(read(self.description.as_str(), false))
            .chain(read(self.merge_subject.as_str(), self.merge_subject.contains("/revert-")))
            .collect();
        // A backport cannot name a later pull request. Such a number is a date or a short commit id in a
        // branch's name.
        found.retain(|found| match (found.kind, found.target) {
            (Kind::BackportOf, Target::Number(number)) => number < self.item.number,
            _ => true,
        });
        found.extend(self.item.linked_issues.iter().map(|&issue| Statement {
            kind: Kind::Closes,
            target: Target::Number(issue),
            evidence: "forge",
        }));
        found
    }

    /// Whether one of these commits is one of its own, as it was or rebased.
    pub(super) fn has_any_of<'n>(&self, mut commits: impl Iterator<Item = &'n Node>) -> bool {
        let item = &self.item;
        let own = || item.commit_subjects.iter().flatten().zip(item.commit_times.iter().flatten());
        commits.any(|node| {
            let sha = node.id.to_string();
            item.head_sha.iter().chain(item.commit_shas.iter().flatten()).any(|own| *own == sha)
                || own().any(|(subject, time)| {
                    subject == split_numbers(node.subject()).0 && *time == node.authored_at
                })
        })
    }

    fn is_revert(&self) -> bool {
        plain_subject(&self.item.title).to_lowercase().starts_with("revert \"")
    }

    fn numbers(&self, wanted: Kind) -> Vec<i64> {
        let mut numbers = Vec::new();
        for Statement { kind, target, .. } in self.statements() {
            match target {
                Target::Number(number) if kind == wanted && !numbers.contains(&number) => {
                    numbers.push(number)
                }
                _ => {}
            }
        }
        numbers
    }

    /// The issues that it closes, in order.
    pub fn closed_issues(&self) -> Vec<i64> {
        let mut issues = self.numbers(Kind::Closes);
        issues.sort_unstable();
        issues
    }

    /// The pull requests that it backports. Off the trunk, `[1.2] Title (#7)` says so too.
    pub fn upstream_numbers(&self, trunk: &str) -> Vec<i64> {
        let stated = self.numbers(Kind::BackportOf);
        let (title, numbers) = split_numbers(&self.item.title);
        let is_marked =
            plain_subject(title) != title.trim() && self.item.base_branch.as_deref() != Some(trunk);
        if !stated.is_empty() || !is_marked || self.is_revert() {
            return stated;
        }
        numbers.into_iter().take(1).filter(|number| *number < self.item.number).collect()
    }
}
