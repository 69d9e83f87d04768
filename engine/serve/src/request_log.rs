//! One line in the log for each request. It has the name of a token, never the token or the text of a query.

use std::time::Instant;

/// The `tracing` target of these lines.
pub const REQUEST_LOG_TARGET: &str = module_path!();
/// A caller chooses the path, and must not be able to fill the log with one.
const LONGEST_REQUEST_BYTES: usize = 200;

/// Writes its line when it is dropped, so that a caller who leaves is logged too.
#[derive(Debug)]
pub struct RequestLog {
    protocol: &'static str,
    request: String,
    began: Instant,
    token_name: Option<String>,
    status: String,
}

impl RequestLog {
    /// The line of a request that came at `began`.
    pub fn new(protocol: &'static str, request: &str, began: Instant) -> Self {
        let request = request[..request.floor_char_boundary(LONGEST_REQUEST_BYTES)].to_owned();
        Self { protocol, request, began, token_name: None, status: "cancelled".into() }
    }

    /// Writes the line.
    pub fn end(mut self, token_name: Option<&str>, status: &str) {
        (self.token_name, self.status) = (token_name.map(str::to_owned), status.to_owned());
    }
}

impl Drop for RequestLog {
    fn drop(&mut self) {
        let Self { protocol, request, began, token_name, status } = self;
        tracing::info!(%protocol, request, %status, time = ?began.elapsed(), token_name);
    }
}
