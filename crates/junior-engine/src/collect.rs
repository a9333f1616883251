//! The gather stage: gets what a job reads from git, a pull request, the input or a command.

use std::sync::LazyLock;
use std::time::Instant;

use junior_base::text::{counted, grouped};
use junior_base::{Failure, Result};
use junior_change::{Collected, Repository, Revision, Snapshot, Source, SourceChoice, parse_input};
use junior_review::compose::agent::DiffType;
use junior_review::{Subject, compose};

use crate::linters::{self, ReportFile};
use crate::redact::Redactor;
use crate::scan::{self, ScannedFiles};
use crate::selection::select;
use crate::yaml_runbook::YamlRunbook;
use crate::{Files, Host, Job, Progress, Setup, Target, Task, saved_context};

/// Where a subject came from.
#[derive(Debug, Clone)]
pub struct Origin {
    /// What is being reviewed, in words.
    pub description: String,
    /// The source that was used, with `auto` resolved. `None` if the input did not come from git.
    pub source: Option<Source>,
    pub base: Option<String>,
    pub head: Option<String>,
    pub(crate) diff_type: DiffType,
}

/// The change that a job reads, with the files around it.
pub struct Gathered {
    pub subject: Subject,
    pub files: Files,
    pub origin: Origin,
    /// A line that tells the user what is being reviewed.
    pub(crate) announcement: String,
    /// The files to review, if they were chosen during gathering, as in a scan or an incremental
    /// review.
    pub(crate) selection: Option<compose::Selection>,
    pub(crate) reports: Vec<ReportFile>,
    pub(crate) redactor: Redactor,
    pub(crate) started: Instant,
    left_out_note: LazyLock<Result<Option<String>>, FindLeftOutWork>,
}

/// Asks git for the note about uncommitted work that the change leaves out.
type FindLeftOutWork = Box<dyn FnOnce() -> Result<Option<String>> + Send>;

/// The data that is collected for a [`Target`], before it becomes a [`Gathered`].
struct Material {
    subject: Subject,
    files: Files,
    origin: Origin,
    selection: Option<compose::Selection>,
    /// The repository, if the change is one of its checkout and may leave out uncommitted work.
    checkout: Option<Repository>,
}

impl Gathered {
    /// Whether the checkout has uncommitted work that the change leaves out.
    pub fn leaves_out_work(&self) -> bool {
        matches!(self.left_out_note(), Ok(Some(_)))
    }

    /// The note that names that work. The first call runs `git status`.
    pub(crate) fn left_out_note(&self) -> Result<Option<String>> {
        self.left_out_note.clone()
    }

    /// Whether there is nothing to run. A pull request with nothing new may still have findings
    /// from before, which count.
    pub(crate) fn is_idle(&self, job: &Job) -> bool {
        self.subject.is_empty()
            && !job.task.is_fix()
            && !(job.setup.pull_request().is_some() && job.task.is_review())
    }
}

/// Gets the job's change, and tells the user what it holds and which work it leaves out.
pub(crate) fn gather(job: &Job, host: Host<'_>) -> Result<Gathered> {
    let gathered = gather_change(job, host)?;
    if let Some(note) = gathered.left_out_note()? {
        host.note(note);
    }
    Ok(gathered)
}

/// Like [`gather`], but leaves it to the caller to show [`Gathered::left_out_note`].
pub(crate) fn gather_change(job: &Job, host: Host<'_>) -> Result<Gathered> {
    let started = Instant::now();
    host.progress(Progress::Gathering);
    let reports = linters::read(job, host)?;
    let Material { subject, files, origin, selection, checkout } = material(job, host)?;
    let checkout = checkout.zip(origin.source);
    let find_left_out_work =
        || checkout.map_or(Ok(None), |(repository, source)| repository.left_out_work(source));
    let gathered = Gathered {
        announcement: announcement(job, &subject, &origin.description),
        redactor: Redactor::for_subject(job.settings(), &subject),
        subject,
        files,
        origin,
        selection,
        reports,
        started,
        left_out_note: LazyLock::new(Box::new(find_left_out_work)),
    };
    host.progress(Progress::Gathered(&gathered));
    crate::unmatched::warn(job.settings(), &gathered.subject.change, &gathered.files, host);
    Ok(gathered)
}

