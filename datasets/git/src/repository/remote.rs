//! Keeps a bare clone of a URL in a cache. The `git` program does the transfer, so that the user's
//! credential helpers, SSH settings and proxies all apply.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::thread;
use std::time::Duration;

use prlake_lake::forge::{PUBLIC_HOST, host_and_port, is_tenant, main_host};
use prlake_lake::{Error, Result};
use prlake_text::decode;
use tracing::info;
use xxhash_rust::xxh3::xxh3_64;

const SCHEMES: [&str; 5] = ["https://", "http://", "ssh://", "git://", "file://"];

/// Whether `source` is a URL or has the form `user@host:path`.
pub fn is_url(source: &str) -> bool {
    let is_scp = source.split_once(':').is_some_and(|(host, _)| host.contains('@') && !host.contains('/'));
    SCHEMES.iter().any(|scheme| source.starts_with(scheme)) || (is_scp && !Path::new(source).exists())
}

/// `owner/name` from the URL of a repository on a server.
pub fn name_from_url(url: &str) -> Option<String> {
    let path = match url.split_once("://") {
        Some(("file", _)) => return None,
        Some((_, rest)) => rest.split_once('/')?.1,
        None => url.split_once(':').filter(|(host, _)| host.len() > 1 && !host.contains('/'))?.1,
    };
    let path = path.split(['?', '#']).next()?.trim_matches('/');
    let parts: Vec<&str> =
        path.strip_suffix(".git").unwrap_or(path).split('/').filter(|part| !part.is_empty()).collect();
    Some(parts[parts.len().saturating_sub(2)..].join("/")).filter(|name| !name.is_empty())
}

/// The address of a repository's web pages, from its git URL. It is safe in a Markdown link.
pub fn web_address(url: &str) -> Option<String> {
    let with_scheme =
        if url.contains("://") { url.to_owned() } else { format!("ssh://{}", url.replacen(':', "/", 1)) };
    let parsed = url::Url::parse(&with_scheme).ok().filter(|_| name_from_url(url).is_some())?;
    let scheme = if parsed.scheme() == "http" { "http" } else { "https" };
    let path = parsed.path().trim_matches('/');
    let address =
        format!("{scheme}://{}/{}", main_host(&host_and_port(&parsed)?), path.trim_end_matches(".git"));
    address.chars().all(|c| c.is_ascii_alphanumeric() || "-._~/:+%".contains(c)).then_some(address)
}

/// The URL with the host that its SSH alias stands for, such as `github-work`. `ssh -G` only reads the settings.
pub(super) fn without_ssh_alias(url: String) -> String {
    let resolved = || {
        let parsed =
            gix::url::parse(url.as_str()).ok().filter(|parsed| parsed.scheme == gix::url::Scheme::Ssh)?;
        let alias = parsed.host().filter(|host| *host != PUBLIC_HOST)?;
        let mut ssh = Command::new("ssh");
        let printed = ssh.args(["-G", "--", alias]).stdin(Stdio::null()).output().ok()?;
        let printed = decode::text(&printed.stdout);
        let host = main_host(printed.lines().find_map(|line| line.strip_prefix("hostname "))?);
        // A server's own name may stand for its address, which its web pages do not answer to.
        let is_alias = !alias.contains('.') || host == PUBLIC_HOST || is_tenant(&host);
        is_alias.then(|| format!("ssh://git@{host}/{}", decode::text(&parsed.path).trim_start_matches('/')))
    };
    resolved().unwrap_or(url)
}

/// Where prlake keeps what it can make again, such as the clones of URLs.
pub fn cache_folder() -> PathBuf {
    dirs::cache_dir().unwrap_or_else(std::env::temp_dir).join("prlake")
}

/// A URL may carry a token, which must reach neither the disk nor a message.
pub fn without_credentials(url: &str) -> String {
    match url::Url::parse(url) {
        Ok(mut parsed) if parsed.scheme().starts_with("http") => {
            parsed.set_password(None).and(parsed.set_username("")).ok();
            parsed.into()
        }
        _ => url.to_owned(),
    }
}

/// Clones or fetches `url` into a folder below `cache`, and returns that folder.
pub fn fetch(url: &str, cache: &Path, show_progress: bool) -> Result<PathBuf> {
    fetch_until(url, cache, show_progress, &|| false)
}

