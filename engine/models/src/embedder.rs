//! Runs a BERT sentence model, such as all-MiniLM-L6-v2, on the CPU.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use candle_core::{Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, DTYPE};
use prlake_error::{Error, Result};
use tokenizers::{Encoding, PaddingParams, Tokenizer, TruncationParams};

use crate::hub::{CONFIG, TOKENIZER, WEIGHTS};

/// A title and the first paragraph say what a change is about, and cost grows with the length.
const MAX_TOKENS: usize = 96;
const MAX_BYTES: usize = 1000;

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// A loaded sentence model.
pub struct Embedder {
    folder: PathBuf,
    tokenizer: Tokenizer,
    model: BertModel,
}

impl Embedder {
    /// The model in `folder`. The last one that was asked for stays loaded.
    pub fn shared(folder: &Path) -> Result<Arc<Self>> {
        static LOADED: Mutex<Option<Arc<Embedder>>> = Mutex::new(None);
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = loaded.as_ref().filter(|known| known.folder == folder) {
            return Ok(known.clone());
        }
        Ok(loaded.insert(Arc::new(Self::load(folder).map_err(unusable(folder))?)).clone())
    }

    fn load(folder: &Path) -> Result<Self, Failure> {
        let mut tokenizer = Tokenizer::from_file(folder.join(TOKENIZER))?;
        tokenizer.with_padding(Some(PaddingParams::default()));
        tokenizer.with_truncation(Some(TruncationParams { max_length: MAX_TOKENS, ..Default::default() }))?;
        let weights = VarBuilder::from_slice_safetensors;
        let bytes = fs::read(folder.join(WEIGHTS))?;
        let config = serde_json::from_slice(&fs::read(folder.join(CONFIG))?)?;
        let model = BertModel::load(weights(&bytes, DTYPE, &Device::Cpu)?, &config)?;
        Ok(Self { folder: folder.to_owned(), tokenizer, model })
    }

    /// One vector for each text. A batch is fastest when its texts have similar lengths.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<i64>>> {
        let sums = self.summed_states(texts).map_err(unusable(&self.folder))?;
        Ok(sums.iter().map(|sum| whole_numbers(sum)).collect())
    }

    /// The model is trained for the mean of its states, which points the same way as their sum.
    fn summed_states(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Failure> {
        let starts: Vec<&str> =
            texts.iter().map(|text| &text[..text.floor_char_boundary(MAX_BYTES)]).collect();
        let encoded = self.tokenizer.encode_batch(starts, true)?;
        let matrix = |row: fn(&Encoding) -> &[u32]| {
            Tensor::new(encoded.iter().map(|text| row(text).to_vec()).collect::<Vec<_>>(), &Device::Cpu)
        };
        let (ids, mask) = (matrix(Encoding::get_ids)?, matrix(Encoding::get_attention_mask)?);
        let states = self.model.forward(&ids, &ids.zeros_like()?, Some(&mask))?;
        Ok(states.broadcast_mul(&mask.to_dtype(DTYPE)?.unsqueeze(2)?)?.sum(1)?.to_vec2()?)
    }
}

/// Quantises a vector to -127..=127. Cosine similarity ignores scale, and Parquet stores each such number in
/// a byte.
fn whole_numbers(vector: &[f32]) -> Vec<i64> {
    let largest = vector.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
    vector.iter().map(|value| (value / largest * 127.0).round() as i64).collect()
}

fn unusable(folder: &Path) -> impl Fn(Failure) -> Error {
    move |cause| {
        let cause = cause.to_string();
        Error::Argument(format!(
            "{} is not a BERT sentence model ({}); remove the folder to fetch it again, or name another",
            folder.display(),
            cause.lines().next().unwrap_or_default()
        ))
    }
}
