//! A fake AWS on one server: Bedrock's check of Signature Version 4, STS, and the instance
//! metadata.

use std::fmt::Write;

use jiff::{SignedDuration, Timestamp};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use ring::{digest, hmac};
use serde_json::json;

use super::{bearer, field, token};
use crate::http::{Request, Response};
use crate::model_server::aws_error;

pub const REGION: &str = "eu-west-3";
pub const USER_KEY_ID: &str = "USERKEYID1234";
pub const ROLE_KEY_ID: &str = "ROLEKEYID5678";
pub const SECRET_KEY: &str = "dummy-aws-secret-for-tests";
pub const API_KEY: &str = "dummy-bedrock-key-for-tests";
pub const ROLE_ARN: &str = "arn:aws:iam::123456789012:role/review";
pub const AUDIENCE: &str = "sts.amazonaws.com";

const METADATA_SESSION: &str = "metadata-session";
const ESCAPED_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

/// The token that goes with [`ROLE_KEY_ID`]. With a negative lifetime it has expired.
pub fn session_token(seconds: i64) -> String {
    token::issue(json!({}), "session", seconds)
}

/// A gate for the model server. A role's sessions last `seconds`.
pub fn gate(seconds: i64) -> impl Fn(&Request) -> Option<Response> {
    move |request| {
        if request.path.starts_with("/latest/") {
            return Some(metadata(request, seconds));
        }
        match &*field(request, "Action") {
            "AssumeRoleWithWebIdentity" => Some(assume_role(request, seconds)),
            "GetCallerIdentity" => Some(caller_identity(request)),
            _ if bearer(request) == API_KEY => None,
            _ if !bearer(request).is_empty() => {
                let message = "Authentication failed: Please make sure your API Key is valid.";
                Some(aws_error(403, "AccessDeniedException", message))
            }
            _ => verify(request, "bedrock").err().map(|(code, message)| {
                let kind = match code {
                    "InvalidClientTokenId" => "UnrecognizedClientException",
                    "ExpiredToken" => "ExpiredTokenException",
                    _ => "InvalidSignatureException",
                };
                aws_error(403, kind, &message)
            }),
        }
    }
}

/// Verifies a request's signature. Returns the access key's id, or STS's error code and message.
fn verify<'a>(request: &'a Request, service: &str) -> Result<&'a str, (&'static str, String)> {
    let authorization = request.header("authorization").unwrap_or_default();
    let part = |name: &str| {
        authorization.split([' ', ',']).find_map(|it| it.strip_prefix(name)).unwrap_or_default()
    };
    let (key_id, scope) = part("Credential=").split_once('/').unwrap_or_default();
    let about_token = |what| format!("The security token included in the request is {what}");
    match (key_id, request.header("x-amz-security-token")) {
        (USER_KEY_ID, None) => {}
        (ROLE_KEY_ID, Some(session)) if token::is_valid(session, "session") => {}
        (ROLE_KEY_ID, Some(_)) => return Err(("ExpiredToken", about_token("expired"))),
        _ => return Err(("InvalidClientTokenId", about_token("invalid."))),
    }
    let mismatch = |message: String| Err(("SignatureDoesNotMatch", message));
    let date = request.header("x-amz-date").unwrap_or_default();
    let age = date.parse().map(|sent| Timestamp::now().duration_since(sent).abs());
    if !age.is_ok_and(|age| age < SignedDuration::from_mins(5)) {
        return mismatch(format!("Signature expired: {date}"));
    }
    if scope != format!("{}/{REGION}/{service}/aws4_request", &date[..8]) {
        return mismatch("Credential should be scoped to a valid region and service.".into());
    }
    let names = part("SignedHeaders=");
    let mut headers = String::new();
    for name in names.split(';') {
        writeln!(headers, "{name}:{}", request.header(name).unwrap_or_default()).unwrap();
    }
    // The path is escaped a second time.
    let path = utf8_percent_encode(&request.path, ESCAPED_IN_PATH);
    let (method, query, body) = (&request.method, &request.query, sha256(&request.body));
    let canonical = format!("{method}\n{path}\n{query}\n{headers}\n{names}\n{body}");
    let to_sign = format!("AWS4-HMAC-SHA256\n{date}\n{scope}\n{}", sha256(canonical.as_bytes()));
    let steps = scope.split('/').chain([to_sign.as_str()]);
    let signature = steps.fold(format!("AWS4{SECRET_KEY}").into_bytes(), |key, step| {
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), step.as_bytes()).as_ref().to_vec()
    });
    if hex(&signature) != part("Signature=") || !names.split(';').any(|name| name == "host") {
        // Like AWS, echo the headers in the error, including the session token.
        return mismatch(format!("The signature does not match. The headers were '{headers}'"));
    }
    Ok(key_id)
}

