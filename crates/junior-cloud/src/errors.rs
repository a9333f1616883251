//! Waiting for a cloud's library, and turning its errors into messages that hold no secret.

use std::error::Error;
use std::time::Duration;

use junior_base::text::excerpt;
use junior_base::{Cancel, Environment, Failure, Result};

use crate::SECRET_VARIABLES;

/// The time limit for one step of signing in. It allows for a slow program, such as `az` on a cold
/// disk.
const SIGN_IN_TIMEOUT: Duration = Duration::from_mins(1);
/// A word at least this long in an error message is assumed to be a token, and is hidden.
const MIN_TOKEN_LENGTH: usize = 80;
/// The shortest secret that is hidden. A shorter value would match by accident.
const MIN_SECRET_LENGTH: usize = 8;

/// Runs one step of signing in to `cloud`.
pub(crate) fn wait_for<T>(
    cloud: &str,
    step: impl Future<Output = T>,
    cancel: &Cancel,
) -> Result<T> {
    junior_http::block_on(Box::pin(step), SIGN_IN_TIMEOUT, cancel)?.ok_or_else(|| {
        let seconds = SIGN_IN_TIMEOUT.as_secs();
        Failure::external(format!("signing in to {cloud} took more than {seconds} s"))
            .hint("check the network and `HTTPS_PROXY`, and try again")
    })
}

/// The messages of an error and of its causes, outermost first.
pub(crate) fn causes(error: &(dyn Error + 'static)) -> Vec<String> {
    std::iter::successors(Some(error), |error| (*error).source()).map(ToString::to_string).collect()
}

/// Shortens a library's or a service's error message to one line, and hides any secret in it.
pub(crate) fn quote(text: &str, env: &Environment) -> String {
    let known = SECRET_VARIABLES.iter().filter_map(|name| env.get(name)).map(str::trim);
    let text = known
        .filter(|secret| secret.len() >= MIN_SECRET_LENGTH)
        .fold(text.to_owned(), |text, secret| text.replace(secret, "***"));
    let is_token_part = |c: char| c.is_ascii_alphanumeric() || "._-+=".contains(c);
    // A JSON Web Token begins with `eyJ`.
    let is_token = |word: &&str| word.starts_with("eyJ") || word.len() >= MIN_TOKEN_LENGTH;
    let tokens = text.split(|c| !is_token_part(c)).filter(is_token);
    excerpt(&tokens.fold(text.clone(), |text, token| text.replace(token, "***")), 400)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_secret_or_token_is_hidden_and_the_rest_stays() {
        let env = Environment::from_iter([("AZURE_CLIENT_SECRET", "the-client's-secret\n")]);
        let said = format!(
            "the-client's-secret, \"eyJhbGci.eyJzdWIi.c2ln\" or {} for arn:aws:iam::1:role/ci",
            "Ab3".repeat(30)
        );
        assert_eq!(quote(&said, &env), "***, \"***\" or *** for arn:aws:iam::1:role/ci");
    }
}
