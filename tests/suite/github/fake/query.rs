//! Parses as much of GraphQL as a plain query needs.

use std::collections::BTreeMap;
use std::iter::Peekable;

pub struct Field<'a> {
    pub alias: &'a str,
    pub name: &'a str,
    /// The members of an input object are listed beside the other arguments.
    pub arguments: BTreeMap<&'a str, &'a str>,
    pub fields: Vec<Field<'a>>,
    /// The type of the fragment that it is in.
    pub only_on: Option<&'a str>,
}

/// No string that the fake is sent has a space or a mark in it.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let is_mark = |c: char| "{}():".contains(c);
    let words = text.split([' ', '\n', ',']).flat_map(move |word| word.split_inclusive(is_mark));
    let parts = words.flat_map(move |word| {
        let (name, mark) = word.split_at(word.find(is_mark).unwrap_or(word.len()));
        [name, mark]
    });
    parts.filter(|part| !part.is_empty())
}

pub fn parse(query: &str) -> Vec<Field<'_>> {
    selection(&mut tokens(query).skip_while(|token| *token != "{").skip(1).peekable())
}

fn selection<'a>(tokens: &mut Peekable<impl Iterator<Item = &'a str>>) -> Vec<Field<'a>> {
    let mut fields = Vec::new();
    while let Some(alias) = tokens.next().filter(|token| *token != "}") {
        if alias == "..." {
            let [_on, only_on, _brace] = [(); 3].map(|()| tokens.next());
            fields.extend(selection(tokens).into_iter().map(|field| Field { only_on, ..field }));
            continue;
        }
        let name = tokens.next_if_eq(&":").and_then(|_| tokens.next()).unwrap_or(alias);
        let mut arguments = BTreeMap::new();
        if tokens.next_if_eq(&"(").is_some() {
            let inside: Vec<&str> = tokens.by_ref().take_while(|token| *token != ")").collect();
            let pairs = inside.windows(3).filter(|three| three[1] == ":" && three[2] != "null");
            arguments.extend(pairs.map(|three| (three[0], three[2].trim_matches('"'))));
        }
        let inner = if tokens.next_if_eq(&"{").is_some() { selection(tokens) } else { Vec::new() };
        fields.push(Field { alias, name, arguments, fields: inner, only_on: None });
    }
    fields
}

impl Field<'_> {
    pub fn first(&self) -> Option<usize> {
        self.arguments.get("first").map(|first| first.parse().unwrap())
    }

    /// The connections and the nodes that it asks for, by GitHub's formulas. `None` if a page's
    /// size is missing or out of bounds.
    pub fn cost(&self, parents: u64) -> Option<(u64, u64)> {
        let has_nodes = self.fields.iter().any(|field| field.name == "nodes");
        let first =
            if has_nodes { self.first().filter(|first| (1..=100).contains(first))? as u64 } else { 1 };
        let own = if has_nodes || self.fields.iter().any(|field| field.name == "totalCount") {
            (parents, parents * first)
        } else {
            (0, 0)
        };
        self.fields.iter().try_fold(own, |sum, field| {
            field.cost(parents * first).map(|(connections, nodes)| (sum.0 + connections, sum.1 + nodes))
        })
    }
}
