//! Binds `$name` to a typed value. The value never passes through the text of a query.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::{ColumnarValue, ScalarFunctionArgs, ScalarUDFImpl, Signature, Volatility};
use datafusion::sql::sqlparser::ast::{
    Expr, Function, FunctionArguments, Ident, ObjectName, Value, ValueWithSpan, VisitMut,
    visit_expressions_mut,
};

/// A function of no arguments that returns the value. DataFusion has to guess the type of a
/// placeholder, but knows that of a function, and folds the call into a literal.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Parameter {
    name: String,
    value: ScalarValue,
    signature: Signature,
}

impl Parameter {
    pub fn new(name: &str, value: ScalarValue) -> Self {
        Self { name: format!("${name}"), value, signature: Signature::nullary(Volatility::Immutable) }
    }
}

impl ScalarUDFImpl for Parameter {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.value.data_type())
    }

    fn invoke_with_args(&self, _: ScalarFunctionArgs) -> Result<ColumnarValue> {
        Ok(ColumnarValue::Scalar(self.value.clone()))
    }
}

/// The `$name` that an expression is.
pub(super) fn variable(expr: &Expr) -> Option<&str> {
    match expr {
        Expr::Value(ValueWithSpan { value: Value::Placeholder(name), .. }) => Some(name),
        _ => None,
    }
}

/// Turns each `$name` into its constant, or else into a call of its [`Parameter`].
pub(super) fn bind(query: &mut impl VisitMut, constants: &BTreeMap<String, Expr>) {
    let _: ControlFlow<()> = visit_expressions_mut(query, |expr| {
        if let Some(constant) = variable(expr).and_then(|name| constants.get(name)) {
            *expr = constant.clone();
            bind(expr, &BTreeMap::new());
        } else if let Some(name) = variable(expr) {
            *expr = Expr::Function(Function {
                name: ObjectName::from(vec![Ident::new(name)]),
                uses_odbc_syntax: false,
                parameters: FunctionArguments::None,
                args: FunctionArguments::None,
                filter: None,
                null_treatment: None,
                over: None,
                within_group: Vec::new(),
            });
        }
        ControlFlow::Continue(())
    });
}
