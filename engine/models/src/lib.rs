//! Two models as SQL functions: `embed` runs a sentence model in this process, and `rerank` asks a language
//! model over HTTP. Both are optional, and neither is ever named by a repository's own file.

#[cfg(feature = "embeddings")]
mod embedder;
#[cfg(feature = "embeddings")]
mod hub;
mod rerank;

use datafusion::arrow::datatypes::DataType::Utf8View;
use prlake_error::Result;
use prlake_udfs::{Function, Manual};

pub use rerank::Reranker;
#[cfg(feature = "embeddings")]
pub use {embedder::Embedder, hub::find_or_fetch};

/// Turns a text into a vector.
type Embed = Box<dyn Fn(&str) -> Result<Vec<i64>> + Send + Sync>;

#[cfg(feature = "embeddings")]
fn loader(model: &str) -> Option<Embed> {
    let folder = hub::find(model)?;
    Some(Box::new(move |text| Ok(embedder::Embedder::shared(&folder)?.embed(&[text])?.concat())))
}

#[cfg(not(feature = "embeddings"))]
fn loader(_model: &str) -> Option<Embed> {
    None
}

/// `embed(text)`, and whether the model is on this machine. It is loaded at the first call.
pub fn embed_function(model: &str) -> (Function, bool) {
    let about = "The text's vector, or null if the model cannot be loaded.";
    let (manual, embed) = (Manual { syntax: "embed(text)", about, example: "" }, loader(model));
    let has_model = embed.is_some();
    (Function::per_row(manual, [Utf8View], move |call| embed.as_ref()?(call.text(0)?).ok()), has_model)
}
