//! Asks the user before running anything risky that a branch added. Consent is remembered until
//! that content changes.

use std::fmt::Write;
use std::path::Path;

use junior_base::text::{counted, excerpt, printable};
use junior_base::{Digest, Environment, Failure, Result, write_atomic};
use junior_settings::scalar::listed;

use crate::{Reporter, TrustQuestion};

/// How much of one file is put on the screen.
const MAX_SHOWN_LINES: usize = 80;
const MAX_SHOWN_WIDTH: usize = 400;
const MAX_NAMED_SUBJECTS: usize = 8;

/// Something that runs a program, sends a credential somewhere, or reaches out of the project.
pub(crate) struct Hazard {
    /// The setting or file that causes the hazard.
    pub subject: String,
    pub effect: &'static str,
    pub shown: String,
    /// The setting's whole value or the file's whole content. Consent lasts as long as this is
    /// unchanged.
    pub identity: Vec<u8>,
}

impl Hazard {
    pub(crate) fn path(subject: &str, effect: &'static str, path: &Path) -> Self {
        let identity = path.as_os_str().as_encoded_bytes().to_vec();
        Self { subject: subject.to_owned(), effect, shown: path.display().to_string(), identity }
    }
}

/// Succeeds if there is no hazard, or the user has agreed to exactly these, now or before.
pub(crate) fn obtain(
    hazards: &[Hazard],
    root: &Path,
    env: &Environment,
    reporter: &dyn Reporter,
) -> Result<()> {
    if hazards.is_empty() {
        return Ok(());
    }
    let start = Digest::new().part(root.as_os_str().as_encoded_bytes());
    let digest = hazards.iter().fold(start, |digest, hazard| {
        digest.part(&hazard.subject).part(hazard.effect).part(&hazard.identity)
    });
    let memory = env.state_dir().map(|folder| folder.join("trusted").join(digest.hex()));
    if memory.as_deref().is_some_and(Path::is_file) {
        return Ok(());
    }

    let prompt = "Trust this, for as long as it stays the same?".to_owned();
    let answer = reporter.confirm(TrustQuestion { details: details(hazards), prompt })?;
    if answer != Some(true) {
        return Err(refusal(hazards, answer.is_some()));
    }
    let note = format!("{}\n", root.display());
    if memory.is_none_or(|file| write_atomic(&file, note.as_bytes()).is_err()) {
        reporter
            .warn("cannot remember the answer; set `XDG_STATE_HOME` to a folder you can write to");
    }
    Ok(())
}

fn details(hazards: &[Hazard]) -> String {
    let mut text = "The commits under review change what junior does on this machine.\n".to_owned();
    for hazard in hazards {
        let _ = writeln!(text, "\n`{}` {}:", excerpt(&hazard.subject, 200), hazard.effect);
        for line in hazard.shown.lines().take(MAX_SHOWN_LINES) {
            let start: String = line.chars().take(MAX_SHOWN_WIDTH).collect();
            let rest = if start.len() < line.len() { " (the line goes on)" } else { "" };
            let _ = writeln!(text, "  | {}{rest}", printable(&start));
        }
        let unseen = hazard.shown.lines().skip(MAX_SHOWN_LINES).count();
        if unseen > 0 {
            let _ = writeln!(text, "  and {}: read them first", counted(unseen, "more line"));
        }
    }
    text
}

fn refusal(hazards: &[Hazard], was_asked: bool) -> Failure {
    let mut subjects =
        listed(hazards.iter().take(MAX_NAMED_SUBJECTS).map(|hazard| &hazard.subject));
    if hazards.len() > MAX_NAMED_SUBJECTS {
        let _ = write!(subjects, " and {} more", hazards.len() - MAX_NAMED_SUBJECTS);
    }
    let hint = if was_asked {
        "set `CI=true` to review with the trusted revision's settings instead"
    } else {
        "run in a terminal to see it and decide, or pass `--trust-change` once you have read it"
    };
    Failure::usage(format!(
        "nothing was run: the commits under review change what junior runs, reads, writes or \
         sends ({subjects})"
    ))
    .hint(hint)
}
