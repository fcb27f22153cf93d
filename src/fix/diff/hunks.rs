//! Writes the hunks of a unified diff, with as little context as Git needs.
//!
//! Any line may hold a password that no pattern knows. Git needs one line below a change, and tries
//! the stated line number first. Lines above only help it in a file that has changed since.

use std::ops::Range;

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::visibility::HiddenLines;

/// The most unchanged lines above a change, which is as many as `diff -u` shows.
const MOST_LINES_ABOVE: usize = 3;

/// A line with one of these has a value or a comment, and so text that may be anything.
const SIGNS_OF_FREE_TEXT: [&str; 4] = [": ", "=", "#", "- "];

/// The old or the new text of a file.
pub(super) struct Side<'a> {
    /// Each line with its line end.
    lines: Vec<&'a str>,
    /// The indexes at which each line is found.
    places: FxHashMap<&'a str, Vec<usize>>,
    hidden: HiddenLines,
}

impl<'a> Side<'a> {
    pub(super) fn new(text: &'a str, hidden: HiddenLines) -> Self {
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let mut places = FxHashMap::<&str, Vec<usize>>::default();
        for (index, &line) in lines.iter().enumerate() {
            places.entry(line).or_default().push(index);
        }
        Self {
            lines,
            places,
            hidden,
        }
    }

    /// The line at which a hunk starts that has to hold the lines `needed`. It goes up as far as it
    /// takes to fit in one place only, but not above `earliest` or a hidden line.
    fn start_of_hunk(&self, needed: Range<usize>, earliest: usize) -> usize {
        let above = (earliest..needed.start).rev().take(MOST_LINES_ABOVE);
        let visible = above.take_while(|&line| self.hidden.allows_as_context(line));
        let mut starts = visible.peekable();

        // A line such as `spec:` gives nothing away, and tells the reader where the change is.
        let heading = starts.next_if(|&line| !self.has_free_text(line));
        let shortest = heading.unwrap_or(needed.start);

        let mut starts = std::iter::once(shortest).chain(starts);
        let unambiguous = starts.find(|&start| self.is_unique(start..needed.end));
        unambiguous.unwrap_or(shortest)
    }

    fn has_free_text(&self, index: usize) -> bool {
        let line = self.lines.get(index).unwrap_or(&"");
        SIGNS_OF_FREE_TEXT.iter().any(|sign| line.contains(sign))
    }

    /// Whether a run of lines is found nowhere else in the text.
    fn is_unique(&self, range: Range<usize>) -> bool {
        let run = self.lines.get(range.clone()).unwrap_or_default();
        let Some(places) = run.first().and_then(|first| self.places.get(first)) else {
            return false;
        };

        let mut others = places.iter().filter(|&&start| start != range.start);
        !others.any(|&start| self.lines.get(start..start + run.len()) == Some(run))
    }

    /// Writes unchanged lines, or returns `None` if one of them is hidden.
    fn write_context(&self, range: Range<usize>, output: &mut String) -> Option<()> {
        if !range
            .clone()
            .all(|line| self.hidden.allows_as_context(line))
        {
            return None;
        }
        self.write_lines(' ', range, output);
        Some(())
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

    // Changes share a hunk if the line below the first is all that lies between them.
    let is_near = |first: &Replacement, second: &Replacement| second.old.start <= first.old.end + 1;

    let mut output = String::new();
    let mut earliest = 0;
    for hunk in replacements.chunk_by(is_near) {
        earliest = write_hunk(old, new, hunk, earliest, &mut output)?;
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

/// Writes a hunk that starts no higher than the old line `earliest`, and returns where it ends.
fn write_hunk(
    old: &Side,
    new: &Side,
    hunk: &[Replacement],
    earliest: usize,
    output: &mut String,
) -> Option<usize> {
    let first = hunk.first()?;
    let last = hunk.last()?;

    // Git takes a hunk with no context below it to be for the end of the file.
    let trailing = usize::from(last.old.end < old.lines.len());
    let needed = first.old.start..last.old.end + trailing;
    let leading = first.old.start - old.start_of_hunk(needed, earliest);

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
        old.write_context(written_up_to..change.old.start, output)?;
        old.write_lines('-', change.old.clone(), output);
        new.write_lines('+', change.new.clone(), output);
        written_up_to = change.old.end;
    }
    old.write_context(written_up_to..old_range.end, output)?;
    Some(old_range.end)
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
    use crate::fix::diff::commands::Layout;

    fn hunks(old: &str, new: &str) -> Option<String> {
        let old = Side::new(old, HiddenLines::of(old, Layout::Settings));
        write(
            &old,
            &Side::new(new, HiddenLines::of(new, Layout::Settings)),
        )
    }

    #[test]
    fn a_value_above_is_shown_only_to_tell_two_places_apart() {
        let once = "name: a\ng: 1\nh: 1\nname: b\n";
        let twice = format!("{once}g: 1\nh: 1\n");

        let short = hunks(once, &once.replace("g: 1", "g: 2"));
        let long = hunks(&twice, &twice.replacen("g: 1", "g: 2", 1));

        assert_eq!(short.unwrap(), "@@ -2,2 +2,2 @@\n-g: 1\n+g: 2\n h: 1\n");
        assert_eq!(
            long.unwrap(),
            "@@ -1,3 +1,3 @@\n name: a\n-g: 1\n+g: 2\n h: 1\n"
        );
    }

    #[test]
    fn context_stops_short_of_a_secret() {
        let old = "a: 1\npassword: hunter2\nb: 1\nc: 1\ntoken: hunter2\n";

        let hunks = hunks(old, &old.replace("b: 1", "b: 2"));

        assert_eq!(hunks.unwrap(), "@@ -3,2 +3,2 @@\n-b: 1\n+b: 2\n c: 1\n");
    }

    #[test]
    fn a_change_right_above_a_secret_has_no_hunk() {
        let old = "a: 1\ndbPw: hunter2\n";
        assert_eq!(hunks(old, &old.replace("a: 1", "a: 2")), None);
    }

    #[test]
    fn a_missing_last_line_end_is_marked() {
        let mark = "\\ No newline at end of file";
        let expected = format!("@@ -1 +1 @@\n-a\n{mark}\n+b\n{mark}\n");
        assert_eq!(hunks("a", "b"), Some(expected));
    }
}
