//! What a user configures: settings and dismissals, and how typed values are read into a struct.
//!
//! A flag overrides a `PRLAKE_*` variable, which overrides `prlake.toml`.

mod date;
mod dismissals;
mod keys;
mod patterns;
pub mod schema;
mod sources;

pub use date::Date;
pub use dismissals::Dismissal;
pub use keys::{Policy, Secret, Settings, default_memory_bytes};
pub use sources::Sources;
