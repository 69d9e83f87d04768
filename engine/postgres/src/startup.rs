//! Accepts a connection: negotiates TLS and the protocol version, and checks the token.

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};

use datafusion_postgres::pgwire::api::{ClientInfo, ConnectionManager};
use datafusion_postgres::pgwire::messages::ProtocolVersion;
use datafusion_postgres::pgwire::messages::response::{ReadyForQuery, TransactionStatus};
use datafusion_postgres::pgwire::messages::startup::{
    Authentication, BackendKeyData, NegotiateProtocolVersion, SecretKey, Startup,
};
use datafusion_postgres::pgwire::tokio::server::negotiate_tls;
use prlake_serve::{Caller, Code, HANDSHAKE_TIMEOUT, RequestLog, Served, Server};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Instant, timeout_at};
use uuid::Uuid;

use crate::connection::Connection;
use crate::settings::ClientSettings;
use crate::wire::{Codec, Reply, Request, Wire, error, violation};

static CONNECTIONS: AtomicI32 = AtomicI32::new(1);

/// Serves the Postgres protocol until the server is stopped.
pub async fn serve(server: &Server, listener: TcpListener) {
    let cancels = Arc::default();
    server
        .accept(listener, |socket, server, is_full| {
            handle_connection(socket, server, Arc::clone(&cancels), is_full)
        })
        .await;
}

async fn handle_connection(
    socket: TcpStream,
    server: Server,
    cancels: Arc<ConnectionManager>,
    is_full: bool,
) {
    let began = Instant::now();
    let deadline = began + HANDSHAKE_TIMEOUT;
    let negotiated = timeout_at(deadline, negotiate_tls::<()>(socket, server.tls.clone()));
    let Some(Ok(Ok(Some(socket)))) = server.stopping.run_until_cancelled(negotiated).await else { return };
    let lacks_tls = server.tls.is_some() && !socket.is_secure();
    let mut wire = Wire::new(socket.map_codec(|_| Codec::new()), server.service.limits.time());
    let handshake = async {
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
            Some(Request::Startup(startup)) => authenticate(&mut wire, &server, &startup).await.map(Some),
            _ => Ok(None),
        }
    };
    let (token, token_name, settings) = match timeout_at(deadline, handshake).await {
        Ok(Ok(Some(admitted))) => admitted,
        Ok(Err(fault)) => {
            RequestLog::new("postgres", "connect", began.into_std()).end(None, fault.code.word());
            return wire.send([error("FATAL", &fault)]).await.unwrap_or_default();
        }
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
        wire.set_max_message_bytes(server.service.limits.body_bytes());
        Connection::new(wire, server, token, token_name, settings, cancel).serve().await;
    }
}

/// Checks the client's token. Returns it, its name and the client's settings.
async fn authenticate(
    wire: &mut Wire,
    server: &Server,
    startup: &Startup,
) -> Served<(Option<String>, Option<String>, ClientSettings)> {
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
    if server.service.has_tokens() {
        // The server has only a token's SHA-256, from which it could not check a SCRAM proof.
        wire.send([Reply::Authentication(Authentication::CleartextPassword)]).await?;
        if let Some(Request::PasswordMessageFamily(message)) = wire.next().await.transpose()? {
            token = message.into_password().ok().map(|message| message.password);
        }
    }
    let name = Caller::admit(&server.service, "postgres", token.as_deref())?.token_name;
    Ok((token, name, ClientSettings::of_startup(&startup.parameters)))
}
