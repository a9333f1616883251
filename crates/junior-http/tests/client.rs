//! The client against real sockets.

use std::time::Duration;

use junior_base::{Cancel, Environment, FailureKind};
use junior_http::{Client, Error, ErrorKind, Method, Request};
use junior_testkit::http::{Authority, ClosedPort, Proxy, Response, Server, wait_until};
use serde_json::json;

fn send(request: &Request) -> Result<junior_http::Response, Error> {
    send_in(&Environment::default(), request)
}

fn send_in(env: &Environment, request: &Request) -> Result<junior_http::Response, Error> {
    Client::new(env).send(request, &Cancel::new())
}

fn always(response: Response) -> Server {
    Server::start(move |_| response.clone())
}

fn trusting(authority: &Authority) -> Environment {
    Environment::default().with("SSL_CERT_FILE", authority.file())
}

#[test]
fn any_status_is_a_response_and_the_connection_is_kept() {
    let server = Server::start(|request| Response::json(422, &request.json()).header("X-A", "b"));
    let client = Client::new(&Environment::default());
    for method in [Method::POST, Method::PATCH, Method::PUT].into_iter().cycle().take(30) {
        let request = Request::new(method, server.url()).json(&json!({"é": 1})).bearer(" key\n");
        let response = client.send(&request, &Cancel::new()).unwrap();
        assert_eq!((response.status, response.header("x-a")), (422, Some("b")));
        assert_eq!(response.json(), Ok(json!({"é": 1})));
    }
    assert_eq!(server.requests()[0].header("authorization"), Some("Bearer key"));
    // A request can start before the last one's connection is back in the pool.
    assert!(server.connections() < 15, "{} connections", server.connections());
}

#[test]
fn a_write_of_nothing_states_its_length() {
    let server = always(Response::empty(204));
    send(&Request::post(server.url())).unwrap();
    assert_eq!(server.requests()[0].header("content-length"), Some("0"));
}

#[test]
fn a_server_that_is_down_never_saw_the_request() {
    let down = ClosedPort::hold();
    let error = send(&Request::post(down.url())).unwrap_err();
    assert_eq!((error.kind, error.may_have_landed), (ErrorKind::Unreachable, false));
    assert!(error.failure.message.ends_with("connection refused"), "{error}");
}

#[test]
fn a_cut_connection_may_have_landed() {
    let whole = Response::text(200, "one\ntwo\n");
    for response in [Response::cut(), whole.clone().cut_after(4), whole.streamed().cut_after(4)] {
        let server = always(response);
        let error = send(&Request::post(server.url())).unwrap_err();
        assert_eq!((error.kind, error.may_have_landed), (ErrorKind::Broken, true));
    }
}

#[test]
fn the_timeout_covers_head_and_body() {
    for response in [Response::hang(), Response::text(200, "body").hang_after(2)] {
        let server = always(response);
        let error = send(&Request::get(server.url()).timeout(Duration::from_millis(200)));
        assert!(error.unwrap_err().failure.message.contains("time"));
    }
    let server = always(Response::empty(200));
    assert!(send(&Request::get(server.url()).timeout(Duration::MAX)).unwrap().is_success());
}

#[test]
fn a_cancel_closes_its_own_connection_and_no_other() {
    let server = always(Response::text(200, "body").hang_after(2));
    let client = Client::new(&Environment::default());
    let (request, cancel) = (Request::get(server.url()), Cancel::new());
    let mut stopped = client.open(&request, &cancel).unwrap();
    let mut other = client.open(&request, &Cancel::new()).unwrap();
    cancel.cancel();
    assert_eq!(stopped.chunk().unwrap_err().kind, ErrorKind::Cancelled);
    drop(stopped);
    wait_until("one connection is left", || server.open_connections() == 1);
    assert_eq!(other.chunk(), Ok(Some(b"bo".to_vec())));
    assert!(!client.send(&request, &cancel).unwrap_err().may_have_landed);
}

#[test]
fn a_body_is_bounded_unless_it_is_streamed() {
    let server = always(Response::bytes(200, "application/octet-stream", vec![7; 300_000]));
    let request = Request::get(server.url()).limit(1000);
    assert_eq!(send(&request).unwrap_err().kind, ErrorKind::TooLarge);
    let mut stream = Client::new(&Environment::default()).open(&request, &Cancel::new()).unwrap();
    let chunks = std::iter::from_fn(|| stream.chunk().unwrap());
    assert_eq!(chunks.map(|chunk| chunk.len()).sum::<usize>(), 300_000);
}

