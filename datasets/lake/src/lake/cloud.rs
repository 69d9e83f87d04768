//! Opens the bucket that a URL names, with the credentials and endpoint of the environment.

use std::env;
use std::sync::Arc;
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::azure::{AzureConfigKey, MicrosoftAzureBuilder};
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{BackoffConfig, ClientConfigKey, ObjectStore, RetryConfig};
use url::Url;

use super::aws_profile;
use crate::{Error, Result, flatten};

type Opened = Result<Box<dyn ObjectStore>, Box<dyn std::error::Error>>;

/// `None` if the scheme is not a cloud's.
pub(super) fn open(url: &Url) -> Result<Option<Arc<dyn ObjectStore>>> {
    let open = match url.scheme() {
        "s3" | "s3a" => s3,
        "gs" => google,
        "az" | "abfs" | "abfss" => azure,
        _ => return Ok(None),
    };
    let store = || -> Opened {
        // In `abfs://container@account.dfs.core.windows.net`, the user is the container.
        if url.password().is_some() || url.query().is_some() || url.fragment().is_some() {
            return Err("its URL may hold only a bucket and a path; give credentials in variables".into());
        } else if url.host_str().is_none_or(str::is_empty) {
            return Err("its URL names no bucket; write it as s3://bucket/path".into());
        }
        Ok(Box::new(PrefixStore::new(open(url)?, Path::from_url_path(url.path())?)))
    };
    let lake = super::without_secrets(url.as_str());
    store().map(|store| Some(store.into())).map_err(|cause| Error::LakeSetUp { lake, cause: flatten(cause) })
}

/// Tries for about 15 seconds, which outlasts a short outage or a throttle. The default of three minutes looks like a hang
/// when the endpoint is mistyped. Each pause is at least the second that Google wants between two writes of a file.
fn retries() -> RetryConfig {
    let backoff = BackoffConfig {
        init_backoff: Duration::from_secs(1),
        max_backoff: Duration::from_millis(1300),
        base: 2.0,
    };
    RetryConfig { backoff, max_retries: 12, retry_timeout: Duration::from_secs(60) }
}

/// Whether the endpoint is plain `http://`, which the clouds' own tools accept without an extra option.
fn is_plain(endpoint: Option<String>) -> bool {
    endpoint.is_some_and(|endpoint| endpoint.starts_with("http://"))
}

fn s3(url: &Url) -> Opened {
    use AmazonS3ConfigKey as Key;
    let mut builder = AmazonS3Builder::from_env().with_url(url.as_str()).with_retry(retries());
    let has_keys = builder.get_config_value(&Key::AccessKeyId).is_some();
    for (key, value) in aws_profile::read(has_keys)? {
        let is_given = |key| builder.get_config_value(&key).is_some();
        if !(is_given(key) || (key == Key::Region && is_given(Key::DefaultRegion))) {
            builder = builder.with_config(key, value);
        }
    }
    let sources = [
        Key::AccessKeyId,
        Key::WebIdentityTokenFile,
        Key::ContainerCredentialsRelativeUri,
        Key::ContainerCredentialsFullUri,
    ];
    if env::var("AWS_EC2_METADATA_DISABLED").is_ok_and(|value| value.eq_ignore_ascii_case("true"))
        && sources.iter().all(|key| builder.get_config_value(key).is_none())
        && builder.get_config_value(&Key::SkipSignature).as_deref() != Some("true")
    {
        return Err(
            "there are no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
                .into(),
        );
    }
    if is_plain(builder.get_config_value(&Key::S3Endpoint).or(builder.get_config_value(&Key::Endpoint))) {
        builder = builder.with_allow_http(true);
    }
    Ok(Box::new(builder.build()?))
}

fn google(url: &Url) -> Opened {
    match GoogleCloudStorageBuilder::from_env().with_url(url.as_str()).with_retry(retries()).build() {
        Err(cause) if ["external_account", "impersonated_service_account"].iter().any(|kind| cause.to_string().contains(kind)) => {
            Err("its credentials are a keyless or impersonated login, which prlake cannot use; give a service account's key in \
                 GOOGLE_APPLICATION_CREDENTIALS, or run on an instance that has a service account"
                .into())
        }
        store => Ok(Box::new(store?)),
    }
}

fn azure(url: &Url) -> Opened {
    use AzureConfigKey as Key;
    let mut builder = MicrosoftAzureBuilder::from_env().with_url(url.as_str()).with_retry(retries());
    let connection = env::var("AZURE_STORAGE_CONNECTION_STRING").unwrap_or_default();
    let connection = connection.split(';').filter_map(|pair| pair.trim().split_once('='));
    // The names that the `az` command reads.
    let named = ["AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_KEY"].map(|name| (name, env::var(name)));
    let named = named.iter().filter_map(|(name, value)| Some((*name, value.as_deref().ok()?)));
    for (name, value) in connection.clone().chain(named) {
        let key = match name {
            "AccountName" | "AZURE_STORAGE_ACCOUNT" => Key::AccountName,
            "AccountKey" | "AZURE_STORAGE_KEY" => Key::AccessKey,
            "SharedAccessSignature" => Key::SasKey,
            "BlobEndpoint" => Key::Endpoint,
            _ => continue,
        };
        if builder.get_config_value(&key).is_none() {
            builder = builder.with_config(key, value);
        }
    }
    let part = |wanted: &str| connection.clone().find(|(name, _)| *name == wanted).map(|(_, value)| value);
    if let Some((suffix, account)) = part("EndpointSuffix").zip(builder.get_config_value(&Key::AccountName))
        && builder.get_config_value(&Key::Endpoint).is_none()
    {
        let scheme = part("DefaultEndpointsProtocol").unwrap_or("https");
        builder = builder.with_endpoint(format!("{scheme}://{account}.blob.{suffix}"));
    }
    if is_plain(builder.get_config_value(&Key::Endpoint)) {
        builder = builder.with_config(Key::Client(ClientConfigKey::AllowHttp), "true");
    }
    Ok(Box::new(builder.build()?))
}
