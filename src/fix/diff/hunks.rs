//! Writes the hunks of a unified diff, with context that stops short of any hidden line.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::visibility::HiddenLines;

/// The number of unchanged lines that `diff -u` shows on each side of a change.
const CONTEXT: usize = 3;

/// The old or the new text of a file.
pub(super) struct Side<'a> {
    /// Each line with its line end.
    lines: Vec<&'a str>,
    hidden: HiddenLines,
}

impl<'a> Side<'a> {
    pub fn new(text: &'a str, hidden: HiddenLines) -> Self {
        Self {
            lines: text.split_inclusive('\n').collect(),
            hidden,
        }
    }

    fn write_lines(&self, marker: char, range: Range<usize>, output: &mut String) {
        for line in self.lines.get(range).unwrap_or_default() {
            output.push(marker);
            output.push_str(line);
            if !line.ends_with('\n') {
                output.push_str("\n\\ No newline at end of file\n");
            }
        }
    }
}

/// A run of old lines and the new lines that take their place. Either may be empty.
struct Replacement {
    old: Range<usize>,
    new: Range<usize>,
}

/// The hunks that turn one text into the other, or `None` if one would have to show a hidden line.
pub(super) fn write(old: &Side, new: &Side) -> Option<String> {
    let replacements = replacements(old, new);

    // Changes share a hunk if their contexts would touch.
    let is_near = |first: &Replacement, second: &Replacement| {
        let between = first.old.end..second.old.start;
        between.len() <= 2 * CONTEXT && !old.hidden.has_any(between)
    };

    let mut output = String::new();
    for hunk in replacements.chunk_by(is_near) {
        write_hunk(old, new, hunk, &mut output)?;
    }
    Some(output)
}

fn replacements(old: &Side, new: &Side) -> Vec<Replacement> {
    let mut replacements = Vec::new();

    // Only the lengths of the operations are used, so that the two sides always stay in step.
    let mut old_start = 0;
    let mut new_start = 0;
    for operation in capture_diff_slices(Algorithm::Myers, &old.lines, &new.lines) {
        let old_end = old_start + operation.old_range().len();
        let new_end = new_start + operation.new_range().len();
        if operation.tag() != DiffTag::Equal {
            replacements.push(Replacement {
                old: old_start..old_end,
                new: new_start..new_end,
            });
        }
        old_start = old_end;
        new_start = new_end;
    }
    replacements
}

fn write_hunk(old: &Side, new: &Side, hunk: &[Replacement], output: &mut String) -> Option<()> {
    let first = hunk.first()?;
    let last = hunk.last()?;

    let is_visible = |index: &usize| !old.hidden.has_any(*index..index + 1);
    let above = (0..first.old.start).rev();
    let below = last.old.end..old.lines.len();
    let leading = above.take(CONTEXT).take_while(is_visible).count();
    let trailing = below.clone().take(CONTEXT).take_while(is_visible).count();

    // Git takes a hunk with no context below it to be for the end of the file.
    if trailing == 0 && !below.is_empty() {
        return None;
    }

    let old_range = first.old.start - leading..last.old.end + trailing;
    let new_range = first.new.start - leading..last.new.end + trailing;
    let header = format!(
        "@@ -{} +{} @@\n",
        position(&old_range),
        position(&new_range)
    );
    output.push_str(&header);

    let mut written_up_to = old_range.start;
    for change in hunk {
        if old.hidden.has_any(change.old.clone()) || new.hidden.has_any(change.new.clone()) {
            return None;
        }
        old.write_lines(' ', written_up_to..change.old.start, output);
        old.write_lines('-', change.old.clone(), output);
        new.write_lines('+', change.new.clone(), output);
        written_up_to = change.old.end;
    }
    old.write_lines(' ', written_up_to..old_range.end, output);
    Some(())
}

/// A range of lines as a hunk's header gives it.
fn position(lines: &Range<usize>) -> String {
    match lines.len() {
        // An empty range is named after the line before it.
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.start + 1),
        count => format!("{},{count}", lines.start + 1),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hunks(old: &str, new: &str) -> Option<String> {
        let old = Side::new(old, HiddenLines::of(old));
        write(&old, &Side::new(new, HiddenLines::of(new)))
    }

    #[test]
    fn context_stops_short_of_a_secret() {
        let old = "a: 1\npassword: hunter2\nb: 1\nc: 1\ntoken: hunter2\n";

        let hunks = hunks(old, &old.replace("b: 1", "b: 2"));

        assert_eq!(hunks.unwrap(), "@@ -3,2 +3,2 @@\n-b: 1\n+b: 2\n c: 1\n");
    }

    #[test]
    fn a_change_right_above_a_secret_has_no_hunk() {
        let old = "a: 1\npassword: hunter2\n";
        assert_eq!(hunks(old, &old.replace("a: 1", "a: 2")), None);
    }

    #[test]
    fn a_missing_last_line_end_is_marked() {
        let mark = "\\ No newline at end of file";
        let expected = format!("@@ -1 +1 @@\n-a\n{mark}\n+b\n{mark}\n");
        assert_eq!(hunks("a", "b"), Some(expected));
    }
}
