//! The tools, and what each asks of the engine.

use std::num::NonZeroUsize;

use junior_base::{Failure, Result};
use junior_engine::fix::FixPlan;
use junior_engine::records::{self, Record};
use junior_engine::{Host, Job, JobOptions, Launch, Outcome, Runbook, Services, Session};
use rmcp::model::{CallToolResult, JsonObject};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, tool, tool_router};
use serde_json::{Value, json};

use crate::arguments::{
    AskArguments, ChangeArguments, DescribeArguments, FixPatchArguments, GetRunArguments,
    ListRunsArguments, ReviewArguments, StatsArguments, ask_schema, schema,
};
use crate::server::McpServer;

#[tool_router(vis = "pub(crate)")]
impl McpServer {
    #[tool(
        title = "Review a change",
        description = "Review a change in this project for faults. Returns findings with their \
                       severity, file, line and often a fix, whether they block, and any file that \
                       was not reviewed. It edits and posts nothing, and may take minutes.",
        input_schema = schema::<ReviewArguments>(),
        annotations(read_only_hint = false, destructive_hint = false, open_world_hint = true)
    )]
    async fn review(
        &self,
        arguments: JsonObject,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResult, ErrorData> {
        self.call(arguments, context, |arguments: ReviewArguments, mut launch, host| {
            run(arguments.apply(&mut launch)?, launch, host)
        })
        .await
    }

    #[tool(
        title = "Tour a change",
        description = "Explain a change in this project: its intent, stops in reading order with \
                       their code, and a checklist for testing it. It may take minutes.",
        input_schema = schema::<ChangeArguments>(),
        annotations(read_only_hint = false, destructive_hint = false, open_world_hint = true)
    )]
    async fn tour(
        &self,
        arguments: JsonObject,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResult, ErrorData> {
        self.call(arguments, context, |arguments: ChangeArguments, mut launch, host| {
            arguments.apply(&mut launch)?;
            run(Runbook::Tour, launch, host)
        })
        .await
    }

    #[tool(
        title = "Ask about a change",
        description = "Answer a question about a change in this project, or about one finding of \
                       the last review. Each reference to the code says whether it holds.",
        input_schema = ask_schema(),
        annotations(read_only_hint = false, destructive_hint = false, open_world_hint = true)
    )]
    async fn ask(
        &self,
        arguments: JsonObject,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResult, ErrorData> {
        self.call(arguments, context, |it: AskArguments, mut launch, host| {
            it.change.apply(&mut launch)?;
            explain(
                &Job::ask(unpublished(launch)?, &it.question, it.finding.as_deref(), host)?,
                host,
            )
        })
        .await
    }

    #[tool(
        title = "Describe a change",
        description = "Write a pull request's title and description for a change in this project, \
                       following the project's template. It posts nothing.",
        input_schema = schema::<DescribeArguments>(),
        annotations(read_only_hint = false, destructive_hint = false, open_world_hint = true)
    )]
    async fn describe(
        &self,
        arguments: JsonObject,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResult, ErrorData> {
        self.call(arguments, context, |it: DescribeArguments, mut launch, host| {
            it.change.apply(&mut launch)?;
            explain(&Job::describe(unpublished(launch)?, it.template, host)?, host)
        })
        .await
    }

    #[tool(
        title = "Get the last review's fixes",
        description = "Return the last review's replacements as a patch that `git apply` takes, \
                       and the findings that have none. It calls no model and writes nothing.",
        input_schema = schema::<FixPatchArguments>(),
        annotations(read_only_hint = true, destructive_hint = false, open_world_hint = false)
    )]
    async fn fix_patch(
        &self,
        arguments: JsonObject,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResult, ErrorData> {
        self.call(arguments, context, |it, launch, host| fix_patch(it, &launch, host)).await
    }

    #[tool(
        title = "List past runs",
        description = "List this project's past reviews and tours, newest first.",
        input_schema = schema::<ListRunsArguments>(),
        annotations(read_only_hint = true, destructive_hint = false, open_world_hint = false)
    )]
    async fn list_runs(
        &self,
        arguments: JsonObject,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResult, ErrorData> {
        self.call(arguments, context, |it, launch, host| list_runs(&it, &launch, host)).await
    }

    #[tool(
        title = "Count past runs",
        description = "Total this project's past runs by week, model and category: tokens, cost, \
                       and how many findings were fixed, dismissed or left.",
        input_schema = schema::<StatsArguments>(),
        annotations(read_only_hint = true, destructive_hint = false, open_world_hint = false)
    )]
    async fn stats(
        &self,
        arguments: JsonObject,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResult, ErrorData> {
        self.call(arguments, context, |it: StatsArguments, launch, host| {
            Ok(json!(junior_engine::stats::stats(&launch, it.since.as_deref(), host)?))
        })
        .await
    }

    #[tool(
        title = "Read a past run",
        description = "Read the whole result of a past review or tour, with no model call.",
        input_schema = schema::<GetRunArguments>(),
        annotations(read_only_hint = true, destructive_hint = false, open_world_hint = false)
    )]
    async fn get_run(
        &self,
        arguments: JsonObject,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResult, ErrorData> {
        self.call(arguments, context, |it, launch, host| get_run(&it, &launch, host)).await
    }
}

