//! Plans what to post, edit and resolve so that a pull request shows a review. Nothing here sends a
//! request. Planning again after a plan was carried out gives an empty plan.

mod progress;
mod summary;
#[cfg(test)]
mod tests;
mod threads;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use junior_base::Result;
use junior_change::Side;
use junior_review::history::{
    FindingLocator, LocatedFinding, ReconcileRules, ReviewedCode, StoredFinding, reconcile_unseen,
};
use junior_review::render::Footer;
use junior_review::{Review, verdict};

use crate::discussion::Discussion;
use crate::forges::ForgeKind;
use crate::marker::Marker;
use crate::position::{Position, PositionIndex};
use crate::post::{Post, fit};
use crate::previous::PreviousComments;
use crate::status::ReviewTally;
use crate::thread::Thread;
use crate::wrapper;
use threads::ThreadUpdates;

/// The most findings of one review that get a thread.
const MAX_INLINE: usize = 30;

/// The writes that publish a review, in the order in which they are made. The summary comes last,
/// because it records where the next incremental review starts, so everything else must be posted
/// by then.
#[derive(Debug, Default)]
pub(crate) struct PublishPlan<'a> {
    pub(crate) posts: Vec<Post>,
    pub(crate) resolves: Vec<&'a Thread>,
    pub(crate) edits: Vec<(&'a Thread, String)>,
    pub(crate) comment: Option<Write<'a>>,
    /// How many findings had a thread already.
    pub(crate) repeated: usize,
    /// How many findings have no thread.
    pub(crate) unplaced: usize,
    /// How many of the edits mark a finding as fixed because its thread cannot be resolved.
    pub(crate) closed: usize,
    /// Whether a review of a later commit has been published. If so, its summary is not replaced.
    pub(crate) is_superseded: bool,
    /// Whether the summary requests changes. Another run's findings can be the reason.
    pub(crate) blocks: bool,
    pub(crate) tally: ReviewTally,
}

/// A comment on the pull request as a whole: a new one, or a new text for one of ours.
#[derive(Debug)]
pub(crate) struct Write<'a> {
    pub(crate) over: Option<&'a Thread>,
    pub(crate) body: String,
}

/// What the forge's responses have shown so far in this publish. The next plan takes it into
/// account.
#[derive(Debug, Default)]
pub(crate) struct Learnt {
    /// The findings that the forge accepted, though it may not list them yet.
    pub(crate) posted: HashSet<usize>,
    /// The findings whose position the forge refused.
    pub(crate) refused: HashSet<usize>,
    pub(crate) has_no_places: bool,
    pub(crate) cannot_resolve: bool,
}

/// Makes the plans for publishing one review. It plans again each time the pull request is read.
pub(crate) struct Planner<'a> {
    forge: ForgeKind,
    review: &'a Review,
    footer: &'a Footer,
    rules: ReconcileRules<'a>,
    locator: FindingLocator<'a>,
    positions: HashMap<(Side, &'a str), PositionIndex<'a>>,
    /// A number for each finding that stays the same from one plan to the next.
    numbers: HashMap<(String, Option<u32>, String), usize>,
}

/// The review, together with the findings that the pull request has gained since it was made.
struct ReconciledReview {
    review: Review,
    /// One for each of [`Review::all_findings`].
    located: Vec<LocatedFinding>,
    /// The reviewed commit is still the pull request's head.
    is_current: bool,
}

impl<'a> Planner<'a> {
    pub(crate) fn new(
        forge: ForgeKind,
        review: &'a Review,
        footer: &'a Footer,
        code: ReviewedCode<'a>,
        rules: ReconcileRules<'a>,
    ) -> Self {
        let (locator, positions, numbers) =
            (FindingLocator::new(code), HashMap::new(), HashMap::new());
        Self { forge, review, footer, rules, locator, positions, numbers }
    }

