//! The texts of the commands that read no files: `explain`, `schema` and `completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::args::{Cli, Schema};
use super::exit::Failure;
use crate::policy::config::Config;
use crate::report::json;
use crate::rules::{RULES, Rule};

/// The explanation of the rule with this id.
pub(super) fn rule_page(id: &str) -> Result<String, Failure> {
    Ok(Rule::named(id)?.page.into())
}

/// A table of the rules, with the id, level and summary of one on each line.
pub(super) fn rule_list() -> String {
    let mut table = String::new();
    for rule in RULES {
        let level = rule.level.name();
        table += &format!("{:<27} {level:<8} {}\n", rule.id, rule.summary());
    }
    table
}

pub(super) fn schema(of: Schema) -> Result<String, Failure> {
    let schema = match of {
        Schema::Config => schemars::schema_for!(Config),
        Schema::Report => schemars::schema_for!(json::Document),
    };
    Ok(serde_json::to_string_pretty(&schema)? + "\n")
}

/// The script that teaches a shell to complete gracelint's arguments.
pub(super) fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "gracelint", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}
