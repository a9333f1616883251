//! Tests of plans, on an in-memory pull request that adds one file, `a.py`. A test gives the file's
//! text as words, and each word becomes a line.

use std::fmt::Write as _;
use std::sync::Arc;

use junior_change::{Contents, Side, parse_diff};
use junior_review::history::reconcile;
use junior_review::{Coverage, Finding, NotReviewed, Omission, Policy, Recommendation, Severity};
use proptest::prelude::*;

use super::*;
use crate::thread::Comment;

const ZERO: &str = "An empty list divides by zero.";
const SQL: &str = "The name is pasted into the SQL text.";

struct Push {
    path: &'static str,
    text: String,
}

impl Contents for Push {
    fn read(&self, side: Side, path: &str) -> Result<Option<Arc<str>>> {
        Ok((side == Side::New && path == self.path).then(|| self.text.as_str().into()))
    }
}

/// An in-memory pull request that accepts every write.
struct Board {
    discussion: Discussion,
    push: Push,
    /// The pull request's head, where that is not the commit being reviewed.
    later_head: Option<&'static str>,
}

impl Board {
    fn new(words: &str) -> Self {
        let discussion = Discussion { me: Some("bot".into()), threads: Vec::new() };
        let push = Push { path: "a.py", text: String::new() };
        let mut board = Self { discussion, push, later_head: None };
        board.push(words);
        board
    }

    fn push(&mut self, words: &str) -> &mut Self {
        self.push.text = words.replace(' ', "\n") + "\n";
        self
    }

    fn with_code<T>(&self, since: Option<&str>, work: impl FnOnce(ReviewedCode) -> T) -> T {
        let Push { path, text } = &self.push;
        let mut diff =
            format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{} @@\n", text.lines().count());
        text.lines().for_each(|line| writeln!(diff, "+{line}").unwrap());
        let (change, contents) = (&parse_diff(diff).unwrap(), &self.push as &dyn Contents);
        let since = since.map(|since| (since, contents));
        work(ReviewedCode {
            base: "base",
            head: text,
            target: "main",
            change,
            contents,
            since,
            is_borrowed: false,
        })
    }

    /// Publishes, checks that a second plan is empty, and counts the posts, resolves and edits.
    fn publish(&mut self, review: &Review) -> [usize; 3] {
        let review = self.reviewed(review.clone(), None);
        let counts = self.apply(&review).0;
        assert_eq!(self.apply(&review), ([0; 3], false));
        counts
    }

    /// Turns a model's answer into a finished review, as a run does. With `since`, the review is
    /// incremental.
    fn reviewed(&self, mut answer: Review, since: Option<&str>) -> Review {
        let (history, policy) = (self.discussion.history().unwrap(), Policy::default());
        let rules =
            ReconcileRules { policy: &policy, author: "ann", is_incremental: since.is_some() };
        verdict::weigh_once(&mut answer);
        self.with_code(since, |code| {
            answer.record_coverage(code.change, &[self.push.path].into(), Coverage::default());
            reconcile(&mut answer, &[], &history, &mut FindingLocator::new(code), &rules).unwrap();
        });
        verdict::conclude(&mut answer, &policy);
        answer
    }

    fn apply(&mut self, review: &Review) -> ([usize; 3], bool) {
        let (before, footer) = (self.discussion.clone(), Footer::default());
        let plan = self.with_code(None, |code| {
            let rules =
                ReconcileRules { policy: &Policy::default(), author: "ann", is_incremental: false };
            let mut planner = Planner::new(ForgeKind::GitHub, review, &footer, code, rules);
            planner.plan(&before, self.later_head.unwrap_or(code.head), &Learnt::default()).unwrap()
        });
        for post in &plan.posts {
            self.add(post.body(ForgeKind::GitHub, None));
        }
        for thread in &plan.resolves {
            self.thread(&thread.root.id).is_resolved = true;
        }
        for (thread, body) in &plan.edits {
            self.thread(&thread.root.id).root.body.clone_from(body);
        }
        match &plan.comment {
            Some(Write { over: Some(thread), body }) => {
                self.thread(&thread.root.id).root.body.clone_from(body);
            }
            Some(Write { over: None, body }) => self.add(body.clone()),
            None => {}
        }
        ([plan.posts.len(), plan.resolves.len(), plan.edits.len()], plan.comment.is_some())
    }

    fn add(&mut self, body: String) {
        let id = self.discussion.threads.len() as u64;
        let id = id.into();
        let root = Comment { id, author: "bot".into(), body, ..Comment::default() };
        self.discussion.threads.push(Thread::general(root));
    }

    fn thread(&mut self, id: impl std::fmt::Display) -> &mut Thread {
        &mut self.discussion.threads[id.to_string().parse::<usize>().unwrap()]
    }

    /// The result of an incremental review that finds nothing new.
    fn carried(&self) -> Review {
        let clean = Review { recommendation: Recommendation::Approve, ..Review::default() };
        self.reviewed(clean, Some("since"))
    }
}

fn found(findings: &[(u32, &str)]) -> Review {
    let finding = |&(line, message): &(u32, &str)| Finding {
        file_path: Some("a.py".into()),
        line_number: Some(line).filter(|&line| line > 0),
        message: message.into(),
        ..Finding::default()
    };
    Review { comments: findings.iter().map(finding).collect(), ..Review::default() }
}

#[test]
fn the_same_fault_on_an_equal_line_elsewhere_is_posted() {
    let mut board = Board::new("a b x c d");
    board.publish(&found(&[(3, ZERO)]));
    assert_eq!(board.push("x q a b x c d").publish(&found(&[(1, ZERO), (5, ZERO)])), [1, 0, 0]);
}

