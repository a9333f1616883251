//! Opens the change, serves the page, and shuts down.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use junior_base::{Digest, Failure, Result};
use junior_engine::fix::FixCheck;
use junior_engine::records::{self, Record};
use junior_engine::{Host, Launch, Runbook};
use tempfile::TempPath;

use crate::app::App;
use crate::http::{self, Gate};
use crate::{Ending, browser};

/// The options for starting the page's server.
pub struct Options {
    pub launch: Launch,
    /// A stored run's id or file.
    pub record: Option<String>,
    /// The port to listen on, or 0 for any free port.
    pub port: u16,
}

/// The review page's server.
pub struct Server {
    app: Arc<App>,
    listener: TcpListener,
    gate: Gate,
    /// The temporary file that redirects the browser to the page. It is deleted with the server.
    signpost: Option<TempPath>,
}

impl Server {
    /// Collects the change and starts to listen. Requests wait until [`Server::serve`].
    pub fn open(options: Options, host: Host<'_>) -> Result<Self> {
        let Options { mut launch, record, port } = options;
        let listener = listen(port)?;
        let port = listener.local_addr().map_err(|error| cannot_listen(port, &error))?.port();
        // The page shows a change, whichever runbook the project runs by default.
        launch.overrides.set("runbook", "local_review")?;
        let record = record.map(|name| find_record(&name, &launch, host)).transpose()?;
        let app = Arc::new(App::open(launch, record, host)?);
        Ok(Self { app, listener, gate: Gate::new(port, new_token()?), signpost: None })
    }

    /// Sets the command that a fix must pass when the page has the model write one.
    #[must_use]
    pub fn with_check(self, check: FixCheck) -> Self {
        self.app.assistant.check.get_or_init(|| check);
        self
    }

    /// The page's address, token included.
    pub fn address(&self) -> String {
        self.gate.address()
    }

    pub fn open_browser(&mut self) -> Result<()> {
        self.signpost = Some(browser::open(&self.address(), self.app.environment())?);
        Ok(())
    }

    /// Serves until the user ends the review, and then passes the ending to `deliver`. The draft's
    /// comments are cleared only if `deliver` succeeds. Running jobs are stopped.
    pub fn serve(self, deliver: impl FnOnce(&Ending) -> Result<()>) -> Result<Ending> {
        let served = http::serve(self.listener, self.gate, &self.app);
        self.app.runs.stop_all();
        self.app.assistant.tasks.stop_all();
        served?;
        let ending = self.app.ending().ok_or_else(Failure::cancelled)?;
        deliver(&ending)?;
        // The verdict is delivered, so ignore a failure. At worst, the comments reappear next time.
        let _ = self.app.view().draft.put_away();
        Ok(ending)
    }
}

fn listen(port: u16) -> Result<TcpListener> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let listener = listener.and_then(|bound| bound.set_nonblocking(true).map(|()| bound));
    listener.map_err(|error| cannot_listen(port, &error))
}

fn cannot_listen(port: u16, error: &std::io::Error) -> Failure {
    let failure = match error.kind() {
        ErrorKind::AddrInUse => Failure::usage(format!("port {port} is in use")),
        _ => Failure::external(format!("cannot listen on port {port}: {error}")),
    };
    failure.hint("name another with `--port`, or leave it out to take any free one")
}

fn new_token() -> Result<String> {
    let mut random = [0; 32];
    getrandom::fill(&mut random).map_err(|error| {
        Failure::external(format!("the system gives no random numbers for the token: {error}"))
    })?;
    Ok(Digest::new().part(random).hex()[..32].to_owned())
}

fn find_record(name: &str, launch: &Launch, host: Host<'_>) -> Result<Record> {
    let (project_dir, _) = records::locate(launch, host)?;
    let record = records::find(&project_dir, name, host)?.load()?;
    if record.kind() == Runbook::Custom {
        return Err(Failure::usage(format!("`{}` is neither a review nor a tour", record.id))
            .hint(format!("`junior runs show {}` prints it", record.id)));
    }
    record.result()?;
    Ok(record)
}
