//! The error type of the engine. Each error names its cause and the next step.

mod hints;

use datafusion_common::DataFusionError;
use datafusion_common::arrow::error::ArrowError;
use tokio::task::JoinError;

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a question has no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A repository or the lake could not be read or written.
    #[error(transparent)]
    Data(#[from] prlake_datasets::Error),
    /// An argument is malformed, or does not go with another.
    #[error("{0}")]
    Argument(String),
    /// The lake does not hold what was asked about.
    #[error("{0}")]
    NotFound(String),
    /// A settings file, a dismissals file or an environment variable is wrong.
    #[error("{origin}: {cause}")]
    Settings {
        /// The file or variable.
        origin: String,
        /// What is wrong with it.
        cause: String,
    },
    /// A query could not be planned or run.
    #[error("{0}")]
    Sql(String),
    /// A cluster could not be reached, or a job failed on it.
    #[error("the cluster at {url} failed: {cause}")]
    Cluster {
        /// Its scheduler.
        url: String,
        /// What went wrong.
        cause: String,
    },
    /// A file or stream other than the lake failed.
    #[error("could not {doing}: {source}")]
    Io {
        /// What was being done.
        doing: String,
        /// The failure.
        source: std::io::Error,
    },
    /// A query failed for a cause that is not in the question, such as a panic or a damaged clone.
    #[error("{message}")]
    Internal {
        /// What went wrong.
        message: String,
        /// The failure.
        source: Box<dyn std::error::Error + Send + Sync>,
    },
}

impl Error {
    /// Wraps an I/O error with what was being done, as in `.map_err(Error::io("read x"))`.
    pub fn io(doing: impl std::fmt::Display) -> impl Fn(std::io::Error) -> Self {
        move |source| Self::Io { doing: doing.to_string(), source }
    }

    /// Whether a file of the lake could not be read.
    #[doc(hidden)]
    pub fn is_damaged_file(&self) -> bool {
        matches!(self, Self::Data(prlake_datasets::Error::LakeRead { .. }))
    }

    /// An error that only a fault in prlake can cause.
    pub fn bug(source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        let source = source.into();
        Self::Internal { message: format!("{source}; this is a bug in prlake, please report it"), source }
    }
}

/// Whether the cause of a failure lies outside the query. DataFusion also reports an invalid regular
/// expression as `External`, so the type of the source decides.
fn is_internal(cause: &DataFusionError) -> bool {
    match cause {
        DataFusionError::External(source) => {
            source.is::<prlake_datasets::Error>() || source.is::<JoinError>()
        }
        DataFusionError::ExecutionJoin(_) | DataFusionError::IoError(_) | DataFusionError::Internal(_) => {
            true
        }
        _ => false,
    }
}

/// A copy of the lake's own error, if that is the cause.
fn failed_read(cause: &DataFusionError) -> Option<prlake_datasets::Error> {
    use prlake_datasets::Error::{LakeRead, LakeUnreachable};
    let first: &dyn std::error::Error = cause;
    match std::iter::successors(Some(first), |error| error.source()).find_map(|error| error.downcast_ref())? {
        LakeRead { file, cause } => Some(LakeRead { file: file.clone(), cause: cause.clone() }),
        LakeUnreachable { lake, cause } => Some(LakeUnreachable { lake: lake.clone(), cause: cause.clone() }),
        _ => None,
    }
}

/// The file and the cause in the lake's own message. DataFusion keeps only that text if it fails to read a footer.
fn quoted_failed_read(message: &str) -> Option<(&str, &str)> {
    let (file, rest) = message.rsplit_once("could not read ")?.1.split_once(" in the lake: ")?;
    Some((file, rest.split_once("; ")?.0))
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        if let Some(failed_read) = failed_read(error.find_root()) {
            return failed_read.into();
        }
        match error.find_root() {
            cause @ (DataFusionError::ParquetError(_) | DataFusionError::ObjectStore(_)) => {
                let message = cause.message();
                let (file, cause) = quoted_failed_read(&message).unwrap_or(("a file", &message));
                let (file, cause) = (file.into(), cause.into());
                prlake_datasets::Error::LakeRead { file, cause }.into()
            }
            DataFusionError::ResourcesExhausted(cause) if !cause.contains("disk space") => {
                let step = cause.split_once(" for ").and_then(|(_, rest)| rest.split(['[', ' ']).next());
                Self::Sql(format!(
                    "Not enough memory for {}; narrow the question, or raise --max-memory-mib",
                    step.unwrap_or("a step")
                ))
            }
            cause if is_internal(cause) => {
                Self::Internal { message: cause.message().into_owned(), source: error.into() }
            }
            DataFusionError::SQL(cause, _) => Self::Sql(cause.to_string()),
            cause => Self::Sql(hints::explained(cause)),
        }
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        DataFusionError::from(error).into()
    }
}

impl From<JoinError> for Error {
    fn from(error: JoinError) -> Self {
        Self::bug(error)
    }
}

impl From<prlake_records::Error> for Error {
    fn from(error: prlake_records::Error) -> Self {
        match error {
            prlake_records::Error::Lake(error) => Self::Data(error),
            prlake_records::Error::Argument(message) => Self::Argument(message),
            prlake_records::Error::NotFound(message) => Self::NotFound(message),
            prlake_records::Error::File { origin, cause } => Self::Settings { origin, cause },
            prlake_records::Error::Io { doing, source } => Self::Io { doing, source },
        }
    }
}

#[cfg(test)]
mod tests {
    use std::error::Error as _;

    use super::*;

    #[tokio::test]
    async fn a_panic_is_internal_and_keeps_its_source() {
        let panic = tokio::spawn(async { panic!("out of range") }).await.unwrap_err();
        let error = Error::from(DataFusionError::External(panic.into()));
        assert!(matches!(error, Error::Internal { .. }), "{error:?}");
        assert!(error.source().unwrap().to_string().contains("out of range"));
    }

    #[test]
    fn a_git_error_is_internal_and_a_wrong_value_is_not() {
        let git = prlake_datasets::Error::Git { doing: "blame".into(), cause: "no such object".into() };
        let in_query = |source| Error::from(DataFusionError::External(source).context("in a query"));
        assert!(matches!(in_query(git.into()), Error::Internal { .. }));
        assert!(matches!(in_query("x".parse::<u8>().unwrap_err().into()), Error::Sql(_)));
    }
}
