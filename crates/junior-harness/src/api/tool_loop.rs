//! One call: the model's turns, the tools that it asks for between them, and its answer.

use serde_json::Value;

use super::adapt::{RequestShape, adapt};
use super::answer::{AnswerCheck, paid_text};
use super::capabilities::{KnownServer, ResponsesTrial, SchemaSupport, ToolSupport};
use super::failures;
use super::format::{HistoryEntry, ModelTurn, StopReason, ToolOffer, TurnRequest, WireFormat};
use super::options::ApiOptions;
use super::tools::{self, Toolbox};
use super::transport::{RequestError, Transport};
use crate::{Activity, Call, CallFailure, MAX_ANSWER_BYTES, Reply, Request, schema};

const ANSWER_NOW: &str = "Now give your answer, as the JSON that the schema describes.";
/// If the server rejects the limit on output tokens, it is halved, but not below this. No review
/// fits in less.
const MIN_CAP: u64 = 1024;

/// Asks the model, and runs the tools that it asks for, until it answers. What the call learns of
/// the server is written to `server`.
pub(super) fn run_tool_loop<'a>(
    request: &'a Request,
    call: &'a Call<'a>,
    options: &'a ApiOptions,
    server: &mut KnownServer,
    transport: Transport<'a>,
) -> Result<Reply, CallFailure> {
    let schema = schema::fit(&request.schema, server.route.format.dialect());
    let required = request.schema["required"].as_array().into_iter().flatten();
    let required: Vec<&str> = required.filter_map(Value::as_str).collect();
    let system = request.system_prompt.as_ref().map_or(0, String::len);
    let size = system + request.user_message.len() + schema.to_string().len();
    let room = server.window.map(|window| window.max_bytes().saturating_sub(size));
    let mut tool_loop = ToolLoop {
        request,
        call,
        options,
        transport,
        server,
        toolbox: Toolbox::new(call, options.max_file_size, room),
        answers: AnswerCheck { fitted_schema: &schema, required: &required },
        history: vec![HistoryEntry::User(&request.user_message)],
        size,
        lowered_cap: None,
    };
    let outcome = tool_loop.run();
    let Transport { usage, text, .. } = tool_loop.transport;
    match outcome {
        Ok(turn) => {
            let text = paid_text(&turn);
            let model = turn.model.unwrap_or_else(|| server.model.clone());
            Reply { text, usage, model: Some(model) }.within_limit()
        }
        Err(failed) => Err(CallFailure { raw_text: text, usage, ..failed }),
    }
}

/// The state of one call.
struct ToolLoop<'a> {
    request: &'a Request,
    call: &'a Call<'a>,
    options: &'a ApiOptions,
    transport: Transport<'a>,
    server: &'a mut KnownServer,
    toolbox: Toolbox<'a>,
    answers: AnswerCheck<'a>,
    history: Vec<HistoryEntry<'a>>,
    /// About how many bytes the prompt has grown to.
    size: usize,
    /// The most tokens to ask for in one turn, once the server has refused more.
    lowered_cap: Option<u64>,
}

