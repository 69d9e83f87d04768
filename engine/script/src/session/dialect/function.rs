//! A scalar function that checks and casts its own arguments.

use std::hash::{Hash, Hasher};

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::compute::{CastOptions, cast_with_options};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::Result;
use datafusion::logical_expr::{
    ColumnarValue, Documentation, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};

type ReturnType = fn(&[DataType]) -> Result<DataType>;
type Implementation = fn(&ScalarFunctionArgs) -> Result<ArrayRef>;

#[derive(Debug)]
pub(super) struct Function {
    name: &'static str,
    pub signature: Signature,
    return_type: ReturnType,
    implementation: Implementation,
    pub documentation: Option<Documentation>,
}

impl Function {
    pub fn new(
        name: &'static str,
        arguments: usize,
        return_type: ReturnType,
        implementation: Implementation,
    ) -> Self {
        let signature = Signature::any(arguments, Volatility::Immutable);
        Self { name, signature, return_type, implementation, documentation: None }
    }

    pub fn build(self) -> ScalarUDF {
        self.into()
    }
}

/// An argument as a column of this type. A value that does not fit is an error, and not null.
pub(super) fn argument(call: &ScalarFunctionArgs, at: usize, kind: &DataType) -> Result<ArrayRef> {
    let options = CastOptions { safe: false, ..CastOptions::default() };
    Ok(cast_with_options(&call.args[at].to_array(call.number_rows)?, kind, &options)?)
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl ScalarUDFImpl for Function {
    fn name(&self) -> &str {
        self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        (self.return_type)(arguments)
    }

    fn documentation(&self) -> Option<&Documentation> {
        self.documentation.as_ref()
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        (self.implementation)(&call).map(ColumnarValue::Array)
    }
}
