//! Accepting connections on loopback, and closing them all at the end of a test.

use std::collections::HashMap;
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::thread;

/// A loopback port that serves each connection on its own thread.
pub(super) struct LoopbackListener {
    address: SocketAddr,
    state: Arc<Mutex<ListenerState>>,
}

#[derive(Default)]
struct ListenerState {
    accepted: usize,
    open: HashMap<usize, TcpStream>,
    stopped: bool,
    panicked: bool,
}

impl LoopbackListener {
    pub(super) fn start(serve: impl Fn(TcpStream) + Send + Sync + 'static) -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").expect("a loopback port is free");
        let listener = Self { address: socket.local_addr().unwrap(), state: Arc::default() };
        let (shared, serve) = (Arc::clone(&listener.state), Arc::new(serve));
        thread::spawn(move || {
            for stream in socket.incoming().flatten() {
                let mut state = shared.lock().unwrap();
                if state.stopped {
                    break;
                }
                stream.set_nodelay(true).ok();
                state.accepted += 1;
                let id = state.accepted;
                state.open.insert(id, stream.try_clone().unwrap());
                let (shared, serve) = (Arc::clone(&shared), Arc::clone(&serve));
                thread::spawn(move || {
                    let panicked = catch_unwind(AssertUnwindSafe(|| serve(stream))).is_err();
                    let mut state = shared.lock().unwrap();
                    state.panicked |= panicked;
                    state.open.remove(&id);
                });
            }
        });
        listener
    }

    pub(super) fn port(&self) -> u16 {
        self.address.port()
    }

    pub(super) fn accepted(&self) -> usize {
        self.state.lock().unwrap().accepted
    }

    pub(super) fn open(&self) -> usize {
        self.state.lock().unwrap().open.len()
    }
}

impl Drop for LoopbackListener {
    fn drop(&mut self) {
        let mut state = self.state.lock().unwrap();
        state.stopped = true;
        for stream in state.open.values() {
            stream.shutdown(Shutdown::Both).ok();
        }
        // Wake the accepting thread. It cannot end while the lock is held, so the port is still
        // open.
        TcpStream::connect(self.address).ok();
        let panicked = state.panicked;
        drop(state);
        assert!(!panicked || thread::panicking(), "the server's handler panicked");
    }
}
