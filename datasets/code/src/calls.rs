//! Finds the definition that a call means: by scope, then by imports, then by a name that only it has.

use foldhash::{HashMap, HashSet};
use prlake_lake::tables::{Call, Symbol};

use super::languages::Visibility;
use super::modules::Binding;
use super::{Modules, Unit};

/// How many re-exports are followed.
const MOST_REEXPORTS: usize = 4;
/// A name with more definitions than this counts as ambiguous, because each call would have to scan them
/// all.
const MOST_DEFINITIONS_PER_NAME: usize = 3000;

/// A definition, and the index of its file.
pub type Definition<'a> = (usize, &'a Symbol);

/// What a call refers to.
#[derive(Debug)]
pub enum Callee<'a> {
    /// One definition, with the value of `resolution`.
    Found(&'static str, Definition<'a>),
    /// It may be any of this many definitions, or code from elsewhere.
    Ambiguous(usize),
}

/// The definitions of a tree, by name.
pub struct Callees<'a> {
    units: &'a [Unit<'a>],
    modules: &'a Modules<'a>,
    bindings: Vec<Vec<Binding<'a>>>,
    by_name: HashMap<&'a str, Vec<Definition<'a>>>,
}

fn owner(symbol: &Symbol) -> Option<&str> {
    symbol.qualified_name.rsplit('.').nth(1)
}

fn is_top_level(symbol: &Symbol) -> bool {
    owner(symbol).is_none() && symbol.kind != "method"
}

/// Whether a name is unlikely to be also a library's method: `resolveSnapshotter` is, but `get` and `close`
/// are not.
fn is_distinctive(name: &str) -> bool {
    let inner = name.trim_matches('_');
    let has_two_words = inner.contains('_') || inner.chars().skip(1).any(char::is_uppercase);
    !name.ends_with("__")
        && ((has_two_words && inner.len() >= 10) || inner.len() >= 14 || name.starts_with('_'))
}

/// The callee among `found`. Overloads, and variants under `#ifdef`, count as one definition.
fn one_of<'a>(how: &'static str, found: impl Iterator<Item = Definition<'a>>) -> Option<Callee<'a>> {
    let mut found: Vec<Definition<'a>> = found.collect();
    found.dedup_by_key(|(file, symbol)| (*file, &symbol.qualified_name));
    match found[..] {
        [] => None,
        [only] => Some(Callee::Found(how, only)),
        _ => Some(Callee::Ambiguous(found.len())),
    }
}

