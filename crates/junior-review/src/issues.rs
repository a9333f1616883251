//! The issues that a pull request closes, and whether the change does what each one asks.

use junior_base::text::excerpt;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::history::answer::add_field;
use crate::mask::mask;
use crate::schema::{array, object, one_of, string};

const FIELD: &str = "linked_issues";
const MAX_TITLE_CHARS: usize = 100;
const MAX_REASON_CHARS: usize = 300;

/// An issue as its tracker gave it. Anyone may have written its text.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Issue {
    /// As people write it, such as `#12` or `SHOP-7`.
    pub id: String,
    pub url: Option<String>,
    pub title: String,
    pub body: String,
    /// Why its text was not read, if it was not.
    pub unread_because: Option<String>,
}

/// What a review says of one issue.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct IssueRuling {
    pub id: String,
    pub url: Option<String>,
    pub title: String,
    pub status: IssueStatus,
    pub reason: String,
}

/// Whether the change does what an issue asks. If calls disagree, the later variant wins: a call
/// that saw the code that meets the issue knows more than a call that saw another part.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IssueStatus {
    #[default]
    Unknown,
    Unmet,
    Met,
}

impl Issue {
    pub fn unread(id: String, why: &str) -> Self {
        Self { id, unread_because: Some(why.into()), ..Self::default() }
    }

    pub fn is_read(&self) -> bool {
        self.unread_because.is_none()
    }
}

/// Adds the rulings to a review's schema.
pub fn extend_schema(schema: &mut Value) {
    let status = one_of(&["met", "unmet", "unknown"]);
    add_field(
        schema,
        FIELD,
        array(object([("id", string()), ("reason", string()), ("status", status)])),
    );
}

/// Takes the rulings out of an answer. A missing or unclear one is no error: its issue is `Unknown`.
pub fn take_rulings(answer: &mut Value) -> Option<Vec<IssueRuling>> {
    let entries = answer.as_object_mut()?.shift_remove(FIELD)?;
    let ruling = |entry: &Value| {
        let status = entry["status"].as_str()?.trim().to_lowercase();
        Some(IssueRuling {
            id: entry["id"].as_str().map_or_else(|| entry["id"].to_string(), str::to_owned),
            status: serde_json::from_value(status.into()).ok()?,
            reason: entry["reason"].as_str().unwrap_or_default().into(),
            ..IssueRuling::default()
        })
    };
    Some(entries.as_array()?.iter().filter_map(ruling).collect())
}

/// One ruling for each issue, from those of all the answers.
pub fn conclude(issues: &[Issue], rulings: &[&IssueRuling]) -> Vec<IssueRuling> {
    let bare = |id: &str| id.trim_matches([' ', '`', '#']).to_lowercase();
    let rule = |issue: &Issue| {
        let own = rulings.iter().filter(|it| issue.is_read() && bare(&it.id) == bare(&issue.id));
        let ruling = own.max_by_key(|ruling| ruling.status);
        let reason = ruling.map(|it| &it.reason).or(issue.unread_because.as_ref());
        IssueRuling {
            id: issue.id.clone(),
            url: issue.url.clone(),
            title: excerpt(&mask(&issue.title), MAX_TITLE_CHARS),
            status: ruling.map(|ruling| ruling.status).unwrap_or_default(),
            reason: reason.map(|it| excerpt(&mask(it), MAX_REASON_CHARS)).unwrap_or_default(),
        }
    };
    issues.iter().map(rule).collect()
}

/// For an incremental review: replaces each `Unknown` ruling with the earlier review's ruling.
pub fn carry_over(rulings: &mut [IssueRuling], earlier: &[IssueRuling]) {
    for ruling in rulings.iter_mut().filter(|ruling| ruling.status == IssueStatus::Unknown) {
        if let Some(earlier) = earlier.iter().find(|earlier| earlier.id == ruling.id) {
            ruling.clone_from(earlier);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_issue_gets_one_ruling_and_a_model_cannot_add_or_rule_on_an_unread_one() {
        let issue = |id: &str| Issue { id: id.into(), ..Issue::default() };
        let issues = [issue("#1"), issue("#2"), issue("A-3"), Issue::unread("#4".into(), "secret")];
        let mut answer = json!({ "summary": "", "linked_issues": [
            { "id": 1, "status": "met", "reason": "See the cart." },
            { "id": "#1", "status": "unmet", "reason": "Not in this part." },
            { "id": "`#2`", "status": " Unmet", "reason": "No tax." },
            { "id": "#2", "status": "unknown" },
            { "id": "a-3", "status": "perhaps" },
            { "id": "#4", "status": "met" },
            { "id": "#5", "status": "met" },
            "met",
        ] });
        let taken = take_rulings(&mut answer).unwrap();
        assert_eq!(answer, json!({ "summary": "" }));
        let rulings = conclude(&issues, &taken.iter().collect::<Vec<_>>());
        let said: Vec<_> = rulings.iter().map(|it| (it.status, it.reason.as_str())).collect();
        let wanted = [
            (IssueStatus::Met, "See the cart."),
            (IssueStatus::Unmet, "No tax."),
            (IssueStatus::Unknown, ""),
            (IssueStatus::Unknown, "secret"),
        ];
        assert_eq!(said, wanted);
    }
}
