//! Builds the HTTP request from the command line. No message here quotes a value, since the URL,
//! the headers and the body may hold secrets.

use std::path::Path;

use ureq::http::{self, HeaderMap, HeaderName, HeaderValue, Method, Uri};

use super::args::Args;
use super::problem::Problem;

/// An HTTP request, with or without a body.
pub(super) type Request = http::Request<Option<Vec<u8>>>;

/// The request that `--url`, `--method`, `--header` and `--body` describe.
pub(super) fn build(args: &Args) -> Result<Request, Problem> {
    let body = match &args.body {
        Some(body) => Some(text_or_file("--body", body)?),
        None => None,
    };
    let Some(url) = parse_url(&args.url) else {
        return Err(Problem::Usage(
            "--url must be a whole http:// or https:// address".into(),
        ));
    };
    let Ok(method) = args.method.to_uppercase().parse::<Method>() else {
        return Err(Problem::Usage("--method is not an HTTP method".into()));
    };

    let mut request = Request::new(body);
    *request.uri_mut() = url;
    *request.method_mut() = method;
    *request.headers_mut() = parse_headers(&args.headers)?;
    Ok(request)
}

/// The request's method and address, without the password and the query.
pub(super) fn describe(request: &Request) -> String {
    let url = request.uri();
    let scheme = url.scheme_str().unwrap_or_default();
    let host_and_port = host_and_port(url);
    let query = if url.query().is_some() { "?..." } else { "" };

    let method = request.method();
    format!("{method} {scheme}://{host_and_port}{}{query}", url.path())
}

/// Reads the file that was given to `flag`.
pub(super) fn read_file(flag: &str, path: &Path) -> Result<Vec<u8>, Problem> {
    std::fs::read(path)
        .map_err(|error| Problem::Usage(format!("cannot read the file of {flag}: {error}")))
}

/// The value of a flag that takes either text or `@FILE`.
fn text_or_file(flag: &str, value: &str) -> Result<Vec<u8>, Problem> {
    match value.strip_prefix('@') {
        Some(path) => read_file(flag, Path::new(path)),
        None => Ok(value.into()),
    }
}

/// Reads an HTTP or HTTPS address that has a host, and whose port, if it states one, is valid.
fn parse_url(text: &str) -> Option<Uri> {
    let url: Uri = text.parse().ok()?;
    let host = url.host()?;
    if host.is_empty() || !matches!(url.scheme_str(), Some("http" | "https")) {
        return None;
    }

    // ureq would send to the default port in place of one that it cannot read, such as 80800.
    let states_port = host_and_port(&url) != host;
    if states_port && url.port().is_none() {
        return None;
    }
    Some(url)
}

/// The `host` or `host:port` of an address as it is written, without any `user:password@`.
fn host_and_port(url: &Uri) -> &str {
    let authority = url.authority().map_or("", |authority| authority.as_str());
    authority.rsplit('@').next().unwrap_or_default()
}

/// Reads the values of all `--header` flags.
fn parse_headers(values: &[String]) -> Result<HeaderMap, Problem> {
    let mut headers = HeaderMap::new();
    for (number, value) in (1..).zip(values) {
        let bytes = text_or_file("--header", value)?;
        let text = String::from_utf8_lossy(&bytes);

        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let Some((name, value)) = parse_header(line) else {
                return Err(Problem::Usage(format!(
                    "--header number {number} is not 'Name: value'"
                )));
            };
            headers.append(name, value);
        }
    }
    Ok(headers)
}

fn parse_header(line: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = line.split_once(':')?;
    Some((name.parse().ok()?, value.trim().parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::parse_url;

    #[test]
    fn a_bad_port_is_refused_even_if_it_ends_like_the_host() {
        assert!(parse_url("http://0:80800").is_none());
        assert!(parse_url("http://app:app").is_none());
        assert!(parse_url("http://0:8080").is_some());
    }
}