#[test]
fn a_fault_that_survives_an_edit_keeps_its_thread() {
    let mut board = Board::new("a b x c d");
    board.publish(&found(&[(3, ZERO)]));
    assert_eq!(board.push("a b X c d").publish(&found(&[(3, ZERO)])), [0, 0, 1]);
    assert_eq!(board.carried().comments.len(), 1);
    assert_eq!(board.push("a b Y c d").publish(&found(&[(3, SQL)])), [1, 1, 0]);
}

#[test]
fn a_fixed_fault_that_comes_back_is_posted_again() {
    let mut board = Board::new("a x b");
    board.publish(&found(&[(2, ZERO)]));
    assert_eq!(board.push("a X b").publish(&found(&[])), [0, 1, 0]);
    assert_eq!(board.push("a x b").publish(&found(&[(2, ZERO)])), [1, 0, 0]);
}

#[test]
fn silence_alone_resolves_nothing() {
    let mut board = Board::new("a x b");
    board.publish(&found(&[(2, ZERO)]));
    assert_eq!(board.push("a x b c").publish(&found(&[])), [0; 3]);
    assert!(board.thread(1).root.body.contains("not counted here: 1 thread"));
}

#[test]
fn a_dropped_finding_comes_back_only_if_it_is_found_again() {
    let mut board = Board::new("a x b");
    board.publish(&found(&[(2, ZERO)]));
    board.publish(&found(&[]));
    assert_eq!(board.carried().comments, []);
    assert_eq!(board.publish(&found(&[(2, ZERO)])), [0; 3]);
    assert_eq!(board.carried().comments.len(), 1);
}

#[test]
fn a_block_that_another_run_posted_meanwhile_is_kept() {
    let mut board = Board::new("a x b");
    let clean =
        board.reviewed(Review { recommendation: Recommendation::Approve, ..found(&[]) }, None);
    board
        .publish(&Review { recommendation: Recommendation::RequestChanges, ..found(&[(2, ZERO)]) });
    board.apply(&clean);
    assert!(board.thread(1).root.body.contains("changes requested"));
}

#[test]
fn a_file_that_went_unreviewed_keeps_its_threads_and_is_remembered_as_unread() {
    let mut board = Board::new("a x b");
    board.publish(&found(&[(2, ZERO)]));
    let mut cut = found(&[]);
    cut.not_reviewed.extend([NotReviewed {
        path: "a.py".into(),
        reason: "size".into(),
        kind: Omission::Cut,
    }]);
    assert_eq!(board.push("a X b").publish(&cut), [0; 3]);
    assert!(board.discussion.history().unwrap().baseline.unwrap().left_unread("a.py"));
}

#[test]
fn a_new_file_that_is_renamed_takes_its_threads_along() {
    let mut board = Board::new("a x b");
    board.publish(&found(&[(2, ZERO)]));
    board.push.path = "b.py";
    let carried = board.carried();
    assert_eq!(carried.comments[0].file_path.as_deref(), Some("b.py"));
    assert_eq!(board.apply(&carried).0, [0; 3]);
}

#[test]
fn a_finding_that_has_grown_is_remembered_at_its_new_weight() {
    let mut board = Board::new("a x b");
    let mut review = found(&[(2, ZERO)]);
    board.publish(&review);
    assert_eq!(board.carried().recommendation, Recommendation::Comment);
    (review.comments[0].severity, review.recommendation) =
        (Severity::High, Recommendation::RequestChanges);
    assert_eq!(board.publish(&review), [0, 0, 1]);
    assert_eq!(board.carried().recommendation, Recommendation::RequestChanges);
}

#[test]
fn a_finding_with_no_line_stands_until_its_file_changes() {
    let mut board = Board::new("a x b");
    board.publish(&found(&[(0, ZERO)]));
    assert_eq!(board.carried().comments[0].message, ZERO);
    assert_eq!(board.push("a x b c").carried().comments, []);
}

#[test]
fn a_verdict_that_hangs_on_no_finding_is_asked_for_again() {
    let mut board = Board::new("a");
    board.publish(&Review { recommendation: Recommendation::RequestChanges, ..found(&[]) });
    assert!(board.discussion.history().unwrap().requests_changes_without_finding);
    assert!(board.carried().blocks());
}

#[test]
fn a_late_publish_neither_resolves_nor_replaces_a_newer_summary() {
    let mut board = Board::new("a X b");
    board.publish(&found(&[(2, ZERO)]));
    board.later_head = Some("a\nX\nb\n");
    assert_eq!(board.push("a x b").apply(&found(&[(1, SQL)])), ([1, 0, 0], false));
}

#[test]
fn a_persons_own_comments_are_neither_capped_nor_resolved_nor_counted() {
    let mut board = Board::new(&(1..=35).map(|n| n.to_string()).collect::<Vec<_>>().join(" "));
    let mut review = found(&(1..=35).map(|line| (line, "Why?")).collect::<Vec<_>>());
    review.comments.iter_mut().for_each(|comment| comment.by_person = true);
    assert_eq!(board.publish(&review), [35, 0, 0]);
    assert_eq!(board.carried().comments, []);
    assert_eq!(board.push("z").publish(&found(&[])), [0; 3]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..crate::seeded() })]

    /// The assertion is in `Board::publish`: after any history, a second publish writes nothing.
    #[test]
    fn publishing_twice_is_publishing_once(
        pushes in prop::collection::vec(
            ("[abx]( [abx]){3,6}", prop::collection::btree_set((0..=4u32, any::<bool>()), 0..5)),
            1..5,
        ),
    ) {
        let mut board = Board::new("a");
        for (words, findings) in pushes {
            let findings: Vec<_> =
                findings.into_iter().map(|(line, is_sql)| (line, if is_sql { SQL } else { ZERO })).collect();
            board.push(&words).publish(&found(&findings));
        }
    }
}
