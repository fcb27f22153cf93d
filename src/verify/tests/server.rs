//! A loopback HTTP server that answers as a test tells it to, and keeps what it was sent.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

pub const OK: &str = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";
pub const UNAVAILABLE: &str = "HTTP/1.1 503 Unavailable\r\nContent-Length: 0\r\n\r\n";

pub struct Server {
    pub url: String,
    /// Each request's connection number and text.
    pub requests: Arc<Mutex<Vec<(usize, String)>>>,
}

impl Server {
    /// `reply` gets the request's number. Any reply but `OK` closes the connection.
    pub fn start(reply: impl Fn(usize) -> &'static str + Send + Sync + 'static) -> Self {
        Self::wrapping(|stream| stream, reply)
    }

    pub fn wrapping<S: Read + Write + Send + 'static>(
        wrap: impl Fn(TcpStream) -> S + Send + 'static,
        reply: impl Fn(usize) -> &'static str + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a loopback port");
        let url = format!(
            "http://{}/orders",
            listener.local_addr().expect("a bound address")
        );
        let server = Self {
            url,
            requests: Arc::default(),
        };
        let (requests, reply) = (Arc::clone(&server.requests), Arc::new(reply));
        thread::spawn(move || {
            for (connection, stream) in listener.incoming().flatten().enumerate() {
                let (mut stream, requests, reply) = (
                    BufReader::new(wrap(stream)),
                    requests.clone(),
                    reply.clone(),
                );
                thread::spawn(move || {
                    while let Some(request) = read_request(&mut stream) {
                        let mut log = requests.lock().expect("no panic under the lock");
                        log.push((connection, request));
                        let number = log.len() - 1;
                        drop(log);
                        let text = reply(number);
                        let closing = text.replacen(
                            "\r\n",
                            "\r\nConnection: close\r\n",
                            usize::from(text != OK),
                        );
                        if stream.get_mut().write_all(closing.as_bytes()).is_err() || text != OK {
                            break;
                        }
                    }
                });
            }
        });
        server
    }
}

fn read_request(stream: &mut impl BufRead) -> Option<String> {
    let mut request = String::new();
    while !request.ends_with("\r\n\r\n") {
        stream
            .read_line(&mut request)
            .ok()
            .filter(|&length| length > 0)?;
    }
    let length = request
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    stream
        .take(length.unwrap_or(0))
        .read_to_string(&mut request)
        .ok()?;
    Some(request)
}
