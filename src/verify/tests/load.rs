//! Tests of the client and the load, against a loopback server.

use std::collections::BTreeSet;
use std::net::TcpListener;
use std::sync::{Arc, Barrier, Mutex};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use tempfile::NamedTempFile;

use super::parse;
use super::server::{OK, Received, Server, UNAVAILABLE};
use crate::verify::client::Client;
use crate::verify::console;
use crate::verify::fault::Fault;
use crate::verify::load::{Load, Tally, due};

/// The number of a request that opens a connection.
const FRESH: u64 = 0;
/// The number of a request that reuses a connection if it can.
const KEPT_ALIVE: u64 = 1;

/// A client that, unless `flags` say otherwise, waits long enough for a busy test machine.
fn client(url: &str, flags: &[&str]) -> Arc<Client> {
    let mut words = vec!["deploy/app", "--url", url];
    if !flags.contains(&"--request-timeout") {
        words.push("--request-timeout=1m");
    }
    words.extend(flags);

    Arc::new(Client::new(&parse(&words).unwrap()).unwrap())
}

fn send_all(client: &Arc<Client>, rate: u32, count: u64) -> Tally {
    let mut load = Load::start(client, rate, count).unwrap();
    while !load.is_finished() {
        load.tick();
    }
    load.finish()
}

/// How one request ends when the server gives this raw reply.
fn outcome_of(reply: &'static str, flags: &[&str]) -> Result<(), Fault> {
    let server = Server::start(move |_| reply);
    client(&server.url, flags).send(FRESH)
}

fn count_connections<'a>(requests: impl Iterator<Item = &'a Received>) -> usize {
    let connections: BTreeSet<usize> = requests.map(|request| request.connection).collect();
    connections.len()
}

fn file_with(content: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, content).unwrap();
    file
}

#[test]
fn the_schedule_does_not_drift() {
    assert_eq!(due(1, 500), Duration::from_millis(2));
    assert_eq!(due(500 * 3600, 500), Duration::from_hours(1));
    assert_eq!(due(3 * 3600, 3), Duration::from_hours(1));
}

#[test]
fn no_request_leaves_before_it_is_due() {
    // Only failures keep their times, so every request is made to fail.
    let server = Server::start(|_| UNAVAILABLE);
    let tally = send_all(&client(&server.url, &[]), 200, 40);

    assert_eq!(tally.counts.sent, 40);
    assert_eq!(tally.counts.failed, 40);
    for (number, failure) in (0..).zip(&tally.failures) {
        assert!(failure.started >= due(number, 200).as_secs_f64());
    }
}

#[test]
fn requests_keep_leaving_while_every_reply_stalls() {
    // No reply is sent until all have arrived, so a generator that waited would never finish.
    let all_arrived = Barrier::new(40);
    let server = Server::start(move |_| {
        all_arrived.wait();
        OK
    });

    let counts = send_all(&client(&server.url, &[]), 500, 40).counts;
    assert_eq!(counts.sent, 40);
    assert_eq!(counts.failed, 0);
    assert_eq!(counts.not_sent, 0);
}

#[test]
fn half_of_the_requests_reuse_a_few_connections() {
    let server = Server::start(|_| OK);
    let client = client(&server.url, &[]);
    for number in 0..64 {
        client.send(number).unwrap();
    }

    let requests = server.requests();
    let fresh = requests.iter().step_by(2);
    let kept_alive = requests.iter().skip(1).step_by(2);
    assert_eq!(count_connections(fresh), 32);
    assert_eq!(count_connections(kept_alive), 8);
}

#[test]
fn a_failure_on_a_kept_alive_connection_is_not_retried() {
    let server = Server::start(|number| if number == 1 { "" } else { OK });
    let client = client(&server.url, &[]);

    assert_eq!(client.send(KEPT_ALIVE), Ok(()));
    assert_eq!(client.send(KEPT_ALIVE), Err(Fault::Cut));

    let requests = server.requests();
    assert_eq!(requests.len(), 2);
    assert_eq!(count_connections(requests.iter()), 1);
}

