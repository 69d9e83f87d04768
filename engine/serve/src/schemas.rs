//! The JSON Schema of each request and of an answer, for OpenAPI and for MCP's tools.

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
    for alias in op.aliases() {
        let property = &mut schema["properties"][&alias.name];
        if property.is_null() {
            *property = alias.json_schema();
        } else {
            property["type"] = json!(["string", "array"]);
            property["items"] = json!({"type": "string"});
        }
    }
    schema["properties"]["namespace"] =
        json!({"type": "string", "description": "`repo:branch`, or either alone."});
    if op.takes_namespaces() {
        schema["properties"]["namespaces"] = json!({"type": "array", "items": {"type": "string"}, "description": "Branches, each as `repo:branch`."});
    }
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

/// The envelope.
pub(super) fn of_answer() -> Value {
    let rows = |about: &str| json!({"type": "array", "items": {"type": "object"}, "description": about});
    json!({
        "type": "object",
        "required": ["items", "verdict", "epistemic", "note", "skipped", "summary", "snapshot"],
        "properties": {
            "items": rows("The rows."),
            "verdict": {"type": ["string", "null"], "description": "The op's conclusion, if it draws one."},
            "epistemic": {"enum": ["exact", "lower_bound", "heuristic"], "description": "How far to trust the rows."},
            "note": {"type": "string", "description": "Sentences for the reader."},
            "skipped": rows("What could not be checked: repo, leg and cause."),
            "summary": rows("Totals, if the op has any."),
            "snapshot": {"type": "integer", "description": "The snapshot of the lake that was read."},
            "columns": rows("For SQL, each column in order: name, type, and its key in a row if that differs."),
            "gate": {"enum": ["pass", "fail"], "description": "Whether the verdict is one of `fail_on`."},
            "related_prs": rows("Pull requests that bear on the items, if the op lists any."),
            "tokens": {"type": "integer", "description": "The size of the Markdown, if the op writes any."},
        },
    })
}

/// Some MCP clients, such as those of Gemini, refuse a choice of types and a list of any items. Text does for both, and a
/// number is still taken.
pub(super) fn give_each_one_type(schema: &mut Value) {
    let Some(keys) = schema.as_object_mut() else { return };
    if !keys.get("type").is_some_and(Value::is_string) {
        keys.insert("type".into(), "string".into());
        keys.shift_remove("items");
    }
    keys.get_mut("items").into_iter().for_each(give_each_one_type);
    keys.get_mut("properties")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(Map::values_mut)
        .for_each(give_each_one_type);
}
