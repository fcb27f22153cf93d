//! Tables for a job summary or a pull request.

use super::Report;
use super::budget::table::{self, Row};
use super::location::place;

/// The most rows in a table. GitHub drops a job summary whole if it is larger than 1 MiB.
const ROW_LIMIT: usize = 300;

/// The most characters in a cell, for the same reason.
const CELL_LIMIT: usize = 600;

/// The characters that could end a cell, or start markup, a link or a mention.
const MARKUP: &str = "|<>&`*_[]\\~$#@!";

const FINDING_HEADINGS: [&str; 5] = ["Level", "Rule", "Where", "What happens", "Fix"];

pub(super) fn render(report: &Report) -> String {
    let findings = report.groups.iter().map(|group| {
        [
            group.level.name().to_owned(),
            group.rule.id.to_owned(),
            place(report.store, group.primary.span),
            group.headline(),
            group.help.clone(),
        ]
    });
    let budgets = table::worst_first(report.workloads)
        .into_iter()
        .map(|workload| Row::of(workload).into_cells());

    format!(
        "## gracelint\n\n{}\n{}{}",
        report.closing_line(),
        render_table(FINDING_HEADINGS, findings),
        render_table(Row::headings().into_cells(), budgets),
    )
}

/// Renders a table after a blank line, or nothing if there are no rows.
fn render_table<const COLUMNS: usize>(
    headings: [impl AsRef<str>; COLUMNS],
    rows: impl ExactSizeIterator<Item = [String; COLUMNS]>,
) -> String {
    let row_count = rows.len();
    if row_count == 0 {
        return String::new();
    }

    let mut table = format!("\n{}|{}\n", render_row(headings), " --- |".repeat(COLUMNS));
    table.extend(rows.take(ROW_LIMIT).map(render_row));

    if row_count > ROW_LIMIT {
        let left_out = row_count - ROW_LIMIT;
        table += &format!("\n{left_out} more rows are left out; the worst come first.\n");
    }
    table
}

fn render_row<const COLUMNS: usize>(cells: [impl AsRef<str>; COLUMNS]) -> String {
    let cells = cells.map(|cell| escape(cell.as_ref()));
    format!("| {} |\n", cells.join(" | "))
}

/// Makes users' text stay text, by writing each character of markup as an entity.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars().take(CELL_LIMIT) {
        if MARKUP.contains(character) {
            escaped += &format!("&#{};", u32::from(character));
        } else {
            escaped.push(character);
        }
    }

    // A space of no width keeps a bare URL from becoming a link.
    escaped.replace("://", ":&#8203;//")
}
