//! Finds a sentence model on disk, and fetches it from a Hugging Face hub when asked.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use prlake_datasets::ingest::Progress;
use prlake_error::{Error, Result};

pub(super) const CONFIG: &str = "config.json";
pub(super) const TOKENIZER: &str = "tokenizer.json";
pub(super) const WEIGHTS: &str = "model.safetensors";
const FILES: [&str; 3] = [CONFIG, TOKENIZER, WEIGHTS];
const LONGEST_SILENCE: Duration = Duration::from_secs(300);

/// Where a hub's model is kept. `None` if `model` is not of the form `owner/name` or `owner/name@revision`.
fn cached(model: &str) -> Option<PathBuf> {
    let is_name = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let (owner, name) =
        model.split_once('/').filter(|(owner, name)| is_name(owner) && name.splitn(2, '@').all(is_name))?;
    Some(dirs::cache_dir()?.join("prlake").join("models").join(owner).join(name))
}

/// The folder that has the model: `model` itself if it is an absolute path, or the one it was fetched to.
pub(super) fn find(model: &str) -> Option<PathBuf> {
    let folder = if Path::new(model).is_absolute() { model.into() } else { cached(model)? };
    FILES.iter().all(|file| folder.join(file).is_file()).then_some(folder)
}

/// The folder that has the model, after fetching it from `hub` if need be.
pub async fn find_or_fetch(model: &str, hub: &str, progress: &dyn Progress) -> Result<PathBuf> {
    if let Some(folder) = find(model) {
        return Ok(folder);
    }
    let folder = cached(model).ok_or_else(|| {
        Error::Argument(format!(
            "embedding_model {model:?} is neither a hub's owner/name nor the absolute path of a folder with {}",
            FILES.join(", ")
        ))
    })?;
    std::fs::create_dir_all(&folder).map_err(Error::io(format!("create {}", folder.display())))?;
    let client = prlake_http_client::client(reqwest::Client::builder().read_timeout(LONGEST_SILENCE))?;
    progress.begin("model", FILES.len());
    let (name, revision) = model.split_once('@').unwrap_or((model, "main"));
    for file in FILES {
        let url = format!("{}/{name}/resolve/{revision}/{file}", hub.trim_end_matches('/'));
        tracing::info!(model, file, "fetching");
        download(&client, &url, &folder, file).await.map_err(|cause| {
            Error::NotFound(format!(
                "could not fetch {file} of {model}: {cause}; check the network, or set embedding_model to a folder"
            ))
        })?;
        progress.advance();
    }
    Ok(folder)
}

/// An interrupted download leaves no file.
async fn download(
    client: &reqwest::Client,
    url: &str,
    folder: &Path,
    name: &str,
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let mut reply = client.get(url).send().await?.error_for_status()?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    while let Some(chunk) = reply.chunk().await? {
        file.write_all(&chunk)?;
    }
    file.persist(folder.join(name))?;
    Ok(())
}
