//! A model call as the server saw it, readable without knowing its wire format.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::items;
use crate::http::Request;

/// The API format of a model call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wire {
    /// OpenAI's Chat Completions.
    Chat,
    /// OpenAI's Responses.
    Responses,
    Anthropic,
    Gemini,
    Ollama,
    /// Amazon Bedrock's Converse.
    Converse,
}

/// One model call that the server received.
#[derive(Debug, Clone)]
pub struct ModelRequest {
    pub wire: Wire,
    pub http: Request,
    pub body: Value,
    /// The model that the path names, decoded.
    model_in_path: Option<String>,
    /// The parsed schema of a Converse request, which sends it as a JSON string.
    schema_in_text: Option<Value>,
}

impl ModelRequest {
    pub fn model(&self) -> &str {
        self.model_in_path.as_deref().or(self.body["model"].as_str()).unwrap_or_default()
    }

    /// All system and developer text.
    pub fn system_prompt(&self) -> String {
        let apart = ["instructions", "system", "systemInstruction"].map(|name| &self.body[name]);
        let in_messages = self.messages_of(&["system", "developer"]);
        apart.into_iter().chain(in_messages).flat_map(texts).collect::<Vec<_>>().join("\n")
    }

    /// Each block of text from the user, in order. Tool results are not among them.
    pub fn user_texts(&self) -> Vec<String> {
        self.messages_of(&["user"]).flat_map(texts).map(Into::into).collect()
    }

    pub fn user_text(&self) -> String {
        self.user_texts().join("\n")
    }

    /// The result of each tool call so far, in order.
    pub fn tool_results(&self) -> Vec<String> {
        let results = self.messages().iter().flat_map(|message| match self.wire {
            Wire::Chat | Wire::Ollama if message["role"] == "tool" => vec![&message["content"]],
            Wire::Chat | Wire::Ollama => Vec::new(),
            Wire::Responses => message.get("output").into_iter().collect(),
            Wire::Anthropic => {
                items(&message["content"]).iter().filter(|it| it["type"] == "tool_result").collect()
            }
            Wire::Converse => {
                items(&message["content"]).iter().filter_map(|it| it.get("toolResult")).collect()
            }
            Wire::Gemini => items(&message["parts"])
                .iter()
                .filter_map(|part| part.pointer("/functionResponse/response"))
                .filter_map(|response| response.get("output").or(response.get("error")))
                .collect(),
        });
        results.map(|result| texts(result).join("\n")).collect()
    }

    /// The names of the tools that the model may call now.
    pub fn tools(&self) -> Vec<String> {
        let choices =
            ["/tool_choice", "/tool_choice/type", "/toolConfig/functionCallingConfig/mode"];
        if choices.iter().filter_map(|at| self.string(at)).any(|it| it.eq_ignore_ascii_case("none"))
        {
            return Vec::new();
        }
        let tools = match self.wire {
            Wire::Gemini => &self.body["tools"][0]["functionDeclarations"],
            Wire::Converse => &self.body["toolConfig"]["tools"],
            _ => &self.body["tools"],
        };
        let names = items(tools)
            .iter()
            .map(|tool| &tool.get("function").or(tool.get("toolSpec")).unwrap_or(tool)["name"]);
        names.filter_map(Value::as_str).map(Into::into).collect()
    }

    /// The schema that the answer must follow. The schema of an agent CLI's answer tool does not
    /// count.
    pub fn schema(&self) -> Option<&Value> {
        self.body.pointer(match self.wire {
            Wire::Chat => "/response_format/json_schema/schema",
            Wire::Responses => "/text/format/schema",
            Wire::Anthropic => "/output_config/format/schema",
            Wire::Gemini => "/generationConfig/responseJsonSchema",
            Wire::Ollama => "/format",
            Wire::Converse => return self.schema_in_text.as_ref(),
        })
    }

    pub fn effort(&self) -> Option<&str> {
        self.string(match self.wire {
            Wire::Chat => "/reasoning_effort",
            Wire::Responses => "/reasoning/effort",
            Wire::Anthropic => "/output_config/effort",
            Wire::Gemini => "/generationConfig/thinkingConfig/thinkingLevel",
            Wire::Ollama => "/think",
            Wire::Converse => "/outputConfig/effort",
        })
    }

    pub fn max_output_tokens(&self) -> Option<u64> {
        let places = [
            "/max_output_tokens",
            "/max_completion_tokens",
            "/max_tokens",
            "/generationConfig/maxOutputTokens",
            "/options/num_predict",
            "/inferenceConfig/maxTokens",
        ];
        places.iter().find_map(|at| self.body.pointer(at)?.as_u64())
    }

    /// The key, from a header that this wire format reads.
    pub fn key(&self) -> Option<&str> {
        let bearer = self.http.header("authorization").and_then(|it| it.strip_prefix("Bearer "));
        match self.wire {
            Wire::Chat | Wire::Responses => bearer.or(self.http.header("api-key")),
            Wire::Anthropic => self.http.header("x-api-key").or(bearer),
            Wire::Gemini => self.http.header("x-goog-api-key"),
            Wire::Ollama | Wire::Converse => bearer,
        }
    }

    pub(super) fn read(http: &Request) -> Option<Self> {
        let endings = [
            ("/chat/completions", Wire::Chat),
            ("/responses", Wire::Responses),
            ("/v1/messages", Wire::Anthropic),
            (":generateContent", Wire::Gemini),
            (":streamGenerateContent", Wire::Gemini),
            ("/api/chat", Wire::Ollama),
            (":rawPredict", Wire::Anthropic),
            (":streamRawPredict", Wire::Anthropic),
            ("/converse", Wire::Converse),
            ("/converse-stream", Wire::Converse),
        ];
        let (ending, wire) = endings.into_iter().find(|(ending, _)| http.path.ends_with(ending))?;
        let segment = http.path.strip_suffix(ending)?.rsplit('/').next();
        let segment = segment.filter(|_| ending.starts_with(':') || wire == Wire::Converse);
        let model_in_path = segment.map(|it| percent_decode_str(it).decode_utf8_lossy().into());
        let body = http.json();
        let schema = body.pointer("/outputConfig/textFormat/structure/jsonSchema/schema");
        let schema_in_text = schema.and_then(|text| serde_json::from_str(text.as_str()?).ok());
        let request = Self { wire, http: http.clone(), body, model_in_path, schema_in_text };
        (http.method == "POST").then_some(request)
    }

    /// Whether the client asked for a stream.
    pub fn is_streamed(&self) -> bool {
        match self.wire {
            Wire::Gemini => self.http.path.ends_with(":streamGenerateContent"),
            Wire::Converse => self.http.path.ends_with("-stream"),
            Wire::Ollama => self.body["stream"] != false,
            _ => self.body["stream"] == true,
        }
    }

    pub(super) fn messages(&self) -> &[Value] {
        items(match self.wire {
            Wire::Responses => &self.body["input"],
            Wire::Gemini => &self.body["contents"],
            _ => &self.body["messages"],
        })
    }

    fn messages_of<'a>(&'a self, roles: &'a [&str]) -> impl Iterator<Item = &'a Value> {
        self.messages().iter().filter(|message| roles.iter().any(|role| message["role"] == *role))
    }

    fn string(&self, pointer: &str) -> Option<&str> {
        self.body.pointer(pointer)?.as_str()
    }
}

/// The text in a string, a message or a list of blocks.
fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(blocks) => blocks.iter().filter_map(|block| block["text"].as_str()).collect(),
        _ => value.get("content").or(value.get("parts")).map(texts).unwrap_or_default(),
    }
}
