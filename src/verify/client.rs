//! Sends one request, once, and says how it went.

use std::io;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use ureq::Agent;
use ureq::tls::{PemItem, RootCerts, TlsConfig};

use super::args::Args;
use super::fault::Fault;
use super::problem::Problem;
use super::request::{self, Request};

/// One kept-alive connection would stay with one pod, and miss what happens to the others. So
/// kept-alive requests take turns among up to this many connection pools.
const MAX_POOLS: u32 = 8;
/// Slow replies make a pool open more connections. It keeps this many of them for reuse.
const IDLE_CONNECTIONS_PER_POOL: usize = 64;

/// An agent that may keep no idle connection has to open a fresh one for each request.
const NO_IDLE_CONNECTIONS: usize = 0;

/// How a request reaches the service. The two ways meet different faults: a fresh connection
/// follows the current routing, while a kept-alive one stays with its pod as that pod stops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Connection {
    Fresh,
    KeptAlive,
}

impl Connection {
    /// The connection that the request with this number takes. The two kinds alternate.
    pub(super) fn of_request(number: u64) -> Self {
        if number.is_multiple_of(2) {
            Self::Fresh
        } else {
            Self::KeptAlive
        }
    }
}

/// An HTTP client for the one request that the command line describes.
pub(super) struct Client {
    request: Request,
    expected_statuses: Vec<RangeInclusive<u16>>,
    /// The agent that keeps no connection.
    fresh: Agent,
    /// One agent for each pool of kept-alive connections.
    pools: Vec<Agent>,
}

impl Client {
    pub(super) fn new(args: &Args) -> Result<Self, Problem> {
        let tls = tls_config(args.ca_file.as_deref())?;

        // At a low rate there are fewer pools, so that each is still used about once a second,
        // well within a server's idle timeout.
        let pool_count = (args.rate / 2).clamp(1, MAX_POOLS);
        let pools = (0..pool_count).map(|_| new_agent(args, &tls, IDLE_CONNECTIONS_PER_POOL));

        Ok(Self {
            request: request::build(args)?,
            expected_statuses: args.expect_status.clone(),
            fresh: new_agent(args, &tls, NO_IDLE_CONNECTIONS),
            pools: pools.collect(),
        })
    }

    /// The request, without the parts that can hold a secret.
    pub(super) fn describe(&self) -> String {
        request::describe(&self.request)
    }

    /// Sends the request and reads the whole reply. `number` chooses the connection.
    pub(super) fn send(&self, number: u64) -> Result<(), Fault> {
        let agent = self.agent_for(number);
        let request = self.request.clone();
        let mut response = match self.request.body() {
            Some(body) => agent.run(request.map(|_| body.as_slice()))?,
            None => agent.run(request.map(|_| ()))?,
        };

        // The body is read whatever the status, so that the connection can be used again.
        let body_result = io::copy(&mut response.body_mut().as_reader(), &mut io::sink());
        let status = response.status().as_u16();
        if !self.expects(status) {
            return Err(Fault::Status(status));
        }
        body_result.map_err(ureq::Error::from)?;
        Ok(())
    }

    /// The agent for the request with this number. Kept-alive requests take the pools in turn.
    fn agent_for(&self, number: u64) -> &Agent {
        match Connection::of_request(number) {
            Connection::Fresh => &self.fresh,
            Connection::KeptAlive => {
                // Only every second request is kept alive.
                let turn = (number / 2) as usize;
                let pool = turn.checked_rem(self.pools.len()).unwrap_or_default();
                self.pools.get(pool).unwrap_or(&self.fresh)
            }
        }
    }

    fn expects(&self, status: u16) -> bool {
        let mut ranges = self.expected_statuses.iter();
        ranges.any(|range| range.contains(&status))
    }
}

/// An agent that uses no proxy and follows no redirect, since either could hide a failure.
fn new_agent(args: &Args, tls: &TlsConfig, idle_connections: usize) -> Agent {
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
}

/// TLS settings that trust the certificates in `ca_file`, or else the public roots.
fn tls_config(ca_file: Option<&Path>) -> Result<TlsConfig, Problem> {
    let roots = match ca_file {
        Some(path) => read_certificates(path)?,
        None => RootCerts::WebPki,
    };

    #[expect(
        deprecated,
        reason = "ring lacks only post-quantum key exchange, and builds far faster"
    )]
    let provider = rustls::crypto::ring::default_provider();
    Ok(TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(provider))
        .root_certs(roots)
        .build())
}

/// Reads the certificates of a PEM file, and passes over anything else in it, such as a key.
fn read_certificates(path: &Path) -> Result<RootCerts, Problem> {
    let pem = request::read_file("--ca-file", path)?;

    let mut certificates = Vec::new();
    for item in ureq::tls::parse_pem(&pem) {
        if let Ok(PemItem::Certificate(certificate)) = item {
            certificates.push(certificate);
        }
    }

    if certificates.is_empty() {
        return Err(Problem::Usage("--ca-file holds no PEM certificate".into()));
    }
    Ok(RootCerts::new_with_certs(&certificates))
}
