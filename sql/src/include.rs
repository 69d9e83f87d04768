//! Fills in the includes of a script.

/// One use of a file in a script.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Source {
    /// Its path.
    pub path: String,
    /// The value of each of its placeholders.
    pub arguments: Vec<(String, String)>,
    /// Its own text, with those values.
    pub text: String,
}

/// A script, and the files that it is made of.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Expanded {
    /// The whole text.
    pub text: String,
    /// The script's own file, then each that it includes.
    pub sources: Vec<Source>,
}

/// Expands the script at `path`. `read` gives the text of a file; the error is the path of one that it
/// could not give.
pub fn expand(path: &str, read: &dyn Fn(&str) -> Option<String>) -> Result<Expanded, String> {
    let mut script = Expanded::default();
    script.include(path, read)?;
    Ok(script)
}

impl Expanded {
    /// `wanted` is `path`, or `path (name = value, ...)`.
    fn include(&mut self, wanted: &str, read: &dyn Fn(&str) -> Option<String>) -> Result<(), String> {
        let (path, list) = wanted.split_once('(').unwrap_or((wanted, ""));
        let pairs = list.trim_end().trim_end_matches(')').split(',').filter_map(|pair| pair.split_once('='));
        let mut arguments: Vec<_> =
            pairs.map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned())).collect();
        arguments.sort();
        let path = path.trim();
        if self.sources.iter().any(|known| known.path == path && known.arguments == arguments) {
            return Ok(());
        }
        let fill = |text: String, (name, value): &(String, String)| {
            text.replace(&["{{", name, "}}"].concat(), value)
        };
        let text = arguments.iter().fold(read(path).ok_or(path)?, fill);
        self.sources.push(Source { path: path.to_owned(), arguments, text: text.clone() });
        for line in text.lines() {
            match line.strip_prefix("-- include:") {
                Some(included) => self.include(included, read)?,
                None => self.text.extend([line, "\n"]),
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(script: &str) -> Result<String, String> {
        let read = |path: &str| {
            let files = [
                ("op", script),
                ("a", "A\n-- include: b"),
                ("b", "B\n-- include: a"),
                ("t", "{{x}}_files x x_files"),
            ];
            files.iter().find(|file| file.0 == path).map(|file| file.1.to_owned())
        };
        expand("op", &read).map(|script| script.text)
    }

    #[test]
    fn a_file_is_included_once() {
        assert_eq!(expanded("-- include: a\r\n-- include: b\r\nC").unwrap(), "A\nB\nC\n");
    }

    #[test]
    fn only_placeholders_are_filled_in() {
        let script = "-- include: t (x = near)\n-- include: t (x = wide)\n-- include: t (x=near)";
        assert_eq!(expanded(script).unwrap(), "near_files x x_files\nwide_files x x_files\n");
    }

    #[test]
    fn a_missing_file_is_named() {
        assert_eq!(expanded("-- include: gone").unwrap_err(), "gone");
    }
}
