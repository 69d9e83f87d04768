//! Finds the settings and dismissals that apply to a repository.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use prlake_datasets::git::{Mirror, is_url};
use prlake_datasets::ingest::{DISMISSALS_FILE, SETTINGS_FILE, TEAMS_FILE};
use prlake_datasets::lake::RepoState;
use prlake_error::{Error, Result};
use prlake_records::teams::{self, Member};
use prlake_records::text::{parse_toml, read_text};
use serde_json::{Map, Value};

use crate::schema::{Kind, Shape};
use crate::{Dismissal, Settings, dismissals};

/// A file's name for messages, and its text.
type NamedText = (String, String);

/// Where settings come from, beside the files that are committed to each repository's trunk.
/// A file on disk takes the place of the committed one.
#[derive(Debug, Clone, Default)]
pub struct Sources {
    folder: Option<PathBuf>,
    /// The git directory of the clone that `folder` is. Its files are then for that clone alone.
    clone: Option<PathBuf>,
    settings_file: Option<PathBuf>,
    variables: BTreeMap<String, String>,
    /// Whether the file on disk holds defaults for the committed one, instead of replacing it.
    is_default: bool,
}

impl Sources {
    /// Reads the files in `folder`, or at the root of the clone that it is in.
    pub fn in_folder(self, folder: &Path) -> Self {
        let mirror = Mirror::open(folder).ok();
        match mirror.as_ref().and_then(|mirror| Some((mirror.work_tree()?, mirror.git_dir()))) {
            Some((root, git_dir)) => Self { folder: Some(root.into()), clone: Some(git_dir.into()), ..self },
            None => Self { folder: Some(folder.into()), clone: None, ..self },
        }
    }

    /// Reads this file instead of any `prlake.toml`.
    pub fn with_settings_file(self, file: Option<PathBuf>) -> Self {
        Self { settings_file: file, ..self }
    }

    /// Treats the file on disk as defaults for many repositories. A key that a repository has committed
    /// overrides it.
    pub fn under_committed_files(self) -> Self {
        Self { is_default: true, ..self }
    }

    /// Reads the `PRLAKE_*` variables among these.
    pub fn with_variables(self, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let prefixed =
            variables.into_iter().filter(|(name, value)| name.starts_with("PRLAKE_") && !value.is_empty());
        Self { variables: prefixed.collect(), ..self }
    }

    /// The settings on disk and in variables, which are known before a lake is open. With a git
    /// directory, only those that are meant for that repository.
    pub fn local(&self, git_dir: Option<&Path>) -> Result<Settings> {
        let file =
            self.settings_path(git_dir.map_or(self.folder.as_deref(), |git_dir| self.folder_of(git_dir)));
        let mut settings = self.merge(file.as_deref().map(load).transpose()?)?;
        let Some(folder) = file.as_deref().and_then(Path::parent) else { return Ok(settings) };
        let lake = settings.lake.iter_mut().filter(|_| !self.variables.contains_key("PRLAKE_LAKE"));
        let repos = settings.repos.iter_mut().filter(|_| !self.variables.contains_key("PRLAKE_REPOS"));
        for path in lake.chain(repos).filter(|path| !path.contains("://") && !is_url(path)) {
            *path = folder.join(&path).to_string_lossy().into_owned();
        }
        Ok(settings)
    }

    /// The settings that the user gave, without those that came with a clone.
    #[doc(hidden)]
    pub fn user_settings(&self) -> Result<Settings> {
        let file = self.settings_path(self.folder.as_deref().filter(|_| self.clone.is_none()));
        self.merge(file.as_deref().map(load).transpose()?)
    }

    /// The file on disk in which the dismissals of a repository are looked for, and whether it
    /// is in that repository's own clone.
    pub fn dismissals_file(&self, state: &RepoState) -> Option<(PathBuf, bool)> {
        let mirror = &state.source.mirror;
        let is_its_clone = |_: &&Path| {
            self.clone.iter().flat_map(|clone| Mirror::open(clone)).any(|clone| clone.is_clone_of(mirror))
        };
        let folder = self.folder_of(mirror).or_else(|| self.folder.as_deref().filter(is_its_clone))?;
        Some((folder.join(DISMISSALS_FILE), self.clone.is_some()))
    }

    /// The settings that hold for a repository.
    #[doc(hidden)]
    pub fn settings_of(&self, repo: &str, state: &RepoState) -> Result<Settings> {
        let on_disk = self.settings_path(self.folder_of(&state.source.mirror));
        let committed =
            if self.is_default { on_disk_or_committed(None, SETTINGS_FILE, repo, state)? } else { None };
        self.merge(on_disk_or_committed(on_disk, SETTINGS_FILE, repo, state)?.into_iter().chain(committed))
    }

