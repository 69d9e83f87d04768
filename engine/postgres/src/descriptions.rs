//! What psql shows of the lake beyond names and types: descriptions, the queries of views, and functions.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use datafusion::logical_expr::ScalarUDFImpl;
use datafusion::prelude::SessionContext;
use prlake_answer::{text, type_name};
use prlake_datasets::tables;
use prlake_ops as ops;
use prlake_serve::Served;
use prlake_udfs::SharedGraph;

use crate::functions::register_lenient;

/// Far above the OIDs that the library gives to tables.
const FIRST_FUNCTION_OID: usize = 1 << 30;

/// Each takes the OID of what it describes.
pub(super) const DESCRIBING: [&str; 5] = [
    "obj_description",
    "col_description",
    "pg_get_viewdef",
    "pg_get_function_arguments",
    "pg_get_function_result",
];

/// A table, a view, an op or a function.
#[derive(Default, Clone)]
struct Object {
    name: String,
    about: String,
    column_abouts: Vec<Option<&'static str>>,
    query: Option<String>,
    arguments: Option<String>,
    result: Option<String>,
}

/// The ops and prlake's functions, in the order of their OIDs.
static FUNCTIONS: LazyLock<Vec<Object>> = LazyLock::new(|| {
    let ops = ops::all().iter().map(|op| {
        let arguments: Vec<_> = op.shape.fields.iter().map(|field| field.name.as_str()).collect();
        Object {
            name: op.name.into(),
            about: op.shape.about.lines().next().unwrap_or_default().into(),
            arguments: Some(arguments.join(", ")),
            result: Some("SETOF record".into()),
            ..Object::default()
        }
    });
    let functions = prlake_udfs::pure_functions()
        .into_iter()
        .chain(prlake_udfs::ancestry_functions(&SharedGraph::default()));
    let functions = functions.map(|function| Object {
        name: function.name().into(),
        about: function.manual().about.into(),
        arguments: function.manual().syntax.split(['(', ')']).nth(1).map(str::to_owned),
        result: function.return_type(&[]).ok().as_ref().map(type_name),
        ..Object::default()
    });
    ops.chain(functions).collect()
});

/// A query that stands for `pg_proc`, with the columns that psql's `\df` reads. The library's lists the functions of
/// Postgres, most of which a query cannot call.
pub(super) fn function_list() -> String {
    let rows = FUNCTIONS
        .iter()
        .zip(FIRST_FUNCTION_OID..)
        .map(|(function, oid)| format!("({oid}, '{}')", function.name));
    format!(
        "SELECT f.oid, f.proname, n.oid AS pronamespace, 'f' AS prokind, 's' AS provolatile, 's' AS proparallel, \
            CAST(10 AS INT) AS proowner, false AS prosecdef, false AS proleakproof, 12 AS prolang, f.proname AS prosrc, \
            0 AS prorettype \
        FROM (VALUES {}) f (oid, proname) CROSS JOIN pg_catalog.pg_namespace n WHERE n.nspname = 'public'",
        rows.collect::<Vec<_>>().join(", ")
    )
}

/// What is known of each table, view and function, by its OID as text.
async fn objects(ctx: &SessionContext) -> Served<HashMap<String, Object>> {
    let mut objects: HashMap<_, _> =
        (FIRST_FUNCTION_OID..).map(|oid| oid.to_string()).zip(FUNCTIONS.iter().cloned()).collect();
    let relations = "SELECT c.oid, c.relname FROM pg_catalog.pg_class c \
        JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = 'public'";
    for relation in prlake_answer::rows(&ctx.sql(relations).await?.collect().await?)? {
        let mut object = Object { name: text(&relation, "relname").into(), ..Object::default() };
        if let Some(table) = tables::all().find(|table| table.name == object.name) {
            let declared = || table.columns.iter().chain(table.partition_columns());
            let schema = ctx.table_provider(table.name).await?.schema();
            let about = |name: &str| declared().find(|column| column.name == name).map(|column| column.about);
            object.about = table.about.into();
            object.column_abouts = schema.fields().iter().map(|field| about(field.name())).collect();
        } else if let Some(view) = prlake_sql::views().find(|view| view.name == object.name) {
            let query: Vec<_> = view.sql.lines().skip_while(|line| line.starts_with("--")).collect();
            object.about = view.about.into();
            object.query = Some(format!("{};", query.join("\n").trim().trim_end_matches(';')));
        }
        objects.insert(relation["oid"].to_string(), object);
    }
    Ok(objects)
}

pub(super) async fn register(ctx: &SessionContext) -> Served<()> {
    type Answer = fn(&Object, Option<&str>) -> Option<String>;
    let answers: [Answer; 5] = [
        |object, _| object.about.lines().next().map(str::to_owned),
        |object, number| {
            let at = number?.parse::<usize>().ok()?.checked_sub(1)?;
            (*object.column_abouts.get(at)?).map(str::to_owned)
        },
        |object, _| object.query.clone(),
        |object, _| object.arguments.clone(),
        |object, _| object.result.clone(),
    ];
    let objects = Arc::new(objects(ctx).await?);
    for (name, answer) in DESCRIBING.into_iter().zip(answers) {
        let objects = objects.clone();
        register_lenient(ctx, name, move |arguments| {
            let argument = |at: usize| arguments.get(at).copied().flatten();
            let object = argument(0).and_then(|oid| objects.get(oid));
            object.and_then(|object| answer(object, argument(1))).as_deref().into()
        });
    }
    Ok(())
}
