//! The command line of `gracelint verify`.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use clap::value_parser;

/// No duration may be longer, so that a slip of the unit cannot keep up the load for days.
const MAX_DURATION: Duration = Duration::from_hours(2);

// The arguments of `verify`. This is no doc comment, because clap would print it as help.
//
// The URL and the headers may hold secrets. They stay plain strings, because clap quotes a value
// that its parser refuses, and the struct has no `Debug`.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The workload to restart: deployment/NAME, statefulset/NAME or daemonset/NAME
    #[arg(value_name = "KIND/NAME", value_parser = parse_workload)]
    workload: WorkloadName,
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
    #[arg(long, help_heading = "Load", default_value_t = 20)]
    #[arg(value_parser = value_parser!(u32).range(1..=1000))]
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
    #[arg(value_delimiter = ',', value_parser = parse_statuses)]
    pub(super) expect_status: Vec<RangeInclusive<u16>>,
    /// PEM certificates to trust in place of the public roots
    #[arg(long, help_heading = "Load", value_name = "FILE")]
    pub(super) ca_file: Option<PathBuf>,
    /// A request that takes longer has failed
    #[arg(long, help_heading = "Load", value_name = "TIME", default_value = "5s")]
    #[arg(value_parser = parse_duration)]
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
    #[arg(
        long,
        help_heading = "Rollout",
        value_name = "TIME",
        default_value = "10s"
    )]
    #[arg(value_parser = parse_duration)]
    pub(super) baseline: Duration,
    /// How long to go on after the rollout has finished
    #[arg(
        long,
        help_heading = "Rollout",
        value_name = "TIME",
        default_value = "5s"
    )]
    #[arg(value_parser = parse_duration)]
    pub(super) settle: Duration,
    /// How long one rollout may take
    #[arg(
        long,
        help_heading = "Rollout",
        value_name = "TIME",
        default_value = "10m"
    )]
    #[arg(value_parser = parse_duration)]
    pub(super) timeout: Duration,
}

/// How the report is printed.
#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
}

/// The workload that the command line names.
#[derive(Clone)]
struct WorkloadName {
    /// The kind as a manifest spells it, such as `Deployment`.
    kind: &'static str,
    name: String,
}

impl Args {
    /// The workload's kind as a manifest spells it, such as `Deployment`.
    pub(crate) fn kind(&self) -> &str {
        self.workload.kind
    }

    /// The workload's name.
    pub(crate) fn name(&self) -> &str {
        &self.workload.name
    }

    /// The workload's namespace, unless that is left to the context.
    pub(crate) fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// The workload as kubectl names it. The group keeps out custom kinds of the same name.
    pub(super) fn resource(&self) -> String {
        format!("{}s.apps/{}", self.kind().to_lowercase(), self.name())
    }
}

/// Reads `KIND/NAME`, with any of kubectl's spellings of the kind.
fn parse_workload(text: &str) -> Result<WorkloadName, &'static str> {
    let Some((kind, name)) = text.split_once('/') else {
        return Err("write KIND/NAME, such as deployment/orders");
    };

    let kind = match kind.to_lowercase().trim_end_matches(".apps") {
        "deployment" | "deployments" | "deploy" => "Deployment",
        "statefulset" | "statefulsets" | "sts" => "StatefulSet",
        "daemonset" | "daemonsets" | "ds" => "DaemonSet",
        _ => return Err("the kind must be deployment, statefulset or daemonset"),
    };
    if name.is_empty() || !name.bytes().all(is_allowed_in_name) {
        return Err("a name is made of lower-case letters, digits, '-' and '.'");
    }

    Ok(WorkloadName {
        kind,
        name: name.to_owned(),
    })
}

fn is_allowed_in_name(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.')
}

/// Reads a status such as `204`, or a class such as `2xx`, as the range that it covers.
fn parse_statuses(text: &str) -> Result<RangeInclusive<u16>, &'static str> {
    let lowest = text.replace('x', "0").parse();
    let highest = text.replace('x', "9").parse();
    // `2x0` would not be one range.
    let has_inner_wildcard = text.trim_end_matches('x').contains('x');

    match (lowest, highest) {
        (Ok(lowest @ 100..600), Ok(highest)) if !has_inner_wildcard => Ok(lowest..=highest),
        _ => Err("write a status such as 204, or a class such as 2xx"),
    }
}

fn parse_duration(text: &str) -> Result<Duration, String> {
    let duration = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    if duration.is_zero() || duration > MAX_DURATION {
        let longest = humantime::format_duration(MAX_DURATION);
        return Err(format!("must be above 0 and at most {longest}"));
    }
    Ok(duration)
}