    /// The dismissals that hold for a repository.
    #[doc(hidden)]
    pub fn dismissals_of(&self, repo: &str, state: &RepoState) -> Result<Vec<Dismissal>> {
        let on_disk = self.dismissals_file(state).map(|file| file.0).filter(|path| path.exists());
        let (origin, text) = on_disk_or_committed(on_disk, DISMISSALS_FILE, repo, state)?.unwrap_or_default();
        let mut dismissals = dismissals::parse(&text).map_err(|cause| Error::Settings { origin, cause })?;
        dismissals.retain(|entry| entry.repo.as_deref().is_none_or(|named| named == repo));
        Ok(dismissals)
    }

    /// The teams that hold for a repository.
    #[doc(hidden)]
    pub fn teams_of(&self, repo: &str, state: &RepoState) -> Result<Vec<Member>> {
        let on_disk = self.folder_of(&state.source.mirror).map(|folder| folder.join(TEAMS_FILE));
        let own = on_disk_or_committed(on_disk.filter(|path| path.exists()), TEAMS_FILE, repo, state)?;
        let file = match own {
            Some(own) => Some(own),
            None => {
                let is_in_file = !self.variables.contains_key("PRLAKE_TEAMS_FILE");
                let folder = self
                    .settings_file
                    .as_deref()
                    .and_then(Path::parent)
                    .filter(|_| is_in_file)
                    .unwrap_or(Path::new(""));
                self.user_settings()?.teams_file.map(|path| load(&folder.join(path))).transpose()?
            }
        };
        Ok(file.map(|(origin, text)| teams::parse(&origin, &text)).transpose()?.unwrap_or_default())
    }

    fn folder_of(&self, git_dir: &Path) -> Option<&Path> {
        self.folder.as_deref().filter(|_| self.clone.as_ref().is_none_or(|clone| clone == git_dir))
    }

    fn settings_path(&self, folder: Option<&Path>) -> Option<PathBuf> {
        self.settings_file
            .clone()
            .or(folder.map(|folder| folder.join(SETTINGS_FILE)).filter(|path| path.exists()))
    }

    fn merge(&self, files: impl IntoIterator<Item = NamedText>) -> Result<Settings> {
        static SHAPE: LazyLock<Shape> = LazyLock::new(Settings::shape);
        let shape = &*SHAPE;
        let mut layers: Vec<_> =
            files.into_iter().map(|(origin, text)| (origin, parse_toml(&text))).collect();
        for field in &shape.fields {
            let name = format!("PRLAKE_{}", field.name.to_uppercase());
            if let Some(text) = self.variables.get(&name) {
                let is_split = field.is_list && field.kind == Kind::Text;
                let value =
                    if is_split { text.split(',').map(str::trim).collect() } else { text.as_str().into() };
                layers.push((name, Ok(Map::from_iter([(field.name.clone(), value)]))));
            }
        }
        let mut keys = Map::new();
        for (origin, layer) in layers {
            let layer = layer.and_then(|layer| shape.clean("setting", layer)).and_then(check_patterns);
            keys.extend(layer.map_err(|cause| Error::Settings { origin, cause })?);
        }
        shape.read("setting", keys).map_err(Error::Argument)
    }
}

fn on_disk_or_committed(
    on_disk: Option<PathBuf>,
    name: &str,
    repo: &str,
    state: &RepoState,
) -> Result<Option<NamedText>> {
    match (on_disk, state.source.committed_files.get(name)) {
        (Some(path), _) => load(&path).map(Some),
        (None, text) => Ok(text.map(|text| (format!("{name} on the trunk of {repo}"), text.clone()))),
    }
}

fn load(path: &Path) -> Result<NamedText> {
    let text = File::open(path).and_then(read_text).map_err(Error::io(format!("read {}", path.display())))?;
    Ok((path.display().to_string(), text))
}

/// An empty pattern would match everything, where a person means "none".
fn check_patterns(mut keys: Map<String, Value>) -> Result<Map<String, Value>, String> {
    for (key, value) in keys.iter_mut().filter(|(key, _)| key.ends_with("_pattern")) {
        if value == "" {
            *value = r"[^\s\S]".into();
        }
        regex::Regex::new(value.as_str().unwrap_or_default()).map_err(|cause| {
            let cause = cause.to_string();
            format!(
                "{key} is not a regular expression ({})",
                cause.lines().last().unwrap_or_default().trim_start_matches("error: ")
            )
        })?;
    }
    Ok(keys)
}
