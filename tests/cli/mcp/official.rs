//! `junior mcp` with the official TypeScript client, in both of its version negotiation modes.

use junior_testkit::live::tool;
use junior_testkit::model_server::{ModelServer, Turn};
use serde_json::json;

use crate::project::{JUNIOR, Project, Run};

#[test]
#[ignore = "live: needs Node and the official MCP client"]
fn the_official_client_reviews_tours_cancels_and_reads_back() {
    for negotiation in ["legacy", "auto"] {
        let server = ModelServer::replying(|request| match request.schema() {
            _ if request.user_text().contains("never answer") => Turn::hang(),
            Some(schema) if schema["properties"].get("stops").is_some() => {
                Turn::answer(super::tour())
            }
            _ => Turn::answer(super::two_findings()),
        });
        let project = Project::with_change().served_by(&server);
        let mut node = project.program(tool("mcp/env/bin/node"));
        node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/mcp/official.cjs"));
        node.args([JUNIOR, negotiation]).env("NODE_PATH", tool("mcp/node_modules"));
        let seen = Run::from(node.output().unwrap()).exits(0).json();

        let tools =
            ["ask", "describe", "fix_patch", "get_run", "list_runs", "review", "stats", "tour"];
        assert_eq!(seen["tools"], json!(tools));
        assert_eq!(seen["review"]["result"]["comments"][0]["line_number"], 7);
        assert_eq!(seen["tour"]["result"]["title"], "A cart");
        assert_eq!(seen["progress"][0], "collecting the change");
        assert_eq!(seen["again"]["result"], seen["review"]["result"]);
        assert_eq!((&seen["cancelled"], project.records().len()), (&json!(true), 2));
    }
}
