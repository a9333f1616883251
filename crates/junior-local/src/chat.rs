//! Frames a request in the model's chat format, by running the model's own Jinja template.
//!
//! The template is run once, on placeholders. Control tokens are looked for in its output, and only
//! then do the request's texts take the placeholders' places. So a diff can neither steer the
//! template nor add a control token.

use junior_base::text::excerpt;
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, ErrorKind, context};
use serde_json::Value;

use crate::files::gguf::{Header, to_json};
use crate::load_error::ModelLoadError;
use crate::tokenizer::Tokenizer;

/// The placeholders. Each is given to the template between two [`EDGE`]s.
const SYSTEM: char = '\u{E000}';
const USER: char = '\u{E001}';

/// A white-space character that no template writes. If it is gone, the template trims messages.
const EDGE: char = '\u{2008}';

/// How many instructions a template may run. A real one needs a few hundred.
const MAX_INSTRUCTIONS: u64 = 100_000;

/// Templates for a model that has no working one, each with the control token that shows it to fit.
const USUAL_TEMPLATES: [(&str, &str); 2] = [
    (
        "<|im_start|>",
        "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}\
         <|im_start|>assistant\n{{ '<think>' if can_think }}",
    ),
    (
        "<|start_header_id|>",
        "<|begin_of_text|>{% for m in messages %}<|start_header_id|>{{ m.role }}<|end_header_id|>\
         \n\n{{ m.content | trim }}<|eot_id|>{% endfor %}\
         <|start_header_id|>assistant<|end_header_id|>{{ '\\n\\n' }}",
    ),
];

/// A chat template as a model's files give it.
#[derive(Default)]
pub(crate) struct ChatTemplate {
    pub(crate) source: Option<String>,
    bos_token: String,
    eos_token: String,
    /// Whether a prompt must start with `bos_token`, even if the template leaves it out.
    needs_bos: bool,
}

impl ChatTemplate {
    /// Reads `tokenizer_config.json`, which has one template or a list of named ones.
    pub(crate) fn from_config(config: &Value) -> Self {
        let template = &config["chat_template"];
        let named = template.as_array().into_iter().flatten().find(|it| it["name"] == "default");
        let token = |name: &str| config[name].as_str().or(config[name]["content"].as_str());
        Self {
            source: named.map_or(template, |named| &named["template"]).as_str().map(Into::into),
            bos_token: token("bos_token").unwrap_or_default().into(),
            eos_token: token("eos_token").unwrap_or_default().into(),
            needs_bos: config["add_bos_token"] == true,
        }
    }

    pub(crate) fn from_gguf(header: &Header) -> Self {
        let token = |name: &str| {
            let id = header.scalar(&format!("tokenizer.ggml.{name}_token_id")).as_u64()?;
            header.list("tokenizer.ggml.tokens").get(usize::try_from(id).ok()?).map(to_json)
        };
        Self::from_config(&serde_json::json!({
            "chat_template": header.text("tokenizer.chat_template"),
            "bos_token": token("bos"),
            "eos_token": token("eos"),
            "add_bos_token": header.scalar("tokenizer.ggml.add_bos_token"),
        }))
    }

    /// The text of a chat up to where the answer starts, and a warning for the user.
    fn text(&self, tokenizer: &Tokenizer) -> Result<(String, Option<String>), String> {
        let has = |token: &str| tokenizer.controls().contains_key(token);
        let fits =
            |token: &str| has(token) && self.source.as_ref().is_none_or(|it| it.contains(token));
        let usual = USUAL_TEMPLATES.into_iter().find(|(token, _)| fits(token));
        let run = |source: &str| self.run(source, has("<think>"));
        match (self.source.as_deref().map(run), usual) {
            (Some(Ok(text)), _) => Ok((text, None)),
            (Some(Err(why)), Some((token, usual))) => {
                let warning =
                    format!("using the usual chat format with `{token}` for this model: {why}");
                Ok((run(usual)?, Some(warning)))
            }
            (Some(Err(why)), None) => Err(why),
            (None, Some((_, usual))) => Ok((run(usual)?, None)),
            (None, None) => Err("it has no chat template".into()),
        }
    }

