//! Describes the fields of an argument or settings struct.
//!
//! Flags, SQL arguments, environment variables and the reference pages all derive from this.

use prlake_records::names::suggestion;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

/// The kind of value that a field takes.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// True or false.
    Switch,
    /// A whole number, not negative.
    Number,
    /// Any text.
    Text,
    /// A [`Date`](crate::Date).
    Date,
    /// One of these words.
    Choice(Vec<String>),
    /// Names, each with one of these words, or with any text if there are none.
    Map(Vec<String>),
    /// A number from 0 to 1.
    Fraction,
}

/// One field of a struct.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Field {
    /// Its name, in `snake_case`.
    pub name: String,
    /// Its doc comment, on one line.
    pub about: String,
    /// What it takes.
    pub kind: Kind,
    /// Whether it takes any number of those.
    pub is_list: bool,
    /// Whether it is long text, which the command line also reads from a file.
    pub is_document: bool,
    /// Whether it is prose, which may start with a hyphen.
    pub is_prose: bool,
    /// Whether it is text that is often a whole number, and so takes one.
    pub(crate) is_key: bool,
    /// Whether it makes an op write to the lake, which only the command line and the library allow.
    #[doc(hidden)]
    pub writes: bool,
}

/// A struct's doc comment and fields.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Shape {
    /// Its doc comment, with one line for each paragraph.
    pub about: String,
    /// Its fields, in order.
    pub fields: Vec<Field>,
}

impl Shape {
    /// The shape of `T`.
    #[doc(hidden)]
    pub fn of<T: JsonSchema>() -> Self {
        let generator =
            SchemaSettings::default().with(|settings| settings.inline_subschemas = true).into_generator();
        let schema = generator.into_root_schema_for::<T>().to_value();
        let fields = schema["properties"].as_object().into_iter().flatten().map(|(name, property)| {
            let is_list = has_type(property, "array");
            let kind = kind_of(if is_list { &property["items"] } else { property });
            let (is_document, is_key) = (property["x-file"] == true, property["x-key"] == true);
            let is_prose = is_document || property["x-prose"] == true;
            Field {
                name: name.clone(),
                about: description(property),
                kind,
                is_list,
                is_document,
                is_prose,
                is_key,
                writes: property["x-writes"] == true,
            }
        });
        Self { about: description(&schema), fields: fields.collect() }
    }

    /// Builds the struct from values as they were typed: names in either case and with `-` for
    /// `_`, numbers and switches as text, and one value for a list. The error is for the user.
    #[doc(hidden)]
    pub fn read<T: DeserializeOwned>(&self, noun: &str, typed: Map<String, Value>) -> Result<T, String> {
        serde_json::from_value(self.clean(noun, typed)?.into()).map_err(|cause| cause.to_string())
    }

    /// The field of this name.
    #[doc(hidden)]
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// The field among `typed` that asks to write to the lake, if any does.
    #[doc(hidden)]
    pub fn writing_field(&self, typed: &Map<String, Value>) -> Option<&Field> {
        let is_set = |field: &Field| {
            let mut values = typed.iter().filter(|(written, _)| plain_name(written) == field.name);
            values.any(|(_, value)| field.clean(value.clone()) == Ok(true.into()))
        };
        self.fields.iter().find(|field| field.writes && is_set(field))
    }

    pub(crate) fn clean(&self, noun: &str, typed: Map<String, Value>) -> Result<Map<String, Value>, String> {
        let mut clean = Map::new();
        for (written, value) in typed {
            let name = plain_name(&written);
            let field = self.field(&name).ok_or_else(|| {
                let hint = suggestion(&name, self.fields.iter().map(|field| field.name.as_str()));
                format!("there is no {noun} {written:?}; {hint}")
            })?;
            if !value.is_null() && clean.insert(name, field.clean(value)?).is_some() {
                return Err(format!("the {noun} {} is given twice; keep one", field.name));
            }
        }
        Ok(clean)
    }
}

impl Field {
    /// Its JSON Schema, as a request may give it.
    #[doc(hidden)]
    pub fn json_schema(&self) -> Value {
        let item = match &self.kind {
            Kind::Switch => json!({"type": "boolean"}),
            Kind::Number => json!({"type": "integer", "minimum": 0, "maximum": u32::MAX}),
            Kind::Fraction => json!({"type": "number", "minimum": 0, "maximum": 1}),
            Kind::Text if self.is_key => json!({"type": ["string", "integer"]}),
            Kind::Text | Kind::Date => json!({"type": "string"}),
            Kind::Choice(words) => json!({"type": "string", "enum": words}),
            Kind::Map(words) if words.is_empty() => {
                json!({"type": "object", "additionalProperties": {"type": "string"}})
            }
            Kind::Map(words) => {
                json!({"type": "object", "additionalProperties": {"type": "string", "enum": words}})
            }
        };
        let mut schema = if self.is_list { json!({"type": "array", "items": item}) } else { item };
        schema["description"] = self.about.as_str().into();
        schema
    }

