//! Errors that name the file, the location in it and the next step.

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why records could not be read or kept.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The lake could not be read or written.
    #[error(transparent)]
    Lake(#[from] prlake_lake::Error),
    /// A value that the user gave is wrong.
    #[error("{0}")]
    Argument(String),
    /// What the user named is not there.
    #[error("{0}")]
    NotFound(String),
    /// The content of a file is wrong.
    #[error("{origin}: {cause}")]
    File {
        /// The file.
        origin: String,
        /// What is wrong with it.
        cause: String,
    },
    /// A file could not be read.
    #[error("could not {doing}: {source}")]
    Io {
        /// What was being done.
        doing: String,
        /// The failure.
        source: std::io::Error,
    },
}

impl Error {
    pub(crate) fn io(doing: impl std::fmt::Display) -> impl Fn(std::io::Error) -> Self {
        move |source| Self::Io { doing: doing.to_string(), source }
    }
}
