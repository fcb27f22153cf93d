use std::collections::BTreeSet;
use std::sync::{Arc, Barrier, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::parse;
use super::server::{OK, Server, UNAVAILABLE};
use crate::verify::client::{Client, Fault};
use crate::verify::load::{Load, Tally, due};

fn client(url: &str, flags: &[&str]) -> Arc<Client> {
    let patience: &[_] = if flags.contains(&"--request-timeout") {
        &[]
    } else {
        &["--request-timeout=1m"]
    };
    let args = parse(&[&["deploy/app", "--url", url], patience, flags].concat()).unwrap();
    Arc::new(Client::new(&args).unwrap())
}

fn send_all(client: &Arc<Client>, rate: u32, count: u64) -> Tally {
    let mut load = Load::start(client, rate, count).unwrap();
    while !load.is_finished() {
        load.tick();
    }
    load.finish()
}

#[test]
fn the_schedule_does_not_drift() {
    assert_eq!(due(1, 500), Duration::from_millis(2));
    assert_eq!(due(500 * 3600, 500), Duration::from_hours(1));
    assert_eq!(due(3 * 3600, 3), Duration::from_hours(1));
}

#[test]
fn no_request_leaves_before_it_is_due() {
    let tally = send_all(&client(&Server::start(|_| UNAVAILABLE).url, &[]), 200, 40);
    assert_eq!((tally.counts.sent, tally.counts.failed), (40, 40));
    for (number, failure) in (0..).zip(&tally.failures) {
        assert!(failure.started >= due(number, 200).as_secs_f64());
    }
}

#[test]
fn requests_keep_leaving_while_every_reply_stalls() {
    // No reply is sent until all have arrived, so a generator that waited for one would never finish.
    let all_arrived = Barrier::new(40);
    let server = Server::start(move |_| {
        all_arrived.wait();
        OK
    });
    let counts = send_all(&client(&server.url, &[]), 500, 40).counts;
    assert_eq!((counts.sent, counts.failed, counts.not_sent), (40, 0, 0));
}

#[test]
fn half_of_the_requests_reuse_a_few_connections() {
    let server = Server::start(|_| OK);
    let client = client(&server.url, &[]);
    (0..64).for_each(|number| client.send(number).unwrap());
    let requests = server.requests.lock().unwrap();
    let connections = |skip| {
        requests
            .iter()
            .skip(skip)
            .step_by(2)
            .map(|seen| seen.0)
            .collect::<BTreeSet<_>>()
    };
    assert_eq!((connections(0).len(), connections(1).len()), (32, 8));
}

#[test]
fn a_failure_on_a_kept_alive_connection_is_not_retried() {
    let server = Server::start(|number| if number == 1 { "" } else { OK });
    let client = client(&server.url, &[]);
    assert_eq!([client.send(1), client.send(1)], [Ok(()), Err(Fault::Cut)]);
    assert_eq!(
        server
            .requests
            .lock()
            .unwrap()
            .iter()
            .map(|seen| seen.0)
            .collect::<Vec<_>>(),
        [0, 0]
    );
}

#[test]
fn each_kind_of_failure_is_told_apart() {
    let outcome = |reply, flags: &[&str]| client(&Server::start(move |_| reply).url, flags).send(0);
    assert_eq!(outcome(UNAVAILABLE, &[]), Err(Fault::Status(503)));
    assert_eq!(outcome(UNAVAILABLE, &["--expect-status=200,5xx"]), Ok(()));
    assert_eq!(
        outcome(OK, &["--expect-status=204"]),
        Err(Fault::Status(200))
    );
    assert_eq!(
        outcome("HTTP/1.1 302 Found\r\nLocation: /\r\n\r\n", &[]),
        Err(Fault::Status(302))
    );
    assert_eq!(
        outcome("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf", &[]),
        Err(Fault::Cut)
    );

    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let waiting = client(
        &format!("http://{}", silent.local_addr().unwrap()),
        &["--request-timeout", "50ms"],
    );
    assert_eq!(waiting.send(0), Err(Fault::Timeout));
    let refusal = std::io::Error::from(std::io::ErrorKind::ConnectionRefused);
    assert_eq!(Fault::from(ureq::Error::Io(refusal)), Fault::Refused);
}

#[test]
fn the_method_headers_and_body_are_sent() {
    let (server, file) = (
        Server::start(|_| OK),
        tempfile::NamedTempFile::new().unwrap(),
    );
    std::fs::write(&file, "X-One: 1\r\n\nX-Two: a:b\n").unwrap();
    let from_file = format!("@{}", file.path().display());
    client(
        &server.url,
        &[
            "-X",
            "post",
            "-H",
            "Host: shop",
            "-H",
            &from_file,
            "--body",
            "{}",
        ],
    )
    .send(0)
    .unwrap();
    let request = &server.requests.lock().unwrap()[0].1;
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
        assert_eq!(
            client(&Server::start(|_| OK).url, &["-X", method]).send(0),
            Ok(()),
            "{method}"
        );
    }
}

#[test]
fn https_trusts_a_private_certificate_only_through_the_ca_file() {
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = rustls::pki_types::PrivateKeyDer::Pkcs8(issued.signing_key.serialize_der().into());
    #[expect(deprecated, reason = "it picks ring, the only provider that is built")]
    let config = rustls::ServerConfig::builder().with_no_client_auth();
    let config = Arc::new(
        config
            .with_single_cert(vec![issued.cert.der().clone()], key)
            .unwrap(),
    );
    let secure = move |tcp| {
        rustls::StreamOwned::new(rustls::ServerConnection::new(config.clone()).unwrap(), tcp)
    };
    let url = Server::wrapping(secure, |_| OK)
        .url
        .replace("http:", "https:");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, issued.cert.pem()).unwrap();

    assert_eq!(
        client(&url, &["--ca-file", file.path().to_str().unwrap()]).send(0),
        Ok(())
    );
    assert!(
        client(&url, &[])
            .send(0)
            .unwrap_err()
            .to_string()
            .contains("certificate")
    );
}

#[test]
#[ignore = "measures time, and needs about 5000 open files"]
fn holds_500_requests_a_second() {
    for stall in [Duration::ZERO, Duration::from_secs(4)] {
        let arrivals = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&arrivals);
        let server = Server::start(move |_| {
            log.lock().unwrap().push(Instant::now());
            thread::sleep(stall);
            OK
        });
        let counts = send_all(&client(&server.url, &["--rate=500"]), 500, 10_000).counts;
        let arrivals = arrivals.lock().unwrap();
        let rate_of =
            |run: &[Instant]| (run.len() - 1) as f64 / (run[run.len() - 1] - run[0]).as_secs_f64();
        let (rate, seconds) = (rate_of(&arrivals), arrivals.chunks(500).map(rate_of));
        let (slowest, fastest) = (
            seconds.clone().fold(rate, f64::min),
            seconds.fold(rate, f64::max),
        );
        crate::verify::console::say(&format!(
            "replies after {stall:?}: {rate:.2} a second at the server; single seconds {slowest:.0} to {fastest:.0}"
        ));
        assert_eq!((counts.sent, counts.failed), (10_000, 0));
        assert!((490.0..=510.0).contains(&rate));
    }
}