impl ToolLoop<'_> {
    fn run(&mut self) -> Result<ModelTurn, CallFailure> {
        use StopReason::{CutShort, Discarded, Finished, Missing, Unknown};
        let (mut may_use_tools, mut was_discarded) = (self.toolbox.is_open(), false);
        loop {
            let (mut turn, sent) = self.next_turn(may_use_tools)?;
            if turn.text.len() > MAX_ANSWER_BYTES {
                return Err(CallFailure::answer_too_large());
            }
            self.answers.normalize(&mut turn);
            // This turn was sent without the schema, so a final turn with it may follow.
            let is_draft = sent.has_tools && self.server.tools == ToolSupport::BeforeSchema;
            let has_text = !turn.text.trim().is_empty();
            match &turn.stop {
                Finished if sent.has_tools && !turn.tool_requests.is_empty() => {
                    self.run_tools(turn)?;
                    may_use_tools = self.toolbox.is_open();
                }
                Finished if !turn.tool_requests.is_empty() && !has_text => {
                    return Err(self.stopped(&turn.stop, ""));
                }
                Finished if self.answers.has_answer(&turn.text) => return Ok(turn),
                Finished | Missing | Unknown(_) if is_draft && has_text => {
                    may_use_tools = false;
                    self.size += turn.text.len();
                    self.history
                        .extend([HistoryEntry::Model(turn.items), HistoryEntry::User(ANSWER_NOW)]);
                }
                Finished | Missing | CutShort if is_draft => may_use_tools = false,
                Finished => {
                    // A compatible server may silently ignore the schema, so put it in the next
                    // call's prompt too.
                    if self.server.route.format == WireFormat::Chat && sent.has_schema {
                        self.server.schema = SchemaSupport::Unseen;
                    }
                    return Ok(turn);
                }
                Discarded(why) if !was_discarded => {
                    (may_use_tools, was_discarded) = (false, true);
                    self.warn(format!(
                        "the model stopped with `{why}`; asking once more, without tools"
                    ));
                }
                stop => return Err(self.stopped(stop, &turn.text)),
            }
        }
    }

    fn run_tools(&mut self, turn: ModelTurn) -> Result<(), CallFailure> {
        let (deadline, cancel) = (self.transport.deadline, self.call.cancel);
        let results =
            deadline.bound(cancel, |bounded| self.toolbox.round(turn.tool_requests, bounded));
        cancel.check()?;
        // A round fails only if it is cancelled. The user did not cancel it, so the deadline did.
        let results = results
            .map_err(|_| deadline.failure("the model's search of the files", "try again"))?;
        self.size += turn.text.len() + results.iter().map(|it| it.1.len()).sum::<usize>();
        self.history.extend([HistoryEntry::Model(turn.items), HistoryEntry::ToolResults(results)]);
        Ok(())
    }

    /// Requests the next turn. After each rejection that has a remedy, it adapts the request and
    /// retries.
    fn next_turn(&mut self, may_use_tools: bool) -> Result<(ModelTurn, RequestShape), CallFailure> {
        let (definitions, report) = (tools::definitions(), self.call.report);
        loop {
            if let Some(window) = &mut self.server.window {
                window.make_room(self.size);
            }
            let is_first = self.history.len() == 1;
            let tool_offer = match self.server.tools {
                ToolSupport::BesideSchema | ToolSupport::BeforeSchema if may_use_tools => {
                    ToolOffer::Offered
                }
                ToolSupport::BesideSchema if !is_first => ToolOffer::Withheld,
                _ => ToolOffer::Absent,
            };
            let has_tools = tool_offer == ToolOffer::Offered;
            let is_draft = has_tools && self.server.tools == ToolSupport::BeforeSchema;
            let has_schema = !is_draft && self.server.schema != SchemaSupport::Refused;
            let sent = RequestShape { has_tools, has_schema, is_first };
            let (system, max_tokens) = (self.system_prompt(), self.cap(is_draft)?);
            let request = TurnRequest {
                model: &self.server.model,
                system: system.as_deref(),
                history: &self.history,
                schema: has_schema.then_some(self.answers.fitted_schema),
                tools: &definitions,
                tool_offer,
                effort: self.options.effort.as_deref(),
                fast: self.options.fast,
                max_tokens,
                window: self.server.window.map(|window| window.tokens),
                continuation: None,
                host: self.server.route.endpoint.host,
                refused: &self.server.refused,
            };
            let halved = max_tokens.map(|cap| cap / 2).filter(|&half| half >= MIN_CAP);
            let warn = |text| report(Activity::Warning(text));
            match self.transport.turn(self.server, &request, self.answers) {
                Ok(turn) => {
                    self.note_success(&turn);
                    return Ok((turn, sent));
                }
                Err(RequestError::Rejected(it)) if it.is_about_the_cap() && halved.is_some() => {
                    self.lowered_cap = halved;
                }
                Err(RequestError::Rejected(it)) if adapt(self.server, &it, sent, &warn) => {}
                Err(error) => return Err(error.failure(self.server)),
            }
        }
    }

    fn note_success(&mut self, turn: &ModelTurn) {
        if matches!(self.server.responses, ResponsesTrial::Trying(_)) {
            self.server.responses = ResponsesTrial::Over;
        }
        if let Some(other) = turn.model.as_deref().filter(|_| turn.is_fallback) {
            let (asked, other) = (&self.server.model, self.server.route.auth.quote(other));
            self.warn(format!(
                "`{asked}` refused the request, and the provider handed it to `{other}`"
            ));
        }
    }

    /// The request's system prompt, followed by the schema if the model would not otherwise see it.
    fn system_prompt(&self) -> Option<String> {
        let own = self.request.system_prompt.as_deref().filter(|it| !it.trim().is_empty());
        if self.server.schema == SchemaSupport::Native
            && self.server.tools != ToolSupport::BeforeSchema
        {
            return own.map(Into::into);
        }
        let own = own.map(|own| format!("{own}\n\n")).unwrap_or_default();
        Some(format!(
            "{own}Answer with one JSON object of this schema:\n{}",
            self.answers.fitted_schema
        ))
    }

    /// How many tokens the next turn may write.
    fn cap(&self, is_draft: bool) -> Result<Option<u64>, CallFailure> {
        let cap = self.options.max_tokens.filter(|&cap| cap > 0);
        let left = match cap.map(|cap| cap.saturating_sub(self.transport.usage.output_tokens)) {
            Some(0) => return Err(self.stopped(&StopReason::CutShort, "")),
            // A turn with no schema may not be the last, so reserve half of the tokens for the
            // answer.
            Some(left) if is_draft => Some(left.div_ceil(2)),
            Some(left) => Some(left),
            None => self.server.route.format.default_cap(self.options.effort.as_deref()),
        };
        Ok(left.into_iter().chain(self.lowered_cap).min())
    }

    fn stopped(&self, stop: &StopReason, text: &str) -> CallFailure {
        let is_user_s_cap = self.options.max_tokens > Some(0) && self.lowered_cap.is_none();
        failures::stopped(stop, text, self.server, is_user_s_cap)
    }

    fn warn(&self, text: String) {
        (self.call.report)(Activity::Warning(text));
    }
}