    /// A value as it was typed, in the field's own type. The error is for the user.
    #[doc(hidden)]
    pub fn clean(&self, value: Value) -> Result<Value, String> {
        let items = match value {
            value if !self.is_list => return self.clean_item(&self.kind, &value),
            Value::Array(items) => items,
            value => vec![value],
        };
        // A comma is only safe to split at where it cannot be part of a value.
        let split = |item: Value| match item.as_str() {
            Some(text) if self.kind != Kind::Text => text.split(',').map(Value::from).collect(),
            _ => vec![item],
        };
        items.into_iter().flat_map(split).map(|item| self.clean_item(&self.kind, &item)).collect()
    }

    fn clean_item(&self, kind: &Kind, value: &Value) -> Result<Value, String> {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        if *kind == Kind::Text && (value.is_string() || (self.is_key && value.is_u64())) {
            return Ok(text.into());
        }
        let word = plain_name(&text);
        let shown = if self.name.ends_with("_token") { String::new() } else { format!(", not {text:?}") };
        let invalid = |wanted: &str| format!("{} takes {wanted}{shown}", self.name);
        match (kind, value) {
            (Kind::Map(_), Value::Object(entries)) if entries.values().any(Value::is_object) => {
                Err(format!("in {}, put a name with a dot in quotes", self.name))
            }
            (Kind::Map(words), Value::Object(entries)) => {
                let choice = if words.is_empty() { Kind::Text } else { Kind::Choice(words.clone()) };
                let entries =
                    entries.iter().map(|(key, value)| Ok((key.clone(), self.clean_item(&choice, value)?)));
                entries.collect::<Result<Map<_, _>, _>>().map(Value::Object)
            }
            (Kind::Map(_), _) => {
                let entries = text.split(',').map(|entry| entry.rsplit_once('='));
                let entries: Option<Map<_, _>> =
                    entries.map(|entry| Some((entry?.0.trim().into(), entry?.1.into()))).collect();
                self.clean_item(kind, &entries.ok_or_else(|| invalid("NAME=VALUE pairs"))?.into())
            }
            (_, Value::Array(_) | Value::Object(_)) => Err(invalid("one value")),
            (Kind::Switch, _) => word.parse::<bool>().map(Value::from).map_err(|_| invalid("true or false")),
            (Kind::Number, _) => word
                .trim_start_matches(['#', '!'])
                .parse::<u32>()
                .map(Value::from)
                .map_err(|_| invalid("a whole number")),
            (Kind::Fraction, _) => {
                let share = text
                    .trim()
                    .replace(',', ".")
                    .parse::<f64>()
                    .ok()
                    .filter(|share| (0.0..=1.0).contains(share));
                share.map(Value::from).ok_or_else(|| invalid("a number from 0 to 1"))
            }
            (Kind::Choice(words), _) if words.contains(&word) => Ok(word.into()),
            (Kind::Choice(words), _) => Err(invalid(&format!("one of {}", words.join(", ")))),
            // As a number, the version 3.10 would be 3.1.
            (Kind::Text, Value::Number(_) | Value::Bool(_)) => {
                Err(format!("{} takes text; put the value in quotes", self.name))
            }
            (Kind::Text | Kind::Date, _) => Ok(text.into()),
        }
    }
}

/// A name as it was typed, in `snake_case`.
pub fn plain_name(written: &str) -> String {
    written.trim().to_lowercase().replace('-', "_")
}

fn description(schema: &Value) -> String {
    let paragraphs = schema["description"].as_str().unwrap_or_default().split("\n\n");
    paragraphs.map(|paragraph| paragraph.replace('\n', " ")).collect::<Vec<_>>().join("\n\n")
}

fn alternatives(schema: &Value) -> impl Iterator<Item = &Value> {
    ["anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten()
}

fn has_type(schema: &Value, name: &str) -> bool {
    schema["type"] == name
        || schema["type"].as_array().is_some_and(|types| types.iter().any(|kind| kind == name))
}

fn choices(schema: &Value) -> Vec<String> {
    let direct = schema["enum"].as_array().into_iter().flatten().chain([&schema["const"]]);
    direct
        .filter_map(|word| Some(word.as_str()?.to_owned()))
        .chain(alternatives(schema).flat_map(choices))
        .collect()
}

fn kind_of(schema: &Value) -> Kind {
    match choices(schema) {
        words if !words.is_empty() => Kind::Choice(words),
        _ if has_type(schema, "boolean") => Kind::Switch,
        _ if has_type(schema, "integer") => Kind::Number,
        _ if has_type(schema, "number") => Kind::Fraction,
        _ if has_type(schema, "object") => Kind::Map(choices(&schema["additionalProperties"])),
        _ if schema["format"] == "date" => Kind::Date,
        _ => Kind::Text,
    }
}

/// The word that stands for a variant of an enum.
pub fn word(variant: impl serde::Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|value| Some(value.as_str()?.to_owned())).unwrap_or_default()
}
