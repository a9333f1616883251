//! Tests of concurrent runs whose reads and writes are interleaved, on an in-memory pull request.

use junior_change::Side;
use junior_review::history::{CodeRef, StoredFinding, Weight};
use junior_review::{Category, Severity};
use proptest::prelude::*;

use super::*;
use crate::marker::{Marker, SummaryState};
use crate::position::{LineChange, LinePosition};
use crate::thread::Comment;

const FORGE: ForgeKind = ForgeKind::ALL[0];
const WORDINGS: [&str; 3] = [
    "An empty list divides by zero.",
    "With no prices, the mean raises ZeroDivisionError.",
    "Nothing guards against a count of zero.",
];
const SQL: &str = "The name is pasted into the SQL text.";

fn stored(message: &str, blocks: bool) -> StoredFinding {
    StoredFinding {
        id: "id".into(),
        severity: Severity::High,
        category: Category::Bug,
        message: message.into(),
        path: Some("a.py".into()),
        side: Side::New,
        code: CodeRef::File(None),
        weight: if blocks { Weight::Blocking } else { Weight::Plain },
        key: String::new(),
        confidence: None,
        linter: None,
        closed: false,
    }
}

fn summary(head: &str, requests_changes: bool, findings: &[&str]) -> String {
    let text = findings.join("\n");
    let findings = findings.iter().map(|message| stored(message, false)).collect();
    let state =
        SummaryState { head: head.into(), requests_changes, findings, ..SummaryState::default() };
    format!("Blocks: {requests_changes}\n{text}{}", Marker::Summary(state).tail(FORGE))
}

struct Board {
    discussion: Discussion,
    last_id: u64,
}

impl Board {
    fn new() -> Self {
        Self { discussion: Discussion { me: Some("bot".into()), threads: Vec::new() }, last_id: 0 }
    }

    fn add(&mut self, body: String, line: Option<u32>) {
        self.last_id += 1;
        let root =
            Comment { id: self.last_id.into(), author: "bot".into(), body, ..Comment::default() };
        let path = line.map(|_| "a.py".into());
        self.discussion.threads.push(Thread { path, line, ..Thread::general(root) });
    }

    fn post(&mut self, run: &mut DuplicateCheck, line: u32, message: &str, blocks: bool) {
        let at = LinePosition { kind: LineChange::Added, old: 1, new: line };
        let path = || "a.py".to_owned();
        let position = Position {
            path: path(),
            old_path: path(),
            first: at,
            last: at,
            last_width: 0,
            is_exact: true,
        };
        let stored = StoredFinding { id: format!("line{line}"), ..stored(message, blocks) };
        let body = format!("{message}{}", Marker::Finding(stored).tail(FORGE));
        run.note_sent(&position, body.clone());
        self.add(body, Some(line));
    }

    /// Applies the cleanups that `run` plans from `seen`, a view of the discussion that may be out
    /// of date. Returns whether there were any.
    fn clean(&mut self, run: &mut DuplicateCheck, seen: &Discussion) -> bool {
        let (cleanups, threads) = (run.cleanups(seen, "head"), &mut self.discussion.threads);
        for cleanup in &cleanups {
            match cleanup {
                Cleanup::Delete(gone) => threads.retain(|it| it.root.id != gone.root.id),
                Cleanup::Edit(over, body) => {
                    for thread in threads.iter_mut().filter(|it| it.root.id == over.root.id) {
                        thread.root.body.clone_from(body);
                    }
                }
            }
        }
        !cleanups.is_empty()
    }

    fn clean_now(&mut self, run: &mut DuplicateCheck) -> bool {
        self.clean(run, &self.discussion.clone())
    }

    fn bodies(&self, is_inline: bool) -> Vec<&str> {
        let threads = self.discussion.threads.iter().filter(|it| it.line.is_some() == is_inline);
        threads.map(|thread| thread.root.body.as_str()).collect()
    }
}

