//! The GitHub App, against a fake GitHub that verifies the JWT with OpenSSL.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use junior_testkit::forge::{Brand, Token};
use junior_testkit::http::{Request, Response};
use junior_testkit::serve::{ServerProcess, WEBHOOK_SECRET, send};
use serde_json::{Value, json};

use super::super::scene::{Scene, holds};
use super::{assert_clean_log, machine, process, push_event, serve_command};
use crate::project::{Project, Run};

/// A key pair in a folder of its own, made as GitHub makes it: PKCS#1, in PEM.
struct AppKey(Project);

impl AppKey {
    fn new() -> Self {
        let key = Self(Project::new());
        assert!(key.openssl("genrsa -traditional -out key.pem 2048"));
        assert!(key.openssl("rsa -in key.pem -pubout -out public.pem"));
        key
    }

    fn openssl(&self, arguments: &str) -> bool {
        self.0.program("openssl").args(arguments.split(' ')).output().unwrap().status.success()
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Whether the request carries a JWT for App 42 that GitHub would accept.
    fn has_signed(&self, request: &Request) -> Option<bool> {
        let jwt = request.header("authorization")?.strip_prefix("Bearer ")?;
        let (signed, signature) = jwt.rsplit_once('.')?;
        let read =
            |part: &str| serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(part).ok()?).ok();
        let (header, claims): (Value, Value) =
            signed.split_once('.').and_then(|(a, b)| read(a).zip(read(b)))?;
        self.0
            .write("signed", signed)
            .write("signature", BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?);
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
        Some(
            self.openssl("dgst -sha256 -verify public.pem -signature signature signed")
                && (&header["alg"], &claims["iss"]) == (&json!("RS256"), &json!("42"))
                && claims["iat"].as_u64()? <= now
                && (now + 1..=now + 600).contains(&claims["exp"].as_u64()?),
        )
    }
}

/// Adds the App's routes to the scene's GitHub.
fn install_app(scene: &Scene, key: Arc<AppKey>) {
    let (token, page) =
        (scene.forge.token(Token::Writer), scene.forge.server_url() + "/apps/junior");
    scene.forge.intercept(move |request, pass| {
        let reply = match (&*request.method, request.path.trim_start_matches("/api/v3")) {
            ("POST", "/app-manifests/the-code/conversions") => {
                let app = json!({
                    "id": 42, "pem": key.0.read("key.pem"), "webhook_secret": WEBHOOK_SECRET,
                    "html_url": page, "owner": {"login": "shop"},
                });
                return Response::json(201, &app);
            }
            ("GET", "/repos/shop/cart/installation") => Response::json(200, &json!({"id": 7})),
            ("POST", "/app/installations/7/access_tokens") => {
                assert_eq!(request.json(), json!({"repositories": ["cart"]}));
                Response::json(201, &json!({ "token": token }))
            }
            _ => return pass(),
        };
        let refusal = json!({"message": "A JSON web token could not be decoded"});
        if key.has_signed(request) == Some(true) { reply } else { Response::json(401, &refusal) }
    });
}

/// Runs `junior serve setup` as a browser would, and returns the manifest that it sends to GitHub.
fn set_up(machine: &Project, github: &str) -> Value {
    let mut command = machine.junior_command("serve setup --url https://review.test/ --org shop");
    let mut setup = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(setup.stdout.take().unwrap()).lines().map(Result::unwrap);
    let first = lines.next().unwrap();
    let (address, state) = first.split_once("http://").unwrap().1.split_once('/').unwrap();
    let get = |path: &str| send(address, &format!("GET {path}"), &[], b"").unwrap();
    assert_eq!(get("/").0, 404);
    let (_, page) = get(&format!("/{state}"));
    let action = format!("action=\"{github}/organizations/shop/settings/apps/new?state={state}\"");
    holds(&page, &[&action, "method=\"post\"", "name=\"manifest\""], &[]);
    let manifest = page.split_once("value=\"").unwrap().1.split('"').next().unwrap();
    let manifest: Value = serde_json::from_str(&manifest.replace("&quot;", "\"")).unwrap();
    assert_eq!(manifest["redirect_url"], format!("http://{address}/done"));
    assert_eq!(get("/done?code=the-code&state=guessed").0, 403);
    assert_eq!(get(&format!("/done?code=the-code&state={state}")).0, 200);
    let said: String = lines.collect();
    holds(&said, &["/apps/junior/installations/new"], &[WEBHOOK_SECRET, "PRIVATE KEY"]);
    assert!(setup.wait().unwrap().success());
    manifest
}

