//! Errors that name their cause and the next step, on one line.

use std::fmt::Display;
use std::path::PathBuf;

use tracing::debug;

const URLS: &str = if cfg!(feature = "cloud") { ", or an s3://, gs:// or az:// URL" } else { "" };

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a repository or a lake could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("{} is not a git repository; give the path or URL of a clone", .0.display())]
    NotARepository(PathBuf),
    #[error("{} has no commits on any branch; commit or fetch first", .0.display())]
    EmptyRepository(PathBuf),
    #[error("{} is a shallow clone, which lacks the history; run `git fetch --unshallow` in it (in GitHub Actions, check out with `fetch-depth: 0`)", .0.display())]
    ShallowClone(PathBuf),
    #[error("{} is a partial clone, which lacks old file contents; run `git fetch --refetch --no-filter` in it, or clone without --filter", .0.display())]
    PartialClone(PathBuf),
    #[error("{} uses {format}, which prlake cannot read; {remedy}", path.display())]
    UnsupportedRepository { path: PathBuf, format: &'static str, remedy: &'static str },
    #[error("no branch matches {wanted:?}; the repository has {known}")]
    UnknownBranch { wanted: String, known: String },
    #[error(
        "the upstream {wanted:?} is no remote, branch, folder or URL; the clone's remotes are: {remotes}. Add one with `git remote add -f NAME URL`, or give the URL"
    )]
    UnknownUpstream { wanted: String, remotes: String },
    #[error("the clone has no {wanted} of its remote {remote}; run `git fetch {remote}`, or check the name")]
    UnfetchedUpstream { wanted: String, remote: String },
    #[error(
        "{0} is the trunk itself; give --upstream another project's branch, or name the fork's own trunk with `prlake ingest --trunk`"
    )]
    UpstreamIsTrunk(String),
    #[error("{upstream} has no history in common with {trunk}, so this is no fork of it; check --upstream")]
    NoCommonHistory { upstream: String, trunk: String },
    #[error("the branch pattern {pattern:?} is not a valid glob: {cause}")]
    BadPattern { pattern: String, cause: String },
    #[error("{0:?} cannot name a repository; give 1 to 80 printable characters with --name")]
    BadName(String),
    #[error("the lake already holds another repository named {0}; choose a name for this one with --name")]
    NameTaken(String),
    #[error("could not {doing}: {cause}; check the clone with `git fsck`")]
    Git { doing: String, cause: String },
    #[error(
        "could not fetch {url}: {cause}; check the URL and your git credentials, or give the path of a clone"
    )]
    Fetch { url: String, cause: String },
    #[error("{0} cannot be a lake; give --lake a folder{URLS}")]
    UnsupportedLake(String),
    #[error("could not open the lake {lake}: {cause}")]
    LakeSetUp { lake: String, cause: String },
    #[error(
        "could not reach the lake {lake}: {cause}; {}",
        unless_busy(cause, "check its address and your credentials, and that the bucket exists")
    )]
    LakeUnreachable { lake: String, cause: String },
    #[error(
        "the store of {0} does not honour conditional put, so writers could overwrite each other; upgrade it, or write to another and copy the lake there"
    )]
    NoConditionalPut(String),
    #[error(
        "{lake} stopped answering during the commit, so it may or may not have it: {cause}; run the command again"
    )]
    CommitUnknown { lake: String, cause: String },
    #[error("could not write to the lake {}: {cause}; {}", lake.display(), unless_busy(cause, "check its permissions and free space, or choose another with --lake"))]
    LakeWrite { lake: PathBuf, cause: String },
    #[error(
        "could not read {file} in the lake: {cause}; `prlake verify` names the damage, and `prlake repair` mends it"
    )]
    LakeRead { file: String, cause: String },
    #[error("the lake has format version {found}, and this prlake reads up to {supported}; upgrade prlake")]
    NewerFormat { found: u32, supported: u32 },
    #[error("another writer changed {0} meanwhile, so nothing was committed; run the command again")]
    Fenced(String),
    #[error("{0:?} does not name a GitHub repository; give owner/name, host/owner/name or its URL")]
    BadSlug(String),
    #[error("{0} has no remote on GitHub; name its repository there with --github owner/name")]
    NoForge(String),
    #[error(
        "{0:?} cannot be the address of GitHub's API; give an https URL with no login or query, such as https://host/api/v3"
    )]
    BadApiUrl(String),
    #[error(
        "the lake's {repo} was read from {held}, which is another repository; choose a name for this one with --name"
    )]
    OtherForge { repo: String, held: String },
    #[error(
        "{host} needs a valid token; set {variable} (with GH_HOST, off github.com), or run `gh auth login --hostname {host}`"
    )]
    BadToken { host: String, variable: &'static str },
    #[error(
        "GitHub shows no repository {0}; check the name, and if it is private give a token that may read it"
    )]
    ForgeNotFound(String),
    #[error("{host} refused a request: {cause}; check the API's address and the token's permissions")]
    ForgeRefused { host: String, status: u16, cause: String },
    #[error(
        "the token may not read {part}; give it the permission \"{permission}: read\"{otherwise}, and run the command again"
    )]
    MissingPermission { part: &'static str, permission: &'static str, otherwise: &'static str },
    #[error(
        "could not connect to {host}: {cause}; waiting helps only if the network is down, so check the address, HTTPS_PROXY and the system's certificates"
    )]
    ForgeUnreachable { host: String, cause: String },
    #[error("{host} gave no usable answer: {cause}; run the command again to go on from here")]
    ForgeUnavailable { host: String, cause: String },
    #[error(
        "the rate limit of {host} is used up for {minutes} min; run the command again then to go on from here, or raise the setting github_wait_minutes"
    )]
    RateLimited { host: String, minutes: u64 },
    #[error("the ingest was cancelled, and nothing was committed")]
    Cancelled,
    #[error("the work was stopped: {0}; run the command again")]
    Stopped(#[from] tokio::task::JoinError),
    #[error("could not encode a table: {0}")]
    Arrow(#[from] arrow::error::ArrowError),
    #[error("could not encode a table: {0}")]
    Parquet(#[from] parquet::errors::ParquetError),
}

/// object_store keeps a reply's status only in its message.
fn unless_busy(cause: &str, advice: &'static str) -> &'static str {
    let is_busy = ["429", "500", "502", "503", "504"]
        .iter()
        .any(|status| cause.contains(&format!("status code: {status}")));
    if is_busy { "the store is busy or down, so wait, and run the command again" } else { advice }
}

/// Anything that can be the cause of an [`Error`]: another error, or a sentence.
pub trait Cause: Display + Into<Box<dyn std::error::Error>> {}

impl<T: Display + Into<Box<dyn std::error::Error>>> Cause for T {}

/// The text of `cause`, for a variant of [`Error`]. The variants cannot hold a source, so the causes
/// behind this one are logged here.
pub fn flatten(cause: impl Cause) -> String {
    let (text, error) = (cause.to_string(), cause.into());
    let sources = std::iter::successors(error.source(), |&source| source.source());
    let sources: Vec<String> = sources.map(ToString::to_string).collect();
    if !sources.is_empty() {
        debug!(error = text, ?sources, "the causes of an error");
    }
    text
}

pub(crate) fn unreadable<E: Cause>(file: impl Display) -> impl Fn(E) -> Error {
    move |cause| Error::LakeRead { file: file.to_string(), cause: flatten(cause) }
}
