//! The functions of Sprig and of Argo CD that ApplicationSets commonly use.
//!
//! Each gives `None` for arguments that it does not expect, which fails the template. Go's own
//! functions that can make a string longer are replaced too, so that all growth is counted.

use std::collections::BTreeMap;
use std::sync::Arc;

use gotmpl::{Template, TemplateError, Value};

use super::budget::{Budget, NODE_COST};
use super::parameters::normalize;
use crate::source::paths;

/// The largest argument list or result of one call, in bytes.
const VALUE_LIMIT: usize = 1 << 20;

/// How deep a result may nest, so that printing or dropping it cannot overflow the stack.
const DEPTH_LIMIT: usize = 64;

/// A function and the name by which templates call it.
struct Function {
    name: &'static str,
    call: fn(&[Value]) -> Option<Value>,
}

const fn function(name: &'static str, call: fn(&[Value]) -> Option<Value>) -> Function {
    Function { name, call }
}

const FUNCTIONS: &[Function] = &[
    // Strings
    function("lower", |values| map_string(values, str::to_lowercase)),
    function("upper", |values| map_string(values, str::to_uppercase)),
    function("normalize", |values| map_string(values, normalize)),
    function("trim", |values| {
        map_string(values, |text| text.trim().into())
    }),
    function("base", |values| map_string(values, base)),
    function("dir", |values| map_string(values, dir)),
    function("trimPrefix", trim_prefix),
    function("trimSuffix", trim_suffix),
    function("trunc", truncate),
    function("replace", replace),
    function("indent", |values| Some(string(indent(values)?))),
    function("nindent", |values| {
        Some(string(format!("\n{}", indent(values)?)))
    }),
    function("quote", quote),
    function("squote", single_quote),
    function("toString", |values| {
        Some(string(single(values)?.to_string()))
    }),
    function("contains", |values| {
        test_string(values, |text, part| text.contains(part))
    }),
    function("hasPrefix", |values| {
        test_string(values, |text, part| text.starts_with(part))
    }),
    function("hasSuffix", |values| {
        test_string(values, |text, part| text.ends_with(part))
    }),
    // Choices
    function("default", default),
    function("coalesce", coalesce),
    function("ternary", ternary),
    function("empty", |values| {
        Some(Value::Bool(!single(values)?.is_truthy()))
    }),
    // Lists and maps
    function("list", |values| Some(Value::List(values.into()))),
    function("first", |values| {
        Some(items(single(values)?)?.first()?.clone())
    }),
    function("last", |values| {
        Some(items(single(values)?)?.last()?.clone())
    }),
    function("has", has),
    function("join", join),
    function("splitList", split_list),
    function("dict", dict),
    function("get", get),
    function("hasKey", has_key),
    function("dig", dig),
    // Formats
    function("toJson", |values| {
        Some(string(json(single(values)?)?.to_string()))
    }),
    function("toYaml", |values| Some(string(yaml(single(values)?)?))),
    // Go's own
    function("print", print),
    function("printf", printf),
    // These are refused, since the library's own would make text that is not counted.
    function("println", |_| None),
    function("html", |_| None),
    function("js", |_| None),
    function("urlquery", |_| None),
];

/// Gives a template the functions, each of which spends the size of what it reads and makes.
///
/// A call that fails is reported as `UndefinedFunction`. That error carries only the function's
/// name, and `go_template` words it as a use that is not supported: Argo CD may well accept it.
pub(super) fn register(mut template: Template, budget: &Budget) -> Template {
    for function in FUNCTIONS {
        let budget = budget.clone();
        template = template.func(function.name, move |arguments| {
            call_within(&budget, function, arguments)
                .ok_or_else(|| TemplateError::UndefinedFunction(function.name.into()))
        });
    }
    template
}

/// Calls a function, or gives `None` if it refuses its arguments or passes a limit.
fn call_within(budget: &Budget, function: &Function, arguments: &[Value]) -> Option<Value> {
    let mut size = 0;
    for argument in arguments {
        measure(argument, DEPTH_LIMIT, &mut size)?;
    }
    let result = (function.call)(arguments)?;

    let mut result_size = 0;
    measure(&result, DEPTH_LIMIT, &mut result_size)?;
    budget.try_spend(size + result_size).then_some(result)
}

/// Adds the size of a value to `size`, and gives `None` as soon as it is too large or too deep.
fn measure(value: &Value, depth_left: usize, size: &mut usize) -> Option<()> {
    *size += NODE_COST + value.as_str().map_or(0, str::len);
    if *size > VALUE_LIMIT {
        return None;
    }

    for item in items(value).unwrap_or_default() {
        measure(item, depth_left.checked_sub(1)?, size)?;
    }
    for (key, item) in entries(value).into_iter().flatten() {
        *size += key.len();
        measure(item, depth_left.checked_sub(1)?, size)?;
    }
    Some(())
}

