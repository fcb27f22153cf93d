//! Checks a chart's edited values against its `values.schema.json`.
//!
//! Helm would fetch whatever a schema refers to, so it never sees one. The check is made here, and
//! reads nothing but the schema's own file.

use std::collections::BTreeSet;

use boon::{CompileError, Compiler, Draft, Schemas, SchemeUrlLoader, ValidationError};
use serde_json::Value;

use crate::deploy::helm::SchemaValues;
use crate::source::Store;

/// The validator needs an address for the schema. Nothing is ever read from it.
const SCHEMA_ADDRESS: &str = "chart:///values.schema.json";

/// Fails if values have changed in a way that their schema rejects, or that cannot be checked.
pub(super) fn check(
    store: &Store,
    before: &[SchemaValues],
    after: &[SchemaValues],
) -> Result<(), String> {
    for (old, new) in before.iter().zip(after) {
        if old.json == new.json {
            continue;
        }
        if let Err(objection) = check_change(store.text(new.schema), old.json, new.json) {
            let path = store.display(store.path(new.schema));
            return Err(format!("{path} {objection}"));
        }
    }
    Ok(())
}

/// Fails, with words that follow the schema's path, if `new` breaks a rule that `old` did not.
///
/// The old values may well break some, since a required password is given only on deployment.
fn check_change(schema: &str, old: &str, new: &str) -> Result<(), String> {
    const UNREADABLE: &str = "cannot be read, so the new value cannot be checked";
    let parse = |json: &str| serde_json::from_str::<Value>(json).map_err(|_| UNREADABLE);

    // A loader with no schemes reads neither the network nor the disk.
    let mut compiler = Compiler::new();
    compiler.use_loader(Box::new(SchemeUrlLoader::new()));
    compiler.set_default_draft(Draft::V7);

    let mut schemas = Schemas::new();
    compiler
        .add_resource(SCHEMA_ADDRESS, parse(schema)?)
        .map_err(|_| UNREADABLE)?;
    let index = match compiler.compile(SCHEMA_ADDRESS, &mut schemas) {
        Ok(index) => index,
        Err(CompileError::LoadUrlError { .. } | CompileError::UnsupportedUrlScheme { .. }) => {
            return Err("refers to another schema, which gracelint does not fetch".into());
        }
        Err(_) => return Err(UNREADABLE.into()),
    };

    let known = violations(schemas.validate(&parse(old)?, index));
    let found = violations(schemas.validate(&parse(new)?, index));
    match found.difference(&known).next() {
        Some(violation) if violation.value.is_empty() => Err("would reject the values".into()),
        Some(violation) => Err(format!("would reject `{}`", violation.value)),
        None => Ok(()),
    }
}

/// One rule of a schema that one value breaks.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Violation {
    /// The dotted path of the value.
    value: String,
    /// The validator's words. They may quote a secret, so they are only compared.
    message: String,
}

/// The innermost errors of a validation. An error that has causes only groups them.
fn violations(result: Result<(), ValidationError>) -> BTreeSet<Violation> {
    let mut violations = BTreeSet::new();
    let mut pending = Vec::from_iter(result.err());

    while let Some(error) = pending.pop() {
        if error.causes.is_empty() {
            let pointer = error.instance_location.to_string();
            violations.insert(Violation {
                value: pointer.trim_start_matches('/').replace('/', "."),
                message: error.kind.to_string(),
            });
        }
        pending.extend(error.causes);
    }
    violations
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITED: &str = r##"{
        "$schema": "http://json-schema.org/draft-07/schema#",
        "required": ["password"],
        "properties": {"app": {"properties": {"grace": {"$ref": "#/definitions/grace"}}}},
        "definitions": {"grace": {"maximum": 30}}
    }"##;

    #[test]
    fn only_a_new_violation_counts() {
        let old = r#"{"app": {"grace": 20}}"#;

        assert_eq!(check_change(LIMITED, old, &old.replace("20", "30")), Ok(()));
        assert_eq!(
            check_change(LIMITED, old, &old.replace("20", "31")),
            Err("would reject `app.grace`".into())
        );
    }

    #[test]
    fn a_reference_to_another_schema_is_not_followed() {
        for address in ["https://schemas.invalid/pod.json", "other.json"] {
            let schema = format!(r#"{{"properties": {{"a": {{"$ref": "{address}"}}}}}}"#);

            let objection = check_change(&schema, "{}", r#"{"b": 1}"#).unwrap_err();

            assert!(objection.contains("does not fetch"), "{objection}");
        }
    }
}
