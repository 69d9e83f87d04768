//! Brings a lake up to date with a git repository.
//!
//! The commit graph is read whole each time, and the tables made from it are compared with the
//! lake's partition by partition. Diffs and file contents are read only where the lake lacks them.

mod aliases;
mod branches;
mod commit_files;
mod diffs;
mod forge;
mod other_branches;
mod rows;
mod sink;
mod stored;
mod trees;
mod workers;

use std::hash::{Hash, Hasher};

use prlake_lake::lake::{Lake, Partition, RepoState, Source, Writer, check_name};
use prlake_lake::tables::{self, Partitioning, Row, Timestamp};
use prlake_lake::{Error, Progress, Result};
use tokio::runtime::Handle;
use tracing::info;
use xxhash_rust::xxh3::Xxh3;

use crate::history::{self, Graph, Releases};
use crate::repository::Mirror;
use crate::repository::attributes::Attributes;
use crate::repository::refs::{LONGEST_BRANCH_IDLE, Refs};
use crate::repository::upstream::{self, UpstreamTip};
use workers::Workers;

/// The settings file, at the root of a repository.
pub const SETTINGS_FILE: &str = "prlake.toml";
/// The file of dismissed backports.
pub const DISMISSALS_FILE: &str = ".prlake/dismissals.toml";
/// The file that puts people in teams.
pub const TEAMS_FILE: &str = ".prlake/teams.csv";
/// The settings whose values are secret. They are removed from the settings that a snapshot stores.
pub const SECRET_SETTINGS: &[&str] = &["github_token", "rerank_token"];

/// Raise this when the same diff would give different rows. Lakes then read their diffs again.
const READER_VERSION: u32 = 5;
/// Raise this when the same commits would give different rows. The next ingest then writes those, and reads no diff again.
const HISTORY_VERSION: u32 = 1;

/// What to ingest. The trunk, branches and upstream that are named are remembered for later runs.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The repository's name in the lake.
    pub name: Option<String>,
    /// The trunk, if it is not the default branch.
    pub trunk: Option<String>,
    /// Globs of release branches, beside those that are found by name.
    pub branches: Vec<String>,
    /// For a fork, the project that it takes fixes from: a remote or `remote/branch`, or else a path or URL with any
    /// `#branch`. Each ingest fetches a URL.
    pub upstream: Option<String>,
    /// Read only the diffs from this time on. What the lake already has is kept.
    pub since: Option<Timestamp>,
    /// Without `since`, keep the bound of the last run instead of reading everything.
    pub keep_since: bool,
    /// Read everything again, and forget the trunk, branches, upstream and bound of earlier runs.
    pub rebuild: bool,
}

/// What an ingest did.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Summary {
    /// The repository's name in the lake.
    pub repo: String,
    /// The trunk, then the release branches.
    pub branches: Vec<String>,
    /// The upstream branch, in a fork.
    pub upstream: Option<String>,
    /// Whether the lake changed.
    pub is_changed: bool,
    /// How many commits the lake has.
    pub commits: u64,
    /// How many changes had their diff read in this run.
    pub diffs_read: usize,
    /// How many files in those diffs are absent from the clone or too large.
    pub unread_files: i64,
}

/// Ingests `mirror` into `lake`. This blocks, and uses all cores.
pub fn ingest(
    mirror: &Mirror,
    lake: &Lake,
    options: &Options,
    runtime: &Handle,
    progress: &dyn Progress,
) -> Result<Summary> {
    ingest_with(mirror, lake, options, runtime, progress, &|_| Ok(()))
}

