//! Data flows one way.

use std::path::Path;

use crate::project::repository;

fn text_under(path: &Path) -> String {
    match std::fs::read_dir(path) {
        Ok(entries) => entries
            .map(|entry| text_under(&entry.unwrap().path()))
            .collect(),
        Err(_) => std::fs::read_to_string(path).unwrap_or_default(),
    }
}

#[test]
fn no_module_uses_a_later_one() {
    let order: Vec<&str> = include_str!("../../src/lib.rs")
        .lines()
        .filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';'))
        .collect();
    for (index, module) in order.iter().enumerate() {
        let path = repository().join("src").join(module);
        let text = text_under(&path) + &text_under(&path.with_extension("rs"));
        assert!(!text.is_empty());
        order[index + 1..].iter().for_each(|later| {
            assert!(
                !text.contains(&format!("crate::{later}")),
                "{module} uses {later}"
            )
        });
    }
}
