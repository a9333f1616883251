//! A small HTTP server on loopback, which can also misbehave.

mod authority;
mod listener;
mod proxy;
mod request;
mod response;

use std::io::{BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub use authority::Authority;
use listener::LoopbackListener;
pub use proxy::Proxy;
pub use request::Request;
pub use response::Response;

/// An HTTP server that serves each connection on its own thread, until it is dropped. A handler
/// that panics fails the test.
pub struct Server {
    listener: LoopbackListener,
    scheme: &'static str,
    log: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(handler: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        Self::listen(None, handler)
    }

    /// Serves `https`, with a certificate that only `authority` vouches for.
    pub fn start_tls(
        authority: &Authority,
        handler: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> Self {
        Self::listen(Some(authority.server_config()), handler)
    }

    /// `http://127.0.0.1:PORT`, with no slash at the end.
    pub fn url(&self) -> String {
        format!("{}://127.0.0.1:{}", self.scheme, self.port())
    }

    pub fn port(&self) -> u16 {
        self.listener.port()
    }

    /// Every request so far. Each is listed before it is answered.
    pub fn requests(&self) -> Vec<Request> {
        self.log.lock().unwrap().clone()
    }

    /// How many connections were ever made.
    pub fn connections(&self) -> usize {
        self.listener.accepted()
    }

    /// How many connections neither side has closed.
    pub fn open_connections(&self) -> usize {
        self.listener.open()
    }

    fn listen(
        tls: Option<Arc<rustls::ServerConfig>>,
        handler: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> Self {
        let scheme = if tls.is_some() { "https" } else { "http" };
        let log = Arc::<Mutex<Vec<Request>>>::default();
        let requests = Arc::clone(&log);
        let logged = move |request: &Request| {
            requests.lock().unwrap().push(request.clone());
            handler(request)
        };
        let listener = LoopbackListener::start(move |socket| match &tls {
            Some(config) => {
                let session = rustls::ServerConnection::new(Arc::clone(config)).unwrap();
                serve(rustls::StreamOwned::new(session, socket), &logged);
            }
            None => serve(socket, &logged),
        });
        Self { listener, scheme, log }
    }
}

fn serve(stream: impl Read + Write, handler: &dyn Fn(&Request) -> Response) {
    let mut stream = BufReader::new(stream);
    while let Some(request) = Request::read(&mut stream) {
        let stays_open = handler(&request).write(&request, stream.get_mut()).unwrap_or(false);
        if !stays_open || request.header("connection") == Some("close") {
            break;
        }
    }
}

/// A server that is down: a loopback port that is held, so that nothing else can take it, and on
/// which nothing listens.
pub struct ClosedPort {
    held: TcpStream,
    _peer: TcpListener,
}

impl ClosedPort {
    pub fn hold() -> Self {
        let peer = TcpListener::bind("127.0.0.1:0").unwrap();
        Self { held: TcpStream::connect(peer.local_addr().unwrap()).unwrap(), _peer: peer }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.held.local_addr().unwrap())
    }
}

/// Waits until `condition` holds, and fails the test if two minutes pass first.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_mins(2), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
