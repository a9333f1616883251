//! The scripted model behind the manual's examples. It knows a request's kind by its schema.

use junior_testkit::model_server::{ModelRequest, ModelServer, Turn};
use serde_json::{Value, json};

use crate::agents::review_agents;
use crate::asking;
use crate::project::{approval, division_by_zero, review};

pub(super) const FAULTY_LINE: &str = "    return total / len(prices)";
pub(super) const FIXED_LINE: &str = "    return total / max(len(prices), 1)";

pub(super) fn start() -> ModelServer {
    ModelServer::replying(|request| Turn::answer(answer(request)))
}

fn answer(request: &ModelRequest) -> Value {
    // Claude Code and pi send the schema as that of a tool.
    let schema = request.schema().unwrap_or(&request.body["tools"]).to_string();
    let mut reply = asking::answer();
    reply["ruling"] = "holds".into();
    let by_field = [
        ("recommendation", review_of(&request.user_text())),
        ("qa_checklist", review_agents::answer("code_tour")),
        ("overall_correctness", review_agents::answer("codex_review")),
        ("pre_existing", review_agents::answer("claude_review")),
        ("verdicts", json!({"verdicts": []})),
        ("disproved", json!({"disproved": [], "faults": []})),
        ("marks", json!({"marks": [{"finding": 1, "reason": "The same line.", "fault": 1}]})),
        ("ruling", reply),
        ("references", asking::answer()),
        ("risk", json!({"reason": "It only adds a file.", "risk": "low"})),
        ("result", json!({"result": "A quiet commit."})),
        ("title", asking::description()),
    ];
    let fitting = by_field.into_iter().find(|(field, _)| schema.contains(&format!("\"{field}\":")));
    fitting.unwrap_or_else(|| panic!("no scripted answer fits {schema}")).1
}

/// Reports the division by zero, with a fix, if the change adds it. The finding does not block.
fn review_of(message: &str) -> Value {
    if !message.contains(&format!("+{FAULTY_LINE}")) {
        return approval();
    }
    let mut finding = division_by_zero("medium");
    finding["replacement"] = FIXED_LINE.into();
    review("comment", &[finding])
}
