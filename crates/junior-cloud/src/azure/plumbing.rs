//! Lets Azure's library send its requests through our HTTP client, and run programs in our
//! environment.

use std::ffi::OsStr;
use std::io;
use std::process::{Output, Stdio};
use std::sync::Arc;

use async_trait::async_trait;
use azure_core::cloud::CustomConfiguration;
use azure_core::error::ErrorKind;
use azure_core::http::headers::Headers;
use azure_core::http::{AsyncRawResponse, Body, ClientOptions, HttpClient, Request, Transport};
use azure_identity::Executor;
use junior_base::Environment;

use crate::http::{METADATA_TIMEOUT, SERVICE_TIMEOUT, SignInClient, request_from};

/// The instance metadata service, at the address that the library always asks.
const METADATA_SERVER: &str = "http://169.254.169.254";
const PUBLIC_AUTHORITY: &str = "https://login.microsoftonline.com";

pub(super) fn client_options(env: &Environment) -> ClientOptions {
    let authority = env.get("AZURE_AUTHORITY_HOST").unwrap_or(PUBLIC_AUTHORITY).trim();
    let mut cloud = CustomConfiguration::default();
    cloud.authority_host =
        if authority.contains("://") { authority.into() } else { format!("https://{authority}") };
    // Azure's other SDKs take the metadata service's address from this variable. The Rust one does
    // not, so it is applied here.
    let metadata_server = env.get("AZURE_POD_IDENTITY_AUTHORITY_HOST").unwrap_or(METADATA_SERVER);
    let client = LibraryClient {
        client: SignInClient::new(env),
        metadata_server: metadata_server.trim_end_matches('/').into(),
    };
    ClientOptions {
        transport: Some(Transport::new(Arc::new(client))),
        cloud: Some(Arc::new(cloud.into())),
        ..ClientOptions::default()
    }
}

#[derive(Debug)]
struct LibraryClient {
    client: SignInClient,
    metadata_server: String,
}

#[async_trait]
impl HttpClient for LibraryClient {
    async fn execute_request(&self, request: &Request) -> azure_core::Result<AsyncRawResponse> {
        let (url, timeout) = match request.url().as_str().strip_prefix(METADATA_SERVER) {
            Some(path) => (format!("{}{path}", self.metadata_server), METADATA_TIMEOUT),
            None => (request.url().to_string(), SERVICE_TIMEOUT),
        };
        let body = if let Body::Bytes(bytes) = request.body() { &bytes[..] } else { &[] };
        let headers = request.headers().iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let request = request_from(request.method().as_str(), &url, headers, body).timeout(timeout);
        // Report a failure as `Other`, because the library retries `Io` errors for over a minute.
        let sent = self.client.send_async(request).await;
        let response =
            sent.map_err(|it| azure_core::Error::with_message(ErrorKind::Other, it.message))?;
        let mut headers = Headers::new();
        for (name, value) in response.headers.iter() {
            headers.insert(name.to_owned(), value.to_owned());
        }
        Ok(AsyncRawResponse::from_bytes(response.status.into(), headers, response.body))
    }
}

/// Runs `az` and `azd`.
#[derive(Debug)]
pub(super) struct ToolRunner(pub Environment);

#[async_trait]
impl Executor for ToolRunner {
    async fn run(&self, program: &OsStr, arguments: &[&OsStr]) -> io::Result<Output> {
        let mut command = tokio::process::Command::from(self.0.command(program));
        command.args(arguments).stdin(Stdio::null()).kill_on_drop(true).output().await
    }
}
