// Generated from the server's types by `UPDATE_DOCS=1 cargo test -p junior-ui typescript`.

/**
 * The kind of run: `review` is the standard review, `claude` and `codex` are reviews by those
 * agent CLIs, and `tour` explains the change.
 */
export type Agent = "claude" | "codex" | "review" | "tour";

export type Anchor = "confirmed" | "moved" | "unchecked" | "file" | "none";

/**
 * The model's answer to a question.
 */
export type Answer = {
/**
 * The answer, in Markdown.
 */
text: string, references: Array<Reference>,
/**
 * Warnings about the answer, such as that the model was not shown some changed files.
 */
notices: Array<string>,
/**
 * The model that answered, or the harness if the model's name is not known.
 */
model: string,
/**
 * Input and output tokens together.
 */
tokens: number,
/**
 * Null if the cost is not known.
 */
cost_usd: number | null, };

/**
 * The exact text that a job sent to the model in one call.
 */
export type Call = { system_prompt: string | null, user_message: string,
/**
 * The command line that the harness runs. Null if the harness runs no program.
 */
command: string | null, };

/**
 * The change that the page shows. `GET change` returns it, and `GET patches` returns its hunks.
 */
export type Change = {
/**
 * Increases each time the change is chosen or refreshed. Pass it as `change` to `GET patches`
 * and `GET file`.
 */
id: number,
/**
 * The name of the project's folder.
 */
project: string,
/**
 * What is being reviewed, in words, such as "the staged changes".
 */
description: string,
/**
 * Which diff of the checkout this is. Null for a pull request or a fixed range of commits.
 */
source: Source | null,
/**
 * The branch that is being reviewed. Empty if there is none.
 */
branch: string,
/**
 * The target branch that the change is compared with. Empty if there is none.
 */
base: string, pull_request: PullRequest | null,
/**
 * The notes and warnings that junior gave while it collected the change.
 */
notes: Array<string>,
/**
 * The changed files, in the order of the file tree. `GET patches` takes positions in this
 * list, counted from 0.
 */
files: Array<ChangedFile>, };

/**
 * One file of the change, without its hunks.
 */
export type ChangedFile = { path: string,
/**
 * The path that the file was renamed or copied from.
 */
old_path: string | null, status: FileStatus, kind: FileKind,
/**
 * The number of added lines.
 */
added: number,
/**
 * The number of removed lines.
 */
removed: number,
/**
 * The size of the file's hunks.
 */
bytes: number,
/**
 * When to fetch the file's hunks.
 * - `eager`: at once.
 * - `on_request`: when the user asks, because this diff or the whole change is large.
 * - `never`: the diff is too large for the server to send.
 */
load: Load,
/**
 * The change to the file's mode, such as `100644 → 100755`. Null if there is none.
 */
mode: string | null,
/**
 * A hash of the file's diff. To mark the file as viewed, store it in the draft's `viewed`.
 */
digest: string, };

/**
 * The result of running the `--check` command on a fix that the model wrote.
 */
export type CheckResult = { command: string, passed: boolean,
/**
 * How many times the command ran.
 */
runs: number,
/**
 * The end of the command's output, if its last run failed.
 */
output: string | null, };

/**
 * The body of `PUT change`. It must have either `source` or `pull_request`, and not both.
 */
export type Choice = {
/**
 * Which diff of the checkout to show. The values are those of `--source`, except `auto`.
 */
source?: Source,
/**
 * The target branch to compare with. It stays in use until a later request names another.
 */
base?: string,
/**
 * The pull request to show, such as its URL.
 */
pull_request?: string, };

/**
 * A finding that an earlier review posted on the pull request, and that no longer counts.
 */
export type ClosedFinding = {
/**
 * Identifies the finding in the pull request's reviews. Routes do not accept it as a `KEY`.
 */
key: string, path: string | null, message: string,
/**
 * Why the finding was closed.
 */
reason: string,
/**
 * Whether the finding was closed because its code was fixed.
 */
fixed: boolean, };