fn announcement(job: &Job, subject: &Subject, what: &str) -> String {
    let files = &subject.change.files;
    let explains = job.task.explanation_name().is_some() || job.task == Task::Tour;
    let verb = if explains { "reading" } else { "reviewing" };
    match &subject.text {
        _ if job.task.is_fix() => "asking for fixes".to_owned(),
        Some(text) if job.task == Task::YamlRunbook => {
            let size = counted(text.chars().count(), "character");
            format!("running `{}` on {size}", job.settings().runbook)
        }
        Some(text) => {
            format!("{verb} {what} as text: {}", counted(text.lines().count(), "line"))
        }
        None if subject.is_scan => {
            let lines = counted(files.iter().map(|file| file.added as usize).sum(), "line");
            format!("scanning {}, {lines}", counted(files.len(), "file"))
        }
        None if subject.is_empty() => format!("no changes to review in {what}"),
        None if files.is_empty() => format!("no file in {what} can be read"),
        None => {
            let added = grouped(files.iter().map(|file| u64::from(file.added)).sum());
            let removed = grouped(files.iter().map(|file| u64::from(file.removed)).sum());
            format!("{verb} {what}: {}, +{added} -{removed}", counted(files.len(), "file"))
        }
    }
}

fn material(job @ Job { setup, target, task, .. }: &Job, host: Host<'_>) -> Result<Material> {
    let settings = setup.settings();
    let mut material = match (target, &setup.instructions.runbook) {
        (Target::Scan(_), _) if !task.is_review() => {
            let runbook = &settings.runbook;
            return Err(Failure::usage(format!("a scan is a review, and `{runbook}` is not"))
                .hint("pass `--runbook local_review`"));
        }
        (Target::Scan(paths), _) => {
            let ScannedFiles { change, selection, files } = scan::collect(setup, paths, host)?;
            let subject = Subject { change, is_scan: true, ..Subject::default() };
            let material = given(subject, Files::only(files), "the scanned files".into());
            Material { selection: Some(selection), ..material }
        }
        (Target::SavedContext(path), _) => {
            let saved = saved_context::load(path)?;
            let files = Files::only(Snapshot::saved(saved.contents, Some(project_files(setup))));
            let name = path.file_name().unwrap_or_default().display();
            given(saved.subject, files, format!("the context saved in `{name}`"))
        }
        (Target::Input { text, .. }, Some(runbook)) => {
            from_runbook(setup, runbook, Some(text), host)?
        }
        (_, Some(runbook)) => from_runbook(setup, runbook, None, host)?,
        (Target::Input { text, files }, None) => {
            let files = files.clone().unwrap_or_else(|| Files::only(project_files(setup)));
            let mut subject = subject_of(text);
            files.after.withhold_encrypted(&mut subject.change)?;
            given(subject, files, "the input".into())
        }
        (_, None) => from_git(job, host)?,
    };

    let (subject, context) = (&mut material.subject, &settings.context);
    for (field, configured) in [
        (&mut subject.title, &context.mr_title),
        (&mut subject.description, &context.mr_description),
    ] {
        if let Some(configured) = configured.as_ref().filter(|_| field.is_empty()) {
            field.clone_from(configured);
        }
    }
    for (key, text) in &setup.instructions.context {
        subject.context.retain(|(saved, _)| saved != key);
        subject.context.push((key.clone(), text.clone()));
    }
    Ok(material)
}

