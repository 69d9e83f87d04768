//! Reads the profile in `~/.aws`, which `object_store` leaves to its callers.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fs};

use object_store::aws::AmazonS3ConfigKey as Key;

const PLACE: [(&str, Key); 2] = [("region", Key::Region), ("endpoint_url", Key::Endpoint)];
const KEYS: [(&str, Key); 3] = [
    ("aws_access_key_id", Key::AccessKeyId),
    ("aws_secret_access_key", Key::SecretAccessKey),
    ("aws_session_token", Key::Token),
];
const LOGINS: [&str; 5] = ["login_session", "sso_session", "sso_start_url", "role_arn", "credential_process"];

/// The settings of the profile in `AWS_PROFILE`, or of the default one. With `has_keys`, the environment
/// has keys, and they override the profile's.
pub(super) fn read(has_keys: bool) -> Result<Vec<(Key, String)>, String> {
    let named = env::var("AWS_PROFILE").ok().filter(|name| !name.is_empty());
    let name = named.as_deref().unwrap_or("default");
    let mut values = BTreeMap::new();
    for (variable, file) in [("AWS_CONFIG_FILE", "config"), ("AWS_SHARED_CREDENTIALS_FILE", "credentials")] {
        let usual = || Some(env::home_dir()?.join(".aws").join(file));
        let bytes =
            env::var_os(variable).map(PathBuf::from).or_else(usual).and_then(|path| fs::read(path).ok());
        values.extend(section(&prlake_text::decode::file(&bytes.unwrap_or_default()), name));
    }
    if !has_keys && LOGINS.iter().any(|&login| values.contains_key(login)) {
        return Err(format!(
            "the profile {name} needs a login; run `eval \"$(aws configure export-credentials --format env)\"` first"
        ));
    } else if !has_keys && named.is_some() && values.is_empty() {
        return Err(format!("~/.aws has no profile {name}; check AWS_PROFILE"));
    }
    let wanted = PLACE.iter().chain(KEYS.iter().filter(|_| !has_keys));
    Ok(wanted.filter_map(|&(name, key)| Some((key, values.remove(name)?))).collect())
}

/// The keys below `[name]` or `[profile name]`.
fn section(text: &str, name: &str) -> Vec<(String, String)> {
    let (mut is_inside, mut values) = (false, Vec::new());
    for line in text.split(['\r', '\n']).map(str::trim) {
        if let Some((heading, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            is_inside = heading.trim().trim_start_matches("profile ").trim() == name;
        } else if let Some((key, value)) = line.split_once('=').filter(|_| is_inside) {
            // No value that is used has a space or a quote, so what follows one is a comment.
            let value = value.split_whitespace().next().unwrap_or_default().trim_matches(['"', '\'']);
            if !value.is_empty() {
                values.push((key.trim().to_lowercase(), value.to_owned()));
            }
        }
    }
    values
}
