//! An MCP server for the engine, on stdin and stdout.
//!
//! A client's arguments may come from a model that has read the change. So they can choose what is
//! reviewed, but never what is trusted, executed or published.

mod arguments;
mod progress;
mod server;
mod tools;

use std::sync::Arc;
use std::time::Duration;

use junior_base::text::excerpt;
use junior_base::{Cancel, Failure, Result};
use junior_engine::Launch;
use parking_lot::RwLock;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use server::McpServer;

/// Serves one client until it closes stdin or `cancel` is raised. Every run starts from `launch`.
pub fn serve(launch: Launch, cancel: &Cancel) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| {
        Failure::external(format!("cannot start the MCP server: {error}")).hint("try again")
    })?;
    let (stop, working) = (cancel.child(), Arc::new(RwLock::new(())));
    let server = McpServer { launch, stop: stop.clone(), working: Arc::clone(&working) };
    let outcome = runtime.block_on(async {
        tokio::select! {
            outcome = converse(server) => outcome,
            () = raised(cancel) => Err(Failure::cancelled()),
        }
    });
    // Wait for active runs to end their child processes and remove their files before exiting.
    stop.cancel();
    drop(working.write());
    // A read of stdin cannot be interrupted, so it is not waited for.
    runtime.shutdown_background();
    outcome
}

async fn converse(server: McpServer) -> Result<()> {
    let why = match server.serve(rmcp::transport::stdio()).await {
        Ok(service) => match service.waiting().await {
            Ok(_) => return Ok(()),
            Err(error) => error.to_string(),
        },
        Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
        Err(error) => error.to_string(),
    };
    Err(Failure::external(format!("the MCP session failed: {}", excerpt(&why, 200)))
        .hint("`junior mcp` is meant to be started by an MCP client"))
}

async fn raised(cancel: &Cancel) {
    while !cancel.is_cancelled() {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}