fn run() -> DuplicateCheck {
    DuplicateCheck::new(FORGE, KnownComments::default())
}

#[test]
fn other_faults_other_lines_and_one_runs_own_findings_stay_apart() {
    let (mut board, mut first, mut second) = (Board::new(), run(), run());
    board.post(&mut first, 1, WORDINGS[0], false);
    board.post(&mut first, 1, WORDINGS[2], false);
    board.post(&mut second, 1, SQL, false);
    board.post(&mut second, 2, WORDINGS[0], false);
    assert!(!board.clean_now(&mut first) && !board.clean_now(&mut second));
}

#[test]
fn a_thread_with_a_reply_stays_and_so_does_one_from_before_the_run() {
    let (mut board, mut first) = (Board::new(), run());
    board.post(&mut run(), 1, SQL, false);
    let mut later = DuplicateCheck::new(FORGE, KnownComments::of(&board.discussion));
    board.post(&mut later, 1, SQL, false);
    assert!(!board.clean_now(&mut later));
    board.discussion.threads[1].replies.push(Comment::default());
    assert!(!board.clean_now(&mut first));
}

#[test]
fn a_summary_from_before_the_run_is_replaced_but_one_from_beside_it_keeps_its_block() {
    let (mut board, approval) = (Board::new(), summary("head", false, &[]));
    board.add(summary("head", true, &[SQL]), None);
    let over = board.discussion.threads.first();
    let mut later = DuplicateCheck::new(FORGE, KnownComments::of(&board.discussion));
    assert_eq!(later.summary_to_write(&approval, over, "head"), approval);
    assert_eq!(run().summary_to_write(&approval, over, "head"), board.bodies(false)[0]);
    let of_a_push = summary("pushed", false, &[]);
    assert_eq!(run().summary_to_write(&of_a_push, over, "pushed"), of_a_push);
}

proptest! {
    #![proptest_config(crate::seeded())]

    /// In each step one run makes its next write, based on what it read at its previous step.
    #[test]
    fn in_any_order_one_summary_and_one_thread_hold_every_word_and_block(
        runs in prop::collection::vec((0..3usize, any::<bool>()), 2..5),
        steps in prop::collection::vec(0..4usize, 0..40),
    ) {
        let mut board = Board::new();
        let mut states: Vec<_> = runs.iter().map(|_| (run(), 0, Discussion::default())).collect();
        let to_the_end = (0..runs.len()).cycle().take(runs.len() * 4);
        let own = ["A handle leaks.", SQL, "The rate may be negative.", "Tokens are logged."];
        for at in steps.into_iter().map(|at| at % runs.len()).chain(to_the_end) {
            let ((run, step, seen), (wording, blocks)) = (&mut states[at], runs[at]);
            match *step {
                0 => board.post(run, 1, WORDINGS[wording], blocks),
                1 => board.add(run.summary_to_write(&summary("head", blocks, &[own[at]]), None, "head"), None),
                _ => drop(board.clean(run, seen)),
            }
            (*step, *seen) = (*step + 1, board.discussion.clone());
        }
        for _ in 0..2 {
            for (run, ..) in &mut states {
                board.clean_now(run);
            }
        }
        prop_assert!(states.iter_mut().all(|(run, ..)| !board.clean_now(run)));
        let blocks = runs.iter().any(|&(_, blocks)| blocks);
        let (&[thread], &[summary]) = (&board.bodies(true)[..], &board.bodies(false)[..]) else {
            return Err(TestCaseError::fail(format!("{:#?}", board.discussion)));
        };
        for (at, &(wording, _)) in runs.iter().enumerate() {
            prop_assert!(thread.contains(WORDINGS[wording]) && summary.contains(own[at]));
        }
        prop_assert_eq!(summary.starts_with("Blocks: true"), blocks);
        let Some(Marker::Finding(stored)) = Marker::read(thread) else { panic!("{thread}") };
        prop_assert_eq!(stored.weight == Weight::Blocking, blocks);
    }
}