/// Refuses to repeat a piece so often that the result would be too large to measure afterwards.
fn check_growth(piece_length: usize, times: usize) -> Option<()> {
    (piece_length.checked_mul(times)? <= VALUE_LIMIT).then_some(())
}

fn string(text: impl Into<Arc<str>>) -> Value {
    Value::String(text.into())
}

fn single(values: &[Value]) -> Option<&Value> {
    match values {
        [value] => Some(value),
        _ => None,
    }
}

fn items(value: &Value) -> Option<&[Value]> {
    match value {
        Value::List(items) => Some(items),
        _ => None,
    }
}

fn entries(value: &Value) -> Option<&BTreeMap<Arc<str>, Value>> {
    match value {
        Value::Map(entries) => Some(entries),
        _ => None,
    }
}

/// The arguments, if they are exactly `N` strings.
fn strings<const N: usize>(values: &[Value]) -> Option<[&str; N]> {
    let texts: Option<Vec<&str>> = values.iter().map(Value::as_str).collect();
    texts?.try_into().ok()
}

fn map_string(values: &[Value], change: fn(&str) -> String) -> Option<Value> {
    let [text] = strings(values)?;
    Some(string(change(text)))
}

/// Tests a text against a part of one. Sprig takes the text last, so that it can be piped in.
fn test_string(values: &[Value], test: fn(&str, &str) -> bool) -> Option<Value> {
    let [part, text] = strings(values)?;
    Some(Value::Bool(test(text, part)))
}

/// The last part of a path, as Go's `path.Base` gives it.
fn base(path: &str) -> String {
    match path.trim_end_matches('/') {
        "" if path.is_empty() => ".".to_owned(),
        "" => "/".to_owned(),
        trimmed => paths::name(trimmed).to_owned(),
    }
}

fn dir(path: &str) -> String {
    match paths::parent(path) {
        "" => ".".to_owned(),
        parent => parent.to_owned(),
    }
}

fn trim_prefix(values: &[Value]) -> Option<Value> {
    let [prefix, text] = strings(values)?;
    Some(string(text.strip_prefix(prefix).unwrap_or(text)))
}

fn trim_suffix(values: &[Value]) -> Option<Value> {
    let [suffix, text] = strings(values)?;
    Some(string(text.strip_suffix(suffix).unwrap_or(text)))
}

/// Keeps the first bytes of a string, or with a negative count the last.
fn truncate(values: &[Value]) -> Option<Value> {
    let [Value::Int(count), Value::String(text)] = values else {
        return None;
    };
    let kept = text.len().min(count.unsigned_abs().try_into().ok()?);
    let start = if *count < 0 { text.len() - kept } else { 0 };
    text.get(start..start + kept).map(string)
}

fn replace(values: &[Value]) -> Option<Value> {
    let [old, new, text] = strings(values)?;
    check_growth(new.len(), text.matches(old).count())?;
    Some(string(text.replace(old, new)))
}

fn indent(values: &[Value]) -> Option<String> {
    let [Value::Int(width), Value::String(text)] = values else {
        return None;
    };
    let width = usize::try_from(*width).ok()?;
    check_growth(width, text.split('\n').count())?;

    let padding = " ".repeat(width);
    Some(format!(
        "{padding}{}",
        text.replace('\n', &format!("\n{padding}"))
    ))
}

fn quote(values: &[Value]) -> Option<Value> {
    match single(values)? {
        Value::Nil => Some(string("")),
        value => serde_json::to_string(&value.to_string()).ok().map(string),
    }
}

fn single_quote(values: &[Value]) -> Option<Value> {
    match single(values)? {
        Value::Nil => Some(string("")),
        value => Some(string(format!("'{value}'"))),
    }
}

fn default(values: &[Value]) -> Option<Value> {
    match values {
        [_, given] if given.is_truthy() => Some(given.clone()),
        [fallback] | [fallback, _] => Some(fallback.clone()),
        _ => None,
    }
}

fn coalesce(values: &[Value]) -> Option<Value> {
    let first_set = values.iter().find(|value| value.is_truthy());
    Some(first_set.cloned().unwrap_or(Value::Nil))
}

fn ternary(values: &[Value]) -> Option<Value> {
    match values {
        [chosen, _, Value::Bool(true)] | [_, chosen, Value::Bool(false)] => Some(chosen.clone()),
        _ => None,
    }
}

/// Whether a list has an item: `has ITEM LIST`. A list that is not set has none.
fn has(values: &[Value]) -> Option<Value> {
    match values {
        [wanted, Value::List(items)] => Some(Value::Bool(items.contains(wanted))),
        [_, Value::Nil] => Some(Value::Bool(false)),
        _ => None,
    }
}

