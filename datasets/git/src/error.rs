//! Turns gix's errors into the lake's.

use std::fmt::Display;

use prlake_lake::{Cause, Error, Result, flatten};

/// Says what was being done when git failed.
pub(crate) trait Doing<T> {
    fn doing(self, what: impl Display) -> Result<T>;
}

impl<T, E: Cause> Doing<T> for Result<T, E> {
    fn doing(self, what: impl Display) -> Result<T> {
        self.map_err(|cause| Error::Git { doing: what.to_string(), cause: flatten(cause) })
    }
}
