//! SARIF as GitHub's code scanning reads it.

use serde_json::{Value, json};

use super::{fingerprint, sarif};
use crate::Review;

/// Builds the report. Dismissed findings are left out, because GitHub opens an alert even for a
/// suppressed result. `primaryLocationLineHash` is the only fingerprint by which GitHub tracks an
/// alert between uploads.
pub(super) fn report(review: &Review) -> Value {
    let mut report = sarif::report(&Review { dismissed: Vec::new(), ..review.clone() });
    let results = report["runs"][0]["results"].as_array_mut().into_iter().flatten();
    for (result, finding) in results.zip(&review.comments) {
        result["partialFingerprints"]["primaryLocationLineHash"] = json!(fingerprint(finding));
    }
    report
}
