//! From a new socket to an admitted caller.

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};

use datafusion_postgres::pgwire::api::{ClientInfo, ConnectionManager};
use datafusion_postgres::pgwire::messages::ProtocolVersion;
use datafusion_postgres::pgwire::messages::response::{ReadyForQuery, TransactionStatus};
use datafusion_postgres::pgwire::messages::startup::{
    Authentication, BackendKeyData, NegotiateProtocolVersion, SecretKey, Startup,
};
use datafusion_postgres::pgwire::tokio::server::negotiate_tls;
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout_at};
use uuid::Uuid;

use super::connection::Connection;
use super::settings::Settings;
use super::wire::{Codec, Reply, Request, Wire, error, violation};
use crate::serve::listen::{GREETING_TIME, Port};
use crate::serve::{Code, Served};

static CONNECTIONS: AtomicI32 = AtomicI32::new(1);

pub(in crate::serve) async fn converse(
    socket: TcpStream,
    port: Port,
    cancels: Arc<ConnectionManager>,
    is_full: bool,
) {
    let deadline = Instant::now() + GREETING_TIME;
    let negotiated = timeout_at(deadline, negotiate_tls::<()>(socket, port.tls.clone()));
    let Some(Ok(Ok(Some(socket)))) = port.stopping.run_until_cancelled(negotiated).await else { return };
    let lacks_tls = port.tls.is_some() && !socket.is_secure();
    let mut wire = Wire::new(socket.map_codec(|_| Codec::new()), port.service.limits.time());
    let greeting = async {
        match wire.next().await.transpose()? {
            Some(Request::CancelRequest(request)) => {
                cancels.cancel(request.pid, &request.secret_key).await;
                Ok(None)
            }
            Some(_) if lacks_tls => Err(Code::Forbidden
                .because("the server requires TLS; connect with sslmode=require")
                .with_sqlstate("28000")),
            Some(_) if is_full => {
                Err(Code::Busy.because("the server has as many connections as --max-connections; ask again"))
            }
            Some(Request::Startup(startup)) => greet(&mut wire, &port, &startup).await.map(Some),
            _ => Ok(None),
        }
    };
    let (token, settings) = match timeout_at(deadline, greeting).await {
        Ok(Ok(Some(admitted))) => admitted,
        Ok(Err(fault)) => return wire.send([error("FATAL", &fault)]).await.unwrap_or_default(),
        _ => return,
    };
    let id = CONNECTIONS.fetch_add(1, Ordering::Relaxed);
    // The low bits of a UUID are all random.
    let key = SecretKey::I32(Uuid::new_v4().as_u128() as i32);
    let (cancel, _registration) = cancels.register(id, key.clone());
    let mut welcome = vec![Reply::Authentication(Authentication::Ok)];
    welcome.extend(settings.announcements());
    welcome.push(Reply::BackendKeyData(BackendKeyData::new(id, key)));
    welcome.push(Reply::ReadyForQuery(ReadyForQuery::new(TransactionStatus::Idle)));
    if wire.send(welcome).await.is_ok() {
        wire.admit_messages_of(port.service.limits.body_bytes());
        Connection::new(wire, port, token, settings, cancel).serve().await;
    }
}

/// Returns the client's token, once it is known to be good.
async fn greet(wire: &mut Wire, port: &Port, startup: &Startup) -> Served<(Option<String>, Settings)> {
    if startup.protocol_number_major != 3 {
        return Err(violation("the server speaks version 3 of the Postgres protocol; use a newer client"));
    }
    let extensions: Vec<String> =
        startup.parameters.keys().filter(|name| name.starts_with("_pq_.")).cloned().collect();
    if startup.protocol_number_minor > 0 || !extensions.is_empty() {
        let offer = NegotiateProtocolVersion::new(ProtocolVersion::PROTOCOL3_0.into(), extensions);
        wire.send([Reply::NegotiateProtocolVersion(offer)]).await?;
    }
    let mut token = None;
    if port.service.has_tokens() {
        // The server has only a token's SHA-256, from which it could not check a SCRAM proof.
        wire.send([Reply::Authentication(Authentication::CleartextPassword)]).await?;
        if let Some(Request::PasswordMessageFamily(message)) = wire.next().await.transpose()? {
            token = message.into_password().ok().map(|message| message.password);
        }
    }
    port.service.admit("postgres", token.as_deref())?;
    Ok((token, Settings::of_startup(&startup.parameters)))
}
