//! `gracelint budget` in 80 columns. Each kind of time has its own mark, so colour adds nothing essential.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Bar, HEADINGS, Timeline, cost, origin, row, title, worst_first};
use crate::lint::{Verdict, WorkloadSummary};
use crate::report::Report;
use crate::source::Seconds;

const WIDTH: usize = 80;
const NAME_WIDTH: usize = 29;
const LABEL_WIDTH: usize = 26;
const TRACK: usize = 44;
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

const MARKS: [(&str, char, &str, AnsiColor); 5] = [
    ("lag", '~', "routing lag", AnsiColor::Magenta),
    ("certain", '█', "certain", AnsiColor::Blue),
    ("busy", '▒', "only if busy", AnsiColor::Cyan),
    ("stuck", '░', "only if stuck", AnsiColor::Cyan),
    ("unknown", '?', "unknown", AnsiColor::BrightBlack),
];

pub(in crate::report) fn render(report: &Report) -> String {
    let (sheets, mut out) = (worst_first(report), String::new());
    if sheets.is_empty() {
        return out;
    }
    table_line(&mut out, &HEADINGS.map(String::from), BOLD, BOLD);
    sheets.iter().for_each(|sheet| {
        table_line(
            &mut out,
            &row(sheet),
            Style::new(),
            verdict_style(sheet.verdict()),
        )
    });
    let legend = MARKS
        .map(|(_, mark, meaning, colour)| format!("{0}{mark}{0:#} {meaning}", colour.on_default()));
    writeln!(
        out,
        "\n{DIM}Seconds from pod deletion; + marks a lower bound.{DIM:#}\n{}",
        legend.join("   ")
    )
    .ok();
    sheets
        .iter()
        .for_each(|sheet| workload(&mut out, report, sheet));
    out + "\n"
}

fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Fits => AnsiColor::Green.on_default(),
        Verdict::Unknown | Verdict::Tight => Style::new(),
        Verdict::NoDelay | Verdict::NoDrain | Verdict::KilledIfBusy => {
            AnsiColor::Yellow.on_default()
        }
        _ => AnsiColor::Red.on_default().bold(),
    }
}

/// Pads to a width, or cuts the middle out: names differ most at their ends.
fn fitted(text: &str, width: usize) -> String {
    if text.width() <= width {
        return format!("{text}{}", " ".repeat(width - text.width()));
    }
    let take = |chars: &mut dyn Iterator<Item = char>, mut room: usize| {
        chars
            .take_while(|c| {
                room.checked_sub(c.width().unwrap_or(0))
                    .map(|left| room = left)
                    .is_some()
            })
            .collect::<Vec<_>>()
    };
    let (head, tail) = (
        take(&mut text.chars(), width / 3),
        take(&mut text.chars().rev(), width - width / 3 - 1),
    );
    fitted(
        &head
            .into_iter()
            .chain(['…'])
            .chain(tail.into_iter().rev())
            .collect::<String>(),
        width,
    )
}

fn table_line(
    out: &mut String,
    [name, grace, certain, drain, waits, worst, verdict]: &[String; 7],
    style: Style,
    last: Style,
) {
    let name = fitted(name, NAME_WIDTH);
    writeln!(
        out,
        "{style}{name}{grace:>6}{certain:>8}{drain:>7}{waits:>7}{worst:>7}{style:#}  {last}{verdict}{last:#}"
    )
    .ok();
}

fn wrapped(out: &mut String, indent: &str, text: &str, style: Style) {
    let more = format!("{indent}  ");
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(indent)
        .subsequent_indent(&more)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    for line in textwrap::wrap(
        text,
        options.word_separator(textwrap::WordSeparator::AsciiSpace),
    ) {
        writeln!(out, "{style}{line}{style:#}").ok();
    }
}

fn workload(out: &mut String, report: &Report, sheet: &WorkloadSummary) {
    out.push('\n');
    wrapped(
        out,
        "",
        &format!("{}: {}", title(sheet), sheet.verdict().text()),
        BOLD,
    );
    for container in &sheet.containers {
        let timeline = Timeline::new(report, sheet, container);
        wrapped(
            out,
            "  ",
            &format!("container {}", timeline.title),
            Style::new(),
        );
        let (before, after): (Vec<&Bar>, _) = timeline
            .bars
            .iter()
            .partition(|bar| bar.kind == "lag" || bar.name == "preStop");
        before.iter().for_each(|bar| timeline.draw_bar(out, bar));
        timeline.draw(
            out,
            "stop signal",
            "",
            timeline.signal_at..timeline.signal_at,
            '▼',
            Style::new(),
        );
        after.iter().for_each(|bar| timeline.draw_bar(out, bar));
        let amount = timeline
            .grace
            .map_or("?".into(), |grace| Seconds(grace).to_string());
        let (at, mark) = timeline.grace.map_or((0.0, ' '), |grace| (grace, '▲'));
        timeline.draw(
            out,
            "SIGKILL",
            &amount,
            at..at,
            mark,
            AnsiColor::Red.on_default(),
        );

        for bar in timeline.bars.iter().filter(|bar| bar.kind != "lag") {
            wrapped(out, "    ", &format!("{}: {}", bar.name, bar.origin), DIM);
        }
        wrapped(
            out,
            "    ",
            &format!("grace period: {}", origin(report, &sheet.grace)),
            DIM,
        );
        if container.signal != crate::image::launch::Signal::Unknown {
            wrapped(
                out,
                "    ",
                &format!("The stop signal {}.", timeline.signal),
                Style::new(),
            );
        }
        timeline
            .notes
            .iter()
            .for_each(|note| wrapped(out, "    ", note, Style::new()));
        if let Some(link) = &timeline.link_to_paste {
            writeln!(
                out,
                "    No source was found for its image. If it is here, add to gracelint.toml:"
            )
            .ok();
            out.extend(link.lines().flat_map(|line| ["      ", line, "\n"]));
        }
    }
    wrapped(out, "  ", &cost(sheet), Style::new());
}

impl Timeline {
    fn draw_bar(&self, out: &mut String, bar: &Bar) {
        let (_, mark, _, colour) = MARKS
            .iter()
            .find(|(kind, ..)| *kind == bar.kind)
            .unwrap_or(&MARKS[4]);
        self.draw(
            out,
            &bar.name,
            &bar.amount,
            bar.start..bar.end,
            *mark,
            colour.on_default(),
        );
    }

    fn draw(
        &self,
        out: &mut String,
        name: &str,
        amount: &str,
        seconds: std::ops::Range<f64>,
        mark: char,
        style: Style,
    ) {
        let column = |seconds: f64| {
            ((seconds / self.length * (TRACK - 1) as f64).round() as usize).min(TRACK - 1)
        };
        let (start, deadline) = (column(seconds.start), self.grace.map(column));
        let end = column(seconds.end).max(start + 1);
        let cell = |at: usize| match (start..end).contains(&at) {
            true if Some(at) == deadline && !seconds.is_empty() => '│',
            true => mark,
            false if Some(at) == deadline => '│',
            false => ' ',
        };
        let cells = |range: std::ops::Range<usize>| range.map(cell).collect::<String>();
        let (cut, late) = (
            deadline.unwrap_or(TRACK).clamp(start, end),
            AnsiColor::Red.on_default(),
        );
        let line = format!(
            "    {}{amount:>5} {}{style}{}{style:#}{late}{}{late:#}{}",
            fitted(name, LABEL_WIDTH),
            cells(0..start),
            cells(start..cut),
            cells(cut..end),
            cells(end..TRACK).trim_end()
        );
        writeln!(out, "{line}").ok();
    }
}