    /// Plans the writes that `discussion` still needs. `head` is the pull request's current head,
    /// which may be later than the reviewed commit.
    pub(crate) fn plan<'d>(
        &mut self,
        discussion: &'d Discussion,
        head: &str,
        learnt: &Learnt,
    ) -> Result<PublishPlan<'d>> {
        let previous = PreviousComments::read(discussion);
        let reconciled = self.reconcile(&previous, head == self.locator.code.head)?;
        let ReconciledReview { review, located, is_current } = &reconciled;
        let mut updates = ThreadUpdates::new(review, located, &previous, &mut self.locator)?;
        if !is_current {
            updates.renewed.clear();
        }
        let mut number = |finding| {
            let next = self.numbers.len();
            *self.numbers.entry(summary::identity(finding)).or_insert(next)
        };
        let numbers: Vec<usize> = review.comments.iter().map(&mut number).collect();
        let open = || 0..numbers.len();
        updates.threaded.extend(open().filter(|&at| learnt.posted.contains(&numbers[at])));
        let (over, before) = previous.summary.clone().unzip();
        let before = before.unwrap_or_default();
        let mut plan = PublishPlan {
            repeated: open().filter(|at| updates.threaded.contains(at)).count(),
            is_superseded: !is_current && before.head == head,
            blocks: review.blocks(),
            tally: ReviewTally::of(review),
            ..PublishPlan::default()
        };
        let can_post = |at: usize| !learnt.has_no_places && !learnt.refused.contains(&numbers[at]);
        for (at, position) in self.new_threads(&reconciled, &updates.threaded, can_post) {
            let stored = located[at].stored.clone();
            plan.posts.push(Post::new(numbers[at], &review.comments[at], stored, position));
            updates.threaded.insert(at);
        }
        plan.unplaced = numbers.len() - plan.repeated - plan.posts.len();
        self.tidy(&mut plan, &updates, learnt);
        if !plan.is_superseded {
            let body = summary::body(self, &reconciled, &before, &updates, discussion);
            plan.comment = Write::unless_same(over, body);
        }
        Ok(plan)
    }

    fn reconcile(
        &mut self,
        previous: &PreviousComments<'_>,
        is_current: bool,
    ) -> Result<ReconciledReview> {
        let mut review = self.review.clone();
        verdict::weigh_once(&mut review);
        // If the head has moved, code that is missing from the reviewed commit may have been added
        // later, rather than removed. So nothing is closed: without coverage, every earlier finding
        // stays open.
        let coverage = if is_current { None } else { review.coverage.take() };
        review.closed.retain(|_| is_current);
        reconcile_unseen(&mut review, &previous.history()?, &mut self.locator, &self.rules)?;
        review.coverage = review.coverage.or(coverage);
        verdict::conclude_with_earlier(&mut review, self.rules.policy);
        let located = review.all_findings().map(|finding| self.locator.locate_new(finding));
        let located = located.collect::<Result<_>>()?;
        Ok(ReconciledReview { review, located, is_current })
    }

    /// Chooses the open findings that get a new thread. Findings that already have a thread count
    /// towards `MAX_INLINE`, because otherwise each rerun would post that many more.
    fn new_threads(
        &mut self,
        ReconciledReview { review, located, .. }: &ReconciledReview,
        threaded: &HashSet<usize>,
        can_post: impl Fn(usize) -> bool,
    ) -> Vec<(usize, Position)> {
        let (personal, mut found): (Vec<_>, Vec<_>) = (0..review.comments.len())
            .filter_map(|at| {
                if threaded.contains(&at) {
                    return Some((at, None));
                }
                Some((at, Some(self.position(&located[at]).filter(|_| can_post(at))?)))
            })
            .partition(|&(at, _)| review.comments[at].by_person);
        found.sort_by_key(|(at, new)| (Reverse(review.comments[*at].severity), new.is_some()));
        let chosen = found.into_iter().take(MAX_INLINE).chain(personal);
        chosen.filter_map(|(at, position)| Some((at, position?))).collect()
    }

    fn position(&mut self, LocatedFinding { stored, lines }: &LocatedFinding) -> Option<Position> {
        let (file, (first, last)) = (self.locator.changed_file(stored.path.as_ref()?)?, (*lines)?);
        let index = self.positions.entry((stored.side, &file.path));
        index.or_insert_with(|| PositionIndex::new(file, stored.side)).find(first, last)
    }

    fn tidy<'d>(&self, plan: &mut PublishPlan<'d>, updates: &ThreadUpdates<'d>, learnt: &Learnt) {
        let edit = |thread: &'d Thread, text: &str, marker: Marker| {
            (thread, fit(text, &marker.tail(self.forge), self.forge))
        };
        for &(thread, ref stored) in updates.fixed.iter().filter(|(it, _)| !it.is_resolved) {
            if learnt.cannot_resolve || thread.is_locked_open {
                let commit = summary::short(self.locator.code.head);
                let said = wrapper::strip(&thread.root.body);
                let text = format!("**Resolved:** this finding is gone as of {commit}.\n\n{said}");
                let closed = StoredFinding { closed: true, ..stored.clone() };
                plan.edits.push(edit(thread, &text, Marker::Finding(closed)));
                plan.closed += 1;
            } else {
                plan.resolves.push(thread);
            }
        }
        for &(thread, ref stored) in &updates.renewed {
            let marker = Marker::Finding(stored.clone());
            plan.edits.push(edit(thread, wrapper::strip(&thread.root.body), marker));
        }
    }
}

impl<'a> PublishPlan<'a> {
    /// Plans a standalone comment, which replaces junior's earlier comment with the same name.
    pub(crate) fn for_comment(
        forge: ForgeKind,
        discussion: &'a Discussion,
        name: &str,
        text: &str,
    ) -> Self {
        let previous = PreviousComments::read(discussion);
        let over = previous.comments.iter().find(|(_, own)| own == name).map(|&(thread, _)| thread);
        let body = fit(text, &Marker::Comment(name.into()).tail(forge), forge);
        Self { comment: Write::unless_same(over, body), ..Self::default() }
    }

    pub(crate) fn steps(&self) -> usize {
        self.posts.len() + self.resolves.len() + self.edits.len() + self.comment.iter().len()
    }
}

impl<'a> Write<'a> {
    fn unless_same(over: Option<&'a Thread>, body: String) -> Option<Self> {
        let is_same =
            over.is_some_and(|thread| thread.root.body.trim().lines().eq(body.trim().lines()));
        (!is_same).then_some(Self { over, body })
    }
}
