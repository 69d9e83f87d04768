//! The functions that Postgres clients call and datafusion-postgres lacks.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::{
    ColumnarValue, ScalarFunctionArgs, ScalarUDFImpl, Signature, TypeSignature, Volatility,
};
use datafusion::prelude::SessionContext;
use prlake_udfs::{Function, Manual};

use super::settings::{self, SERVER_VERSION};

/// The lake has no indexes, sequences, triggers or comments for these to describe.
const DESCRIBING_NOTHING: [&str; 9] = [
    "col_description",
    "obj_description",
    "shobj_description",
    "pg_get_indexdef",
    "pg_get_viewdef",
    "pg_get_triggerdef",
    "pg_get_serial_sequence",
    "pg_tablespace_location",
    "pg_advisory_unlock_all",
];
/// Every caller may see every table's columns, and nothing is hidden by a search path.
const ALWAYS_TRUE: [&str; 4] =
    ["pg_type_is_visible", "pg_function_is_visible", "pg_collation_is_visible", "has_column_privilege"];

/// A function whose answer is the same for any arguments.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Constant {
    name: &'static str,
    value: ScalarValue,
    signature: Signature,
}

impl ScalarUDFImpl for Constant {
    fn name(&self) -> &str {
        self.name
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

pub(super) fn register(ctx: &SessionContext) {
    let constants =
        [("version", format!("PostgreSQL {SERVER_VERSION}").into()), ("pg_is_in_recovery", false.into())]
            .into_iter()
            .chain(DESCRIBING_NOTHING.map(|name| (name, ScalarValue::Utf8(None))))
            .chain(ALWAYS_TRUE.map(|name| (name, true.into())));
    let signature =
        Signature::one_of(vec![TypeSignature::Nullary, TypeSignature::VariadicAny], Volatility::Stable);
    for (name, value) in constants {
        ctx.register_udf(Constant { name, value, signature: signature.clone() }.into());
    }
    let manual =
        Manual { syntax: "current_setting(name)", about: "The default of a Postgres setting.", example: "" };
    let default = Function::per_row(manual, [DataType::Utf8View], |call| {
        Some(settings::find(call.text(0)?)?.1.to_owned())
    });
    ctx.register_udf(default.into());
}