#[test]
fn a_credential_follows_a_redirect_only_at_home() {
    let away = always(Response::text(200, "file"));
    let elsewhere = away.url();
    let home = Server::start(move |request| match request.path.as_str() {
        "/old" => Response::redirect(301, "/new"),
        _ => Response::redirect(302, &elsewhere),
    });
    let request =
        Request::get(home.url() + "/old").credential("x-api-key", "k").header("range", "r");
    assert_eq!(send(&request).unwrap().text(), "file");
    assert_eq!(home.requests()[1].header("x-api-key"), Some("k"));
    let arrived = &away.requests()[0];
    assert_eq!((arrived.header("x-api-key"), arrived.header("range")), (None, Some("r")));
}

#[test]
fn a_write_is_redirected_only_whole_and_at_home() {
    let away = always(Response::empty(200));
    let elsewhere = away.url();
    let home = Server::start(move |request| match request.path.as_str() {
        "/kept" => Response::redirect(307, "/end"),
        "/read" => Response::redirect(302, "/end"),
        "/away" => Response::redirect(307, &elsewhere),
        "/loop" => Response::redirect(308, "/loop"),
        _ => Response::json(200, &request.json()),
    });
    let post = |path| send(&Request::post(home.url() + path).json(&json!(1)));
    assert_eq!(post("/kept").unwrap().text(), "1");
    for path in ["/read", "/away", "/loop"] {
        assert_eq!(post(path).unwrap_err().kind, ErrorKind::Redirect, "{path}");
    }
    assert!(away.requests().is_empty());
}

#[test]
fn a_private_authority_needs_ssl_cert_file() {
    let authority = Authority::generate();
    let server = Server::start_tls(&authority, |_| Response::text(200, "safe"));
    let request = Request::get(server.url());
    let error = send(&request).unwrap_err();
    assert_eq!((error.kind, error.may_have_landed), (ErrorKind::Certificate, false));
    assert!(error.failure.hint.unwrap().contains("`SSL_CERT_FILE`"));
    assert_eq!(send_in(&trusting(&authority), &request).unwrap().text(), "safe");
}

#[test]
fn tls_is_never_left_for_plain_http() {
    let (authority, plain) = (Authority::generate(), always(Response::empty(200)));
    let target = plain.url();
    let server = Server::start_tls(&authority, move |_| Response::redirect(302, &target));
    let error = send_in(&trusting(&authority), &Request::get(server.url())).unwrap_err();
    assert!(error.failure.message.ends_with("which is not encrypted"), "{error}");
}

#[test]
fn a_bad_certificate_file_matters_only_to_https() {
    let env = Environment::default().with("SSL_CERT_FILE", "no-such-file.pem");
    let server = always(Response::empty(200));
    assert!(send_in(&env, &Request::get(server.url())).is_ok());
    let secure = Request::get(server.url().replace("http", "https"));
    let failure = send_in(&env, &secure).unwrap_err().failure;
    assert_eq!(failure.kind, FailureKind::Usage);
    assert!(failure.message.starts_with("`SSL_CERT_FILE` names `no-such-file.pem`"));
    let mistaken = send(&secure).unwrap_err().failure;
    assert_eq!(mistaken.hint.unwrap(), "check that this address speaks `https`");
}

#[test]
fn https_goes_through_the_proxy_unless_exempt() {
    let (authority, proxy) = (Authority::generate(), Proxy::start());
    let server = Server::start_tls(&authority, |_| Response::empty(200));
    let request = Request::get(server.url());
    let env = trusting(&authority).with("HTTPS_PROXY", proxy.url().replace("//", "//me:p%40ss@"));
    send_in(&env, &request).unwrap();
    send_in(&env.with("NO_PROXY", "127.0.0.1"), &request).unwrap();
    let tunnels = proxy.requests();
    assert_eq!((tunnels.len(), server.requests().len()), (1, 2));
    assert_eq!(tunnels[0].header("proxy-authorization"), Some("Basic bWU6cEBzcw=="));
}

