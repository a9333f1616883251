//! Tests of the verdict under each setting.

use proptest::prelude::*;

use super::*;
use crate::Recommendation::{Approve, Comment, RequestChanges};
use crate::Severity::{Critical, High, Low, Medium};
use crate::fixture::{claim, seeded};
use crate::{Coverage, NotReviewed, Omission};

/// A weighed answer with one finding of each severity, on the lines 1, 2 and so on.
fn answer(recommendation: Recommendation, severities: &[Severity]) -> Review {
    let finding = |(line, &severity)| claim("a.py", line, "").saying(severity, "Wrong.");
    let comments = (1..).zip(severities).map(finding).collect();
    let mut answer = Review { recommendation, comments, ..Review::default() };
    weigh(&mut answer, true);
    answer
}

fn verdict(mut review: Review, policy: &Policy) -> Recommendation {
    conclude(&mut review, policy);
    review.recommendation
}

fn failing_on(fail_on: FailOn) -> Policy {
    Policy { fail_on: Some(fail_on), ..Policy::default() }
}

fn hiding_below(severity: Severity) -> Policy {
    Policy { min_severity: Some(severity), ..Policy::default() }
}

fn without(kind: Omission, mut review: Review) -> Review {
    review.not_reviewed.push(NotReviewed { path: "b.py".into(), reason: "size".into(), kind });
    review
}

#[test]
fn a_critical_finding_or_a_request_for_changes_blocks() {
    let default = Policy::default();
    assert_eq!(verdict(answer(Approve, &[Critical]), &default), RequestChanges);
    assert_eq!(verdict(answer(Comment, &[High]), &default), Comment);
    assert_eq!(verdict(answer(RequestChanges, &[Low]), &default), RequestChanges);
    assert_eq!(verdict(answer(RequestChanges, &[]), &default), RequestChanges);
    assert_eq!(verdict(answer(Approve, &[Low]), &default), Approve);
}

#[test]
fn fail_on_decides_by_severity_alone() {
    let medium = failing_on(FailOn::AtLeast(Medium));
    assert_eq!(verdict(answer(Approve, &[Medium]), &medium), RequestChanges);
    assert_eq!(verdict(answer(RequestChanges, &[Low]), &medium), Comment);
    assert_eq!(verdict(answer(RequestChanges, &[]), &medium), Comment);
    assert_eq!(verdict(answer(RequestChanges, &[Critical]), &failing_on(FailOn::Never)), Comment);
}

#[test]
fn a_fault_that_predates_the_change_never_blocks() {
    let mut review = answer(Comment, &[Critical]);
    review.comments[0].pre_existing = true;
    assert_eq!(verdict(review.clone(), &Policy::default()), Comment);
    assert_eq!(verdict(review, &failing_on(FailOn::AtLeast(Low))), Comment);
}

#[test]
fn an_incomplete_review_does_not_approve_and_blocks_on_request() {
    let strict = Policy { fail_on_incomplete: true, ..failing_on(FailOn::Never) };
    let clean = || answer(Approve, &[]);
    assert_eq!(verdict(without(Omission::Skipped, clean()), &strict), Approve);
    assert_eq!(verdict(without(Omission::Cut, clean()), &Policy::default()), Comment);
    assert_eq!(verdict(without(Omission::Failed, clean()), &strict), RequestChanges);
}

#[test]
fn a_block_ends_with_the_last_finding_that_caused_it() {
    let refuting = |severities: &[Severity], lines: &[u32]| {
        let mut review = answer(RequestChanges, severities);
        review.dismiss(DismissalKind::Refuted, |finding| {
            lines.contains(&finding.line_number.unwrap()).then(|| "It is guarded.".into())
        });
        verdict(review, &Policy::default())
    };
    assert_eq!(refuting(&[Critical, High, Medium], &[1]), RequestChanges);
    assert_eq!(refuting(&[Critical, High, Medium], &[1, 2]), Comment);
    assert_eq!(refuting(&[Medium, Low], &[2]), RequestChanges);
    assert_eq!(refuting(&[Low], &[1]), Comment);
}

#[test]
fn a_block_for_hidden_low_findings_is_explained() {
    let mut review = answer(RequestChanges, &[Low]);
    conclude(&mut review, &hiding_below(Medium));
    assert!(review.blocks() && review.notices[0].contains("low findings that the settings hide"));
}

#[test]
fn a_finding_of_low_confidence_is_held_back_and_does_not_block() {
    let mut review = answer(RequestChanges, &[Critical, Medium, Low]);
    (review.comments[0].confidence, review.comments[1].confidence) = (Some(0.49), Some(0.5));
    conclude(&mut review, &Policy { min_confidence: 0.5, ..Policy::default() });
    assert_eq!((review.recommendation, review.comments.len()), (Comment, 2));
    assert_eq!(review.dismissed[0].reason, "its confidence, 0.49, is below `min_confidence: 0.5`");
}

#[test]
fn an_unreliable_model_neither_approves_nor_blocks() {
    for recommendation in Recommendation::ALL {
        let mut review = Review { recommendation, ..answer(Comment, &[Critical]) };
        weigh(&mut review, false);
        review.coverage = Some(Coverage { is_unreliable: true, ..Coverage::default() });
        assert_eq!(verdict(review, &Policy::default()), Comment);
    }
}

#[test]
fn a_hidden_earlier_finding_is_not_said_to_stand() {
    let mut review = answer(Comment, &[High, Low]);
    for finding in &mut review.comments {
        finding.source = Some(FindingSource::Earlier);
    }
    conclude(&mut review, &Policy::default());
    conclude(&mut review, &hiding_below(Medium));
    assert_eq!(review.notices, ["Still standing from earlier reviews: 1 finding."]);
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn hiding_low_findings_changes_no_verdict(
        recommendation in prop::sample::select(&Recommendation::ALL[..]),
        severities in prop::collection::vec(prop::sample::select(&Severity::ALL[..]), 0..5),
    ) {
        let review = answer(recommendation, &severities);
        prop_assert_eq!(
            verdict(review.clone(), &hiding_below(Medium)),
            verdict(review, &Policy::default())
        );
    }
}
