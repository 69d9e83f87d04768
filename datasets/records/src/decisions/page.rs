//! Splits a Markdown page into its title, its fields and its sections.

use std::collections::BTreeMap;

const FIELDS: [&str; 9] =
    ["status", "date", "type", "tags", "pinned", "title", "paths", "applies to", "symbols"];
/// These fields are recognised anywhere on the page. The other fields' names are common words, so they count
/// only above the first section.
const ATTACHMENT_FIELDS: [&str; 3] = ["paths", "applies to", "symbols"];

#[derive(Default)]
pub(super) struct Page<'a> {
    pub title: Option<&'a str>,
    fields: BTreeMap<String, String>,
    /// The last heading, in lower case.
    heading: Option<String>,
    /// Each line of text, with its heading.
    lines: Vec<(String, &'a str)>,
    /// The field that the next lines continue.
    open_field: Option<String>,
}

fn is_rule(line: &str) -> bool {
    line.len() >= 3 && line.chars().all(|c| "-=".contains(c))
}

fn heading<'a>(line: &'a str, next: Option<&str>) -> Option<&'a str> {
    let is_underlined =
        next.is_some_and(is_rule) && line.starts_with(char::is_alphanumeric) && !line.contains(':');
    (line.starts_with('#') || is_underlined).then(|| line.trim_matches(['#', ' ', '*', ':']))
}

impl<'a> Page<'a> {
    /// A field is front matter, a line or list item `Name: value`, a row of a table, or a section.
    pub fn parse(text: &'a str) -> Self {
        let (mut page, mut is_fenced) = (Self::default(), false);
        let mut lines = text.lines().map(str::trim_end).peekable();
        while let Some(line) = lines.next() {
            is_fenced ^= line.trim_start().starts_with("```");
            match heading(line, lines.peek().copied()) {
                _ if is_fenced => page.keep(line),
                Some(title) if page.title.is_none() && !line.starts_with("##") => page.title = Some(title),
                Some(heading) => page.open_section(heading),
                // The end of the front matter.
                None if is_rule(line) => drop(page.open_field.take_if(|_| page.heading.is_none())),
                None => page.read(line),
            }
        }
        page
    }

    fn keep(&mut self, line: &'a str) {
        self.lines.push((self.heading.clone().unwrap_or_default(), line));
    }

    fn open_section(&mut self, heading: &str) {
        let (name, value) = heading.split_once(':').unwrap_or((heading, ""));
        self.open_field = Some(name.to_lowercase()).filter(|name| FIELDS.contains(&name.as_str()));
        self.fields.extend(self.open_field.clone().map(|name| (name, value.to_owned())));
        self.heading = Some(heading.to_lowercase());
    }

    fn read(&mut self, line: &'a str) {
        let plain = line.replace("**", "");
        let plain = plain.trim_start_matches(['*', '-', '|', ' ']);
        let known: &[&str] = if self.heading.is_none() { &FIELDS } else { &ATTACHMENT_FIELDS };
        let field = plain.split_once([':', '|']).map(|(name, value)| (name.trim().to_lowercase(), value));
        if let Some((name, value)) = field.filter(|(name, _)| known.contains(&name.as_str())) {
            self.open_field = Some(name.clone()).filter(|_| value.trim().is_empty());
            self.fields.insert(name, value.trim_matches(['|', ' ', '"', '\'']).to_owned());
        } else if let Some(value) = self.open_field.as_ref().and_then(|name| self.fields.get_mut(name)) {
            value.extend(["\n", plain]);
        } else {
            self.keep(line);
        }
    }

    pub fn field(&self, name: &str) -> Option<&str> {
        self.fields.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn list(&self, name: &str) -> impl Iterator<Item = String> {
        let items = self.field(name).unwrap_or_default().split([',', '\n']);
        let plain = items.map(|item| item.trim_matches(['[', ']', '`', '"', '\'', ' ']).to_owned());
        plain.filter(|item| !item.is_empty())
    }

    /// The text under the headings that are `wanted`.
    pub fn text(&self, wanted: impl Fn(&str) -> bool) -> String {
        let lines = self.lines.iter().filter(|(heading, _)| wanted(heading)).map(|(_, line)| *line);
        lines.collect::<Vec<_>>().join("\n").trim().to_owned()
    }
}