/**
 * A comment that the user wrote, or a thread of questions to the model.
 */
export type Comment = {
/**
 * Where the comment is. The server moves it when its code moves, and ignores `place` in later
 * edits.
 */
place: Place,
/**
 * The comment's text. In a thread of questions, it is the question that has not been sent yet.
 */
body: string,
/**
 * The code that the user suggests in place of the lines. An empty string deletes them.
 */
suggestion: string | null,
/**
 * With each edit, send the version that you last saw plus 1. The server uses it to detect
 * conflicting edits.
 */
version: number,
/**
 * A name that the client chooses for itself, such as one for each browser tab. If edits from
 * two tabs conflict, the server keeps both as separate comments.
 */
tab: string,
/**
 * The text of the lines that the comment is about. The server fills it in.
 */
code?: string | null,
/**
 * The text of the deleted lines, if the user selected both deleted and new lines.
 */
removed?: string, };

/**
 * What the user decided about a finding, and their edits to it.
 */
export type Decision = {
/**
 * Null if the user has neither kept nor dismissed the finding.
 */
state: Standing | null,
/**
 * The user's text in place of the finding's `message`. Null keeps the original.
 */
message: string | null,
/**
 * Why the user dismissed the finding.
 */
reason?: string,
/**
 * The user's text in place of the finding's `suggestion`. An empty string removes it.
 */
suggestion?: string,
/**
 * The user's code in place of the finding's `replacement`. Store it under the finding's first
 * key, because the findings behind its other keys may cover different lines.
 */
replacement?: string,
/**
 * Whether the user removed the finding's replacement. An empty `replacement` cannot say this,
 * because it means "delete the lines". Store it under the finding's first key.
 */
without_replacement?: boolean, };

/**
 * The body of `PATCH draft`. Each map is optional, and has the same keys as in `SavedDraft`. A
 * value sets an entry, null removes it, and all other entries stay as they are.
 */
export type DraftPatch = { comments: { [key in string]: Comment | null }, questions: { [key in string]: Comment | null }, decisions: { [key in string]: Decision | null }, viewed: { [key in string]: string | null }, ticks: { [key in string]: boolean | null }, };

/**
 * How the user ends the review: by sending feedback, or by approving the change.
 */
export type Ending = "feedback" | "approve";

/**
 * One question to the model, and its answer.
 */
export type Exchange = { question: string,
/**
 * Null while the model is answering, or if the task failed or was cancelled.
 */
answer: Answer | null, };

export type FileKind = "text" | "binary" | "link" | "submodule";

export type FileStatus = "added" | "modified" | "deleted" | "renamed" | "copied";

/**
 * One fault. If several runs report the same fault, their findings are merged into one.
 */