impl<'a> Callees<'a> {
    /// Indexes the definitions of `units`.
    pub fn new(units: &'a [Unit<'a>], modules: &'a Modules<'a>) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::default();
        for (file, unit) in units.iter().enumerate() {
            for symbol in
                unit.symbols.iter().filter(|symbol| !["constant", "module"].contains(&symbol.kind.as_str()))
            {
                by_name.entry(symbol.name.as_str()).or_default().push((file, symbol));
            }
        }
        Self { units, modules, bindings: units.iter().map(|unit| modules.bindings(unit)).collect(), by_name }
    }

    /// The definitions of a name that a file could mean. Code outside tests does not call tests.
    fn named(&self, from: usize, name: &str) -> impl Iterator<Item = Definition<'a>> + Clone {
        let family = |file: usize| self.units[file].language.map(|language| language.family);
        self.by_name.get(name).into_iter().flatten().copied().filter(move |&(file, symbol)| {
            let unit = &self.units[file];
            let is_hidden = symbol.is_private && !unit.path.ends_with(".h");
            file == from
                || (!is_hidden && family(file) == family(from) && (self.units[from].is_test || !unit.is_test))
        })
    }

    /// The definitions that `files` export or re-export under a name.
    fn exported(&self, files: &[usize], name: &str, hops: usize) -> Vec<Definition<'a>> {
        let own = self.by_name.get(name).into_iter().flatten();
        let own: Vec<_> =
            own.filter(|(file, symbol)| is_top_level(symbol) && files.contains(file)).copied().collect();
        if !own.is_empty() || hops == 0 {
            return own;
        }
        let reexporters = files.iter().filter(|&&file| {
            self.units[file].language.is_some_and(|language| language.visibility == Visibility::File)
        });
        let bindings = reexporters.flat_map(|&file| &self.bindings[file]);
        let reexported = bindings.filter_map(|binding| match binding.local {
            "*" => Some(self.exported(&binding.files, name, hops.min(2) - 1)),
            local if local == name => Some(self.exported(&binding.files, binding.item?, hops - 1)),
            _ => None,
        });
        reexported.into_iter().find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// `None` for a call of code from elsewhere.
    pub fn of(&self, from: usize, call: &Call) -> Option<Callee<'a>> {
        let unit = &self.units[from];
        let caller = call.caller.and_then(|number| unit.symbols.get(number as usize));
        let same_name = self.by_name.get(call.name.as_str()).map_or(0, Vec::len);
        match call.qualifier.as_deref() {
            None => self.bare(from, caller, call),
            Some(_) if same_name == 0 => None,
            Some("self") => {
                self.own_method(from, caller, &call.name).or_else(|| self.any_method(from, &call.name))
            }
            Some(_) if same_name > MOST_DEFINITIONS_PER_NAME => Some(Callee::Ambiguous(same_name)),
            Some(qualifier) => self.qualified(from, qualifier, &call.name),
        }
    }

    fn bare(&self, from: usize, caller: Option<&Symbol>, call: &Call) -> Option<Callee<'a>> {
        let (unit, bindings, name) = (&self.units[from], &self.bindings[from], call.name.as_str());
        let visibility = unit.language?.visibility;
        let named = self.named(from, name).filter(|(file, symbol)| *file != from || !symbol.is_private);
        let method = || {
            self.own_method(from, caller, name)
                .filter(|_| [Visibility::Folder, Visibility::Program].contains(&visibility))
        };
        let local = || Some(Callee::Found("scope", (from, unit.symbols.get(call.local? as usize)?)));
        if let Some(found) = method().or_else(local) {
            return Some(found);
        }
        if let Some(binding) =
            bindings.iter().find(|binding| binding.local == name && visibility != Visibility::Package)
        {
            let item = binding.item.unwrap_or(name);
            let members =
                named.filter(|(file, _)| visibility == Visibility::Folder && binding.files.contains(file));
            return one_of("import", self.exported(&binding.files, item, MOST_REEXPORTS).into_iter())
                .or_else(|| one_of("import", members));
        }
        let free = named.filter(|(_, symbol)| is_top_level(symbol));
        free.clone().next()?;
        let neighbours = if matches!(visibility, Visibility::Package | Visibility::Folder) {
            self.modules.neighbours(unit)
        } else {
            &[]
        };
        let glob_imports = bindings.iter().filter(|binding| binding.local == "*");
        one_of("scope", free.clone().filter(|(file, _)| neighbours.contains(file)))
            .or_else(|| {
                one_of(
                    "import",
                    glob_imports.flat_map(|binding| self.exported(&binding.files, name, MOST_REEXPORTS)),
                )
            })
            .or_else(|| match visibility {
                Visibility::Program => one_of("scope", free),
                // Scripts that are joined into one share their names, and import nothing.
                Visibility::File if bindings.is_empty() && is_distinctive(name) => one_of("name", free),
                _ => None,
            })
    }

    /// A method of the caller's own type.
    fn own_method(&self, from: usize, caller: Option<&Symbol>, name: &str) -> Option<Callee<'a>> {
        let unit = &self.units[from];
        let mut around = std::iter::successors(caller, |inner| unit.symbols.get(inner.parent? as usize));
        let own_type = around.find_map(|symbol| match symbol.kind.as_str() {
            "method" => owner(symbol),
            "class" => Some(&symbol.name),
            _ => None,
        })?;
        let methods = self
            .named(from, name)
            .filter(|(_, symbol)| symbol.kind == "method" && owner(symbol) == Some(own_type));
        let is_near = |file: &usize| {
            unit.language.is_some_and(|language| language.visibility == Visibility::Program)
                || self.modules.neighbours(unit).contains(file)
        };
        one_of("scope", methods.clone().filter(|(file, _)| *file == from))
            .or_else(|| one_of("scope", methods.filter(|(file, _)| is_near(file))))
    }

    fn qualified(&self, from: usize, qualifier: &str, name: &str) -> Option<Callee<'a>> {
        let (unit, bindings) = (&self.units[from], &self.bindings[from]);
        let (first, last) = (qualifier.split('.').next()?, qualifier.rsplit('.').next()?);
        let bound = |local: &str| bindings.iter().find(|binding| binding.local == local);
        let (binding, language) = (bound(qualifier), unit.language?);
        if binding.or(bound(first)).is_some_and(|binding| binding.files.is_empty()) {
            return None;
        }
        let files = match binding {
            Some(binding) => binding.files.clone(),
            None if language.separator == "::" => self.modules.files(unit, &qualifier.replace('.', "::")),
            None => Vec::new(),
        };
        let is_module = binding.is_none_or(|binding| binding.item.is_none());
        let in_module = self.exported(if is_module { &files } else { &[] }, name, MOST_REEXPORTS);
        let type_name = binding.and_then(|binding| binding.item).unwrap_or(last);
        let of_type = self.named(from, name).filter(|(_, symbol)| owner(symbol) == Some(type_name));
        // In Go, a variable is often named like its unexported type.
        let of_type = of_type.filter(|(file, _)| {
            language.visibility != Visibility::Package || self.modules.neighbours(unit).contains(file)
        });
        // `Vec::new` is a method of that type, and of no other.
        let is_type = first == last && last.starts_with(char::is_uppercase);
        let is_object = binding.map_or(!is_type, |_| !is_module);
        let is_namespace = language.name == "cpp" && last != "std" && qualifier != "?";
        let in_namespace = self
            .named(from, name)
            .filter(|(_, symbol)| is_namespace && is_top_level(symbol) && is_distinctive(name));
        one_of("import", in_module.into_iter())
            .or_else(|| one_of("scope", of_type.clone().filter(|(file, _)| *file == from)))
            .or_else(|| one_of("import", of_type.clone().filter(|(file, _)| files.contains(file))))
            .or_else(|| one_of(if binding.is_some() { "import" } else { "scope" }, of_type))
            .or_else(|| self.any_method(from, name).filter(|_| is_object))
            .or_else(|| one_of("name", in_namespace))
    }

    /// A method of an object whose type is not known.
    fn any_method(&self, from: usize, name: &str) -> Option<Callee<'a>> {
        match one_of("name", self.named(from, name).filter(|(_, symbol)| symbol.kind == "method"))? {
            Callee::Found(..) if !is_distinctive(name) => Some(Callee::Ambiguous(1)),
            callee => Some(callee),
        }
    }

    /// The files that a file imports, each once.
    pub fn imported_by(&self, from: usize) -> Vec<usize> {
        let files: HashSet<usize> =
            self.bindings[from].iter().flat_map(|binding| &binding.files).copied().collect();
        let mut files = Vec::from_iter(files);
        files.sort_unstable();
        files
    }
}
