//! Hashes by which the ledger tells that what some rows depend on is unchanged.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Int64Array};
use datafusion::arrow::datatypes::DataType;
use datafusion::arrow::row::{RowConverter, SortField};
use datafusion::common::Result;
use datafusion::logical_expr::{
    ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A hash of a sequence of values.
#[derive(Debug, Clone, Copy, Default)]
pub struct Stamp(u64);

impl Stamp {
    /// The stamp of what `self` stands for, followed by `bytes`.
    pub fn and(self, bytes: &[u8]) -> Self {
        Self(xxh3_64_with_seed(bytes, self.0))
    }

    /// The same, followed by the rows of some columns.
    pub fn and_rows(self, columns: &[ArrayRef]) -> Result<Self> {
        Ok(row_stamps(columns)?.values().iter().fold(self, |stamp, row| stamp.and(&row.to_le_bytes())))
    }
}

impl std::fmt::Display for Stamp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

fn row_stamps(columns: &[ArrayRef]) -> Result<Int64Array> {
    let fields = columns.iter().map(|column| SortField::new(column.data_type().clone()));
    let rows = RowConverter::new(fields.collect())?.convert_columns(columns)?;
    Ok(rows.iter().map(|row| xxh3_64_with_seed(row.as_ref(), 0) as i64).collect())
}

/// `stamp(value, ...)`: a hash of values of any types, nulls included. The `sum` of such hashes stamps a set.
pub fn function() -> ScalarUDF {
    StampFunction(Signature::variadic_any(Volatility::Immutable)).into()
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct StampFunction(Signature);

impl ScalarUDFImpl for StampFunction {
    fn name(&self) -> &str {
        "stamp"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(DataType::Int64)
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let columns = call.args.iter().map(|value| value.to_array(call.number_rows));
        Ok(ColumnarValue::Array(Arc::new(row_stamps(&columns.collect::<Result<Vec<_>>>()?)?)))
    }
}