export type Finding = {
/**
 * One key for each finding that was merged into this one. Any of them works as `KEY` in a
 * route, and the first is the main one. Keys stay the same when the server restarts.
 */
keys: [string, ...string[]], severity: Severity,
/**
 * The kind of fault, such as `logic` or `security`.
 */
category: string, message: string,
/**
 * How to fix the fault, in words.
 */
suggestion: string | null,
/**
 * The code that the run offers in place of the finding's lines. An empty string deletes them.
 * The user's edits to it are in the draft's `decisions`.
 */
replacement: string | null,
/**
 * What junior found when it looked for the code that the model quoted.
 * - `confirmed`: the quote is at the line that the model named.
 * - `moved`: the quote is elsewhere in the file, and junior corrected the line.
 * - `unchecked`: the line exists, but the model quoted nothing.
 * - `file`: the file exists, but junior cannot tell which line is meant.
 * - `none`: the finding names no file that exists.
 */
anchor: Anchor,
/**
 * Whether the fault was there before the change. Such a finding never blocks.
 */
pre_existing: boolean, place: Place,
/**
 * The text of the lines that the finding is about.
 */
code: string | null,
/**
 * The agents that reported the finding, each with its own message.
 */
sources: Array<FindingSource>,
/**
 * The reason, if the run dismissed the finding. The user's dismissals are in the draft's
 * `decisions`.
 */
dismissed: string | null,
/**
 * `ready` if `PUT fixes/KEY` can apply the replacement, and `applied` if the replacement or
 * the `proposal` is in the working tree. Null if there is no replacement, or the user must
 * apply it by hand.
 */
fix: Fix | null,
/**
 * Whether `DELETE fixes/KEY` can undo the replacement. It can undo only one that was applied
 * from the page.
 */
can_undo: boolean,
/**
 * Other replacements for the same fault, from the other runs that reported it.
 */
other_fixes: Array<FixOffer>,
/**
 * The id that `junior fix`, `junior ask` and `junior dismiss` accept. Routes use `keys`
 * instead.
 */
id: string,
/**
 * How sure the model says it is that the finding is real, from 0 to 1. Null if it did not say.
 */
confidence: number | null,
/**
 * Where the finding came from, as text to show: a linter and its rule, "pass 2", "3 passes" or
 * "an earlier review". Null if `sources` says all that is known.
 */
origin: string | null,
/**
 * Whether the run dismissed the finding because its confidence is under `min_confidence`.
 */
held_back: boolean,
/**
 * Whether an entry in the working tree's `.junior/learned.yaml` dismisses the finding.
 */
remembered: boolean,
/**
 * What a second review showed. Null if no second review has read the finding's file.
 * - `new`: only the second review reports the finding.
 * - `standing`: both reviews report it.
 * - `fixed`: the second review does not report it, and its code has changed.
 * - `not_found_again`: the second review does not report it, but its code is unchanged.
 */
round: Round | null,
/**
 * The fix that the model wrote after `POST proposals/KEY`.
 */
proposal: Proposal | null, };

/**
 * An agent that reported a finding, and the message that it gave.
 */
export type FindingSource = { agent: Agent, message: string, };

/**
 * Whether a fix can be applied to the working tree, or is already in it.
 */
export type Fix = "ready" | "applied";

/**
 * One run's replacement for a finding's lines.
 */
export type FixOffer = {
/**
 * The `KEY` that applies or undoes this replacement in `fixes/KEY`.
 */
key: string,
/**
 * The agent that offered the replacement.
 */
agent: Agent,
/**
 * The text of the lines to be replaced.
 */
code: string | null,
/**
 * The code to put in place of those lines. An empty string deletes them.
 */
replacement: string,
/**
 * Whether the replacement is ready to apply or already applied. Null if the user must apply it
 * by hand.
 */
fix: Fix | null, };

/**
 * A way to reach a model, such as an agent CLI or an API. `GET harnesses` lists them.
 */
export type Harness = { name: string,
/**
 * Whether the harness is set up and can be used.
 */
ready: boolean, version: string | null,
/**
 * Why the harness is not ready.
 */
problem: Problem | null,
/**
 * The levels of reasoning effort that the harness offers, for an order's `effort`.
 */
efforts: Array<string>,
/**
 * Whether the settings turn on fast mode. Null if the harness has no fast mode.
 */
fast: boolean | null,
/**
 * The model that the settings name. Null if they name none, or the harness is not `preferred`.
 */
model: string | null,
/**
 * Whether `junior run` would use this harness.
 */
preferred: boolean, };

/**
 * A place in the code that a tour's stop points to, with a short description.
 */
export type Labelled = { label: string, place: Place, };

/**
 * When a client should fetch a file's hunks.
 */
export type Load = "eager" | "on_request" | "never";

/**
 * One line of a job's log.
 */
