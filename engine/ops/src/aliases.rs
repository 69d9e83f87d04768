//! Other names for an op's arguments: those of the system that prlake follows.

use prlake_settings::schema::{Field, Kind, Shape, plain_name};
use serde_json::{Map, Value};

/// Another name for an argument.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Alias {
    name: &'static str,
    argument: &'static str,
    meaning: Meaning,
}

#[derive(Debug, Clone, Copy)]
enum Meaning {
    Same,
    /// It takes one value, even if the argument is a list.
    One,
    /// It is a switch that says the opposite.
    Opposite,
    /// It is a list of the words of a text.
    Words,
    /// It is a switch that picks a word, or leaves the default.
    Choice {
        if_true: &'static str,
        if_false: Option<&'static str>,
    },
}

/// Every op that has the argument takes these.
const COMMON: [Alias; 2] = [Alias::one("pr_number", "pr"), Alias::one("issue_number", "issue")];

impl Alias {
    pub const fn same(name: &'static str, argument: &'static str) -> Self {
        Self { name, argument, meaning: Meaning::Same }
    }

    pub const fn one(name: &'static str, argument: &'static str) -> Self {
        Self { name, argument, meaning: Meaning::One }
    }

    pub const fn opposite(name: &'static str, argument: &'static str) -> Self {
        Self { name, argument, meaning: Meaning::Opposite }
    }

    /// Lets a text also be given as a list.
    pub const fn words(argument: &'static str) -> Self {
        Self { name: argument, argument, meaning: Meaning::Words }
    }

    /// List the switches of one argument from the least that they ask for to the most. The last true one decides, or else
    /// the first false one.
    pub const fn choice(
        name: &'static str,
        argument: &'static str,
        if_true: &'static str,
        if_false: Option<&'static str>,
    ) -> Self {
        Self { name, argument, meaning: Meaning::Choice { if_true, if_false } }
    }

    /// What it takes, given what its argument takes.
    fn field(&self, argument: &Field) -> Field {
        let (mut field, target) = (argument.clone(), self.argument);
        field.name = self.name.into();
        field.about = format!("The same as `{target}`.");
        match self.meaning {
            Meaning::Same => {}
            Meaning::One => field.is_list = false,
            Meaning::Opposite => field.about = format!("The opposite of `{target}`."),
            Meaning::Words => (field.is_list, field.about) = (true, "Its words, as a list.".into()),
            Meaning::Choice { if_true, if_false } => {
                let otherwise = if_false.map(|word| format!(", and if false `{word}`")).unwrap_or_default();
                (field.kind, field.about) =
                    (Kind::Switch, format!("If true, `{target}` is `{if_true}`{otherwise}."));
            }
        }
        field
    }
}

/// The aliases of one op, each with what it takes.
#[derive(Debug, Default)]
pub(crate) struct Aliases(Vec<(Alias, Field)>);

impl Aliases {
    pub fn new(shape: &Shape, own: &[Alias]) -> Self {
        let described = |alias: &Alias| Some((*alias, alias.field(shape.field(alias.argument)?)));
        Self(own.iter().chain(&COMMON).filter_map(described).collect())
    }

    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.0.iter().map(|(_, field)| field)
    }

    /// The arguments under their own names. The lists that several names give are joined. The error is for the user.
    pub fn resolve(
        &self,
        shape: &Shape,
        mut typed: Map<String, Value>,
    ) -> Result<Map<String, Value>, String> {
        let mut given = Vec::new();
        // For each argument that switches choose: the switch that decides, and its word.
        let mut chosen: Vec<(&Alias, &str)> = Vec::new();
        for (alias, field) in &self.0 {
            let Some(value) = take(&mut typed, alias.name)? else { continue };
            let value = field.clean(value)?;
            let is_true = value == true;
            match alias.meaning {
                Meaning::Same | Meaning::One => given.push((alias, value)),
                Meaning::Opposite => given.push((alias, (!is_true).into())),
                Meaning::Words => {
                    let words: Vec<_> =
                        value.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
                    given.extend((!words.is_empty()).then(|| (alias, words.join(" ").into())));
                }
                Meaning::Choice { if_true, if_false } => {
                    let Some(word) = (if is_true { Some(if_true) } else { if_false }) else { continue };
                    match chosen.iter_mut().find(|earlier| earlier.0.argument == alias.argument) {
                        Some(earlier) if is_true => *earlier = (alias, word),
                        Some(_) => {}
                        None => chosen.push((alias, word)),
                    }
                }
            }
        }
        given.extend(chosen.into_iter().map(|(alias, word)| (alias, word.into())));
        for (alias, value) in given {
            let Some(field) = shape.field(alias.argument) else { continue };
            let earlier =
                take(&mut typed, alias.argument)?.map(|earlier| field.clean(earlier)).transpose()?;
            let value = match (earlier, field.clean(value)?) {
                (Some(Value::Array(earlier)), Value::Array(more)) => [earlier, more].concat().into(),
                (Some(earlier), value) if earlier != value => {
                    let Alias { name, argument, .. } = alias;
                    return Err(format!(
                        "{name} sets {argument}, which is given another value too; keep one"
                    ));
                }
                (_, value) => value,
            };
            typed.insert(field.name.clone(), value);
        }
        Ok(typed)
    }
}

/// Removes an argument, however its name is spelt. A null is no value.
pub fn take(typed: &mut Map<String, Value>, name: &str) -> Result<Option<Value>, String> {
    let spellings: Vec<String> =
        typed.keys().filter(|written| plain_name(written) == name).cloned().collect();
    let mut values: Vec<Value> = spellings.iter().filter_map(|written| typed.shift_remove(written)).collect();
    values.retain(|value| !value.is_null());
    if values.len() > 1 {
        return Err(format!("the argument {name} is given twice; keep one"));
    }
    Ok(values.pop())
}
