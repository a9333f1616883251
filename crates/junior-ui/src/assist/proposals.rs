//! Fixes that the model writes for one finding: made, checked, and then applied or discarded.

use junior_base::{Failure, Result};
use junior_engine::fix::{AgentFix, FixStatus, ProposedFix, ProposedFixState};
use junior_engine::records::Record;
use junior_engine::{Host, Output, Services};
use junior_review::{Finding, Severity};
use serde::{Deserialize, Serialize};

use crate::app::App;
use crate::draft::Draft;
use crate::results::{Fix, ShownFinding};
use crate::runs::{Finished, Order};
use crate::view::{Place, View};

/// A model-written fix, as the draft stores it under one of its finding's keys.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Proposal {
    /// The runs that had reported the finding. `keys` has the key of each run's wording.
    runs: Vec<String>,
    keys: Vec<String>,
    fix: ProposedFix,
    report: ProposalReport,
    discarded: bool,
}

/// A fix that the model wrote, and the results of checking it at that time.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct ProposalReport {
    /// The fix as a unified diff, with secrets masked. Empty if the model changed nothing.
    patch: String,
    /// What the model says that it changed, or why it changed nothing.
    note: Option<String>,
    /// The result of the `--check` command. Null if there was no command, or no fix to check.
    check: Option<CheckResult>,
    /// Whether a review of the fixed code no longer reports the finding. Null if that is not known.
    cured: Option<bool>,
    /// The findings that the review of the fixed code reported, and the original review did not.
    new_findings: Vec<SideEffect>,
    /// Input and output tokens together.
    tokens: u64,
    /// Null if the cost is not known.
    cost_usd: Option<f64>,
}

/// The result of running the `--check` command on a fix that the model wrote.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct CheckResult {
    command: String,
    passed: bool,
    /// How many times the command ran.
    runs: usize,
    /// The end of the command's output, if its last run failed.
    output: Option<String>,
}

/// A new finding from the review of the fixed code. The fix may have caused it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct SideEffect {
    #[cfg_attr(test, ts(type = "Severity"))]
    severity: Severity,
    path: Option<String>,
    message: String,
}

/// A patch that the model wrote to fix one finding.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Proposal"))]
pub(crate) struct ShownProposal {
    /// The state of the patch.
    /// - `ready`: it can be applied.
    /// - `applied`: it is in the working tree.
    /// - `outdated`: the code has changed since it was written, or is not checked out.
    /// - `discarded`: the user discarded it.
    /// - `empty`: the model changed nothing.
    state: ProposalState,
    #[serde(flatten)]
    report: ProposalReport,
}

/// Whether a patch that the model wrote can be applied, and if not, why.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
enum ProposalState {
    Ready,
    Applied,
    Outdated,
    Discarded,
    /// The model changed nothing.
    Empty,
}

impl App {
    /// Starts a task in which the model fixes the finding. The proposal then appears in the
    /// results.
    pub(crate) fn propose_fix(&self, key: &str, order: Option<&Order>) -> Result<()> {
        let view = self.view();
        let (shown, run) = self.finding_with_run(key, &view)?;
        if shown.fix == Some(Fix::Applied) {
            return Err(Failure::usage("a fix for that finding is applied").hint("undo it first"));
        }
        ensure_checked_out(&view)?;
        let (key, check) = (shown.keys[0].clone(), self.assistant.check.get().cloned());
        self.assistant.tasks.start(format!("fix:{key}"), &self.signal, move || {
            let launch = self.task_launch(order, &view)?;
            let record = as_edited(&run, &shown, &view.draft.read()?);
            let oldest_first: Vec<_> =
                self.runs.list().iter().rev().filter_map(|it| it.shown(&view)).collect();
            let runs =
                shown.runs.iter().filter_map(|&at| Some(name_of(oldest_first.get(at)?))).collect();
            Ok(move |host: Host<'_>| {
                let (ids, services) = ([shown.finding.id], Services::new(host));
                let mut fix = AgentFix::write(launch, &record, &ids, check.as_ref(), &services)?;
                let stored = fix.hand_over(|written, fix| {
                    let report = ProposalReport::of(written, check.map(|check| check.command));
                    let stored = view.draft.update(|draft| {
                        draft.proposals.retain(|its, _| !shown.keys.contains(its));
                        draft.proposals.insert(
                            key,
                            Proposal { runs, keys: shown.keys, fix, report, discarded: false },
                        );
                    });
                    stored.map(drop)
                });
                stored.inspect_err(|_| fix.tell_where_kept(host))
            })
        })
    }

    /// Applies the proposal to the working tree, or undoes it if `is_wanted` is false.
    pub(crate) fn apply_proposal(&self, key: &str, is_wanted: bool) -> Result<()> {
        self.editing_the_tree(|view| {
            ensure_checked_out(view)?;
            let (fix, root) = (self.proposal(key, view)?.1.fix, view.session.project_dir());
            if is_wanted { fix.apply(root) } else { fix.take_back(root) }
        })
    }

    /// Discards or restores a proposal. A discarded one stays in the draft until the review ends.
    pub(crate) fn discard_proposal(&self, key: &str, discarded: bool) -> Result<()> {
        let view = self.view();
        let (key, proposal) = self.proposal(key, &view)?;
        view.draft
            .update(|draft| _ = draft.proposals.insert(key, Proposal { discarded, ..proposal }))?;
        self.signal.results();
        Ok(())
    }

    /// The finding's proposal, and the key that it is stored under.
    fn proposal(&self, key: &str, view: &View) -> Result<(String, Proposal)> {
        let (mut draft, (shown, _)) = (view.draft.read()?, self.finding_with_run(key, view)?);
        let found = stored_keys(&shown).find_map(|key| draft.proposals.remove_entry(key));
        found.ok_or_else(|| Failure::usage("the model has written no fix for that finding"))
    }
}

