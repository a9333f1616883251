//! A `CONNECT` proxy that reaches loopback only.

use std::io::{self, BufReader, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex};

use super::{LoopbackListener, Request};

/// A proxy that logs every request and refuses all but tunnels to `127.0.0.1`. Its log therefore
/// also reveals stray traffic.
pub struct Proxy {
    listener: LoopbackListener,
    log: Arc<Mutex<Vec<Request>>>,
}

impl Proxy {
    pub fn start() -> Self {
        let log = Arc::<Mutex<Vec<Request>>>::default();
        let requests = Arc::clone(&log);
        let listener = LoopbackListener::start(move |socket| {
            let mut client = BufReader::new(socket);
            if let Some(request) = Request::read(&mut client) {
                requests.lock().unwrap().push(request.clone());
                tunnel(&request, client).ok();
            }
        });
        Self { listener, log }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.listener.port())
    }

    /// Every request so far. The `path` of a `CONNECT` request is its `host:port`.
    pub fn requests(&self) -> Vec<Request> {
        self.log.lock().unwrap().clone()
    }
}

fn tunnel(request: &Request, mut client: BufReader<TcpStream>) -> io::Result<()> {
    let is_allowed = request.method == "CONNECT" && request.path.starts_with("127.0.0.1:");
    let Some(server) = is_allowed.then(|| TcpStream::connect(&request.path).ok()).flatten() else {
        return client.get_mut().write_all(b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n");
    };
    let back = client.get_ref().try_clone()?;
    (&back).write_all(b"HTTP/1.1 200 Connection established\r\n\r\n")?;
    std::thread::scope(|scope| {
        scope.spawn(|| {
            io::copy(&mut &server, &mut &back).ok();
            back.shutdown(Shutdown::Both).ok();
        });
        io::copy(&mut client, &mut &server).ok();
        server.shutdown(Shutdown::Both)
    })
}
