//! Region, credentials and endpoints, found where the AWS CLI finds them.

use std::time::{Duration, SystemTime};

use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::{Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_types::service_config::ServiceConfigKey;
use tokio::sync::Mutex;

use super::error::{Error, ErrorKind};
use super::service::Service;
use crate::root_cause;

const DEFAULT_TIMEOUT: u64 = 20;

/// Credentials are renewed this long before they expire.
const RENEWAL: Duration = Duration::from_mins(1);

/// How to reach AWS.
#[derive(Clone, Debug, clap::Args)]
pub struct AwsOptions {
    /// The AWS profile to use, in place of the environment's
    #[arg(long, value_name = "NAME", help_heading = "Connection")]
    pub profile: Option<String>,
    /// The AWS region, in place of the environment's or the profile's
    #[arg(long, value_name = "NAME", help_heading = "Connection")]
    pub region: Option<String>,
    /// How long to wait for one reply before trying again
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT, help_heading = "Connection")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    pub call_timeout: u64,
}

impl Default for AwsOptions {
    fn default() -> Self {
        Self { profile: None, region: None, call_timeout: DEFAULT_TIMEOUT }
    }
}

impl AwsOptions {
    pub(super) async fn load(&self) -> SdkConfig {
        let mut loader = aws_config::from_env();
        if let Some(region) = &self.region {
            loader = loader.region(Region::new(region.clone()));
        }
        let Some(profile) = &self.profile else { return loader.load().await };
        let config = loader.profile_name(profile).load().await;
        // As in the AWS CLI, a profile that is asked for comes before keys in the environment.
        let settings = ProviderConfig::default().with_region(config.region().cloned());
        let credentials = ProfileFileCredentialsProvider::builder().configure(&settings).profile_name(profile).build();
        config.into_builder().credentials_provider(SharedCredentialsProvider::new(credentials)).build()
    }
}

pub(super) struct Session {
    config: SdkConfig,
    pub(super) region: String,
    credentials: Mutex<Option<Credentials>>,
}

impl Session {
    pub(super) fn new(config: SdkConfig) -> Result<Self, Error> {
        let unusable = |message| Error::new(ErrorKind::Credentials, message);
        let region =
            config.region().ok_or_else(|| unusable("no AWS region: give --region, or set AWS_REGION".to_owned()))?;
        let region = region.to_string();
        // It becomes part of a host name.
        if region.is_empty() || !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return Err(unusable(format!("`{region}` is not the name of an AWS region")));
        }
        Ok(Self { config, region, credentials: Mutex::default() })
    }

    /// How often a call is tried, by `AWS_MAX_ATTEMPTS` or the profile.
    pub(super) fn attempts(&self) -> u32 {
        self.config.retry_config().map_or(3, aws_config::retry::RetryConfig::max_attempts)
    }

    /// The service's URL, and the region that requests to it are signed for.
    pub(super) fn endpoint(&self, service: &Service) -> (String, &str) {
        let key = ServiceConfigKey::builder().service_id(service.id).env("AWS_ENDPOINT_URL").profile("endpoint_url");
        let chosen = key.build().ok().and_then(|key| self.config.service_config()?.load_config(key));
        let (usual, region) = service.endpoint(&self.region);
        (chosen.or_else(|| self.config.endpoint_url().map(str::to_owned)).unwrap_or(usual), region)
    }

    pub(super) async fn credentials(&self) -> Result<Credentials, Error> {
        let mut kept = self.credentials.lock().await;
        let lasts = |kept: &&Credentials| kept.expiry().is_none_or(|expiry| expiry > SystemTime::now() + RENEWAL);
        if let Some(credentials) = kept.as_ref().filter(lasts) {
            return Ok(credentials.clone());
        }
        let fresh = match self.config.credentials_provider() {
            Some(provider) => provider.provide_credentials().await,
            None => Err(CredentialsError::not_loaded_no_source()),
        };
        Ok(kept.insert(fresh.map_err(|error| Error::new(ErrorKind::Credentials, explain(&error)))?).clone())
    }
}

fn explain(error: &CredentialsError) -> String {
    match error {
        CredentialsError::CredentialsNotLoaded(_) => {
            "no AWS credentials were found: give --profile, set AWS_ACCESS_KEY_ID, or run `aws sso login`".to_owned()
        }
        _ => format!("the AWS credentials could not be loaded: {}", root_cause(error)),
    }
}