/// Fails unless the working tree contains the commit that is shown. Fixes change the working tree,
/// but a pull request or a stored run may be of another branch.
fn ensure_checked_out(view: &View) -> Result<()> {
    let Some(head) = view.session.origin().head.as_ref().filter(|_| !view.is_live()) else {
        return Ok(());
    };
    let checkout = view.session.setup().checkout();
    if checkout.is_some_and(|checkout| checkout.is_ancestor(head, "HEAD").unwrap_or(false)) {
        return Ok(());
    }
    Err(Failure::usage("the working tree does not have the code that is shown")
        .hint(format!("check out `{}`, and try again", view.session.subject().source_branch)))
}

/// The run's record, with the finding as the user has reworded it.
fn as_edited(run: &Finished, shown: &ShownFinding, draft: &Draft) -> Record {
    let mut record = run.record.clone();
    if let Output::Review(mut review) = run.result.clone() {
        let Finding { message, suggestion, replacement, .. } =
            crate::feedback::as_sent(shown, draft);
        let hidden = review.dismissed.iter_mut().map(|one| &mut one.finding);
        let mut findings = review.comments.iter_mut().chain(hidden);
        if let Some(finding) = findings.find(|its| its.id == shown.finding.id) {
            (finding.message, finding.suggestion, finding.replacement) =
                (message, suggestion, replacement);
        }
        record.review = Some(review);
    }
    record
}

impl ProposalReport {
    fn of(AgentFix { report, patch, .. }: &AgentFix, command: Option<String>) -> Self {
        let entry = report.fixes.first();
        let is_there = entry.is_some_and(|entry| entry.fix.status == FixStatus::AlreadyApplied);
        let note = is_there.then(|| "The finding's replacement is in the file already.".to_owned());
        let side_effect = |finding: &Finding| SideEffect {
            severity: finding.severity,
            path: finding.file_path.clone(),
            message: finding.message.clone(),
        };
        Self {
            patch: String::from_utf8_lossy(patch).replace("\r\n", "\n"),
            note: entry.and_then(|entry| entry.note.clone()).or(note),
            check: report.check.as_ref().zip(command).map(|(check, command)| CheckResult {
                command,
                passed: check.passed,
                runs: check.runs,
                output: check.output.clone(),
            }),
            cured: entry.and_then(|entry| entry.cured),
            new_findings: report.new_findings.iter().map(side_effect).collect(),
            tokens: report.usage.total_tokens(),
            cost_usd: report.usage.cost_usd,
        }
    }
}

impl Proposal {
    fn state(&self, view: &View) -> ProposalState {
        let state = ensure_checked_out(view).map(|()| self.fix.state(view.session.project_dir()));
        match state.unwrap_or(ProposedFixState::Outdated) {
            ProposedFixState::Applied => ProposalState::Applied,
            _ if self.discarded => ProposalState::Discarded,
            _ if self.fix.is_empty() => ProposalState::Empty,
            ProposedFixState::Ready => ProposalState::Ready,
            ProposedFixState::Outdated => ProposalState::Outdated,
        }
    }
}

/// Marks the finding as fixed if the model's fix for it is in the working tree, and moves it to the
/// lines that replaced its code. This applies only to the runs that the fix was written for, so the
/// same finding from a later run stays open.
pub(crate) fn settle_by_proposal(
    shown: &mut ShownFinding,
    run: &Finished,
    view: &View,
    draft: &Draft,
) {
    let is_its =
        |it: &&Proposal| it.keys.contains(&shown.keys[0]) && it.runs.contains(&name_of(run));
    let proposal = draft.proposals.values().find(is_its);
    let Some(proposal) = proposal.filter(|it| it.state(view) == ProposalState::Applied) else {
        return;
    };
    shown.fix = Some(Fix::Applied);
    let Place { path: Some(path), side, line: Some(line), outdated: true, .. } = &shown.place
    else {
        return;
    };
    let Some(document) = view.document(*side, path) else { return };
    let written = proposal.fix.written_in(path).filter_map(|lines| lines.find(&document.lines));
    shown.place = shown.place.moved_to(written.min_by_key(|at| at.start.abs_diff(*line as usize)));
}

/// Gives each finding its proposal.
pub(super) fn attach(findings: &mut [ShownFinding], view: &View, draft: &Draft) {
    for shown in findings {
        let proposal = stored_keys(shown).find_map(|key| draft.proposals.get(key));
        shown.details.proposal = proposal
            .map(|it| ShownProposal { state: it.state(view), report: it.report.clone() })
            .filter(|it| it.state != ProposalState::Applied || shown.fix == Some(Fix::Applied));
    }
}

/// The finding's keys as the draft stores them: without the `-fixed` suffix, which a fixed finding
/// gets when its fault comes back.
fn stored_keys(shown: &ShownFinding) -> impl Iterator<Item = &str> {
    shown.keys.iter().map(|key| key.trim_end_matches("-fixed"))
}

/// A name that identifies the run. The id is not enough, because an unrecorded run has none.
fn name_of(run: &Finished) -> String {
    format!("{} {} {:?}", run.record.id, run.record.timestamp, run.record.duration_ms)
}
