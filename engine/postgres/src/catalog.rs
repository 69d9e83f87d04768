//! `pg_catalog` and `information_schema`, from which clients learn the tables.

use std::any::Any;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::catalog::{
    CatalogProvider, MemoryCatalogProvider, MemoryCatalogProviderList, MemorySchemaProvider, SchemaProvider,
};
use datafusion::datasource::MemTable;
use datafusion::logical_expr::TableType;
use datafusion::prelude::SessionContext;
use datafusion_postgres::datafusion_pg_catalog::pg_catalog::context::EmptyContextProvider;
use datafusion_postgres::datafusion_pg_catalog::setup_pg_catalog;
use datafusion_postgres::pgwire::api::Type;
use prlake_answer::column;
use prlake_serve::sql::Dialect;
use prlake_serve::{Code, Served};

use crate::encode::wire_type;
use crate::{descriptions, functions};

const DATABASE: &str = "prlake";
const PUBLIC: &str = "public";
/// The lake has no keys, but clients ask for them.
const EMPTY: [(&str, &str); 2] = [
    (
        "table_constraints",
        "constraint_catalog constraint_schema constraint_name table_catalog table_schema table_name constraint_type",
    ),
    (
        "key_column_usage",
        "constraint_catalog constraint_schema constraint_name table_catalog table_schema table_name column_name ordinal_position",
    ),
];

/// Adds the catalogs and functions that Postgres clients look for.
pub(crate) struct PostgresDialect;

#[async_trait]
impl Dialect for PostgresDialect {
    fn name(&self) -> &'static str {
        "postgres"
    }

    async fn install(&self, ctx: &SessionContext) -> Served<Box<dyn Any + Send + Sync>> {
        Ok(Box::new(PgCatalog::install(ctx).await?))
    }
}

/// `pg_catalog` and the list of catalogs refer to each other. Dropping this breaks the cycle, so that both
/// are freed.
struct PgCatalog(Arc<dyn CatalogProvider>);

impl Drop for PgCatalog {
    fn drop(&mut self) {
        self.0.deregister_schema("pg_catalog", true).ok();
    }
}

impl PgCatalog {
    pub async fn install(ctx: &SessionContext) -> Served<Self> {
        let public = ctx.state().schema_for_ref("")?;
        let catalog = Arc::new(MemoryCatalogProvider::new());
        catalog.register_schema("information_schema", information_schema(public.as_ref()).await?)?;
        catalog.register_schema(PUBLIC, public)?;
        {
            let state = ctx.state_ref();
            let mut state = state.write();
            state.register_catalog_list(Arc::new(MemoryCatalogProviderList::new()));
            let options = &mut state.config_mut().options_mut().catalog;
            // Turn off DataFusion's `information_schema`, which shows Arrow's type names.
            (options.default_catalog, options.information_schema) = (DATABASE.into(), false);
        }
        ctx.register_catalog(DATABASE, catalog.clone());
        let installed = Self(catalog);
        setup_pg_catalog(ctx, DATABASE, EmptyContextProvider).map_err(|cause| *cause)?;
        functions::register(ctx);
        descriptions::register(ctx).await?;
        Ok(installed)
    }
}

fn sql_name(kind: &Type) -> &str {
    match *kind {
        Type::BOOL => "boolean",
        Type::INT2 => "smallint",
        Type::INT4 => "integer",
        Type::INT8 => "bigint",
        Type::FLOAT4 => "real",
        Type::FLOAT8 => "double precision",
        Type::TIMESTAMP => "timestamp without time zone",
        Type::TIMESTAMPTZ => "timestamp with time zone",
        _ if kind.name().starts_with('_') => "ARRAY",
        _ => kind.name(),
    }
}

fn texts<'a>(values: impl IntoIterator<Item = &'a str>) -> ArrayRef {
    column(values.into_iter().map(str::to_owned))
}

async fn information_schema(public: &dyn SchemaProvider) -> Served<Arc<dyn SchemaProvider>> {
    let mut names = public.table_names();
    names.sort();
    let (mut kinds, mut columns) = (Vec::new(), Vec::new());
    for name in &names {
        let table = public.table(name).await?.ok_or(Code::Internal.because("a table is gone"))?;
        kinds.push(if table.table_type() == TableType::View { "VIEW" } else { "BASE TABLE" });
        let schema = table.schema();
        let fields = schema.fields().iter().zip(1_i64..);
        columns.extend(
            fields.map(|(field, position)| (name.as_str(), field.clone(), position, wire_type(field))),
        );
    }
    let same = |text: &'static str, rows: usize| texts(vec![text; rows]);
    let of_tables = |names: Vec<&str>| {
        let rows = names.len();
        vec![
            ("table_catalog", same(DATABASE, rows)),
            ("table_schema", same(PUBLIC, rows)),
            ("table_name", texts(names)),
        ]
    };
    let mut tables = of_tables(names.iter().map(String::as_str).collect());
    tables.push(("table_type", texts(kinds.iter().copied())));
    let views = names.iter().zip(&kinds).filter(|(_, kind)| **kind == "VIEW");
    let views = of_tables(views.map(|(name, _)| name.as_str()).collect());
    let mut described = of_tables(columns.iter().map(|column| column.0).collect());
    described.extend([
        ("column_name", texts(columns.iter().map(|column| column.1.name().as_str()))),
        ("ordinal_position", column(columns.iter().map(|column| column.2))),
        ("column_default", column(vec![None::<String>; columns.len()])),
        (
            "is_nullable",
            texts(columns.iter().map(|column| if column.1.is_nullable() { "YES" } else { "NO" })),
        ),
        ("data_type", texts(columns.iter().map(|column| sql_name(&column.3)))),
        ("udt_schema", same("pg_catalog", columns.len())),
        ("udt_name", texts(columns.iter().map(|column| column.3.name()))),
        ("is_identity", same("NO", columns.len())),
        ("is_generated", same("NEVER", columns.len())),
    ]);
    let sizes = ["character_maximum_length", "numeric_precision", "numeric_scale", "datetime_precision"];
    described.extend(sizes.map(|name| (name, column(vec![None::<i64>; columns.len()]))));
    let schemata = vec![
        ("catalog_name", same(DATABASE, 3)),
        ("schema_name", texts([PUBLIC, "information_schema", "pg_catalog"])),
    ];
    let empty =
        EMPTY.map(|(name, columns)| (name, columns.split(' ').map(|name| (name, texts([]))).collect()));
    let all = [("tables", tables), ("views", views), ("columns", described), ("schemata", schemata)];
    let schema = MemorySchemaProvider::new();
    for (name, columns) in all.into_iter().chain(empty) {
        let rows = RecordBatch::try_from_iter_with_nullable(
            columns.into_iter().map(|(name, values)| (name, values, true)),
        )?;
        schema.register_table(name.into(), Arc::new(MemTable::try_new(rows.schema(), vec![vec![rows]])?))?;
    }
    Ok(Arc::new(schema))
}
