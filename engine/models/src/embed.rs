//! `embed(text)`, which runs a sentence model in this process.

use datafusion::arrow::datatypes::DataType::Utf8View;
use prlake_error::Result;
use prlake_udfs::{Function, Manual};

/// Turns a text into a vector.
type Embed = Box<dyn Fn(&str) -> Result<Vec<i64>> + Send + Sync>;

#[cfg(feature = "embeddings")]
fn loader(model: &str) -> Option<Embed> {
    let folder = crate::hub::find(model)?;
    Some(Box::new(move |text| Ok(crate::embedder::Embedder::shared(&folder)?.embed(&[text])?.concat())))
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
