//! Makes a GitHub App from a manifest. A page on loopback sends the browser to GitHub, and GitHub
//! sends it back with a code, which is exchanged for the App's key and secret.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::Router;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::Html;
use axum::routing::get;
use junior_base::{Cancel, Failure, Result, write_new};
use junior_engine::{Launch, instructions};
use junior_forge::{ForgeKind, WebhookSource};
use junior_http::{Client, Request};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::{APP_ID, APP_KEY, ask};
use crate::{random_id, server};

const VARIABLES_FILE: &str = "junior.env";

/// The user's options for creating a GitHub App.
pub struct AppRegistration<'a> {
    /// Where GitHub can reach the server, with no final slash.
    pub server_url: &'a str,
    /// The organization that will own the App. If it is `None`, the user owns it.
    pub organization: Option<&'a str>,
    pub name: Option<&'a str>,
    /// Where the page for the browser is served.
    pub listen: &'a str,
}

/// An App that has been made, and the file that holds its credentials.
pub struct RegisteredApp {
    pub install_url: String,
    pub variables_file: PathBuf,
}

/// The new App's credentials, which GitHub returns in exchange for the code.
#[derive(Deserialize)]
struct AppCredentials {
    id: u64,
    pem: String,
    webhook_secret: String,
    html_url: String,
    owner: Option<AppOwner>,
}

#[derive(Deserialize)]
struct AppOwner {
    login: Option<String>,
}

#[derive(Deserialize)]
struct Callback {
    code: String,
    state: String,
}

struct BrowserVisit {
    /// A random value that proves that a visitor was given the page's address.
    state: String,
    codes: mpsc::Sender<String>,
}

impl AppRegistration<'_> {
    /// Gives `show` the address for the browser, waits for the user to agree on GitHub, and writes
    /// the App's credentials to the working directory.
    pub fn run(
        &self,
        launch: &Launch,
        show: &dyn Fn(&str) -> Result<()>,
        cancel: &Cancel,
    ) -> Result<RegisteredApp> {
        let variables_file = launch.cwd.join(VARIABLES_FILE);
        // GitHub gives the key only once, so check first that the file for it can be written.
        ensure_free(&variables_file)?;
        let settings = instructions::early(launch)?;
        let github = WebhookSource::of(ForgeKind::GitHub, &settings.forge, &launch.env)?;
        let github = github.ok_or_else(|| Failure::usage("GitHub has no address"))?;

        let code = server::runtime()?.block_on(self.wait_for_code(&github.server, show, cancel))?;
        let convert = Request::post(format!("{}/app-manifests/{code}/conversions", github.api));
        let app: AppCredentials =
            ask(&Client::new(&launch.env), convert, cancel).map_err(|it| {
                it.context("cannot get the App's key")
                    .hint("delete the App on GitHub if it is there, and run this again")
            })?;

        let owner = app.owner.and_then(|owner| owner.login);
        let mut variables = vec![
            format!("JUNIOR_WEBHOOK_SECRET={}\n", app.webhook_secret),
            format!("{APP_ID}={}\n", app.id),
            // Docker, systemd and a shell can all read one line in single quotes.
            format!("{APP_KEY}='{}'\n", app.pem.lines().collect::<Vec<_>>().join("\\n")),
            format!("GITHUB_API_URL={}\n", github.api),
        ];
        variables.extend(owner.map(|owner| format!("JUNIOR_REPOSITORIES={owner}/*\n")));
        write_new(&variables_file, variables.concat().as_bytes()).map_err(|cause| {
            let page = &app.html_url;
            Failure::io("write", &variables_file, &cause)
                .also(format!("the App exists; give it a new key and secret at {page}"))
        })?;
        let install_url = format!("{}/installations/new", app.html_url);
        Ok(RegisteredApp { install_url, variables_file })
    }

    async fn wait_for_code(
        &self,
        github: &str,
        show: &dyn Fn(&str) -> Result<()>,
        cancel: &Cancel,
    ) -> Result<String> {
        let listener = server::listen(self.listen).await?;
        let address =
            listener.local_addr().map_err(|cause| Failure::external(cause.to_string()))?;
        let state = random_id()?;
        let owner = self.organization.map(|it| format!("/organizations/{it}")).unwrap_or_default();
        let page = form_page(
            &format!("{github}{owner}/settings/apps/new?state={state}"),
            &self.manifest(&format!("http://{address}/done")),
        );
        show(&format!("http://{address}/{state}"))?;

        let (codes, mut received) = mpsc::channel(1);
        let routes = Router::new()
            .route(&format!("/{state}"), get(async || Html(page)))
            .route("/done", get(take_code))
            .with_state(Arc::new(BrowserVisit { state, codes }));
        let end = cancel.child();
        let pages =
            axum::serve(listener, routes).with_graceful_shutdown(server::raised(end.clone()));
        let pages = tokio::spawn(pages.into_future());
        // The routes are dropped on a cancel, which closes the channel.
        let code = received.recv().await;
        end.cancel();
        let _ = tokio::time::timeout(std::time::Duration::from_secs(1), pages).await;
        code.ok_or_else(Failure::cancelled)
    }

    fn manifest(&self, redirect_url: &str) -> Value {
        let name = self.organization.map_or("junior".into(), |owner| format!("junior-{owner}"));
        json!({
            "name": self.name.unwrap_or(&name),
            "description": "Reviews pull requests, and answers comments on them.",
            "url": self.server_url,
            "hook_attributes": { "url": format!("{}/hooks/github", self.server_url) },
            "redirect_url": redirect_url,
            "public": false,
            "default_events": [
                "pull_request", "pull_request_review", "pull_request_review_comment", "issue_comment",
            ],
            // A reaction to a comment needs `issues: write`.
            "default_permissions": {
                "contents": "read", "metadata": "read",
                "pull_requests": "write", "issues": "write", "checks": "write",
            },
        })
    }
}

async fn take_code(
    State(visit): State<Arc<BrowserVisit>>,
    Query(Callback { code, state }): Query<Callback>,
) -> (StatusCode, &'static str) {
    let is_plain = code.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    if state == visit.state && is_plain && visit.codes.try_send(code).is_ok() {
        (StatusCode::OK, "GitHub has made the App. The next steps are in your terminal.\n")
    } else {
        (StatusCode::FORBIDDEN, "This is not the answer that `junior serve setup` waits for.\n")
    }
}

fn form_page(action: &str, manifest: &Value) -> String {
    let attribute = |text: &str| text.replace('&', "&amp;").replace('"', "&quot;");
    format!(
        "<!doctype html><meta charset=\"utf-8\"><title>junior</title>\n\
         <form method=\"post\" action=\"{}\">\n\
         <input type=\"hidden\" name=\"manifest\" value=\"{}\">\n\
         <button autofocus>Make the App on GitHub</button>\n</form>\n",
        attribute(action),
        attribute(&manifest.to_string()),
    )
}

/// Fails unless a new file can be written at `path`.
fn ensure_free(path: &Path) -> Result<()> {
    write_new(path, b"").and_then(|()| std::fs::remove_file(path)).map_err(|cause| {
        Failure::usage(format!("cannot write `{}`: {cause}", path.display()))
            .hint("run this in an empty folder that you can write to")
    })
}
