//! Two models as SQL functions.
//!
//! `embed` runs a sentence model in this process, and `rerank` asks a language model over HTTP. Both are
//! optional. A repository's own settings file can choose neither.

mod embed;
#[cfg(feature = "embeddings")]
mod embedder;
#[cfg(feature = "embeddings")]
mod hub;
mod rerank;

pub use embed::embed_function;
pub use rerank::Reranker;
#[cfg(feature = "embeddings")]
pub use {embedder::Embedder, hub::find_or_fetch};