/// The same, where `before_commit` may add to what is committed.
pub fn ingest_with(
    mirror: &Mirror,
    lake: &Lake,
    options: &Options,
    runtime: &Handle,
    progress: &dyn Progress,
    before_commit: &dyn Fn(&mut Writer) -> Result<()>,
) -> Result<Summary> {
    let find_upstream = |wanted: &str| {
        progress.begin("upstream", 0);
        upstream::find(mirror, wanted)
    };
    let as_fork = |upstream: &Option<UpstreamTip>| {
        upstream.iter().try_fold(mirror.clone(), |mirror, upstream| mirror.with_upstream(&upstream.source))
    };
    let mut upstream = options.upstream.as_deref().map(find_upstream).transpose()?;
    let repo = match &options.name {
        Some(name) => name.clone(),
        None => runtime
            .block_on(lake.name_of_mirror(mirror.git_dir()))?
            .unwrap_or(as_fork(&upstream)?.default_name()),
    };
    check_name(&repo)?;
    let stored = runtime.block_on(lake.repo(&repo))?;
    if upstream.is_none() && !options.rebuild {
        let remembered = stored.as_ref().and_then(|state| state.source.upstream.as_ref());
        upstream = remembered.map(|known| find_upstream(&known.location)).transpose()?;
    }
    let mirror = &as_fork(&upstream)?;
    let (refs, source) = plan(mirror, options, upstream.as_ref(), stored.as_ref())?;
    let mut branches: Vec<String> = refs.branches.iter().map(|tip| tip.name.clone()).collect();
    let mut summary =
        Summary { repo, upstream: branches.pop_if(|_| upstream.is_some()), branches, ..Summary::default() };
    if let Some(state) = stored.filter(|state| state.source.fingerprint == source.fingerprint)
        && !options.rebuild
        && state.has_terms()
        && !runtime.block_on(lake.is_being_written(&summary.repo))?
    {
        summary.commits = state.files(tables::Commit::TABLE).iter().map(|file| file.rows).sum();
        info!(repo = summary.repo, commits = summary.commits, "the lake is up to date");
        return Ok(summary);
    }

    let mut writer =
        Writer::begin(lake, &summary.repo, runtime.clone(), &|holder| progress.waiting_for(holder))?;
    progress.go_on()?;
    // The refs may have moved, and another writer finished, during the wait.
    let was_ingested = !writer.state.source.roots.is_empty();
    let (refs, mut source) = plan(mirror, options, upstream.as_ref(), Some(&writer.state))?;
    info!(repo = summary.repo, branches = refs.branches.len(), tags = refs.tags.len(), "ingesting");
    progress.begin("commits", 0);
    // Loading the vocabulary takes as long as reading the commits.
    std::thread::spawn(|| prlake_text::token_count(""));
    let attributes = Attributes::at(&mirror.handle(), refs.branches[0].id);
    let mut hasher = Xxh3::new();
    attributes.hash(&mut hasher);
    source.attributes = (!attributes.is_empty()).then(|| format!("{:016x}", hasher.finish()));
    let (workers, earlier) = (Workers::new(mirror, attributes), &writer.state.source);
    if options.rebuild || earlier.reader_version != READER_VERSION || earlier.attributes != source.attributes
    {
        for table in tables::FROM_GIT {
            writer.files_mut(table).clear();
        }
        writer.state.drop_ledger();
    }
    let mut graph = Graph::read(mirror, &refs.branches, &stored::commit_ids(&writer)?)?;
    info!(commits = graph.nodes.len(), "read the commit graph");
    source.roots = graph.roots();
    if was_ingested && !source.roots.iter().any(|root| writer.state.source.roots.contains(root)) {
        return Err(Error::NameTaken(summary.repo));
    }

    if let Some(at) = refs.upstream_at()
        && !graph
            .nodes
            .iter()
            .enumerate()
            .any(|(node, own)| own.first_branch < at && graph.contains(at, node))
    {
        let [upstream, trunk] = [at, 0].map(|branch| refs.branches[branch].name.clone());
        return Err(Error::NoCommonHistory { upstream, trunk });
    }

    let pulls = forge::closed_pulls(&writer)?;
    let merges = history::place_pulls(&mut graph, &refs, &pulls);
    let changes = history::landed_changes(&graph, &refs, &pulls, &merges);
    info!(changes = changes.len(), closed_prs = pulls.len(), "grouped commits into changes");
    let (read, links_and_releases) = std::thread::scope(|threads| {
        let links_and_releases = threads.spawn(|| {
            (
                history::links(&graph, &changes, &refs, mirror.project().as_deref()),
                Releases::read(&mirror.handle(), &refs, &graph),
            )
        });
        let wanted = diffs::wanted(&refs, &graph, &changes, source.since);
        let mut read = stored::keep_wanted(&mut writer, &graph, &wanted)?;
        (summary.diffs_read, summary.unread_files) =
            diffs::read_missing(&mut writer, &workers, &graph, &wanted, &mut read, progress)?;
        source.committed_files = trees::write(&mut writer, &workers, &refs, &graph, progress)?;
        Ok::<_, Error>((
            read,
            links_and_releases.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        ))
    })?;
    drop(workers);
    progress.begin("tables", 0);
    info!(
        links = links_and_releases.0.len(),
        releases = links_and_releases.1.rows.len(),
        "writing the tables of the history"
    );
    aliases::write(&mut writer)?;
    other_branches::write(&mut writer, &mirror.handle(), &refs, &graph)?;
    rows::write(&mut writer, &refs, &graph, &changes, links_and_releases, read)?;
    let url = forge::web_address(mirror, Some(&writer.state));
    branches::write(&mut writer, &refs, &graph, url)?;

    let (trunk, tip) = (&refs.branches[0].name, &graph.nodes[graph.tips[0]]);
    for table in tables::FROM_GIT {
        writer.compact(table)?;
        let partition = match table.partitioning {
            Partitioning::Repo => Partition::default(),
            Partitioning::Branch => Partition::of_branch(trunk),
            Partitioning::BranchYear => Partition::of_year(trunk, tip.year()),
        };
        writer.ensure_one_file(table, &partition)?;
    }
    source.ingested_at = Some(chrono::Utc::now());
    writer.state.source = source;
    summary.commits = graph.nodes.len() as u64;
    drop(changes);
    drop(graph);
    progress.go_on()?;
    before_commit(&mut writer)?;
    progress.go_on()?;
    writer.commit()?;
    info!(
        repo = summary.repo,
        diffs_read = summary.diffs_read,
        unread_files = summary.unread_files,
        "ingested"
    );
    Ok(Summary { is_changed: true, ..summary })
}

