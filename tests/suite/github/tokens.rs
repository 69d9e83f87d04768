//! Names, hosts, and where a token may go.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use prlake::datasets::git::Mirror;
use prlake::datasets::github::{Auth, Slug, Token, find_token};
use serde_json::json;
use wiremock::ResponseTemplate;

use super::Site;
use super::fake::*;
use crate::support::Repo;

/// Each variable's value is its name.
fn variables(names: &str) -> BTreeMap<String, String> {
    let pair =
        |name: &str| name.split_once('=').map_or((name.into(), name.into()), |(a, b)| (a.into(), b.into()));
    names.split(' ').map(pair).collect()
}

fn holds(folder: &Path, secret: &str) -> bool {
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).any(|path| {
        let text = || String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
        if path.is_dir() { holds(&path, secret) } else { text().contains(secret) }
    })
}

#[test]
fn each_variable_serves_only_its_own_hosts() {
    let cases = [
        ("github.com", "GITHUB_TOKEN GH_TOKEN", Some("GH_TOKEN")),
        ("api.GitHub.com", "GITHUB_TOKEN GH_TOKEN=", Some("GITHUB_TOKEN")),
        ("github.com", "GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN", None),
        ("git.corp.test", "GITHUB_TOKEN GH_TOKEN GH_HOST=git.corp.test", None),
        ("github.com.corp.test", "GITHUB_TOKEN", None),
        ("git.corp.test", "GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN", None),
        ("git.corp.test", "GITHUB_ENTERPRISE_TOKEN GH_HOST=git.corp.test", Some("GITHUB_ENTERPRISE_TOKEN")),
        ("git.else.test", "GH_ENTERPRISE_TOKEN GH_HOST=git.corp.test", None),
        ("corp.ghe.com", "GH_TOKEN GH_ENTERPRISE_TOKEN", None),
        ("api.corp.ghe.com", "GH_TOKEN GH_HOST=corp.ghe.com", Some("GH_TOKEN")),
    ];
    for (host, names, expected) in cases {
        assert_eq!(find_token(host, &variables(names)), expected.map(Token::new), "{host} with {names}");
    }
}

#[test]
fn gh_is_asked_last_for_the_same_host_and_without_the_token_variables() {
    let folder = tempfile::TempDir::new().unwrap();
    let with_path = |names: &str| variables(&format!("{names} PATH={}", folder.path().display()));
    assert_eq!(find_token("git.corp.test", &with_path("GH_TOKEN")), None);

    // A file that this process wrote may be busy while another test starts a program.
    let (script, gh) = (folder.path().join("script"), folder.path().join("gh"));
    std::fs::write(&script, "#!/bin/sh\n[ $4 != logged.out.test ] && echo \"$* $GH_TOKEN\"\n").unwrap();
    assert!(std::process::Command::new("cp").args([&script, &gh]).status().unwrap().success());
    std::fs::set_permissions(gh, std::fs::Permissions::from_mode(0o755)).unwrap();
    let stored = Token::new("auth token --hostname git.corp.test");
    assert_eq!(find_token("git.corp.test", &with_path("GH_TOKEN")), Some(stored));
    assert_eq!(find_token("github.com", &with_path("GH_TOKEN")), Some(Token::new("GH_TOKEN")));
    assert_eq!(find_token("logged.out.test", &with_path("GH_TOKEN")), None);
}

#[test]
fn a_repository_is_named_by_a_slug_a_url_or_a_remote() {
    let cases = [
        ("acme/tool", "github.com/acme/tool https://api.github.com"),
        (
            "https://ann:secret@www.GitHub.com/acme/tool.js.git/",
            "github.com/acme/tool.js https://api.github.com",
        ),
        ("git@github.com:acme/tool.git", "github.com/acme/tool https://api.github.com"),
        ("ssh://git@ssh.github.com:443/acme/tool", "github.com/acme/tool https://api.github.com"),
        ("corp.ghe.com/acme/tool", "corp.ghe.com/acme/tool https://api.corp.ghe.com"),
        ("git.corp.test:8443/acme/tool", "git.corp.test:8443/acme/tool https://git.corp.test:8443/api/v3"),
        (
            "https://git.corp.test:8443/acme/tool",
            "git.corp.test:8443/acme/tool https://git.corp.test:8443/api/v3",
        ),
    ];
    for (text, expected) in cases {
        let slug: Slug = text.parse().unwrap();
        assert_eq!(format!("{slug} {}", slug.api_url()), expected);
    }
    for text in [
        "tool",
        "acme/..",
        "../acme/tool",
        "acme/to?ol",
        "file:///acme/tool",
        "https://a:secret@gitlab.com/a/b",
    ] {
        let error = text.parse::<Slug>().unwrap_err().to_string();
        assert!(error.contains("does not name a GitHub repository") && !error.contains("secret"), "{error}");
    }

    let repo = Repo::with_releases(&[]);
    let remote = || Slug::of_mirror(&Mirror::open(&repo.path()).unwrap()).map(|slug| slug.to_string());
    repo.git(&["remote", "add", "origin", "acme/tool"]);
    assert_eq!(remote(), None);
    repo.git(&["remote", "add", "upstream", "git@git.corp.test:acme/tool.git"]);
    assert_eq!(remote().as_deref(), Some("git.corp.test/acme/tool"));
}