#[test]
fn only_the_expected_statuses_succeed() {
    let redirect = "HTTP/1.1 302 Found\r\nLocation: /\r\n\r\n";

    assert_eq!(outcome_of(UNAVAILABLE, &[]), Err(Fault::Status(503)));
    assert_eq!(
        outcome_of(UNAVAILABLE, &["--expect-status=200,5xx"]),
        Ok(())
    );
    assert_eq!(
        outcome_of(OK, &["--expect-status=204"]),
        Err(Fault::Status(200))
    );
    assert_eq!(outcome_of(redirect, &[]), Err(Fault::Status(302)));
}

#[test]
fn a_cut_reply_a_timeout_and_a_refusal_are_told_apart() {
    let half_a_body = "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf";
    assert_eq!(outcome_of(half_a_body, &[]), Err(Fault::Cut));

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let impatient = client(&url, &["--request-timeout", "50ms"]);
    assert_eq!(impatient.send(FRESH), Err(Fault::Timeout));

    let refusal = io::Error::from(io::ErrorKind::ConnectionRefused);
    assert_eq!(Fault::from(ureq::Error::Io(refusal)), Fault::Refused);
}

#[test]
fn the_method_headers_and_body_are_sent() {
    let server = Server::start(|_| OK);
    let headers = file_with("X-One: 1\r\n\nX-Two: a:b\n");
    let from_file = format!("--header=@{}", headers.path().display());

    let flags = ["-Xpost", "-H", "Host: shop", &from_file, "--body={}"];
    client(&server.url, &flags).send(FRESH).unwrap();

    let request = &server.requests()[0].text;
    for part in [
        "POST /orders ",
        "host: shop\r\n",
        "x-one: 1\r\n",
        "x-two: a:b\r\n",
        "\r\n\r\n{}",
    ] {
        assert!(request.contains(part), "{part:?} is not in {request:?}");
    }
}

#[test]
fn methods_work_without_a_body() {
    for method in ["HEAD", "POST", "DELETE", "PURGE"] {
        assert_eq!(outcome_of(OK, &["-X", method]), Ok(()), "{method}");
    }
}

#[test]
fn https_trusts_a_private_certificate_only_through_the_ca_file() {
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivateKeyDer::Pkcs8(issued.signing_key.serialize_der().into());
    #[expect(deprecated, reason = "it picks ring, the only provider that is built")]
    let builder = ServerConfig::builder().with_no_client_auth();
    let config = builder.with_single_cert(vec![issued.cert.der().clone()], key);
    let config = Arc::new(config.unwrap());
    let server = Server::start_wrapped(
        move |tcp| StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), tcp),
        |_| OK,
    );
    let url = server.url.replace("http:", "https:");

    let ca_file = file_with(&issued.cert.pem());
    let trusting = client(&url, &["--ca-file", ca_file.path().to_str().unwrap()]);
    assert_eq!(trusting.send(FRESH), Ok(()));

    let fault = client(&url, &[]).send(FRESH).unwrap_err();
    assert!(fault.to_string().contains("certificate"), "{fault}");
}

#[test]
#[ignore = "measures time, and needs about 5000 open files"]
fn holds_500_requests_a_second() {
    for stall in [Duration::ZERO, Duration::from_secs(4)] {
        let arrivals = Arc::new(Mutex::new(Vec::new()));
        let servers_arrivals = Arc::clone(&arrivals);
        let server = Server::start(move |_| {
            servers_arrivals.lock().unwrap().push(Instant::now());
            thread::sleep(stall);
            OK
        });

        let counts = send_all(&client(&server.url, &["--rate=500"]), 500, 10_000).counts;

        let arrivals = arrivals.lock().unwrap();
        let rate = arrivals_per_second(&arrivals);
        let rates_by_second = arrivals.chunks(500).map(arrivals_per_second);
        let slowest = rates_by_second.clone().fold(rate, f64::min);
        let fastest = rates_by_second.fold(rate, f64::max);
        console::say(&format!(
            "replies after {stall:?}: {rate:.2} a second at the server; \
             single seconds {slowest:.0} to {fastest:.0}"
        ));

        assert_eq!(counts.sent, 10_000);
        assert_eq!(counts.failed, 0);
        assert!((490.0..=510.0).contains(&rate));
    }
}

fn arrivals_per_second(arrivals: &[Instant]) -> f64 {
    let gaps = arrivals.len() - 1;
    let duration = *arrivals.last().unwrap() - arrivals[0];
    gaps as f64 / duration.as_secs_f64()
}