    /// Runs a template on placeholders. An error says why it cannot be used.
    fn run(&self, source: &str, can_think: bool) -> Result<String, String> {
        // `transformers` has a block of its own that marks the model's words for training.
        let mut source = source.to_owned();
        for open in ["{% ", "{%- "] {
            for (tag, plain) in [("generation ", "if true "), ("endgeneration ", "endif ")] {
                source = source.replace(&format!("{open}{tag}"), &format!("{open}{plain}"));
            }
        }
        let render = |messages: &[(&str, &str)]| {
            let messages = messages.iter().map(|&(role, content)| context! { role, content });
            let variables = context! {
                messages => messages.collect::<Vec<_>>(),
                bos_token => self.bos_token.as_str(),
                eos_token => self.eos_token.as_str(),
                add_generation_prompt => true,
                enable_thinking => false,
                can_think,
            };
            jinja()?.render_str(&source, variables)
        };
        let [system, user] = [SYSTEM, USER].map(|it| format!("{EDGE}{it}{EDGE}"));
        let is_whole = |text: &String| text.contains(SYSTEM) && text.contains(USER);
        let mut text = match render(&[("system", &system), ("user", &user)]) {
            Ok(text) if is_whole(&text) => text,
            // Some templates refuse a system message, or leave it out.
            _ => render(&[("user", &format!("{SYSTEM}\n\n{user}"))]).map_err(|cause| {
                format!("its chat template fails: {}", excerpt(&cause.to_string(), 200))
            })?,
        };
        if !is_whole(&text) {
            return Err("its chat template leaves out the user's message".into());
        }
        if self.needs_bos && !text.trim_start().starts_with(&self.bos_token) {
            text.insert_str(0, &self.bos_token);
        }
        // The answer must start at once, so a thought that the template opens is closed, empty.
        Ok(match text.trim_end().strip_suffix("<think>") {
            Some(before) => format!("{before}<think>\n\n</think>\n\n"),
            None => text,
        })
    }
}

/// Jinja with the settings and functions that `transformers` gives to chat templates.
fn jinja<'a>() -> Result<Environment<'a>, minijinja::Error> {
    let invalid = |why: String| minijinja::Error::new(ErrorKind::InvalidOperation, why);
    let mut jinja = Environment::new();
    jinja.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    jinja.set_fuel(Some(MAX_INSTRUCTIONS));
    jinja.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    jinja.add_function("raise_exception", move |why: String| Err::<String, _>(invalid(why)));
    jinja.add_function("strftime_now", move |format: &str| {
        jiff::fmt::strtime::format(format, jiff::Timestamp::now())
            .map_err(|it| invalid(it.to_string()))
    });
    Ok(jinja)
}

/// A template's output, ready to take any request.
pub(crate) struct ChatFormat {
    parts: Vec<Part>,
    /// Tells the user that the model's own template could not be used.
    pub(crate) warning: Option<String>,
}

enum Part {
    Control(u32),
    /// The template's own words, and placeholders.
    Text(String),
}

impl ChatFormat {
    pub(crate) fn new(
        template: &ChatTemplate,
        tokenizer: &Tokenizer,
    ) -> Result<Self, ModelLoadError> {
        let (names, numbers): (Vec<_>, Vec<u32>) = tokenizer.controls().iter().unzip();
        let finder = aho_corasick::AhoCorasick::builder()
            .match_kind(aho_corasick::MatchKind::LeftmostLongest)
            .build(names)
            .map_err(|cause| ModelLoadError::Damaged(cause.to_string()))?;
        let (text, warning) = template.text(tokenizer).map_err(ModelLoadError::Unsupported)?;
        let (mut parts, mut done) = (Vec::new(), 0);
        for found in finder.find_iter(&text) {
            parts.push(Part::Text(text[done..found.start()].into()));
            parts.push(Part::Control(numbers[found.pattern()]));
            done = found.end();
        }
        parts.push(Part::Text(text[done..].into()));
        Ok(Self { parts, warning })
    }

    /// The tokens up to where the answer starts.
    pub(crate) fn frame(
        &self,
        tokenizer: &Tokenizer,
        system: &str,
        user: &str,
    ) -> Result<Vec<u32>, ModelLoadError> {
        let mut tokens = Vec::new();
        for part in &self.parts {
            match part {
                Part::Control(token) => tokens.push(*token),
                Part::Text(text) => tokens.extend(tokenizer.encode(&fill(text, system, user))?),
            }
        }
        Ok(tokens)
    }
}

/// Replaces the placeholders in one pass, so that one inside a message stays as it is.
fn fill(text: &str, system: &str, user: &str) -> String {
    let mut filled = String::new();
    for (at, character) in text.char_indices() {
        let mut message = match character {
            SYSTEM => system,
            USER => user,
            EDGE => continue,
            _ => {
                filled.push(character);
                continue;
            }
        };
        if !text[..at].ends_with(EDGE) {
            message = message.trim_start();
        }
        if !text[at + character.len_utf8()..].starts_with(EDGE) {
            message = message.trim_end();
        }
        filled.push_str(message);
    }
    filled
}

#[cfg(test)]
mod tests;
