//! Records the fakes' requests and responses, so that a test can check them against the vendors'
//! API descriptions.

use std::collections::HashSet;
use std::fs::OpenOptions;
use std::io::Write;
use std::sync::LazyLock;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{Brand, is_git};
use crate::http::{Request, Response};

/// The variable that names the file to record in. Each line of the file is one JSON object.
pub const EXCHANGES_VARIABLE: &str = "FORGE_EXCHANGES";

static WRITTEN: LazyLock<Mutex<HashSet<String>>> = LazyLock::new(Mutex::default);

pub(super) fn record(brand: Brand, request: &Request, response: &Response) {
    let Some(path) = std::env::var_os(EXCHANGES_VARIABLE).filter(|_| !is_git(request)) else {
        return;
    };
    let names = request.query.split('&').filter_map(|pair| Some(pair.split_once('=')?.0));
    let body = request.json();
    let line = json!({
        "forge": format!("{brand:?}"),
        "method": request.method,
        "path": request.path,
        "query": names.map(|name| name.replace("%24", "$")).collect::<Vec<_>>(),
        "request": if request.path.ends_with("/graphql") { body } else { shape(body) },
        "status": response.status,
        "reply": shape(serde_json::from_slice(&response.body).unwrap_or_default()),
    });
    let line = format!("{line}\n");
    if WRITTEN.lock().insert(line.clone()) {
        let mut file = OpenOptions::new().create(true).append(true).open(path).unwrap();
        file.write_all(line.as_bytes()).unwrap();
    }
}

/// Shrinks a value to keep the file small: long strings are replaced, and an array keeps one item
/// of each shape.
fn shape(value: Value) -> Value {
    match value {
        Value::String(text) if text.len() >= 40 => "text".into(),
        Value::Array(items) => {
            let mut forms = HashSet::new();
            let form = |item: &Value| item.to_string().replace(|c: char| c.is_ascii_digit(), "");
            items.into_iter().map(shape).filter(|item| forms.insert(form(item))).collect()
        }
        Value::Object(fields) => fields.into_iter().map(|(name, it)| (name, shape(it))).collect(),
        other => other,
    }
}