#[test]
fn a_proxy_that_is_down_is_named() {
    let (down, server) = (ClosedPort::hold(), always(Response::empty(200)));
    for scheme in ["http", "socks5", "socks4a"] {
        let env = Environment::default().with("HTTPS_PROXY", down.url().replace("http", scheme));
        let request = Request::get(server.url().replace("http", "https"));
        let error = send_in(&env, &request).unwrap_err();
        assert_eq!((error.kind, error.may_have_landed), (ErrorKind::Unreachable, false));
        assert!(error.failure.hint.unwrap().contains("`HTTPS_PROXY`"));
    }
    assert_eq!(server.connections(), 0);
}

/// The `microsocks` server on a loopback port, with the user `me` and the password `p@ss`.
struct SocksServer {
    process: std::process::Child,
    port: u16,
    log: tempfile::NamedTempFile,
}

impl SocksServer {
    fn start() -> Self {
        let port = always(Response::empty(200)).port();
        let address = ("127.0.0.1", port);
        wait_until("the port is free", || std::net::TcpStream::connect(address).is_err());
        let log = tempfile::NamedTempFile::new().unwrap();
        let process = std::process::Command::new("microsocks")
            .args(["-i", "127.0.0.1", "-p", &port.to_string(), "-u", "me", "-P", "p@ss"])
            .stderr(log.reopen().unwrap())
            .spawn()
            .expect("`microsocks` is installed; run `.ci/live`");
        wait_until("the proxy listens", || std::net::TcpStream::connect(address).is_ok());
        Self { process, port, log }
    }
}

impl Drop for SocksServer {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

#[test]
#[ignore = "live: needs microsocks"]
fn https_goes_through_a_real_socks_proxy() {
    let (authority, socks) = (Authority::generate(), SocksServer::start());
    let server = Server::start_tls(&authority, |request| Response::json(200, &request.json()));
    let request = Request::post(server.url()).json(&json!(7));
    let through = |proxy: &str| {
        let env =
            trusting(&authority).with("ALL_PROXY", format!("{proxy}@127.0.0.1:{}", socks.port));
        send_in(&env, &request)
    };
    assert_eq!(through("socks5://me:p%40ss").unwrap().text(), "7");
    assert_eq!(through("socks5h://me:p%40ss").unwrap().text(), "7");
    let tunnel = format!("connected to 127.0.0.1:{}", server.port());
    assert_eq!(std::fs::read_to_string(socks.log.path()).unwrap().matches(&tunnel).count(), 2);

    let refused = through("socks5://me:wrong").unwrap_err();
    assert_eq!((refused.may_have_landed, server.requests().len()), (false, 2));
    assert!(!refused.failure.message.contains("wrong"), "{refused}");
    assert!(refused.failure.hint.unwrap().contains("`ALL_PROXY`"));
}

#[test]
fn a_write_after_the_server_closed_the_connection_gets_a_new_one() {
    let server = Server::start(|_| Response::text(200, "ok").cut_after(2));
    let client = Client::new(&Environment::default());
    for _ in 0..3 {
        assert_eq!(client.send(&Request::post(server.url()), &Cancel::new()).unwrap().text(), "ok");
        wait_until("the server has closed", || server.open_connections() == 0);
        // Give the client's runtime thread time to notice that the connection has closed.
        std::thread::sleep(Duration::from_millis(200));
    }
    assert_eq!((server.requests().len(), server.connections()), (3, 3));
}

#[test]
fn a_password_in_the_address_is_sent_and_never_shown() {
    let server = always(Response::cut());
    let error = send(&Request::get(server.url().replace("//", "//me:hunter2@"))).unwrap_err();
    assert!(!error.failure.message.contains("hunter2"), "{error}");
    assert_eq!(server.requests()[0].header("authorization"), Some("Basic bWU6aHVudGVyMg=="));
}

#[test]
fn what_cannot_be_sent_is_refused_without_showing_it() {
    let server = always(Response::empty(200));
    for request in [Request::get("localhost:80"), Request::get(server.url()).bearer("“sec\nret”")]
    {
        let error = send(&request).unwrap_err();
        assert_eq!((error.kind, error.failure.kind), (ErrorKind::Invalid, FailureKind::Usage));
        assert!(!error.failure.message.contains("sec"));
    }
}
