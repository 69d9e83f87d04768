//! Writes rows as JSON without losing a column or a value.

use std::sync::Arc;

use arrow::array::{Array, AsArray, Float64Array, RecordBatch};
use arrow::compute::cast;
use arrow::datatypes::{DataType, FieldRef, Float64Type};
use arrow::error::ArrowError;
use arrow::json::WriterBuilder;
use arrow::json::writer::{Encoder, EncoderFactory, EncoderOptions, JsonFormat, NullableEncoder};
use prlake_error::Result;

use crate::columns::with_distinct_names;

pub(crate) fn to_json<F: JsonFormat>(batches: &[RecordBatch]) -> Result<Vec<u8>> {
    let builder = WriterBuilder::new().with_explicit_nulls(true).with_encoder_factory(Arc::new(NonFinite));
    let mut writer = builder.build::<_, F>(Vec::new());
    for batch in batches {
        writer.write(&with_distinct_names(batch)?)?;
    }
    writer.finish()?;
    Ok(writer.into_inner())
}

/// JSON has no NaN or infinity, and Arrow would write null. They are written as text, as Postgres's `to_json` does.
#[derive(Debug)]
struct NonFinite;

impl EncoderFactory for NonFinite {
    fn make_default_encoder<'a>(
        &self,
        _: &'a FieldRef,
        array: &'a dyn Array,
        _: &'a EncoderOptions,
    ) -> Result<Option<NullableEncoder<'a>>, ArrowError> {
        if !array.data_type().is_floating() {
            return Ok(None);
        }
        let numbers = cast(array, &DataType::Float64)?.as_primitive::<Float64Type>().clone();
        let is_single = array.data_type() != &DataType::Float64;
        let is_needed = numbers.iter().flatten().any(|number| !number.is_finite());
        Ok(is_needed
            .then(|| NullableEncoder::new(Box::new(Floats { numbers, is_single }), array.nulls().cloned())))
    }
}

struct Floats {
    numbers: Float64Array,
    /// Whether they had 32 bits or fewer, so that further digits are noise.
    is_single: bool,
}

impl Encoder for Floats {
    fn encode(&mut self, row: usize, out: &mut Vec<u8>) {
        let text = match self.numbers.value(row) {
            number if number.is_nan() => "\"NaN\"".into(),
            f64::INFINITY => "\"Infinity\"".into(),
            f64::NEG_INFINITY => "\"-Infinity\"".into(),
            number if self.is_single => format!("{:?}", number as f32),
            number => format!("{number:?}"),
        };
        out.extend(text.into_bytes());
    }
}
