//! The model's three tools, and their bounds.

use junior_harness::Activity;
use junior_testkit::http::Response;
use junior_testkit::model_server::{ModelServer, Turn, Wire};
use serde_json::{Value, json};

use crate::rig::{ApiRig, WIRES, answer, good};

/// What the model is told after one use of a tool, in a project that also has a long file.
fn result(tool: &str, arguments: Value) -> String {
    let mut rig = ApiRig::scripted(Wire::Chat, [Turn::tool(tool, arguments), answer()]);
    rig.files.0.insert("long.txt".into(), "0123456789\n".repeat(9000));
    rig.files.0.insert("huge.js".into(), "é".repeat(60_000));
    rig.ask().unwrap();
    rig.server.requests()[1].tool_results().remove(0)
}

#[test]
fn every_provider_can_use_every_tool_and_gets_its_reasoning_back() {
    let calls = [
        ("read_file", json!({"path": "src/cart.py"})),
        ("list_dir", json!({"path": "src"})),
        ("grep", json!({"pattern": "/ 0"})),
    ];
    for (wire, reasoning) in WIRES.into_iter().zip(["", "sealed", "signed", "signed", "", "signed"])
    {
        let rig = ApiRig::scripted(wire, [Turn::tools(calls.clone()), answer()]);
        let answer = rig.ask().unwrap();
        assert_eq!((answer.value, answer.usage.total_tokens()), (good(), 240));
        let second = &rig.server.requests()[1];
        let results = ["1\ta = 1\n2\tb = a / 0\n", "cart.py\n", "src/cart.py:2:b = a / 0\n"];
        assert_eq!(second.tool_results(), results, "{wire:?}");
        assert!(second.http.text().contains(reasoning));
        let activities = rig.activities.lock().unwrap();
        assert!(activities.contains(&Activity::Reading("src/cart.py".into())));
        assert!(activities.contains(&Activity::Searching("/ 0".into())));
    }
}

#[test]
fn blank_text_before_a_call_is_not_sent_back() {
    let call = json!({"type": "tool_use", "id": "1", "name": "list_dir", "input": {}});
    let body =
        json!({"stop_reason": "tool_use", "content": [{"type": "text", "text": "\n\n"}, call]});
    let rig = ApiRig::scripted(Wire::Anthropic, [Turn::raw(Response::json(200, &body)), answer()]);
    assert_eq!(rig.ask().unwrap().value, good());
    assert_eq!(rig.server.requests()[1].body["messages"][1]["content"], json!([call]));
}

#[test]
fn a_mistake_is_explained_to_the_model() {
    for (tool, arguments, told) in [
        ("read_file", json!({"path": "../outside"}), "that is outside the project"),
        ("read_file", json!({"path": "src"}), "the project has no text file `src`"),
        ("read_file", json!("{broken"), "the arguments must be JSON, with a string `path`"),
        (
            "read_file",
            json!({"path": "huge.js"}),
            "the file is over 100,000 bytes; use `grep` on it",
        ),
        ("list_dir", json!({"path": "sr"}), "the project has no folder `sr`"),
        ("write_file", json!({}), "the tools are `read_file`, `list_dir` and `grep`"),
    ] {
        assert_eq!(result(tool, arguments), format!("error: {told}"));
    }
}

#[test]
fn a_result_is_bounded_and_says_how_to_go_on() {
    assert_eq!(result("read_file", json!({"path": "./src/../README.md"})), "1\tA shop.\n");
    let first = result("read_file", json!({"path": "long.txt"}));
    assert!(
        first.len() < 40_100 && first.ends_with("2569\t0123456789\n[go on with from_line 2570]")
    );
    let last = result("read_file", json!({"path": "long.txt", "from_line": 9000}));
    assert_eq!(last, "9000\t0123456789\n");
    let matches = result("grep", json!({"pattern": "5", "path": "."}));
    assert!(matches.lines().count() == 101 && matches.contains("[more matches"));
    assert!(result("grep", json!({"pattern": "é"})).ends_with("é [line cut]\n"));
    assert_eq!(result("grep", json!({"pattern": "5", "path": "src"})), "[no matches]");
}

#[test]
fn the_rounds_end_with_a_turn_that_must_answer() {
    for wire in WIRES {
        let server = ModelServer::replying(|request| match request.tools().len() {
            0 => answer(),
            _ => Turn::tool("list_dir", json!({"path": "."})),
        });
        let rig = ApiRig::new(wire, server);
        assert_eq!(rig.ask().unwrap().value, good());
        let sent = rig.server.requests();
        assert_eq!(sent.len(), 26);
        // Anthropic's thinking signature covers the system prompt and the tools, so neither may
        // change.
        let start = |round: usize| ["system", "tools"].map(|field| &sent[round].body[field]);
        assert!(wire != Wire::Anthropic || start(0) == start(25));
        // Converse gets the results as the user's text once the tools are gone.
        let last = sent[25].tool_results().pop().or_else(|| sent[25].user_texts().pop());
        assert!(sent[25].schema().is_some() && last.unwrap().contains("answer now"));
    }
    ApiRig::scripted(Wire::Chat, [Turn::tool("grep", json!({}))])
        .fails_with("went on asking for tools");
}

#[test]
fn all_results_together_are_bounded() {
    let greedy = Turn::tools(vec![("read_file", json!({"path": "long.txt"})); 100]);
    let mut rig = ApiRig::scripted(Wire::Anthropic, [greedy, answer()]);
    rig.files.0.insert("long.txt".into(), "0123456789\n".repeat(9000));
    rig.ask().unwrap();
    let second = &rig.server.requests()[1];
    assert!(second.tool_results().concat().len() < 250_000 && second.tools().is_empty());
}

#[test]
fn the_token_cap_holds_over_all_rounds() {
    let mut rig = ApiRig::scripted(Wire::Anthropic, [Turn::tool("list_dir", json!({}))]);
    rig.options.max_tokens = Some(40);
    rig.fails_with("raise `max_tokens_per_agent`");
    let caps = rig.server.requests().into_iter().map(|it| it.max_output_tokens().unwrap());
    assert_eq!(caps.collect::<Vec<_>>(), [40, 20]);
}

#[test]
fn the_definitions_are_short() {
    for wire in WIRES.into_iter().filter(|&wire| wire != Wire::Converse) {
        let rig = ApiRig::scripted(wire, [answer()]);
        rig.ask().unwrap();
        assert!(rig.server.requests()[0].body["tools"].to_string().len() <= 780, "{wire:?}");
    }
}
