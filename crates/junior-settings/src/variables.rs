//! Reads settings from environment variables into a [`Layer`].

use junior_base::text::excerpt;
use junior_base::{Environment, Failure, Result};
use serde_json::Value;

use crate::layer::{Entry, Layer, Origin};
use crate::table::{Kind, SETTINGS, Setting};
use crate::value::Reader;
use crate::yaml::{self, Mistake, Node};

/// Variable names without the `JUNIOR_` prefix that other tools also use for their own purposes.
const COMMON_WORDS: [&str; 8] =
    ["BACKEND", "CONTEXT", "LOG_LEVEL", "PROMPTS", "PUBLISH", "RECORD", "SOURCE", "TIMEOUT"];

/// Reads each setting's variables, except for single-valued settings that a flag has already set.
pub(crate) fn layer(env: &Environment, reader: Reader<'_>, flags: &Layer) -> Result<Layer> {
    let mut layer = Layer::default();
    for setting in SETTINGS.iter() {
        let flagged = flags.entries.iter().any(|entry| entry.setting.key == setting.key);
        if flagged && !setting.kind.is_compound() {
            continue;
        }
        for name in setting.all_variables() {
            let Some(text) = env.get(&name) else { continue };
            match read(setting, &name, text, reader) {
                Ok(Value::Null) => {}
                Ok(value) => {
                    layer.entries.push(Entry { setting, value, origin: Origin::Variable(name) });
                    break;
                }
                Err(mistake) if is_another_tools(&name, text, &mistake) => {
                    let own = setting.all_variables().next().unwrap_or_default();
                    layer.warnings.push(format!(
                        "ignoring `{name}={}`, which seems meant for another tool; set `{own}` if \
                         it is meant for junior",
                        excerpt(text, 40)
                    ));
                }
                Err(mistake) => {
                    let message = format!("the variable `{name}`: {}", mistake.message);
                    return Err(Failure::usage(message).hint(mistake.hint));
                }
            }
        }
    }
    Ok(layer)
}

fn read(setting: &Setting, name: &str, text: &str, reader: Reader<'_>) -> Result<Value, Mistake> {
    let is_one_item = match setting.kind {
        // Require both brackets, because globs such as `[ab]*.py` and `{src,lib}/**` also start
        // like JSON.
        Kind::Words | Kind::Paths | Kind::Globs => {
            !(text.trim().starts_with('[') && text.trim().ends_with(']'))
        }
        // `[skip review]` is a phrase, not a JSON list.
        Kind::Phrases => {
            let inside = text.trim().strip_prefix('[');
            !inside.is_some_and(|inside| inside.trim_start().starts_with(['"', '\'', ']']))
        }
        Kind::Prompts => name.starts_with("JUNIOR_") && !looks_like_json(text),
        _ => false,
    };
    if !setting.kind.is_compound() || is_one_item || text.trim().is_empty() {
        return reader.read(setting.kind, &Node::text(text));
    }
    let example = match setting.kind {
        Kind::Notes | Kind::Files => r#"{"key": "value"}"#,
        Kind::RunbookPrompts => r#"{"local_review": {"prompts": ["one"]}}"#,
        Kind::Rules | Kind::Ignore => r#"[{"paths": ["docs/**"]}]"#,
        _ => r#"["one", "two"]"#,
    };
    let not_json = || Mistake::new(0, "expected JSON", format!("write it like `{example}`"));
    if !looks_like_json(text) {
        return Err(not_json());
    }
    reader.read(setting.kind, &yaml::parse_json_like(text).map_err(|_| not_json())?)
}

fn looks_like_json(text: &str) -> bool {
    text.trim_start().starts_with(['[', '{'])
}

/// Whether an invalid value is probably meant for another tool, and so gets a warning and not an
/// error. A value that looks like a typo of a valid one is still an error.
fn is_another_tools(name: &str, text: &str, mistake: &Mistake) -> bool {
    let is_slip = mistake.hint.starts_with("did you mean")
        || looks_like_json(text)
        || (name == "TIMEOUT" && text.trim().parse::<f64>().is_ok());
    COMMON_WORDS.contains(&name) && !is_slip
}
