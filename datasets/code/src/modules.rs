//! Finds the files that an import names.

use std::sync::LazyLock;

use foldhash::HashMap;
use prlake_lake::tables::Import;
use regex::Regex;

use super::languages::Visibility;
use super::{Language, Unit, folder_of};

/// The files that give a folder a name by which it is imported, and the family that they are for.
pub const MANIFESTS: [(&str, &str); 3] = [("go.mod", "go"), ("Cargo.toml", "rust"), ("package.json", "js")];
/// These files stand for their folder.
const INDEX_STEMS: [&str; 5] = ["__init__", "index", "mod", "lib", "main"];
static PACKAGE_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)^(?:module +"?|name *= *"|[ \t{]*"name" *: *")([^\s"]+)"#).expect("a valid pattern")
});

/// A folder with a manifest.
#[derive(Debug)]
pub struct Package {
    folder: String,
    name: String,
    family: &'static str,
}

impl Package {
    /// Reads the manifest at `path`. `None` if it names no package.
    pub fn read(path: &str, manifest: &str) -> Option<Self> {
        let family = MANIFESTS.iter().find(|(name, _)| path.rsplit('/').next() == Some(name))?.1;
        let name = PACKAGE_NAME.captures(manifest)?.get(1)?.as_str();
        let name = if family == "rust" { name.replace('-', "_") } else { name.to_owned() };
        Some(Self { folder: folder_of(path).to_owned(), name, family })
    }
}

/// What an import brings into a file.
#[derive(Debug)]
pub(crate) struct Binding<'a> {
    /// The name that the file calls it by, or `*`.
    pub local: &'a str,
    /// Its name in `files`. `None` for the module itself.
    pub item: Option<&'a str>,
    /// Empty for code from elsewhere.
    pub files: Vec<usize>,
}

/// A tree's files, by the names under which they are imported.
pub struct Modules<'a> {
    units: &'a [Unit<'a>],
    packages: &'a [Package],
    /// By path, by path without an extension, and by the folder that a file stands for.
    by_path: HashMap<&'a str, Vec<usize>>,
    by_folder: HashMap<&'a str, Vec<usize>>,
    /// The keys of `by_path` and `by_folder`, by their last part.
    by_ending: HashMap<&'a str, Vec<&'a str>>,
}

