//! Errors that name their cause and the next step.

use datafusion::arrow::error::ArrowError;
use datafusion::error::DataFusionError;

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
}

impl Error {
    /// Wraps an I/O error with what was being done, as in `.map_err(Error::io("read x"))`.
    pub fn io(doing: impl std::fmt::Display) -> impl Fn(std::io::Error) -> Self {
        move |source| Self::Io { doing: doing.to_string(), source }
    }
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        match error.find_root() {
            cause @ (DataFusionError::ParquetError(_) | DataFusionError::ObjectStore(_)) => {
                let (file, cause) = ("a file".into(), cause.message().into_owned());
                prlake_datasets::Error::LakeRead { file, cause }.into()
            }
            DataFusionError::ResourcesExhausted(cause) if !cause.contains("disk space") => {
                let step = cause.split_once(" for ").and_then(|(_, rest)| rest.split(['[', ' ']).next());
                Self::Sql(format!(
                    "Not enough memory for {}; narrow the question, or raise --max-memory-mib",
                    step.unwrap_or("a step")
                ))
            }
            DataFusionError::SQL(cause, _) => Self::Sql(cause.to_string()),
            cause => Self::Sql(cause.message().into_owned()),
        }
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        DataFusionError::from(error).into()
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::Sql(format!("{error}; this is a bug in prlake, please report it"))
    }
}

/// Names the known word that `word` is a slip for, or else all of them.
pub(crate) fn suggestion<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let likeness = |other: &str| strsim::normalized_damerau_levenshtein(word, other);
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if word.len() < 100 && likeness(nearest) >= 0.6 => format!("did you mean {nearest}?"),
        _ => format!("choose from {}", known.join(", ")),
    }
}
