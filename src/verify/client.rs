//! Sends one request, once, and says how it went.

use std::fmt;
use std::io::{self, ErrorKind};
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use ureq::Agent;
use ureq::http::{HeaderName, HeaderValue, Method, Request, Uri};
use ureq::tls::{PemItem, RootCerts, TlsConfig};

use super::Args;
use super::problem::Problem;

/// One kept-alive connection would stay with one pod, and miss what happens to the others.
const KEPT_ALIVE_LANES: u32 = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    Refused,
    /// The connection closed or was reset before the reply was complete.
    Cut,
    Timeout,
    Status(u16),
    Other(String),
    /// This machine ran out of threads, files or ports, which says nothing about the service.
    NotSent,
}

pub(super) struct Client {
    request: Request<Option<Vec<u8>>>,
    expected: Vec<RangeInclusive<u16>>,
    fresh: Agent,
    kept_alive: Vec<Agent>,
}

impl Client {
    pub(super) fn new(args: &Args) -> Result<Self, Problem> {
        #[expect(
            deprecated,
            reason = "ring lacks only post-quantum key exchange, and builds far faster"
        )]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(provider))
            .root_certs(
                args.ca_file
                    .as_deref()
                    .map_or(Ok(RootCerts::WebPki), certificates)?,
            )
            .build();
        let agent = |idle_connections| {
            Agent::config_builder()
                .proxy(None)
                .max_redirects(0)
                .http_status_as_error(false)
                .allow_non_standard_methods(true)
                .timeout_global(Some(args.request_timeout))
                .max_idle_connections(idle_connections)
                .max_idle_connections_per_host(idle_connections)
                .user_agent(concat!("gracelint/", env!("CARGO_PKG_VERSION")))
                .tls_config(tls.clone())
                .build()
                .new_agent()
        };
        // Each lane is used every second or two, well within a server's idle timeout.
        let lanes = (args.rate / 2).clamp(1, KEPT_ALIVE_LANES);
        Ok(Self {
            request: request(args)?,
            expected: args.expect_status.clone(),
            fresh: agent(0),
            kept_alive: (0..lanes).map(|_| agent(64)).collect(),
        })
    }

    /// The request, without the parts that can hold a secret.
    pub(super) fn describe(&self) -> String {
        let uri = self.request.uri();
        let host = uri
            .authority()
            .and_then(|authority| authority.as_str().rsplit('@').next());
        let (scheme, host) = (
            uri.scheme_str().unwrap_or_default(),
            host.unwrap_or_default(),
        );
        let query = if uri.query().is_some() { "?..." } else { "" };
        format!(
            "{} {scheme}://{host}{}{query}",
            self.request.method(),
            uri.path()
        )
    }

    /// Requests alternate between a connection of their own and a kept-alive one.
    pub(super) fn is_fresh(number: u64) -> bool {
        number.is_multiple_of(2)
    }

    pub(super) fn send(&self, number: u64) -> Result<(), Fault> {
        let lane = (number / 2) as usize % self.kept_alive.len();
        let agent = if Self::is_fresh(number) {
            &self.fresh
        } else {
            &self.kept_alive[lane]
        };
        let head = self.request.clone();
        let mut response = match self.request.body() {
            Some(body) => agent.run(head.map(|_| body.as_slice())),
            None => agent.run(head.map(|_| ())),
        }?;
        let status = response.status().as_u16();
        let body = io::copy(&mut response.body_mut().as_reader(), &mut io::sink());
        if !self.expected.iter().any(|range| range.contains(&status)) {
            return Err(Fault::Status(status));
        }
        body.map(drop)
            .map_err(|error| ureq::Error::from(error).into())
    }
}

fn request(args: &Args) -> Result<Request<Option<Vec<u8>>>, Problem> {
    let usage = |message: &str| Problem::Usage(message.into());
    let mut request = Request::new(
        args.body
            .as_deref()
            .map(|body| text_or_file("--body", body))
            .transpose()?,
    );
    *request.uri_mut() = (args.url.parse::<Uri>().ok())
        .filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.host() != Some(""))
        // ureq would take a port that it cannot read for the default one.
        .filter(|uri| {
            uri.port().is_some()
                || uri
                    .authority()
                    .zip(uri.host())
                    .is_some_and(|(all, host)| all.as_str().ends_with(host))
        })
        .ok_or_else(|| usage("--url must be a whole http:// or https:// address"))?;
    *request.method_mut() = args
        .method
        .to_uppercase()
        .parse::<Method>()
        .map_err(|_| usage("--method is not an HTTP method"))?;
    for (index, source) in args.headers.iter().enumerate() {
        let lines = text_or_file("--header", source)?;
        for line in String::from_utf8_lossy(&lines)
            .lines()
            .filter(|line| !line.trim().is_empty())
        {
            let (name, value) = header(line).ok_or_else(|| {
                usage(&format!(
                    "--header number {} is not 'Name: value'",
                    index + 1
                ))
            })?;
            request.headers_mut().append(name, value);
        }
    }
    Ok(request)
}

fn header(line: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = line.split_once(':')?;
    Some((name.parse().ok()?, value.trim().parse().ok()?))
}

fn text_or_file(flag: &str, value: &str) -> Result<Vec<u8>, Problem> {
    value
        .strip_prefix('@')
        .map_or_else(|| Ok(value.into()), |path| read(flag, path.as_ref()))
}

fn read(flag: &str, path: &Path) -> Result<Vec<u8>, Problem> {
    std::fs::read(path)
        .map_err(|error| Problem::Usage(format!("cannot read the file of {flag}: {error}")))
}

fn certificates(path: &Path) -> Result<RootCerts, Problem> {
    let certificates: Vec<_> = ureq::tls::parse_pem(&read("--ca-file", path)?)
        .filter_map(|item| {
            if let Ok(PemItem::Certificate(found)) = item {
                Some(found)
            } else {
                None
            }
        })
        .collect();
    if certificates.is_empty() {
        return Err(Problem::Usage("--ca-file holds no PEM certificate".into()));
    }
    Ok(RootCerts::new_with_certs(&certificates))
}

impl From<ureq::Error> for Fault {
    fn from(error: ureq::Error) -> Self {
        use ErrorKind::*;
        // ENFILE, EMFILE and WSAEMFILE have no `ErrorKind`.
        let out_of_files: &[i32] = if cfg!(windows) { &[10024] } else { &[23, 24] };
        match error {
            ureq::Error::Timeout(_) => Self::Timeout,
            ureq::Error::Io(error) => match error.kind() {
                ConnectionRefused => Self::Refused,
                ConnectionReset | ConnectionAborted | BrokenPipe | UnexpectedEof => Self::Cut,
                TimedOut => Self::Timeout,
                AddrNotAvailable | AddrInUse | OutOfMemory | WouldBlock => Self::NotSent,
                _ if error
                    .raw_os_error()
                    .is_some_and(|code| out_of_files.contains(&code)) =>
                {
                    Self::NotSent
                }
                _ => Self::Other(error.to_string()),
            },
            other => Self::Other(other.to_string()),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused => f.write_str("connection refused"),
            Self::Cut => f.write_str("connection cut"),
            Self::Timeout => f.write_str("timed out"),
            Self::Status(status) => write!(f, "status {status}"),
            Self::Other(message) => f.write_str(message),
            Self::NotSent => f.write_str("not sent"),
        }
    }
}
