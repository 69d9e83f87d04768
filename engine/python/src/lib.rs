//! The Python module `prlake._native`. `python/src/prlake/lake.py` gives it its public face.
//!
//! Questions go through the server's own service, so they have its caches, its answers and its errors. Arguments and
//! envelopes cross as JSON, and rows as Arrow.

mod errors;
mod lake;
mod stream;
mod threads;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the `prlake` command, and returns its exit code.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| prlake::cli::main_with(arguments))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("Refusal", module.py().get_type::<errors::Refusal>())?;
    module.add_class::<lake::Lake>()?;
    module.add_class::<stream::Stream>()?;
    module.add_function(wrap_pyfunction!(main, module)?)
}
