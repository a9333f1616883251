//! AWS: the SDK's default credential chain, and Signature Version 4.

mod connector;
mod event_stream;
mod source;

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_sdk_sts::error::ProvideErrorMetadata;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use aws_types::os_shim_internal::{Env, Fs};
use aws_types::service_config::ServiceConfigKey;
pub use event_stream::{AwsEvent, AwsEventDecoder};
use junior_base::{Cancel, Environment, Failure, Result, Secret};
use junior_http::Request;
use parking_lot::Mutex;

use crate::errors::{causes, quote, wait_for};
use crate::http::SignInClient;
use crate::{CloudIdentity, UsedSecrets};

/// A credential is renewed this long before it expires.
const RENEWAL_MARGIN: Duration = Duration::from_mins(5);
/// How long to wait for STS to name the identity. That is optional, and some networks cannot reach
/// STS.
const NAME_TIMEOUT: Duration = Duration::from_secs(5);

/// The user's AWS configuration, from the variables and from `~/.aws/`.
pub struct AwsProfile {
    config: SdkConfig,
    env: Environment,
}

impl AwsProfile {
    /// Loads the configuration. `region`, if given, overrides the configured one.
    pub fn load(env: &Environment, region: Option<&str>, cancel: &Cancel) -> Result<Self> {
        let variables = env.iter().filter_map(|(name, _)| {
            let name = name.to_str()?;
            Some((name.to_owned(), env.get(name)?.trim().to_owned()))
        });
        let variables = Env::from(variables.collect::<HashMap<_, _>>());
        let mut loader = aws_config::defaults(BehaviorVersion::latest())
            .env(variables.clone())
            .http_client(connector::http_client(SignInClient::new(env)));
        if let Some(region) = region {
            loader = loader.region(Region::new(region.to_owned()));
        }
        let config = wait_for("AWS", loader.load(), cancel)?;
        // The SDK ignores a profile that it cannot parse, which looks like an unset region. Parse
        // it again to report the real error.
        if config.region().is_none() {
            #[allow(
                clippy::default_trait_access,
                reason = "the type is in another of the SDK's crates"
            )]
            let (disk, files) = (Fs::real(), Default::default());
            let parsing = aws_config::profile::load(&disk, &variables, &files, None);
            wait_for("AWS", parsing, cancel)?.map_err(|error| {
                let why = quote(&source::reason(&causes(&error)), env);
                Failure::usage(format!("cannot read the AWS profile: {why}"))
                    .hint("correct that file, and save it as UTF-8 with no byte-order mark")
            })?;
        }
        Ok(Self { config, env: env.clone() })
    }

    pub fn region(&self) -> Option<&str> {
        self.config.region().map(AsRef::as_ref)
    }

    pub fn uses_fips(&self) -> bool {
        self.config.use_fips() == Some(true)
    }

    /// The address that the user has set for a service, such as `Bedrock Runtime`.
    pub fn endpoint_url(&self, service_id: &str) -> Option<String> {
        let key = ServiceConfigKey::builder().service_id(service_id);
        let key = key.env("AWS_ENDPOINT_URL").profile("endpoint_url").build().ok()?;
        let own = self.config.service_config().and_then(|config| config.load_config(key));
        own.or_else(|| self.config.endpoint_url().map(Into::into))
    }

    /// Finds a credential. `service` is the name under which requests are signed.
    pub fn sign_in(self, service: &'static str, cancel: &Cancel) -> Result<AwsIdentity> {
        let credentials = Mutex::new(self.fetch(cancel)?);
        Ok(AwsIdentity { profile: self, service, credentials, used: UsedSecrets::default() })
    }

    fn fetch(&self, cancel: &Cancel) -> Result<Credentials> {
        let chain = self.config.credentials_provider().ok_or_else(source::missing)?;
        match wait_for("AWS", chain.provide_credentials(), cancel)? {
            Ok(found) if found.expiry().is_some_and(|end| end <= SystemTime::now()) => {
                let message = format!("the AWS credentials {} have expired", source::of(&found));
                Err(Failure::external(message).hint(source::renewal_hint(&self.env)))
            }
            Ok(found) => Ok(found),
            Err(CredentialsError::CredentialsNotLoaded(_)) => Err(source::missing()),
            Err(error) => {
                let why = quote(&source::reason(&causes(&error)), &self.env);
                let message = format!("cannot get AWS credentials: {why}");
                let failure = match error {
                    CredentialsError::InvalidConfiguration(_) => Failure::usage(message),
                    _ => Failure::external(message),
                };
                Err(failure.hint(source::renewal_hint(&self.env)))
            }
        }
    }
}