export type LogLine = {
/**
 * When the line was written, in milliseconds since the job started.
 */
at_ms: number,
/**
 * A `step` is a stage of the job. An `activity` is something that the model does, such as
 * reading a file.
 */
kind: 'step' | 'note' | 'warning' | 'activity', text: string, };

/**
 * The body of `POST runs`: what to run, and with which model. Only `agent` is required.
 */
export type Order = { agent: Agent,
/**
 * The `name` of a harness. If it is empty or absent, the settings choose. The `claude` and
 * `codex` agents always use their own.
 */
harness: string,
/**
 * If this is empty or absent, the run uses the settings' model. On a harness other than the
 * `preferred` one, it uses that harness's default.
 */
model: string,
/**
 * One of the harness's `efforts`. The default is chosen in the same way as for `model`.
 */
effort: string,
/**
 * Whether to use the harness's fast mode. If this is absent, fast mode is off, whatever the
 * settings say.
 */
fast: boolean,
/**
 * `focused` or `thorough`. If this is empty or absent, the settings choose.
 */
profile: string, };

/**
 * The location of a finding, comment or other item: some lines, a file or the whole change.
 */
export type Place = {
/**
 * The file's path in the project. Null means the whole change.
 */
path: string | null,
/**
 * Whether the line numbers refer to the file after the change (`new`) or before it (`old`).
 */
side: Side,
/**
 * The first line, counted from 1. Null means the whole file.
 */
line: number | null,
/**
 * The last line, inclusive. Null means the same as `line`.
 */
end_line: number | null,
/**
 * Whether the code can no longer be found in the change that is shown. If so, the line numbers
 * say where it used to be.
 */
outdated: boolean, };

/**
 * One comment in a pull request's thread.
 */
export type PostedComment = { author: string, body: string,
/**
 * When the comment was posted, in milliseconds since 1970.
 */
created_at: number | null, };

/**
 * A comment thread on the pull request.
 */
export type PostedThread = { place: Place, resolved: boolean,
/**
 * Whether junior posted this thread for a finding or comment that the page also shows.
 */
repeats: boolean, comments: [PostedComment, ...PostedComment[]], };

/**
 * The feedback that ending the review would send. `GET feedback` returns it.
 */
export type Preview = { markdown: string,
/**
 * How many findings and comments the feedback has.
 */
count: number,
/**
 * A hash of `markdown`. Pass it to `POST finish` or `POST post`, so that the server sends
 * nothing if the feedback has changed.
 */
digest: string,
/**
 * The headings of the findings and comments that seem to contain a secret. Posting them to a
 * pull request masks the secret.
 */
masked: Array<string>, };

/**
 * An error to show to the user.
 */
export type Problem = { message: string,
/**
 * What the user can do about the error.
 */
hint: string | null, };

/**
 * The server's current state. Each event of `GET events` holds one.
 */
export type Progress = {
/**
 * How the user ended the review. Null until then.
 */
ended: Ending | null,
/**
 * The same list as `GET runs`.
 */
runs: Array<Run>,
/**
 * What each running task is doing, by the task's name: `question:ID` or `fix:KEY`.
 */
steps: { [key in string]: string },
/**
 * The `id` of the change that is shown. When it changes, fetch `GET change` again.
 */
change: number,
/**
 * A revision number. When it changes, fetch `GET results` again.
 */
results: number,
/**
 * A revision number. When it changes, fetch `GET draft` again.
 */
draft: number,
/**
 * Whether the server's last check found that the diff is out of date. `POST change/refresh`
 * updates the diff.
 */
stale: boolean,
/**
 * Whether there is uncommitted work that the diff leaves out.
 */
leaves_out_work: boolean, };

/**
 * A patch that the model wrote to fix one finding.
 */
