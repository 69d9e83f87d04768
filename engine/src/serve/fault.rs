//! Why a caller gets no answer, in the terms of each protocol.

use datafusion::arrow::error::ArrowError;
use datafusion::error::DataFusionError;

use crate::Error;
use crate::cli::tell;

pub(crate) type Served<T> = Result<T, Fault>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Code {
    BadRequest,
    Unauthorized,
    Forbidden,
    NotFound,
    TooLarge,
    Timeout,
    Busy,
    OutOfMemory,
    Internal,
}

impl Code {
    pub const ALL: [Self; 9] = [
        Self::BadRequest,
        Self::Unauthorized,
        Self::Forbidden,
        Self::NotFound,
        Self::TooLarge,
        Self::Timeout,
        Self::Busy,
        Self::OutOfMemory,
        Self::Internal,
    ];

    /// Its word, its HTTP status and its SQLSTATE.
    pub fn spellings(self) -> (&'static str, u16, &'static str) {
        match self {
            Self::BadRequest => ("bad_request", 400, "22023"),
            Self::Unauthorized => ("unauthorized", 401, "28P01"),
            Self::Forbidden => ("forbidden", 403, "42501"),
            Self::NotFound => ("not_found", 404, "42704"),
            Self::TooLarge => ("too_large", 413, "54000"),
            Self::Timeout => ("timeout", 504, "57014"),
            Self::Busy => ("busy", 503, "53300"),
            Self::OutOfMemory => ("out_of_memory", 507, "53200"),
            Self::Internal => ("internal", 500, "XX000"),
        }
    }

    pub fn word(self) -> &'static str {
        self.spellings().0
    }

    pub fn because(self, message: impl Into<String>) -> Fault {
        Fault { code: self, sqlstate: self.spellings().2, message: message.into() }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Fault {
    pub code: Code,
    pub sqlstate: &'static str,
    pub message: String,
}

impl Fault {
    pub fn with_sqlstate(self, sqlstate: &'static str) -> Self {
        Self { sqlstate, ..self }
    }

    /// The cause may name the server's files, so only its log gets it.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        tell(&format!("error: {cause}"));
        Code::Internal.because("the server could not answer; its log says why")
    }

    /// The engine keeps only the text of DataFusion's errors.
    fn of_sql(message: String) -> Self {
        const MEMORY: [&str; 4] =
            ["Failed to allocate", "Resources exhausted", "Memory Exhausted", "Not enough memory"];
        const SQLSTATES: [(&str, &str); 8] = [
            ("sql parser error", "42601"),
            ("No field named", "42703"),
            ("Invalid function", "42883"),
            ("table function", "42883"),
            ("' not found", "42P01"),
            ("Divide by zero", "22012"),
            ("Cast error", "22P02"),
            ("Ambiguous", "42702"),
        ];
        if MEMORY.iter().any(|sign| message.contains(sign)) {
            // The pool's own message lists what other callers' queries hold.
            return Code::OutOfMemory.because(
                "the query needs more memory than --max-memory-mib leaves; narrow it, or ask again",
            );
        }
        let sqlstate = SQLSTATES.iter().find(|(sign, _)| message.contains(sign)).map_or("42000", |row| row.1);
        Code::BadRequest.because(message).with_sqlstate(sqlstate)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        match error {
            Error::Argument(message) => Code::BadRequest.because(message),
            Error::NotFound(message) => Code::NotFound.because(message),
            Error::Sql(message) => Self::of_sql(message),
            other => Self::internal(other),
        }
    }
}

impl From<DataFusionError> for Fault {
    fn from(error: DataFusionError) -> Self {
        Error::from(error).into()
    }
}

impl From<ArrowError> for Fault {
    fn from(error: ArrowError) -> Self {
        Error::from(error).into()
    }
}