fn join(values: &[Value]) -> Option<Value> {
    let [Value::String(separator), Value::List(items)] = values else {
        return None;
    };
    check_growth(separator.len(), items.len())?;

    let present = items.iter().filter(|item| !matches!(item, Value::Nil));
    let texts: Vec<String> = present.map(Value::to_string).collect();
    Some(string(texts.join(separator)))
}

/// Splits a text at a separator. An empty one is refused, since Go and Rust split differently at
/// it.
fn split_list(values: &[Value]) -> Option<Value> {
    let [separator, text] = strings(values)?;
    if separator.is_empty() {
        return None;
    }
    Some(Value::List(text.split(separator).map(string).collect()))
}

fn dict(values: &[Value]) -> Option<Value> {
    let (pairs, []) = values.as_chunks::<2>() else {
        return None;
    };
    let entries = pairs
        .iter()
        .map(|[key, value]| (key.to_string().into(), value.clone()));
    Some(Value::Map(Arc::new(entries.collect())))
}

fn get(values: &[Value]) -> Option<Value> {
    let [Value::Map(entries), Value::String(key)] = values else {
        return None;
    };
    Some(entries.get(key).cloned().unwrap_or(string("")))
}

fn has_key(values: &[Value]) -> Option<Value> {
    match values {
        [Value::Map(entries), Value::String(key)] => Some(Value::Bool(entries.contains_key(key))),
        [Value::Nil, Value::String(_)] => Some(Value::Bool(false)),
        _ => None,
    }
}

/// Follows keys into a map, and gives a default if one is missing: `dig KEY... DEFAULT MAP`.
fn dig(values: &[Value]) -> Option<Value> {
    let [keys @ .., fallback, map] = values else {
        return None;
    };

    let mut found = map;
    for key in keys {
        match entries(found)?.get(key.as_str()?) {
            Some(inner) => found = inner,
            None => return Some(fallback.clone()),
        }
    }
    Some(found.clone())
}

/// A value as JSON, or `None` if it holds something that is no data.
fn json(value: &Value) -> Option<serde_json::Value> {
    Some(match value {
        Value::Nil => serde_json::Value::Null,
        Value::Bool(boolean) => (*boolean).into(),
        Value::Int(integer) => (*integer).into(),
        Value::Float(number) => (*number).into(),
        Value::String(text) => (**text).into(),
        Value::List(items) => items.iter().map(json).collect::<Option<_>>()?,
        Value::Map(entries) => {
            let entries = entries.iter();
            let pairs = entries.map(|(key, value)| Some((key.to_string(), json(value)?)));
            serde_json::Value::Object(pairs.collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

/// YAML whose top level is in block style, since a template may put further keys or items beside
/// it. All below that is JSON, which means the same.
fn yaml(value: &Value) -> Option<String> {
    let lines: Vec<String> = match json(value)? {
        serde_json::Value::Array(items) if !items.is_empty() => {
            items.iter().map(|item| format!("- {item}")).collect()
        }
        serde_json::Value::Object(entries) if !entries.is_empty() => entries
            .into_iter()
            .map(|(key, value)| format!("{}: {value}", serde_json::Value::from(key)))
            .collect(),
        other => vec![other.to_string()],
    };
    Some(lines.join("\n"))
}

/// Prints the arguments as Go does, with a space between two unless one is a string.
fn print(values: &[Value]) -> Option<Value> {
    let mut printed = String::new();
    let mut follows_non_string = false;

    for value in values {
        let is_string = value.as_str().is_some();
        if follows_non_string && !is_string {
            printed.push(' ');
        }
        printed.push_str(&value.to_string());
        follows_non_string = !is_string;
    }
    Some(string(printed))
}

/// `printf` with the verbs `%s`, `%d` and `%v`.
fn printf(values: &[Value]) -> Option<Value> {
    let (format, arguments) = values.split_first()?;
    let mut arguments = arguments.iter();
    let mut letters = format.as_str()?.chars();
    let mut printed = String::new();

    while let Some(letter) = letters.next() {
        if letter != '%' {
            printed.push(letter);
            continue;
        }
        match letters.next()? {
            '%' => printed.push('%'),
            's' => printed.push_str(arguments.next()?.as_str()?),
            'd' => printed.push_str(&arguments.next()?.as_int()?.to_string()),
            'v' => printed.push_str(&arguments.next()?.to_string()),
            _ => return None,
        }
    }
    arguments.next().is_none().then(|| string(printed))
}

#[cfg(test)]
mod tests {
    use super::{Value, base, has};

    #[test]
    fn a_nil_list_has_nothing() {
        let answer = has(&[Value::Int(1), Value::Nil]);
        assert!(matches!(answer, Some(Value::Bool(false))));
    }

    #[test]
    fn a_base_is_never_empty() {
        assert_eq!(base(""), ".");
        assert_eq!(base("/"), "/");
        assert_eq!(base("apps/shop/"), "shop");
    }
}
