//! The program behind a proxy, on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc;

use super::fake::*;
use crate::support::{Outcome, Repo};

fn backfill(repo: &Repo, variables: &[(&str, &str)]) -> Outcome {
    let mut program = repo.program();
    program.env("PRLAKE_GITHUB_TOKEN", TOKEN).envs(variables.iter().copied());
    Outcome::of(program.args(["backfill-prs", "--github", NAME]))
}

#[test]
fn https_goes_through_the_proxy_and_a_refusal_says_what_to_check() {
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, (sender, heads)) = (format!("http://{}", proxy.local_addr().unwrap()), mpsc::channel());
    std::thread::spawn(move || {
        for mut stream in proxy.incoming().flatten() {
            let lines =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            sender.send(lines.collect::<Vec<_>>().join("\n")).ok();
            stream.write_all(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n").ok();
        }
    });
    let variables =
        [("HTTPS_PROXY", address.as_str()), ("PRLAKE_GITHUB_API_URL", "https://github.test/api/v3")];
    let error = backfill(&Repo::with_releases(&[]), &variables).error();
    assert!(error.contains("could not connect to github.test") && error.contains("HTTPS_PROXY"), "{error}");
    let head = heads.try_recv().unwrap();
    assert!(head.starts_with("CONNECT github.test:443") && !head.contains(TOKEN), "{head}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_whole_sync_goes_through_a_proxy_unless_no_proxy_names_the_host() {
    let (github, other) =
        (Github::start([issue(1, 1)]).await, Github::start([issue(1, 1), issue(2, 1)]).await);
    let (api, proxy) = (github.url(), other.url());
    for (exempt, expected) in [("", "issues: 2"), ("127.0.0.1", "issues: 1")] {
        let variables =
            [("HTTP_PROXY", proxy.as_str()), ("NO_PROXY", exempt), ("PRLAKE_GITHUB_API_URL", api.as_str())];
        let done = backfill(&Repo::with_releases(&[]), &variables);
        assert!(done.err.contains(expected), "{}", done.err);
    }
}