fn assume_role(request: &Request, seconds: i64) -> Response {
    if !token::is_valid(&field(request, "WebIdentityToken"), AUDIENCE) {
        return sts_error(400, "ExpiredTokenException", "Token expired");
    }
    if field(request, "RoleArn") != ROLE_ARN {
        return sts_error(
            403,
            "AccessDenied",
            "Not authorized to perform sts:AssumeRoleWithWebIdentity",
        );
    }
    let (session, end) = (session_token(seconds), expiry(seconds));
    sts_result(
        "AssumeRoleWithWebIdentity",
        &format!(
            "<Credentials><AccessKeyId>{ROLE_KEY_ID}</AccessKeyId>\
             <SecretAccessKey>{SECRET_KEY}</SecretAccessKey><SessionToken>{session}</SessionToken>\
             <Expiration>{end}</Expiration></Credentials>"
        ),
    )
}

fn caller_identity(request: &Request) -> Response {
    let arn = match verify(request, "sts") {
        Ok(USER_KEY_ID) => "arn:aws:iam::123456789012:user/developer",
        Ok(_) => "arn:aws:sts::123456789012:assumed-role/review/session",
        Err((code, message)) => return sts_error(403, code, &message),
    };
    sts_result("GetCallerIdentity", &format!("<Arn>{arn}</Arn>"))
}

/// The instance metadata service, version 2, which requires a session token.
fn metadata(request: &Request, seconds: i64) -> Response {
    const TTL: &str = "x-aws-ec2-metadata-token-ttl-seconds";
    if request.method == "PUT" {
        return Response::text(200, METADATA_SESSION).header(TTL, request.header(TTL).unwrap());
    }
    if request.header("x-aws-ec2-metadata-token") != Some(METADATA_SESSION) {
        return Response::empty(401);
    }
    match request.path.trim_start_matches("/latest/meta-data/") {
        "placement/region" => Response::text(200, REGION),
        "iam/security-credentials/" => Response::text(200, "review"),
        "iam/security-credentials/review" => {
            let credentials = json!({
                "Code": "Success", "AccessKeyId": ROLE_KEY_ID, "SecretAccessKey": SECRET_KEY,
                "Token": session_token(seconds), "Expiration": expiry(seconds),
            });
            Response::json(200, &credentials)
        }
        _ => Response::empty(404),
    }
}

fn sts_result(action: &str, inner: &str) -> Response {
    let xml =
        format!("<{action}Response><{action}Result>{inner}</{action}Result></{action}Response>");
    Response::bytes(200, "text/xml", xml)
}

fn sts_error(status: u16, code: &str, message: &str) -> Response {
    let error = format!("<Error><Code>{code}</Code><Message>{message}</Message></Error>");
    Response::bytes(status, "text/xml", format!("<ErrorResponse>{error}</ErrorResponse>"))
}

fn expiry(seconds: i64) -> String {
    format!("{:.0}", Timestamp::now() + SignedDuration::from_secs(seconds))
}

fn sha256(bytes: &[u8]) -> String {
    hex(digest::digest(&digest::SHA256, bytes).as_ref())
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, byte| {
        write!(text, "{byte:02x}").unwrap();
        text
    })
}
