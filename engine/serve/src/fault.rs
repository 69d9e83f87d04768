//! Why a caller gets no answer, in the terms of each protocol.

use datafusion::arrow::error::ArrowError;
use datafusion::error::DataFusionError;
use prlake_error::Error;

/// What a caller gets.
pub type Served<T> = Result<T, Fault>;

/// The kind of a fault.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Code {
    /// The request is malformed, or an op refuses it.
    BadRequest,
    /// It has no valid token.
    Unauthorized,
    /// It asks for what no caller, or not this one, may do.
    Forbidden,
    /// What it names is not there.
    NotFound,
    /// It or its reply is beyond a limit.
    TooLarge,
    /// It was cancelled.
    Timeout,
    /// The server has no room for it now.
    Busy,
    /// It needs more memory than there is.
    OutOfMemory,
    /// The cause is not in the request. Only the log has it.
    Internal,
}

impl Code {
    pub(crate) const ALL: [Self; 9] = [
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
    pub(crate) fn spellings(self) -> (&'static str, u16, &'static str) {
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

    /// Its name in replies, metrics and the log.
    pub fn word(self) -> &'static str {
        self.spellings().0
    }

    /// Its HTTP status.
    pub fn status(self) -> u16 {
        self.spellings().1
    }

    /// A fault of this kind.
    pub fn because(self, message: impl Into<String>) -> Fault {
        Fault { code: self, sqlstate: self.spellings().2, message: message.into(), cause: None }
    }
}

/// Why a caller gets no answer.
#[derive(Debug, Clone)]
pub struct Fault {
    /// Its kind.
    pub code: Code,
    /// Its code in the Postgres protocol.
    pub sqlstate: &'static str,
    /// What the caller is told.
    pub message: String,
    /// What an internal fault hides from a remote caller.
    pub cause: Option<String>,
}

impl Fault {
    /// `ok`, or the word of the fault's code.
    pub fn word_for<T>(outcome: &Served<T>) -> &'static str {
        outcome.as_ref().map_or_else(|fault| fault.code.word(), |_| "ok")
    }

    /// The same with a more exact SQLSTATE.
    pub fn with_sqlstate(self, sqlstate: &'static str) -> Self {
        Self { sqlstate, ..self }
    }

    /// Logs an error with its sources. It may name the server's files, so the caller is not told.
    pub(crate) fn internal(error: &(dyn std::error::Error + 'static)) -> Self {
        tracing::error!(error, "an internal fault");
        let fault = Code::Internal.because("the server could not answer; its log says why");
        Self { cause: Some(error.to_string()), ..fault }
    }

    /// Classifies an error of DataFusion by its text, which is all that the engine keeps.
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
                "the query needs more memory than is left (--max-memory-mib); narrow it, or ask again",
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
            other => Self::internal(&other),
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
