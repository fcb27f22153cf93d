//! Each rule's page is whole, and its examples do what it says.

use std::collections::BTreeMap;

use gracelint::rules::RULES;

use crate::project::{CONFIG, MANIFEST, Project, repository, service};

/// A section's code blocks, by the place that their first line names.
fn blocks(page: &str, heading: &str) -> BTreeMap<String, String> {
    let section = page
        .split_once(&format!("\n## {heading}\n"))
        .unwrap()
        .1
        .split("\n## ")
        .next()
        .unwrap();
    let block = |fenced: &str| {
        let (place, body) = fenced.split_once('\n').unwrap().1.split_once('\n').unwrap();
        (
            place
                .trim_matches(['#', '/', '<', '!', '-', '>', ' '])
                .to_owned(),
            body.to_owned(),
        )
    };
    section.split("```").skip(1).step_by(2).map(block).collect()
}

/// The correct service with the blocks in their places. Of a repeated key, the last counts.
fn project(mut blocks: BTreeMap<String, String>) -> Project {
    let mut files = service();
    let mut insert = |path: &str, place: &str, before: &str, indent: usize| {
        let Some(body) = blocks.remove(place) else {
            return;
        };
        let text = files.get_mut(path).unwrap();
        let body: String = body
            .lines()
            .map(|line| format!("{}{line}\n", " ".repeat(indent)))
            .collect();
        text.insert_str(
            if before.is_empty() {
                text.len()
            } else {
                text.find(before).unwrap()
            },
            &body,
        );
    };
    insert(MANIFEST, "container", "---\n", 10);
    insert(MANIFEST, "pod spec", "      containers:\n", 6);
    insert(MANIFEST, "pod metadata", "    spec:\n", 6);
    insert(MANIFEST, "Deployment spec", "  template:\n", 2);
    insert(MANIFEST, "Service spec", "", 2);
    insert(
        "pom.xml",
        "pom.xml, in dependencies",
        "  </dependencies>",
        4,
    );
    if let Some(body) = blocks.remove("application.yml") {
        files
            .get_mut(CONFIG)
            .unwrap()
            .push_str(&format!("---\n{body}"));
    }
    files.extend(blocks);
    Project::of(&files)
}

#[test]
fn the_bad_example_fires_and_the_good_one_does_not() {
    for rule in RULES {
        let fires = |blocks| {
            project(blocks)
                .findings(".")
                .iter()
                .any(|finding| finding.ends_with(&format!(" {}", rule.id)))
        };
        let bad = blocks(rule.page, "Bad");
        assert!(fires(bad.clone()), "{}: the bad example is quiet", rule.id);
        assert!(
            !fires(bad.into_iter().chain(blocks(rule.page, "Good")).collect()),
            "{}: the good example fires",
            rule.id
        );
    }
}

#[test]
fn every_rule_has_one_whole_page_and_a_row_in_the_readme() {
    let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
    for rule in RULES {
        assert!(rule.page.starts_with(&format!("# {}\n", rule.id)));
        assert!(
            ["**Level:**", "## Why", "## Sources"]
                .iter()
                .all(|part| rule.page.contains(part)),
            "{}",
            rule.id
        );
        assert!(
            readme.contains(&format!("(rules/{}.md)", rule.id)),
            "{}",
            rule.id
        );
    }
    assert_eq!(
        std::fs::read_dir(repository().join("rules"))
            .unwrap()
            .count(),
        RULES.len()
    );
}

#[test]
fn explain_prints_the_page_or_suggests_a_rule() {
    assert_eq!(
        Project::empty().run("explain missing-prestop").out,
        include_str!("../../rules/missing-prestop.md")
    );
    assert_eq!(
        Project::empty().run("explain").out.lines().count(),
        RULES.len()
    );
    let run = Project::empty().run("explain mising-prestop");
    assert!(run.code == 2 && run.err.contains("did you mean `missing-prestop`?"));
}
