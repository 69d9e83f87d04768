//! Turns the engine's errors into the codes that the client's error classes stand for.

use prlake::Error;
use prlake::datasets::Error as DataError;
use prlake_serve::{Code, Fault};
use pyo3::PyErr;
use pyo3::exceptions::PyException;

pyo3::create_exception!(_native, Refusal, PyException, "Its arguments are a message, a code and a status.");

/// The caller owns the process, so the cause of an internal fault is no secret.
pub fn raised(fault: Fault) -> PyErr {
    Refusal::new_err((fault.cause.unwrap_or(fault.message), fault.code.word(), fault.code.status()))
}

/// For a server, a wrong clone, lake or setting is its own fault. Here the caller chose it.
pub fn fault_of(error: Error) -> Fault {
    let code = match &error {
        Error::Settings { .. } => Code::BadRequest,
        Error::Data(cause) => match cause {
            DataError::NotARepository(_)
            | DataError::Fetch { .. }
            | DataError::UnknownBranch { .. }
            | DataError::UnknownUpstream { .. }
            | DataError::UnfetchedUpstream { .. }
            | DataError::ForgeNotFound(_) => Code::NotFound,
            DataError::EmptyRepository(_)
            | DataError::ShallowClone(_)
            | DataError::PartialClone(_)
            | DataError::UnsupportedRepository { .. }
            | DataError::UpstreamIsTrunk(_)
            | DataError::NoCommonHistory { .. }
            | DataError::BadPattern { .. }
            | DataError::BadName(_)
            | DataError::NameTaken(_)
            | DataError::UnsupportedLake(_)
            | DataError::LakeSetUp { .. } => Code::BadRequest,
            DataError::BadToken { .. } => Code::Unauthorized,
            DataError::MissingPermission { .. } => Code::Forbidden,
            DataError::Fenced(_) | DataError::RateLimited { .. } => Code::Busy,
            _ => return error.into(),
        },
        _ => return error.into(),
    };
    code.because(error.to_string())
}
