//! The tokens file. It holds each token's hash and grants, and is read again for every question.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use prlake_error::{Error, Result};
use prlake_records::names::suggestion;
use prlake_records::text::{parse_toml, read_text};
use prlake_script::Grant;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use uuid::Uuid;

/// One entry of the tokens file.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Token {
    /// What it is called.
    pub name: String,
    sha256: String,
    /// Each is `REPO:BRANCH`.
    pub grants: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TokensToml {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    token: Vec<Token>,
}

type Tokens = Vec<(Token, Grant)>;

/// The tokens file.
pub struct TokenFile {
    path: PathBuf,
    /// The text that was last read, or why there was none, and the tokens that it gave.
    last: Mutex<(Result<String, String>, Tokens)>,
}

/// A token is 244 random bits, so a slow hash would add nothing.
fn hash(secret: &str) -> String {
    format!("{:x}", Sha256::digest(secret))
}

fn grant(rules: &[String]) -> Result<Grant> {
    let pairs = rules.iter().map(|rule| {
        // No branch's name has a colon.
        let pair = rule.rsplit_once(':').map(|(repo, branch)| (repo.trim(), branch.trim()));
        pair.filter(|(repo, branch)| !repo.is_empty() && !branch.is_empty()).ok_or_else(|| {
            Error::Argument(format!(
                "the grant {rule:?} is not REPO:BRANCH; write it as in 'acme/*:main' or '*:*'"
            ))
        })
    });
    Grant::new(pairs.collect::<Result<Vec<_>>>()?)
}

impl TokenFile {
    /// The file at this path. It need not exist yet.
    pub fn at(path: PathBuf) -> Self {
        Self { path, last: Mutex::new((Ok(String::new()), Vec::new())) }
    }

    fn text(&self) -> Result<String> {
        File::open(&self.path).and_then(read_text).map_err(Error::io(format!("read {}", self.path.display())))
    }

    fn parse(&self, text: &str) -> Result<Tokens> {
        let invalid = |cause: String| Error::Settings { origin: self.path.display().to_string(), cause };
        let contents: TokensToml = serde_json::from_value(parse_toml(text).map_err(invalid)?.into())
            .map_err(|cause| invalid(cause.to_string()))?;
        let with_grant = |token: Token| {
            if token.sha256.len() != 64 || !token.sha256.bytes().all(|digit| digit.is_ascii_hexdigit()) {
                let name = token.name;
                return Err(invalid(format!(
                    "the sha256 of {name:?} is not 64 hex digits; add the token again"
                )));
            }
            let grant = grant(&token.grants).map_err(|cause| invalid(cause.to_string()))?;
            Ok((token, grant))
        };
        contents.token.into_iter().map(with_grant).collect()
    }

    /// Each token, with what it may read.
    pub fn read(&self) -> Result<Tokens> {
        self.parse(&self.text()?)
    }

    /// A token's name, and what it may read. A file that is missing or wrong has no token.
    pub(crate) fn find(&self, secret: &str) -> Option<(String, Grant)> {
        let text = self.text().map_err(|error| error.to_string());
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if last.0 != text {
            let tokens = text.clone().and_then(|text| self.parse(&text).map_err(|error| error.to_string()));
            let tokens = tokens.inspect_err(|cause| tracing::error!("nobody is admitted: {cause}"));
            *last = (text, tokens.unwrap_or_default());
        }
        let hash = hash(secret);
        last.1
            .iter()
            .find(|(token, _)| token.sha256.eq_ignore_ascii_case(&hash))
            .map(|(token, grant)| (token.name.clone(), grant.clone()))
    }

    /// Returns the new token.
    pub fn add(&self, name: String, grants: Vec<String>) -> Result<String> {
        grant(&grants)?;
        if name.trim().is_empty() || name.contains(char::is_control) {
            return Err(Error::Argument("give the token a name of printable characters".into()));
        }
        let secret = format!("prlake_{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple());
        self.edit(|tokens| {
            if tokens.iter().any(|token| token.name == name) {
                return Err(Error::Argument(format!("there is a token {name:?} already; remove it first")));
            }
            tokens.push(Token { name, sha256: hash(&secret), grants });
            Ok(())
        })?;
        Ok(secret)
    }

    /// Removes the token of this name.
    pub fn remove(&self, name: &str) -> Result<()> {
        self.edit(|tokens| {
            if tokens.extract_if(.., |token| token.name == name).count() > 0 {
                return Ok(());
            }
            let hint = match &tokens[..] {
                [] => format!("{} has none", self.path.display()),
                known => suggestion(name, known.iter().map(|token| token.name.as_str())),
            };
            Err(Error::NotFound(format!("there is no token {name:?}; {hint}")))
        })
    }

    fn edit(&self, change: impl FnOnce(&mut Vec<Token>) -> Result<()>) -> Result<()> {
        let failed = Error::io(format!("write {}", self.path.display()));
        let path = self.path.canonicalize().or_else(|_| std::path::absolute(&self.path)).map_err(&failed)?;
        let folder = path.parent().unwrap_or(Path::new("."));
        // Without the lock, an `add` that races with a `remove` could bring the removed token back.
        let _lock = File::open(folder).ok().filter(|folder| folder.lock().is_ok());
        let stored = if path.exists() { self.read()? } else { Vec::new() };
        let mut contents = TokensToml { token: stored.into_iter().map(|(token, _)| token).collect() };
        change(&mut contents.token)?;
        let replace = || {
            // A temporary file is readable by its owner alone.
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(toml::to_string(&contents).map_err(std::io::Error::other)?.as_bytes())?;
            file.as_file().sync_all()?;
            file.persist(&path)?;
            Ok(())
        };
        replace().map_err(failed)
    }
}
