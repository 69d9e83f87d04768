//! Starts `prlake serve`, and times its answers over HTTP.

use std::io::{BufRead, BufReader, Error, Result};
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use serde_json::Value;

use crate::measure::output;

/// It is stopped when dropped.
pub struct Server {
    process: Child,
    pub client: Client,
}

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    url: String,
}

impl Server {
    pub fn start(mut serve: Command) -> Result<Self> {
        #[expect(
            deprecated,
            reason = "reqwest needs a provider even for plain HTTP, and prlake builds this one"
        )]
        rustls::crypto::ring::default_provider().install_default().ok();
        let http = reqwest::Client::builder().no_proxy().build().map_err(Error::other)?;
        // Faults are shown, but not a line for each request.
        serve.env("RUST_LOG", "warn");
        let process = serve.args(["--listen", "127.0.0.1:0"]).stderr(Stdio::piped()).spawn()?;
        let mut server = Self { process, client: Client { http, url: String::new() } };
        let mut log = BufReader::new(server.process.stderr.take().ok_or(Error::other("no stderr"))?).lines();
        let first = log.next().transpose()?.unwrap_or_default();
        server.client.url = first.strip_prefix("Serving HTTP on ").ok_or(Error::other(first.clone()))?.into();
        std::thread::spawn(|| log.map_while(Result::ok).for_each(|line| eprintln!("server: {line}")));
        Ok(server)
    }

    pub fn resident_megabytes(&self) -> Result<u64> {
        let kibibytes =
            output(Command::new("ps").args(["-o", "rss=", "-p", &self.process.id().to_string()]))?;
        Ok(kibibytes.trim().parse::<u64>().map_err(Error::other)? * 1024 / 1_000_000)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

impl Client {
    /// The milliseconds until the last byte, and the reply. Any status but 200 is an error.
    pub async fn post(&self, route: &str, body: &Value) -> Result<(f64, Value)> {
        let began = Instant::now();
        let reply = self.http.post(format!("{}/v1/{route}", self.url)).json(body).send().await;
        let reply = reply.map_err(Error::other)?;
        let (status, text) = (reply.status(), reply.text().await.map_err(Error::other)?);
        let milliseconds = began.elapsed().as_secs_f64() * 1000.0;
        if !status.is_success() {
            return Err(Error::other(format!("{route}: {status} {text}")));
        }
        Ok((milliseconds, serde_json::from_str(&text)?))
    }
}

pub fn percentile(milliseconds: &[f64], percent: usize) -> f64 {
    let mut sorted = milliseconds.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = (sorted.len() * percent).div_ceil(100);
    sorted.get(rank.saturating_sub(1)).copied().unwrap_or(f64::NAN)
}

pub fn percentiles(milliseconds: Vec<f64>) -> String {
    format!("p50 {:.1} ms, p95 {:.1} ms", percentile(&milliseconds, 50), percentile(&milliseconds, 95))
}
