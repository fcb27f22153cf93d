//! Tables for a job summary or a pull request.

use std::fmt::Write;

use super::Report;
use super::budget::{self, HEADINGS};

/// A job summary is dropped whole above 1 MiB.
const ROW_LIMIT: usize = 300;
const CELL_LIMIT: usize = 600;

/// Every ASCII mark becomes an entity, so that nothing is markup, a link or a mention.
fn cell(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars().take(CELL_LIMIT) {
        match c {
            '|' | '<' | '>' | '&' | '`' | '*' | '_' | '[' | ']' | '\\' | '~' | '$' | '#' | '@'
            | '!' => escaped += &format!("&#{};", c as u32),
            _ => escaped.push(c),
        }
    }
    escaped.replace("://", ":&#8203;//")
}

fn table(out: &mut String, headings: &[&str], rows: impl ExactSizeIterator<Item = Vec<String>>) {
    let count = rows.len();
    if count > 0 {
        writeln!(
            out,
            "\n| {} |\n|{}",
            headings.join(" | "),
            " --- |".repeat(headings.len())
        )
        .ok();
    }
    for row in rows.take(ROW_LIMIT) {
        writeln!(
            out,
            "| {} |",
            row.iter()
                .map(|text| cell(text))
                .collect::<Vec<_>>()
                .join(" | ")
        )
        .ok();
    }
    if count > ROW_LIMIT {
        writeln!(
            out,
            "\n{} more rows are left out; the worst come first.",
            count - ROW_LIMIT
        )
        .ok();
    }
}

pub(super) fn render(report: &Report) -> String {
    let mut out = format!("## gracelint\n\n{}\n", report.closing_line());
    let findings = report.groups.iter().map(|group| {
        vec![
            group.level.name().into(),
            group.rule.id.into(),
            report.place(group.primary.span),
            group.headline(),
            group.help.clone(),
        ]
    });
    table(
        &mut out,
        &["Level", "Rule", "Where", "What happens", "Fix"],
        findings,
    );
    table(
        &mut out,
        &HEADINGS,
        budget::worst_first(report)
            .into_iter()
            .map(|sheet| budget::row(sheet).to_vec()),
    );
    out
}
