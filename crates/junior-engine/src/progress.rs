//! Typed events, for a front end that acts on a run's progress and does not only print it.

use junior_base::text::counted;

use crate::{Event, Gathered, Plan};

/// A stage of a run has begun or ended.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Progress<'a> {
    Gathering,
    Gathered(&'a Gathered),
    /// The first calls of this plan are about to be sent.
    Asking(&'a Plan),
    /// A later pass begins. Passes are counted from 1.
    LookingAgain {
        pass: usize,
    },
    /// The answers are being checked against the code.
    Checking,
    Ranking {
        findings: usize,
    },
    Verifying {
        findings: usize,
    },
    /// Some of a stage's answers were in the cache.
    Cached {
        reused: usize,
        total: usize,
    },
}

impl Progress<'_> {
    /// Converts this to a message for the user.
    pub fn to_event(self) -> Event {
        match self {
            Self::Gathering => Event::Step("collecting the change".into()),
            Self::Gathered(gathered) => Event::Note(gathered.announcement.clone()),
            Self::Asking(plan) => {
                let models: Vec<_> = plan.reviewers().map(|it| it.profile().title()).collect();
                Event::Step(format!("asking {}", models.join(", ")))
            }
            Self::LookingAgain { pass } => Event::Step(format!("looking again, pass {pass}")),
            Self::Checking => Event::Step("checking the answer".into()),
            Self::Ranking { findings } => {
                Event::Step(format!("merging and ranking {}", counted(findings, "finding")))
            }
            Self::Verifying { findings } => {
                Event::Step(format!("verifying {}", counted(findings, "finding")))
            }
            Self::Cached { reused, total } => {
                Event::Note(format!("took {reused} of {} from the cache", counted(total, "answer")))
            }
        }
    }
}
