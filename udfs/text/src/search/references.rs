//! Finds the stack frames, paths and names in a task.

use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;

use super::frames::Frame;
use super::names::{is_identifier, names, parts};
use super::pattern;
use super::task::{TaskPart, for_each_line};
use crate::record;

/// Longer lines are assumed to be data, and are truncated.
const LONGEST_LINE: usize = 4000;
/// Frames this many lines apart are of different traces.
const MOST_LINES_BETWEEN_FRAMES: usize = 40;

static PATH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"([^\s`'\x22()<>\[\]{}=,;|*#:?]*[^\s`'\x22()<>\[\]{}=,;|*#:?./])(?:(?::|#L)([0-9]+))?")
});

record! {
    /// Something in a task that may be code.
    pub struct Reference {
        /// `frame`, `path`, `name` (spelt or marked as code) or `word`.
        pub kind: String,
        /// The file, as the task spells it.
        pub path: Option<String>,
        /// The line in that file.
        pub line: Option<i64>,
        /// The function, type or word.
        pub name: Option<String>,
        /// The type, module or variable before the name.
        pub qualifier: Option<String>,
        /// How many frames lie between a frame and the innermost one.
        pub depth: Option<i64>,
        /// How often the title has it.
        pub title: i64,
        /// How often the prose has it.
        pub prose: i64,
        /// How often pasted code and output have it.
        pub pasted: i64,
    }
}

#[derive(Default)]
struct Collector {
    references: Vec<Reference>,
    places: HashMap<String, usize>,
    trace: Vec<Frame>,
}

/// Each distinct reference, with how often each part of the task has it.
pub fn references(task: &str) -> Vec<Reference> {
    let (mut found, mut previous, mut since_frame) = (Collector::default(), String::new(), 0);
    for_each_line(task, |zone, line| {
        let line = &line[..line.floor_char_boundary(LONGEST_LINE)];
        since_frame += 1;
        if since_frame > MOST_LINES_BETWEEN_FRAMES
            || line.contains("Traceback (")
            || line.starts_with("Caused by")
        {
            found.end_trace();
        }
        match Frame::read(line, &previous) {
            Some(frame) => {
                found.trace.push(frame);
                since_frame = 0;
            }
            None => found.read(zone, line),
        }
        line.clone_into(&mut previous);
    });
    found.end_trace();
    found.references
}

fn with_slashes(path: &str) -> String {
    path.split(['/', '\\']).filter(|part| !["", ".", ".."].contains(part)).collect::<Vec<_>>().join("/")
}

impl Collector {
    fn add(&mut self, zone: TaskPart, kind: &str, reference: Reference) {
        let key =
            format!("{kind} {:?}", (&reference.path, reference.line, &reference.name, &reference.qualifier));
        let depth = reference.depth;
        let place = *self.places.entry(key).or_insert_with(|| {
            self.references.push(Reference { kind: kind.into(), ..reference });
            self.references.len() - 1
        });
        let known = &mut self.references[place];
        known.depth = known.depth.min(depth);
        match zone {
            TaskPart::Title => known.title += 1,
            TaskPart::Prose => known.prose += 1,
            TaskPart::Pasted => known.pasted += 1,
        }
    }

    fn read(&mut self, zone: TaskPart, line: &str) {
        let mut rest = line.to_owned();
        for found in PATH.captures_iter(line) {
            let (path, line) =
                (with_slashes(&found[1]), found.get(2).and_then(|line| line.as_str().parse().ok()));
            // `Makefile` and `Dockerfile` have no extension.
            if path.contains(['/', '.']) || (path.ends_with("file") && path.starts_with(char::is_uppercase)) {
                if path.contains('/') && path.contains('.') {
                    rest = rest.replacen(&found[0], " ", 1);
                }
                self.add(zone, "path", Reference { path: Some(path), line, ..Reference::default() });
            }
        }
        for name in names(&rest) {
            let words: Vec<&str> = parts(name.text).collect();
            for (at, &word) in words.iter().enumerate().filter(|(_, word)| word.len() > 1) {
                let is_last = at + 1 == words.len();
                let is_code =
                    is_identifier(word) || (is_last && (name.is_backticked || name.is_called || at > 0));
                let qualifier = at.checked_sub(1).map(|before| words[before].to_owned());
                let reference = Reference { name: Some(word.into()), qualifier, ..Reference::default() };
                self.add(zone, if is_code { "name" } else { "word" }, reference);
            }
        }
    }

    fn end_trace(&mut self) {
        let trace = std::mem::take(&mut self.trace);
        let last = trace.len().saturating_sub(1);
        for (at, frame) in trace.into_iter().enumerate() {
            let function = frame.function.unwrap_or_default();
            // Closures are numbered, or have names of the compiler's.
            let is_synthetic = |part: &&str| {
                ["", "func", "closure", "lambda", "anonymous"]
                    .contains(&part.trim_end_matches(char::is_numeric))
            };
            let mut words = parts(&function).filter(|part| !is_synthetic(part)).rev().map(str::to_owned);
            let reference = Reference {
                path: frame.path.as_deref().map(with_slashes),
                line: frame.line,
                name: words.next(),
                qualifier: words.next(),
                depth: Some(if frame.is_innermost_last { last - at } else { at } as i64),
                ..Reference::default()
            };
            self.add(TaskPart::Pasted, "frame", reference);
        }
    }
}