export type Proposal = {
/**
 * The state of the patch.
 * - `ready`: it can be applied.
 * - `applied`: it is in the working tree.
 * - `outdated`: the code has changed since it was written, or is not checked out.
 * - `discarded`: the user discarded it.
 * - `empty`: the model changed nothing.
 */
state: ProposalState,
/**
 * The fix as a unified diff, with secrets masked. Empty if the model changed nothing.
 */
patch: string,
/**
 * What the model says that it changed, or why it changed nothing.
 */
note: string | null,
/**
 * The result of the `--check` command. Null if there was no command, or no fix to check.
 */
check: CheckResult | null,
/**
 * Whether a review of the fixed code no longer reports the finding. Null if that is not known.
 */
cured: boolean | null,
/**
 * The findings that the review of the fixed code reported, and the original review did not.
 */
new_findings: Array<SideEffect>,
/**
 * Input and output tokens together.
 */
tokens: number,
/**
 * Null if the cost is not known.
 */
cost_usd: number | null, };

/**
 * Whether a patch that the model wrote can be applied, and if not, why.
 */
export type ProposalState = "ready" | "applied" | "outdated" | "discarded" | "empty";

export type PullRequest = { url: string, title: string, };

/**
 * One item of a tour's checklist.
 */
export type Question = { question: string,
/**
 * The stops that the question is about, as positions in the tour's `stops`, counted from 0.
 */
stops: Array<number>, };

export type Recommendation = "approve" | "request_changes" | "comment";

/**
 * A place in the code that an answer refers to.
 */
export type Reference = { label: string, place: Place,
/**
 * Whether junior found the code that the model referred to. Null if the line exists but the
 * model quoted nothing to check.
 */
holds: boolean | null, };

/**
 * What a run says about the change as a whole.
 */
export type Report = {
/**
 * The review's summary, or the tour's title.
 */
summary: string,
/**
 * The review's verdict. Null for a tour.
 */
recommendation: Recommendation | null,
/**
 * Notes and warnings about the run, to show with the summary.
 */
notices: Array<string>,
/**
 * The changed files that the model did not read, each with the reason.
 */
not_reviewed: { path: string, reason: string }[], };

/**
 * The findings, reports and tours of the runs that are shown. `GET results` returns it.
 */
export type Results = { findings: Array<Finding>,
/**
 * The report of each shown run, by the run's id.
 */
reports: { [key in string]: Report },
/**
 * The newest tour in `tours`.
 */
tour: Tour | null,
/**
 * The tour of each shown run that made one, by the run's id.
 */
tours: { [key in string]: Tour },
/**
 * The questions and answers of each thread, oldest first, by the thread's id in the draft's
 * `questions`.
 */
answers: { [key in string]: Array<Exchange> },
/**
 * The tasks that are running or have failed, by name: `question:ID` or `fix:KEY`.
 */
tasks: { [key in string]: TaskStatus },
/**
 * The pull request's comment threads. Empty if the change is not a pull request.
 */
threads: Array<PostedThread>,
/**
 * The pull request's earlier findings that the newest shown review has closed.
 */
closed: Array<ClosedFinding>,
/**
 * The profile that the settings choose: `focused` or `thorough`.
 */
profile: string,
/**
 * The `--check` command, which tests each fix that the model writes.
 */
check: string | null,
/**
 * Whether there is a working tree. Applying a fix and `POST dismissals/KEY` need one.
 */
has_checkout: boolean, };

/**
 * What became of a finding between one review and the next.
 */
export type Round = "new" | "standing" | "fixed" | "not_found_again";

/**
 * A job that was started from the page, or an earlier run's record. `GET runs` lists them.
 */