/// An IAM user or role.
pub struct AwsIdentity {
    profile: AwsProfile,
    service: &'static str,
    credentials: Mutex<Credentials>,
    used: UsedSecrets,
}

impl AwsIdentity {
    fn current(&self, cancel: &Cancel) -> Result<Credentials> {
        let mut held = self.credentials.lock();
        let ends_within = |time| held.expiry().is_some_and(|end| end <= SystemTime::now() + time);
        if ends_within(RENEWAL_MARGIN) {
            match self.profile.fetch(cancel) {
                Ok(renewed) => *held = renewed,
                Err(failure) if ends_within(Duration::ZERO) => return Err(failure),
                // Keep the current credential. Renewal can fail because a CI job's identity token
                // expires long before the role's session does.
                Err(_) => {}
            }
        }
        Ok(held.clone())
    }
}

impl CloudIdentity for AwsIdentity {
    fn sign(&self, request: Request, cancel: &Cancel) -> Result<Request> {
        let credentials = self.current(cancel)?;
        self.used.add(credentials.secret_access_key());
        credentials.session_token().inspect(|token| self.used.add(token));
        let cannot_sign = |why: &dyn std::fmt::Display| {
            Failure::usage(format!("cannot sign the request to AWS: {why}"))
                .hint("check the AWS credentials, the region and the base URL")
        };
        let identity = credentials.into();
        let parameters = SigningParams::builder()
            .identity(&identity)
            .region(self.profile.region().unwrap_or_default())
            .name(self.service)
            .time(SystemTime::now())
            .settings(SigningSettings::default())
            .build()
            .map_err(|why| cannot_sign(&why))?;
        let (method, url, body) = request.parts();
        let signed = SignableRequest::new(
            method.as_str(),
            url,
            std::iter::empty(),
            SignableBody::Bytes(body),
        )
        .and_then(|signable| sign(signable, &parameters.into()))
        .map_err(|why| cannot_sign(&why))?;
        let headers = signed.output().headers();
        Ok(headers.fold(request, |request, (name, value)| request.credential(name, value)))
    }

    fn describe(&self, cancel: &Cancel) -> Result<String> {
        let credentials = self.current(cancel)?;
        let (source, key) = (source::of(&credentials), credentials.access_key_id());
        let key_ending = key.get(key.len().saturating_sub(4)..).unwrap_or_default();
        let config = aws_sdk_sts::config::Builder::from(&self.profile.config)
            .credentials_provider(credentials.clone())
            .retry_config(aws_config::retry::RetryConfig::disabled());
        let asking = aws_sdk_sts::Client::from_conf(config.build()).get_caller_identity().send();
        let name = match junior_http::block_on(Box::pin(asking), NAME_TIMEOUT, cancel)? {
            Some(Ok(caller)) => caller.arn,
            Some(Err(error)) if error.code().is_some_and(source::is_refusal) => {
                let why = quote(error.message().unwrap_or_default(), &self.profile.env);
                let message = format!("AWS refused the credentials {source}: {why}");
                return Err(Failure::external(message).hint(self.renewal_hint()));
            }
            Some(Err(_)) | None => None,
        };
        Ok(match name {
            Some(arn) => format!("`{arn}`, {source}"),
            None => format!("the access key that ends in `{key_ending}`, {source}"),
        })
    }

    fn renewal_hint(&self) -> String {
        source::renewal_hint(&self.profile.env)
    }

    fn secrets(&self) -> Vec<Secret> {
        self.used.all()
    }
}
