//! Tells a task's title, prose and pasted text apart, and drops what its form or its tools added.

use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;

use super::{pattern, push_terms};
use crate::record;

/// An issue form's hidden instructions, and HTML tags.
static MARKUP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s:<!--.*?-->)|</?(?:details|summary|div|img|sup|br|p)\b[^>\n]*>"));
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"https?://[^\s)>\]]+"));
/// A form's headings and check boxes, and a line of a list of installed versions.
static BOILERPLATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^\s*(?:[-*] \[[ x]\].*|(?:#+ +|\*\*)(?:\w+[ /]*){1,4}[:?*]*|_no response_|[\w@/.-]+(?:\s+|==|@|: )v?\d+(?:\.\w+)+(?:\s+\S+){0,2})\s*$",
    )
});

/// The part of a task that a line belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TaskPart {
    Title,
    Prose,
    /// Code, output and logs.
    Pasted,
}

/// Calls `visit` with each line that the task's writer meant to be read.
pub(super) fn for_each_line(task: &str, mut visit: impl FnMut(TaskPart, &str)) {
    let (mut has_title, mut is_fenced) = (false, false);
    for line in MARKUP.replace_all(task, " ").lines().filter(|line| !line.trim().is_empty()) {
        let text = line.trim();
        let is_fence =
            ["```", "~~~"].iter().any(|fence| text.starts_with(fence) && text.matches(fence).count() == 1);
        if is_fence {
            is_fenced = !is_fenced;
        } else if !has_title {
            visit(TaskPart::Title, line);
        } else if !BOILERPLATE.is_match(line) {
            let is_pasted = is_fenced || line.starts_with(['\t', '$']) || line.starts_with("  ");
            visit(if is_pasted { TaskPart::Pasted } else { TaskPart::Prose }, line);
        }
        has_title = true;
    }
}

record! {
    /// A term of a task, and how often each part has it.
    pub struct TaskTerm {
        /// A stem, or two neighbouring stems.
        pub term: String,
        /// How often the title has it.
        pub title: i64,
        /// How often the prose has it.
        pub prose: i64,
        /// How often pasted code and output have it.
        pub pasted: i64,
    }
}

/// The terms of a task, in order of appearance.
pub fn task_terms(task: &str) -> Vec<TaskTerm> {
    let (mut terms, mut places) = (Vec::<TaskTerm>::new(), HashMap::<String, usize>::default());
    for_each_line(task, |zone, line| {
        let mut stems = String::new();
        push_terms(&ADDRESS.replace_all(line, " "), &mut stems);
        let words: Vec<&str> = stems.split_whitespace().collect();
        for term in words.windows(1).chain(words.windows(2)).map(|words| words.join(" ")) {
            let place = *places.entry(term).or_insert_with_key(|term| {
                terms.push(TaskTerm { term: term.clone(), ..TaskTerm::default() });
                terms.len() - 1
            });
            match zone {
                TaskPart::Title => terms[place].title += 1,
                TaskPart::Prose => terms[place].prose += 1,
                TaskPart::Pasted => terms[place].pasted += 1,
            }
        }
    });
    terms
}