#[test]
#[ignore = "live: needs openssl"]
fn setup_makes_an_app_as_which_the_server_reviews() {
    let scene = Scene::new(Brand::GitHub);
    install_app(&scene, Arc::new(AppKey::new()));
    let machine = machine(&scene).env("GITHUB_TOKEN", "");
    let manifest = set_up(&machine, &scene.forge.server_url());
    assert_eq!(manifest["hook_attributes"]["url"], "https://review.test/hooks/github");
    assert_eq!(manifest["default_permissions"]["contents"], "read");
    machine.junior("serve setup --url https://review.test").exits(2).says("in an empty folder");
    let file = machine.path().join("junior.env").metadata().unwrap();
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&file) & 0o777, 0o600);

    let variables = machine.read("junior.env");
    holds(&variables, &[WEBHOOK_SECRET, "JUNIOR_REPOSITORIES=shop/*"], &[]);
    let pairs = variables.lines().map(|line| line.split_once('=').unwrap());
    let server = ServerProcess::start(serve_command(&machine, "--verbose").envs(pairs));
    process(&server, &push_event(&scene));
    let head = scene.push_edit("ship.py", "load(7)", "open(rates)");
    process(&server, &push_event(&scene));
    holds(&scene.summary(), &[&head[..7]], &[]);
    let requests = scene.forge.requests();
    assert_eq!(requests.iter().filter(|it| it.path.ends_with("/access_tokens")).count(), 1);
    assert_clean_log(&server, &scene);
}

#[test]
#[ignore = "live: needs openssl"]
fn a_key_is_read_as_people_save_it_and_a_wrong_one_is_refused() {
    let (scene, key) = (Scene::new(Brand::GitHub), Arc::new(AppKey::new()));
    install_app(&scene, Arc::clone(&key));
    let machine = machine(&scene).env("GITHUB_TOKEN", "").env("JUNIOR_GITHUB_APP_ID", "42");
    let pem = key.0.read("key.pem");
    let windows = format!("\u{feff}{}", pem.replace('\n', "\r\n"));
    machine
        .write("utf16.pem", windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert!(key.openssl("pkey -in key.pem -out pkcs8.pem"));
    let path = |file: PathBuf| file.display().to_string();
    let other = AppKey::new();
    for (value, outcome) in [
        (pem.replace('\n', "\\n"), "job ended"),
        ("utf16.pem".into(), "job ended"),
        (path(key.file("pkcs8.pem")), "job ended"),
        (path(other.file("key.pem")), "the App cannot sign in to `shop/cart`: GitHub answered 401"),
    ] {
        let mut command = serve_command(&machine, "--retry-seconds 600");
        let server = ServerProcess::start(command.env("JUNIOR_GITHUB_APP_KEY", value));
        server.deliver(&push_event(&scene));
        junior_testkit::http::wait_until("the job ends", || server.log().contains("job ended"));
        assert_eq!(server.log().contains("job failed"), outcome != "job ended");
        holds(&server.log(), &[outcome], &[]);
        if outcome == "job ended" {
            server.await_idle();
        }
    }
    for (value, message) in
        [(key.file("public.pem"), "not an RSA private key"), (key.file("none"), "cannot read")]
    {
        let mut command = serve_command(&machine, "");
        command.env("JUNIOR_WEBHOOK_SECRET", WEBHOOK_SECRET).env("JUNIOR_GITHUB_APP_KEY", value);
        Run::from(command.output().unwrap()).exits(2).says(message);
    }
}