fn unpublished(launch: Launch) -> Result<Launch> {
    launch.with(JobOptions { publish: Some(false), ..JobOptions::default() })
}

/// Runs a review or a tour. It uses a `Session` rather than `junior_engine::run`, so that it can
/// report uncommitted work that was left out even when the change is empty.
fn run(runbook: Runbook, launch: Launch, host: Host<'_>) -> Result<Value> {
    let options = JobOptions { runbook: Some(runbook), ..JobOptions::default() };
    let session = Session::open(&unpublished(launch)?.with(options)?, host)?;
    if session.is_idle() {
        let left_out = session.leaves_out_work();
        return Ok(json!({"result": null, "uncommitted_work_left_out": left_out}));
    }
    Ok(finished(&session.run(&session.plan(host)?, host)?))
}

fn explain(job: &Job, host: Host<'_>) -> Result<Value> {
    let outcome = junior_engine::run(job, &Services::new(host))?;
    Ok(outcome.as_ref().map_or_else(|| json!({"result": null}), finished))
}

fn finished(outcome: &Outcome) -> Value {
    let mut whole = whole(&outcome.record);
    if outcome.record_path.is_none() {
        whole["id"] = Value::Null;
    }
    whole["incomplete"] = json!(!outcome.failures.is_empty());
    whole["uncommitted_work_left_out"] = json!(outcome.gathered.leaves_out_work());
    whole
}

fn fix_patch(arguments: FixPatchArguments, launch: &Launch, host: Host<'_>) -> Result<Value> {
    let (project, checkout) = records::locate(launch, host)?;
    let record = records::last_review(&project, checkout.as_ref(), host)?;
    let plan = FixPlan::new(&record, &arguments.into_ids(), &project, checkout.as_ref())?;
    let patch = String::from_utf8(plan.patch(host)).map_err(|_| {
        Failure::usage("the patch is for a file that is not UTF-8, so JSON cannot hold it")
            .hint("run `junior fix` in a terminal, or name only the fixes for other files")
    })?;
    let mut report = json!(plan.into_report());
    report["patch"] = patch.into();
    Ok(report)
}

fn list_runs(arguments: &ListRunsArguments, launch: &Launch, host: Host<'_>) -> Result<Value> {
    let limit = arguments.limit.map_or(20, NonZeroUsize::get);
    let (project, _) = records::locate(launch, host)?;
    let stored = records::list(&project)?;
    let readable = stored
        .iter()
        .filter_map(|stored| stored.load().inspect_err(|it| host.warn(&it.message)).ok());
    let runs = readable.take(limit).map(|record| brief(&record));
    Ok(json!({"runs": runs.collect::<Value>()}))
}

fn get_run(arguments: &GetRunArguments, launch: &Launch, host: Host<'_>) -> Result<Value> {
    let (project, _) = records::locate(launch, host)?;
    let stored = match arguments.id.as_deref() {
        None | Some("last" | "latest") => records::last_result(&project, host)?,
        Some(id) => records::find_by_id(&project, id)?,
    };
    Ok(whole(&stored.load()?))
}

fn brief(record: &Record) -> Value {
    json!({
        "id": record.id,
        "timestamp": record.timestamp,
        "runbook": record.runbook,
        "model": record.model,
        "source_branch": record.source_branch,
        "blocking": record.blocking,
        "summary": record.summary,
    })
}

fn whole(record: &Record) -> Value {
    let mut whole = brief(record);
    whole["result"] = record.output.clone();
    whole["usage"] = json!(record.usage);
    whole["errors"] = json!(record.errors);
    whole
}
