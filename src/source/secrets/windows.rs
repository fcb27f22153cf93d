//! Picks the lines around trigger words, so that slow patterns need not see all of a text.

use std::ops::Range;

/// Returns the runs of whole lines that are within `reach` lines of a trigger, in order and apart.
pub(super) fn around(lower_text: &str, triggers: &[&str], reach: usize) -> Vec<Range<usize>> {
    let mut windows: Vec<Range<usize>> = Vec::new();
    // A second trigger on a line reaches no further than the first.
    let mut handled_until = 0;

    for trigger in trigger_offsets(lower_text, triggers) {
        if trigger < handled_until {
            continue;
        }
        handled_until = end_of_lines_after(lower_text, trigger, 0);

        let start = start_of_lines_before(lower_text, trigger, reach);
        let end = end_of_lines_after(lower_text, trigger, reach);
        match windows.last_mut() {
            Some(last) if last.end >= start => last.end = end,
            _ => windows.push(start..end),
        }

        // This window covers the rest of the text, and so every later trigger.
        if end == lower_text.len() {
            break;
        }
    }

    windows
}

fn trigger_offsets(lower_text: &str, triggers: &[&str]) -> Vec<usize> {
    let mut offsets = Vec::new();

    for trigger in triggers {
        // Most triggers are absent, and `contains` finds that out faster.
        if lower_text.contains(trigger) {
            offsets.extend(lower_text.match_indices(trigger).map(|(offset, _)| offset));
        }
    }

    offsets.sort_unstable();
    offsets
}

/// The start of the line that holds `offset`, or of the one that is `count` lines above it. Blank
/// lines are not counted.
fn start_of_lines_before(text: &str, offset: usize, count: usize) -> usize {
    let before = text.as_bytes().get(..offset).unwrap_or_default();
    memchr::memrchr_iter(b'\n', before)
        .filter(|&line_break| !ends_blank_line(text, line_break))
        .nth(count)
        .map_or(0, |line_break| line_break + 1)
}

/// The end of the line that holds `offset`, or of the one that is `count` lines below it. Blank
/// lines are not counted.
fn end_of_lines_after(text: &str, offset: usize, count: usize) -> usize {
    let after = text.as_bytes().get(offset..).unwrap_or_default();
    memchr::memchr_iter(b'\n', after)
        .map(|distance| offset + distance)
        .filter(|&line_break| !ends_blank_line(text, line_break))
        .nth(count)
        .map_or(text.len(), |line_break| line_break + 1)
}

/// Whether the line that ends at a line break is blank. Commas count as blank, because the patterns
/// skip them together with white space.
fn ends_blank_line(text: &str, line_break: usize) -> bool {
    let before = text.get(..line_break).unwrap_or_default();
    before
        .trim_end_matches([' ', '\t', '\r', ','])
        .ends_with('\n')
}
