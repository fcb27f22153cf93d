//! The command line of `gracelint verify`.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use clap::value_parser;

// The URL and the headers stay plain strings, and there is no `Debug`: clap quotes a value that its
// parser refuses, and these may hold secrets.
#[derive(clap::Args)]
pub struct Args {
    /// The workload to restart: deployment/NAME, statefulset/NAME or daemonset/NAME
    #[arg(value_name = "KIND/NAME", value_parser = workload)]
    workload: (&'static str, String),
    /// The workload's files, to compare the run with their budget and findings
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The kubectl context of the cluster
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    pub(super) context: String,
    /// The workload's namespace [default: the context's]
    #[arg(short, long, value_parser = NonEmptyStringValueParser::new())]
    namespace: Option<String>,
    /// Where to send requests; use the address that real clients use
    #[arg(long)]
    pub(super) url: String,
    /// Restart without asking
    #[arg(short, long)]
    pub(super) yes: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    pub(super) format: Format,

    /// Requests a second, up to 1000
    #[arg(long, help_heading = "Load", default_value_t = 20, value_parser = value_parser!(u32).range(1..=1000))]
    pub(super) rate: u32,
    /// The HTTP method
    #[arg(short = 'X', long, help_heading = "Load", default_value = "GET")]
    pub(super) method: String,
    /// A header as 'Name: value', or @FILE with one on each line; values are never printed
    #[arg(
        short = 'H',
        long = "header",
        help_heading = "Load",
        value_name = "HEADER"
    )]
    pub(super) headers: Vec<String>,
    /// The request body, or @FILE
    #[arg(long, help_heading = "Load")]
    pub(super) body: Option<String>,
    /// The statuses that count as success, such as 200,404 or 2xx
    #[arg(
        long,
        help_heading = "Load",
        value_name = "STATUS",
        default_value = "2xx"
    )]
    #[arg(value_delimiter = ',', value_parser = statuses)]
    pub(super) expect_status: Vec<RangeInclusive<u16>>,
    /// PEM certificates to trust in place of the public roots
    #[arg(long, help_heading = "Load", value_name = "FILE")]
    pub(super) ca_file: Option<PathBuf>,
    /// A request that takes longer has failed
    #[arg(long, help_heading = "Load", value_name = "TIME", default_value = "5s", value_parser = duration)]
    pub(super) request_timeout: Duration,
    /// Stop after this many requests in all
    #[arg(
        long,
        help_heading = "Load",
        value_name = "N",
        default_value_t = 1_000_000
    )]
    #[arg(value_parser = value_parser!(u64).range(1..=10_000_000))]
    pub(super) max_requests: u64,

    /// Repeat the rollout, up to 20 times, since one can miss a real fault
    #[arg(long, help_heading = "Rollout", value_name = "N", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u32).range(1..=20))]
    pub(super) rounds: u32,
    /// How long to send load before each restart
    #[arg(long, help_heading = "Rollout", value_name = "TIME", default_value = "10s", value_parser = duration)]
    pub(super) baseline: Duration,
    /// How long to go on after the rollout has finished
    #[arg(long, help_heading = "Rollout", value_name = "TIME", default_value = "5s", value_parser = duration)]
    pub(super) settle: Duration,
    /// How long one rollout may take
    #[arg(long, help_heading = "Rollout", value_name = "TIME", default_value = "10m", value_parser = duration)]
    pub(super) timeout: Duration,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
}

impl Args {
    pub fn kind(&self) -> &str {
        self.workload.0
    }

    pub fn name(&self) -> &str {
        &self.workload.1
    }

    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// The workload as kubectl names it. The group keeps out custom kinds of the same name.
    pub(super) fn resource(&self) -> String {
        format!("{}s.apps/{}", self.kind().to_lowercase(), self.name())
    }
}

fn workload(text: &str) -> Result<(&'static str, String), &'static str> {
    let (kind, name) = text
        .split_once('/')
        .ok_or("write KIND/NAME, such as deployment/orders")?;
    let kind = match kind.to_lowercase().trim_end_matches(".apps") {
        "deployment" | "deployments" | "deploy" => "Deployment",
        "statefulset" | "statefulsets" | "sts" => "StatefulSet",
        "daemonset" | "daemonsets" | "ds" => "DaemonSet",
        _ => return Err("the kind must be deployment, statefulset or daemonset"),
    };
    if name.is_empty()
        || !name
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'))
    {
        return Err("a name is made of lower-case letters, digits, '-' and '.'");
    }
    Ok((kind, name.to_owned()))
}

fn statuses(text: &str) -> Result<RangeInclusive<u16>, &'static str> {
    match (
        text.replace('x', "0").parse(),
        text.replace('x', "9").parse(),
    ) {
        (Ok(low @ 100..600), Ok(high)) if !text.trim_end_matches('x').contains('x') => {
            Ok(low..=high)
        }
        _ => Err("write a status such as 204, or a class such as 2xx"),
    }
}

fn duration(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text).map_err(|error| error.to_string())? {
        time if time.is_zero() || time > Duration::from_hours(2) => {
            Err("must be above 0 and at most 2h".into())
        }
        time => Ok(time),
    }
}
