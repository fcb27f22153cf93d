//! The ways in which a request can fail.

use std::fmt;
use std::io::{self, ErrorKind};

/// The codes for "too many open files", which have no `ErrorKind`: WSAEMFILE on Windows, and ENFILE
/// and EMFILE elsewhere.
const OUT_OF_FILES: &[i32] = if cfg!(windows) { &[10024] } else { &[23, 24] };

/// Why a request did not succeed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    Refused,
    /// The connection closed or was reset before the reply was complete.
    Cut,
    Timeout,
    /// The reply had a status that `--expect-status` does not allow.
    Status(u16),
    /// Any other error, such as one of DNS or TLS, in the client's words.
    Other(String),
    /// This machine ran out of threads, files or ports, which says nothing about the service.
    NotSent,
}

impl Fault {
    /// Whether the request found nothing listening. A proxy reports that as 502, 503 or 504.
    pub(super) fn is_unreachable(&self) -> bool {
        matches!(
            self,
            Self::Refused | Self::Timeout | Self::Status(502..=504) | Self::Other(_)
        )
    }

    /// Sorts an I/O error into a fault of the service or a shortage on this machine.
    fn from_io(error: &io::Error) -> Self {
        let os_code = error.raw_os_error();
        let is_out_of_files = os_code.is_some_and(|code| OUT_OF_FILES.contains(&code));

        match error.kind() {
            ErrorKind::ConnectionRefused => Self::Refused,
            ErrorKind::ConnectionReset
            | ErrorKind::ConnectionAborted
            | ErrorKind::BrokenPipe
            | ErrorKind::UnexpectedEof => Self::Cut,
            ErrorKind::TimedOut => Self::Timeout,
            // This machine has run out of local ports, memory or threads.
            ErrorKind::AddrNotAvailable
            | ErrorKind::AddrInUse
            | ErrorKind::OutOfMemory
            | ErrorKind::WouldBlock => Self::NotSent,
            _ if is_out_of_files => Self::NotSent,
            _ => Self::Other(error.to_string()),
        }
    }
}

impl From<ureq::Error> for Fault {
    fn from(error: ureq::Error) -> Self {
        match error {
            ureq::Error::Timeout(_) => Self::Timeout,
            ureq::Error::Io(error) => Self::from_io(&error),
            other => Self::Other(other.to_string()),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused => formatter.write_str("connection refused"),
            Self::Cut => formatter.write_str("connection cut"),
            Self::Timeout => formatter.write_str("timed out"),
            Self::Status(status) => write!(formatter, "status {status}"),
            Self::Other(message) => formatter.write_str(message),
            Self::NotSent => formatter.write_str("not sent"),
        }
    }
}
