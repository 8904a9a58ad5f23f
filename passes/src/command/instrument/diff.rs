//! The lines that differ between two texts.

use imara_diff::{Algorithm, Diff, Hunk, InternedInput};

/// The number of unchanged lines printed before and after each change.
const CONTEXT_LINE_COUNT: u32 = 2;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Line {
    /// The header of a hunk.
    Heading,
    Same,
    Removed,
    Added,
}

/// A unified diff. Each line starts with its sign and has no line terminator.
pub(super) fn compute_unified_diff(old: &str, new: &str) -> Vec<(Line, String)> {
    let input = InternedInput::new(old, new);
    let hunks: Vec<Hunk> = Diff::compute(Algorithm::Myers, &input).hunks().collect();
    let functions: Vec<(u32, &str)> = (0..)
        .zip(old.lines())
        .filter(|(_, line)| line.starts_with("fn "))
        .collect();
    let mut lines = Vec::new();
    for group in hunks.chunk_by(|previous, next| {
        next.before.start - previous.before.end <= 2 * CONTEXT_LINE_COUNT
    }) {
        let first = &group[0];
        let last = &group[group.len() - 1];
        let leading_count = first.before.start.min(CONTEXT_LINE_COUNT);
        let trailing_count = (input.before.len() as u32 - last.before.end).min(CONTEXT_LINE_COUNT);
        let format_range = |start: u32, end: u32| {
            format!(
                "{},{}",
                start - leading_count + 1,
                end - start + leading_count + trailing_count
            )
        };
        let old_range = format_range(first.before.start, last.before.end);
        let new_range = format_range(first.after.start, last.after.end);
        let function = functions
            [..functions.partition_point(|&(line_index, _)| line_index <= first.before.start)]
            .last();
        let name = function.map_or("", |(_, line)| line.trim_end_matches(" {"));
        lines.push((
            Line::Heading,
            format!("@@ -{old_range} +{new_range} @@ {name}")
                .trim_end()
                .to_string(),
        ));
        let mut append_lines = |line: Line, range: std::ops::Range<u32>| {
            let (sign, side) = match line {
                Line::Added => ("+", &input.after),
                Line::Removed => ("-", &input.before),
                _ => (" ", &input.before),
            };
            let get_text = |index: u32| input.interner[side[index as usize]].trim_end_matches('\n');
            lines.extend(range.map(|index| (line, [sign, get_text(index)].concat())));
        };
        let mut position = first.before.start - leading_count;
        for hunk in group {
            append_lines(Line::Same, position..hunk.before.start);
            append_lines(Line::Removed, hunk.before.clone());
            append_lines(Line::Added, hunk.after.clone());
            position = hunk.before.end;
        }
        append_lines(Line::Same, position..position + trailing_count);
    }
    lines
}
