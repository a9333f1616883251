//! Classifies a runbook by its name, which decides the task and the form of its result.

use junior_forge::ForgeKind;
use junior_review::agent::Agent;

/// The kind of runbook that the settings name. It chooses the [`crate::Task`] of a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Runbook {
    /// Our own review, local or of a pull request.
    Review,
    Agent(Agent),
    Tour,
    /// One that the project defines in YAML.
    Custom,
}

impl Runbook {
    pub const TOUR: &str = "code_tour";

    pub fn named(name: &str) -> Self {
        match name {
            "local_review" => Self::Review,
            "claude_review" => Self::Agent(Agent::Claude),
            "codex_review" => Self::Agent(Agent::Codex),
            Self::TOUR => Self::Tour,
            _ if ForgeKind::of_runbook(name).is_some() => Self::Review,
            _ => Self::Custom,
        }
    }

    /// The name of a built-in runbook.
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Review => Some("local_review"),
            Self::Agent(Agent::Claude) => Some("claude_review"),
            Self::Agent(Agent::Codex) => Some("codex_review"),
            Self::Tour => Some(Self::TOUR),
            Self::Custom => None,
        }
    }

    pub fn has_findings(self) -> bool {
        matches!(self, Self::Review | Self::Agent(_))
    }

    pub fn required_harness(self) -> Option<&'static str> {
        match self {
            Self::Agent(Agent::Claude) => Some("claudecode"),
            Self::Agent(Agent::Codex) => Some("codex"),
            Self::Review | Self::Tour | Self::Custom => None,
        }
    }
}
