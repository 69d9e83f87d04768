//! The JSON Schema of each request, for OpenAPI and for MCP's tools.

use prlake_ops::Entry;
use serde_json::{Map, Value, json};

pub(super) const ABOUT_SQL: &str = "Run one read-only SQL query on the repository's history. Each op is a table \
     function with named arguments, as in `SELECT * FROM op(name => 'value')`.";

/// An object with these properties, and `repo`.
pub(super) fn object(properties: impl IntoIterator<Item = (impl Into<String>, Value)>) -> Value {
    let mut properties: Map<_, _> =
        properties.into_iter().map(|(name, schema)| (name.into(), schema)).collect();
    let about = "The repository's name, if the lake has several.";
    properties.insert("repo".into(), json!({"type": "string", "description": about}));
    json!({"type": "object", "properties": properties, "additionalProperties": false})
}

pub(super) fn of_op(op: &Entry) -> Value {
    let fields = op.shape.fields.iter().filter(|field| !field.writes);
    let mut schema = object(fields.map(|field| (&field.name, field.json_schema())));
    schema["properties"]["all_repos"] =
        json!({"type": "boolean", "description": "Answer for every repository."});
    schema
}

pub(super) fn of_sql() -> Value {
    let mut schema = object([
        ("sql", json!({"type": "string", "description": "One query, in DataFusion's dialect."})),
        (
            "parameters",
            json!({"type": "array", "items": {}, "description": "The values of $1, $2 and so on."}),
        ),
    ]);
    schema["required"] = json!(["sql"]);
    schema
}

/// Some MCP clients, such as those of Gemini, refuse a choice of types and a list of any items. Text does for both, and a
/// number is still taken.
pub(super) fn give_each_one_type(schema: &mut Value) {
    let Some(keys) = schema.as_object_mut() else { return };
    if !keys.get("type").is_some_and(Value::is_string) {
        keys.insert("type".into(), "string".into());
    }
    keys.get_mut("items").into_iter().for_each(give_each_one_type);
    keys.get_mut("properties")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(Map::values_mut)
        .for_each(give_each_one_type);
}
