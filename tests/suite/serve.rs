//! What no well-behaved client would show. The tests with real clients are in `tests/clients`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr, Stdio};

use prlake::{Repos, SqlSession};
use serde_json::json;
use tempfile::TempDir;

use crate::support::{Outcome, Repo, prlake};

/// Serves an empty lake until it is dropped.
struct Server {
    process: Child,
    log: BufReader<ChildStderr>,
    http: String,
    postgres: String,
    _home: TempDir,
}

impl Server {
    fn start(flags: &[&str]) -> Self {
        let home = TempDir::new().unwrap();
        let mut command = prlake(home.path());
        command.args(["serve", "--listen=127.0.0.1:0", "--pg-listen=127.0.0.1:0"]).args(flags);
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap());
        let [http, postgres] = [(); 2].map(|()| {
            let line = log.by_ref().lines().next().unwrap().unwrap();
            line.rsplit([' ', '/']).next().unwrap().to_owned()
        });
        Self { process, log, http, postgres, _home: home }
    }

    fn request(&self, route: &str, body: &str) -> String {
        let head = format!(
            "{route} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: {}",
            body.len()
        );
        exchange(&self.http, format!("{head}\r\n\r\n{body}").as_bytes())
    }

    /// Ends it, and returns what it has logged since it started.
    fn end(mut self) -> String {
        self.process.kill().unwrap();
        std::io::read_to_string(&mut self.log).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

/// All that the server says until it closes the connection.
fn exchange(address: &str, message: &[u8]) -> String {
    let (mut socket, mut reply) = (TcpStream::connect(address).unwrap(), Vec::new());
    socket.write_all(message).unwrap();
    socket.read_to_end(&mut reply).unwrap();
    String::from_utf8_lossy(&reply).into_owned()
}

#[test]
fn a_join_that_never_gives_a_row_stops_at_its_deadline() {
    let server = Server::start(&["--max-seconds=3"]);
    let sql = "SELECT count(*) FROM range(2000000) a, range(9000000000) b WHERE a.value + b.value < 0";
    let reply = server.request("POST /v1/sql", &json!({"sql": sql}).to_string());
    assert!(reply.starts_with("HTTP/1.1 504"), "{reply}");
    // The join holds its first side for as long as it runs, which unstopped is hours.
    let has_stopped = (0..1200).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        server.request("GET /metrics", "").contains("\nprlake_query_memory_bytes 0\n")
    });
    assert!(has_stopped);
}

#[test]
fn a_malformed_postgres_message_ends_only_its_connection() {
    let server = Server::start(&[]);
    let startup = b"\0\0\0\x10\0\x03\0\0user\0u\0\0";
    let messages: [(&[u8], &str); 5] = [
        (b"P\0\0\0\x08\0\0\0\x09", "08P01"),
        (b"B\0\0\0\x0e\0\0\0\0\0\x01\x7f\0\0\0", "08P01"),
        (b"D\0\0\0\x04", "08P01"),
        (b"Q\0\0\0\x01", "08P01"),
        (b"Q\x7f\0\0\0", "54000"),
    ];
    for (message, sqlstate) in messages {
        let reply = exchange(&server.postgres, &[startup, message].concat());
        assert!(reply.contains("FATAL") && reply.contains(sqlstate), "{message:?}: {reply}");
    }
    assert_eq!(server.end(), "");
}

#[test]
fn a_wrong_certificate_is_an_error_and_never_plaintext() {
    let home = TempDir::new().unwrap();
    std::fs::write(home.path().join("wrong.pem"), "not PEM").unwrap();
    let flags = ["serve", "--listen=127.0.0.1:0", "--tls-cert=wrong.pem", "--tls-key=wrong.pem"];
    assert!(Outcome::of(prlake(home.path()).args(flags)).error().starts_with("wrong.pem: "));
}

#[tokio::test]
async fn the_rows_of_a_call_leave_the_session_with_their_statement() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.ingest().await;
    let session = repo.engine().session(Repos::Only).await.unwrap();
    let tables = || session.context().state().schema_for_ref("").unwrap().table_names().len();
    let before = tables();
    for (columns, is_valid) in [("*", true), ("nothing", false)] {
        let statement = SqlSession::parse(&format!("SELECT {columns} FROM history(path => 'src')")).unwrap();
        assert_eq!(session.execute(statement[0].clone()).await.is_ok(), is_valid);
        assert_eq!(tables(), before);
    }
}
