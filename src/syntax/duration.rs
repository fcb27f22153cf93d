//! Parses durations into seconds. There is one parser for each program's dialect, which accepts
//! what that program accepts and no more, because a duration that it refuses is a finding.

/// A number of this size or more is refused. It is near the end of the 64-bit integers in which
/// the programs count.
const NUMBER_LIMIT: f64 = 1e18;

/// Parses a duration of Spring Boot: `30s`, `PT30S`, or a bare number of milliseconds.
pub(crate) fn spring(text: &str) -> Option<f64> {
    let text = text.to_ascii_lowercase();
    if text.trim_start_matches(['+', '-']).starts_with('p') {
        return iso_8601(&text);
    }

    let [term] = terms(&text)[..] else {
        return None;
    };
    let is_whole_number = term.number.parse::<i64>().is_ok();
    if !is_whole_number {
        return None;
    }

    match term.unit {
        "" => term.with_unit("ms").seconds(),
        "ns" | "us" | "ms" | "s" | "m" | "h" | "d" => term.seconds(),
        _ => None,
    }
}

/// Parses a duration of Go, such as `1m30s` or `1.5s`. Only zero may go without a unit.
pub(crate) fn go(text: &str) -> Option<f64> {
    if text == "0" {
        return Some(0.0);
    }

    let terms = terms(text);
    // `Term::seconds` knows days for the sake of other dialects, but Go has no such unit.
    let has_days = terms.iter().any(|term| term.unit == "d");
    if terms.is_empty() || has_days {
        return None;
    }
    terms.into_iter().map(Term::seconds).sum()
}

/// Parses one operand of `sleep`: a number of seconds, or a number with `s`, `m`, `h` or `d`.
pub(crate) fn sleep(text: &str) -> Option<f64> {
    if matches!(text, "inf" | "infinity") {
        return Some(f64::INFINITY);
    }

    let [term] = terms(text)[..] else {
        return None;
    };
    let seconds = match term.unit {
        "" => term.with_unit("s").seconds()?,
        "s" | "m" | "h" | "d" => term.seconds()?,
        _ => return None,
    };
    (seconds >= 0.0).then_some(seconds)
}

/// Parses a duration of Quarkus: bare seconds, `500ms`, `1d`, or ISO 8601 with or without its `PT`.
pub(crate) fn quarkus(text: &str) -> Option<f64> {
    let text = text.trim().to_ascii_lowercase();
    match terms(&text)[..] {
        [] => None,
        [term] if term.unit.is_empty() => term.with_unit("s").seconds(),
        // `PT` cannot go before these two units. With them, Quarkus reads what Spring does.
        [term] if matches!(term.unit, "ms" | "d") => spring(&text),
        _ => iso_8601(&text).or_else(|| iso_8601(&format!("pt{text}"))),
    }
}

/// Parses text in lower case as Java's `Duration.parse` does, such as `p1dt2h` or `-pt0.5s`.
fn iso_8601(text: &str) -> Option<f64> {
    let (sign, unsigned) = match text.strip_prefix('-') {
        Some(unsigned) => (-1.0, unsigned),
        None => (1.0, text.trim_start_matches('+')),
    };

    // Something has to follow each of `P` and `T`.
    let body = unsigned.strip_prefix('p')?;
    if body.is_empty() || body.ends_with('t') {
        return None;
    }

    let (date, time) = body.split_once('t').unwrap_or((body, ""));
    let date_terms = iso_8601_terms(date, &["d"])?;
    let time_terms = iso_8601_terms(time, &["h", "m", "s"])?;

    let mut total = 0.0;
    for term in date_terms.into_iter().chain(time_terms) {
        total += term.seconds()?;
    }
    Some(sign * total)
}

/// Returns the terms of the date or the time of an ISO 8601 duration, if they are valid: each of
/// `units` at most once, in that order, and with a fraction only in the seconds.
fn iso_8601_terms<'a>(text: &'a str, mut units: &[&str]) -> Option<Vec<Term<'a>>> {
    let terms = terms(text);
    for term in &terms {
        let position = units.iter().position(|unit| *unit == term.unit)?;
        units = &units[position + 1..];

        if term.number.contains('.') && term.unit != "s" {
            return None;
        }
    }
    Some(terms)
}

/// A number and its unit as they are written, such as the `30s` of `1m30s`. Either may be empty.
#[derive(Clone, Copy)]
struct Term<'a> {
    number: &'a str,
    unit: &'a str,
}

impl Term<'_> {
    fn with_unit(self, unit: &'static str) -> Self {
        Self { unit, ..self }
    }

    /// Returns the term's length, if its number is valid and any of the dialects has its unit.
    fn seconds(self) -> Option<f64> {
        let number: f64 = self.number.parse().ok()?;
        if number.abs() >= NUMBER_LIMIT {
            return None;
        }

        // Dividing keeps 30 ms at exactly 0.03, which multiplying by 0.001 would not promise.
        match self.unit {
            "ns" => Some(number / 1e9),
            "us" | "µs" => Some(number / 1e6),
            "ms" => Some(number / 1e3),
            "s" => Some(number),
            "m" => Some(number * 60.0),
            "h" => Some(number * 3600.0),
            "d" => Some(number * 86_400.0),
            _ => None,
        }
    }
}

/// Splits text into terms, without checking any of them.
fn terms(mut text: &str) -> Vec<Term<'_>> {
    let mut terms = Vec::new();
    while !text.is_empty() {
        let number_length = text.find(|character| !is_numeric(character));
        let (number, after_number) = text.split_at(number_length.unwrap_or(text.len()));

        let unit_length = after_number.find(is_numeric);
        let (unit, rest) = after_number.split_at(unit_length.unwrap_or(after_number.len()));

        terms.push(Term { number, unit });
        text = rest;
    }
    terms
}

fn is_numeric(character: char) -> bool {
    matches!(character, '0'..='9' | '+' | '-' | '.')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spring_takes_one_whole_term_or_iso_8601() {
        assert_eq!(spring("30"), Some(0.03));
        assert_eq!(spring("30S"), Some(30.0));
        assert_eq!(spring("2M"), Some(120.0));
        assert_eq!(spring("-5s"), Some(-5.0));
        assert_eq!(spring("pt1m30s"), Some(90.0));
        assert_eq!(spring("P1D"), Some(86_400.0));
        assert_eq!(spring("PT0.5S"), Some(0.5));
    }

    #[test]
    fn spring_refuses_several_terms_blanks_fractions_and_other_units() {
        for text in [
            "1m30s", "30 s", "1.5s", "30sec", "1w", "PT30", "30s ", " 30s", "P", "PT", "PT1S1M", "",
        ] {
            assert_eq!(spring(text), None, "{text}");
        }
    }

    #[test]
    fn go_needs_a_unit_and_has_no_days() {
        assert_eq!(go("1m30s"), Some(90.0));
        assert_eq!(go("30"), None);
        assert_eq!(go("1d"), None);
    }

    #[test]
    fn sleep_takes_fractions_but_no_milliseconds() {
        assert_eq!(sleep("0.5"), Some(0.5));
        assert_eq!(sleep("1m"), Some(60.0));
        assert_eq!(sleep("1000ms"), None);
        assert_eq!(sleep("-1"), None);
    }

    #[test]
    fn quarkus_takes_a_bare_number_for_seconds() {
        assert_eq!(quarkus("30"), Some(30.0));
        assert_eq!(quarkus("1m30s"), Some(90.0));
        assert_eq!(quarkus("PT5S"), Some(5.0));
        assert_eq!(quarkus("500ms"), Some(0.5));
    }
}
