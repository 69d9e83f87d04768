//! The comment that opens each file, and declares how it fits into a script.

/// What a file declares.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header<'a> {
    /// The stages, supplied tables and `$names` that it reads and does not make.
    pub needs: Vec<&'a str>,
    /// The stages that other files may read, each with what one row is. The final query is `result`.
    pub gives: Vec<(&'a str, &'a str)>,
    /// The `{{placeholders}}` that an include must fill in, each with what it stands for.
    pub takes: Vec<(&'a str, &'a str)>,
}

impl<'a> Header<'a> {
    /// Reads the declarations of a file.
    pub fn of(text: &'a str) -> Self {
        let lines = |key| text.lines().filter_map(move |line| line.strip_prefix(key)).map(str::trim);
        let described = |line: &'a str| {
            let (name, about) = line.split_once(' ').unwrap_or((line, ""));
            (name, about.trim_matches(['(', ')', ' ']))
        };
        let needs = lines("-- needs:").flat_map(|line| line.split(',')).map(str::trim);
        Self {
            needs: needs.filter(|name| !name.is_empty()).collect(),
            gives: lines("-- gives:").map(described).collect(),
            takes: lines("-- takes:").map(described).collect(),
        }
    }
}
