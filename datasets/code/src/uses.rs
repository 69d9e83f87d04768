//! Reads the calls and imports of one text.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;
use prlake_lake::tables::{Call, Import, Symbol};

use super::scope::{LONGEST_NAME, MOST_SIBLINGS, Scope, name_parts};
use super::syntax::Syntax;

/// For each unqualified name, its symbols and the bytes in which each is visible. Inner scopes come after
/// outer ones.
struct Locals<'a>(HashMap<&'a str, Vec<(&'a Range<usize>, &'a Symbol)>>);

impl<'a> Locals<'a> {
    fn new(scopes: &'a [Scope<'_>], symbols: &'a [Symbol]) -> Self {
        let mut by_name = HashMap::<&str, Vec<_>>::default();
        for (visible, number) in scopes.iter().filter_map(|scope| scope.visible.as_ref().zip(scope.symbol)) {
            let symbol = &symbols[number as usize];
            by_name.entry(&symbol.name).or_default().push((visible, symbol));
        }
        for same_name in by_name.values_mut() {
            same_name.sort_by_key(|(visible, symbol)| {
                (visible.start, Reverse(visible.end), symbol.kind != "type")
            });
        }
        Self(by_name)
    }

    fn resolve(&self, name: &str, at: usize) -> Option<i64> {
        let same_name = self.0.get(name)?;
        let earlier = &same_name[..same_name.partition_point(|(visible, _)| visible.start <= at)];
        let mut nearest = earlier.iter().rev().take(MOST_SIBLINGS).chain(earlier.first());
        nearest.find(|(visible, _)| visible.contains(&at)).map(|(_, symbol)| symbol.number)
    }
}

fn is_dotted(text: &str) -> bool {
    text.len() <= LONGEST_NAME && text.chars().all(|c| c.is_alphanumeric() || "_.:$@".contains(c))
}

pub(super) fn calls(
    blob_id: &str,
    syntax: &Syntax<'_>,
    scopes: &[Scope<'_>],
    symbols: &[Symbol],
) -> Vec<Call> {
    let (locals, mut later, mut open) =
        (Locals::new(scopes, symbols), scopes.iter().peekable(), Vec::<&Scope<'_>>::new());
    let calls = syntax.matches.iter().filter_map(|found| {
        let span = found.get("call")?;
        open.extend(std::iter::from_fn(|| later.next_if(|scope| scope.bytes.start <= span.bytes.start)));
        open.retain(|scope| scope.bytes.contains(&span.bytes.start));
        let mut parts = name_parts(span.text);
        let name = parts.pop()?;
        let qualifier = match found.text("qualifier") {
            Some("self" | "Self" | "this" | "cls") => Some("self".to_owned()),
            Some(text) if open.iter().any(|scope| scope.receiver == Some(text)) => Some("self".to_owned()),
            Some(text) if is_dotted(text) => Some(text.replace("::", ".")),
            Some(_) => Some("?".to_owned()),
            None => (!parts.is_empty()).then(|| parts.join(".")),
        };
        Some(Call {
            blob_id: blob_id.to_owned(),
            line: span.first_line,
            caller: open.last().and_then(|scope| scope.symbol),
            name: name.to_owned(),
            local: locals.resolve(name, span.bytes.start).filter(|_| qualifier.is_none()),
            qualifier,
        })
    });
    calls.collect()
}

pub(super) fn imports(blob_id: &str, syntax: &Syntax<'_>, separator: &str) -> Vec<Import> {
    // The end and the prefix of each group around the next import.
    let mut groups: Vec<(usize, &str)> = Vec::new();
    let imports = syntax.matches.iter().filter_map(|found| {
        let span = found.get("import").or(found.get("import.path")).or(found.get("import.prefix"))?;
        groups.retain(|&(end, _)| span.bytes.start < end);
        if let Some(group) = found.get("import.group") {
            groups.push((group.bytes.end, span.text));
            return None;
        }
        let own = Some(span.text.trim_matches(['"', '\'', '`', '<', '>'])).filter(|&own| own != "self");
        let path = groups.iter().map(|&(_, prefix)| prefix).chain(own).collect::<Vec<_>>().join(separator);
        let (module, name) = match path.rsplit_once(separator).filter(|_| found.get("import.path").is_some())
        {
            Some((module, name)) => (module, Some(name)),
            None => (path.as_str(), found.text("import.name").or(found.get("import.all").map(|_| "*"))),
        };
        Some(Import {
            blob_id: blob_id.to_owned(),
            line: span.first_line,
            module: module.to_owned(),
            name: name.map(str::to_owned),
            alias: found.text("import.alias").map(str::to_owned),
        })
    });
    imports.collect()
}
