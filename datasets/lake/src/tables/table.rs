//! Declares a table once, as a struct whose doc comments describe its columns.

use std::hash::Hash;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};

use crate::Result;

/// The folders that a table's files sit in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Partitioning {
    /// `repo=`
    Repo,
    /// `repo=/branch=`
    Branch,
    /// `repo=/branch=/year=`
    BranchYear,
}

/// One column of a table.
#[derive(Debug, Clone, Copy)]
pub struct Column {
    /// Its name in SQL.
    pub name: &'static str,
    /// What it holds.
    pub about: &'static str,
    /// Its Arrow type.
    pub data_type: fn() -> DataType,
}

impl Column {
    /// The column as an Arrow field. All are nullable, so that old files can lack a new column.
    pub fn field(&self) -> Field {
        Field::new(self.name, (self.data_type)(), true)
    }
}

/// One table of the lake.
#[derive(Debug)]
pub struct Table {
    /// Its name in SQL, and its folder.
    pub name: &'static str,
    /// What a row is.
    pub about: &'static str,
    /// Its folders.
    pub partitioning: Partitioning,
    /// The columns that are stored in its files.
    pub columns: &'static [Column],
}

const PARTITION_COLUMNS: [Column; 3] = [
    Column { name: "repo", about: "The repository's name in the lake.", data_type: || DataType::Utf8 },
    Column { name: "branch", about: "The branch that the row is stored with.", data_type: || DataType::Utf8 },
    Column {
        name: "year",
        about: "The year in which it was committed, in UTC.",
        data_type: || DataType::Int64,
    },
];

impl Table {
    /// The columns whose values are in folder names.
    pub fn partition_columns(&self) -> &'static [Column] {
        match self.partitioning {
            Partitioning::Repo => &PARTITION_COLUMNS[..1],
            Partitioning::Branch => &PARTITION_COLUMNS[..2],
            Partitioning::BranchYear => &PARTITION_COLUMNS,
        }
    }

    /// The schema of its files.
    pub fn file_schema(&self) -> SchemaRef {
        Arc::new(Schema::new(self.columns.iter().map(Column::field).collect::<Vec<_>>()))
    }
}

/// A row of a table, without its partition columns.
pub trait Row: Sized + Hash + Send {
    /// The table that holds such rows.
    const TABLE: &'static Table;

    /// One array per column.
    fn arrays(rows: &[Self]) -> Vec<ArrayRef>;

    /// The rows of a batch. A column that it lacks, and a null, give the default.
    fn rows(batch: &RecordBatch) -> Vec<Self>;

    /// The rows as a batch.
    fn batch(rows: &[Self]) -> Result<RecordBatch> {
        Ok(RecordBatch::try_new(Self::TABLE.file_schema(), Self::arrays(rows))?)
    }
}

/// The columns that a table gained after the struct `R` was released. Together they are a whole row.
pub trait LaterColumns<R>: Sized + Hash + Send {
    /// One array for each of those columns.
    fn arrays(rows: &[(R, Self)]) -> Vec<ArrayRef>;

    /// Reads them from one row of a batch.
    fn read(batch: &RecordBatch, row: usize) -> Self;
}

impl<R: Row + Clone, L: LaterColumns<R>> Row for (R, L) {
    const TABLE: &'static Table = R::TABLE;

    fn arrays(rows: &[Self]) -> Vec<ArrayRef> {
        let mut arrays = R::arrays(&rows.iter().map(|row| row.0.clone()).collect::<Vec<_>>());
        let later = L::arrays(rows);
        arrays.splice(arrays.len() - later.len().., later);
        arrays
    }

    fn rows(batch: &RecordBatch) -> Vec<Self> {
        R::rows(batch).into_iter().enumerate().map(|(at, row)| (row, L::read(batch, at))).collect()
    }
}

/// A released struct cannot gain a field. The columns in `and { .. }` are in the table only: SQL writes them, and
/// they are null in rows that are made from the struct. With `and Name { .. }`, Rust writes them as [`LaterColumns`].
macro_rules! table {
    (
        $(#[doc = $about:literal])+
        $row:ident in $name:literal by $partitioning:ident { $($columns:tt)+ }
        and $later_row:ident { $( $(#[doc = $later_about:literal])+ $later:ident: $later_kind:ty, )+ }
    ) => {
        table! {
            $(#[doc = $about])+
            $row in $name by $partitioning { $($columns)+ }
            and { $( $(#[doc = $later_about])+ $later: $later_kind, )+ }
        }

        #[doc = concat!("The columns of `", $name, "` that [`", stringify!($row), "`] lacks.")]
        #[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
        pub struct $later_row {
            $( $(#[doc = $later_about])+ pub $later: $later_kind, )+
        }

        impl super::LaterColumns<$row> for $later_row {
            fn arrays(rows: &[($row, Self)]) -> Vec<arrow::array::ArrayRef> {
                vec![$( <$later_kind as super::Cell>::array(rows.iter().map(|row| Some(&row.1.$later))) ),+]
            }

            fn read(batch: &arrow::array::RecordBatch, row: usize) -> Self {
                Self { $( $later: super::cell(batch, stringify!($later), row), )+ }
            }
        }
    };
    (
        $(#[doc = $about:literal])+
        $row:ident in $name:literal by $partitioning:ident {
            $( $(#[doc = $column_about:literal])+ $column:ident: $kind:ty, )+
        }
        $( and { $( $(#[doc = $later_about:literal])+ $later:ident: $later_kind:ty, )+ } )?
    ) => {
        $(#[doc = $about])+
        #[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
        pub struct $row {
            $( $(#[doc = $column_about])+ pub $column: $kind, )+
        }

        impl super::Row for $row {
            const TABLE: &'static super::Table = &super::Table {
                name: $name,
                about: concat!($($about),+).trim_ascii(),
                partitioning: super::Partitioning::$partitioning,
                columns: &[$(super::Column {
                    name: stringify!($column),
                    about: concat!($($column_about),+).trim_ascii(),
                    data_type: <$kind as super::Cell>::data_type,
                }),+ $($(, super::Column {
                    name: stringify!($later),
                    about: concat!($($later_about),+).trim_ascii(),
                    data_type: <$later_kind as super::Cell>::data_type,
                })+)?],
            };

            fn rows(batch: &arrow::array::RecordBatch) -> Vec<Self> {
                $( let $column = batch.column_by_name(stringify!($column)); )+
                let row = |at| Self {
                    $( $column: $column.and_then(|array| super::Cell::read(array, at)).unwrap_or_default(), )+
                };
                (0..batch.num_rows()).map(row).collect()
            }

            fn arrays(rows: &[Self]) -> Vec<arrow::array::ArrayRef> {
                vec![$( <$kind as super::Cell>::array(rows.iter().map(|row| Some(&row.$column))) ),+
                    $($(, <$later_kind as super::Cell>::array(rows.iter().map(|_| None)) )+)?]
            }
        }
    };
}