/// A unified diff is parsed, so that findings are anchored; anything else is reviewed as text.
pub(crate) fn subject_of(input: &str) -> Subject {
    let parsed = parse_input(input.to_owned());
    let remarks = Some(parsed.remarks).filter(|remarks| !remarks.is_empty());
    Subject {
        text: (parsed.is_text && !input.trim().is_empty()).then(|| input.to_owned()),
        context: remarks.map(|it| ("Text around the diff".into(), it)).into_iter().collect(),
        commits: parsed.commits,
        change: parsed.change,
        ..Subject::default()
    }
}

fn given(subject: Subject, files: Files, description: String) -> Material {
    let origin =
        Origin { description, source: None, base: None, head: None, diff_type: DiffType::Given };
    Material { subject, files, origin, selection: None, checkout: None }
}

/// The project's files that the model may read. Outside a repository there are none, because junior
/// cannot tell which files are private.
fn project_files(setup: &Setup) -> Snapshot {
    setup
        .checkout()
        .map_or_else(Snapshot::empty, |checkout| checkout.snapshot(Revision::WorkingTree))
}

fn from_runbook(
    setup: &Setup,
    runbook: &YamlRunbook,
    input: Option<&str>,
    host: Host<'_>,
) -> Result<Material> {
    if runbook.needs_git {
        setup.repository()?;
    }
    let piped =
        if input.is_none() && runbook.reads_input() { host.frontend.piped_input()? } else { None };
    let text = runbook.collect(input.or(piped.as_deref()), host)?;
    let subject = Subject { text: Some(text), ..Subject::default() };
    Ok(given(subject, Files::only(project_files(setup)), "the runbook's input".into()))
}

fn from_git(Job { setup, target, task, .. }: &Job, host: Host<'_>) -> Result<Material> {
    let settings = setup.settings();
    let base_sha = settings.base_commit();
    let (mut selection, mut checkout) = (None, None);
    let collected = match (target, setup.pull_request()) {
        (Target::Range { base, head }, _) => setup.repository()?.collect_range(base, head)?,
        (Target::Edited { base, files }, _) => {
            setup.repository()?.collect_edited(base.as_deref(), files)?
        }
        (_, Some(request)) if task.explanation_name().is_some() || task.is_fix() => {
            request.collect_whole()?
        }
        (_, Some(request)) => {
            let select = |change: &_, files: &_| select(setup, change, files);
            let collected;
            (collected, selection) = request.collect_selected(settings, &select, host)?;
            collected
        }
        (_, None) => checkout.insert(setup.repository()?.clone()).collect(&SourceChoice {
            source: settings.context.source,
            base_sha: base_sha.map(str::to_owned),
            target_branch: settings.context.target_branch.clone(),
        })?,
    };
    let Collected { change, source, description, notes, base, head, before, after, .. } = collected;
    let mut subject = Subject {
        source_branch: settings
            .context
            .source_branch
            .clone()
            .or(collected.source_branch)
            .unwrap_or_default(),
        target_branch: collected.target_branch.unwrap_or_default(),
        commits: collected.commits,
        change,
        ..Subject::default()
    };
    for note in notes {
        host.note(note);
    }

    let named_base = matches!(target, Target::Range { .. })
        || (base_sha.is_some() && settings.context.source == Source::Auto);
    let diff_type = match (setup.pull_request(), &base) {
        (Some(request), _) => {
            request.describe(&mut subject);
            if let Task::Reply(comment) = task {
                subject.discussion.clone_from(&comment.background);
            }
            if task.is_review() && settings.context.linked_issues {
                subject.issues = request.issues(host)?;
            }
            DiffType::PullRequest(request.url().to_owned())
        }
        (None, Some(base)) if named_base => DiffType::SinceCommit(base.chars().take(12).collect()),
        (None, _) => DiffType::Git(source),
    };
    let origin = Origin { description, source: Some(source), base, head, diff_type };
    Ok(Material { subject, files: Files { before, after }, origin, selection, checkout })
}
