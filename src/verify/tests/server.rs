//! A loopback HTTP server that answers as a test tells it to, and keeps what it was sent.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

pub(super) const OK: &str = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";
pub(super) const UNAVAILABLE: &str = "HTTP/1.1 503 Unavailable\r\nContent-Length: 0\r\n\r\n";

/// A request as the server got it.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Received {
    /// The number of the connection on which it came, counted from 0.
    pub(super) connection: usize,
    /// Its head and its body.
    pub(super) text: String,
}

/// A running server. Its threads last until the test process ends.
pub(super) struct Server {
    pub(super) url: String,
    log: Arc<Mutex<Vec<Received>>>,
}

impl Server {
    /// Starts a server. `reply` gets each request's number, counted from 0, and returns the raw
    /// reply. Any reply but `OK` closes the connection.
    pub(super) fn start(reply: impl Fn(usize) -> &'static str + Send + Sync + 'static) -> Self {
        Self::start_wrapped(|stream| stream, reply)
    }

    /// Starts a server that passes each connection through `wrap`, for instance to add TLS.
    pub(super) fn start_wrapped<S: Read + Write + Send + 'static>(
        wrap: impl Fn(TcpStream) -> S + Send + 'static,
        reply: impl Fn(usize) -> &'static str + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a loopback port");
        let address = listener.local_addr().expect("a bound address");
        let server = Self {
            url: format!("http://{address}/orders"),
            log: Arc::default(),
        };

        let log = Arc::clone(&server.log);
        let reply = Arc::new(reply);
        thread::spawn(move || {
            for (connection, stream) in listener.incoming().flatten().enumerate() {
                let stream = wrap(stream);
                let log = Arc::clone(&log);
                let reply = Arc::clone(&reply);
                thread::spawn(move || serve(stream, connection, &log, &*reply));
            }
        });
        server
    }

    /// The requests so far, in the order of their arrival.
    pub(super) fn requests(&self) -> Vec<Received> {
        self.log.lock().expect("no panic under the lock").clone()
    }
}

/// Answers the requests of one connection until either side closes it.
fn serve(
    stream: impl Read + Write,
    connection: usize,
    log: &Mutex<Vec<Received>>,
    reply: &impl Fn(usize) -> &'static str,
) {
    let mut stream = BufReader::new(stream);
    while let Some(text) = read_request(&mut stream) {
        // The lock is released before the reply, which a test may stall.
        let number = {
            let mut log = log.lock().expect("no panic under the lock");
            log.push(Received { connection, text });
            log.len() - 1
        };

        let answer = reply(number);
        if answer != OK {
            let closing = answer.replacen("\r\n", "\r\nConnection: close\r\n", 1);
            _ = stream.get_mut().write_all(closing.as_bytes());
            return;
        }
        if stream.get_mut().write_all(answer.as_bytes()).is_err() {
            return;
        }
    }
}

/// Reads the head and the body of the next request, unless the connection ends first.
fn read_request(stream: &mut impl BufRead) -> Option<String> {
    let mut request = String::new();
    while !request.ends_with("\r\n\r\n") {
        if stream.read_line(&mut request).ok()? == 0 {
            return None;
        }
    }

    let body_length = request
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = stream.take(body_length.unwrap_or(0));
    body.read_to_string(&mut request).ok()?;
    Some(request)
}
