//! Adds prlake's functions to a plain DataFusion session. It needs only the crate `prlake-udfs`.
//!
//! cargo run --release --example udfs

use datafusion::error::Result;
use datafusion::prelude::SessionContext;

#[tokio::main]
async fn main() -> Result<()> {
    let ctx = SessionContext::new();
    prlake_udfs::register(&ctx);
    let query = "
        SELECT tag, file_class(path) AS class, tokens(path) AS tokens
        FROM (VALUES ('v1.10.0', 'src/retryPolicy.rs'), ('v1.9.2', 'docs/intro.md')) AS touched (tag, path)
        ORDER BY version_key(tag)";
    ctx.sql(query).await?.show().await
}
