//! A connection's messages, each of a bounded size.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use datafusion_postgres::pgwire::error::ErrorInfo;
use datafusion_postgres::pgwire::messages::{DecodeContext, ProtocolVersion};
use datafusion_postgres::pgwire::tokio::server::MaybeTls;
use futures::{SinkExt, StreamExt};
use prlake_serve::{Code, Fault};
use prlake_udfs::markdown::printable;
use tokio::time::timeout;
use tokio_util::bytes::BytesMut;
use tokio_util::codec::{Decoder, Encoder, Framed};

pub(super) use datafusion_postgres::pgwire::messages::{
    PgWireBackendMessage as Reply, PgWireFrontendMessage as Request,
};

/// Enough for a startup message or a password, which is all that a client may send before it is
/// authenticated.
const HANDSHAKE_BYTES: usize = 10_000;
/// How many messages are read ahead while a statement runs.
const MAX_WAITING: usize = 16;

pub(super) fn violation(message: impl Into<String>) -> Fault {
    Code::BadRequest.because(message).with_sqlstate("08P01")
}

/// Why a connection is broken. A codec's error must convert from an I/O error.
pub(super) struct WireError(Fault);

impl From<io::Error> for WireError {
    fn from(cause: io::Error) -> Self {
        Self(violation(cause.to_string()))
    }
}

/// A message may quote other people's text, and psql prints it as it is.
fn report(severity: &str, sqlstate: &str, message: &str) -> ErrorInfo {
    let message = printable(&message[..message.floor_char_boundary(8000)]);
    ErrorInfo::new(severity.into(), sqlstate.into(), message)
}

pub(super) fn error(severity: &str, fault: &Fault) -> Reply {
    Reply::ErrorResponse(report(severity, fault.sqlstate, &fault.message).into())
}

pub(super) fn notice(message: &str) -> Reply {
    Reply::NoticeResponse(report("NOTICE", "00000", message).into())
}

pub(super) struct Codec {
    context: DecodeContext,
    max_bytes: usize,
}

impl Codec {
    pub fn new() -> Self {
        let mut context = DecodeContext::new(ProtocolVersion::PROTOCOL3_0);
        context.awaiting_frontend_ssl = false;
        Self { context, max_bytes: HANDSHAKE_BYTES }
    }
}

impl Decoder for Codec {
    type Item = Request;
    type Error = WireError;

    fn decode(&mut self, buffer: &mut BytesMut) -> Result<Option<Request>, WireError> {
        // Only the first message has no byte for its type.
        let is_first = self.context.awaiting_frontend_startup;
        let start = usize::from(!is_first);
        let Some(length) = buffer.get(start..).and_then(<[u8]>::first_chunk) else { return Ok(None) };
        let length = u32::from_be_bytes(*length) as usize;
        if length > self.max_bytes {
            let most = self.max_bytes >> 10;
            let message = format!("the message is larger than {most} KiB (--max-body-kib); shorten it");
            return Err(WireError(Code::TooLarge.because(message)));
        } else if buffer.len() < start + length {
            return Ok(None);
        }
        let mut frame = buffer.split_to(start + length);
        let is_whole = if is_first { length >= 8 } else { has_its_fields(&frame).is_some() };
        let request = is_whole.then(|| Request::decode(&mut frame, &self.context).ok()).flatten().flatten();
        self.context.awaiting_frontend_startup = false;
        request.map(Some).ok_or_else(|| {
            WireError(violation("the message is malformed; speak version 3 of the Postgres protocol"))
        })
    }
}

/// pgwire panics on a message that is shorter than its own counts say.
fn has_its_fields(frame: &[u8]) -> Option<()> {
    fn text(body: &[u8]) -> Option<&[u8]> {
        body.get(body.iter().position(|&byte| byte == 0)? + 1..)
    }
    fn count(body: &[u8]) -> Option<(usize, &[u8])> {
        body.split_first_chunk().map(|(count, rest)| (u16::from_be_bytes(*count).into(), rest))
    }
    fn list(body: &[u8], width: usize) -> Option<&[u8]> {
        count(body).and_then(|(count, rest)| rest.get(count * width..))
    }
    let body = frame.get(5..)?;
    match frame[0] {
        b'P' => list(text(text(body)?)?, 4),
        b'B' => {
            let (values, mut rest) = count(list(text(text(body)?)?, 2)?)?;
            for _ in 0..values {
                let (length, value) = rest.split_first_chunk()?;
                rest = value.get(usize::try_from(i32::from_be_bytes(*length)).unwrap_or_default()..)?;
            }
            list(rest, 2)
        }
        b'C' | b'D' => text(body.get(1..)?),
        b'E' => text(body)?.get(4..),
        _ => Some(body),
    }
    .map(drop)
}

impl Encoder<Reply> for Codec {
    type Error = io::Error;

    fn encode(&mut self, reply: Reply, buffer: &mut BytesMut) -> io::Result<()> {
        Ok(reply.encode(buffer)?)
    }
}

pub(super) struct Wire {
    socket: Framed<MaybeTls, Codec>,
    waiting: VecDeque<Result<Request, WireError>>,
    /// How long a client may leave a reply unread.
    write_timeout: Duration,
}

impl Wire {
    pub fn new(socket: Framed<MaybeTls, Codec>, write_timeout: Duration) -> Self {
        Self { socket, waiting: VecDeque::new(), write_timeout }
    }

    pub fn set_max_message_bytes(&mut self, bytes: usize) {
        self.socket.codec_mut().max_bytes = bytes;
    }

    /// `None` once the client has left.
    pub async fn next(&mut self) -> Option<Result<Request, Fault>> {
        let request = match self.waiting.pop_front() {
            None => self.socket.next().await,
            waiting => waiting,
        };
        Some(request?.map_err(|error| error.0))
    }

    /// Returns when the client has left, and keeps what it sends until then.
    pub async fn closed(&mut self) {
        while self.waiting.len() < MAX_WAITING {
            let Some(request) = self.socket.next().await else { return };
            self.waiting.push_back(request);
        }
        std::future::pending().await
    }

    pub async fn send(&mut self, replies: impl IntoIterator<Item = Reply>) -> Result<(), Fault> {
        let sent = async {
            for reply in replies {
                timeout(self.write_timeout, self.socket.feed(reply)).await??;
            }
            timeout(self.write_timeout, self.socket.flush()).await?
        };
        sent.await.map_err(|cause| WireError::from(cause).0)
    }
}
