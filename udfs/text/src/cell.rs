//! The Rust types that a column can have. Each maps to a type that every Parquet reader knows.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Date32Array, Float64Array, Int64Array, ListArray, StringArray,
    TimestampMicrosecondArray,
};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{
    DataType, Date32Type, Field, Float64Type, Int64Type, TimeUnit, TimestampMicrosecondType,
};
use chrono::{DateTime, Datelike, NaiveDate, Utc};

/// An instant, stored in UTC microseconds.
pub type Timestamp = DateTime<Utc>;
/// A calendar day.
pub type Day = NaiveDate;

/// A value of one column.
pub trait Cell: Sized + 'static {
    /// The column's Arrow type.
    fn data_type() -> DataType;
    /// Builds a column.
    fn array<'a>(values: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef;
    /// Reads a value back. `None` for null, or for a column of another type.
    fn read(array: &dyn Array, row: usize) -> Option<Self>;
}

impl Cell for String {
    fn data_type() -> DataType {
        DataType::Utf8
    }
    fn array<'a>(values: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef {
        Arc::new(values.collect::<StringArray>())
    }
    fn read(array: &dyn Array, row: usize) -> Option<Self> {
        let viewed = || Some(array.as_string_view_opt()?.value(row));
        let text = array.as_string_opt::<i32>().map(|texts| texts.value(row)).or_else(viewed)?;
        array.is_valid(row).then(|| text.to_owned())
    }
}

impl Cell for i64 {
    fn data_type() -> DataType {
        DataType::Int64
    }
    fn array<'a>(values: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef {
        Arc::new(values.map(Option::<&i64>::copied).collect::<Int64Array>())
    }
    fn read(array: &dyn Array, row: usize) -> Option<Self> {
        array.is_valid(row).then_some(array.as_primitive_opt::<Int64Type>()?.value(row))
    }
}

impl Cell for f64 {
    fn data_type() -> DataType {
        DataType::Float64
    }
    fn array<'a>(values: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef {
        Arc::new(values.map(Option::<&f64>::copied).collect::<Float64Array>())
    }
    fn read(array: &dyn Array, row: usize) -> Option<Self> {
        array.is_valid(row).then_some(array.as_primitive_opt::<Float64Type>()?.value(row))
    }
}

impl Cell for bool {
    fn data_type() -> DataType {
        DataType::Boolean
    }
    fn array<'a>(values: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef {
        Arc::new(values.map(Option::<&bool>::copied).collect::<BooleanArray>())
    }
    fn read(array: &dyn Array, row: usize) -> Option<Self> {
        array.is_valid(row).then_some(array.as_boolean_opt()?.value(row))
    }
}

impl Cell for Timestamp {
    fn data_type() -> DataType {
        DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))
    }
    fn array<'a>(values: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef {
        let micros: TimestampMicrosecondArray = values.map(|time| Some(time?.timestamp_micros())).collect();
        Arc::new(micros.with_timezone("UTC"))
    }
    fn read(array: &dyn Array, row: usize) -> Option<Self> {
        let micros = array.as_primitive_opt::<TimestampMicrosecondType>()?.value(row);
        DateTime::from_timestamp_micros(micros).filter(|_| array.is_valid(row))
    }
}

impl Cell for Day {
    fn data_type() -> DataType {
        DataType::Date32
    }
    fn array<'a>(values: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef {
        let epoch = DateTime::UNIX_EPOCH.num_days_from_ce();
        Arc::new(values.map(|day| Some(day?.num_days_from_ce() - epoch)).collect::<Date32Array>())
    }
    fn read(array: &dyn Array, row: usize) -> Option<Self> {
        array.as_primitive_opt::<Date32Type>()?.value_as_date(row).filter(|_| array.is_valid(row))
    }
}

impl<T: Cell> Cell for Vec<T> {
    fn data_type() -> DataType {
        DataType::new_list(T::data_type(), true)
    }
    fn array<'a>(values: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef {
        let lists: Vec<Option<&Self>> = values.collect();
        Arc::new(ListArray::new(
            Arc::new(Field::new_list_field(T::data_type(), true)),
            OffsetBuffer::from_lengths(lists.iter().map(|list| list.map_or(0, Vec::len))),
            T::array(lists.iter().flatten().copied().flatten().map(Some)),
            Some(lists.iter().map(Option::is_some).collect()),
        ))
    }
    fn read(array: &dyn Array, row: usize) -> Option<Self> {
        let items = array.as_list_opt::<i32>()?.value(row);
        array.is_valid(row).then(|| (0..items.len()).filter_map(|i| T::read(&items, i)).collect())
    }
}

impl<T: Cell> Cell for Option<T> {
    fn data_type() -> DataType {
        T::data_type()
    }
    fn array<'a>(values: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef {
        T::array(values.map(|value| value?.as_ref()))
    }
    fn read(array: &dyn Array, row: usize) -> Option<Self> {
        Some(T::read(array, row))
    }
}

/// Declares a struct that is also the value of a struct column.
#[macro_export]
macro_rules! record {
    (
        $(#[$meta:meta])*
        $visibility:vis struct $name:ident { $( $(#[$field_meta:meta])* pub $field:ident: $kind:ty, )+ }
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Default, PartialEq)]
        $visibility struct $name { $( $(#[$field_meta])* pub $field: $kind, )+ }

        const _: () = {
            use $crate::arrow::array::{Array, ArrayRef, AsArray, StructArray};
            use $crate::arrow::datatypes::{DataType, Field, Fields};
            use $crate::Cell;

            fn fields() -> Fields {
                vec![$( Field::new(stringify!($field), <$kind>::data_type(), true) ),+].into()
            }

            impl Cell for $name {
                fn data_type() -> DataType {
                    DataType::Struct(fields())
                }
                fn array<'a>(values: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef {
                    let rows: Vec<Option<&Self>> = values.collect();
                    let columns = vec![$( <$kind>::array(rows.iter().map(|row| row.map(|row| &row.$field))) ),+];
                    let nulls = rows.iter().map(Option::is_some).collect();
                    std::sync::Arc::new(StructArray::new(fields(), columns, Some(nulls)))
                }
                fn read(array: &dyn Array, row: usize) -> Option<Self> {
                    let mut columns = array.as_struct_opt().filter(|_| array.is_valid(row))?.columns().iter();
                    Some(Self { $( $field: <$kind>::read(columns.next()?, row).unwrap_or_default() ),+ })
                }
            }
        };
    };
}
