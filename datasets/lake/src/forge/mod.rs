//! What a snapshot stores of a sync with GitHub: the repository's name there, and how far each list
//! has been read. `prlake-github` makes the requests.

mod slug;
mod state;

pub use slug::{HasRemote, PUBLIC_HOST, Slug, host_and_port, is_tenant, main_host, without_secrets};
pub use state::{Cursors, FACTS_VERSION, ForgeState, OpenWalk, Pass, Skipped, Tag, Walk};
