//! What the user is told about an AWS credential: where it came from, and how to get a new one.

use aws_credential_types::Credentials;
use aws_credential_types::credential_feature::AwsCredentialFeature;
use junior_base::text::excerpt;
use junior_base::{Environment, Failure};

/// The SDK's generic wrapper messages, which are left out because they do not name the cause.
const WRAPPERS: [&str; 6] = [
    "a non-recoverable error occurred while loading credentials",
    "an error occurred while loading credentials",
    "the credentials provider was not properly configured",
    "service error",
    "dispatch failure",
    "io error",
];

/// Which provider of the credential chain gave `credentials`, as words that follow "the
/// credentials".
pub(super) fn of(credentials: &Credentials) -> &'static str {
    use AwsCredentialFeature as Link;
    let links = credentials.get_property::<Vec<Link>>().map_or(&[][..], Vec::as_slice);
    let words = |link: &Link| match link {
        Link::CredentialsEnvVars => Some("from `AWS_ACCESS_KEY_ID`"),
        Link::CredentialsEnvVarsStsWebIdToken | Link::CredentialsProfileStsWebIdToken => {
            Some("from a web identity token")
        }
        Link::CredentialsSso | Link::CredentialsProfileSso => Some("from an SSO login"),
        Link::CredentialsProcess | Link::CredentialsProfileProcess => {
            Some("from the profile's `credential_process`")
        }
        Link::CredentialsHttp => Some("from the container's role"),
        Link::CredentialsImds => Some("from the instance's role"),
        _ => None,
    };
    links.iter().find_map(words).unwrap_or("from the AWS profile")
}

pub(super) fn missing() -> Failure {
    Failure::usage("there are no AWS credentials").hint(
        "run `aws configure` or `aws sso login`, or set `AWS_PROFILE`, `AWS_ACCESS_KEY_ID` with \
         `AWS_SECRET_ACCESS_KEY`, or `AWS_BEARER_TOKEN_BEDROCK`; in CI, set `AWS_ROLE_ARN` and \
         `AWS_WEB_IDENTITY_TOKEN_FILE`",
    )
}

/// How to renew the credential, for the first provider in the chain that the environment sets up.
pub(super) fn renewal_hint(env: &Environment) -> String {
    if env.get("AWS_ACCESS_KEY_ID").is_some() {
        return "renew `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and `AWS_SESSION_TOKEN`, or \
                unset them to use a profile"
            .into();
    }
    if env.get("AWS_WEB_IDENTITY_TOKEN_FILE").is_some() {
        return "check that `AWS_WEB_IDENTITY_TOKEN_FILE` holds a fresh token, and that the role in \
                `AWS_ROLE_ARN` trusts its issuer and subject"
            .into();
    }
    let profile = excerpt(env.get("AWS_PROFILE").unwrap_or("default"), 60);
    format!("run `aws sso login --profile {profile}`, or check that profile in `~/.aws/`")
}

/// Whether this error code of STS means that the credential is wrong or has expired.
pub(super) fn is_refusal(code: &str) -> bool {
    ["ExpiredToken", "InvalidClientTokenId", "SignatureDoesNotMatch"].contains(&code)
}

/// Summarises a chain of errors: the outermost cause that is not a wrapper, and the innermost if it
/// adds anything.
pub(super) fn reason(causes: &[String]) -> String {
    let mut telling = causes.iter().filter(|cause| !WRAPPERS.contains(&cause.as_str()));
    let first = telling.next().or(causes.last()).cloned().unwrap_or_default();
    match telling.next_back().filter(|last| !last.starts_with("Error {") && !first.contains(*last))
    {
        Some(last) => format!("{first}: {last}"),
        None => first,
    }
}