#[tokio::test]
async fn an_enterprise_server_is_read_at_its_own_paths() {
    let repo = Repo::with_releases(&[]);
    repo.git(&["remote", "add", "origin", "git@git.corp.test:acme/tool.git"]);
    let mut site = Site::with([pr(1, "open", 1)]).await.beside(&repo);
    (site.options.slug, site.options.api_url) = (None, Some(site.github.url() + "/api/v3/"));
    let summary = site.sync().await;
    assert_eq!((summary.slug.host.as_str(), summary.prs), ("git.corp.test", 1));
    for Seen { route, .. } in site.github.take_log() {
        assert!(route == "/api/graphql" || route.starts_with("/api/v3/repos/acme/tool"), "{route}");
    }
}

#[tokio::test]
async fn neither_a_redirect_nor_a_link_leads_to_another_server() {
    let (site, other) = (Site::with([pr(1, "open", 1)]).await, Github::start([]).await);
    let elsewhere = format!("{}/repos/acme/tool", other.url());
    let moved = refusal(301, "Moved Permanently").insert_header("location", &elsewhere);
    site.github.before_each(move |_, _| Some(moved.clone()));
    assert!(site.error().await.starts_with("HOST refused a request: it redirects to another server"));

    let mut site = site;
    site.options.months = Some(1);
    let old = json!([{
        "number": 2, "state": "open", "title": "Old", "html_url": "", "created_at": days_ago(90), "updated_at": days_ago(90),
    }]);
    let linked = ResponseTemplate::new(200)
        .set_body_json(old)
        .insert_header("link", format!("<{elsewhere}/issues?page=2>; rel=\"next\""));
    site.github.before_each(move |_, seen| seen.route.contains("/issues?state").then(|| linked.clone()));
    site.sync().await;
    assert!(site.github.take_log().iter().any(|seen| seen.route == "/repos/acme/tool/issues?page=2"));
    assert!(other.take_log().is_empty());
}

#[tokio::test]
async fn the_token_is_not_stored_or_shown_even_when_the_server_quotes_it() {
    let mut site = Site::with([pr(1, "open", 1)]).await;
    let summary = site.sync().await;
    assert!(site.github.take_log().iter().all(|seen| seen.authorization == Some(format!("Bearer {TOKEN}"))));
    site.github.before_each(|_, seen| Some(refusal(400, seen.authorization.as_ref()?)));
    assert!(site.error().await.contains("Bearer <token>"));
    assert!(!holds(&site.lake, TOKEN) && holds(&site.lake, "Bearer <token>"));
    assert!(!format!("{:?} {summary:?}", site.options).contains(TOKEN));

    site.github.behave();
    for secret in ["expired", "two\nlines"] {
        site.options.auth = Auth::Token(Token::new(secret));
        assert_eq!(
            site.error().await,
            "HOST needs a valid token; set GH_ENTERPRISE_TOKEN (with GH_HOST, off github.com), or run `gh auth login --hostname HOST`"
        );
    }
}

#[tokio::test]
async fn an_api_address_with_a_login_or_another_scheme_is_refused() {
    let mut site = Site::with([]).await;
    for start in ["http://ann:secret@", "ftp://", ""] {
        site.options.api_url = Some(site.github.url().replace("http://", start));
        let error = site.error().await;
        assert!(
            error.contains("cannot be the address of GitHub's API") && !error.contains("secret"),
            "{error}"
        );
    }
    assert!(site.github.take_log().is_empty());
}