/// Runs a command to its end, or until `is_stopped`.
fn run(command: &mut Command, is_stopped: &dyn Fn() -> bool) -> io::Result<Output> {
    fn gather(stream: Option<impl Read + Send + 'static>) -> thread::JoinHandle<Vec<u8>> {
        thread::spawn(|| {
            let mut bytes = Vec::new();
            stream.map(|mut stream| stream.read_to_end(&mut bytes));
            bytes
        })
    }
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let (stdout, stderr) = (gather(child.stdout.take()), gather(child.stderr.take()));
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(Output {
                status,
                stdout: stdout.join().unwrap_or_default(),
                stderr: stderr.join().unwrap_or_default(),
            });
        }
        if is_stopped() {
            child.kill()?;
            return Ok(Output {
                status: child.wait()?,
                stdout: Vec::new(),
                stderr: b"it was stopped".into(),
            });
        }
        thread::sleep(Duration::from_millis(5));
    }
}

/// Like [`fetch`], but ends git once `is_stopped`.
pub fn fetch_until(
    url: &str,
    cache: &Path,
    show_progress: bool,
    is_stopped: &dyn Fn() -> bool,
) -> Result<PathBuf> {
    let public = without_credentials(url);
    let failed = |cause: String| Error::Fetch { url: public.clone(), cause: cause.replace(url, &public) };
    let parent = cache.join(format!("{:016x}", xxh3_64(public.as_bytes())));
    let last = public.trim_end_matches('/').rsplit(['/', ':']).find(|part| !part.starts_with('.'));
    let folder = parent.join(format!("{}.git", last.unwrap_or("repo").trim_end_matches(".git")));
    let lock = fs::create_dir_all(&folder).and_then(|()| File::create(parent.join("lock")));
    let _lock = lock
        .and_then(|lock| lock.lock().map(|()| lock))
        .map_err(|cause| failed(format!("the cache {} is not writable ({cause})", cache.display())))?;

    let git = |arguments: &[&str], shows_stderr: bool| {
        let mut command = Command::new("git");
        // A server that stalls must not hold up a worker's other repositories.
        command.args(["-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=300"]);
        // The defaults are settings, and prlake reads neither SHA-256 nor reftable.
        command.env("GIT_DEFAULT_HASH", "sha1").env("GIT_DEFAULT_REF_FORMAT", "files");
        command.arg("--git-dir").arg(&folder).args(arguments).stdin(Stdio::null());
        command.stderr(if shows_stderr { Stdio::inherit() } else { Stdio::piped() });
        let done = run(&mut command, is_stopped)
            .map_err(|cause| failed(format!("the git program did not start ({cause})")))?;
        if !done.status.success() {
            let stderr = decode::text(&done.stderr);
            let line = stderr.lines().find_map(|line| line.strip_prefix("fatal: ")).or(stderr.lines().next());
            return Err(failed(line.unwrap_or("git failed").to_owned()));
        }
        Ok(decode::text(&done.stdout))
    };
    // The URL is not logged, since it may hold credentials.
    info!(folder = %folder.display(), "fetching into the cached clone");
    git(&["init", "--quiet", "--bare"], false)?;
    git(&["config", "--", "remote.origin.url", &public], false)?;
    let head = git(&["ls-remote", "--symref", "--", url, "HEAD"], false)?;
    let verbosity = if show_progress { "--progress" } else { "--quiet" };
    let refs = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];
    git(
        &["fetch", verbosity, "--prune", "--no-write-fetch-head", "--", url, refs[0], refs[1]],
        show_progress,
    )?;
    if let Some(default) = head.strip_prefix("ref: refs/heads/").and_then(|rest| rest.split('\t').next()) {
        git(&["symbolic-ref", "HEAD", &format!("refs/heads/{default}")], false)?;
    }
    Ok(folder)
}

#[cfg(test)]
mod tests {
    use super::web_address;

    #[test]
    fn a_git_url_gives_the_address_of_its_pages() {
        for url in [
            "https://github.com/acme/tool.git",
            "https://me:secret@github.com/acme/tool/",
            "git@github.com:acme/tool.git",
            "ssh://git@ssh.github.com:443/acme/tool",
        ] {
            assert_eq!(web_address(url).as_deref(), Some("https://github.com/acme/tool"), "{url}");
        }
        for url in ["/srv/tool.git", "../tool", "file:///srv/tool", "https://example.org/a)[b](c"] {
            assert_eq!(web_address(url), None, "{url}");
        }
    }
}