/// Joins the options with what the lake remembers, and reads the refs that they select.
fn plan(
    mirror: &Mirror,
    options: &Options,
    upstream: Option<&UpstreamTip>,
    state: Option<&RepoState>,
) -> Result<(Refs, Source)> {
    let stored =
        state.map(|state| &state.source).filter(|stored| !options.rebuild && !stored.roots.is_empty());
    let mut source = stored.cloned().unwrap_or_default();
    source.since = match (options.since, stored) {
        (Some(since), Some(stored)) => stored.since.map(|earlier| earlier.min(since)),
        (Some(since), None) => Some(since),
        (None, _) => source.since.filter(|_| options.keep_since),
    };
    source.trunk = options.trunk.clone().or(source.trunk);
    let refs = Refs::read(mirror, source.trunk.as_deref(), &options.branches, &source.branches, upstream)?;
    source.upstream = upstream.map(|tip| tip.source.clone());
    source.branches.extend(options.branches.iter().cloned());
    (source.other_trunks, source.branch_aliases) = (refs.other_trunks.clone(), refs.aliases.clone());
    source.mirror = mirror.git_dir().to_owned();
    source.reader_version = READER_VERSION;

    let mut hasher = Xxh3::new();
    (
        &refs,
        &source.mirror,
        &source.trunk,
        &source.branches,
        source.since,
        state.map(forge::version).unwrap_or_default(),
        forge::web_address(mirror, state),
        (READER_VERSION, HISTORY_VERSION),
        env!("CARGO_PKG_VERSION"),
    )
        .hash(&mut hasher);
    source.fingerprint = format!("{:016x}", hasher.finish());
    Ok((refs, source))
}
