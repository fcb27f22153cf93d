//! Durations in seconds, one parser per dialect: each accepts what its program accepts and no more.

fn unit(name: &str) -> Option<f64> {
    Some(match name {
        "ns" => 1e-9,
        "us" | "µs" => 1e-6,
        "ms" => 1e-3,
        "s" => 1.0,
        "m" => 60.0,
        "h" => 3600.0,
        "d" => 86400.0,
        _ => return None,
    })
}

/// Splits `1m30s` into numbers and what follows each.
fn terms(mut text: &str) -> Option<Vec<(&str, &str)>> {
    let numeric = |c: char| c.is_ascii_digit() || "+-.".contains(c);
    let mut terms = Vec::new();
    while !text.is_empty() {
        let (number, rest) = text.split_at(text.find(|c| !numeric(c)).unwrap_or(text.len()));
        let (name, rest) = rest.split_at(rest.find(numeric).unwrap_or(rest.len()));
        terms.push((number, name));
        text = rest;
    }
    (!terms.is_empty()).then_some(terms)
}

fn scaled(number: &str, factor: f64) -> Option<f64> {
    let value = number
        .parse::<f64>()
        .ok()
        .filter(|value| value.abs() < 1e18)?;
    // Dividing keeps 30 ms at exactly 0.03.
    Some(if factor < 1.0 {
        value / (1.0 / factor).round()
    } else {
        value * factor
    })
}

/// `30s`, `PT30S`, or a bare number of milliseconds.
pub fn spring(text: &str) -> Option<f64> {
    let lower = text.to_ascii_lowercase();
    if lower.trim_start_matches(['+', '-']).starts_with('p') {
        return iso(&lower);
    }
    let [(number, name)] = terms(&lower)?[..] else {
        return None;
    };
    number.parse::<i64>().ok()?;
    scaled(
        number,
        if name.is_empty() {
            1e-3
        } else {
            unit(name).filter(|_| name.is_ascii())?
        },
    )
}

fn iso(lower: &str) -> Option<f64> {
    let (sign, rest) = lower
        .strip_prefix('-')
        .map_or((1.0, lower.trim_start_matches('+')), |rest| (-1.0, rest));
    let rest = rest
        .strip_prefix('p')
        .filter(|rest| !rest.is_empty() && !rest.ends_with('t'))?;
    let (date, time) = rest.split_once('t').unwrap_or((rest, ""));
    let mut total = 0.0;
    for (part, order) in [(date, &["d"][..]), (time, &["h", "m", "s"])] {
        let mut allowed = order.iter();
        for (number, name) in terms(part).unwrap_or_default() {
            allowed
                .find(|next| **next == name)
                .filter(|_| name == "s" || !number.contains('.'))?;
            total += scaled(number, unit(name)?)?;
        }
    }
    Some(sign * total)
}

/// Go's `1m30s` and `1.5s`.
pub fn go(text: &str) -> Option<f64> {
    if text == "0" {
        return Some(0.0);
    }
    terms(text)?
        .into_iter()
        .map(|(number, name)| scaled(number, unit(name).filter(|_| name != "d")?))
        .sum()
}

/// One operand of `sleep`: seconds, or a number with `s`, `m`, `h` or `d`.
pub fn sleep(text: &str) -> Option<f64> {
    if matches!(text, "inf" | "infinity") {
        return Some(f64::INFINITY);
    }
    let [(number, name)] = terms(text)?[..] else {
        return None;
    };
    scaled(
        number,
        if name.is_empty() {
            1.0
        } else {
            unit(name).filter(|_| name.len() == 1)?
        },
    )
    .filter(|value| *value >= 0.0)
}

/// Quarkus: bare seconds, `500ms`, or ISO 8601 with or without its `PT`.
pub fn quarkus(text: &str) -> Option<f64> {
    let lower = text.trim().to_ascii_lowercase();
    match terms(&lower)?[..] {
        [(number, "")] => scaled(number, 1.0),
        [(_, "ms" | "d")] => spring(&lower),
        _ => iso(&lower).or_else(|| iso(&format!("pt{lower}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spring_is_strict() {
        for (text, seconds) in [
            ("30", 0.03),
            ("30S", 30.0),
            ("2M", 120.0),
            ("-5s", -5.0),
            ("pt1m30s", 90.0),
            ("P1D", 86400.0),
            ("PT0.5S", 0.5),
        ] {
            assert_eq!(spring(text), Some(seconds), "{text}");
        }
        for text in [
            "1m30s", "30 s", "1.5s", "30sec", "1w", "PT30", "30s ", " 30s", "P", "PT", "PT1S1M", "",
        ] {
            assert_eq!(spring(text), None, "{text}");
        }
    }

    #[test]
    fn other_dialects_differ() {
        assert_eq!([go("1m30s"), go("30"), go("1d")], [Some(90.0), None, None]);
        assert_eq!(
            [sleep("0.5"), sleep("1m"), sleep("1000ms"), sleep("-1")],
            [Some(0.5), Some(60.0), None, None]
        );
        assert_eq!(
            [
                quarkus("30"),
                quarkus("1m30s"),
                quarkus("PT5S"),
                quarkus("500ms")
            ],
            [30.0, 90.0, 5.0, 0.5].map(Some)
        );
    }
}
