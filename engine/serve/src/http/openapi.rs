//! The OpenAPI document.

use prlake_ops as ops;
use serde_json::{Map, Value, json};

use super::reply::ARROW;
use crate::operations::operation;
use crate::{Code, schemas};

const DESCRIPTION: &str = "Repository history as a lakehouse: backport gaps and code history in SQL";

fn json_reply(about: &str, schema: Value) -> Value {
    json!({"description": about, "content": {"application/json": {"schema": schema}}})
}

fn responses(success: Value) -> Value {
    let failure = json_reply("Why there is no answer.", json!({"$ref": "#/components/schemas/Error"}));
    json!({"200": success, "default": failure})
}

fn question(id: &str, about: &str, request: Value) -> Value {
    let mut answer = json_reply(
        "The answer. As Arrow, the items are the rows, and the rest is JSON in the schema's metadata `prlake`.",
        json!({"$ref": "#/components/schemas/Envelope"}),
    );
    answer["content"][ARROW] = json!({});
    json!({"post": {
        "operationId": id,
        "summary": about.lines().next(),
        "description": about,
        "requestBody": {"required": true, "content": {"application/json": {"schema": request}}},
        "responses": responses(answer),
    }})
}

fn lookup(id: &str, about: &str, media_type: &str) -> Value {
    let success = json!({"description": about, "content": {media_type: {}}});
    json!({"get": {"operationId": id, "summary": about, "responses": responses(success)}})
}

fn components() -> Value {
    let error = json!({"code": {"enum": Code::ALL.map(Code::word)}, "message": {"type": "string"}});
    json!({
        "Envelope": schemas::of_answer(),
        "Error": {
            "type": "object",
            "required": ["error"],
            "properties": {"error": {"type": "object", "required": ["code", "message"], "properties": error}},
        },
    })
}

pub(super) fn document() -> Value {
    let routes = ops::all().iter().map(|op| {
        let id = operation(op);
        (format!("/v1/{id}"), question(&id, &op.shape.about, schemas::of_op(op)))
    });
    let mut paths: Value = routes.collect::<Map<_, _>>().into();
    paths["/v1/sql"] = question("sql", schemas::ABOUT_SQL, schemas::of_sql());
    paths["/v1/dashboard"] = lookup("dashboard", "The dashboard's data.", "application/json");
    paths["/v1/dashboard"]["get"]["parameters"] =
        json!([{"name": "repo", "in": "query", "schema": {"type": "string"}}]);
    paths["/v1/dashboard/pulls"] =
        lookup("dashboard_pulls", "The data of the dashboard's page of pull requests.", "application/json");
    paths["/v1/dashboard/pulls"]["get"]["parameters"] = json!([
        {"name": "repo", "in": "query", "schema": {"type": "string"}},
        {"name": "all_repos", "in": "query", "schema": {"type": "boolean"}},
    ]);
    paths["/metrics"] = lookup("metrics", "Prometheus metrics.", "application/openmetrics-text");
    paths["/healthz"] = lookup("health", "The server is up and can read the lake.", "application/json");
    paths["/healthz"]["get"]["security"] = json!([]);
    json!({
        "openapi": "3.1.0",
        "info": {"title": "prlake", "version": env!("CARGO_PKG_VERSION"), "description": DESCRIPTION},
        "paths": paths,
        "security": [{"token": []}, {}],
        "components": {"schemas": components(), "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    })
}
