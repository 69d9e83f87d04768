//! Turns a closure over Arrow arrays into a documented DataFusion function.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray};
use datafusion::arrow::compute::can_cast_types;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, ScalarValue, plan_err};
use datafusion::logical_expr::scalar_doc_sections::DOC_SECTION_OTHER;
use datafusion::logical_expr::{
    ColumnarValue, Documentation, ScalarFunctionArgs, ScalarUDFImpl, Signature, Volatility,
};

use crate::Cell;

type Kernel = dyn Fn(&[ArrayRef]) -> Result<ArrayRef> + Send + Sync;

/// What users read about a function.
#[derive(Debug, Clone, Copy)]
pub struct Manual {
    /// The call with its argument names, such as `rarity(df, n)`.
    pub syntax: &'static str,
    /// What it returns.
    pub about: &'static str,
    /// A query that shows it at work.
    pub example: &'static str,
}

/// A scalar function whose kernel always sees its arguments in the declared types.
pub struct Function {
    manual: Manual,
    arguments: Vec<DataType>,
    returns: DataType,
    signature: Signature,
    documentation: Documentation,
    kernel: Arc<Kernel>,
}

/// The arguments of one call.
#[derive(Debug, Clone, Copy)]
pub struct Call<'a> {
    arguments: &'a [ArrayRef],
    row: usize,
}

impl<'a> Call<'a> {
    /// An argument that was declared as `Utf8View`.
    pub fn text(self, at: usize) -> Option<&'a str> {
        let texts = self.arguments[at].as_string_view_opt()?;
        texts.is_valid(self.row).then(|| texts.value(self.row))
    }

    /// An argument of any type.
    pub fn value<T: Cell>(self, at: usize) -> Option<T> {
        T::read(&self.arguments[at], self.row)
    }
}

/// The type of a list of `item`.
pub fn list_of(item: DataType) -> DataType {
    DataType::new_list(item, true)
}

/// The type of a list of strings.
pub fn text_list() -> DataType {
    list_of(DataType::Utf8)
}

impl Function {
    /// Declares a function. Its name is what precedes the bracket in `manual.syntax`.
    pub fn new(
        manual: Manual,
        arguments: impl Into<Vec<DataType>>,
        returns: DataType,
        kernel: impl Fn(&[ArrayRef]) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Self {
        Self {
            manual,
            arguments: arguments.into(),
            returns,
            signature: Signature::user_defined(Volatility::Immutable),
            documentation: Documentation::builder(DOC_SECTION_OTHER, manual.about, manual.syntax)
                .with_sql_example(manual.example)
                .build(),
            kernel: Arc::new(kernel),
        }
    }

    /// Declares a function that answers each row alone.
    pub fn per_row<T: Cell>(
        manual: Manual,
        arguments: impl Into<Vec<DataType>>,
        answer: impl Fn(Call<'_>) -> Option<T> + Send + Sync + 'static,
    ) -> Self {
        Self::try_per_row(manual, arguments, move |call| Ok(answer(call)))
    }

    /// Declares a function that answers each row alone, and may fail.
    pub fn try_per_row<T: Cell>(
        manual: Manual,
        arguments: impl Into<Vec<DataType>>,
        answer: impl Fn(Call<'_>) -> Result<Option<T>> + Send + Sync + 'static,
    ) -> Self {
        Self::new(manual, arguments, T::data_type(), move |arguments| {
            let answers = (0..arguments[0].len()).map(|row| answer(Call { arguments, row }));
            let answers = answers.collect::<Result<Vec<_>>>()?;
            Ok(T::array(answers.iter().map(Option::as_ref)))
        })
    }

    /// Says that a later query may get another answer to the same arguments.
    pub fn varying(self) -> Self {
        Self { signature: Signature::user_defined(Volatility::Stable), ..self }
    }

    /// The function's documentation.
    pub fn manual(&self) -> Manual {
        self.manual
    }
}

impl ScalarUDFImpl for Function {
    fn name(&self) -> &str {
        self.manual.syntax.split('(').next().unwrap_or_default()
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn coerce_types(&self, given: &[DataType]) -> Result<Vec<DataType>> {
        let fits = given.len() == self.arguments.len()
            && given.iter().zip(&self.arguments).all(|(from, to)| {
                from.is_null() || (from.is_nested() == to.is_nested() && can_cast_types(from, to))
            });
        if !fits {
            return plan_err!("call it as {}", self.manual.syntax);
        }
        Ok(self.arguments.clone())
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.returns.clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let is_scalar = |value: &ColumnarValue| matches!(value, ColumnarValue::Scalar(_));
        let result = (self.kernel)(&ColumnarValue::values_to_arrays(&call.args)?)?;
        if call.args.iter().all(is_scalar) {
            return ScalarValue::try_from_array(&result, 0).map(ColumnarValue::Scalar);
        }
        Ok(ColumnarValue::Array(result))
    }

    fn documentation(&self) -> Option<&Documentation> {
        Some(&self.documentation)
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.manual.syntax)
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.kernel, &other.kernel)
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.manual.syntax.hash(state);
    }
}