fn without_extension(path: &str) -> &str {
    path.rsplit_once('.').filter(|(_, extension)| !extension.contains('/')).map_or(path, |(stem, _)| stem)
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The path under which a file's own modules lie.
fn module_path(path: &str) -> &str {
    let stem = without_extension(path);
    if INDEX_STEMS.contains(&last_part(stem)) { folder_of(path) } else { stem }
}

fn join(folder: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl<'a> Modules<'a> {
    /// Lists the units under each name that imports them.
    pub fn new(units: &'a [Unit<'a>], packages: &'a [Package]) -> Self {
        let (mut by_path, mut by_folder) = (HashMap::<_, Vec<_>>::default(), HashMap::<_, Vec<_>>::default());
        for (at, unit) in units.iter().enumerate().filter(|(_, unit)| unit.language.is_some()) {
            let mut keys = vec![unit.path, without_extension(unit.path), module_path(unit.path)];
            keys.dedup();
            keys.into_iter().for_each(|key| by_path.entry(key).or_default().push(at));
            by_folder.entry(folder_of(unit.path)).or_default().push(at);
        }
        let mut by_ending = HashMap::<_, Vec<_>>::default();
        for &key in by_path.keys().chain(by_folder.keys().filter(|folder| !by_path.contains_key(*folder))) {
            by_ending.entry(last_part(key)).or_default().push(key);
        }
        Self { units, packages, by_path, by_folder, by_ending }
    }

    /// The files in a file's folder, itself included.
    pub(crate) fn neighbours(&self, unit: &Unit<'_>) -> &[usize] {
        self.by_folder.get(folder_of(unit.path)).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn bindings(&self, unit: &Unit<'a>) -> Vec<Binding<'a>> {
        let Some(language) = unit.language else { return Vec::new() };
        let bind = |import: &'a Import| {
            let (module, separator) = (import.module.as_str(), language.separator);
            let name = import.name.as_deref();
            // In Python and Rust, what is taken from a module may be a module.
            let inner = name.filter(|&name| name != "*" && separator != "/").map(|name| {
                self.files(unit, &[module, if module.ends_with('.') { "" } else { separator }, name].concat())
            });
            let (item, files) = match inner.filter(|files| !files.is_empty()) {
                // A Java file is a class.
                Some(files) => (name.filter(|_| language.visibility == Visibility::Folder), files),
                None => (name, self.files(unit, module)),
            };
            // Go names a package without its major version.
            let is_version =
                |part: &&str| part.strip_prefix('v').is_some_and(|rest| rest.parse::<u32>().is_ok());
            let own = module.rsplit('/').find(|part| !is_version(part)).unwrap_or(module);
            Binding { local: import.alias.as_deref().or(name).unwrap_or(own), item, files }
        };
        unit.imports.iter().map(bind).collect()
    }

    /// The files of a module, as `importer` spells it.
    pub(crate) fn files(&self, importer: &Unit<'_>, module: &str) -> Vec<usize> {
        let Some(language) = importer.language else { return Vec::new() };
        let (here, dotted) = (folder_of(importer.path), module.replace(language.separator, "/"));
        let packages = self.packages.iter().filter(|package| package.family == language.family);
        let in_package = |package: &Package, rest: &str| {
            ["", "src", "lib"].map(|inner| join(&join(&package.folder, inner), rest))
        };
        let (first, rest) = dotted.split_once('/').unwrap_or((&dotted, ""));
        let named = packages
            .clone()
            .filter(|package| is_within(&dotted, &package.name))
            .max_by_key(|package| package.name.len());
        let places: Vec<String> = match (language.separator, first, named) {
            (".", "", _) => {
                let ups = module.len() - module.trim_start_matches('.').len();
                vec![join(here, &("../".repeat(ups.saturating_sub(1)) + &dotted))]
            }
            ("/", "." | "..", _) => {
                vec![join(here, module), without_extension(&join(here, module)).to_owned()]
            }
            ("::", "crate", _) => {
                let own = packages.filter(|package| is_within(importer.path, &package.folder));
                match own.max_by_key(|package| package.folder.len()) {
                    Some(package) => in_package(package, rest).into(),
                    None => vec![join("src", rest)],
                }
            }
            (_, _, Some(package)) => in_package(package, &dotted[package.name.len()..]).into(),
            ("::", _, _) => {
                let relative = dotted.split('/').map(|part| match part {
                    "super" => "..",
                    "self" => ".",
                    part => part,
                });
                vec![join(module_path(importer.path), &relative.collect::<Vec<_>>().join("/"))]
            }
            _ if language.visibility == Visibility::Program => {
                [join(here, module)].into_iter().chain(self.by_suffix(importer, &dotted)).collect()
            }
            // A bare name is another project's, but `@/x` and `~/x` are the project's own.
            ("/", "@" | "~", _) => self.by_suffix(importer, rest),
            ("/", _, _) => Vec::new(),
            _ => self.by_suffix(importer, &dotted),
        };
        places
            .iter()
            .map(|place| self.at(place, importer, language))
            .find(|files| !files.is_empty())
            .unwrap_or_default()
    }

    fn at(&self, place: &str, importer: &Unit<'_>, language: &Language) -> Vec<usize> {
        let (files, folder) = (self.by_path.get(place), self.by_folder.get(place));
        let found = match language.visibility {
            Visibility::Package => folder,
            Visibility::Folder => files.or(folder),
            Visibility::File | Visibility::Program => files,
        };
        let fits = |&&at: &&usize| {
            let unit = &self.units[at];
            let is_own_test = language.visibility == Visibility::Package && unit.path.contains("_test.");
            unit.language.is_some_and(|other| other.family == language.family)
                && !is_own_test
                && unit.path != importer.path
        };
        found.into_iter().flatten().filter(fits).copied().collect()
    }

    /// The paths that end with `suffix`, nearest to the importer first.
    fn by_suffix(&self, importer: &Unit<'_>, suffix: &str) -> Vec<String> {
        let is_root = |root: &str| {
            // Inside a Python package, `import logging` is not the package's own `logging.py`.
            (root.is_empty() || root.ends_with('/'))
                && !self.by_path.contains_key(format!("{root}__init__").as_str())
        };
        let known = self.by_ending.get(last_part(suffix)).into_iter().flatten();
        let mut places: Vec<&str> =
            known.copied().filter(|place| place.strip_suffix(suffix).is_some_and(is_root)).collect();
        // Code outside tests does not import from tests, whose fixtures are often named like real modules.
        places.retain(|place| {
            importer.is_test || self.by_path.get(place).is_none_or(|files| !self.units[files[0]].is_test)
        });
        let shared =
            |place: &str| place.split('/').zip(importer.path.split('/')).take_while(|(a, b)| a == b).count();
        places.sort_by_key(|&place| (std::cmp::Reverse(shared(place)), place.len(), place));
        places.into_iter().map(str::to_owned).collect()
    }
}