export type Run = { id: string, agent: Agent, status: RunStatus,
/**
 * Whether the run was loaded from a record, and not started by this server. Such a run has no
 * log or calls, and cannot be retried.
 */
earlier: boolean,
/**
 * Whether `GET results` includes the run's result. `PUT runs/ID/shown` sets this.
 */
shown: boolean, harness: string | null, model: string | null, effort: string | null,
/**
 * Whether the job asked for fast mode. Always false for an `earlier` run.
 */
fast: boolean,
/**
 * What the run reviewed: a `Source` value, or "pull request". Null until it has a result.
 */
source: string | null,
/**
 * The branch that the run reviewed.
 */
branch: string | null,
/**
 * The last commit of the change that the run reviewed.
 */
commit: string | null,
/**
 * In milliseconds since 1970.
 */
started_at: number, duration_ms: number | null,
/**
 * Input and output tokens together. It is 0 until the run has a result.
 */
tokens: number,
/**
 * Null if the cost is not known.
 */
cost_usd: number | null,
/**
 * What the job is doing, as text to show while its `status` is `running`.
 */
step: string,
/**
 * How many findings the run reported, not counting those that it dismissed.
 */
findings: number,
/**
 * What went wrong. A run can have both an error and a result, if only some of its calls
 * failed.
 */
error: Problem | null,
/**
 * The number of lines in the run's log. When it grows, fetch `GET runs/ID/log`.
 */
log_length: number, };

export type RunStatus = "running" | "done" | "failed" | "cancelled";

/**
 * The user's unsent work on the current branch or pull request. `GET draft` returns it.
 */
export type SavedDraft = {
/**
 * The draft's revision number, which `Progress` gives as `draft`.
 */
revision: number,
/**
 * The user's comments, by an id that the client chooses.
 */
comments: { [key in string]: Comment },
/**
 * The threads of questions to the model, by an id that the client chooses. The results'
 * `answers` hold what was asked and answered.
 */
questions: { [key in string]: Comment },
/**
 * The user's decisions, by a finding's key.
 */
decisions: { [key in string]: Decision },
/**
 * The `digest` that each file had when the user marked it as viewed, by path. A file counts as
 * viewed only while its `digest` is the same.
 */
viewed: { [key in string]: string },
/**
 * The ticked items of the tours' checklists. The page names each as `KEY:N`, from the tour's
 * `key` and the item's position, counted from 0.
 */
ticks: { [key in string]: boolean },
/**
 * Warnings to show, such as that a damaged draft was set aside.
 */
notices: Array<string>, };

export type Severity = "low" | "medium" | "high" | "critical";

export type Side = "new" | "old";

/**
 * A new finding from the review of the fixed code. The fix may have caused it.
 */
export type SideEffect = { severity: Severity, path: string | null, message: string, };

export type Source = "staged" | "unstaged" | "uncommitted" | "commit" | "branch" | "since-base";

/**
 * Whether the user kept or dismissed a finding.
 */
export type Standing = "kept" | "dismissed";

/**
 * One step of a tour. It explains one idea, which may span several files.
 */
export type Stop = { title: string,
/**
 * The idea in one sentence.
 */
gist: string,
/**
 * The full explanation, in Markdown.
 */
detail: string,
/**
 * A sentence that leads to the next stop.
 */
transition: string, places: Array<Labelled>, };

/**
 * The state of a task, in which the model answers a question or writes a fix.
 */
export type TaskStatus = {
/**
 * Why the task failed. Null while it is running.
 */
error: Problem | null, };

/**
 * A guided explanation of the change, stop by stop.
 */
export type Tour = {
/**
 * Identifies the tour in the draft's `ticks`.
 */
key: string, title: string,
/**
 * A sentence or two that introduce the change.
 */
greeting: string,
/**
 * The problem that the change solves.
 */
intent: string,
/**
 * What a user or caller saw before the change.
 */
before: string,
/**
 * What a user or caller sees after the change.
 */
after: string,
/**
 * The main points to remember. An `important` point changes how others must work, and a
 * `warning` is a risk.
 */
takeaways: { text: string, severity: Weight }[], stops: Array<Stop>,
/**
 * Questions for the reviewer to answer by running or reading the code.
 */
checklist: Array<Question>,
/**
 * The paths of the changed files that no stop visits.
 */
unvisited: Array<string>, };

export type Weight = "info" | "important" | "warning";
